//! Passwords that are stored or compared as they were typed.

use lurcher_base::Site;
use rustc_hash::FxHashSet;

use super::{Breach, Operation, Service, Visit};
use crate::interpret::Event;
use crate::spec::Word;
use crate::value::{Label, LabelKind};

impl<'a> Service<'a> {
    /// One for each table that is written, and one for each comparison at login.
    pub(super) fn plain_passwords(&self) -> Vec<Breach<'a>> {
        let checks = || self.visits.iter().flat_map(|&visit| visit.password_checks().map(move |check| (visit, check)));
        let is_compared_plain = checks().any(|it| it.1.plain.is_some());
        // A model may hash as it saves, where no call shows it; then the service verifies a hash somewhere.
        let hashes = checks().any(|it| it.1.plain.is_none())
            || self.judge.events().any(|(_, event)| {
                matches!(event, Event::PasswordHashed(site) if self.judge.program.service(site.file) == self.folder)
            });
        let mut breaches = Vec::new();
        let mut tables = FxHashSet::default();
        for &visit in &self.visits {
            for operation in visit.operations.iter().filter(|it| it.writes()) {
                if let Some((site, label)) = self.plain_write(operation).filter(|_| tables.insert(operation.table)) {
                    let message =
                        format!("A password from the request is written to {} with no hash.", operation.subject());
                    let is_sure = is_compared_plain || !hashes && self.tables.holds_accounts(operation.table);
                    let place = self.password_field(operation).unwrap_or(site);
                    breaches.push(Breach::new(visit, place, is_sure, message).along(label.source().site, site));
                }
            }
        }
        let mut has_first = false;
        let mut plain: Vec<(&Visit, _, _)> =
            checks().filter_map(|(visit, it)| Some((visit, it.site, it.plain.as_ref()?))).collect();
        plain.sort_by_key(|it| (!self.is_login(it.0), it.1));
        for (visit, site, label) in plain {
            let message = "A password is compared with the stored one as it was typed, so that one is not a hash.";
            // Every further comparison follows from the same choice of storage.
            let is_first = !std::mem::replace(&mut has_first, true);
            breaches.push(Breach::new(visit, site, is_first, message.to_owned()).along(label.source().site, site));
        }
        breaches
    }

    fn plain_write(&self, operation: &Operation<'a>) -> Option<(Site, &'a Label)> {
        operation.accesses.iter().find_map(|access| {
            let is_plain = |(column, label): &&(lurcher_base::Name, Label)| {
                let name = if column.is_empty() { &label.name } else { column };
                label.kind == LabelKind::Input && label.is_as_given() && self.suggests(Word::Password, name)
            };
            Some((access.site, &access.values.iter().find(is_plain)?.1))
        })
    }

    /// The model's own declaration, where one fix serves every route that writes it.
    fn password_field(&self, operation: &Operation) -> Option<Site> {
        let model = self.tables.model(operation.table)?;
        let field = self.judge.program.class(model).fields.iter().find(|it| self.suggests(Word::Password, &it.name))?;
        Some(Site { file: model.file, span: field.span })
    }
}
