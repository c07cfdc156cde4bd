//! Chooses what a review of a change, or of named files, reads: the functions concerned, their
//! entry points and their guards.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::RangeInclusive;

use lurcher_base::{FileId, Language};

use super::cheap::{self, Sinks};
use super::entry::{Entry, Pass};
use crate::code::markup::is_component;
use crate::code::{Block, BlockId, Code, distinct};

/// Enough to show how a function is reached.
const MOST_WAYS_IN: usize = 2;

/// Lines shown on each side of an edit outside any function.
const AROUND: u32 = 4;

/// The part of a project that a review is about.
pub struct Focus {
    pub lines: BTreeMap<FileId, Vec<RangeInclusive<u32>>>,
    /// Otherwise the files were named.
    pub is_change: bool,
}

/// `files` are all that belong to a surface, in order.
pub(super) fn entries<'a>(
    code: &Code<'a>,
    focus: &Focus,
    files: &[FileId],
    sinks: &Sinks,
) -> Vec<Entry<'a>> {
    let (callers, mut entries) = (std::cell::LazyCell::new(|| callers(code, files)), Vec::new());
    for (&file, lines) in focus.lines.iter().filter(|it| files.binary_search(it.0).is_ok()) {
        let touched = distinct(lines.iter().flat_map(|lines| code.blocks_in(file, lines)));
        let view = code.view(file);
        let is_drawn = is_component(view) && !code.has_handlers(file);
        if focus.is_change && is_drawn {
            let windows = cheap::windows(code, file, sinks, false, |it| touched.contains(&it));
            entries.extend(windows.into_iter().map(|it| Entry::new(code, Pass::Behind, vec![it])));
            continue;
        }
        for pieces in touched.chunk_by(|a, b| a.is_function && a.definition == b.definition) {
            let mut blocks =
                distinct(pieces.iter().flat_map(|it| code.around(&view.path, it.start)));
            if !pieces[0].is_function {
                let is_near = |line: u32| {
                    lines.iter().any(|it| *it.start() <= line + AROUND && line <= it.end() + AROUND)
                };
                blocks = vec![pieces[0].narrowed(is_near)];
            }
            if blocks.iter().all(|block| block.shown.is_empty()) {
                continue;
            }
            let mut entry = Entry::new(code, Pass::EntryPoints, blocks);
            let own: Vec<_> = code.routes_at(pieces[0]).collect();
            if !own.is_empty() {
                entry.add_routes(code, own);
            } else if view.language.is_some_and(|it| it != Language::Template) {
                add_ways_in(code, &callers, &mut entry);
            }
            entries.push(entry);
        }
    }
    entries
}

/// For the first block of each definition that a handler reaches, the blocks that name it.
fn callers<'a>(code: &Code<'a>, files: &[FileId]) -> HashMap<BlockId, Vec<Block<'a>>> {
    let routes = files.iter().flat_map(|&file| code.handlers_of(file));
    let mut waiting: Vec<_> = routes.flat_map(|it| code.handler(it.1[0])).cloned().collect();
    let mut met: HashSet<_> = waiting.iter().map(Block::id).collect();
    let mut callers: HashMap<_, Vec<_>> = HashMap::new();
    while let Some(block) = waiting.pop() {
        for named in code.named(&block).iter() {
            callers.entry(named.blocks[0].id()).or_default().push(block.clone());
            waiting.extend(named.blocks.iter().filter(|it| met.insert(it.id())).cloned());
        }
    }
    callers.values_mut().for_each(|blocks| blocks.sort_by_key(Block::id));
    callers
}

/// Adds the nearest routes that reach an entry, with the code between them and it.
fn add_ways_in<'a>(
    code: &Code<'a>,
    callers: &HashMap<BlockId, Vec<Block<'a>>>,
    entry: &mut Entry<'a>,
) {
    let first_of = |block: &Block| code.whole(block)[0].id();
    let mut waiting = VecDeque::from([(first_of(&entry.blocks[0]), Vec::new())]);
    let (mut met, mut ways) = (HashSet::new(), 0);
    while let Some((callee, way)) = waiting.pop_front() {
        for caller in callers.get(&callee).into_iter().flatten() {
            if ways == MOST_WAYS_IN || !met.insert(first_of(caller)) {
                continue;
            }
            let way = [vec![code.around(&caller.file.path, caller.start)], way.clone()].concat();
            let routes: Vec<_> = code.routes_at(caller).collect();
            if routes.is_empty() {
                waiting.push_back((first_of(caller), way));
            } else {
                ways += 1;
                entry.guards.extend(way);
                entry.add_routes(code, routes);
            }
        }
    }
}
