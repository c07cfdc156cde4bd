//! Finds the entry points that frameworks find by themselves: by annotation, base class, file or
//! configuration.

use lurcher_base::{
    FileId, Name, Site, SourceFile, folders_up, join_path, manifest_language, service_markers,
};
use lurcher_ir::Item;

use super::Effect;
use super::annotations::Note;
use super::entries::Found;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::interpret::{Machine, World};
use crate::spec::{Entry, EntryRole, Family};
use crate::value::{Closure, FuncRef, Key, ObjectId, Shape, Value};
use crate::wording::wording_of;
use lurcher_ir::Module;

/// A function that a framework calls as it starts.
struct SetupCall<'a> {
    entry: &'a Entry,
    callable: Value,
    class: Option<ObjectId>,
    function: FuncRef,
}

impl<'a> Machine<'a> {
    pub(in crate::interpret) fn discover_entries(&mut self) {
        let mut setups = Vec::new();
        for (code, class) in self.classes_in_order() {
            self.at_top_of(code.file, Some(code.id), |machine| {
                machine.discover_in_class(class, &mut setups)
            });
        }
        for (file, _) in self.program.project.code() {
            self.at_top_of(file, None, |machine| machine.discover_in_file(file, &mut setups));
        }
        self.run_setups(setups);
        self.discover_controllers();
        self.discover_in_settings();
        self.discover_elements();
    }

    /// One that a later one runs again is only a part of that, which knows where its routes are mounted.
    fn run_setups(&mut self, setups: Vec<SetupCall<'a>>) {
        let mut effects_of = Vec::new();
        for setup in setups {
            let is_new = !self.loading.reached.contains(&setup.function)
                && effects_of.iter().all(|(function, _)| *function != setup.function);
            if is_new {
                let (site, first) =
                    (self.program.name_site(setup.function), self.routing.effects.len());
                self.as_setup_unit(site, |machine| {
                    let class = machine.program.function(setup.function).class;
                    machine.in_file(site.file, class, |machine| machine.run_setup(&setup, site))
                });
                self.loading.reached.remove(&setup.function);
                effects_of.push((setup.function, first..self.routing.effects.len()));
            }
        }
        for (function, effects) in effects_of.into_iter().rev() {
            if !self.loading.reached.insert(function) {
                let is_route = |effect: &mut Effect| matches!(effect, Effect::Route(_));
                self.routing.effects.extract_if(effects, is_route).for_each(drop);
            }
        }
    }

    fn run_setup(&mut self, setup: &SetupCall<'a>, site: Site) {
        let (code, first) = (self.program.function(setup.function), self.routing.effects.len());
        let instance = setup.class.map(|class| self.some_instance(class));
        let extended =
            code.extends.as_ref().map(|ty| self.declared(Value::UNKNOWN, ty, true, site));
        let result = self.call_value(
            &setup.callable,
            instance.or(extended).as_ref(),
            &Invocation::blind(site),
        );
        if let (Ok(result), Some(ty)) = (result, setup.entry.calls_result) {
            let given = self.library_instance(ty, site);
            self.call_or_unknown(&result, &Invocation::new([given], site));
        }
        if self.routing.effects.len() > first {
            let mut notes = setup.class.map(|class| self.class_notes(class)).unwrap_or_default();
            notes.extend(self.notes_on(&code.annotations));
            self.gather_rules(first, &notes, self.home(site));
        }
    }

