//! Records which parts of the world the running function reads, and so depends on.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use lurcher_base::Name;

use crate::value::{ClassRef, FuncRef, Key, ObjectId, hash_of};

/// Something that code can read and that an edit or another request can change. Functions read
/// thousands, so it is one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(u64);

const NO_OBJECT: u64 = 1 << 63;

impl Slot {
    pub const SETTINGS: Self = Self(NO_OBJECT);
    /// What set-up has done to routers, and which handlers it has given them.
    pub const ROUTERS: Self = Self(NO_OBJECT | 1);

    pub fn object(id: ObjectId) -> Self {
        Self(id.0.into())
    }

    /// Where a name is defined, and whether any code assigns or calls it.
    pub fn name(name: Name) -> Self {
        Self(name.precomputed_hash() | NO_OBJECT)
    }

    pub fn field(id: ObjectId, key: Key) -> Self {
        Self(hash_of((id, key)) | NO_OBJECT)
    }

    /// What a class declares, and which object stands for it.
    pub fn class(class: ClassRef) -> Self {
        Self(hash_of(("class", class)) | NO_OBJECT)
    }

    pub fn subclasses(class: ObjectId) -> Self {
        Self(hash_of(("subclasses", class)) | NO_OBJECT)
    }

    /// The text of a function that is read and not run.
    pub fn function(function: FuncRef) -> Self {
        Self(hash_of(("function", function)) | NO_OBJECT)
    }
}

/// What one run has read.
#[derive(Default)]
pub struct ReadSet {
    /// Sorted, with no repeats.
    pub slots: Box<[Slot]>,
    /// What the remembered look-ups that it used had read.
    pub of_memos: Box<[Arc<[Slot]>]>,
}

impl ReadSet {
    pub fn all(&self) -> impl Iterator<Item = &Slot> {
        self.slots.iter().chain(self.of_memos.iter().flat_map(|slots| &slots[..]))
    }
}

/// The result of a look-up, kept with what that read. Whoever uses it has read the same.
#[derive(Clone)]
pub struct Memo<T> {
    value: T,
    reads: Arc<[Slot]>,
}

impl<T: Clone> Memo<T> {
    pub fn new(value: T, reads: &ReadSet) -> Self {
        Self { value, reads: reads.all().copied().collect() }
    }

    pub fn get(&self, reads: &Reads) -> T {
        if !self.reads.is_empty() && reads.is_news(hash_of(self.reads.as_ptr().addr())) {
            reads.memos.borrow_mut().push(self.reads.clone());
        }
        self.value.clone()
    }
}

const RECENT: usize = 512;

pub struct Reads {
    /// For each object, the last reader that listed it. This spares the list all but a few repeats.
    last_readers: Vec<Cell<u32>>,
    /// The same for all else, by hash.
    recent: Box<[Cell<(u64, u32)>; RECENT]>,
    reader: u32,
    readers: u32,
    listed: RefCell<Vec<Slot>>,
    memos: RefCell<Vec<Arc<[Slot]>>>,
}

impl Default for Reads {
    fn default() -> Self {
        let (last_readers, reader, readers, listed, memos) = Default::default();
        let recent = Box::new([const { Cell::new((0, 0)) }; RECENT]);
        Self { last_readers, recent, reader, readers, listed, memos }
    }
}

/// What a caller had read when it made a call.
pub struct EarlierReads {
    reader: u32,
    slots: usize,
    memos: usize,
}

impl Reads {
    /// Nothing is recorded of later objects, and so none during set-up.
    pub fn cover(&mut self, objects: u32) {
        self.last_readers.resize(objects as usize, Cell::new(0));
    }

    #[inline]
    pub fn note_object(&self, id: ObjectId) {
        let last = self.last_readers.get(id.0 as usize);
        if last.is_some_and(|last| last.replace(self.reader) != self.reader) {
            self.listed.borrow_mut().push(Slot::object(id));
        }
    }

    #[inline]
    pub fn note(&self, slot: Slot) {
        if self.is_news(slot.0) {
            self.listed.borrow_mut().push(slot);
        }
    }

    fn is_news(&self, hash: u64) -> bool {
        self.recent[hash as usize % RECENT].replace((hash, self.reader)) != (hash, self.reader)
    }

    pub fn begin(&mut self) -> EarlierReads {
        self.readers += 1;
        EarlierReads {
            reader: std::mem::replace(&mut self.reader, self.readers),
            slots: self.listed.get_mut().len(),
            memos: self.memos.get_mut().len(),
        }
    }

    /// What was read since `begin`.
    pub fn end(&mut self, earlier: EarlierReads) -> ReadSet {
        self.reader = earlier.reader;
        let mut slots = self.listed.get_mut().split_off(earlier.slots);
        slots.sort_unstable();
        slots.dedup();
        ReadSet {
            slots: slots.into(),
            of_memos: self.memos.get_mut().split_off(earlier.memos).into(),
        }
    }
}
