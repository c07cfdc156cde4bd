//! The code that decides whether a caller may do something: helpers, comparisons and refusals.

use std::sync::Arc;

use lurcher_base::{Name, Site};
use lurcher_ir::{Expr, ExprKind, Node, Operator, Stmt};

use crate::heap::Question;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::{Decision, DecisionKind, Event, Flow, LOOSE_PATH_TEST, Machine};
use crate::spec::{AccessMode, Word};
use crate::value::{Label, LabelKind, Origin, Shape, Value};
use crate::wording::{last_name, wording_of_block};
use lurcher_ir::Argument;

/// A branch that does more than this before it leaves is work, and no refusal.
const LONGEST_REFUSAL: usize = 4;

fn is_refusal(branch: &[Stmt]) -> bool {
    branch.len() <= LONGEST_REFUSAL && !branch.is_empty()
}

impl<'a> Machine<'a> {
    fn decide(
        &mut self,
        kind: DecisionKind,
        name: Name,
        terms: Name,
        about: Vec<Label>,
        site: Site,
    ) {
        let decision = Decision { site, kind, name, terms, about };
        self.activation.events.push(Event::Decision(Arc::new(decision)));
    }

    /// A call of a function, whether or not it will be followed.
    pub(in crate::interpret) fn observe_helper(&mut self, name: Name, call: &Invocation<'a>) {
        if self.in_setup() || !self.suggests(Word::Authorisation, name) || self.is_in_template() {
            return;
        }
        let mut about = self.heap.deep_labels(call.arguments());
        about.extend(call.receiver.iter().flat_map(Value::labels).cloned());
        about.retain(|label| matches!(label.kind, LabelKind::Input | LabelKind::Stored));
        let term = |argument: &Value| match argument.single()? {
            Shape::Text(text) => text.exact().map(str::to_owned),
            Shape::Library(constant) if !constant.path.contains("()") => {
                constant.path.rsplit('.').next().map(str::to_owned)
            }
            _ => None,
        };
        let terms = Vec::from_iter(call.arguments().filter_map(term)).join(" ");
        self.decide(DecisionKind::Helper, name, terms.as_str().into(), about, call.site);
    }

    /// A record's key is compared with something that is no constant, so the code asks whose it is.
    pub(super) fn observe_owner_test(&mut self, label: &Label, other: &Value, site: Site) {
        let is_key = |machine: &mut Self| {
            [Word::Key, Word::Owner].into_iter().any(|word| machine.suggests(word, label.name))
        };
        let is_about_whom = match label.kind {
            LabelKind::Stored => {
                !other.shapes().iter().all(Shape::is_constant) && !self.chose(other, label)
            }
            LabelKind::Input => other.has(LabelKind::Identity),
            _ => false,
        };
        if is_about_whom && is_key(self) && !self.is_in_template() {
            self.decide(DecisionKind::Comparison, label.name, name!(""), vec![label.clone()], site);
        }
    }

    /// Whether a value is only the input that was just sought in this column, so that comparing the
    /// two asks whether the record was found.
    fn chose(&self, value: &Value, column: &Label) -> bool {
        let [input] = value.labels() else { return false };
        let accesses = self.activation.events.iter().rev().filter_map(Event::access);
        let mut keys = accesses.filter(|it| it.table == column.origin).flat_map(|it| &it.keys);
        input.kind == LabelKind::Input
            && keys.any(|(name, key)| {
                name.eq_ignore_ascii_case(&column.name) && key.id() == input.id()
            })
    }

    /// Runs a statement whose value is dropped. A check that only answers then decides nothing.
    pub(in crate::interpret) fn eval_unheeded(&mut self, expr: &'a Expr) -> Flow {
        let ExprKind::Call(call) = &expr.kind else { return self.eval(expr) };
        let (ExprKind::Field(_, name) | ExprKind::Free(name, _)) = call.callee.kind else {
            return self.eval(expr);
        };
        if !self.suggests(Word::Authorisation, name) || !self.suggests(Word::Asking, name) {
            let is_function = |it: &Argument| matches!(it.value().kind, ExprKind::Closure(_));
            return if call.arguments.iter().any(is_function) {
                self.eval_aside(expr)
            } else {
                self.eval(expr)
            };
        }
        let (first, refusals) = (self.activation.events.len(), self.activation.refusals);
        let answer = self.eval(expr)?;
        let is_answer = |shape: &Shape| matches!(shape, Shape::Bool(_) | Shape::Scalar);
        if self.activation.refusals == refusals
            && answer.shapes().iter().any(is_answer)
            && answer.single().is_none_or(|it| !it.is_constant())
        {
            let is_of_check = |event: &mut Event| match event {
                Event::Access(access) => access.mode == AccessMode::Read,
                _ => matches!(event, Event::Tie(_) | Event::Guard { .. } | Event::Decision(_)),
            };
            self.activation.events.extract_if(first.., is_of_check).for_each(drop);
            self.decide(DecisionKind::Unheeded, name, name!(""), Vec::new(), self.site(expr.span));
        }
        Ok(answer)
    }

