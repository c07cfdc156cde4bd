//! A model's refinement of the threat model. It names, ranks and adds surfaces, and cannot take
//! code out of any.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;

use lurcher_base::Severity;
use lurcher_llm::{Schema, validate};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{AddedSurface, Surface, ThreatModel};
use crate::access::{describe_route, reach_of};
use crate::agent::{Agent, Role, Task};
use crate::code::one_line;
use crate::plan::Subject;
use crate::session::{Cached, Session};
use crate::{Project, Stage};

pub(crate) static ROLE: LazyLock<Role> = LazyLock::new(|| Role {
    stage: Stage::ThreatModel,
    prompt: include_str!("../../prompts/threat-model.md"),
    browse_tools: &["read_definition", "read_source", "search_code"],
    answer: Schema::of::<Answer>("submit_threat_model", "Give the refined threat model."),
    iterations: 5,
    closing: None,
});

/// Each is a second reading of code, paid for in full.
const MOST_ADDED: usize = 2;

/// A sample says as much about a surface as all of its routes would.
const MOST_LISTED: usize = 25;

#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Answer {
    /// Two sentences
    summary: String,
    trust_boundaries: Vec<String>,
    sensitive_data: Vec<String>,
    surfaces: Vec<Revised>,
    #[serde(default)]
    further_surfaces: Vec<Further>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Revised {
    id: String,
    name: String,
    description: String,
    #[schemars(schema_with = "risk_schema")]
    risk: Severity,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Further {
    name: String,
    description: String,
    #[schemars(schema_with = "risk_schema")]
    risk: Severity,
    /// As listed, such as GET /orders
    endpoints: Vec<String>,
    /// Only for code that has no endpoint
    files: Vec<String>,
}

fn risk_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
    schemars::json_schema!({ "type": "string", "enum": ["critical", "high", "medium", "low"] })
}

pub(crate) struct Refinement<'s, 'a> {
    session: &'s Session<'a>,
    project: &'s Project<'a>,
    computed: &'s ThreatModel,
    key: String,
    answer: Option<Answer>,
}

impl<'s, 'a> Refinement<'s, 'a> {
    pub fn new(
        session: &'s Session<'a>,
        project: &'s Project<'a>,
        computed: &'s ThreatModel,
    ) -> Self {
        // With no routes to tell one project from another, the files' names do.
        let routes = project.browser.routes();
        let members = |surface: &Surface| match routes {
            [] => surface.files.clone(),
            _ => surface.routes.iter().map(|&index| describe_route(&routes[index])).collect(),
        };
        let surfaces: BTreeMap<_, _> =
            computed.surfaces.iter().map(|it| (&it.id, members(it))).collect();
        Self { session, project, computed, key: session.key(&ROLE, json!(surfaces)), answer: None }
    }

    pub async fn cached(&self) -> Option<Cached<ThreatModel>> {
        self.session.cached(&self.key, |answer: Answer| self.apply(&answer).ok()).await
    }

    /// If the model fails, the computed threat model stands, with a gap.
    pub async fn run(mut self) -> ThreatModel {
        let (session, name) = (self.session, Stage::ThreatModel.name());
        session.advance(|progress| progress.units += 1);
        if let Some(cached) = self.cached().await {
            return session.reuse(Stage::ThreatModel, name, cached).await;
        }
        let mut agent = Agent::new(session, &ROLE, name.into(), self.key.clone());
        let outcome = agent.run(&mut self).await;
        // What it read is not kept: surfaces stay the same while their routes do.
        if let Some(answer) = &self.answer {
            session.save(&self.key, name, &[], answer).await;
        }
        agent.finish(&outcome).await;
        session.advance(|progress| progress.finished += 1);
        if let Err(stop) = outcome {
            session.gap(format!(
                "The threat model was not refined, so the engine's own was used: {stop}"
            ));
        }
        self.answer
            .as_ref()
            .and_then(|answer| self.apply(answer).ok())
            .unwrap_or_else(|| self.computed.clone())
    }

    fn apply(&self, answer: &Answer) -> Result<ThreatModel, String> {
        let mut model = self.computed.clone();
        let brief = |text: &str| one_line(text).chars().take(400).collect::<String>();
        for revised in &answer.surfaces {
            let surface = model.surfaces.iter_mut().find(|surface| surface.id == revised.id);
            let surface =
                surface.ok_or_else(|| format!("no surface has the id `{}`", revised.id))?;
            if !surface.is_added {
                (surface.name, surface.description, surface.risk) =
                    (brief(&revised.name), brief(&revised.description), revised.risk);
            }
        }
        for Further { name, description, risk, endpoints, files } in
            answer.further_surfaces.iter().take(MOST_ADDED)
        {
            let (name, description, endpoints, files) =
                (brief(name), brief(description), endpoints.clone(), files.clone());
            if endpoints.is_empty() && files.is_empty() {
                return Err("a further surface needs endpoints or files".into());
            }
            let added = AddedSurface { name, description, risk: Some(*risk), endpoints, files };
            model.surfaces.push(super::surface_from(&model, self.project, &added)?);
        }
        for (list, revised) in [
            (&mut model.trust_boundaries, &answer.trust_boundaries),
            (&mut model.sensitive_data, &answer.sensitive_data),
        ] {
            if !revised.is_empty() {
                *list = revised.iter().map(|text| brief(text)).collect();
            }
        }
        model.summary = brief(&answer.summary);
        model.refined_by =
            Some(self.session.reviewer.client(Stage::ThreatModel).model().name.to_string());
        super::rank(&mut model);
        Ok(model)
    }

    fn tables(&self, most_listed: usize) -> String {
        let mut text = String::new();
        for surface in &self.computed.surfaces {
            let _ = writeln!(text, "\nSurface `{}`: {}", surface.id, surface.description);
            let (mut lines, mut listed) = (BTreeMap::<_, Vec<_>>::new(), surface.routes.len());
            for &index in surface.routes.iter().take(most_listed) {
                let route = &self.project.browser.routes()[index];
                lines.entry(reach_of(route)).or_default().push(route.label());
            }
            if surface.routes.is_empty() {
                lines.insert("files", surface.files.iter().take(most_listed).cloned().collect());
                listed = surface.files.len();
            }
            for (heading, members) in lines {
                let _ = writeln!(text, "- {heading}: {}", one_line(&members.join(", ")));
            }
            if listed > most_listed {
                let _ = writeln!(text, "- and {} more", listed - most_listed);
            }
        }
        text
    }
}

impl Task for Refinement<'_, '_> {
    fn opening(&mut self, room: usize) -> String {
        let browser = self.project.browser;
        let head =
            format!("{}{}\n", self.session.team_context(), browser.overview((room / 4).min(1_200)));
        let mut tables = (0..=MOST_LISTED).rev().map(|most| self.tables(most));
        let tables = tables
            .find(|tables| head.len() + tables.len() <= room)
            .unwrap_or_else(|| self.tables(0));
        format!("{head}{}", browser.mask(&tables))
    }

    fn subject(&self) -> Subject {
        Subject { name: "threat model".into(), ..Subject::default() }
    }

    fn submit(&mut self, answer: &Value, _is_last: bool) -> Result<String, String> {
        let answer = validate(answer)?;
        self.apply(&answer)?;
        self.answer = Some(answer);
        Ok("Recorded.".into())
    }
}
