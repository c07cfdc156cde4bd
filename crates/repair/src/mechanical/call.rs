//! Calls, lists and key-value pairs as the four grammars write them, and edits that add or remove
//! an item.

use lurcher_base::Span;
use lurcher_syntax::Node;

use super::code::{Code, unwrapped};
use crate::change::{Change, words};

const SPREADS: [&str; 4] =
    ["list_splat", "dictionary_splat", "spread_element", "variadic_argument"];

pub struct Call<'a> {
    pub node: Node<'a>,
    /// The last name of what is called.
    pub name: Node<'a>,
    pub receiver: Option<Node<'a>>,
    /// With its parentheses.
    pub list: Node<'a>,
    pub positional: Vec<Node<'a>>,
    pub keywords: Vec<Pair<'a>>,
}

/// A keyword argument, an entry, or an assignment.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub node: Node<'a>,
    pub key: Node<'a>,
    pub value: Node<'a>,
}

impl<'a> Call<'a> {
    pub fn of(node: Node<'a>) -> Option<Self> {
        let list = node
            .field("arguments")
            .filter(|list| matches!(list.kind(), "argument_list" | "arguments"))?;
        let callee = ["function", "constructor", "name", "type"]
            .into_iter()
            .find_map(|field| node.field(field))?;
        let member =
            ["attribute", "property", "field"].into_iter().find_map(|field| callee.field(field));
        let receiver = [callee.field("object"), callee.field("operand"), node.field("object")]
            .into_iter()
            .flatten()
            .next();
        let (keywords, positional): (Vec<_>, _) =
            list.children().partition(|item| item.kind() == "keyword_argument");
        let keywords = keywords.into_iter().filter_map(Pair::of).collect();
        Some(Self { node, name: member.unwrap_or(callee), receiver, list, positional, keywords })
    }

    pub fn keyword(&self, name: &str) -> Option<Pair<'a>> {
        self.keywords.iter().copied().find(|pair| pair.key.text() == name)
    }
}

impl<'a> Pair<'a> {
    pub fn of(node: Node<'a>) -> Option<Self> {
        let (key, value) = match node.kind() {
            "keyword_argument" | "variable_declarator" | "var_spec" => {
                (node.field("name")?, node.field("value")?)
            }
            "pair" | "keyed_element" => (node.first_child()?, node.children().last()?),
            "assignment"
            | "assignment_expression"
            | "assignment_statement"
            | "short_var_declaration"
                if node.field("operator").is_none_or(|operator| operator.kind() == "=") =>
            {
                (node.field("left")?, node.field("right")?)
            }
            _ => return None,
        };
        Some(Self { node, key: unwrapped(key), value: unwrapped(value) })
    }

    /// `B` for `a.B`, `a["B"]` and `"B"`.
    pub fn name(&self) -> &'a str {
        words(self.key.text()).last().unwrap_or_default()
    }
}

/// The key of an object's entry, which may be a name alone.
pub fn key_of(entry: Node<'_>) -> &str {
    Pair::of(entry).map_or(entry.text(), |pair| pair.name())
}

/// Whether a list takes items from elsewhere, so that its positions and keys are not known.
pub fn has_spread(list: Node) -> bool {
    list.children().any(|item| SPREADS.contains(&item.kind()))
}

impl Code<'_> {
    /// Adds an item at the end of a bracketed list: on a line of its own if the others are, with a
    /// comma after each.
    pub fn append(&self, list: Node, item: &str) -> Change {
        let tokens: Vec<_> = list.tokens().collect();
        let Some(last) = list.children().last() else {
            let is_object = list.kind() == "object";
            let brackets = Some(if is_object { (" ", " ") } else { ("", "") });
            return Change { brackets, ..self.insert(list.span().start + 1, item) };
        };
        match (&tokens[..], self.indent(last)) {
            (&[.., comma, close], Some(indent))
                if comma.kind() == "," && self.indent(close).is_some() =>
            {
                let line_start = self.file.line_span(self.file.line_of(close.span().start)).start;
                self.insert(line_start, format!("{indent}{item},\n"))
            }
            _ => self.insert(last.span().end, format!(", {item}")),
        }
    }

    /// Removes an item: its whole line if it has one to itself.
    pub fn remove(&self, list: Node, item: Node) -> Change {
        let line = self.file.line_of(item.span().start);
        if self.file.line(line).trim().strip_suffix(',') == Some(item.text()) {
            return self.remove_line(line);
        }
        let before = list.children().take_while(|&other| other != item).last();
        let after = list.children().skip_while(|&other| other != item).nth(1);
        let span = match (before, after) {
            (Some(before), _) => Span { start: before.span().end, end: item.span().end },
            (None, Some(after)) => Span { start: item.span().start, end: after.span().start },
            (None, None) => Span { start: item.span().start, end: list.span().end - 1 },
        };
        self.change(span, "")
    }

    pub fn remove_line(&self, line: u32) -> Change {
        self.change(
            Span {
                start: self.file.line_span(line).start,
                end: self.file.line_span(line + 1).start,
            },
            "",
        )
    }
}
