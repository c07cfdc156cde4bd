//! Classes that are known by one whole name throughout a service, and that any file may add to.

use lurcher_base::{FileId, Name};
use lurcher_ir::{ClassKind, Const, Expr, ExprKind, Item, Module};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Program;
use crate::Project;
use crate::semantics::{Packages, Semantics};
use crate::value::ClassRef;

/// The package of every file in a language whose names nest.
pub const SHARED_SCOPE: &str = "<constants>";

#[derive(Default)]
pub struct Constants {
    /// By whole name, one for each service.
    classes: FxHashMap<Name, SmallVec<[ClassRef; 1]>>,
    /// By their last name in lower case, with their whole names.
    by_last_name: FxHashMap<String, Vec<(Name, ClassRef)>>,
    /// Each text of a class, with the class's whole name and its main text.
    texts: FxHashMap<ClassRef, (Name, ClassRef)>,
    /// The other texts that add something to a class.
    parts: FxHashMap<ClassRef, Vec<ClassRef>>,
}

fn has_superclass(class: &lurcher_ir::Class) -> bool {
    class.bases.first().is_some_and(|base| base.kind != ExprKind::Const(Const::Null))
}

impl Constants {
    pub fn new(project: Project, services: &[&str]) -> Self {
        let module = |file: FileId| project.modules[file.index()].as_deref();
        let mut groups: Vec<(Name, Vec<ClassRef>)> = Vec::new();
        let mut positions = FxHashMap::default();
        let nests = |it: &(_, &Module)| Semantics::of(it.1.language).packages == Packages::Nested;
        for (file, module) in project.code().filter(nests) {
            for &(name, item) in &module.declarations {
                let Item::Class(id) = item else { continue };
                let at = *positions.entry((services[file.index()], name)).or_insert(groups.len());
                groups.extend((at == groups.len()).then(|| (name, Vec::new())));
                groups[at].1.push(ClassRef { file, id });
            }
        }
        let mut constants = Self::default();
        for (name, mut texts) in groups {
            let weight = |text: &ClassRef| {
                let class = module(text.file).map(|module| &module[text.id]);
                class.map_or((false, 0), |it| {
                    let size = it.methods.len() + it.bases.len() + it.static_init.iter().len();
                    (has_superclass(it), size - 1)
                })
            };
            texts.sort_by_key(|text| std::cmp::Reverse(weight(text)));
            let main = texts[0];
            constants.classes.entry(name).or_default().push(main);
            let last = name.rsplit(':').next().unwrap_or_default().to_lowercase();
            constants.by_last_name.entry(last).or_default().push((name, main));
            constants.texts.extend(texts.iter().map(|&text| (text, (name, main))));
            texts.retain(|text| *text != main && weight(text).1 > 0);
            constants.parts.extend((!texts.is_empty()).then_some((main, texts)));
        }
        constants
    }
}

impl Program<'_> {
    /// The main text of the class that has a whole name.
    pub fn constant_class(&self, name: Name, from: FileId) -> Option<ClassRef> {
        self.nearest_class(self.tables.constants.classes.get(&name)?.iter().copied(), from)
    }

    /// The same for a name that was made from a path, and so may lack capitals or outer names.
    pub fn class_named_like(&self, name: &str, from: FileId) -> Option<ClassRef> {
        let name = format!("::{}", name.trim_start_matches(':').to_lowercase());
        let all = self.tables.constants.by_last_name.get(name.rsplit(':').next()?)?;
        let fitting = |fits: fn(&str, &str) -> bool| {
            let name = &name;
            all.iter().filter(move |it| fits(&format!("::{}", it.0.to_lowercase()), name))
        };
        let mut inner = fitting(|own, name| own.ends_with(name));
        self.nearest_class(fitting(|own, name| own == name).map(|it| it.1), from)
            .or_else(|| inner.next().filter(|_| inner.next().is_none()).map(|it| it.1))
    }

    pub fn nearest_class(
        &self,
        mut classes: impl Iterator<Item = ClassRef> + Clone,
        from: FileId,
    ) -> Option<ClassRef> {
        let file = self.nearest(classes.clone().map(|it| it.file), from)?;
        classes.find(|it| it.file == file)
    }

    /// As a base, it comes before the superclass and before the mixins listed earlier.
    pub fn is_mixin(&self, class: ClassRef) -> bool {
        self.class(class).kind == ClassKind::Interface && self.whole_name(class).is_some()
    }

    /// A mixin is named inside the class that takes it on, so `Avatar` may be `User::Avatar`.
    pub fn own_mixin(&self, class: ClassRef, base: &Expr) -> Option<ClassRef> {
        let ExprKind::Free(name, _) = &base.kind else { return None };
        let whole = format!("{}::{name}", self.whole_name(class)?);
        self.constant_class(whole.as_str().into(), class.file).filter(|it| self.is_mixin(*it))
    }

    pub fn whole_name(&self, class: ClassRef) -> Option<Name> {
        self.tables.constants.texts.get(&class).map(|it| it.0)
    }

    /// The text that stands for a class which is written in several.
    pub fn main_text(&self, class: ClassRef) -> ClassRef {
        let partial = || self.tables.namespaces.mains.get(&class).copied();
        self.tables.constants.texts.get(&class).map(|it| it.1).or_else(partial).unwrap_or(class)
    }

    pub fn further_texts(&self, main: ClassRef) -> &[ClassRef] {
        let partial = || self.tables.namespaces.parts.get(&main);
        self.tables.constants.parts.get(&main).or_else(partial).map_or(&[], Vec::as_slice)
    }

    /// The library class that a text only adds to.
    pub fn reopened_library(&self, class: ClassRef) -> Option<Name> {
        let code = self.class(self.main_text(class));
        let path = self.whole_name(class).filter(|_| !has_superclass(code))?.replace("::", ".");
        // A project may well have a module of its own that is named like a library's.
        let is_own = self.is_mixin(class) && !code.methods.is_empty();
        (!is_own && self.specs.known(self.family(class.file), &path).is_named)
            .then(|| path.as_str().into())
    }
}
