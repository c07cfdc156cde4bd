//! Analysis: verifies claims in a fresh conversation. Those that share a cause or code share one.

use std::sync::LazyLock;

use lurcher_base::{Candidate, Citation, Confidence, Location, Origin, Outcome, Severity, Verdict};
use lurcher_llm::{Schema, validate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::agent::{Agent, Role, Stop, Task};
use crate::citation::{Lines, cites};
use crate::code::{Code, Listing, distinct, one_line};
use crate::evidence::{DOES_NOT_FIT, Evidence, Said, is_secret};
use crate::plan::Subject;
use crate::rubric::{Level, rubric};
use crate::session::{Session, hash};
use crate::{Stage, dismissal};

pub(crate) static ROLE: LazyLock<Role> = LazyLock::new(|| Role {
    stage: Stage::Analysis,
    prompt: include_str!("../prompts/analysis.md"),
    browse_tools: &["read_definition", "read_source", "search_code", "get_callers"],
    answer: Schema::of::<Answer>("submit_verdict", "Give your verdict."),
    iterations: 10,
    closing: None,
});

/// Findings that a lead is compared with.
const MOST_NEIGHBOURS: usize = 8;

#[derive(Deserialize, JsonSchema)]
struct Answer {
    /// The numbers of the claims that it is for; null for all
    claims: Option<Vec<usize>>,
    reason: String,
    verdict: Judgement,
    citations: Vec<Cited>,
    /// One sentence, only if asked for
    fix: Option<String>,
    /// Only if asked for
    severity: Option<Level>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Judgement {
    Confirmed,
    Dismissed,
    Duplicate,
    Unsure,
}

#[derive(Deserialize, JsonSchema)]
struct Cited {
    file_path: String,
    line: u32,
    quote: String,
    // Not named `trace`: Anthropic may take that for a request to show the model's own thinking,
    // and refuse.
    /// The number of the listed data flow that it stops, such as 2 for "Trace 2"; null for all
    stops_flow: Option<usize>,
}

/// A verdict as it is cached.
#[derive(Serialize, Deserialize)]
struct Ruling {
    outcome: Outcome,
    reason: String,
    citations: Vec<(Lines, String)>,
    fix: Option<String>,
    severity: Option<Severity>,
}

pub(crate) struct Judged {
    pub verdict: Verdict,
    pub fix: Option<String>,
    /// Only where a model may set it.
    pub severity: Option<Severity>,
}

impl Ruling {
    fn restore(self, code: &Code) -> Option<Judged> {
        let citations = self
            .citations
            .iter()
            .map(|(lines, quote)| lines.cite(code, quote))
            .collect::<Option<_>>()?;
        let verdict = Verdict { outcome: self.outcome, reason: self.reason, citations };
        Some(Judged { verdict, fix: self.fix, severity: self.severity })
    }
}

/// One candidate, ready to be judged. Its key does not depend on what it is judged with.
pub(crate) struct Claim<'s, 'a> {
    /// Its place among the candidates.
    pub index: usize,
    pub evidence: Evidence<'s, 'a>,
    /// The findings in its code, whose cause it may only repeat.
    neighbours: Vec<&'s Candidate>,
    /// It was taken for a duplicate of a claim that fell, so only a finding will do this time.
    is_rehearing: bool,
    key: String,
    ruling: Option<Ruling>,
    dismissal_was_sent_back: bool,
}

impl<'s, 'a> Claim<'s, 'a> {
    /// `standing` are the findings that it could repeat.
    pub fn new(
        session: &'s Session<'a>,
        (index, candidate): (usize, &'s Candidate),
        standing: impl Iterator<Item = &'s Candidate>,
        is_rehearing: bool,
    ) -> Self {
        let (code, evidence) = (&session.code, Evidence::new(&session.code, candidate));
        let is_own =
            |at: &Location| evidence.own.iter().any(|block| block.holds(&at.file, at.line));
        // Two reports of one flaw may each flag the place that the other rests on.
        let is_near = |it: &&Candidate| match (&candidate.origin, &it.origin) {
            (Origin::Hunt, Origin::Hunt) => evidence.shows(&it.location),
            _ => is_own(&it.location) && evidence.shows(&it.location),
        };
        let standing = standing.take_while(|_| candidate.confidence == Confidence::Low);
        let neighbours: Vec<_> = standing.filter(is_near).take(MOST_NEIGHBOURS).collect();
        let identity =
            |it: &&Candidate| json!([it.rule, code.anchor(&it.location.file, it.location.line)]);
        let others: Value = neighbours.iter().map(identity).collect();
        let subject = json!([evidence.subject(), others, ask(candidate), is_rehearing]);
        let key = session.key(&ROLE, subject);
        let (ruling, dismissal_was_sent_back) = Default::default();
        Self { index, evidence, neighbours, is_rehearing, key, ruling, dismissal_was_sent_back }
    }

    fn name(&self) -> String {
        format!("candidate-{}", self.evidence.candidate.id)
    }

    /// An earlier verdict that still stands.
    pub async fn reused(&self, session: &Session<'_>) -> Option<Judged> {
        let cached = session.cached(&self.key, |it: Ruling| it.restore(&session.code)).await?;
        Some(session.reuse(Stage::Analysis, &self.name(), cached).await)
    }
}

pub(crate) struct Analysis<'s, 'a> {
    session: &'s Session<'a>,
    waiting: Vec<Claim<'s, 'a>>,
    /// How many of `waiting` the present conversation shows.
    shown: usize,
}

/// One call of `submit_verdict`, with its citations checked.
struct Submitted {
    answer: Answer,
    lines: Vec<(Lines, String)>,
    /// Each with the trace that it is for.
    citations: Vec<(Option<usize>, Citation)>,
}

impl<'s, 'a> Analysis<'s, 'a> {
    pub fn new(session: &'s Session<'a>, claims: Vec<Claim<'s, 'a>>) -> Self {
        Self { session, waiting: claims, shown: 0 }
    }

    /// Each claim's place among the candidates, with its verdict. A claim that a conversation
    /// leaves open goes into the next.
    pub async fn run(mut self) -> Vec<(usize, Result<Judged, Stop>)> {
        let (session, count) = (self.session, self.waiting.len());
        let key = hash(&self.waiting.iter().map(|claim| claim.key.as_str()).collect());
        let mut agent = Agent::new(session, &ROLE, self.waiting[0].name(), key);
        let (mut results, mut outcome) = (Vec::new(), Ok(()));
        while !self.waiting.is_empty() && outcome.is_ok() {
            outcome = agent.run(&mut self).await;
            let decided: Vec<_> = self.waiting.extract_if(.., |it| it.ruling.is_some()).collect();
            for claim in decided {
                session.save(&claim.key, &agent.name, &agent.reads, &claim.ruling).await;
                if claim.name() != agent.name {
                    session.refer(Stage::Analysis, &claim.name(), &claim.key).await;
                }
                let judged = claim.ruling.and_then(|ruling| ruling.restore(&session.code));
                results.push((claim.index, judged.ok_or(Stop::Nonsense(String::new()))));
            }
        }
        agent.finish(&outcome).await;
        session.advance(|progress| progress.finished += count as u64);
        if let Err(stop) = outcome {
            results.extend(self.waiting.iter().map(|claim| (claim.index, Err(stop.clone()))));
        }
        results
    }

    /// What follows the code: the findings nearby, and what is wanted beyond a verdict.
    fn closing(&self, count: usize) -> String {
        let claims = &self.waiting[..count];
        let is_claim =
            |it: &Candidate| claims.iter().any(|claim| std::ptr::eq(claim.evidence.candidate, it));
        let neighbours = claims.iter().flat_map(|claim| &claim.neighbours);
        let neighbours = neighbours.filter(|it| !is_claim(it)).map(|it| {
            let title = self.session.code.scrub(it, &it.title);
            format!("- {}:{} {title}\n", one_line(&it.location.file), it.location.line)
        });
        let neighbours = distinct(neighbours).concat();
        let heading =
            if neighbours.is_empty() { "" } else { "\nFlagged nearby, and judged separately:\n" };
        let asks = distinct(claims.iter().map(|claim| ask(claim.evidence.candidate))).concat();
        format!("{heading}{neighbours}{asks}")
    }

    /// Whether the dismissal of one of some claims has been sent back, and is still open.
    fn is_repair_due(&self, numbers: &[usize]) -> bool {
        let mut claims = numbers.iter().map(|number| &self.waiting[number - 1]);
        claims.any(|claim| claim.ruling.is_none() && claim.dismissal_was_sent_back)
    }

    /// What an answer means for one claim. `is_alone` says that it was given for no other.
    fn rule(
        &mut self,
        at: usize,
        given: &Submitted,
        is_alone: bool,
        is_last: bool,
    ) -> Result<Ruling, String> {
        let (code, answer) = (&self.session.code, &given.answer);
        // The conversation lists the neighbours of all its claims as one.
        let listed = self.waiting[..self.shown].iter().flat_map(|claim| &claim.neighbours);
        let own = self.waiting[at].evidence.candidate;
        let listed: Vec<_> = listed.copied().filter(|&it| !std::ptr::eq(it, own)).collect();
        let (earlier, [claim, ..]) = self.waiting.split_at_mut(at) else {
            unreachable!("only claims that are shown are ruled on")
        };
        let (candidate, mut reason) = (claim.evidence.candidate, one_line(&answer.reason));
        let mut citations = given.citations.iter().map(|(_, citation)| citation);
        // One verdict may serve many claims, but the code of one is no evidence about another.
        let needs_its_own =
            !is_alone && !matches!(answer.verdict, Judgement::Unsure | Judgement::Duplicate);
        if needs_its_own && !citations.clone().any(|it| claim.evidence.concerns(it)) {
            return Err(format!("no citation is in the code of claim {}", at + 1));
        }
        let outcome = match answer.verdict {
            Judgement::Confirmed => Outcome::Confirmed,
            Judgement::Unsure => Outcome::Unsure,
            Judgement::Duplicate => {
                let earlier = earlier.iter().filter(|_| !claim.is_rehearing);
                let originals = earlier.map(|it| it.evidence.candidate).chain(listed);
                let originals: Vec<_> = originals.collect();
                if !citations
                    .any(|citation| originals.iter().any(|it| cites(citation, &it.location)))
                {
                    return Err(
                        "a duplicate must cite the line of an earlier claim, or of one that is \
                         flagged nearby"
                            .into(),
                    );
                }
                Outcome::Duplicate
            }
            Judgement::Dismissed if only_a_person_may_dismiss(candidate) => Outcome::Disputed,
            Judgement::Dismissed
                if candidate.origin != Origin::Engine
                    || candidate.confidence == Confidence::Low =>
            {
                Outcome::Dismissed
            }
            Judgement::Dismissed => match dismissal::check(code, &claim.evidence, &given.citations)
            {
                Ok(()) => Outcome::Dismissed,
                Err(lack)
                    if !is_last && !std::mem::replace(&mut claim.dismissal_was_sent_back, true) =>
                {
                    return Err(format!(
                        "for claim {}, {lack}. It must lie in the functions of the claim, a guard of its route, or what these call; cite that, or answer unsure",
                        at + 1
                    ));
                }
                Err(lack) => {
                    reason = format!("The model would dismiss this, but {lack}. It said: {reason}");
                    Outcome::Unsure
                }
            },
        };
        let severity =
            answer.severity.filter(|_| outcome == Outcome::Confirmed && may_be_rated(candidate));
        let is_its_own =
            |(_, it): &(_, &(_, Citation))| !needs_its_own || claim.evidence.concerns(&it.1);
        let citations = given.lines.iter().zip(&given.citations).filter(is_its_own);
        Ok(Ruling {
            outcome,
            reason,
            citations: citations.map(|(lines, _)| lines.clone()).collect(),
            fix: answer.fix.as_deref().map(one_line).filter(|fix| !fix.is_empty()),
            severity: severity.map(Severity::from),
        })
    }
}

impl Task for Analysis<'_, '_> {
    fn opening(&mut self, room: usize) -> String {
        let (mut text, mut said) = (self.session.team_context(), Said::new());
        let (mut listing, mut fits) = (Listing::default(), true);
        self.shown = 0;
        for (number, Claim { evidence, .. }) in (1..).zip(&self.waiting) {
            let room = room.saturating_sub(text.len() + self.closing(number).len());
            if number > 1 && listing.bytes() + evidence.bytes_beyond(&listing) > room {
                break;
            }
            let label = if self.waiting.len() > 1 { format!(" {number}") } else { String::new() };
            let claim = evidence.claim(number, &mut said) + &evidence.ways(number, &mut said);
            text += &format!("Claim{label}: {claim}");
            fits &= evidence.add_code(&mut listing, room.saturating_sub(claim.len()));
            self.shown = number;
        }
        let note = if fits { "" } else { DOES_NOT_FIT };
        format!("{text}{listing}{note}{}", self.closing(self.shown))
    }

    fn submit(&mut self, answer: &Value, is_last: bool) -> Result<String, String> {
        let (code, answer): (_, Answer) = (&self.session.code, validate(answer)?);
        if answer.citations.is_empty() && answer.verdict != Judgement::Unsure {
            return Err("this verdict needs a citation".into());
        }
        let open = (1..=self.shown).filter(|number| self.waiting[number - 1].ruling.is_none());
        let numbers = answer.claims.clone().filter(|numbers| self.shown > 1 && !numbers.is_empty());
        let numbers = distinct(numbers.unwrap_or_else(|| open.collect()));
        if let Some(stray) = numbers.iter().find(|number| !(1..=self.shown).contains(number)) {
            return Err(format!(
                "there is no claim {stray}; they are numbered 1 to {}",
                self.shown
            ));
        }
        let (mut lines, mut citations) = (Vec::new(), Vec::new());
        for cited in &answer.citations {
            let place = Lines::quoted(code, &cited.file_path, cited.line, &cited.quote)?;
            let citation = place.cite(code, &cited.quote).ok_or("those lines hold no code")?;
            citations.push((cited.stops_flow, citation));
            lines.push((place, cited.quote.clone()));
        }
        let given = Submitted { answer, lines, citations };
        let mut faults = Vec::new();
        for number in &numbers {
            // With no repair to come, the first is ruled on as if alone, so that the work goes on.
            let is_alone = numbers.len() == 1 || is_last && *number == numbers[0];
            match self.rule(number - 1, &given, is_alone, is_last) {
                Ok(ruling) => self.waiting[number - 1].ruling = Some(ruling),
                Err(fault) => faults.push(fault),
            }
        }
        // A claim that the answer does not cite at all is asked about afresh, with its own code.
        let must_repair = faults.len() == numbers.len() || !is_last && self.is_repair_due(&numbers);
        if must_repair && !faults.is_empty() {
            Err(faults.join("; "))
        } else {
            Ok("Recorded.".into())
        }
    }

    fn subject(&self) -> Subject {
        let claims = self.waiting[..self.shown].iter().map(|claim| claim.evidence.candidate);
        let Candidate { rule, location, .. } = self.waiting[0].evidence.candidate;
        let more = if self.shown > 1 { format!(" and {} more", self.shown - 1) } else { "".into() };
        let name = format!("{rule} at {}:{}{more}", location.file, location.line);
        Subject { name, risk: claims.map(|it| it.severity).max(), surface: None }
    }

    fn answers(&self) -> u64 {
        self.shown as u64
    }

    fn assume_answer(&mut self) {
        for claim in &mut self.waiting[..self.shown] {
            let (reason, citations, fix, severity) = Default::default();
            claim.ruling =
                Some(Ruling { outcome: Outcome::Unsure, reason, citations, fix, severity });
        }
    }
}

/// What is wanted beyond a verdict.
fn ask(candidate: &Candidate) -> String {
    if !may_be_rated(candidate) {
        return String::new();
    }
    let fix = if candidate.origin == Origin::Hunt { "the fix and " } else { "" };
    format!("\nIf you confirm it, give {fix}the severity. {}\n", rubric())
}

/// A lower severity can take a finding below `--fail-on`, so a model rates only what it could
/// dismiss outright.
fn may_be_rated(candidate: &Candidate) -> bool {
    candidate.origin != Origin::Engine && !only_a_person_may_dismiss(candidate)
}

pub(crate) fn only_a_person_may_dismiss(candidate: &Candidate) -> bool {
    candidate.confidence == Confidence::High
        || (is_secret(candidate) && candidate.confidence == Confidence::Medium)
}
