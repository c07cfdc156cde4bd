//! Rails's routing language. Its scopes and resources are spelt out, so that each route is one call
//! of `<rails>.route`, with its methods, path, controller, action and guards.

use lurcher_base::Span;
use lurcher_ir::{Expr, Stmt};
use rustc_hash::FxHashMap;

use super::calls::{Written, symbol_key};
use super::expressions::constant_name;
use super::functions::code_of;
use super::inflection::{plural, singular, underscored};
use super::route_scopes::{Scope, guards_of, joined, route, spelt_out};
use super::statements::Fate;
use super::{Ruby, parts, strings};
use crate::lower::control;
use crate::lower::sugar::described;
use crate::tree::Node;

const VERBS: &[&str] = &["get", "post", "put", "patch", "delete", "options", "match"];
/// Each action of a resource, with its methods, whether it is about one record, and its path's end.
const ACTIONS: &[(&str, &str, bool, &str)] = &[
    ("index", "get", false, ""),
    ("create", "post", false, ""),
    ("new", "get", false, "new"),
    ("edit", "get", true, "edit"),
    ("show", "get", true, ""),
    ("update", "patch,put", true, ""),
    ("destroy", "delete", true, ""),
];
/// Concerns and lists of names multiply what they hold, so a file may spell only this many calls.
const MAX_CALLS: usize = 20_000;
const MAX_DEPTH: usize = 32;

#[derive(Default)]
struct Table<'a> {
    concerns: FxHashMap<String, Node<'a>>,
    calls: usize,
    out: Vec<Stmt>,
}

/// Whether a file holds nothing but routes, as one does that another draws.
pub fn are_listed_in(root: Node) -> bool {
    let is_route = |node: Node| {
        let Some(name) = node.field("method").filter(|_| node.field("receiver").is_none()) else {
            return false;
        };
        let names_action = || node.field("block").is_none() && node.text().contains('#');
        matches!(name.text(), "resources" | "resource")
            || VERBS.contains(&name.text()) && names_action()
    };
    let is_bare = |it: Node| {
        !matches!(it.kind(), "class" | "module" | "method") && it.field("receiver").is_none()
    };
    parts(root).all(is_bare) && root.descendants().any(|it| it.kind() == "call" && is_route(it))
}

impl<'a> Ruby<'a> {
    /// `Rails.application.routes.draw do`, or the same of an engine.
    pub(super) fn drawn_routes(&mut self, call: &Written<'a>, out: &mut Vec<Stmt>) -> bool {
        let routes = call.receiver.filter(|_| matches!(&*call.name, "draw" | "append" | "prepend"));
        let routes = routes.filter(|it| it.field("method").is_some_and(|it| it.text() == "routes"));
        let (Some(routes), Some(body)) = (routes, call.block.and_then(|it| code_of(it).1)) else {
            return false;
        };
        let engine = routes.field("receiver").and_then(constant_name).unwrap_or_default();
        self.route_table(
            body,
            &underscored(engine.strip_suffix("::Engine").unwrap_or_default()),
            out,
        );
        true
    }

    pub(super) fn route_table(&mut self, body: Node<'a>, module: &str, out: &mut Vec<Stmt>) {
        let mut table = Table::default();
        self.routes(
            Some(body),
            &Scope { module: module.to_owned(), ..Scope::default() },
            &mut table,
        );
        out.append(&mut table.out);
    }

    fn routes(&mut self, body: Option<Node<'a>>, scope: &Scope, table: &mut Table<'a>) {
        for node in body.into_iter().flat_map(parts) {
            table.calls += 1;
            if table.calls > MAX_CALLS || scope.depth > MAX_DEPTH {
                return self.builder.module.skipped.push(node.span());
            }
            match node.kind() {
                "call" if node.field_name() != "condition" => self.route_call(node, scope, table),
                // A route that some setting turns on is served by someone.
                "if" | "unless" | "elsif" | "else" | "then" | "if_modifier" | "unless_modifier"
                | "begin" | "case" | "when" => self.routes(Some(node), scope, table),
                "assignment" if node.field_name() != "condition" => {
                    self.statement(node, &Fate::Dropped, &mut table.out)
                }
                _ => {}
            }
        }
    }

