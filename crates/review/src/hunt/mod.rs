//! Hunt: one agent reads one part of the code for the flaws that the engine did not find.
//!
//! ```text
//! slices (or focus) + cheap pass ─► entries ─► parts ─► one agent each, with a briefing ─► reports
//! ```

mod briefing;
mod cheap;
mod coverage;
mod entry;
mod focus;
mod parts;
mod report;
mod slices;

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use lurcher_base::Candidate;
use lurcher_llm::Schema;
use serde_json::{Value, json};

use crate::Stage;
use crate::access::{common_guards, describe_route};
use crate::agent::{Agent, Role, Stop, Task};
use crate::code::{Block, Listing, bytes_of};
use crate::plan::Subject;
use crate::session::{Cached, Session};
use briefing::Briefing;
pub(crate) use briefing::Known;
pub(crate) use cheap::Sinks;
pub use coverage::{Coverage, NotHunted, Omission};
use entry::Entry;
pub use focus::Focus;
pub(crate) use parts::{Part, parts};
use report::Report;
pub(crate) use report::is_same_flaw;

pub(crate) static ROLE: LazyLock<Role> = LazyLock::new(|| Role {
    stage: Stage::Hunt,
    prompt: include_str!("../../prompts/hunt.md"),
    browse_tools: &["find_references", "read_definition", "read_source", "search_code"],
    answer: Schema::of::<report::Answer>("report_finding", "Report one new flaw."),
    iterations: 25,
    closing: Some("INVESTIGATION COMPLETE"),
});

/// The most that a conversation spends on code that other parts have too. A review of a change or
/// of named files has no other parts, and gets twice as much.
const SHARED_BYTES: usize = 6_000;

/// Code that serves more surfaces than this is not about any one of them.
const MOST_SURFACES_NAMED: usize = 3;

/// A model that reports more than this in one part is listing lines, not flaws.
const MOST_REPORTS: usize = 40;

pub(crate) struct Hunt<'s, 'a> {
    session: &'s Session<'a>,
    part: &'s Part<'s, 'a>,
    overview: &'s str,
    known: &'s Known<'s, 'a>,
    /// Told once, and not in each caption.
    common_guards: Vec<String>,
    key: String,
    waiting: VecDeque<Entry<'a>>,
    /// How many of `waiting` the present conversation shows.
    shown: usize,
    reports: Vec<Report>,
}

impl<'s, 'a> Hunt<'s, 'a> {
    pub fn new(
        session: &'s Session<'a>,
        part: &'s Part<'s, 'a>,
        overview: &'s str,
        known: &'s Known<'s, 'a>,
    ) -> Self {
        let subject = |entry: &Entry| {
            let shared = entry.guards.iter().chain(&entry.deciders).flatten();
            let blocks = entry.blocks.iter().chain(shared).map(|it| (&it.digest, it.shown.len()));
            let routes: Vec<_> =
                entry.routes.iter().map(|it| (describe_route(it), &it.policy)).collect();
            json!([routes, blocks.collect::<Vec<_>>()])
        };
        let entries: Value = part.entries.iter().map(subject).collect();
        let is_change = session.focus.is_some_and(|focus| focus.is_change);
        let key = session.key(&ROLE, json!([part.surfaces[0].brief, is_change, entries]));
        let waiting = part.entries.iter().cloned().collect();
        let routes: Vec<_> = part.entries.iter().flat_map(Entry::handled).copied().collect();
        let common_guards = common_guards(&routes);
        Self {
            session,
            part,
            overview,
            known,
            common_guards,
            key,
            waiting,
            shown: 0,
            reports: Vec::new(),
        }
    }

    async fn cached(&self) -> Option<Cached<Vec<Candidate>>> {
        self.session.cached(&self.key, |reports: Vec<Report>| self.candidates(&reports)).await
    }

    /// What it reported, whether or not it finished.
    pub async fn run(mut self) -> (Vec<Candidate>, Result<(), Stop>) {
        let session = self.session;
        if let Some(cached) = self.cached().await {
            return (session.reuse(Stage::Hunt, &self.part.name, cached).await, Ok(()));
        }
        let mut agent = Agent::new(session, &ROLE, self.part.name.clone(), self.key.clone());
        let outcome = loop {
            let outcome = agent.run(&mut self).await;
            self.waiting.drain(..self.shown);
            if outcome.is_err() || self.waiting.is_empty() {
                break outcome;
            }
        };
        if outcome.is_ok() {
            session.save(&self.key, &agent.name, &agent.reads, &self.reports).await;
        }
        agent.finish(&outcome).await;
        session.advance(|progress| progress.finished += 1);
        (self.candidates(&self.reports).unwrap_or_default(), outcome)
    }

    fn candidates(&self, reports: &[Report]) -> Option<Vec<Candidate>> {
        reports.iter().map(|report| report.candidate(&self.session.code)).collect()
    }

