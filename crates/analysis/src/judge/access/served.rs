//! What one route does, gathered from its events: its guards, and its operations on tables.

use lurcher_base::{EntryKind, Name, Reach, Site, Span};
use rustc_hash::FxHashSet;

use super::authority::Authority;
use super::table_key;
use crate::events::Holder;
use crate::interpret::{Access, Event, PasswordCheck, RouteRun, TaskResult};
use crate::judge::Judge;
use crate::spec::{AccessMode, Word};
use crate::value::Origin;
use crate::value::{DataId, Label, LabelKind, Status};

pub struct Served<'a> {
    pub run: &'a RouteRun,
    pub events: &'a [Event],
    /// Those from the start of the handler on.
    pub own_events: &'a [Event],
    /// The handler's name, and all of its code.
    pub name: Site,
    pub code: Site,
    pub kind: EntryKind,
    pub guards: Vec<RouteGuard>,
    pub(super) operations: Vec<Operation<'a>>,
    /// The names of the inputs that something authorises.
    pub(super) checked_inputs: FxHashSet<Name>,
    /// Only administrators pass its guards.
    pub is_for_administrators: bool,
    /// A guard that was not understood is named like a login, or stands before routes that use one.
    seems_signed_in: bool,
}

pub struct RouteGuard {
    pub status: Status,
    /// Empty for a check that is written out.
    pub name: Name,
    pub site: Site,
}

/// All that a handler does to one record, or to the rows of one query.
pub struct Operation<'a> {
    /// As `table_key` spells it.
    pub table: Name,
    /// Never empty.
    pub accesses: Vec<&'a Access>,
    pub authority: Option<Authority>,
    /// The only check of it comes after its effect.
    pub is_checked_late: bool,
    /// Among the route's events, that of its last access which does the most.
    pub position: usize,
}

/// The name of a guard that settings declare.
pub const DECLARED: &str = "settings";

