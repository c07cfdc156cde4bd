//! What the interpreter records for the judges.

use std::sync::Arc;

use lurcher_base::{Confidence, Name, Site};

use crate::CleanedBy;
use crate::spec::{AccessMode, RuleId};
use crate::value::{ClassRef, DataId, Facts, Label, Proof, Status, Statuses, hash_of};

#[derive(Clone, Debug)]
pub enum Event {
    /// Labelled data has reached a sink. `confidence` is the most that the sink itself allows.
    Flow {
        rule: RuleId,
        site: Site,
        label: Label,
        confidence: Confidence,
    },
    /// A flaw that needs no flow, or a dynamic sink with no known source.
    Check {
        rule: RuleId,
        site: Site,
        message: Name,
        confidence: Confidence,
    },
    /// Input has met a test that bears on these rules, whether or not that proved enough.
    Tested {
        label: Label,
        site: Site,
        rules: Proof,
    },
    /// A client has sent a request.
    Sent {
        site: Site,
        screening: Screening,
    },
    /// A literal is used where the rule forbids one.
    Literal {
        rule: RuleId,
        literal: Site,
        site: Site,
    },
    /// Something that a spec's `mark` names has happened.
    Mark {
        name: Name,
        site: Site,
    },
    /// A guard has been met. Whether it is in force later is a matter of `Facts`.
    Guard {
        status: Status,
        name: Name,
        site: Site,
    },
    /// The route reads this part of the request.
    Input {
        origin: Name,
        name: Name,
    },
    /// The handler starts: what came before was its middleware's doing.
    Handler,
    /// The handler returns here, or with no site reaches its end.
    Answer {
        site: Option<Site>,
        statuses: Statuses,
    },
    /// The caller is known by a session that a cookie names.
    CookieSession,
    /// A key or signature is compared with the server's own, and with no user's.
    SharedKey,
    /// Input is believed about who the caller is or what they may do.
    Claim {
        label: Label,
        site: Site,
    },
    /// A decision rests on the size of this data.
    Bounded {
        label: Label,
        site: Site,
    },
    PasswordCheck(PasswordCheck),
    /// A password goes through a hash or cipher that protects it.
    PasswordHashed(Site),
    Access(Arc<Access>),
    /// This data has been compared with the caller's identity, or handed to a check together with
    /// it.
    Tie(DataId),
    Decision(Arc<Decision>),
    /// The route has left input, which it read here, where other requests find it.
    HandedOn(Site),
    /// What `Options::probe` asked for: a value's shapes in words, and its labels.
    Observed {
        site: Site,
        text: Arc<str>,
        labels: Vec<Label>,
    },
    /// Input has reached a sink and does no harm there. Only under `Options::lists_checks`.
    Cleaned {
        rule: RuleId,
        site: Site,
        by: CleanedBy,
    },
    /// Something here was not examined.
    Lost(Loss, Site),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Loss {
    /// Input was not followed into a function, for lack of steps or depth.
    Budget,

    /// A function set off a bug in lurcher.
    Fault,
    /// A call that is given input may run more functions than were followed.
    Dispatch,
    /// A route's handler could not be found.
    Handler,
    /// A route is mounted in more places than were followed.
    Mounts,
    /// Input has passed from one request to another more often than it is followed.
    Handover,
}

/// How far a client keeps its requests from the private network. A site is that of its test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Screening {
    Open,
    Partial(Site),
    /// It sees what names resolve to, and no literal address.
    Names(Site),
    Whole,
}

/// The mark of a sink that only builds the request which a later call sends.
pub const PREPARED: &str = "<prepared>";

/// The mark of a guard that also covers what the response already holds.
pub const RETYPED: &str = "<retyped>";
/// The mark of a guard that is applied to a handler which its route has already taken.
pub const LATE_GUARD: &str = "<late guard>";
/// The mark of middleware's test for a text that may stand anywhere in the request's path.
pub const LOOSE_PATH_TEST: &str = "<loose path test>";

/// A read or write of a table.
#[derive(Clone, Debug)]
pub struct Access {
    pub site: Site,
    pub mode: AccessMode,
    /// Empty if not known.
    pub table: Name,
    pub model: Option<ClassRef>,
    /// The record or query. The links of a chained query share one.
    pub record: DataId,
    /// What chooses the rows, by column where that is known.
    pub keys: Vec<(Name, Label)>,
    /// What is written, likewise.
    pub values: Vec<(Name, Label)>,
    /// The columns that it lists, whatever they hold.
    pub columns: Vec<Name>,
    /// It deals in whole records, as a model or `SELECT *` does.
    pub selects_all: bool,
    /// The caller's identity chooses the rows.
    pub is_callers: bool,
    /// The columns that choose the rows, whatever they are compared with.
    pub conditions: Vec<Name>,
    /// A value whose origin is not known also chooses them. It may well be the caller's.
    pub is_scoped: bool,
    pub holder: Holder,
    pub facts: Facts,
}

