//! The agents' view of the code, in blocks that can be inlined, hashed, and found again after lines
//! have moved.

mod block;
mod calls;
mod listing;
pub(crate) mod markup;
mod routes;
mod scope;
mod shape;

use std::cell::{OnceCell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::rc::Rc;
use std::sync::Arc;

use lurcher_base::{
    Candidate, FileId, Origin, Route, Snapshot, SourceFile, folders_up, is_service_marker,
};
use lurcher_browse::{Browser, Links, SymbolKind};
use lurcher_ir::Module;
use serde::{Deserialize, Serialize};

pub(crate) use block::{Block, BlockId, bytes_of};
pub(crate) use calls::Named;
pub(crate) use listing::{Caption, Listing};
use shape::Shape;

/// A line, by the block that holds it and its place among that block's lines of code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Anchor {
    file: String,
    block: String,
    offset: usize,
}

/// What is worked out about one file when it is first needed.
#[derive(Default)]
struct Derived<'a> {
    /// Its blocks, and the lines of each class, outer before inner.
    cut: OnceCell<(Vec<Block<'a>>, Vec<RangeInclusive<u32>>)>,
    shape: OnceCell<Shape>,
}

pub(crate) struct Code<'a> {
    pub browser: &'a Browser,
    /// With comments and secrets. Only its paths and sizes may reach a model.
    pub original: &'a Snapshot,
    modules: &'a [Option<Arc<Module>>],
    /// By `FileId`.
    derived: Vec<Derived<'a>>,
    links: RefCell<Links<'a>>,
    named: RefCell<HashMap<BlockId, Rc<[Named<'a>]>>>,
    /// By the file and line of their handler.
    handlers: BTreeMap<(FileId, u32), Vec<&'a Route>>,
    routes_by_label: HashMap<String, Vec<&'a Route>>,
    /// The folders that hold a manifest.
    service_roots: HashSet<&'a str>,
}

impl<'a> Code<'a> {
    pub fn new(
        browser: &'a Browser,
        original: &'a Snapshot,
        modules: &'a [Option<Arc<Module>>],
    ) -> Self {
        let (mut handlers, mut routes_by_label) = (BTreeMap::new(), HashMap::new());
        for route in browser.routes() {
            routes_by_label.entry(route.label()).or_insert_with(Vec::new).push(route);
            if let Some(file) = original.find(&route.file) {
                handlers.entry((file, route.line)).or_insert_with(Vec::new).push(route);
            }
        }
        let files = original.files().iter();
        let markers = files.filter(|file| is_service_marker(file.name()));
        Self {
            service_roots: markers.map(SourceFile::folder).collect(),
            browser,
            original,
            modules,
            derived: original.files().iter().map(|_| Derived::default()).collect(),
            links: RefCell::new(Links::new(browser)),
            named: RefCell::default(),
            handlers,
            routes_by_label,
        }
    }

