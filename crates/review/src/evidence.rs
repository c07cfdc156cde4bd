//! A candidate as Discovery and Analysis are shown it. All of its code comes from the agents' view.

use std::collections::HashMap;
use std::fmt::Write;

use lurcher_base::{
    Candidate, Citation, Confidence, Guard, GuardKind, Location, Origin, Route, Step, StepKind,
    Trace,
};
use lurcher_browse::SymbolKind;
use serde_json::{Value, json};

use crate::access::{access_of, describe_route};
use crate::code::{Block, Code, Listing, bytes_of, distinct, one_line};
use crate::uses::Uses;

/// Bytes of code beyond a finding's own functions: the callees that may stop it. A lead gets half.
const SUPPORT_BYTES: usize = 1_200;

/// A Hunt report has no trace, so more of its story lies in what its function calls.
const SUPPORT_BYTES_WITHOUT_TRACE: usize = 2_000;

/// Lines before and after each step of a trace.
const AROUND_A_STEP: (u32, u32) = (3, 1);

/// A function of this size is shown whole, since a window would save little. A finding gets twice as much.
const SHORT_BYTES: usize = 600;

/// Enough routes to show how the code is reached.
const MOST_ROUTES: usize = 3;

const OWN_RULE: &str = "This is a rule of the team's own. Judge only whether the code breaks it: it \
    needs no attacker, and no harm.\n";

const MOST_TRACES: usize = 6;
const MOST_COMPARISONS: usize = 3;

pub(crate) struct Evidence<'s, 'a> {
    code: &'s Code<'a>,
    pub candidate: &'s Candidate,
    routes: Vec<&'a Route>,
    /// The functions that its traces pass through, the flagged one first, then its routes' handlers
    /// and guards.
    pub own: Vec<Block<'a>>,
    /// What is shown beside its key lines, the most useful first. It is only what can change the
    /// outcome.
    shown: Vec<Block<'a>>,
    uses: Option<Uses<'a>>,
}

/// What one message has said already, with the number of the claim that said it.
pub(crate) type Said = HashMap<String, usize>;

impl<'s, 'a> Evidence<'s, 'a> {
    pub fn new(code: &'s Code<'a>, candidate: &'s Candidate) -> Self {
        let mut evidence = Self::bare(code, candidate);
        evidence.shown = match candidate.confidence {
            _ if is_secret(candidate) => Vec::new(),
            _ if candidate.origin == Origin::Hunt => evidence.whole_functions(is_access(candidate)),
            // No verdict takes it out of the report.
            Confidence::High => Vec::new(),
            Confidence::Medium => evidence.windows(SUPPORT_BYTES),
            Confidence::Low => evidence.windows(SUPPORT_BYTES / 2),
        };
        evidence
    }

    /// For a model that must write something for it, and so needs its functions whole.
    pub fn in_full(code: &'s Code<'a>, candidate: &'s Candidate) -> Self {
        let mut evidence = Self::bare(code, candidate);
        if !is_secret(candidate) {
            evidence.shown = evidence.whole_functions(true);
        }
        evidence
    }

    /// With only its key lines to show.
    pub fn bare(code: &'s Code<'a>, candidate: &'s Candidate) -> Self {
        let steps = candidate.traces.iter().flat_map(flow).map(|step| &step.location);
        let places = distinct([&candidate.location].into_iter().chain(steps).map(line_of));
        let path = distinct(places.iter().flat_map(|&(file, line)| code.around(file, line)));
        let routes = routes_of(code, candidate, &path);
        let handlers = routes.iter().flat_map(|route| code.around(&route.file, route.line));
        let guards = distinct(routes.iter().flat_map(|route| &route.guards));
        let guards = guards.into_iter().flat_map(|guard| code.guard(guard)).flatten();
        let own = distinct(path.iter().cloned().chain(handlers).chain(guards));
        Self { code, candidate, routes, own, shown: Vec::new(), uses: Uses::find(code, candidate) }
    }

