//! Chooses what a review of the whole project reads, by following calls out from the entry points.
//!
//! Invariant: a block is in at most one entry. It goes to the nearest handler that reaches it, so
//! an edit moves few blocks between entries.

mod indirect;

use std::collections::{HashMap, HashSet, VecDeque};

use lurcher_base::{FileId, Language, Support};

use super::cheap::{self, Sinks};
use super::entry::{Entry, Pass};
use crate::Project;
use crate::code::markup::is_component;
use crate::code::{Block, BlockId, Code, Named, bytes_of};

/// How far, and how much of, what a handler calls is read with it. The rest is read by file.
const NEAR: (usize, usize) = (2, 4_000);

/// With no more routes than this, every handler is read early however much comes with it.
const FEW_ROUTES: usize = 100;
const NEAR_AMONG_FEW: (usize, usize) = (MOST_STEPS, 12_000);

/// A handler, a service and a store decide what a caller may do. Code further down is mostly
/// general helpers, where the engine's sinks are the likelier flaws, so it gets the cheap pass.
const MOST_STEPS: usize = 3;

/// Constants and lists of fields matter to a handler that names them, if they are short.
const MOST_DATA_BYTES: usize = 1_200;

/// Code whose names are still to be followed.
struct Step<'a> {
    blocks: Vec<Block<'a>>,
    /// The entry that it was reached from.
    origin: usize,
    depth: usize,
}

pub(super) struct Slices<'c, 'a> {
    code: &'c Code<'a>,
    pub entries: Vec<Entry<'a>>,
    /// Shown or not.
    pub reached: HashSet<BlockId>,
    /// The files that may be read, each with the root folder of its service.
    services: HashMap<FileId, &'a str>,
    /// Reached in more than `MOST_STEPS`.
    far: HashSet<BlockId>,
    waiting: VecDeque<Step<'a>>,
}

impl<'c, 'a> Slices<'c, 'a> {
    /// `files` are all that belong to a surface, in order.
    pub fn cut(
        code: &'c Code<'a>,
        project: &Project,
        files: &[FileId],
        sinks: &Sinks,
        is_thorough: bool,
    ) -> Self {
        let (entries, reached, far, waiting) = Default::default();
        let services = files.iter().map(|&it| (it, code.service_of(&code.original[it].path)));
        let mut slices =
            Self { code, entries, reached, far, services: services.collect(), waiting };
        slices.start_at_handlers(files);
        for file in unmapped(code, project, files) {
            slices.take_file(file, Pass::EntryPoints);
        }
        slices.follow();
        let served = slices.served(files);
        slices.add_registered(&served);
        slices.add_set_up(&served);
        slices.add_callbacks(&served);
        slices.add_unfollowed(&served, project.gaps);
        if is_thorough {
            slices.add_unshown(files);
            return slices;
        }
        for &file in files {
            let is_served = served.binary_search(&file).is_ok();
            let is_left = |block: &Block| !slices.is_read(block);
            let windows = cheap::windows(code, file, sinks, is_served, is_left);
            let entry = |block| Entry::new(code, Pass::Unreached, vec![block]);
            slices.entries.extend(windows.into_iter().map(entry));
        }
        slices
    }

    fn start_at_handlers(&mut self, files: &[FileId]) {
        let mut owners = HashMap::new();
        for &file in files {
            for (_, routes) in self.code.handlers_of(file) {
                let mut entry = Entry::of_routes(self.code, routes.to_vec());
                let Some(first) = entry.blocks.first().map(Block::id) else { continue };
                entry.blocks.retain(|block| self.reached.insert(block.id()));
                if let Some(&owner) = owners.get(&first) {
                    Entry::add_routes(&mut self.entries[owner], self.code, entry.routes);
                } else if !entry.blocks.is_empty() {
                    owners.extend(entry.blocks.iter().map(|it| (it.id(), self.entries.len())));
                    self.start_at(entry, 0);
                }
            }
        }
        for origin in 0..self.entries.len() {
            for guard in self.entries[origin].guards.clone() {
                let whole = guard.iter().map(|block| self.code.whole(block));
                whole.for_each(|blocks| self.reach(blocks, origin, 1));
            }
        }
    }

    fn start_at(&mut self, entry: Entry<'a>, depth: usize) {
        let (blocks, origin) = (entry.blocks.clone(), self.entries.len());
        self.waiting.push_back(Step { blocks, origin, depth });
        self.entries.push(entry);
    }

    /// Adds all of a file that is not yet reached.
    fn take_file(&mut self, file: FileId, pass: Pass) {
        for definition in self.code.blocks(file).chunk_by(|a, b| a.definition == b.definition) {
            let new = self.claim(definition);
            if new.iter().any(|block| !block.shown.is_empty()) {
                self.start_at(Entry::new(self.code, pass, new), 0);
            }
        }
    }

    /// Adds all that no entry has, including what was reached and passed over as plain data.
    fn add_unshown(&mut self, files: &[FileId]) {
        let blocks = self.entries.iter().flat_map(|entry| &entry.blocks);
        self.reached = blocks.map(Block::id).collect();
        files.iter().for_each(|&file| self.take_file(file, Pass::Unreached));
    }

