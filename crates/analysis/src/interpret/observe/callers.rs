//! Who is calling: tests of an identity, credentials that earn one, and what is tied to it.

use lurcher_base::{Name, Site};

use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Event, Machine};
use crate::spec::Word;
use crate::value::{
    DataId, Facts, Implies, Label, LabelKind, Origin, Shape, Status, Statuses, Trait, Value,
};

/// The identity that a credential or another identity leads to.
pub(super) fn identity_from(id: DataId, site: Site) -> Label {
    Label::new(LabelKind::Identity, name!(""), id.derive(LabelKind::Identity), site)
}

impl<'a> Machine<'a> {
    pub(super) fn trust_declared_header(&self, label: &mut Label) {
        // Some frameworks spell `X-User` as `HTTP_X_USER`.
        let plain = |name: &str| name.trim_start_matches("HTTP_").replace('_', "-");
        let is_declared = |header: &String| plain(header).eq_ignore_ascii_case(&plain(&label.name));
        if label.origin == Origin::Header
            && self.options.access.identity_headers.iter().any(is_declared)
        {
            label.kind = LabelKind::Identity;
        }
    }

    /// A token or key that the request presents.
    pub(super) fn is_credential(&mut self, label: &Label) -> bool {
        label.kind == LabelKind::Input
            && self.suggests(Word::Credential, label.name)
            && !self.suggests(Word::Forgery, label.name)
    }

    /// A cookie or header that names a user or a role outright.
    fn is_claim(&mut self, label: &Label) -> bool {
        label.is_in_envelope()
            && !label.traits.has(Trait::Protected)
            && (self.suggests(Word::Identity, label.name) || self.suggests(Word::Rank, label.name))
    }

    /// Whether code uses the label as its caller. Believing a claim is one flaw, and is reported as
    /// such, so the claim then counts as an identity for every other rule.
    pub(super) fn acts_as_caller(&mut self, label: &Label, site: Site) -> bool {
        let is_claim = self.is_claim(label);
        self.activation
            .events
            .extend(is_claim.then(|| Event::Claim { label: label.clone(), site }));
        is_claim || label.kind == LabelKind::Identity
    }

    /// A session also holds baskets and preferences, which anyone may have.
    fn names_caller(&mut self, label: &Label, part: Name) -> bool {
        label.origin != Origin::Session
            || [Word::Subject, Word::Privilege, Word::Anonymous]
                .into_iter()
                .any(|it| self.suggests(it, part))
    }

    /// Testing a part of the caller's identity authenticates, and testing a privilege checks a
    /// role.
    fn identity_tested(&mut self, part: Name, site: Site) -> Facts {
        let status = if self.suggests(Word::Privilege, part) {
            Status::Role
        } else {
            Status::Authentication
        };
        // A page that adapts to its reader refuses nobody.
        if !self.is_in_template() {
            self.activation.events.push(Event::Guard { status, name: name!(""), site });
        }
        let is_operator = self.suggests(Word::Operator, part);
        Facts::status(if is_operator { Status::Operator } else { status })
    }

    /// A labelled value is tested for truth.
    pub(in crate::interpret) fn observe_test(
        &mut self,
        label: &Label,
        implies: &mut Implies,
        site: Site,
    ) {
        if self.acts_as_caller(label, site) && self.names_caller(label, label.name) {
            let facts = self.identity_tested(label.name, site);
            let is_denial = self.suggests(Word::Anonymous, label.name);
            let side = if is_denial { &mut implies.if_false } else { &mut implies.if_true };
            *side = side.union(&facts);
        }
    }

