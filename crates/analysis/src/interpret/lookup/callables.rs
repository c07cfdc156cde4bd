//! Classes and functions that code names by text.

use std::sync::Arc;

use lurcher_base::{Name, Site};
use lurcher_ir::FunctionKind;

use super::classes::{Lookup, Member};
use crate::interpret::Machine;
use crate::semantics::Hook;
use crate::value::{Bound, Kind, Library, Object, Shape, Text, Value};

/// Under this key a spec may `remember` the class whose methods bare names mean.
const OWNER: &str = "<owner>";
/// And under this one, the namespace in which a class is sought first.
const NAMESPACE: &str = "<namespace>";

impl Machine<'_> {
    /// The value, with each text that names something replaced by that.
    fn with_texts_named(
        &mut self,
        value: &Value,
        mut named: impl FnMut(&mut Self, &Text) -> Option<Value>,
    ) -> Value {
        let mut one = |shape: &Shape| match shape {
            Shape::Text(text) => named(self, text).unwrap_or_default(),
            _ => value.narrowed(shape),
        };
        Value::any_of(value.shapes().iter().map(&mut one)).unwrap_or_default()
    }

    /// A name may leave out the start of its namespace, which a framework adds.
    pub(in crate::interpret) fn class_named(&mut self, value: &Value, site: Site) -> Value {
        self.with_texts_named(value, |machine, text| {
            let name = text.exact()?.trim_start_matches('\\').replace('\\', ".");
            if let Some(class) = machine.class_in_group(&name, site) {
                return Some(class);
            }
            let whole =
                machine.qualified(Some(Name::from(&name)).filter(|it| !it.is_empty())?, site);
            Some(if whole.as_object().is_some() {
                whole
            } else {
                machine.class_ending(&name, site).unwrap_or(whole)
            })
        })
    }

    fn class_in_group(&mut self, name: &str, site: Site) -> Option<Value> {
        let namespace = self.recalled(&Value::text(NAMESPACE)).filter(|_| self.in_setup())?;
        let end = namespace.texts().next()?.skeleton.rsplit(crate::value::HOLE).next()?;
        self.class_ending(&format!("{}.{name}", end.trim_matches('\\').replace('\\', ".")), site)
    }

    pub(in crate::interpret) fn callable_named(&mut self, value: &Value, site: Site) -> Value {
        if let Some(id) = value.as_object() {
            if let (true, [(_, owner), (_, name)]) =
                (self.heap.object(id).is_sequence(), &self.heap.object(id).fields[..])
            {
                return self.method_named(&owner.clone(), &name.clone(), site);
            } else if self.heap.class_info(id).is_some()
                && let Some(method) = self.hook(&Shape::Instance(id), Hook::Call)
            {
                return Shape::method(method, Shape::Instance(id).into()).into();
            }
        }
        self.with_texts_named(value, |machine, text| {
            if machine.semantics().script_endings.iter().any(|it| text.skeleton.ends_with(it)) {
                return Some(Shape::Function(machine.script_at(text)?).into());
            }
            let name = text.exact()?;
            Some(match name.split_once("::").or(name.split_once('@')) {
                Some((class, method)) => {
                    machine.method_named(&Value::text(class), &Value::text(method), site)
                }
                None if name.starts_with(char::is_lowercase) && !name.contains('\\') => {
                    // A group of routes may name their class once.
                    let function = machine.free_name(name.into(), &[], site);
                    let is_unknown = matches!(function.single(), Some(Shape::Library(_)))
                        && machine.routing.request.is_none();
                    let owner = machine.recalled(&Value::text(OWNER)).filter(|_| is_unknown);
                    let method =
                        owner.map(|it| machine.method_named(&it, &Value::text(name), site));
                    method.filter(|it| machine.innermost(it).is_some()).unwrap_or(function)
                }
                None => {
                    let named = machine.class_named(&Value::text(name), site);
                    machine
                        .callable_named(&named.keeping(|it| !matches!(it, Shape::Text(_)))?, site)
                }
            })
        })
    }

    fn method_named(&mut self, owner: &Value, names: &Value, site: Site) -> Value {
        let owner = self.class_named(owner, site);
        let of_class = owner.as_object().filter(|&id| self.heap.class_info(id).is_some());
        let class = of_class.or_else(|| self.heap.class_of(owner.single()?));
        if names.texts().all(|it| it.exact().is_none()) {
            return self.any_attribute(&owner, names, site);
        }
        self.with_texts_named(names, |machine, text| {
            let name = text.exact()?;
            let found = class
                .map(|it| (it, machine.class_member(it, name.into(), Lookup::Call(None), None)));
            Some(match found {
                Some((class, Member::Methods(method, first))) if !first.is_abstract => {
                    let is_unbound = of_class.is_some() && first.kind == FunctionKind::Plain;
                    let receiver =
                        if is_unbound { Shape::Instance(class).into() } else { owner.clone() };
                    machine.bound(method, first.kind, class, &receiver)
                }
                _ => {
                    let callee = Shape::Library(Library::at(name!("<call method>"))).into();
                    let arguments = vec![owner.clone(), Value::text(name)];
                    Shape::Bound(Arc::new(Bound {
                        callee,
                        receiver: None,
                        arguments,
                        takes_receiver: false,
                    }))
                    .into()
                }
            })
        })
    }

    /// `/a+/i` as `a+`, and likewise each pattern of a list.
    pub(in crate::interpret) fn undelimited(&mut self, pattern: Value) -> Value {
        let bare = |pattern: &Value| {
            let mut characters = pattern.as_str()?.chars();
            let closer = match characters.next()? {
                '(' => ')',
                '{' => '}',
                '[' => ']',
                mark => mark,
            };
            let (source, flags) = characters.as_str().rsplit_once(closer)?;
            let flags: String = flags.chars().filter(|it| matches!(it, 'm' | 'x')).collect();
            Some(Value::text(&if flags.is_empty() {
                source.to_owned()
            } else {
                format!("(?{flags}){source}")
            }))
        };
        match self.heap.exact_object(&pattern).filter(|it| it.is_sequence()) {
            Some(list) => {
                let list = Object::sequence(
                    Kind::List,
                    list.values().map(|it| bare(it).unwrap_or_default()),
                );
                self.heap.allocated(list)
            }
            None => bare(&pattern).unwrap_or_default(),
        }
    }
}