    /// As many waiting entries as fit. One that is too large alone is split, and its handler shown
    /// with each piece.
    fn take(&mut self, room: usize) -> Listing<'a> {
        let mut listing = Listing::default();
        let add_captions = |entry: &Entry<'a>, listing: &mut Listing<'a>| {
            self.known.add_captions(&self.session.code, entry, &self.common_guards, listing);
        };
        self.shown = 0;
        for entry in &self.waiting {
            if !listing.add_within(&entry.blocks, room) {
                break;
            }
            add_captions(entry, &mut listing);
            self.shown += 1;
        }
        if self.shown == 0
            && let Some(entry) = self.waiting.pop_front()
        {
            listing.add(&entry.blocks[..1]);
            add_captions(&entry, &mut listing);
            let fitting = entry.blocks[1..]
                .iter()
                .take_while(|it| listing.add_within(std::slice::from_ref(it), room));
            let (now, later) = entry.blocks.split_at(1 + fitting.count());
            if !later.is_empty() {
                let handler = now[..1]
                    .iter()
                    .filter(|first| now.len() > 1 && first.bytes + later[0].bytes < room);
                let blocks = handler.chain(later).cloned().collect();
                self.waiting.push_front(entry.with_blocks(blocks));
            }
            self.waiting.push_front(entry.with_blocks(now.to_vec()));
            self.shown = 1;
        }
        listing
    }

    /// Adds the guards of the entries that are shown, then their deciding callees. Of each kind,
    /// what serves the most entries for its size comes first.
    fn add_shared(&self, listing: &mut Listing<'a>, room: usize) {
        let mut uses: BTreeMap<_, (&[Block], usize)> = BTreeMap::new();
        for entry in self.waiting.range(..self.shown) {
            for (kind, definitions) in [&entry.guards, &entry.deciders].into_iter().enumerate() {
                for blocks in definitions {
                    let key = (kind, blocks[0].id(), blocks[0].shown.clone());
                    uses.entry(key).or_insert((blocks, 0)).1 += 1;
                }
            }
        }
        let mut uses: Vec<_> = uses.into_iter().collect();
        uses.sort_by_key(|(key, (blocks, count))| {
            (key.0, Reverse(count * SHARED_BYTES / bytes_of(blocks).max(1)))
        });
        let share = if self.session.focus.is_some() { 2 * SHARED_BYTES } else { SHARED_BYTES };
        let room = room.min(listing.bytes() + share);
        for (_, (blocks, _)) in uses {
            listing.add_within(blocks, room);
        }
    }
}

impl Task for Hunt<'_, '_> {
    fn opening(&mut self, room: usize) -> String {
        let (session, surfaces) = (self.session, &self.part.surfaces);
        let surfaces = surfaces.iter().filter(|_| surfaces.len() <= MOST_SURFACES_NAMED);
        let surfaces =
            surfaces.map(|it| format!("Your surface: {}. {}\n", it.name, it.description));
        let overview = &self.overview[..self.overview.floor_char_boundary(room / 8)];
        let cut = if overview.len() < self.overview.len() { "…" } else { "" };
        let head = format!(
            "{overview}{cut}\n\n{}{}",
            session.team_context(),
            surfaces.collect::<String>()
        );
        let head = session.code.browser.mask(&head);
        let room = room.saturating_sub(head.len());
        let mut listing = self.take(room * 3 / 4);
        if self.shown == 0 {
            return format!("{head}No code is shown: find it with the tools.\n");
        }
        self.add_shared(&mut listing, room * 9 / 10);
        let briefing = Briefing {
            code: &session.code,
            known: self.known,
            common_guards: &self.common_guards,
            focus: session.focus,
            entries: self.waiting.range(..self.shown).collect(),
            reported: &self.candidates(&self.reports).unwrap_or_default(),
        };
        format!("{head}{}{listing}", briefing.text(room.saturating_sub(listing.bytes())))
    }

    fn subject(&self) -> Subject {
        let surface = Some(self.part.surfaces[0].id.clone());
        Subject { name: self.part.name.clone(), risk: Some(self.part.risk()), surface }
    }

    fn submit(&mut self, answer: &Value, _is_last: bool) -> Result<String, String> {
        let code = &self.session.code;
        let report = Report::check(code, answer, &self.part.entries)?;
        let candidate = report.candidate(code).ok_or("those lines hold no code")?;
        let own = self.candidates(&self.reports).unwrap_or_default();
        if own.iter().any(|other| is_same_flaw(code, other, &candidate)) {
            return Ok("You have reported this already.".into());
        } else if self.reports.len() == MOST_REPORTS {
            return Err("too many reports; finish now".into());
        }
        // It is kept even if the engine knows it: that finding may be gone when this result is
        // reused.
        self.reports.push(report);
        Ok("Recorded.".into())
    }
}
