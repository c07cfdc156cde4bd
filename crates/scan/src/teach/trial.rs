//! Tries a draft of a spec: analyses the project with and without it, and tells the difference.

use std::collections::{BTreeMap, BTreeSet};

use lurcher_analysis::SpecFile;
use lurcher_base::{Confidence, Report, Route, Site};
use serde::Serialize;

use crate::memory::Memory;
use crate::{Analysed, Error, Extras, MapGap, Parsed, Scanner, map_gaps, unseen};

/// What a draft does. All of its text is masked.
#[derive(Clone, Debug, Serialize)]
pub struct SpecTrial {
    /// Whether it changes what the engine makes of the line that it was written for.
    pub matches: bool,
    /// What the engine makes of that line with it.
    pub observations: Vec<String>,
    /// A route whose guards or inputs change is in both.
    pub added_routes: Vec<String>,
    pub removed_routes: Vec<String>,
    pub added_findings: Vec<String>,
    /// Also those that it lowers to leads.
    pub removed_findings: Vec<String>,
    /// The entry points that are still unseen with it.
    pub open_gaps: Vec<MapGap>,
}

impl SpecTrial {
    pub fn changes_results(&self) -> bool {
        self.difference().next().is_some()
    }

    pub fn only_adds(&self) -> bool {
        self.removed_findings.is_empty() && self.removed_routes.is_empty()
    }

    pub fn adds_route_in(&self, path: &str) -> bool {
        self.added_routes.iter().any(|route| route.contains(&format!(" at {path}:")))
    }

    pub fn still_unseen(&self) -> impl Iterator<Item = String> {
        let describe =
            |it: &MapGap| format!("still unseen at {}:{}: {}", it.file, it.line, it.description);
        self.open_gaps.iter().map(describe)
    }

    /// A line for each change, the removal of findings first.
    pub fn difference(&self) -> impl Iterator<Item = String> {
        let lists = [
            ("- finding", &self.removed_findings),
            ("+ finding", &self.added_findings),
            ("- route", &self.removed_routes),
            ("+ route", &self.added_routes),
        ];
        lists.into_iter().flat_map(|(mark, list)| list.iter().map(move |it| format!("{mark} {it}")))
    }
}

impl Scanner {
    /// What the engine makes of each expression on a line, with the library path of each call.
    pub fn observe(&self, parsed: &Parsed, path: &str, line: u32) -> Result<Vec<String>, Error> {
        Ok(observations(&self.probed(parsed, (path, line), None)?, parsed))
    }

    /// `cited` is a line that uses what the spec describes. The error says why the spec does not
    /// load, or that there is no such line. No later scan is affected.
    pub fn try_spec(
        &self,
        parsed: &Parsed,
        spec: &str,
        cited: (&str, u32),
    ) -> Result<SpecTrial, Error> {
        let after = self.probed(parsed, cited, Some(spec))?;
        let before = self.probed(parsed, cited, None)?;
        let (old_routes, new_routes) = (routes(&before), routes(&after));
        let (old_findings, new_findings) = (findings(&before), findings(&after));

        // An annotation or a file's place makes a route with no expression to observe.
        let module = parsed
            .snapshot()
            .find(cited.0)
            .and_then(|id| Some((&parsed.snapshot()[id], parsed.modules[id.index()].as_deref()?)));
        let is_there = |route: &&Route| {
            let is_handler = module.is_some_and(|(file, module)| {
                let at = |line| module.function_at(end_of(file.line_span(line)));
                route.file == cited.0 && (route.line == cited.1 || at(route.line) == at(cited.1))
            });
            is_handler || route.guards.iter().any(|it| (it.file.as_str(), it.line) == cited)
        };
        let [old_here, new_here] =
            [&before, &after].map(|it| it.routes.iter().filter(is_there).collect::<BTreeSet<_>>());
        let mut report = Report::default();
        self.install(|| unseen::account(parsed, &after, &self.target, &mut report));
        let mut open_gaps = map_gaps(&report.gaps, &[], &[]);
        open_gaps
            .iter_mut()
            .for_each(|it| it.description = after.mask.text(&it.description).into());
        Ok(SpecTrial {
            open_gaps,
            matches: before.observations != after.observations || old_here != new_here,
            observations: observations(&after, parsed),
            added_routes: only_in(&new_routes, &old_routes),
            removed_routes: only_in(&old_routes, &new_routes),
            added_findings: only_in(&new_findings, &old_findings),
            removed_findings: only_in(&old_findings, &new_findings),
        })
    }

