//! Rewrites of literals, operators and assignments that several front ends share.

use lurcher_base::{Name, Span};
use lurcher_ir::{Builder, Const, Expr, ExprKind, Operator, Stmt};

use super::literal;
use crate::tree::Node;

/// The longest chain of fields that is read again rather than held. It keeps the IR in proportion
/// to the text.
const MAX_REPEATED_FIELDS: usize = 4;

/// What `binary` takes for the `==` and `!=` of a language in which they convert.
pub const LOOSE_EQUAL: &str = "~==";
pub const LOOSE_UNEQUAL: &str = "~!=";

/// An arithmetic, comparing or logical operation, by its usual spelling.
pub fn binary(operator: &str, left: Expr, right: Expr, span: Span) -> Expr {
    let operator = match operator {
        "!=" | "!==" => return binary("==", left, right, span).negated(),
        "+" => Operator::Add,
        "-" => Operator::Subtract,
        "*" => Operator::Multiply,
        "/" | "//" => Operator::Divide,
        "%" => Operator::Remainder,
        "&" => Operator::BitAnd,
        "|" => Operator::BitOr,
        "&&" | "and" => Operator::And,
        "||" | "or" => Operator::Or,
        "??" | "?:" => Operator::Coalesce,
        "==" | "===" => Operator::Equal,
        LOOSE_EQUAL => Operator::LooseEqual,
        LOOSE_UNEQUAL => return binary(LOOSE_EQUAL, left, right, span).negated(),
        "<" => Operator::Less,
        "<=" => Operator::LessOrEqual,
        ">" => Operator::Greater,
        ">=" => Operator::GreaterOrEqual,
        "in" => Operator::In,
        "instanceof" => Operator::InstanceOf,
        _ => Operator::Arithmetic,
    };
    Expr::op(operator, vec![left, right], span)
}

pub fn negative(operand: Expr, span: Span) -> Expr {
    match operand.kind {
        ExprKind::Const(Const::Int(value)) => Expr::int(value.saturating_neg(), span),
        _ => binary("-", Expr::int(0, span), operand, span),
    }
}

/// The kind of the token in a node's `operator` field.
pub fn operator_of(node: Node) -> &'static str {
    node.field("operator").map_or("", Node::kind)
}

/// The operands of a chain of `+`, in order; nothing for any other node.
pub fn summands(sum: Node) -> Option<Vec<Node>> {
    let mut operands = Vec::new();
    let mut rest = sum;
    while rest.kind() == sum.kind()
        && operator_of(rest) == "+"
        && let (Some(left), Some(right)) = (rest.field("left"), rest.field("right"))
    {
        operands.push(right);
        rest = left;
    }
    (rest != sum).then(|| [rest].into_iter().chain(operands.into_iter().rev()).collect())
}

/// An expression that can be cloned to read a value. A name or a field stays as it is, so that a
/// test of it guards it.
pub fn repeatable(builder: &mut Builder, value: Expr, out: &mut Vec<Stmt>) -> Expr {
    let mut chain = std::iter::successors(Some(&value), |link| match &link.kind {
        ExprKind::Field(base, _) => Some(base),
        _ => None,
    });
    let is_root = |link: &Expr| {
        matches!(link.kind, ExprKind::Const(_) | ExprKind::Var(_) | ExprKind::Free(..))
    };
    if chain.by_ref().take(MAX_REPEATED_FIELDS + 1).any(is_root) {
        value
    } else {
        builder.hold(value, out)
    }
}

/// The same place, with whatever in it has effects evaluated once, so that it can be both read and
/// written.
pub fn repeatable_place(builder: &mut Builder, place: Expr, out: &mut Vec<Stmt>) -> Expr {
    match place.kind {
        ExprKind::Field(base, name) => {
            repeatable_place(builder, *base, out).field(name, place.span)
        }
        ExprKind::Index(pair) => {
            let [base, key] = *pair;
            repeatable_place(builder, base, out).index(repeatable(builder, key, out), place.span)
        }
        ExprKind::Op(Operator::Deref, pointer) => {
            let pointer =
                pointer.into_iter().map(|pointer| repeatable(builder, pointer, out)).collect();
            Expr::op(Operator::Deref, pointer, place.span)
        }
        _ => repeatable(builder, place, out),
    }
}

/// Gives an anonymous closure the name or key that it is assigned to.
pub fn name_closure(builder: &mut Builder, value: &Expr, target: &Expr) {
    let ExprKind::Closure(id) = value.kind else { return };
    let name = match &target.kind {
        ExprKind::Var(found) => builder.module[found.function].variables[found.var.index()].name,
        ExprKind::Free(name, _) | ExprKind::Field(_, name) => *name,
        ExprKind::Const(Const::Str(key)) => Name::from(key),
        _ => return,
    };
    let function = &mut builder.module.functions[id.index()];
    if function.name.is_empty() {
        function.name = name;
    }
}

/// Statements, if there are any, then a result.
pub fn after(statements: Vec<Stmt>, result: Expr, span: Span) -> Expr {
    if statements.is_empty() { result } else { Expr::block(statements, result, span) }
}

/// A value of which nothing is known. As a condition it may go either way.
pub fn unknown(span: Span) -> Expr {
    Expr::unknown(Vec::new(), span)
}

pub fn integer(node: Node) -> Expr {
    let span = node.span();
    literal::integer(node.text()).map_or_else(|| unknown(span), |value| Expr::int(value, span))
}

/// A `throw` where a value is expected.
pub fn thrown(exception: Expr, span: Span) -> Expr {
    Expr::block(vec![Stmt::Throw(exception)], Expr::null(span), span)
}

/// Calls `root.name`, which stands in no source and to which specs give meaning.
pub fn described(root: &str, name: &str, arguments: Vec<Expr>, span: Span) -> Expr {
    Expr::global(root, span).field(name, span).apply(arguments, span)
}

/// Gathers a string that may have values in it.
#[derive(Default)]
pub struct Interpolation {
    /// The text since the last value.
    pub text: String,
    parts: Vec<Expr>,
}

impl Interpolation {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && self.parts.is_empty()
    }

    /// `span` is that of the whole string.
    pub fn push_value(&mut self, value: Expr, span: Span) {
        self.end_text(span);
        self.parts.push(value);
    }

    pub fn finish(mut self, span: Span) -> Expr {
        if self.parts.is_empty() {
            return Expr::string(&self.text, span);
        }
        self.end_text(span);
        Expr::concat(self.parts, span)
    }

    fn end_text(&mut self, span: Span) {
        if !self.text.is_empty() {
            self.parts.push(Expr::string(&std::mem::take(&mut self.text), span));
        }
    }
}
