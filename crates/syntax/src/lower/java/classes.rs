//! Classes, their members, and lambdas.

use lurcher_base::{Name, Span};
use lurcher_ir::*;

use super::types::{declared_type, type_of};
use super::{Java, has_modifier, typed};
use crate::tree::Node;

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// At the top level, or a member of a class that is.
    Declared,
    /// Defined by running code.
    Local,
}

pub fn is_type_declaration(kind: &str) -> bool {
    matches!(
        kind,
        "class_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "annotation_type_declaration"
    )
}

fn members(body: Option<Node<'_>>) -> Vec<Node<'_>> {
    let written = body.map(typed::recovered_children).unwrap_or_default().into_iter();
    written
        .flat_map(
            |it| if it.kind() == "enum_body_declarations" { members(Some(it)) } else { vec![it] },
        )
        .collect()
}

fn is_static(member: Node) -> bool {
    matches!(member.kind(), "constant_declaration" | "static_initializer" | "enum_constant")
        || has_modifier(member, "static")
}

/// A declaration's name and where it stands.
fn name_of(declaration: Node) -> (Name, Span) {
    declaration
        .field("name")
        .map_or((Name::default(), declaration.span()), |name| (name.name(), name.span()))
}

impl Java {
    pub(super) fn class(&mut self, node: Node, placement: Placement) -> ClassId {
        let kind = match node.kind() {
            "enum_declaration" => ClassKind::Enum,
            "interface_declaration" | "annotation_type_declaration" => ClassKind::Interface,
            _ if has_modifier(node, "abstract") => ClassKind::Interface,
            _ => ClassKind::Class,
        };
        let annotations = self.annotations(node);
        let mut class = Class {
            name: name_of(node).0,
            span: node.span(),
            kind,
            annotations,
            ..Class::default()
        };
        let interfaces = node
            .field("interfaces")
            .or(node.child("extends_interfaces"))
            .and_then(Node::first_child);
        for base in node.field("superclass").into_iter().chain(interfaces).flat_map(Node::children)
        {
            self.add_base(&mut class, type_of(base), base.span());
        }
        self.builder.begin_class(class);
        let members = members(node.field("body"));
        if let Some(components) = node.field("parameters") {
            self.record(components, &members);
        }
        let is_inner = placement == Placement::Declared
            && node.kind() == "class_declaration"
            && !has_modifier(node, "static");
        let id = self.class_members(&members, placement, node.field("superclass").is_some());
        if is_inner {
            self.builder.keep_outer_instance(id);
        }
        id
    }

    pub(super) fn anonymous_class(&mut self, base: TypeRef, base_span: Span, body: Node) -> Expr {
        let mut class = Class { span: body.span(), ..Class::default() };
        self.add_base(&mut class, base, base_span);
        self.builder.begin_class(class);
        Expr::new(
            ExprKind::Class(self.class_members(&members(Some(body)), Placement::Local, true)),
            base_span,
        )
    }

    fn add_base(&mut self, class: &mut Class, base: TypeRef, span: Span) {
        class.bases.push(self.builder.class_of(&base, span));
        class.base_arguments.extend(base.arguments);
    }

    /// Lowers the members of the open class, and closes it.
    fn class_members(
        &mut self,
        members: &[Node],
        placement: Placement,
        has_superclass: bool,
    ) -> ClassId {
        members.iter().for_each(|&member| self.declare_fields(member));
        self.generate_members(members);
        let (mut statics, mut instance) = (Vec::new(), Vec::new());
        for &member in members {
            match member.kind() {
                "method_declaration" | "annotation_type_element_declaration" => {
                    let id = self.method(member);
                    self.builder.class().methods.push(id);
                }
                "constructor_declaration" => self.constructor(member, has_superclass),
                "field_declaration" | "constant_declaration"
                    if member
                        .fields("declarator")
                        .all(|declarator| declarator.field("value").is_none()) => {}
                "field_declaration"
                | "constant_declaration"
                | "block"
                | "static_initializer"
                | "enum_constant" => {
                    if is_static(member) {
                        statics.push(member)
                    } else {
                        instance.push(member)
                    }
                }
                kind if is_type_declaration(kind) && placement == Placement::Local => {
                    statics.push(member)
                }
                kind if is_type_declaration(kind) => {
                    let id = self.class(member, placement);
                    self.builder.class().nested.push(id);
                }
                _ => {}
            }
        }
        self.builder.class().static_init = self.initializer(&statics);
        self.builder.class().instance_init = self.initializer(&instance);
        self.builder.end_class()
    }

    fn declare_fields(&mut self, member: Node) {
        if member.kind() == "enum_constant" {
            let ty = typed::named_type(vec![self.builder.class().name], Vec::new());
            self.declare_field(member, member, Some(ty));
        }
        for declarator in member.fields("declarator") {
            self.declare_field(member, declarator, declared_type(member.field("type"), declarator));
        }
    }

    fn declare_field(&mut self, member: Node, declarator: Node, ty: Option<TypeRef>) {
        let (name, span) = name_of(declarator);
        let field = Field {
            name,
            span,
            ty,
            annotations: self.annotations(member),
            is_static: is_static(member),
        };
        self.builder.class().fields.push(field);
    }

    fn initializer(&mut self, members: &[Node]) -> Option<FuncId> {
        self.builder.begin_initializer(members.first()?.span().to(members.last()?.span()));
        let mut body = Vec::new();
        for &member in members {
            let (name, span) = name_of(member);
            match member.kind() {
                "block" => self.statement(member, &mut body),
                "static_initializer" => self.scoped(member.child("block"), &mut body),
                "enum_constant" => {
                    let value = self.enum_constant(member, span);
                    body.push(self.builder.set_field(name, span, value, None));
                }
                kind if is_type_declaration(kind) => {
                    let value =
                        Expr::new(ExprKind::Class(self.class(member, Placement::Local)), span);
                    body.push(self.builder.set_field(name, span, value, None));
                }
                _ => {
                    for declarator in member.fields("declarator") {
                        let Some(value) = declarator.field("value").map(|value| self.expr(value))
                        else {
                            continue;
                        };
                        let ((name, span), ty) =
                            (name_of(declarator), declared_type(member.field("type"), declarator));
                        body.push(self.builder.set_field(name, span, value, ty));
                    }
                }
            }
        }
        Some(self.builder.end_function(body))
    }

    fn enum_constant(&mut self, node: Node, name_span: Span) -> Expr {
        let ty = typed::named_type(vec![self.builder.class().name], Vec::new());
        let class = match node.field("body") {
            Some(body) => self.anonymous_class(ty, name_span, body),
            None => self.builder.class_of(&ty, name_span),
        };
        class.call(self.arguments(node), CallStyle::New, node.span())
    }

    /// Declares a record's fields, and its canonical constructor unless that is written out in
    /// full.
    fn record(&mut self, components: Node, members: &[Node]) {
        for component in components.children() {
            let (declarator, ty) = parameter_parts(component);
            let is_rest = component.kind() == "spread_parameter";
            let ty = if is_rest {
                Some(TypeRef::new(TypeRef::LIST, ty.into_iter().collect()))
            } else {
                ty
            };
            self.declare_field(component, declarator, ty);
        }
        let names = |list: Node| {
            list.children().map(|it| name_of(parameter_parts(it).0).0).collect::<Vec<_>>()
        };
        let constructors =
            members.iter().filter(|member| member.kind() == "constructor_declaration");
        if constructors
            .filter_map(|it| it.field("parameters"))
            .any(|written| names(written) == names(components))
        {
            return;
        }
        let compact = members
            .iter()
            .copied()
            .find(|member| member.kind() == "compact_constructor_declaration");
        self.begin_method(
            compact.unwrap_or(components),
            FunctionKind::Constructor,
            Some(components),
        );
        let mut body = Vec::new();
        self.scoped(compact.and_then(|compact| compact.field("body")), &mut body);
        for component in components.children() {
            let (name, span) = name_of(parameter_parts(component).0);
            body.push(self.builder.keep_parameter(name, span));
        }
        self.builder.end_method(body);
    }

    fn constructor(&mut self, node: Node, has_superclass: bool) {
        self.begin_method(node, FunctionKind::Constructor, node.field("parameters"));
        let written = node.field("body");
        let mut body = Vec::new();
        if has_superclass
            && written.and_then(|it| it.child("explicit_constructor_invocation")).is_none()
        {
            let span = name_of(node).1;
            body.push(typed::delegate(typed::above(self.builder.this(span)), Vec::new(), span));
        }
        self.scoped(written, &mut body);
        self.builder.end_method(body);
    }

    pub(super) fn method(&mut self, node: Node) -> FuncId {
        let has_receiver = !is_static(node) && self.builder.current_class().is_some();
        let kind = if has_receiver { FunctionKind::Plain } else { FunctionKind::Static };
        self.begin_method(node, kind, node.field("parameters"));
        let mut body = Vec::new();
        if has_modifier(node, "synchronized") {
            body.push(super::statements::lock(Vec::new(), name_of(node).1));
        }
        self.scoped(node.field("body"), &mut body);
        let function = self.builder.function();
        function.is_abstract = node.field("body").is_none();
        function.returns = declared_type(node.field("type"), node);
        self.builder.end_function(body)
    }

    fn begin_method(&mut self, node: Node, kind: FunctionKind, parameters: Option<Node>) {
        let (name, name_span) = name_of(node);
        let name =
            if kind == FunctionKind::Constructor { Function::CONSTRUCTOR.into() } else { name };
        let (span, annotations, is_public) =
            (node.span(), self.annotations(node), !has_modifier(node, "private"));
        let function =
            Function { name, span, name_span, kind, annotations, is_public, ..Function::default() };
        self.builder.begin_member(function);
        if kind != FunctionKind::Static {
            self.builder.declare_receiver();
        }
        parameters
            .into_iter()
            .flat_map(Node::children)
            .for_each(|parameter| self.parameter(parameter));
    }

    fn parameter(&mut self, node: Node) {
        let (name, ty) = match node.kind() {
            "identifier" => (node.name(), None),
            "formal_parameter" | "spread_parameter" => {
                let (declarator, ty) = parameter_parts(node);
                (name_of(declarator).0, ty)
            }
            _ => return,
        };
        let kind = if node.kind() == "spread_parameter" {
            ParameterKind::Rest
        } else {
            ParameterKind::Single
        };
        let annotations = self.annotations(node);
        // Each `_` is a parameter of its own.
        let var = match name.as_str() {
            "_" => self.builder.temporary(),
            _ => self
                .builder
                .declare_typed(name, ty.clone().filter(|_| kind == ParameterKind::Single)),
        };
        self.builder.function().parameters.push(Parameter {
            kind,
            ty,
            annotations,
            ..Parameter::new(var, node.span())
        });
    }

    pub(super) fn lambda(&mut self, node: Node) -> Expr {
        let (span, parameters) = (node.span(), node.field("parameters"));
        let name_span = parameters.map_or(span, Node::span);
        self.builder.begin_function(Function { span, name_span, ..Function::default() });
        match parameters {
            Some(only) if only.kind() == "identifier" => self.parameter(only),
            list => list
                .into_iter()
                .flat_map(Node::children)
                .for_each(|parameter| self.parameter(parameter)),
        }
        let mut body = Vec::new();
        match node.field("body") {
            Some(result) if result.kind() != "block" => {
                body.push(Stmt::Return(self.expr(result), result.span()))
            }
            block => self.scoped(block, &mut body),
        }
        Expr::new(ExprKind::Closure(self.builder.end_function(body)), span)
    }
}

/// The node that holds a parameter's name, and its type.
fn parameter_parts(parameter: Node<'_>) -> (Node<'_>, Option<TypeRef>) {
    let declarator = parameter.child("variable_declarator").unwrap_or(parameter);
    (
        declarator,
        declared_type(parameter.children().find(|child| child.kind() != "modifiers"), declarator),
    )
}
