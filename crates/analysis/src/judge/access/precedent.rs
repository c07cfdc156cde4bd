//! The application's policy, as its other routes show it, and the routes that fall short of it.

use lurcher_base::{Name, Site};

use super::authority::Authority;
use super::{Breach, Operation, Served, Service, table_key};
use crate::interpret::{DecisionKind, Event};
use crate::spec::{AccessMode, Word};
use crate::urls::is_variable;
use crate::value::{Label, LabelKind, Origin, Status};

const FEWEST_FOR_GENERAL: usize = 10;
const FEWEST_FOR_CUSTOM: usize = 7;

/// What the other handlers that do the same as one do about access.
#[derive(Default)]
pub(super) struct Precedent<'a> {
    /// Those that check, each with where it shows.
    pub meeting: Vec<(&'a Served<'a>, Site)>,
    /// How many there are in all.
    pub others: usize,
    /// How many of the others only read, and how many of those check.
    readers: usize,
    checking_readers: usize,
}

impl Precedent<'_> {
    /// One check may be a choice of its author's, and a minority shows that none is needed.
    pub fn is_rule(&self) -> bool {
        self.meeting.len() >= 2 && 3 * self.meeting.len() >= 2 * self.others
    }

    /// Where nearly all of many routes do without a check, the rows are shared by design.
    pub fn is_exception(&self) -> bool {
        self.others >= FEWEST_FOR_CUSTOM && 4 * self.meeting.len() < self.others
    }

    /// Several others do the same, and fewer than half of them check.
    pub fn is_minority(&self) -> bool {
        self.others > 3 && 2 * self.meeting.len() < self.others
    }

    /// Rows that most readers take unchecked are public, though only their owners may change them.
    pub fn covers_reads(&self) -> bool {
        self.checking_readers > 0 && 3 * self.checking_readers >= 2 * self.readers
    }

    pub fn evidence(&self) -> impl Iterator<Item = Site> {
        self.meeting.iter().map(|it| it.1)
    }
}

/// The name of a path's variable, without its brackets, type and pattern.
fn variable_name(segment: &str) -> &str {
    let is_typed_first = segment.starts_with('<');
    let mut words = segment
        .trim_start_matches("(?P")
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|it| !it.is_empty());
    (if is_typed_first { words.next_back() } else { words.next() }).unwrap_or_default()
}

fn path_variables<'s>(served: &'s Served) -> impl Iterator<Item = &'s str> {
    served.run.endpoint.path.split('/').filter(|it| is_variable(it)).map(variable_name)
}

/// The table that a key or a column is named after.
fn referent(name: &str) -> Name {
    let plain = name.to_lowercase().replace('_', "");
    let stem = ["uuid", "id", "pk", "slug"].iter().find_map(|it| plain.strip_suffix(it));
    table_key(stem.unwrap_or(&plain))
}

impl<'a> Service<'a> {
    fn is_by_id(&self, operation: &Operation) -> bool {
        operation.mode() != AccessMode::Create
            && operation.keys().any(|(column, key)| self.is_id(*column, key, operation))
    }

    /// The routes for signed-in users, other than administrators, each handler once.
    fn peers(&self, served: &Served) -> impl Iterator<Item = &'a Served<'a>> {
        let mut seen = rustc_hash::FxHashSet::from_iter([served.name]);
        let routes = self.served_routes.iter().copied();
        routes.filter(move |it| {
            it.knows_caller() && !it.is_for_administrators && seen.insert(it.name)
        })
    }

