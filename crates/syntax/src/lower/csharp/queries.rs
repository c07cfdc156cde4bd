//! Query expressions, as one call of `Where` and one of `Select`.
//!
//! Both lambdas take the first range variable. Each binds the others anew, to any item of their
//! sources, so that a condition on a joined table is still a condition of the query.

use lurcher_ir::{Expr, ExprKind, Function, Parameter, Stmt};

use super::patterns::all_of;
use super::{CSharp, identifier, name_of, operands};
use crate::tree::Node;

/// A query's sources are lowered twice, so each level of nesting doubles the work.
const MAX_NESTED_QUERIES: usize = 4;

fn is_end(clause: &Node) -> bool {
    matches!(clause.kind(), "select_clause" | "group_clause")
}

impl CSharp<'_> {
    pub(super) fn query(&mut self, node: Node) -> Expr {
        let clauses: Vec<_> = node.children().collect();
        let Some(&first) = clauses.first().filter(|_| self.open_queries < MAX_NESTED_QUERIES)
        else {
            self.builder.module.skipped.push(node.span());
            return Expr::unknown(Vec::new(), node.span());
        };
        self.open_queries += 1;
        let mut value = self.source(first);
        // `into` starts a further query over the results.
        for part in clauses.split_inclusive(is_end) {
            let span = node.span();
            let conditions: Vec<_> =
                part.iter().copied().filter(|it| it.kind() == "where_clause").collect();
            for (method, results) in
                [("Where", &conditions[..]), ("Select", &part[part.len() - 1..])]
            {
                if !results.is_empty() {
                    let lambda = self.query_lambda(part, results);
                    value = value.field(method, span).apply(vec![lambda], span);
                }
            }
        }
        self.open_queries -= 1;
        value
    }

    /// What follows `in` or `=`.
    fn source(&mut self, clause: Node) -> Expr {
        self.optional(operands(clause).find(|it| it.field_name().is_empty()), clause.span())
    }

    fn query_lambda(&mut self, clauses: &[Node], results: &[Node]) -> Expr {
        let (first, span) = (clauses[0], results[0].span());
        self.begin_function(Function { span, name_span: span, ..Function::default() }, None);
        let var = self.builder.declare(identifier(first.field("name").unwrap_or(first)));
        self.builder.function().parameters.push(Parameter::new(var, span));
        let mut body = Vec::new();
        for &clause in clauses[1..].iter().filter(|it| it.field("name").is_some()) {
            let (mut value, (name, span)) = (self.source(clause), name_of(clause));
            if clause.kind() != "let_clause" {
                value = value.field("First", span).apply(Vec::new(), span);
            }
            let place = self.builder.local(name, None, span);
            body.push(Stmt::assign(place.clone(), value));
            if let Some(group) = clause.child("join_into_clause") {
                body.push(Stmt::assign(self.builder.local(name_of(group).0, None, span), place));
            }
        }
        let values = results.iter().map(|&it| self.inner(it)).collect();
        body.push(Stmt::Return(all_of(values, span), span));
        Expr::new(ExprKind::Closure(self.end_function(body)), span)
    }
}
