//! Tests rules against examples, whose comments mark the lines that must be reported.
//!
//! An example is a project of its own: a file, or a folder. No setting, suppression or baseline
//! applies to it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use lurcher_base::{Candidate, Confidence, FileId, Rule, SourceFile};
use lurcher_workspace::{Patterns, Selection, Workspace};
use serde::Serialize;

use crate::load::Setup;
use crate::memory::Memory;
use crate::policy::Settings;
use crate::suppress::{Comment, FileComments};
use crate::{Error, Extras, Loaded, Parsed, Scanner, no_such_rule};

/// Where a folder of specs keeps its examples. A scan takes whatever lies there for tests.
const FOLDER: &str = "testdata";
const EXPECTED: &str = "lurcher-expect";
const ALLOWED: &str = "lurcher-ok";

/// What came of one example.
#[derive(Debug, Serialize)]
pub struct Example {
    pub path: PathBuf,
    /// The rule of each line that it expects to be reported.
    pub expected: Vec<String>,
    /// None if it passes.
    pub faults: Vec<ExampleFault>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ExampleFault {
    pub file: PathBuf,
    pub line: Option<u32>,
    /// Masked.
    pub message: String,
}

/// A fault's file, from the example's root, with its line and its message.
type Fault = (String, Option<u32>, String);

impl Scanner {
    /// Each of `paths` is an example or a folder of them. With none, those beside the specs are
    /// tested.
    pub fn test_rules(&self, paths: &[PathBuf]) -> Result<Vec<Example>, Error> {
        let Setup { settings: of_project, specs, .. } = self.load_specs()?;
        let beside_specs = of_project.spec_homes.iter().map(|home| home.join(FOLDER));
        let beside_specs =
            BTreeSet::from_iter(beside_specs.filter_map(|it| it.canonicalize().ok()));
        let paths = if paths.is_empty() { Vec::from_iter(beside_specs) } else { paths.to_vec() };
        let mut settings = Settings::default();
        settings.access = of_project.access;
        let setup = Arc::new(Setup::new(settings, specs)?);
        let (mut examples, mut memory) = (Vec::new(), Memory::default());
        for path in &paths {
            for example in examples_at(path)? {
                examples.push(self.test_example(example, &setup, &mut memory)?);
            }
        }
        if examples.is_empty() {
            return Err(Error::Settings(format!(
                "there are no examples to test\nhelp: put them in a folder `{FOLDER}` beside the \
                 specs, or name them"
            )));
        }
        Ok(examples)
    }

    fn test_example(
        &self,
        path: PathBuf,
        setup: &Arc<Setup>,
        memory: &mut Memory,
    ) -> Result<Example, Error> {
        let is_folder = path.is_dir();
        let workspace = Arc::new(self.install(|| read_example(&path))?);
        let parsed = self.parse(Loaded { workspace, setup: setup.clone(), change: None }, None);
        let analysed =
            self.analyse_by(&setup.specs, &parsed, &Extras::default(), Vec::new(), memory)?;
        let (expected, mut faults) = self.install(|| compare(&parsed, &analysed.candidates));
        // What was not analysed is not reported, which must not pass for a safe line.
        let holes = parsed.loaded.workspace.holes.iter().map(|hole| hole.gap());
        let unparsed = parsed.snapshot().iter().filter_map(|(id, _)| parsed.gap(id));
        let gaps = holes.chain(unparsed).chain(analysed.gaps.iter().cloned());
        faults.extend(gaps.map(|gap| (gap.file.unwrap_or_default(), gap.line, gap.message)));
        let is_analysed =
            |(id, _): (FileId, _)| parsed.modules[id.index()].is_some() || parsed.has_settings(id);
        if !parsed.snapshot().iter().any(is_analysed) {
            let message = "it holds no code or configuration that lurcher analyses".to_owned();
            faults.push((String::new(), None, message));
        }
        let fault = |(file, line, message): Fault| ExampleFault {
            file: if is_folder && !file.is_empty() { path.join(file) } else { path.clone() },
            line,
            message: analysed.mask.text(&message).into_owned(),
        };
        let faults = Vec::from_iter(BTreeSet::from_iter(faults.into_iter().map(fault)));
        Ok(Example { path, expected, faults })
    }
}

/// A file, or all that lies directly in a folder but notes and what is hidden.
fn examples_at(path: &Path) -> Result<Vec<PathBuf>, Error> {
    if path.is_file() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = std::fs::read_dir(path).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let is_example = |entry: &std::fs::DirEntry| {
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let is_link = entry.file_type().is_ok_and(|it| it.is_symlink());
        !name.starts_with('.') && !name.starts_with("readme") && !is_link
    };
    let entries = entries.map_err(lurcher_workspace::Error::reading(path))?;
    let paths = entries.into_iter().filter(is_example).map(|entry| entry.path());
    Ok(Vec::from_iter(BTreeSet::from_iter(paths)))
}

fn read_example(path: &Path) -> Result<Workspace, Error> {
    let path = path.canonicalize().map_err(lurcher_workspace::Error::reading(path))?;
    let (root, only) = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.is_file() => {
            (folder, Some(vec![name.to_string_lossy().into_owned()]))
        }
        _ => (&*path, None),
    };
    let (include, ignore_files) = (Patterns::new(&["*"])?, Some(Default::default()));
    let selection = Selection { include, only, ignore_files, ..Selection::default() };
    Ok(Workspace::from_disk(root, &selection, None)?)
}

