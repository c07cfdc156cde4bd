//! Lowers a component's template. Each expression is parsed by itself, and only if it can matter.

use std::borrow::Cow;

use lurcher_base::{Name, Span};
use lurcher_ir::{Each, Entry, Expr, ExprKind, Function, Stmt};

use super::layout::{Attribute, Head, Part, Piece, Tag};
use super::{Framework, camel_case, described, map, parse, perhaps, svelte, tag_key, unknown};
use crate::lower::javascript::Lowering;
use crate::lower::javascript::patterns::each_bound_name;
use crate::lower::template::markup::{attribute_marker, is_link};
use crate::tree::{Node, Tree};

/// Each `else if` nests the IR deeper, so a longer chain starts afresh.
const MAX_CHAIN: usize = 20;
/// No real path has more names than this.
const MAX_PATH: usize = 16;
/// The entities that Vue decodes in code, each with a spelling of the same length.
const ENTITIES: [(&str, &str); 7] = [
    ("&amp;&amp;", "&&        "),
    ("&lt;=", "<=   "),
    ("&gt;=", ">=   "),
    ("&lt;", "<   "),
    ("&gt;", ">   "),
    ("&amp;", "&    "),
    ("&quot;", "\"     "),
];
/// The attributes and properties, in lower case, that a browser reads as HTML.
const HTML_ATTRIBUTES: [&str; 3] = ["innerhtml", "outerhtml", "srcdoc"];

/// A stretch of template is run twice: for its handlers, and then for what it shows.
#[derive(Default)]
pub struct Passes {
    pub events: Vec<Stmt>,
    pub output: Vec<Stmt>,
}

impl Passes {
    /// Puts statements first that both passes need.
    fn after(mut self, prelude: Vec<Stmt>) -> Self {
        if !self.events.is_empty() {
            self.events.splice(..0, prelude.iter().cloned());
        }
        self.output.splice(..0, prelude);
        self
    }

