//! What Java, Kotlin and C# lower alike: types, operators and the values of annotations.

mod builder;

use lurcher_base::{Name, Span};
use lurcher_ir::*;

use crate::lower::literal;
pub use crate::lower::sugar::{after, binary, integer};
use crate::tree::Node;
pub use builder::TypedBuilder;

pub fn dotted(path: &[Name]) -> String {
    path.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(".")
}

pub fn named_type(path: Vec<Name>, arguments: Vec<TypeRef>) -> TypeRef {
    TypeRef { path: path.into(), arguments: arguments.into(), is_pointer: false }
}

pub fn with_type(value: Expr, ty: Option<TypeRef>) -> Expr {
    match ty {
        Some(ty) => value.typed(ty),
        None => value,
    }
}

pub fn character(node: Node) -> Expr {
    let inner = node.text().strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
    Expr::string(&literal::unescape(inner.unwrap_or_default()), node.span())
}

/// `owner::name`
pub fn method_reference(owner: Expr, name: Name, span: Span) -> Expr {
    Expr::global("<method>", span).apply(vec![owner, Expr::string(&name, span)], span)
}

/// `super`, on the given receiver.
pub fn above(receiver: Expr) -> Expr {
    let span = receiver.span;
    Expr::new(ExprKind::Super(Box::new(receiver)), span)
}

/// Calls a constructor on a receiver that exists already.
pub fn delegate(receiver: Expr, arguments: Vec<Argument>, span: Span) -> Stmt {
    let callee_span = receiver.span;
    Stmt::Eval(receiver.field(Function::CONSTRUCTOR, callee_span).call(
        arguments,
        CallStyle::Plain,
        span,
    ))
}

/// The named children, with those of `ERROR` nodes in their place.
pub fn recovered_children(node: Node<'_>) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    for child in node.children() {
        if child.kind() == "ERROR" {
            found.append(&mut recovered_children(child))
        } else {
            found.push(child)
        }
    }
    found
}

/// The operands of a chain of `+`, from the left.
pub fn addends(sum: Node<'_>) -> Vec<Node<'_>> {
    let mut operands = Vec::new();
    let mut left = Some(sum);
    while let Some(link) =
        left.filter(|link| link.kind() == sum.kind() && link.child("+").is_some())
    {
        operands.extend(link.children().skip(1).last());
        left = link.first_child();
    }
    operands.extend(left);
    operands.reverse();
    operands
}

pub fn sum(operands: Vec<Expr>, span: Span) -> Expr {
    if operands.len() < 2 {
        Expr::unknown(operands, span)
    } else {
        Expr::op(Operator::Add, operands, span)
    }
}

pub fn unary(operator: &str, operand: Expr, span: Span) -> Expr {
    match operator {
        "!" => Expr::op(Operator::Not, vec![operand], span),
        "-" => binary("-", Expr::int(0, span), operand, span),
        "+" => operand,
        _ => Expr::op(Operator::Arithmetic, vec![operand], span),
    }
}

/// An annotation's argument, cut loose from the variables around it.
pub fn detached_argument(argument: Argument) -> Argument {
    match argument {
        Argument::Named(name, value) => Argument::Named(name, detached(value)),
        Argument::Positional(value) | Argument::Spread(value) | Argument::NamedSpread(value) => {
            Argument::Positional(detached(value))
        }
    }
}

fn detached(Expr { kind, span }: Expr) -> Expr {
    let all = |parts: Box<[Expr]>| parts.into_iter().map(detached).collect();
    match kind {
        ExprKind::Const(_) => Expr::new(kind, span),
        ExprKind::Free(name, _) => Expr::global(name, span),
        ExprKind::Field(base, name) => detached(*base).field(name, span),
        ExprKind::Op(operator, operands) => Expr::op(operator, all(operands), span),
        ExprKind::Concat(parts) => Expr::concat(all(parts), span),
        ExprKind::Aggregate(aggregate) => {
            let value = |(Entry::Item(value) | Entry::Pair(_, value) | Entry::Spread(value))| {
                detached(value)
            };
            Expr::list(aggregate.entries.into_iter().map(value), span)
        }
        ExprKind::Call(call) => detached(call.callee).call(
            call.arguments.into_iter().map(detached_argument).collect(),
            call.style,
            span,
        ),
        _ => Expr::unknown(Vec::new(), span),
    }
}
