//! Holds a patched file to what its names and calls resolve to.
//!
//! Any patch must leave every name bound, here and in the files that import this one. A recipe's
//! must also make exactly the calls that the recipe means, and change what no other call does.

use std::collections::HashMap;

use lurcher_base::{Author, FileId, Language, Name, SourceFile};
use lurcher_ir::Binding;
use lurcher_scan::Parsed;

use super::Trial;
use crate::bindings::Bindings;
use crate::change::{Changes, IntendedCall};
use crate::recipes::{RECIPES, family};
use crate::resolve::{Target, importer_of, modules};

pub struct Resolution<'a> {
    pub id: FileId,
    /// With the patches.
    pub parsed: &'a Parsed,
    pub before: &'a Bindings<'a>,
    pub after: &'a Bindings<'a>,
    pub changes: &'a Changes,
}

impl Resolution<'_> {
    /// `patches` are those that change the file.
    pub fn fault(&self, patches: &[&Trial]) -> Option<String> {
        let meant: Vec<_> = patches.iter().flat_map(|it| &it.proposal.calls).collect();
        let is_mechanical = patches.iter().all(|it| it.proposal.author == Author::Engine);
        (self.unbound_name().or_else(|| self.lost_export()))
            .or_else(|| meant.iter().find_map(|call| self.missed(call)))
            .or_else(|| is_mechanical.then(|| self.stray_call(&meant))?)
    }

    fn file(&self) -> &SourceFile {
        &self.parsed.snapshot()[self.id]
    }

    fn unbound_name(&self) -> Option<String> {
        let known = self.before.unbound();
        let new = self.after.unbound().into_iter().filter(|name| !known.contains(name));
        let name =
            new.filter(|&name| !self.may_be_supplied(name)).min_by_key(|name| name.as_str())?;
        Some(format!("{} uses `{name}`, which it neither defines nor imports", self.file().path))
    }

    /// By the language, a wildcard import or the package.
    fn may_be_supplied(&self, name: Name) -> bool {
        let (module, file) = (self.after.module, self.file());
        let language = family(module.language);
        let Some(built_in) = RECIPES.built_in.get(&language) else {
            return !self.before.binds(name);
        };
        let is_beside = |(_, other, module): (_, &SourceFile, _)| {
            other.folder() == file.folder()
                && other.text.contains(&*name)
                && Bindings::new(module).defines(name)
        };
        let has_wildcard = module.imports.iter().any(|import| import.binding == Binding::Wildcard);
        // In Java it may be inherited, or start a package's full name.
        let is_open =
            has_wildcard || (language == Language::Java && name.starts_with(char::is_lowercase));
        // What was imported under a built-in's name, as in `from codecs import open`, is not
        // replaced by it.
        !self.before.binds(name)
            && (built_in.has(&name)
                || is_open
                || (matches!(language, Language::Go | Language::Java)
                    && modules(self.parsed).any(is_beside)))
    }

    fn lost_export(&self) -> Option<String> {
        let imported =
            self.before.module.imports.iter().filter_map(|import| match import.binding {
                Binding::Name(name) => Some(name),
                _ => None,
            });
        let mut lost: Vec<_> = imported
            .chain(self.before.globals.iter().copied())
            .filter(|&it| !self.after.binds(it))
            .collect();
        lost.sort_by_key(|name| name.as_str());
        lost.into_iter().find_map(|name| {
            let importer = importer_of(self.parsed, self.file(), &name)?;
            Some(format!(
                "{importer} takes `{name}` from {}, which no longer has it",
                self.file().path
            ))
        })
    }

    fn missed(&self, IntendedCall { at, path }: &IntendedCall) -> Option<String> {
        let at = self.changes.moved(self.id, *at);
        let mut there = self.after.calls().filter(|(expr, _)| at.contains(expr.span));
        let is_made = there
            .any(|(_, call)| self.after.resolve(&call.callee) == Target::Imported(path.clone()));
        let line = self.file().line_of(at.start);
        (!is_made).then(|| {
            format!("the call at {}:{line} would not be one of `{path}`", self.file().path)
        })
    }

    /// A call that is new, or that now resolves to something else, and that no recipe means.
    fn stray_call(&self, meant: &[&IntendedCall]) -> Option<String> {
        let mut known: HashMap<_, usize> = HashMap::new();
        named_calls(self.before).for_each(|call| *known.entry(call).or_default() += 1);
        let conversions = RECIPES.conversions.get(&family(self.after.module.language));
        let is_meant = |names: &[Name], target: &Target| match target.path() {
            Some(path) => {
                meant.iter().any(|it| it.path == path) || conversions.is_some_and(|it| it.has(path))
            }
            // A method of a value, such as a cookie's setter, is for the rescan to judge.
            None => names.len() > 1,
        };
        let (names, target) = named_calls(self.after).find(|call| match known.get_mut(call) {
            Some(count @ 1..) => {
                *count -= 1;
                false
            }
            _ => !is_meant(&call.0, &call.1),
        })?;
        let (name, path) =
            (Vec::from_iter(names.iter().map(|it| it.as_str())).join("."), &self.file().path);
        Some(match target.path() {
            Some(target) => format!("`{name}` in {path} would call `{target}`"),
            None => format!("{path} has its own use for the name `{name}`"),
        })
    }
}

fn named_calls<'a>(bindings: &'a Bindings<'a>) -> impl Iterator<Item = (Vec<Name>, Target)> {
    let named = bindings.calls().filter_map(|(_, call)| {
        Some((bindings.written(&call.callee)?, bindings.resolve(&call.callee)))
    });
    named.filter(|(names, _)| !names[0].starts_with('<'))
}