    /// Without `guards`, only the functions of its traces.
    fn whole_functions(&self, guards: bool) -> Vec<Block<'a>> {
        let others =
            evidence_steps(self.candidate).filter(|_| self.candidate.origin == Origin::Hunt);
        let others = others.flat_map(|it| self.code.around(&it.location.file, it.location.line));
        let is_on_trace = |block: &Block| {
            let pieces = self.code.whole(block);
            places(self.candidate).any(|at| pieces.iter().any(|it| it.holds(&at.file, at.line)))
        };
        let own = self.own.iter().filter(|block| guards || is_on_trace(block));
        let mut shown = distinct(own.cloned().chain(others));
        shown.extend(self.code.reached_from(&shown, 2, SUPPORT_BYTES_WITHOUT_TRACE));
        shown
    }

    /// Of each function on the shortest trace, the steps and the tests before them. A claim about
    /// access gets its function and handler whole, since the check may come after the flagged line.
    fn windows(&self, mut room: usize) -> Vec<Block<'a>> {
        let (code, is_access) = (self.code, is_access(self.candidate));
        let flagged = line_of(&self.candidate.location);
        let steps = shortest(self.candidate).into_iter().flat_map(flow);
        let places: Vec<_> =
            [flagged].into_iter().chain(steps.map(|step| line_of(&step.location))).collect();
        let route = self.routes.first();
        let whole = [flagged].into_iter().chain(route.map(|it| (it.file.as_str(), it.line)));
        let whole = whole.filter(|_| is_access).flat_map(|(file, line)| code.around(file, line));
        let mut shown = distinct(whole.filter(|block| block.is_function));
        for block in distinct(places.iter().flat_map(|&(file, line)| code.around(file, line))) {
            let pieces = code.whole(&block);
            let is_here = |at: &&(&str, u32)| pieces.iter().any(|piece| piece.holds(at.0, at.1));
            let lines: Vec<u32> = places.iter().filter(is_here).map(|at| at.1).collect();
            let last = lines.iter().copied().max().unwrap_or(0);
            let (near, shape) = (block.window(&lines, AROUND_A_STEP), code.shape(block.file_id));
            // The line after a test shows whether it stops anything.
            let is_test =
                |line: u32| line < last && (shape.is_test(line) || shape.is_test(line - 1));
            let most =
                SHORT_BYTES * if self.candidate.confidence > Confidence::Low { 2 } else { 1 };
            let is_short = block.is_function && bytes_of(pieces) <= most;
            let has_tests = block.is_function && self.candidate.confidence > Confidence::Low;
            let is_kept =
                |line| is_short || near.shown.contains(&line) || has_tests && is_test(line);
            if !shown.contains(&block) {
                shown.push(block.narrowed(is_kept));
            }
        }

        let mut support = Vec::new();
        for block in &shown {
            let named = code.named(block);
            let callees = named.iter().filter(|it| {
                let is_step = places.contains(&(block.file.path.as_str(), it.line));
                let is_useful = code.decides(block, it)
                    || is_step && (it.kind == SymbolKind::Constant || code.does_work(&it.blocks));
                !it.is_guess
                    && it.kind != SymbolKind::Class
                    && block.shown.contains(&it.line)
                    && is_useful
            });
            support.extend(callees.map(|it| it.blocks.clone()));
        }
        // Knowing who calls does not clean a value; middleware that the engine could not read may.
        let is_finding = self.candidate.confidence > Confidence::Low;
        let is_wanted = |it: &&Guard| is_access || is_finding && it.kind == GuardKind::Unresolved;
        let guards = route.into_iter().flat_map(|route| &route.guards).filter(is_wanted);
        room *= if is_access { 3 } else { 1 };
        for blocks in support.into_iter().chain(guards.flat_map(|guard| code.guard(guard))) {
            let is_new = blocks.first().is_some_and(|first| !shown.contains(first));
            if let Some(left) = room.checked_sub(bytes_of(&blocks)).filter(|_| is_new) {
                room = left;
                shown.extend(blocks);
            }
        }
        shown
    }

    /// About what it adds to a prompt that has a listing.
    pub fn bytes_beyond(&self, listing: &Listing) -> usize {
        const STATEMENT_BYTES: usize = 500;
        STATEMENT_BYTES + listing.lacks(&self.shown)
    }

    /// Whether a citation lies in its functions, their guards or what is shown with them.
    pub fn concerns(&self, citation: &Citation) -> bool {
        let (file, line) = (citation.file.as_str(), citation.line_start);
        let in_use = |uses: &Uses| uses.lines.iter().any(|it| it.0.path == file && it.1 == line);
        self.own.iter().chain(&self.shown).any(|block| block.holds(file, line))
            || self.uses.as_ref().is_some_and(in_use)
    }

    /// Whether Analysis is shown that line, room allowing.
    pub fn shows(&self, place: &Location) -> bool {
        let is_shown =
            |it: &Block| it.holds(&place.file, place.line) && it.shown.contains(&place.line);
        let mut uses = self.uses.iter().flat_map(|uses| &uses.lines);
        self.shown.iter().any(is_shown)
            || self.key_places().any(|it| line_of(it) == line_of(place))
            || uses.any(|(file, line)| (file.path.as_str(), *line) == line_of(place))
    }

    /// For the cache key. An engine's message is left out, since it may hold line numbers.
    pub fn subject(&self) -> Value {
        let candidate = self.candidate;
        let anchors: Vec<_> =
            places(candidate).map(|place| self.code.anchor(&place.file, place.line)).collect();
        let digests: Vec<_> =
            self.own.iter().chain(&self.shown).map(|block| &block.digest).collect();
        let routes: Vec<_> = self.routes.iter().map(|route| describe_route(route)).collect();
        let of_rule = candidate.own_rule.as_ref().map(|rule| &rule.message);
        let message =
            (candidate.origin != Origin::Engine).then_some(&candidate.message).or(of_rule);
        let column = candidate.location.column;
        let uses = self.uses.as_ref().map(|uses| {
            let lines = uses.lines.iter().map(|(file, line)| (&file.path, file.line(*line).trim()));
            (uses.summary(), lines.collect::<Vec<_>>())
        });
        let Candidate { rule, confidence, origin, .. } = candidate;
        json!([rule, confidence, origin, message, anchors, column, digests, routes, uses])
    }

    /// One line, or two for a secret or a setting. A message that was said before is referred to.
    pub fn claim(&self, number: usize, said: &mut Said) -> String {
        let Candidate { title, message, location, cwe, .. } = self.candidate;
        let cwe = cwe.map(|cwe| format!(" (CWE-{cwe})")).unwrap_or_default();
        let message = &without_gain(self.candidate, message);
        let [title, message] = [title, message].map(|text| self.code.scrub(self.candidate, text));
        let message = match *said.entry(message.clone()).or_insert(number) {
            first if first == number => message,
            first => format!("As in {first}."),
        };
        let uses = self.uses.as_ref().map(Uses::summary).unwrap_or_default();
        let (file, line) = (one_line(&location.file), location.line);
        let standard = if self.candidate.own_rule.is_some() { OWN_RULE } else { "" };
        format!("{title}{cwe} at {file}:{line}. {message}\n{standard}{uses}")
    }

    /// Its routes, its traces and what it is compared with.
    pub fn ways(&self, number: usize, said: &mut Said) -> String {
        let (candidate, mut text) = (self.candidate, String::new());
        let is_brief =
            candidate.confidence != Confidence::Medium && candidate.origin != Origin::Hunt;
        for route in self.routes.iter().take(if is_brief { 1 } else { MOST_ROUTES }) {
            let access = match *said.entry(access_of(route)).or_insert(number) {
                first if first == number => access_of(route),
                first => format!("guards as in {first}"),
            };
            let arrow = if route.handler.is_empty() { "" } else { " -> " };
            let route = one_line(&format!("{}{arrow}{}; {access}", route.label(), route.handler));
            let _ = writeln!(text, "Route: {}", self.code.browser.mask(&route));
        }
        let traces = candidate.traces.iter().filter(|trace| !trace.steps.is_empty());
        let (told, mut listed) = (self.told_traces(), HashMap::new());
        for (number, trace) in (1..).zip(traces.clone()).filter(|it| told.contains(&it.1)) {
            let mut file = "";
            let steps =
                flow(trace).map(|it| match std::mem::replace(&mut file, &it.location.file) {
                    same if same == file => format!("{} {}", it.kind, it.location.line),
                    _ => format!("{} {}:{}", it.kind, one_line(file), it.location.line),
                });
            let steps = distinct(steps).join(" > ");
            let _ = match *listed.entry(steps.clone()).or_insert(number) {
                _ if steps.is_empty() => Ok(()),
                first if first == number => writeln!(text, "Trace {number}: {steps}"),
                first => writeln!(text, "Trace {number}: the lines of trace {first}"),
            };
        }
        let more = traces.count() - told.len();
        if more > 0 && candidate.confidence == Confidence::Medium {
            let _ = writeln!(text, "{more} more traces are not listed.");
        }
        let others = self.comparisons().map(|at| format!("{}:{}", one_line(&at.file), at.line));
        let others = distinct(others);
        if !others.is_empty() {
            let is_from_hunt = candidate.origin == Origin::Hunt;
            let label = if is_from_hunt { "It also rests on" } else { "Compare with" };
            let _ = writeln!(text, "{label}: {}", others.join(", "));
        }
        text
    }

    /// The shortest first. The others matter only where a dismissal must stop each of them.
    fn told_traces(&self) -> Vec<&'s Trace> {
        let mut traces: Vec<_> = self.candidate.traces.iter().collect();
        traces.retain(|trace| !trace.steps.is_empty());
        traces.sort_by_key(|trace| flow(trace).count());
        traces.truncate(if self.candidate.confidence == Confidence::Medium {
            MOST_TRACES
        } else {
            1
        });
        traces
    }

    fn comparisons(&self) -> impl Iterator<Item = &'s Location> {
        let most = match self.candidate.confidence {
            _ if self.candidate.origin == Origin::Hunt => usize::MAX,
            Confidence::Medium => MOST_COMPARISONS,
            Confidence::Low | Confidence::High => 1,
        };
        evidence_steps(self.candidate).take(most).map(|step| &step.location)
    }

    /// The flagged place, the steps of the traces that are told, and what it is compared with.
    fn key_places(&self) -> impl Iterator<Item = &'s Location> {
        let steps = self.told_traces().into_iter().flat_map(flow).map(|step| &step.location);
        [&self.candidate.location].into_iter().chain(steps).chain(self.comparisons())
    }

    /// The claim, its routes and traces, and as much of its code as fits.
    pub fn dossier(&self, room: usize) -> String {
        let (mut said, mut listing) = (Said::new(), Listing::default());
        let text = format!("Claim: {}{}", self.claim(1, &mut said), self.ways(1, &mut said));
        let fits = self.add_code(&mut listing, room.saturating_sub(text.len()));
        format!("{text}{listing:#}{}", if fits { "" } else { DOES_NOT_FIT })
    }

    /// Says whether it all fits in a listing of `room` bytes.
    pub fn add_code(&self, listing: &mut Listing<'a>, room: usize) -> bool {
        self.add_key_lines(listing, room);
        let blocks = self.shown.chunks(1);
        blocks.filter(|block| !listing.add_within(block, room)).count() == 0
    }

    /// The flagged lines with a few around them, then each step and use, as far as they fit.
    pub fn add_key_lines(&self, listing: &mut Listing<'a>, room: usize) {
        const AROUND: u32 = 3;
        const MOST_OF_ONE_PLACE: u32 = 4;
        for (index, place) in self.key_places().enumerate() {
            let file = self.code.browser.file(&place.file);
            let Some(file) = file.filter(|_| index == 0 || listing.bytes() < room) else {
                continue;
            };
            let last =
                place.end_line.clamp(place.line, place.line.saturating_add(MOST_OF_ONE_PLACE));
            listing.add_lines(file, place.line..=last);
            if let (0, Some(block)) = (index, self.code.block_at(&place.file, place.line)) {
                let around = place.line.saturating_sub(AROUND).max(block.start)
                    ..=(last + AROUND).min(block.end);
                listing.add_lines(file, around.chain([block.start]));
            }
        }
        for &(file, line) in self.uses.iter().flat_map(|uses| &uses.lines) {
            if listing.bytes() < room {
                listing.add_lines(file, [line]);
            }
        }
    }
}

