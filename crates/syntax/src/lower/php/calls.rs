//! Calls, and the built-in functions that are really syntax.

use lurcher_base::Span;
use lurcher_ir::{
    AggregateKind, Argument, CallStyle, Const, Entry, Expr, ExprKind, Operator, Stmt,
};

use super::expressions::binary;
use super::names::is_name;
use super::strings::joined;
use super::variables::at_span;
use super::{Lowering, built_in, unknown};
use crate::lower::control;
use crate::tree::Node;

/// No project is deeper below its root.
const MAX_FOLDERS_UP: i64 = 16;

/// In lower case. Empty for anything but a call of a function by its name.
pub fn called_name(node: Node) -> String {
    let name = node.field("function").filter(|it| is_name(*it));
    name.map_or("", Node::text).trim_start_matches('\\').to_lowercase()
}

/// `strlen(...)` names a function and does not call it.
fn is_reference(call: Node) -> bool {
    call.field("arguments").is_some_and(|it| it.child("variadic_placeholder").is_some())
}

/// Whether a call is made of nothing but `dirname`, `__DIR__`, `__FILE__` and numbers.
fn is_own_folder(call: Node) -> bool {
    const MAX_BYTES: usize = 200;
    call.text().len() < MAX_BYTES
        && call.descendants().all(|it| match it.kind() {
            "name" => matches!(it.text(), "dirname" | "__DIR__" | "__FILE__"),
            "function_call_expression" | "arguments" | "argument" | "integer" => true,
            _ => !it.is_named(),
        })
}

/// Gives `implode` its separator first, and `substr` an end in the place of a length.
fn in_usual_form(name: &str, arguments: &mut Vec<Argument>, span: Span) {
    match (name, &mut arguments[..]) {
        ("implode" | "join", [_]) => {
            arguments.insert(0, Argument::Positional(Expr::string("", span)))
        }
        ("implode" | "join", [list, separator]) if separator.value().as_str().is_some() => {
            std::mem::swap(list, separator)
        }
        ("substr" | "mb_substr", [_, start, Argument::Positional(length), ..]) => {
            length.kind = match (&start.value().kind, &length.kind) {
                (ExprKind::Const(Const::Int(0)), _)
                | (_, ExprKind::Const(Const::Null | Const::Int(..0))) => return,
                (
                    &ExprKind::Const(Const::Int(start @ 0..)),
                    &ExprKind::Const(Const::Int(length)),
                ) => ExprKind::Const(Const::Int(start.saturating_add(length))),
                _ => ExprKind::Unknown([length.clone()].into()),
            };
        }
        _ => {}
    }
}

/// The address in a `Location` header that is put together.
fn location_in(header: &Expr) -> Option<Expr> {
    let ExprKind::Concat(parts) = &header.kind else { return None };
    let (name, start) = parts.first()?.as_str()?.split_once(':')?;
    let start = Expr::string(start.trim_start(), parts[0].span);
    let parts = [start].into_iter().chain(parts[1..].iter().cloned());
    name.eq_ignore_ascii_case("location").then(|| Expr::concat(parts.collect(), header.span))
}