    /// Returns an outcome of the comparison, and what it proves.
    pub(super) fn caller_compared(
        &mut self,
        label: &Label,
        other: &Value,
        site: Site,
    ) -> (bool, Facts) {
        let constant = other.as_str().map(Name::from);
        let mut names = |word| constant.filter(|&text| self.suggests(word, text));
        let (privilege, denial, placeholder) =
            (names(Word::Privilege), names(Word::Anonymous), names(Word::Filler));
        let (is_admin, is_local) = (names(Word::Admin).is_some(), names(Word::Loopback).is_some());
        if is_local && label.origin == Origin::Header && self.suggests(Word::Forwarded, label.name)
        {
            self.activation.events.push(Event::Claim { label: label.clone(), site });
        }
        if label.kind == LabelKind::Input && !self.is_claim(label) {
            let is_rank = self.suggests(Word::Rank, label.name)
                && other.shapes().iter().all(Shape::is_constant);
            if is_rank
                || is_admin && (label.is_in_envelope() || self.suggests(Word::Caller, label.name))
            {
                self.activation.events.push(Event::Claim { label: label.clone(), site });
            }
        }
        if self.acts_as_caller(label, site) {
            // An application with no roles often makes its first account the administrator.
            if other.as_int() == Some(1)
                && (label.name == "id" || self.suggests(Word::Caller, label.name))
            {
                return (true, self.identity_tested(name!("admin"), site));
            }
            self.tie(other.labels());
            let part =
                privilege.or(constant.filter(|_| label.name.is_empty())).unwrap_or(label.name);
            let is_guard = self.names_caller(label, part) || !other.labels().is_empty();
            // Equality with an empty value is a test of truth, turned round. A rank may be zero.
            let is_empty = other.labels().is_empty()
                && self.truth(other) == Some(false)
                && !(matches!(other.single(), Some(Shape::Int(_)))
                    && self.suggests(Word::Privilege, part));
            return (
                if is_empty { self.suggests(Word::Anonymous, part) } else { denial.is_none() },
                if is_guard { self.identity_tested(part, site) } else { Facts::default() },
            );
        }
        let is_known_to_server = other.labels().iter().all(|it| it.kind != LabelKind::Input)
            || other
                .labels()
                .iter()
                .any(|it| it.traits.has(Trait::Protected) || it.kind == LabelKind::Stored);
        if is_known_to_server && placeholder.is_none() && self.is_credential(label) {
            self.tie(other.labels());
            let is_shared = !other.has(LabelKind::Stored)
                && !other.has(LabelKind::Identity)
                && !other.is_null();
            self.activation.events.extend(is_shared.then_some(Event::SharedKey));
            return (true, self.identity_tested(name!(""), site));
        }
        (true, Facts::default())
    }

    /// A text, or a value of unknown form, is asked whether it holds a key.
    pub(in crate::interpret) fn observe_key_test(
        &mut self,
        container: &Value,
        key: &Value,
        site: Site,
    ) -> Facts {
        let (Some(name), Some(whole)) =
            (key.as_str(), container.labels().iter().find(|it| Label::is_in_envelope(it)))
        else {
            return Facts::default();
        };
        let mut part = whole.clone();
        part.select(name.into(), site);
        if self.acts_as_caller(&part, site) {
            self.identity_tested(part.name, site)
        } else {
            Facts::default()
        }
    }

    /// `Order.owner == user` in a query is a condition that still says whose rows it chooses.
    pub(in crate::interpret) fn caller_in_condition(
        &self,
        left: &Value,
        right: &Value,
    ) -> Vec<Label> {
        let is_column = |value: &Value| {
            value.labels().is_empty() && !value.shapes().iter().any(Shape::is_constant)
        };
        let compared =
            [(left, right), (right, left)].into_iter().filter(|(column, _)| is_column(column));
        let mut labels: Vec<Label> =
            compared.flat_map(|(_, value)| value.labels()).cloned().collect();
        labels.retain(|label| label.kind == LabelKind::Identity);
        labels.iter_mut().for_each(|label| label.traits.add(Trait::Scalar));
        labels
    }

