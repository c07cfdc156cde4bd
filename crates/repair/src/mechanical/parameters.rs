//! Hands a query's new values to its call, among those that it already has.

use lurcher_base::Language;
use lurcher_syntax::Node;

use super::Refusable;
use super::call::{Call, has_spread, key_of};
use super::code::{Code, is_callback, unwrapped};
use super::definition::assignment;
use crate::change::Change;
use crate::recipes::{Binding, Query};

const NOT_IN_SIGHT: &str =
    "the call's other parameters are not a plain list that fits its placeholders";

pub struct Value {
    pub text: String,
    /// As a string literal.
    pub name: String,
    /// How many of the call's own values come before it.
    pub position: usize,
}

pub fn are_given(call: &Call, query: &Query) -> bool {
    call.positional.get(query.at + 1).is_some_and(|values| values.children().next().is_some())
}

/// `count` is how many values the query takes already.
pub fn pass<'a>(
    code: &Code<'a>,
    call: &Call<'a>,
    query: &Query,
    count: usize,
    values: &[Value],
) -> Refusable<Vec<Change>> {
    let (argument, rest) = (call.positional[query.at], &call.positional[query.at + 1..]);
    let listed = values.iter().map(|value| &*value.text).collect::<Vec<_>>().join(", ");
    let given = rest.first().copied().map(unwrapped).filter(|&node| !is_callback(node));
    if given.is_some_and(has_spread) || !call.keywords.is_empty() {
        return Err(NOT_IN_SIGHT.into());
    }
    let after_query =
        |text: String| Ok(vec![code.insert(argument.span().end, format!(", {text}"))]);
    let sequence = match (code.language, values.len()) {
        (Language::Python, 1) => format!("({listed},)"),
        (Language::Python, _) => format!("({listed})"),
        _ => format!("[{listed}]"),
    };
    let entries = || {
        values
            .iter()
            .map(|value| format!("{}: {}", value.name, value.text))
            .collect::<Vec<_>>()
            .join(", ")
    };
    match (&query.values, given.map(|node| (node, node.kind()))) {
        (Binding::Sequence, None) if count == 0 => after_query(sequence),
        (Binding::Sequence, Some((list, "tuple" | "list" | "array")))
            if list.children().count() == count =>
        {
            match count {
                0 => Ok(vec![code.change(list.span(), sequence)]),
                _ => Ok(among(code, list, 0, values)),
            }
        }
        (Binding::Mapping, None) if count == 0 => after_query(format!("{{{}}}", entries())),
        (Binding::Mapping, Some((map, "dictionary"))) => Ok(vec![code.append(map, &entries())]),
        (Binding::Arguments, _)
            if (count..=count + query.between).contains(&rest.len())
                && !rest.iter().any(|it| it.kind().starts_with("array")) =>
        {
            Ok(among(code, call.list, call.positional.len() - count, values))
        }
        (Binding::Option(key), None) if count == 0 => {
            after_query(format!("{{ {key}: {sequence} }}"))
        }
        (Binding::Option(key), Some((object, "object"))) if count == 0 => {
            let takes_values = |entry: Node| [key.as_str(), "bind"].contains(&key_of(entry));
            if object.children().any(takes_values) {
                Err(NOT_IN_SIGHT.into())
            } else {
                Ok(vec![code.append(object, &format!("{key}: {sequence}"))])
            }
        }
        (Binding::Chained(names), None) => {
            let next =
                code.parent(call.node).and_then(|member| code.parent(member)).and_then(Call::of);
            let next =
                next.filter(|next| next.receiver == Some(call.node) && names.has(next.name.text()));
            let next = next.ok_or("the statement is prepared in one place and run in another")?;
            let is_plain =
                |value: &Node| !matches!(value.kind(), "object" | "array" | "spread_element");
            let fits = next.positional.len() == count && next.positional.iter().all(is_plain);
            if fits { Ok(among(code, next.list, 0, values)) } else { Err(NOT_IN_SIGHT.into()) }
        }
        (Binding::Setter(setter), _) if count == 0 => set_each(code, call, setter, values)
            .ok_or("the statement is not kept in a variable of its own".into()),
        _ => Err(NOT_IN_SIGHT.into()),
    }
}

/// The call's own values are the items of `list` from `first` on.
fn among(code: &Code, list: Node, first: usize, values: &[Value]) -> Vec<Change> {
    let insert = |together: &[Value]| {
        let text = together.iter().map(|value| &*value.text).collect::<Vec<_>>().join(", ");
        match list.children().nth(first + together[0].position) {
            Some(next) => code.insert(next.span().start, format!("{text}, ")),
            None => code.append(list, &text),
        }
    };
    values.chunk_by(|a, b| a.position == b.position).map(insert).collect()
}

/// Calls a setter for each value, before anything else is done with the prepared statement.
fn set_each<'a>(
    code: &Code<'a>,
    call: &Call<'a>,
    setter: &str,
    values: &[Value],
) -> Option<Vec<Change>> {
    let parent = code.parent(call.node)?;
    let (name, next) = if parent.kind() == "resource" {
        let resources = code.parent(parent).filter(|all| all.children().last() == Some(parent))?;
        (parent.field("name")?, code.parent(resources)?.field("body")?.first_child()?)
    } else {
        let statement = code.statement(call.node)?;
        let name = assignment(statement).filter(|pair| pair.value == call.node)?.key;
        (name, code.parent(statement)?.children().skip_while(|&it| it != statement).nth(1)?)
    };
    let line = |(position, value): (usize, &Value)| {
        code.insert_above(next, &format!("{}.{setter}({position}, {});", name.text(), value.text))
    };
    (1..).zip(values).map(line).collect()
}
