//! Reads the formats that go line by line: YAML, `.env`, INI, properties, servers' directives and
//! scripts' variables.

use std::ops::Range;

use super::Tree;
use super::bracketed::{self, Dialect};
use crate::literal::{bare, line_start, lines as lines_of, quoted, trimmed};
use crate::name::{Hint, words};
use crate::vocabulary::WORDS;

/// A node that later lines may belong to.
struct Open {
    column: usize,
    node: usize,
    is_item: bool,
    /// Its lines are the text of a `|` or `>` value.
    is_block: bool,
}

pub fn yaml(tree: &mut Tree) {
    let text = tree.text;
    let (mut open, mut document, mut done) = (Vec::<Open>::new(), tree.add(0, 0..0, 0..0), 0);
    for mut line in lines_of(text).filter(|line| !line.is_empty()) {
        if line.start < done {
            continue;
        }
        let margin = line_start(text, line.start);
        let block = open.last().filter(|last| last.is_block && last.column < line.start - margin);
        if let Some(block) = block {
            // A block that is no secret, script or description may be a file of settings.
            let name = words(tree.key(block.node));
            if Hint::of_words(&name) >= Some(Hint::Vague) || WORDS.descriptions.has_last(&name) {
                tree.add(block.node, 0..0, line);
            } else {
                entry(tree, block.node, line);
            }
            continue;
        }
        if text[line.clone()].starts_with("---") {
            (open, document) = (Vec::new(), tree.add(0, 0..0, 0..0));
            continue;
        }
        if text[line.clone()].starts_with('#') {
            comment(tree, open.last().map_or(document, |last| last.node), line);
            continue;
        }
        if text[line.clone()].starts_with("{%")
            || (text[line.clone()].starts_with("{{") && text[line.clone()].ends_with("}}"))
        {
            continue;
        }
        let parent = |open: &mut Vec<Open>, column: usize, is_item: bool| {
            // A list may stand at the column of its key.
            while open
                .pop_if(|last| {
                    last.column > column || (last.column == column && (last.is_item || !is_item))
                })
                .is_some()
            {}
            open.last().map_or(document, |last| last.node)
        };
        while text[line.clone()].starts_with("- ") || &text[line.clone()] == "-" {
            let column = line.start - margin;
            let node = tree.add(parent(&mut open, column, true), 0..0, 0..0);
            open.push(Open { column, node, is_item: true, is_block: false });
            line = trimmed(text, line.start + 1..line.end);
        }
        let (column, (key, rest)) = (line.start - margin, yaml_key(text, &line));
        let node = tree.add(parent(&mut open, column, false), key.clone(), 0..0);
        let mut rest = trimmed(text, rest..line.end);
        // Anchors and tags come before the value.
        while text[rest.clone()].starts_with(['&', '!']) && is_property(&text[rest.clone()]) {
            tree.nodes[node].is_apart = true;
            rest = trimmed(
                text,
                text[rest.clone()].find(' ').map_or(rest.end, |at| rest.start + at)..rest.end,
            );
        }
        let value = bare(text, rest.start, &[]);
        let is_block = text[value.clone()].starts_with(['|', '>']) && value.len() <= 3;
        if text[rest.clone()].starts_with(['[', '{']) && !text[rest.clone()].starts_with("{{") {
            done = bracketed::read(tree, rest.start..text.len(), node, Dialect::Flow);
        } else if !is_block && !rest.is_empty() {
            done = set_value(tree, node, rest);
            if key.is_empty() {
                split_variable(tree, node);
            }
        }
        match open.last_mut().filter(|_| key.is_empty()) {
            Some(last) => last.is_block = is_block,
            None => open.push(Open { column, node, is_item: false, is_block }),
        }
    }
}

/// Gives the item `NAME=value` the key that `NAME: value` has.
fn split_variable(tree: &mut Tree, node: usize) {
    let Some((name, value)) = tree.value(node).split_once('=') else { return };
    if name.contains('_')
        && name
            .bytes()
            .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
    {
        let node = &mut tree.nodes[node];
        node.key = node.value.start..node.value.start + name.len();
        (node.value.start, node.is_apart) = (node.value.end - value.len(), false);
    }
}

