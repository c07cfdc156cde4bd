//! Objects, as the current path sees them. The heap knows no code and no language.
//!
//! An object is the world's, which set-up left; or the running function's own; or its caller's,
//! seen through a [`Boundary`]. The first and last kinds are never changed in place: a path keeps
//! its own versions of them. A fork copies a few pointers, and a join visits only what either side
//! changed.

mod boundary;
mod classes;
mod contents;
mod crossing;
mod join;
mod names;
mod naming;
mod reads;
mod trie;
mod world;

use std::rc::Rc;
use std::sync::Arc;

use boundary::Boundary;
pub use boundary::{Answer, Changed, Detail, Numbering, Question, Read};
pub use contents::{Content, selected};
pub use join::Paths;
use lurcher_base::Name;
pub use names::{NameFilter, reveal};
pub use naming::Naming;
pub use reads::{Memo, ReadSet, Reads, Slot};
use trie::Trie;
pub use world::World;

use crate::value::{Facts, Object, ObjectId, Shape, Value};

/// All that differs between one path and another.
#[derive(Clone, Default)]
pub struct State {
    /// `None` until assigned.
    pub locals: Vec<Option<Value>>,
    pub objects: Objects,
    pub facts: Facts,
}

#[derive(Clone, Default)]
pub struct Objects {
    own: Trie,
    /// Empty without an allocation, since every branch leaves an empty state behind it.
    changed: Option<Rc<Vec<Version>>>,
}

type Version = (ObjectId, Arc<Object>);

impl Objects {
    /// This path's versions of the world's and the caller's objects, by id.
    pub fn changed(&self) -> &[Version] {
        self.changed.as_deref().map_or(&[], Vec::as_slice)
    }

    fn changed_mut(&mut self) -> &mut Vec<Version> {
        Rc::make_mut(self.changed.get_or_insert_default())
    }

    fn version(&self, id: ObjectId) -> Option<&Object> {
        self.position(id).ok().map(|at| &*self.changed()[at].1)
    }

    fn position(&self, id: ObjectId) -> Result<usize, usize> {
        self.changed().binary_search_by_key(&id, |entry| entry.0)
    }

    /// An object that this path has made or changed.
    pub fn get(&self, id: ObjectId) -> Option<&Object> {
        if id.is_own() { self.own.get(id) } else { self.version(id).or_else(|| self.own.get(id)) }
    }
}

pub struct Heap {
    pub state: State,
    pub world: Arc<World>,
    pub reads: Reads,
    pub names: NameFilter,
    /// During set-up, when no other heap has the world and new objects join it.
    pub naming: Option<Naming>,
    next_object: u32,
    /// One for each summarised call that is running, outermost first.
    boundaries: Vec<Boundary>,
}

/// Stands in for an object that was made on a path which has since been abandoned.
static LOST: Object = Object::unknown();

impl Heap {
    pub fn building(world: World, naming: Naming) -> Self {
        Self {
            naming: Some(naming),
            ..Self::new(Arc::new(world), Reads::default(), NameFilter::default())
        }
    }

    pub fn new(world: Arc<World>, reads: Reads, names: NameFilter) -> Self {
        let (state, boundaries) = Default::default();
        Self {
            state,
            world,
            reads,
            names,
            naming: None,
            next_object: ObjectId::own(0).0,
            boundaries,
        }
    }

    pub fn is_building(&self) -> bool {
        self.naming.is_some()
    }

    /// Only during set-up.
    pub fn world_mut(&mut self) -> &mut World {
        Arc::make_mut(&mut self.world)
    }

    #[inline]
    pub fn object(&self, id: ObjectId) -> &Object {
        self.object_at(self.boundaries.len(), &self.state.objects, id)
    }

    /// An object as the function behind this many boundaries sees it.
    #[inline]
    fn object_at<'h>(&'h self, level: usize, objects: &'h Objects, id: ObjectId) -> &'h Object {
        let found = match id.is_own() {
            true => objects.own.get(id),
            false => objects
                .version(id)
                .or_else(|| self.original_at(level, id))
                .or_else(|| objects.own.get(id)),
        };
        found.unwrap_or(&LOST)
    }

