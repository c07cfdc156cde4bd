//! Mass assignment: the request chooses which columns are written, or writes one that grants a
//! privilege.

use super::{Breach, Operation, Served, Service, worth_reporting};
use crate::spec::{RuleId, Word};
use crate::value::{Label, LabelKind, Origin, Status, Trait};

/// Whether input is a field of the request itself. A costly call blurs a struct's fields, and then
/// any seems to be one.
fn is_own_field(label: &Label) -> bool {
    let field = label.source().id.derive(label.name);
    label.assumptions == 0 && label.trail.steps().any(|step| step.id == field)
}

impl<'a> Service<'a> {
    pub(super) fn mass_assignments(&self, served: &'a Served<'a>) -> Vec<Breach<'a>> {
        let rule = RuleId::named("mass-assignment");
        // Where anyone may call, a test of the role is one that the caller need not pass.
        let tests_role = served.meets(Status::Role) && served.has(Status::Authentication);
        if served.reports("mass-assignment") || tests_role {
            return Vec::new();
        }
        let judge =
            |it| self.granted_privilege(served, it).or_else(|| self.whole_body(served, it, rule));
        worth_reporting(
            served.operations.iter().filter(|it| it.writes()).filter_map(judge).collect(),
        )
    }

    fn granted_privilege(
        &self,
        served: &'a Served<'a>,
        operation: &Operation,
    ) -> Option<Breach<'a>> {
        let is_asked_for = |column| {
            served.inputs().any(|(origin, name)| {
                (origin == Origin::Body || origin == Origin::Query) && name == column
            })
        };
        let (access, column) = operation
            .accesses
            .iter()
            .filter(|_| self.tables.holds_accounts(operation.table))
            .find_map(|access| {
                let from_input = access
                    .values
                    .iter()
                    .filter(|it| it.1.kind == LabelKind::Input && !it.1.name.is_empty())
                    .map(|it| it.0);
                let mut columns =
                    from_input.chain(access.columns.iter().copied().filter(|&it| is_asked_for(it)));
                Some((access, columns.find(|column| self.suggests(Word::Rank, column))?))
            })?;
        let label = access.values.iter().find(|it| it.0 == column).map(|it| &it.1);
        let is_limited = label
            .is_some_and(|it| access.facts.proof_of(it).contains(RuleId::named("mass-assignment")));
        let site = label.map_or(access.site, |label| served.place_of(access.site, label));
        let message = format!(
            "`{}` sets `{column}` of {} from the request, with no check of the caller's role.",
            served.label(),
            operation.subject()
        );
        Some(
            Breach::new(
                served,
                site,
                !is_limited && label.is_none_or(is_own_field) && !served.has(Status::Unresolved),
                message,
            )
            .along(label.map_or(served.name, |it| it.source().site), access.site),
        )
    }

    fn whole_body(
        &self,
        served: &'a Served<'a>,
        operation: &Operation,
        rule: RuleId,
    ) -> Option<Breach<'a>> {
        let mut values = operation
            .accesses
            .iter()
            .flat_map(|access| access.values.iter().map(move |it| (access, it)));
        let (access, (_, body)) = values.find(|(access, (column, label))| {
            column.is_empty()
                && label.kind == LabelKind::Input
                && label.origin == Origin::Body
                && label.name.is_empty()
                && label.traits.has(Trait::Structured)
                && access.selects_all
                && !access.facts.proof_of(label).contains(rule)
        })?;
        // What the code sets on a bound model comes after what the request set.
        let is_open =
            |column: &_| !(body.traits.has(Trait::Validated) && access.columns.contains(column));
        let open_column = |word| self.tables.column(operation.table, word).filter(is_open);
        let guarded = [Word::Rank, Word::Owner].into_iter().find_map(open_column);
        let mut message = format!(
            "`{}` writes the request's whole body to {}",
            served.label(),
            operation.subject()
        );
        message +=
            &guarded.map_or(".".to_owned(), |column| format!(", which has the column `{column}`."));
        let is_sure = body.assumptions == 0 && guarded.is_some() && !served.has(Status::Unresolved);
        Some(
            Breach::new(served, access.site, is_sure, message)
                .along(body.source().site, access.site),
        )
    }
}
