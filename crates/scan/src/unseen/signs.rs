//! Finds the signs of a server in one file: where it starts one, registers a handler or implements
//! a contract.
//!
//! It goes by names as written, so it needs no spec and does not depend on the interpreter whose
//! work it checks.

use lurcher_base::{Language, Name, SourceFile, Span};
use lurcher_ir::*;

use super::servers::{Ecosystem, Framework, SERVERS, fits_any, is_among};

/// In `starts`, a call of the package itself.
const PACKAGE: &str = "<package>";

#[derive(Clone, Default)]
pub struct Signs {
    /// Those that it imports.
    pub frameworks: Vec<&'static Framework>,
    pub parses_arguments: bool,
    pub starts: Vec<Start>,
    pub handlers: Vec<Handler>,
    /// Names among which are those of the `.proto` services that it implements.
    pub implemented: Vec<String>,
}

#[derive(Clone)]
pub struct Start {
    pub framework: Option<&'static Framework>,
    pub span: Span,
}

/// A place that looks as if it makes an entry point.
#[derive(Clone)]
pub struct Handler {
    pub framework: Option<&'static Framework>,
    pub span: Span,
    pub path: Option<String>,
    /// The path may be a prefix, under which others register.
    pub may_be_group: bool,
    pub target: Target,
}

#[derive(Clone)]
pub enum Target {
    /// A function within the span, with its name if it has one.
    Here(Name),
    /// Something that is defined elsewhere under one of these names, and may be no function.
    Named(Vec<Name>),
    /// Such as a controller.
    Object,
}

impl Signs {
    pub fn of_imports(module: &Module, ecosystem: &'static Ecosystem) -> Self {
        let mut signs = Self::default();
        for import in &module.imports {
            let member = import.member.filter(|_| module.language == Language::Python);
            let whole = member.map(|member| format!("{}.{member}", import.module));
            let name = whole.as_deref().unwrap_or(import.module.trim_start_matches("node:"));
            signs.parses_arguments |= is_among(name, &ecosystem.parsers);
            for framework in ecosystem.framework.iter().filter(|it| is_among(name, &it.imports)) {
                if !signs.frameworks.contains(&framework) {
                    signs.frameworks.push(framework);
                }
            }
        }
        signs
    }

    /// One that is known only by its shape belongs to the least known of the servers that its file
    /// imports.
    pub fn framework_of(&self, handler: &Handler) -> Option<&'static Framework> {
        let servers = self.frameworks.iter().copied().filter(|it| it.serves_paths());
        handler.framework.or_else(|| servers.min_by_key(|it| (it.is_standard, it.has_spec)))
    }

    /// `in_project` are the frameworks of its language whose signs count in a file that does not
    /// import them.
    pub fn read_code(
        &mut self,
        file: &SourceFile,
        module: &Module,
        in_project: &[&'static Framework],
    ) {
        let mut reader = Reader { module, in_project, signs: self };
        reader.layout(file);
        module.classes.iter().for_each(|class| reader.class(class));
        for function in &module.functions {
            reader.declaration(function);
            walk(&function.body, &mut |node| match node {
                Node::Expr(Expr { kind: ExprKind::Call(call), span }) => reader.call(call, *span),
                Node::Expr(Expr { kind: ExprKind::Aggregate(table), span }) => {
                    reader.table_entry(table, *span)
                }
                _ => {}
            });
        }
        // Of two that hold each other, the inner is the handler and the outer a group or a longer
        // chain.
        self.handlers.sort_by_key(|it| {
            (it.span.start, std::cmp::Reverse(it.span.end), it.framework.is_none())
        });
        self.handlers.dedup_by(|next, kept| {
            let is_within = kept.span.contains(next.span);
            if is_within && next.span != kept.span && kept.may_be_group {
                std::mem::swap(next, kept);
            }
            is_within
        });
    }
}

struct Reader<'a> {
    module: &'a Module,
    in_project: &'a [&'static Framework],
    signs: &'a mut Signs,
}

/// The last two names of a callee, as in `app.get`.
#[derive(Clone, Copy)]
struct Callee {
    owner: Name,
    name: Name,
}

