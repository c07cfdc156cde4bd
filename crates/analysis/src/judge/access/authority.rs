//! What allows each operation of a route: the caller in its query, a check, or an authorised parent.

use lurcher_base::{Name, RecordPolicy};
use rustc_hash::FxHashSet;

use super::served::{Operation, Served};
use super::table_key;
use crate::interpret::{DecisionKind, Event};
use crate::judge::Judge;
use crate::semantics::Members;
use crate::spec::{AccessMode, Word};
use crate::value::ANY_ITEM;
use crate::value::{DataId, Label, LabelKind, Status};

/// A record is reached through its parent, and that through its own.
const MAX_PARENTS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Authority {
    /// The caller or their tenant chooses the rows, by this column if it is known.
    Caller(Name),
    /// The record or its id is compared with the caller, or with its parent.
    Compared,
    /// A helper or an annotation of this name is given the record or its id.
    Check(Name),
    /// Its key belongs to a record that is authorised.
    Parent,
    /// The query has a further condition, whose value is of unknown origin.
    Scope,
}

/// An input or a record that something has authorised.
struct Voucher {
    id: DataId,
    by: Authority,
    /// The position of the event that did.
    position: usize,
    /// The kind of operation that did, if one did. It vouches for no other of its kind, since a route
    /// that has both a checked and an unchecked way to one table may take either.
    through: Option<(Name, AccessMode)>,
}

fn subject(label: &Label) -> DataId {
    if label.kind == LabelKind::Stored { label.source().id } else { label.id() }
}

fn vouchers(events: &[Event]) -> Vec<Voucher> {
    let mut vouchers = Vec::new();
    for (position, event) in events.iter().enumerate() {
        let voucher = |id, by| Voucher { id, by, position, through: None };
        match event {
            Event::Tie(id) => vouchers.push(voucher(*id, Authority::Compared)),
            // A row that the caller and a record choose together, as a membership is, joins the two.
            Event::Access(it) if it.is_callers && it.mode == AccessMode::Read => {
                let through = Some((table_key(&it.table), it.mode));
                let keys = it
                    .keys
                    .iter()
                    .map(|it| &it.1)
                    .filter(|it| matches!(it.kind, LabelKind::Input | LabelKind::Stored));
                vouchers.extend(
                    keys.map(|key| Voucher { through, ..voucher(subject(key), Authority::Parent) }),
                );
            }
            Event::Decision(it) => {
                let by = if it.kind == DecisionKind::Helper {
                    Authority::Check(it.name)
                } else {
                    Authority::Compared
                };
                vouchers.extend(it.about.iter().map(|label| voucher(subject(label), by)));
            }
            _ => {}
        }
    }
    vouchers
}

/// Where reading an association is a query, a check of what it gives, such as a note's author, is a
/// check of the record that it was read from.
fn vouch_through_associations(events: &[Event], vouchers: &mut Vec<Voucher>) {
    let reads = events.iter().enumerate().rev().filter_map(|(at, it)| Some((at, it.access()?)));
    let mut callers = FxHashSet::default();
    for (position, read) in reads.filter(|it| it.1.mode == AccessMode::Read) {
        callers.extend(read.is_callers.then_some(read.record));
        let own = vouchers.iter().find(|it| it.id == read.record && it.through.is_none());
        let own = own.map(|it| (it.by, it.position));
        let Some((by, position)) =
            own.or(callers.contains(&read.record).then_some((Authority::Parent, position)))
        else {
            continue;
        };
        let holders = read.keys.iter().map(|it| &it.1).filter(|it| it.kind == LabelKind::Stored);
        vouchers.extend(holders.map(|key| Voucher {
            id: subject(key),
            by,
            position,
            through: None,
        }));
    }
}

impl Operation<'_> {
    fn is_vouched_by(&self, voucher: &Voucher) -> bool {
        let is_its_key = |(_, key): &(Name, Label)| {
            key.trail.steps().any(|step| step.id == voucher.id)
                || key.id().derive(ANY_ITEM) == voucher.id
        };
        voucher.through != Some((self.table, self.mode()))
            && (voucher.id == self.record() || self.keys().any(is_its_key))
    }

    fn own_authority(&self) -> Option<Authority> {
        let column = self.keys().find(|it| it.1.kind == LabelKind::Identity).map(|it| it.0);
        self.is_callers().then(|| Authority::Caller(column.unwrap_or_default()))
    }
}

