//! Says what has become of each earlier finding that a scan does not report.
//!
//! Invariant: it is a fix only if its code is gone, or if nothing else explains its absence. Every
//! other cause is sought first.

use std::collections::{BTreeSet, HashMap};

use lurcher_base::{Candidate, Confidence, LeftOut, Report, SourceFile, Step, StepKind, Trace};
use lurcher_findings::{
    Absence, Conditions, Examined, Missing, Reason, SECRET_RULE, Sighting, Sketch, Sought,
    normalise,
};

use crate::conditions::{RuleChange, Scene, cut_cause};
use crate::exposure::{is_about_access, site_of};
use crate::old_code::OldCode;
use crate::sighting::Masked;
use crate::{Draft, coverage};

/// The rules about what a whole route lacks. A finding's code is only its handler's name.
const OF_ROUTES: [&str; 4] =
    ["missing-authentication", "missing-role-check", "csrf-disabled", "unlimited-login-attempts"];
const ONLY_A_LEAD: &str = "it is now only a lead, which --min-confidence low shows";

struct Search<'a> {
    draft: &'a Draft<'a>,
    scene: &'a Scene<'a>,
    examined: &'a Examined,
    /// Findings and leads, whether or not they are shown.
    candidates: Vec<&'a Candidate>,
    routes: BTreeSet<String>,
    masked: Masked<'a>,
    /// Only in the first scan after an upgrade.
    old_code: Option<&'a OldCode>,
}

/// What is left of a finding's statement.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Remains {
    Nothing,
    Rewritten,
    /// It stands as it was, and some file of the finding has been edited.
    Statement,
    /// None of the finding's files has changed.
    Everything,
}

/// Which sighting is which finding is the database's to say, so this answers for all but those that
/// are plainly there.
pub(crate) fn missing(
    draft: &Draft,
    scene: &Scene,
    report: &Report,
    sightings: &[Sighting],
    examined: &Examined,
    old_code: Option<&OldCode>,
) -> Vec<Missing> {
    let mut surplus: HashMap<&Sketch, i64> = HashMap::new();
    let mut asked = BTreeSet::new();
    let mut sought: Vec<&Sought> =
        draft.memory.sought.iter().filter(|it| asked.insert((&it.id, &it.sketch))).collect();
    sought.iter().for_each(|it| *surplus.entry(&it.sketch).or_default() += 1);
    let reported = sightings.iter().filter(|it| it.candidate.confidence > Confidence::Low);
    reported.for_each(|it| *surplus.entry(&it.sketch).or_default() -= 1);
    sought.retain(|it| surplus[&it.sketch] > 0);

    let files = sought
        .iter()
        .flat_map(|it| it.files.keys().chain([&it.sketch.file]))
        .map(String::as_str)
        .collect();
    let search = Search {
        draft,
        scene,
        examined,
        candidates: report
            .findings
            .iter()
            .chain(report.set_aside.iter().map(|aside| &aside.candidate))
            .collect(),
        routes: draft.analysed.routes.iter().map(|route| route.label()).collect(),
        masked: Masked::new(draft.parsed.snapshot(), &draft.analysed.mask, files),
        old_code,
    };
    let answer = |it: &Sought| Missing {
        id: it.id.clone(),
        sketch: it.sketch.clone(),
        absence: search.absence(it),
    };
    sought.into_iter().map(answer).collect()
}

