//! The conditions under which a scan works: its specs, and all that it missed. A later scan
//! compares its own with them.

use std::collections::BTreeSet;

use lurcher_analysis::{Cut, SpecFile};
use lurcher_base::{Candidate, Gap, GapKind, Language, StepKind};
use lurcher_findings::{Conditions, Sought, short_hash};
use lurcher_workspace::Unread;

use crate::exposure::site_of;
use crate::{Draft, Parsed, coverage};

/// Something that a scan missed, and that may hold what leads to a flaw elsewhere: a router, a
/// middleware, a caller.
pub(crate) struct BlindSpot {
    /// The same for as long as the same thing is missed.
    pub hash: String,
    /// A clause.
    pub cause: String,
}

pub(crate) struct Scene<'a> {
    parsed: &'a Parsed,
    pub outside_specs: String,
    pub own_specs: BTreeSet<String>,
    /// Code that was not read or not parsed.
    pub unread: Vec<BlindSpot>,
    /// Their routes are masked.
    pub cuts: Vec<Cut>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RuleChange {
    Edited,
    Removed,
    /// It may have come from a policy or a folder of specs that this scan lacks.
    NotGiven,
}

impl BlindSpot {
    fn new(identity: &str, cause: String) -> Self {
        Self { hash: short_hash(identity)[..8].to_owned(), cause }
    }
}

impl<'a> Scene<'a> {
    pub fn new(draft: &Draft<'a>, gaps: &[Gap]) -> Self {
        let (parsed, setup) = (draft.parsed, &draft.parsed.loaded.setup);
        let own_path = |spec: &SpecFile| {
            let folders = setup
                .settings
                .spec_folders
                .iter()
                .map(|it| it.trim_start_matches("./").trim_end_matches('/'));
            folders
                .map(|folder| format!("{folder}/{}", spec.path))
                .find(|path| parsed.snapshot().get(path).is_some())
        };
        let outside = setup.specs.iter().filter(|spec| own_path(spec).is_none());
        let mut outside: BTreeSet<String> =
            outside.map(|spec| spec.text.replace("\r\n", "\n")).collect();
        let access = Some(&setup.settings.access).filter(|it| **it != Default::default());
        let access = access.filter(|_| draft.scanner.request.policy.is_some());
        outside.extend(access.map(|access| serde_json::json!(access).to_string()));
        let masked = |cut: &Cut| Cut {
            route: cut.route.as_ref().map(|it| draft.analysed.mask.text(it).into_owned()),
            ..cut.clone()
        };
        Self {
            parsed,
            outside_specs: if outside.is_empty() {
                String::new()
            } else {
                short_hash(&String::from_iter(outside))
            },
            own_specs: setup.specs.iter().filter_map(own_path).collect(),
            unread: unread(parsed, gaps, &draft.analysed.cuts),
            cuts: draft.analysed.cuts.iter().map(masked).collect(),
        }
    }

    pub fn conditions_of(&self, finding: &Candidate) -> Conditions {
        let steps = finding
            .traces
            .iter()
            .flat_map(|trace| &trace.steps)
            .filter(|it| it.kind != StepKind::Evidence);
        let functions =
            steps.map(|step| &step.location).chain([&finding.location]).filter_map(|at| {
                let site = site_of(self.parsed, at)?;
                let module = self.parsed.modules[site.file.index()].as_deref()?;
                Some((at.file.clone(), module.symbol(module.function_at(site.span))))
            });
        let routes: Vec<&str> =
            finding.traces.iter().filter_map(|trace| trace.route.as_deref()).collect();
        let cuts = self.cuts_on(&routes).into_iter().map(|spot| spot.hash);
        Conditions {
            outside_specs: self.outside_specs.clone(),
            own_specs: self.own_specs.clone(),
            own_rule: self.parsed.loaded.setup.own_rules.digest(&finding.rule),
            functions: functions.collect(),
            blind_spots: self.unread.iter().map(|spot| spot.hash.clone()).chain(cuts).collect(),
        }
    }

    /// How the team's own rule that found something differs now.
    pub fn change_of_rule(&self, sought: &Sought) -> Option<RuleChange> {
        let then = sought.conditions.as_ref().filter(|it| !it.own_rule.is_empty())?;
        match self.parsed.loaded.setup.own_rules.digest(&sought.sketch.rule) {
            now if now == then.own_rule => None,
            now if !now.is_empty() => Some(RuleChange::Edited),
            _ if then.outside_specs == self.outside_specs => Some(RuleChange::Removed),
            _ => Some(RuleChange::NotGiven),
        }
    }

    /// The rules that the project has removed or renamed, which is to turn them off.
    pub fn removed_rules(&self, sought: &[Sought]) -> BTreeSet<String> {
        let removed =
            sought.iter().filter(|it| self.change_of_rule(it) == Some(RuleChange::Removed));
        removed.map(|it| it.sketch.rule.clone()).collect()
    }

    /// With no routes, those of the functions that are analysed by themselves.
    pub fn cuts_on(&self, routes: &[&str]) -> Vec<BlindSpot> {
        let is_on_it = |cut: &&Cut| {
            cut.route.as_deref().map_or(routes.is_empty(), |route| routes.contains(&route))
        };
        let spot =
            |cut: &Cut| BlindSpot::new(&format!("{}\0{}", cut.file, cut.symbol), cut_cause(cut));
        self.cuts.iter().filter(is_on_it).map(spot).collect()
    }
}

pub(crate) fn cut_cause(cut: &Cut) -> String {
    let route = cut.route.as_ref().map(|route| format!(" from `{route}`")).unwrap_or_default();
    format!(
        "the analysis stopped following input{route} at {}:{}; see the gaps",
        cut.file, cut.line
    )
}

/// Every gap but those of reviews, of imports and of single routes, and the code that is passed
/// over with no gap.
fn unread(parsed: &Parsed, gaps: &[Gap], cuts: &[Cut]) -> Vec<BlindSpot> {
    let on_routes = cuts.iter().filter(|cut| cut.route.is_some());
    let on_routes: BTreeSet<_> = on_routes.map(|cut| (Some(&cut.file), Some(cut.line))).collect();
    let is_cut = |gap: &Gap| {
        gap.kind == GapKind::Limit && on_routes.contains(&(gap.file.as_ref(), gap.line))
    };
    let gaps = gaps
        .iter()
        .filter(|gap| !matches!(gap.kind, GapKind::Review | GapKind::Import) && !is_cut(gap));
    let of_gaps = gaps.map(|gap| match &gap.file {
        Some(file) => BlindSpot::new(
            &format!("{file}\0{}", gap.message),
            format!("{file} was not wholly analysed"),
        ),
        None => BlindSpot::new(&gap.message, gap.message.clone()),
    });
    let passed_over = parsed.loaded.workspace.unread.iter().filter(|(path, why)| match why {
        Unread::Binary | Unread::Ignored => coverage::is_program(Language::of_path(path)),
        Unread::Submodule => true,
        Unread::Dependencies => false,
    });
    of_gaps
        .chain(passed_over.map(|(path, _)| BlindSpot::new(path, format!("{path} was not read"))))
        .collect()
}
