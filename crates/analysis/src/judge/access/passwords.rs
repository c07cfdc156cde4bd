//! Passwords that are stored or compared as they were typed.

use lurcher_base::Site;

use super::{Breach, Operation, Service};
use crate::interpret::Event;
use crate::spec::Word;
use crate::value::{Label, LabelKind};

impl<'a> Service<'a> {
    /// One for each write. A comparison is the evidence, or the place if no write is seen.
    pub(super) fn plain_passwords(&self) -> Vec<Breach<'a>> {
        let checks = || {
            self.served_routes
                .iter()
                .flat_map(|&served| served.password_checks().map(move |check| (served, check)))
        };
        let plain = checks().filter_map(|(served, it)| Some((served, it.site, it.plain.as_ref()?)));
        let comparison =
            plain.min_by_key(|it| (!self.is_login(it.0), self.judge.program.order.site(it.1)));
        // A model may hash as it saves, where no call shows it; then the service verifies a hash
        // somewhere.
        let hashes = checks().any(|it| it.1.plain.is_none())
            || self.judge.events().any(|(_, event)| {
                matches!(event, Event::PasswordHashed(site) if self.judge.program.service(site.file) == self.folder)
            });
        let mut breaches = Vec::new();
        for &served in &self.served_routes {
            for operation in served.operations.iter().filter(|it| it.writes()) {
                if let Some((site, label)) = self.plain_write(operation) {
                    let message = format!(
                        "A password from the request is written to {} with no hash.",
                        operation.subject()
                    );
                    let is_direct = !operation.main().selects_all
                        && self.suggests(Word::Accounts, &operation.table);
                    let is_sure = comparison.is_some()
                        || is_direct
                        || !hashes && self.tables.holds_accounts(operation.table);
                    let is_sure =
                        is_sure && (comparison.is_some() || !self.keeps_digest_instead(operation));
                    // One fix in the model serves every route that writes it.
                    let place =
                        self.tables.declaration(operation.table, Word::Password).unwrap_or(site);
                    let breach = Breach::new(served, place, is_sure, message)
                        .along(label.source().site, site);
                    breaches.push(breach.with_evidence(comparison.map(|it| it.1)));
                }
            }
        }
        if let Some((served, site, label)) = comparison.filter(|_| breaches.is_empty()) {
            let message = "A password is compared with the stored one as it was typed, so that one is not a hash.";
            breaches.push(
                Breach::new(served, site, true, message.to_owned())
                    .along(label.source().site, site),
            );
        }
        breaches
    }

    /// Whether the table has a column for a password's digest that the operation does not name. Its
    /// model then fills that, and keeps nothing else.
    fn keeps_digest_instead(&self, operation: &Operation) -> bool {
        self.tables.columns(operation.table).any(|column| {
            let is_its_own = |(own, _): &(lurcher_base::Name, Label)| {
                self.suggests(Word::Password, own) && column.contains(&**own)
            };
            self.suggests(Word::Digest, &column)
                && (self.suggests(Word::Password, &column) || operation.values().any(is_its_own))
                && operation.values().all(|it| it.0 != column)
        })
    }

    fn plain_write(&self, operation: &Operation<'a>) -> Option<(Site, &'a Label)> {
        operation.accesses.iter().find_map(|access| {
            let is_plain = |(column, label): &&(lurcher_base::Name, Label)| {
                let name = if column.is_empty() { &label.name } else { column };
                label.kind == LabelKind::Input
                    && label.is_as_given()
                    && self.suggests(Word::Password, name)
            };
            Some((access.site, &access.values.iter().find(is_plain)?.1))
        })
    }
}
