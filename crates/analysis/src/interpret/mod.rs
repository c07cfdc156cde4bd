//! The forward interpreter. It serves every language and knows no framework by name.
//!
//! One machine runs set-up and leaves a world. Each task then has a machine of its own, and they
//! share summaries.

mod call;
mod eval;
mod library;
mod lookup;
mod observe;
mod routing;
mod task;

use std::sync::Arc;

use call::activation::Activation;
pub use library::memo::Lookups;
use lurcher_base::{FileId, Name, Site, Span};
use lurcher_ir::{ClassId, FuncId, Function, Label as BlockLabel, Module};
pub use routing::{RouteRun, guard_mark, is_guard_mark};
pub use task::faults::isolating_faults;
pub use task::presume::ARGUMENT;
pub use task::run::{Outcome, Task, TaskResult};
pub use task::setup::Setup;

use crate::Options;
pub use crate::events::*;
use crate::heap::{Heap, NameFilter, Naming, Paths, Reads, Slot, World};
use crate::link::Program;
use crate::semantics::Semantics;
use crate::spec::Family;
use crate::summary::{Cache, Effort};
use crate::value::{FuncRef, ObjectId, Value};

/// Control has left by a jump, a return or a throw, whose target holds the state.
#[derive(Clone, Copy, Debug)]
pub struct Left;

type Flow<T = Value> = Result<T, Left>;

pub struct Machine<'a> {
    program: &'a Program<'a>,
    options: &'a Options,
    summaries: Cache<'a>,
    heap: Heap,
    frame: Frame<'a>,
    activation: Activation,
    effort: Effort,
    routing: routing::Routing<'a>,
    loading: task::setup::Loading,
    faults: task::faults::Faults,
    lookups: Lookups<'a>,
    /// Imports being followed, so that a cycle of re-exports ends.
    following: Vec<(FileId, Name)>,
    /// It takes data of unknown origin to be stored: see `task/presume.rs`.
    presumes: bool,
}

/// What someone up the stack would see of a failure.
#[derive(Clone, Copy, PartialEq)]
enum Watch {
    Nobody,
    /// What the project throws. A summary keeps that for any caller that asks.
    Throws,
    /// A `try` also sees that any call of a library may fail.
    Failures,
}

struct Frame<'a> {
    function: FuncRef,
    module: &'a Module,
    code: &'a Function,
    /// A template takes those of the code that renders it.
    semantics: &'static Semantics,
    /// The class whose members are in scope.
    class: Option<ClassId>,
    scope: Option<ObjectId>,
    exits: Exits,
    yielded: Option<ObjectId>,
    watch: Watch,
    loop_depth: u8,
}

/// The states that are waiting at the targets of jumps.
#[derive(Default)]
struct Exits {
    breaks: Vec<(BlockLabel, Paths)>,
    returned: Paths,
    thrown: Paths,
    /// Whether a library call, which may throw anything, has been added to `thrown`.
    may_throw: bool,
}

impl<'a> Frame<'a> {
    fn new(program: &Program<'a>, function: FuncRef) -> Self {
        let (module, code) = (program.module(function.file), program.function(function));
        let own = Semantics::of(module.language);
        let is_page = own.is_template() && function.id != FuncId::BODY && code.name == "render";
        let of_page =
            is_page.then(|| Semantics::of_page(&program.snapshot()[function.file].path)).flatten();
        Self {
            function,
            module,
            code,
            semantics: of_page.unwrap_or(own),
            class: code.class,
            scope: None,
            exits: Exits::default(),
            yielded: None,
            watch: Watch::Nobody,
            loop_depth: 0,
        }
    }
}

impl<'a> Machine<'a> {
    /// Nothing if the project has no code.
    pub fn new(
        program: &'a Program<'a>,
        options: &'a Options,
        world: Arc<World>,
        setup: Option<&'a Setup>,
        summaries: Cache<'a>,
        mut lookups: Lookups<'a>,
    ) -> Option<Self> {
        let (file, _) = program.project.code().next()?;
        let (mut reads, names) = lookups.of_heap.take().unwrap_or_else(|| {
            (Reads::default(), NameFilter::new(program.specs.suggests_anything()))
        });
        reads.cover(world.size());
        Some(Self {
            program,
            options,
            summaries,
            heap: Heap::new(world, reads, names),
            frame: Frame::new(program, FuncRef { file, id: FuncId::BODY }),
            activation: Activation::default(),
            effort: Effort::default(),
            routing: routing::Routing::after(setup),
            loading: task::setup::Loading::default(),
            faults: task::faults::Faults::default(),
            lookups,
            following: Vec::new(),
            presumes: false,
        })
    }

