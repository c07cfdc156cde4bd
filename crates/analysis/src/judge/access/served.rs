//! What one route does, gathered from its events: its guards, and its operations on tables.

use std::sync::Arc;

use lurcher_base::{EntryKind, Name, Reach, Site, Span};
use rustc_hash::FxHashSet;

use super::authority::Authority;
use super::inline::Strength;
use super::table_key;
use crate::events::Holder;
use crate::interpret::{Access, Event, PasswordCheck, RouteRun, TaskResult};
use crate::interpret::{Decision, DecisionKind};
use crate::judge::Judge;
use crate::spec::{AccessMode, Word};
use crate::urls::glob_matches;
use crate::value::Origin;
use crate::value::{DataId, Label, LabelKind, Status};
use crate::wording::wording_of;
use lurcher_ir::Call;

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

    /// A member who merely holds some role, as an editor does, is no administrator.
    fn is_for_administrators(&self, route: &Served) -> bool {
        if route.guards.iter().any(|it| self.asks_for(Word::Administration, it)) {
            return true;
        }
        let Some(guard) = route.guard(Status::Role) else { return false };
        let guards = route.guards.iter().map(|it| it.name.as_str());
        let mut names = guards.chain(route.run.endpoint.path.split('/'));
        // A helper that is given a record lets its owner pass too, whatever it says of administrators.
        let is_about_record =
            |it: &Decision| it.kind == DecisionKind::Helper && !it.about.is_empty();
        let is_alone = !guard.name.is_empty()
            || !route.events.iter().filter_map(Event::decision).any(is_about_record);
        route.reach() == Reach::Operator
            || names.any(|it| self.suggests(Word::Administration, it))
            || is_alone
                && match guard.name.is_empty() || !route.code.contains(guard.site) {
                    // One that looks up a permission lets administrators pass as a short cut.
                    true => {
                        self.function_suggests(Word::Administration, guard.site)
                            && !self.suggests(Word::Permission, &guard.name)
                    }
                    false => self.code_suggests(Word::Administration, guard.site),
                }
    }

    /// Whether a guard that can refuse a caller is named for a kind of right, or is made with one, as in
    /// `requires(Right.ADMIN)`, and offers no other way past.
    pub(super) fn asks_for(&self, right: Word, guard: &RouteGuard) -> bool {
        if !matches!(guard.status, Status::Role | Status::Unresolved) || guard.name.is_empty() {
            return false;
        }
        let key = (guard.site, guard.name);
        let cache = || self.guard_terms.lock().expect("no holder panics");
        let known = cache().get(&key).cloned();
        let wording = known.unwrap_or_else(|| {
            let terms: Arc<str> = self.terms_of(guard).into();
            cache().insert(key, terms.clone());
            terms
        });
        self.suggests(right, &wording) && !self.suggests(Word::Alternative, &wording)
    }

    /// A guard's name, and the words of the arguments that it was made with.
    pub(super) fn terms_of(&self, guard: &RouteGuard) -> String {
        let parts = || guard.name.rsplit('.').take(2);
        let makers = self.calls_in(guard.site).into_iter().map(|(_, call)| call);
        let is_its_maker = |call: &&Call| {
            let callee = wording_of(self.program.module(guard.site.file), &call.callee);
            parts().any(|name| callee.rsplit([' ', '.']).next() == Some(name))
        };
        let arguments = makers.filter(is_its_maker).flat_map(|call| &call.arguments);
        let terms =
            arguments.map(|it| self.wording_at(Site { span: it.value().span, ..guard.site }));
        let annotated = self.program.has_code(guard.site.file)
            && self.program.semantics(guard.site.file).annotations_are_objects;
        let terms = terms.chain(annotated.then(|| self.annotation_terms(guard.site)));
        terms.fold(parts().next().unwrap_or_default().to_owned(), |all, term| all + &term)
    }

    fn kind_of(&self, run: &RouteRun) -> EntryKind {
        let protocol = &self.program.specs.protocols[&run.endpoint.protocol];
        let named = protocol.kind.or_else(|| EntryKind::named(&run.endpoint.method));
        named.unwrap_or(if protocol.is_http() { EntryKind::Http } else { EntryKind::Call })
    }

    fn guards(&self, served: &Served) -> Vec<RouteGuard> {
        let first_own = served.before_handler().len();
        let mut guards = Vec::<RouteGuard>::new();
        // A login's tests of the password and the session are its work, and keep nobody out.
        let last_segment =
            served.run.endpoint.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let is_login = served
            .password_checks()
            .next()
            .is_some_and(|it| !it.facts.has(Status::Authentication))
            || [Word::Login, Word::Open].into_iter().all(|word| self.suggests(word, last_segment));
        let mut doubtful = None;
        for (index, event) in served.events.iter().enumerate() {
            let Event::Guard { status, name, site } = *event else { continue };
            let is_inline = index >= first_own && !(is_login && status <= Status::Role);
            let is_repeat =
                guards.iter().any(|it| it.status == status && (name.is_empty() || it.site == site));
            let strength = match () {
                () if is_repeat => continue,
                () if served.run.facts.has(status) => Strength::Enforced,
                () if is_inline => self.strength(served, status, site, &served.events[index..]),
                () => Strength::None,
            };
            match strength {
                Strength::Enforced => guards.push(RouteGuard { status, name, site }),
                Strength::Doubtful => {
                    doubtful =
                        doubtful.or(Some(RouteGuard { status: Status::Unresolved, name, site }))
                }
                Strength::None => {}
            }
        }
        let is_decided = guards.iter().any(|it| it.status <= Status::Role);
        guards.extend(doubtful.filter(|_| !is_decided));
        // Middleware may look at the caller long before some other turns a request away.
        let named: Vec<Status> =
            guards.iter().filter(|it| !it.name.is_empty()).map(|it| it.status).collect();
        guards.retain(|it| !it.name.is_empty() || !named.contains(&it.status));
        // A decorator that opens a route waives middleware which has already run by then.
        let family = self.program.family(served.name.file);
        let opening = guards.iter().filter(|it| it.status == Status::Public);
        let specs = opening.flat_map(|it| self.program.specs.known(family, &it.name).calls.auth);
        let waived: Vec<Name> = specs.flat_map(|it| it.waives.iter().copied()).collect();
        guards.retain(|it| !waived.contains(&it.name));
        let (settings, endpoint) = (&self.options.access, &served.run.endpoint);
        let fits = |pattern: &String| match pattern.split_once(' ') {
            Some((method, path)) => {
                method.eq_ignore_ascii_case(&endpoint.method)
                    && glob_matches(path.trim(), &endpoint.path)
            }
            None => glob_matches(pattern, &endpoint.path),
        };
        let declared = [
            (Status::Authentication, &settings.authenticated_routes),
            (Status::Public, &settings.public_routes),
        ];
        for (status, _) in declared.into_iter().filter(|(_, patterns)| patterns.iter().any(fits)) {
            guards.push(RouteGuard { status, name: DECLARED.into(), site: served.name });
        }
        guards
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
