//! The one agent loop. A role gives it a prompt, tools, an answer schema and a limit; a task gives
//! it a subject.
//!
//! Invariant: a conversation only grows. When it must shrink, a new one starts, with notes on the
//! old.

mod calls;
mod notes;

use std::collections::{HashMap, HashSet};

use lurcher_llm::{
    BYTES_PER_TOKEN, Failure, Message, Reply, Request, Schema, ToolCall, ToolResult, object_in,
};
use serde_json::{Map, Value, json};

use crate::Stage;
use crate::plan::Subject;
use crate::session::{Read, Session};
pub use calls::ANALYSIS_SHARE;
use notes::Notes;

/// How often in a row an answer may go back for repair.
const MOST_REPAIRS: u32 = 2;

/// A spec is written against a test whose results are all that the model knows of the engine.
const MOST_REPAIRS_OF_A_SPEC: u32 = 5;

/// The part of a conversation's room that its first message may take. The rest is for tool results.
const OPENING_PERCENT: usize = 65;

/// The least and most that one tool result takes, in bytes. To read on costs a whole turn.
const RESULT_BYTES: (usize, usize) = (600, 12_000);

pub(crate) struct Role {
    pub stage: Stage,
    pub prompt: &'static str,
    pub browse_tools: &'static [&'static str],
    /// The tool that it answers with.
    pub answer: Schema,
    pub iterations: u32,
    /// The words that end its work. A role without them ends with a turn whose answers are all accepted.
    pub closing: Option<&'static str>,
}

impl Role {
    /// Its prompt and tools, with no message yet.
    pub fn request(&self) -> Request {
        let browse =
            lurcher_browse::tools().iter().filter(|tool| self.browse_tools.contains(&tool.name));
        let browse = browse.map(|it| Schema {
            name: it.name.into(),
            description: it.description.into(),
            json: lean(&it.schema),
        });
        Request {
            system: self.prompt.into(),
            tools: browse.chain([self.answer.clone()]).collect(),
            ..Request::default()
        }
    }
}

/// Agents pay for their tools in every call, so these come without help on each argument.
fn lean(schema: &Value) -> Value {
    let arguments = schema["properties"].as_object().into_iter().flatten();
    let properties: Map<_, _> =
        arguments.map(|(name, it)| (name.clone(), json!({ "type": it["type"] }))).collect();
    let required: Vec<_> = properties.keys().collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

pub(crate) trait Task {
    /// The first message, in about `room` bytes. It is asked for again whenever a new conversation
    /// starts.
    fn opening(&mut self, room: usize) -> String;

    /// Takes an answer and says so, or says what is wrong with it. `is_last` means that no repair
    /// will follow.
    fn submit(&mut self, answer: &Value, is_last: bool) -> Result<String, String>;

    /// What a plan calls the conversation that `opening` began.
    fn subject(&self) -> Subject {
        Subject::default()
    }

    /// How many things that conversation asks to have judged.
    fn answers(&self) -> u64 {
        1
    }

    /// In a dry run, stands in for the answer that leaves the most work to do.
    fn assume_answer(&mut self) {}
}

/// Why an agent did not finish.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    Failed(Failure),
    Nonsense(String),
    Iterations(u32),
}

impl std::fmt::Display for Stop {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Failed(failure) => failure.fmt(out),
            Self::Nonsense(_) => {
                write!(
                    out,
                    "the model gave no valid answer after {MOST_REPAIRS} repairs; try `lurcher doctor`"
                )
            }
            Self::Iterations(limit) => {
                write!(out, "the agent used its {limit} iterations; scan again to go on from there")
            }
        }
    }
}

pub(crate) struct Agent<'s, 'a> {
    session: &'s Session<'a>,
    role: &'s Role,
    pub name: String,
    /// Under which its replies are kept until it finishes.
    key: String,
    pub reads: Vec<Read>,
    tokens_used: u64,
    /// How often each kind of step has been logged, for task keys.
    steps: HashMap<String, u32>,
    /// The hashes of its requests so far.
    asked: HashSet<String>,
}

/// What came of one reply.
#[derive(Default)]
struct Turn {
    results: Vec<ToolResult>,
    answered: bool,
    browsed: bool,
    /// The last thing that the model must repair.
    fault: Option<String>,
}

impl<'s, 'a> Agent<'s, 'a> {
    pub fn new(session: &'s Session<'a>, role: &'s Role, name: String, key: String) -> Self {
        Self {
            session,
            role,
            name,
            key,
            reads: Vec::new(),
            tokens_used: 0,
            steps: HashMap::new(),
            asked: HashSet::new(),
        }
    }