impl<'a> Judge<'a> {
    pub(in crate::judge) fn served(&self, result: &'a TaskResult) -> Option<Served<'a>> {
        let (run, events) = (result.route.as_ref()?, &result.events[..]);
        let (name, code) = self.place_of_handler(run);
        let own_events = &events
            [events.iter().position(|it| matches!(it, Event::Handler)).unwrap_or_default()..];
        // Where records are plain structs, a page fills in their fields to show them.
        let only_shows =
            run.endpoint.method == "GET" && self.program.semantics(name.file).checks_types;
        // Where a record's attributes are set in memory, only saving it writes them.
        let needs_saving =
            self.program.semantics(name.file).members == crate::semantics::Members::Methods;
        let is_saved = |access: &Access| {
            events.iter().filter_map(Event::access).any(|it| {
                it.record == access.record
                    && it.holder != Holder::Memory
                    && it.mode != AccessMode::Read
            })
        };
        let counts = |access: &Access| {
            access.holder != Holder::Memory || !only_shows && (!needs_saving || is_saved(access))
        };
        let first_own = events.len() - own_events.len();
        let operations = match self.program.specs.protocols[&run.endpoint.protocol].filters_load {
            true => {
                // A record that a filter loads by the request's key is the handler's to answer for.
                let mut all = operations(events, 0, counts);
                let is_own = |it: &Operation| {
                    let is_same = |access: &Access| access.record == it.record();
                    own_events.iter().filter_map(Event::access).any(is_same)
                        || it.keys().any(|key| key.1.kind == LabelKind::Input)
                };
                all.retain(is_own);
                all
            }
            false => operations(own_events, first_own, counts),
        };
        let mut served = Served {
            run,
            events,
            own_events,
            name,
            code,
            kind: self.kind_of(run),
            guards: Vec::new(),
            operations,
            checked_inputs: FxHashSet::default(),
            is_for_administrators: false,
            seems_signed_in: false,
        };
        served.guards = self.guards(&served);
        if matches!(served.reach(), Reach::Anonymous | Reach::Unknown)
            && !served.has(Status::Public)
        {
            let decorators = self.refusing_decorators(&served).into_iter();
            served.guards.extend(decorators.map(|(name, site)| RouteGuard {
                status: Status::Unresolved,
                name,
                site,
            }));
        }
        served.seems_signed_in = served.guards.iter().any(|it| {
            it.status == Status::Unresolved && self.suggests(Word::Authenticating, &it.name)
        });
        served.is_for_administrators = self.is_for_administrators(&served);
        self.authorise(&mut served);
        Some(served)
    }

    /// What names a handler, and all of its code. A front for a class is known by the class's head.
    fn place_of_handler(&self, run: &RouteRun) -> (Site, Site) {
        let Some(delegate) = run.endpoint.delegate else {
            let name = self.program.name_site(run.endpoint.function);
            return (
                name,
                Site { span: self.program.function(run.endpoint.function).span, ..name },
            );
        };
        let (module, class) = (self.program.module(delegate.file), self.program.class(delegate));
        let members = class
            .methods
            .iter()
            .map(|&id| module[id].span)
            .chain(class.fields.iter().map(|it| it.span));
        let end = members.map(|span| span.start).min().unwrap_or(class.span.end);
        let code = Site { file: delegate.file, span: class.span };
        (Site { span: Span { end, ..class.span }, ..code }, code)
    }
}

/// Routes behind the same guards have the same callers, whether or not they ask who those are.
pub fn share_callers(routes: &mut [Served]) {
    let guards = |it: &Served| crate::sorted(it.guards.iter().map(|it| it.name));
    let is_unresolved = |it: &Served| it.reach() == Reach::Unknown;
    let known = routes.iter().filter(|it| is_unresolved(it) && it.knows_caller());
    let known: FxHashSet<_> = known.map(guards).collect();
    for route in routes.iter_mut().filter(|it| is_unresolved(it)) {
        route.seems_signed_in |= known.contains(&guards(route));
    }
}

/// Most files and keys are caches, counters and assets. They are records only where some route shows
/// that they have owners.
pub fn keep_owned_paths(routes: &mut [Served]) {
    let is_path = |it: &Operation| it.accesses[0].holder == Holder::Path;
    let shows_owner = |it: &&Operation| {
        it.is_authorised()
            && it.keys().any(|(_, key)| {
                key.kind == LabelKind::Input
                    && key.origin != Origin::Header
                    && key.origin != Origin::Cookie
            })
    };
    let operations = routes.iter().flat_map(|route| &route.operations);
    let owned: FxHashSet<Name> =
        operations.filter(|it| is_path(it)).filter(shows_owner).map(|it| it.table).collect();
    for route in routes {
        route.operations.retain(|it| !is_path(it) || owned.contains(&it.table));
    }
}

/// `first` is the position of the first of the events among the route's.
fn operations(
    events: &[Event],
    first: usize,
    counts: impl Fn(&Access) -> bool,
) -> Vec<Operation<'_>> {
    let mut operations: Vec<Operation> = Vec::new();
    for (access, position) in events
        .iter()
        .zip(first..)
        .filter_map(|(it, at)| Some((it.access().filter(|it| counts(it))?, at)))
    {
        match operations.iter_mut().find(|it| it.record() == access.record) {
            Some(operation) => {
                if access.mode >= operation.mode() {
                    operation.position = position;
                }
                operation.accesses.push(access);
            }
            None => operations.push(Operation {
                table: table_key(&access.table),
                accesses: vec![access],
                authority: None,
                is_checked_late: false,
                position,
            }),
        }
    }
    operations
}

impl<'a> Served<'a> {
    pub fn label(&self) -> String {
        format!("{} {}", self.run.endpoint.method, self.run.endpoint.path)
    }

    /// Whether its method says that it changes something.
    pub(super) fn has_changing_method(&self) -> bool {
        matches!(&*self.run.endpoint.method, "POST" | "PUT" | "PATCH" | "DELETE" | "MUTATION")
    }

    pub fn guard(&self, status: Status) -> Option<&RouteGuard> {
        self.guards.iter().find(|it| {
            it.status == status || (it.status, status) == (Status::Role, Status::Authentication)
        })
    }

    pub fn has(&self, status: Status) -> bool {
        self.guard(status).is_some()
    }

    /// Whether it learns who is calling, even by a guard that could not be proved to refuse anyone.
    pub(super) fn knows_caller(&self) -> bool {
        self.has(Status::Authentication)
            || self.has(Status::Unresolved)
                && (self.meets(Status::Authentication)
                    || self.meets(Status::Role)
                    || self.seems_signed_in
                    || self.operations.iter().any(Operation::is_callers))
    }

