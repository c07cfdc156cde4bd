//! Classes: defining them, finding their members, and making instances.

use std::sync::Arc;

use lurcher_base::{Name, Site};
use lurcher_ir::{ClassId, ClassKind, Field, Function, FunctionKind, ParameterKind};

use crate::heap::Slot;
use crate::interpret::Machine;
use crate::interpret::call::invoke::Invocation;
use crate::link::Declared;
use crate::semantics::{Members, Subtyping};
use crate::value::{
    Ancestor, ClassInfo, ClassRef, Closure, FuncRef, Kind, Object, ObjectId, Shape, Value,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lookup {
    Read,
    Write,
    /// Where a type is expected, which no field or method can be.
    Type,
    /// With this many arguments, if that is known.
    Call(Option<usize>),
}

pub enum Member<'a> {
    /// Held by the class object.
    Value(Value),
    /// One method, or its overloads.
    Methods(Value, &'a Function),
    Field(&'a Field, ClassRef),
    Missing,
}

/// The last field of an inner class, which holds the instance that made it.
pub const OUTER: &str = "<outer>";
/// Deeper than any real hierarchy; it ends a cycle.
const MAX_ANCESTORS: usize = 48;

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn class_object(&self, code: ClassRef) -> Option<ObjectId> {
        self.note_read(Slot::class(code));
        let own = self
            .activation
            .classes
            .iter()
            .rfind(|(defined, _)| *defined == code)
            .map(|(_, class)| class);
        own.or_else(|| self.heap.world.classes.get(&code)).copied()
    }

    /// The class that one text is a part of.
    pub(in crate::interpret) fn main_class(&self, text: ObjectId) -> ObjectId {
        let code = self.heap.class_info(text).map(|info| info.code);
        let main = code.map(|code| self.program.main_text(code)).filter(|main| Some(*main) != code);
        main.and_then(|main| self.class_object(main)).unwrap_or(text)
    }

    pub(in crate::interpret) fn class_site(&self, class: ClassRef) -> Site {
        Site { file: class.file, span: self.program.class(class).span }
    }

    pub(in crate::interpret) fn class_name(&self, class: ObjectId) -> Name {
        self.heap.class_info(class).map_or(name!(""), |info| self.program.class(info.code).name)
    }

    /// A class that exists before any code runs. Its static initialiser waits for its first use.
    pub(in crate::interpret) fn declared_class(&mut self, code: ClassRef) -> Value {
        self.note_read(Slot::class(code));
        let known = self.heap.world.classes.get(&code).copied();
        let class = known.or_else(|| self.in_setup().then(|| self.declare_class(code)));
        class.map(Shape::Object).map(Value::from).unwrap_or_default()
    }

    fn declare_class(&mut self, code: ClassRef) -> ObjectId {
        self.check_stack();
        let class = self.in_unit(self.class_site(code), |machine| machine.heap.reserve());
        let bare = |ancestors| {
            Arc::new(Object::new(Kind::Class(Arc::new(ClassInfo { code, scope: None, ancestors }))))
        };
        let world = self.heap.world_mut();
        world.classes.insert(code, class);
        world.put(class, bare(Vec::new()));
        self.loading.uninitialised.insert(class);
        let declaration = self.program.class(code);
        let ancestors =
            self.at_top_of(code.file, declaration.outer, |machine| machine.ancestors(code, class));
        self.heap.world_mut().put(class, bare(ancestors.unwrap_or_default()));
        class
    }

    pub(in crate::interpret) fn define_class(&mut self, id: ClassId) -> Value {
        let code = ClassRef { file: self.file(), id };
        self.note_read(Slot::class(code));
        let class = self.in_unit(self.class_site(code), |machine| {
            machine.heap.allocate(Object::new(Kind::Map))
        });
        let info =
            ClassInfo { code, scope: self.frame.scope, ancestors: self.ancestors(code, class) };
        self.heap.object_mut(class).kind = Kind::Class(Arc::new(info));
        match self.in_setup() {
            true => drop(self.heap.world_mut().classes.entry(code).or_insert(class)),
            false => self.activation.classes.push((code, class)),
        }
        self.initialise(class);
        Shape::Object(class).into()
    }

    fn ancestors(&mut self, code: ClassRef, class: ObjectId) -> Vec<Ancestor> {
        let (mut all, mut late, program) = (Vec::new(), Vec::new(), self.program);
        let written = program.class(code).bases.iter();
        let mut bases: Vec<_> = written
            .map(|it| match program.own_mixin(code, it) {
                Some(mixin) => self.declared_class(mixin),
                None => self.eval(it).unwrap_or_default(),
            })
            .collect();
        // Libraries are asked in the order that they are written, so a superclass's comes first.
        let mixins = bases.extract_if(.., |base| {
            let info = base.as_object().and_then(|id| self.heap.class_info(id));
            info.is_some_and(|info| program.is_mixin(info.code))
        });
        let mut first: Vec<_> = mixins.collect();
        first.extend(program.further_texts(code).iter().map(|&text| self.declared_class(text)));
        let of_first = first.len();
        for (position, base) in first.into_iter().rev().chain(bases).enumerate() {
            if position == of_first && of_first > 0 {
                late = all.extract_if(.., |it| matches!(it, Ancestor::Library(_))).collect();
            }
            for shape in base.shapes() {
                match *shape {
                    Shape::Library(library) => all.push(Ancestor::Library(library.path)),
                    Shape::Object(id) if id != class => match &self.heap.object(id).kind {
                        Kind::Class(info) => {
                            all.extend([Ancestor::Class(id)].iter().chain(&info.ancestors))
                        }
                        _ => all.extend(
                            self.heap
                                .object(id)
                                .library
                                .map(|library| Ancestor::Library(library.path)),
                        ),
                    },
                    _ => {}
                }
            }
        }
        all.append(&mut late);
        // Keeping the last of each puts a shared base after all that inherit from it, as Python's
        // order does.
        let last_of_each =
            all.iter().enumerate().filter(|(at, ancestor)| !all[at + 1..].contains(ancestor));
        let ancestors: Vec<Ancestor> =
            last_of_each.map(|(_, ancestor)| *ancestor).take(MAX_ANCESTORS).collect();
        if self.in_setup() {
            for ancestor in &ancestors {
                if let Ancestor::Class(base) = ancestor {
                    self.heap.world_mut().subclasses.entry(*base).or_default().push(class);
                }
            }
        }
        ancestors
    }

    pub(in crate::interpret) fn ensure_initialised(&mut self, class: ObjectId) {
        if self.in_setup()
            && self.loading.uninitialised.remove(&class)
            && let Some(info) = self.heap.class_info(class)
        {
            self.as_setup_unit(self.class_site(info.code), |machine| machine.initialise(class));
        }
    }

    fn initialise(&mut self, class: ObjectId) {
        let Some(info) = self.heap.class_info(class) else { return };
        let code = self.program.class(info.code);
        let site = self.class_site(info.code);
        if let Some(id) = code.static_init {
            let closure =
                Closure { function: FuncRef { file: info.code.file, id }, scope: info.scope };
            let main = Shape::Object(self.main_class(class));
            let _left = self.enter(closure, Some(main.into()), &Invocation::new([], site));
        }
        for &text in self.program.further_texts(info.code) {
            self.class_object(text).into_iter().for_each(|part| self.ensure_initialised(part));
        }
        if code.kind == ClassKind::Singleton {
            let instance = self.construct(class, &Invocation::new([], site)).unwrap_or_default();
            self.heap.object_mut(class).rest = Some(instance);
        }
    }

    /// Seeks a member in a class and its ancestors, or only in those above `after`.
    pub(in crate::interpret) fn class_member(
        &mut self,
        class: ObjectId,
        name: Name,
        lookup: Lookup,
        after: Option<ClassRef>,
    ) -> Member<'a> {
        let info = self.heap.class_info(class);
        let mut lineage =
            std::iter::once(class).chain(info.iter().flat_map(|info| info.classes_above()));
        if let Some(after) = after {
            lineage
                .by_ref()
                .find(|&id| self.heap.class_info(id).is_some_and(|info| info.code == after));
        }
        let mut fallback = Member::Missing;
        for id in lineage {
            match self.own_member(id, name, lookup) {
                Member::Missing => {}
                found @ Member::Methods(_, Function { is_abstract: true, .. }) => {
                    fallback = if matches!(fallback, Member::Missing) { found } else { fallback };
                }
                found => return found,
            }
        }
        fallback
    }

    pub(in crate::interpret) fn own_member(
        &mut self,
        class: ObjectId,
        name: Name,
        lookup: Lookup,
    ) -> Member<'a> {
        let Some(info) = self.heap.class_info(class) else { return Member::Missing };
        let (file, module) = (info.code.file, self.program.module(info.code.file));
        let (code, semantics) = (&module[info.code.id], self.program.semantics(file));
        let mut declared = self.program.members_named(info.code, name);
        if lookup == Lookup::Type {
            let nested =
                declared.find_map(|it| if let Declared::Class(id) = it { Some(id) } else { None });
            return nested.map_or(Member::Missing, |id| {
                Member::Value(self.declared_class(ClassRef { file, id }))
            });
        }
        let field = declared.clone().find_map(|it| {
            if let Declared::Field(at) = it { Some(&code.fields[at]) } else { None }
        });
        if field.is_some_and(|field| field.is_static) {
            self.ensure_initialised(class);
        }
        // Only in Java and Go can a field and a method share a name.
        let wants_method = semantics.checks_types && matches!(lookup, Lookup::Call(_));
        if !wants_method && let Some(value) = self.stored(class, name.into(), name) {
            return Member::Value(value);
        }
        if declared.clone().next().is_none() {
            return Member::Missing;
        }
        let named = declared
            .clone()
            .filter_map(|it| if let Declared::Method(method) = it { Some(method) } else { None });
        let fits = |method: &FuncRef| {
            let function = self.program.function(*method);
            let counts = |count| !semantics.has_overloads || accepts(function, count);
            (function.kind == FunctionKind::Setter) == (lookup == Lookup::Write)
                && (lookup != Lookup::Read || semantics.reads_methods)
                && (function.kind != FunctionKind::ClassMethod
                    || semantics.members != Members::Methods)
                && !matches!(lookup, Lookup::Call(Some(count)) if !counts(count))
        };
        let mut methods: smallvec::SmallVec<[FuncRef; 2]> = named.filter(fits).collect();
        if !semantics.checks_types {
            // A later definition replaces an earlier one, as an implementation follows its overload
            // signatures.
            methods.drain(..methods.len().saturating_sub(1));
        }
        let first = methods.first().map(|&method| self.program.function(method));
        match (first, field) {
            (Some(first), _)
                if wants_method
                    || field.is_none()
                    || first.kind != FunctionKind::Plain
                    || !semantics.checks_types =>
            {
                let shapes = methods
                    .iter()
                    .map(|&function| Shape::Function(Closure { function, scope: info.scope }));
                Member::Methods(Value::UNKNOWN.with_shapes(shapes), first)
            }
            (_, Some(field)) if !wants_method => Member::Field(field, info.code),
            _ => match declared
                .find_map(|it| if let Declared::Class(id) = it { Some(id) } else { None })
            {
                Some(id) => Member::Value(self.declared_class(ClassRef { file, id })),
                None => Member::Missing,
            },
        }
    }

    /// The classes that an instance of this one may really be of. Go's interfaces are met by having
    /// their methods.
    pub(in crate::interpret) fn implementations(&mut self, class: ObjectId) -> Arc<[ObjectId]> {
        if !class.is_of_world() {
            return Arc::default();
        }
        if let Some(known) = self.lookups.implementations.get(&class).filter(|_| !self.in_setup()) {
            return known.get(&self.heap.reads);
        }
        let found = self.apart(|machine| machine.find_implementations(class).into());
        self.lookups.implementations.entry(class).insert_entry(found).get().get(&self.heap.reads)
    }

    fn find_implementations(&mut self, class: ObjectId) -> Vec<ObjectId> {
        self.note_read(Slot::subclasses(class));
        let mut found = self.heap.world.subclasses.get(&class).cloned().unwrap_or_default();
        if let Some(info) = self.heap.class_info(class).filter(|info| {
            self.program.semantics(info.code.file).subtyping == Subtyping::Structural
        }) {
            let (program, code) = (self.program, self.program.class(info.code));
            let names: Vec<Name> =
                code.methods.iter().map(|&id| program.module(info.code.file)[id].name).collect();
            names.iter().for_each(|&name| self.note_name(name));
            let having_first = names
                .first()
                .and_then(|name| program.tables.extensions.get(name))
                .into_iter()
                .flatten();
            let mut methods: Vec<FuncRef> = having_first.copied().collect();
            let path = |file| &program.snapshot()[file].path;
            methods.sort_by_cached_key(|it| {
                std::cmp::Reverse(crate::link::closeness(path(it.file), path(info.code.file)))
            });
            let owners = methods.into_iter().filter_map(|it| program.owner_of(it));
            // Embedding is not inheritance: a struct never stands for those that embed it.
            found.clear();
            for owner in owners.filter(|owner| program.share_service(owner.file, info.code.file)) {
                let Some(owner) = self.class_object(owner) else { continue };
                let has = |name: &Name| {
                    matches!(
                        self.class_member(owner, *name, Lookup::Call(None), None),
                        Member::Methods(..)
                    )
                };
                if names.iter().all(has) {
                    found.push(owner);
                }
            }
        }
        found
    }

    /// Declared instance fields, inherited ones first.
    pub(in crate::interpret) fn instance_fields(&self, class: ObjectId) -> Vec<&'a Field> {
        let is_embedding = self.semantics().subtyping == Subtyping::Structural;
        let lineage = self
            .heap
            .lineage(class)
            .into_iter()
            .take(if is_embedding { 1 } else { usize::MAX })
            .rev();
        let classes = lineage
            .filter_map(|id| self.heap.class_info(id))
            .map(|info| self.program.class(info.code));
        classes.flat_map(|class| &class.fields).filter(|field| !field.is_static).collect()
    }

    /// Whether a shape is an instance of a class or library type, where that can be told.
    pub(in crate::interpret) fn is_instance(&mut self, shape: &Shape, ty: &Value) -> Option<bool> {
        let Some(class) = ty.as_object().filter(|&id| self.heap.class_info(id).is_some()) else {
            let Some(Shape::Library(library)) = ty.single() else { return None };
            let given =
                if let Shape::Object(id) = shape { self.heap.object(*id).library } else { None };
            let is_of_it = given.is_some_and(|own| self.is_a(own.path, &[library.path]));
            return if is_of_it { Some(true) } else { self.holds_as(shape, library.path) };
        };
        let is_nominal = self
            .heap
            .class_info(class)
            .is_some_and(|it| self.program.class(it.code).kind != ClassKind::Interface);
        match self.heap.class_of(shape) {
            Some(own) if self.heap.lineage(own).contains(&class) => {
                matches!(shape, Shape::Object(id) if !self.heap.object(*id).open).then_some(true)
            }
            Some(_) => {
                matches!(shape, Shape::Object(id) if !self.heap.object(*id).open && is_nominal)
                    .then_some(false)
            }
            None => (shape.is_constant() && self.semantics().subtyping == Subtyping::Inheritance)
                .then_some(false),
        }
    }
}

pub fn accepts(function: &Function, count: usize) -> bool {
    let is_rest = |kind| kind == ParameterKind::Rest;
    let required =
        function.parameters.iter().filter(|it| it.default.is_none() && !is_rest(it.kind)).count();
    required <= count
        && (count
            <= function.parameters.iter().filter(|it| it.kind != ParameterKind::Named).count()
            || function.parameters.iter().any(|it| is_rest(it.kind)))
}
