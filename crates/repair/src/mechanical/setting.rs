//! Gives an option its safe value, adding it where it is missing.

use lurcher_base::{FileId, Language, SourceFile, Span};
use lurcher_syntax::Node;

use super::call::{Call, Pair, has_spread, key_of};
use super::code::{Code, is_function, is_name, quoted, unwrapped};
use super::definition::assignment;
use super::scripts::Scripts;
use super::{Refusable, require};
use crate::change::{Change, Proposal, words};
use crate::recipes::{Addition, Names, RECIPES, Setting};

const UNKNOWN: &str = "no mechanical fix is known for this form of it";
const ELSEWHERE: &str = "its options come from elsewhere";

pub fn in_configuration(
    id: FileId,
    file: &SourceFile,
    rule: &str,
    site: Span,
) -> Refusable<Proposal> {
    let fits = |it: &&Setting| {
        it.rule == rule
            && it.language.is_none()
            && it.from.has(file.slice(site).trim_matches(['"', '\'']))
    };
    let setting = RECIPES.setting.iter().find(fits).ok_or(UNKNOWN)?;
    Ok(Proposal::by_engine(
        &RECIPES.remedy[rule].description,
        vec![Change::new(id, file, site, &setting.to)],
        None,
    ))
}

pub fn in_code(code: &Code, scripts: &Scripts, rule: &str, site: Span) -> Refusable<Vec<Change>> {
    let around = code.around(site);
    // The site of an assignment may be its target alone.
    let node = around
        .iter()
        .take(2)
        .copied()
        .find(|&node| Pair::of(node).is_some_and(|pair| pair.key.span() == site));
    let node = node.unwrap_or(around[0]);
    let call = Call::of(node);
    let fits = |setting: &&Setting| {
        let has_no = |names: &Names| names.iter().next().is_none();
        let is_for_site = match &call {
            Some(call) if has_no(&setting.paths) => {
                has_no(&setting.calls) || setting.calls.has(call.name.text())
            }
            Some(call) => code.path(call).is_some_and(|path| setting.paths.has(&path)),
            None => {
                has_no(&setting.paths)
                    || setting.paths.iter().any(|module| code.service.imports(module))
            }
        };
        setting.rule == rule && setting.language == Some(code.language) && is_for_site
    };
    let pairs = pairs_of(code, node);
    for setting in RECIPES.setting.iter().filter(fits) {
        let changes =
            match (pairs.iter().rfind(|pair| setting.keys.has(pair.name())), setting.argument) {
                (_, Some(at)) => match call.as_ref().and_then(|call| call.positional.get(at)) {
                    Some(&value) => vec![set(code, value, setting)?],
                    None => continue,
                },
                (Some(pair), _) => replace(code, pair, setting)?,
                (None, _) => match &setting.add {
                    Some(addition) => vec![add(code, node, addition, setting)?],
                    None => continue,
                },
            };
        return setting
            .needs
            .map_or(Ok(()), |need| require(code, scripts, need, site))
            .map(|()| changes);
    }
    Err(UNKNOWN.into())
}

/// Whether an option at a site is plainly on. Nothing if it is not given.
pub fn switch(code: &Code, site: Span, key: &str) -> Option<bool> {
    pairs_of(code, code.around(site)[0])
        .iter()
        .rfind(|pair| pair.name() == key)
        .map(|pair| pair.value.kind() == "true")
}

/// The name of the cookie that is set at a site, if it is a constant of the file.
pub fn cookie_name<'a>(code: &Code<'a>, site: Span) -> Option<&'a str> {
    let node = code.around(site)[0];
    let arguments = Call::of(node).map(|call| call.positional).unwrap_or_default();
    let of_constructor = |argument: Node<'a>| {
        let made = Call::of(code.last_assignment(variable(argument)?)?.value)
            .filter(|it| it.node.kind() == "object_creation_expression")?;
        code.constant(*made.positional.first()?)
    };
    // Beside a name and a value, an entry called `name` would be part of the value.
    let has_options_alone = arguments.len() < 2 || code.language == Language::Go;
    let is_name = |pair: &Pair| {
        has_options_alone && ["name", "key"].iter().any(|key| pair.name().eq_ignore_ascii_case(key))
    };
    let by_position =
        arguments.first().and_then(|&first| code.constant(first).or_else(|| of_constructor(first)));
    by_position
        .or_else(|| code.constant(pairs_of(code, node).into_iter().find(is_name)?.value))
        .filter(|name| !name.is_empty())
}

/// The options written at a site, and those set on the variables that it is given, in order.
fn pairs_of<'a>(code: &Code<'a>, site: Node<'a>) -> Vec<Pair<'a>> {
    let before = Span { start: code.scope(site.span()).span().start, end: site.span().start };
    let arguments = Call::of(site).map(|call| call.positional).unwrap_or_default();
    let variables = arguments.into_iter().filter_map(variable);
    let starts_statement = |&mention: &Node<'a>| {
        let statement = code.statement(mention)?;
        let is_subject = statement.span().start == mention.span().start
            || assignment(statement).is_some_and(|pair| pair.key == mention);
        is_subject.then_some(statement)
    };
    let statements =
        variables.flat_map(|name| code.mentions(name.text(), before)).filter_map(starts_statement);
    let mut pairs = Vec::new();
    statements.chain([site]).for_each(|node| collect(node, &mut pairs));
    pairs
}