impl Search<'_> {
    fn absence(&self, sought: &Sought) -> Absence {
        if let Some(absence) = self.for_its_rule(sought) {
            return absence;
        }
        let is_secret = sought.sketch.rule == SECRET_RULE;
        let reported =
            if is_secret { self.among_secrets(sought) } else { self.among_candidates(sought) };
        let is_disowned = self.is_disowned(sought);
        match reported.or_else(|| self.among_withheld(sought)) {
            Some(Absence { reason: Reason::Lead, detail }) if is_disowned => {
                return Absence::new(Reason::Withdrawn, format!("since an upgrade, {detail}"));
            }
            Some(absence) => return absence,
            None => {}
        }
        let remains = self.remains(sought);
        let is_flow = sought.ways.iter().any(|way| way.source.is_some());
        if remains == Remains::Nothing {
            return Absence::new(Reason::Gone, "its code has been deleted or rewritten");
        }
        let is_withdrawn = is_disowned && remains >= Remains::Statement;
        // Each release words its gaps anew, so all of them would seem to be new.
        let blind_spot = || self.new_blind_spot(sought, remains).filter(|_| !is_withdrawn);
        if let Some(obstacle) = self.obstacle(sought, remains).or_else(blind_spot) {
            return Absence::new(Reason::NotExamined, obstacle);
        }
        if is_withdrawn {
            let detail = format!("lurcher {} found it, and later versions do not", sought.release);
            return Absence::new(Reason::Withdrawn, detail);
        }
        let lacked_a_guard = is_about_access(&sought.sketch.rule)
            || OF_ROUTES.contains(&sought.sketch.rule.as_str());
        let is_served = sought.routes().any(|route| self.routes.contains(route));
        let (reason, detail) = match remains {
            _ if is_secret => (Reason::Gone, "there is no longer a secret there"),
            Remains::Rewritten if !is_flow => (Reason::Gone, "its code has been rewritten"),
            _ if sought.routes().next().is_some() && !is_served => {
                (Reason::Unreachable, "its entry point is gone")
            }
            _ if !is_flow || lacked_a_guard => {
                (Reason::Guarded, "it no longer lacks its protection")
            }
            _ if !self.is_still_read(sought) => {
                (Reason::Unreachable, "its input is no longer read")
            }
            _ => (Reason::Cleaned, "its input no longer reaches it in a form that does harm"),
        };
        Absence::new(reason, detail)
    }

    /// Whether only an earlier release has reported it. If this one finds it in the old code, a change has
    /// taken it away.
    fn is_disowned(&self, Sought { sketch, release, .. }: &Sought) -> bool {
        let is_it = |old: &Sighting| {
            old.candidate.confidence > Confidence::Low
                && (&old.sketch.rule, &old.sketch.file) == (&sketch.rule, &sketch.file)
                && old.sketch.symbol == sketch.symbol
                && (old.sketch.code == sketch.code || old.sketch.line == sketch.line)
        };
        release.is_earlier() && !self.old_code.is_some_and(|code| code.sightings.iter().any(is_it))
    }

    /// It may be a lead now, or a step on the way to another finding, as when a helper gains a
    /// second caller.
    fn among_candidates(&self, sought: &Sought) -> Option<Absence> {
        let had_source = sought.ways.iter().any(|way| way.source.is_some());
        self.candidates.iter().filter(|it| it.rule == sought.sketch.rule).find_map(|candidate| {
            let is_lead = candidate.confidence == Confidence::Low;
            // A sink whose input has been taken away is still a lead, for text whose source is not
            // known.
            let has_lost_input = had_source && candidate.traces.is_empty();
            if is_lead && !has_lost_input && self.is_at_its_place(sought, candidate) {
                return Some(Absence::new(Reason::Lead, ONLY_A_LEAD));
            }
            let is_its_way =
                |trace: &&Trace| sought.ways.iter().any(|way| way.route == trace.route);
            let steps = candidate.traces.iter().filter(is_its_way).flat_map(|trace| &trace.steps);
            let at = &candidate.location;
            let reason = if is_lead { Reason::Lead } else { Reason::Merged };
            let kind = if is_lead { "a lead" } else { "the finding" };
            steps
                .filter(|step| (&step.location.file, step.location.line) != (&at.file, at.line))
                .any(|step| self.is_its_step(sought, step))
                .then(|| Absence::new(reason, part_of(kind, candidate)))
        })
    }

    /// A team's own rule may be gone, or may no longer ask for what it did.
    fn for_its_rule(&self, sought: &Sought) -> Option<Absence> {
        // A flow can be mended anywhere on its way, and anything else only where it is.
        let is_flow = sought.ways.iter().any(|way| way.source.is_some());
        let untouched = if is_flow { Remains::Everything } else { Remains::Statement };
        let cause = match self.scene.change_of_rule(sought)? {
            RuleChange::Edited if self.remains(sought) < untouched => return None,
            RuleChange::Edited => "its rule has been changed",
            RuleChange::Removed | RuleChange::NotGiven => "no spec of this scan defines its rule",
        };
        Some(Absence::new(Reason::NotExamined, cause))
    }

    /// Masked lines resemble each other, so only the very same one will do. It may have joined a
    /// list of accounts.
    fn among_secrets(&self, sought: &Sought) -> Option<Absence> {
        let sketch = &sought.sketch;
        let is_its_code = |code: &str| sketch.line.starts_with(&normalise(code));
        let mut secrets = self
            .candidates
            .iter()
            .filter(|it| it.rule == SECRET_RULE && it.location.file == sketch.file);
        secrets.find_map(|secret| {
            let listed = secret
                .traces
                .iter()
                .flat_map(|trace| &trace.steps)
                .filter(|it| it.kind == StepKind::Evidence);
            let is_listed = listed.skip(1).any(|step| is_its_code(&step.code));
            match secret.confidence {
                Confidence::Low => (is_listed || is_its_code(&secret.code))
                    .then(|| Absence::new(Reason::Lead, ONLY_A_LEAD)),
                _ => {
                    is_listed.then(|| Absence::new(Reason::Merged, part_of("the finding", secret)))
                }
            }
        })
    }

    fn among_withheld(&self, sought: &Sought) -> Option<Absence> {
        let mut withheld = self
            .draft
            .analysed
            .withheld
            .iter()
            .filter(|it| it.candidate.rule == sought.sketch.rule);
        withheld.find_map(|withheld| {
            let mut candidate = withheld.candidate.clone();
            if candidate.location.file != sought.sketch.file
                && candidate.symbol != sought.sketch.symbol
            {
                return None;
            }
            self.draft.analysed.mask.candidate(&mut candidate);
            let reason = if withheld.is_merged { Reason::Merged } else { Reason::Lead };
            self.is_at_its_place(sought, &candidate)
                .then(|| Absence::new(reason, candidate.message))
        })
    }

    /// Handlers with no name share a symbol, and a handler may be renamed, so a route also tells
    /// the place.
    fn is_at_its_place(&self, sought: &Sought, candidate: &Candidate) -> bool {
        let sketch = &sought.sketch;
        let routes: Vec<&str> =
            candidate.traces.iter().filter_map(|trace| trace.route.as_deref()).collect();
        let is_on_its_route = sought.routes().any(|route| routes.contains(&route));
        let is_on_another_route =
            !routes.is_empty() && sought.routes().any(|route| self.routes.contains(route));
        let is_in_its_file = candidate.location.file == sketch.file;
        let has_moved = !sketch.symbol.is_empty() && self.examined.is_gone(&sketch.file);
        let is_in_its_function = candidate.symbol == sketch.symbol && (is_in_its_file || has_moved);
        let is_of_route = OF_ROUTES.contains(&sketch.rule.as_str()) && !sought.ways.is_empty();
        // With no trace to go by, similar code is more likely a neighbour with the same habit.
        let code = normalise(&candidate.code);
        let is_its_code =
            if sought.ways.is_empty() { sketch.code == code } else { sketch.resembles(&code) };
        (is_on_its_route || is_in_its_function && !is_on_another_route)
            && (is_of_route || is_its_code)
    }

    fn is_its_step(&self, sought: &Sought, step: &Step) -> bool {
        let (sketch, parsed) = (&sought.sketch, self.draft.parsed);
        let symbol = || {
            let site = site_of(parsed, &step.location)?;
            parsed.modules[site.file.index()]
                .as_ref()
                .map(|module| module.symbol(module.function_at(site.span)))
        };
        // A trace has one step for each line, which may be another part of it.
        let line =
            || self.masked.file(&sketch.file).map(|file| normalise(file.line(step.location.line)));
        step.kind != StepKind::Evidence
            && step.location.file == sketch.file
            && (normalise(&step.code) == sketch.code || line().as_ref() == Some(&sketch.line))
            && symbol().as_ref() == Some(&sketch.symbol)
    }

    /// It looks in the finding's own file, and in any other that has a function of the same name.
    fn remains(&self, sought: &Sought) -> Remains {
        let (sketch, parsed) = (&sought.sketch, self.draft.parsed);
        if !sought.files.is_empty()
            && sought.files.iter().all(|(path, hash)| self.masked.hash(path) == Some(hash))
        {
            return Remains::Everything;
        }
        let own = self
            .masked
            .file(&sketch.file)
            .map_or(Remains::Nothing, |file| remains_in(file, sketch));
        let name = sketch.symbol.rsplit('.').next().unwrap_or_default();
        if own != Remains::Nothing || name.is_empty() {
            return own;
        }
        let namesakes =
            parsed.snapshot().iter().filter(|(id, file)| match &parsed.modules[id.index()] {
                Some(module) if module.skipped.is_empty() => {
                    module.functions.iter().any(|function| function.name == name)
                }
                Some(_) => file.text.contains(name),
                None => false,
            });
        let masked = |file| SourceFile::new("", self.draft.analysed.mask.file(file));
        namesakes
            .map(|(_, file)| remains_in(&masked(file), sketch))
            .max()
            .unwrap_or(Remains::Nothing)
    }

    /// Why this scan could not have found it, as a clause.
    fn obstacle(&self, sought: &Sought, remains: Remains) -> Option<String> {
        let (scene, unknown) = (self.scene, Conditions::default());
        if let Some(then) = &sought.conditions {
            if then.outside_specs != scene.outside_specs {
                return Some(
                    "the scan that found it had other specs, or another policy".to_owned(),
                );
            }
            if let Some(lost) = then.own_specs.difference(&scene.own_specs).next() {
                return Some(format!("it was found with the spec {lost}, which this scan lacks"));
            }
        }
        let then = sought.conditions.as_ref().unwrap_or(&unknown);
        let routes: Vec<&str> = sought.routes().collect();
        let is_its_function = |file: &String, symbol: &String| {
            (file, symbol) == (&sought.sketch.file, &sought.sketch.symbol)
                || then.functions.contains(&(file.clone(), symbol.clone()))
        };
        let cuts = scene
            .cuts
            .iter()
            .filter(|cut| remains >= Remains::Statement && is_its_function(&cut.file, &cut.symbol));
        let mut cuts = cuts.filter(|cut| {
            routes.is_empty() || cut.route.as_deref().is_none_or(|it| routes.contains(&it))
        });
        if let Some(cut) = cuts.next() {
            return Some(cut_cause(cut));
        }
        // A limit that was there before may now be met sooner, so only an edit to the finding's
        // code outweighs it.
        let mut cuts = scene.cuts_on(&routes).into_iter().filter(|_| !sought.ways.is_empty());
        cuts.find(|it| remains == Remains::Everything || !then.blind_spots.contains(&it.hash))
            .map(|cut| cut.cause)
    }

    /// Code elsewhere that this scan did not read, and that may hold the way to it, as a clause.
    fn new_blind_spot(&self, sought: &Sought, remains: Remains) -> Option<String> {
        let routes: Vec<&str> = sought.routes().collect();
        let was_known = |hash: &String| {
            sought.conditions.as_ref().is_some_and(|then| then.blind_spots.contains(hash))
        };
        // What was missed elsewhere explains nothing once the finding has been edited and is still
        // served.
        let has_lost_route = routes.iter().any(|route| !self.routes.contains(*route));
        let may_be_cut_off = has_lost_route
            || routes.is_empty() && remains == Remains::Statement && !sought.ways.is_empty();
        let mut unread =
            self.scene.unread.iter().filter(|_| remains == Remains::Everything || may_be_cut_off);
        let new_spot = unread.find(|spot| !was_known(&spot.hash)).map(|spot| spot.cause.clone());
        new_spot.or_else(|| self.left_out_router(sought).filter(|_| has_lost_route))
    }

    /// Code that is left out and names the file where the finding starts, as the router of its
    /// handler would.
    fn left_out_router(&self, sought: &Sought) -> Option<String> {
        let sources = sought.ways.iter().filter_map(|way| way.source.as_ref());
        let names: Vec<&str> = sources.map(|source| module_name(&source.file)).collect();
        let parsed = self.draft.parsed;
        let mut left_out = parsed.snapshot().iter().filter(|(id, file)| {
            let is_unread =
                parsed.modules[id.index()].is_none() && coverage::is_program(file.language);
            is_unread && matches!(file.left_out, Some(LeftOut::Excluded | LeftOut::Generated))
        });
        let is_no_part_of_name = |it: char| !it.is_alphanumeric() && !"_-".contains(it);
        let (_, router) = left_out
            .find(|(_, file)| file.text.split(is_no_part_of_name).any(|it| names.contains(&it)))?;
        Some(format!("its entry point is not seen, and {} is left out", router.path))
    }

    fn is_still_read(&self, sought: &Sought) -> bool {
        let mut sources = sought.ways.iter().filter_map(|way| way.source.as_ref());
        sources.any(|source| {
            self.masked.file(&source.file).is_some_and(|file| holds(file, &source.code))
        })
    }
}

fn part_of(kind: &str, other: &Candidate) -> String {
    format!("it is now part of {kind} at {}:{}", other.location.file, other.location.line)
}

fn remains_in(file: &SourceFile, sketch: &Sketch) -> Remains {
    if holds(file, &sketch.code) || holds(file, &sketch.line) {
        Remains::Statement
    } else if file.text.lines().any(|line| sketch.resembles(&normalise(line))) {
        Remains::Rewritten
    } else {
        Remains::Nothing
    }
}

/// `code` is normalised, and may span lines or be cut short.
fn holds(file: &SourceFile, code: &str) -> bool {
    let plain = |text: &str| text.replace([',', ';'], "");
    let code = plain(code.trim_end_matches('…'));
    !code.is_empty() && plain(&file.text.lines().map(normalise).collect::<String>()).contains(&code)
}

/// What other files call a file: its name less its extensions or, in Go and for an index, its
/// folder's.
fn module_name(path: &str) -> &str {
    let mut parts = path.rsplit('/');
    let stem = parts.next().unwrap_or_default().split('.').next().unwrap_or_default();
    if path.ends_with(".go") || matches!(stem, "index" | "__init__") {
        parts.next().unwrap_or(stem)
    } else {
        stem
    }
}
