//! What a function does: statements and expressions.

use std::sync::Arc;

use lurcher_base::{Name, Span};

use crate::{ClassId, FuncId, ImportId, Label, TypeRef, VarId};

#[derive(Clone, Debug, PartialEq)]
pub enum Stmt {
    Eval(Expr),
    If {
        condition: Expr,
        then: Vec<Stmt>,
        otherwise: Vec<Stmt>,
    },
    /// Repeats until something leaves it. `break` and `continue` are `Break`s to blocks outside and
    /// inside it.
    Loop(Vec<Stmt>),
    Each(Box<Each>),
    Block(Label, Vec<Stmt>),
    /// Goes to the end of an enclosing block.
    Break(Label),
    Try(Box<Try>),
    /// A bare `return` returns null. Several results are one `Tuple`. The span is the whole
    /// statement's.
    Return(Expr, Span),
    Throw(Expr),
    /// Removes a field, key or element.
    Delete(Expr),
}

/// Runs a body for each element of a collection, generator or channel.
#[derive(Clone, Debug, PartialEq)]
pub struct Each {
    pub over: Expr,
    /// A place for the index or key: JavaScript's `for in`, the first variable of Go's `range`.
    /// Over a channel, where there is no index, it receives the element.
    pub key: Option<Expr>,
    /// A place for the element. Over a map it receives the value if there is a `key` place, and
    /// otherwise what the language iterates: the key in Python, a pair elsewhere.
    pub item: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Try {
    pub body: Vec<Stmt>,
    pub catches: Vec<Catch>,
    /// Runs on every way out. Go's `defer` puts the rest of its function in `body` and the call
    /// here.
    pub finally: Vec<Stmt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Catch {
    /// The classes caught; empty for all.
    pub types: Vec<Expr>,
    /// A place for the exception.
    pub binding: Option<Expr>,
    pub body: Vec<Stmt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Const {
    /// Also `undefined`, `None` and `nil`.
    Null,
    Bool(bool),
    /// Other numbers are `Unknown`.
    Int(i64),
    /// Also characters and byte strings, with escapes decoded.
    Str(Arc<str>),
}

/// A variable of this function or of one around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VarRef {
    pub function: FuncId,
    pub var: VarId,
}

/// `Var`, `Free`, `Field`, `Index` and `Op(Deref)` are also places, which can be assigned.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    Const(Const),
    Var(VarRef),
    /// A name that no function declares. It is sought on the implicit receivers (innermost first),
    /// the enclosing classes (Java, Kotlin), the file's top level, its imports and package, and
    /// last among the built-ins.
    Free(Name, Box<[VarRef]>),
    Import(ImportId),
    Field(Box<Expr>, Name),
    Index(Box<[Expr; 2]>),
    /// Place, then value. Its own value is the one assigned.
    Assign(Box<[Expr; 2]>),
    Op(Operator, Box<[Expr]>),
    /// Interpolation: its parts as text, joined. `+` is `Operator::Add`.
    Concat(Box<[Expr]>),
    Aggregate(Box<Aggregate>),
    Call(Box<Call>),
    Closure(FuncId),
    /// Defines a class that is not in `Module::declarations`.
    Class(ClassId),
    /// The given receiver, with members sought above the class in whose text this stands.
    /// `super(...)` calls its field `Function::CONSTRUCTOR`; so does `this(...)`, on the plain
    /// receiver.
    Super(Box<Expr>),
    /// A cast, or the declared type of the variable being assigned.
    Typed(Box<(Expr, TypeRef)>),
    /// Statements, then a result: comprehensions and `switch`, `if` or `try` used as values.
    Block(Box<(Vec<Stmt>, Expr)>),
    /// A value that is not modelled. It derives from its parts, which are evaluated.
    Unknown(Box<[Expr]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    /// Two or more operands, from the left: a long chain of `+` is one node.
    Add,
    Subtract,
    Multiply,
    /// Whole-number division, or exact division that leaves no remainder; else the result is
    /// unknown.
    Divide,
    /// Also Python's `%` formatting.
    Remainder,
    BitAnd,
    BitOr,
    /// Any other arithmetic, on one or two operands. Negation is `0 - x`.
    Arithmetic,
    Not,
    /// `And`, `Or` and `Coalesce` short-circuit and give one of their two operands.
    And,
    Or,
    Coalesce,
    /// Condition, then the two results.
    Choose,
    /// `!=` is `Not` of this.
    Equal,
    /// Converts its operands first, so a list may equal a text.
    LooseEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    /// Item, then container.
    In,
    /// Value, then class.
    InstanceOf,
    /// JavaScript's `typeof`.
    TypeOf,
    /// Value, start, end; a missing bound is null.
    Slice,
    /// Value, then the keys that a destructuring pattern has already taken.
    Without,
    /// A Go call's value, then the position and the number of its results. Also the two-result
    /// forms of an index, a type assertion and a receive.
    Result,
    /// `&place`. Build it with `Builder::address_of`.
    AddressOf,
    Deref,
    /// Collection or channel, then the item to add: Go's send, a comprehension's step.
    Append,
    /// Takes an item from a channel.
    Receive,
    /// Adds its operand to the generator's results.
    Yield,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AggregateKind {
    /// An array, slice or list.
    List,
    Channel,
    Tuple,
    Set,
    /// A dictionary, map, object literal or struct. Field names are string keys; a struct's may be
    /// left out.
    Map,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub kind: AggregateKind,
    /// The type of a Go composite literal. `var x T` is an empty `Map` of type `T`, whatever `T`
    /// is.
    pub ty: Option<TypeRef>,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Item(Expr),
    Pair(Expr, Expr),
    Spread(Expr),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallStyle {
    /// A method call is a call of a `Field`. Calling a class constructs it.
    Plain,
    /// Written with `new`.
    New,
    /// Applies a decorator to its one argument. A library's decorator keeps the function callable.
    Decorator,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub callee: Expr,
    pub arguments: Vec<Argument>,
    pub style: CallStyle,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Positional(Expr),
    Named(Name, Expr),
    Spread(Expr),
    NamedSpread(Expr),
}

impl Argument {
    /// The name of the argument, and of the parameter, that holds a Ruby block.
    pub const BLOCK: &str = "&";

    pub fn value(&self) -> &Expr {
        let (Self::Positional(value)
        | Self::Named(_, value)
        | Self::Spread(value)
        | Self::NamedSpread(value)) = self;
        value
    }

    pub fn value_mut(&mut self) -> &mut Expr {
        let (Self::Positional(value)
        | Self::Named(_, value)
        | Self::Spread(value)
        | Self::NamedSpread(value)) = self;
        value
    }
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Self {
        Self { kind, span }
    }

    pub fn null(span: Span) -> Self {
        Self::new(ExprKind::Const(Const::Null), span)
    }

    pub fn bool(value: bool, span: Span) -> Self {
        Self::new(ExprKind::Const(Const::Bool(value)), span)
    }

    pub fn int(value: i64, span: Span) -> Self {
        Self::new(ExprKind::Const(Const::Int(value)), span)
    }

    pub fn string(value: &str, span: Span) -> Self {
        Self::new(ExprKind::Const(Const::Str(value.into())), span)
    }

    /// A top-level or built-in name, whatever variables and receivers are in scope.
    pub fn global(name: impl Into<Name>, span: Span) -> Self {
        Self::new(ExprKind::Free(name.into(), Box::default()), span)
    }

    pub fn unknown(parts: Vec<Expr>, span: Span) -> Self {
        Self::new(ExprKind::Unknown(parts.into()), span)
    }

    pub fn op(operator: Operator, operands: Vec<Expr>, span: Span) -> Self {
        Self::new(ExprKind::Op(operator, operands.into()), span)
    }

    pub fn concat(parts: Vec<Expr>, span: Span) -> Self {
        Self::new(ExprKind::Concat(parts.into()), span)
    }

    pub fn aggregate(kind: AggregateKind, entries: Vec<Entry>, span: Span) -> Self {
        Self::new(ExprKind::Aggregate(Box::new(Aggregate { kind, ty: None, entries })), span)
    }

    pub fn list(items: impl IntoIterator<Item = Expr>, span: Span) -> Self {
        Self::aggregate(AggregateKind::List, items.into_iter().map(Entry::Item).collect(), span)
    }

    pub fn block(statements: Vec<Stmt>, result: Expr, span: Span) -> Self {
        Self::new(ExprKind::Block(Box::new((statements, result))), span)
    }

    pub fn field(self, name: impl Into<Name>, span: Span) -> Self {
        Self::new(ExprKind::Field(Box::new(self), name.into()), span)
    }

    pub fn index(self, key: Expr, span: Span) -> Self {
        Self::new(ExprKind::Index(Box::new([self, key])), span)
    }

    pub fn assign(self, value: Expr, span: Span) -> Self {
        Self::new(ExprKind::Assign(Box::new([self, value])), span)
    }

    pub fn call(self, arguments: Vec<Argument>, style: CallStyle, span: Span) -> Self {
        Self::new(ExprKind::Call(Box::new(Call { callee: self, arguments, style })), span)
    }

    /// A plain call with positional arguments.
    pub fn apply(self, arguments: Vec<Expr>, span: Span) -> Self {
        self.call(arguments.into_iter().map(Argument::Positional).collect(), CallStyle::Plain, span)
    }

    pub fn typed(self, ty: TypeRef) -> Self {
        let span = self.span;
        Self::new(ExprKind::Typed(Box::new((self, ty))), span)
    }

    pub fn negated(self) -> Self {
        let span = self.span;
        Self::op(Operator::Not, vec![self], span)
    }

    /// The text of a constant string.
    pub fn as_str(&self) -> Option<&str> {
        if let ExprKind::Const(Const::Str(text)) = &self.kind { Some(text) } else { None }
    }

    pub fn is_place(&self) -> bool {
        use ExprKind::*;
        matches!(self.kind, Var(_) | Free(..) | Field(..) | Index(_) | Op(Operator::Deref, _))
    }
}

impl Stmt {
    /// An assignment whose span covers both sides.
    pub fn assign(place: Expr, value: Expr) -> Self {
        let span = place.span.to(value.span);
        Self::Eval(place.assign(value, span))
    }
}
