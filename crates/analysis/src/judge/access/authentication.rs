//! The first obligation: a route that changes or returns protected data knows who is calling, and
//! that they may.
//!
//! Invariant: a sibling with the same fault is no excuse, or each new flaw would help to hide the
//! others.

use lurcher_base::Site;
use lurcher_ir::{Expr, ExprKind, Function};

use super::{Breach, Operation, Served, Service, share};
use crate::interpret::Event;
use crate::spec::{AccessMode, RuleId, Word};
use crate::value::{LabelKind, Origin, Status};
use crate::wording::last_name;

/// So many guarded writers of a table show that nobody else should change it.
const FEWEST_FOR_RULE: usize = 3;

impl<'a> Service<'a> {
    pub(super) fn missing_authentication(&self, served: &'a Served<'a>) -> Option<Breach<'a>> {
        if served.has(Status::Authentication)
            || self.is_open(served)
                && !self.resets_unproven(served)
                && !self.is_opened_too_far(served)
        {
            return None;
        }
        let guarded = || {
            self.served_routes.iter().filter_map(|it| Some(it.guard(Status::Authentication)?.site))
        };
        let by_data =
            served.operations.iter().filter_map(|it| self.unguarded_operation(served, it));
        let breach = by_data
            .min_by_key(|it| !it.is_sure)
            .filter(|it| it.is_sure || !self.is_administrative(served))
            .or_else(|| {
                let message = format!(
                    "`{}` is for administrators, and nothing establishes who is calling.",
                    served.label()
                );
                self.is_administrative(served).then(|| {
                    // A page that reads nothing is only the frame of what other routes serve.
                    let does_something = served.has_changing_method() || !served.operations.is_empty()
    || served.own_events.iter().any(|it| matches!(it, Event::Flow { rule, label, .. } if label.kind == LabelKind::Input && rule.id() != "xss" && !rule.is_own()));
                    Breach::new(served, served.name, does_something, message)
                        .with_evidence(guarded())
                })
            })?;
        breach.doubted(self.may_be_guarded(served))
    }

    fn unguarded_operation(
        &self,
        served: &'a Served<'a>,
        operation: &Operation,
    ) -> Option<Breach<'a>> {
        if operation.is_callers()
            || self.suggests(Word::Journal, &operation.table)
                && operation.mode() == AccessMode::Create
        {
            return None;
        }
        let siblings = self.siblings(served, operation, |it| it.writes() || !operation.writes());
        let guards: Vec<_> = siblings
            .iter()
            .filter_map(|it| Some(it.0.guard(Status::Authentication)?.site))
            .collect();
        let is_usual = !guards.is_empty();
        let is_expected = is_usual || operation.writes() && self.guards_its_writes();
        let is_owned = self.tables.column(operation.table, Word::Owner).is_some();
        let of_accounts = self.tables.holds_accounts(operation.table);
        let has_input = |it: &(_, crate::value::Label)| {
            it.1.kind == LabelKind::Input && it.1.origin != Origin::Header
        };
        let is_sure = match operation.mode() {
            // A read by an id is the second obligation's to report.
            AccessMode::Read if operation.keys().any(has_input) => return None,
            AccessMode::Read if self.exposes(served, operation) => true,
            AccessMode::Read if is_usual && of_accounts => {
                self.suggests(Word::Accounts, last_segment(served))
            }
            AccessMode::Read if is_usual && 2 * guards.len() >= siblings.len() => false,
            AccessMode::Read => return None,
            AccessMode::Create => is_expected && !of_accounts && operation.values().any(has_input),
            // Counters and caches change with no input.
            AccessMode::Update => {
                let is_rule =
                    guards.len() >= FEWEST_FOR_RULE && 4 * guards.len() >= 3 * siblings.len();
                (is_expected || of_accounts) && operation.values().any(has_input)
                    || is_rule
                        && served.has_changing_method()
                        && operation.keys().any(has_input)
                        && !self.counts(operation)
            }
            // A page that is not said to delete anything clears away what has expired.
            AccessMode::Delete
                if served.run.endpoint.method == "GET"
                    && !self.suggests(Word::Deleting, &served.label())
                    && !self.suggests(Word::Deleting, &served.run.endpoint.name)
                    && !empties(operation) =>
            {
                false
            }
            AccessMode::Delete => {
                is_expected || of_accounts || empties(operation) || self.has_users() && !is_owned
            }
        };
        let mut message = format!(
            "`{}` {} {}, and nothing establishes who is calling.",
            served.label(),
            operation.verb(),
            operation.subject()
        );
        if is_usual {
            let verb = if operation.writes() { "write" } else { "use" };
            message += &format!(
                " {} require authentication.",
                share(guards.len(), siblings.len(), verb, operation)
            );
        }
        Some(
            Breach::new(served, served.name, is_sure, message)
                .along(served.name, operation.main().site)
                .with_evidence(guards),
        )
    }

    /// Whether it changes only counters and times, as a visit does.
    fn counts(&self, operation: &Operation) -> bool {
        let writes = operation.accesses.iter().filter(|it| it.mode == AccessMode::Update);
        writes.flat_map(|it| &it.columns).all(|column| self.suggests(Word::Measure, column))
    }

    /// A rule in code that permits everyone is easily too wide, and no administrator's write is
    /// meant to fall under it.
    fn is_opened_too_far(&self, served: &Served) -> bool {
        let is_by_code = served
            .guards
            .iter()
            .all(|it| it.status != Status::Public || it.name != super::served::DECLARED);
        let is_named_open =
            self.suggests(Word::Open, &served.run.endpoint.path) || self.is_login(served);
        is_by_code
            && !is_named_open
            && self.is_administrative(served)
            && served.operations.iter().any(Operation::writes)
    }

    /// Whether it sets the password of an account that the request names, and asks for nothing but
    /// the two.
    fn resets_unproven(&self, served: &Served) -> bool {
        let is_reset = |it: &Operation| {
            it.mode() == AccessMode::Update
                && it.keys().any(|it| it.1.kind == LabelKind::Input)
                && it
                    .values()
                    .any(|it| it.1.kind == LabelKind::Input && self.suggests(Word::Password, &it.0))
        };
        let is_no_proof = |name: &str| {
            name.is_empty()
                || [Word::Password, Word::Identity, Word::Address]
                    .into_iter()
                    .any(|word| self.suggests(word, name))
        };
        !served.has(Status::Public)
            && !self.is_login(served)
            && served.operations.iter().any(is_reset)
            && served.inputs().all(|it| is_no_proof(&it.1))
    }

    pub(super) fn has_users(&self) -> bool {
        self.served_routes.iter().any(|it| it.has(Status::Authentication) || self.is_login(it))
    }

    /// Whether the request chooses what a route writes, as opposed to its caller's own row.
    pub(super) fn names_others_rows(&self, served: &Served) -> bool {
        served.operations.iter().any(is_asked_for)
    }

    /// Where no write is guarded, anonymous writes may be what the service is for.
    fn guards_its_writes(&self) -> bool {
        let is_writer = |served: &Served| {
            served.operations.iter().any(|it| self.judge.is_substantial_write(it))
        };
        self.served_routes
            .iter()
            .any(|served| served.has(Status::Authentication) && is_writer(served))
    }

    /// Whether private columns of the rows reach the response.
    pub(super) fn exposes(&self, served: &Served, operation: &Operation) -> bool {
        let exposure = RuleId::named("sensitive-response");
        served.own_events.iter().any(|event| {
            matches!(event, Event::Flow { rule, label, site, .. } if *rule == exposure
                && label.source().id == operation.record()
                && (!label.name.is_empty() || self.judge.whole_record(self.tables, served.events, label, *site).is_some()))
        })
    }

    pub(super) fn missing_role_check(&self, served: &'a Served<'a>) -> Option<Breach<'a>> {
        if !served.has(Status::Authentication) || served.meets(Status::Role) || self.is_open(served)
        {
            return None;
        }
        let is_sure = self.is_for_users(served) && !self.names_privilege(served);
        if self.is_administrative(served) {
            let checked =
                self.served_routes.iter().filter_map(|it| Some(it.guard(Status::Role)?.site));
            let message = format!(
                "`{}` is for administrators, and any signed-in user may call it.",
                served.label()
            );
            return Some(Breach::new(served, served.name, is_sure, message).with_evidence(checked));
        }
        served.operations.iter().filter(|it| is_asked_for(it) && !it.is_authorised()).find_map(
            |operation| {
                if operation.values().any(|it| it.1.kind == LabelKind::Identity) {
                    return None;
                }
                let mut siblings = self.siblings(served, operation, Operation::writes);
                siblings.retain(|(other, _)| other.has(Status::Authentication));
                // Users who write rows of their own show that the table is not for administrators
                // alone.
                let is_users_own = |(other, its): &mut (&Served, &Operation)| {
                    !other.has(Status::Role) && its.is_authorised()
                };
                let by_users = siblings.extract_if(.., is_users_own).count();
                let checks: Vec<_> =
                    siblings.iter().filter_map(|it| Some(it.0.guard(Status::Role)?.site)).collect();
                let is_total = empties(operation) && !operation.main().selects_all;
                if checks.len() <= by_users && !is_total {
                    return None;
                }
                let message = match is_total {
                    true => {
                        format!(
                            "Any signed-in user may call `{}`, which empties {}.",
                            served.label(),
                            operation.subject()
                        )
                    }
                    false => format!(
                        "{} check a role; `{}` does not.",
                        share(checks.len(), siblings.len(), "write", operation),
                        served.label()
                    ),
                };
                let is_sure =
                    is_sure && (is_total || checks.len() >= 2 && checks.len() >= 2 * by_users);
                Some(
                    Breach::new(served, served.name, is_sure, message)
                        .along(served.name, operation.main().site)
                        .with_evidence(checks),
                )
            },
        )
    }

    /// Whether something on the way may be a guard that was not understood.
    pub(super) fn may_be_guarded(&self, served: &Served) -> bool {
        let (program, file) = (self.judge.program, served.name.file);
        let name_of = |callee: &Expr| match callee.kind {
            ExprKind::Var(var) => {
                Some(program.module(file)[var.function].variables[var.var.index()].name)
            }
            _ => last_name(callee),
        };
        let called: Vec<_> = self
            .judge
            .calls_in(served.code)
            .into_iter()
            .filter_map(|(_, call)| name_of(&call.callee))
            .collect();
        let is_called = |it: &&Function| !it.name.is_empty() && called.contains(&it.name);
        let helpers = program
            .module(file)
            .functions
            .iter()
            .filter(is_called)
            .map(|it| Site { file, span: it.name_span });
        let mut way = std::iter::once(served.name).chain(helpers);
        let refuses = |event: &Event| {
            matches!(event, Event::Guard { status: Status::Authentication | Status::Role, name, site }
                if name.is_empty() && self.judge.function_suggests(Word::Denial, *site))
        };
        let is_presented = |event: &Event| matches!(event, Event::Input { origin, name } if *origin != Origin::Body && self.suggests(Word::Credential, name));
        let is_link = |(_, key): &(_, crate::value::Label)| {
            key.kind == LabelKind::Input
                && key.origin == Origin::Path
                && self.suggests(Word::Unguessable, &key.name)
        };
        served.has(Status::Unresolved)
            || self.suggests(Word::PlugIn, self.folder) && !self.has_users()
            || served.operations.iter().all(|it| !it.alters())
                && served.operations.iter().flat_map(Operation::keys).any(is_link)
            || way.any(|site| self.judge.function_suggests(Word::Denial, site))
            || served.events.iter().any(refuses)
            || served.own_events.iter().any(is_presented)
            || !self.judge.refusing_decorators(served).is_empty()
    }

    /// Whether any user passes its guards. One that compares a key with the server's own admits
    /// only that key's holder, who has no role and owns no records.
    pub(super) fn is_for_users(&self, served: &Served) -> bool {
        !served.has(Status::Unresolved)
            && !served.events.iter().any(|event| matches!(event, Event::SharedKey))
    }

    /// Whether a guard is named like a role check, though only its authentication was understood.
    fn names_privilege(&self, served: &Served) -> bool {
        served.guards.iter().any(|guard| {
            self.suggests(Word::Privilege, &guard.name)
                || !served.code.contains(guard.site)
                    && self.suggests(Word::Privilege, &self.judge.program.symbol_at(guard.site))
        })
    }

    pub(super) fn is_administrative(&self, served: &Served) -> bool {
        served.run.endpoint.path.split('/').any(|segment| self.suggests(Word::Admin, segment))
    }
}

/// Whether it writes rows that the request chooses or fills. Other writes are a route's housekeeping.
fn is_asked_for(operation: &Operation) -> bool {
    let is_input = |it: &(_, crate::value::Label)| it.1.kind == LabelKind::Input;
    let is_chosen = operation.keys().any(is_input)
        || operation.keys().next().is_none() && operation.values().any(is_input);
    operation.writes() && (is_chosen || empties(operation))
}

/// Whether it deletes rows with nothing to choose them by.
fn empties(operation: &Operation) -> bool {
    operation.mode() == AccessMode::Delete
        && operation.keys().chain(operation.values()).next().is_none()
}

fn last_segment<'v>(served: &'v Served) -> &'v str {
    served.run.endpoint.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}
