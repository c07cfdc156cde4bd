//! The work that a review would do, in order, with what it is likely to cost.
//!
//! It is the review itself, rehearsed: each agent writes its first message and sends nothing.

use std::cell::RefCell;

use async_trait::async_trait;
use lurcher_base::{Candidate, Event, Journal, ModelCall, Severity, Stage, Stored, ThreatModel};
use lurcher_llm::{Request, Usage};
use serde::Serialize;

use crate::agent::Task;
use crate::session::Session;
use crate::{Coverage, Review, Reviewer};

/// What Hunt will report cannot be known. A capable model made about one report for this many tokens
/// of its input, on small applications.
const TOKENS_A_REPORT: u64 = 4_000;

/// What one report adds to a conversation of Analysis, with its share of the prompt.
const REPORT_TOKENS: u64 = 2_500;

/// A request's own estimate errs high, since it must keep within a context. Code takes about this
/// share of it.
const LIKELY_SHARE: f64 = 0.8;

#[derive(Debug, Serialize)]
pub struct Plan {
    pub units: Vec<PlannedUnit>,
    #[serde(flatten)]
    pub coverage: Coverage,
}

#[derive(Debug, Serialize)]
pub struct PlannedUnit {
    pub stage: Stage,
    #[serde(flatten)]
    pub subject: Subject,
    /// Its earlier result stands, so it costs nothing.
    pub cached: bool,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In US dollars, if the model's price is known.
    pub cost: Option<f64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Subject {
    pub name: String,
    pub risk: Option<Severity>,
    /// For Hunt, the id of its first surface.
    pub surface: Option<String>,
}

impl Review<'_> {
    /// It takes what `run` takes, and assumes that Discovery keeps every new lead.
    pub async fn plan(
        &self,
        computed: &ThreatModel,
        candidates: Vec<Candidate>,
        earlier: Vec<Candidate>,
        name: &dyn Fn(&mut [Candidate]),
    ) -> Plan {
        let journal = &ReadOnly(self.journal);
        let review = Review { journal, ..*self };
        let session = Session { plan: Some(Planner::default()), ..review.indexed_session() };
        let coverage = review.conduct(&session, computed, candidates, earlier, name).await.coverage;
        let planner = session.plan.unwrap_or_default();
        let hunts = |unit: &&PlannedUnit| unit.stage == Stage::Hunt && !unit.cached;
        let reporter =
            |it: &PlannedUnit| (it.subject.name.clone(), it.input_tokens.div_ceil(TOKENS_A_REPORT));
        let reporters: Vec<_> = planner.0.borrow().iter().filter(hunts).map(reporter).collect();
        for (reporter, reports) in reporters {
            let subject =
                Subject { name: format!("what {reporter} reports"), ..Subject::default() };
            let size = (reports * REPORT_TOKENS, reports);
            planner.push(self.reviewer, Stage::Analysis, subject, Some(size));
        }
        Plan { units: planner.0.take(), coverage }
    }
}

#[derive(Default)]
pub(crate) struct Planner(RefCell<Vec<PlannedUnit>>);

impl Planner {
    pub fn add(&self, reviewer: &Reviewer, stage: Stage, request: &Request, task: &dyn Task) {
        let size = (request.estimated_tokens(), task.answers());
        self.push(reviewer, stage, task.subject(), Some(size));
    }

    pub fn add_cached(&self, reviewer: &Reviewer, stage: Stage, name: &str) {
        self.push(reviewer, stage, Subject { name: name.into(), ..Subject::default() }, None);
    }

    /// `size` is the tokens of its first request, and how many answers that asks for.
    fn push(&self, reviewer: &Reviewer, stage: Stage, subject: Subject, size: Option<(u64, u64)>) {
        // For a model that does not reason at length: how often the conversation is sent, and the
        // tokens of each answer. Analysis mostly takes one turn to browse, and Hunt seldom does.
        let (sends, output) = match stage {
            Stage::ThreatModel => (1.0, 800),
            Stage::Discovery => (1.0, 25),
            Stage::Analysis => (2.0, 250),
            Stage::Hunt | Stage::Verify | Stage::Fix | Stage::Teach => (1.3, 1_200),
        };
        let usage = size.map_or_else(Usage::default, |(prompt, answers)| {
            Usage::new((prompt as f64 * LIKELY_SHARE * sends) as u64, output * answers)
        });
        self.0.borrow_mut().push(PlannedUnit {
            stage,
            subject,
            cached: size.is_none(),
            input_tokens: usage.input,
            output_tokens: usage.output,
            cost: reviewer.client(stage).model().price.map(|price| price.of(usage)),
        });
    }
}

/// Gives earlier results, and keeps nothing.
struct ReadOnly<'a>(&'a dyn Journal);

#[async_trait(?Send)]
impl Journal for ReadOnly<'_> {
    async fn result(&self, unit_key: &str) -> Option<Stored> {
        self.0.result(unit_key).await
    }

    async fn pending_reply(&self, _: &str, _: &str) -> Option<String> {
        None
    }

    async fn save_result(&self, _: &str, _: &str, _: &str) {}
    async fn save_pending_reply(&self, _: &str, _: &str, _: &str) {}
    async fn forget_pending_replies(&self, _: &str) {}
    async fn record_call(&self, _: ModelCall<'_>) {}
    async fn record_event(&self, _: Event<'_>) {}
}
