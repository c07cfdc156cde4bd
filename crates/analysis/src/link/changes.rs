//! Compares the tables of two versions of a project, to find the look-ups that now answer otherwise.

use lurcher_base::{FileId, Name};

use super::{FileLinks, Tables};
use crate::heap::{Slot, World};
use crate::summary::{Changes, differing};

impl Tables {
    /// Whether each file that both have is in the same service, and that in the same programs.
    pub fn has_services_of(&self, old: &Tables, kept: impl IntoIterator<Item = FileId>) -> bool {
        let is_same = |file: FileId| {
            old.file_services
                .get(file.index())
                .is_none_or(|it| *it == self.file_services[file.index()])
        };
        self.programs == old.programs && kept.into_iter().all(is_same)
    }

    pub fn note_changes_since(&self, old: &Tables, changes: &mut Changes) {
        let packages = self.packages.symmetric_difference(&old.packages);
        let mut names: Vec<Name> = packages
            .map(|package| package.rsplit(['.', '/']).next().unwrap_or_default().into())
            .chain(differing(&old.members, &self.members).map(|(_, name)| name))
            .chain(differing(&old.extensions, &self.extensions))
            .chain(differing(&old.definers, &self.definers))
            .chain(differing(&old.functions, &self.functions))
            .chain(differing(&old.templates, &self.templates))
            .collect();
        let none = FileLinks::default();
        for (new, file) in self.files.iter().zip((0..).map(FileId)) {
            let old = old.files.get(file.index()).unwrap_or(&none);
            if (&old.targets, &old.declared, old.package)
                != (&new.targets, &new.declared, new.package)
            {
                names.extend(differing(&old.declared, &new.declared));
                changes.slots.insert(Slot::object(World::module(file)));
            }
        }
        self.namespaces.note_changes_since(&old.namespaces, changes);
        changes.slots.extend(names.into_iter().map(Slot::name));
        changes.classes.extend(differing(&old.outside_methods, &self.outside_methods));
        changes.functions.extend(differing(&old.owners, &self.owners));
    }
}