    fn route_call(&mut self, node: Node<'a>, scope: &Scope, table: &mut Table<'a>) {
        let call = Written::of(node);
        let (parameters, body) = call.block.map(code_of).unwrap_or_default();
        let first = call.positional().next().and_then(|it| scope.text(it));
        let path = scope.option(&call, "path").or(first.clone()).unwrap_or_default();
        let mut inner = scope.below("");
        match &*call.name {
            "each" => {
                let variable =
                    parameters.and_then(Node::first_child).map(|it| it.text().to_owned());
                let items = call.receiver.map(strings::literals).filter(|it| !it.is_empty());
                for item in items.unwrap_or(vec!["*".to_owned()]) {
                    inner.variables.push((variable.clone().unwrap_or_default(), item));
                    self.routes(body, &inner, table);
                }
                return;
            }
            name if name == "root" || VERBS.contains(&name) => {
                return self.verb(&call, scope, table);
            }
            "resources" | "resource" => {
                for name in call.positional().filter_map(|it| scope.text(it)) {
                    self.resource(&call, &name, scope, table);
                }
                return;
            }
            "mount" => return self.mount(&call, scope, table),
            "concern" => return table.concerns.extend(first.zip(body)),
            "concerns" => {
                return self.concerns(call.names().into_iter().map(|it| it.0), &inner, table);
            }
            "namespace" => {
                inner = scope.below(&path).with_options(&call);
                if call.option("module").is_none() {
                    inner.module = joined(&scope.module, &first.unwrap_or_default());
                }
                (inner.controller, inner.resource) = (None, None);
            }
            "scope" | "with_options" | "defaults" => inner = scope.below(&path).with_options(&call),
            "controller" => inner.controller = first,
            "shallow" => inner.is_shallow = true,
            name @ ("member" | "collection") => {
                if let Some((all, one)) = inner.resource.take() {
                    inner.path = if name == "member" { one } else { all };
                }
            }
            _ => {}
        }
        inner.guards.extend(self.route_guard(&call));
        self.routes(body, &inner, table);
    }

    fn concerns(
        &mut self,
        names: impl Iterator<Item = String>,
        scope: &Scope,
        table: &mut Table<'a>,
    ) {
        for name in names {
            self.routes(table.concerns.get(&name).copied(), scope, table);
        }
    }

    /// A function that refuses the requests which Devise's `authenticate` or a constraint does.
    fn route_guard(&mut self, call: &Written<'a>) -> Option<Expr> {
        let is_login = matches!(&*call.name, "authenticate" | "authenticated");
        let is_code =
            |it: &Node| matches!(it.kind(), "lambda" | "call") || constant_name(*it).is_some();
        let test = match is_login || call.name == "constraints" {
            true => call.positional().find(is_code),
            false => call.option("constraints").filter(is_code),
        };
        if !is_login && test.is_none() {
            return None;
        }
        let span = Span { end: call.name_span.end, ..call.span };
        let ask = |name: &str| described("<rails>", name, Vec::new(), span);
        Some(self.closure(span, false, |ruby| {
            let mut out = Vec::from_iter(is_login.then(|| Stmt::Eval(ask("authenticate"))));
            if let Some(test) = test {
                let is_function = test.kind() == "lambda" || test.field("block").is_some();
                let method = if is_function { "call" } else { "matches?" };
                let given = ask(if is_login { "user" } else { "request" });
                let passes = ruby.expr(test).field(method, span).apply(vec![given], span);
                let refuse = Stmt::Throw(Expr::unknown(Vec::new(), span));
                out.push(control::only_if(passes.negated(), vec![refuse]));
            }
            out
        }))
    }

    fn resource(&mut self, call: &Written<'a>, name: &str, outer: &Scope, table: &mut Table<'a>) {
        let is_single = call.name == "resource";
        let segment = outer.option(call, "path").unwrap_or(name.to_owned());
        let mut scope = Scope { is_in_resource: true, action: None, ..outer.clone() };
        scope.controller = Some(if is_single { plural(name) } else { name.to_owned() });
        let mut scope = scope.below(&segment).with_options(call);
        scope.guards.extend(self.route_guard(call));
        let (all, key) =
            (scope.path.clone(), scope.option(call, "param").unwrap_or("id".to_owned()));
        let start =
            if scope.is_shallow { joined(&scope.outer_path, &segment) } else { all.clone() };
        let [one, nested] = [key.clone(), format!("{}_{key}", singular(name))]
            .map(|key| if is_single { all.clone() } else { format!("{start}/:{key}") });
        let [only, except] = ["only", "except"].map(|it| call.option(it).map(strings::literals));
        for &(action, methods, is_of_one, end) in ACTIONS {
            let lists = |names: &Vec<String>| names.iter().any(|it| it == action);
            if only.as_ref().is_none_or(lists)
                && !except.as_ref().is_some_and(lists)
                && !(is_single && action == "index")
            {
                let path = joined(if is_of_one { &one } else { &all }, end);
                table.out.extend(route(&scope, methods, &path, action, call.name_span));
            }
        }
        let inner = Scope { path: nested, resource: Some((all, one)), ..scope };
        let concerns = call.option("concerns").map(strings::literals).unwrap_or_default();
        self.concerns(concerns.into_iter(), &inner, table);
        self.routes(call.block.and_then(|it| code_of(it).1), &inner, table);
    }

