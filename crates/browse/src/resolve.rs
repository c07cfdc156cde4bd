//! Decides what a reference means: by the engine's code map, and by scopes, imports and declared types.
//!
//! The second way serves the languages and files that the engine does not analyse. In doubt it says `Unknown`,
//! so that a use is listed by name and not lost.

use std::rc::Rc;

use lurcher_base::{FileId, Language, Name, Site, Span, Use};
use lurcher_syntax::navigation::{Binding, Definition, Import, Kind, Receiver, Reference, Variable};
use rustc_hash::FxHashMap;

use crate::Browser;
use crate::definitions::{Defined, prefer};

/// Real chains of re-exports have two or three links.
const MAX_REEXPORTS: usize = 8;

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
    namesakes: FxHashMap<Name, Rc<[Defined<'a>]>>,
    exports: FxHashMap<(FileId, Name), Meaning<'a>>,
    globals: FxHashMap<(FileId, Name), Meaning<'a>>,
}

impl<'a> Resolver<'a> {
    pub fn new(browser: &'a Browser) -> Self {
        let (namesakes, exports, globals) = Default::default();
        Self { browser, namesakes, exports, globals }
    }

    pub fn resolve(&mut self, file: FileId, reference: &Reference) -> Meaning<'a> {
        let own = self.by_scope(file, reference);
        let uses = self.browser.engine_uses(file, reference.span.end..=reference.span.end);
        if uses.is_empty() {
            return own;
        }
        // The engine finds the implementations; a declared type finds the interface.
        let engine = uses.iter().filter_map(|used| self.browser.definition_at(used.definition));
        Meaning::of(own.definitions().iter().copied().chain(engine)).or(|| own)
    }

    pub fn namesakes(&mut self, name: Name) -> Rc<[Defined<'a>]> {
        self.namesakes.entry(name).or_insert_with(|| self.browser.definitions_named(name).into()).clone()
    }

    fn by_scope(&mut self, file: FileId, reference: &Reference) -> Meaning<'a> {
        let Reference { name, span, receiver, .. } = *reference;
        let member = match receiver {
            Receiver::None => return self.bare(file, reference),
            // A key of a Go literal is a field in a struct, and a value in a map.
            Receiver::Label if self.language(file) == Language::Go => match self.global(file, name) {
                global if global.definitions().iter().any(|it| it.kind == Kind::Constant) => global,
                _ => Meaning::Unknown,
            },
            Receiver::Label | Receiver::Expression => Meaning::Unknown,
            Receiver::This => self.own_member(file, span, name),
            Receiver::Field(field) => self.of_variable(file, self.variable(file, field, span, true), name),
            Receiver::Name(receiver) => match self.variable(file, receiver, span, self.has_implicit_this(file)) {
                None => return self.of_named(file, receiver, name),
                variable => self.of_variable(file, variable, name),
            },
            Receiver::Path(last) => return self.of_path(file, span, last, name),
        };
        member.or(|| Meaning::UnknownMember)
    }

    fn bare(&mut self, file: FileId, reference: &Reference) -> Meaning<'a> {
        let Reference { name, span, is_call, .. } = *reference;
        let language = self.language(file);
        let is_in_scope = |definition: &&Definition| definition.scope.is_some_and(|scope| scope.contains(span));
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
            let around =
                self.browser.outline(file).around(span).find(|it| it.kind.is_callable() || it.kind.has_members());
            language == Language::Python && around.is_some_and(|it| it.kind == Kind::Class)
        };
        let member = match self.has_implicit_this(file) || is_in_class_body() {
            true => self.own_member(file, span, name),
            false => Meaning::Unknown,
        };
        // `field = field` in a class body reads the outer name.
        let is_elsewhere =
            |it: &&Defined| it.kind != Kind::Constructor && (it.kind != Kind::Field || !it.span.contains(span));
        Meaning::of(member.definitions().iter().filter(is_elsewhere).copied()).or(|| self.global(file, name))
    }

    /// A member of the types around a place. An inherited one is unknown.
    fn own_member(&mut self, file: FileId, place: Span, name: Name) -> Meaning<'a> {
        let outline = self.browser.outline(file);
        for around in outline.around(place) {
            let owner = if around.kind.has_members() { Some(around.name) } else { around.owner };
            let here = outline.definitions_of(name).filter(|it| owner.is_some() && it.owner == owner);
            let mut found = Meaning::of(here.map(|definition| Defined { file, definition }));
            if let Some(owner) = owner.filter(|_| splits_types(self.language(file))) {
                found = found.or(|| self.of_type(file, owner, name));
            }
            if !found.definitions().is_empty() {
                return found;
            }
        }
        Meaning::Unknown
    }

    fn variable(&self, file: FileId, name: Name, place: Span, fields_too: bool) -> Option<&'a Variable> {
        let known = self.browser.outline(file).variables_at(name, place).filter(|it| fields_too || !it.is_field);
        known.max_by_key(|variable| variable.scope.start)
    }

    fn of_variable(&mut self, file: FileId, variable: Option<&Variable>, name: Name) -> Meaning<'a> {
        let Some(type_name) = variable.and_then(|variable| variable.type_name) else { return Meaning::Unknown };
        // A library's type may wrap or return one of the project's, as `Optional[Pet]` does, but not in Java.
        match self.of_type(file, type_name, name) {
            Meaning::Unknown if self.language(file) == Language::Java && self.is_library(file, type_name) => {
                Meaning::Foreign
            }
            meaning => meaning,
        }
    }

    fn of_type(&mut self, file: FileId, type_name: Name, name: Name) -> Meaning<'a> {
        let snapshot = self.browser.snapshot();
        let is_member = |it: &Defined| it.owner == Some(type_name) && are_related(&snapshot[it.file], &snapshot[file]);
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
            prefer(&mut members, |member| types.definitions().iter().any(|class| is_beside(member, class)));
        } else {
            members.retain(|member| types.definitions().iter().any(|class| is_beside(member, class)));
        }
        Meaning::of(members)
    }

    /// `receiver.name`, where the receiver is no variable: a class, an object or a module.
    fn of_named(&mut self, file: FileId, receiver: Name, name: Name) -> Meaning<'a> {
        self.of_type(file, receiver, name).or(|| match self.import_of(file, receiver) {
            Some(_) if self.is_library(file, receiver) => Meaning::Foreign,
            Some((_, files)) => match self.export(files, receiver, 0) {
                // The import is of a class or object, unless the module only shares a name with one of its items.
                Meaning::Defined(it) if self.language(file) != Language::Go && it[0].kind != Kind::Function => {
                    Meaning::UnknownMember
                }
                _ => self.export(files, name, 0),
            },
            None => self.of_module(file, receiver, name),
        })
    }

    fn of_path(&mut self, file: FileId, place: Span, last: Name, name: Name) -> Meaning<'a> {
        let imports = self.browser.outline(file).imports.iter().zip(self.browser.import_targets(file));
        let mut around = imports.filter(|(import, _)| import.span.contains(place));
        match around.find(|(import, _)| import.member == Some(name)) {
            Some((import, files)) => self.imported(file, import, files, name, 0),
            None => self.of_type(file, last, name).or(|| self.of_module(file, last, name)),
        }
    }

    /// `module::name` or `package.module.name`, by the name of the module's file.
    fn of_module(&mut self, file: FileId, module: Name, name: Name) -> Meaning<'a> {
        let snapshot = self.browser.snapshot();
        if !matches!(self.language(file), Language::Rust | Language::Python) {
            return Meaning::Unknown;
        }
        let is_in_module = |it: &Defined| {
            is_top_level(it)
                && are_related(&snapshot[it.file], &snapshot[file])
                && crate::modules::key(&snapshot[it.file]).rsplit('/').next() == Some(&module)
        };
        Meaning::of(self.namesakes(name).iter().copied().filter(is_in_module))
    }

    /// A name in a file's outermost scope.
    fn global(&mut self, file: FileId, name: Name) -> Meaning<'a> {
        if let Some(known) = self.globals.get(&(file, name)) {
            return known.clone();
        }
        let meaning = self.in_file(file, name, 0).or(|| self.in_package(file, name));
        self.globals.insert((file, name), meaning.clone());
        meaning
    }

    fn in_file(&mut self, file: FileId, name: Name, depth: usize) -> Meaning<'a> {
        if let Some(known) = self.exports.get(&(file, name)) {
            return known.clone();
        }
        // An import cycle that comes back here finds nothing.
        self.exports.insert((file, name), Meaning::Unknown);
        let outline = self.browser.outline(file);
        let own = outline.definitions_of(name).filter(|definition| is_top_level(definition));
        let mut meaning = Meaning::of(own.map(|definition| Defined { file, definition }));
        if let Some((import, files)) = self.import_of(file, name) {
            meaning = meaning.or(|| self.imported(file, import, files, name, depth));
        } else {
            for (import, files) in outline.imports.iter().zip(self.browser.import_targets(file)) {
                if import.binding == Binding::Wildcard {
                    meaning = meaning.or(|| Meaning::of(self.export(files, name, depth).definitions().to_vec()));
                }
            }
        }
        self.exports.insert((file, name), meaning.clone());
        meaning
    }

    fn imported(&mut self, file: FileId, import: &Import, files: &[FileId], local: Name, depth: usize) -> Meaning<'a> {
        if files.is_empty() && has_exact_imports(self.language(file)) {
            return Meaning::Foreign;
        }
        // A default export or a whole module nearly always keeps its name.
        let name = import.member.filter(|member| member != "default").unwrap_or(local);
        let owner = import.module.rsplit(['.', ':', '\\']).next().unwrap_or_default();
        let members = files.iter().flat_map(|&file| {
            let named = self.browser.outline(file).definitions_of(name);
            named
                .filter(|it| it.kind != Kind::Constructor && it.owner.is_some_and(|it| it == owner))
                .map(move |definition| Defined { file, definition })
        });
        Meaning::of(members).or(|| self.export(files, name, depth))
    }

    /// What some files offer under a name, themselves or by passing it on.
    fn export(&mut self, files: &[FileId], name: Name, depth: usize) -> Meaning<'a> {
        let mut found = Vec::new();
        for &file in files.iter().filter(|_| depth < MAX_REEXPORTS) {
            if passes_imports_on(self.language(file)) {
                found.extend_from_slice(self.in_file(file, name, depth + 1).definitions());
            } else {
                let own = self.browser.outline(file).definitions_of(name).filter(|it| is_top_level(it));
                found.extend(own.map(|definition| Defined { file, definition }));
            }
        }
        Meaning::of(found)
    }

    /// What a file knows without naming it in an import: its own package, and those that it opens whole.
    fn in_package(&mut self, file: FileId, name: Name) -> Meaning<'a> {
        let (browser, language) = (self.browser, self.language(file));
        let (snapshot, outline) = (browser.snapshot(), browser.outline(file));
        if outline.package.is_none() && language != Language::Go {
            return Meaning::Unknown;
        }
        let named = self.import_of(file, name).map(|(import, _)| import);
        let is_visible = |defined: &Defined| match (&browser.outline(defined.file).package, named) {
            (None, _) => language == Language::Go && snapshot[defined.file].folder() == snapshot[file].folder(),
            (Some(package), Some(import)) => import.module.replace('\\', ".") == *package,
            (Some(package), None) => {
                outline.package.as_ref() == Some(package)
                    || outline.imports.iter().any(|it| it.binding == Binding::Wildcard && it.module == *package)
            }
        };
        let is_candidate = |it: &Defined| is_top_level(it) && are_related(&snapshot[it.file], &snapshot[file]);
        Meaning::of(self.namesakes(name).iter().copied().filter(|it| is_candidate(it) && is_visible(it)))
    }

    fn import_of(&self, file: FileId, local: Name) -> Option<(&'a Import, &'a [FileId])> {
        let imports = &self.browser.outline(file).imports;
        let index = imports.iter().position(|import| import.binding == Binding::Name(local))?;
        Some((&imports[index], &self.browser.import_targets(file)[index]))
    }

    fn is_library(&self, file: FileId, local: Name) -> bool {
        has_exact_imports(self.language(file)) && self.import_of(file, local).is_some_and(|(_, files)| files.is_empty())
    }

    fn has_implicit_this(&self, file: FileId) -> bool {
        has_implicit_this(self.language(file))
    }

    fn language(&self, file: FileId) -> Language {
        self.browser.snapshot()[file].language.unwrap_or(Language::Template)
    }
}

