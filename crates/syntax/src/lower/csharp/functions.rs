//! Methods, local functions and lambdas, and their parameters.

use lurcher_base::Span;
use lurcher_ir::*;

use super::calls::TYPE_ARGUMENT;
use super::classes::is_static;
use super::types::part_names;
use super::{CSharp, after_token, has_modifier, identifier, name_of, operands};
use crate::tree::Node;

impl CSharp<'_> {
    pub(super) fn begin_function(&mut self, function: Function, returns: Option<Node>) {
        self.result_names.push(returns.map(part_names).unwrap_or_default());
        self.builder.begin_function(function);
    }

    pub(super) fn end_function(&mut self, body: Vec<Stmt>) -> FuncId {
        self.result_names.pop();
        self.builder.end_function(body)
    }

    pub(super) fn end_method(&mut self, body: Vec<Stmt>) {
        let id = self.end_function(body);
        self.builder.class().methods.push(id);
    }

    pub(super) fn begin_constructor(
        &mut self,
        annotations: Vec<Annotation>,
        span: Span,
        name_span: Span,
        parameters: Option<Node>,
    ) {
        let (name, kind) = (Function::CONSTRUCTOR.into(), FunctionKind::Constructor);
        let function = Function {
            name,
            span,
            name_span,
            kind,
            annotations,
            is_public: true,
            ..Function::default()
        };
        self.begin_function(function, None);
        self.builder.declare_receiver();
        self.parameters(parameters);
    }

    /// `extended` is the receiver of the `extension` block that it stands in.
    pub(super) fn method(&mut self, node: Node, extended: Option<Node>, is_interface: bool) {
        self.with_type_parameters(node, |this| {
            let list = node.field("parameters");
            let first = list.and_then(Node::first_child).filter(|it| has_modifier(*it, "this"));
            let extends = this.declared_type(extended.or(first).and_then(|it| it.field("type")));
            let has_receiver = !is_static(node) && extended.is_none();
            let kind = if has_receiver { FunctionKind::Plain } else { FunctionKind::Static };
            let is_public = is_interface || has_modifier(node, "public");
            let code = node.field("body").or(node.field("value"));
            let is_abstract = code.is_none();
            let head = Function { kind, extends, is_public, is_abstract, ..this.head(node) };
            this.begin_function(head, result_type(node));
            if has_receiver {
                this.builder.declare_receiver();
            }
            extended.into_iter().for_each(|it| this.parameter(it, ParameterKind::Single));
            this.parameters(list);
            this.type_argument_parameter(node.span());
            let mut body = Vec::new();
            this.function_body(code, kind, &mut body);
            this.end_method(body);
        })
    }

    /// Generic code is told its type by the call, so that it can tell the libraries that it calls.
    fn type_argument_parameter(&mut self, span: Span) {
        if !self.type_parameters.is_empty() {
            let var = self.builder.declare(TYPE_ARGUMENT.into());
            self.builder.function().parameters.push(Parameter {
                kind: ParameterKind::Named,
                default: Some(Expr::unknown(Vec::new(), span)),
                ..Parameter::new(var, span)
            });
        }
    }

    fn head(&mut self, node: Node) -> Function {
        let (name, name_span) = name_of(node);
        let returns = self.declared_type(result_type(node).filter(|it| it.text() != "void"));
        let (span, annotations) = (node.span(), self.annotations(node));
        Function { name, span, name_span, returns, annotations, ..Function::default() }
    }

    /// A lambda, an anonymous method or a local function.
    pub(super) fn closure(&mut self, node: Node) -> Expr {
        let id = self.with_type_parameters(node, |this| {
            let mut head = this.head(node);
            if head.name.is_empty() {
                head.name_span = node.field("parameters").map_or(head.span, Node::span);
            }
            this.begin_function(head, result_type(node));
            for written in node.fields("parameters") {
                match written.kind() {
                    "implicit_parameter" => this.parameter(written, ParameterKind::Single),
                    _ => this.parameters(Some(written)),
                }
            }
            let (code, mut body) = (node.field("body").or(node.child("block")), Vec::new());
            this.function_body(code, FunctionKind::Plain, &mut body);
            this.end_function(body)
        });
        Expr::new(ExprKind::Closure(id), node.span())
    }

    /// A block, or an expression with or without its arrow.
    pub(super) fn function_body(
        &mut self,
        code: Option<Node>,
        kind: FunctionKind,
        out: &mut Vec<Stmt>,
    ) {
        let Some(code) = code else { return };
        let result = match code.kind() {
            "block" => return self.scoped(Some(code), out),
            "arrow_expression_clause" => operands(code).next(),
            _ => Some(code),
        };
        let span = result.map_or(code.span(), Node::span);
        let value = self.result(result, span);
        out.push(match kind {
            FunctionKind::Constructor | FunctionKind::Setter => Stmt::Eval(value),
            _ => Stmt::Return(value, span),
        });
    }

    /// The grammar gives a `params` parameter no node of its own.
    pub(super) fn parameters(&mut self, list: Option<Node>) {
        let Some(list) = list else { return };
        for parameter in list.children().filter(|it| it.kind() == "parameter") {
            self.parameter(parameter, ParameterKind::Single);
        }
        if list.field("name").is_some() {
            self.parameter(list, ParameterKind::Rest);
        }
    }

    fn parameter(&mut self, node: Node, kind: ParameterKind) {
        let name = identifier(node.field("name").unwrap_or(node));
        let is_cell = !has_modifier(node, "this")
            && node.kind() == "parameter"
            && (has_modifier(node, "out") || has_modifier(node, "ref"));
        let declared = self.declared_type(node.field("type")).filter(|_| !is_cell);
        let var = match name.as_str() {
            "_" => self.builder.temporary(),
            _ => self.builder.declare_typed(name, declared.clone()),
        };
        if is_cell {
            self.by_reference.insert(VarRef { function: self.builder.function_id(), var });
        }
        let ty = match kind {
            ParameterKind::Rest => declared.and_then(|it| it.arguments.first().cloned()),
            _ => declared,
        };
        let default = after_token(node, "=").map(|it| self.expr(it));
        let annotations = self.annotations(node);
        let parameter = Parameter { var, span: node.span(), kind, ty, default, annotations };
        self.builder.function().parameters.push(parameter);
    }
}

fn result_type(function: Node<'_>) -> Option<Node<'_>> {
    function.field("returns").or(function.field("type"))
}
