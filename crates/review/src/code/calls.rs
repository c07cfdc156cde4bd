//! What a block calls or names.

use std::collections::HashSet;
use std::rc::Rc;

use lurcher_base::FileId;
use lurcher_browse::{Link, SymbolKind};

use super::{Block, Code, bytes_of};

/// A definition that a block names.
pub(crate) struct Named<'a> {
    /// Where it is named.
    pub line: u32,
    pub name: String,
    pub kind: SymbolKind,
    /// Only its name speaks for it.
    pub is_guess: bool,
    /// Otherwise it is passed on, or used as a type or a value.
    pub is_call: bool,
    /// At least one. The functions inside it are left out: they count when they are named.
    pub blocks: Vec<Block<'a>>,
}

impl<'a> Code<'a> {
    /// In order, and only in the project's own code.
    pub fn named(&self, block: &Block<'a>) -> Rc<[Named<'a>]> {
        let mut known = self.named.borrow_mut();
        let find = || {
            let links = self.links.borrow_mut().from_lines(block.file_id, block.start, block.end);
            links.into_iter().filter_map(|link| self.followed(block, link)).collect()
        };
        known.entry(block.id()).or_insert_with(find).clone()
    }

    fn followed(&self, from: &Block, link: Link) -> Option<Named<'a>> {
        let Link { line, file, symbol, is_guess, is_call } = link;
        let lines = symbol.line_start..=symbol.line_end.max(symbol.line_start);
        // A decorator calls every handler that it wraps, and would tie each of them to all the
        // others.
        let name = symbol.name.rsplit('.').next().unwrap_or_default();
        let is_wrapped = self.handlers_in(file, lines.clone()).next().is_some()
            && !from.file.line(line).contains(name);
        if is_wrapped || self.original[file].left_out.is_some() {
            return None;
        }
        let is_inner = |block: &Block| block.is_function && block.definition > symbol.line_start;
        let blocks = self.blocks_in(file, &lines).iter().filter(|block| !is_inner(block));
        let blocks: Vec<_> = blocks.cloned().collect();
        (!blocks.is_empty()).then_some(Named {
            line,
            name: symbol.name,
            kind: symbol.kind,
            is_guess,
            is_call,
            blocks,
        })
    }

    /// The project's files that a name in a file stands for, if it imports them whole.
    pub fn module_named(&self, file: FileId, name: &str) -> &'a [FileId] {
        self.links.borrow().module_named(file, name)
    }

    pub fn does_work(&self, blocks: &[Block]) -> bool {
        blocks.iter().any(|block| self.shape(block.file_id).does_work(block))
    }

    /// Whether a callee may settle if its caller goes on: it is tested, it wraps the caller, or it
    /// compares values itself.
    pub fn decides(&self, caller: &Block, callee: &Named) -> bool {
        let has_decision = |block: &Block| !self.shape(block.file_id).decisions(block).is_empty();
        callee.kind != SymbolKind::Class
            && self.does_work(&callee.blocks)
            && (self.shape(caller.file_id).is_test(callee.line)
                || caller.is_heading(callee.line) && callee.kind == SymbolKind::Function
                || callee.blocks.iter().any(has_decision))
    }

    /// What some code calls or names, nearest first, as far as `depth` steps and `room` bytes
    /// allow.
    pub fn reached_from(
        &self,
        start: &[Block<'a>],
        depth: usize,
        mut room: usize,
    ) -> Vec<Block<'a>> {
        let mut all = start.to_vec();
        let mut known: HashSet<_> = start.iter().map(Block::id).collect();
        let mut frontier = 0..all.len();
        for _ in 0..depth {
            for index in frontier.clone() {
                for named in self.named(&all[index]).iter() {
                    let new = named.blocks.iter().filter(|block| !known.contains(&block.id()));
                    let new: Vec<_> = new.cloned().collect();
                    if let Some(left) = room.checked_sub(bytes_of(&new)) {
                        room = left;
                        known.extend(new.iter().map(Block::id));
                        all.extend(new);
                    }
                }
            }
            frontier = frontier.end..all.len();
        }
        all.split_off(start.len())
    }
}
