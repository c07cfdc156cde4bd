//! String literals, in their regular, verbatim, raw and interpolated forms.

use lurcher_ir::Expr;

use super::{CSharp, operands};
use crate::lower::literal;
use crate::tree::Node;

impl CSharp<'_> {
    pub(super) fn interpolated(&mut self, node: Node) -> Expr {
        let start = node.first_child().map_or("", Node::text);
        let is_raw = node.child("interpolation_quote").is_some();
        let mut parts: Vec<Expr> = Vec::new();
        for part in node.children() {
            let text = match part.kind() {
                "interpolation" => {
                    let value = operands(part).find(|it| it.kind() != "interpolation_brace");
                    parts.push(self.optional(value, part.span()));
                    continue;
                }
                "escape_sequence" => literal::unescape(part.text()).into_owned(),
                "string_content" if is_raw => part.text().to_owned(),
                "string_content" => {
                    let text = part.text().replace("{{", "{").replace("}}", "}");
                    if start.contains('@') { text.replace("\"\"", "\"") } else { text }
                }
                _ => continue,
            };
            // The line on which a raw string opens is no part of it.
            let text = if is_raw && parts.is_empty() { text.trim_start() } else { &text };
            parts.push(Expr::string(text, part.span()));
        }
        Expr::concat(parts, node.span())
    }
}

pub fn plain(node: Node) -> Expr {
    let text = node.text().trim_end_matches(['u', 'U', '8']);
    let between = |open| text.strip_prefix(open).and_then(|it: &str| it.strip_suffix('"'));
    let decoded = match node.kind() {
        "raw_string_literal" => {
            let lines = node.child("raw_string_content").map_or("", Node::text).trim().lines();
            Vec::from_iter(lines.map(str::trim_start)).join("\n")
        }
        "verbatim_string_literal" => between("@\"").unwrap_or_default().replace("\"\"", "\""),
        _ => literal::unescape(between("\"").unwrap_or_default()).into_owned(),
    };
    Expr::string(&decoded, node.span())
}
