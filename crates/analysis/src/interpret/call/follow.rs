//! Decides how a call of a project function is followed: in place, through a summary, or not at
//! all.
//!
//! Invariant: the decision rests only on the call and on the running `Effort`, never on what others
//! have cost.

use super::invoke::Invocation;
use crate::heap::{Content, Detail};
use crate::interpret::{Flow, Machine};
use crate::summary::Tier;
use crate::value::{Closure, Label, Shape, Value};

/// A function of no more expressions than this is cheaper to run than to look up, to this depth.
const SMALL: u32 = 24;
const MAX_INLINED: u8 = 2;

/// Following input into a function is costly if one run takes this many steps, and all its runs the
/// next many.
const COSTLY_RUN: u32 = 150;
const COSTLY_TOTAL: u32 = 1_500;
/// Past this many, its calls share outlines.
const OUTLINED_TOTAL: u32 = 3_000;
/// A route that has taken this many steps treats one costly run as enough.
const LONG_ROUTE: u32 = 15_000;
/// Calls this deep are into layers that routes share. A task that has taken fewer steps runs them
/// in place anyway.
const SHARED_DEPTH: usize = 3;
const SHORT_TASK: u32 = 1_000;
/// A caller pays this share of a summary's steps, which ends its search through many costly
/// callees.
const CHARGED_SHARE: u32 = 8;

/// The steps that a call with no input shares with all that it calls. It can only return something
/// of interest, and its callee is analysed by itself in any case. This is enough for a route's
/// helper to read the session, query a table and check the result.
const HELPER_ALLOWANCE: u32 = 1_000;
/// Enough to see through factories and accessors, deep or late in a route.
const SMALL_ALLOWANCE: u32 = 150;
/// The same outside routes, where such calls are followed only for this many steps in all.
const UNREACHED_ALLOWANCE: u32 = 60;
const UNREACHED_STEPS: u32 = 3_000;
/// In a route, such a call is run again with its constants if its outline took no more steps than
/// this.
const CHEAP_OUTLINE: u32 = 300;

/// Input that is a value itself, as opposed to an object that holds some.
fn is_bare_input(value: &Value) -> bool {
    let is_object = |shape: &Shape| matches!(shape, Shape::Object(_) | Shape::Instance(_));
    value.labels().iter().any(Label::is_worth_following) && !value.shapes().iter().any(is_object)
}

impl<'a> Machine<'a> {
    pub(super) fn follow(&mut self, closure: Closure, call: &Invocation<'a>) -> Flow {
        if self.in_setup() {
            return self.follow_in_setup(closure, call);
        }
        let function = closure.function;
        self.activation.notes.calls.push((function, self.frame.function));
        // A callback is written where it is used, and so has one context.
        let is_callback = self.program.function(function).name.is_empty()
            && self.activation.made.contains(&function);

        if self.leads_to_handler(closure, call) {
            return self.run_layer(closure, call);
        } else if self.effort.is_endless() && !call.by_framework && !call.in_place {
            return Ok(self.unfollowed(closure, true, call));
        } else if call.in_place || is_callback {
            return self.execute(closure, call);
        }
        let effort = &mut self.effort;
        if !effort.is_spent()
            && effort.inlined < MAX_INLINED
            && self.program.size(function) <= SMALL
        {
            effort.inlined += 1;
            let result = self.execute(closure, call);
            self.effort.inlined -= 1;
            return result;
        }

        if call.by_framework && self.effort.tier < Tier::Middleware {
            // Most routes share their middleware, and bring it the same request.
            let found = self.summary(closure, call, Detail::Exact, Tier::Middleware, None);
            self.apply(found, closure, call)
        } else if !call.by_framework && !self.brings_input(closure, call) {
            self.follow_briefly(closure, call, false)
        } else if self.effort.is_sprawling() && !call.arguments().any(is_bare_input) {
            self.follow_briefly(closure, call, true)
        } else {
            let until = self.effort.until.take();
            let result = self.follow_input(closure, call);
            self.effort.until = until;
            result
        }
    }

