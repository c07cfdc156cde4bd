//! Whether a check that a handler makes, itself or in a helper, keeps callers out or only looks at
//! them.

use lurcher_base::{Site, Span};
use lurcher_ir::{Node, Stmt, walk};

use super::{Operation, Served};
use crate::interpret::{Access, Event};
use crate::judge::Judge;
use crate::spec::Word;
use crate::value::{LabelKind, Status};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strength {
    /// Nothing shows that anyone is turned away.
    None,
    /// Some callers may be, but the handler also goes on without it.
    Doubtful,
    Enforced,
}

/// The statement with which a body ends, if nothing can skip it.
fn last_statement(body: &[Stmt]) -> Option<Span> {
    match body.last()? {
        Stmt::Eval(expr) => Some(expr.span),
        Stmt::Try(it) if it.catches.is_empty() => last_statement(&it.body),
        _ => None,
    }
}

impl Judge<'_> {
    /// `later` holds the events that follow the check.
    pub(super) fn strength(
        &self,
        served: &Served,
        status: Status,
        site: Site,
        later: &[Event],
    ) -> Strength {
        if !matches!(status, Status::Authentication | Status::Role) {
            return Strength::Enforced;
        }
        let is_past = |operation: &Operation| operation.main().facts.has(status);
        let is_asked_for = |operation: &&Operation| {
            self.is_substantial_write(operation)
                && operation
                    .keys()
                    .chain(operation.values())
                    .any(|it| it.1.kind == LabelKind::Input)
        };
        let mut asked_for = served.operations.iter().filter(is_asked_for);
        let is_own = served.code.contains(site);
        let can_refuse = || match is_own {
            true => self.function_suggests(Word::Refusal, served.name),
            false => [served.name, site]
                .into_iter()
                .any(|site| self.function_suggests(Word::Denial, site)),
        };
        // What a caller can write without it shows that it turns nobody away.
        if !asked_for.clone().all(is_past)
            || !served.operations.iter().any(is_past) && !can_refuse()
        {
            return Strength::None;
        }
        let is_work = |it: &&Access| {
            !it.is_callers && !self.suggests(Word::Journal, &super::table_key(&it.table))
        };
        let (past, beside): (Vec<_>, Vec<_>) = later
            .iter()
            .filter_map(Event::access)
            .filter(is_work)
            .partition(|it| it.facts.has(status));
        let denies = || self.function_suggests(Word::Denial, site);
        // A test that comes after the handler's writes may only choose the answer.
        let is_done_without =
            |it: &Operation| self.is_substantial_write(it) && !it.is_callers() && !is_past(it);
        let is_late = served.operations.iter().any(is_done_without);
        let is_enforced = !is_late
            && beside.is_empty()
            && (!self.answers_without(served, status)
                || asked_for.next().is_some()
                || !is_own && !past.is_empty() && denies());
        match () {
            () if is_enforced => Strength::Enforced,
            () if !past.is_empty() || !is_own && denies() => Strength::Doubtful,
            () => Strength::None,
        }
    }

    /// Whether the handler's last answer, which is its usual one, is given to a caller who lacks a
    /// status.
    fn answers_without(&self, served: &Served, status: Status) -> bool {
        let body = &self.program.function(served.run.endpoint.function).body;
        let mut in_catches = Vec::new();
        walk(body, &mut |node| {
            if let Node::Stmt(Stmt::Try(it)) = node {
                for catch in &it.catches {
                    walk(&catch.body, &mut |node| {
                        if let Node::Stmt(Stmt::Return(value, span)) = node {
                            in_catches.extend([value.span, *span]);
                        }
                    });
                }
            }
        });
        let answers = served.own_events.iter().filter_map(|event| match *event {
            Event::Answer { site, statuses }
                if site.is_none_or(|it| !in_catches.contains(&it.span)) =>
            {
                Some((site, statuses))
            }
            _ => None,
        });
        let Some((last, _)) = answers.clone().next_back() else { return false };
        let place = last.or(last_statement(body).map(|span| Site { span, ..served.code }));
        answers.filter(|it| it.0 == last).any(|(_, statuses)| !statuses.has(status))
            && place.is_some_and(|site| !self.code_suggests(Word::Denial, site))
    }
}
