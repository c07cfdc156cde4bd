//! What the engine knows, and does not know, about the code that a Hunt agent is shown.
//!
//! What concerns one handler is a caption above it. All else is a section before the code.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use lurcher_base::{Candidate, Confidence, FileId, Gap, Origin, Route, StepKind};

use super::entry::{Entry, Pass};
use crate::Focus;
use crate::access::{Policy, access_beyond, reach_of};
use crate::code::{Block, Caption, Code, Listing, distinct, one_line};
use crate::evidence::flow;

/// More paths of one handler say nothing new.
const MOST_LABELS: usize = 4;

/// Handlers that touch more do so through general helpers.
const MOST_TABLES: usize = 8;

/// What the scan has found and learnt of the whole project.
pub(crate) struct Known<'c, 'a> {
    policy: Policy<'a>,
    /// Where the engine stopped following input.
    gaps: &'c [Gap],
    /// The engine's and the imports' candidates by the lines of their flows, each with the line's own kind of step, in order.
    by_file: HashMap<FileId, Vec<(u32, StepKind, &'c Candidate)>>,
}

impl<'c, 'a> Known<'c, 'a> {
    pub fn new(code: &Code<'a>, candidates: &'c [Candidate], gaps: &'c [Gap]) -> Self {
        let mut by_file: HashMap<_, Vec<_>> = HashMap::new();
        // A breach of a team's rule says nothing of whether the line can be attacked.
        for candidate in candidates.iter().filter(|it| it.own_rule.is_none()) {
            let steps = candidate.traces.iter().flat_map(flow);
            let flagged = (StepKind::Sink, &candidate.location);
            for (kind, at) in steps.map(|step| (step.kind, &step.location)).chain([flagged]) {
                if let Some(file) = code.original.find(&at.file) {
                    by_file.entry(file).or_default().push((at.line, kind, candidate));
                }
            }
        }
        by_file.values_mut().for_each(|steps| steps.sort_by_key(|step| step.0));
        Self { policy: Policy::learn(code), gaps, by_file }
    }

    /// Puts above each handler of an entry its routes, their reach and guards, and the rows that it
    /// does not check. `told` are the guards that the briefing names for all.
    pub(super) fn add_captions(
        &self,
        code: &Code<'a>,
        entry: &Entry<'a>,
        told: &[String],
        listing: &mut Listing<'a>,
    ) {
        let mut handlers: BTreeMap<_, BTreeMap<_, Vec<_>>> = BTreeMap::new();
        for &route in entry.handled() {
            let of_handler = handlers.entry((&route.file, route.line)).or_default();
            of_handler.entry(access_beyond(route, told)).or_default().push(route);
        }
        let plain = |text: &str| one_line(&code.browser.mask(text));
        for ((path, line), by_access) in handlers {
            let Some(block) = code.block_at(path, line) else { continue };
            // Above its decorators, unless it shares its block with other code.
            let line = if block.is_function { code.whole(block)[0].start } else { line };
            for (access, routes) in by_access.into_iter().take(MOST_LABELS) {
                let labels = distinct(routes.iter().take(4 * MOST_LABELS).map(|it| it.label()));
                let more = if labels.len() > MOST_LABELS { ", …" } else { "" };
                let labels = labels[..labels.len().min(MOST_LABELS)].join(", ");
                let lapses = routes.iter().flat_map(|route| self.policy.lapses(code, route));
                let lapses = distinct(lapses.map(|it| format!("{} {}", it.operation, it.table)));
                let question = match &lapses[..lapses.len().min(MOST_LABELS)] {
                    [] => String::new(),
                    some => {
                        format!(" No check of the row was seen for: {}.", plain(&some.join(", ")))
                    }
                };
                let (routes, access) = (plain(&labels) + more, plain(&access));
                listing.add_caption(block.file, line, Caption { routes, access, question });
            }
        }
    }

