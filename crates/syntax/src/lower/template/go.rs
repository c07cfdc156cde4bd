//! Go's `text/template` and `html/template`.

use lurcher_base::Span;
use lurcher_ir::{Argument, Expr, ExprKind, Module, Operator, Stmt};
use rustc_hash::FxHashSet;

use super::cursor::{Cursor, Syntax, is_word_character};
use super::page::{Output, Page, filter, included};
use super::tags::{self, Tag};

const KEYWORDS: &[&str] = &["if", "else", "end", "range", "with", "define", "break", "continue"];

pub fn lower(text: &str) -> Module {
    let delimiters = [("{{/*", "*/}}", false), ("{{- /*", "}}", false), ("{{", "}}", true)];
    let mut tags: Vec<Tag> =
        tags::find(text, &delimiters).into_iter().map(|it| it.trimmed(text, &['-'])).collect();
    tags.iter_mut().for_each(|tag| tag.prints &= !KEYWORDS.contains(&tag.keyword(text)));
    let mut page = Page::begin(text, &tags);
    tags.retain(|tag| tag.opener == "{{");
    let named_by = |keyword: &'static str| {
        let named = tags.iter().filter(move |tag| tag.keyword(text) == keyword);
        named.filter_map(|tag| {
            Some((variable_for(text[tag.inner.range()].split('"').nth(1)?), tag.span))
        })
    };
    named_by("define").for_each(|(name, span)| _ = page.lasting(&name, span));
    for &tag in &tags {
        if page.gives_up_at(tag.span) {
            break;
        }
        action(&mut page.cursor(tag.inner, Syntax::Jinja), tag.span);
    }
    page.close_to(0);
    // Whatever renders this file means one of the templates that it defines and does not itself
    // use.
    let used: FxHashSet<String> = named_by("template").map(|(name, _)| name).collect();
    for (name, span) in named_by("define").filter(|(name, _)| !used.contains(name)) {
        let call = page.name(&name, span).apply(vec![page.builder.this(span)], span);
        page.out.push(Stmt::Eval(call));
    }
    page.finish()
}

/// The variable that holds a defined template.
fn variable_for(template: &str) -> String {
    format!("<{template}>")
}

fn action(cursor: &mut Cursor, span: Span) {
    if cursor.eat("end") {
        let is_definition = matches!(&cursor.page.blocks[..], [only] if only.is_function());
        cursor.page.close_innermost(span);
        if is_definition {
            cursor.page.hoist_last();
        }
    } else if cursor.eat("else") {
        cursor.page.otherwise();
        if conditional(cursor) {
            cursor.page.chain();
        }
    } else if cursor.eat("range") {
        let names = declared(cursor);
        let over = pipeline(cursor);
        let key = if let [key, _] = names[..] { key } else { "" };
        let item = cursor.page.open_each("", over, Some(key), names.last().copied());
        cursor.page.set_subject(item);
    } else if cursor.eat("define") {
        let name = cursor.rest().split('"').nth(1).unwrap_or_default();
        cursor.page.open_function("", &variable_for(name), span);
        let dot = cursor.page.parameter("$", None, span);
        cursor.page.set_subject(dot);
    } else if cursor.eat("block") {
        cursor.literal();
        let dot = held(cursor);
        cursor.page.open_scope("");
        cursor.page.set_subject(dot);
    } else if cursor.eat("template") {
        invoke(cursor, span);
    } else if !conditional(cursor) && !cursor.eat("break") && !cursor.eat("continue") {
        let start = cursor.at;
        if declared(cursor).is_empty() {
            let value = pipeline(cursor);
            cursor.page.print(Output::Contextual, value, span);
        } else {
            cursor.at = start;
            held(cursor);
        }
        cursor.give_up();
    }
}

/// Opens an `if` or a `with`, if one is next.
fn conditional(cursor: &mut Cursor) -> bool {
    let is_with = cursor.eat("with");
    if !is_with && !cursor.eat("if") {
        return false;
    }
    let value =
        if is_with || cursor.rest().contains(":=") { held(cursor) } else { pipeline(cursor) };
    let subject = is_with.then(|| value.clone());
    cursor.page.open_if("", value);
    subject.into_iter().for_each(|subject| cursor.page.set_subject(subject));
    true
}

fn invoke(cursor: &mut Cursor, span: Span) {
    let local = variable_for(cursor.rest().split('"').nth(1).unwrap_or_default());
    let Some(name) = cursor.literal() else { return };
    let data = pipeline(cursor);
    let statement = match cursor.page.builder.is_declared(local.as_str().into()) {
        true => Stmt::Eval(cursor.page.name(&local, span).apply(vec![data], span)),
        false => included(name, data, span),
    };
    cursor.page.out.push(statement);
}

