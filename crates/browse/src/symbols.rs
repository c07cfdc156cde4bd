//! What the review asks about a file's definitions, outside any tool.

use lurcher_base::{FileId, Span};

use crate::Browser;
use crate::definitions::Defined;
use crate::navigation::Definition;

const MAX_LABEL_LETTERS: usize = 60;

/// A function, class or constant. Lines count from 1 and include decorators and annotations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Through the definitions around it, such as `PetStore.find`.
    pub name: String,
    pub kind: SymbolKind,
    pub line_start: u32,
    pub line_end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    /// Any type or module.
    Class,
    /// Also a field, or a variable outside any function.
    Constant,
}

impl Browser {
    /// Every definition of a file, in source order, outer before inner.
    pub fn symbols(&self, path: &str) -> Vec<Symbol> {
        let Some(file) = self.snapshot().find(path) else { return Vec::new() };
        self.outline(file)
            .definitions
            .iter()
            .map(|definition| self.symbol(Defined { file, definition }))
            .collect()
    }

    /// The innermost named function around a line. Failing that, a call that is given a closure,
    /// named like `app.get("/pets", …)`, or else a class or constant.
    pub fn enclosing(&self, path: &str, line: u32) -> Option<Symbol> {
        let file = self.snapshot().find(path)?;
        self.symbol_around(file, self.snapshot()[file].line_span(line))
    }

    pub(crate) fn symbol_around(&self, file: FileId, place: Span) -> Option<Symbol> {
        let outline = self.outline(file);
        let touches = |span: Span| span.start <= place.end && place.start < span.end;
        let outward =
            outline.definitions.iter().rev().filter(|definition| touches(definition.span));
        let nearest = outward.min_by_key(|definition| kind_of(definition) as u8);
        let is_in_class =
            |call: &Span| nearest.is_some_and(|it| it.kind.has_members() && call.contains(it.span));
        let call =
            outline.calls_with_closures.iter().find(|&call| touches(*call) && !is_in_class(call));
        let is_named_better = |call: &Span| {
            nearest.is_some_and(|it| {
                it.kind.is_callable() || !it.kind.has_members() && it.span.contains(*call)
            })
        };
        match call.filter(|call| !is_named_better(call)) {
            Some(&call) => Some(self.unnamed(file, call)),
            None => nearest.map(|definition| self.symbol(Defined { file, definition })),
        }
    }

    fn unnamed(&self, file: FileId, call: Span) -> Symbol {
        let view = self.view(file);
        let start = view.slice(call).chars().take_while(|&letter| letter != ',');
        let start: String =
            start.filter(|letter| !letter.is_whitespace()).take(MAX_LABEL_LETTERS).collect();
        let (line_start, line_end) = (view.line_of(call.start), view.line_of(call.end));
        Symbol { name: format!("{start}, …)"), kind: SymbolKind::Function, line_start, line_end }
    }

    pub(crate) fn symbol(&self, defined: Defined) -> Symbol {
        let (line_start, line_end) = self.lines_of(defined);
        Symbol {
            name: defined.qualified_name.clone(),
            kind: kind_of(&defined),
            line_start,
            line_end,
        }
    }
}

fn kind_of(definition: &Definition) -> SymbolKind {
    match definition.kind {
        kind if kind.is_callable() => SymbolKind::Function,
        kind if kind.has_members() => SymbolKind::Class,
        _ => SymbolKind::Constant,
    }
}