    pub fn for_set_up(
        program: &'a Program<'a>,
        options: &'a Options,
        naming: Naming,
    ) -> Option<Self> {
        let machine =
            Self::new(program, options, Arc::default(), None, Cache::NONE, Lookups::default())?;
        Some(Self {
            heap: Heap::building(World::new(program.project.code().map(|(file, _)| file)), naming),
            ..machine
        })
    }

    pub fn into_lookups(mut self) -> Lookups<'a> {
        self.lookups.of_heap = Some((self.heap.reads, self.heap.names));
        self.lookups
    }

    fn in_setup(&self) -> bool {
        self.heap.is_building()
    }

    fn file(&self) -> FileId {
        self.frame.function.file
    }

    fn family(&self) -> Family {
        self.frame.semantics.family
    }

    fn semantics(&self) -> &'static Semantics {
        self.frame.semantics
    }

    /// Those of the language that the running code is written in, which differ in a template.
    fn syntax(&self) -> &'static Semantics {
        Semantics::of(self.frame.module.language)
    }

    fn site(&self, span: Span) -> Site {
        Site { file: self.file(), span }
    }

    /// Runs `work` as if written at the top of a file, or of a class in it.
    fn in_file<T>(
        &mut self,
        file: FileId,
        class: Option<ClassId>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let frame = Frame { class, ..Frame::new(self.program, FuncRef { file, id: FuncId::BODY }) };
        self.in_frame(frame, work).0
    }

    /// The same for work that no function is doing, whose faults are the file's.
    fn at_top_of<T>(
        &mut self,
        file: FileId,
        class: Option<ClassId>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> Option<T> {
        self.on_behalf_of(FuncRef { file, id: FuncId::BODY }, |machine| {
            let span = class.map_or(machine.program.module(file)[FuncId::BODY].span, |id| {
                machine.program.module(file)[id].span
            });
            machine.in_unit(Site { file, span }, |machine| machine.in_file(file, class, work))
        })
    }

    fn semantics_of_templates(&self) -> &'static Semantics {
        // A page's own top level is its scripts.
        let is_top = self.effort.stack.is_empty() && !self.heap.is_behind_boundary();
        if is_top { Semantics::of_scripts() } else { self.semantics() }
    }

    fn semantics_on_entering(&self, function: FuncRef) -> &'static Semantics {
        let own = Frame::new(self.program, function).semantics;
        if own.is_template() { self.semantics_of_templates() } else { own }
    }

    /// What the running code does depends on where the name is defined.
    fn note_name(&self, name: Name) {
        self.note_read(Slot::name(name));
    }

    /// Set-up is run again whenever anything that it could have looked up has changed.
    fn note_read(&self, slot: Slot) {
        if !self.in_setup() {
            self.heap.reads.note(slot);
        }
    }

    fn is_reassigned(&self, name: Name) -> bool {
        self.heap.reads.note(Slot::name(name));
        self.program.tables.survey.reassigned.contains(&name)
    }

    fn is_called(&self, name: Name) -> bool {
        self.heap.reads.note(Slot::name(name));
        self.program.tables.survey.called.contains(&name)
    }

    fn in_frame<T>(
        &mut self,
        mut frame: Frame<'a>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> (T, Exits) {
        if frame.semantics.is_template() {
            frame.semantics = self.semantics_of_templates();
        }
        let locals =
            std::mem::replace(&mut self.heap.state.locals, vec![None; frame.code.variables.len()]);
        let caller = std::mem::replace(&mut self.frame, frame);
        let result = work(self);
        self.heap.state.locals = locals;
        (result, std::mem::replace(&mut self.frame, caller).exits)
    }
}
