//! Properties and indexers. A property whose accessors have no bodies is a field.

use lurcher_base::Name;
use lurcher_ir::{Function, FunctionKind, Parameter, Stmt};

use super::classes::is_static;
use super::{CSharp, name_of};
use crate::tree::Node;

const GET_ITEM: &str = "get_Item";
const SET_ITEM: &str = "set_Item";

fn written_accessors(property: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    property.field("accessors").into_iter().flat_map(Node::children)
}

fn arrow(property: Node<'_>) -> Option<Node<'_>> {
    property.field("value").filter(|it| it.kind() == "arrow_expression_clause")
}

fn runs_code(property: Node) -> bool {
    arrow(property).is_some() || written_accessors(property).any(|it| it.field("body").is_some())
}

/// Where the value is kept: apart from the property's name if using that runs code.
pub fn storage(property: Node) -> Name {
    let name = name_of(property).0;
    if runs_code(property) { format!("{name}$field").as_str().into() } else { name }
}

impl CSharp<'_> {
    pub(super) fn declare_property(&mut self, property: Node) {
        if !runs_code(property) {
            return self.declare_field(property, property, property.field("type"));
        }
        let ty = self.declared_type(property.field("type"));
        if let Some(own) = self.fields.last_mut() {
            own.insert(name_of(property).0, ty);
        }
    }

    pub(super) fn accessors(&mut self, property: Node) {
        if !runs_code(property) {
            return;
        }
        let outer = self.backing_field.replace(storage(property));
        if let Some(body) = arrow(property) {
            self.accessor(property, property, Some(body), FunctionKind::Getter);
        }
        for accessor in written_accessors(property) {
            let is_getter = accessor.field("name").is_some_and(|it| it.text() == "get");
            let kind = if is_getter { FunctionKind::Getter } else { FunctionKind::Setter };
            self.accessor(property, accessor, accessor.field("body"), kind);
        }
        self.backing_field = outer;
    }

    fn accessor(&mut self, property: Node, written: Node, code: Option<Node>, role: FunctionKind) {
        let (name, name_span) = name_of(property);
        let (name, kind) = match (property.field("parameters"), role) {
            (None, _) => (name, role),
            (_, FunctionKind::Getter) => (GET_ITEM.into(), FunctionKind::Plain),
            _ => (SET_ITEM.into(), FunctionKind::Plain),
        };
        let ty = self.declared_type(property.field("type"));
        let returns = ty.clone().filter(|_| role == FunctionKind::Getter);
        let span = written.span();
        let name_span = if span.contains(name_span) { name_span } else { name_of(written).1 };
        let function = Function { name, span, name_span, kind, returns, ..Function::default() };
        self.begin_function(function, property.field("type"));
        if !is_static(property) {
            self.builder.declare_receiver();
        }
        self.parameters(property.field("parameters"));
        if role == FunctionKind::Setter {
            let var = self.builder.declare_typed("value".into(), ty.clone());
            let parameter = Parameter { ty, ..Parameter::new(var, name_span) };
            self.builder.function().parameters.push(parameter);
        }
        let mut body = Vec::new();
        match (code, role) {
            (Some(_), _) => self.function_body(code, role, &mut body),
            (None, FunctionKind::Getter) => body.push(Stmt::Return(self.backing(span), span)),
            _ => {
                body.push(Stmt::assign(self.backing(span), self.builder.name("value".into(), span)))
            }
        }
        self.end_method(body);
    }

    /// The place that `field` names.
    pub(super) fn backing(&mut self, span: lurcher_base::Span) -> lurcher_ir::Expr {
        self.builder.this(span).field(self.backing_field.unwrap_or_default(), span)
    }
}
