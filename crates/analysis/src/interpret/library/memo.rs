//! Remembers what the specs say about paths and names. It holds only pure results, so machines may
//! hand it on.

use std::cell::RefCell;
use std::sync::Arc;

use lurcher_base::{FileId, Name, Site};
use rustc_hash::FxHashMap;

use super::own_rules::Watched;
use crate::heap::{Memo, NameFilter, Reads};
use crate::interpret::Machine;
use crate::interpret::call::methods::Override;
use crate::interpret::lookup::classes::Lookup;
use crate::interpret::lookup::constants::Start;
use crate::interpret::lookup::types::Type;
use crate::patterns::PatternUse;
use crate::spec::{Family, Known, Word};
use crate::value::{ClassRef, FuncRef, ObjectId, Proof, Status, Value};

/// Longer paths are chains that no spec follows; they keep only their start and their last name.
const MAX_PATH: usize = 160;

/// A name by its address. Its own hash lies beside its text, which is seldom in the processor's
/// cache. Addresses differ from run to run, so no table that is keyed by them may be iterated.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Address(usize);

fn at(name: Name) -> Address {
    Address(name.as_char_ptr().addr())
}

/// What each grants, its name and its place.
type Guards = Vec<(Status, Name, Site)>;
/// A class, the method that is sought below it, and whether subtyping is structural.
type Dispatch = (ObjectId, Name, Lookup, bool);

/// A name, and the file and class in which it is written.
type Spelling = (FileId, Option<lurcher_ir::ClassId>, Name);

#[derive(Default)]
pub struct Lookups<'a> {
    known: FxHashMap<(Family, Address), Arc<Known<'a>>>,
    /// Shared by the many paths that no spec names.
    nothing: Arc<Known<'a>>,
    subtypes: RefCell<FxHashMap<(Family, Address, Address), bool>>,
    words: FxHashMap<(Word, Address), bool>,
    /// A member's path, and whether specs say what it does.
    members: FxHashMap<(Family, Address, Address), (Name, bool)>,
    suffixed: FxHashMap<(Address, Address), Name>,
    sourced_parameters: FxHashMap<(Family, Address), bool>,
    pub(in crate::interpret) patterns: FxHashMap<(Arc<str>, PatternUse), Proof>,
    /// The rights that a condition tests before it refuses, by its address.
    pub(in crate::interpret) refusals: FxHashMap<usize, Option<Name>>,
    /// Keyed by the address of a `TypeRef`.
    pub(in crate::interpret) types: FxHashMap<(Family, usize), Memo<Type>>,
    pub(in crate::interpret) builtins: FxHashMap<(FileId, Family, Name), Value>,
    pub(in crate::interpret) qualified: FxHashMap<(FileId, Name), Memo<Value>>,
    pub(in crate::interpret) constants: FxHashMap<Spelling, Memo<Start>>,
    pub(in crate::interpret) project_paths: FxHashMap<FuncRef, Option<Name>>,
    pub(super) watched_functions: FxHashMap<FuncRef, Watched<'a>>,
    pub(super) watched_around: FxHashMap<FuncRef, Watched<'a>>,
    pub(super) watched_members: FxHashMap<(ClassRef, Name), Watched<'a>>,
    pub(in crate::interpret) implementations: FxHashMap<ObjectId, Memo<Arc<[ObjectId]>>>,
    pub(in crate::interpret) overrides: FxHashMap<Dispatch, Memo<Arc<[Override]>>>,
    /// The guards that a function's annotations stand for.
    pub(in crate::interpret) annotated: FxHashMap<FuncRef, Memo<Guards>>,
    /// Kept only to spare making them again.
    pub(in crate::interpret) of_heap: Option<(Reads, NameFilter)>,
}

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn known(&mut self, path: Name) -> Arc<Known<'a>> {
        let (specs, family, Lookups { known, nothing, .. }) =
            (self.program.specs, self.family(), &mut self.lookups);
        let look_up = || {
            Some(specs.known(family, &path))
                .filter(|it| it.is_mentioned)
                .map_or(nothing.clone(), Arc::new)
        };
        known.entry((family, at(path))).or_insert_with(look_up).clone()
    }

    pub(in crate::interpret) fn member_path(&mut self, base: Name, name: Name) -> Name {
        self.member(base, name).0
    }

    /// A member's path, if specs say what it does.
    pub(in crate::interpret) fn described_member(
        &mut self,
        base: Name,
        name: Name,
    ) -> Option<Name> {
        let (path, has_behaviour) = self.member(base, name);
        has_behaviour.then_some(path)
    }

    fn member(&mut self, base: Name, name: Name) -> (Name, bool) {
        let key = (self.family(), at(base), at(name));
        self.lookups.members.get(&key).copied().unwrap_or_else(|| {
            let (stem, call) = match self.known(base).returns {
                Some(ty) => (ty, "()."),
                None if base.len() > MAX_PATH => (name!("?"), "()."),
                None => (base, "."),
            };
            let path = [&stem, call, &name].concat().as_str().into();
            let member = (path, self.known(path).has_behaviour());
            self.lookups.members.insert(key, member);
            member
        })
    }

    pub(in crate::interpret) fn suffixed(&mut self, name: Name, suffix: Name) -> Name {
        let join = || [name.as_str(), &suffix].concat().as_str().into();
        *self.lookups.suffixed.entry((at(name), at(suffix))).or_insert_with(join)
    }

    pub(in crate::interpret) fn is_a(&self, path: Name, types: &[Name]) -> bool {
        let (specs, family, mut subtypes) =
            (self.program.specs, self.family(), self.lookups.subtypes.borrow_mut());
        let mut is_a = |ty| {
            *subtypes
                .entry((family, at(path), at(ty)))
                .or_insert_with(|| specs.is_a(family, &path, &ty))
        };
        types.iter().any(|&ty| is_a(ty))
    }

    /// Whether a spec gives a source to parameters of this name, in some function or in all.
    pub(in crate::interpret) fn may_be_sourced(&mut self, name: Name) -> bool {
        let (specs, family) = (self.program.specs, self.family());
        *self.lookups.sourced_parameters.entry((family, at(name))).or_insert_with(|| {
            let own = specs.sourced_parameters.iter().filter(|(own, _)| own.covers(family));
            own.flat_map(|(_, spec)| &spec.name).any(|pattern| pattern.matches(&name))
        })
    }

    pub(in crate::interpret) fn suggests(&mut self, word: Word, name: Name) -> bool {
        let specs = self.program.specs;
        *self.lookups.words.entry((word, at(name))).or_insert_with(|| specs.suggests(word, &name))
    }
}
