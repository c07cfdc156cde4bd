//! Strings, with their variables, and concatenation.

use lurcher_base::Span;
use lurcher_ir::{Expr, ExprKind};

use super::names::is_name;
use super::{Lowering, unknown};
use crate::lower::{literal, sugar};
use crate::tree::Node;

/// The parts as one flat text.
pub fn joined(parts: Vec<Expr>, span: Span) -> Expr {
    let flat = parts.into_iter().flat_map(|part| match part.kind {
        ExprKind::Concat(inner) => inner.into_vec(),
        _ => vec![part],
    });
    Expr::concat(flat.collect(), span)
}

impl Lowering<'_> {
    pub(super) fn string(&mut self, node: Node) -> Expr {
        let span = node.span();
        let is_plain = node.kind() == "string";
        let body = if node.kind().ends_with("doc") { node.field("value") } else { Some(node) };
        let (mut string, mut end) = (sugar::Interpolation::default(), None);
        for part in body.into_iter().flat_map(Node::children) {
            // The lines of a here document are nodes of their own.
            let gap = end.and_then(|end| self.text.get(end..part.span().start as usize));
            string.text.extend(gap.filter(|it| it.contains('\n')).map(|_| '\n'));
            end = Some(part.span().end as usize);
            match part.kind() {
                "string_content" | "nowdoc_string" => string.text.extend(part.text().split('\r')),
                "escape_sequence" if is_plain => string.text.extend(part.text().chars().skip(1)),
                "escape_sequence" => string.text.push_str(&literal::unescape(part.text())),
                _ => string.push_value(self.interpolated(part), span),
            }
        }
        string.finish(span)
    }

    /// In a string, the names in `$row[title]` and `${title}` are no constants.
    fn interpolated(&mut self, node: Node) -> Expr {
        let span = node.span();
        match (node.kind(), &node.children().collect::<Vec<_>>()[..]) {
            ("subscript_expression", [array, key])
                if key.kind() == "name" && !self.text[..span.start as usize].ends_with('{') =>
            {
                self.expr(*array).index(Expr::string(key.text(), key.span()), span)
            }
            ("dynamic_variable_name", [name]) if name.kind() == "name" => {
                self.variable(name.name(), span)
            }
            _ => self.expr(node),
        }
    }

    pub(super) fn concatenation(&mut self, node: Node) -> Expr {
        let (mut rest, mut parts) = (Some(node), Vec::new());
        while let Some(link) =
            rest.filter(|it| it.kind() == node.kind() && sugar::operator_of(*it) == ".")
        {
            parts.push(link.field("right"));
            rest = link.field("left");
        }
        let parts = [rest].into_iter().chain(parts.into_iter().rev());
        let parts = parts.map(|part| part.map_or(unknown(node.span()), |it| self.as_text(it)));
        joined(parts.collect(), node.span())
    }

    /// Elsewhere `Name::class` is lowered to the class itself.
    fn as_text(&mut self, node: Node) -> Expr {
        match node.children().collect::<Vec<_>>()[..] {
            [class, word]
                if node.kind() == "class_constant_access_expression"
                    && is_name(class)
                    && word.text() == "class" =>
            {
                Expr::string(&self.names.resolve(class.text()).replace('.', "\\"), node.span())
            }
            _ => self.expr(node),
        }
    }
}
