//! Velocity templates.

use std::sync::LazyLock;

use lurcher_base::{SourceFile, Span};
use lurcher_ir::{CallStyle, Expr, Module, Operator, Stmt};
use regex::Regex;

use super::cursor::{Cursor, Syntax};
use super::operands::request;
use super::page::Page;
use super::tags::{Tag, closer_in_code, past};

/// The openers that tags are given.
const REFERENCE: &str = "$";
const DIRECTIVE: &str = "#";
const SILENT: &str = "##";

const WITH_ARGUMENTS: &[&str] =
    &["set", "if", "elseif", "foreach", "macro", "parse", "include", "evaluate", "define"];
const WITHOUT_ARGUMENTS: &[&str] = &["else", "end", "stop", "break"];
/// Where Velocity 1 and 2 look for macros that every template may call.
const LIBRARIES: [&str; 2] = ["VM_global_library.vm", "velocimacros.vtl"];

pub fn is_used_in(text: &str) -> bool {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r#"#(?:set|if|foreach) ?\([ !]*\$!?\{?[a-zA-Z]|#parse ?\( ?["'$]"#;
        Regex::new(pattern).expect("the pattern is valid")
    });
    DIRECTIVE.is_match(text)
}

pub fn lower(file: &SourceFile) -> Module {
    let (tags, unclosed) = find_tags(&file.text);
    let mut page = Page::begin_view("velocity", file, &tags);
    unclosed.into_iter().for_each(|rest| page.skip(rest));
    let macros = declare_names(&mut page, &tags);
    for tag in tags {
        if page.gives_up_at(tag.span) {
            break;
        }
        let mut cursor = page.cursor(tag.inner, Syntax::Velocity);
        match tag.opener {
            REFERENCE => {
                let value = cursor.reference();
                cursor.give_up();
                page.print_as_configured(value, tag.span);
            }
            DIRECTIVE => directive(&mut cursor, tag.span),
            _ => {}
        }
    }
    page.publish_macros(macros.iter().map(String::as_str));
    page.finish()
}

/// Every tag in order, and the rest of the text if a tag is never closed.
fn find_tags(text: &str) -> (Vec<Tag>, Option<Span>) {
    let (mut tags, mut at) = (Vec::new(), 0);
    while let Some(offset) = memchr::memchr2(b'$', b'#', &text.as_bytes()[at..]) {
        let (start, rest) = (at + offset, &text[at + offset..]);
        let is_escaped =
            text[at..start].bytes().rev().take_while(|&it| it == b'\\').count() % 2 == 1;
        let (opener, length) = match rest.as_bytes() {
            _ if is_escaped => (SILENT, Some(0)),
            [b'$', ..] => (REFERENCE, reference_length(rest)),
            [_, b'#', ..] => (SILENT, Some(rest.find(['\r', '\n']).unwrap_or(rest.len()))),
            [_, b'*', ..] => (SILENT, Some(past(rest, 2, "*#"))),
            [_, b'[', b'[', ..] => (SILENT, Some(past(rest, 2, "]]#"))),
            _ => (DIRECTIVE, directive_length(rest)),
        };
        let Some(length) = length else { return (tags, Some(Span::new(start, text.len()))) };
        at = start + length.max(1);
        if length == 0 {
            continue;
        }
        let span = Span::new(start, at);
        // What is not parsed is still printed, so only its marks are hidden from the HTML's reader.
        if rest.starts_with("#[[") {
            let marks = [Span::new(start, start + 3), Span::new(at - 3, at)];
            let is_closed = length >= 6 && rest[..length].ends_with("]]#");
            let marks = marks.into_iter().take(1 + usize::from(is_closed));
            tags.extend(marks.map(|span| Tag { opener, span, inner: span, prints: false }));
        } else {
            let prints = opener == REFERENCE || opener == DIRECTIVE && is_macro_call(rest);
            tags.push(Tag { opener, span, inner: span, prints });
        }
    }
    (tags, None)
}

fn name_length(text: &str) -> usize {
    let is_name = text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_');
    let end = text.find(|it: char| !it.is_ascii_alphanumeric() && it != '_');
    if is_name { end.unwrap_or(text.len()) } else { 0 }
}

/// With the brackets at both ends.
fn bracketed_length(text: &str, closer: u8) -> Option<usize> {
    closer_in_code(&text[1..], closer, None).map(|at| at + 2)
}

/// Zero for a `$` that is only text, and nothing if a bracket is never closed.
fn reference_length(text: &str) -> Option<usize> {
    let mut at = 1 + usize::from(text[1..].starts_with('!'));
    if let Some(inner) = text[at..].strip_prefix('{') {
        let is_reference = name_length(inner) > 0;
        return if is_reference {
            Some(at + bracketed_length(&text[at..], b'}')?)
        } else {
            Some(0)
        };
    }
    match name_length(&text[at..]) {
        0 => return Some(0),
        length => at += length,
    }
    loop {
        match text.as_bytes()[at..] {
            [b'.', ..] if name_length(&text[at + 1..]) > 0 => {
                at += 1 + name_length(&text[at + 1..]);
                if text[at..].starts_with('(') {
                    at += bracketed_length(&text[at..], b')')?;
                }
            }
            [b'[', b'$' | b'"' | b'\'' | b'-' | b'0'..=b'9', ..] => {
                at += bracketed_length(&text[at..], b']')?
            }
            _ => return Some(at),
        }
    }
}

