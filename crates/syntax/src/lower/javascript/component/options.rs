//! Vue's options API: builds the instance that `this` stands for, and runs its hooks and watchers.

use lurcher_base::{Name, Span};
use lurcher_ir::{Binding, CallStyle, Const, Entry, Expr, ExprKind, FunctionKind, Stmt};

use super::names::loosen;
use super::{INSTANCE, described, map, perhaps, tag_key, unknown};
use crate::lower::javascript::Lowering;
use crate::lower::javascript::modules::DEFAULT;
use crate::tree::Node;

/// The options whose results become members of the instance, in the order in which they run.
const STATE: [&str; 3] = ["setup", "data", "asyncData"];
/// The hooks that are sought where the options are not written out: in a mixin or a class.
const HOOKS: [&str; 3] = ["created", "beforeMount", "mounted"];
/// No real watcher names a longer path.
const MAX_WATCHED_DEPTH: usize = 16;

/// An object of options, taken apart.
#[derive(Default)]
struct Options {
    defaults: Vec<Entry>,
    /// The methods and computed properties.
    members: Vec<Entry>,
    /// Members that something else supplies, as `...mapState()` does.
    supplied: Vec<Entry>,
    mixins: Vec<Expr>,
    state: Vec<(Name, Expr)>,
    hooks: Vec<(Name, Expr)>,
    watchers: Vec<(Name, Expr)>,
}

