//! The code of routes: their handlers, and the bodies of their guards.

use std::ops::RangeInclusive;

use lurcher_base::{FileId, Guard, Route, Span};
use lurcher_browse::{Symbol, SymbolKind};
use lurcher_ir::{Argument, ExprKind, Function, FunctionKind, Module, Node, walk};

use super::{Block, Code, bytes_of};

/// A longer definition around a guard is the set-up that applies it, and not the guard.
const MOST_GUARD_BYTES: usize = 4_000;

impl<'a> Code<'a> {
    /// Each handler's line with its routes, in order.
    pub fn handlers_in(
        &self,
        file: FileId,
        lines: RangeInclusive<u32>,
    ) -> impl Iterator<Item = (u32, &[&'a Route])> {
        let inside = self.handlers.range((file, *lines.start())..=(file, *lines.end()));
        inside.map(|(&(_, line), routes)| (line, routes.as_slice()))
    }

    pub fn handlers_of(&self, file: FileId) -> impl Iterator<Item = (u32, &[&'a Route])> {
        self.handlers_in(file, 0..=u32::MAX)
    }

    pub fn has_handlers(&self, file: FileId) -> bool {
        self.handlers_of(file).next().is_some()
    }

    /// The routes whose handler is the function that holds a block.
    pub fn routes_at(&self, block: &Block) -> impl Iterator<Item = &'a Route> {
        let first = if block.is_function { block.definition } else { block.start };
        self.handlers_in(block.file_id, first..=block.end).flat_map(|it| it.1).copied()
    }

    /// Several services may each have one.
    pub fn routes_labelled(&self, label: &str) -> &[&'a Route] {
        self.routes_by_label.get(label).map_or(&[], Vec::as_slice)
    }

    pub fn handler(&self, route: &Route) -> &[Block<'a>] {
        self.block_at(&route.file, route.line).map_or(&[], |block| self.definition_at(block))
    }

    /// The code at a guard's line, then each definition that the line names. A class comes with its
    /// methods, since they hold the check.
    pub fn guard(&self, guard: &Guard) -> Vec<Vec<Block<'a>>> {
        let block = self.block_at(&guard.file, guard.line);
        let Some(block) = block.filter(|it| it.file.left_out.is_none()) else { return Vec::new() };
        let own = self.definition_at(block);
        let is_definition = block.is_function || own.len() > 1;
        let own = match is_definition && bytes_of(own) <= MOST_GUARD_BYTES {
            true => own.to_vec(),
            false if own.len() > 1 && !block.is_function => own.to_vec(),
            false => vec![block.window(&[guard.line], (4, 8))],
        };
        // A class may list its guards in a field.
        let fields = self.class_around(block).iter().filter(|it| !it.is_function && *it != block);
        let named: Vec<_> = fields.chain([block]).map(|it| self.named(it)).collect();
        let named = named.iter().flat_map(|named| named.iter());
        let named =
            named.filter(|it| !it.is_guess && (it.line == guard.line || it.name == guard.name));
        let bodies = named.map(|it| match it.kind {
            SymbolKind::Class => self.definition_at(&it.blocks[0]).to_vec(),
            _ => it.blocks.clone(),
        });
        std::iter::once(own).chain(bodies).collect()
    }

    /// The closures that handle routes, each with the call that registers it, which names its guards
    /// and its schema. Outlines list only what has a name.
    pub(super) fn unnamed_handlers(
        &self,
        file: FileId,
        handlers: &[u32],
        named: &[Symbol],
    ) -> Vec<Symbol> {
        let (text, module) = (&self.original[file], self.module(file));
        let mut earlier_end = 0;
        let closure = |&line: &u32| {
            let functions = module?.functions.iter().filter(|it| {
                it.kind != FunctionKind::Initializer && text.line_of(it.name_span.start) == line
            });
            let function = functions.max_by_key(|it| it.span.end)?;
            let line_end = text.line_of(function.span.end.saturating_sub(1));
            // One chain of calls may register several handlers.
            let free = std::mem::replace(&mut earlier_end, line_end) + 1;
            let call = call_given(module?, function).map(|span| text.line_of(span.start));
            let line_start = call.map_or(line, |first| first.max(free).min(line));
            let is_named = named.iter().any(|it| {
                it.kind == SymbolKind::Function && it.line_start <= line && it.line_end == line_end
            });
            let (name, kind) = (String::new(), SymbolKind::Function);
            (!is_named).then_some(Symbol { name, kind, line_start, line_end })
        };
        handlers.iter().filter_map(closure).collect()
    }
}

/// The call that has a closure for an argument.
fn call_given(module: &Module, closure: &Function) -> Option<Span> {
    let is_closure = |argument: &Argument| {
        let value = argument.value();
        matches!(value.kind, ExprKind::Closure(_)) && value.span.end == closure.span.end
    };
    let mut found = None;
    walk(&module[closure.parent?].body, &mut |node| {
        if let Node::Expr(expr) = node
            && let ExprKind::Call(call) = &expr.kind
            && call.arguments.iter().any(is_closure)
        {
            found = Some(expr.span);
        }
    });
    found
}
