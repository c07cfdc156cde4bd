//! Names a part of a call: `0|sql`, `1..`, `self`, `options.headers[]`.

use lurcher_base::Name;
use serde::Deserialize;

/// A part of a call, such as `0`, `0|sql`, `1..`, `self` or `options.headers`. Every choice that the
/// call has is selected.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Operand(pub Vec<Choice>);

#[derive(Clone, Debug, PartialEq)]
pub struct Choice {
    pub head: Head,
    pub tail: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Head {
    Position(usize),
    /// Positional arguments from this one on.
    From(usize),
    Last,
    Named(Name),
    /// The named arguments, as one map.
    AllNamed,
    All,
    Receiver,
    Result,
    /// A fresh value of a library type: `(flask.Request)`.
    Instance(Name),
    /// A constant: `'GET '`.
    Text(Name),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Part {
    Field(Name),
    Position(i64),
    Elements,
    Keys,
    /// A tuple's first item; any other value itself.
    First,
    /// What a dotted name in a string stands for.
    Imported,
    /// The value, if it is an object of a library type.
    LibraryObject,
    /// The constant that a function always returns.
    Always,
    /// The columns that a function compares, each with the value from outside it.
    Condition,
    /// The function that a name, or a pair of an owner and a name, stands for.
    Callable,
    /// The class that a name stands for.
    Class,
    /// Some instance of the class that the value is, or was reached through.
    Instance,
    /// A pattern, less the marks around it.
    Delimited,
    /// The middleware that each name stands for.
    Middleware,
}

impl Default for Operand {
    fn default() -> Self {
        Self::of(Head::Position(0))
    }
}

impl Operand {
    pub fn of(head: Head) -> Self {
        Self(vec![Choice { head, tail: Vec::new() }])
    }
}

impl TryFrom<String> for Operand {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let choices: Option<_> =
            text.split('|').map(|choice| parse_choice(choice.trim())).collect();
        choices.map(Self).ok_or_else(|| {
            format!("`{text}` is not an operand, such as `0`, `0|sql`, `1..` or `self`")
        })
    }
}

fn parse_choice(text: &str) -> Option<Choice> {
    if let Some(path) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        return Some(Choice { head: Head::Instance(path.into()), tail: Vec::new() });
    }
    if let Some(constant) = text.strip_prefix('\'').and_then(|rest| rest.strip_suffix('\'')) {
        return Some(Choice { head: Head::Text(constant.into()), tail: Vec::new() });
    }
    let (head, tail) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    let (head, tail) = match (head, head.parse(), tail.strip_prefix("..")) {
        (_, Ok(position), Some(tail)) => (Head::From(position), tail),
        (_, Ok(position), None) => (Head::Position(position), tail),
        ("last", ..) => (Head::Last, tail),
        ("*", ..) => (Head::All, tail),
        ("**", ..) => (Head::AllNamed, tail),
        ("self", ..) => (Head::Receiver, tail),
        ("result", ..) => (Head::Result, tail),
        _ if !head.is_empty() && !head.contains([' ', ',']) => (Head::Named(head.into()), tail),
        _ => return None,
    };
    let part = |part: &str| match part {
        "" => None,
        "[]" => Some(Part::Elements),
        "<keys>" => Some(Part::Keys),
        "<imported>" => Some(Part::Imported),
        "<library>" => Some(Part::LibraryObject),
        "<always>" => Some(Part::Always),
        "<condition>" => Some(Part::Condition),
        "<first>" => Some(Part::First),
        "<callable>" => Some(Part::Callable),
        "<class>" => Some(Part::Class),
        "<instance>" => Some(Part::Instance),
        "<delimited>" => Some(Part::Delimited),
        "<middleware>" => Some(Part::Middleware),
        _ => Some(part.parse().map_or_else(|_| Part::Field(part.into()), Part::Position)),
    };
    let tail = tail.replace("[]", ".[]").split('.').skip(1).map(part).collect::<Option<_>>()?;
    Some(Choice { head, tail })
}
