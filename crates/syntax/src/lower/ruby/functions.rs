//! Methods, blocks and lambdas, with their parameters.

use lurcher_base::{Name, Span};
use lurcher_ir::{
    Argument, Expr, ExprKind, FuncId, Function, FunctionKind, Item, Operator, Parameter,
    ParameterKind, Stmt,
};

use super::statements::{Fate, RETURNED};
use super::{BLOCK, Body, Ruby, parts};
use crate::tree::Node;

/// The names of the parameters that `...`, `*` and `**` declare.
pub const REST: &str = "*";
pub const NAMED_REST: &str = "**";

/// What a method is called, and where it is written.
#[derive(Clone, Copy)]
pub struct Header {
    pub name: Name,
    pub kind: FunctionKind,
    pub span: Span,
    pub name_span: Span,
}

impl Header {
    /// One that a call such as `attr_reader :name` stands for.
    pub fn generated(name: &str, kind: FunctionKind, span: Span) -> Self {
        Self { name: name.into(), kind, span, name_span: span }
    }
}

/// The parameters and the body of a block or a lambda.
pub fn code_of(node: Node) -> (Option<Node>, Option<Node>) {
    let block = match node.kind() {
        "lambda" => node.field("body"),
        "call" => node.field("block"),
        _ => Some(node),
    };
    let parameters = node.field("parameters").or(block.and_then(|it| it.field("parameters")));
    (parameters, block.and_then(|it| it.field("body")))
}

impl<'a> Ruby<'a> {
    pub(super) fn definition(&mut self, node: Node<'a>) {
        let Some(named) = node.field("name") else { return };
        let is_of_class = node.kind() == "singleton_method"
            || self.classes.last().is_some_and(|it| it.defines_class_methods);
        let (name, kind) = match named.text() {
            _ if named.kind() == "setter" => {
                (named.text().trim_end_matches('='), FunctionKind::Setter)
            }
            name if is_of_class => (name, FunctionKind::ClassMethod),
            name @ "initialize" => (name, FunctionKind::Constructor),
            name => (name, FunctionKind::Plain),
        };
        let header = Header { name: name.into(), kind, span: node.span(), name_span: named.span() };
        self.written_method(header, node.field("parameters"), node.field("body"));
        self.redirection_after(header);
    }

    pub(super) fn written_method(
        &mut self,
        header: Header,
        parameters: Option<Node<'a>>,
        body: Option<Node<'a>>,
    ) {
        self.method(header, |ruby| {
            let mut out = ruby.parameters(parameters);
            let inside = || body.into_iter().flat_map(Node::subtree);
            let takes_block = |it: Node| {
                matches!(it.kind(), "yield" | "super")
                    || it.kind() == "identifier" && it.text() == "block_given?"
            };
            if inside().any(takes_block) {
                ruby.block_parameter(header.name_span);
            }
            if inside().any(|it| it.kind() == "return") {
                ruby.declare(RETURNED.into());
            }
            if body.is_some() {
                // What an action ends with is its response, and no value.
                let is_action =
                    ruby.classes.last().is_some_and(|it| it.path.ends_with("Controller"));
                let last = body.filter(|it| is_action && it.kind() == "body_statement");
                let last = last.and_then(|it| {
                    parts(it).filter(|it| !matches!(it.kind(), "rescue" | "ensure")).last()
                });
                let fate = last.map_or(Fate::Returned, |it| Fate::Answered(it.span()));
                out.extend(ruby.branch(body, &fate, header.span));
            }
            out
        });
    }

    /// Adds a method to the open class, or else a function to the file.
    pub(super) fn method(&mut self, header: Header, lower: impl FnOnce(&mut Self) -> Vec<Stmt>) {
        let Header { name, kind, span, name_span } = header;
        let function =
            Function { name, span, name_span, kind, is_public: true, ..Function::default() };
        let id = self.builder.begin_function(function);
        // It captures nothing, wherever it is written.
        self.builder.function().parent = Some(FuncId::BODY);
        self.builder.declare_receiver();
        let is_of_instance = kind != FunctionKind::ClassMethod;
        let body = Body { method: Some(name), is_of_instance, ..Body::default() };
        let body = self.in_body(body, lower);
        self.builder.end_function(body);
        match self.builder.current_class() {
            Some(_) => self.builder.class().methods.push(id),
            None => self.builder.module.declarations.push((name, Item::Function(id))),
        }
    }

    pub(super) fn parameter(&mut self, name: Name, kind: ParameterKind, span: Span) -> Expr {
        let var = self.declare(name);
        self.builder.function().parameters.push(Parameter { kind, ..Parameter::new(var, span) });
        if self.body.closures.is_empty() {
            self.body.parameters.push((name, kind));
        }
        self.builder.var(var, span)
    }

    fn default_of_last(&mut self, default: Expr) {
        let last = self.builder.function().parameters.last_mut();
        last.expect("a parameter has just been added").default = Some(default);
    }

    fn block_parameter(&mut self, span: Span) -> Expr {
        if !self.body.locals.last().is_some_and(|own| own.contains(&BLOCK.into())) {
            self.parameter(BLOCK.into(), ParameterKind::Named, span);
            self.default_of_last(Expr::null(span));
        }
        self.builder.name(BLOCK.into(), span)
    }

    /// Declares `...`.
    pub(super) fn forwarding_parameters(&mut self, span: Span) {
        self.parameter(REST.into(), ParameterKind::Rest, span);
        self.parameter(NAMED_REST.into(), ParameterKind::NamedRest, span);
        self.block_parameter(span);
    }