    /// Limits count only what is sent in this scan, so an agent that met one goes further in the
    /// next.
    pub async fn run(&mut self, task: &mut dyn Task) -> Result<(), Stop> {
        let (mut notes, mut turns, mut strikes) = (Notes::default(), 0, 0);
        if let Some(plan) = &self.session.plan {
            let request = self.open(task, &mut notes, false).await;
            plan.add(self.session.reviewer, self.role.stage, &request, task);
            task.assume_answer();
            return Ok(());
        }
        let mut conversation = None;
        let most_repairs =
            if self.role.stage == Stage::Teach { MOST_REPAIRS_OF_A_SPEC } else { MOST_REPAIRS };
        loop {
            if turns == self.role.iterations {
                return Err(Stop::Iterations(turns));
            }
            let is_last = strikes == most_repairs || turns + 1 == self.role.iterations;
            // A model that cannot answer by a tool often can when the server holds it to the
            // schema.
            let schema_only = is_last && self.role.closing.is_none();
            let room = self.prompt_room();
            let fits = |request: &Request| !schema_only && request.estimated_tokens() <= room;
            let mut request = match conversation.take().filter(fits) {
                Some(request) => request,
                None => self.open(task, &mut notes, schema_only).await,
            };

            let fault = match self.ask(&request).await {
                Ok((reply, was_sent)) => {
                    turns += u32::from(was_sent);
                    let turn = self.act(task, &request, &reply, &mut notes, is_last).await;
                    if self.is_finished(&reply, &turn, is_last) {
                        return Ok(());
                    }
                    if (turn.answered || turn.browsed) && self.role.closing.is_some() {
                        strikes = 0;
                    }
                    let fault = turn
                        .fault
                        .or_else(|| (!turn.answered && !turn.browsed).then(|| self.reminder()));
                    // Local servers fail on a history with arguments that are not JSON, so that
                    // starts a new one.
                    let can_go_on = reply.calls.iter().all(|call| call.arguments.is_object());
                    request.messages.push(Message::Assistant(reply));
                    if turn.results.is_empty() {
                        let text = fault.clone().unwrap_or_else(|| self.reminder());
                        self.log("user", "completed", "Sent back", &text, json!({})).await;
                        request.messages.push(Message::User(text));
                    } else {
                        request.messages.push(Message::Results(turn.results));
                    }
                    conversation = can_go_on.then_some(request);
                    fault
                }
                Err(Failure::ContextFull { .. })
                    if self.prompt_room() < room || request.messages.len() > 1 =>
                {
                    turns += u32::from(self.prompt_room() >= room);
                    continue;
                }
                Err(failure @ (Failure::CutOff | Failure::Malformed(_))) if is_last => {
                    return Err(Stop::Failed(failure));
                }
                Err(Failure::CutOff | Failure::Malformed(_)) => {
                    turns += 1;
                    Some("Your reply was too long or could not be read. Be brief.".into())
                }
                Err(failure) => return Err(Stop::Failed(failure)),
            };
            if let Some(fault) = &fault {
                if strikes == most_repairs {
                    return Err(Stop::Nonsense(fault.clone()));
                }
                strikes += 1;
                self.session.conduct.borrow_mut().repairs += 1;
            }
            notes.fault = fault;
        }
    }

    /// Call it after the result is saved. Replies that led nowhere are forgotten, so that the next
    /// scan asks afresh.
    pub async fn finish(self, outcome: &Result<(), Stop>) {
        use Failure::{ContextFull, CutOff, Malformed, Refused, Rejected};
        let is_dead_end = matches!(
            outcome,
            Err(Stop::Nonsense(_)
                | Stop::Failed(
                    ContextFull { .. } | CutOff | Malformed(_) | Refused(_) | Rejected(_)
                ))
        );
        if outcome.is_ok() || is_dead_end {
            self.session.journal.forget_pending_replies(&self.key).await;
        }
        let (status, title) = match outcome {
            Ok(()) => ("completed", "Finished".into()),
            Err(stop) => ("failed", stop.to_string()),
        };
        let detail = if let Err(Stop::Nonsense(fault)) = outcome { fault.as_str() } else { "" };
        self.event(
            self.name.clone(),
            status,
            &title,
            detail,
            json!({ "tokens": self.tokens_used }),
        )
        .await;
    }

    /// A small cap narrows it as a small context does, or no request could be afforded at all.
    fn prompt_room(&self) -> u64 {
        const LEAST: u64 = 3_500;
        let reviewer = self.session.reviewer;
        let affordable = reviewer.budget.caps().tokens.min(reviewer.unit_tokens) / 6;
        reviewer.client(self.role.stage).prompt_room().min(affordable.max(LEAST))
    }