    /// Takes a path as a model may write it.
    pub fn file(&self, path: &str) -> Result<&'a SourceFile, String> {
        let found = &self.original[self.browser.find_file(path)?];
        self.browser.file(&found.path).ok_or_else(|| format!("there is no file `{path}`"))
    }

    /// The root folder of the service that a file belongs to.
    pub fn service_of(&self, path: &str) -> &'a str {
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        folders_up(folder).find_map(|it| self.service_roots.get(it).copied()).unwrap_or_default()
    }

    /// A file as agents see it.
    pub fn view(&self, file: FileId) -> &'a SourceFile {
        self.browser.file(&self.original[file].path).expect("the browser has the same snapshot")
    }

    /// Every line of code in the file is in exactly one of them.
    pub fn blocks(&self, file: FileId) -> &[Block<'a>] {
        &self.cut(file).0
    }

    fn cut(&self, file: FileId) -> &(Vec<Block<'a>>, Vec<RangeInclusive<u32>>) {
        self.derived[file.index()].cut.get_or_init(|| {
            let mut symbols = self.browser.symbols(&self.original[file].path);
            let handlers: Vec<u32> = self.handlers_of(file).map(|it| it.0).collect();
            symbols.extend(self.unnamed_handlers(file, &handlers, &symbols));
            symbols.sort_by_key(|symbol| (symbol.line_start, Reverse(symbol.line_end)));
            let classes = symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Class);
            (
                block::split((file, self.view(file)), &symbols, &handlers),
                classes.map(|class| class.line_start..=class.line_end).collect(),
            )
        })
    }

    pub fn shape(&self, file: FileId) -> &Shape {
        let of_module = |module| Shape::of(&self.original[file], module);
        let shape = &self.derived[file.index()].shape;
        shape.get_or_init(|| self.module(file).map(of_module).unwrap_or_default())
    }

    fn module(&self, file: FileId) -> Option<&'a Module> {
        self.modules.get(file.index())?.as_deref()
    }

    /// The blocks that hold any of some lines.
    pub fn blocks_in(&self, file: FileId, lines: &RangeInclusive<u32>) -> &[Block<'a>] {
        let blocks = self.blocks(file);
        let from = &blocks[blocks.partition_point(|block| block.end < *lines.start())..];
        &from[..from.partition_point(|block| block.start <= *lines.end())]
    }

    pub fn block_at(&self, path: &str, line: u32) -> Option<&Block<'a>> {
        self.blocks_in(self.original.find(path)?, &(line..=line)).first()
    }

    /// All the pieces of a function, or else the block alone.
    pub fn whole(&self, block: &Block) -> &[Block<'a>] {
        if !block.is_function {
            return self.blocks_in(block.file_id, &(block.start..=block.start));
        }
        let from = self.blocks_in(block.file_id, &(block.definition..=u32::MAX));
        &from[..from.partition_point(|other| other.definition == block.definition)]
    }

    /// All the blocks of the innermost class that holds one.
    pub fn class_around(&self, block: &Block) -> &[Block<'a>] {
        let class = self.cut(block.file_id).1.iter().rfind(|class| class.contains(&block.start));
        class.map_or(&[], |class| self.blocks_in(block.file_id, class))
    }

    /// The whole function at a block, the whole class that it opens, or else the block alone.
    pub fn definition_at(&self, block: &Block) -> &[Block<'a>] {
        let class = self.class_around(block);
        if class.first() == Some(block) && !block.is_function { class } else { self.whole(block) }
    }

    /// The function around a line or, of a long one, its heading and the part near that line.
    /// Elsewhere, one block.
    pub fn around(&self, path: &str, line: u32) -> Vec<Block<'a>> {
        let Some(block) = self.block_at(path, line) else { return Vec::new() };
        let pieces = self.whole(block);
        let at = pieces.iter().position(|piece| piece == block).unwrap_or(0);
        let near = pieces.iter().enumerate().filter(|it| it.0 == 0 || it.0.abs_diff(at) <= 1);
        near.map(|(_, piece)| piece.clone()).collect()
    }

    pub fn anchor(&self, path: &str, line: u32) -> Option<Anchor> {
        let block = self.block_at(path, line)?;
        let offset = block.lines().take_while(|&other| other < line).count();
        Some(Anchor { file: block.file.path.clone(), block: block.digest.to_string(), offset })
    }

    /// Nothing, if the block has changed.
    pub fn resolve(&self, anchor: &Anchor) -> Option<(&'a SourceFile, u32)> {
        let blocks = self.blocks(self.original.find(&anchor.file)?);
        let block = blocks.iter().find(|block| *block.digest == anchor.block)?;
        Some((block.file, block.lines().nth(anchor.offset)?))
    }

    /// A candidate's title or message may quote its code, so whatever the view hides there is taken
    /// out of it too.
    pub fn scrub(&self, candidate: &Candidate, text: &str) -> String {
        const MOST_CHARACTERS: usize = 600;
        let mut text = one_line(&self.browser.mask(text));
        let steps =
            candidate.traces.iter().flat_map(|trace| &trace.steps).map(|step| &step.location);
        for place in steps.chain([&candidate.location]) {
            let Some((real, shown)) =
                self.original.get(&place.file).zip(self.browser.file(&place.file))
            else {
                continue;
            };
            for line in place.line..=place.end_line.max(place.line).min(real.line_count()) {
                for hidden in hidden_parts(real.line(line), shown.line(line)) {
                    text = without(&text, &one_line(hidden), candidate.origin == Origin::Engine);
                }
            }
        }
        text.chars().take(MOST_CHARACTERS).collect()
    }
}

/// A secret may be a plain word, such as `password`. To take it out of the engine's own sentences
/// would spoil them and give it away, so there it goes only from what they quote.
fn without(text: &str, hidden: &str, is_from_engine: bool) -> String {
    let is_plain = |word: &str| word.chars().all(char::is_alphabetic);
    if !is_from_engine || !is_plain(hidden) {
        return text.replace(hidden, "");
    }
    let from_word = |word: &str| match is_plain(
        word.trim_end_matches([' ', '.', ',']).trim_end_matches("'s"),
    ) {
        true => word.to_owned(),
        false => word.replace(hidden, ""),
    };
    let parts = text.split('`').enumerate().map(|(index, part)| {
        match index % 2 == 1 || part.contains('"') {
            true => part.replace(hidden, ""),
            false => part.split_inclusive(' ').map(from_word).collect(),
        }
    });
    parts.collect::<Vec<String>>().join("`")
}

/// The stretches of a line that the view has blanked or masked. It keeps every byte's offset.
fn hidden_parts<'t>(real: &'t str, shown: &str) -> impl Iterator<Item = &'t str> {
    let is_shown = |at: usize, letter: char| {
        !letter.is_whitespace() && shown.get(at..).is_some_and(|it| it.starts_with(letter))
    };
    let cuts = real.char_indices().filter(|&(at, letter)| is_shown(at, letter));
    let cuts: Vec<_> = cuts
        .map(|(at, letter)| (at, at + letter.len_utf8()))
        .chain([(real.len(), real.len())])
        .collect();
    let mut start = 0;
    let parts =
        cuts.into_iter().map(move |(end, next)| &real[std::mem::replace(&mut start, next)..end]);
    parts
        .map(|part| part.trim_matches(|letter: char| !letter.is_alphanumeric()))
        .filter(|part| part.len() > 3)
}

pub(crate) fn distinct<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for item in items {
        if !kept.contains(&item) {
            kept.push(item);
        }
    }
    kept
}

pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|letter: char| letter.is_whitespace() || letter.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use super::without;

    #[test]
    fn a_hidden_word_stays_only_in_the_engines_own_prose() {
        let text = "A password is in `f( password )` at /password/1.";
        assert_eq!(without(text, "password", true), "A password is in `f(  )` at //1.");
        assert_eq!(without(text, "password", false), "A  is in `f(  )` at //1.");
        assert_eq!(without("It is \"a password too\".", "password", true), "It is \"a  too\".");
        assert_eq!(without("It is hunter22.", "hunter22", true), "It is .");
    }
}