fn is_property(rest: &str) -> bool {
    let word = rest.split(' ').next().unwrap_or(rest);
    word[1..].bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!_-:./".contains(&byte))
        && !crate::shape::is_telling(word)
}

/// With where the value starts.
fn yaml_key(text: &str, line: &Range<usize>) -> (Range<usize>, usize) {
    let spelled = &text[line.clone()];
    let ends_key = |at: usize| {
        text[at..line.end].starts_with(':')
            && matches!(text.as_bytes().get(at + 1), None | Some(b' ' | b'\t' | b'\r' | b'\n'))
    };
    if spelled.starts_with(['"', '\'']) {
        let literal = quoted(text, line.start).and_then(|it| {
            Some((it.content, it.end.filter(|&end| end <= line.end && ends_key(end))? + 1))
        });
        return literal.unwrap_or((0..0, line.start));
    }
    let colon = spelled.match_indices(':').map(|(at, _)| line.start + at).find(|&at| ends_key(at));
    let is_key = |&colon: &usize| {
        !text[line.start..colon].contains(['"', '\'', '=', '#']) && !spelled.starts_with(['[', '{'])
    };
    colon
        .filter(is_key)
        .map_or((0..0, line.start), |colon| (trimmed(text, line.start..colon), colon + 1))
}

/// Returns where the value ends, which is on a later line if its quotes close there.
fn set_value(tree: &mut Tree, node: usize, rest: Range<usize>) -> usize {
    let text = tree.text;
    let is_quoted = text[rest.clone()].starts_with(['"', '\'']);
    tree.nodes[node].value = match quoted(text, rest.start).filter(|_| is_quoted) {
        Some(literal) => match literal.end {
            Some(end)
                if end >= rest.end
                    || text[end..rest.end].trim_start().starts_with(['#', ';', ',', '\\']) =>
            {
                literal.content
            }
            Some(_) => rest,
            None => {
                let closing = crate::literal::ahead(text, literal.content.start)
                    .find(&text[rest.start..=rest.start]);
                literal.content.start..closing.map_or(rest.end, |at| literal.content.start + at)
            }
        },
        None => {
            rest.start
                ..rest.start
                    + text[rest]
                        .split(" #")
                        .next()
                        .filter(|it| !it.starts_with("# "))
                        .map_or(0, |it| it.trim_end().len())
        }
    };
    tree.nodes[node].value.end
}

/// `key = value`, `key: value`, `key value`, or a value alone.
fn entry(tree: &mut Tree, parent: usize, mut line: Range<usize>) -> usize {
    let text = tree.text;
    for lead in ["export ", "set ", "- "] {
        line.start +=
            if text[line.clone()].starts_with(lead) && text[line.clone()].contains(['=', ':']) {
                lead.len()
            } else {
                0
            };
    }
    let spelled = &text[line.clone()];
    // A key of `.npmrc` starts with a registry's address.
    let end = if spelled.starts_with("//") {
        spelled.find('=')
    } else {
        spelled.find(['=', ':', ' ', '\t'])
    };
    let end = end.filter(|&end| {
        !spelled[end..].starts_with("://") && !spelled[end..].trim_start_matches('=').is_empty()
            || spelled.len() == end + 1
    });
    // A key may have spaces, as in `admin password = …`.
    let is_spaced_key = |&at: &usize| {
        spelled[at..].starts_with(" = ")
            && spelled[..at].bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b' ')
    };
    let end = spelled.find(" = ").filter(is_spaced_key).or(end);
    let Some(end) = end.filter(|&end| end > 0 && !crate::shape::is_password_like(&spelled[..end]))
    else {
        let is_mark = spelled.starts_with('<') || spelled.ends_with(['{', ';']);
        return if is_mark { tree.add(parent, line, 0..0) } else { tree.add(parent, 0..0, line) };
    };
    let after = spelled[end..].trim_start();
    let rest =
        trimmed(text, line.end - after.strip_prefix(['=', ':']).unwrap_or(after).len()..line.end);
    let node = tree.add(parent, line.start..line.start + end, 0..0);
    tree.nodes[node].is_apart = !after.starts_with(['=', ':']);
    let is_directive = tree.nodes[node].is_apart && text[rest.clone()].ends_with(';');
    set_value(tree, node, rest.start..rest.end - usize::from(is_directive));
    node
}