    /// Those that nothing has reached before.
    fn claim(&mut self, blocks: &[Block<'a>]) -> Vec<Block<'a>> {
        let is_open = |block: &&Block| self.services.contains_key(&block.file_id);
        blocks.iter().filter(is_open).filter(|it| self.reached.insert(it.id())).cloned().collect()
    }

    /// Also those that were too far from what reached them before.
    fn claim_near(&mut self, blocks: &[Block<'a>]) -> Vec<Block<'a>> {
        for block in blocks.iter().filter(|block| self.far.remove(&block.id())) {
            self.reached.remove(&block.id());
        }
        self.claim(blocks)
    }

    fn is_read(&self, block: &Block) -> bool {
        self.reached.contains(&block.id()) && !self.far.contains(&block.id())
    }

    /// Breadth first, so that the nearest handler comes to each block first.
    fn follow(&mut self) {
        while let Some(Step { blocks, origin, depth }) = self.waiting.pop_front() {
            for block in &blocks {
                for named in self.code.named(block).iter() {
                    if self.leads_on(block, named) {
                        self.reach(&named.blocks, origin, depth + 1);
                    }
                }
            }
        }
    }

    /// What a page draws runs in the browser, and a name alone does not lead into another service.
    fn leads_on(&self, from: &Block, named: &Named) -> bool {
        let to = &named.blocks[0];
        (to.file_id == from.file_id || !is_component(to.file))
            && (!named.is_guess
                || self.services.get(&to.file_id) == self.services.get(&from.file_id))
    }

    fn reach(&mut self, blocks: &[Block<'a>], origin: usize, depth: usize) {
        let blocks = if depth <= MOST_STEPS { self.claim_near(blocks) } else { self.claim(blocks) };
        let Some(first) = blocks.first() else { return };
        let (bytes, from) = (bytes_of(&blocks), &mut self.entries[origin]);
        let is_slice = from.pass == Pass::EntryPoints && !from.routes.is_empty();
        let callees = &from.blocks[self.code.whole(&from.blocks[0]).len().min(from.blocks.len())..];
        let near =
            if self.code.browser.routes().len() <= FEW_ROUTES { NEAR_AMONG_FEW } else { NEAR };
        let is_near = is_slice && depth <= near.0 && bytes_of(callees) + bytes <= near.1;
        let does_work = self.code.does_work(&blocks);
        if is_near && (does_work || depth == 1 && !first.is_function && bytes <= MOST_DATA_BYTES) {
            from.blocks.extend(blocks.iter().cloned());
        } else if does_work && depth > MOST_STEPS {
            self.far.extend(blocks.iter().map(Block::id));
        } else if does_work {
            let routes = from.routes.iter().take(1).copied().collect();
            let blocks = self.working(&blocks);
            let mut entry = Entry::new(self.code, Pass::Behind, blocks);
            entry.routes = routes;
            self.entries.push(entry);
        }
        self.waiting.push_back(Step { blocks, origin, depth });
    }

    /// Of a class or a long table, the pieces that are more than data.
    fn working(&self, blocks: &[Block<'a>]) -> Vec<Block<'a>> {
        let is_kept = |(index, block): &(usize, &Block)| {
            *index == 0 || block.is_function || self.code.shape(block.file_id).does_work(block)
        };
        blocks.iter().enumerate().filter(is_kept).map(|(_, block)| block.clone()).collect()
    }

    /// The files of code that may run beside what is reached: in its service and language, and not
    /// in the browser.
    fn served(&self, files: &[FileId]) -> Vec<FileId> {
        let code = self.code;
        let mut samples: HashMap<_, FileId> = HashMap::new();
        for &(file, _) in &self.reached {
            samples.insert((self.services[&file], code.original[file].language), file);
        }
        let is_served = |id: &FileId| {
            let (file, service) = (&code.original[*id], self.services[id]);
            let is_beside = |(key, sample): (&(&str, _), &FileId)| {
                key.0 == service && code.original[*sample].is_related_to(file)
            };
            file.is_navigable() && !is_component(file) && samples.iter().any(is_beside)
        };
        files.iter().copied().filter(is_served).collect()
    }
}

/// The files that are read in full, since nothing says which of their code a caller reaches: those
/// behind a gap in the route table, and those in a language that the engine does not analyse. In a
/// project with no sign of an entry point, that is all of it.
fn unmapped(code: &Code, project: &Project, files: &[FileId]) -> Vec<FileId> {
    let knows_nothing = code.browser.routes().is_empty() && !project.is_unmapped.contains(&true);
    let is_unmapped = |id: &FileId| {
        let file = &code.original[*id];
        !is_component(file)
            && match file.language {
                Some(Language::Template) | None => knows_nothing,
                Some(language) => {
                    knows_nothing
                        || project.is_unmapped[id.index()]
                        || language.support() != Support::DataFlow
                }
            }
    };
    files.iter().copied().filter(is_unmapped).collect()
}
