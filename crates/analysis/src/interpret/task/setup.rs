//! Set-up: runs module bodies, static initialisers, `main` and constructors, and leaves the world
//! that requests see.

use std::sync::Arc;

use lurcher_base::{FileId, Site};
use lurcher_ir::{ClassId, ClassKind, FuncId, FunctionKind, Item};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::heap::{Naming, World};
use crate::interpret::call::invoke::Invocation;
use crate::interpret::routing::Effect;
use crate::interpret::task::run::{Task, TaskResult};
use crate::interpret::{Flow, Frame, Machine, Watch};
use crate::link::{Target, folders_up, python_initialiser};
use crate::semantics::{Members, Packages, Semantics};
use crate::summary::Footprint;
use crate::value::{ClassRef, Closure, FuncRef, Kind, Object, ObjectId, Shape, Value};

/// Imports nest no deeper than this before the rest wait for their own turn.
const MAX_IMPORT_DEPTH: u32 = 400;

/// A call that takes fewer steps than this is always made again.
const COSTLY_STEPS: u32 = 150;
const MAX_COSTLY_RUNS: u32 = 3;

#[derive(Default)]
struct Costly {
    runs: u32,
    /// The constants of its last call and what that returned, unless it had an effect on routes.
    last: Option<(u64, Value)>,
}

impl Costly {
    /// Other constants may choose another result, as a name does from a container.
    fn known_result(&self, constants: u64) -> Option<Value> {
        let (last, value) = self.last.as_ref().filter(|_| self.runs > MAX_COSTLY_RUNS)?;
        let says_nothing = value
            .shapes()
            .iter()
            .all(|it| matches!(it, Shape::Null | Shape::Unknown | Shape::Scalar));
        (*last == constants || says_nothing).then(|| value.clone())
    }
}

/// How far set-up has come.
#[derive(Default)]
pub struct Loading {
    pub uninitialised: FxHashSet<ObjectId>,
    pub reached: FxHashSet<FuncRef>,
    /// The files that some other imports or includes.
    pub imported: FxHashSet<FileId>,
    /// The calls being run, and whether each waits on a channel, which only requests fill.
    pub waiting: Vec<(Task, bool)>,
    /// Those that did.
    background: Vec<Task>,
    costly: FxHashMap<FuncRef, Costly>,
    loaded: FxHashSet<FileId>,
    depth: u32,
}

/// What set-up leaves.
pub struct Setup {
    pub world: Arc<World>,
    /// What was done to routers, apart from giving them routes.
    pub effects: Vec<Effect>,
    /// The handlers of its routes.
    pub handlers: FxHashSet<FuncRef>,
    pub naming: Naming,
    pub result: TaskResult,
    pub footprint: Arc<Footprint>,
    /// The entry points, then every function that can be run by itself.
    pub tasks: Vec<Task>,
    /// How many are entry points.
    pub entries: usize,
}

impl<'a> Machine<'a> {
    pub fn set_up(&mut self) -> Setup {
        let (program, reads) = (self.program, self.heap.reads.begin());
        let mut declared = Vec::new();
        for (file, module) in program.project.code() {
            let mut classes: Vec<ClassId> = module
                .declarations
                .iter()
                .filter_map(|it| if let Item::Class(id) = it.1 { Some(id) } else { None })
                .collect();
            while let Some(id) = classes.pop() {
                classes.extend(&module[id].nested);
                declared.extend(self.declared_class(ClassRef { file, id }).as_object());
            }
        }
        // Files that nothing imports go first, so that the others run in the order that they really
        // do.
        let targets = program.project.code().flat_map(|(file, _)| &program.links(file).targets);
        let imported: FxHashSet<FileId> = targets
            .filter_map(|it| if let Target::File(file) = it { Some(*file) } else { None })
            .collect();
        let mut files: Vec<FileId> = program.project.code().map(|(file, _)| file).collect();
        files.sort_by_key(|file| imported.contains(file));
        self.loading.imported = imported;
        files.into_iter().for_each(|file| self.load(file));
        declared.into_iter().for_each(|class| self.ensure_initialised(class));
        self.discover_entries();
        let classes = self.classes_in_order();
        for &(_, class) in &classes {
            self.sample(class);
        }
        let mut endpoints: Vec<_> = self.endpoints().into_iter().map(Arc::new).collect();
        // Neighbours in the code call the same functions, which a thread then finds in its caches.
        endpoints.sort_by_key(|endpoint| program.order.function(endpoint.function));
        let handlers = endpoints.iter().map(|endpoint| endpoint.function).collect();
        let mut tasks: Vec<_> = endpoints
            .chunk_by(|a, b| a.runs_like(b))
            .map(|it| Task::Endpoints(it.into()))
            .collect();
        tasks.append(&mut self.loading.background);
        let entries = tasks.len();
        tasks.extend(self.functions(&classes));
        tasks.extend(self.pages());
        self.heap.commit();
        let result = TaskResult { route: None, events: self.activation.take_events().into() };
        self.activation.ran.extend(self.loading.reached.iter().map(|&function| (function, true)));
        self.routing.effects.retain(|effect| !matches!(effect, Effect::Route(_)));
        let (effects, footprint) = (
            std::mem::take(&mut self.routing.effects),
            self.activation.take_footprint(self.heap.reads.end(reads), false),
        );
        Setup {
            world: std::mem::take(&mut self.heap.world),
            naming: self.heap.naming.take().expect("set-up is running"),
            effects,
            handlers,
            result,
            footprint,
            tasks,
            entries,
        }
    }

