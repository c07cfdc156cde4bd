//! Classes and modules. A body becomes a static initialiser, and each method in its text a member.

use lurcher_base::Span;
use lurcher_ir::{Class, ClassKind, Expr, FuncId, Function, FunctionKind, Item, Stmt};

use super::calls::Written;
use super::expressions::constant_name;
use super::statements::Fate;
use super::{Body, Ruby, parts, strings};
use crate::tree::Node;

const HANDLERS: &[&str] = &["get", "post", "put", "patch", "delete", "options", "head"];
/// The other calls that a file's top level passes on to Sinatra's one application.
const DELEGATED: &[&str] = &[
    "before",
    "after",
    "helpers",
    "configure",
    "set",
    "enable",
    "disable",
    "use",
    "namespace",
    "error",
    "not_found",
    "register",
];

pub struct OpenClass {
    /// Its whole name.
    pub path: String,
    /// Inside `class << self`.
    pub defines_class_methods: bool,
}

impl OpenClass {
    pub fn constant(&self, span: Span) -> Expr {
        Expr::global(format!("::{}", self.path).as_str(), span)
    }
}

/// The top-level statements that are those of a Sinatra application, and the others.
pub fn split_application(root: Node) -> (Vec<Node>, Vec<Node>) {
    let is_one_of = |node: Node, names: &[&str]| {
        node.kind() == "call"
            && node.field("receiver").is_none()
            && node.field("method").is_some_and(|it| names.contains(&it.text()))
    };
    let is_handler = |node: Node| is_one_of(node, HANDLERS) && node.field("block").is_some();
    let requires_it = |node: Node| {
        is_one_of(node, &["require"])
            && node.field("arguments").is_some_and(|it| strings::literals(it) == ["sinatra"])
    };
    let is_application = parts(root).any(|it| is_handler(it) || requires_it(it));
    parts(root).partition(|&it| is_application && (is_handler(it) || is_one_of(it, DELEGATED)))
}

impl<'a> Ruby<'a> {
    pub(super) fn class(&mut self, node: Node<'a>) {
        let Some(written) = node.field("name").and_then(constant_name) else { return };
        let outer = self.classes.last().map(|it| it.path.as_str()).unwrap_or_default();
        let starts_again = written
            .split_once("::")
            .is_some_and(|(first, _)| first.is_empty() || outer.split("::").next() == Some(first));
        let path = match starts_again || outer.is_empty() {
            true => written.trim_start_matches(':').to_owned(),
            false => format!("{outer}::{written}"),
        };
        let is_module = node.kind() == "module";
        // By convention a mixin gives these to the class that includes it.
        if is_module && written == "ClassMethods" && !self.classes.is_empty() {
            let own = Expr::global(format!("::{path}").as_str(), node.span());
            self.builder.class().bases.push(own);
        }
        // A base is evaluated apart from any variable, so only its constant is kept.
        let mut named = std::iter::successors(node.field("superclass"), |it| match it.kind() {
            "superclass" => it.first_child(),
            _ => it.field("object").or(it.field("receiver")),
        });
        let base = named.find_map(|it| {
            let name = constant_name(it)?;
            // A class is not yet there to be its own base.
            let name = if name == written { format!("::{name}") } else { name };
            Some(Expr::global(name.as_str(), it.span()))
        });
        let kind = if is_module { ClassKind::Interface } else { ClassKind::Class };
        self.declare_class(path, kind, base, node.span(), |ruby| {
            let body = ruby.sequence(node.field("body"), &Fate::Dropped);
            let own = node.field("body").filter(|_| node.field("superclass").is_some());
            own.into_iter().for_each(|own| ruby.checked_columns(own));
            body
        });
    }

    pub(super) fn application(&mut self, statements: &[Node<'a>]) {
        let Some(span) = statements.iter().map(|it| it.span()).reduce(Span::to) else { return };
        let base = Some(Expr::global("Sinatra::Base", Span { end: span.start, ..span }));
        self.declare_class("Sinatra::Main".to_owned(), ClassKind::Class, base, span, |ruby| {
            ruby.statements(statements, &Fate::Dropped)
        });
    }

    fn declare_class(
        &mut self,
        path: String,
        kind: ClassKind,
        base: Option<Expr>,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Vec<Stmt>,
    ) {
        let name = path.rsplit("::").next().unwrap_or_default().into();
        // The first base is the superclass, and any others are mixins.
        let bases = vec![base.clone().unwrap_or(Expr::null(span))];
        let id = self.builder.begin_class(Class { name, span, kind, bases, ..Class::default() });
        self.builder.module.declarations.push((path.as_str().into(), Item::Class(id)));
        self.classes.push(OpenClass { path, defines_class_methods: false });
        let (kind, name_span) = (FunctionKind::Initializer, Span { end: span.start, ..span });
        let init =
            self.builder.begin_function(Function { span, name_span, kind, ..Function::default() });
        self.builder.function().parent = Some(FuncId::BODY);
        self.builder.declare_receiver();
        let mut body = self.in_body(Body::default(), lower);
        if let Some(base) = base.filter(|_| !body.is_empty()) {
            body.insert(0, self.hook(base, "inherited"));
        }
        self.builder.class().static_init = (!body.is_empty()).then_some(init);
        self.builder.end_function(body);
        self.classes.pop();
        self.builder.end_class();
    }

    /// Tells a class or a module that the open class has taken it on.
    fn hook(&mut self, base: Expr, name: &str) -> Stmt {
        let span = base.span;
        Stmt::Eval(base.field(name, span).apply(vec![self.builder.this(span)], span))
    }

    pub(super) fn class_methods(&mut self, body: Option<Node<'a>>, out: &mut Vec<Stmt>) {
        let set = |ruby: &mut Self, value| {
            ruby.classes
                .last_mut()
                .map(|it| std::mem::replace(&mut it.defines_class_methods, value))
        };
        let before = set(self, true);
        out.extend(self.sequence(body, &Fate::Dropped));
        set(self, before.unwrap_or_default());
    }

    /// `include` and its kin. A module that a class extends is taken to serve its instances too.
    pub(super) fn mix_in(&mut self, call: &Written<'a>, out: &mut Vec<Stmt>) {
        for (name, span) in call.positional().filter_map(|it| Some((constant_name(it)?, it.span())))
        {
            let module = Expr::global(name.as_str(), span);
            self.builder.class().bases.push(module.clone());
            match &*call.name {
                "include" => out.push(self.hook(module, "included")),
                "register" => out.push(self.hook(module, "registered")),
                _ => {}
            }
        }
    }
}
