//! Namespaces that nest and that files open, and the classes in them that are written in parts.

use std::sync::Arc;

use lurcher_base::{FileId, Name};
use lurcher_ir::{Binding, Class, ExprKind, Item, Module};
use rustc_hash::FxHashMap;

use super::Program;
use crate::Project;
use crate::heap::{Slot, World};
use crate::semantics::Semantics;
use crate::summary::{Changes, differing};
use crate::value::ClassRef;

#[derive(Default)]
pub struct Namespaces {
    /// By a class's own name, each namespace that has one and its main text there.
    classes: FxHashMap<Name, Vec<(Name, ClassRef)>>,
    /// By a namespace's last name, its whole name.
    namespaces: FxHashMap<Name, Vec<Name>>,
    scopes: FxHashMap<FileId, Scope>,
    /// The main text of each further one.
    pub(super) mains: FxHashMap<ClassRef, ClassRef>,
    pub(super) parts: FxHashMap<ClassRef, Vec<ClassRef>>,
}

/// What a file sees beside its own namespace and imports.
#[derive(Default, PartialEq)]
pub struct Scope {
    /// The imports of its whole service, each with its alias if it has one.
    pub shared: Arc<[(Name, Option<Name>)]>,
    /// The classes whose static members it may name alone.
    pub opened_classes: Vec<ClassRef>,
}

fn is_within(inner: &str, outer: &str) -> bool {
    outer.is_empty()
        || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn split(whole: &str) -> (&str, &str) {
    whole.rsplit_once('.').unwrap_or(("", whole))
}

fn wildcards(module: &Module) -> impl Iterator<Item = Name> {
    module.imports.iter().filter(|it| it.binding == Binding::Wildcard).map(|it| it.module)
}

/// Classes that differ only in their type parameters are taken as parts of one. The one that
/// extends its namesake comes first, so that no class is its own ancestor.
fn weight(class: &Class) -> impl Ord + use<> {
    let is_namesake = |base: &lurcher_ir::Expr| matches!(base.kind, ExprKind::Free(name, _) if name == class.name);
    std::cmp::Reverse((
        class.bases.iter().any(is_namesake),
        class.bases.len(),
        class.annotations.len(),
    ))
}

impl Namespaces {
    pub fn new(project: Project, services: &[&str]) -> Self {
        let has_namespaces = |(file, module): &(FileId, &Module)| {
            let page = Semantics::of_page(&project.snapshot[*file].path);
            page.unwrap_or(Semantics::of(module.language)).has_namespaces
        };
        let files: Vec<_> = project.code().filter(has_namespaces).collect();
        let mut tables = Self::default();
        let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
        let mut shared: FxHashMap<&str, Vec<_>> = FxHashMap::default();
        for &(file, module) in &files {
            let (service, namespace) = (services[file.index()], module.package.unwrap_or_default());
            for &(name, item) in &module.declarations {
                let Item::Class(id) = item else { continue };
                let at = *positions.entry((service, namespace, name)).or_insert(groups.len());
                groups.extend((at == groups.len()).then(|| (namespace, name, Vec::new())));
                groups[at].2.push((ClassRef { file, id }, &module[id]));
            }
            let unbound = module.imports.iter().filter(|it| it.binding == Binding::Unbound);
            let own = unbound.filter(|_| module.language != lurcher_base::Language::Template);
            shared.entry(service).or_default().extend(own.map(|it| (it.module, it.member)));
        }
        for (namespace, name, mut texts) in groups {
            texts.sort_by_key(|it| weight(it.1));
            let (main, parts) = (texts[0].0, Vec::from_iter(texts[1..].iter().map(|it| it.0)));
            tables.classes.entry(name).or_default().push((namespace, main));
            tables.mains.extend(parts.iter().map(|&part| (part, main)));
            tables.parts.extend((!parts.is_empty()).then_some((main, parts)));
            tables.add_namespace(namespace);
        }
        let shared: FxHashMap<_, Arc<[_]>> =
            shared.into_iter().map(|(key, all)| (key, all.into())).collect();
        for (file, module) in files {
            let shared = shared[services[file.index()]].clone();
            let opened =
                wildcards(module).chain(shared.iter().filter(|it| it.1.is_none()).map(|it| it.0));
            let opened_classes = opened.filter_map(|whole| tables.class_named(&whole)).collect();
            tables.scopes.insert(file, Scope { shared, opened_classes });
        }
        tables
    }

    fn add_namespace(&mut self, mut whole: Name) {
        while !whole.is_empty() {
            let (outer, last) = split(whole.as_str());
            let known = self.namespaces.entry(last.into()).or_default();
            if known.contains(&whole) {
                return;
            }
            known.push(whole);
            whole = outer.into();
        }
    }

    fn class_named(&self, whole: &str) -> Option<ClassRef> {
        let (namespace, name) = split(whole);
        self.classes.get(&name.into())?.iter().find(|it| it.0 == namespace).map(|it| it.1)
    }

    pub(super) fn note_changes_since(&self, old: &Self, changes: &mut Changes) {
        let names = differing(&old.classes, &self.classes)
            .chain(differing(&old.namespaces, &self.namespaces));
        changes.slots.extend(names.map(Slot::name));
        let files = differing(&old.scopes, &self.scopes);
        changes.slots.extend(files.map(|file| Slot::object(World::module(file))));
        changes
            .classes
            .extend(differing(&old.parts, &self.parts).chain(differing(&old.mains, &self.mains)));
    }
}

impl<'a> Program<'a> {
    pub fn scope(&self, file: FileId) -> Option<&'a Scope> {
        self.tables.namespaces.scopes.get(&file)
    }

    /// The namespaces that a file opens, by its own imports or by those of its service.
    pub fn opened_namespaces(&self, file: FileId) -> impl Iterator<Item = Name> + use<'a> {
        let shared = self.scope(file).into_iter().flat_map(|it| it.shared.iter());
        wildcards(self.module(file)).chain(shared.filter(|it| it.1.is_none()).map(|it| it.0))
    }

    /// The project's class of a name, and whether its namespace is seen to be in scope. One that
    /// is around the file's own comes before one that the file opens.
    pub fn class_in_scope(&self, name: Name, file: FileId) -> Option<(ClassRef, bool)> {
        let all = self.tables.namespaces.classes.get(&name)?;
        let own = self.module(file).package.unwrap_or_default();
        let rank = |namespace: Name| match is_within(&own, &namespace) {
            true => namespace.len() + 2,
            false => usize::from(self.opened_namespaces(file).any(|it| it == namespace)),
        };
        let best = all.iter().map(|it| rank(it.0)).max()?;
        let ranked = all.iter().filter(|it| all.len() == 1 || rank(it.0) == best).map(|it| it.1);
        Some((self.nearest_class(ranked, file)?, best > 0))
    }

    /// The namespace that a name means beside a file's own, or beside one around that.
    pub fn namespace_in_scope(&self, name: Name, file: FileId) -> Option<Name> {
        let own = self.module(file).package.unwrap_or_default();
        let all = self.tables.namespaces.namespaces.get(&name)?.iter().copied();
        all.filter(|whole| is_within(&own, split(whole).0)).max_by_key(|whole| whole.len())
    }
}