/// A setting that is commented out is still read.
pub fn comment(tree: &mut Tree, parent: usize, line: Range<usize>) {
    let text = tree.text;
    let inside = text[line.clone()].trim_start_matches(['#', ';', '/', '!', ' ', '\t', '-']);
    let (key, rest) = inside.split_at(inside.find(['=', ':', ' ']).unwrap_or(inside.len()));
    let is_one_word = !rest
        .trim_start_matches([' ', '=', ':'])
        .split(" #")
        .next()
        .unwrap_or_default()
        .trim()
        .contains(' ');
    let is_set = rest.trim_start().starts_with('=')
        || (is_one_word && (rest.starts_with(": ") || Hint::of(key) == Some(Hint::Secret)));
    if is_set && !key.is_empty() {
        let node = entry(tree, parent, line.end - inside.len()..line.end);
        tree.nodes[node].is_comment = true;
    }
}

pub fn lines(tree: &mut Tree) {
    let text = tree.text;
    let (mut section, mut last, mut done) = (0, None::<(usize, usize)>, 0);
    for line in lines_of(text).filter(|line| !line.is_empty()) {
        let spelled = &text[line.clone()];
        let column = line.start - line_start(text, line.start);
        // A value goes on after `\`, or on the deeper lines under an empty one.
        let continued = last.filter(|&(node, start)| {
            let is_deeper =
                column > start && tree.nodes[node].value.is_empty() && !tree.nodes[node].is_apart;
            text[..line.start].trim_end().ends_with('\\')
                || (is_deeper
                    && !spelled.contains(": ")
                    && !spelled.ends_with(':')
                    && !tree.key(node).ends_with('{'))
        });
        if line.start < done || (spelled.starts_with("{%") && spelled.ends_with("%}")) {
            continue;
        } else if spelled.starts_with(['#', ';'])
            || spelled.starts_with("// ")
            || spelled.starts_with("! ")
        {
            comment(tree, section, line);
        } else if spelled.starts_with('[') && spelled.ends_with(']') {
            (section, last) = (tree.add(0, line.start + 1..line.end - 1, 0..0), None);
        } else if let Some((node, _)) = continued {
            tree.add(node, 0..0, line);
        } else {
            let node = entry(tree, section, line);
            (last, done) = (Some((node, column)), tree.nodes[node].value.end);
        }
    }
}

/// What a script or Dockerfile sets: `NAME=value`, also after `export`, `ENV` or `-e`.
pub fn variables(tree: &mut Tree) {
    let text = tree.text;
    for line in lines_of(text) {
        let spelled = &text[line.clone()];
        if spelled.starts_with("ENV ") && !spelled.contains('=') {
            entry(tree, 0, trimmed(text, line.start + "ENV".len()..line.end));
        }
        let mut done = 0;
        for (at, _) in spelled.match_indices('=') {
            let key = crate::literal::last_identifier(&spelled[..at]);
            let is_variable = key.contains(char::is_uppercase) && !key.contains(char::is_lowercase);
            let is_alone =
                key.len() == at || spelled[..at - key.len()].ends_with([' ', '\t', '#', ':']);
            let start = line.start + at + 1;
            if start > done
                && is_alone
                && (is_variable || Hint::of(key).is_some())
                && !text[start..].starts_with(['`', '='])
            {
                let is_quoted = text[start..].starts_with(['"', '\'']);
                let stops: &[char] = if text[start..].starts_with('(') {
                    &[')']
                } else {
                    &[' ', '\t', ';', '"', '\'']
                };
                let value = quoted(text, start)
                    .filter(|_| is_quoted)
                    .map_or_else(|| bare(text, start, stops), |it| it.content);
                done = value.end;
                if !text[value.clone()].contains("$(") && !text[value.clone()].contains('`') {
                    tree.add(0, start - 1 - key.len()..start - 1, value);
                }
            }
        }
    }
}
