//! The tables that `CREATE TABLE` statements declare, in code or in schema files.

use lurcher_base::{FileId, Name};
use lurcher_ir::{Const, Expr, ExprKind, Node, Operator, walk};

use super::Program;
use crate::sql::declared_tables;

pub struct Table {
    pub name: Name,
    pub columns: Vec<Name>,
    /// Those whose type holds no text.
    pub scalars: Vec<Name>,
}

impl Program<'_> {
    pub fn declared_tables(&self, file: FileId) -> &[Table] {
        self.links(file).schema.get_or_init(|| {
            let (source, mut tables) = (&self.snapshot()[file], Vec::new());
            let mut read = |sql: &str| {
                tables.extend(declared_tables(sql).map(|(name, columns, scalars)| Table {
                    name: name.into(),
                    columns,
                    scalars,
                }));
            };
            if source.path.to_lowercase().ends_with(".sql") {
                read(&source.text);
            }
            for function in self.project.modules[file.index()].iter().flat_map(|it| &it.functions) {
                walk(&function.body, &mut |node| {
                    if let Node::Expr(expr) = node {
                        constant_text(expr).iter().for_each(|text| read(text));
                    }
                });
            }
            tables
        })
    }
}

/// A text, or the constant parts of one that is built.
fn constant_text(expr: &Expr) -> Option<std::borrow::Cow<'_, str>> {
    match &expr.kind {
        ExprKind::Const(Const::Str(text)) => Some((**text).into()),
        ExprKind::Concat(parts) | ExprKind::Op(Operator::Add, parts) => {
            Some(String::from_iter(parts.iter().filter_map(constant_text)).into())
        }
        _ => None,
    }
}
