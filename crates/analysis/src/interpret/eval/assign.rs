//! Writes to places: variables, top-level names, fields, items and pointer targets.

use lurcher_base::{Name, Site, StepKind};
use lurcher_ir::{Expr, ExprKind, FuncId, Operator, VarRef};

use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::interpret::lookup::names::Resolved;
use crate::interpret::{Flow, Machine, World};
use crate::semantics::{Hook, Members};
use crate::value::{Key, Kind, LabelKind, Library, Object, Shape, Value};

impl<'a> Machine<'a> {
    pub(super) fn assign(&mut self, place: &'a Expr, value: Value) -> Flow<()> {
        let site = self.site(place.span);
        match &place.kind {
            ExprKind::Var(var) => {
                self.observe_naming(
                    self.frame.module[var.function].variables[var.var.index()].name,
                    &value,
                    site,
                );
                self.set_variable(*var, value);
            }
            ExprKind::Free(name, receivers) => self.assign_name(*name, receivers, value, site)?,
            ExprKind::Field(base, name) => self.store_in(base, &Value::text(name), value, site)?,
            ExprKind::Index(pair) => {
                let key = self.eval(&pair[1])?;
                self.store_in(&pair[0], &key, value, site)?;
            }
            ExprKind::Op(Operator::Deref, operands) => {
                let pointer = self.eval(&operands[0])?;
                self.heap.store_through(&pointer, value);
            }
            _ => {}
        }
        Ok(())
    }

    pub(in crate::interpret) fn set_variable(&mut self, var: VarRef, value: Value) {
        if !self.frame.module[var.function].variables[var.var.index()].is_shared {
            self.heap.state.locals[var.var.index()] = Some(value);
        } else if let Some(scope) = self.scope_of(var) {
            self.heap.object_mut(scope).set(Key::Position(var.var.0.into()), value);
        }
    }

    fn assign_name(
        &mut self,
        name: Name,
        receivers: &[VarRef],
        mut value: Value,
        site: Site,
    ) -> Flow<()> {
        if (self.semantics().has_implicit_members || !receivers.is_empty())
            && let Resolved::MemberOf(owner) = self.resolve(name, receivers, Lookup::Read, site)
        {
            return self.store(&owner, &Value::text(&name), value, site).map(drop);
        }
        // With no global variables, what nothing declares is inherited from a library's class.
        if let Some(&heir) = receivers.first().filter(|_| self.semantics().has_namespaces) {
            let heir = self.variable(heir);
            return self.store(&heir, &Value::text(&name), value, site).map(drop);
        }
        self.observe_naming(name, &value, site);
        if self.frame.function.id == FuncId::BODY {
            let global = Library::at(name!("<global>"));
            let told =
                self.tell_specs(global, &Value::UNKNOWN, &Value::text(&name), &value, site)?;
            // A spec that makes the name a source overrules what is written to it.
            if told.labels().iter().any(|label| label.source().site == site) {
                value = told.with_shapes([Shape::Unknown]);
            }
        }
        self.note_name(name);
        let file = self.file();
        let home = self
            .program
            .links(file)
            .package
            .and_then(|package| self.program.member(package, name, file));
        self.heap.object_mut(World::module(home.unwrap_or(file))).set(name, value);
        Ok(())
    }

    fn store_in(&mut self, base: &'a Expr, key: &Value, value: Value, site: Site) -> Flow<()> {
        let target = self.eval(base)?;
        self.check_pollution(&target, key, site);
        let value = crate::interpret::lookup::prototypes::as_stored(value);
        if !value.labels().is_empty() {
            let is_measure = key
                .as_str()
                .is_some_and(|key| self.suggests(crate::spec::Word::Measure, key.into()));
            let holder = if is_measure { name!("") } else { self.name_of(base) };
            [holder, key.as_str().unwrap_or_default().into()]
                .into_iter()
                .for_each(|it| self.observe_naming(it, &value, site));
        }
        match self.store(&target, key, value, site)? {
            Some(upgraded) => self.write_back(base, upgraded),
            None => Ok(()),
        }
    }

    /// The last name in an expression.
    pub(in crate::interpret) fn name_of(&self, expr: &Expr) -> Name {
        match &expr.kind {
            ExprKind::Var(var) => self.frame.module[var.function].variables[var.var.index()].name,
            ExprKind::Free(name, _) | ExprKind::Field(_, name) => *name,
            _ => name!(""),
        }
    }

