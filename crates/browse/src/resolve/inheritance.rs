//! Follows classes to their bases, for inherited and overridden members.

use std::rc::Rc;

use lurcher_base::{FileId, Name};

use super::{Meaning, Resolver};
use crate::definitions::Defined;
use crate::navigation::Receiver;

/// Classes built from many mixins have about twenty.
const MAX_ANCESTORS: usize = 64;

impl<'a> Resolver<'a> {
    /// Whether a call of `other` may run `method`, which overrides it.
    pub fn overrides(&mut self, method: Defined<'a>, other: Defined<'a>) -> bool {
        let (Some(class), Some(base)) = (self.class_of(method), self.class_of(other)) else {
            return false;
        };
        self.ancestors(class).contains(&base)
    }

    /// The member of the nearest base that has one.
    pub(super) fn inherited(&mut self, class: Defined<'a>, name: Name) -> Meaning<'a> {
        self.ancestors(class).into_iter().fold(Meaning::Unknown, |found, base| {
            let members = self.browser.outline(base.file).definitions_of(name);
            let members =
                members.filter(|it| it.owner == Some(base.name) && base.span.contains(it.span));
            found.or(|| {
                Meaning::of(members.map(|definition| Defined { file: base.file, definition }))
            })
        })
    }

    pub(super) fn inherited_by(
        &mut self,
        file: FileId,
        type_name: Name,
        name: Name,
    ) -> Meaning<'a> {
        // Looking a type up costs more than seeing that the project has no such member.
        if self.namesakes(name).iter().all(|it| it.owner.is_none()) {
            return Meaning::Unknown;
        }
        self.global(file, type_name)
            .definitions()
            .first()
            .map_or(Meaning::Unknown, |&it| self.inherited(it, name))
    }

    pub(super) fn class_of(&self, member: Defined<'a>) -> Option<Defined<'a>> {
        let mut namesakes = self.browser.outline(member.file).definitions_of(member.owner?);
        let definition =
            namesakes.find(|it| it.kind.has_members() && it.span.contains(member.span))?;
        Some(Defined { file: member.file, definition })
    }

    /// Nearest first.
    fn ancestors(&mut self, class: Defined<'a>) -> Vec<Defined<'a>> {
        let mut found = vec![class];
        let mut next = 0;
        while let Some(&class) = found.get(next) {
            for &base in self.bases(class).iter() {
                if found.len() < MAX_ANCESTORS && !found.contains(&base) {
                    found.push(base);
                }
            }
            next += 1;
        }
        found.split_off(1)
    }

    /// Only outermost names are looked up, so that this never comes back to `ancestors`.
    fn bases(&mut self, class: Defined<'a>) -> Rc<[Defined<'a>]> {
        let file = class.file;
        if let Some(known) = self.bases.get(&(file, class.name_span)) {
            return known.clone();
        }
        let mut bases = Vec::new();
        for &span in class.bases.iter().take(MAX_ANCESTORS) {
            let name = Name::from(self.browser.snapshot()[file].slice(span));
            let reference =
                self.browser.outline(file).references_to(name).iter().find(|it| it.span == span);
            let meaning = match reference.map(|reference| reference.receiver) {
                Some(Receiver::Name(outer)) => self.of_type(file, outer, name).or(|| {
                    self.import_of(file, outer)
                        .map_or(Meaning::Unknown, |(_, files)| self.export(files, name, 0))
                }),
                _ => self.global(file, name),
            };
            bases.extend(meaning.definitions().iter().filter(|it| it.kind.has_members()));
        }
        self.bases.entry((file, class.name_span)).or_insert(bases.into()).clone()
    }
}
