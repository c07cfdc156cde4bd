//! Reads XML. Attributes are children of their element, and what is commented out is read like the
//! rest.

use std::ops::Range;

use super::Tree;
use crate::literal::trimmed;

pub fn read(tree: &mut Tree) {
    let text = tree.text;
    // `named` is the text of the `<key>` just closed, which names the next element in a property
    // list.
    let (mut open, mut named, mut at, mut is_comment) =
        (vec![(0, "")], None::<Range<usize>>, 0, false);
    while at < text.len() {
        let (parent, rest) = (open[open.len() - 1].0, &text[at..]);
        let until = |end: &str| rest.find(end).map_or(text.len(), |length| at + length);
        if rest.starts_with("<![CDATA[") {
            let end = until("]]>");
            content(tree, parent, (at + "<![CDATA[".len()).min(end)..end);
            at = end + "]]>".len();
        } else if rest.starts_with("<!--") {
            (is_comment, at) = (true, at + "<!--".len());
        } else if rest.starts_with("<?") || rest.starts_with("<!") {
            at = until(">") + 1;
        } else if let Some(closing) = rest.strip_prefix("</") {
            let name = closing.split('>').next().unwrap_or_default().trim();
            if let Some(depth) =
                open.iter().rposition(|&(_, open)| open == name).filter(|&depth| depth > 0)
            {
                named = (name == "key").then(|| tree.nodes[open[depth].0].value.clone());
                open.truncate(depth);
            }
            at = until(">") + 1;
        } else if rest.starts_with('<') && rest[1..].starts_with(char::is_alphabetic) {
            let name = at + 1
                ..at + rest
                    .find(|letter: char| letter.is_whitespace() || letter == '>' || letter == '/')
                    .unwrap_or(rest.len());
            let is_typed =
                matches!(&text[name.clone()], "string" | "data" | "integer" | "array" | "dict");
            let node =
                tree.add(parent, named.take().filter(|_| is_typed).unwrap_or(name.clone()), 0..0);
            tree.nodes[node].is_apart = tree.nodes[node].key != name;
            at = attributes(tree, node, name.end);
            tree.nodes[node..].iter_mut().for_each(|node| node.is_comment = is_comment);
            if !text[..at].ends_with("/>") {
                open.push((node, &text[name]));
            }
        } else {
            let end = memchr::memchr(b'<', &text.as_bytes()[at + 1..])
                .map_or(text.len(), |length| at + 1 + length);
            let comment_end = text[at..end]
                .find("-->")
                .filter(|_| is_comment)
                .map(|length| at + length + "-->".len());
            if let Some(after) = comment_end {
                (is_comment, at) = (false, after);
                continue;
            }
            if !is_comment || tree.nodes[parent].is_comment {
                content(tree, parent, at..end);
            }
            at = end;
        }
    }
}

fn content(tree: &mut Tree, element: usize, span: Range<usize>) {
    let (inside, value) = (&tree.text[span.clone()], trimmed(tree.text, span));
    if value.is_empty() {
        return;
    }
    if tree.nodes[element].value.is_empty() {
        tree.nodes[element].is_apart |= inside.contains('\n');
        tree.nodes[element].value = value;
    } else {
        tree.add(element, 0..0, value);
    }
}

/// Returns where the tag ends.
fn attributes(tree: &mut Tree, element: usize, mut at: usize) -> usize {
    let text = tree.text;
    while let Some(length) = text[at..].find(['>', '"', '\'']) {
        let (before, mark) = (&text[at..at + length], at + length);
        if text[mark..].starts_with('>') {
            return mark + 1;
        }
        let name = before.trim_end().trim_end_matches('=').trim_end();
        let key = at + name.trim_end_matches(|letter: char| !letter.is_whitespace()).len()
            ..at + name.len();
        let end = text[mark + 1..]
            .find(&text[mark..=mark])
            .map_or(text.len(), |length| mark + 1 + length);
        tree.add(element, key, mark + 1..end);
        at = (end + 1).min(text.len());
    }
    text.len()
}
