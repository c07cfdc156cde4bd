//! The private columns that go to a sink with a whole record.

use lurcher_base::{Confidence, Name, Site};
use lurcher_ir::{Const, Expr, ExprKind, Node, Stmt};

use super::Judge;
use super::access::{Tables, table_key};
use crate::interpret::Event;
use crate::semantics::Hook;
use crate::spec::{AccessMode, Word};
use crate::value::{Label, Trait};

/// A record that has taken more steps than this has most likely been reshaped on the way.
const MAX_UNTOUCHED: u16 = 12;

impl Judge<'_> {
    /// The private column that goes along when a label is a whole record, and how sure that is.
    pub(super) fn whole_record(
        &self,
        tables: &Tables,
        events: &[Event],
        label: &Label,
        sink: Site,
    ) -> Option<(Name, Confidence)> {
        let is_count =
            self.callee_at(label.source().site).is_some_and(|it| self.suggests(Word::Measure, &it));
        if label.traits.has(Trait::Scalar) || is_count {
            return None;
        }
        let table = table_key(&label.origin);
        let column = tables.private_column(table)?;
        let mut reads =
            events.iter().filter_map(Event::access).filter(|it| it.record == label.source().id);
        reads.find(|it| {
            it.selects_all || it.mode == AccessMode::Read && it.columns.contains(&column)
        })?;
        if self.is_one_column(label) {
            return None;
        }
        let model =
            tables.model(table).map(|it| Site { file: it.file, span: self.program.class(it).span });
        let may_be_hidden = model.is_some_and(|class| self.code_suggests(Word::Hiding, class))
            || label
                .trail
                .steps()
                .map(|it| it.site)
                .chain([sink])
                .any(|site| self.function_suggests(Word::Hiding, site));
        Some((
            column,
            if may_be_hidden || label.assumptions > 0 || label.trail.length > MAX_UNTOUCHED {
                Confidence::Low
            } else {
                Confidence::Medium
            },
        ))
    }

    /// Whether a table's model says how it reads as text, and leaves a column out of that.
    pub(super) fn is_worded_without(&self, tables: &Tables, table: Name, column: Name) -> bool {
        let Some(model) = tables.model(table) else { return false };
        let (module, hooks) =
            (self.program.module(model.file), self.program.semantics(model.file).hooks);
        let methods = self.program.class(model).methods.iter().map(|&id| &module[id]);
        let mut wordings = methods.filter(|it| hooks.contains(&(Hook::Text, it.name.as_str())));
        wordings.any(|it| {
            !self
                .wording_at(Site { file: model.file, span: it.span })
                .to_lowercase()
                .contains(&column.to_lowercase())
        })
    }

    /// Whether a class of the files on a label's way marks a field of this name as never sent.
    pub(super) fn is_left_out(&self, column: Name, label: &Label, sink: Site) -> bool {
        let files =
            crate::sorted(label.trail.steps().map(|step| step.site.file).chain([sink.file]));
        files.into_iter().filter(|&file| self.program.has_code(file)).any(|file| {
            let fields = self.program.module(file).classes.iter().flat_map(|class| &class.fields);
            let mut marks = fields
                .filter(|it| table_key(&it.name) == table_key(&column))
                .flat_map(|it| &it.annotations);
            marks.any(|it| self.code_suggests(Word::Hiding, Site { file, span: it.span }))
        })
    }

    /// Position 0 of a list of rows is still a record, where that of one row is a column.
    fn is_one_column(&self, label: &Label) -> bool {
        let mut sites: Vec<Site> = label.trail.steps().map(|step| step.site).collect();
        sites.dedup();
        let mut is_row = false;
        sites.into_iter().rev().any(|site| {
            let mut position = None;
            self.walk_around(site, |node| match node {
                Node::Stmt(Stmt::Each(each)) => is_row |= each.over.span == site.span,
                Node::Expr(Expr { kind: ExprKind::Index(pair), span })
                    if *span == site.span && site.span.contains(pair[0].span) =>
                {
                    position = if let ExprKind::Const(Const::Int(at)) = pair[1].kind {
                        Some(at)
                    } else {
                        position
                    };
                }
                _ => {}
            });
            is_row |= self.callee_at(site).is_some_and(|it| self.suggests(Word::SingleRow, &it));
            position.is_some_and(|at| at > 0 || std::mem::replace(&mut is_row, true))
        })
    }
}