    fn verb(&mut self, call: &Written<'a>, outer: &Scope, table: &mut Table<'a>) {
        let mut scope = outer.clone().with_options(call);
        scope.guards.extend(self.route_guard(call));
        let arrow = arrow_of(call);
        let (first, is_root) = (call.positional().next(), call.name == "root");
        let target = arrow.and_then(|it| it.field("value")).or(call.option("to"));
        let given = target.or(first.filter(|_| is_root));
        let target = given.and_then(|it| scope.text(it));
        let written = arrow.and_then(|it| it.field("key")).or(first).filter(|_| !is_root);
        let written =
            written.map(|it| scope.text(it).unwrap_or("*".to_owned())).unwrap_or_default();
        let implied = written.trim_matches('/').replace("(.:format)", "").replace('-', "_");
        let (controller, action) = match target.as_deref().map(|it| it.split_once('#').ok_or(it)) {
            Some(Ok((controller, action))) => (Some(controller), action),
            Some(Err(action)) => (None, action),
            None => match (&scope.action, implied.rsplit_once('/')) {
                (Some(action), _) => (None, action.as_str()),
                (None, Some((controller, action))) => (Some(controller), action),
                (None, None) => (None, implied.as_str()),
            },
        };
        let (controller, action) = (controller.filter(|it| !it.is_empty()), action.to_owned());
        scope.controller = controller.map(str::to_owned).or(scope.controller);
        let start = match (scope.option(call, "on").as_deref(), &scope.resource) {
            (Some("member"), Some((_, one))) => one,
            (Some("collection"), Some((all, _))) => all,
            _ => &scope.path,
        };
        let path = joined(start, &scope.option(call, "path").unwrap_or(written));
        let methods = match &*call.name {
            "root" => "get".to_owned(),
            "match" => call.option("via").map(strings::literals).unwrap_or_default().join(","),
            verb => verb.to_owned(),
        };
        let (methods, span) = (methods.trim_start_matches("all"), call.span);
        table.out.extend(match given.filter(|_| target.is_none()) {
            Some(application) => Some(self.endpoint(application, &scope, methods, &path, span)),
            None => route(&scope, methods, &path, &action, span),
        });
    }

    /// A route to a redirection, or to a Rack application.
    fn endpoint(
        &mut self,
        given: Node<'a>,
        scope: &Scope,
        methods: &str,
        path: &str,
        span: Span,
    ) -> Stmt {
        let handler = self.closure(given.span(), false, |ruby| vec![Stmt::Eval(ruby.expr(given))]);
        let texts = [methods, &spelt_out(path)].map(|it| Expr::string(it, span));
        let arguments = texts.into_iter().chain([guards_of(scope, span), handler]).collect();
        Stmt::Eval(described("<rails>", "endpoint", arguments, span))
    }

    fn mount(&mut self, call: &Written<'a>, scope: &Scope, table: &mut Table<'a>) {
        let arrow = arrow_of(call);
        let application = arrow.and_then(|it| it.field("key")).or(call.positional().next());
        let at = arrow.and_then(|it| it.field("value")).or(call.option("at"));
        let at = at.and_then(|it| scope.text(it)).unwrap_or_default();
        let span = call.span;
        let arguments = vec![
            self.optional(application, span),
            Expr::string(&spelt_out(&joined(&scope.path, &at)), span),
            guards_of(scope, span),
        ];
        table.out.push(Stmt::Eval(described("<rails>", "mount", arguments, span)));
    }
}

/// The pair in `get "path" => "controller#action"`.
fn arrow_of<'a>(call: &Written<'a>) -> Option<Node<'a>> {
    call.arguments.iter().copied().find(|&it| it.kind() == "pair" && symbol_key(it).is_none())
}
