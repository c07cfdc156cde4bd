//! Functions, methods and closures.

use lurcher_base::{Name, Span};
use lurcher_ir::{
    Expr, ExprKind, Field, FuncId, Function, FunctionKind, Item, Operator, Parameter,
    ParameterKind, Stmt, TypeRef,
};

use super::variables::{Scope, Usage, at_span, is_superglobal, variable_name};
use super::{Lowering, built_in, unknown};
use crate::lower::sugar;
use crate::tree::Node;

/// The rest parameter of a function that reads more arguments than it declares.
const FURTHER: &str = "<further>";

pub fn has_modifier(node: Node, word: &str) -> bool {
    node.children()
        .any(|it| it.kind().ends_with("_modifier") && it.text().eq_ignore_ascii_case(word))
}

impl Lowering<'_> {
    /// It is declared for the whole project, even under an `if` or inside another function.
    pub(super) fn function_definition(&mut self, node: Node) {
        let Some(name) = node.field("name") else { return };
        let id = self.function(node, FunctionKind::Plain, Scope::default(), Vec::new());
        let function = &mut self.builder.module.functions[id.index()];
        (function.parent, function.class) = (Some(FuncId::BODY), None);
        let name = self.declared_name(name);
        self.builder.module.declarations.push((name, Item::Function(id)));
    }

    pub(super) fn method(&mut self, node: Node) -> FuncId {
        let name = node.field("name").map_or("", Node::text);
        let kind = match has_modifier(node, "static") {
            true => FunctionKind::ClassMethod,
            false if name.eq_ignore_ascii_case("__construct") => FunctionKind::Constructor,
            false => FunctionKind::Plain,
        };
        let is_static = kind == FunctionKind::ClassMethod;
        self.function(
            node,
            kind,
            Scope { class: self.scope.class, is_static, ..Scope::default() },
            Vec::new(),
        )
    }

    pub(super) fn closure(&mut self, node: Node) -> Expr {
        let (span, mut before, mut copies) = (node.span(), Vec::new(), Vec::new());
        let mut scope =
            Scope { class: self.scope.class, is_static: self.scope.is_static, ..Scope::default() };
        let needs_this = |it: Node| {
            it.kind() == "relative_scope"
                || it.kind() == "name" && matches!(it.text(), "this" | "static" | "self")
        };
        if let Some(this) = self.scope.this.clone().filter(|_| node.descendants().any(needs_this)) {
            scope.this = Some(self.captured(this));
        }
        let is_arrow = node.kind() == "arrow_function";
        let used: Vec<Node> = match is_arrow {
            true => node
                .field("body")
                .into_iter()
                .flat_map(Node::subtree)
                .filter(|it| it.kind() == "variable_name")
                .collect(),
            false => node
                .child("anonymous_function_use_clause")
                .into_iter()
                .flat_map(Node::children)
                .collect(),
        };
        let own: Vec<Name> =
            parameters(node).filter_map(|it| it.field("name")).map(variable_name).collect();
        for variable in used {
            let name = variable_name(variable);
            if own.contains(&name)
                || is_superglobal(&name)
                || name == "this" && scope.this.is_some()
            {
                continue;
            }
            let place = self.variable(name, variable.span());
            if is_arrow || variable.kind() == "by_ref" {
                scope.aliases.insert(name, self.captured(place));
            } else {
                let copy = self.builder.hold(place, &mut before);
                copies.push((name, self.captured(copy)));
            }
        }
        let closure = Expr::new(
            ExprKind::Closure(self.function(node, FunctionKind::Plain, scope, copies)),
            span,
        );
        sugar::after(before, closure, span)
    }

    /// `copies` are the variables that a closure starts with.
    fn function(
        &mut self,
        node: Node,
        kind: FunctionKind,
        scope: Scope,
        copies: Vec<(Name, Expr)>,
    ) -> FuncId {
        let (span, name, body) = (node.span(), node.field("name"), node.field("body"));
        let name_span = name.map_or(Span { end: span.start, ..span }, Node::span);
        let (outer, docblock) = (std::mem::replace(&mut self.scope, scope), self.docblock(node));
        let function = Function {
            name: match kind {
                FunctionKind::Constructor => "__construct".into(),
                _ => name.map(Node::name).unwrap_or_default(),
            },
            span,
            name_span,
            kind,
            returns: self
                .type_of(node.field("return_type"))
                .or_else(|| self.documented_type(docblock, "@return", None)),
            annotations: self.annotations(node),
            is_abstract: body.is_none(),
            is_public: !has_modifier(node, "private") && !has_modifier(node, "protected"),
            ..Function::default()
        };
        self.builder.begin_function(function);
        if node.kind() == "method_declaration" {
            let this = self.builder.declare_receiver();
            self.scope.this = Some(self.builder.var(this, name_span));
        }
        let (mut usage, mut out) = (body.map(Usage::of).unwrap_or_default(), Vec::new());
        if usage.includes || usage.computes_names {
            let holder =
                self.builder.hold(built_in("<new scope>", Vec::new(), name_span), &mut out);
            let this = self.scope.this.clone();
            out.extend(
                this.map(|this| Stmt::assign(holder.clone().field("this", name_span), this)),
            );
            self.scope.holder = Some(holder);
        }
        let flags = std::mem::take(&mut usage.flags);
        self.set_up_variables(usage, &mut out);
        parameters(node).for_each(|parameter| self.parameter(parameter, docblock, &mut out));
        // A variable that a path has not set must not be taken for what another path has put in it.
        for name in flags {
            if self.scope.holder.is_none()
                && !self.scope.aliases.contains_key(&name)
                && !self.builder.function().variables.iter().any(|it| it.name == name)
            {
                out.push(Stmt::assign(self.local(name, name_span), unknown(name_span)));
            }
        }
        for (name, value) in copies {
            let place = Some(self.variable(name, value.span)).filter(Expr::is_place);
            out.extend(place.map(|place| Stmt::assign(place, value)));
        }
        match body {
            Some(value) if node.kind() == "arrow_function" => {
                out.push(Stmt::Return(self.expr(value), value.span()))
            }
            _ => out.extend(self.block(body)),
        }
        if never_returns(&out) {
            self.builder.function().returns = Some(TypeRef::new(TypeRef::NEVER, Vec::new()));
        }
        self.scope = outer;
        self.builder.end_function(out)
    }

    fn parameter(&mut self, node: Node, docblock: Option<Span>, out: &mut Vec<Stmt>) {
        let Some(variable) = node.field("name") else { return };
        let (name, span) = (variable_name(variable), variable.span());
        let ty = self
            .type_of(node.field("type"))
            .or_else(|| self.documented_type(docblock, "@param", Some(name)));
        let mut parameter = Parameter {
            ty: ty.clone(),
            default: node.field("default_value").map(|it| self.expr(it)),
            annotations: self.annotations(node),
            ..Parameter::new(self.builder.declare_in_function(name), node.span())
        };
        let given = self.builder.var(parameter.var, span);
        if node.kind() == "variadic_parameter" {
            parameter.kind = ParameterKind::Rest;
        } else if node.field("reference_modifier").is_some() {
            parameter.ty = Some(TypeRef::new(TypeRef::REFERENCE, Vec::new()));
            self.scope.aliases.insert(name, Expr::op(Operator::Deref, vec![given.clone()], span));
        }
        if let ("property_promotion_parameter", Some(this)) = (node.kind(), &self.scope.this) {
            out.push(Stmt::assign(at_span(this, span).field(name, span), given.clone()));
            let annotations = parameter.annotations.clone();
            self.builder.class().fields.push(Field {
                name,
                span,
                ty,
                annotations,
                is_static: false,
            });
        }
        // Only in a file that does not compile is a parameter no place.
        if !self.scope.aliases.contains_key(&name)
            && let place = self.variable(name, span)
            && place.is_place()
        {
            if self.scope.changed.contains(&name) && parameter.ty.is_none() {
                out.push(Stmt::assign(place, built_in("<copy>", vec![given], span)));
            } else if self.scope.holder.is_some() {
                out.push(Stmt::assign(place, given));
            }
        }
        self.builder.function().parameters.push(parameter);
    }

    /// The arguments beyond the declared ones, as a list.
    pub(super) fn further_arguments(&mut self, span: Span) -> Expr {
        let var = self.builder.declare_in_function(FURTHER.into());
        let parameters = &mut self.builder.function().parameters;
        if parameters.last().is_none_or(|it| it.kind != ParameterKind::Rest) {
            parameters.push(Parameter { kind: ParameterKind::Rest, ..Parameter::new(var, span) });
        }
        self.builder.var(var, span)
    }
}

fn never_returns(body: &[Stmt]) -> bool {
    let Some(Stmt::Eval(Expr { kind: ExprKind::Call(last), .. })) = body.last() else {
        return false;
    };
    let mut exits = matches!(last.callee.kind, ExprKind::Free(name, _) if name == "<exit>");
    if exits {
        lurcher_ir::walk(body, &mut |node| {
            exits &= !matches!(node, lurcher_ir::Node::Stmt(Stmt::Return(..)))
        });
    }
    exits
}

fn parameters(function: Node) -> impl Iterator<Item = Node> {
    function.field("parameters").into_iter().flat_map(Node::children)
}