    /// The events of its middleware.
    pub(super) fn before_handler(&self) -> &'a [Event] {
        &self.events[..self.events.len() - self.own_events.len()]
    }

    pub fn reach(&self) -> Reach {
        let mut facts = self.operations.iter().map(|it| &it.main().facts).chain([&self.run.facts]);
        match () {
            () if self.has(Status::Role) && facts.any(|it| it.has(Status::Operator)) => {
                Reach::Operator
            }
            () if self.has(Status::Role) => Reach::Privileged,
            () if self.has(Status::Authentication) => Reach::User,
            () if self.has(Status::Public) => Reach::Anonymous,
            () if self.has(Status::Unresolved) || self.kind == EntryKind::Queue => Reach::Unknown,
            () => Reach::Anonymous,
        }
    }

    /// Whether it stands for the methods that its handler does not name, and does nothing for them.
    pub fn only_refuses(&self) -> bool {
        let takes_input = |event: &Event| matches!(event, Event::Flow { label, .. } if label.kind == LabelKind::Input);
        self.run.endpoint.is_for_other_methods
            && self.operations.iter().all(Operation::is_callers)
            && !self.own_events.iter().any(takes_input)
    }

    /// Whether such a check is made anywhere on the way, whatever comes of it.
    pub fn meets(&self, wanted: Status) -> bool {
        self.events
            .iter()
            .any(|event| matches!(event, Event::Guard { status, .. } if *status == wanted))
    }

    /// Whether a spec's sink or check for a rule is met on the way.
    pub(super) fn reports(&self, id: &str) -> bool {
        self.events
            .iter()
            .any(|it| matches!(it, Event::Check { rule, .. } | Event::Flow { rule, .. } if rule.id() == id))
    }

    /// The origin and name of each part of the request that is read.
    pub fn inputs(&self) -> impl Iterator<Item = (Name, Name)> {
        self.events.iter().filter_map(Event::input)
    }

    pub(super) fn mark(&self, wanted: &str) -> impl Iterator<Item = Site> {
        self.own_events.iter().filter_map(move |event| match event {
            Event::Mark { name, site } if *name == wanted => Some(*site),
            _ => None,
        })
    }

    pub(super) fn password_checks(&self) -> impl Iterator<Item = &'a PasswordCheck> {
        self.own_events
            .iter()
            .filter_map(|it| if let Event::PasswordCheck(check) = it { Some(check) } else { None })
    }

    /// Where the handler itself last has a hand in an operation: shared helpers are not where a
    /// check belongs.
    pub(super) fn place_of(&self, site: Site, label: &Label) -> Site {
        let sites = std::iter::once(site).chain(label.trail.steps().map(|step| step.site));
        sites.into_iter().find(|&site| self.code.contains(site)).unwrap_or(self.name)
    }
}

impl<'a> Operation<'a> {
    pub fn record(&self) -> DataId {
        self.accesses[0].record
    }

    /// The access that does the most: a deletion before an update, and so on.
    pub fn main(&self) -> &'a Access {
        self.accesses.iter().rev().max_by_key(|access| access.mode).unwrap_or(&self.accesses[0])
    }

    pub fn mode(&self) -> AccessMode {
        self.main().mode
    }

    pub fn writes(&self) -> bool {
        self.mode() != AccessMode::Read
    }

    /// Whether it changes or removes rows that are already there.
    pub fn alters(&self) -> bool {
        self.mode() >= AccessMode::Update
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a (Name, Label)> {
        self.accesses.iter().flat_map(|access| &access.keys)
    }

    pub fn values(&self) -> impl Iterator<Item = &'a (Name, Label)> {
        self.accesses.iter().flat_map(|access| &access.values)
    }

    pub fn is_callers(&self) -> bool {
        self.accesses.iter().any(|access| access.is_callers)
    }

    pub fn is_authorised(&self) -> bool {
        self.authority.is_some()
    }

    pub fn conditions(&self) -> impl Iterator<Item = Name> {
        let listed = self.accesses.iter().flat_map(|it| it.conditions.iter().copied());
        listed.chain(self.keys().map(|it| it.0))
    }

    pub fn subject(&self) -> String {
        let table = self.accesses[0].table;
        if table.is_empty() { "stored data".to_owned() } else { format!("`{table}`") }
    }

    pub fn verb(&self) -> &'static str {
        match self.mode() {
            AccessMode::Read => "reads",
            AccessMode::Create => "adds to",
            AccessMode::Update => "changes",
            AccessMode::Delete => "deletes from",
        }
    }
}
