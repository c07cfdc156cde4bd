//! Classes, objects and their constructors.

use lurcher_base::{Name, Span};
use lurcher_ir::*;

use super::functions::{Owner, written_parameters};
use super::properties::Property;
use super::statements::Fate;
use super::types::{type_in, type_of};
use super::{Kotlin, has_modifier, name_of, typed};
use crate::tree::Node;

/// Holds what follows `by` in a class's header. The interpreter knows this field by its name.
const DELEGATE: &str = "<delegate>";

/// A member that runs when its class or an instance is made.
enum Step<'t> {
    Property(Property<'t>),
    Other(Node<'t>),
}

#[derive(Default)]
struct Steps<'t> {
    instance: Vec<Step<'t>>,
    statics: Vec<Step<'t>>,
}

/// A class or object. The grammar takes the body of an object written on one line for a lambda.
#[derive(Clone, Copy)]
pub struct WrittenClass<'t> {
    header: Node<'t>,
    pub name: (Name, Span),
    /// Holds the members.
    body: Option<Node<'t>>,
    span: Span,
}

impl<'t> WrittenClass<'t> {
    pub fn of(node: Node<'t>) -> Self {
        Self { header: node, name: name_of(node), body: body_of(node), span: node.span() }
    }

    pub fn declaration(node: Node<'t>) -> Option<Self> {
        match node.kind() {
            "class_declaration" | "object_declaration" => Some(Self::of(node)),
            "infix_expression" => {
                let object = Self::with_lambda(node.first_child()?, node.child("lambda_literal")?)?;
                Some(Self { name: name_of(node), ..object })
            }
            _ => None,
        }
    }

    pub fn with_lambda(header: Node<'t>, lambda: Node<'t>) -> Option<Self> {
        let lacks_body = header.kind() == "object_literal" && body_of(header).is_none();
        let (body, span) = (lambda.child("statements"), header.span().to(lambda.span()));
        lacks_body.then(|| Self { body, span, ..Self::of(header) })
    }
}

