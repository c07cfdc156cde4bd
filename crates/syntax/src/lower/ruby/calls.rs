//! Calls: their arguments and blocks, and those that are another call or an operator in disguise.

use lurcher_base::{Name, Span};
use lurcher_ir::{
    AggregateKind, Argument, Binding, CallStyle, Expr, ExprKind, FunctionKind, Operator, Stmt,
};

use super::expressions::constant_name;
use super::functions::{NAMED_REST, REST};
use super::statements::RETURNED;
use super::{BLOCK, Ruby, parts, strings};
use crate::lower::{control, sugar};
use crate::tree::Node;

/// Methods that change their receiver. Each is lowered as its name less any `!`.
const IN_PLACE: &[&str] = &[
    "gsub!",
    "sub!",
    "strip!",
    "lstrip!",
    "rstrip!",
    "chomp!",
    "squish!",
    "squeeze!",
    "tr!",
    "downcase!",
    "upcase!",
    "delete_prefix!",
    "delete_suffix!",
    "encode!",
    "scrub!",
    "concat",
    "map!",
    "collect!",
    "select!",
    "filter!",
    "reject!",
    "compact!",
    "transform_values!",
];

/// The parts of a call.
#[derive(Clone)]
pub struct Written<'a> {
    pub span: Span,
    pub receiver: Option<Node<'a>>,
    pub name: Name,
    pub name_span: Span,
    pub arguments: Vec<Node<'a>>,
    pub block: Option<Node<'a>>,
}

impl<'a> Written<'a> {
    /// A bare name is a call too.
    pub fn of(node: Node<'a>) -> Self {
        let method = if node.kind() == "call" { node.field("method") } else { Some(node) };
        Self {
            span: node.span(),
            receiver: node.field("receiver"),
            name: method.map_or("call".into(), Node::name),
            name_span: method.unwrap_or(node).span(),
            arguments: node.field("arguments").into_iter().flat_map(parts).collect(),
            block: node.field("block"),
        }
    }

    pub fn positional(&self) -> impl Iterator<Item = Node<'a>> {
        self.arguments.iter().copied().filter(|it| !matches!(it.kind(), "pair" | "block_argument"))
    }

    /// The texts among its positional arguments, each with its place.
    pub fn names(&self) -> Vec<(String, Span)> {
        let placed = |node: Node| {
            let span = node.span();
            strings::literals(node).into_iter().map(move |name| (name, span))
        };
        self.positional().flat_map(placed).collect()
    }

    pub fn option(&self, name: &str) -> Option<Node<'a>> {
        let inside = |it: &Node<'a>| parts(*it).collect::<Vec<_>>();
        let braced = self.arguments.iter().filter(|it| it.kind() == "hash").flat_map(inside);
        let mut pairs = self.arguments.iter().copied().chain(braced);
        pairs.find(|it| symbol_key(*it).as_deref() == Some(name))?.field("value")
    }

    pub fn text_option(&self, name: &str) -> Option<String> {
        self.option(name).and_then(strings::literal)
    }
}

/// The key of a pair, if it is a symbol.
pub fn symbol_key(pair: Node) -> Option<String> {
    let is_symbol = |key: &Node| key.kind() != "string" || pair.child("=>").is_none();
    pair.field("key").filter(is_symbol).and_then(strings::literal)
}

impl<'a> Ruby<'a> {
    pub(super) fn call(&mut self, node: Node<'a>) -> Expr {
        let call = Written::of(node);
        if self.is_inlined(&call) {
            return self.as_value(call.span, |ruby, fate, out| ruby.inline(&call, fate, out));
        }
        self.written_call(call)
    }

