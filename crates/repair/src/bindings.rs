//! Follows a value back through the assignments of one file's IR, in whatever order they run.

use std::collections::{BTreeSet, HashMap, HashSet};

use lurcher_base::{Name, Span};
use lurcher_ir::{
    Binding, Call, Const, Expr, ExprKind, FuncId, Import, Item, Module, Node, Operator, Stmt,
    TypeRef, VarRef, walk,
};

use crate::recipes::RECIPES;

/// Real chains of assignments are a few steps long. This ends cycles.
const MAX_DEPTH: usize = 12;
/// A name with more values than this is not followed, which keeps a search from branching without
/// end.
const MAX_VALUES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Variable(VarRef),
    Global(Name),
    /// Of any object.
    Field(Name),
    Result(FuncId),
}

pub struct Bindings<'a> {
    pub module: &'a Module,
    /// Every expression, parents first.
    pub all: Vec<&'a Expr>,
    /// The top-level names that are assigned.
    pub globals: HashSet<Name>,
    /// The outermost expression with each span.
    expressions: HashMap<Span, &'a Expr>,
    values: HashMap<Holder, Vec<&'a Expr>>,
    /// The places of assignments, loop variables and parameters, in order.
    writes: Vec<Span>,
}

/// Such as `os.system`.
pub fn path_of(import: &Import) -> String {
    let module = import
        .module
        .strip_prefix("node:")
        .filter(|name| *name != "sqlite")
        .unwrap_or(&import.module);
    match import.member.filter(|member| member != "default") {
        Some(member) => format!("{module}.{member}"),
        None => module.to_owned(),
    }
}

/// The last name of what is called.
pub fn callee_name(call: &Call) -> Option<&'static str> {
    match call.callee.kind {
        ExprKind::Field(_, name) | ExprKind::Free(name, _) => Some(name.as_str()),
        _ => None,
    }
}

fn add_parts<'a>(expr: &'a Expr, parts: &mut Vec<&'a Expr>) {
    Node::Expr(expr).each_child(&mut |child| {
        parts.extend(if let Node::Expr(part) = child { Some(part) } else { None })
    });
}

fn place_of(expr: &Expr) -> Option<Holder> {
    match expr.kind {
        ExprKind::Var(variable) => Some(Holder::Variable(variable)),
        ExprKind::Free(name, _) => Some(Holder::Global(name)),
        ExprKind::Field(_, name) => Some(Holder::Field(name)),
        _ => None,
    }
}

impl<'a> Bindings<'a> {
    pub fn new(module: &'a Module) -> Self {
        let (all, globals, expressions, values, writes) = Default::default();
        let mut bindings = Self { module, all, globals, expressions, values, writes };
        for (id, function) in (0..).map(FuncId).zip(&module.functions) {
            bindings.writes.extend(function.parameters.iter().map(|parameter| parameter.span));
            walk(&function.body, &mut |node| bindings.note(id, node));
        }
        let defaults = module
            .functions
            .iter()
            .flat_map(|it| &it.parameters)
            .filter_map(|it| it.default.as_ref());
        let mut outside: Vec<_> =
            module.classes.iter().flat_map(|class| &class.bases).chain(defaults).collect();
        while let Some(expr) = outside.pop() {
            bindings.all.push(expr);
            add_parts(expr, &mut outside);
        }
        bindings.writes.sort();
        bindings
    }

    fn note(&mut self, function: FuncId, node: Node<'a>) {
        let (place, value) = match node {
            Node::Stmt(Stmt::Return(value, _)) => (Some(Holder::Result(function)), value),
            Node::Stmt(Stmt::Each(each)) => {
                return each.key.iter().chain(&each.item).for_each(|place| self.note_write(place));
            }
            Node::Stmt(Stmt::Try(attempt)) => {
                return attempt
                    .catches
                    .iter()
                    .flat_map(|it| &it.binding)
                    .for_each(|place| self.note_write(place));
            }
            Node::Stmt(_) => return,
            Node::Expr(expr) => {
                self.all.push(expr);
                self.expressions.entry(expr.span).or_insert(expr);
                let ExprKind::Assign(pair) = &expr.kind else { return };
                self.note_write(&pair[0]);
                (place_of(&pair[0]), &pair[1])
            }
        };
        if let Some(place) = place.filter(|_| !matches!(value.kind, ExprKind::Const(Const::Null))) {
            self.values.entry(place).or_default().push(value);
        }
    }

    fn note_write(&mut self, place: &Expr) {
        self.writes.push(place.span);
        if let ExprKind::Free(name, _) = place.kind {
            self.globals.insert(name);
        }
    }