impl Lowering<'_> {
    /// `export` is the script's `export default`, and `outside` names the file of a `<script src>`.
    pub(super) fn options(
        &mut self,
        export: Option<Node>,
        outside: Option<Span>,
        has_setup_script: bool,
        out: &mut Vec<Stmt>,
    ) {
        let mut options = Options::default();
        let value = export.and_then(|it| it.field("value").or(it.field("declaration")));
        let Some(span) = value.map(Node::span).or(outside) else { return };
        let instance = self.builder.declare(INSTANCE.into());
        let instance = self.builder.var(instance, span);
        if !has_setup_script {
            self.scope().context = INSTANCE;
        }
        match export.zip(value) {
            Some((export, class)) if class.kind().contains("class") => {
                return self.class_instance(class, export, instance, out);
            }
            Some((_, value)) => {
                let literal = literal_in(value);
                let lowered = self.expr(literal.unwrap_or(value));
                match literal {
                    Some(_) => self.take_apart(lowered, &mut options, out),
                    None => options.mixins.push(lowered),
                }
                self.add_members_used(value, &mut options);
            }
            None => {
                let module = &self.scope().text[span.range()];
                let id = self.builder.import(module, Some(DEFAULT.into()), Binding::Unbound, span);
                options.mixins.push(Expr::new(ExprKind::Import(id), span));
            }
        }
        self.instantiate(options, instance, out);
    }

    fn take_apart(&mut self, literal: Expr, options: &mut Options, out: &mut Vec<Stmt>) {
        for (name, value) in pairs(literal, &mut options.mixins) {
            let mut others = Vec::new();
            match name.as_str() {
                "props" => options.defaults = prop_defaults(value),
                "extends" => options.mixins.push(value),
                "mixins" => options.mixins.extend(items(value)),
                "watch" => options.watchers = pairs(value, &mut others),
                "components" => {
                    for (name, component) in pairs(value, &mut Vec::new()) {
                        let component = self.builder.hold(component, out);
                        self.scope().registered.insert(tag_key(&name), component);
                    }
                }
                "methods" => {
                    for (name, method) in pairs(value, &mut others) {
                        self.scope().methods.push(name);
                        options.members.push(pair(name, method));
                    }
                }
                "computed" => {
                    for (name, getter) in pairs(value, &mut others) {
                        let getter = function_under(getter, "get");
                        if let ExprKind::Closure(id) = getter.kind {
                            self.builder.module.functions[id.index()].kind = FunctionKind::Getter;
                            options.members.push(pair(name, getter));
                        }
                    }
                }
                option if STATE.contains(&option) => {
                    if let ExprKind::Closure(id) = value.kind
                        && let body = &mut self.builder.module.functions[id.index()].body
                        && let Some(Stmt::Return(state, _)) = body.last_mut()
                    {
                        loosen(state);
                    }
                    options.state.push((name, value));
                }
                _ if matches!(value.kind, ExprKind::Closure(_)) => {
                    options.hooks.push((name, value))
                }
                _ => {}
            }
            options.supplied.extend(others.into_iter().map(Entry::Spread));
        }
        options.state.sort_by_key(|(name, _)| STATE.iter().position(|it| name == it));
        self.scope().has_refs = options.state.iter().all(|(name, _)| *name != "data");
    }

    /// Gives the instance every member that its script calls or that a plug-in supplies. A call of
    /// a member that is missing would be taken to return all that the instance holds.
    fn add_members_used(&mut self, script: Node, options: &mut Options) {
        let on_this = |node: Node<'_>| {
            node.field("object").filter(|it| it.kind() == "this")?;
            node.field("property").map(|it| (it.name(), it.span()))
        };
        let used = script.descendants().filter_map(|node| match node.kind() {
            "call_expression" => on_this(node.field("function")?),
            "member_expression" => on_this(node).filter(|(name, _)| name.starts_with('$')),
            _ => None,
        });
        let mut used: Vec<_> = used.chain([("$route".into(), script.span())]).collect();
        used.sort_by_key(|(name, _)| name.as_str());
        used.dedup_by_key(|(name, _)| *name);
        let member = |(name, span): (Name, Span)| match name.as_str() {
            "$props" | "$attrs" => pair(name, self.props(span)),
            // Elements have no path of their own in the specs.
            "$refs" | "$el" => pair(name, unknown(span)),
            _ if name.starts_with('$') => pair(name, Expr::global("<vue>", span).field(name, span)),
            _ => pair(name, unknown(span)),
        };
        options.supplied.splice(..0, used.into_iter().map(member));
    }

    fn instantiate(&mut self, mut options: Options, instance: Expr, out: &mut Vec<Stmt>) {
        let span = instance.span;
        out.push(Stmt::Eval(self.props_with(options.defaults, span)));
        let mut entries = vec![Entry::Spread(unknown(span))];
        entries.append(&mut options.supplied);
        for mixin in options.mixins.into_iter().rev() {
            let mixin = self.builder.hold(mixin, out);
            let option = |name: &str| (Name::from(name), mixin.clone().field(name, mixin.span));
            entries.push(Entry::Spread(option("methods").1));
            options.state.splice(..0, STATE.map(option));
            options.hooks.splice(..0, HOOKS.map(option));
        }
        // The members come last: what is not known may overwrite whatever comes before it.
        let members = Entry::Spread(self.builder.hold(map(options.members, span), out));
        let props = self.props(span);
        entries.extend([Entry::Spread(props.clone()), members.clone()]);
        out.push(Stmt::assign(instance.clone(), map(entries, span)));
        let run = |(name, function): (Name, Expr), argument: Expr| {
            let span = function.span;
            let arguments = vec![Expr::string(&name, span), function, instance.clone(), argument];
            described("<vue>", "option", arguments, span)
        };
        for state in options.state {
            let state = self.builder.hold(run(state, props.clone()), out);
            let entries =
                vec![Entry::Spread(instance.clone()), Entry::Spread(state), members.clone()];
            out.push(Stmt::assign(instance.clone(), map(entries, span)));
        }
        out.extend(options.hooks.into_iter().map(|hook| Stmt::Eval(run(hook, unknown(span)))));
        for (path, watcher) in options.watchers {
            let member = |holder: Expr, name: &str| holder.field(name, watcher.span);
            let value = path.split('.').take(MAX_WATCHED_DEPTH).fold(instance.clone(), member);
            let handler = match function_under(watcher, "handler") {
                Expr { kind: ExprKind::Const(Const::Str(name)), span } => {
                    instance.clone().field(&*name, span)
                }
                handler => handler,
            };
            out.push(Stmt::Eval(run(("watch".into(), handler), value)));
        }
    }

    /// A component that is written as a class.
    fn class_instance(&mut self, class: Node, export: Node, instance: Expr, out: &mut Vec<Stmt>) {
        let span = instance.span;
        let members = class.field("body").into_iter().flat_map(Node::children);
        let methods = members.filter(|it| it.kind() == "method_definition");
        let methods: Vec<Name> =
            methods.filter_map(|it| it.field("name")).map(Node::name).collect();
        let made =
            self.class(class, export, class.field("name")).call(Vec::new(), CallStyle::New, span);
        out.push(Stmt::assign(instance.clone(), made));
        let fields = class.field("body").into_iter().flat_map(Node::children);
        let is_prop =
            |field: &Node| field.fields("decorator").any(|it| it.text().starts_with("@Prop"));
        for name in
            fields.filter(is_prop).filter_map(|it| it.field("name").or(it.field("property")))
        {
            let (name, span) = (name.name(), name.span());
            out.push(Stmt::assign(
                instance.clone().field(name, span),
                self.props(span).field(name, span),
            ));
        }
        for hook in HOOKS.into_iter().filter(|hook| methods.iter().any(|it| it == hook)) {
            let call = instance.clone().field(hook, span).apply(Vec::new(), span);
            out.push(perhaps(vec![Stmt::Eval(call)], span));
        }
        self.scope().methods = methods;
    }
}

