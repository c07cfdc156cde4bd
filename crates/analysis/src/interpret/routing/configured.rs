//! Finds the routes and middleware that settings name.

use super::{Effect, Link, RouteEffect};
use crate::interpret::Machine;
use crate::spec::Entry;
use crate::value::Status;
use lurcher_base::{FileId, Setting, Site};

impl<'a> Machine<'a> {
    /// Handlers that a configuration file names, as OpenAPI's `operationId` does.
    pub(super) fn discover_in_settings(&mut self) {
        let program = self.program;
        for (family, entry) in &program.specs.entries {
            let Some(pattern) = &entry.setting else { continue };
            for (file, source) in program
                .snapshot()
                .iter()
                .filter(|(id, _)| !program.project.settings[id.index()].is_empty())
            {
                if source.left_out.is_some()
                    || entry.file.as_ref().is_some_and(|it| !it.matches(&source.path))
                {
                    continue;
                }
                let settings = &program.project.settings[file.index()];
                let is_named = |setting: &&Setting| {
                    setting.key.last().is_some_and(|last| pattern.matches(last))
                };
                let named: Vec<_> = settings.iter().filter(is_named).collect();
                let is_candidate = |id: &FileId| program.family(*id) == *family;
                let Some(near) = program.nearest(
                    program
                        .project
                        .code()
                        .map(|it| it.0)
                        .filter(is_candidate)
                        .filter(|_| !named.is_empty()),
                    file,
                ) else {
                    continue;
                };
                for setting in named {
                    self.at_top_of(near, None, |machine| {
                        machine.add_configured(
                            entry,
                            setting,
                            settings,
                            Site { file, span: setting.span },
                        )
                    });
                }
            }
        }
    }

    fn add_configured(&mut self, entry: &Entry, setting: &Setting, all: &[Setting], site: Site) {
        let operation = &setting.key[..setting.key.len() - 1];
        let under = |path: &[String], name: &'static str| {
            let path = path.to_vec();
            all.iter().filter(move |it| {
                it.key.starts_with(&path)
                    && it.key.get(path.len()).is_some_and(|key| key.ends_with(name))
            })
        };
        let module = under(operation, "router-controller")
            .next()
            .map(|it| format!("{}.", it.value))
            .unwrap_or_default();
        let handler = self.named_by(&format!("{module}{}", setting.value), site);
        let (url, methods) = match operation {
            [paths, url, method] if paths == "paths" => (url.clone(), vec![method.to_uppercase()]),
            _ => (
                operation.last().cloned().unwrap_or_default(),
                self.methods_in(Vec::new(), &entry.method, ""),
            ),
        };
        let own: Vec<_> = under(operation, "security").collect();
        let schemes = if own.is_empty() { under(&[], "security").collect() } else { own };
        let scheme = schemes
            .iter()
            .filter_map(|it| it.key.iter().skip_while(|key| *key != "security").nth(2))
            .next();
        let guard = scheme.map(|scheme| {
            self.guard_object(&[Status::Authentication], Vec::new(), scheme.as_str().into(), site)
        });
        let links = guard.into_iter().map(|value| Link::new(value, site)).collect();
        if let Some(closure) = self.innermost(&handler) {
            let site = Site {
                file: closure.function.file,
                span: self.program.function(closure.function).span,
            };
            let route = RouteEffect {
                links,
                ..RouteEffect::new(methods, url, entry.protocol, handler, site)
            };
            self.routing.effects.push(Effect::Route(route));
        }
    }
}
