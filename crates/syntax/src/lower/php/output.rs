//! Printing, and where in the HTML around the code each printed value lands.

use lurcher_base::Span;
use lurcher_ir::{Expr, ExprKind, Stmt};

use super::statements::discard;
use super::{Lowering, built_in};
use crate::lower::template::markup::Markup;
use crate::lower::template::tags::{self, Tag};
use crate::tree::Node;

#[derive(Default)]
pub struct Output {
    pub is_blade: bool,
    /// The stretches of code in the page, in order.
    tags: Vec<Tag>,
    masked: String,
    markup: Markup,
}

/// A stretch of code that opens with `<?`, and ends at `close` or with the text.
pub fn code_tag(text: &str, start: usize, close: Option<usize>) -> Tag {
    let opener =
        ["<?php", "<?=", "<?"].into_iter().find(|it| text[start..].starts_with(it)).unwrap_or("<?");
    let inner =
        Span::new(start + opener.len(), close.unwrap_or(text.len()).max(start + opener.len()));
    let prints =
        opener == "<?=" || ["echo", "print"].iter().any(|it| text[inner.range()].contains(it));
    Tag { opener, span: Span::new(start, close.map_or(text.len(), |it| it + 2)), inner, prints }
}

impl Output {
    pub fn new(text: &str, tags: Vec<Tag>, is_blade: bool) -> Self {
        let masked = tags::mask(text, &tags);
        Self { is_blade, markup: Markup::read(&masked, true), masked, tags }
    }

    /// A `?>` ends the code unless it stands in a string or between `/*` and `*/`.
    pub fn of_php(root: Node, comments: &[Span]) -> Self {
        let text = root.source();
        if !text.contains("?>") {
            return Self::default();
        }
        let is_string = |it: &Node| matches!(it.kind(), "string_content" | "nowdoc_string");
        let blocks = comments.iter().copied().filter(|it| text[it.range()].starts_with("/*"));
        let mut quoted: Vec<Span> =
            root.descendants().filter(is_string).map(Node::span).chain(blocks).collect();
        quoted.sort_unstable_by_key(|it| it.start);
        let is_code = |&at: &usize| {
            let before = quoted[..quoted.partition_point(|it| it.start as usize <= at)].last();
            before.is_none_or(|it| it.end as usize <= at)
        };
        let (mut tags, mut at) = (Vec::new(), 0);
        while let Some(start) = text[at..].find("<?").map(|it| at + it) {
            let close =
                text[start + 2..].match_indices("?>").map(|(it, _)| start + 2 + it).find(is_code);
            let tag = code_tag(text, start, close);
            at = tag.span.end as usize;
            tags.push(tag);
        }
        Self::new(text, tags, false)
    }

    fn tag_at(&self, span: Span) -> Option<&Tag> {
        self.tags[..self.tags.partition_point(|it| it.span.start <= span.start)].last()
    }

    /// Whether code stands in the parentheses of a Blade directive.
    pub fn is_directive(&self, span: Span) -> bool {
        self.tag_at(span).is_some_and(|it| it.opener == "@")
    }

    pub fn printed(&self, value: Expr, span: Span) -> Expr {
        if matches!(value.kind, ExprKind::Const(_)) {
            return value;
        }
        let tag = self.tag_at(value.span);
        let marker = tag.map_or("", |it| self.markup.marker(&self.masked, it.span.start));
        // Code inside a tag mostly prints whole attributes, so its own text says more.
        let is_built = matches!(value.kind, ExprKind::Concat(_));
        let marker = if is_built && marker == "<a x=" { "<a " } else { marker };
        let (name, span) = match tag {
            Some(tag) if tag.opener.starts_with("{{") => ("<escaped echo>", tag.span),
            Some(tag) if matches!(tag.opener, "{!!" | "<?=") => ("<echo>", tag.span),
            _ => ("<echo>", span),
        };
        let text =
            if marker.is_empty() { vec![value] } else { vec![Expr::string(marker, span), value] };
        built_in(name, vec![Expr::concat(text, span)], span)
    }
}

impl Lowering<'_> {
    pub(super) fn follows_echo_tag(&self, statement: Span) -> bool {
        self.text.get(..statement.start as usize).is_some_and(|it| it.trim_end().ends_with("<?="))
    }

    pub(super) fn echo(&mut self, node: Node, out: &mut Vec<Stmt>) {
        let (mut values, mut pending) = (Vec::new(), Vec::from_iter(node.first_child()));
        while let Some(part) = pending.pop() {
            match part.kind() {
                "sequence_expression" => {
                    pending.extend(part.children().collect::<Vec<_>>().into_iter().rev())
                }
                _ => values.push(self.expr(part)),
            }
        }
        let value = match <[Expr; 1]>::try_from(values) {
            Ok([only]) => only,
            Err(values) => Expr::concat(values, node.span()),
        };
        discard(self.output.printed(value, node.span()), out);
    }
}