    /// Whether the callee can reach input, or the request itself, through its operands or what it
    /// captures.
    pub(in crate::interpret) fn brings_input(
        &self,
        closure: Closure,
        call: &Invocation<'a>,
    ) -> bool {
        self.heap.content(call.receiver.iter().chain(call.arguments()), closure.scope)
            == Content::Input
    }

    /// Input is followed in place, into each function until that has proved costly. Its further
    /// calls are then made alike, more so the more they cost, so that they share summaries.
    fn follow_input(&mut self, closure: Closure, call: &Invocation<'a>) -> Flow {
        let (steps, cost) = (self.effort.steps, self.effort.cost_of(closure.function));
        let is_costly =
            cost.longest >= COSTLY_RUN && (cost.total > COSTLY_TOTAL || steps > LONG_ROUTE);
        let is_shared = self.effort.stack.len() >= SHARED_DEPTH
            && match self.effort.tier {
                Tier::Task | Tier::Unreached => steps > SHORT_TASK,
                Tier::Middleware | Tier::Plain => true,
                Tier::Costly | Tier::Innermost => false,
            };
        let Some(tier) = self.effort.tier.for_costly_calls().filter(|_| is_costly || is_shared)
        else {
            let result = self.execute(closure, call);
            self.effort.charge(closure.function, self.effort.steps - steps);
            return result;
        };
        if self.effort.stack.contains(&closure.function) {
            return Ok(self.unfollowed(closure, false, call));
        }
        let detail = if cost.total > OUTLINED_TOTAL || steps > LONG_ROUTE {
            Detail::Outline
        } else {
            Detail::Coarse
        };
        let tier = if steps > LONG_ROUTE { Tier::Innermost } else { tier };
        let found = self.summary(closure, call, detail, tier, None);
        self.effort.charge(closure.function, found.summary.cost);
        self.effort.steps += found.summary.cost / CHARGED_SHARE;
        self.apply(found, closure, call)
    }

    /// The callee and all that it calls share one allowance of steps.
    fn follow_briefly(&mut self, closure: Closure, call: &Invocation<'a>, has_input: bool) -> Flow {
        let (is_served, effort) = (self.routing.request.is_some(), &mut self.effort);
        if effort.is_spent() || !is_served && effort.steps > UNREACHED_STEPS {
            effort.shortcuts += 1;
            return Ok(self.unfollowed(closure, has_input, call));
        } else if effort.until.is_some() {
            return self.execute(closure, call);
        }
        let allowance = match is_served {
            true if effort.stack.len() <= SHARED_DEPTH && effort.steps < LONG_ROUTE => {
                HELPER_ALLOWANCE
            }
            true => SMALL_ALLOWANCE,
            false => UNREACHED_ALLOWANCE,
        };
        if effort.tier >= Tier::Plain {
            effort.until = Some(effort.steps + allowance);
            let result = self.execute(closure, call);
            self.effort.until = None;
            return result;
        }
        // An outline leaves out the stored data inside records, which is what a page prints.
        let prints_records = (self.program.semantics(closure.function.file).is_template()
            || self.program.function(closure.function).name == lurcher_ir::Function::SCRIPT)
            && self.heap.content(call.receiver.iter().chain(call.arguments()), closure.scope)
                != Content::Plain;
        let detail = if prints_records { Detail::Exact } else { Detail::Outline };
        let mut found = self.summary(closure, call, detail, Tier::Plain, Some(allowance));
        if is_served && found.is_blurred && found.summary.cost <= CHEAP_OUTLINE {
            self.activation.trials.push(found.summary.footprint.clone());
            found = self.summary(closure, call, Detail::Exact, Tier::Plain, Some(allowance));
        }
        self.apply(found, closure, call)
    }
}
