//! The edge of a summarised call: the callee sees its caller's data only as numbered copies, made
//! when it first reads them. What it reads is logged, and that log is its summary's key.
//!
//! Invariant: a copy holds nothing that its encoding does not. Equal encodings therefore give equal
//! runs.

use std::cell::RefCell;
use std::sync::Arc;

use elsa::FrozenMap;
use lurcher_base::Name;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::crossing::Crossing;
use super::{Content, Heap, State};
use crate::value::{DataId, Label, LabelKind, Object, ObjectId, Trail, Value};

/// How much of its caller's data a callee is shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    Exact,
    /// Of instances, only what is essential; and not what callers have left in shared state, which
    /// the hand-over shows.
    Coarse,
    /// Nor constants, nor which of several inputs is which, nor the text around input, which makes
    /// that a guess.
    Outline,
}

/// What code can learn of the route that is being served.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    Protocol,
    Arguments,
    Method,
    Path,
    /// How the path declares this variable.
    Variable(Name),
    MayHaveAnyPath,
    IsInMiddleware,
    /// What decorators have stored on the handler under this name.
    HandlerMember(Name),
}

pub type Answer = SmallVec<[Value; 3]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Read {
    /// One of the caller's objects, or one of the world's that a caller has changed.
    Object(ObjectId),
    Route(Question),
}

/// What each number stands for in the caller.
#[derive(Default)]
pub struct Numbering {
    pub objects: Vec<(ObjectId, Content)>,
    pub data: Vec<DataId>,
    pub trails: Vec<Arc<Trail>>,
    pub names: Vec<Name>,
    /// A text or a part of an object was kept from the callee.
    pub is_blurred: bool,
}

/// One of the world's objects that some caller has changed.
#[derive(Clone, Copy)]
pub struct Changed {
    pub id: ObjectId,
    /// Even a coarse call is shown it.
    pub is_essential: bool,
}

pub(super) struct Boundary {
    caller: State,
    next_object: u32,
    detail: Detail,
    changed_by_callers: SmallVec<[Changed; 4]>,
    numbering: RefCell<Numbering>,
    copies: FrozenMap<ObjectId, Box<Object>, FxBuildHasher>,
    answers: RefCell<Vec<(Question, Answer)>>,
    log: RefCell<Vec<(Read, Vec<u64>)>>,
}

impl Boundary {
    #[inline]
    pub(super) fn leads_to_caller(&self, id: ObjectId) -> bool {
        id.is_imported() || self.changed_by_callers.iter().any(|changed| changed.id == id)
    }

    pub(super) fn content_of(&self, id: ObjectId) -> Content {
        self.numbering.borrow().objects[id.number()].1
    }
}

impl Heap {
    /// Starts a call that sees nothing of the current state but through the new boundary.
    pub fn open_boundary(&mut self, detail: Detail) {
        let mut changed_by_callers =
            SmallVec::<[Changed; 4]>::from_slice(self.changed_by_callers());
        for (id, object) in self.state.objects.changed().iter().filter(|(id, _)| id.is_of_world()) {
            let is_callers =
                |label: &Label| label.kind == LabelKind::Identity && label.is_essential();
            let is_essential = object.values().flat_map(Value::labels).any(is_callers)
                || self.world.is_per_request(*id)
                    && self.content(object.values(), []) == Content::Input;
            changed_by_callers.retain(|changed| changed.id != *id);
            changed_by_callers.push(Changed { id: *id, is_essential });
        }
        changed_by_callers.retain(|changed| detail == Detail::Exact || changed.is_essential);
        let caller = std::mem::take(&mut self.state);
        let next_object = std::mem::replace(&mut self.next_object, ObjectId::own(0).0);
        let (numbering, copies, answers, log) = Default::default();
        let boundary = Boundary {
            caller,
            next_object,
            detail,
            changed_by_callers,
            numbering,
            copies,
            answers,
            log,
        };
        self.boundaries.push(boundary);
    }

    /// Returns to the caller's state, with what the callee's numbers stand for and what it read.
    pub fn close_boundary(&mut self) -> (Numbering, Vec<(Read, Vec<u64>)>) {
        let boundary = self.boundaries.pop().expect("a boundary is open");
        (self.state, self.next_object) = (boundary.caller, boundary.next_object);
        (boundary.numbering.into_inner(), boundary.log.into_inner())
    }

    pub fn is_behind_boundary(&self) -> bool {
        !self.boundaries.is_empty()
    }

    pub fn is_coarse(&self) -> bool {
        self.boundaries.last().is_some_and(|boundary| boundary.detail != Detail::Exact)
    }

    pub fn changed_by_callers(&self) -> &[Changed] {
        self.boundaries.last().map_or(&[], |boundary| &boundary.changed_by_callers)
    }