impl Browser {
    /// The engine's uses whose last name ends in a range of offsets.
    pub(crate) fn engine_uses(&self, file: FileId, ends: std::ops::RangeInclusive<u32>) -> &[Use] {
        let uses = &self.project.code_map.uses;
        let before = |end: u32| uses.partition_point(|used| (used.site.file, used.site.span.end) < (file, end));
        &uses[before(*ends.start())..before(ends.end().saturating_add(1))]
    }

    /// The outline's definition for one of the engine's, whose span may leave out `export` or `const name =`.
    pub(crate) fn definition_at(&self, Site { file, span }: Site) -> Option<Defined<'_>> {
        let text = &self.snapshot()[file];
        let is_same = |it: &&Definition| {
            it.span.end.abs_diff(span.end) <= 2
                && (span.contains(it.name_span) || text.line_of(it.name_span.start) == text.line_of(span.start))
        };
        let candidates = self.outline(file).definitions.iter().filter(is_same);
        candidates.min_by_key(|it| it.span.start.abs_diff(span.start)).map(|definition| Defined { file, definition })
    }
}

fn is_top_level(definition: &Definition) -> bool {
    definition.owner.is_none() && definition.scope.is_none()
}

/// Whether code in one file can name a definition in the other.
pub fn are_related(a: &lurcher_base::SourceFile, b: &lurcher_base::SourceFile) -> bool {
    let family = |language| match language {
        Language::Kotlin => Language::Java,
        Language::TypeScript => Language::JavaScript,
        Language::Cpp => Language::C,
        other => other,
    };
    a.language.map(family) == b.language.map(family)
}

pub fn has_implicit_this(language: Language) -> bool {
    matches!(language, Language::Java | Language::Kotlin | Language::CSharp | Language::Cpp | Language::Ruby)
}

/// Whether a type's members may be written in several files.
fn splits_types(language: Language) -> bool {
    matches!(language, Language::Go | Language::Rust | Language::CSharp | Language::Cpp | Language::Ruby)
}

/// Whether an import that matches no path is surely a library's, with no alias or build setting to say otherwise.
fn has_exact_imports(language: Language) -> bool {
    matches!(language, Language::Python | Language::Java | Language::Go)
}

fn passes_imports_on(language: Language) -> bool {
    !matches!(language, Language::Java | Language::Kotlin | Language::Go | Language::CSharp)
}