    /// Replaces what a place holds, if naming the place again has no effects.
    pub(in crate::interpret) fn write_back(&mut self, place: &'a Expr, value: Value) -> Flow<()> {
        fn is_simple(place: &Expr) -> bool {
            match &place.kind {
                ExprKind::Var(_) | ExprKind::Free(..) => true,
                ExprKind::Field(base, _) => is_simple(base),
                ExprKind::Index(pair) => {
                    is_simple(&pair[0])
                        && (matches!(pair[1].kind, ExprKind::Const(_)) || is_simple(&pair[1]))
                }
                ExprKind::Op(Operator::Deref, pointer) => is_simple(&pointer[0]),
                _ => false,
            }
        }
        let events = self.activation.events.len();
        let result = match &place.kind {
            ExprKind::Op(Operator::AddressOf, operands) => self.write_back(&operands[0], value),
            ExprKind::Free(name, _)
                if self.program.links(self.file()).imported.contains_key(name) =>
            {
                Ok(())
            }
            _ if is_simple(place) => self.assign(place, value),
            _ => Ok(()),
        };
        // The program made no such write, so it is nothing to report.
        self.activation.events.truncate(events);
        result
    }

    /// Stores under a key. A target with no object behind it gets one, which is returned for its
    /// place to hold.
    pub(in crate::interpret) fn store(
        &mut self,
        target: &Value,
        key: &Value,
        value: Value,
        site: Site,
    ) -> Flow<Option<Value>> {
        let target = self.heap.pointee(target);
        let value = value.map_labels(|label| label.step(StepKind::Flow, site));
        self.watch_write(&target, key, &value, site);
        let has_methods = self.semantics().members == Members::Methods;
        if let Some(setter) = has_methods.then(|| self.bound_setter(&target, key)).flatten() {
            return self.call_value(&setter, None, &Invocation::new([value], site)).map(|_| None);
        } else if !has_methods || !key.single().and_then(Key::of).is_some_and(Key::is_private) {
            self.observe_store(&target, key, &value, site);
        }
        let is_certain = target.shapes().iter().filter(|shape| **shape != Shape::Null).count() == 1;
        let mut shapes = smallvec::SmallVec::<[Shape; 2]>::from(target.shapes());
        for shape in &mut shapes {
            let one = target.narrowed(shape);
            if let Some(setter) = self.setter(shape, key) {
                let arguments = setter.1.then(|| key.clone()).into_iter().chain([value.clone()]);
                self.call_value(&setter.0, Some(&one), &Invocation::new(arguments, site))?;
                continue;
            }
            let library = self.heap.library_behind(shape).unwrap_or(Library::at(name!("?")));
            if let Some(path) =
                key.as_str().and_then(|name| self.accessor_path(library.path, "set", name.into()))
            {
                let call = Invocation {
                    receiver: Some(one.clone()),
                    ..Invocation::new([value.clone()], site)
                };
                self.call_library(Library { path, ..library }, &call)?;
            }
            let told = self.tell_specs(library, &one, key, &value, site)?;
            let value = if told.labels().is_empty() { value.clone() } else { told };
            let id = match *shape {
                Shape::Object(id) => id,
                Shape::Library(library) => {
                    self.store_outside(library, key, &value);
                    continue;
                }
                Shape::Package(package) => {
                    key.as_str().into_iter().for_each(|name| self.note_name(name.into()));
                    let home = key
                        .as_str()
                        .and_then(|name| self.program.member(package, name.into(), self.file()));
                    let Some(file) = home else { continue };
                    World::module(file)
                }
                Shape::Function(closure) => {
                    let (holder, slot) = (
                        World::module(closure.function.file),
                        Key::Position(closure.function.id.0.into()),
                    );
                    self.function_properties(closure).as_object().unwrap_or_else(|| {
                        let properties = self.heap.allocate(Object::new(Kind::Map));
                        self.heap.object_mut(holder).set(slot, Shape::Object(properties).into());
                        properties
                    })
                }
                Shape::Unknown | Shape::Instance(_) => {
                    let kind = if let Shape::Instance(class) = *shape {
                        Kind::Instance(class)
                    } else {
                        Kind::Map
                    };
                    let id = self.heap.allocate(Object { open: true, ..Object::new(kind) });
                    *shape = Shape::Object(id);
                    id
                }
                _ => continue,
            };
            if self.semantics().lists_take_keys
                && self.heap.object(id).kind == Kind::List
                && !key.shapes().iter().all(|it| matches!(it, Shape::Int(_) | Shape::Scalar))
            {
                self.heap.object_mut(id).kind = Kind::Map;
            }
            let object = self.heap.object(id);
            if target.has(LabelKind::Input)
                && object.open
                && object.rest.is_none()
                && !id.is_of_world()
                && !object.is_sequence()
            {
                // A join sees only the object, and must know what its other fields hold.
                let inputs = target.labels().iter().filter(|it| it.kind == LabelKind::Input);
                self.heap.object_mut(id).rest =
                    Some(Value::new(Shape::Unknown, inputs.cloned().collect()));
            }
            self.heap.put(id, key, value.clone(), is_certain);
        }
        Ok((shapes[..] != *target.shapes()).then(|| target.clone().with_shapes(shapes)))
    }

