//! A possible flaw with its evidence, whether from the engine, an import or an agent.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Location, OwnRule, Patch, Reproduction, Rule};

/// The harm if the flaw is real.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// True, with no attacker or gain shown. It never blocks, and no model is asked about it.
    Info,
    Low,
    Medium,
    High,
    Critical,
}

/// The strength of the evidence.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// A lead: worth a model's look, not a person's.
    Low,
    /// Some step is assumed.
    Medium,
    /// Every step is resolved.
    High,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Engine,
    Hunt,
    /// Holds the other scanner's name.
    Import(String),
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum StepKind {
    Source,
    /// The value is stored, joined to other text or transformed.
    Flow,
    Call,
    Return,
    /// The value goes through a call that the engine cannot see into.
    Assumed,
    Sink,
    /// Other code that supports the claim, such as a sibling route that does check.
    Evidence,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Step {
    pub kind: StepKind,
    pub location: Location,
    /// The code at that place, on one line. Secrets are masked before it leaves the scan.
    pub code: String,
}

/// One way to the flaw, in order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Trace {
    /// The entry point, such as `GET /pets/{id}`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    /// Hashes the rule, file, symbol, code and an ordinal among equals: never a line number or a
    /// secret.
    pub id: String,
    pub rule: String,
    /// The rule's definition, if it is one of the team's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub own_rule: Option<Box<OwnRule>>,
    pub title: String,
    pub cwe: Option<u32>,
    pub severity: Severity,
    /// The proof that lowered its severity to `info`, as a sentence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why_info: Option<String>,
    pub confidence: Confidence,
    pub origin: Origin,
    pub message: String,
    pub fix: String,
    pub location: Location,
    /// The enclosing function, such as `PetStore.find`; empty at the top of a file.
    pub symbol: String,
    /// The code at `location`, on one line. Secrets are masked before it leaves the scan.
    pub code: String,
    pub traces: Vec<Trace>,
    /// What it shares with others of its rule, as words that follow their count, such as
    /// `in billing.py`. People read a group as one finding, and everything else deals with its
    /// members. A detector may set it, and `causes` finds the others. It is not masked, so it quotes
    /// no code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// The version of lurcher that found it in old code, where an earlier one had not.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub found_by_upgrade: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduction: Option<Box<Reproduction>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub patch: Option<Box<Patch>>,
}

impl Candidate {
    /// An engine candidate of a catalogue rule. The scan fills in `id`.
    pub fn new(rule: &Rule, confidence: Confidence, location: Location, message: String) -> Self {
        Self {
            rule: rule.id.clone(),
            title: rule.title.clone(),
            cwe: Some(rule.cwe),
            fix: rule.fix.clone(),
            ..Self::unnamed(rule.severity, confidence, location, message)
        }
    }

    /// The same for a team's own rule. `detail` says what this case is, and may be empty.
    pub fn of_own_rule(
        rule: &OwnRule,
        confidence: Confidence,
        location: Location,
        detail: &str,
    ) -> Self {
        let ends_sentence = detail.is_empty() || rule.message.ends_with(['.', '!', '?']);
        let message = format!("{}{} {detail}", rule.message, if ends_sentence { "" } else { "." });
        Self {
            rule: rule.id.clone(),
            own_rule: Some(Box::new(rule.clone())),
            title: rule.title.clone(),
            cwe: rule.cwe,
            fix: rule.fix.clone(),
            ..Self::unnamed(rule.severity, confidence, location, message.trim_end().to_owned())
        }
    }

    fn unnamed(
        severity: Severity,
        confidence: Confidence,
        location: Location,
        message: String,
    ) -> Self {
        Self {
            id: String::new(),
            rule: String::new(),
            own_rule: None,
            title: String::new(),
            cwe: None,
            severity,
            why_info: None,
            confidence,
            origin: Origin::Engine,
            message,
            fix: String::new(),
            location,
            symbol: String::new(),
            code: String::new(),
            traces: Vec::new(),
            group: None,
            found_by_upgrade: None,
            verdict: None,
            reproduction: None,
            patch: None,
        }
    }

    /// `proof` is a sentence that says why no attacker gains anything by it.
    pub fn lower_to_info(&mut self, proof: impl Into<String>) {
        (self.severity, self.why_info) = (Severity::Info, Some(proof.into()));
    }

    pub fn is_info(&self) -> bool {
        self.severity == Severity::Info
    }

    /// Whether it is taken to be true. A model's verdict outranks the engine's confidence.
    pub fn is_finding(&self, min_confidence: Confidence) -> bool {
        match self.verdict.as_ref().map(|verdict| verdict.outcome) {
            Some(Outcome::Confirmed) => true,
            Some(Outcome::Dropped | Outcome::Dismissed) => false,
            Some(Outcome::Duplicate) if self.confidence == Confidence::Low => false,
            _ => self.confidence >= min_confidence,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Confirmed,
    Unsure,
    /// The model objects to a finding that only a person may dismiss.
    Disputed,
    Dismissed,
    /// It is real, and the fix of another finding ends it too.
    Duplicate,
    /// Discovery saw no possibility in it.
    Dropped,
    /// Review was asked for and did not finish.
    Unreviewed,
}

/// A model's judgement, kept beside the engine's result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub outcome: Outcome,
    pub reason: String,
    pub citations: Vec<Citation>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub file: String,
    pub line_start: u32,
    pub line_end: u32,
    pub quote: String,
}

macro_rules! display_in_lowercase {
    ($($kind:ty),*) => {$(
        impl std::fmt::Display for $kind {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}
display_in_lowercase!(Severity, Confidence, StepKind, Outcome);
