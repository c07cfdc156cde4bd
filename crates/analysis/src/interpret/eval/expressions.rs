//! Evaluates expressions, handing each kind to the file that knows it.

use lurcher_base::{Site, StepKind};
use lurcher_ir::{Aggregate, AggregateKind, Const, Entry, Expr, ExprKind, FuncId};
use smallvec::SmallVec;

use crate::interpret::{Flow, Machine};
use crate::value::{Closure, FuncRef, Kind, Object, Shape, Text, Value};

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn eval(&mut self, expr: &'a Expr) -> Flow {
        self.effort.steps += 1;
        let site = self.site(expr.span);
        let value = match &expr.kind {
            ExprKind::Const(constant) => Value::from(match constant {
                Const::Null => Shape::Null,
                Const::Bool(value) => Shape::Bool(*value),
                Const::Int(value) => Shape::Int(*value),
                Const::Str(text) => {
                    Shape::Text(Text { skeleton: text.clone(), literal: Some(site) })
                }
            }),
            ExprKind::Var(var) => self.variable(*var),
            ExprKind::Free(name, receivers) => {
                let value = self.free_name(*name, receivers, site);
                self.watch_read(None, value, site)
            }
            ExprKind::Import(id) => {
                let value = self.import(self.file(), *id, site);
                self.watch_read(None, value, site)
            }
            ExprKind::Field(base, name) => {
                let (owner, above) = (self.eval(base)?, matches!(base.kind, ExprKind::Super(_)));
                let value = self.read_member(&owner, *name, above, site);
                self.watch_read(Some((&owner, name.as_str())), value, site)
            }
            ExprKind::Index(pair) => {
                let (base, key) = (self.eval(&pair[0])?, self.eval(&pair[1])?);
                if self.semantics().indexing_throws {
                    self.may_fail();
                }
                let item = self.index(&base, &key, site);
                if key.labels().is_empty() {
                    self.watch_read(key.as_str().map(|name| (&base, name)), item, site)
                } else {
                    let found = self.lookup_implies(&base, &key, site);
                    self.chosen_by_key(item, &base, &key, site).implying(&found)
                }
            }
            ExprKind::Assign(pair) => {
                let value = self.eval(&pair[1])?;
                self.assign(&pair[0], value.clone())?;
                value
            }
            ExprKind::Op(operator, operands) => self.operate(*operator, operands, site)?,
            ExprKind::Concat(parts) => {
                let parts = self.eval_parts(parts)?;
                self.concat(&parts, site)
            }
            ExprKind::Aggregate(aggregate) => self.aggregate(aggregate, site)?,
            ExprKind::Call(call) => self.eval_call(call, None, site)?,
            ExprKind::Closure(id) => self.closure(*id),
            ExprKind::Class(id) => self.define_class(*id),
            ExprKind::Super(receiver) => self.eval(receiver)?,
            ExprKind::Typed(typed) => {
                let value = self.eval(&typed.0)?;
                self.declared(value, &typed.1, self.semantics().checks_types, site)
            }
            ExprKind::Block(block) => self.run(&block.0).and_then(|_| self.eval(&block.1))?,
            ExprKind::Unknown(parts) => {
                let parts = self.eval_all(parts)?;
                Value::new(Shape::Unknown, self.heap.derived(&parts, site, site))
            }
        };
        self.note_value(expr, &value, site);
        Ok(value)
    }

    /// The parts of a text. One that spans many lines must show in a trace where the input enters
    /// it.
    pub(super) fn eval_parts(&mut self, parts: &'a [Expr]) -> Flow<SmallVec<[Value; 3]>> {
        let values = self.eval_all(parts)?;
        let marked = |(value, part): (Value, &Expr)| {
            value.map_labels(|label| label.step(StepKind::Flow, self.site(part.span)))
        };
        Ok(values.into_iter().zip(parts).map(marked).collect())
    }

    pub(super) fn eval_all(&mut self, exprs: &'a [Expr]) -> Flow<SmallVec<[Value; 3]>> {
        let mut values = SmallVec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.eval(expr)?);
        }
        Ok(values)
    }

    fn closure(&mut self, id: FuncId) -> Value {
        let closure =
            Closure { function: FuncRef { file: self.file(), id }, scope: self.frame.scope };
        self.note_closure(closure);
        Shape::Function(closure).into()
    }

    fn aggregate(&mut self, aggregate: &'a Aggregate, site: Site) -> Flow {
        let kind = match aggregate.kind {
            AggregateKind::List => Kind::List,
            AggregateKind::Tuple => Kind::Tuple,
            AggregateKind::Set => Kind::Set,
            AggregateKind::Channel => Kind::Channel,
            AggregateKind::Map => Kind::Map,
        };
        let mut object = Object { open: kind == Kind::Channel, ..Object::new(kind) };
        object.fields.reserve_exact(aggregate.entries.len());
        for entry in &aggregate.entries {
            match entry {
                Entry::Item(item) => {
                    let item = self.eval(item)?;
                    object.push(self.heap.with_proofs(item));
                }
                Entry::Pair(key, value) => {
                    let (key, value) = (self.eval(key)?, self.eval(value)?);
                    if let (Some(name), false) = (key.as_str(), value.labels().is_empty()) {
                        self.observe_naming(name.into(), &value, site);
                    }
                    object.put(&key, value.map_labels(|label| label.step(StepKind::Flow, site)));
                }
                Entry::Spread(from) => {
                    let from = self.eval(from)?;
                    self.spread_into(&mut object, &from, site);
                }
            }
        }
        match &aggregate.ty {
            Some(ty) => self.composite(object, ty, site),
            None => Ok(self.heap.allocated(object)),
        }
    }
}