    fn probed(
        &self,
        parsed: &Parsed,
        (path, line): (&str, u32),
        draft: Option<&str>,
    ) -> Result<Analysed, Error> {
        let snapshot = parsed.snapshot();
        let file =
            snapshot.find(path).filter(|&id| (1..=snapshot[id].line_count()).contains(&line));
        let file =
            file.ok_or_else(|| Error::Settings(format!("the project has no line {path}:{line}")))?;
        let probe = Some(Site { file, span: snapshot[file].line_span(line) });
        self.analyse_with_draft(parsed, draft, &Extras { map_code: false, probe })
    }

    pub(super) fn analyse_with_draft(
        &self,
        parsed: &Parsed,
        draft: Option<&str>,
        extras: &Extras,
    ) -> Result<Analysed, Error> {
        let draft = draft.map(|text| SpecFile { path: "draft.toml".into(), text: text.into() });
        let specs: Vec<_> = parsed.loaded.setup.specs.iter().cloned().chain(draft).collect();
        let analysed =
            self.analyse_by(&specs, parsed, extras, Vec::new(), &mut Memory::default())?;
        match analysed.has_crashed {
            true => Err(Error::Settings("the analysis stopped at a bug in lurcher".into())),
            false => Ok(analysed),
        }
    }
}

/// A line's indentation and keywords may lie outside the function that it opens.
fn end_of(line: lurcher_base::Span) -> lurcher_base::Span {
    lurcher_base::Span { start: line.end.saturating_sub(1).max(line.start), ..line }
}

/// By column, since the code itself may hold a comment.
fn observations(analysed: &Analysed, parsed: &Parsed) -> Vec<String> {
    let describe = |it: &lurcher_analysis::Observation| {
        let at = parsed.snapshot().locate(it.site);
        format!("columns {}-{}: {}", at.column, at.end_column, it.text)
    };
    analysed.observations.iter().map(describe).collect()
}

/// Each by its own description.
fn routes(analysed: &Analysed) -> BTreeMap<String, String> {
    let describe = |route: &Route| {
        let guards = route.guards.iter().map(|it| format!("{} ({})", it.name, it.kind));
        let details: Vec<_> = guards.chain(route.inputs.iter().cloned()).collect();
        let details =
            if details.is_empty() { String::new() } else { format!(": {}", details.join(", ")) };
        format!("{} at {}:{}{details}", route.label(), route.file, route.line)
    };
    analysed.routes.iter().map(describe).map(|text| (text.clone(), text)).collect()
}

/// Each by its id.
fn findings(analysed: &Analysed) -> BTreeMap<String, String> {
    let findings = analysed.candidates.iter().filter(|it| it.is_finding(Confidence::Medium));
    findings
        .filter(|it| !it.is_info())
        .map(|it| {
            (it.id.clone(), format!("{} at {}:{}", it.rule, it.location.file, it.location.line))
        })
        .collect()
}

fn only_in(one: &BTreeMap<String, String>, other: &BTreeMap<String, String>) -> Vec<String> {
    let missing = one.iter().filter(|(key, _)| !other.contains_key(*key));
    let mut texts: Vec<_> = missing.map(|(_, text)| text.clone()).collect();
    texts.sort();
    texts
}