    fn tie<'l>(&mut self, labels: impl IntoIterator<Item = &'l Label>) {
        let ids = labels.into_iter().filter_map(|label| match label.kind {
            LabelKind::Stored => Some(label.source().id),
            LabelKind::Input => Some(label.id()),
            _ => None,
        });
        self.activation.events.extend(ids.map(Event::Tie));
    }

    /// A call that is named like a check, and is handed both the caller and other data, ties the
    /// two.
    pub(in crate::interpret) fn observe_call(&mut self, name: Name, call: &Invocation<'a>) {
        let labels = || call.arguments().chain(&call.receiver).flat_map(Value::labels);
        if labels().any(|label| label.kind == LabelKind::Identity)
            && self.suggests(Word::Check, name)
        {
            self.tie(labels());
        }
    }

    /// A call that no spec describes has passed these labels on. Its name is all that says what it
    /// does.
    pub(in crate::interpret) fn observe_unknown_call(
        &mut self,
        name: &str,
        call: &Invocation<'a>,
        labels: &mut Vec<Label>,
    ) {
        if !labels.iter().any(|label| matches!(label.kind, LabelKind::Identity | LabelKind::Input))
        {
            return;
        }
        let name = Name::from(name);
        self.observe_call(name, call);
        if self.suggests(Word::Privilege, name) || self.suggests(Word::Anonymous, name) {
            labels
                .iter_mut()
                .filter(|label| label.kind == LabelKind::Identity)
                .for_each(|label| label.name = name);
        }
        if self.suggests(Word::Verification, name)
            && let Some(credential) =
                call.arguments().flat_map(Value::labels).find(|it| self.is_credential(it))
        {
            labels.push(identity_from(credential.id(), call.site));
        }
    }

    /// Middleware has run since an event. Checks that hold after it are known by its name; one that
    /// looks at the caller and refuses only sometimes is of unknown strength.
    pub(in crate::interpret) fn observe_link(
        &mut self,
        first_event: usize,
        earlier: Statuses,
        name: Name,
        may_refuse: bool,
        site: Site,
    ) {
        let (specs, facts) = (self.program.specs, &self.heap.state.facts);
        let (mut looks_at_caller, mut looks_for_token) = (false, false);
        // A check of a CSRF token reads the session too, so only a test before it shows more.
        let (is_known, mut is_tested_first) = (facts.has(Status::Authentication), false);
        for event in &mut self.activation.events[first_event..] {
            match event {
                Event::Guard { status, .. } if earlier.has(*status) => {}
                Event::Guard { status, name: own, site: at } if facts.has(*status) => {
                    (*own, *at) = (if name.is_empty() { "middleware".into() } else { name }, site);
                }
                Event::Guard { status: Status::Authentication, .. } => {
                    looks_at_caller = true;
                    is_tested_first |= !looks_for_token;
                }
                Event::Input { name, .. } if specs.suggests(Word::Forgery, name) => {
                    looks_for_token = true
                }
                Event::Input { name, .. } => {
                    looks_at_caller |= specs.suggests(Word::Credential, name)
                }
                _ => {}
            }
        }
        if may_refuse && looks_for_token {
            self.grant(Status::Csrf, name, site);
        }
        // An administrator is often known by a group's number, which no word shows.
        let may_ask_rank = !earlier.has(Status::Role)
            && !self.heap.state.facts.has(Status::Role)
            && specs.suggests(Word::Administration, &name);
        let may_ask_login = looks_at_caller && (!looks_for_token || is_tested_first) && !is_known;
        let own_name = name.rsplit('.').next().unwrap_or_default();
        let may_ask_key = !is_known
            && !specs.suggests(Word::Forgery, own_name)
            && [Word::Check, Word::Guarded].into_iter().all(|it| specs.suggests(it, own_name));
        if may_refuse && (may_ask_login || may_ask_rank || may_ask_key && !looks_for_token) {
            self.grant(Status::Unresolved, name, site);
        }
        if may_refuse && specs.suggests(Word::Policy, own_name) {
            self.tie_loaded_records(first_event);
        }
    }

    /// A filter that asks a policy, and can refuse, answers for what the filters before it loaded.
    fn tie_loaded_records(&mut self, first_event: usize) {
        let earlier = self.activation.events[..first_event].iter().filter_map(Event::access);
        let ties = Vec::from_iter(earlier.map(|it| Event::Tie(it.record)));
        self.activation.events.extend(ties);
    }

    /// Whether code has looked at the caller since an event, and where if it made a test.
    pub(in crate::interpret) fn look_at_caller(
        &self,
        first_event: usize,
        earlier: Statuses,
    ) -> Option<Option<Site>> {
        let specs = self.program.specs;
        let looks = self.activation.events[first_event..].iter().filter_map(|event| match *event {
            Event::Guard { status: Status::Authentication | Status::Role, site, .. } => {
                Some(Some(site))
            }
            Event::Input { name, .. }
                if specs.suggests(Word::Credential, &name)
                    && !specs.suggests(Word::Forgery, &name) =>
            {
                Some(None)
            }
            _ => None,
        });
        looks.filter(|_| !earlier.has(Status::Authentication)).max_by_key(Option::is_some)
    }

    /// A call that turns input into an identity has verified it, or else has not returned. Where it
    /// returns an error instead, its spec says which outcome counts.
    pub(in crate::interpret) fn observe_source(&mut self, label: &Label, call: &Invocation<'a>) {
        if label.kind == LabelKind::Identity
            && call.arguments().any(|it| it.has(LabelKind::Input))
            && label.origin != Origin::Session
            && !self.semantics().returns_errors
        {
            self.grant(Status::Authentication, name!(""), call.site);
        }
    }
}
