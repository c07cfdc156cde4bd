//! Remembers what the specs say about paths and names. It holds only pure results, so machines may hand it on.

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use lurcher_base::Name;
use rustc_hash::FxHashMap;

use super::Machine;
use super::guards::PatternUse;
use crate::spec::{Family, Known, RuleSet, Word};

#[derive(Default)]
pub struct Lexicon<'a> {
    known: FxHashMap<(Family, Name), Arc<Known<'a>>>,
    subtypes: RefCell<FxHashMap<(Family, Name, Name), bool>>,
    words: FxHashMap<(Word, Name), bool>,
    pub(super) paths: FxHashMap<(Family, Name, Name), Name>,
    pub(super) suffixed: FxHashMap<(Name, &'static str), Name>,
    pub(super) patterns: FxHashMap<(Arc<str>, PatternUse), RuleSet>,
}

/// The lexicons that no machine is using.
pub type Shelf<'a> = Mutex<Vec<Lexicon<'a>>>;

impl<'a> Machine<'a> {
    pub(super) fn known(&mut self, path: Name) -> Arc<Known<'a>> {
        let (specs, family) = (self.program.specs, self.family());
        self.lexicon.known.entry((family, path)).or_insert_with(|| Arc::new(specs.known(family, &path))).clone()
    }

    pub(super) fn is_a(&self, path: Name, types: &[Name]) -> bool {
        let (specs, family, mut subtypes) = (self.program.specs, self.family(), self.lexicon.subtypes.borrow_mut());
        types.iter().any(|&ty| *subtypes.entry((family, path, ty)).or_insert_with(|| specs.is_a(family, &path, &ty)))
    }

    pub(super) fn suggests(&mut self, word: Word, name: Name) -> bool {
        let specs = self.program.specs;
        *self.lexicon.words.entry((word, name)).or_insert_with(|| specs.suggests(word, &name))
    }
}