/// The object in `{...}`, `defineComponent({...})` or `{...} as Options`.
fn literal_in(value: Node) -> Option<Node> {
    let mut inner = std::iter::successors(Some(value), |node| match node.kind() {
        "call_expression" => node.field("arguments")?.children().last(),
        "parenthesized_expression" | "as_expression" | "satisfies_expression" => node.first_child(),
        _ => None,
    });
    inner.find(|node| node.kind() == "object")
}

fn pair(name: Name, value: Expr) -> Entry {
    Entry::Pair(Expr::string(&name, value.span), value)
}

/// The entries of an object literal that have fixed names. What it spreads goes to `others`, and so
/// does a value that is no literal.
fn pairs(object: Expr, others: &mut Vec<Expr>) -> Vec<(Name, Expr)> {
    let ExprKind::Aggregate(literal) = object.kind else {
        others.push(object);
        return Vec::new();
    };
    let mut pairs = Vec::new();
    for entry in literal.entries {
        match entry {
            Entry::Pair(Expr { kind: ExprKind::Const(Const::Str(name)), .. }, value) => {
                pairs.push((Name::from(&name), value))
            }
            Entry::Pair(_, value) | Entry::Item(value) | Entry::Spread(value) => others.push(value),
        }
    }
    pairs
}

fn items(list: Expr) -> Vec<Expr> {
    let mut items = Vec::new();
    pairs(list, &mut items);
    items
}

/// A function, which may be written as an object that holds it under a name.
fn function_under(value: Expr, key: &str) -> Expr {
    if !matches!(value.kind, ExprKind::Aggregate(_)) {
        return value;
    }
    let span = value.span;
    let found = pairs(value, &mut Vec::new()).into_iter().find(|(name, _)| *name == key);
    found.map_or(unknown(span), |(_, function)| function)
}

/// Each declared prop, with the value that it has when it is not given.
pub fn prop_defaults(declared: Expr) -> Vec<Entry> {
    let mut listed = Vec::new();
    let default = |(name, declaration): (Name, Expr)| {
        let span = declaration.span;
        let found = pairs(declaration, &mut Vec::new()).into_iter().find(|it| it.0 == DEFAULT);
        pair(
            name,
            match found {
                Some((_, Expr { kind: ExprKind::Closure(_), .. })) => unknown(span),
                Some((_, value)) => value,
                None => Expr::null(span),
            },
        )
    };
    let mut defaults: Vec<Entry> = pairs(declared, &mut listed).into_iter().map(default).collect();
    let names = listed.into_iter().filter(|it| it.as_str().is_some());
    defaults.extend(names.map(|name| Entry::Pair(name.clone(), Expr::null(name.span))));
    defaults
}
