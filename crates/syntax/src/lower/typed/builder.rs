//! Locals that have declared types, and the members of classes.

use std::ops::{Deref, DerefMut};

use lurcher_base::{Language, Name, Span};
use lurcher_ir::*;
use rustc_hash::FxHashMap;

use super::{dotted, named_type, with_type};
use crate::lower::sugar::{after, binary};

/// The interpreter knows this field by its name.
const OUTER: &str = "<outer>";

/// A builder that remembers the declared types of locals.
pub struct TypedBuilder {
    builder: Builder,
    local_types: FxHashMap<VarRef, TypeRef>,
    /// No variable can have this name.
    undeclared: Name,
}

impl Deref for TypedBuilder {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        &self.builder
    }
}

impl DerefMut for TypedBuilder {
    fn deref_mut(&mut self) -> &mut Builder {
        &mut self.builder
    }
}

impl TypedBuilder {
    pub fn new(builder: Builder) -> Self {
        Self { builder, local_types: FxHashMap::default(), undeclared: "<undeclared>".into() }
    }

    pub fn finish(self, body: Vec<Stmt>) -> Module {
        self.builder.finish(body)
    }

    pub fn declare_typed(&mut self, name: Name, ty: Option<TypeRef>) -> VarId {
        let var = self.declare(name);
        let key = VarRef { function: self.function_id(), var };
        match ty {
            Some(ty) => self.local_types.insert(key, ty),
            None => self.local_types.remove(&key),
        };
        var
    }

    /// Declares a local and returns it as a place.
    pub fn local(&mut self, name: Name, ty: Option<TypeRef>, span: Span) -> Expr {
        let var = self.declare_typed(name, ty);
        self.var(var, span)
    }

    /// The declared type of the local in scope under a name.
    pub fn local_type(&mut self, name: Name) -> Option<&TypeRef> {
        match self.is_declared(name).then(|| self.name(name, Span::default()))?.kind {
            ExprKind::Var(var) => self.local_types.get(&var),
            _ => None,
        }
    }

    /// A name that means a member or a top-level name, whatever locals are in scope.
    pub fn member(&mut self, name: Name, span: Span) -> Expr {
        let mut free = self.builder.name(self.undeclared, span);
        if let ExprKind::Free(sought, _) = &mut free.kind {
            *sought = name;
        }
        free
    }

    /// Opens a function of the current class. In Java its fields hide the locals around the class.
    pub fn begin_member(&mut self, function: Function) {
        let hides_locals =
            self.module.language == Language::Java && self.function_id() != FuncId::BODY;
        self.begin_function(function);
        if let Some(class) = self.current_class().filter(|_| hides_locals) {
            let fields: Vec<Name> =
                self.module[class].fields.iter().map(|field| field.name).collect();
            fields.into_iter().for_each(|name| self.declare_global(name));
        }
    }

    pub fn end_method(&mut self, body: Vec<Stmt>) {
        let id = self.end_function(body);
        self.class().methods.push(id);
    }

    /// Opens a `static_init` or `instance_init`.
    pub fn begin_initializer(&mut self, span: Span) {
        self.begin_member(Function {
            span,
            name_span: span,
            kind: FunctionKind::Initializer,
            ..Function::default()
        });
        self.declare_receiver();
    }

    /// `this.name = value`
    pub fn set_field(&mut self, name: Name, span: Span, value: Expr, ty: Option<TypeRef>) -> Stmt {
        self.name_closure(&value, name);
        Stmt::assign(self.this(span).field(name, span), with_type(value, ty))
    }

    /// `this.name = name`, for a parameter that is also a field.
    pub fn keep_parameter(&mut self, name: Name, span: Span) -> Stmt {
        let value = self.name(name, span);
        self.set_field(name, span, value, None)
    }

    /// Gives a local the value under its declared type. What is not a place leaves just the value.
    pub fn store(&mut self, place: Expr, value: Expr, span: Span) -> Expr {
        let ty = match place.kind {
            ExprKind::Var(var) => {
                self.name_closure(
                    &value,
                    self.module[var.function].variables[var.var.index()].name,
                );
                self.local_types.get(&var).cloned()
            }
            _ if place.is_place() => None,
            _ => return Expr::unknown(vec![place, value], span),
        };
        place.assign(with_type(value, ty), span)
    }