    fn append(&mut self, mut other: Self) {
        self.events.append(&mut other.events);
        self.output.append(&mut other.output);
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn component_template(&mut self, parts: &[Part]) -> Passes {
        let variables = self.builder.function().variables.len() as u32;
        self.scope().script_variables = Some(variables);
        self.parts(parts)
    }

    /// Parts in a scope of their own.
    fn parts(&mut self, mut parts: &[Part]) -> Passes {
        self.builder.push_scope();
        for part in parts {
            if let Part::Block(Head::Function(signature), _) = part {
                let name = self.function_name(*signature);
                self.declare(name);
            }
        }
        let (mut passes, mut prelude) = (Passes::default(), Vec::new());
        while let [part, rest @ ..] = parts {
            parts = rest;
            let out = &mut passes.output;
            match *part {
                Part::Block(Head::If(condition) | Head::ElseIf(condition), ref then) => {
                    passes.append(self.branches(condition, then, &mut parts, MAX_CHAIN))
                }
                Part::Block(Head::Else, ref inner) => passes.append(self.parts(inner)),
                Part::Block(Head::Each { names, over }, ref body) => {
                    passes.append(self.each(names, over, body))
                }
                Part::Block(Head::With { names, value }, ref inner) => {
                    let value = value.map(|it| self.expression(it));
                    passes.append(self.with_names(names, value.into_iter().collect(), inner))
                }
                Part::Block(Head::Function(signature), ref body) => {
                    self.snippet(signature, body, &mut prelude)
                }
                Part::Declaration(code) => {
                    let tree = self.parsed(code, ["", ""]);
                    tree.iter().for_each(|tree| self.statements(tree.root(), &mut prelude));
                }
                Part::Evaluated(code) => self.evaluate(code, out),
                Part::Html { value, whole } => out.push(html(self.expression(value), whole)),
                Part::Handler(code) => passes.events.extend(self.handler(code)),
                Part::Action { function, value, whole } => {
                    let (function, value) =
                        (self.expression(function), value.map(|it| self.expression(it)));
                    let arguments = [unknown(whole)].into_iter().chain(value).collect();
                    out.push(perhaps(vec![Stmt::Eval(function.apply(arguments, whole))], whole));
                }
                Part::Element { tag, ref attributes, whole } => {
                    self.element(tag, attributes, whole, out)
                }
            }
        }
        self.builder.pop_scope();
        passes.after(prelude)
    }

    /// An `if`, with the `else` blocks that it takes from the parts after it.
    fn branches(&mut self, test: Span, then: &[Part], rest: &mut &[Part], links: usize) -> Passes {
        let (condition, then) = (self.expression(test), self.parts(then));
        let otherwise = match *rest {
            [Part::Block(Head::ElseIf(test), then), after @ ..] if links > 0 => {
                *rest = after;
                self.branches(*test, then, rest, links - 1)
            }
            [Part::Block(Head::Else, inner), after @ ..] => {
                *rest = after;
                self.parts(inner)
            }
            _ => Passes::default(),
        };
        let mut passes = Passes::default();
        if !then.events.is_empty() || !otherwise.events.is_empty() {
            let (condition, then, otherwise) = (condition.clone(), then.events, otherwise.events);
            passes.events.push(Stmt::If { condition, then, otherwise });
        }
        passes.output.push(Stmt::If { condition, then: then.output, otherwise: otherwise.output });
        passes
    }

    fn each(&mut self, names: Span, over: Span, body: &[Part]) -> Passes {
        let over = self.expression(over);
        let [item, key] = [(); 2].map(|()| self.builder.temporary_place(names));
        let body = self.with_names(names, vec![item.clone(), key.clone()], body);
        let repeated = |body: Vec<Stmt>| {
            let (over, key, item) = (over.clone(), Some(key.clone()), Some(item.clone()));
            Vec::from_iter(
                (!body.is_empty()).then(|| Stmt::Each(Box::new(Each { over, key, item, body }))),
            )
        };
        Passes { events: repeated(body.events), output: repeated(body.output) }
    }

    /// Binds names that are written as parameters. Those past the values are not known.
    fn with_names(&mut self, names: Span, values: Vec<Expr>, inner: &[Part]) -> Passes {
        self.builder.push_scope();
        let (mut prelude, mut values) = (Vec::new(), values.into_iter());
        let tree = self.parsed(names, ["(", "\n)=>0"]);
        let list = tree
            .iter()
            .flat_map(|it| it.root().descendants())
            .find(|it| it.kind() == "formal_parameters");
        for parameter in list.into_iter().flat_map(Node::children) {
            let pattern = parameter.field("pattern").unwrap_or(parameter);
            each_bound_name(pattern, &mut |name| self.declare(name));
            self.bind(pattern, values.next().unwrap_or(unknown(names)), &mut prelude);
        }
        prelude.extend(values.map(Stmt::Eval));
        let passes = self.parts(inner).after(prelude);
        self.builder.pop_scope();
        passes
    }

    fn function_name(&mut self, signature: Span) -> Name {
        self.code(signature).split(['(', '<']).next().unwrap_or_default().trim().into()
    }

    fn snippet(&mut self, signature: Span, parts: &[Part], out: &mut Vec<Stmt>) {
        let (name, span) = (self.function_name(signature), signature);
        let tree = self.parsed(signature, ["function ", "{}"]);
        self.builder.begin_function(Function {
            name,
            span,
            name_span: span,
            ..Function::default()
        });
        let mut body = Vec::new();
        tree.iter()
            .flat_map(|it| it.root().first_child())
            .for_each(|it| self.parameters(it, &mut body));
        let passes = self.parts(parts);
        body.extend(passes.events.into_iter().chain(passes.output));
        let function = Expr::new(ExprKind::Closure(self.builder.end_function(body)), span);
        out.push(Stmt::assign(self.builder.name(name, span), function));
    }

    /// Vue calls a handler that is a function or a path, and runs any other as statements.
    fn handler(&mut self, code: Span) -> Option<Stmt> {
        let called = |function: Expr| vec![Stmt::Eval(function.apply(vec![unknown(code)], code))];
        let body = if self.scope().framework == Framework::Svelte || is_path(self.code(code)) {
            called(self.expression(code))
        } else {
            let tree = self.parsed(code, ["", ""])?;
            let only = tree.root().first_child().filter(|_| tree.root().children().count() == 1);
            match only.and_then(Node::first_child) {
                Some(it) if matches!(it.kind(), "arrow_function" | "function_expression") => {
                    called(self.expr(it))
                }
                _ => {
                    let mut body = Vec::new();
                    self.builder.push_scope();
                    self.statements(tree.root(), &mut body);
                    self.builder.pop_scope();
                    body
                }
            }
        };
        Some(perhaps(body, code))
    }

    fn element(&mut self, tag: Tag, attributes: &[Attribute], whole: Span, out: &mut Vec<Stmt>) {
        let is_fixed = |it: &Attribute| !it.value.iter().any(|it| matches!(it, Piece::Code(_)));
        if attributes.iter().all(is_fixed) {
            return;
        }
        let component = match tag {
            Tag::Chosen(code) => self.expression(code),
            Tag::Named(name) => match self.component_named(name) {
                Some(component) => component,
                None => {
                    let element = self.code(name).to_ascii_lowercase();
                    let bound = attributes.iter().filter(|it| !is_fixed(it));
                    return bound.for_each(|it| self.attribute(&element, it, out));
                }
            },
        };
        let (component, mut props) = (self.builder.hold(component, out), Vec::new());
        for attribute in attributes {
            let mut value = self.attribute_value(attribute);
            // A library's button or link hands its `href` to the browser.
            if attribute.name.is_some_and(|name| name == "href") && !is_fixed(attribute) {
                value = self.builder.hold(value, out);
                out.push(link(value.clone(), Some(component.clone()), attribute.whole));
            }
            props.push(match attribute.name {
                Some(name) => Entry::Pair(Expr::string(&name, attribute.whole), value),
                None => Entry::Spread(value),
            });
        }
        out.push(Stmt::Eval(described(
            "<view>",
            "component",
            vec![component, map(props, whole)],
            whole,
        )));
    }

    /// Nothing for an element of HTML.
    fn component_named(&mut self, span: Span) -> Option<Expr> {
        let name = self.code(span);
        if self.scope().framework == Framework::Svelte {
            return match name {
                "svelte:self" => Some(Expr::new(ExprKind::Closure(self.scope().function), span)),
                _ => svelte::is_component(name).then(|| self.path(span).unwrap_or(unknown(span))),
            };
        }
        // Where it matters, HTML's own elements keep their names, whatever is registered.
        let is_html = matches!(name, "a" | "button" | "form" | "iframe");
        let registered = self.scope().registered.get(&tag_key(name)).filter(|_| !is_html).cloned();
        if registered.is_some() || !name.contains(|it: char| it.is_uppercase() || it == '-') {
            return registered;
        }
        if name.contains('.') {
            return self.path(span).or(Some(unknown(span)));
        }
        let spellings = [camel_case(name, true), camel_case(name, false)].map(|it| Name::from(&it));
        Some(match spellings.into_iter().find(|&it| self.is_bound(it)) {
            Some(variable) => self.builder.name(variable, span),
            None => {
                let names = vec![Expr::string(&spellings[0], span), Expr::string(name, span)];
                let found =
                    names.into_iter().map(|it| described("<vue>", "registered", vec![it], span));
                described("<vue>", "either", found.collect(), span)
            }
        })
    }

    fn attribute(&mut self, element: &str, attribute: &Attribute, out: &mut Vec<Stmt>) {
        let whole = attribute.whole;
        let Some(name) = attribute.name.map(|name| name.to_ascii_lowercase()) else {
            let spread = self.attribute_value(attribute);
            let spread = self.builder.hold(spread, out);
            let member = |name| spread.clone().field(name, whole);
            out.extend((element == "a").then(|| link(member("href"), None, whole)));
            // Svelte sets `innerHTML` only through `bind:`.
            let is_vue = self.scope().framework == Framework::Vue;
            return out.extend(is_vue.then(|| html(member("innerHTML"), whole)));
        };
        if is_link(element, &name) {
            let address = self.attribute_value(attribute);
            out.push(link(address, None, whole));
        } else if HTML_ATTRIBUTES.contains(&name.as_str()) {
            let markup = self.attribute_value(attribute);
            out.push(html(markup, whole));
        } else {
            for piece in &attribute.value {
                if let Piece::Code(code) = *piece {
                    self.evaluate(code, out);
                }
            }
        }
    }

    fn attribute_value(&mut self, attribute: &Attribute) -> Expr {
        let piece = |piece: &Piece| match *piece {
            Piece::Text(span) => Expr::string(self.code(span), span),
            Piece::Code(span) => self.expression(span),
        };
        let mut pieces: Vec<Expr> = attribute.value.iter().map(piece).collect();
        match pieces.len() {
            0 => Expr::bool(true, attribute.whole),
            1 => pieces.remove(0),
            _ => Expr::concat(pieces, attribute.whole),
        }
    }

    /// An expression whose value goes nowhere matters only for what it calls.
    fn evaluate(&mut self, code: Span, out: &mut Vec<Stmt>) {
        if self.code(code).contains('(') {
            out.push(Stmt::Eval(self.expression(code)));
        }
    }

    fn expression(&mut self, code: Span) -> Expr {
        self.path(code).unwrap_or_else(|| {
            let tree = self.parsed(code, ["(", "\n)"]);
            match tree.as_ref().and_then(|it| it.root().first_child()) {
                Some(statement) => self.inner(statement),
                None => unknown(code),
            }
        })
    }

    /// Most expressions are names with dots between them, which need no parser.
    fn path(&mut self, span: Span) -> Option<Expr> {
        let code = self.code(span);
        let start = span.end as usize - code.trim_start().len();
        let mut names = is_path(code).then(|| code.trim().split('.'))?;
        let first = names.next()?;
        let root = self.component_name(first.into(), Span::new(start, start + first.len()));
        Some(names.fold(root, |value, name| {
            let span = Span::new(start, value.span.end as usize + 1 + name.len());
            value.field(name, span)
        }))
    }

    fn code(&mut self, span: Span) -> &'a str {
        &self.scope().text[span.range()]
    }