    /// The method that takes a write, and whether it takes the key too.
    fn setter(&mut self, shape: &Shape, key: &Value) -> Option<(Value, bool)> {
        let class = self.heap.class_of(shape)?;
        match key.as_str().map(|name| self.class_member(class, name.into(), Lookup::Write, None)) {
            Some(_) if self.semantics().members == Members::Methods => None,
            Some(Member::Methods(setter, _)) => Some((setter, false)),
            Some(Member::Missing) => {
                Some((self.missing_field_hook(class, Hook::SetMissing)?, true))
            }
            Some(_) => None,
            None => Some((self.hook(shape, Hook::SetItem)?, true)),
        }
    }

    /// Specs see `target.name = value` as a call of `name=`, with the value and then the key. A
    /// source or a sanitizer says what is stored in its place.
    fn tell_specs(
        &mut self,
        library: Library,
        target: &Value,
        key: &Value,
        value: &Value,
        site: Site,
    ) -> Flow {
        let name = self.suffixed(key.as_str().unwrap_or("*").into(), name!("="));
        for base in [library.path, name!("?")] {
            if let Some(path) = self.described_member(base, name) {
                let call = Invocation {
                    receiver: Some(target.clone()),
                    ..Invocation::new([value.clone(), key.clone()], site)
                };
                let (told, known) =
                    (self.call_library(Library { path, ..library }, &call)?, self.known(path));
                let is_replaced =
                    !(known.calls.source.is_empty() && known.calls.sanitizer.is_empty());
                return Ok(if is_replaced { told } else { Value::UNKNOWN });
            }
        }
        Ok(Value::UNKNOWN)
    }

    /// Library values of one path share their fields, as `flask.g` or `app.config` really do.
    fn store_outside(&mut self, library: Library, key: &Value, value: &Value) {
        if let Some(name) = key.as_str() {
            let path = self.member_path(library.path, name.into());
            self.heap.store_on_library(path, value.clone());
        }
    }

    pub(super) fn address_of(&mut self, place: &'a Expr) -> Flow {
        let value = self.eval(place)?;
        let slot = match &place.kind {
            _ if value.as_object().is_some_and(|id| !self.heap.object(id).is_collection()) => None,
            ExprKind::Var(var) => {
                self.scope_of(*var).map(|scope| (scope, Key::Position(var.var.0.into())))
            }
            ExprKind::Free(name, _) => Some((World::module(self.file()), Key::Name(*name))),
            ExprKind::Field(base, name) => {
                let holder = self.eval(base)?.as_object();
                // A field that was never set still has a place, through which it can be filled.
                if let Some(id) = holder.filter(|&id| {
                    id.is_own()
                        && self.heap.object(id).get(*name).is_none()
                        && matches!(self.heap.object(id).kind, Kind::Instance(_))
                }) {
                    self.heap.object_mut(id).set(*name, value.clone());
                }
                holder.map(|id| (id, Key::Name(*name)))
            }
            _ => None,
        };
        Ok(slot
            .filter(|(id, key)| self.heap.object(*id).get(*key).is_some())
            .map_or(value, |(id, key)| Shape::Pointer(id, key).into()))
    }

    pub(super) fn delete(&mut self, place: &'a Expr) -> Flow {
        let (base, key) = match &place.kind {
            ExprKind::Field(base, name) => (self.eval(base)?, Value::text(name)),
            ExprKind::Index(pair) => (self.eval(&pair[0])?, self.eval(&pair[1])?),
            _ => return self.assign(place, Value::UNKNOWN).map(|()| Value::UNKNOWN),
        };
        Ok(self.remove(&base, &key, self.site(place.span)))
    }

    /// Takes the item under a key out of a collection, and returns it.
    pub(in crate::interpret) fn remove(
        &mut self,
        collection: &Value,
        key: &Value,
        site: Site,
    ) -> Value {
        let item = self.index(collection, key, site);
        if let Some(id) = collection.as_object().filter(|&id| self.heap.object(id).is_data()) {
            let object = self.heap.object_mut(id);
            match key.single().and_then(Key::of) {
                Some(key)
                    if object.is_sequence() == matches!(key, Key::Position(_))
                        || !object.is_sequence() =>
                {
                    drop(object.remove(key))
                }
                _ if object.is_sequence() => {
                    match object.fields.iter().find(|field| field.1 == *key) {
                        Some(&(found, _)) => drop(object.remove(found)),
                        None => object.shuffle(),
                    }
                }
                _ => object.open = true,
            }
        }
        item
    }
}
