//! Decides what a reference means: by the engine's code map, and by scopes, imports and declared
//! types.
//!
//! The second way serves the languages and files that the engine does not analyse. In doubt it says
//! `Unknown`, so that a use is listed by name and not lost.

mod globals;
mod inheritance;

use std::rc::Rc;

use lurcher_base::{FileId, Language, Name, Site, Span, Use};
use rustc_hash::FxHashMap;

use crate::Browser;
use crate::definitions::{Defined, prefer};
use crate::index::END_SLACK;
use crate::navigation::{Definition, Kind, Receiver, Reference, Variable};

#[derive(Clone)]
pub enum Meaning<'a> {
    Defined(Rc<[Defined<'a>]>),
    /// A local variable, or something of a library's.
    Foreign,
    Unknown,
    /// Unknown, but surely the member of an object.
    UnknownMember,
}

impl<'a> Meaning<'a> {
    fn of(definitions: impl IntoIterator<Item = Defined<'a>>) -> Self {
        let definitions: Rc<[_]> = definitions.into_iter().collect();
        if definitions.is_empty() { Self::Unknown } else { Self::Defined(definitions) }
    }

    fn or(self, other: impl FnOnce() -> Self) -> Self {
        if matches!(self, Self::Unknown) { other() } else { self }
    }

    pub fn definitions(&self) -> &[Defined<'a>] {
        if let Self::Defined(definitions) = self { definitions } else { &[] }
    }
}

/// Holds what one tool call has worked out so far.
pub struct Resolver<'a> {
    browser: &'a Browser,
    definitions_named: fn(&Browser, Name) -> Vec<Defined<'_>>,
    namesakes: FxHashMap<Name, Rc<[Defined<'a>]>>,
    exports: FxHashMap<(FileId, Name), Meaning<'a>>,
    globals: FxHashMap<(FileId, Name), Meaning<'a>>,
    bases: FxHashMap<(FileId, Span), Rc<[Defined<'a>]>>,
}

impl<'a> Resolver<'a> {
    pub fn new(browser: &'a Browser) -> Self {
        let (namesakes, exports, globals, bases) = Default::default();
        let definitions_named = Browser::definitions_named;
        Self { browser, definitions_named, namesakes, exports, globals, bases }
    }

    /// It looks into tests and copied libraries only where an import leads there.
    pub fn of_product(browser: &'a Browser) -> Self {
        Self { definitions_named: Browser::product_definitions_named, ..Self::new(browser) }
    }

    pub fn resolve(&mut self, file: FileId, reference: &Reference) -> Meaning<'a> {
        let own = self.by_scope(file, reference);
        let uses = self.browser.engine_uses(file, reference.span.end);
        if uses.is_empty() {
            return own;
        }
        // The engine finds the implementations; a declared type finds the interface.
        let engine = uses.iter().filter_map(|used| self.browser.definition_at(used.definition));
        Meaning::of(own.definitions().iter().copied().chain(engine)).or(|| own)
    }

    pub fn namesakes(&mut self, name: Name) -> Rc<[Defined<'a>]> {
        self.namesakes
            .entry(name)
            .or_insert_with(|| (self.definitions_named)(self.browser, name).into())
            .clone()
    }

    fn by_scope(&mut self, file: FileId, reference: &Reference) -> Meaning<'a> {
        let Reference { name, span, receiver, .. } = *reference;
        let member = match receiver {
            Receiver::None => return self.bare(file, reference),
            // A key of a Go literal is a field in a struct, and a value in a map.
            Receiver::Label if self.language(file) == Language::Go => match self.global(file, name)
            {
                global if global.definitions().iter().any(|it| it.kind == Kind::Constant) => global,
                _ => Meaning::Unknown,
            },
            Receiver::Label | Receiver::Expression => Meaning::Unknown,
            Receiver::This => self.own_member(file, span, name),
            Receiver::Field(field) => {
                self.of_variable(file, self.variable(file, field, span, true), name)
            }
            Receiver::Name(receiver) if receiver == "super" => {
                let class =
                    self.browser.outline(file).around(span).find(|it| it.kind.has_members());
                class.map_or(Meaning::Unknown, |definition| {
                    self.inherited(Defined { file, definition }, name)
                })
            }
            Receiver::Name(receiver) => {
                match self.variable(file, receiver, span, self.has_implicit_this(file)) {
                    None => {
                        return self
                            .of_named(file, receiver, name)
                            .or(|| self.of_other_type(file, receiver, name));
                    }
                    variable => self.of_variable(file, variable, name),
                }
            }
            Receiver::Path(last) => {
                return self
                    .of_path(file, span, last, name)
                    .or(|| self.of_other_type(file, last, name));
            }
        };
        member.or(|| Meaning::UnknownMember)
    }

    fn bare(&mut self, file: FileId, reference: &Reference) -> Meaning<'a> {
        let Reference { name, span, is_call, .. } = *reference;
        let language = self.language(file);
        let is_in_scope =
            |definition: &&Definition| definition.scope.is_some_and(|scope| scope.contains(span));
        let local = self.browser.outline(file).definitions_of(name).filter(is_in_scope).last();
        // Java keeps variables and methods apart, and PHP marks its variables.
        let may_be_variable = !(language == Language::Php || is_call && language == Language::Java);
        let variable = self.variable(file, name, span, false).filter(|_| may_be_variable);
        match (local, variable) {
            (Some(definition), _) => return Meaning::of([Defined { file, definition }]),
            (None, Some(_)) => return Meaning::Foreign,
            (None, None) => {}
        }
        let is_in_class_body = || {
            let around = self
                .browser
                .outline(file)
                .around(span)
                .find(|it| it.kind.is_callable() || it.kind.has_members());
            language == Language::Python && around.is_some_and(|it| it.kind == Kind::Class)
        };
        let member = match self.has_implicit_this(file) || is_in_class_body() {
            true => self.own_member(file, span, name),
            false => Meaning::Unknown,
        };
        // `field = field` in a class body reads the outer name.
        let is_elsewhere = |it: &&Defined| {
            it.kind != Kind::Constructor && (it.kind != Kind::Field || !it.span.contains(span))
        };
        Meaning::of(member.definitions().iter().filter(is_elsewhere).copied())
            .or(|| self.global(file, name))
    }

    /// A member of the types around a place.
    fn own_member(&mut self, file: FileId, place: Span, name: Name) -> Meaning<'a> {
        let outline = self.browser.outline(file);
        for around in outline.around(place) {
            let owner = if around.kind.has_members() { Some(around.name) } else { around.owner };
            let here =
                outline.definitions_of(name).filter(|it| owner.is_some() && it.owner == owner);
            let mut found = Meaning::of(here.map(|definition| Defined { file, definition }));
            if let Some(owner) = owner.filter(|_| splits_types(self.language(file))) {
                found = found.or(|| self.of_type(file, owner, name));
            }
            found = found.or(|| self.inherited(Defined { file, definition: around }, name));
            if !found.definitions().is_empty() {
                return found;
            }
        }
        Meaning::Unknown
    }

    fn variable(
        &self,
        file: FileId,
        name: Name,
        place: Span,
        fields_too: bool,
    ) -> Option<&'a Variable> {
        let known = self
            .browser
            .outline(file)
            .variables_at(name, place)
            .filter(|it| fields_too || !it.is_field);
        known.max_by_key(|variable| variable.scope.start)
    }

    fn of_variable(
        &mut self,
        file: FileId,
        variable: Option<&Variable>,
        name: Name,
    ) -> Meaning<'a> {
        let Some(type_name) = variable.and_then(|variable| variable.type_name) else {
            return Meaning::Unknown;
        };
        self.of_type(file, type_name, name).or(|| self.inherited_by(file, type_name, name)).or(
            || {
                // Elsewhere a type may stand for one of the project's, as `Optional[Pet]` does. So
                // may Java's `T`.
                let is_exact =
                    self.language(file) == Language::Java && type_name.contains(char::is_lowercase);
                if is_exact && self.is_library(file, type_name) {
                    return Meaning::Foreign;
                }
                Meaning::Unknown
            },
        )
    }

    fn of_type(&mut self, file: FileId, type_name: Name, name: Name) -> Meaning<'a> {
        let snapshot = self.browser.snapshot();
        let is_member = |it: &Defined| {
            it.owner == Some(type_name) && snapshot[it.file].is_related_to(&snapshot[file])
        };
        let mut members: Vec<_> = self.namesakes(name).iter().copied().filter(is_member).collect();
        if members.is_empty() || self.is_library(file, type_name) {
            return Meaning::Unknown;
        }
        let types = self.global(file, type_name);
        let is_beside = |member: &Defined, class: &Defined| match self.language(file) {
            Language::Go => snapshot[class.file].folder() == snapshot[member.file].folder(),
            _ => class.file == member.file,
        };
        if splits_types(self.language(file)) || types.definitions().is_empty() {
            prefer(&mut members, |member| {
                types.definitions().iter().any(|class| is_beside(member, class))
            });
        } else {
            members
                .retain(|member| types.definitions().iter().any(|class| is_beside(member, class)));
        }
        Meaning::of(members)
    }

    /// `receiver.name`, where the receiver is no variable: a class, an object or a module.
    fn of_named(&mut self, file: FileId, receiver: Name, name: Name) -> Meaning<'a> {
        self.of_type(file, receiver, name).or(|| self.inherited_by(file, receiver, name)).or(|| {
            match self.import_of(file, receiver) {
                Some(_) if self.is_library(file, receiver) => Meaning::Foreign,
                Some((_, files)) => match self.export(files, receiver, 0) {
                    // The import is of a class or object, unless the module only shares a name with
                    // one of its items.
                    Meaning::Defined(it)
                        if self.language(file) != Language::Go && it[0].kind != Kind::Function =>
                    {
                        Meaning::UnknownMember
                    }
                    _ => self.export(files, name, 0),
                },
                None => self.of_module(file, receiver, name),
            }
        })
    }

    fn of_path(&mut self, file: FileId, place: Span, last: Name, name: Name) -> Meaning<'a> {
        let imports =
            self.browser.outline(file).imports.iter().zip(self.browser.import_targets(file));
        let mut around = imports.filter(|(import, _)| import.span.contains(place));
        match around.find(|(import, _)| import.member == Some(name)) {
            Some((import, files)) => self.imported(file, import, files, name, 0),
            None => self.of_type(file, last, name).or(|| self.of_module(file, last, name)),
        }
    }

    /// Rust's `Vec::new` is no other type's `new`, unless an alias or a trait is in play.
    fn of_other_type(&mut self, file: FileId, type_name: Name, name: Name) -> Meaning<'a> {
        let is_foreign = self.language(file) == Language::Rust
            && type_name.starts_with(char::is_uppercase)
            && type_name.contains(char::is_lowercase)
            && self
                .import_of(file, type_name)
                .is_none_or(|(import, _)| import.member == Some(type_name))
            && self.global(file, type_name).definitions().iter().all(|it| it.kind != Kind::Type)
            && self
                .namesakes(name)
                .iter()
                .all(|&it| self.class_of(it).is_none_or(|it| it.kind != Kind::Interface));
        if is_foreign { Meaning::Foreign } else { Meaning::Unknown }
    }

    /// `module::name` or `package.module.name`, by the name of the module's file.
    fn of_module(&mut self, file: FileId, module: Name, name: Name) -> Meaning<'a> {
        let snapshot = self.browser.snapshot();
        if !matches!(self.language(file), Language::Rust | Language::Python) {
            return Meaning::Unknown;
        }
        let is_in_module = |it: &Defined| {
            is_top_level(it)
                && snapshot[it.file].is_related_to(&snapshot[file])
                && lurcher_imports::module_path(&snapshot[it.file]).rsplit('/').next()
                    == Some(&module)
        };
        Meaning::of(self.namesakes(name).iter().copied().filter(is_in_module))
    }

    fn has_implicit_this(&self, file: FileId) -> bool {
        has_implicit_this(self.language(file))
    }

    fn language(&self, file: FileId) -> Language {
        self.browser.snapshot()[file].language.unwrap_or(Language::Template)
    }
}