/// Where an access finds its record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Holder {
    Table,
    /// A file or a key of a store, whose path names the table.
    Path,
    /// A record that has been loaded. What is set on it may never be saved.
    Memory,
}

/// Code that decides whether a caller may do something.
#[derive(Clone, Debug)]
pub struct Decision {
    pub site: Site,
    pub kind: DecisionKind,
    /// The callee, the field that is compared, or the fields that a condition reads.
    pub name: Name,
    /// The constants that it is given, such as the name of a permission.
    pub terms: Name,
    /// The input and the records that it is about.
    pub about: Vec<Label>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DecisionKind {
    /// A call that is named like an access check.
    Helper,
    /// The same, but nothing looks at its answer.
    Unheeded,
    /// A record's owner, tenant or parent is compared with something.
    Comparison,
    /// A condition on rights that turns the request away. Only under `Options::lists_checks`.
    Refusal,
}

#[derive(Clone, Debug)]
pub struct PasswordCheck {
    pub site: Site,
    /// The password, if it is compared with a stored one as it was typed.
    pub plain: Option<Label>,
    pub facts: Facts,
}

impl Access {
    /// Whether it says the same to every caller.
    pub fn is_closed(&self) -> bool {
        let mut labels = self.keys.iter().chain(&self.values);
        self.record.parameter_number().is_none()
            && self.facts.is_closed()
            && labels.all(|(_, label)| label.is_closed())
    }
}

impl Event {
    /// Whether no judge asks which route or caller led to it.
    pub fn is_about_code_alone(&self) -> bool {
        matches!(
            self,
            Self::Literal { .. }
                | Self::PasswordHashed(_)
                | Self::Check { confidence: Confidence::Low, .. }
        )
    }

    /// Whether it bears on a flaw by itself, as opposed to who may reach it.
    pub fn is_about_flaw(&self) -> bool {
        !matches!(
            self,
            Self::Guard { .. }
                | Self::Input { .. }
                | Self::Handler
                | Self::Answer { .. }
                | Self::CookieSession
                | Self::SharedKey
                | Self::Tie(_)
                | Self::HandedOn(_)
        )
    }

    pub fn decision(&self) -> Option<&Decision> {
        if let Self::Decision(decision) = self { Some(decision) } else { None }
    }

    /// The origin and name of a part of the request that is read.
    pub fn input(&self) -> Option<(Name, Name)> {
        if let Self::Input { origin, name } = *self { Some((origin, name)) } else { None }
    }

    pub fn access(&self) -> Option<&Access> {
        if let Self::Access(access) = self { Some(access) } else { None }
    }

    /// Equal for events that say the same thing.
    pub fn identity(&self) -> u64 {
        let labels = |labels: &[(Name, Label)]| {
            labels.iter().map(|(name, it)| (*name, it.id())).collect::<Vec<_>>()
        };
        let content = match self {
            Self::Flow { rule, site, label, confidence } => hash_of((
                rule,
                site,
                label.id(),
                label.assumptions,
                confidence,
                label.proof,
                &label.prefix,
            )),
            Self::Check { rule, site, message, confidence } => {
                hash_of((rule, site, message, confidence))
            }
            Self::Literal { rule, literal, .. } => hash_of((rule, literal)),
            Self::Mark { name, site } => hash_of((name, site)),
            Self::Guard { status, name, site } => hash_of((status, name, site)),
            Self::Input { origin, name } => hash_of((origin, name)),
            Self::Access(it) => hash_of((
                it.site,
                it.mode,
                it.record,
                labels(&it.keys),
                labels(&it.values),
                &it.facts,
            )),
            Self::Tested { label, site, rules } => hash_of((label.id(), site, rules)),
            Self::Sent { site, screening } => hash_of((site, screening)),
            Self::Handler | Self::SharedKey | Self::CookieSession => 0,
            Self::Answer { site, statuses } => hash_of((site, statuses)),
            Self::Claim { label, site } => hash_of((label.id(), site)),
            Self::Bounded { label, site } => hash_of((label.id(), site)),
            Self::PasswordCheck(it) => hash_of((it.site, it.plain.is_some())),
            Self::PasswordHashed(site) => hash_of(site),
            Self::Tie(id) => hash_of(id),
            Self::Decision(it) => hash_of((
                it.site,
                it.kind,
                it.terms,
                Vec::from_iter(it.about.iter().map(Label::id)),
            )),
            Self::HandedOn(site) => hash_of(site),
            Self::Observed { site, text, labels } => hash_of((
                site,
                text,
                labels.iter().map(|it| (it.id(), it.proof)).collect::<Vec<_>>(),
            )),
            Self::Cleaned { rule, site, by } => hash_of((rule, site, by)),
            Self::Lost(loss, site) => hash_of((loss, site)),
        };
        hash_of((std::mem::discriminant(self), content))
    }