impl Lowering<'_> {
    pub(super) fn arguments(&mut self, list: Option<Node>) -> Vec<Argument> {
        let argument = |node: Node| match (node.field("name"), node.children().last()) {
            (_, Some(all)) if all.kind() == "variadic_unpacking" => {
                Argument::Spread(self.inner(all))
            }
            (Some(name), Some(value)) => Argument::Named(name.name(), self.expr(value)),
            (_, value) => {
                Argument::Positional(value.map_or(unknown(node.span()), |it| self.expr(it)))
            }
        };
        list.into_iter().flat_map(Node::children).map(argument).collect()
    }

    pub(super) fn function_call(&mut self, node: Node) -> Expr {
        let (name, span) = (called_name(node), node.span());
        let mut arguments = self.arguments(node.field("arguments"));
        if let Some(lowered) = self.special_function(&name, &mut arguments, node) {
            return lowered;
        }
        in_usual_form(&name, &mut arguments, span);
        let callee = match node.field("function") {
            Some(name) if is_name(name) => self.global_name(name),
            _ => built_in("<callable>", vec![self.part(node, "function")], span),
        };
        if is_reference(node) { callee } else { callee.call(arguments, CallStyle::Plain, span) }
    }

    /// The functions that reach into their caller's variables, or do not evaluate as others do.
    fn special_function(
        &mut self,
        name: &str,
        arguments: &mut [Argument],
        node: Node,
    ) -> Option<Expr> {
        let (span, count) = (node.span(), arguments.len());
        let first = arguments.first().map(|it| it.value());
        let location = first.filter(|_| name == "header").and_then(location_in);
        let holder = self.scope.holder.as_ref().map(|it| at_span(it, span));
        let defined = first.and_then(Expr::as_str).filter(|_| name == "define").map(Into::into);
        let mut values = || {
            let take = |it: &mut Argument| std::mem::replace(it.value_mut(), unknown(span));
            Vec::from_iter(arguments.iter_mut().map(take))
        };
        Some(match (name, count) {
            ("isset", 1..) => {
                let is_null = |it: Expr| binary("===", it, Expr::null(span), span);
                control::any_of(values().into_iter().map(is_null).collect())?.negated()
            }
            ("is_null", 1) => binary("===", values().pop()?, Expr::null(span), span),
            ("empty", 1) => Expr::op(Operator::Not, values(), span),
            ("exit" | "die", _) => self.exit(values(), span),
            ("define", 2..) if defined.is_some() => {
                let value = values().swap_remove(1);
                self.define(defined?, value.clone(), span);
                let is_code = !matches!(
                    super::variables::detached(value.clone()).kind,
                    ExprKind::Const(_) | ExprKind::Concat(_)
                );
                if is_code { value } else { Expr::bool(true, span) }
            }
            ("compact", _) => {
                let names = values().into_iter().flat_map(|it| match it.kind {
                    ExprKind::Aggregate(list) => list.entries,
                    _ => vec![Entry::Item(it)],
                });
                let pair = |entry| match entry {
                    Entry::Item(key) => {
                        let value = self.variable(key.as_str()?.into(), key.span);
                        Some(Entry::Pair(key, value))
                    }
                    _ => None,
                };
                Expr::aggregate(AggregateKind::Map, names.filter_map(pair).collect(), span)
            }
            ("extract", 1..) => {
                built_in("<extract>", [holder?].into_iter().chain(values()).collect(), span)
            }
            ("header", 1..) => built_in("<redirect>", vec![location?], span),
            ("get_defined_vars", 0) => holder?,
            ("func_get_args", 0) => {
                let own: Vec<_> =
                    self.builder.function().parameters.iter().map(|it| it.var).collect();
                let items = own.into_iter().map(|var| Entry::Item(self.builder.var(var, span)));
                let mut entries: Vec<_> = items.collect();
                entries.push(Entry::Spread(self.further_arguments(span)));
                Expr::aggregate(AggregateKind::List, entries, span)
            }
            // A folder above the file's own stays in sight, so that an `include` can be followed.
            ("dirname", 1 | 2) if is_own_folder(node) => {
                let mut values = values().into_iter();
                let below = values.next()?;
                let levels = match values.next().map(|it| it.kind) {
                    Some(ExprKind::Const(Const::Int(levels))) => levels.clamp(1, MAX_FOLDERS_UP),
                    _ => 1,
                };
                let is_file = self.text[below.span.range()] == *"__FILE__";
                let up = "/..".repeat(levels as usize - usize::from(is_file));
                joined(vec![below, Expr::string(&up, span)], span)
            }
            _ => return None,
        })
    }

    /// It prints its message, and ends the request.
    pub(super) fn exit(&mut self, message: Vec<Expr>, span: Span) -> Expr {
        let printed = message.into_iter().map(|it| Stmt::Eval(self.output.printed(it, span)));
        Expr::block(printed.collect(), built_in("<exit>", Vec::new(), span), span)
    }

    pub(super) fn method_call(&mut self, node: Node) -> Expr {
        let object = self.part(node, "object");
        self.call_member(object, node)
    }

    /// `self::` and `parent::` keep the instance, or the class that a static method was called on.
    pub(super) fn static_call(&mut self, node: Node) -> Expr {
        let (scope, span) = (node.field("scope"), node.span());
        let word = scope.map_or("", Node::text).to_lowercase();
        let this = self.scope.this.as_ref().map(|it| at_span(it, scope.map_or(span, Node::span)));
        let owner = match (word.as_str(), this) {
            ("self" | "static", Some(this)) => this,
            ("parent", Some(this)) => Expr::new(ExprKind::Super(Box::new(this)), span),
            _ => self.class_of(scope, span),
        };
        self.call_member(owner, node)
    }

    fn call_member(&mut self, owner: Expr, node: Node) -> Expr {
        let span = node.span();
        let name = node.field("name").filter(|it| it.kind() == "name");
        let callee = match name {
            Some(name) if !is_reference(node) => {
                owner.field(name.name(), Span { end: name.span().end, ..span })
            }
            _ => {
                let name = name.map_or_else(
                    || self.part(node, "name"),
                    |it| Expr::string(it.text(), it.span()),
                );
                built_in("<callable>", vec![Expr::list([owner, name], span)], span)
            }
        };
        match is_reference(node) {
            true => callee,
            false => callee.call(self.arguments(node.field("arguments")), CallStyle::Plain, span),
        }
    }

    pub(super) fn creation(&mut self, node: Node) -> Expr {
        let (class, holder) = match node.child("anonymous_class") {
            Some(class) => {
                (Expr::new(ExprKind::Class(self.class(class, None)), class.span()), class)
            }
            None => (self.class_of(node.first_child(), node.span()), node),
        };
        class.call(self.arguments(holder.child("arguments")), CallStyle::New, node.span())
    }
}
