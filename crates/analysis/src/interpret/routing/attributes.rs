//! Annotations that are instances of classes, which a framework runs as filters; and the guards
//! that withdraw others.

use lurcher_base::{FileId, Name, Site};
use lurcher_ir::{Annotation, CallStyle, Node, Stmt, walk};

use super::Link;
use super::annotations::Note;
use super::wrappers::CLASS_GUARDS;
use crate::interpret::call::invoke::Invocation;
use crate::interpret::lookup::classes::{Lookup, Member};
use crate::interpret::lookup::names::Resolved;
use crate::interpret::{Event, Machine};
use crate::spec::{Auth, Protocol, Word};
use crate::value::{FuncRef, Library, ObjectId, Shape, Status, Value};

/// The class of the annotation `Audit` may be `AuditAttribute`.
pub const ATTRIBUTE_SUFFIX: &str = "Attribute";
/// The member under which specs say where an instance of an annotation holds its path.
const TEMPLATE: &str = "<template>";
/// Marks where a filter gives the answer in place of the handler.
const REFUSED: &str = "<refused>";

impl<'a> Machine<'a> {
    /// What an annotation's name stands for.
    pub(super) fn annotation_type(&mut self, annotation: &'a Annotation) -> Value {
        let (written, site) = (self.type_value(&annotation.name), self.site(annotation.span));
        let (Some((&name, owners)), true) =
            (annotation.name.path.split_last(), self.semantics().annotations_are_objects)
        else {
            return written;
        };
        let long = self.suffixed(name, name!(ATTRIBUTE_SUFFIX));
        let mut names = owners.iter().copied().chain([long]);
        let first = names.next().unwrap_or(long);
        let root = match self.resolve(first, &[], Lookup::Type, site) {
            Resolved::MemberOf(owner) => self.read_member(&owner, first, false, site),
            Resolved::Value(value) => value,
        };
        let suffixed = names.fold(root, |owner, name| self.read_member(&owner, name, false, site));
        let is_attribute = |value: &Value| {
            let bases = value.as_object().map(|class| self.heap.library_bases(class));
            bases.is_some_and(|all| all.iter().any(|base| base.ends_with(ATTRIBUTE_SUFFIX)))
        };
        match () {
            () if suffixed.as_object().is_some() => suffixed,
            () if is_attribute(&written) || !owners.is_empty() => written,
            // A class or a namespace of the project that only shares the name.
            () => self.builtin_name(name, site),
        }
    }

    /// The links that a function's annotations stand for.
    pub(super) fn links_on(&mut self, function: FuncRef, protocol: &Protocol) -> Vec<Link> {
        let code = self.program.function(function);
        self.in_file(function.file, code.class, |machine| {
            machine.attribute_links(&code.annotations, protocol)
        })
    }

    pub(super) fn attribute_links(
        &mut self,
        annotations: &'a [Annotation],
        protocol: &Protocol,
    ) -> Vec<Link> {
        let mut links = Vec::new();
        for annotation in annotations {
            let values = match self.annotation_type(annotation).as_object() {
                Some(class) => self.filters_of(class, annotation, protocol),
                None => {
                    let notes = self.notes_on(std::slice::from_ref(annotation));
                    notes
                        .iter()
                        .filter_map(|it| self.apply_note(it).or_else(|| self.unknown_guard(it)))
                        .collect()
                }
            };
            links.extend(
                values.into_iter().map(|value| Link::new(value, self.site(annotation.span))),
            );
        }
        links
    }

    /// An instance of the project's own annotation if that may guard, and the filters that it names.
    fn filters_of(
        &mut self,
        class: ObjectId,
        annotation: &'a Annotation,
        protocol: &Protocol,
    ) -> Vec<Value> {
        let site = self.site(annotation.span);
        let runs_code = protocol.middleware_methods.keys().any(|&name| {
            matches!(self.class_member(class, name, Lookup::Call(None), None), Member::Methods(..))
        });
        let inherits_guard =
            self.heap.library_bases(class).into_iter().any(|base| {
                self.known(base).calls.auth.iter().any(|it| it.grants != Status::Nothing)
            });
        if !runs_code && !inherits_guard {
            // Middleware or a policy may look for it.
            let name = annotation.name.path.last().copied().unwrap_or_default();
            let is_guard = self.suggests(Word::Guard, name);
            return Vec::from_iter(
                is_guard.then(|| self.guard_object(&[Status::Unresolved], Vec::new(), name, site)),
            );
        }
        let instance = self.attribute_instance(class, annotation);
        let named = instance
            .as_object()
            .and_then(|id| self.heap.object(id).get(name!(CLASS_GUARDS)).cloned());
        [instance].into_iter().chain(named).collect()
    }