    /// What it has in common with the events that a judge would treat alike, and how many of those
    /// are worth keeping.
    fn likeness(&self) -> Option<(u64, u8)> {
        let kind = |label: &Label| {
            (label.kind, label.origin, label.traits, label.assumptions.min(Label::MANY_ASSUMPTIONS))
        };
        let kinds = |labels: &[(Name, Label)]| {
            labels.iter().fold(0, |bits, (column, it)| {
                bits | 1u64 << (hash_of((column, it.kind, it.is_lead())) % 64)
            })
        };
        Some(match self {
            // A caller may yet prove to have checked input that the callee read by itself.
            Self::Flow { rule, site, label, confidence } => (
                hash_of((rule, site, confidence, kind(label), label.proof, label.prefix.is_some())),
                if label.is_closed() { 8 } else { 2 },
            ),
            Self::Access(it) => (
                hash_of((
                    it.site,
                    it.mode,
                    it.table,
                    it.is_callers,
                    it.facts.request_bits(),
                    kinds(&it.keys),
                    kinds(&it.values),
                )),
                3,
            ),
            Self::Tested { site, .. } => (hash_of((40, site)), 4),
            Self::Decision(it) => (hash_of((43, it.site, it.terms)), 6),
            Self::Claim { label, site } | Self::Bounded { label, site } => {
                (hash_of((site, kind(label), label.name)), 2)
            }
            _ => return None,
        })
    }

    pub fn each_site(&mut self, mut change: impl FnMut(&mut Site)) {
        match self {
            Self::Flow { site, .. }
            | Self::Check { site, .. }
            | Self::Tested { site, .. }
            | Self::Mark { site, .. }
            | Self::Guard { site, .. }
            | Self::Claim { site, .. }
            | Self::Bounded { site, .. }
            | Self::Observed { site, .. }
            | Self::Cleaned { site, .. }
            | Self::Lost(_, site)
            | Self::PasswordHashed(site)
            | Self::HandedOn(site)
            | Self::PasswordCheck(PasswordCheck { site, .. }) => change(site),
            Self::Literal { literal, site, .. } => [literal, site].into_iter().for_each(change),
            Self::Answer { site, .. } => site.iter_mut().for_each(change),
            Self::Sent { site, screening } => {
                change(site);
                if let Screening::Partial(test) | Screening::Names(test) = screening {
                    change(test);
                }
            }
            Self::Access(access) => change(&mut Arc::make_mut(access).site),
            Self::Decision(decision) => change(&mut Arc::make_mut(decision).site),
            Self::Input { .. }
            | Self::Handler
            | Self::CookieSession
            | Self::SharedKey
            | Self::Tie(_) => {}
        }
    }

    pub fn each_label(&mut self, mut change: impl FnMut(&mut Label)) {
        match self {
            Self::Flow { label, .. } | Self::Claim { label, .. } | Self::Bounded { label, .. } => {
                change(label)
            }
            Self::Tested { label, .. } => change(label),
            Self::Observed { labels, .. } => labels.iter_mut().for_each(change),
            Self::PasswordCheck(check) => check.plain.iter_mut().for_each(change),
            Self::Decision(it) if !it.about.is_empty() => {
                Arc::make_mut(it).about.iter_mut().for_each(change)
            }
            Self::Access(access) => {
                let Access { keys, values, .. } = Arc::make_mut(access);
                keys.iter_mut().chain(values).for_each(|(_, label)| change(label));
            }
            _ => {}
        }
    }
}

/// The events in order, less repeats and less all but the first few of each sort.
pub fn thinned(events: Vec<Event>) -> Vec<Event> {
    let (mut events, mut counts) = (distinct(events), rustc_hash::FxHashMap::<u64, u32>::default());
    events.retain(|event| {
        event.likeness().is_none_or(|(sort, most)| {
            *counts.entry(sort).and_modify(|count| *count += 1).or_default() < most.into()
        })
    });
    events
}

/// The events in order, less repeats.
pub fn distinct(events: impl IntoIterator<Item = Event>) -> Vec<Event> {
    let mut seen = rustc_hash::FxHashSet::default();
    events.into_iter().filter(|event| seen.insert(event.identity())).collect()
}
