//! Calls, and their arguments by value, by name and by reference.

use lurcher_base::{Name, Span};
use lurcher_ir::{AggregateKind, Argument, CallStyle, Entry, Expr, Stmt};

use super::types::{class_named, path, type_arguments};
use super::{CSharp, identifier, name_of, operands, typed};
use crate::tree::Node;

/// The field that holds the value of a `ref` or `out` argument.
pub const CELL: &str = "<out>";
/// The argument that holds a call's last type argument, or that of its receiver's declared type.
pub const TYPE_ARGUMENT: &str = "<type>";

/// The methods by which a task is awaited.
const AWAITING: [&str; 2] = ["ConfigureAwait", "GetAwaiter"];

#[derive(Default)]
pub struct Arguments {
    values: Vec<Argument>,
    /// They make the cells.
    before: Vec<Stmt>,
    cells: Vec<Cell>,
}

struct Cell {
    place: Expr,
    holder: Expr,
    is_out: bool,
}

impl CSharp<'_> {
    pub(super) fn invocation(&mut self, node: Node) -> Expr {
        let (span, list) = (node.span(), node.field("arguments"));
        let Some(function) = node.field("function") else { return self.unknown(node) };
        if function.text() == "nameof" {
            let words = list.into_iter().flat_map(Node::descendants);
            let last = words.filter(|it| it.kind() == "identifier").last();
            return Expr::string(&last.map(identifier).unwrap_or_default(), span);
        }
        let callee = match function.kind() {
            "member_access_expression" | "member_binding_expression" => {
                let (object, name) = (self.object(function), name_of(function).0);
                let is_awaiter = function
                    .field("expression")
                    .is_some_and(|it| it.text().ends_with("GetAwaiter()"));
                if AWAITING.contains(&name.as_str()) || is_awaiter && name == "GetResult" {
                    return object;
                }
                let span = object.span.to(function.span());
                object.field(name, span)
            }
            // A field that holds a delegate is read, where a method would be sought.
            "identifier" if self.is_field(identifier(function)) => {
                Expr::block(Vec::new(), self.expr(function), function.span())
            }
            _ => self.expr(function),
        };
        let span = callee.span.to(span);
        let mut arguments = self.arguments(list);
        arguments
            .values
            .extend(self.type_argument(function).or_else(|| self.implied_type(function)));
        self.finish_call(arguments, span, |values| callee.call(values, CallStyle::Plain, span))
    }

    fn is_field(&self, name: Name) -> bool {
        !self.builder.is_declared(name) && self.fields.iter().any(|own| own.contains_key(&name))
    }

    pub(super) fn type_argument(&mut self, name: Node) -> Option<Argument> {
        let last = type_arguments(name).last()?;
        Some(Argument::Named(TYPE_ARGUMENT.into(), self.type_value(last)))
    }

    /// A type as a value. A type parameter is what the caller has said that it is.
    pub(super) fn type_value(&mut self, ty: Node) -> Expr {
        match path(ty)[..] {
            [name] if self.type_parameter(name).is_some() => self.given_type(ty.span()),
            _ => self.class_expr(ty),
        }
    }

    fn given_type(&mut self, span: Span) -> Expr {
        match self.builder.is_declared(TYPE_ARGUMENT.into()) {
            true => self.builder.name(TYPE_ARGUMENT.into(), span),
            false => Expr::unknown(Vec::new(), span),
        }
    }

    /// The type that a call passes on though it names none: within generic code its own, and to a
    /// field such as `IRepository<Pet> pets` that of the field.
    fn implied_type(&mut self, function: Node) -> Option<Argument> {
        let (span, receiver) = (function.span(), function.field("expression"));
        let is_field = |it: &Node| it.kind() == "identifier" && self.is_field(identifier(*it));
        let declared = receiver.filter(is_field).and_then(|it| self.type_of_place(it));
        let is_generic = self.builder.is_declared(TYPE_ARGUMENT.into());
        let is_own = receiver.is_none_or(|it| matches!(it.kind(), "this" | "base"));
        let value = match declared.as_ref().and_then(|it| it.arguments.first()) {
            _ if is_generic && (is_own || declared.is_some()) => self.given_type(span),
            Some(argument) => class_named(argument, span),
            None if is_own => {
                let class = self.builder.current_class()?;
                class_named(self.builder.module[class].base_arguments.first()?, span)
            }
            None => return None,
        };
        Some(Argument::Named(TYPE_ARGUMENT.into(), value))
    }

    pub(super) fn arguments(&mut self, list: Option<Node>) -> Arguments {
        let mut arguments = Arguments::default();
        for argument in list.into_iter().flat_map(Node::children) {
            let (span, written) = (argument.span(), operands(argument).last());
            let is_out = argument.child("out").is_some();
            let mut value = self.optional(written, span);
            if is_out || argument.child("ref").is_some() {
                let start = if is_out { Expr::null(span) } else { value.clone() };
                let entries = vec![Entry::Pair(Expr::string(CELL, span), start)];
                let cell = Expr::aggregate(AggregateKind::Map, entries, span);
                let holder = self.builder.hold(cell, &mut arguments.before);
                let place = std::mem::replace(&mut value, holder.clone());
                let is_kept = written.is_some_and(|it| it.text() != "_");
                arguments.cells.extend(is_kept.then_some(Cell { place, holder, is_out }));
            }
            arguments.values.push(match argument.field("name") {
                Some(name) => Argument::Named(identifier(name), value),
                None => Argument::Positional(value),
            });
        }
        arguments
    }

    /// Makes the call, and then takes each cell's value back. What a library has not been said to
    /// put into an `out` cell derives from its result.
    pub(super) fn finish_call(
        &mut self,
        Arguments { values, mut before, cells }: Arguments,
        span: Span,
        call: impl FnOnce(Vec<Argument>) -> Expr,
    ) -> Expr {
        if before.is_empty() {
            return call(values);
        }
        let result = self.builder.hold(call(values), &mut before);
        for Cell { place, holder, is_out } in cells {
            let mut value = holder.field(CELL, place.span);
            if is_out {
                let assumed = Expr::unknown(vec![result.clone()], place.span);
                value = typed::binary("??", value, assumed, place.span);
            }
            before.push(self.builder.initialize(place, value));
        }
        Expr::block(before, result, span)
    }
}