    /// Parses code between two texts that make it a program. Nothing if it is blank.
    fn parsed(&mut self, span: Span, [before, after]: [&str; 2]) -> Option<Tree<'a>> {
        let mut code = Cow::from(Some(self.code(span)).filter(|it| !it.trim().is_empty())?);
        let scope = self.scope();
        for (entity, character) in ENTITIES {
            if scope.framework == Framework::Vue && code.contains(entity) {
                code = code.replace(entity, character).into();
            }
        }
        let code = [before, &code, after].concat();
        let tree = parse(scope.grammar, scope.text, span, &code, before.len());
        if tree.as_ref().is_none_or(|it| !it.skipped.is_empty()) {
            self.builder.module.skipped.push(span);
        }
        tree
    }
}

fn is_path(code: &str) -> bool {
    let is_name = |name: &str| {
        name.starts_with(|it: char| !it.is_ascii_digit())
            && name.bytes().all(|it| it.is_ascii_alphanumeric() || matches!(it, b'_' | b'$'))
    };
    let mut names = code.trim().split('.');
    let is_keyword =
        |name| matches!(name, "true" | "false" | "null" | "undefined" | "this" | "import");
    names.clone().all(is_name)
        && names.clone().count() <= MAX_PATH
        && !names.next().is_some_and(is_keyword)
}

fn html(value: Expr, span: Span) -> Stmt {
    Stmt::Eval(described("<view>", "html", vec![value], span))
}

fn link(address: Expr, component: Option<Expr>, span: Span) -> Stmt {
    let marker = Expr::string(attribute_marker("a", "href", true), span);
    let arguments = [Expr::concat(vec![marker, address], span)].into_iter().chain(component);
    Stmt::Eval(described("<view>", "link", arguments.collect(), span))
}