impl Callee {
    fn fits(self, patterns: &[String]) -> bool {
        patterns.iter().any(|pattern| match pattern.split_once('.') {
            Some((owner, name)) => {
                self.owner == owner && lurcher_analysis::glob_matches(name, &self.name)
            }
            None => lurcher_analysis::glob_matches(pattern, &self.name),
        })
    }
}

impl Reader<'_> {
    fn layout(&mut self, file: &SourceFile) {
        let mut by_layout = self.in_project.iter().filter(|it| !it.files.is_empty());
        if let Some(&framework) =
            by_layout.find(|it| fits_any(&it.files, &format!("/{}", file.path)))
        {
            self.signs.starts.push(Start { framework: Some(framework), span: Span::default() });
            self.add(
                Some(framework),
                Span::new(0, file.text.len()),
                None,
                Target::Here(Name::default()),
            );
        }
    }

    fn class(&mut self, class: &Class) {
        for base in class.bases.iter().filter_map(last_name) {
            self.note_implemented(&base, &[]);
            let is_controller = |it: &Framework| {
                let mut annotations = class.annotations.iter().filter_map(|it| it.name.path.last());
                it.controllers.is_empty() || annotations.any(|name| fits_any(&it.controllers, name))
            };
            let Some(&framework) =
                self.in_project.iter().find(|it| fits_any(&it.bases, &base) && is_controller(it))
            else {
                continue;
            };
            for method in class.methods.iter().map(|&id| &self.module[id]) {
                if method.kind == FunctionKind::Plain
                    && method.is_public
                    && !method.is_abstract
                    && !method.name.starts_with('_')
                {
                    self.add(Some(framework), method.span, None, Target::Here(method.name));
                }
            }
        }
    }

    fn declaration(&mut self, function: &Function) {
        // An annotated method with no body belongs to a client, or is counted where it is
        // implemented.
        if function.is_abstract || function.kind == FunctionKind::Initializer {
            return;
        }
        if let Some(&framework) =
            self.in_project.iter().find(|it| it.functions.iter().any(|it| function.name == *it))
        {
            self.add(Some(framework), function.span, None, Target::Here(Name::default()));
        }
        for annotation in &function.annotations {
            let mut names = annotation.name.path.iter().rev().copied();
            let callee = Callee {
                name: names.next().unwrap_or_default(),
                owner: names.next().unwrap_or_default(),
            };
            self.marked(function, callee, &annotation.arguments);
        }
    }

    /// By a decorator or an annotation.
    fn marked(&mut self, function: &Function, callee: Callee, arguments: &[Argument]) {
        self.note_implemented(&callee.name, arguments);
        let (framework, path) = (self.registrar(callee), path_among(arguments));
        if framework.is_some() || path.is_some() && verb(callee).is_some() {
            self.add(framework, function.span, path, Target::Here(function.name));
        }
    }

    fn call(&mut self, call: &Call, span: Span) {
        if call.style == CallStyle::Decorator {
            let (decorator, arguments) = match &call.callee.kind {
                ExprKind::Call(made) => (&made.callee, &made.arguments[..]),
                _ => (&call.callee, &[][..]),
            };
            if let Some((function, callee)) = decorated(call).zip(self.callee(decorator)) {
                self.marked(&self.module[function], callee, arguments);
            }
            return;
        }
        let Some(callee) = self.callee(&call.callee) else { return };
        self.note_implemented(&callee.name, &call.arguments);
        let started = self.signs.frameworks.iter().copied().find(|it| {
            callee.fits(&it.starts)
                || it.starts.iter().any(|name| name == PACKAGE) && self.is_package(&call.callee, it)
        });
        // A `listen` that takes only a function subscribes to events.
        let takes_address = || !matches!(&call.arguments[..], [only] if matches!(only.value().kind, ExprKind::Closure(_)));
        if started.is_some()
            || SERVERS.shape.starts.iter().any(|name| callee.name == *name) && takes_address()
        {
            self.signs.starts.push(Start { framework: started, span });
        }
        if let [only] = &call.arguments[..]
            && let (ExprKind::Closure(_), ExprKind::Field(..)) =
                (&only.value().kind, &call.callee.kind)
            && let Some(&framework) =
                self.in_project.iter().find(|it| it.chains.iter().any(|it| callee.name == *it))
        {
            return self.add(
                Some(framework),
                only.value().span,
                None,
                Target::Here(Name::default()),
            );
        }
        let path = path_among(&call.arguments);
        let verb = path.as_ref().and_then(|_| verb(callee));
        // With no path, a framework's `get` must be told from that of a map.
        let is_ambiguous = || {
            SERVERS.shape.methods.iter().any(|it| callee.name == *it) && !callee.owner.is_empty()
        };
        let framework = self.registrar(callee).filter(|_| path.is_some() || !is_ambiguous());
        if framework.is_none() && verb.is_none() {
            return;
        }
        // A framework may take an object whose methods are the handlers. What `library.handler()`
        // gives is not one.
        let is_own = |argument: &Argument| match &argument.value().kind {
            ExprKind::Call(made) => !matches!(made.callee.kind, ExprKind::Field(..)),
            ExprKind::Const(_) => false,
            _ => true,
        };
        let takes_object = verb == Some(Verb::General)
            && call.arguments.get(1).is_some_and(is_own)
            && self.signs.frameworks.iter().any(|it| !it.is_standard && it.serves_paths());
        let target = self.target_among(&call.arguments).or(takes_object.then_some(Target::Object));
        let Some(target) = target else { return };
        // In a chain, the span of each call holds those before it.
        let span = call
            .arguments
            .first()
            .map_or(span, |first| Span { start: first.value().span.start, end: span.end });
        let may_be_group = verb != Some(Verb::Method);
        self.signs.handlers.push(Handler { framework, span, path, may_be_group, target });
    }

    /// Such as `{ method: "GET", path: "/pets", handler }`.
    fn table_entry(&mut self, table: &Aggregate, span: Span) {
        let Some(path) = value_under(table, &SERVERS.shape.path_keys).and_then(path_in) else {
            return;
        };
        if let Some(target) =
            value_under(table, &SERVERS.shape.handler_keys).and_then(|it| self.target(it))
        {
            self.add(None, span, Some(path), target);
        }
    }

    fn add(
        &mut self,
        framework: Option<&'static Framework>,
        span: Span,
        path: Option<String>,
        target: Target,
    ) {
        self.signs.handlers.push(Handler { framework, span, path, may_be_group: false, target });
    }

    fn registrar(&self, callee: Callee) -> Option<&'static Framework> {
        self.signs.frameworks.iter().copied().find(|it| callee.fits(&it.registers))
    }

    /// The service is what `*` stands for, or else is named among the arguments.
    fn note_implemented(&mut self, name: &str, arguments: &[Argument]) {
        for pattern in self.in_project.iter().flat_map(|it| &it.implements) {
            if let Some((start, end)) = pattern.split_once('*') {
                self.signs.implemented.extend(
                    name.strip_prefix(start).and_then(|it| it.strip_suffix(end)).map(Into::into),
                );
            } else if let Some(first) = arguments.first().filter(|_| name == pattern) {
                let parts = std::iter::successors(Some(first.value()), |part| match &part.kind {
                    ExprKind::Field(base, _) => Some(base),
                    ExprKind::Typed(typed) => Some(&typed.0),
                    _ => None,
                });
                let name =
                    |part: &Expr| text_of(part).map(Name::from).or_else(|| self.name_of(part));
                let names: Vec<String> =
                    parts.filter_map(name).map(|name| name.to_string()).collect();
                self.signs.implemented.extend(names);
            }
        }
    }

    fn name_of(&self, expr: &Expr) -> Option<Name> {
        match &expr.kind {
            ExprKind::Var(var) => Some(self.module[var.function].variables[var.var.index()].name),
            _ => last_name(expr),
        }
    }

    fn callee(&self, expr: &Expr) -> Option<Callee> {
        let owner = match &expr.kind {
            ExprKind::Field(base, _) => self.name_of(base).unwrap_or_default(),
            ExprKind::Import(_) => {
                return Some(Callee { owner: Name::default(), name: Name::default() });
            }
            _ => Name::default(),
        };
        // Only a file that imports a framework can call it by another name.
        let import = (!self.signs.frameworks.is_empty()).then(|| self.import_of(expr)).flatten();
        let name = import
            .and_then(|it| it.member)
            .filter(|name| *name != "default")
            .or_else(|| self.name_of(expr))?;
        Some(Callee { owner, name })
    }

    fn import_of(&self, expr: &Expr) -> Option<&Import> {
        match &expr.kind {
            ExprKind::Import(id) => self.module.imports.get(id.index()),
            ExprKind::Free(name, _) => {
                self.module.imports.iter().find(|it| it.binding == Binding::Name(*name))
            }
            _ => None,
        }
    }

    fn is_package(&self, expr: &Expr, framework: &Framework) -> bool {
        self.import_of(expr).is_some_and(|import| {
            import.member.is_none_or(|name| name == "default")
                && framework.imports.iter().any(|it| import.module == *it)
        })
    }

    /// What an argument gives as a handler, perhaps through wrappers.
    fn target(&self, expr: &Expr) -> Option<Target> {
        match &expr.kind {
            ExprKind::Closure(id) => Some(Target::Here(self.module[*id].name)),
            ExprKind::Free(name, _) | ExprKind::Field(_, name) => Some(Target::Named(vec![*name])),
            ExprKind::Typed(typed) => self.target(&typed.0),
            ExprKind::Call(call) => self.target_among(&call.arguments),
            _ => None,
        }
    }

    fn target_among(&self, arguments: &[Argument]) -> Option<Target> {
        let mut names = Vec::new();
        for target in arguments.iter().rev().filter_map(|it| self.target(it.value())) {
            let Target::Named(more) = target else { return Some(target) };
            names.extend(more);
        }
        (!names.is_empty()).then_some(Target::Named(names))
    }
}

