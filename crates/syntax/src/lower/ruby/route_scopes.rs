//! What the scopes around one of Rails's routes add to it.

use lurcher_base::Span;
use lurcher_ir::{AggregateKind, Argument, CallStyle, Entry, Expr, Stmt};

use super::calls::Written;
use super::inflection::camelized;
use super::libraries::template_names;
use super::{parts, strings};
use crate::tree::Node;

#[derive(Clone, Default)]
pub struct Scope {
    pub path: String,
    /// The path less the resources in it, from which shallow routes start.
    pub outer_path: String,
    pub module: String,
    pub controller: Option<String>,
    pub action: Option<String>,
    /// Directly in a resource's block, the paths of the collection and of a member.
    pub resource: Option<(String, String)>,
    pub is_in_resource: bool,
    pub is_shallow: bool,
    pub guards: Vec<Expr>,
    /// The variables of loops over literal lists.
    pub variables: Vec<(String, String)>,
    pub depth: usize,
}

pub fn joined(start: &str, end: &str) -> String {
    let pieces = [start, end].map(|it| it.trim_matches('/'));
    pieces.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("/")
}

/// The path with all its optional parts, less a format.
pub fn spelt_out(path: &str) -> String {
    let path = path.replace("(.:format)", "").replace(['(', ')'], "");
    path.split('/').filter(|it| !it.is_empty()).fold(String::new(), |all, it| all + "/" + it)
}

impl Scope {
    /// A literal, with `*` for what only running it would tell.
    pub fn text(&self, node: Node) -> Option<String> {
        let variable = |node: Node| {
            self.variables.iter().rfind(|it| it.0 == node.text()).map(|it| it.1.clone())
        };
        let piece = |part: Node| match part.first_child() {
            Some(inner) => variable(inner).unwrap_or("*".to_owned()),
            None => part.text().to_owned(),
        };
        match node.kind() {
            "string" | "delimited_symbol" => Some(parts(node).map(piece).collect()),
            _ => strings::literal(node).or_else(|| variable(node)),
        }
    }

    pub fn option(&self, call: &Written, name: &str) -> Option<String> {
        let node = call.option(name)?;
        self.text(node).or((node.kind() == "nil").then(String::new))
    }

    pub fn below(&self, path: &str) -> Self {
        let outer_path = match self.is_in_resource {
            true => self.outer_path.clone(),
            false => joined(&self.outer_path, path),
        };
        Self { path: joined(&self.path, path), outer_path, depth: self.depth + 1, ..self.clone() }
    }

    /// With the options that any scope takes.
    pub fn with_options(mut self, call: &Written) -> Self {
        self.module = joined(&self.module, &self.option(call, "module").unwrap_or_default());
        self.controller = self.option(call, "controller").or(self.controller);
        self.action = self.option(call, "action").or(self.action);
        self.is_shallow = call.option("shallow").map_or(self.is_shallow, |it| it.kind() == "true");
        self
    }
}

pub fn guards_of(scope: &Scope, span: Span) -> Expr {
    Expr::list(scope.guards.iter().cloned(), span)
}

pub fn route(scope: &Scope, methods: &str, path: &str, action: &str, span: Span) -> Option<Stmt> {
    let written = scope.controller.as_deref()?;
    let controller = joined(if written.starts_with('/') { "" } else { &scope.module }, written);
    let text = |text: &str| Expr::string(text, span);
    let fields = [
        ("action_name", action),
        ("controller_name", controller.rsplit('/').next()?),
        ("controller_path", &controller),
    ];
    let fields = fields.map(|(name, value)| Entry::Pair(text(name), text(value)));
    let arguments = [
        ("methods", text(methods)),
        ("url", text(&spelt_out(path))),
        ("controller", text(&format!("{}Controller", camelized(&controller)))),
        ("action", text(action)),
        ("page", template_names(&format!("{controller}/{action}"), span)),
        ("guards", guards_of(scope, span)),
        ("fields", Expr::aggregate(AggregateKind::Map, fields.into(), span)),
    ];
    let arguments = arguments.map(|(name, value)| Argument::Named(name.into(), value));
    let callee = Expr::global("<rails>", span).field("route", span);
    Some(Stmt::Eval(callee.call(arguments.into(), CallStyle::Plain, span)))
}
