//! Reads a labelled set: safe services, and for each pair the edits that put one flaw in.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use lurcher_base::Candidate;
use serde::Deserialize;

const LABELS: &str = "pairs.toml";

/// A finding may sit this many lines from a label and still be about it.
const SLACK: u32 = 3;

#[derive(rust_embed::Embed)]
#[folder = "eval-set"]
struct BuiltIn;

/// Text by path.
pub type Files = BTreeMap<String, String>;

pub struct Service {
    pub name: String,
    pub files: Files,
    pub pairs: Vec<Pair>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Labels {
    pair: Vec<Pair>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pair {
    pub name: String,
    pub kind: String,
    /// Any of these counts.
    cwe: Vec<u32>,
    pub why: String,
    edit: Vec<Edit>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Edit {
    file: String,
    safe: String,
    flawed: String,
}

/// Where a pair's flaw is, or would be, in one version of its service.
pub struct Label<'a> {
    pub cwe: &'a [u32],
    pub places: Vec<(&'a str, RangeInclusive<u32>)>,
}

impl Label<'_> {
    pub fn matches(&self, finding: &Candidate) -> bool {
        let steps = finding.traces.iter().flat_map(|trace| &trace.steps);
        let steps = steps
            .filter(|step| step.kind != lurcher_base::StepKind::Evidence)
            .map(|step| &step.location);
        let is_near = |at: &lurcher_base::Location| {
            self.places.iter().any(|(file, lines)| *file == at.file && lines.contains(&at.line))
        };
        finding.cwe.is_some_and(|cwe| self.cwe.contains(&cwe))
            && steps.chain([&finding.location]).any(is_near)
    }
}

impl Pair {
    pub fn safe_label(&self, service: &Files) -> Result<Label<'_>> {
        let places = self.edit.iter().map(|edit| {
            Ok((edit.file.as_str(), widened(lines_of(service, &edit.file, &edit.safe)?)))
        });
        Ok(Label { cwe: &self.cwe, places: places.collect::<Result<_>>()? })
    }

    /// The service with the flaw put in.
    pub fn flawed(&self, service: &Files) -> Result<(Files, Label<'_>)> {
        let (mut files, mut places) = (service.clone(), Vec::new());
        // From the top of each file down, so that an edit never moves the lines of an earlier one.
        let mut edits: Vec<_> = self.edit.iter().collect();
        edits.sort_by_key(|edit| service.get(&edit.file).and_then(|text| text.find(&edit.safe)));
        for edit in edits {
            let start = *lines_of(&files, &edit.file, &edit.safe)?.start();
            places.push((edit.file.as_str(), widened(span_from(start, &edit.flawed))));
            files
                .entry(edit.file.clone())
                .and_modify(|text| *text = text.replacen(&edit.safe, &edit.flawed, 1));
        }
        Ok((files, Label { cwe: &self.cwe, places }))
    }
}

fn lines_of(files: &Files, path: &str, part: &str) -> Result<RangeInclusive<u32>> {
    let text = files.get(path).with_context(|| format!("there is no code/{path}"))?;
    match text.match_indices(part).take(2).collect::<Vec<_>>()[..] {
        [(at, _)] => Ok(span_from(text[..at].matches('\n').count() as u32 + 1, part)),
        [] => bail!("its `safe` text is not in code/{path}"),
        _ => bail!("its `safe` text is in code/{path} more than once; give more of it"),
    }
}

fn widened(lines: RangeInclusive<u32>) -> RangeInclusive<u32> {
    lines.start().saturating_sub(SLACK)..=lines.end() + SLACK
}

fn span_from(start: u32, text: &str) -> RangeInclusive<u32> {
    start..=start + text.trim_end().matches('\n').count() as u32
}

/// With no folder, the built-in set. Every pair is checked now, before any model is paid.
pub fn load(folder: Option<&Path>) -> Result<Vec<Service>> {
    let files: Files = match folder {
        Some(folder) => {
            let workspace =
                lurcher_workspace::Workspace::from_disk(folder, &Default::default(), None)?;
            workspace
                .snapshot
                .files()
                .iter()
                .map(|file| (file.path.clone(), file.text.to_string()))
                .collect()
        }
        None => {
            let text =
                |path: &str| Some(String::from_utf8_lossy(&BuiltIn::get(path)?.data).into_owned());
            BuiltIn::iter().filter_map(|path| Some((path.to_string(), text(&path)?))).collect()
        }
    };
    let files: Files =
        files.into_iter().map(|(path, text)| (path, text.replace("\r\n", "\n"))).collect();
    let mut services = Vec::new();
    for (path, labels) in &files {
        let Some((name, LABELS)) = path.split_once('/') else { continue };
        let code = format!("{name}/code/");
        let files: Files = files
            .iter()
            .filter_map(|(path, text)| Some((path.strip_prefix(&code)?.into(), text.clone())))
            .collect();
        let Labels { pair: pairs } =
            lurcher_base::parse_toml(path, labels).map_err(anyhow::Error::msg)?;
        for pair in &pairs {
            let check = || {
                ensure!(
                    !pair.cwe.is_empty() && !pair.edit.is_empty(),
                    "it needs a `cwe` and an `edit`"
                );
                pair.flawed(&files).and(pair.safe_label(&files)).map(drop)
            };
            check().with_context(|| format!("cannot use the pair `{}` of {path}", pair.name))?;
        }
        services.push(Service { name: name.into(), files, pairs });
    }
    ensure!(
        !services.is_empty(),
        "the set has no SERVICE/{LABELS}\nhelp: docs/models.md gives the format"
    );
    Ok(services)
}