    fn attribute_instance(&mut self, class: ObjectId, annotation: &'a Annotation) -> Value {
        let site = self.site(annotation.span);
        let Ok(mut call) = self.invocation(&annotation.arguments, site) else {
            return self.some_instance(class);
        };
        call.style = CallStyle::New;
        let is_property = |it: &mut (Name, Value)| it.0.starts_with(char::is_uppercase);
        let properties: Vec<_> = call.named.extract_if(.., is_property).collect();
        let made = self.call_or_unknown(&Shape::Object(class).into(), &call);
        let instance = if made.as_object().is_some() { made } else { self.some_instance(class) };
        for (name, value) in properties {
            instance.objects().for_each(|id| self.heap.object_mut(id).set(name, value.clone()));
        }
        instance
    }

    /// As `notes_on`, where an annotation of the project's own also stands for the library's that it
    /// extends, with the path that its instance holds.
    pub(super) fn routing_notes(
        &mut self,
        annotations: &'a [Annotation],
        kinds: &[Name],
    ) -> Vec<Note<'a>> {
        let mut notes = self.notes_on(annotations);
        for annotation in annotations {
            let Some(class) = self.annotation_type(annotation).as_object() else { continue };
            let bases = self.heap.library_bases(class);
            let Some(base) = bases.into_iter().find(|&it| self.is_a(it, kinds)) else { continue };
            let (instance, site) =
                (self.attribute_instance(class, annotation), self.site(annotation.span));
            let asked = self.member_path(base, name!(TEMPLATE));
            let call = Invocation::new([instance], site);
            let template = self.call_library(Library::at(asked), &call).unwrap_or_default();
            let given = Some(template).filter(|it| it.as_str().is_some());
            let path = base.trim_end_matches(ATTRIBUTE_SUFFIX).into();
            notes.push(Note { path, call: Invocation::new(given, site) });
        }
        notes
    }

    /// A filter that is named for a privilege, and that can refuse, asks for more than a login.
    pub(super) fn grant_privilege(&mut self, filter: Name, site: Site) {
        let statuses = self.heap.state.facts.statuses;
        if self.suggests(Word::Privilege, filter) && !statuses.has(Status::Role) {
            let knows_caller = statuses.has(Status::Authentication);
            self.grant(if knows_caller { Status::Role } else { Status::Unresolved }, filter, site);
        }
    }

    pub(in crate::interpret) fn note_refusing(&mut self, site: Site) {
        if self.semantics().annotations_are_objects {
            self.activation.events.push(Event::Mark { name: name!(REFUSED), site });
        }
    }

    /// Whether the exceptions of middleware that has run since an event are only those of the
    /// services that it uses, which turn nobody away.
    pub(super) fn only_fails(&self, middleware: &Value, first_event: usize) -> bool {
        let own = self.innermost(middleware).filter(|_| self.semantics().annotations_are_objects);
        let Some(own) = own else { return false };
        let mut throws = false;
        walk(&self.program.function(own.function).body, &mut |node| {
            throws |= matches!(node, Node::Stmt(Stmt::Throw(_)));
        });
        let refuses = |it: &Event| matches!(it, Event::Mark { name, .. } if *name == REFUSED);
        !throws && !self.activation.events[first_event..].iter().any(refuses)
    }

    /// A filter is known by its class, and not by the method that the framework calls.
    pub(super) fn attribute_name(&self, class: ObjectId) -> Option<Name> {
        let name = self.semantics().annotations_are_objects.then(|| self.class_name(class))?;
        Some(name.trim_end_matches(ATTRIBUTE_SUFFIX).into())
    }

    /// What a guard grants may rest on how its instance was set up.
    pub(super) fn holds_of_instance(&mut self, auth: &Auth, link: &Link) -> bool {
        let call =
            Invocation { receiver: Some(link.value.clone()), ..Invocation::new([], link.site) };
        !self.semantics().annotations_are_objects || self.applies(auth, &call)
    }

    /// The links of a handler in a file, less those that another of them waives.
    pub(super) fn without_waived(&mut self, file: FileId, links: Vec<Link>) -> Vec<Link> {
        match self.program.semantics(file).annotations_are_objects {
            true => self.in_file(file, None, |machine| machine.not_waived(links)),
            false => links,
        }
    }

    fn not_waived(&mut self, mut links: Vec<Link>) -> Vec<Link> {
        let mut waived = Vec::new();
        for path in Vec::from_iter(links.iter().flat_map(|link| self.library_types(&link.value))) {
            waived.extend(
                self.known(path).calls.auth.iter().flat_map(|it| it.waives.iter().copied()),
            );
        }
        if !waived.is_empty() {
            links.retain(|link| {
                !self.library_types(&link.value).iter().any(|&it| self.is_a(it, &waived))
            });
        }
        links
    }

    fn library_types(&self, value: &Value) -> smallvec::SmallVec<[Name; 4]> {
        match self.class_behind(value).filter(|_| value.as_object().is_some()) {
            Some(class) => self.heap.library_bases(class),
            None => {
                self.heap.library_behind(&value.shapes()[0]).map(|it| it.path).into_iter().collect()
            }
        }
    }
}
