//! Resolves names: variables, implicit receivers, top-level names, imports and built-ins.

use lurcher_base::{FileId, Name, Site};
use lurcher_ir::{ClassId, FunctionKind, ImportId, Item, VarRef};

use crate::heap::Memo;
use crate::heap::Slot;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::interpret::{Machine, World};
use crate::link::{Target, python_child, python_initialiser};
use crate::semantics::{Members, Packages};
use crate::value::{ClassRef, Closure, FuncRef, Key, Kind, Library, ObjectId, Shape, Value};

/// Deeper than inner classes are ever nested.
const MAX_NESTING: usize = 4;

/// Where a free name was found.
pub enum Resolved {
    /// It is a member of this value.
    MemberOf(Value),
    Value(Value),
}

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn variable(&mut self, var: VarRef) -> Value {
        let variable = self.frame.module[var.function].variables[var.var.index()];
        if !variable.is_shared {
            return self.heap.state.locals[var.var.index()].clone().unwrap_or_default();
        }
        let held = self
            .scope_of(var)
            .and_then(|scope| self.stored(scope, Key::Position(var.var.0.into()), variable.name));
        held.unwrap_or_else(|| self.uncaptured(var))
    }

    /// The scope object that holds a shared variable.
    pub(in crate::interpret) fn scope_of(&self, var: VarRef) -> Option<ObjectId> {
        let mut scope = self.frame.scope?;
        loop {
            match self.heap.object(scope).kind {
                Kind::Scope { function, .. } if function == var.function => return Some(scope),
                Kind::Scope { parent, .. } => scope = parent?,
                _ => return None,
            }
        }
    }

    /// A variable of an enclosing function that is not running: all that is known is its declared
    /// type.
    fn uncaptured(&mut self, var: VarRef) -> Value {
        let owner = &self.frame.module[var.function];
        let site = self.site(owner.name_span);
        let declared =
            owner.parameters.iter().find(|it| it.var == var.var).and_then(|it| it.ty.as_ref());
        match (declared, owner.class.filter(|_| owner.receiver == Some(var.var))) {
            (Some(ty), _) => self.declared(Value::UNKNOWN, ty, false, site),
            (_, Some(id)) => self
                .class_object(ClassRef { file: self.file(), id })
                .map(Shape::Instance)
                .map(Value::from)
                .unwrap_or_default(),
            _ => Value::UNKNOWN,
        }
    }

    /// A field as this path sees it. A constant in shared state may since have been changed by
    /// another request.
    pub(in crate::interpret) fn stored(
        &mut self,
        id: ObjectId,
        key: Key,
        name: Name,
    ) -> Option<Value> {
        let is_volatile = self.heap.is_shared(id) && self.is_reassigned(name);
        let value = self.heap.object(id).get(key).cloned();
        if !is_volatile {
            return value;
        }
        self.heap.reads.note(Slot::field(id, key));
        self.activation.notes.shared_reads.push((Slot::field(id, key), self.frame.function));
        // What this request has just written replaces what another left.
        let is_unchanged =
            || self.heap.world.object(id).and_then(|object| object.get(key)) == value.as_ref();
        match self.heap.world.left_in_fields.get(&(id, key)).filter(|_| is_unchanged()) {
            Some(left) => Some(value.iter().fold(left.clone(), Value::join)),
            None => value.map(|it| {
                if it.shapes().iter().any(Shape::is_constant) {
                    it.join(&Value::UNKNOWN)
                } else {
                    it
                }
            }),
        }
    }

    pub(in crate::interpret) fn free_name(
        &mut self,
        name: Name,
        receivers: &[VarRef],
        site: Site,
    ) -> Value {
        match self.resolve(name, receivers, Lookup::Read, site) {
            Resolved::MemberOf(owner) => self.read_member(&owner, name, false, site),
            Resolved::Value(value) => value,
        }
    }

    pub(in crate::interpret) fn resolve(
        &mut self,
        name: Name,
        receivers: &[VarRef],
        lookup: Lookup,
        site: Site,
    ) -> Resolved {
        let receivers: smallvec::SmallVec<[Value; 2]> =
            receivers.iter().map(|&var| self.variable(var)).collect();
        if self.semantics().members == Members::Methods {
            if let Lookup::Call(_) = lookup {
                return self.resolve_own_call(receivers.first(), name, lookup, site);
            } else if super::constants::is_constant(&name) {
                return Resolved::Value(self.constant(name, site));
            }
        }
        // Code in a page also names classes and packages.
        let is_in_page = self.is_in_template();
        let is_type = is_in_page
            && self.semantics().has_type_namespace
            && (name.starts_with(char::is_uppercase)
                || self.program.is_package(name)
                || self.known(name).has_members);
        let is_template = is_in_page && !is_type;
        if let Some(owner) =
            receivers.iter().find(|receiver| is_template || self.has_member(receiver, name, lookup))
        {
            return Resolved::MemberOf(owner.clone());
        }
        if self.semantics().has_implicit_members {
            let outer_of = |machine: &Self, inner: &Value| {
                machine
                    .heap
                    .object(inner.as_object()?)
                    .get(name!(crate::interpret::lookup::classes::OUTER))
                    .cloned()
            };
            let outers =
                std::iter::successors(receivers.last().and_then(|it| outer_of(self, it)), |it| {
                    outer_of(self, it)
                });
            let outers: Vec<Value> = outers.take(MAX_NESTING).collect();
            if let Some(owner) =
                outers.into_iter().find(|outer| self.has_member(outer, name, lookup))
            {
                return Resolved::MemberOf(owner);
            }
            let (file, module) = (self.file(), self.frame.module);
            for id in std::iter::successors(self.frame.class, |&id: &ClassId| module[id].outer) {
                let whole = self.program.main_text(ClassRef { file, id });
                let Some(class) = self.class_object(whole) else { continue };
                if self.declares(class, name, lookup) {
                    return Resolved::MemberOf(Shape::Object(class).into());
                }
            }
        }
        let declared = match self.semantics().has_namespaces {
            true => self.in_namespaces(name, site),
            false => self.top_level(self.file(), name, site),
        };
        if let Some(value) = declared {
            return Resolved::Value(value);
        }
        let builtin = self.builtin_name(name, site);
        let is_known =
            matches!(builtin.single(), Some(Shape::Library(it)) if self.known(it.path).is_named);
        // What nothing declares, and is not named like a type or package, is inherited from a
        // library's class.
        let heir = receivers.into_iter().find(|receiver| !receiver.is_null());
        match heir {
            Some(heir)
                if !is_known
                    && matches!(lookup, Lookup::Call(_))
                    && name.starts_with(char::is_lowercase) =>
            {
                Resolved::MemberOf(heir)
            }
            _ => Resolved::Value(builtin),
        }
    }

    /// Whether a bare name means a member of a class. In Java one that is not called never means a
    /// method.
    pub(super) fn declares(&mut self, class: ObjectId, name: Name, lookup: Lookup) -> bool {
        match self.class_member(class, name, lookup, None) {
            Member::Missing => false,
            Member::Methods(..) => lookup != Lookup::Read || self.syntax().bare_name_reads_method,
            _ => true,
        }
    }

    /// A name in a file's top-level scope: its own, an import's, or its package's.
    pub(in crate::interpret) fn top_level(
        &mut self,
        file: FileId,
        name: Name,
        site: Site,
    ) -> Option<Value> {
        self.check_stack();
        if let Some(value) = self.defined_in(file, name, site) {
            return Some(value);
        }
        let links = self.program.links(file);
        let is_linked = links.imported.contains_key(&name) || !links.wildcards.is_empty();
        let in_package = links.package.and_then(|package| self.program.member(package, name, file));
        if in_package.is_none() && !is_linked || self.following.contains(&(file, name)) {
            return None;
        }
        let outer = self.following.len();
        self.following.push((file, name));
        let found = links.imported.get(&name).map(|&id| self.import(file, id, site));
        let found = found.or_else(|| self.defined_in(in_package?, name, site)).or_else(|| {
            // A module that only imports the name from this one again gives an unknown value, so
            // the search goes on.
            let mut best = None;
            for &id in links.wildcards.iter().rev() {
                let module = self.import(file, id, site);
                best = module.single().and_then(|it| self.project_member(it, name, site)).or(best);
                if best.as_ref().is_some_and(|value| *value != Value::UNKNOWN) {
                    break;
                }
            }
            best
        });
        // A dead end stays listed until the search is over, or every path through the re-exports
        // would be tried.
        if found.is_some() || outer == 0 {
            self.following.truncate(outer);
        }
        found
    }

    fn defined_in(&mut self, file: FileId, name: Name, site: Site) -> Option<Value> {
        let declared = self.program.links(file).declared.get(&name);
        if declared.is_none() {
            self.load(file);
        }
        if let Some(value) = self.stored(World::module(file), name.into(), name) {
            return Some(value);
        }
        let value = Value::any_of(declared?.iter().map(|&item| match item {
            Item::Function(id) => {
                Shape::Function(Closure { function: FuncRef { file, id }, scope: None }).into()
            }
            Item::Class(id) => self.declared_class(self.program.main_text(ClassRef { file, id })),
        }))?;
        match value.shapes()[0] {
            Shape::Function(it)
                if self.program.function(it.function).kind == FunctionKind::Getter =>
            {
                Some(self.call_or_unknown(&value, &Invocation::new([], site)))
            }
            _ => Some(value),
        }
    }

    /// A name from a library that a wildcard or the language imports, or else a built-in.
    pub(in crate::interpret) fn builtin_name(&mut self, name: Name, site: Site) -> Value {
        let (file, family) = (self.file(), self.family());
        let value =
            self.lookups.builtins.get(&(file, family, name)).cloned().unwrap_or_else(|| {
                let wildcards = self.program.opened_namespaces(file);
                let implicit =
                    self.program.specs.implicit.iter().filter(|it| it.0 == family).map(|it| it.1);
                let paths: Vec<Name> = wildcards
                    .chain(implicit)
                    .map(|package| self.member_path(package, name))
                    .collect();
                let named = paths.iter().copied().find(|&path| self.known(path).is_named);
                let is_global = self.known(name).is_named;
                let watched =
                    paths.into_iter().find(|&it| !is_global && self.known(it).is_mentioned);
                let lower = std::cell::LazyCell::new(|| Name::from(&name.to_lowercase()));
                let value = match named.or(watched) {
                    None if self.semantics().packages == Packages::Dotted
                        && self.program.is_package(name) =>
                    {
                        Shape::Package(name).into()
                    }
                    None if self.semantics().ignores_case
                        && (self.known(*lower).has_behaviour()
                            || self.known(*lower).watch.is_some()) =>
                    {
                        Shape::Library(Library::at(*lower)).into()
                    }
                    path => Value::from(Shape::Library(Library::at(path.unwrap_or(name)))),
                };
                self.lookups.builtins.insert((file, family, name), value.clone());
                value
            });
        match value.single() {
            Some(&Shape::Library(library)) => self.library_value(library, site),
            _ => value,
        }
    }

    pub(in crate::interpret) fn import(&mut self, file: FileId, id: ImportId, site: Site) -> Value {
        self.heap.reads.note_object(World::module(file));
        let member = self.program.module(file).imports[id.index()].member;
        let target = self.program.links(file).targets[id.index()];
        let module = self.target_value(target, site);
        match (member, target) {
            (Some(member), Target::Library(_)) if member == "default" => module,
            (Some(member), _) => self.read_member(&module, member, false, site),
            (None, Target::File(imported)) if self.program.has_code(imported) => {
                let exported = self.program.module(imported).exported_value;
                exported.and_then(|name| self.defined_in(imported, name, site)).unwrap_or(module)
            }
            (None, _) => module,
        }
    }

    pub(super) fn target_value(&mut self, target: Target, site: Site) -> Value {
        match target {
            Target::File(file) if self.program.has_code(file) => {
                self.load(file);
                Shape::Object(World::module(file)).into()
            }
            Target::Package(name) => Shape::Package(name).into(),
            Target::Library(path) => Shape::Library(Library::at(path)).into(),
            Target::Dotted(name) => self.qualified(name, site),
            Target::File(_) | Target::Missing => Value::UNKNOWN,
        }
    }

    /// What a JVM name means from the root package. Of static members, only a class always means
    /// the same.
    pub(in crate::interpret) fn qualified(&mut self, name: Name, site: Site) -> Value {
        let key = (self.file(), name);
        if let Some(known) = self.lookups.qualified.get(&key) {
            return known.get(&self.heap.reads);
        }
        let earlier = self.heap.reads.begin();
        let value = self
            .autoloaded(name, site)
            .unwrap_or_else(|| self.dotted(Shape::Package(name!("")).into(), &name, site));
        let is_own_name =
            |id| self.heap.class_info(id).is_some() && name.ends_with(self.class_name(id).as_str());
        let is_fixed = value.as_object().is_some_and(is_own_name)
            || matches!(value.single(), Some(Shape::Package(_)));
        let reads = self.heap.reads.end(earlier);
        reads.all().for_each(|&slot| self.heap.reads.note(slot));
        if is_fixed {
            self.lookups.qualified.insert(key, Memo::new(value.clone(), &reads));
        }
        value
    }

    /// What a whole name means, where that is not what the project declares under it.
    fn autoloaded(&mut self, name: Name, site: Site) -> Option<Value> {
        if !self.semantics().autoloads {
            return None;
        }
        let known = self.known(name);
        let is_described = known.has_members || known.has_behaviour();
        if name.contains('.') {
            return is_described.then(|| self.library_value(Library::at(name), site));
        }
        self.note_name(name);
        let is_declared = self.program.member(name!(""), name, self.file()).is_some();
        if is_declared || is_described { None } else { self.class_ending(&name, site) }
    }

    /// The project's class whose dotted name ends so.
    pub(in crate::interpret) fn class_ending(&mut self, end: &str, site: Site) -> Option<Value> {
        let name = end.rsplit('.').next()?.into();
        self.note_name(name);
        self.defined_in(self.program.class_ending(end, self.file())?, name, site)
    }

    fn dotted(&mut self, root: Value, path: &str, site: Site) -> Value {
        path.split('.').fold(root, |value, part| self.read_member(&value, part.into(), false, site))
    }

    /// What a string such as `shop.views.index` names, as frameworks and reflection resolve it.
    pub(in crate::interpret) fn named_by(&mut self, name: &str, site: Site) -> Value {
        // Which file it means depends on those with these names, and on the aliases in manifests.
        name.split(['.', ':', '/']).for_each(|part| self.note_name(part.into()));
        self.note_read(Slot::SETTINGS);
        if self.semantics().packages == Packages::Nested {
            return self.constant_named_by(name);
        }
        let name = name.replace(':', ".");
        let mut splits = name
            .match_indices('.')
            .map(|(at, _)| (&name[..at], &name[at + 1..]))
            .chain([(&*name, "")])
            .rev();
        let found = splits.find_map(|(module, rest)| {
            // No file imports itself, but a string may name the file that it stands in.
            let own = self.program.snapshot()[self.file()]
                .path
                .rsplit_once('.')
                .map_or("", |(bare, _)| bare);
            let is_own = format!("/{own}").ends_with(&format!("/{}", module.replace('.', "/")));
            let target = match self.program.resolve(self.file(), module) {
                Target::Library(_)
                    if is_own && !rest.is_empty() && !self.known(module.into()).is_named =>
                {
                    Target::File(self.file())
                }
                target => target,
            };
            (!matches!(target, Target::Library(_) | Target::Missing)).then_some((target, rest))
        });
        let (target, rest) = found.unwrap_or((Target::Library(name.as_str().into()), ""));
        let module = self.target_value(target, site);
        if rest.is_empty() { module } else { self.dotted(module, rest, site) }
    }

    /// A member of a project module, package or class; nothing if it has none of that name.
    pub(super) fn project_member(
        &mut self,
        shape: &Shape,
        name: Name,
        site: Site,
    ) -> Option<Value> {
        match *shape {
            Shape::Object(id) => match self.heap.object(id).kind.clone() {
                Kind::Module(file) => self.top_level(file, name, site).or_else(|| {
                    let exported =
                        self.defined_in(file, self.program.module(file).exported_value?, site)?;
                    Some(self.read_member(&exported, name, false, site))
                }),
                Kind::Class(_)
                    if !matches!(
                        self.class_member(id, name, Lookup::Read, None),
                        Member::Missing
                    ) =>
                {
                    Some(self.read_member(&shape.clone().into(), name, false, site))
                }
                _ => None,
            },
            Shape::Package(folder) if self.semantics().packages == Packages::Folders => {
                [folder, name].into_iter().for_each(|it| self.note_name(it));
                let program = self.program;
                let initialiser = python_initialiser(program.snapshot(), &folder)
                    .filter(|&file| program.has_code(file));
                initialiser.and_then(|file| self.top_level(file, name, site)).or_else(|| {
                    let child = python_child(program.snapshot(), &folder, &name, |it| {
                        program.is_package(it.into())
                    })?;
                    Some(self.target_value(child, site))
                })
            }
            Shape::Package(package) => {
                self.note_name(name);
                self.defined_in(self.program.member(package, name, self.file())?, name, site)
            }
            _ => None,
        }
    }

    /// A JVM package may be shared with a library, so what the project lacks is the library's.
    pub(super) fn package_member(&mut self, package: Name, name: Name, site: Site) -> Value {
        self.project_member(&Shape::Package(package), name, site).unwrap_or_else(|| {
            let path = if package.is_empty() { name } else { self.member_path(package, name) };
            match self.semantics().packages {
                Packages::Dotted if self.program.is_package(path) => Shape::Package(path).into(),
                Packages::Dotted => self.library_value(Library::at(path), site),
                _ => Value::UNKNOWN,
            }
        })
    }
}