    pub fn at(&self, span: Span) -> Option<&'a Expr> {
        self.expressions.get(&span).copied()
    }

    pub fn writes_within(&self, span: Span) -> &[Span] {
        let index = |offset| self.writes.partition_point(|write| write.start < offset);
        &self.writes[index(span.start)..index(span.end.max(span.start))]
    }

    /// There may be several, as under `try` and `except ImportError`.
    pub fn imports_of(&self, name: &str) -> impl Iterator<Item = &'a Import> {
        self.module
            .imports
            .iter()
            .filter(move |import| matches!(import.binding, Binding::Name(bound) if bound == name))
    }

    /// What is assigned to a variable.
    pub fn values_of(&self, variable: &Expr) -> &[&'a Expr] {
        place_of(variable).map_or(&[], |place| self.assigned(place))
    }

    fn assigned(&self, place: Holder) -> &[&'a Expr] {
        self.values.get(&place).map_or(&[], Vec::as_slice)
    }

    /// What an expression may be, seen through variables, choices and casts. A parameter stands for
    /// itself.
    pub fn alternatives(&self, expr: &'a Expr) -> Vec<&'a Expr> {
        let (mut pending, mut found, mut seen) = (vec![expr], Vec::new(), Vec::new());
        while let Some(expr) = pending.pop() {
            let variable = place_of(expr).filter(|place| !matches!(place, Holder::Field(_)));
            match (&expr.kind, variable) {
                (_, Some(place)) if seen.contains(&place) => {}
                (_, Some(place)) => {
                    seen.push(place);
                    pending.extend(self.assigned(place));
                    if self.assigned(place).is_empty() || self.parameter(expr).is_some() {
                        found.push(expr);
                    }
                }
                (ExprKind::Op(Operator::Choose, operands), _) => pending.extend(&operands[1..]),
                (ExprKind::Op(Operator::Or | Operator::Coalesce, operands), _) => {
                    pending.extend(&operands[..])
                }
                (ExprKind::Op(Operator::Result, operands), _) => pending.push(&operands[0]),
                (ExprKind::Typed(typed), _) => pending.push(&typed.0),
                _ => found.push(expr),
            }
        }
        found
    }

    pub fn parameter(&self, expr: &Expr) -> Option<&'a lurcher_ir::Parameter> {
        let ExprKind::Var(variable) = expr.kind else { return None };
        self.module[variable.function]
            .parameters
            .iter()
            .find(|parameter| parameter.var == variable.var)
    }

    /// Every expression from which a value is computed, itself included.
    pub fn lineage(&self, expr: &'a Expr) -> Vec<&'a Expr> {
        self.with_parts(expr, add_parts)
    }

    /// The constant texts that a value may be, or be joined from.
    pub fn texts(&self, expr: &'a Expr) -> Vec<&'a str> {
        let joined = self.with_parts(expr, |expr, parts| match &expr.kind {
            ExprKind::Concat(operands)
            | ExprKind::Op(Operator::Add | Operator::Remainder, operands) => parts.extend(operands),
            ExprKind::Call(call)
                if callee_name(call).is_some_and(|name| RECIPES.words.text_builders.has(name)) =>
            {
                parts.extend(call.arguments.iter().map(|argument| argument.value()));
                parts.extend(if let ExprKind::Field(receiver, _) = &call.callee.kind {
                    Some(&**receiver)
                } else {
                    None
                });
            }
            _ => {}
        });
        joined.into_iter().filter_map(Expr::as_str).collect()
    }

    /// What a value may be, and likewise each part that `add_parts` finds in any of those.
    fn with_parts(
        &self,
        expr: &'a Expr,
        add_parts: impl Fn(&'a Expr, &mut Vec<&'a Expr>),
    ) -> Vec<&'a Expr> {
        let (mut pending, mut found, mut seen) = (vec![expr], Vec::new(), HashSet::new());
        while let Some(expr) = pending.pop() {
            for value in self
                .alternatives(expr)
                .into_iter()
                .filter(|&value| seen.insert(std::ptr::from_ref(value)))
            {
                found.push(value);
                add_parts(value, &mut pending);
            }
        }
        found
    }

    pub fn constant(&self, expr: &'a Expr) -> Option<&'a str> {
        if let [only] = self.alternatives(expr)[..] { only.as_str() } else { None }
    }

    /// Whether it is sure to be a string.
    pub fn is_text(&self, expr: &'a Expr) -> bool {
        let is_text_type =
            |ty: &TypeRef| ty.path.last().is_some_and(|name| RECIPES.words.text_types.has(name));
        let is_declared =
            |value: &&Expr| matches!(&value.kind, ExprKind::Typed(typed) if is_text_type(&typed.1));
        let is_text = |value: &Expr| match &value.kind {
            ExprKind::Const(Const::Str(_)) | ExprKind::Concat(_) => true,
            ExprKind::Op(Operator::Add, operands) => {
                operands.iter().any(|operand| operand.as_str().is_some())
            }
            ExprKind::Var(_) => {
                self.parameter(value).and_then(|it| it.ty.as_ref()).is_some_and(is_text_type)
            }
            // A second argument may be a default or a conversion.
            ExprKind::Call(call)
                if call.arguments.iter().skip(1).any(|it| it.value().as_str().is_none()) =>
            {
                false
            }
            _ => self.chain(value, 0).is_some_and(|chain| {
                let any_key = chain
                    .rsplit_once('.')
                    .filter(|_| !chain.ends_with(')'))
                    .map(|(base, _)| format!("{base}.*"));
                let ends = |source| {
                    [Some(&chain), any_key.as_ref()]
                        .iter()
                        .flatten()
                        .any(|it| it.ends_with(&format!(".{source}")))
                };
                RECIPES.words.text_sources.iter().any(ends)
            }),
        };
        place_of(expr).is_some_and(|place| self.assigned(place).iter().any(is_declared))
            || self.alternatives(expr).into_iter().all(is_text)
    }

    /// The names as written, such as `.request.args.get()`, through temporaries.
    fn chain(&self, expr: &'a Expr, depth: usize) -> Option<String> {
        let inner = |base| self.chain(base, depth + 1).unwrap_or_default();
        Some(match &expr.kind {
            _ if depth > MAX_DEPTH => return None,
            ExprKind::Free(name, _) => format!(".{name}"),
            ExprKind::Var(variable) => match (
                self.module[variable.function].variables[variable.var.index()].name,
                self.assigned(Holder::Variable(*variable)),
            ) {
                (name, [value]) if name.is_empty() => inner(value),
                (name, _) => format!(".{name}"),
            },
            ExprKind::Field(base, name) => format!("{}.{name}", inner(base)),
            ExprKind::Index(pair) => format!("{}.*", inner(&pair[0])),
            ExprKind::Call(call) => format!("{}()", inner(&call.callee)),
            _ => return None,
        })
    }

    /// The library path that a value comes from, such as `sqlite3.connect.cursor`, if all of its
    /// sources agree.
    pub fn origin(&self, expr: &'a Expr) -> Option<String> {
        let mut origins = self.origins(expr)?;
        origins.pop_first().filter(|_| origins.is_empty())
    }

    /// Each library path that it may come from. Nothing if it may come from anywhere else.
    pub fn origins(&self, expr: &'a Expr) -> Option<BTreeSet<String>> {
        self.origins_within(expr, MAX_DEPTH, &mut (MAX_VALUES * MAX_DEPTH))
    }

    fn origins_within(
        &self,
        expr: &'a Expr,
        depth: usize,
        steps: &mut usize,
    ) -> Option<BTreeSet<String>> {
        let depth = depth.checked_sub(1)?;
        *steps = steps.checked_sub(1)?;
        let mut any_of = |values: &[&'a Expr]| {
            let each = values
                .iter()
                .take(MAX_VALUES)
                .map(|value| self.origins_within(value, depth, steps));
            let origins: BTreeSet<_> =
                each.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
            (!origins.is_empty()).then_some(origins)
        };
        match &expr.kind {
            ExprKind::Import(id) => Some([path_of(&self.module.imports[id.index()])].into()),
            ExprKind::Free(name, _) => {
                let values = self.assigned(Holder::Global(*name));
                let mut origins = if values.is_empty() { BTreeSet::new() } else { any_of(values)? };
                origins.extend(self.imports_of(name).map(path_of));
                (!origins.is_empty()).then_some(origins)
            }
            ExprKind::Var(_) if self.parameter(expr).is_some() => None,
            ExprKind::Var(variable) => any_of(self.assigned(Holder::Variable(*variable))),
            ExprKind::Field(base, name) => match self.assigned(Holder::Field(*name)) {
                [] => Some(any_of(&[base])?.iter().map(|base| format!("{base}.{name}")).collect()),
                values => any_of(values),
            },
            ExprKind::Call(call) => match (self.function_named(&call.callee), callee_name(call)) {
                (Some(function), _) => any_of(self.assigned(Holder::Result(function))),
                // The front ends' own calls, such as that of `with`, hand on their argument.
                (_, Some(name)) if name.starts_with('<') => {
                    any_of(&[call.arguments.first()?.value()])
                }
                _ => any_of(&[&call.callee]),
            },
            ExprKind::Op(Operator::Result, operands) => any_of(&[&operands[0]]),
            ExprKind::Typed(typed) => any_of(&[&typed.0]),
            ExprKind::Assign(pair) => any_of(&[&pair[1]]),
            _ => None,
        }
    }

    fn function_named(&self, callee: &'a Expr) -> Option<FuncId> {
        let ExprKind::Free(name, _) = callee.kind else { return None };
        match (
            self.module.declarations.iter().find(|(declared, _)| *declared == name),
            self.assigned(Holder::Global(name)),
        ) {
            (Some(&(_, Item::Function(id))), _)
            | (_, &[&Expr { kind: ExprKind::Closure(id), .. }]) => Some(id),
            _ => None,
        }
    }
}
