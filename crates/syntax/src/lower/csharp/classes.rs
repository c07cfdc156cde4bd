//! Classes, records, structs, interfaces and enums.

use lurcher_base::Span;
use lurcher_ir::{Class, ClassId, ClassKind, Expr, Field, FuncId, FunctionKind, Stmt};

use super::types::class_named;
use super::{CSharp, after_token, has_modifier, name_of, typed};
use crate::tree::Node;

pub fn is_type_declaration(kind: &str) -> bool {
    matches!(
        kind,
        "class_declaration"
            | "struct_declaration"
            | "interface_declaration"
            | "enum_declaration"
            | "record_declaration"
            | "union_declaration"
    )
}

pub fn is_static(member: Node) -> bool {
    member.kind() == "enum_member_declaration"
        || has_modifier(member, "static")
        || has_modifier(member, "const")
}

fn declarators(member: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let all = member.child("variable_declaration").into_iter().flat_map(Node::children);
    all.filter(|it| it.kind() == "variable_declarator")
}

fn field_type(member: Node<'_>) -> Option<Node<'_>> {
    member.child("variable_declaration")?.field("type")
}

/// Whether it has work for the initialiser of its class or of an instance.
fn initialises(member: Node) -> bool {
    match member.kind() {
        "enum_member_declaration" => true,
        "constructor_declaration" => is_static(member),
        "property_declaration" => member.child("=").is_some(),
        _ => declarators(member).any(|it| it.child("=").is_some()),
    }
}

impl CSharp<'_> {
    pub(super) fn class(&mut self, node: Node) -> ClassId {
        self.with_type_parameters(node, |this| {
            let class = this.class_head(node);
            this.builder.begin_class(class);
            this.fields.push(Default::default());
            this.class_members(node);
            this.fields.pop();
            this.builder.end_class()
        })
    }

    fn class_head(&mut self, node: Node) -> Class {
        let kind = match node.kind() {
            "enum_declaration" => ClassKind::Enum,
            "interface_declaration" => ClassKind::Interface,
            _ if has_modifier(node, "abstract") => ClassKind::Interface,
            _ => ClassKind::Class,
        };
        let (name, span, annotations) = (name_of(node).0, node.span(), self.annotations(node));
        let mut class = Class { name, span, kind, annotations, ..Class::default() };
        let bases = node.child("base_list").into_iter().flat_map(Node::children);
        for base in bases.filter(|it| it.kind() != "argument_list" && kind != ClassKind::Enum) {
            let ty = self.type_of(base.field("type").unwrap_or(base));
            class.bases.push(class_named(&ty, base.span()));
            class.base_arguments.extend(ty.arguments);
        }
        class
    }

    fn class_members(&mut self, node: Node) {
        let members = node.field("body").map(typed::recovered_children).unwrap_or_default();
        let primary = node.child("parameter_list");
        members.iter().for_each(|&member| self.declare_fields(member));
        let kept = primary.map(|it| self.declare_kept_parameters(it)).unwrap_or_default();
        let is_interface = node.kind() == "interface_declaration";
        for &member in &members {
            self.member(member, is_interface);
        }
        let (statics, instance): (Vec<_>, Vec<_>) =
            members.into_iter().filter(|it| initialises(*it)).partition(|it| is_static(*it));
        self.builder.class().static_init = self.initializer(&statics);
        match primary {
            Some(parameters) => self.primary_constructor(node, parameters, &kept, &instance),
            None => self.builder.class().instance_init = self.initializer(&instance),
        }
    }

    fn member(&mut self, member: Node, is_interface: bool) {
        match member.kind() {
            "method_declaration" | "operator_declaration" | "conversion_operator_declaration" => {
                self.method(member, None, is_interface)
            }
            "constructor_declaration" if !is_static(member) => self.constructor(member),
            "property_declaration" | "indexer_declaration" => self.accessors(member),
            "extension_declaration" => self.with_type_parameters(member, |this| {
                let body = member.child("extension_body").into_iter().flat_map(Node::children);
                for method in body {
                    let receiver = member.child("receiver_parameter");
                    this.method(method, receiver.filter(|_| !is_static(method)), false);
                }
            }),
            kind if is_type_declaration(kind) => {
                let id = self.class(member);
                self.builder.class().nested.push(id);
            }
            _ => {}
        }
    }

    fn declare_fields(&mut self, member: Node) {
        match member.kind() {
            "property_declaration" => self.declare_property(member),
            "enum_member_declaration" => self.declare_field(member, member, None),
            _ => declarators(member)
                .for_each(|it| self.declare_field(member, it, field_type(member))),
        }
    }

    pub(super) fn declare_field(&mut self, member: Node, declarator: Node, ty: Option<Node>) {
        let ((name, span), ty) = (name_of(declarator), self.declared_type(ty));
        if let Some(own) = self.fields.last_mut() {
            own.insert(name, ty.clone());
        }
        let (annotations, is_static) = (self.annotations(member), is_static(member));
        self.builder.class().fields.push(Field { name, span, ty, annotations, is_static });
    }

    /// A primary constructor's parameter is a field, unless a member of that name hides it.
    fn declare_kept_parameters<'t>(&mut self, parameters: Node<'t>) -> Vec<Node<'t>> {
        let is_hidden =
            |it: &Node| self.fields.last().is_some_and(|own| own.contains_key(&name_of(*it).0));
        let kept = parameters.children().filter(|it| it.kind() == "parameter" && !is_hidden(it));
        let kept: Vec<_> = kept.collect();
        kept.iter().for_each(|&it| self.declare_field(it, it, it.field("type")));
        // Positions in a record are those of its parameters.
        self.builder.class().fields.rotate_right(kept.len());
        kept
    }

    /// Initial values may use its parameters, so they are set here.
    fn primary_constructor(&mut self, class: Node, parameters: Node, kept: &[Node], rest: &[Node]) {
        let span = name_of(class).1.to(parameters.span());
        self.begin_constructor(Vec::new(), span, name_of(class).1, Some(parameters));
        let mut body = Vec::new();
        if let Some(bases) = class.child("base_list") {
            let given = bases.first_child().and_then(|it| it.child("argument_list"));
            self.call_constructor(true, given.or(bases.child("argument_list")), span, &mut body);
        }
        for &parameter in kept {
            let (name, span) = name_of(parameter);
            body.push(self.builder.keep_parameter(name, span));
        }
        rest.iter().for_each(|&member| self.initialize(member, &mut body));
        self.end_method(body);
    }

    fn constructor(&mut self, node: Node) {
        let (annotations, name_span) = (self.annotations(node), name_of(node).1);
        self.begin_constructor(annotations, node.span(), name_span, node.field("parameters"));
        let mut body = Vec::new();
        match node.child("constructor_initializer") {
            Some(it) => {
                let is_of_base = it.child("base").is_some();
                self.call_constructor(is_of_base, it.child("argument_list"), it.span(), &mut body)
            }
            None if self.builder.class().bases.is_empty() => {}
            None => self.call_constructor(true, None, name_span, &mut body),
        }
        self.function_body(node.field("body"), FunctionKind::Constructor, &mut body);
        self.end_method(body);
    }

    fn call_constructor(
        &mut self,
        is_of_base: bool,
        list: Option<Node>,
        span: Span,
        out: &mut Vec<Stmt>,
    ) {
        let this = self.builder.this(span);
        let receiver = if is_of_base { typed::above(this) } else { this };
        let arguments = self.arguments(list);
        out.push(Stmt::Eval(self.finish_call(arguments, span, |arguments| {
            let callee = receiver.field(lurcher_ir::Function::CONSTRUCTOR, span);
            callee.call(arguments, lurcher_ir::CallStyle::Plain, span)
        })));
    }

    /// Constants come first, since any other initial value may use a later one.
    fn initializer(&mut self, members: &[Node]) -> Option<FuncId> {
        self.builder.begin_initializer(members.first()?.span().to(members.last()?.span()));
        let mut ordered = members.to_vec();
        ordered.sort_by_key(|it| (!has_modifier(*it, "const"), it.field("body").is_some()));
        let mut body = Vec::new();
        ordered.into_iter().for_each(|member| self.initialize(member, &mut body));
        Some(self.builder.end_function(body))
    }

    fn initialize(&mut self, member: Node, out: &mut Vec<Stmt>) {
        let (name, span) = name_of(member);
        match member.kind() {
            "constructor_declaration" => {
                self.function_body(member.field("body"), FunctionKind::Constructor, out)
            }
            // A member of an enum is known by its name, which says more than its number.
            "enum_member_declaration" => {
                out.push(self.builder.set_field(name, span, Expr::string(&name, span), None))
            }
            "property_declaration" => {
                let ty = self.declared_type(member.field("type"));
                let value = self.expected(member.field("value"), ty.as_ref(), span);
                out.push(self.builder.set_field(
                    super::properties::storage(member),
                    span,
                    value,
                    ty,
                ));
            }
            _ => {
                for declarator in declarators(member) {
                    let Some(value) = after_token(declarator, "=") else { continue };
                    let ((name, span), ty) =
                        (name_of(declarator), self.declared_type(field_type(member)));
                    let value = self.expected(Some(value), ty.as_ref(), span);
                    out.push(self.builder.set_field(name, span, value, ty));
                }
            }
        }
    }
}
