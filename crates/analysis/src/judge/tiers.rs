//! Tells the cases of a rule that are true and give no attacker anything. They become `info`.
//!
//! Invariant: each excuse is a fact about one case, and a rule names those that apply to it.

use lurcher_base::{Candidate, Name, Reach, Site};
use rustc_hash::FxHashMap;

use super::Judge;
use super::access::{Served, Tables};
use crate::handover::is_handed_on;
use crate::interpret::{Event, TaskResult};
use crate::spec::{Excuse, RuleId, Word};
use crate::value::Status;
use crate::value::{Derivation, Trail};
use crate::value::{Label, LabelKind, Origin};
use lurcher_ir::{Expr, ExprKind, Node};

/// A function of more statements does several things.
const LONGEST_HELPER: usize = 12;

pub(super) struct Tiers<'a> {
    judge: &'a Judge<'a>,
    routes: &'a [Served<'a>],
    /// By the address of its events.
    by_result: FxHashMap<(usize, &'a str, &'a str), &'a Served<'a>>,
    /// The routes that leave the input from a source in shared state.
    leavers: FxHashMap<Site, Vec<&'a Served<'a>>>,
    has_tenants: bool,
}

fn why(excuse: Excuse) -> &'static str {
    match excuse {
        Excuse::PlainError => "It is an error's message alone, with no stack trace or query.",
        Excuse::ForAdministrators => "Only the site's administrators see it.",
        Excuse::OwnFeature => {
            "Only the site's administrators give the value, and nothing stands before it, as in a setting or a console."
        }
        Excuse::OwnServer => {
            "Only the site's administrators give the address, to connect it to a service."
        }
        Excuse::BackToSender => "It leads back to the page that the visitor is on, or came from.",
        Excuse::OnlyWhenDebugging => "It is logged only at a level that is meant for debugging.",
        Excuse::NoCookieLogin => {
            "The service knows its callers by a header, which another site cannot borrow."
        }
        Excuse::Unsendable => "Another site cannot make a browser send such a request.",
        Excuse::OnlyProbes => "The call only tells whether a file is there.",
        Excuse::GuardsNothing => {
            "It only gives a random value its form, or its function deals in no password, token or signature."
        }
        Excuse::Optional => "It holds only where a setting asks for it.",
        Excuse::BesideStrongHash => {
            "It stands beside a strong hash, to read what was stored before that."
        }
        Excuse::HoldsNoCredential => "The cookie holds no session or token.",
        Excuse::DecidesNothing => {
            "The session keeps it under a name that says nothing of who the caller is."
        }
        Excuse::SendsNoLinks => "The service has no route that resets a password by a link.",
    }
}

