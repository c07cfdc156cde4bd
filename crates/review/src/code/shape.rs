//! Where a file's code calls, tests and decides, read from its IR.

use std::collections::HashMap;

use lurcher_base::{Name, SourceFile};
use lurcher_ir::{Argument, Expr, ExprKind, Module, Node, Operator, Stmt, walk};

use super::Block;

/// Sorted lists of lines.
#[derive(Default)]
pub(crate) struct Shape {
    /// Calls, operations on values and tests: all that a getter or a list of constants lacks.
    work: Vec<u32>,
    /// Every line of every condition.
    tests: Vec<u32>,
    /// Where two values are compared to answer or refuse the caller, or a call's result to refuse.
    decisions: Vec<u32>,
    /// Where a call is given a path and then other arguments, as in the registration of a route.
    paths: Vec<u32>,
    /// Those of such arguments that are plain names, each with its line.
    names_by_paths: Vec<(u32, Name)>,
    /// Where a value is joined to the text of a tag.
    markup: Vec<u32>,
    /// By the first line of each function.
    parameter_types: HashMap<u32, Vec<Name>>,
    /// The line of each method that is declared outside its type, with the type's name.
    receivers: HashMap<u32, Name>,
    /// Without it, all code is taken to do something.
    has_ir: bool,
}

impl Shape {
    pub(super) fn of(file: &SourceFile, module: &Module) -> Self {
        let mut shape = Self { has_ir: true, ..Self::default() };
        let line = |expr: &Expr| file.line_of(expr.span.start);
        for function in &module.functions {
            if let Some(&name) = function.extends.as_ref().and_then(|it| it.path.last()) {
                shape.receivers.insert(file.line_of(function.span.start), name);
            }
            let types = function.parameters.iter().filter_map(|it| it.ty.as_ref()?.path.last());
            let first = file.line_of(function.span.start);
            shape.parameter_types.entry(first).or_default().extend(types);
            // A framework may write the body from them, as for a query.
            if function.is_abstract && !function.annotations.is_empty() {
                shape.work.push(file.line_of(function.name_span.start));
            }
            walk(&function.body, &mut |node| match node {
                Node::Stmt(Stmt::If { condition, then, otherwise }) => {
                    shape.work.push(line(condition));
                    let last = file.line_of(condition.span.end).min(line(condition) + 3);
                    shape.tests.extend(line(condition)..=last);
                    let ends = [then, otherwise].map(|arm| arm.last());
                    let throws = ends.iter().any(|it| matches!(it, Some(Stmt::Throw(_))));
                    let returns = ends.iter().any(|it| matches!(it, Some(Stmt::Return(..))));
                    if (throws || returns) && holds(condition, compares)
                        || throws && holds(condition, |it| matches!(it.kind, ExprKind::Call(_)))
                    {
                        shape.decisions.push(line(condition));
                    }
                }
                Node::Stmt(Stmt::Return(value, _)) if holds(value, compares) => {
                    shape.decisions.push(line(value));
                }
                Node::Expr(expr) if computes(expr) => {
                    shape.work.push(line(expr));
                    if let ExprKind::Call(call) = &expr.kind
                        && let Some(at) = call.arguments.iter().position(is_path)
                    {
                        for value in call.arguments[at + 1..].iter().map(Argument::value) {
                            shape.paths.push(line(value));
                            let text = file.slice(value.span);
                            if text.chars().all(|it| it.is_alphanumeric() || it == '_') {
                                shape.names_by_paths.push((line(value), text.into()));
                            }
                        }
                    } else if let ExprKind::Concat(parts)
                    | ExprKind::Op(Operator::Add | Operator::Remainder, parts) =
                        &expr.kind
                        && parts.iter().any(has_tag)
                    {
                        shape.markup.extend(parts.iter().filter(|it| !is_constant(it)).map(line));
                    }
                }
                _ => {}
            });
        }
        for lines in [
            &mut shape.work,
            &mut shape.tests,
            &mut shape.decisions,
            &mut shape.paths,
            &mut shape.markup,
        ] {
            lines.sort_unstable();
            lines.dedup();
        }
        shape
    }

    pub fn does_work(&self, block: &Block) -> bool {
        // A table of data may hold a call here and there.
        const MOST_LINES_OF_DATA_A_CALL: usize = 10;
        let least =
            if block.is_function { 0 } else { block.shown.len() / MOST_LINES_OF_DATA_A_CALL };
        !self.has_ir || within(&self.work, block).len() > least
    }

    /// The type whose method a block is, if that is declared apart from it, as in Go.
    pub fn receiver(&self, block: &Block) -> Option<Name> {
        self.receivers.get(&block.definition).copied()
    }

    pub fn is_test(&self, line: u32) -> bool {
        self.tests.binary_search(&line).is_ok()
    }

    pub fn tests(&self, block: &Block) -> &[u32] {
        within(&self.tests, block)
    }

    pub fn paths(&self, block: &Block) -> &[u32] {
        within(&self.paths, block)
    }

    pub fn names_by_paths(&self) -> &[(u32, Name)] {
        &self.names_by_paths
    }

    pub fn markup(&self, block: &Block) -> &[u32] {
        within(&self.markup, block)
    }

    pub fn parameter_types(&self, block: &Block) -> &[Name] {
        self.parameter_types.get(&block.definition).map_or(&[], Vec::as_slice)
    }

    pub fn decisions(&self, block: &Block) -> &[u32] {
        within(&self.decisions, block)
    }
}

fn within<'l>(lines: &'l [u32], block: &Block) -> &'l [u32] {
    let from = &lines[lines.partition_point(|&line| line < block.start)..];
    &from[..from.partition_point(|&line| line <= block.end)]
}

fn computes(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(_) => true,
        ExprKind::Op(_, parts) | ExprKind::Concat(parts) => !parts.iter().all(is_constant),
        _ => false,
    }
}

fn is_path(argument: &Argument) -> bool {
    let is_path =
        |text: &str| (text.starts_with('/') || text.ends_with('/')) && !text.contains(' ');
    argument.value().as_str().is_some_and(is_path)
}

/// An opening tag alone may be a generic type or a placeholder.
fn has_tag(part: &Expr) -> bool {
    part.as_str().is_some_and(|text| text.contains("</") || text.contains("/>"))
}

fn is_constant(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Const(_))
}

/// Whether a condition, or one of those that it joins or negates, passes a test.
fn holds(condition: &Expr, test: fn(&Expr) -> bool) -> bool {
    match &condition.kind {
        ExprKind::Op(Operator::Not | Operator::And | Operator::Or, parts) => {
            parts.iter().any(|part| holds(part, test))
        }
        _ => test(condition),
    }
}

/// A comparison with a constant only tells a case apart, or an error from none.
fn compares(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Op(Operator::Equal | Operator::LooseEqual | Operator::In, sides)
        if !sides.iter().any(is_constant))
}

#[cfg(test)]
mod tests {
    use lurcher_base::Span;

    use super::*;

    #[test]
    fn two_values_are_compared_by_either_kind_of_equality() {
        let span = Span::default();
        for operator in [Operator::Equal, Operator::LooseEqual] {
            let with = |other| Expr::op(operator, vec![Expr::global("owner", span), other], span);
            assert!(compares(&with(Expr::global("user", span))), "{operator:?}");
            assert!(!compares(&with(Expr::null(span))), "{operator:?}");
        }
    }
}
