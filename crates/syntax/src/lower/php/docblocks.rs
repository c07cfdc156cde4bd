//! What a `/** … */` comment declares: the classes of values, and Doctrine's annotations.

use std::sync::LazyLock;

use lurcher_base::{Name, Span};
use lurcher_ir::{Annotation, Argument, Entry, Expr, TypeRef};
use regex::Regex;

use super::expressions::array_literal;
use super::{Lowering, unknown};
use crate::tree::Node;

/// Real annotations nest two or three deep.
const MAX_DEPTH: u8 = 8;

impl Lowering<'_> {
    pub(super) fn docblock(&self, node: Node) -> Option<Span> {
        let (comments, start) = (&self.builder.module.comments, node.span().start);
        let before = comments[..comments.partition_point(|it| it.end <= start)].iter().rev();
        let mut end = start;
        let mut adjacent = before.take_while(|comment| {
            let between = comment.end as usize..std::mem::replace(&mut end, comment.start) as usize;
            self.text.get(between).is_some_and(|it| it.trim_start().is_empty())
        });
        adjacent.find(|it| self.text[it.range()].starts_with("/**")).copied()
    }

    /// Only a class is believed. Nothing holds a value to a documented `int`.
    pub(super) fn documented_type(
        &mut self,
        docblock: Option<Span>,
        tag: &str,
        variable: Option<Name>,
    ) -> Option<TypeRef> {
        let (span, text) = (docblock?, self.text);
        let written = text[span.range()].split(tag).skip(1).find_map(|rest| {
            let mut words = rest.strip_prefix([' ', '\t'])?.split_whitespace();
            let ty = words.next()?;
            variable
                .is_none_or(|name| words.next().and_then(|it| it.strip_prefix('$')) == Some(&*name))
                .then_some(ty)
        })?;
        self.documented_class(written, span)
    }

    /// The objects that a class gives through `__get`, as from a container.
    pub(super) fn documented_properties(&mut self, class: Node) -> Vec<(Name, TypeRef, Span)> {
        let (Some(span), text) = (self.docblock(class), self.text) else { return Vec::new() };
        let property = |rest: &str| {
            let mut words = rest.trim_start_matches("-read").split_whitespace();
            let (written, name) = (words.next()?, words.next()?.strip_prefix('$')?);
            Some((name.into(), self.documented_class(written, span)?, span))
        };
        text[span.range()].split("@property").skip(1).filter_map(property).collect()
    }

    fn documented_class(&mut self, written: &str, span: Span) -> Option<TypeRef> {
        let mut choices = written
            .trim_start_matches('?')
            .split('|')
            .filter(|it| !matches!(*it, "null" | "false"));
        let class = choices.next().filter(|_| choices.next().is_none())?;
        let last = class.rsplit('\\').next()?;
        let is_class = last.starts_with(char::is_uppercase)
            && class.chars().all(|it| it.is_alphanumeric() || matches!(it, '_' | '\\'))
            && !["string", "array", "object", "int", "integer", "bool", "boolean", "mixed"]
                .contains(&&*last.to_lowercase());
        if is_class { self.named_type(class, span) } else { None }
    }

    /// Those whose names the file imports.
    pub(super) fn documented_annotations(&mut self, docblock: Span) -> Vec<Annotation> {
        static START: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"[\s*]@([A-Z][A-Za-z0-9_\\]*)").expect("it is valid"));
        let text = &self.text[..docblock.end as usize];
        let (mut reader, mut all) = (Reader { text, at: docblock.start as usize }, Vec::new());
        while let Some(found) = START.captures_at(text, reader.at).and_then(|it| it.get(1)) {
            reader.at = found.end();
            let entries = if text[reader.at..].starts_with('(') && reader.eat('(') {
                reader.entries(')', 0)
            } else {
                Vec::new()
            };
            let argument = |(name, value): (Option<&str>, Expr)| match name {
                Some(name) => Argument::Named(name.into(), value),
                None => Argument::Positional(value),
            };
            let span = Span::new(found.start() - 1, reader.at);
            if self.names.is_used(found.as_str().split('\\').next().unwrap_or_default())
                && let Some(name) = self.named_type(found.as_str(), span)
            {
                all.push(Annotation {
                    name,
                    arguments: entries.into_iter().map(argument).collect(),
                    span,
                });
            }
        }
        all
    }
}

struct Reader<'t> {
    text: &'t str,
    at: usize,
}

impl<'t> Reader<'t> {
    fn take_while(&mut self, test: impl Fn(char) -> bool) -> &'t str {
        let rest = &self.text[self.at..];
        let taken = &rest[..rest.find(|it| !test(it)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn eat(&mut self, mark: char) -> bool {
        self.take_while(|it| it.is_whitespace() || it == '*');
        let is_next = self.text[self.at..].starts_with(mark);
        self.at += usize::from(is_next);
        is_next
    }

    /// Values, some of them named, and the mark that closes them.
    fn entries(&mut self, closer: char, depth: u8) -> Vec<(Option<&'t str>, Expr)> {
        let mut entries = Vec::new();
        while depth < MAX_DEPTH && !self.eat(closer) {
            let (word, value) = self.value(depth);
            let is_key = self.eat('=') || self.eat(':');
            entries.push(if is_key { (Some(word), self.value(depth).1) } else { (None, value) });
            if !self.eat(',') {
                self.eat(closer);
                break;
            }
        }
        entries
    }

    /// A value, and its text as a key.
    fn value(&mut self, depth: u8) -> (&'t str, Expr) {
        if self.eat('"') {
            let start = self.at;
            let text = self.take_while(|it| it != '"');
            let span = Span::new(start, self.at);
            self.eat('"');
            return (text, Expr::string(text, span));
        }
        let start = self.at;
        if self.eat('{') {
            let entry = |(key, value): (Option<&str>, Expr)| match key {
                Some(key) => Entry::Pair(Expr::string(key, value.span), value),
                None => Entry::Item(value),
            };
            let entries = self.entries('}', depth + 1).into_iter().map(entry).collect();
            return ("", array_literal(entries, Span::new(start, self.at)));
        }
        let word = self.take_while(|it| it.is_alphanumeric() || "_\\:@.-".contains(it));
        if word.starts_with('@') && self.eat('(') {
            self.entries(')', depth + 1);
        }
        (word, unknown(Span::new(start, self.at)))
    }
}
