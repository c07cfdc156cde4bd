//! Razor views and pages, whose code the C# front end lowers.

mod scanner;

use lurcher_base::{Language, Span};
use lurcher_ir::{Annotation, Argument, Binding, Expr, ExprKind, Module, Stmt, TypeRef};
use scanner::Scanner;

use super::markup::Element;
use super::page::{Output, Page, printed};
use crate::lower::csharp;

/// What every page has in scope, each with the path under which specs describe it.
const MEMBERS: &[(&str, &str)] = &[
    ("Html", "<razor>.Html"),
    ("Json", "<razor>.Json"),
    ("Context", "<aspnet>.Handler.HttpContext"),
    ("HttpContext", "<aspnet>.Handler.HttpContext"),
    ("ViewContext", "<aspnet>.Handler"),
    ("Request", "<aspnet>.Handler.Request"),
    ("User", "<aspnet>.Handler.User"),
    ("Url", "<aspnet>.Handler.Url"),
    ("ViewBag", "<aspnet>.Handler.ViewBag"),
    ("ViewData", "<aspnet>.Handler.ViewData"),
    ("TempData", "<aspnet>.Handler.TempData"),
];
/// Deeper than real types nest.
const MAX_TYPE_DEPTH: usize = 4;

pub fn lower(text: &str) -> Module {
    let scanner = Scanner::read(text);
    let mut page = Page::begin(text, &scanner.tags);
    scanner.gave_up_at.into_iter().for_each(|at| page.skip(Span::new(at, text.len())));
    let model = bind_members(&mut page, &scanner);
    let html = page.name("Html", Span::default());
    for (element, _) in scanner.partials.iter().filter(|it| it.1.is_none()) {
        page.out.push(partial(text, element, model.clone()));
    }
    let Some(tree) = scanner.program.parse(Language::CSharp, text, &mut page.builder) else {
        return page.finish();
    };
    let prints = Vec::from_iter(
        scanner.tags.iter().filter(|it| it.prints).map(|it| (it.span, page.marker(it.span))),
    );
    let print = |mut value: Expr| {
        let elements = &scanner.partials;
        let next = elements.get(elements.partition_point(|it| it.0.span.end <= value.span.start));
        if let Some((element, _)) = next.filter(|it| it.1 == Some(value.span)) {
            return partial(text, element, value);
        }
        let at = prints.partition_point(|it| it.0.end <= value.span.start);
        let (span, marker) = prints.get(at).copied().unwrap_or((value.span, ""));
        if let ExprKind::Call(call) = &mut value.kind
            && let (ExprKind::Field(helper, name), [only]) =
                (&call.callee.kind, &call.arguments[..])
            && helper.kind == html.kind
        {
            if *name == "Raw" {
                return printed(marker, Output::Raw, only.value().clone(), span);
            } else if name.contains("Partial") {
                call.arguments.push(Argument::Positional(model.clone()));
            }
        }
        printed(marker, Output::Escaped, value, span)
    };
    page.builder.function().body = page.take_body();
    csharp::lower_page(tree.root(), page.builder, &print)
}

/// Declares the page's members and what its directives name. Gives its model.
fn bind_members(page: &mut Page, scanner: &Scanner) -> Expr {
    let nowhere = Span::default();
    for (name, path) in MEMBERS.iter().filter(|it| scanner.program.code().contains(it.0)) {
        page.bind(name, dotted(path, nowhere));
    }
    let mut model = page.builder.this(nowhere).field("Model", nowhere);
    for &(word, span) in &scanner.directives {
        let rest = page.source(span).trim().trim_end_matches(';');
        match (word, rest.rsplit_once(char::is_whitespace)) {
            ("model", _) => model = model.typed(type_named(rest, 0)),
            ("inject", Some((ty, name))) => {
                page.bind(name, Expr::unknown(Vec::new(), span).typed(type_named(ty, 0)))
            }
            ("page", _) if rest.starts_with('"') => {
                let arguments =
                    vec![Argument::Positional(Expr::string(rest.trim_matches('"'), span))];
                let name = TypeRef::new(word, Vec::new());
                page.builder.function().annotations.push(Annotation { name, arguments, span });
            }
            ("using", None) => drop(page.builder.import(rest, None, Binding::Wildcard, span)),
            _ => {}
        }
    }
    page.bind("Model", model);
    page.name("Model", nowhere)
}

/// Of its type arguments only the last is kept, which is that of a collection's items.
fn type_named(text: &str, depth: usize) -> TypeRef {
    let text = text.trim().trim_end_matches('?');
    let inner =
        |it: &str| Vec::from_iter((depth < MAX_TYPE_DEPTH).then(|| type_named(it, depth + 1)));
    match (text.strip_suffix("[]"), text.strip_suffix('>').and_then(|it| it.split_once('<'))) {
        (Some(item), _) => TypeRef::new(TypeRef::LIST, inner(item)),
        (_, Some((name, arguments))) => {
            TypeRef::new(name, inner(arguments.rsplit(',').next().unwrap_or_default()))
        }
        _ => TypeRef::new(text, Vec::new()),
    }
}

fn dotted(path: &str, span: Span) -> Expr {
    let (first, rest) = path.split_once('.').unwrap_or((path, ""));
    rest.split('.').fold(Expr::global(first, span), |base, name| base.field(name, span))
}

fn partial(text: &str, element: &Element, model: Expr) -> Stmt {
    let span = element.span;
    let name = Expr::string(element.value(text, "name"), span);
    Stmt::Eval(dotted("<razor>.Html.Partial", span).apply(vec![name, model], span))
}