    fn bytes_left(&self, request: &Request) -> usize {
        self.prompt_room().saturating_sub(request.estimated_tokens()) as usize * BYTES_PER_TOKEN
    }

    async fn open(&mut self, task: &mut dyn Task, notes: &mut Notes, schema_only: bool) -> Request {
        let mut request = self.role.request();
        let room = self.bytes_left(&request);
        let mut text = task.opening(room * OPENING_PERCENT / 100);
        text += &notes.carry_over(room.saturating_sub(text.len()) * 3 / 4);
        if schema_only {
            request.answer = request.tools.pop();
            request.tools.clear();
            text += &format!(
                "\nNo tools are left. Reply with only the JSON object that {} takes.",
                self.role.answer.name
            );
        }
        if self.steps.is_empty() {
            self.log("system", "started", "Instructions", self.role.prompt, json!({})).await;
        }
        self.log("user", "completed", "New conversation", &text, json!({})).await;
        request.messages.push(Message::User(text));
        request
    }

    async fn act(
        &mut self,
        task: &mut dyn Task,
        request: &Request,
        reply: &Reply,
        notes: &mut Notes,
        is_last: bool,
    ) -> Turn {
        let mut turn = Turn::default();
        if reply.calls.is_empty() {
            if let Some(answer) = object_in(&reply.text) {
                self.submit(task, &answer, is_last, &mut turn).await;
            }
            return turn;
        }
        let left = self.bytes_left(request).saturating_sub(reply.turn.to_string().len());
        let limit = (left / reply.calls.len()).clamp(RESULT_BYTES.0, RESULT_BYTES.1);
        for call in &reply.calls {
            let (text, is_error) = if call.name == self.role.answer.name {
                self.submit(task, &call.arguments, is_last, &mut turn).await
            } else {
                let (text, is_error) = self.browse(call, limit, notes);
                turn.browsed |= !is_error;
                self.log_tool(&call.name, &call.arguments, &text, is_error).await;
                (text, is_error)
            };
            let mut conduct = self.session.conduct.borrow_mut();
            conduct.tool_calls += 1;
            conduct.valid_tool_calls += u64::from(!is_error);
            turn.results.push(ToolResult {
                id: call.id.clone(),
                name: call.name.clone(),
                text,
                is_error,
            });
        }
        turn
    }

    async fn submit(
        &mut self,
        task: &mut dyn Task,
        answer: &Value,
        is_last: bool,
        turn: &mut Turn,
    ) -> (String, bool) {
        let role = self.role;
        let (text, is_error) = match task.submit(answer, is_last) {
            Ok(receipt) => (receipt, false),
            Err(fault) => {
                (format!("Not accepted: {fault}. Call {} again.", role.answer.name), true)
            }
        };
        turn.answered |= !is_error;
        if is_error {
            turn.fault = Some(text.clone());
        }
        self.log_tool(&role.answer.name, answer, &text, is_error).await;
        (text, is_error)
    }

    fn browse(&mut self, call: &ToolCall, limit: usize, notes: &mut Notes) -> (String, bool) {
        let browser = self.session.code.browser;
        let label = format!("{}({})", call.name, call.arguments);
        if notes.is_in_conversation(&label) {
            return ("You have made this very call already; its result is above.".into(), true);
        }
        let answer = browser.call(&call.name, &call.arguments, limit);
        // A failed look-up counts too: what was missing may be added.
        let arguments = browser.anchor(&call.name, &call.arguments);
        let digest = browser.replay(&call.name, &arguments, limit).digest;
        self.reads.push(Read { tool: call.name.clone(), arguments, limit, digest });
        notes.add(label, answer.text.clone());
        (answer.text, answer.is_error)
    }

    fn is_finished(&self, reply: &Reply, turn: &Turn, is_last: bool) -> bool {
        // One answer among several may need repair, and what was read for it is in this conversation.
        let Some(closing) = self.role.closing else {
            return turn.answered && (turn.fault.is_none() || is_last);
        };
        let mut lines = reply
            .text
            .lines()
            .map(|line| line.trim_matches(|letter: char| !letter.is_alphanumeric()));
        turn.fault.is_none()
            && !turn.browsed
            && lines.any(|line| line.starts_with(closing) || line.ends_with(closing))
    }

    fn reminder(&self) -> String {
        let tool = &self.role.answer.name;
        match self.role.closing {
            Some(closing) => format!(
                "Write {closing} if you are done; otherwise go on, and use {tool} for each flaw."
            ),
            None => format!("That is not a valid answer. Call {tool}."),
        }
    }
}
