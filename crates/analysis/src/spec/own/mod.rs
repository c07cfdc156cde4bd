//! A team's own rules: their definitions, and the tables that belong to them.
//!
//! Invariant: a table that names such a rule only watches. It never stands for a function's body
//! or for the default flow, as other tables do, so a new rule hides no finding of another.

mod definition;
mod mentions;

pub use definition::{Definition, Excerpt, definitions};
use lurcher_base::{Name, OwnRule, Rule};

use self::definition::Defined;
use super::{CallSpec, Document, Family, Known, Requirement, RuleId, SpecError, SpecFile};
use crate::value::{LabelKind, Proof};

/// Those of one `Specs`. Nothing about them is kept anywhere else.
#[derive(Default)]
pub struct OwnRules {
    /// In the order of their ids, which follow the catalogue's.
    rules: Vec<(RuleId, OwnRule)>,
    /// A built-in rule, and an own one that has its sinks too.
    borrowed_sinks: Vec<(RuleId, RuleId)>,
    pub requirements: Vec<(Family, Requirement)>,
}

/// What a team's own rules say about one path.
#[derive(Default)]
pub struct Watch<'a> {
    pub on_call: Known<'a>,
    pub on_read: Known<'a>,
    /// The positions of the requirements that it is a guard for.
    pub requirements: Vec<usize>,
}

impl<'a> Watch<'a> {
    pub(super) fn push(&mut self, spec: &'a CallSpec) {
        self.on_call.calls.push(spec);
        let is_also_read = match spec {
            CallSpec::Source(it) => it.to.is_none() && it.key.is_none() && it.when.is_empty(),
            CallSpec::Check(it) => it.attribute,
            _ => false,
        };
        if is_also_read {
            self.on_read.calls.push(spec);
        }
    }
}

impl OwnRules {
    /// Checks every use of a rule, and gives each own one its id throughout the documents.
    pub(super) fn resolve(
        files: &[SpecFile],
        documents: &mut [Document],
    ) -> Result<Self, SpecError> {
        let mut defined = definition::all_in(files, documents)?;
        mentions::check(files, documents, &defined)?;
        defined.sort_by_key(|it| !it.needs_own_proof());
        let room = Proof::RULES - Rule::all().len();
        if let Some(extra) = defined.get(room).filter(|it| it.needs_own_proof()) {
            return Err(extra.fault(
                files,
                format!("at most {room} rules can have sources, sanitizers or guards of their own"),
            ));
        }
        let ids = Vec::from_iter(
            defined.iter().enumerate().map(|(at, it)| RuleId::own(at, Name::from(&it.rule.id))),
        );
        let resolved = |rule: RuleId| *ids.iter().find(|it| it.id() == rule.id()).unwrap_or(&rule);
        let mut own = Self::default();
        for document in documents {
            mentions::each(document, |_, rule| *rule = resolved(*rule));
            mentions::add_proofs(document);
            let traits = std::mem::take(&mut document.rule).into_iter();
            document.rule = traits.map(|(rule, traits)| (resolved(rule), traits)).collect();
            for (&rule, traits) in document.rule.iter_mut().filter(|(rule, _)| rule.is_own()) {
                own.borrowed_sinks.extend(traits.sinks_of.iter().map(|&lender| (lender, rule)));
                if defined[rule.index() - Rule::all().len()].has("source") {
                    traits.labels.push(rule.label());
                }
            }
        }
        own.rules = ids.into_iter().zip(defined.into_iter().map(|it: Defined| it.rule)).collect();
        Ok(own)
    }

    pub fn is_empty(&self) -> bool {
        self.rules.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = RuleId> {
        self.rules.iter().map(|(id, _)| *id)
    }

    /// Nothing for a built-in rule.
    pub fn get(&self, rule: RuleId) -> Option<&OwnRule> {
        self.rules.get(rule.index().checked_sub(Rule::all().len())?).map(|(_, rule)| rule)
    }

    /// The rules that have a built-in rule's sinks too.
    pub fn borrowing_from(&self, lender: RuleId) -> impl Iterator<Item = RuleId> {
        self.borrowed_sinks.iter().filter(move |it| it.0 == lender).map(|it| it.1)
    }
}

impl RuleId {
    /// That of the data from an own rule's sources.
    pub fn label(self) -> LabelKind {
        LabelKind::Tracked(self.index() as u8)
    }
}

impl CallSpec {
    /// Whether it speaks of a team's own rule.
    pub(super) fn watches(&self) -> bool {
        match self {
            Self::Source(it) => !it.rule.is_empty(),
            Self::Sink(it) => it.rule.is_own(),
            Self::Check(it) => it.rule.is_some_and(RuleId::is_own),
            Self::Sanitizer(it) => !it.cleans.1.is_empty(),
            Self::Guard(it) => !it.cleans.1.is_empty(),
            _ => false,
        }
    }

    /// Whether it says anything else.
    pub(super) fn describes(&self) -> bool {
        let (proof, own) = match self {
            _ if !self.watches() => return true,
            Self::Sanitizer(it) => (it.proof(), &it.cleans.1),
            Self::Guard(it) => (it.proof(), &it.cleans.1),
            _ => return false,
        };
        !proof.without(Proof::from_iter(own.iter().copied())).is_empty()
    }
}