/// An example is judged on the rules that its marks name, and so may break others by the way.
fn compare(parsed: &Parsed, candidates: &[Candidate]) -> (Vec<String>, Vec<Fault>) {
    let (mut named, mut expected, mut faults) =
        (BTreeSet::<String>::new(), Vec::new(), Vec::<Fault>::new());
    let own = &parsed.loaded.setup.own_rules;
    let files = parsed.snapshot().files().iter();
    let files = Vec::from_iter(files.map(|it| (it, FileComments::marked(it, EXPECTED))));
    for (file, marks) in &files {
        let allowed = FileComments::marked(file, ALLOWED);
        for mark in marks.all.iter().chain(&allowed.all) {
            let mut fault = |message| faults.push((file.path.clone(), Some(mark.line), message));
            if mark.rules.is_empty() {
                fault("this mark names no rule".to_owned());
            }
            let is_unknown = |rule: &&String| !own.defines(rule) && Rule::find(rule).is_none();
            for rule in mark.rules.iter().filter(is_unknown) {
                fault(no_such_rule(rule, own.ids()).replace("\nhelp:", ";"));
            }
            named.extend(mark.rules.iter().filter(|rule| !is_unknown(rule)).cloned());
        }
    }
    for (file, marks) in &files {
        let here = |it: &&Candidate| it.location.file == file.path && named.contains(&it.rule);
        let (leads, findings): (Vec<_>, Vec<_>) =
            candidates.iter().filter(here).partition(|it| it.confidence == Confidence::Low);
        for finding in findings.iter().filter(|it| marks.covering(it, file).next().is_none()) {
            let message = format!("{} is reported, and not expected", finding.rule);
            faults.push((file.path.clone(), Some(finding.location.line), message));
        }
        for mark in &marks.all {
            for rule in mark.rules.iter().filter(|rule| named.contains(*rule)) {
                expected.push(rule.clone());
                let meets = |it: &&Candidate| it.rule == *rule && covers(marks, mark, it, file);
                if !findings.iter().any(meets) {
                    let what = if leads.iter().any(meets) { "only a lead" } else { "not reported" };
                    let message = format!("{rule} is expected, and {what}");
                    faults.push((file.path.clone(), Some(mark.line), message));
                }
            }
        }
    }
    if named.is_empty() && faults.is_empty() {
        let message = format!("no comment says `{EXPECTED} RULE` or `{ALLOWED} RULE`");
        faults.push((String::new(), None, message));
    }
    (expected, faults)
}

fn covers(marks: &FileComments, mark: &Comment, found: &Candidate, file: &SourceFile) -> bool {
    marks.covering(found, file).any(|it| it.line == mark.line)
}
