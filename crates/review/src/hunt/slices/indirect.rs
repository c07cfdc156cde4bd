//! Adds the code that serves callers though no call from a known handler leads to it.

use std::collections::{HashMap, HashSet};

use lurcher_base::{FileId, Gap, Name};
use lurcher_browse::SymbolKind;

use super::{MOST_STEPS, Slices, Step};
use crate::code::{Block, Named};
use crate::hunt::entry::{Entry, Pass};

/// Among this many paths, a function that is called beside one makes its handler.
const LEAST_PATHS_OF_A_TABLE: usize = 3;

/// Code on which there is only a suspicion is read with its callees, and no further.
const SUSPECTED: usize = MOST_STEPS - 1;

impl<'a> Slices<'_, 'a> {
    fn start_behind(&mut self, block: &Block, depth: usize) {
        let blocks = self.claim_near(self.code.whole(block));
        if !blocks.is_empty() {
            self.start_at(Entry::new(self.code, Pass::Behind, blocks), depth);
        }
    }

    /// A function, class or module that is handed over beside a path handles it, whatever the route table
    /// says. It may give a dispatcher as the handler of them all, and then shows no gap.
    pub(super) fn add_registered(&mut self, served: &[FileId]) {
        let code = self.code;
        for &file in served {
            let names = code.shape(file).names_by_paths().iter();
            for &module in names.flat_map(|(_, name)| code.module_named(file, name)) {
                if !code.has_handlers(module) && served.binary_search(&module).is_ok() {
                    self.take_file(module, Pass::EntryPoints);
                }
            }
        }
        for block in served.iter().flat_map(|&file| code.blocks(file)) {
            let paths = code.shape(block.file_id).paths(block);
            let is_handed_over = |it: &&Named| {
                let is_sure =
                    if it.is_call { paths.len() >= LEAST_PATHS_OF_A_TABLE } else { !it.is_guess };
                is_sure && it.kind != SymbolKind::Constant && paths.contains(&it.line)
            };
            for named in code.named(block).iter().filter(is_handed_over) {
                let whole = code.definition_at(&named.blocks[0]);
                let is_known = whole.iter().any(|it| code.routes_at(it).next().is_some());
                if is_known || !self.leads_on(block, named) {
                    continue;
                }
                let blocks = self.claim_near(whole);
                if !blocks.is_empty()
                    && (named.kind == SymbolKind::Function || code.does_work(&blocks))
                {
                    let mut entry = Entry::new(code, Pass::EntryPoints, blocks);
                    entry.guards.push(vec![block.narrowed(|line| line == named.line)]);
                    self.start_at(entry, 0);
                }
            }
        }
        self.follow();
    }

    /// Code that registers a handler says who may call it, and so may the middleware that it names.
    pub(super) fn add_set_up(&mut self, served: &[FileId]) {
        let code = self.code;
        let is_handler = |named: &Named| {
            let (first, last) = (&named.blocks[0], &named.blocks[named.blocks.len() - 1]);
            let class = code.class_around(first).last().filter(|_| named.kind == SymbolKind::Class);
            let lines = first.start..=class.unwrap_or(last).end;
            !named.is_guess && code.handlers_in(first.file_id, lines).next().is_some()
        };
        for &file in served {
            let has_handlers = code.has_handlers(file);
            for block in code.blocks(file) {
                if !self.reached.contains(&block.id())
                    && code.shape(file).does_work(block)
                    && (has_handlers && !block.is_function
                        || code.named(block).iter().any(is_handler))
                {
                    self.start_behind(block, 0);
                }
            }
        }
        // Set-up starts everything, and most of that serves no caller. A function that it passes
        // on runs later, so only that is followed further.
        for Step { blocks, origin, .. } in std::mem::take(&mut self.waiting) {
            for block in &blocks {
                for named in code.named(block).iter() {
                    let runs_later = named.kind == SymbolKind::Function && !named.is_call;
                    if self.leads_on(block, named) {
                        self.reach(
                            &named.blocks,
                            origin,
                            if runs_later { SUSPECTED } else { MOST_STEPS },
                        );
                    }
                }
            }
        }
        self.waiting.retain(|step| step.depth < MOST_STEPS);
        self.follow();
    }

    /// A method that nothing names, of a class that is reached, is called by a framework. So is a
    /// function that nothing calls, if it is decorated or takes a type which is read: a registry, a
    /// bus or a table of plug-ins finds it.
    pub(super) fn add_callbacks(&mut self, served: &[FileId]) {
        let code = self.code;
        let blocks = || served.iter().flat_map(|&file| code.blocks(file));
        let (mut named_ones, mut called, mut types, mut read_types): (
            HashSet<_>,
            HashSet<_>,
            HashSet<_>,
            HashSet<_>,
        ) = Default::default();
        for block in blocks() {
            for named in code.named(block).iter() {
                let (first, name) = (&named.blocks[0], Name::from(&named.name));
                called.extend(named.is_call.then(|| first.id()));
                named_ones.extend((!named.is_guess).then(|| first.id()));
                if named.kind == SymbolKind::Class && !named.is_guess {
                    let is_reached = self.reached.contains(&block.id());
                    types.extend(is_reached.then(|| (first.file.folder(), name)));
                    read_types.extend(self.is_read(block).then_some(name));
                }
            }
        }
        let depth_of = |block: &Block<'a>| {
            let (whole, shape) = (code.whole(block), code.shape(block.file_id));
            let class = code.class_around(block).first();
            let is_member = class.is_some_and(|heading| self.reached.contains(&heading.id()))
                || shape
                    .receiver(block)
                    .is_some_and(|it| types.contains(&(block.file.folder(), it)));
            if !block.is_function || !code.does_work(whole) {
                None
            } else if is_member && !named_ones.contains(&whole[0].id()) {
                (!self.reached.contains(&block.id())).then_some(0)
            } else {
                let takes_one =
                    shape.parameter_types(block).iter().any(|it| read_types.contains(it));
                let is_decorated = class.is_none()
                    && block.file.line(block.definition).trim_start().starts_with('@');
                ((takes_one || is_decorated) && !called.contains(&whole[0].id()))
                    .then_some(SUSPECTED)
            }
        };
        let mut callbacks: Vec<_> = blocks().filter_map(|it| Some((depth_of(it)?, it))).collect();
        callbacks.sort_by_key(|(depth, _)| *depth);
        let slices = self.entries.iter().enumerate().filter(|it| it.1.pass == Pass::EntryPoints);
        let holders: HashMap<_, _> =
            slices.flat_map(|(at, it)| it.blocks.iter().map(move |it| (it.id(), at))).collect();
        for (depth, block) in callbacks {
            // A form's or a mixin's methods decide for the handler that names it.
            match code.class_around(block).first().and_then(|heading| holders.get(&heading.id())) {
                Some(&origin) if depth == 0 => self.reach(code.whole(block), origin, 1),
                _ => self.start_behind(block, depth),
            }
        }
        self.follow();
    }

    /// Where the engine stopped following input, it has seen no sink to show a window of.
    pub(super) fn add_unfollowed(&mut self, served: &[FileId], gaps: &[Gap]) {
        let code = self.code;
        for block in gaps.iter().filter_map(|gap| code.block_at(gap.file.as_ref()?, gap.line?)) {
            if block.is_function && served.binary_search(&block.file_id).is_ok() {
                self.start_behind(block, SUSPECTED);
            }
        }
        self.follow();
    }
}