/// The name in `#name`, `#{name}` or `#@name`, and where it ends.
fn keyword(text: &str) -> (&str, usize) {
    let start = 1 + usize::from(text[1..].starts_with(['{', '@']));
    let end = start + name_length(&text[start..]);
    let is_braced = text[1..].starts_with('{') && text[end..].starts_with('}');
    (&text[start..end], end + usize::from(is_braced))
}

fn is_macro_call(text: &str) -> bool {
    let (name, _) = keyword(text);
    !WITH_ARGUMENTS.contains(&name) && !WITHOUT_ARGUMENTS.contains(&name)
}

/// Zero for a `#` that is only text, as in a colour or an anchor.
fn directive_length(text: &str) -> Option<usize> {
    let (name, end) = keyword(text);
    let open = text.len() - text[end..].trim_start_matches([' ', '\t']).len();
    if WITHOUT_ARGUMENTS.contains(&name) {
        Some(end)
    } else if name.is_empty() || !text[open..].starts_with('(') {
        Some(0)
    } else {
        Some(open + bracketed_length(&text[open..], b')')?)
    }
}

/// Takes a directive's name and its opening bracket, and leaves the closing one out.
fn open<'t>(cursor: &mut Cursor<'_, 't>) -> &'t str {
    let (name, end) = keyword(cursor.unread());
    cursor.at += end;
    cursor.end -= usize::from(cursor.eat("("));
    name
}

/// Macros and variables may have equal names.
fn macro_variable(name: &str) -> String {
    format!("#{name}")
}

/// A macro may use what is set further down. Gives the variables of the macros, and includes the
/// libraries if the page calls any other.
fn declare_names(page: &mut Page, tags: &[Tag]) -> Vec<String> {
    let mut macros = Vec::new();
    for tag in tags.iter().filter(|tag| tag.opener == DIRECTIVE) {
        let mut cursor = page.cursor(tag.inner, Syntax::Velocity);
        match open(&mut cursor) {
            "macro" => {
                let name = macro_variable(cursor.word().unwrap_or_default());
                page.lasting(&name, tag.span);
                macros.push(name);
            }
            "set" => {
                assigned(&mut cursor).into_iter().for_each(|it| _ = page.lasting(it, tag.span))
            }
            _ => {}
        }
    }
    let is_foreign = |tag: &&Tag| {
        let name = || macro_variable(keyword(page.source(tag.span)).0);
        tag.opener == DIRECTIVE && tag.prints && !page.builder.is_declared(name().as_str().into())
    };
    if let Some(&Tag { span, .. }) = tags.iter().find(is_foreign) {
        let names = LIBRARIES.map(|name| Expr::string(name, span));
        page.include_sharing(Expr::list(names, span), span);
    }
    macros
}

/// Takes `$name`, `$!name` or `${name}`.
fn variable<'t>(cursor: &mut Cursor<'_, 't>) -> Option<&'t str> {
    cursor.eat("$").then_some(())?;
    cursor.eat("!");
    let is_braced = cursor.eat("{");
    cursor.word().filter(|_| !is_braced || cursor.eat("}"))
}

/// Takes `$name =`, if that is next.
fn assigned<'t>(cursor: &mut Cursor<'_, 't>) -> Option<&'t str> {
    let start = cursor.at;
    let name = variable(cursor).filter(|_| cursor.eat("="));
    if name.is_none() {
        cursor.at = start;
    }
    name
}

fn directive(cursor: &mut Cursor, span: Span) {
    let has_body = cursor.unread().starts_with("#@");
    match open(cursor) {
        "set" => set(cursor),
        "if" => cursor.open_if(),
        "elseif" => cursor.open_else_if(),
        "else" => cursor.page.otherwise(),
        "foreach" => {
            let item = variable(cursor);
            cursor.eat("in");
            let over = cursor.whole();
            cursor.page.open_each("foreach", over, None, item);
        }
        "end" if cursor.page.blocks.last().is_some_and(|it| it.is_function()) => {
            cursor.page.close_macro("macro")
        }
        "end" => cursor.page.close_innermost(span),
        "macro" => {
            let name = macro_variable(cursor.word().unwrap_or_default());
            cursor.page.open_function("macro", &name, span);
            cursor.eat(",");
            while let Some(name) = variable(cursor) {
                let default = cursor.eat("=").then(|| cursor.velocity_operand());
                cursor.page.parameter(name, default, span);
                cursor.eat(",");
            }
        }
        // Its body's values are judged where they stand.
        "define" => cursor.page.open_scope("define"),
        "parse" => {
            let name = cursor.whole();
            cursor.page.include_sharing(name, span);
        }
        "evaluate" => {
            let call = cursor.page.engine("evaluate", span).apply(vec![cursor.whole()], span);
            cursor.page.out.push(Stmt::Eval(call));
        }
        "stop" => cursor.page.out.push(Stmt::Return(Expr::null(span), span)),
        "include" | "break" => {}
        name => {
            let callee = cursor.page.macro_named(&macro_variable(name), span);
            let call = callee.call(cursor.macro_arguments(), CallStyle::Plain, span);
            cursor.page.out.push(Stmt::Eval(call));
            if has_body {
                cursor.page.open_scope("body");
            }
        }
    }
}

