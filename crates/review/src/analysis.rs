//! Analysis: one candidate, verified in a fresh conversation.

use std::sync::LazyLock;

use lurcher_base::{Candidate, Confidence, Origin, Outcome, Verdict};
use lurcher_llm::{Schema, validate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::agent::{Agent, Role, Stop, Task};
use crate::citation::{Lines, find_quote};
use crate::code::{Code, one_line};
use crate::evidence::{Evidence, is_secret};
use crate::session::{Cached, Session};
use crate::{Stage, dismissal};

pub(crate) static ROLE: LazyLock<Role> = LazyLock::new(|| Role {
    stage: Stage::Analysis,
    prompt: include_str!("../prompts/analysis.md"),
    browse_tools: &["read_definition", "read_source", "search_code", "get_callers"],
    answer: Schema::of::<Answer>("submit_verdict", "Give your verdict."),
    iterations: 10,
    closing: None,
});

#[derive(Deserialize, JsonSchema)]
struct Answer {
    reason: String,
    verdict: Judgement,
    citations: Vec<Cited>,
    /// One sentence, only if asked for
    fix: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Judgement {
    Confirmed,
    Dismissed,
    Unsure,
}

#[derive(Deserialize, JsonSchema)]
struct Cited {
    file_path: String,
    line: u32,
    quote: String,
    /// The trace that it stops; null for all
    trace: Option<usize>,
}

/// A verdict as it is cached.
#[derive(Serialize, Deserialize)]
struct Ruling {
    outcome: Outcome,
    reason: String,
    citations: Vec<(Lines, String)>,
    fix: Option<String>,
}

pub(crate) struct Judged {
    pub verdict: Verdict,
    pub fix: Option<String>,
}

impl Ruling {
    fn restore(self, code: &Code) -> Option<Judged> {
        let citations = self.citations.iter().map(|(lines, quote)| lines.cite(code, quote)).collect::<Option<_>>()?;
        Some(Judged { verdict: Verdict { outcome: self.outcome, reason: self.reason, citations }, fix: self.fix })
    }
}

pub(crate) struct Analysis<'s, 'a> {
    session: &'s Session<'a>,
    evidence: Evidence<'s, 'a>,
    key: String,
    ruling: Option<Ruling>,
    dismissal_was_sent_back: bool,
}

impl<'s, 'a> Analysis<'s, 'a> {
    pub fn new(session: &'s Session<'a>, candidate: &'s Candidate) -> Self {
        let evidence = Evidence::new(&session.code, candidate);
        Self {
            session,
            key: session.key(&ROLE, evidence.subject()),
            evidence,
            ruling: None,
            dismissal_was_sent_back: false,
        }
    }

    pub fn name(&self) -> String {
        format!("candidate-{}", self.evidence.candidate.id)
    }

    pub async fn cached(&self) -> Option<Cached<Judged>> {
        self.session.cached(&self.key, |ruling: Ruling| ruling.restore(&self.session.code)).await
    }

    pub async fn run(mut self) -> Result<Judged, Stop> {
        let session = self.session;
        if let Some(cached) = self.cached().await {
            return Ok(session.reuse(Stage::Analysis, &self.name(), cached).await);
        }
        let mut agent = Agent::new(session, &ROLE, self.name(), self.key.clone());
        let outcome = agent.run(&mut self).await;
        if let Some(ruling) = &self.ruling {
            session.save(&self.key, &agent.name, &agent.reads, ruling).await;
        }
        agent.finish(&outcome).await;
        session.advance(|progress| progress.finished += 1);
        outcome?;
        self.ruling.and_then(|ruling| ruling.restore(&session.code)).ok_or(Stop::Nonsense(String::new()))
    }
}

impl Task for Analysis<'_, '_> {
    fn opening(&mut self, room: usize) -> String {
        let context = self.session.team_context();
        let ask =
            if self.evidence.candidate.origin == Origin::Hunt { "\nIf you confirm it, give the fix.\n" } else { "" };
        format!("{context}{}{ask}", self.evidence.dossier(room.saturating_sub(context.len())))
    }

    fn submit(&mut self, answer: &Value, is_last: bool) -> Result<String, String> {
        let (code, candidate) = (&self.session.code, self.evidence.candidate);
        let answer: Answer = validate(answer)?;
        if answer.citations.is_empty() && answer.verdict != Judgement::Unsure {
            return Err("this verdict needs a citation".into());
        }
        let (mut citations, mut placed) = (Vec::new(), Vec::new());
        for cited in &answer.citations {
            let (start, end) = find_quote(code.file(&cited.file_path)?, cited.line, cited.line, &cited.quote)?;
            let lines = Lines::check(code, &cited.file_path, start, end)?;
            placed.extend(lines.cite(code, &cited.quote).map(|citation| (cited.trace, citation)));
            citations.push((lines, cited.quote.clone()));
        }

        let mut reason = one_line(&answer.reason);
        let outcome = match answer.verdict {
            Judgement::Confirmed => Outcome::Confirmed,
            Judgement::Unsure => Outcome::Unsure,
            Judgement::Dismissed if only_a_person_may_dismiss(candidate) => Outcome::Disputed,
            Judgement::Dismissed if candidate.origin != Origin::Engine || candidate.confidence == Confidence::Low => {
                Outcome::Dismissed
            }
            Judgement::Dismissed => match dismissal::check(code, &self.evidence, &placed) {
                Ok(()) => Outcome::Dismissed,
                Err(lack) if !is_last && !std::mem::replace(&mut self.dismissal_was_sent_back, true) => {
                    return Err(format!("{lack}; cite it, or answer unsure"));
                }
                Err(lack) => {
                    reason = format!("The model would dismiss this, but {lack}. It said: {reason}");
                    Outcome::Unsure
                }
            },
        };
        let fix = answer.fix.as_deref().map(one_line).filter(|fix| !fix.is_empty());
        self.ruling = Some(Ruling { outcome, reason, citations, fix });
        Ok("Recorded.".into())
    }
}

pub(crate) fn only_a_person_may_dismiss(candidate: &Candidate) -> bool {
    candidate.confidence == Confidence::High || (is_secret(candidate) && candidate.confidence == Confidence::Medium)
}
