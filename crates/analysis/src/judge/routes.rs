//! The route table as users see it.

use lurcher_base::{Guard, GuardKind, Name, Route};

use super::Judge;
use super::access::Served;
use crate::events::Holder;
use crate::interpret::Event;
use crate::value::Status;

impl Judge<'_> {
    pub(super) fn routes(&self, served_routes: &[Served]) -> Vec<Route> {
        let mut routes: Vec<Route> = served_routes
            .iter()
            .filter(|it| !it.only_refuses())
            .map(|served| self.route(served))
            .collect();
        routes.sort_by(|a, b| {
            (&a.path, &a.method, &a.file, a.line).cmp(&(&b.path, &b.method, &b.file, b.line))
        });
        routes.dedup();
        routes
    }

    fn route(&self, served: &Served) -> Route {
        let (endpoint, at) = (&served.run.endpoint, self.program.snapshot().locate(served.name));
        let spelled = |(origin, name): (Name, Name)| {
            if name.is_empty() || name == "*" {
                origin.to_string()
            } else {
                format!("{origin}.{name}")
            }
        };
        let mut inputs: Vec<String> = served.inputs().map(spelled).collect();
        let tables = served
            .events
            .iter()
            .filter_map(Event::access)
            .filter(|it| it.holder != Holder::Path)
            .map(|access| access.table);
        let mut data: Vec<String> =
            tables.filter(|it| !it.is_empty()).map(|it| it.to_string()).collect();
        let mut guards = Vec::<Guard>::new();
        for guard in &served.guards {
            let name = match guard.name.rsplit('.').next().unwrap_or_default() {
                "" if served.code.contains(guard.site) => "inline".to_owned(),
                "" => {
                    // A decorator is known by its own name, not by that of the closure inside it.
                    let symbol = self.program.symbol_at(guard.site);
                    let parts = if symbol.starts_with(char::is_uppercase) { 2 } else { 1 };
                    symbol.split('.').take(parts).collect::<Vec<_>>().join(".")
                }
                // A class is known by its own name, not by that of the method which the framework
                // calls.
                last if guard.name.starts_with(char::is_uppercase)
                    && !last.starts_with(char::is_uppercase) =>
                {
                    guard.name.split('.').next().unwrap_or_default().to_owned()
                }
                last => last.replace("()", ""),
            };
            let at = self.program.snapshot().locate(guard.site);
            let guard = guard_kind(guard.status).map(|kind| Guard {
                kind,
                name,
                file: at.file,
                line: at.line,
            });
            guards.extend(
                guard.filter(|new| {
                    !guards.iter().any(|it| it.kind == new.kind && it.name == new.name)
                }),
            );
        }
        for list in [&mut inputs, &mut data] {
            list.sort();
            list.dedup();
        }
        let parts = inputs.clone();
        inputs.retain(|whole| {
            !whole.is_empty() && !parts.iter().any(|part| part.starts_with(&format!("{whole}.")))
        });
        let framework = self.program.specs.protocols[&endpoint.protocol].framework.clone();
        let (method, path, handler) =
            (endpoint.method.clone(), endpoint.path.clone(), endpoint.name.clone());
        Route {
            method,
            path,
            file: at.file,
            line: at.line,
            handler,
            framework,
            kind: served.kind,
            reach: served.reach(),
            inputs,
            guards,
            data,
            policy: self.policy(served),
        }
    }
}

fn guard_kind(status: Status) -> Option<GuardKind> {
    Some(match status {
        Status::Authentication => GuardKind::Authentication,
        Status::Role | Status::Operator => GuardKind::Role,
        Status::RateLimit => GuardKind::RateLimit,
        Status::Csrf => GuardKind::Csrf,
        Status::Public => GuardKind::Public,
        Status::Unresolved => GuardKind::Unresolved,
        Status::Lock | Status::Nothing | Status::HandedOn | Status::Waived => return None,
    })
}
