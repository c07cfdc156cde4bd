//! Control-flow shapes that several front ends share.

use lurcher_base::Span;
use lurcher_ir::{Expr, Label, Stmt};

/// `for (; condition; update) body`, from the labels of `Builder::begin_loop`. A `while` has no
/// update.
pub fn for_loop(
    (exit, next): (Label, Label),
    condition: Option<Expr>,
    update: Vec<Stmt>,
    body: Vec<Stmt>,
) -> Stmt {
    let test = condition.map(|condition| leave_unless(condition, exit));
    let round = test.into_iter().chain([Stmt::Block(next, body)]).chain(update).collect();
    Stmt::Block(exit, vec![Stmt::Loop(round)])
}

/// `do body while (condition)`.
pub fn do_loop(labels: (Label, Label), body: Vec<Stmt>, condition: Expr) -> Stmt {
    for_loop(labels, None, vec![leave_unless(condition, labels.0)], body)
}

/// Runs a body for each element. `key` and `item` are places.
pub fn each_loop(
    (exit, next): (Label, Label),
    over: Expr,
    key: Option<Expr>,
    item: Option<Expr>,
    body: Vec<Stmt>,
) -> Stmt {
    let each = lurcher_ir::Each { over, key, item, body: vec![Stmt::Block(next, body)] };
    Stmt::Block(exit, vec![Stmt::Each(Box::new(each))])
}

/// `if (condition) then`, with no `else`.
pub fn only_if(condition: Expr, then: Vec<Stmt>) -> Stmt {
    Stmt::If { condition, then, otherwise: Vec::new() }
}

/// Statements that may run, and need not.
pub fn perhaps(then: Vec<Stmt>, span: Span) -> Stmt {
    only_if(super::sugar::unknown(span), then)
}

/// One of several branches in a block that ends at `exit`, of which only the first that holds runs.
pub fn exclusive_branch(condition: Expr, mut body: Vec<Stmt>, exit: Label) -> Stmt {
    body.extend((!leaves(&body)).then_some(Stmt::Break(exit)));
    only_if(condition, body)
}

fn leave_unless(condition: Expr, exit: Label) -> Stmt {
    Stmt::If { condition, then: Vec::new(), otherwise: vec![Stmt::Break(exit)] }
}

/// Each arm that runs on nests the IR deeper. Code written by hand has a handful.
const MAX_FALL_THROUGH: usize = 50;

/// One arm of a `switch`.
pub struct Arm {
    /// Any one of them selects the arm.
    pub conditions: Vec<Expr>,
    /// Selected when no arm's condition holds, wherever it stands.
    pub is_default: bool,
    /// Runs on into the next arm's unless it leaves.
    pub body: Vec<Stmt>,
}

/// A C-style `switch`, left by breaking to `exit`. `label` makes fresh labels.
///
/// An arm that another can run into follows a block that its tests leave. Any other arm sits in its
/// own `if`, so the nesting grows only with fall-through.
pub fn switch(exit: Label, arms: Vec<Arm>, mut label: impl FnMut() -> Label) -> Stmt {
    let arms = merge_empty(arms);
    if arms.iter().filter(|arm| !leaves(&arm.body)).count() > MAX_FALL_THROUGH {
        return flat_switch(exit, arms);
    }
    let mut tests = Vec::new();
    let mut chained: Vec<(Label, Vec<Stmt>)> = Vec::new();
    let mut unmatched = exit;
    let mut is_run_into = false;
    for Arm { conditions, is_default, body } in arms {
        let runs_on = !leaves(&body);
        if is_run_into || runs_on || is_default {
            let start = label();
            tests.extend(
                any_of(conditions).map(|condition| only_if(condition, vec![Stmt::Break(start)])),
            );
            chained.push((start, body));
            if is_default {
                unmatched = start;
            }
        } else {
            tests.extend(any_of(conditions).map(|condition| only_if(condition, body)));
        }
        is_run_into = runs_on;
    }
    tests.push(Stmt::Break(unmatched));
    let nest = |before, (start, body): (Label, Vec<Stmt>)| {
        [Stmt::Block(start, before)].into_iter().chain(body).collect()
    };
    Stmt::Block(exit, chained.into_iter().fold(tests, nest))
}

/// Lets any arm run, in order: we accept false alarms here to keep the nesting shallow.
fn flat_switch(exit: Label, arms: Vec<Arm>) -> Stmt {
    let guarded = |arm: Arm| {
        let span = arm.conditions.first().map_or_else(Default::default, |condition| condition.span);
        only_if(Expr::unknown(arm.conditions, span), arm.body)
    };
    Stmt::Block(exit, arms.into_iter().map(guarded).collect())
}

/// Joins conditions with `Or`, as a balanced tree so that a long list does not nest deeply.
pub fn any_of(mut conditions: Vec<Expr>) -> Option<Expr> {
    if conditions.len() < 2 {
        return conditions.pop();
    }
    let right = any_of(conditions.split_off(conditions.len() / 2))?;
    let left = any_of(conditions)?;
    let span = left.span.to(right.span);
    Some(Expr::op(lurcher_ir::Operator::Or, vec![left, right], span))
}

/// Gives the conditions of arms without statements to the arm that they run into.
fn merge_empty(arms: Vec<Arm>) -> Vec<Arm> {
    let mut merged: Vec<Arm> = Vec::with_capacity(arms.len());
    for mut arm in arms {
        match merged.last_mut() {
            Some(last) if last.body.is_empty() => {
                last.conditions.append(&mut arm.conditions);
                last.is_default |= arm.is_default;
                last.body = arm.body;
            }
            _ => merged.push(arm),
        }
    }
    merged
}

/// Whether the last statement plainly leaves.
pub fn leaves(body: &[Stmt]) -> bool {
    matches!(body.last(), Some(Stmt::Break(_) | Stmt::Return(..) | Stmt::Throw(_)))
}
