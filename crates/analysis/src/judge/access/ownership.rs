//! The second obligation: a record that the request chooses by its id is tied to the caller.

use lurcher_base::{Name, Site};
use rustc_hash::FxHashSet;

use super::{Breach, Operation, Served, Service, share, worth_reporting};
use crate::interpret::{DecisionKind, Event};
use crate::spec::{AccessMode, Word};
use crate::value::{Label, LabelKind, Origin, Status};

/// A read that the request gives this many conditions is a search, and no look-up of one record.
const FEWEST_SEARCH_TERMS: usize = 3;

/// Input that chooses a record which nothing ties to the caller.
#[derive(Clone, Copy)]
pub(super) struct UntiedKey<'a> {
    column: Name,
    pub label: &'a Label,
    /// The access that it is given to.
    pub site: Site,
}

impl<'a> Service<'a> {
    /// One for each id, since one check of it covers all that is done with it.
    pub(super) fn untied_records(&self, served: &'a Served<'a>) -> Vec<Breach<'a>> {
        if served.is_for_administrators
            || self.names_administrators(served)
            || self.is_open(served)
            || self.is_login(served)
        {
            return Vec::new();
        }
        let judge = |operation| {
            let key = self.untied_key(operation)?;
            Some((key.label, self.untied_operation(served, operation, key)?))
        };
        let (mut breaches, mut ids): (Vec<_>, _) =
            (served.operations.iter().filter_map(judge).collect(), FxHashSet::default());
        breaches.sort_by_key(|(_, breach)| !breach.is_sure);
        breaches.retain(|(key, _)| ids.insert((key.origin, key.name)));
        let mut breaches: Vec<_> = breaches.into_iter().map(|(_, breach)| breach).collect();
        if !breaches.iter().any(|it| it.is_sure) {
            breaches.extend(self.unchecked_id(served).or_else(|| self.tenant_alone(served)));
        }
        worth_reporting(breaches)
    }

    /// Whether a check that could not be proved to refuse anyone speaks of administrators.
    fn names_administrators(&self, served: &Served) -> bool {
        let speaks = |name: &str, site| {
            self.suggests(Word::Administration, name)
                || served.code.contains(site)
                    && self.judge.code_suggests(Word::Administration, site)
        };
        let mut unresolved = served.guards.iter().filter(|it| it.status == Status::Unresolved);
        unresolved.any(|it| speaks(&it.name, it.site))
        || !served.has(Status::Role) && served.events.iter().any(|event| {
            matches!(event, Event::Guard { status: Status::Role, name, site } if !name.is_empty() && speaks(name, *site))
        })
    }

    pub(super) fn untied_key(&self, operation: &Operation<'a>) -> Option<UntiedKey<'a>> {
        if operation.mode() == AccessMode::Create || operation.is_authorised() {
            return None;
        }
        let (column, key) =
            operation.keys().find(|(column, label)| self.is_id(*column, label, operation))?;
        let site = operation.accesses.iter().find(|it| it.keys.iter().any(|it| it.1 == *key))?.site;
        Some(UntiedKey { column: *column, label: key, site })
    }

    fn untied_operation(
        &self,
        served: &'a Served<'a>,
        operation: &Operation,
        key: UntiedKey,
    ) -> Option<Breach<'a>> {
        let UntiedKey { column, label: key, site } = key;
        let is_signed_in = served.knows_caller();
        // Whoever holds such a link is meant to see what it leads to.
        let is_link = |name: &str| self.suggests(Word::Unguessable, name);
        if !served.has(Status::Authentication) && is_link(&key.name)
            || !is_signed_in && is_link(&served.run.endpoint.path)
        {
            return None;
        }
        let precedent = self.precedent(served, operation);
        let is_owned =
            !precedent.meeting.is_empty() || self.has_owner(served, operation, column, key);
        // With no caller at all, anything short of an owned record's id is the first obligation's
        // to report.
        if !is_signed_in
            && (!is_owned || key.origin != Origin::Path && !self.suggests(Word::Key, &key.name))
        {
            return None;
        }
        // A route that writes something reads its other records only to check or link them.
        let is_saved = |it: &Operation| {
            it.alters()
                && it.table == operation.table
                && !it.is_authorised()
                && self.untied_key(it).is_none()
        };
        let is_its_purpose = operation.alters()
            || served.operations.iter().any(is_saved)
            || !served.operations.iter().any(|it| self.judge.is_substantial_write(it))
                && (!served.has_changing_method() || served.run.endpoint.method == "POST");
        let parent = self.unrelated_parent(served, operation, key).filter(|_| is_signed_in);
        // A permission that the checking routes do without is the right to others' records.
        let manages =
            |route: &Served| route.guards.iter().any(|it| self.judge.asks_for(Word::Managing, it));
        let is_for_managers = served.has(Status::Role)
            && precedent.meeting.iter().all(|it| !it.0.has(Status::Role))
            || manages(served) && precedent.meeting.iter().all(|it| !manages(it.0))
            || (self.tables.holds_accounts(operation.table)
                || !self.has_owner(served, operation, column, key)
                    && self.judge.program.semantics(served.name.file).annotations_are_objects)
                && self.asks_for_another_right(served, &precedent);
        let is_against_policy = is_signed_in
            && (parent.is_some()
                || precedent.is_rule()
                    && !is_for_managers
                    && self.is_guarded_alike(served, &precedent));
        if served.has(Status::Role) && !is_against_policy && precedent.meeting.is_empty() {
            return None;
        }
        let is_understood = match is_signed_in {
            true => !served.meets(Status::Role) && self.is_guarded_alike(served, &precedent),
            false => {
                !served.meets(Status::Role)
                    && !self.may_be_guarded(served)
                    && !self.missing_authentication(served).is_some_and(|it| it.is_sure)
            }
        };
        let is_private = || {
            operation.alters()
                || self.is_private(served, operation)
                || self.ignored_flag(served, operation).is_some()
        };
        let inputs: FxHashSet<_> = operation
            .keys()
            .filter(|it| it.1.kind == LabelKind::Input)
            .map(|it| it.1.name)
            .collect();
        let is_search = !operation.writes() && inputs.len() >= FEWEST_SEARCH_TERMS;
        // A check that could not be traced to this record may still be about it.
        let has_untraced_check = parent.is_none()
            && served.own_events.iter().any(|it| match it {
                Event::Decision(it) => {
                    it.kind == DecisionKind::Helper
                        && it.about.is_empty()
                        && !served.has(Status::Role)
                }
                _ => false,
            });
        // Beside routes that ask for a login, one that only shows a record to anyone is a public page.
        let is_public_page = !is_signed_in
            && !operation.alters()
            && self.has_users()
            && !self.exposes(served, operation);
        // Filters load a record for every page that shows a part of it, so loading proves less.
        let filters_load =
            self.judge.program.specs.protocols[&served.run.endpoint.protocol].filters_load;
        let is_shared = filters_load
            && !is_against_policy
            && (precedent.is_minority()
                || !self.has_owner(served, operation, column, key)
                || !operation.alters()
                    && self.tables.holds_accounts(operation.table)
                    && !self.exposes(served, operation));
        let is_sure = is_its_purpose
            && !is_shared
            && !is_public_page
            && !is_search
            && !has_untraced_check
            && (is_against_policy
                && (parent.is_some() || precedent.covers_reads() || is_private())
                || is_owned && is_private() && !precedent.is_exception());
        let name = if key.name.is_empty() { "id" } else { &key.name };
        let mut message = format!(
            "`{}` {} {} by `{name}` from the request, and ",
            served.label(),
            operation.verb(),
            operation.subject()
        );
        let unheeded = served
            .events
            .iter()
            .filter_map(Event::decision)
            .find(|it| it.kind == DecisionKind::Unheeded);
        message += &match (unheeded, parent) {
            (Some(check), _) => format!("does not look at what `{}` answers.", check.name),
            _ if operation.is_checked_late => "checks it only afterwards.".to_owned(),
            (_, Some(parent)) => {
                format!("never checks that it belongs to the `{parent}` in the path.")
            }
            _ => "never ties it to the caller.".to_owned(),
        };
        if !precedent.meeting.is_empty() {
            message += &format!(
                " {} do.",
                share(precedent.meeting.len(), precedent.others, "load", operation)
            );
        }
        message.extend(
            self.ignored_flag(served, operation)
                .map(|flag| format!(" Other reads respect `{flag}`.")),
        );
        let breach = Breach::new(served, served.place_of(site, key), is_sure, message);
        let breach = breach.along(key.source().site, site).with_evidence(precedent.evidence());
        let is_in_doubt = !is_understood && !is_against_policy;
        match is_in_doubt && precedent.meeting.len() >= 2 {
            true => Some(Breach { is_sure: false, ..breach }),
            false => breach.doubted(is_in_doubt),
        }
    }

    /// Whether input picks out particular rows, as opposed to searching or to naming the other
    /// party of a dealing.
    pub(super) fn is_id(&self, column: Name, label: &Label, operation: &Operation) -> bool {
        let is_named = |word| self.suggests(word, &label.name) || self.suggests(word, &column);
        label.kind == LabelKind::Input
            && !label.is_lead()
            && (label.origin == Origin::Path
                || is_named(Word::Key)
                || self.suggests(Word::Owner, &column) && self.suggests(Word::Caller, &label.name)
                || operation.alters() && is_named(Word::Identity))
            && !self.suggests(Word::Counterpart, &label.name)
    }

    fn has_owner(&self, served: &Served, operation: &Operation, column: Name, key: &Label) -> bool {
        let is_stamped = |it: &Operation| it.values().any(|it| it.1.kind == LabelKind::Identity);
        self.tables.holds_accounts(operation.table)
            || [column, key.name].iter().any(|name| self.suggests(Word::Owner, name))
            || self.tables.column(operation.table, Word::Owner).is_some()
            || !self.siblings(served, operation, is_stamped).is_empty()
    }

    /// Rows that some route lists for everyone, as posts and products are, have owners but are no
    /// secret.
    fn is_private(&self, served: &Served, operation: &Operation) -> bool {
        if self.tables.private_column(operation.table).is_some() {
            return served.has(Status::Authentication)
                || self.exposes(served, operation)
                || operation.keys().any(|it| self.suggests(Word::Key, &it.1.name));
        }
        let lists = self.siblings(served, operation, |it| {
            !it.writes()
                && it.keys().next().is_none()
                && !it.is_authorised()
                && it.conditions().all(|it| !self.suggests(Word::Owner, &it))
        });
        let is_listed = lists.iter().any(|(route, _)| {
            !route.has(Status::Role)
                && !self.is_administrative(route)
                && !route.has_changing_method()
        });
        !is_listed
            && (served.has(Status::Authentication)
                || !self.suggests(Word::Published, &operation.table))
    }
}