    /// An object as it was when the running function was called. Nothing for one of its own.
    pub fn original(&self, id: ObjectId) -> Option<&Object> {
        if id.is_own() { None } else { self.original_at(self.boundaries.len(), id) }
    }

    #[inline]
    fn original_at(&self, level: usize, id: ObjectId) -> Option<&Object> {
        if level > 0 && self.boundaries[level - 1].leads_to_caller(id) {
            return Some(self.imported(level, id));
        }
        self.reads.note_object(id);
        self.world.object(id)
    }

    pub fn object_mut(&mut self, id: ObjectId) -> &mut Object {
        let position = if id.is_own() { Err(0) } else { self.state.objects.position(id) };
        if let Err(at) = position {
            let Some(original) = self.original(id).cloned() else {
                return Arc::make_mut(self.state.objects.own.entry(id, || Arc::new(LOST.clone())));
            };
            self.state.objects.changed_mut().insert(at, (id, Arc::new(original)));
        }
        let (Ok(at) | Err(at)) = position;
        Arc::make_mut(&mut self.state.objects.changed_mut()[at].1)
    }

    /// Replaces an object that exists already.
    pub fn replace(&mut self, id: ObjectId, object: Arc<Object>) {
        if id.is_own() {
            *self.state.objects.own.entry(id, || object.clone()) = object.clone();
            return;
        }
        match self.state.objects.position(id) {
            Ok(at) => self.state.objects.changed_mut()[at].1 = object,
            Err(at) => self.state.objects.changed_mut().insert(at, (id, object)),
        }
    }

    /// Outside set-up, the id that the next object will get. Those after it follow in order.
    pub fn next_id(&self) -> ObjectId {
        ObjectId(self.next_object)
    }

    /// An id with no object behind it yet.
    pub fn reserve(&mut self) -> ObjectId {
        if let Some(naming) = &mut self.naming {
            return naming.next_id();
        }

        self.next_object += 1;
        ObjectId(self.next_object - 1)
    }

    pub fn allocate(&mut self, object: impl Into<Arc<Object>>) -> ObjectId {
        let id = self.reserve();
        self.state.objects.own.entry(id, || object.into());
        id
    }

    pub fn allocated(&mut self, object: Object) -> Value {
        Shape::Object(self.allocate(object)).into()
    }

    /// Library values of one path share what is stored on them, as `flask.g` or `app.config` really
    /// do.
    pub fn store_on_library(&mut self, path: Name, value: Value) {
        self.object_mut(World::library_store(path)).set(path, value);
    }

    pub fn stored_on_library(&self, path: Name) -> Option<&Value> {
        self.object(World::library_store(path)).get(path)
    }

    /// Whether other requests can see and change the object.
    pub fn is_shared(&self, id: ObjectId) -> bool {
        !self.is_building() && id.is_of_world()
    }

    /// During set-up, makes this path's objects everyone's.
    pub fn commit(&mut self) {
        let Objects { own, changed } = std::mem::take(&mut self.state.objects);
        let world = self.world_mut();
        own.drain(&mut |id, object| world.put(id, object));
        changed
            .into_iter()
            .flat_map(Rc::unwrap_or_clone)
            .for_each(|(id, object)| world.put(id, object));
    }

    /// Puts aside all that the running code has done, so that what follows sees the world alone.
    pub fn suspend(&mut self) -> Suspended {
        let state = std::mem::take(&mut self.state);
        let next_object = std::mem::replace(&mut self.next_object, ObjectId::own(0).0);
        Suspended { state, next_object, boundaries: std::mem::take(&mut self.boundaries) }
    }

    pub fn reinstate(&mut self, suspended: Suspended) {
        Suspended {
            state: self.state,
            next_object: self.next_object,
            boundaries: self.boundaries,
        } = suspended;
    }
}

pub struct Suspended {
    state: State,
    next_object: u32,
    boundaries: Vec<Boundary>,
}