    pub(super) fn written_call(&mut self, mut call: Written<'a>) -> Expr {
        let span = call.span;
        let first = call.arguments.first().copied();
        if matches!(&*call.name, "send" | "public_send" | "__send__" | "try" | "try!")
            && let Some(name) = first.and_then(strings::literal)
        {
            call.arguments.remove(0);
            return self.written_call(Written { name: name.as_str().into(), ..call });
        }
        // These stand for the view, whose helpers any code of a controller reaches by name.
        let is_view = |it: &Node| matches!(it.text(), "helpers" | "view_context");
        call.receiver.take_if(|it| is_view(it) && !self.is_local(it.name()));
        let special = match call.receiver {
            Some(receiver) => self.special_method(&call, receiver),
            None => self.special_function(&call),
        };
        if let Some(special) = special {
            return special;
        }
        let is_in_place = IN_PLACE.contains(&&*call.name) && call.receiver.is_some();
        let name = if is_in_place { call.name.trim_end_matches('!').into() } else { call.name };
        let is_new = name == "new" && (call.receiver.is_some() || !self.body.is_of_instance);
        let callee = match call.receiver {
            Some(receiver) => self.expr(receiver).field(name, receiver.span().to(call.name_span)),
            None if is_new => self.builder.this(span).field(name, call.name_span),
            None => self.own_method(name, call.name_span),
        };
        let style = if is_new { CallStyle::New } else { CallStyle::Plain };
        let made = self.with_arguments(callee, &call, style);
        if is_in_place { self.written_back(call.receiver, made) } else { made }
    }

    /// Calls a callee with a call's arguments and its block.
    pub(super) fn with_arguments(
        &mut self,
        callee: Expr,
        call: &Written<'a>,
        style: CallStyle,
    ) -> Expr {
        let (span, mut arguments) = (call.span, self.arguments(call.arguments.clone()));
        let Some(block) = call.block else { return callee.call(arguments, style, span) };
        let had_returned = std::mem::take(&mut self.body.has_returned);
        let takes_self = call.name.ends_with("_eval") || call.name.ends_with("_exec");
        arguments.push(Argument::Named(BLOCK.into(), self.block(block, true, takes_self)));
        let made = callee.call(arguments, style, span);
        let has_returned = self.body.has_returned;
        self.body.has_returned |= had_returned;
        if !has_returned {
            return made;
        }
        let mut out = Vec::new();
        let result = self.builder.hold(made, &mut out);
        let leave = Stmt::Return(self.builder.name(RETURNED.into(), span), span);
        out.push(control::perhaps(vec![leave], span));
        Expr::block(out, result, span)
    }

    /// Pairs whose keys are symbols are named arguments. Any others make one map.
    pub(super) fn arguments(&mut self, nodes: Vec<Node<'a>>) -> Vec<Argument> {
        let (mut arguments, mut pairs) = (Vec::new(), Vec::new());
        for node in nodes {
            let span = node.span();
            let mut operand = |unnamed: &str| match node.first_child() {
                Some(operand) => self.expr(operand),
                None => self.builder.name(unnamed.into(), span),
            };
            match node.kind() {
                "splat_argument" => arguments.push(Argument::Spread(operand(REST))),
                "hash_splat_argument" => arguments.push(Argument::NamedSpread(operand(NAMED_REST))),
                "block_argument" => {
                    let block = match node.first_child().and_then(strings::literal) {
                        Some(method) => self.method_block(&method, span),
                        None => operand(BLOCK),
                    };
                    arguments.push(Argument::Named(BLOCK.into(), block));
                }
                "forward_argument" => arguments
                    .extend(self.forwarded(|it| [REST, NAMED_REST, BLOCK].contains(&it), span)),
                "pair" => match symbol_key(node) {
                    Some(key) => {
                        arguments.push(Argument::Named(key.as_str().into(), self.pair_value(node)))
                    }
                    None => pairs.push(node),
                },
                _ => arguments.push(Argument::Positional(self.expr(node))),
            }
        }
        if let Some(span) = pairs.iter().map(|it| it.span()).reduce(Span::to) {
            arguments.push(Argument::Positional(self.collection(AggregateKind::Map, pairs, span)));
        }
        arguments
    }

    /// `&:name`.
    fn method_block(&mut self, method: &str, span: Span) -> Expr {
        self.closure(span, false, |ruby| {
            let item = ruby.parameter("item".into(), lurcher_ir::ParameterKind::Single, span);
            vec![Stmt::Return(item.field(method, span).apply(Vec::new(), span), span)]
        })
    }

    /// `yield`.
    pub(super) fn call_block(&mut self, node: Node<'a>) -> Expr {
        let given = node.child("argument_list").into_iter().flat_map(parts).collect();
        let (arguments, span) = (self.arguments(given), node.span());
        self.given_block(span).call(arguments, CallStyle::Plain, span)
    }

