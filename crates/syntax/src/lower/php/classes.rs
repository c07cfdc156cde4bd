//! Classes, interfaces, traits and enums.

use lurcher_base::{Name, Span};
use lurcher_ir::{
    Annotation, Argument, Class, ClassId, ClassKind, Expr, Field, FuncId, Function, FunctionKind,
    Item, Stmt, TypeRef,
};

use super::functions::has_modifier;
use super::names::is_name;
use super::variables::{Scope, detached, variable_name};
use super::{Lowering, unknown};
use crate::tree::Node;

/// A field, a constant or a case, and what it starts with.
struct Initial<'t> {
    name: Name,
    span: Span,
    is_static: bool,
    /// None for a case of an enum.
    value: Option<Node<'t>>,
}

impl Lowering<'_> {
    /// It is declared for the whole project, even under an `if` or inside a function.
    pub(super) fn class_declaration(&mut self, node: Node) {
        let Some(name) = node.field("name").map(|it| self.declared_name(it)) else { return };
        let (id, around) = (self.class(node, Some(name)), self.builder.function_id());
        let module = &mut self.builder.module;
        let class = &mut module.classes[id.index()];
        class.outer = None;
        for member in class.methods.iter().chain(&class.static_init).chain(&class.instance_init) {
            let parent = &mut module.functions[member.index()].parent;
            *parent = parent.filter(|it| *it != around).or(Some(FuncId::BODY));
        }
        module.declarations.push((name, Item::Class(id)));
    }

    /// `own` is its top-level name. Traits are bases too, and come first, as their members do.
    pub(super) fn class(&mut self, node: Node, own: Option<Name>) -> ClassId {
        let members: Vec<Node> = node.field("body").into_iter().flat_map(Node::children).collect();
        let outer = std::mem::replace(&mut self.scope, Scope { class: own, ..Scope::default() });
        let traits = members.iter().copied().filter(|it| it.kind() == "use_declaration");
        let clauses =
            traits.chain(node.child("base_clause")).chain(node.child("class_interface_clause"));
        let base =
            |name: Node| Expr::global(self.class_name(name.text(), name.span()), name.span());
        let bases = clauses.flat_map(Node::children).filter(|it| is_name(*it)).map(base).collect();
        let kind = match node.kind() {
            "enum_declaration" => ClassKind::Enum,
            "interface_declaration" | "trait_declaration" => ClassKind::Interface,
            _ if has_modifier(node, "abstract") => ClassKind::Interface,
            _ => ClassKind::Class,
        };
        let (name, annotations) =
            (node.field("name").map(Node::name).unwrap_or_default(), self.annotations(node));
        self.builder.begin_class(Class {
            name,
            span: node.span(),
            kind,
            bases,
            annotations,
            ..Class::default()
        });
        let mut initial = Vec::new();
        for member in members {
            match member.kind() {
                "method_declaration" => {
                    let id = self.method(member);
                    self.builder.class().methods.push(id);
                }
                "property_declaration" | "const_declaration" => self.fields(member, &mut initial),
                "enum_case" => self.case(member, &mut initial),
                _ => {}
            }
        }
        for (name, ty, span) in self.documented_properties(node) {
            let fields = &mut self.builder.class().fields;
            if fields.iter().all(|it| it.name != name) {
                fields.push(Field { name, span, ty: Some(ty), ..Field::default() });
            }
        }
        let (of_class, of_instance) = initial.into_iter().partition(|it| it.is_static);
        self.builder.class().static_init = self.initializer(of_class);
        self.builder.class().instance_init = self.initializer(of_instance);
        self.scope = outer;
        self.builder.end_class()
    }

    fn fields<'t>(&mut self, node: Node<'t>, initial: &mut Vec<Initial<'t>>) {
        let is_static = node.kind() == "const_declaration" || has_modifier(node, "static");
        let docblock = self.docblock(node);
        let ty = self
            .type_of(node.field("type"))
            .or_else(|| self.documented_type(docblock, "@var", None));
        let annotations = self.annotations(node);
        for element in node.children().filter(|it| it.kind().ends_with("_element")) {
            let mut parts = element.children();
            let (Some(name), span) = (parts.next().map(variable_name), element.span()) else {
                continue;
            };
            // A field that starts as null is set later, by code that may not be seen.
            let value = parts.next().filter(|it| it.kind() != "null");
            initial.extend(value.map(|_| Initial { name, span, is_static, value }));
            let field =
                Field { name, span, ty: ty.clone(), annotations: annotations.clone(), is_static };
            self.builder.class().fields.push(field);
        }
    }

    fn case<'t>(&mut self, node: Node<'t>, initial: &mut Vec<Initial<'t>>) {
        let (name, span) = (node.field("name").map(Node::name).unwrap_or_default(), node.span());
        initial.push(Initial { name, span, is_static: true, value: None });
        self.builder.class().fields.push(Field { name, span, is_static: true, ..Field::default() });
    }

    fn initializer(&mut self, fields: Vec<Initial>) -> Option<FuncId> {
        let span = fields.iter().map(|it| it.span).reduce(Span::to)?;
        let name_span = Span { end: span.start, ..span };
        self.builder.begin_function(Function {
            span,
            name_span,
            kind: FunctionKind::Initializer,
            ..Function::default()
        });
        let this = self.builder.declare_receiver();
        let assign = |Initial { name, span, value, .. }: Initial| {
            let value = match (value, self.scope.class) {
                (Some(value), _) => self.expr(value),
                (None, Some(class)) => unknown(span).typed(TypeRef::new(&class, Vec::new())),
                (None, None) => unknown(span),
            };
            Stmt::assign(self.builder.var(this, span).field(name, span), value)
        };
        let body = fields.into_iter().map(assign).collect();

        Some(self.builder.end_function(body))
    }

    /// Attributes, and the annotations of a docblock.
    pub(super) fn annotations(&mut self, node: Node) -> Vec<Annotation> {
        let mut all =
            self.docblock(node).map(|it| self.documented_annotations(it)).unwrap_or_default();
        let groups = node.field("attributes").into_iter().flat_map(Node::children);
        for attribute in groups.flat_map(Node::children) {
            let (written, span) =
                (attribute.first_child().map_or("", Node::text), attribute.span());
            let Some(name) = self.named_type(written, span) else { continue };
            let mut arguments = self.arguments(attribute.field("parameters"));
            for value in arguments.iter_mut().map(Argument::value_mut) {
                *value = detached(std::mem::replace(value, unknown(span)));
            }
            all.push(Annotation { name, arguments, span });
        }
        all
    }
}
