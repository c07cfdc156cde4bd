//! A file's top-level code, and the `include`s that run it.

use lurcher_base::{Name, Span};
use lurcher_ir::{Binding, Const, Expr, ExprKind, Function, Item, Operator, Stmt};
use rustc_hash::FxHashSet;

use super::calls::called_name;
use super::variables::{
    Usage, at_span, detached, has_own_scope, is_include, is_superglobal, variable_name,
};
use super::{Lowering, built_in, search, unknown, unwrapped};
use crate::tree::Node;

impl Lowering<'_> {
    /// The function's receiver holds the variables of whatever includes or renders it.
    pub(super) fn script(&mut self, root: Node) {
        let (span, usage) = (Span::new(0, self.text.len()), Usage::of(root));
        let name_span = root.first_child().map_or(span, Node::span);
        let name_span = Span { end: name_span.start, ..name_span };
        let is_page = !self.output.is_blade && stands_alone(root);
        let name = Name::from(if is_page { Function::PAGE } else { Function::SCRIPT });
        let function = Function { name, span, name_span, is_public: true, ..Function::default() };
        let id = self.builder.begin_function(function);
        let (given, mut body) = (self.builder.declare_receiver(), Vec::new());
        let holder = built_in("<scope>", vec![self.builder.var(given, name_span)], name_span);
        self.scope.holder = Some(self.builder.hold(holder, &mut body));
        self.set_up_variables(usage, &mut body);
        if slashes_requests(root) {
            body.push(Stmt::Eval(built_in("<slashed requests>", Vec::new(), name_span)));
        }
        let prologue = body.len();
        root.children().for_each(|node| self.statement(node, &mut body));
        if body.len() == prologue {
            body.clear();
        } else {
            self.builder.module.declarations.insert(0, (name, Item::Function(id)));
        }
        self.builder.end_function(body);
    }

    pub(super) fn include(&mut self, node: Node) -> Expr {
        let (path, span) = (self.inner(node), node.span());
        let holder = self.scope.holder.as_ref().map_or(unknown(span), |it| at_span(it, span));
        if self.output.is_directive(path.span) {
            return built_in("<view>", vec![path, holder], span);
        }
        let is_bare = matches!(path.kind, ExprKind::Const(_));
        if let Some(end) =
            known_end(&path).filter(|end| end.contains('.') && (is_bare || end.contains('/')))
        {
            self.builder.import(
                &format!("./{}", end.trim_start_matches('/')),
                None,
                Binding::Unbound,
                span,
            );
        }
        let name = if node.kind().contains("once") { "<include once>" } else { "<include>" };
        built_in(name, vec![path, holder], span)
    }

    /// A constant is defined for the whole project, wherever its definition stands. One that is a
    /// switch, or is defined twice, may be otherwise where the project is deployed.
    pub(super) fn define(&mut self, name: Name, value: Expr, span: Span) {
        let is_switch = matches!(value.kind, ExprKind::Const(Const::Bool(_) | Const::Null));
        let (place, value) = (Expr::global(name, span), detached(value));
        let value = if is_switch {
            unknown(span)
        } else if self.constants.insert(name) {
            value
        } else {
            Expr::op(Operator::Choose, vec![unknown(span), value, place.clone()], span)
        };
        self.definitions.push(Stmt::assign(place, value));
    }
}

/// The constant text with which a path ends.
fn known_end(path: &Expr) -> Option<String> {
    let ExprKind::Concat(parts) = &path.kind else { return path.as_str().map(str::to_owned) };
    let known: Vec<&str> = parts.iter().rev().map_while(Expr::as_str).collect();
    let end = String::from_iter(known.into_iter().rev());
    // After a base that ends in a slash comes the name of a file.
    let has_base = matches!(parts.first()?.kind, ExprKind::Free(..));
    Some(if has_base && !end.starts_with(['/', '.']) { format!("/{end}") } else { end })
}

/// Whether a request for the file itself could run it: it does not turn such requests away, and
/// does not rely on variables that nothing gives it.
fn stands_alone(root: Node) -> bool {
    let mut first_statements = root.children().filter(|it| !has_own_scope(*it)).take(4);
    !first_statements.any(refuses_direct_access)
        && !has_free_variables(root)
        && !needs_constant(root)
}

/// Whether its first `include` starts from a constant that it does not define.
fn needs_constant(root: Node) -> bool {
    let Some(first) = root.descendants().find(|it| is_include(*it)) else { return false };
    let before = &root.source()[..first.span().start as usize];
    let is_undefined = |it: Node| {
        it.kind() == "name"
            && it.field_name() == "left"
            && !it.text().starts_with("__")
            && !before.contains("define(")
            && !before.contains("const ")
    };
    first.descendants().any(is_undefined)
}

/// Whether it puts backslashes before the quotes in the whole of a superglobal, as PHP once did.
fn slashes_requests(root: Node) -> bool {
    let is_request = |it: Option<Node>| {
        it.is_some_and(|it| it.text().trim() == "$_GET" || it.text().trim() == "$_POST")
    };
    let rewrites = |node: Node| match node.kind() {
        "function_call_expression" if called_name(node).starts_with("array_walk") => {
            is_request(node.field("arguments").and_then(Node::first_child))
        }
        "assignment_expression" => {
            let is_any_item =
                |it: &Node| it.children().nth(1).is_some_and(|key| key.kind() == "variable_name");
            let place = node.field("left");
            let whole = place.filter(is_any_item).and_then(Node::first_child).or(place);
            is_request(whole) && node.field("right").is_some_and(|it| !it.text().contains("strip"))
        }
        _ => false,
    };
    root.source().contains("addslashes") && root.descendants().any(rewrites)
}

/// `defined('LOADED') or die;` and `if (!defined('LOADED')) exit;`.
fn refuses_direct_access(statement: Node) -> bool {
    let test = match statement.kind() {
        "if_statement" => statement.field("condition").map(unwrapped).and_then(Node::first_child),
        "expression_statement" => statement.first_child().and_then(|it| it.field("left")),
        _ => None,
    };
    let exits = |node: Node| {
        node.kind() == "exit_statement"
            || node.kind() == "name" && matches!(&*node.text().to_lowercase(), "exit" | "die")
    };
    test.is_some_and(|it| called_name(unwrapped(it)) == "defined")
        && statement.descendants().any(exits)
}

/// Whether some variable is used as an object or printed before any file is included, and is never
/// given a value.
fn has_free_variables(root: Node) -> bool {
    let (mut read, mut given) = (FxHashSet::default(), FxHashSet::default());
    let variables = |node: Node| {
        let all = node.subtree().filter(|it| it.kind() == "variable_name");
        Vec::from_iter(all.map(variable_name))
    };
    let mut has_included = false;
    search(root, &mut |node| {
        has_included |= is_include(node);
        match node.kind() {
            "variable_name" | "echo_statement" if has_included => {}
            "variable_name" if node.field_name() == "object" => {
                _ = read.insert(variable_name(node))
            }
            "echo_statement" => read.extend(variables(node)),
            "foreach_statement" => {
                given.extend(node.children().nth(1).into_iter().flat_map(variables))
            }
            "catch_clause" => given.extend(node.field("name").map(variable_name)),
            "argument" => {
                given.extend(
                    node.children().filter(|it| it.kind() == "variable_name").map(variable_name),
                );
            }
            kind if kind.ends_with("assignment_expression") => {
                given.extend(node.field("left").into_iter().flat_map(variables));
            }
            _ => {}
        }
        !has_own_scope(node) && node.kind() != "arrow_function"
    });
    read.iter().any(|name| !given.contains(name) && !is_superglobal(name))
}
