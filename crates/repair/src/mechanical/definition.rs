//! Finds the expression behind a variable that is set just above its one use.

use lurcher_base::Span;
use lurcher_syntax::Node;

use super::Refusable;
use super::call::{Call, Pair};
use super::code::{Code, is_function, is_name, quoted, unwrapped};
use crate::change::words;
use crate::recipes::RECIPES;
use crate::resolve::Target;

const BLOCKS: [&str; 6] =
    ["block", "statement_block", "statement_list", "constructor_body", "module", "program"];

pub fn is_block(node: Node) -> bool {
    BLOCKS.contains(&node.kind())
}

/// The one assignment that a statement is.
pub fn assignment(statement: Node) -> Option<Pair> {
    let mut pairs = [statement].into_iter().chain(statement.children()).filter_map(Pair::of);
    let is_simple = ["statement", "declaration", "assignment"]
        .iter()
        .any(|end| statement.kind().ends_with(end))
        && statement.field("body").is_none()
        && statement.field("consequence").is_none();
    pairs.next().filter(|_| is_simple && pairs.next().is_none())
}

impl<'a> Code<'a> {
    /// The statement that holds a node.
    pub fn statement(&self, node: Node) -> Option<Node<'a>> {
        self.around(node.span()).windows(2).find(|pair| is_block(pair[1])).map(|pair| pair[0])
    }

    /// The nearest assignment that must have run before a mention, in the same outermost function.
    pub fn last_assignment(&self, mention: Node<'a>) -> Option<Pair<'a>> {
        let (scope, at) = (self.scope(mention.span()).span(), mention.span());
        let before = self.mentions(mention.text(), Span { start: scope.start, end: at.start });
        before.iter().rev().find_map(|&name| {
            let statement =
                self.statement(name).filter(|statement| statement.span().end <= at.start)?;
            assignment(statement)
                .filter(|pair| pair.key == name)
                .filter(|_| self.parent(statement).is_some_and(|block| block.span().contains(at)))
        })
    }

    /// The mentions of an assigned variable in the rest of its function.
    pub fn mentions_after(&self, assigned: &Pair) -> &[Node<'a>] {
        let span = assigned.node.span();
        self.mentions(
            assigned.key.text(),
            Span { start: span.end, end: self.scope(span).span().end },
        )
    }

    /// The expression itself or, for a variable, what it was just set to, provided that nothing
    /// else depends on that.
    pub fn definition(&self, value: Node<'a>) -> Refusable<Node<'a>> {
        let value = unwrapped(value);
        if value.kind() != "identifier" {
            return Ok(value);
        }
        let name = quoted(value);
        let pair = self.last_assignment(value).ok_or_else(|| {
            format!("{name} is built in another function, or differently in each branch")
        })?;
        for &other in self.mentions_after(&pair).iter().filter(|&&other| other != value) {
            let is_set =
                self.statement(other).and_then(assignment).is_some_and(|pair| pair.key == other);
            let is_after = other.span().start > value.span().start;
            let has_its_own = || {
                self.last_assignment(other)
                    .is_some_and(|it| it.node.span().start > value.span().start)
            };
            if !is_after && !self.bindings.writes_within(other.span()).is_empty() {
                return Err(format!("{name} is built in several steps"));
            } else if !(is_after && (is_set || has_its_own()) || self.is_only_shown(other)) {
                return Err(format!(
                    "{name} is also used on line {}",
                    self.file.line_of(other.span().start)
                ));
            }
        }
        match pair.value.kind() {
            "identifier" => self.definition(pair.value),
            _ => Ok(pair.value),
        }
    }

    fn is_only_shown(&self, mention: Node<'a>) -> bool {
        // A function of the project's that only has a logger's name may run what it is given.
        let is_own = |call: &Call<'a>| match self.target(call) {
            _ if call.receiver.is_some() => false,
            Target::Imported(path) => self.service.may_define(&path),
            Target::Ambient(_) => false,
            Target::Local => self.path(call).is_none(),
        };
        self.logger_around(mention).is_some_and(|call| !is_own(&call))
    }

    /// The call that is given a mention, if it has a logger's name.
    pub fn logger_around(&self, mention: Node<'a>) -> Option<Call<'a>> {
        let call = self
            .around(mention.span())
            .into_iter()
            .take_while(|&node| !is_block(node))
            .find_map(Call::of);
        call.filter(|call| RECIPES.words.loggers.has(call.name.text()))
    }

    /// Refuses a value that could differ if it were computed at a later call instead of where it
    /// stands.
    pub fn require_movable(&self, value: Node<'a>, call: &Call<'a>) -> Refusable<()> {
        if call.node.span().contains(value.span()) {
            return Ok(());
        }
        let from = self.statement(value).unwrap_or(value).span().end;
        let repeats = |node: &Node| {
            is_function(*node)
                || matches!(
                    node.kind().split('_').next(),
                    Some("for" | "while" | "do" | "enhanced")
                )
        };
        let outermost = self
            .around(call.node.span())
            .into_iter()
            .filter(|node| node.span().start >= from)
            .rfind(repeats);
        let between = Span {
            start: from,
            end: outermost.map_or(call.node.span().start, |node| node.span().end),
        };
        let is_variable = unwrapped(value).kind() == "identifier";
        let may_change = |name: Node| {
            let mut writes =
                self.bindings.writes_within(between).iter().map(|&write| self.file.slice(write));
            writes.any(|place| words(place).next() == Some(name.text()))
                || !is_variable
                    && self.mentions(name.text(), between).iter().any(|&it| !self.is_only_shown(it))
        };
        let is_repeated =
            outermost.is_some() && value.subtree().any(|node| Call::of(node).is_some());
        match is_repeated || value.subtree().filter(|&node| is_name(node)).any(may_change) {
            true => Err(format!("{} may change between the query and its call", quoted(value))),
            false => Ok(()),
        }
    }
}