    pub fn initialize(&mut self, place: Expr, value: Expr) -> Stmt {
        let span = place.span.to(value.span);
        Stmt::Eval(self.store(place, value, span))
    }

    /// `place = value`, or a compound form such as `place += value`.
    pub fn assignment(&mut self, place: Expr, operator: &str, value: Expr, span: Span) -> Expr {
        let operator = operator.trim_end_matches('=');
        if operator.is_empty() {
            return self.store(place, value, span);
        }
        let mut before = Vec::new();
        let place = self.reusable_place(place, &mut before);
        let result = self.store(place.clone(), binary(operator, place, value, span), span);
        after(before, result, span)
    }

    /// `++` or `--`.
    pub fn step(&mut self, place: Expr, operator: &str, gives_old_value: bool, span: Span) -> Expr {
        let operator = if operator == "++" { "+" } else { "-" };
        if !gives_old_value {
            return self.assignment(place, operator, Expr::int(1, span), span);
        }
        let mut before = Vec::new();
        let place = self.reusable_place(place, &mut before);
        let old = self.hold(place.clone(), &mut before);
        before.push(Stmt::Eval(self.assignment(place, operator, Expr::int(1, span), span)));
        Expr::block(before, old, span)
    }

    /// Like `hold`, but a plain name stays itself, so that a test of it still guards it.
    pub fn reusable(&mut self, value: Expr, out: &mut Vec<Stmt>) -> Expr {
        if is_path(&value) { value } else { self.hold(value, out) }
    }

    fn reusable_place(&mut self, place: Expr, out: &mut Vec<Stmt>) -> Expr {
        match place.kind {
            ExprKind::Field(base, name) => self.reusable(*base, out).field(name, place.span),
            ExprKind::Index(pair) => {
                let [base, key] = *pair;
                self.reusable(base, out).index(self.reusable(key, out), place.span)
            }
            _ => self.reusable(place, out),
        }
    }

    fn name_closure(&mut self, value: &Expr, name: Name) {
        if let ExprKind::Closure(id) = value.kind {
            self.module.functions[id.index()].name = name;
        }
    }

    /// A type as an expression: its class.
    pub fn class_of(&mut self, ty: &TypeRef, span: Span) -> Expr {
        match ty.path.split_first() {
            Some((first, rest)) if !first.as_str().starts_with('<') => {
                rest.iter().fold(self.name(*first, span), |outer, &name| outer.field(name, span))
            }
            _ => Expr::unknown(Vec::new(), span),
        }
    }

    /// An instance of an enclosing class that no function around this one receives.
    pub fn outer_instance(&mut self, name: Name, span: Span) -> Expr {
        let is_next = self.current_class().and_then(|class| self.module[class].outer)
            == self.enclosing_class(name);
        let instance = if is_next {
            self.this(span).field(OUTER, span)
        } else {
            Expr::unknown(Vec::new(), span)
        };
        instance.typed(named_type(vec![name], Vec::new()))
    }

    /// Gives an inner class the field that holds the instance which made it.
    pub fn keep_outer_instance(&mut self, inner: ClassId) {
        let Some(outer) = self.module[inner].outer else { return };
        let ty = Some(named_type(vec![self.module[outer].name], Vec::new()));
        let class = &mut self.module.classes[inner.index()];
        class.fields.push(Field {
            name: OUTER.into(),
            span: class.span,
            ty,
            annotations: Vec::new(),
            is_static: false,
        });
    }

    /// The open class of that name.
    pub fn enclosing_class(&self, name: Name) -> Option<ClassId> {
        let mut classes =
            std::iter::successors(self.current_class(), |&class| self.module[class].outer);
        classes.find(|&class| self.module[class].name == name)
    }

    pub fn import_path(
        &mut self,
        path: &[Name],
        is_wildcard: bool,
        alias: Option<Name>,
        span: Span,
    ) {
        let Some(&last) = path.last() else { return };
        let binding =
            if is_wildcard { Binding::Wildcard } else { Binding::Name(alias.unwrap_or(last)) };
        self.import(&dotted(path), None, binding, span);
    }
}

fn is_path(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Const(_) | ExprKind::Var(_) | ExprKind::Free(..) => true,
        ExprKind::Field(base, _) => is_path(base),
        _ => false,
    }
}