impl Judge<'_> {
    /// Fills in each operation's `authority`, and the route's `checked_inputs`.
    pub(super) fn authorise(&self, served: &mut Served) {
        let mut vouchers = vouchers(served.events);
        if self.program.semantics(served.name.file).members == Members::Methods {
            vouch_through_associations(served.events, &mut vouchers);
        }
        let annotated = self.annotated_inputs(served);
        let mut checked = FxHashSet::from_iter(annotated.iter().map(|it| it.0));
        for _ in 0..=MAX_PARENTS {
            let known = vouchers.len();
            for operation in served.operations.iter_mut().filter(|it| it.authority.is_none()) {
                // A transaction takes back what was done before a check fails.
                let deadline = match operation.alters() && !operation.main().facts.has(Status::Lock)
                {
                    true => operation.position,
                    false => usize::MAX,
                };
                let fitting = || vouchers.iter().filter(|it| operation.is_vouched_by(it));
                let in_time = fitting().find(|it| it.position <= deadline).map(|it| it.by);
                let is_late = in_time.is_none() && fitting().any(|it| it.through.is_none());
                let by_annotation = || {
                    annotated
                        .iter()
                        .find(|(name, _)| operation.keys().any(|it| it.1.name == *name))
                        .map(|it| Authority::Check(it.1))
                };
                let by_scope = || {
                    let is_of_other_record = |key: &(Name, Label)| {
                        key.1.kind == LabelKind::Stored && key.1.source().id != operation.record()
                    };
                    let has_input = operation.keys().any(|it| it.1.kind == LabelKind::Input);
                    (operation.accesses.iter().any(|it| it.is_scoped)
                        || has_input && operation.keys().any(is_of_other_record))
                    .then_some(Authority::Scope)
                };
                let authority =
                    operation.own_authority().or(in_time).or_else(by_annotation).or_else(by_scope);
                (operation.authority, operation.is_checked_late) = (authority, is_late);
                if authority.is_some() {
                    let is_proved = authority != Some(Authority::Scope);
                    let inputs =
                        operation.keys().map(|it| &it.1).filter(|it| it.kind == LabelKind::Input);
                    let through = Some((operation.table, operation.mode()));
                    let ids = inputs
                        .inspect(|it| _ = is_proved && checked.insert(it.name))
                        .map(Label::id)
                        .chain([operation.record()]);
                    vouchers.extend(ids.map(|id| Voucher {
                        id,
                        by: Authority::Parent,
                        position: 0,
                        through,
                    }));
                }
            }
            if vouchers.len() == known {
                break;
            }
        }
        let decided = served.events.iter().filter_map(Event::decision).flat_map(|it| &it.about);
        checked.extend(decided.filter(|it| it.kind == LabelKind::Input).map(|it| it.name));
        served.checked_inputs = checked;
    }

    /// The inputs that a role check is given, each with the check's name: those that its annotation
    /// names, and those that middleware has read.
    fn annotated_inputs(&self, served: &Served) -> Vec<(Name, Name)> {
        let mut named = Vec::new();
        for guard in served.guards.iter().filter(|it| {
            matches!(it.status, Status::Role | Status::Unresolved) && !it.name.is_empty()
        }) {
            let name = Name::from(guard.name.rsplit('.').next().unwrap_or_default());
            let wording = if served.code.contains(guard.site) {
                self.wording_at(guard.site)
            } else {
                String::new()
            };
            let is_mentioned = |input: &str| {
                wording.contains(&format!("#{input}")) || wording.contains(&format!("\"{input}\""))
            };
            let is_role_check =
                |it: &Event| matches!(it, Event::Guard { status: Status::Role, .. });
            let is_read = |input: Name| {
                let mut earlier =
                    served.before_handler().iter().take_while(|it| !is_role_check(it));
                served.before_handler().iter().any(is_role_check)
                    && earlier.any(|it| matches!(it, Event::Input { name, .. } if *name == input))
            };
            let is_about_records = self.suggests(Word::Ownership, &name);
            let inputs = served.inputs().map(|it| it.1).filter(|it| !it.is_empty());
            named.extend(
                inputs
                    .filter(|&it| {
                        is_mentioned(&it)
                            || self.suggests(Word::Key, &it) && (is_about_records || is_read(it))
                    })
                    .map(|it| (it, name)),
            );
        }
        named
    }

    /// How a route's operations on particular rows are authorised, as users see it.
    pub(in crate::judge) fn policy(&self, served: &Served) -> Vec<RecordPolicy> {
        let is_chosen = |it: &&Operation| {
            !it.table.is_empty() && it.keys().any(|it| it.1.kind == LabelKind::Input)
        };
        let policy = |operation: &Operation| RecordPolicy {
            table: operation.accesses[0].table.to_string(),
            operation: format!("{:?}", operation.mode()).to_lowercase(),
            authorised_by: operation.authority.map(|authority| match authority {
                Authority::Caller(column) if column.is_empty() => {
                    "the caller in the query".to_owned()
                }
                Authority::Caller(column) => format!("the caller in `{column}`"),
                Authority::Compared => "a comparison of its owner or parent".to_owned(),
                Authority::Check(name) => format!("`{name}`"),
                Authority::Parent => "an authorised parent".to_owned(),
                Authority::Scope => "a further condition in the query".to_owned(),
            }),
        };
        crate::sorted(served.operations.iter().filter(is_chosen).map(policy))
    }
}
