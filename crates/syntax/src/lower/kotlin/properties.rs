//! Properties of files and classes: their fields, initial values and accessors.

use lurcher_base::{Name, Span};
use lurcher_ir::{Expr, Field, Function, FunctionKind, Parameter, Stmt, TypeRef};

use super::functions::Owner;
use super::types::type_in;
use super::{Kotlin, following, name_of, typed};
use crate::tree::Node;

pub struct Property<'t> {
    node: Node<'t>,
    name: Name,
    span: Span,
    ty: Option<TypeRef>,
    getter: Option<Node<'t>>,
    setter: Option<Node<'t>>,
}

impl<'t> Property<'t> {
    /// An accessor on a line of its own may be parsed as one of the nodes that follow.
    pub fn new(node: Node<'t>, following: &[Node<'t>]) -> Self {
        let variable = node.child("variable_declaration").unwrap_or(node);
        let (name, span) = name_of(variable);
        let detached =
            following.iter().copied().take_while(|it| matches!(it.kind(), "getter" | "setter"));
        let accessors =
            node.children().chain(detached).filter(|it| it.child("function_body").is_some());
        let accessor = |kind| accessors.clone().find(|it| it.kind() == kind);
        Self {
            node,
            name,
            span,
            ty: type_in(variable),
            getter: accessor("getter"),
            setter: accessor("setter"),
        }
    }

    fn has_accessors(&self) -> bool {
        self.getter.or(self.setter).is_some()
    }

    /// Where the value is kept: apart from the property's name if using that runs code.
    fn storage(&self) -> Name {
        if self.has_accessors() {
            format!("{}$field", self.name).as_str().into()
        } else {
            self.name
        }
    }

    pub fn has_value(&self) -> bool {
        initial_value(self.node).is_some()
    }
}

/// A delegate stands for the value that it gives.
pub fn initial_value(declaration: Node<'_>) -> Option<Node<'_>> {
    following(declaration, "=").or_else(|| declaration.child("property_delegate")?.first_child())
}

impl Kotlin {
    pub(super) fn declare_property(&mut self, property: &Property, owner: Owner) {
        if property.has_value() || property.getter.is_none() {
            let (name, span, ty) = (property.storage(), property.span, property.ty.clone());
            let (annotations, is_static) =
                (self.annotations(property.node), owner == Owner::Companion);
            self.builder.class().fields.push(Field { name, span, ty, annotations, is_static });
        }
        self.accessors(property, owner);
    }

    pub(super) fn initialize_property(
        &mut self,
        property: &Property,
        owner: Owner,
        out: &mut Vec<Stmt>,
    ) {
        let Some(value) = initial_value(property.node).map(|value| self.expr(value)) else {
            return;
        };
        let (name, span, ty) = (property.storage(), property.span, property.ty.clone());
        out.push(match owner {
            Owner::File => {
                self.builder.initialize(Expr::global(name, span), typed::with_type(value, ty))
            }
            _ => self.builder.set_field(name, span, value, ty),
        });
    }

    /// A property with one accessor written out gets the other too.
    pub(super) fn accessors(&mut self, property: &Property, owner: Owner) {
        if !property.has_accessors() {
            return;
        }
        let outer = self.backing_field.replace(property.storage());
        self.accessor(property, property.getter, FunctionKind::Getter, owner);
        if property
            .node
            .child("binding_pattern_kind")
            .is_some_and(|keyword| keyword.text() == "var")
        {
            self.accessor(property, property.setter, FunctionKind::Setter, owner);
        }
        self.backing_field = outer;
    }

    fn accessor(
        &mut self,
        property: &Property,
        written: Option<Node>,
        kind: FunctionKind,
        owner: Owner,
    ) {
        let (span, extends) = (property.span, property.node.field("receiver").and_then(type_in));
        let has_receiver = owner != Owner::File || extends.is_some();
        let returns = property.ty.clone().filter(|_| kind == FunctionKind::Getter);
        let header = self.header(written.unwrap_or(property.node), (property.name, span), kind);
        let whole = written.map_or(span, Node::span);
        self.builder.begin_function(Function { span: whole, extends, returns, ..header });
        if has_receiver {
            self.builder.declare_receiver();
        }
        let id = if let Some(written) = written {
            self.parameters(Some(written));
            self.end_with_body(written)
        } else {
            let storage = self.builder.member(property.storage(), span);
            let body = if kind == FunctionKind::Getter {
                Stmt::Return(storage, span)
            } else {
                let var = self.builder.temporary();
                self.builder.function().parameters.push(Parameter::new(var, span));
                Stmt::assign(storage, self.builder.var(var, span))
            };
            self.builder.end_function(vec![body])
        };
        self.add_function(id, owner);
    }
}