    /// The method's parameters that pass a test, as the arguments of another call.
    pub(super) fn forwarded(&mut self, keeps: fn(&str) -> bool, span: Span) -> Vec<Argument> {
        let own = self.body.parameters.clone().into_iter().filter(|(name, _)| keeps(name));
        let argument = |(name, kind)| {
            let value = self.builder.name(name, span);
            match kind {
                ParameterKind::Single => Argument::Positional(value),
                ParameterKind::Named => Argument::Named(name, value),
                ParameterKind::Rest => Argument::Spread(value),
                ParameterKind::NamedRest => Argument::NamedSpread(value),
            }
        };
        own.map(argument).collect()
    }

    /// Declares them, and gives the statements that take some apart.
    fn parameters(&mut self, list: Option<Node<'a>>) -> Vec<Stmt> {
        let mut out = Vec::new();
        for node in list.into_iter().flat_map(parts) {
            let (name, span) = (node.field("name").map(Node::name), node.span());
            match node.kind() {
                "identifier" if node.field_name() == "locals" => drop(self.declare(node.name())),
                "identifier" => drop(self.parameter(node.name(), ParameterKind::Single, span)),
                kind @ ("optional_parameter" | "keyword_parameter") => {
                    let is_named = kind == "keyword_parameter";
                    let kind = if is_named { ParameterKind::Named } else { ParameterKind::Single };
                    let default = node.field("value").map(|value| self.expr(value));
                    self.parameter(name.unwrap_or_default(), kind, span);
                    default.into_iter().for_each(|default| self.default_of_last(default));
                }
                "splat_parameter" => {
                    self.parameter(name.unwrap_or(REST.into()), ParameterKind::Rest, span);
                }
                "hash_splat_parameter" => {
                    self.parameter(
                        name.unwrap_or(NAMED_REST.into()),
                        ParameterKind::NamedRest,
                        span,
                    );
                }
                "block_parameter" => {
                    let block = self.block_parameter(span);
                    if let Some(name) = name {
                        let var = self.declare(name);
                        out.push(Stmt::assign(self.builder.var(var, span), block));
                    }
                }
                "forward_parameter" => self.forwarding_parameters(span),
                "destructured_parameter" => {
                    let var = self.builder.temporary();
                    self.builder.function().parameters.push(Parameter::new(var, span));
                    self.bind(node, self.builder.var(var, span), &mut out);
                }
                _ => {}
            }
        }
        out
    }

    /// Gives a value to a block's parameter, or to several, which hide the variables around them.
    pub(super) fn bind(&mut self, target: Node<'a>, value: Expr, out: &mut Vec<Stmt>) {
        for name in target.subtree().filter(|it| it.kind() == "identifier") {
            self.declare(name.name());
        }
        self.assign(target, value, out);
    }

    /// A block, or with `returns_from_method` false, a lambda.
    pub(super) fn block(
        &mut self,
        node: Node<'a>,
        returns_from_method: bool,
        takes_self: bool,
    ) -> Expr {
        let (span, (parameters, body)) = (node.span(), code_of(node));
        // Outside an instance's methods, a block is mostly kept to be run on some other object.
        let takes_self = takes_self || !self.body.is_of_instance && self.view.is_none();
        self.closure(span, returns_from_method, |ruby| {
            let mut out = Vec::from_iter(takes_self.then(|| ruby.own_self(span)));
            out.extend(ruby.parameters(parameters));
            if let Some(name) = implicit_parameter(parameters, body) {
                ruby.parameter(name, ParameterKind::Single, span);
            }
            ruby.spread_lone_argument(span);
            out.extend(ruby.sequence(body, &Fate::Returned));
            out
        })
    }

    pub(super) fn closure(
        &mut self,
        span: Span,
        returns_from_method: bool,
        lower: impl FnOnce(&mut Self) -> Vec<Stmt>,
    ) -> Expr {
        let name_span = Span { end: span.start + u32::from(span.end > span.start), ..span };
        self.builder.begin_function(Function { span, name_span, ..Function::default() });
        self.body.locals.push(Default::default());
        self.body.closures.push(returns_from_method);
        let formats = self.body.formats.take();
        let body = lower(self);
        self.body.formats = formats;
        self.body.closures.pop();
        self.body.locals.pop();
        Expr::new(ExprKind::Closure(self.builder.end_function(body)), span)
    }

    /// `self` is what the block is run on, or else that of the code around it.
    fn own_self(&mut self, span: Span) -> Stmt {
        let start = Span { end: span.start, ..span };
        let outer = self.builder.this(start);
        let var = self.builder.declare_receiver();
        let own = self.builder.var(var, start);
        Stmt::assign(own.clone(), Expr::op(Operator::Coalesce, vec![own, outer], start))
    }

    /// A block of several parameters that is given one list finds them in it. The first keeps the
    /// whole list, which errs towards a false alarm.
    fn spread_lone_argument(&mut self, span: Span) {
        let Some(first) = self.builder.function().parameters.first().map(|it| it.var) else {
            return;
        };
        let whole = self.builder.var(first, span);
        for (parameter, position) in self.builder.function().parameters.iter_mut().zip(0..).skip(1)
        {
            if parameter.kind == ParameterKind::Single && parameter.default.is_none() {
                parameter.default = Some(whole.clone().index(Expr::int(position, span), span));
            }
        }
    }
}

/// `it` or `_1`, in a block that declares no parameter.
pub fn implicit_parameter(parameters: Option<Node>, body: Option<Node>) -> Option<Name> {
    /// A block that uses one is short, and nested blocks must not each be searched whole.
    const REACH: usize = 200;
    let is_implicit = |it: &Node| {
        it.kind() == "identifier" && it.field_name() != "method" && matches!(it.text(), "it" | "_1")
    };
    body.filter(|_| parameters.is_none())?
        .descendants()
        .take(REACH)
        .find(is_implicit)
        .map(Node::name)
}
