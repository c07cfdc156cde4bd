//! Computes the threat model from the route table and the files.

mod group;
pub(crate) mod refine;
mod render;
mod risk;

use std::collections::{BTreeMap, BTreeSet};

use lurcher_base::{EntryPoint, GuardKind, Language, Route, Severity, Surface, ThreatModel};
pub use render::{threat_model_markdown, threat_model_text};
use serde::{Deserialize, Serialize};

use crate::Project;
use crate::code::{distinct, one_line};

/// What a team knows and its code does not show.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TeamContext {
    pub context: String,
    pub surfaces: Vec<AddedSurface>,
}

/// With no endpoints or files, its agent finds the code by the name and description.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AddedSurface {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub risk: Option<Severity>,
    /// A path, optionally after a method. `*` at the end stands for anything.
    #[serde(default)]
    pub endpoints: Vec<String>,
    /// Files or folders.
    #[serde(default)]
    pub files: Vec<String>,
}

/// With no model. It fails only on a team's surface that names something which is not there.
pub fn threat_model(project: &Project) -> Result<ThreatModel, String> {
    let routes = project.browser.routes();
    let (surfaces, not_hunted) = group::surfaces(project);
    let mut lines: BTreeMap<Language, u32> = BTreeMap::new();
    for file in project.snapshot.files().iter().filter(|file| file.left_out.is_none()) {
        if let Some(language) = file.language.filter(|language| *language != Language::Template) {
            *lines.entry(language).or_default() += file.line_count();
        }
    }
    let mut stack: Vec<_> = lines.into_iter().collect();
    stack.sort_by_key(|&(_, lines)| std::cmp::Reverse(lines));
    let frameworks = routes.iter().map(|route| &route.framework).chain(project.libraries);
    let data: BTreeSet<&String> = routes.iter().flat_map(|route| &route.data).collect();
    let inputs =
        routes.iter().flat_map(|route| &route.inputs).filter_map(|input| input.rsplit('.').next());
    let inputs: BTreeSet<_> = inputs.filter(|input| risk::is_sensitive(input)).collect();

    let mut surface_of = vec![None; routes.len()];
    for surface in &surfaces {
        surface.routes.iter().for_each(|&index| surface_of[index] = Some(surface.id.clone()));
    }
    let entry_points = routes.iter().zip(surface_of).map(|(route, surface)| EntryPoint {
        endpoint: label(project, route),
        handler: route.handler.clone(),
        file: route.file.clone(),
        line: route.line,
        authenticated: is_authenticated(route),
        surface,
    });
    let mut model = ThreatModel {
        summary: project.browser.mask(&one_line(&project.team.context)),
        refined_by: None,
        stack: stack.into_iter().map(|(language, _)| language.to_string()).collect(),
        frameworks: distinct(frameworks.filter(|name| !name.is_empty()).cloned()),
        entry_points: entry_points.collect(),
        trust_boundaries: trust_boundaries(routes, data.len()),
        sensitive_data: (data
            .into_iter()
            .filter(|table| risk::is_sensitive(table))
            .map(|table| format!("{table} records")))
        .chain(inputs.into_iter().map(|input| format!("`{input}` in requests")))
        .collect(),
        surfaces,
        not_hunted,
    };
    for added in &project.team.surfaces {
        let surface = surface_from(&model, project, added)
            .map_err(|problem| format!("surface `{}`: {problem}", added.name))?;
        model
            .surfaces
            .push(Surface { brief: format!("{} {}", added.name, added.description), ..surface });
    }
    rank(&mut model);
    Ok(model)
}

