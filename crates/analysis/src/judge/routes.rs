//! The route table as users see it.

use lurcher_base::{Guard, GuardKind, Route, Site};

use super::Judge;
use crate::interpret::{Event, RouteRun, TaskResult};
use crate::value::Status;

impl Judge<'_> {
    pub(super) fn routes(&self) -> Vec<Route> {
        let mut routes: Vec<Route> =
            self.results.iter().filter_map(|result| Some(self.route(result, result.route.as_ref()?))).collect();
        routes.sort_by(|a, b| (&a.path, &a.method, &a.file, a.line).cmp(&(&b.path, &b.method, &b.file, b.line)));
        routes.dedup();
        routes
    }

    fn route(&self, result: &TaskResult, run: &RouteRun) -> Route {
        let endpoint = &run.endpoint;
        let at = self
            .program
            .snapshot()
            .locate(Site { file: endpoint.function.file, span: self.program.function(endpoint.function).name_span });
        let (mut inputs, mut data, mut guards) = (Vec::new(), Vec::new(), Vec::<Guard>::new());
        for event in &result.events {
            match event {
                Event::Input { origin, name } if name.is_empty() || *name == "*" => inputs.push(origin.to_string()),
                Event::Input { origin, name } => inputs.push(format!("{origin}.{name}")),
                Event::Access(access) if !access.table.is_empty() => data.push(access.table.to_string()),
                Event::Guard { status, name, site } if run.facts.has(*status) => {
                    let at = self.program.snapshot().locate(*site);
                    let name = if name.is_empty() {
                        self.program.symbol_at(*site)
                    } else {
                        name.rsplit('.').next().unwrap_or_default().replace("()", "")
                    };
                    let guard = guard_kind(*status).map(|kind| Guard { kind, name, file: at.file, line: at.line });
                    guards.extend(
                        guard.filter(|new| !guards.iter().any(|it| it.kind == new.kind && it.name == new.name)),
                    );
                }
                _ => {}
            }
        }
        for list in [&mut inputs, &mut data] {
            list.sort();
            list.dedup();
        }
        let parts = inputs.clone();
        inputs.retain(|whole| !whole.is_empty() && !parts.iter().any(|part| part.starts_with(&format!("{whole}."))));
        let _ = self.options;
        let framework = self.program.specs.protocols[&endpoint.protocol].framework.clone();
        let (method, path, handler) = (endpoint.method.clone(), endpoint.path.clone(), endpoint.name.clone());
        Route { method, path, file: at.file, line: at.line, handler, framework, inputs, guards, data }
    }
}

fn guard_kind(status: Status) -> Option<GuardKind> {
    Some(match status {
        Status::Authentication => GuardKind::Authentication,
        Status::Role => GuardKind::Role,
        Status::RateLimit => GuardKind::RateLimit,
        Status::Csrf => GuardKind::Csrf,
        Status::Public => GuardKind::Public,
        Status::Unresolved => GuardKind::Unresolved,
        Status::Lock | Status::Nothing => return None,
    })
}