pub(crate) const DOES_NOT_FIT: &str =
    "\nSome related code does not fit here; read what you need.\n";

/// Those that its traces name, the shortest trace's first, and those whose handler is on its path.
fn routes_of<'a>(code: &Code<'a>, candidate: &Candidate, path: &[Block]) -> Vec<&'a Route> {
    let named = shortest(candidate).into_iter().chain(&candidate.traces).filter_map(|trace| {
        let routes = code.routes_labelled(trace.route.as_ref()?);
        // Other services may have a route of the same name.
        let start = trace.steps.first().map_or(&candidate.location, |step| &step.location);
        routes.iter().copied().max_by_key(|it| lurcher_base::closeness(&it.file, &start.file))
    });
    let mut routes = Vec::new();
    for route in named.chain(path.iter().flat_map(|block| code.routes_at(block))) {
        if routes.len() < MOST_ROUTES && !routes.contains(&route) {
            routes.push(route);
        }
    }
    routes
}

/// An engine's message ends by saying what a caller of some route can gain. A model knows that from the
/// CWE, and is told the route of the trace that it is shown, which may be another.
fn without_gain(candidate: &Candidate, message: &str) -> String {
    let labels = || candidate.traces.iter().filter_map(|trace| trace.route.as_ref());
    let is_gain = |sentence: &str| {
        candidate.origin == Origin::Engine
            && labels().any(|label| sentence.contains(&format!("`{label}` can ")))
    };
    let sentences = message.split_inclusive(". ").enumerate();
    let kept: String = sentences.filter(|it| it.0 == 0 || !is_gain(it.1)).map(|it| it.1).collect();
    kept.trim_end().into()
}