fn surface_from(
    model: &ThreatModel,
    project: &Project,
    added: &AddedSurface,
) -> Result<Surface, String> {
    let (mut routes, mut files) = (BTreeSet::new(), BTreeSet::new());
    for pattern in &added.endpoints {
        let fits = |text: &str| {
            pattern.strip_suffix('*').map_or(text == pattern, |start| text.starts_with(start))
        };
        let found = project
            .browser
            .routes()
            .iter()
            .enumerate()
            .filter(|(_, it)| fits(&it.path) || fits(&it.label()));
        let found: Vec<_> = found.map(|(index, _)| index).collect();
        if found.is_empty() {
            return Err(format!("no entry point matches `{pattern}`"));
        }
        routes.extend(found);
    }
    for path in added.files.iter().map(|path| path.trim_start_matches("./").trim_end_matches('/')) {
        let is_inside =
            |file: &str| file.strip_prefix(path).is_some_and(|rest| rest.starts_with('/'));
        let found = project.snapshot.files().iter().filter(|it| it.left_out.is_none());
        let found: Vec<_> = found
            .filter(|it| it.path == path || (is_inside(&it.path) && it.language.is_some()))
            .collect();
        if found.is_empty() {
            return Err(format!("no scanned file or folder is named `{path}`"));
        }
        files.extend(found.into_iter().map(|file| file.path.clone()));
    }
    let plain = |text: &str| one_line(&project.browser.mask(text));
    let id = group::unused_id(&model.surfaces, &plain(&added.name));
    let surface =
        new_surface(project, id, routes.into_iter().collect(), files.into_iter().collect());
    let (name, description) = (plain(&added.name), plain(&added.description));
    Ok(Surface {
        name,
        description,
        risk: added.risk.unwrap_or(Severity::High),
        is_added: true,
        ..surface
    })
}

fn rank(model: &mut ThreatModel) {
    model.surfaces.sort_by(|a, b| {
        (b.risk, a.routes.is_empty(), &a.id).cmp(&(a.risk, b.routes.is_empty(), &b.id))
    });
}

/// A paragraph for every Hunt agent.
pub(crate) fn overview(model: &ThreatModel, routes: &[Route]) -> String {
    let frameworks = routes.iter().map(|route| &route.framework).filter(|name| !name.is_empty());
    let stack = distinct(model.stack.iter().chain(frameworks).map(String::as_str));
    let summary = if model.refined_by.is_some() { model.summary.as_str() } else { "" };
    one_line(&format!("Project: {}. {summary}", stack.join(", ")))
}

/// With its id for a name, and no description or risk yet.
fn new_surface(
    project: &Project,
    id: String,
    routes: Vec<usize>,
    own_files: Vec<String>,
) -> Surface {
    let its_routes = routes.iter().map(|&index| &project.browser.routes()[index]);
    let files: BTreeSet<_> =
        its_routes.clone().map(|route| &route.file).chain(&own_files).cloned().collect();
    Surface {
        name: id.clone(),
        id,
        description: String::new(),
        risk: Severity::Low,
        endpoints: its_routes.map(|route| label(project, route)).collect(),
        files: files.into_iter().collect(),
        routes,
        own_files,
        is_added: false,
        brief: String::new(),
    }
}

/// A path can hold a secret, as a webhook's does.
fn label(project: &Project, route: &Route) -> String {
    one_line(&project.browser.mask(&route.label()))
}

fn is_authenticated(route: &Route) -> bool {
    route
        .guards
        .iter()
        .any(|guard| matches!(guard.kind, GuardKind::Authentication | GuardKind::Role))
}

fn trust_boundaries(routes: &[Route], tables: usize) -> Vec<String> {
    let has = |route: &Route, kind| route.guards.iter().any(|guard| guard.kind == kind);
    let is_message = |route: &Route| route.kind == lurcher_base::EntryKind::Queue;
    let crossing =
        |test: &dyn Fn(&Route) -> bool| routes.iter().filter(|route| test(route)).count();
    let boundaries = [
        (
            "Any caller to entry points with no known authentication",
            crossing(&|it| !is_authenticated(it) && !is_message(it)),
        ),
        (
            "Signed-in users to authenticated entry points",
            crossing(&|it| is_authenticated(it) && !has(it, GuardKind::Role)),
        ),
        (
            "Privileged users to entry points that check a role",
            crossing(&|it| has(it, GuardKind::Role)),
        ),
        ("Message producers to queue and event handlers", crossing(&is_message)),
        ("The application to its tables or models", tables),
    ];
    boundaries
        .into_iter()
        .filter(|(_, count)| *count > 0)
        .map(|(name, count)| format!("{name} ({count})"))
        .collect()
}