fn body_of(class: Node<'_>) -> Option<Node<'_>> {
    class.child("class_body").or(class.child("enum_class_body"))
}

fn supertypes(class: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    class
        .children()
        .filter(|child| child.kind() == "delegation_specifier")
        .filter_map(Node::first_child)
}

impl Kotlin {
    /// `is_declared` is false for a class that running code defines.
    pub(super) fn class(&mut self, written: WrittenClass, is_declared: bool) -> ClassId {
        let WrittenClass { header: node, name, body, span } = written;
        let is_abstract = has_modifier(node, "abstract") || has_modifier(node, "sealed");
        let kind = match node.kind() {
            "object_declaration" | "object_literal" if name.0 != Name::default() => {
                ClassKind::Singleton
            }
            _ if node.child("enum").is_some() => ClassKind::Enum,
            _ if is_abstract || node.child("interface").is_some() => ClassKind::Interface,
            _ => ClassKind::Class,
        };
        let mut class = Class { span, kind, ..Class::default() };
        if node.kind() == "enum_entry" {
            class.bases.push(self.own_class(name.1));
        } else {
            (class.name, class.annotations) = (name.0, self.annotations(node));
        }
        let mut bases: Vec<Node> = supertypes(node).collect();
        bases.sort_by_key(|base| base.kind() != "constructor_invocation");
        for (ty, span) in bases.into_iter().filter_map(|base| Some((type_of(base)?, base.span()))) {
            class.bases.push(self.builder.class_of(&ty, span));
            class.base_arguments.extend(ty.arguments);
        }
        self.builder.begin_class(class);
        self.declare_parameter_fields(node);
        let mut steps = Steps::default();
        self.members(body, Owner::Instance, is_declared, &mut steps);
        let has_secondary = body.is_some_and(|body| body.child("secondary_constructor").is_some());
        if node.child("primary_constructor").is_some() || !has_secondary {
            self.primary_constructor(written, &steps.instance);
        } else {
            self.builder.class().instance_init = self.initializer(span, &steps.instance);
        }
        self.builder.class().static_init = self.initializer(span, &steps.statics);
        if let Some(primary) =
            node.child("primary_constructor").filter(|_| has_modifier(node, "data"))
        {
            self.copy_method(primary, name.1);
        }
        let id = self.builder.end_class();
        if has_modifier(node, "inner") {
            self.builder.keep_outer_instance(id);
        }
        id
    }

    /// An object literal, or an enum's entry with a body.
    pub(super) fn anonymous_object(&mut self, written: WrittenClass) -> Expr {
        Expr::new(ExprKind::Class(self.class(written, false)), written.span).call(
            Vec::new(),
            CallStyle::New,
            written.span,
        )
    }

    fn own_class(&mut self, span: Span) -> Expr {
        let name = self
            .builder
            .current_class()
            .map_or_else(Name::default, |class| self.builder.module[class].name);
        self.builder.name(name, span)
    }

    fn declare_parameter_fields(&mut self, class: Node) {
        for parameter in written_parameters(class.child("primary_constructor")) {
            if parameter.node.child("binding_pattern_kind").is_some() {
                let ((name, span), ty) = (name_of(parameter.node), type_in(parameter.node));
                let ty = if parameter.is_rest() {
                    Some(TypeRef::new(TypeRef::LIST, Vec::from_iter(ty)))
                } else {
                    ty
                };
                let annotations = self.annotations(parameter.node);
                self.builder.class().fields.push(Field {
                    name,
                    span,
                    ty,
                    annotations,
                    is_static: false,
                });
            }
        }
    }

    fn members<'t>(
        &mut self,
        body: Option<Node<'t>>,
        owner: Owner,
        is_declared: bool,
        steps: &mut Steps<'t>,
    ) {
        let members = body.map(typed::recovered_children).unwrap_or_default();
        for (index, &member) in members.iter().enumerate() {
            let own_steps =
                if owner == Owner::Instance { &mut steps.instance } else { &mut steps.statics };
            match member.kind() {
                "function_declaration" => {
                    let id = self.function(member, owner);
                    self.add_function(id, owner);
                }
                "property_declaration" => {
                    let property = Property::new(member, &members[index + 1..]);
                    self.declare_property(&property, owner);
                    if property.has_value() {
                        own_steps.push(Step::Property(property));
                    }
                }
                "anonymous_initializer" => own_steps.push(Step::Other(member)),
                "secondary_constructor" => self.secondary_constructor(member),
                "companion_object" => {
                    steps.statics.extend(member.child("type_identifier").map(Step::Other));
                    self.members(body_of(member), Owner::Companion, is_declared, steps);
                }
                "enum_entry" => {
                    let ((name, span), annotations) = (name_of(member), self.annotations(member));
                    let class = self.builder.class();
                    let ty = Some(typed::named_type(vec![class.name], Vec::new()));
                    class.fields.push(Field { name, span, ty, annotations, is_static: true });
                    steps.statics.push(Step::Other(member));
                }
                "class_declaration" | "object_declaration" if is_declared => {
                    let id = self.class(WrittenClass::of(member), true);
                    self.builder.class().nested.push(id);
                }
                "class_declaration" | "object_declaration" => {
                    steps.statics.push(Step::Other(member))
                }
                _ => {}
            }
        }
    }

    fn initializer(&mut self, span: Span, steps: &[Step]) -> Option<FuncId> {
        if steps.is_empty() {
            return None;
        }
        self.builder.begin_initializer(span);
        let mut body = Vec::new();
        self.run_steps(steps, &mut body);
        Some(self.builder.end_function(body))
    }

    fn run_steps(&mut self, steps: &[Step], out: &mut Vec<Stmt>) {
        for step in steps {
            match *step {
                Step::Property(ref property) => {
                    self.initialize_property(property, Owner::Instance, out)
                }
                Step::Other(node) if node.kind() == "anonymous_initializer" => {
                    self.block(node.child("statements"), &Fate::Dropped, out);
                }
                Step::Other(node) => {
                    let ((name, span), value) = self.static_member(node);
                    out.push(self.builder.set_field(name, span, value, None));
                }
            }
        }
    }

    fn static_member(&mut self, node: Node) -> ((Name, Span), Expr) {
        let (name, span) = (name_of(node), node.span());
        let value = match node.kind() {
            // A companion's name stands for its class.
            "type_identifier" => return ((node.name(), span), self.builder.this(span)),
            "enum_entry" if body_of(node).is_some() => {
                self.anonymous_object(WrittenClass::of(node))
            }
            "enum_entry" => self.own_class(name.1).call(self.arguments(node), CallStyle::New, span),
            _ => Expr::new(ExprKind::Class(self.class(WrittenClass::of(node), false)), span),
        };
        (name, value)
    }

    fn begin_constructor(&mut self, header: Function, parameters: Option<Node>) {
        self.builder.begin_function(Function { name: Function::CONSTRUCTOR.into(), ..header });
        self.builder.declare_receiver();
        self.parameters(parameters);
    }

    fn primary_constructor(&mut self, written: WrittenClass, steps: &[Step]) {
        let WrittenClass { header: class, name, span, .. } = written;
        let primary = class.child("primary_constructor");
        let super_call =
            supertypes(class).chain([class]).find(|it| it.child("value_arguments").is_some());
        if primary.is_none() && super_call.is_none() && steps.is_empty() {
            return;
        }
        let kind = FunctionKind::Constructor;
        let header = match primary {
            Some(primary) => self.header(primary, name, kind),
            None => Function { name_span: name.1, kind, is_public: true, ..Function::default() },
        };
        self.begin_constructor(Function { span, ..header }, primary);
        let mut body = Vec::new();
        if let Some(call) = super_call {
            body.push(typed::delegate(
                typed::above(self.builder.this(call.span())),
                self.arguments(call),
                call.span(),
            ));
        }
        for parameter in written_parameters(primary) {
            let Some(keyword) = parameter.node.child("binding_pattern_kind") else { continue };
            let (name, span) = name_of(parameter.node);
            body.push(self.builder.keep_parameter(name, span));
            if keyword.text() == "var" {
                // From here on the name must reach the field, which may be assigned.
                self.builder.declare_global(name);
            }
        }
        let delegation = supertypes(class).find(|it| it.kind() == "explicit_delegation");
        if let Some(delegate) = delegation.and_then(|it| it.children().last()) {
            let value = self.expr(delegate);
            body.push(self.builder.set_field(DELEGATE.into(), delegate.span(), value, None));
        }
        self.run_steps(steps, &mut body);
        self.builder.end_method(body);
    }

    fn secondary_constructor(&mut self, node: Node) {
        let keyword = node.child("constructor").unwrap_or(node).span();
        let header = self.header(node, (Name::default(), keyword), FunctionKind::Constructor);
        self.begin_constructor(header, node.child("function_value_parameters"));
        let mut body = Vec::new();
        if let Some(call) = node.child("constructor_delegation_call") {
            let this = self.builder.this(call.span());
            let receiver = if call.child("super").is_some() { typed::above(this) } else { this };
            body.push(typed::delegate(receiver, self.arguments(call), call.span()));
        }
        self.block(node.child("statements"), &Fate::Dropped, &mut body);
        self.builder.end_method(body);
    }

    fn copy_method(&mut self, primary: Node, span: Span) {
        let returns = Some(typed::named_type(vec![self.builder.class().name], Vec::new()));
        let name = "copy".into();
        self.builder.begin_function(Function {
            name,
            span,
            name_span: span,
            returns,
            is_public: true,
            ..Function::default()
        });
        self.builder.declare_receiver();
        let class = self.own_class(span);
        let mut arguments = Vec::new();
        for parameter in written_parameters(Some(primary)) {
            let (name, span) = name_of(parameter.node);
            let (var, default) =
                (self.builder.declare(name), Some(self.builder.this(span).field(name, span)));
            let ty = type_in(parameter.node);
            self.builder.function().parameters.push(Parameter {
                ty,
                default,
                ..Parameter::new(var, span)
            });
            arguments.push(Argument::Positional(self.builder.var(var, span)));
        }
        self.builder
            .end_method(vec![Stmt::Return(class.call(arguments, CallStyle::New, span), span)]);
    }
}