impl Browser {
    /// The engine's uses whose last name ends at an offset.
    fn engine_uses(&self, file: FileId, end: u32) -> &[Use] {
        let (uses, place) =
            (&self.project.code_map.uses, |it: &Use| (it.site.file, it.site.span.end));
        let from = &uses[uses.partition_point(|it| place(it) < (file, end))..];
        &from[..from.partition_point(|it| place(it) == (file, end))]
    }

    /// The outline's definition for one of the engine's, whose span may leave out `export` or
    /// `const name =`.
    pub(crate) fn definition_at(&self, Site { file, span }: Site) -> Option<Defined<'_>> {
        let text = &self.snapshot()[file];
        let is_same = |it: &&Definition| {
            it.span.end.abs_diff(span.end) <= END_SLACK
                && (span.contains(it.name_span)
                    || text.line_of(it.name_span.start) == text.line_of(span.start))
        };
        let candidates = self.outline(file).definitions.iter().filter(is_same);
        candidates
            .min_by_key(|it| it.span.start.abs_diff(span.start))
            .map(|definition| Defined { file, definition })
    }
}

fn is_top_level(definition: &Definition) -> bool {
    definition.owner.is_none() && definition.scope.is_none()
}

pub fn has_implicit_this(language: Language) -> bool {
    matches!(
        language,
        Language::Java
            | Language::Kotlin
            | Language::CSharp
            | Language::C
            | Language::Cpp
            | Language::Ruby
    )
}

/// Whether a type's members may be written in several files.
fn splits_types(language: Language) -> bool {
    matches!(
        language,
        Language::Go
            | Language::Rust
            | Language::CSharp
            | Language::C
            | Language::Cpp
            | Language::Ruby
    )
}
