//! Handlebars and Mustache templates.

use lurcher_base::Span;
use lurcher_ir::{Argument, Entry, Expr, Module, Operator};

use super::cursor::{Cursor, Syntax};
use super::page::{Output, Page, extended, filter, included};
use super::tags::{self, Tag};

pub fn lower(text: &str) -> Module {
    let delimiters = [
        ("{{!--", "--}}", false),
        ("{{!", "}}", false),
        ("{{{", "}}}", true),
        ("{{~{", "}~}}", true),
        ("{{", "}}", true),
    ];
    let mut tags: Vec<Tag> =
        tags::find(text, &delimiters).into_iter().map(|it| it.trimmed(text, &['~'])).collect();
    for tag in &mut tags {
        tag.prints &=
            !text[tag.inner.range()].starts_with(['#', '^', '/']) && tag.keyword(text) != "else";
    }
    // Benchpress writes its blocks in three braces, and ends each with `end`.
    let is_triple =
        |tag: &Tag, words: &[&str]| tag.opener == "{{{" && words.contains(&tag.keyword(text));
    if tags.iter().any(|tag| is_triple(tag, &["end"])) {
        tags.retain(|tag| !is_triple(tag, &["if", "each", "else", "end"]));
    }
    let mut page = Page::begin(text, &tags);
    for tag in tags.into_iter().filter(|tag| !tag.opener.contains('!')) {
        if page.gives_up_at(tag.span) {
            break;
        }
        mustache(&mut page.cursor(tag.inner, Syntax::Jinja), tag);
    }
    page.finish()
}

fn mustache(cursor: &mut Cursor, tag: Tag) {
    let span = tag.span;
    if cursor.eat("/") {
        cursor.page.close_innermost(span);
    } else if cursor.eat("else") || cursor.rest() == "^" {
        cursor.page.otherwise();
        if cursor.rest().starts_with(char::is_alphabetic) {
            block(cursor, span);
            cursor.page.chain();
        }
    } else if cursor.eat("^") {
        let condition = call(cursor).negated();
        cursor.page.open_if("unless", condition);
    } else if cursor.eat(">") {
        partial(cursor, span);
    } else if cursor.eat("#>") || cursor.eat("<") {
        partial(cursor, span);
        cursor.page.open_scope("");
    } else if cursor.eat("#*") || cursor.eat("$") {
        cursor.page.open_scope("");
    } else if cursor.eat("#") {
        block(cursor, span);
    } else {
        let output =
            if tag.opener != "{{" || cursor.eat("&") { Output::Raw } else { Output::Escaped };
        let value = call(cursor);
        cursor.give_up();
        cursor.page.print(output, value, span);
    }
}

fn block(cursor: &mut Cursor, span: Span) {
    let keyword = ["if", "unless", "each", "with"].into_iter().find(|it| cursor.eat(it));
    let has_arguments = cursor.rest().contains(' ');
    let value = call(cursor);
    let names: Vec<&str> =
        cursor.rest().split('|').nth(1).unwrap_or_default().split_whitespace().collect();
    let page = &mut *cursor.page;
    match keyword {
        Some("if") => page.open_if("if", value),
        Some("unless") => page.open_if("unless", value.negated()),
        Some("each") => {
            let item = page.open_each(
                "each",
                value,
                Some(names.get(1).unwrap_or(&"@key")),
                names.first().copied(),
            );
            page.set_subject(item);
        }
        Some(_) => {
            let subject = page.builder.hold(value, &mut page.out);
            page.open_if("with", subject.clone());
            names.into_iter().take(1).for_each(|name| page.bind(name, subject.clone()));
            page.set_subject(subject);
        }
        None if has_arguments => page.open_if("helper", value),
        // A section's value may be a list to repeat over, or one object.
        None => {
            let value = page.builder.hold(value, &mut page.out);
            page.open_if("section", value.clone());
            let unknown = Expr::unknown(Vec::new(), span);
            let either = vec![unknown.clone(), value.clone().index(unknown, span), value];
            let subject =
                page.builder.hold(Expr::op(Operator::Choose, either, span), &mut page.out);
            page.set_subject(subject);
        }
    }
}

fn partial(cursor: &mut Cursor, span: Span) {
    let start = cursor.start();
    let name = match cursor.rest().starts_with(['(', '"', '\'']) {
        true => operand(cursor).unwrap_or(Expr::null(span)),
        false => Expr::string(cursor.take_while(|it| !it.is_whitespace()), cursor.since(start)),
    };
    let (mut context, mut more) = (cursor.page.subject(0, span), Vec::new());
    for argument in arguments(cursor) {
        match argument {
            Argument::Named(name, value) => {
                more.push(Entry::Pair(Expr::string(&name, span), value))
            }
            Argument::Positional(value)
            | Argument::Spread(value)
            | Argument::NamedSpread(value) => context = value,
        }
    }
    cursor.page.out.push(included(name, extended(context, more), span));
}

/// A value, or a helper and its arguments.
fn call(cursor: &mut Cursor) -> Expr {
    cursor.nested(|cursor| {
        let start = cursor.start();
        let first = operand(cursor).unwrap_or_else(|| cursor.unknown(Vec::new(), start));
        let name = cursor.page.text[start..cursor.at].trim_end();
        let arguments = arguments(cursor);
        if arguments.is_empty() { first } else { filter(name, arguments, cursor.since(start)) }
    })
}

fn arguments(cursor: &mut Cursor) -> Vec<Argument> {
    let argument = || match cursor.assigned_name() {
        Some(name) => Some(Argument::Named(name.into(), operand(cursor)?)),
        None if cursor.rest().starts_with("as |") => None,
        None => operand(cursor).map(Argument::Positional),
    };
    std::iter::from_fn(argument).collect()
}

fn operand(cursor: &mut Cursor) -> Option<Expr> {
    if cursor.eat("(") {
        let value = call(cursor);
        cursor.eat(")");
        return Some(value);
    }
    cursor.literal().or_else(|| path(cursor))
}

fn path(cursor: &mut Cursor) -> Option<Expr> {
    let start = cursor.start();
    let whole = cursor.take_while(|it| !it.is_whitespace() && !"()=|\"'".contains(it));
    let (span, relative) = (cursor.since(start), whole.trim_start_matches("../"));
    let levels = (whole.len() - relative.len()) / "../".len();
    let mut parts = relative.split(['.', '/']).map(|part| part.trim_matches(['[', ']'])).peekable();
    let page = &mut *cursor.page;
    let mut value = match *parts.peek().filter(|_| !whole.is_empty())? {
        "" | "this" => page.subject(levels, span),
        "@root" => page.builder.this(span),
        name => named(page, name, levels, span),
    };
    for part in parts.skip(1).filter(|part| !part.is_empty()) {
        cursor.link();
        if cursor.is_exhausted() {
            break;
        }
        value = match part.parse() {
            Ok(position) => value.index(Expr::int(position, span), span),
            Err(_) => value.field(part, span),
        };
    }
    Some(value)
}

/// Inside a Mustache section, a name that the subject lacks is sought in the context.
fn named(page: &mut Page, name: &str, levels: usize, span: Span) -> Expr {
    let holder = page
        .blocks
        .iter()
        .rev()
        .filter(|block| block.subject.is_some())
        .nth(levels)
        .map(|block| block.name);
    let Some(holder) = holder.filter(|_| !page.builder.is_declared(name.into())) else {
        return page.name(name, span);
    };
    let member = page.subject(levels, span).field(name, span);
    if holder == "section" {
        Expr::op(Operator::Coalesce, vec![member, page.name(name, span)], span)
    } else {
        member
    }
}