fn set(cursor: &mut Cursor) {
    if let Some(name) = assigned(cursor) {
        let value = cursor.whole();
        return cursor.page.set_shared(name, value);
    }
    let place = cursor.velocity_operand();
    if place.is_place() && cursor.eat("=") {
        let value = cursor.whole();
        cursor.page.out.push(Stmt::assign(place, value));
    }
}

impl<'t> Cursor<'_, 't> {
    pub fn velocity_operand(&mut self) -> Expr {
        let start = self.start();
        match self.rest().as_bytes() {
            [b'$', ..] => self.reference(),
            [quote @ (b'"' | b'\''), ..] => self.velocity_string(char::from(*quote), start),
            [b'0'..=b'9', ..] => self.number(),
            [b'(' | b'[' | b'{', ..] => self.bracketed(start),
            _ => match self.word() {
                Some(word @ ("true" | "false")) => Expr::bool(word == "true", self.since(start)),
                _ => self.unknown(Vec::new(), start),
            },
        }
    }

    /// No space stands between the parts of a reference.
    fn reference(&mut self) -> Expr {
        let start = self.at;
        self.at += 1;
        self.eat("!");
        let is_braced = self.eat("{");
        let name = self.velocity_name();
        let mut value = self.in_context(name, start);
        loop {
            value = match self.unread().as_bytes() {
                [b'.', ..] if name_length(&self.unread()[1..]) > 0 => {
                    self.at += 1;
                    let member = value.field(self.velocity_name(), self.since(start));
                    if self.unread().starts_with('(') && self.eat("(") {
                        member.apply(self.separated(")", Self::expression), self.since(start))
                    } else {
                        member
                    }
                }
                [b'[', ..] => {
                    self.at += 1;
                    let key = self.expression();
                    self.eat("]");
                    value.index(key, self.since(start))
                }
                _ => break,
            };
            self.link();
        }
        if is_braced && self.eat("|") {
            value = Expr::op(Operator::Or, vec![value, self.expression()], self.since(start));
        }
        // Velocity 1 allows a hyphen in a name.
        if is_braced && self.unread().starts_with('-') {
            self.take_while(|it| it != '}');
        }
        _ = is_braced && self.eat("}");
        value
    }

    fn velocity_name(&mut self) -> &'t str {
        let name = &self.unread()[..name_length(self.unread())];
        self.at += name.len();
        name
    }

    /// The view's servlet and its standard tools supply some names, unless the model does.
    fn in_context(&mut self, name: &str, start: usize) -> Expr {
        let span = self.since(start);
        let own = self.page.shared(name, span);
        let supplied = match name {
            _ if self.page.builder.is_declared(name.into()) => return own,
            "request" => return request(span),
            "esc" => return self.page.engine(name, span),
            "params" => self.page.engine(name, span),
            _ => return own,
        };
        Expr::op(Operator::Coalesce, vec![own, supplied], span)
    }

    /// A quote is escaped by writing it twice. Only double quotes take references.
    fn velocity_string(&mut self, quote: char, start: usize) -> Expr {
        self.at += 1;
        let (rest, mut length) = (self.unread(), 0);
        loop {
            length += rest[length..].find(quote).unwrap_or(rest.len() - length);
            match rest.get(length + 1..) {
                Some(after) if after.starts_with(quote) => length += 2,
                _ => break,
            }
        }
        let value = self.within(length, |this| this.text_with_references(quote == '"'));
        self.at += usize::from(length < rest.len());
        Expr { span: self.since(start), ..value }
    }

    fn text_with_references(&mut self, has_any: bool) -> Expr {
        let (start, text, mut parts) = (self.at, self.unread(), Vec::new());
        let tags = if has_any { find_tags(text).0 } else { Vec::new() };
        let piece = |this: &mut Self, end: usize| {
            let from = std::mem::replace(&mut this.at, end);
            (from < end).then(|| Expr::string(&this.page.text[from..end], this.since(from)))
        };
        for tag in tags.iter().filter(|tag| tag.opener == REFERENCE) {
            parts.extend(piece(self, start + tag.span.start as usize));
            parts.push(self.within(tag.span.range().len(), |this| this.nested(Self::reference)));
        }
        if parts.is_empty() {
            return Expr::string(text, self.since(start));
        }
        parts.extend(piece(self, start + text.len()));
        Expr::concat(parts, self.since(start))
    }
}