    fn entry_specs(&self) -> Vec<&'a Entry> {
        let specs = self.program.specs.entries.iter();
        specs
            .filter(|(family, entry)| family.covers(self.family()) && entry.setting.is_none())
            .map(|(_, entry)| entry)
            .collect()
    }

    fn has_imports_of(&self, entry: &Entry) -> bool {
        self.frame.module.imports.iter().any(|it| entry.imports.contains(&it.module))
    }

    fn may_depend_on(&self, file: FileId, packages: &[Name]) -> bool {
        let snapshot = self.program.snapshot();
        let folders = folders_up(snapshot[file].folder());
        let paths =
            folders.flat_map(|folder| service_markers().map(move |name| join_path(folder, name)));
        let found = paths.filter_map(|path| Some(&snapshot[snapshot.find(&path)?]));
        let is_its_kind =
            |it: &&SourceFile| manifest_language(it.name()).map(Family::of) == Some(self.family());
        let mut manifests = found.filter(is_its_kind).peekable();
        manifests.peek().is_none()
            || manifests
                .any(|it| packages.iter().any(|name| it.text.contains(&format!("\"{name}\""))))
    }

    fn discover_in_class(&mut self, class: ObjectId, setups: &mut Vec<SetupCall<'a>>) {
        let Some(info) = self.heap.class_info(class) else { return };
        let code = self.program.class(info.code);
        let class_notes = self.notes_on(&code.annotations);
        let bases = self.heap.library_bases(class);
        let mut specs = self.entry_specs();
        specs.retain(|entry| {
            entry.file.is_none()
                && (entry.imports.is_empty()
                    || !entry.uses.is_empty() && self.has_imports_of(entry))
                && entry.class.as_ref().is_none_or(|pattern| {
                    pattern.matches(&code.name)
                        || code.bases.iter().any(|base| pattern.matches(&self.name_of(base)))
                })
                && (entry.base.is_empty() || bases.iter().any(|&base| self.is_a(base, &entry.base)))
                && (entry.class_annotation.is_empty()
                    || class_notes.iter().any(|note| self.is_a(note.path, &entry.class_annotation)))
        });
        let (site, declarer) = (self.site(code.span), class);
        for entry in specs.iter().filter(|entry| {
            entry.annotation.is_empty() && entry.name.is_none() && entry.returns.is_empty()
        }) {
            // The class as a whole is the handler, and its protocol knows its methods.
            let whole = Found {
                function: self.frame.function,
                callable: Shape::Object(class).into(),
                class: None,
                name: code.name,
                notes: &[],
                class_notes: &class_notes,
            };
            self.add_entry(entry, &whole, None, site);
        }
        class_notes.iter().for_each(|note| drop(self.apply_note(note)));
        let outside = self.program.outside_methods(info.code);
        for function in
            code.methods.iter().map(|&id| FuncRef { file: info.code.file, id }).chain(outside)
        {
            let method = self.program.function(function);
            let notes = if function.file == self.file() {
                self.notes_on(&method.annotations)
            } else {
                Vec::new()
            };
            let implementers =
                if method.is_abstract { self.implementations(class).to_vec() } else { vec![class] };
            let mut fitting = self.fitting_result(&specs, method);
            self.activation.ran.extend(
                fitting.iter().any(|entry| !entry.uses.is_empty()).then_some((function, false)),
            );
            // Set-up runs every constructor in any case.
            let is_met = || method.kind != lurcher_ir::FunctionKind::Constructor;
            fitting.retain(|entry| {
                entry.uses.is_empty()
                    || is_met()
                        && names_member(
                            self.program.module(function.file),
                            &method.body,
                            &entry.uses,
                        )
            });
            let Some(entry) = self.matching(&fitting, &notes, &class_notes, method.name) else {
                let method = Closure { function, scope: info.scope };
                notes.iter().for_each(|note| self.apply_method_note(note, method, class));
                continue;
            };
            // Where generated code is in the tree, it declares the routes itself, and its stubs
            // serve none.
            let is_declared = !matches!(
                self.class_member(class, method.name, Lookup::Call(None), Some(info.code)),
                Member::Missing
            ) && !entry.annotation.is_empty()
                && self.program.specs.protocols[&entry.protocol].is_http();
            if entry.contract.is_some()
                && (is_declared || self.program.snapshot()[function.file].left_out.is_some())
            {
                continue;
            }
            let heirs = self
                .prefixed_heirs(class, entry)
                .into_iter()
                .filter(|_| !method.is_abstract && entry.role == EntryRole::Handler);
            let mut implementers: Vec<_> = heirs.chain(implementers).collect();
            // A base with no prefix of its own is only there for its heirs.
            if implementers.len() > 1
                && !method.is_abstract
                && !self.has_prefix(&class_notes, entry)
            {
                implementers.pop();
            }
            for class in implementers {
                let class_notes = self.inherited_notes(class, entry);
                let callable = match self.class_member(
                    class,
                    method.name,
                    Lookup::Call(Some(method.parameters.len())),
                    None,
                ) {
                    Member::Value(decorated) => decorated,
                    Member::Methods(implemented, first)
                        if (method.is_abstract || class != declarer) && !first.is_abstract =>
                    {
                        implemented
                    }
                    _ if method.is_abstract => continue,
                    _ => Shape::Function(Closure { function, scope: info.scope }).into(),
                };
                let class = Some(class).filter(|_| method.kind != lurcher_ir::FunctionKind::Static);
                match entry.role {
                    EntryRole::Setup => setups.push(SetupCall { entry, callable, class, function }),
                    EntryRole::Subscriber => {
                        if let Some(topic) = self.parameter_class(&callable, 0) {
                            let receiver = class.map(Shape::Instance).map(Value::from);
                            let handler = Shape::method(callable, receiver.unwrap_or_default());
                            self.subscribe(&Shape::Object(topic).into(), handler.into());
                        }
                    }
                    _ => {
                        let found = Found {
                            function,
                            callable,
                            class,
                            name: method.name,
                            notes: &notes,
                            class_notes: &class_notes,
                        };
                        self.add_entry(
                            entry,
                            &found,
                            None,
                            Site { file: function.file, span: method.span },
                        );
                    }
                }
            }
        }
    }

    fn has_prefix(&self, notes: &[Note<'a>], entry: &Entry) -> bool {
        notes.iter().any(|note| self.is_a(note.path, &entry.url_annotation))
    }

    pub(in crate::interpret) fn has_annotation(
        &mut self,
        class: ObjectId,
        wanted: &[Name],
    ) -> bool {
        self.class_notes(class).iter().any(|note| self.is_a(note.path, wanted))
    }

    pub(super) fn class_notes(&mut self, class: ObjectId) -> Vec<Note<'a>> {
        let Some(info) = self.heap.class_info(class) else { return Vec::new() };
        let annotations = &self.program.class(info.code).annotations;
        self.in_file(info.code.file, Some(info.code.id), |machine| machine.notes_on(annotations))
    }

    /// The subclasses that serve a class's handlers under prefixes of their own.
    fn prefixed_heirs(&mut self, class: ObjectId, entry: &Entry) -> Vec<ObjectId> {
        let mut heirs = if entry.url_annotation.is_empty() {
            Vec::new()
        } else {
            self.implementations(class).to_vec()
        };
        heirs.retain(|&heir| {
            let notes = self.class_notes(heir);
            self.has_prefix(&notes, entry)
        });
        heirs
    }

    /// The annotations of a class and its ancestors, with the nearest prefix alone.
    fn inherited_notes(&mut self, class: ObjectId, entry: &Entry) -> Vec<Note<'a>> {
        let mut notes = Vec::new();
        for class in self.heap.lineage(class) {
            let (own, is_prefixed) = (self.class_notes(class), self.has_prefix(&notes, entry));
            notes.extend(
                own.into_iter()
                    .filter(|note| !is_prefixed || !self.is_a(note.path, &entry.url_annotation)),
            );
        }
        notes
    }

    pub(super) fn matching(
        &mut self,
        specs: &[&'a Entry],
        notes: &[Note<'a>],
        outer: &[Note<'a>],
        name: Name,
    ) -> Option<&'a Entry> {
        specs.iter().copied().find(|&entry| {
            (!entry.annotation.is_empty() || entry.name.is_some() || !entry.returns.is_empty())
                && (entry.annotation.is_empty()
                    || notes.iter().any(|note| {
                        self.is_a(note.path, &entry.annotation) && self.applies(entry, &note.call)
                    }))
                && (entry.with_annotation.is_empty()
                    || notes
                        .iter()
                        .chain(outer)
                        .any(|note| self.is_a(note.path, &entry.with_annotation)))
                && entry.name.as_ref().is_none_or(|pattern| pattern.matches(&name))
        })
    }

    /// The entries that a method's declared result does not rule out.
    fn fitting_result(
        &mut self,
        specs: &[&'a Entry],
        method: &'a lurcher_ir::Function,
    ) -> Vec<&'a Entry> {
        let is_asked = method.is_public && specs.iter().any(|entry| !entry.returns.is_empty());
        let result = method
            .returns
            .as_ref()
            .filter(|_| is_asked)
            .map(|ty| self.type_value(ty))
            .unwrap_or_default();
        let fits = |entry: &&Entry| {
            entry.returns.is_empty()
                || matches!(result.single(), Some(Shape::Library(it)) if self.is_a(it.path, &entry.returns))
        };
        specs.iter().copied().filter(fits).collect()
    }

    fn discover_in_file(&mut self, file: FileId, setups: &mut Vec<SetupCall<'a>>) {
        let (module, path) = (self.frame.module, &self.program.snapshot()[file].path);
        let mut specs = self.entry_specs();
        specs.retain(|entry| {
            entry.base.is_empty()
                && entry.class.is_none()
                && entry.returns.is_empty()
                && entry.class_annotation.is_empty()
                && entry.file.as_ref().is_none_or(|it| it.matches(path))
                && !entry.unless_file.as_ref().is_some_and(|it| it.matches(path))
                && !(entry.unless_included && self.loading.imported.contains(&file))
                && (entry.imports.is_empty() || self.has_imports_of(entry))
                && (entry.dependency.is_empty() || self.may_depend_on(file, &entry.dependency))
        });
        let file_notes = self.notes_on(&self.frame.code.annotations);
        let declared = module.declarations.iter().filter_map(|&(name, item)| match item {
            Item::Function(id)
                if module[id].extends.is_none() || self.semantics().has_extensions =>
            {
                Some((
                    name,
                    Value::from(Shape::Function(Closure {
                        function: FuncRef { file, id },
                        scope: None,
                    })),
                ))
            }
            _ => None,
        });
        let named = |(key, value): &(Key, Value)| {
            if let Key::Name(name) = key { Some((*name, value.clone())) } else { None }
        };
        let scope = self.heap.object(World::module(file));
        let exported = module
            .exported_value
            .and_then(|name| scope.get(name)?.as_object())
            .map(|id| &self.heap.object(id).fields[..]);
        let members: Vec<_> = declared
            .chain(scope.fields.iter().chain(exported.unwrap_or_default()).filter_map(named))
            .collect();
        for (name, callable) in members {
            let Some(function) = self.innermost(&callable).map(|closure| closure.function) else {
                continue;
            };
            let code = self.program.function(function);
            let mut notes =
                if function.file == file { self.notes_on(&code.annotations) } else { Vec::new() };
            notes.extend(
                file_notes
                    .iter()
                    .filter(|_| code.is_public)
                    .map(|note| Note { path: note.path, call: note.call.clone() }),
            );
            self.activation.ran.extend(
                specs.iter().any(|entry| !entry.uses.is_empty()).then_some((function, false)),
            );
            let is_met = |entry: &&Entry| {
                entry.uses.is_empty()
                    || names_member(self.program.module(function.file), &code.body, &entry.uses)
            };
            let specs: Vec<_> = specs.iter().copied().filter(is_met).collect();
            match self.matching(&specs, &notes, &[], name) {
                Some(entry) if entry.role == EntryRole::Setup => {
                    setups.push(SetupCall { entry, callable, class: None, function })
                }
                Some(entry) => {
                    let url = entry.file.as_ref().and_then(|pattern| pattern.capture(path));
                    let found = Found {
                        function,
                        callable,
                        class: None,
                        name,
                        notes: &notes,
                        class_notes: &[],
                    };
                    self.add_entry(
                        entry,
                        &found,
                        url,
                        Site { file: function.file, span: code.span },
                    );
                }
                None => {}
            }
        }
    }
}

/// A name may also say what its member is of, as `gin.New` does.
fn names_member(module: &Module, body: &[lurcher_ir::Stmt], names: &[Name]) -> bool {
    use lurcher_ir::{Expr, ExprKind, Node};
    let is_named = |owner: &Expr, member: Name, name: &Name| match name.strip_suffix(&*member) {
        Some("") => true,
        Some(start) => start.strip_suffix('.') == Some(wording_of(module, owner).trim()),
        None => false,
    };
    let mut found = false;
    lurcher_ir::walk(body, &mut |node| {
        if let Node::Expr(Expr { kind: ExprKind::Field(owner, member), .. }) = node {
            found |= names.iter().any(|name| is_named(owner, *member, name));
        } else if let Node::Expr(Expr { kind: ExprKind::Free(own, _), .. }) = node {
            found |= own.starts_with(['<', '$']) && names.contains(own);
        }
    });
    found
}