    pub(in crate::interpret) fn classes_in_order(&self) -> Vec<(ClassRef, ObjectId)> {
        let mut classes: Vec<_> =
            self.heap.world.classes.iter().map(|(code, class)| (*code, *class)).collect();
        classes.sort_unstable_by_key(|&(code, _)| self.program.order.class(code));
        classes
    }

    fn functions(&mut self, classes: &[(ClassRef, ObjectId)]) -> Vec<Task> {
        let mut found: Vec<(Closure, Option<ObjectId>)> =
            self.activation.closures.drain(..).map(|(closure, _)| (closure, None)).collect();
        for (file, module) in self.program.project.code() {
            let declared = module.declarations.iter().filter_map(|it| {
                if let Item::Function(id) = it.1 { Some(FuncRef { file, id }) } else { None }
            });
            // A page that runs on its controller reads the request by itself.
            let page = Semantics::of_page(&self.program.snapshot()[file].path);
            let is_code = !self.program.semantics(file).is_template()
                || page.is_some_and(|it| it.members == Members::Methods || it.has_namespaces);
            let class_of = |function| {
                self.program.owner_of(function).and_then(|owner| self.class_object(owner))
            };
            found.extend(
                declared
                    .filter(|_| is_code)
                    .map(|function| (Closure { function, scope: None }, class_of(function))),
            );
        }
        found.extend(classes.iter().flat_map(|&(_, class)| self.methods_of(class)));
        // A decorated method is also a closure of its class body; the form with a class wins.
        found.sort_by_key(|(closure, class)| {
            (self.program.order.function(closure.function), class.is_none())
        });
        found.dedup_by_key(|(closure, _)| closure.function);
        found.into_iter().map(|(closure, class)| Task::Function(closure, class)).collect()
    }

    pub(in crate::interpret) fn methods_of(
        &self,
        class: ObjectId,
    ) -> Vec<(Closure, Option<ObjectId>)> {
        let Some(info) = self.heap.class_info(class) else { return Vec::new() };
        let methods = self
            .program
            .class(info.code)
            .methods
            .iter()
            .map(|&id| FuncRef { file: info.code.file, id });
        let concrete = methods.filter(|&function| !self.program.function(function).is_abstract);
        let class = self.main_class(class);
        concrete.map(|function| (Closure { function, scope: info.scope }, Some(class))).collect()
    }

    /// Runs a file's body, once.
    pub(in crate::interpret) fn load(&mut self, file: FileId) {
        if !self.in_setup()
            || self.loading.depth > MAX_IMPORT_DEPTH
            || !self.loading.loaded.insert(file)
        {
            return;
        }
        let program = self.program;
        if program.semantics(file).packages == Packages::Folders {
            let packages: Vec<_> = folders_up(program.snapshot()[file].folder())
                .map_while(|it| python_initialiser(program.snapshot(), it))
                .collect();
            packages
                .into_iter()
                .rev()
                .filter(|&it| program.has_code(it))
                .for_each(|package| self.load(package));
        }
        let frame = Frame::new(program, FuncRef { file, id: FuncId::BODY });
        let code = frame.code;
        if code.body.is_empty() {
            return;
        }
        let body = frame.function;
        let run = |machine: &mut Self| {
            machine.in_frame(frame, |machine| {
                machine.effort.stack.push(machine.frame.function);
                if code.variables.iter().any(|variable| variable.is_shared) {
                    machine.frame.scope = Some(machine.heap.allocate(Object::new(Kind::Scope {
                        function: FuncId::BODY,
                        parent: None,
                    })));
                }
                for stmt in &code.body {
                    // A script that exits still defines what follows, for those who import it.
                    let span =
                        if let lurcher_ir::Stmt::Eval(expr) = stmt { expr.span } else { code.span };
                    let _left =
                        machine.in_unit(Site { file, span }, |machine| machine.statement(stmt));
                    machine.effort.steps = 0;
                }
            });
        };
        self.on_behalf_of(body, |machine| {
            machine.as_setup_unit(Site { file, span: code.span }, run)
        });
    }