pub fn last_name(expr: &Expr) -> Option<Name> {
    match &expr.kind {
        ExprKind::Free(name, _) | ExprKind::Field(_, name) => Some(*name),
        ExprKind::Typed(typed) => last_name(&typed.0),
        _ => None,
    }
}

/// The function under a stack of decorators.
fn decorated(call: &Call) -> Option<FuncId> {
    match &call.arguments.first()?.value().kind {
        ExprKind::Closure(id) => Some(*id),
        ExprKind::Call(inner) if inner.style == CallStyle::Decorator => decorated(inner),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Verb {
    /// Such as `get`.
    Method,
    /// Such as `route`.
    General,
}

/// Whether a name is that of a call which registers a handler for a path.
fn verb(callee: Callee) -> Option<Verb> {
    let (shape, name) = (&SERVERS.shape, callee.name.to_lowercase());
    let owner = callee.owner.to_lowercase();
    if fits_any(&shape.clients, &owner) {
        None
    } else if shape.methods.contains(&name) {
        Some(Verb::Method)
    } else {
        fits_any(&shape.verbs, &name).then_some(Verb::General)
    }
}

/// A path comes first, or after a method or a router, and a named one anywhere.
fn path_among(arguments: &[Argument]) -> Option<String> {
    arguments.iter().enumerate().find_map(|(position, argument)| {
        match (argument, &argument.value().kind) {
            (_, ExprKind::Aggregate(table)) => {
                value_under(table, &SERVERS.shape.path_keys).and_then(path_in)
            }
            (Argument::Named(name, value), _) => {
                SERVERS.shape.path_keys.iter().any(|it| name == it).then(|| path_in(value))?
            }
            _ => (position < 2).then(|| path_in(argument.value()))?,
        }
    })
}

/// It may follow a method, as in `GET /pets`.
fn path_in(expr: &Expr) -> Option<String> {
    let text = text_of(expr)?;
    let path = text.trim_start_matches(|it: char| it.is_ascii_uppercase());
    let path = if path.len() < text.len() { path.strip_prefix(' ')? } else { path };
    (path.starts_with('/') && !path.contains([' ', '\n'])).then(|| path.to_owned())
}

fn text_of(expr: &Expr) -> Option<&str> {
    if let ExprKind::Const(Const::Str(text)) = &expr.kind { Some(text) } else { None }
}

fn value_under<'a>(table: &'a Aggregate, keys: &[String]) -> Option<&'a Expr> {
    table.entries.iter().find_map(|entry| {
        let Entry::Pair(key, value) = entry else { return None };
        text_of(key)
            .is_some_and(|key| keys.iter().any(|it| it.eq_ignore_ascii_case(key)))
            .then_some(value)
    })
}