    pub(super) fn imported(&self, level: usize, id: ObjectId) -> &Object {
        let boundary = &self.boundaries[level - 1];
        boundary.copies.get(&id).unwrap_or_else(|| {
            let mut words = Vec::new();
            let copy = self.cross_object::<true>(level, id, &mut words);
            boundary.log.borrow_mut().push((Read::Object(id), words));
            boundary.copies.insert(id, Box::new(copy.expect("a copy was asked for")))
        })
    }

    /// The answer as the running function sees it. `serve` gives it as the route's own code does.
    pub fn ask(&self, question: Question, serve: &dyn Fn(Question) -> Answer) -> Answer {
        self.ask_at(self.boundaries.len(), question, serve)
    }

    fn ask_at(
        &self,
        level: usize,
        question: Question,
        serve: &dyn Fn(Question) -> Answer,
    ) -> Answer {
        let Some(boundary) = level.checked_sub(1).map(|at| &self.boundaries[at]) else {
            return serve(question);
        };
        if let Some((_, answer)) =
            boundary.answers.borrow().iter().find(|(asked, _)| *asked == question)
        {
            return answer.clone();
        }
        let mut words = Vec::new();
        let answer = self.cross_answer::<true>(level, question, serve, &mut words);
        boundary.log.borrow_mut().push((Read::Route(question), words));
        boundary.answers.borrow_mut().push((question, answer.clone()));
        answer
    }

    /// Encodes the operands of the call, which are the first thing that it reads.
    pub fn encode_operands<'v>(
        &self,
        operands: impl Iterator<Item = &'v Value>,
        words: &mut Vec<u64>,
    ) {
        self.crossing::<false, _>(self.boundaries.len(), words, |crossing| {
            operands.for_each(|it| drop(crossing.value(it)))
        });
    }

    /// Replaces the operands by the callee's copies of them. All numbers start again.
    pub fn import_operands<'v>(&self, operands: impl Iterator<Item = &'v mut Value>) {
        self.forget_numbers_from([0; 5]);
        self.crossing::<true, _>(self.boundaries.len(), &mut Vec::new(), |crossing| {
            operands.for_each(|operand| *operand = crossing.value(operand));
        });
    }

    /// Encodes what a read would see. False if it cannot be made here.
    pub fn encode_read(
        &self,
        read: Read,
        serve: &dyn Fn(Question) -> Answer,
        words: &mut Vec<u64>,
    ) -> bool {
        let level = self.boundaries.len();
        match read {
            Read::Object(id) if !self.boundaries[level - 1].leads_to_caller(id) => return false,
            Read::Object(id) => drop(self.cross_object::<false>(level, id, words)),
            Read::Route(question) => {
                drop(self.cross_answer::<false>(level, question, serve, words))
            }
        }
        true
    }

    /// How many numbers of each kind have been given out.
    pub fn numbers_given(&self) -> [usize; 5] {
        let numbering = self.boundaries[self.boundaries.len() - 1].numbering.borrow();
        [
            numbering.objects.len(),
            numbering.data.len(),
            numbering.trails.len(),
            numbering.names.len(),
            numbering.is_blurred.into(),
        ]
    }

    pub fn forget_numbers_from(&self, [objects, data, trails, names, blurred]: [usize; 5]) {
        let mut numbering = self.boundaries[self.boundaries.len() - 1].numbering.borrow_mut();
        numbering.objects.truncate(objects);
        numbering.data.truncate(data);
        numbering.trails.truncate(trails);
        numbering.names.truncate(names);
        numbering.is_blurred = blurred > 0;
    }

    fn cross_object<const COPIES: bool>(
        &self,
        level: usize,
        id: ObjectId,
        words: &mut Vec<u64>,
    ) -> Option<Object> {
        let boundary = &self.boundaries[level - 1];
        let (origin, content) = match id.is_imported() {
            true => boundary.numbering.borrow().objects[id.number()],
            false => (id, Content::Input),
        };
        let object = self.object_at(level - 1, &boundary.caller.objects, origin);
        self.crossing::<COPIES, _>(level, words, |crossing| {
            crossing.most = content;
            crossing.object(object)
        })
    }

    fn cross_answer<const COPIES: bool>(
        &self,
        level: usize,
        question: Question,
        serve: &dyn Fn(Question) -> Answer,
        words: &mut Vec<u64>,
    ) -> Answer {
        let answer = self.ask_at(level - 1, question, serve);
        self.crossing::<COPIES, _>(level, words, |crossing| {
            crossing.detail = Detail::Exact;
            answer.iter().map(|value| crossing.value(value)).collect()
        })
    }

    fn crossing<const COPIES: bool, T>(
        &self,
        level: usize,
        words: &mut Vec<u64>,
        cross: impl FnOnce(&mut Crossing<COPIES>) -> T,
    ) -> T {
        let Boundary { caller, detail, numbering, .. } = &self.boundaries[level - 1];
        let numbering = &mut numbering.borrow_mut();
        cross(&mut Crossing {
            heap: self,
            level: level - 1,
            caller,
            detail: *detail,
            most: Content::Input,
            numbering,
            words,
        })
    }
}
