//! Conditions: which sides can run, and what each learns.

use lurcher_base::StepKind;
use lurcher_ir::{Const, Expr, ExprKind, Operator};

use crate::heap::{Paths, State};
use crate::interpret::{Flow, Left, Machine};
use crate::spec::Word;
use crate::value::{Facts, Implies, Label, Merge, Proof, Shape, Value};

/// The paths on which a condition is true, and those on which it is false.
type Sides = [Paths; 2];

/// A branch copies and joins every local variable. This many take about as long as one step.
const LOCALS_PER_STEP: usize = 100;

impl<'a> Machine<'a> {
    pub(super) fn choose(
        &mut self,
        condition: &'a Expr,
        then: impl FnOnce(&mut Self) -> Flow,
        otherwise: impl FnOnce(&mut Self) -> Flow,
    ) -> Flow {
        let [if_true, if_false] = self.split(condition)?;
        let mut ends = Paths::default();
        let result = self.resume(if_true).and_then(|_| then(self));
        self.heap.gather(&mut ends, result);
        let result = self.resume(if_false).and_then(|_| otherwise(self));
        self.heap.gather(&mut ends, result);
        self.resume(ends)
    }

    /// `and`, `or` and `??` used as values. `keeps` is the outcome on which the left operand is the
    /// result.
    pub(super) fn short_circuit(
        &mut self,
        operator: Operator,
        left: &'a Expr,
        right: &'a Expr,
    ) -> Flow {
        let keeps = operator != Operator::And;
        let value = self.eval(left)?;
        let null_only = operator == Operator::Coalesce;
        let [if_true, if_false] = self.test(left, value, null_only);
        let (mut ends, rest) = if keeps { (if_true, if_false) } else { (if_false, if_true) };
        if let (false, Some((_, kept))) = (keeps, &mut ends.0) {
            // A false value holds no text worth following.
            let others = kept
                .labels()
                .iter()
                .filter(|label| label.kind != crate::value::LabelKind::Input)
                .cloned()
                .collect();
            *kept = kept
                .clone()
                .with_labels(others)
                .map_labels(|label| label.traits.add(crate::value::Trait::Scalar));
        }
        let result = self.resume(rest).and_then(|_| self.eval(right));
        self.heap.gather(&mut ends, result);
        self.resume(ends)
    }

    fn split(&mut self, condition: &'a Expr) -> Flow<Sides> {
        let swapped = |[if_true, if_false]: Sides| [if_false, if_true];
        let is_null = |expr: &Expr| matches!(expr.kind, ExprKind::Const(Const::Null));
        match &condition.kind {
            ExprKind::Op(Operator::Not, operands) => self.split(&operands[0]).map(swapped),
            ExprKind::Op(operator @ (Operator::And | Operator::Or), operands) => {
                let orient =
                    |sides| if *operator == Operator::And { sides } else { swapped(sides) };
                let [goes_on, mut settled] = orient(self.split(&operands[0])?);
                let Ok([both, second]) =
                    self.resume(goes_on).and_then(|_| self.split(&operands[1])).map(orient)
                else {
                    return if settled.0.is_some() {
                        Ok(orient([Paths::default(), settled]))
                    } else {
                        Err(Left)
                    };
                };
                let is_negated = matches!(operands[0].kind, ExprKind::Op(Operator::Not, _));
                if let (Some((empty, tested)), Some((checked, _))) = (&mut settled.0, &second.0)
                    && is_negated == (*operator == Operator::Or)
                {
                    // In `x && !isAllowed(x)`, an empty `x` is as harmless as an allowed one.
                    let proved = |label: &Label| {
                        Facts::about([label.id()], checked.facts.proof_of_data(label))
                    };
                    empty.facts = tested
                        .labels()
                        .iter()
                        .map(proved)
                        .fold(empty.facts.clone(), |all, one| all.union(&one));
                }
                if let Some((state, value)) = second.0 {
                    self.heap.add_path(&mut settled, state, value);
                }
                Ok(orient([both, settled]))
            }
            ExprKind::Op(Operator::Equal | Operator::LooseEqual, operands)
                if is_null(&operands[1]) =>
            {
                let value = self.eval(&operands[0])?;
                Ok(swapped(self.test(&operands[0], value, true)))
            }
            _ => {
                let value = self.eval(condition)?;
                Ok(self.test(condition, value, false))
            }
        }
    }