    /// Those of the same file speak first, since they are one controller.
    pub(super) fn precedent(&self, served: &Served, operation: &Operation) -> Precedent<'a> {
        let among = |is_near: &dyn Fn(&Served) -> bool| {
            let mut precedent = Precedent::default();
            for other in self.peers(served).filter(|it| is_near(it) && !operation.table.is_empty())
            {
                let mut alike = other
                    .operations
                    .iter()
                    .filter(|it| {
                        it.table == operation.table
                            && self.is_by_id(it)
                            && it.authority != Some(Authority::Scope)
                    })
                    .peekable();
                let only_reads = !other.operations.iter().any(Operation::writes);
                precedent.others += usize::from(alike.peek().is_some());
                precedent.readers += usize::from(alike.peek().is_some() && only_reads);
                if let Some(its) = alike.find(|it| it.is_authorised()) {
                    precedent.checking_readers += usize::from(only_reads);
                    precedent.meeting.push((other, its.accesses[0].site));
                }
            }
            precedent.meeting.sort_by_key(|it| self.judge.program.order.site(it.0.name));
            precedent
        };
        Some(among(&|it| it.name.file == served.name.file))
            .filter(Precedent::is_rule)
            .unwrap_or_else(|| among(&|_| true))
    }

    /// Whether a route has no guard that could make the check which its siblings make themselves.
    pub(super) fn is_guarded_alike(&self, served: &Served, precedent: &Precedent) -> bool {
        let mut unknown = served.guards.iter().filter(|it| it.status == Status::Unresolved);
        let is_shared = |name: Name| {
            precedent.meeting.iter().any(|(other, _)| other.guards.iter().any(|it| it.name == name))
        };
        let is_id = |(origin, name): (Name, Name)| {
            origin == Origin::Path
                || self.suggests(Word::Key, &name)
                    && origin != Origin::Header
                    && origin != Origin::Cookie
        };
        let has_read_id = served.before_handler().iter().filter_map(Event::input).any(is_id);
        // A guard that has seen no id, and is not named as a check of one, cannot have checked it.
        let is_blind = |name: Name| {
            let words = [Word::Privilege, Word::Ownership, Word::Permission];
            let is_check =
                self.suggests(Word::Check, &name) && !self.suggests(Word::Authenticating, &name);
            !has_read_id
                && !is_check
                && name.starts_with(char::is_alphabetic)
                && !words.into_iter().any(|it| self.suggests(it, &name))
        };
        let has_key = |it: &Served| it.events.iter().any(|it| matches!(it, Event::SharedKey));
        unknown.all(|it| is_shared(it.name) || self.is_general(it.name) || is_blind(it.name))
            && (!has_key(served)
                || self
                    .peers(served)
                    .any(|it| has_key(it) && it.operations.iter().any(Operation::is_authorised)))
    }

    /// Whether a route names a right that none of the checking routes does.
    pub(super) fn asks_for_another_right(&self, served: &Served, precedent: &Precedent) -> bool {
        let rights = |route: &Served| {
            let named =
                route.guards.iter().filter(|it| it.status == Status::Role && !it.name.is_empty());
            Vec::from_iter(named.map(|it| self.judge.terms_of(it)))
        };
        let shared = Vec::from_iter(precedent.meeting.iter().flat_map(|it| rights(it.0)));
        rights(served).iter().any(|it| !shared.contains(it))
    }

    /// Whether nearly every route has a guard, which then knows nothing of any one kind of record.
    fn is_general(&self, guard: Name) -> bool {
        let known = || self.served_routes.iter().filter(|it| it.knows_caller());
        let having = known().filter(|it| it.guards.iter().any(|it| it.name == guard)).count();
        having >= FEWEST_FOR_GENERAL && 5 * having >= 4 * known().count()
    }

    /// A variable of the path that names the record's parent, where the query leaves that out.
    pub(super) fn unrelated_parent<'s>(
        &self,
        served: &'s Served,
        operation: &Operation,
        key: &Label,
    ) -> Option<&'s str> {
        let segments = Vec::from_iter(served.run.endpoint.path.split('/'));
        let variables = segments
            .windows(2)
            .filter(|it| is_variable(it[1]))
            .map(|it| (it[0], variable_name(it[1])));
        let mut earlier =
            variables.take_while(|(_, name)| key.origin != Origin::Path || key.name != *name);
        let is_parent = |table: Name| {
            let is_its_column = |column: &Name| !column.is_empty() && referent(column) == table;
            !table.is_empty()
                && table != operation.table
                && referent(&key.name) != table
                && self.tables.columns(operation.table).any(|it| is_its_column(&it))
                && !operation.conditions().any(|it| is_its_column(&it))
        };
        let is_used = |name: &str| {
            operation.keys().any(|it| it.1.name == name || it.1.kind == LabelKind::Stored)
        };
        let is_checked =
            |name: &str| served.has(Status::Role) || served.checked_inputs.contains(&name.into());
        earlier
            .find(|(collection, name)| {
                is_checked(name)
                    && !is_used(name)
                    && [referent(name), table_key(collection)].into_iter().any(is_parent)
            })
            .map(|it| it.1)
    }

    /// A column such as `is_private` that other reads of the table respect, and this one does not.
    pub(super) fn ignored_flag(&self, served: &Served, operation: &Operation) -> Option<Name> {
        let flag =
            |it: &Operation| it.conditions().find(|column| self.suggests(Word::Visibility, column));
        if operation.writes()
            || self.tables.column(operation.table, Word::Visibility).is_none()
            || flag(operation).is_some()
        {
            return None;
        }
        let respecting = self.siblings(served, operation, |it| !it.writes() && flag(it).is_some());
        let column = flag(respecting.get(1)?.1)?;
        (!self.judge.wording_at(served.code).contains(&*column)).then_some(column)
    }

    /// An id that the other routes which take it authorise, whatever it is an id of.
    pub(super) fn unchecked_id(&self, served: &'a Served<'a>) -> Option<Breach<'a>> {
        let mut ids = path_variables(served)
            .filter(|name| !referent(name).is_empty() && self.suggests(Word::Key, name));
        ids.find_map(|name| self.unchecked_variable(served, name.into()))
            .filter(|_| served.knows_caller())
    }

    fn unchecked_variable(&self, served: &'a Served<'a>, name: Name) -> Option<Breach<'a>> {
        let is_it = |label: &Label| label.kind == LabelKind::Input && label.name == name;
        let is_used_unguarded = served
            .operations
            .iter()
            .any(|it| !it.is_authorised() && it.keys().chain(it.values()).any(|it| is_it(&it.1)));
        let checks_another =
            served.events.iter().filter_map(Event::decision).any(|it| !it.about.is_empty())
                || served.operations.iter().any(|it| it.is_authorised() && self.is_by_id(it));
        if served.checked_inputs.contains(&name) || checks_another && !is_used_unguarded {
            return None;
        }
        let mut precedent = Precedent::default();
        for other in self.peers(served).filter(|it| path_variables(it).any(|it| name == it)) {
            precedent.others += 1;
            precedent
                .meeting
                .extend(other.checked_inputs.contains(&name).then_some((other, other.name)));
        }
        if precedent.meeting.len() < 3 || 5 * precedent.meeting.len() < 4 * precedent.others {
            return None;
        }
        precedent.meeting.sort_by_key(|it| self.judge.program.order.site(it.1));
        let message = format!(
            "`{}` takes `{name}` and never checks that the caller may use it. {} of the {} routes that take it do.",
            served.label(),
            precedent.meeting.len(),
            precedent.others + 1
        );
        // With no operation in sight, its check may be out of sight too, unless the others' are calls.
        let calls_a_check = |(other, _): &(&Served, Site)| {
            other
                .own_events
                .iter()
                .filter_map(Event::decision)
                .any(|it| it.kind == DecisionKind::Helper && it.about.iter().any(is_it))
        };
        let is_sure = self.is_guarded_alike(served, &precedent)
            && !self.is_administrative(served)
            && (is_used_unguarded
                || 5 * precedent.meeting.iter().filter(|it| calls_a_check(it)).count()
                    >= 4 * precedent.meeting.len()
                    && !self.judge.function_suggests(Word::Denial, served.name));
        Some(Breach::new(served, served.name, is_sure, message).with_evidence(precedent.evidence()))
    }

    /// The tenant chooses the rows, where siblings also ask for their owner.
    pub(super) fn tenant_alone(&self, served: &'a Served<'a>) -> Option<Breach<'a>> {
        let has = |it: &Operation, word| {
            it.conditions().any(|column| {
                self.suggests(word, &column)
                    && (word == Word::Tenant || !self.suggests(Word::Tenant, &column))
            })
        };
        let is_decided = served.has(Status::Role)
            || served
                .events
                .iter()
                .filter_map(Event::decision)
                .any(|it| it.kind != DecisionKind::Refusal && !it.about.is_empty());
        let is_by_tenant = |it: &&Operation| {
            matches!(it.authority, Some(Authority::Caller(_)))
                && self.is_by_id(it)
                && has(it, Word::Tenant)
        };
        served
            .operations
            .iter()
            .filter(is_by_tenant)
            .filter(|it| !is_decided && !has(it, Word::Owner))
            .find_map(|operation| {
                let is_same = |it: &&Operation| it.table == operation.table;
                served
                    .operations
                    .iter()
                    .filter(is_same)
                    .all(|it| !has(it, Word::Owner))
                    .then_some(())?;
                let mut precedent = Precedent::default();
                for other in self.peers(served) {
                    let mut alike =
                        other.operations.iter().filter(is_same).filter(is_by_tenant).peekable();
                    precedent.others += usize::from(alike.peek().is_some());
                    precedent.meeting.extend(
                        alike
                            .find(|it| has(it, Word::Owner))
                            .map(|it| (other, it.accesses[0].site)),
                    );
                }
                let (_, key) = operation.keys().find(|it| it.1.kind == LabelKind::Input)?;
                let message = format!(
                    "`{}` {} {} anywhere in the caller's tenant. {} also ask for its owner.",
                    served.label(),
                    operation.verb(),
                    operation.subject(),
                    super::share(precedent.meeting.len(), precedent.others, "load", operation)
                );
                let site = operation.main().site;
                precedent.is_rule().then(|| {
                    Breach::new(served, served.place_of(site, key), true, message)
                        .along(key.source().site, site)
                        .with_evidence(precedent.evidence())
                })
            })
    }
}