    fn given_block(&mut self, span: Span) -> Expr {
        match self.is_local(BLOCK.into()) {
            true => self.builder.name(BLOCK.into(), span),
            false => Expr::unknown(Vec::new(), span),
        }
    }

    fn special_function(&mut self, call: &Written<'a>) -> Option<Expr> {
        let (span, first) = (call.span, call.arguments.first().copied());
        Some(match (&*call.name, call.block) {
            ("raise" | "fail", _) => sugar::thrown(self.exception(call), span),
            ("block_given?", _) => self.given_block(span),
            ("lambda" | "proc", Some(block)) => self.block(block, false, false),
            ("require" | "require_relative" | "require_dependency", _) => {
                let path = first.and_then(strings::literal)?;
                let is_relative = call.name == "require_relative" && !path.starts_with('.');
                let path = if is_relative { format!("./{path}") } else { path };
                self.builder.import(&path, None, Binding::Unbound, span);
                Expr::bool(true, span)
            }
            ("method", _) => {
                let name = first.and_then(strings::literal)?;
                self.closure(span, false, |ruby| {
                    let rest = ruby.parameter(REST.into(), lurcher_ir::ParameterKind::Rest, span);
                    let callee = ruby.own_method(name.as_str().into(), span);
                    let made = callee.call(vec![Argument::Spread(rest)], CallStyle::Plain, span);
                    vec![Stmt::Return(made, span)]
                })
            }
            ("super", _) if self.builder.function().kind == FunctionKind::Setter => {
                let own = self.forwarded(|it| it != BLOCK, span).pop().map(|it| it.value().clone());
                let value = first.map(|it| self.expr(it)).or(own)?;
                self.builder.this(span).field(self.body.method?, span).assign(value, span)
            }
            ("super", _) => {
                let this = Expr::new(ExprKind::Super(self.builder.this(span).into()), span);
                let callee = this.field(self.body.method?, span);
                match first.is_none() && call.block.is_none() && span == call.name_span {
                    true => callee.call(self.forwarded(|_| true, span), CallStyle::Plain, span),
                    false => self.with_arguments(callee, call, CallStyle::Plain),
                }
            }
            ("authorize", _) => return self.authorization(call),
            ("render" | "render_to_string", _) => return self.render(call),
            _ => return None,
        })
    }

    fn exception(&mut self, call: &Written<'a>) -> Expr {
        let span = call.span;
        match call.arguments.split_first() {
            Some((&class, rest)) if constant_name(class).is_some() => {
                let (class, arguments) = (self.expr(class), self.arguments(rest.to_vec()));
                class.field("new", span).call(arguments, CallStyle::New, span)
            }
            Some((&exception, _)) => self.expr(exception),
            None => Expr::unknown(Vec::new(), span),
        }
    }

    fn special_method(&mut self, call: &Written<'a>, receiver: Node<'a>) -> Option<Expr> {
        let span = call.span;
        Some(match (&*call.name, &call.arguments[..], call.block) {
            ("nil?", [], _) => {
                Expr::op(Operator::Equal, vec![self.expr(receiver), Expr::null(span)], span)
            }
            ("is_a?" | "kind_of?" | "instance_of?", &[class], _) => {
                Expr::op(Operator::InstanceOf, vec![self.expr(receiver), self.expr(class)], span)
            }
            ("expect" | "expect!", &[first, ..], _) if receiver.text() == "params" => {
                let (method, given) = match first.field("value") {
                    Some(permitted) => ("permit", permitted),
                    None => ("require", first),
                };
                self.expr(receiver).field(method, span).apply(vec![self.expr(given)], span)
            }
            // A version is written as a number, but only whole ones are constants.
            ("load_defaults", &[version], _) if version.kind() == "float" => {
                let version = Expr::string(version.text(), version.span());
                self.expr(receiver).field(call.name, span).apply(vec![version], span)
            }
            ("freeze", [], _) => self.expr(receiver),
            ("new", [], Some(block)) if receiver.text() == "Proc" => {
                self.block(block, false, false)
            }
            (name, ..) if name.starts_with("perform_") => return self.job(call, receiver),
            _ => return None,
        })
    }
}
