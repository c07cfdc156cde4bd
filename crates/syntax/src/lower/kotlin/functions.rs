//! Functions, parameters and lambdas.

use lurcher_base::{Name, Span};
use lurcher_ir::*;

use super::statements::Fate;
use super::types::type_in;
use super::{Kotlin, following, has_modifier, name_of, typed};
use crate::tree::Node;

/// What a function or property is declared in.
#[derive(Clone, Copy, PartialEq)]
pub enum Owner {
    File,
    Instance,
    Companion,
    Function,
}

/// A parameter, whose parts the grammar leaves side by side in some lists.
#[derive(Clone, Copy)]
pub struct WrittenParameter<'t> {
    pub node: Node<'t>,
    pub modifiers: Option<Node<'t>>,
    default: Option<Node<'t>>,
}

impl WrittenParameter<'_> {
    pub fn is_rest(self) -> bool {
        self.modifiers.is_some_and(|modifiers| modifiers.children().any(|it| it.text() == "vararg"))
    }
}

pub fn written_parameters(list: Option<Node<'_>>) -> Vec<WrittenParameter<'_>> {
    let mut found: Vec<WrittenParameter> = Vec::new();
    let (mut modifiers, mut is_default) = (None, false);
    for node in list.into_iter().flat_map(Node::tokens) {
        match node.kind() {
            "parameter_modifiers" => modifiers = Some(node),
            "parameter" | "parameter_with_optional_type" | "class_parameter" => {
                let modifiers = modifiers.take().or(node.child("modifiers"));
                found.push(WrittenParameter { node, modifiers, default: following(node, "=") });
            }
            _ if is_default => {
                found.last_mut().into_iter().for_each(|last| last.default = Some(node))
            }
            _ => {}
        }
        is_default = node.kind() == "=";
    }
    found
}

impl Kotlin {
    pub(super) fn function(&mut self, node: Node, owner: Owner) -> FuncId {
        let extends = match node.kind() {
            "anonymous_function" => {
                node.child("type_identifier").map(|name| TypeRef::new(name.text(), Vec::new()))
            }
            _ => node.field("receiver").and_then(type_in),
        };
        let is_static = owner == Owner::Companion && extends.is_none();
        let kind = if is_static { FunctionKind::Static } else { FunctionKind::Plain };
        let name = if node.kind() == "anonymous_function" {
            (Name::default(), node.span())
        } else {
            name_of(node)
        };
        let has_receiver = owner == Owner::Instance || extends.is_some();
        let function =
            Function { extends, returns: type_in(node), ..self.header(node, name, kind) };
        self.builder.begin_function(Function {
            is_public: function.is_public && owner != Owner::Function,
            ..function
        });
        if has_receiver {
            self.builder.declare_receiver();
        }
        self.parameters(node.child("function_value_parameters"));
        self.end_with_body(node)
    }

    pub(super) fn header(
        &mut self,
        node: Node,
        (name, name_span): (Name, Span),
        kind: FunctionKind,
    ) -> Function {
        let (annotations, is_public) = (self.annotations(node), !has_modifier(node, "private"));
        Function {
            name,
            name_span,
            span: node.span(),
            kind,
            annotations,
            is_public,
            ..Function::default()
        }
    }

    /// Lowers the `function_body` in a node and closes the open function.
    pub(super) fn end_with_body(&mut self, node: Node) -> FuncId {
        let (written, mut body) = (node.child("function_body"), Vec::new());
        let fate = if written.is_some_and(|it| it.child("=").is_some()) {
            Fate::Returned
        } else {
            Fate::Dropped
        };
        self.block(written, &fate, &mut body);
        self.builder.function().is_abstract = written.is_none();
        self.builder.end_function(body)
    }

    pub(super) fn add_function(&mut self, id: FuncId, owner: Owner) {
        if owner == Owner::File {
            let module = &mut self.builder.module;
            module.declarations.push((module[id].name, Item::Function(id)));
        } else {
            self.builder.class().methods.push(id);
        }
    }

    pub(super) fn parameters(&mut self, list: Option<Node>) {
        for written in written_parameters(list) {
            let (ty, annotations) = (type_in(written.node), self.annotations_in(written.modifiers));
            let default = written.default.map(|default| self.expr(default));
            let kind = if written.is_rest() { ParameterKind::Rest } else { ParameterKind::Single };
            let var = self
                .builder
                .declare_typed(name_of(written.node).0, ty.clone().filter(|_| !written.is_rest()));
            let span = written
                .modifiers
                .map_or(written.node.span(), |it| it.span().to(written.node.span()));
            self.builder.function().parameters.push(Parameter {
                var,
                span,
                kind,
                ty,
                default,
                annotations,
            });
        }
    }

    pub(super) fn lambda(&mut self, node: Node, label: Option<Name>) -> Expr {
        let span = node.span();
        let name_span = node.tokens().next().map_or(span, Node::span);
        let id = self.builder.begin_function(Function { span, name_span, ..Function::default() });
        self.builder.declare_receiver();
        self.lambdas.push((id, label));
        let mut body = Vec::new();
        match node.child("lambda_parameters") {
            Some(list) => {
                list.children().for_each(|parameter| self.lambda_parameter(parameter, &mut body))
            }
            None if node.child("->").is_some() => {}
            None => self.implicit_parameter(node, name_span),
        }
        self.block(node.child("statements"), &Fate::Returned, &mut body);
        self.lambdas.pop();
        Expr::new(ExprKind::Closure(self.builder.end_function(body)), span)
    }

    /// A lambda that is given no argument has no `it` of its own, and sees the one around it.
    fn implicit_parameter(&mut self, lambda: Node, span: Span) {
        let it = Name::from("it");
        let may_see_outer =
            self.builder.is_declared(it) && lambda.descendants().any(|node| node.text() == "it");
        let default = may_see_outer.then(|| self.builder.name(it, span));
        let var = self.builder.declare(it);
        self.builder.function().parameters.push(Parameter { default, ..Parameter::new(var, span) });
    }

    fn lambda_parameter(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let (name, ty) = (name_of(node).0, type_in(node));
        let var = match node.kind() {
            "variable_declaration" if name.as_str() != "_" => {
                self.builder.declare_typed(name, ty.clone())
            }
            "variable_declaration" => self.builder.temporary(),
            "multi_variable_declaration" => {
                let var = self.builder.temporary();
                self.bind(node, self.builder.var(var, node.span()), out);
                var
            }
            _ => return,
        };
        self.builder
            .function()
            .parameters
            .push(Parameter { ty, ..Parameter::new(var, node.span()) });
    }

    pub(super) fn is_lambda(&self, function: FuncId) -> bool {
        self.lambdas.iter().any(|&(id, _)| id == function)
    }

    /// The implicit receivers, innermost first.
    fn receivers(&mut self, span: Span) -> Box<[VarRef]> {
        match self.builder.member(Name::default(), span).kind {
            ExprKind::Free(_, receivers) => receivers,
            _ => Box::default(),
        }
    }

    /// Only its caller knows whether a lambda has a receiver, so this is the first that is not
    /// null.
    pub(super) fn this(&mut self, span: Span) -> Expr {
        let receivers = self.receivers(span);
        let certain = receivers.iter().position(|receiver| !self.is_lambda(receiver.function));
        let candidates =
            receivers.iter().take(certain.map_or(receivers.len(), |last| last + 1)).rev();
        let candidates = candidates.map(|&receiver| Expr::new(ExprKind::Var(receiver), span));
        let found = candidates.reduce(|outer, inner| typed::binary("?:", inner, outer, span));
        found.unwrap_or_else(|| Expr::unknown(Vec::new(), span))
    }

    /// `this@label`, where the label is that of a lambda, an extension or a class.
    pub(super) fn labelled_this(&mut self, label: Name, span: Span) -> Expr {
        let class = self.builder.enclosing_class(label);
        let found = self.receivers(span).into_iter().find(|receiver| {
            let function = &self.builder.module[receiver.function];
            match self.lambdas.iter().find(|&&(id, _)| id == receiver.function) {
                Some(&(_, own)) => own == Some(label),
                None if function.extends.is_some() => function.name == label,
                None => class.is_some() && function.class == class,
            }
        });
        found.map_or_else(
            || self.builder.outer_instance(label, span),
            |it| Expr::new(ExprKind::Var(it), span),
        )
    }

    /// The receiver of the innermost function that is not a lambda.
    pub(super) fn instance(&mut self, span: Span) -> Expr {
        let found =
            self.receivers(span).into_iter().find(|receiver| !self.is_lambda(receiver.function));
        found.map_or_else(
            || Expr::unknown(Vec::new(), span),
            |it| Expr::new(ExprKind::Var(it), span),
        )
    }
}