/// Evaluates a pipeline into the variable that it names, or else a temporary, and gives that.
fn held(cursor: &mut Cursor) -> Expr {
    let name = declared(cursor).pop();
    let is_new = cursor.page.text[..cursor.at].ends_with(":=");
    let value = pipeline(cursor);
    let place = match name {
        Some(name) if is_new => cursor.page.local(name, value.span),
        Some(name) => cursor.page.lasting(name, value.span),
        None => cursor.page.builder.temporary_place(value.span),
    };
    cursor.page.out.push(Stmt::assign(place.clone(), value));
    place
}

/// Takes `$a, $b :=` or `$a =`, if that is next.
fn declared<'t>(cursor: &mut Cursor<'_, 't>) -> Vec<&'t str> {
    let (start, mut names) = (cursor.at, Vec::new());
    while cursor.rest().starts_with('$') {
        names.push(variable(cursor));
        if cursor.eat(":=") || cursor.eat("=") {
            return names;
        }
        if !cursor.eat(",") {
            break;
        }
    }
    cursor.at = start;
    Vec::new()
}

fn variable<'t>(cursor: &mut Cursor<'_, 't>) -> &'t str {
    cursor.take_while(|it| it == '$' || is_word_character(it))
}

fn pipeline(cursor: &mut Cursor) -> Expr {
    cursor.nested(|cursor| {
        let start = cursor.start();
        let mut value = command(cursor, None, start);
        while cursor.eat("|") {
            cursor.link();
            value = command(cursor, Some(value), start);
        }
        value
    })
}

/// A piped value comes first, as a filter's does.
fn command(cursor: &mut Cursor, piped: Option<Expr>, start: usize) -> Expr {
    let head_start = cursor.start();
    let head = operand(cursor);
    let text = cursor.page.text[head_start..cursor.at].trim_end();
    let is_function = head.as_ref().is_some_and(|it| matches!(it.kind, ExprKind::Call(_)))
        && text.chars().all(is_word_character);
    let arguments: Vec<Expr> =
        piped.into_iter().chain(std::iter::from_fn(|| operand(cursor))).collect();
    let span = cursor.since(start);
    match head {
        Some(value) if arguments.is_empty() => value,
        Some(_) if is_function => built_in(text, arguments, span),
        Some(method) => method.apply(arguments, span),
        None => Expr::null(span),
    }
}

fn built_in(name: &str, arguments: Vec<Expr>, span: Span) -> Expr {
    let join = |operator| move |left, right| Expr::op(operator, vec![left, right], span);
    let reduced = match (name, arguments.len()) {
        ("not", 1) => return Expr::op(Operator::Not, arguments, span),
        ("eq", 2) => return Expr::op(Operator::Equal, arguments, span),
        ("ne", 2) => return Expr::op(Operator::Equal, arguments, span).negated(),
        ("and", _) => arguments.into_iter().reduce(join(Operator::And)),
        ("or", _) => arguments.into_iter().reduce(join(Operator::Or)),
        ("index", _) => arguments.into_iter().reduce(|base, key| base.index(key, span)),
        _ => return filter(name, arguments.into_iter().map(Argument::Positional).collect(), span),
    };
    reduced.unwrap_or(Expr::null(span))
}

fn operand(cursor: &mut Cursor) -> Option<Expr> {
    cursor.link();
    let start = cursor.start();
    let here = Span::new(start, start);
    let base = if cursor.eat("-") {
        cursor.literal();
        cursor.unknown(Vec::new(), start)
    } else if let Some(literal) = cursor.literal() {
        literal
    } else if cursor.eat("(") {
        let inner = pipeline(cursor);
        cursor.eat(")");
        inner
    } else if cursor.rest().starts_with('.') {
        cursor.page.subject(0, here)
    } else if cursor.rest().starts_with('$') {
        match variable(cursor) {
            "$" if !cursor.page.builder.is_declared("$".into()) => cursor.page.builder.this(here),
            name => cursor.page.name(name, here),
        }
    } else {
        filter(cursor.word()?, Vec::new(), cursor.since(start))
    };
    let value = members(cursor, base, start);
    Some(if matches!(value.kind, ExprKind::Var(_)) {
        Expr { span: cursor.since(start), ..value }
    } else {
        value
    })
}

fn members(cursor: &mut Cursor, mut value: Expr, start: usize) -> Expr {
    while cursor.unread().starts_with('.') {
        cursor.at += 1;
        let name = cursor.take_while(is_word_character);
        if !name.is_empty() {
            value = value.field(name, cursor.since(start));
        }
        cursor.link();
    }
    value
}