    /// Takes the current state and splits it on a value's truth, or on its being other than null.
    fn test(&mut self, expr: &'a Expr, value: Value, null_only: bool) -> Sides {
        self.effort.steps += (self.heap.state.locals.len() / LOCALS_PER_STEP) as u32;
        let value = if null_only { value } else { self.as_setting(expr, value) };
        let implies = self.implications(&value, self.site(expr.span));
        if !null_only {
            self.note_unseen_test(expr, &value);
        }
        let local = match expr.kind {
            ExprKind::Var(var) if var.function == self.frame.function.id => Some(var.var.index()),
            _ => None,
        };
        // A private field keeps the outcome of a test until it is set again.
        let field = self.private_field(expr).filter(|_| !null_only);
        let verdict = |shape: &Shape| {
            if null_only { self.is_present(shape) } else { self.shape_truth(shape) }
        };
        let side = |outcome: bool| {
            if field.is_some() && implies.tested == Some(!outcome) {
                return None;
            }
            let kept = value.keeping(|shape| verdict(shape) != Some(!outcome))?;
            let narrowed = if null_only && !outcome { Shape::Null.into() } else { kept };
            // Only Go, with its errors, passes on a value whose truth is known and whose shape is
            // not.
            let tested = (self.semantics().returns_errors || implies != Implies::default())
                .then_some(outcome);
            Some(narrowed.with_implies(Implies { tested, ..implies.clone() }))
        };
        let path = |mut state: State, narrowed: Value, facts: &Facts| {
            if !facts.is_empty() {
                state.facts = state.facts.union(facts);
            }
            if let Some(slot @ Some(_)) = local.and_then(|local| state.locals.get_mut(local)) {
                *slot = Some(narrowed.clone());
            }
            Paths(Some((state, narrowed)))
        };
        let sides = (side(true), side(false));
        if let (Some((id, key)), (Some(yes), Some(no))) = (field, &sides) {
            let before = self.heap.state.clone();
            return [(yes, &implies.if_true), (no, &implies.if_false)].map(|(narrowed, facts)| {
                self.heap.state = before.clone();
                self.heap.object_mut(id).set(key, narrowed.clone());
                path(std::mem::take(&mut self.heap.state), narrowed.clone(), facts)
            });
        }
        let state = std::mem::take(&mut self.heap.state);
        match sides {
            (Some(yes), Some(no)) => {
                [path(state.clone(), yes, &implies.if_true), path(state, no, &implies.if_false)]
            }
            (Some(yes), None) => [path(state, yes, &implies.if_true), Paths::default()],
            (None, no) => [
                Paths::default(),
                no.map(|no| path(state, no, &implies.if_false)).unwrap_or_default(),
            ],
        }
    }

    /// The field of the request's own instance that an expression reads, if it has been set.
    fn private_field(
        &mut self,
        expr: &Expr,
    ) -> Option<(crate::value::ObjectId, crate::value::Key)> {
        let ExprKind::Field(holder, name) = &expr.kind else { return None };
        let key = Some(crate::value::Key::Name(*name)).filter(|key| key.is_private())?;
        let ExprKind::Var(holder) = holder.kind else { return None };
        let id = self.variable(holder).as_object()?;
        let object = self.heap.object(id);
        (object.is_request && object.get(key).is_some()).then_some((id, key))
    }

    /// A condition that is a call of a library which no spec knows may be a validator.
    fn note_unseen_test(&mut self, expr: &Expr, answer: &Value) {
        let (ExprKind::Call(call), false) = (&expr.kind, answer.labels().is_empty()) else {
            return;
        };
        let (ExprKind::Field(_, name) | ExprKind::Free(name, _)) = call.callee.kind else { return };
        if !self.suggests(Word::Verdict, name) {
            return;
        }
        let site = self.site(expr.span);
        for label in answer.labels().iter().filter(|label| label.trail.kind == StepKind::Assumed) {
            let given = label.derivations().next().and_then(|(step, _)| step.previous.clone());
            let given = given.map(|trail| Label { trail, assumptions: 0, ..label.clone() });
            self.note_test(given.as_slice(), Proof::validated(), site);
        }
    }

    /// Runs each alternative from the current state, and joins their ends.
    pub(in crate::interpret) fn each_of<T>(
        &mut self,
        choices: &[T],
        mut run: impl FnMut(&mut Self, &T) -> Flow,
    ) -> Flow {
        if let [only] = choices {
            return run(self, only);
        }
        let (start, mut ends) = (self.heap.state.clone(), Paths::default());
        for choice in choices {
            self.heap.state = start.clone();
            let result = run(self, choice);
            self.heap.gather(&mut ends, result);
        }
        self.resume(ends)
    }

    /// Runs something that may not happen, such as a callback. Its value, unless it never comes
    /// back.
    pub(in crate::interpret) fn perhaps(
        &mut self,
        run: impl FnOnce(&mut Self) -> Flow,
    ) -> Option<Value> {
        let mut skipped = (self.heap.state.clone(), Value::UNKNOWN);
        let result = run(self).ok();
        if result.is_some() {
            let state = std::mem::take(&mut self.heap.state);
            self.heap.absorb(&mut skipped, &(state, Value::UNKNOWN), Merge::Join);
        }
        self.heap.state = skipped.0;
        result
    }

    pub(in crate::interpret) fn resume(&mut self, paths: Paths) -> Flow {
        self.heap.resume(paths).ok_or(Left)
    }

    pub(super) fn is_present(&self, shape: &Shape) -> Option<bool> {
        match shape {
            Shape::Null => Some(false),
            // Text from a library, such as a missing parameter, may be null whatever its type says.
            Shape::Text(text) => text.truth().map(|_| true),
            Shape::Unknown | Shape::Scalar | Shape::Instance(_) | Shape::Library(_) => None,
            Shape::Object(id) => {
                let object = self.heap.object(*id);
                ((object.is_exact()
                    || object.is_request && matches!(object.kind, crate::value::Kind::Instance(_)))
                    && (object.kind != crate::value::Kind::Library
                        || !self.semantics().returns_errors))
                    .then_some(true)
            }
            _ => Some(true),
        }
    }

    pub(in crate::interpret) fn truth(&self, value: &Value) -> Option<bool> {
        unanimous(value.shapes().iter().map(|shape| self.shape_truth(shape)))
    }

    fn shape_truth(&self, shape: &Shape) -> Option<bool> {
        let Shape::Object(id) = shape else { return shape.truth() };
        let object = self.heap.object(*id);
        if !object.is_exact() || object.library.is_some() {
            None
        } else if object.is_collection() && self.semantics().empty_is_false {
            (!self.heap.is_shared(*id)).then_some(!object.fields.is_empty())
        } else {
            Some(true)
        }
    }
}

/// The one verdict that all share.
pub fn unanimous(verdicts: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    verdicts.into_iter().reduce(|a, b| a.filter(|_| a == b)).flatten()
}