impl<'a> Tiers<'a> {
    pub fn new(judge: &'a Judge<'a>, routes: &'a [Served<'a>], tables: &Tables) -> Self {
        let mut leavers = FxHashMap::<_, Vec<_>>::default();
        for served in routes {
            for event in served.events {
                if let Event::HandedOn(source) = event {
                    leavers.entry(*source).or_default().push(served);
                }
            }
        }
        let key = |it: &'a Served| {
            (it.events.as_ptr().addr(), &*it.run.endpoint.method, &*it.run.endpoint.path)
        };
        let by_result = routes.iter().map(|it| (key(it), it)).collect();
        Self { judge, routes, by_result, leavers, has_tenants: tables.has_tenants() }
    }

    pub fn route_of(&self, result: &'a TaskResult) -> Option<&'a Served<'a>> {
        let endpoint = &result.route.as_ref()?.endpoint;
        self.by_result
            .get(&(result.events.as_ptr().addr(), &endpoint.method, &endpoint.path))
            .copied()
    }

    /// Of the routes through which a label's input can be given, the most open.
    pub fn giver(&self, result: &'a TaskResult, label: &Label) -> Option<&'a Served<'a>> {
        if !is_handed_on(label) {
            return self.route_of(result);
        }
        let leavers = self.leavers.get(&label.source().site)?.iter().copied();
        leavers.min_by_key(|it| (self.is_for_operators(it), it.reach().barrier(), it.label()))
    }

    /// Where there are tenants, an administrator may be only a tenant's.
    fn is_for_operators(&self, served: &Served) -> bool {
        served.reach() == Reach::Operator || served.is_for_administrators && !self.has_tenants
    }

    pub fn of_flow(
        &self,
        rule: RuleId,
        sink: Site,
        label: &Label,
        giver: Option<&Served>,
    ) -> Option<&'static str> {
        let is_for_operators = giver.is_some_and(|it| self.is_for_operators(it));
        let holds = |excuse: &Excuse| match excuse {
            Excuse::PlainError => label.origin.is_empty() && label.name != "stack",
            Excuse::ForAdministrators => is_for_operators,
            Excuse::OwnFeature => is_for_operators && label.prefix.is_none(),
            Excuse::OwnServer => is_for_operators,
            Excuse::BackToSender => {
                let is_referrer = label.origin == Origin::Header
                    && !label.name.is_empty()
                    && is_set_by_page(label.name);
                (is_referrer || is_own_address(label)) && !is_handed_on(label)
            }
            Excuse::OnlyWhenDebugging => {
                self.judge.callee_at(sink).is_some_and(|it| self.judge.suggests(Word::Verbose, &it))
            }
            Excuse::Unsendable => {
                let is_set_by_script = label.origin == Origin::Cookie
                    || label.origin == Origin::Header && !is_set_by_page(label.name);
                let has_no_form = giver.is_some_and(|it| {
                    matches!(&*it.run.endpoint.method, "PUT" | "PATCH" | "DELETE")
                });
                let needs_token = label.origin == Origin::Body
                    && giver
                        .is_some_and(|it| it.run.endpoint.method == "POST" && it.has(Status::Csrf));
                // A form carries on the address that its page was opened with.
                let is_of_page = needs_token && rule.id() == "xss";
                label.kind == LabelKind::Input
                    && !is_handed_on(label)
                    && (is_set_by_script || has_no_form || is_of_page)
            }
            Excuse::OnlyProbes => {
                self.judge.callee_at(sink).is_some_and(|it| self.judge.suggests(Word::Probe, &it))
            }
            _ => self.holds_at(*excuse, sink),
        };
        self.judge.program.specs.traits(rule).excuses.iter().copied().find(holds).map(why)
    }

    /// Lowers a candidate that has no flow.
    pub fn grade(&self, candidate: &mut Candidate) {
        let snapshot = self.judge.program.snapshot();
        let Some(file) = snapshot.find(&candidate.location.file) else { return };
        let site = Site { file, span: snapshot[file].span_of(&candidate.location) };
        let specs = self.judge.program.specs;
        let Some(rule) = specs.rule_ids().find(|it| it.id() == candidate.rule) else { return };
        let excuses = &specs.traits(rule).excuses;
        if let Some(&excuse) = excuses.iter().find(|&&it| self.holds_at(it, site)) {
            candidate.lower_to_info(why(excuse));
        }
    }

    /// Whether a digest is of a password, a token or a key, or is a signature that its users also check.
    fn may_guard(&self, digest: Site) -> bool {
        let judge = self.judge;
        let Some(function) = judge.function_at(digest) else {
            return judge.code_suggests(Word::Guarded, digest);
        };
        // One that a service only makes, away from its routes, is in the form that its receiver asks for.
        if judge.suggests(Word::Signature, &function.name) {
            let is_beside_route = self.routes.iter().any(|it| it.name.file == digest.file);
            let mut functions = judge
                .with_importers(digest.file)
                .flat_map(|it| &judge.program.module(it).functions);
            let is_checked = functions.any(|it| judge.suggests(Word::Comparing, &it.name));
            return self.routes.is_empty() || is_beside_route || is_checked;
        }
        // In a long function, only its name and the digest's own arguments speak of it.
        let whole = Site { span: function.span, ..digest };
        let is_short = judge.wording_at(whole).lines().count() <= LONGEST_HELPER;
        let near = if is_short { whole } else { digest };
        let mut names = vec![function.name];
        judge.walk_around(digest, |node| match node {
            Node::Expr(Expr { kind: ExprKind::Var(var), span }) if near.span.contains(*span) => {
                names.push(
                    judge.program.module(digest.file)[var.function].variables[var.var.index()].name,
                )
            }
            _ => {}
        });
        judge.code_suggests(Word::Guarded, near)
            || names.iter().any(|it| judge.suggests(Word::Guarded, it))
    }

    fn holds_at(&self, excuse: Excuse, site: Site) -> bool {
        let judge = self.judge;
        let is_code = judge.program.has_code(site.file);
        match excuse {
            Excuse::GuardsNothing => {
                judge.code_suggests(Word::Fresh, site) || !self.may_guard(site)
            }
            Excuse::NoCookieLogin => {
                let near = || {
                    self.routes
                        .iter()
                        .filter(|it| judge.program.share_service(it.name.file, site.file))
                };
                let reads = |part: Origin| {
                    near().flat_map(Served::inputs).any(|(origin, name)| {
                        origin == part
                            && (part == Origin::Cookie || judge.suggests(Word::Credential, &name))
                    })
                };
                let has_session =
                    near().flat_map(|it| it.events).any(|it| matches!(it, Event::CookieSession));
                reads(Origin::Header) && !reads(Origin::Cookie) && !has_session
            }
            Excuse::Optional => judge.depends_on(Word::Switch, site),
            Excuse::BesideStrongHash => {
                let verifies = judge
                    .function_at(site)
                    .is_some_and(|it| judge.suggests(Word::Comparing, &it.name));
                let file =
                    || Site { span: judge.program.module(site.file).functions[0].span, ..site };
                judge.function_suggests(Word::SlowHash, site)
                    || verifies && judge.code_suggests(Word::SlowHash, file())
            }
            Excuse::HoldsNoCredential => {
                // Its first argument is its name.
                let name = judge
                    .calls_in(site)
                    .into_iter()
                    .find(|it| it.0 == site.span)
                    .and_then(|it| it.1.arguments.first());
                let name = name.and_then(|it| crate::wording::last_name(it.value()));
                is_code
                    && name.is_some_and(|it| {
                        ![Word::Guarded, Word::Standing, Word::Token, Word::Credential]
                            .into_iter()
                            .any(|word| judge.suggests(word, &it))
                    })
            }
            Excuse::DecidesNothing => !judge.code_suggests(Word::Standing, site),
            Excuse::SendsNoLinks => {
                let resets = |it: &Served| judge.suggests(Word::Reset, &it.run.endpoint.path);
                !self.routes.is_empty() && !self.routes.iter().any(resets)
            }
            Excuse::PlainError
            | Excuse::ForAdministrators
            | Excuse::OwnFeature
            | Excuse::OwnServer
            | Excuse::BackToSender
            | Excuse::Unsendable
            | Excuse::OnlyProbes
            | Excuse::OnlyWhenDebugging => false,
        }
    }
}

/// The one header whose text a page that links to a site can choose.
fn is_set_by_page(header: Name) -> bool {
    header.is_empty()
        || ["referer", "referrer", "http_referer"].iter().any(|it| header.eq_ignore_ascii_case(it))
}

/// Whether it is the address of the running page, or a start of that.
fn is_own_address(label: &Label) -> bool {
    let keeps_start = |step: &Trail| step.how == Derivation::Plain && step.key.is_none();
    label.origin == Origin::Page && label.assumptions == 0 && label.trail.steps().all(keeps_start)
}