    /// A callback's comparison decides nothing if the statement neither refuses nor uses the
    /// records that were loaded before it.
    fn eval_aside(&mut self, expr: &'a Expr) -> Flow {
        let (first, refusals) = (self.activation.events.len(), self.activation.refusals);
        let answer = self.eval(expr)?;
        let events = &mut self.activation.events;
        let earlier = events[..first].iter().rev().take_while(|it| !matches!(it, Event::Handler));
        let tables: Vec<_> =
            earlier.filter_map(|it| Some(it.access()?.table)).filter(|it| !it.is_empty()).collect();
        let acts = |event: &Event| match event {
            Event::Access(it) => tables.contains(&it.table),
            Event::Flow { label, .. } => tables.contains(&label.origin),
            _ => false,
        };
        if !tables.is_empty()
            && self.activation.refusals == refusals
            && !events[first..].iter().any(acts)
        {
            let is_comparison = |it: &mut Event| {
                matches!(it, Event::Tie(_))
                    || it.decision().is_some_and(|it| it.kind == DecisionKind::Comparison)
            };
            events.extract_if(first.., is_comparison).for_each(drop);
        }
        Ok(answer)
    }

    pub(in crate::interpret) fn observe_refusal(
        &mut self,
        condition: &'a Expr,
        branches: [&'a [Stmt]; 2],
    ) {
        if !self.options.lists_checks || self.in_setup() || self.is_in_template() {
            return;
        }
        let address = std::ptr::from_ref(condition).addr();
        let rights = self.lookups.refusals.get(&address).copied().unwrap_or_else(|| {
            let rights = self.rights_tested(condition, branches);
            self.lookups.refusals.insert(address, rights);
            rights
        });
        if let Some(name) = rights {
            self.decide(
                DecisionKind::Refusal,
                name,
                name!(""),
                Vec::new(),
                self.site(condition.span),
            );
        }
    }

    /// The fields that a condition reads, if they are about rights and a branch refuses.
    fn rights_tested(&mut self, condition: &Expr, branches: [&[Stmt]; 2]) -> Option<Name> {
        let mut names = Vec::new();
        self.add_rights(Node::Expr(condition), &mut names);
        let refuses = |branch: &[Stmt]| {
            is_refusal(branch)
                && self
                    .program
                    .specs
                    .suggests(Word::Refusal, &wording_of_block(self.frame.module, branch))
        };
        names.sort();
        names.dedup();
        (!names.is_empty() && branches.into_iter().any(refuses))
            .then(|| names.join(", ").as_str().into())
    }

    fn add_rights(&mut self, node: Node, names: &mut Vec<String>) {
        let Node::Expr(expr) = node else { return };
        match &expr.kind {
            // A call has a decision of its own.
            ExprKind::Call(call)
                if last_name(&call.callee)
                    .is_some_and(|it| self.suggests(Word::Authorisation, it)) =>
            {
                return;
            }
            ExprKind::Field(holder, name) => {
                if let Some(set) =
                    last_name(holder).filter(|&it| self.suggests(Word::Privilege, it))
                {
                    return names.push(format!("{set}.{name}"));
                } else if self.suggests(Word::Privilege, *name) {
                    names.push(name.to_string());
                }
            }
            ExprKind::Op(Operator::Equal | Operator::LooseEqual, sides)
                if sides.iter().all(|it| !matches!(it.kind, ExprKind::Const(_))) =>
            {
                for name in sides.iter().filter_map(last_name) {
                    if [Word::Owner, Word::Tenant].into_iter().any(|word| self.suggests(word, name))
                    {
                        names.push(name.to_string());
                    }
                }
            }
            _ => {}
        }
        node.each_child(&mut |child| self.add_rights(child, names));
    }

    /// A text is sought where it need not start another. In a path, a caller can then put it there.
    pub(in crate::interpret) fn observe_loose_test(
        &mut self,
        text: &Value,
        sought: &Value,
        site: Site,
    ) {
        let is_path =
            |label: &Label| label.kind == LabelKind::Input && label.origin == Origin::Path;
        if text.labels().iter().any(is_path)
            && sought.texts().any(|it| it.skeleton.len() > 2)
            && self.is_so(Question::IsInMiddleware)
        {
            self.activation.events.push(Event::Mark { name: LOOSE_PATH_TEST.into(), site });
        }
    }
}