    /// Runs something that happens once for the whole program, whichever path first needs it.
    pub(in crate::interpret) fn as_setup_unit(&mut self, unit: Site, work: impl FnOnce(&mut Self)) {
        self.heap.commit();
        self.loading.depth += 1;
        let (stack, steps) =
            (std::mem::take(&mut self.effort.stack), std::mem::take(&mut self.effort.steps));
        let (facts, following) =
            (std::mem::take(&mut self.heap.state.facts), std::mem::take(&mut self.following));
        let watch = std::mem::replace(&mut self.frame.watch, Watch::Nobody);

        self.in_unit(unit, work);
        (self.effort.stack, self.effort.steps, self.heap.state.facts) = (stack, steps, facts);
        (self.following, self.frame.watch) = (following, watch);
        self.loading.depth -= 1;
        self.heap.commit();
    }

    /// The objects that set-up makes meanwhile are named after the code at `unit`.
    pub(in crate::interpret) fn in_unit<T>(
        &mut self,
        unit: Site,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.heap.naming.as_mut().map(|naming| naming.enter(unit));
        let done = work(self);
        self.heap.naming.iter_mut().zip(outer).for_each(|(naming, outer)| naming.leave(outer));
        done
    }

    /// Set-up runs every call in place, but not one that has proved costly several times with
    /// nothing to show for it.
    pub(in crate::interpret) fn follow_in_setup(
        &mut self,
        closure: Closure,
        call: &Invocation<'a>,
    ) -> Flow {
        let is_given_code = call.arguments().any(|it| {
            self.heap.is_callable(it) || it.objects().any(|id| !self.heap.object(id).is_data())
        });
        // One method may run many steps, each of which is a function that its receiver holds.
        let is_function = |it: &Value| matches!(it.single(), Some(Shape::Function(_)));
        let holds_code = |id| self.heap.object(id).values().any(is_function);
        let runs_code =
            is_given_code || call.receiver.iter().flat_map(Value::objects).any(holds_code);
        let costly = self.loading.costly.get(&closure.function).filter(|_| !runs_code);
        if let Some(result) = costly.and_then(|costly| costly.known_result(call.constants())) {
            return Ok(if self.brings_input(closure, call) {
                self.unfollowed(closure, true, call)
            } else {
                result
            });
        }
        let (steps, effects) = (self.effort.steps, self.routing.effects.len());
        // A call that never returns serves for ever, or has only come before what it needs, since the
        // order in which set-up runs things is partly a guess.
        let result = self.execute(closure, call).unwrap_or_default();
        if self.effort.steps >= steps + COSTLY_STEPS {
            let last = Some(result.clone()).filter(|_| self.routing.effects.len() == effects);
            let costly = self.loading.costly.entry(closure.function).or_default();
            *costly =
                Costly { runs: costly.runs + 1, last: last.map(|value| (call.constants(), value)) };
        }
        Ok(result)
    }

    /// An instance as a container would build it. Nothing for a class with no constructor of its
    /// own.
    pub(in crate::interpret) fn sample(&mut self, class: ObjectId) -> Option<ObjectId> {
        self.heap.reads.note_object(class);
        if let Some(&known) = self.heap.world.samples.get(&class) {
            return known;
        }
        let info = self.heap.class_info(class).filter(|_| self.in_setup())?;
        let (module, code) = (self.program.module(info.code.file), self.program.class(info.code));
        self.heap.world_mut().samples.insert(class, None);
        let has_constructor =
            code.methods.iter().any(|&id| module[id].kind == FunctionKind::Constructor);
        if code.kind == ClassKind::Enum || !has_constructor && code.instance_init.is_none() {
            return None;
        }
        let mut sample = None;
        let site = self.class_site(info.code);
        self.as_setup_unit(site, |machine| {
            let call = Invocation::blind(site);
            sample = machine
                .at_top_of(info.code.file, code.outer, |machine| machine.construct(class, &call))
                .and_then(Result::ok)
                .and_then(|it| it.as_object());
        });
        self.heap.world_mut().samples.insert(class, sample);
        sample
    }

    /// Some instance of a class, whose fields are read through its sample.
    pub(in crate::interpret) fn some_instance(&mut self, class: ObjectId) -> Value {
        match self.is_singleton(class) {
            true => self.singleton(class).unwrap_or_default(),
            false => {
                self.heap.allocated(Object { open: true, ..Object::new(Kind::Instance(class)) })
            }
        }
    }

    pub(in crate::interpret) fn begin_background_call(
        &mut self,
        closure: Closure,
        call: &Invocation<'a>,
    ) {
        if self.in_setup() && self.program.semantics(closure.function.file).has_channels {
            let callee = call.receiver.clone().map_or(Shape::Function(closure), |it| {
                Shape::method(Shape::Function(closure).into(), it)
            });
            self.loading.waiting.push((
                Task::Call(closure.function, callee.into(), call.positional.to_vec()),
                false,
            ));
        }
    }

    pub(in crate::interpret) fn end_background_call(&mut self, closure: Closure) {
        if self.in_setup()
            && self.program.semantics(closure.function.file).has_channels
            && let Some((task, true)) = self.loading.waiting.pop()
        {
            self.loading.background.push(task);
        }
    }
}