fn line_of(place: &Location) -> (&str, u32) {
    (&place.file, place.line)
}

/// A trace's steps, less those that only support it.
pub(crate) fn flow(trace: &Trace) -> impl Iterator<Item = &Step> {
    trace.steps.iter().filter(|step| step.kind != StepKind::Evidence)
}

fn shortest(candidate: &Candidate) -> Option<&Trace> {
    let traces = candidate.traces.iter().filter(|trace| !trace.steps.is_empty());
    traces.min_by_key(|trace| flow(trace).count())
}

/// Whether it is about who may act, or when, and not about what a value holds.
pub(crate) fn is_access(candidate: &Candidate) -> bool {
    /// Missing authentication, a race, a key of the caller's, missing and wrong authorisation, and mass
    /// assignment.
    const ACCESS: [u32; 6] = [306, 362, 639, 862, 863, 915];
    candidate.cwe.is_some_and(|cwe| ACCESS.contains(&cwe))
}

pub(crate) fn is_secret(candidate: &Candidate) -> bool {
    const HARDCODED_CREDENTIALS: [u32; 3] = [259, 321, 798];
    candidate.own_rule.is_none()
        && candidate.cwe.is_some_and(|cwe| HARDCODED_CREDENTIALS.contains(&cwe))
}

/// The steps that are no part of a flow.
fn evidence_steps(candidate: &Candidate) -> impl Iterator<Item = &Step> {
    candidate
        .traces
        .iter()
        .flat_map(|trace| &trace.steps)
        .filter(|step| step.kind == StepKind::Evidence)
}

/// The flagged place, then every step.
pub(crate) fn places(candidate: &Candidate) -> impl Iterator<Item = &Location> {
    let steps = candidate.traces.iter().flat_map(flow).chain(evidence_steps(candidate));
    std::iter::once(&candidate.location).chain(steps.map(|step| &step.location))
}