    fn inside(&self, block: &Block) -> &[(u32, StepKind, &'c Candidate)] {
        let steps = self.by_file.get(&block.file_id).map_or(&[][..], Vec::as_slice);
        let from = &steps[steps.partition_point(|step| step.0 < block.start)..];
        &from[..from.partition_point(|step| step.0 <= block.end)]
    }
}

pub(super) struct Briefing<'b, 'a> {
    pub code: &'b Code<'a>,
    pub known: &'b Known<'b, 'a>,
    /// The middleware before all of its routes.
    pub common_guards: &'b [String],
    pub focus: Option<&'b Focus>,
    pub entries: Vec<&'b Entry<'a>>,
    /// What this agent reported in an earlier conversation.
    pub reported: &'b [Candidate],
}

impl Briefing<'_, '_> {
    /// In about `room` bytes.
    pub fn text(&self, room: usize) -> String {
        let sections = [
            ("Changed lines; judge the change and what it exposes", self.changes()),
            ("Before every route here", self.common_guards.to_vec()),
            ("How many of the service's handlers check the rows of each table", self.policy()),
            ("Code that is called from entry points which others review", self.callers()),
            ("Found already; do not report these again", self.claims(Confidence::High)),
            (
                "Claimed already, for others to verify; do not report these",
                self.claims(Confidence::Medium),
            ),
            (
                "Open questions, which the analyser could not decide; report any that you can prove",
                self.claims(Confidence::Low),
            ),
            ("Where the analyser lost sight of input", self.unresolved()),
        ];
        let mut text = String::new();
        for (heading, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            let _ = writeln!(text, "\n{heading}:");
            for (index, line) in lines.iter().enumerate() {
                if text.len() > room {
                    let _ = writeln!(text, "- and {} more", lines.len() - index);
                    break;
                }
                let _ = writeln!(text, "- {}", one_line(line));
            }
        }
        self.code.browser.mask(&text)
    }

    fn blocks(&self) -> impl Iterator<Item = &Block<'_>> {
        self.entries.iter().flat_map(|entry| &entry.blocks)
    }

    fn changes(&self) -> Vec<String> {
        let Some(focus) = self.focus.filter(|focus| focus.is_change) else { return Vec::new() };
        let describe = |file: FileId| {
            let lines = focus.lines.get(&file)?.iter();
            let lines: Vec<_> = lines.map(|it| format!("{}-{}", it.start(), it.end())).collect();
            Some(format!("{}: {}", self.code.original[file].path, lines.join(", ")))
        };
        distinct(self.blocks().map(|it| it.file_id)).into_iter().filter_map(describe).collect()
    }

    fn policy(&self) -> Vec<String> {
        let routes: Vec<_> =
            self.entries.iter().flat_map(|entry| entry.handled()).copied().collect();
        let mut tables = self.known.policy.of_tables(self.code, &routes);
        tables.truncate(MOST_TABLES);
        tables
    }

    fn callers(&self) -> Vec<String> {
        let behind = self.entries.iter().filter(|entry| entry.pass == Pass::Behind);
        let mut reached: Vec<_> =
            behind.filter_map(|it| Some((&it.blocks[0].file.path, it.routes.first()?))).collect();
        reached.dedup_by_key(|(path, _)| *path);
        let describe = |(path, route): (_, &&Route)| {
            format!("{path}, as from {} ({})", route.label(), reach_of(route))
        };
        reached.into_iter().map(describe).collect()
    }

    /// Only what no model can dismiss counts as found. A lead is told only where it is flagged.
    fn claims(&self, confidence: Confidence) -> Vec<String> {
        let steps = self.blocks().flat_map(|block| self.known.inside(block));
        let known = steps.filter(|(_, kind, it)| {
            it.confidence == confidence && (confidence > Confidence::Low || *kind == StepKind::Sink)
        });
        let own = self.reported.iter().filter(|_| confidence == Confidence::High);
        let mut lines: BTreeMap<_, (&Candidate, Vec<u32>)> = BTreeMap::new();
        for claim in known.map(|step| step.2).chain(own) {
            let key = (&claim.location.file, &claim.title);
            lines.entry(key).or_insert((claim, Vec::new())).1.push(claim.location.line);
        }
        let describe = |(claim, lines): (&Candidate, Vec<u32>)| {
            let title = match claim.origin {
                Origin::Engine => claim.title.clone(),
                _ => self.code.scrub(claim, &claim.title),
            };
            format!("{} {title}", places(&claim.location.file, lines))
        };
        lines.into_values().map(describe).collect()
    }

    fn unresolved(&self) -> Vec<String> {
        let mut lines: BTreeMap<_, Vec<u32>> = BTreeMap::new();
        for block in self.blocks() {
            for step in self.known.inside(block).iter().filter(|it| it.1 == StepKind::Assumed) {
                lines.entry(&block.file.path).or_default().push(step.0);
            }
            let gaps = self.known.gaps.iter().filter_map(|gap| gap.file.as_ref().zip(gap.line));
            for (path, line) in gaps.filter(|(path, line)| block.holds(path, *line)) {
                lines.entry(path).or_default().push(line);
            }
        }
        lines.into_iter().map(|(path, lines)| places(path, lines)).collect()
    }
}

/// Such as `app.py:12,40`.
fn places(path: &str, mut lines: Vec<u32>) -> String {
    lines.sort_unstable();
    lines.dedup();
    format!("{path}:{}", lines.iter().map(u32::to_string).collect::<Vec<_>>().join(","))
}
