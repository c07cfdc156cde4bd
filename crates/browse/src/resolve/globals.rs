//! Resolves the names of a file's outermost scope, through imports, re-exports and packages.

use lurcher_base::{FileId, Language, Name};

use super::{Meaning, Resolver, is_top_level};
use crate::definitions::Defined;
use crate::navigation::{Binding, Import, Kind};

/// Real chains of re-exports have two or three links.
const MAX_REEXPORTS: usize = 8;

impl<'a> Resolver<'a> {
    /// A name in a file's outermost scope.
    pub(super) fn global(&mut self, file: FileId, name: Name) -> Meaning<'a> {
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
                    meaning = meaning
                        .or(|| Meaning::of(self.export(files, name, depth).definitions().to_vec()));
                }
            }
        }
        self.exports.insert((file, name), meaning.clone());
        meaning
    }

    pub(super) fn imported(
        &mut self,
        file: FileId,
        import: &Import,
        files: &[FileId],
        local: Name,
        depth: usize,
    ) -> Meaning<'a> {
        if files.is_empty() && has_exact_imports(self.language(file)) {
            return Meaning::Foreign;
        }
        let default = || files.iter().find_map(|&file| self.browser.outline(file).default_export);
        let name =
            import.member.filter(|member| member != "default").or_else(default).unwrap_or(local);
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
    pub(super) fn export(&mut self, files: &[FileId], name: Name, depth: usize) -> Meaning<'a> {
        let mut found = Vec::new();
        for &file in files.iter().filter(|_| depth < MAX_REEXPORTS) {
            if passes_imports_on(self.language(file)) {
                found.extend_from_slice(self.in_file(file, name, depth + 1).definitions());
            } else {
                let own =
                    self.browser.outline(file).definitions_of(name).filter(|it| is_top_level(it));
                found.extend(own.map(|definition| Defined { file, definition }));
            }
        }
        Meaning::of(found)
    }

    /// What a file knows without naming it in an import: its own package, and those that it opens
    /// whole.
    fn in_package(&mut self, file: FileId, name: Name) -> Meaning<'a> {
        let (browser, language) = (self.browser, self.language(file));
        let (snapshot, outline) = (browser.snapshot(), browser.outline(file));
        if outline.package.is_none() && language != Language::Go {
            return Meaning::Unknown;
        }
        let named = self.import_of(file, name).map(|(import, _)| import);
        let is_visible = |defined: &Defined| match (&browser.outline(defined.file).package, named) {
            (None, _) => {
                language == Language::Go
                    && snapshot[defined.file].folder() == snapshot[file].folder()
            }
            (Some(package), Some(import)) => import.module.replace('\\', ".") == *package,
            (Some(package), None) => {
                outline.package.as_ref() == Some(package)
                    || outline
                        .imports
                        .iter()
                        .any(|it| it.binding == Binding::Wildcard && it.module == *package)
            }
        };
        let is_candidate =
            |it: &Defined| is_top_level(it) && snapshot[it.file].is_related_to(&snapshot[file]);
        Meaning::of(
            self.namesakes(name).iter().copied().filter(|it| is_candidate(it) && is_visible(it)),
        )
    }

    pub fn import_of(&self, file: FileId, local: Name) -> Option<(&'a Import, &'a [FileId])> {
        let imports = &self.browser.outline(file).imports;
        let index = imports.iter().position(|import| import.binding == Binding::Name(local))?;
        Some((&imports[index], &self.browser.import_targets(file)[index]))
    }

    pub(super) fn is_library(&self, file: FileId, local: Name) -> bool {
        has_exact_imports(self.language(file))
            && self.import_of(file, local).is_some_and(|(_, files)| files.is_empty())
    }
}

/// Whether an import that matches no path is surely a library's, with no alias or build setting to
/// say otherwise.
fn has_exact_imports(language: Language) -> bool {
    matches!(language, Language::Python | Language::Java | Language::Go)
}

fn passes_imports_on(language: Language) -> bool {
    !matches!(language, Language::Java | Language::Kotlin | Language::Go | Language::CSharp)
}