fn collect<'a>(node: Node<'a>, pairs: &mut Vec<Pair<'a>>) {
    let setter = |call: Call<'a>| {
        if let [value] = call.positional[..] {
            Some(Pair { node, key: call.name, value })
        } else {
            None
        }
    };
    pairs.extend(Pair::of(node).or_else(|| Call::of(node).and_then(setter)));
    node.children().filter(|&child| !is_function(child)).for_each(|child| collect(child, pairs));
}

/// `x` in `x` and `&x`.
fn variable(argument: Node) -> Option<Node> {
    Some(unwrapped(
        argument
            .field("operand")
            .filter(|_| argument.kind() == "unary_expression")
            .unwrap_or(argument),
    ))
    .filter(|&it| is_name(it))
}

fn replace<'a>(code: &Code<'a>, pair: &Pair<'a>, setting: &Setting) -> Refusable<Vec<Change>> {
    let mut changes = vec![set(code, pair.value, setting)?];
    let list = code.parent(pair.node).filter(|_| pair.node.kind() == "keyword_argument");
    if let Some(list) = list.filter(|_| setting.removes) {
        changes = vec![code.remove(list, pair.node)];
    }
    if let Some(also) = &setting.also {
        let owner = |pair: &Pair<'a>| pair.key.field("object").map(Node::text);
        let beside = code.scope(pair.node.span()).subtree().filter_map(Pair::of);
        let beside = beside.filter(|it| {
            it.name() == also.key && it.value.text() == also.from && owner(it) == owner(pair)
        });
        changes.extend(beside.map(|it| code.change(it.value.span(), &also.to)));
    }
    Ok(changes)
}

/// Changes the last word of a literal, or of a library's constant.
fn set(code: &Code, value: Node, setting: &Setting) -> Refusable<Change> {
    // A constant of the project's own may have no safe neighbour.
    let is_own = matches!(value.kind(), "attribute" | "member_expression" | "selector_expression")
        && code.origin(value).is_none_or(|path| code.service.may_define(&path));
    let is_literal =
        !is_name(value) && !is_own && words(value.text()).count() <= 2 && Call::of(value).is_none();
    let word = words(value.text()).last().filter(|word| is_literal && setting.from.has(word));
    let word = word.ok_or_else(|| {
        format!("the option is set from {}, which other code may rely on", quoted(value))
    })?;
    let start = value.span().start as usize + value.text().rfind(word).unwrap_or_default();
    Ok(code.change(Span::new(start, start + word.len()), &setting.to))
}

fn add<'a>(
    code: &Code<'a>,
    site: Node<'a>,
    addition: &Addition,
    setting: &Setting,
) -> Refusable<Change> {
    let (key, to) = (setting.keys.iter().next().unwrap_or_default(), &setting.to);
    let entry = format!("{key}: {to}");
    let literal = |argument: Node<'a>, kind: &str| {
        let value = variable(argument).map_or(Ok(argument), |name| own_value(code, name))?;
        let value = value.field("operand").unwrap_or(value);
        let list = [value].into_iter().chain(value.field("body")).find(|it| it.kind() == kind);
        // An entry with no key is a field by position, or takes its value from a variable.
        let is_open = |list: &Node| {
            has_spread(*list)
                || list.children().any(|it| it.kind() == "literal_element" || it.text() == key)
        };
        list.filter(|list| !is_open(list)).ok_or_else(|| ELSEWHERE.to_owned())
    };
    let Some(call) = Call::of(site) else {
        return Ok(code.append(literal(site, "literal_value").map_err(|_| UNKNOWN)?, &entry));
    };
    let last = call.positional.last().copied().filter(|_| !has_spread(call.list)).ok_or(ELSEWHERE);
    match addition {
        // Further arguments by position may be the flag itself.
        Addition::Keyword if has_spread(call.list) || call.positional.len() > 5 => {
            Err(ELSEWHERE.into())
        }
        Addition::Keyword => Ok(code.append(call.list, &format!("{key}={to}"))),
        Addition::Object(at) if call.positional.len() == *at => {
            Ok(Change { brackets: Some((", { ", " }")), ..code.insert(last?.span().end, entry) })
        }
        Addition::Object(at) if call.positional.len() == at + 1 => {
            Ok(code.append(literal(last?, "object")?, &entry))
        }
        Addition::Object(_) => Err(UNKNOWN.into()),
        Addition::Nested(outer) => {
            let options = literal(last?, "object")?;
            match options.children().find(|it| key_of(*it) == outer) {
                Some(inner) => Ok(code.append(
                    literal(Pair::of(inner).map_or(inner, |pair| pair.value), "object")?,
                    &entry,
                )),
                None => Ok(code.append(options, &format!("{outer}: {{ {entry} }}"))),
            }
        }
        Addition::Field => Ok(code.append(literal(last?, "literal_value")?, &entry)),
        Addition::Setter => {
            let line = variable(last?).map(|name| format!("{}.{key}({to});", name.text()));
            let statement = code
                .statement(site)
                .filter(|statement| statement.span().start == site.span().start);
            line.zip(statement)
                .and_then(|(line, statement)| code.insert_above(statement, &line))
                .ok_or(UNKNOWN.into())
        }
    }
}

/// What a variable was set to, if no other call is given it.
fn own_value<'a>(code: &Code<'a>, name: Node<'a>) -> Refusable<Node<'a>> {
    let pair = code.last_assignment(name).ok_or(ELSEWHERE)?;
    let is_other_use = |it: &Node| *it != name && !matches!(it.field_name(), "object" | "operand");
    if code.mentions_after(&pair).iter().any(is_other_use) {
        Err(format!("other code shares {}", quoted(name)))
    } else {
        Ok(pair.value)
    }
}
