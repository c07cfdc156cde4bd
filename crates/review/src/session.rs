//! What all the agents of one review share, and the cache of finished units.

use std::cell::RefCell;
use std::collections::BTreeMap;

use lurcher_base::{Gap, GapKind};
use lurcher_llm::{Budget, Client};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::Role;
use crate::code::Code;
use crate::plan::Planner;
use crate::{Event, Focus, Journal, Stage, TeamContext};

/// Raise it when what a prompt is given, or how an answer is judged, changes. The prompts are
/// hashed themselves.
const CACHE_VERSION: &str = "3";

/// The models, and the limits that they work under.
pub struct Reviewer {
    /// The first serves every role that `roles` does not give to another.
    pub clients: Vec<Client>,
    pub roles: BTreeMap<Stage, usize>,
    pub budget: Budget,
    /// The most that one agent may use in one scan.
    pub unit_tokens: u64,
    pub use_cache: bool,
    /// Hunt reads all the code, and not only what entry points reach, and every lead is judged.
    pub is_thorough: bool,
}

impl Reviewer {
    pub fn client(&self, stage: Stage) -> &Client {
        &self.clients[self.roles.get(&stage).copied().unwrap_or(0)]
    }

    /// In US dollars, if every model's price is known.
    pub fn cost(&self) -> Option<f64> {
        self.clients
            .iter()
            .all(|client| client.model().price.is_some())
            .then(|| self.budget.spent().cost)
    }
}

/// How well the model kept to its tools and schemas.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conduct {
    pub tool_calls: u64,
    pub valid_tool_calls: u64,
    pub repairs: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub units: u64,
    pub finished: u64,
    pub cached: u64,
    pub tokens: u64,
}

/// One tool call that a unit's result rests on.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Read {
    pub tool: String,
    /// With line numbers turned into offsets from a definition.
    pub arguments: Value,
    pub limit: usize,
    pub digest: String,
}

#[derive(Serialize, Deserialize)]
struct Record<T> {
    reads: Vec<Read>,
    result: T,
}

/// A result that still stands, and whose transcript holds its reasons.
pub(crate) struct Cached<T> {
    pub result: T,
    scan_id: String,
    agent: String,
}

pub(crate) struct Session<'a> {
    pub code: Code<'a>,
    pub team: &'a TeamContext,
    pub focus: Option<&'a Focus>,
    /// In a dry run, agents add to it what they would have sent.
    pub plan: Option<Planner>,
    pub reviewer: &'a Reviewer,
    pub journal: &'a dyn Journal,
    pub conduct: RefCell<Conduct>,
    pub progress: RefCell<Progress>,
    pub on_progress: &'a dyn Fn(Progress),
    pub gaps: RefCell<Vec<Gap>>,
}

impl Session<'_> {
    /// `subject` is all that the unit is about. It leaves out line numbers, the overview and a
    /// batch's other members.
    pub fn key(&self, role: &Role, subject: Value) -> String {
        let model = self.reviewer.client(role.stage).model().identity();
        hash(&json!([
            CACHE_VERSION,
            model,
            role.prompt,
            role.answer.json,
            self.team.context,
            subject
        ]))
    }

    /// A stored result, if all that its agent read is unchanged and `restore` can place it in
    /// today's code.
    pub async fn cached<T: DeserializeOwned, U>(
        &self,
        key: &str,
        restore: impl FnOnce(T) -> Option<U>,
    ) -> Option<Cached<U>> {
        if !self.reviewer.use_cache {
            return None;
        }
        let stored = self.journal.result(key).await?;
        let record: Record<T> = serde_json::from_str(&stored.json).ok()?;
        let is_unchanged = |read: &Read| {
            self.code.browser.replay(&read.tool, &read.arguments, read.limit).digest == read.digest
        };
        let result =
            record.reads.iter().all(is_unchanged).then_some(record.result).and_then(restore)?;
        Some(Cached { result, scan_id: stored.scan_id, agent: stored.agent })
    }

    /// Counts a cached unit as done, and points its transcript at the original.
    pub async fn reuse<T>(&self, stage: Stage, agent: &str, cached: Cached<T>) -> T {
        self.point(stage, agent, "An earlier result stands", (cached.scan_id, cached.agent)).await;
        self.plan.iter().for_each(|plan| plan.add_cached(self.reviewer, stage, agent));
        self.advance(|progress| {
            progress.cached += 1;
            progress.finished += 1;
        });
        cached.result
    }

    /// Points a unit's transcript at that of the agent which judged it together with others.
    pub async fn refer(&self, stage: Stage, unit: &str, key: &str) {
        if let Some(stored) = self.journal.result(key).await {
            self.point(stage, unit, "Judged with others", (stored.scan_id, stored.agent)).await;
        }
    }

    async fn point(&self, stage: Stage, agent: &str, title: &str, to: (String, String)) {
        let (task_key, metadata) = (agent.into(), json!({ "scan_id": to.0, "agent": to.1 }));
        let event = Event { stage, agent, task_key, status: "cached", title, detail: "", metadata };
        self.journal.record_event(event).await;
    }

    pub async fn save<T: Serialize>(&self, key: &str, agent: &str, reads: &[Read], result: T) {
        let record = json!(Record { reads: reads.to_vec(), result });
        self.journal.save_result(key, agent, &record.to_string()).await;
    }

    pub fn advance(&self, change: impl FnOnce(&mut Progress)) {
        let mut progress = self.progress.borrow_mut();
        change(&mut progress);
        progress.tokens = self.reviewer.budget.spent().usage.total();
        (self.on_progress)(*progress);
    }

    pub fn gap(&self, message: String) {
        self.gaps.borrow_mut().push(Gap { kind: GapKind::Review, file: None, line: None, message });
    }

    /// What the team says of the project, as a paragraph of a prompt.
    pub fn team_context(&self) -> String {
        match self.team.context.trim() {
            "" => String::new(),
            text => format!("The team says: {}\n\n", self.code.browser.mask(text)),
        }
    }
}

pub(crate) fn hash(value: &Value) -> String {
    blake3::hash(value.to_string().as_bytes()).to_hex().to_string()
}
