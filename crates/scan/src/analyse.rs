//! The third step: runs the engine and the search for secrets, then masks and names what they
//! found.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

use lurcher_analysis::{Analysis, Cut, Observation, Options, SpecFile, Withheld};
use lurcher_base::{Candidate, CodeMap, Gap, GapKind, LeftOut, Route, Site};
use lurcher_report::Import;
use lurcher_secrets::Mask;
use rayon::prelude::*;

use crate::memory::Memory;
use crate::weakening::CleanedSink;
use crate::{Error, Parsed, Progress, Scanner, identity};
use lurcher_analysis::Cleaned;

/// What a plain scan does not need.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// Fill in `Analysed::code_map`'s uses.
    pub map_code: bool,
    /// Record what the interpreter sees in this stretch of code.
    pub probe: Option<Site>,
}

/// What the engine found in the whole project, before settings, suppressions and comparisons.
pub struct Analysed {
    /// Findings and leads, with ids, sorted by place.
    pub candidates: Vec<Candidate>,
    pub routes: Vec<Route>,
    /// The engine's own. A report adds those of reading and parsing.
    pub gaps: Vec<Gap>,
    pub code_map: CodeMap,
    /// Constants that the engine saw used as a key or password. `mask` covers them.
    pub secrets: Vec<Site>,
    pub observations: Vec<Observation>,
    pub mask: Arc<Mask>,
    /// The engine met a bug, so that only secrets were sought.
    pub has_crashed: bool,
    /// Other scanners' results by file name, not yet masked.
    pub(crate) imports: Vec<(String, Import)>,
    /// Neither of these is masked. They only explain why an earlier finding is not reported.
    pub(crate) withheld: Vec<Withheld>,
    pub(crate) cuts: Vec<Cut>,
    /// Only with `--diff`, which compares them with the base's. Not masked.
    pub(crate) protected: Vec<lurcher_analysis::Protected>,
    pub(crate) cleaned: Vec<CleanedSink>,
}

impl Scanner {
    pub fn analyse(&self, parsed: &Parsed, extras: &Extras) -> Result<Analysed, Error> {
        let import = |path: &PathBuf| {
            let sarif = lurcher_workspace::read_text(path)?;
            let import =
                lurcher_report::import(&path.display().to_string(), &sarif, parsed.snapshot())?;
            Ok((path.file_name().unwrap_or_default().display().to_string(), import))
        };
        self.analyse_with(
            parsed,
            extras,
            self.request.imports.iter().map(import).collect::<Result<_, Error>>()?,
        )
    }

    /// The imports come this early because the secrets that they point at must be masked too.
    pub(crate) fn analyse_with(
        &self,
        parsed: &Parsed,
        extras: &Extras,
        imports: Vec<(String, Import)>,
    ) -> Result<Analysed, Error> {
        // Another scan that runs meanwhile starts afresh.
        let mut memory =
            std::mem::take(&mut *self.memory.lock().unwrap_or_else(PoisonError::into_inner));
        let analysed =
            self.analyse_by(&parsed.loaded.setup.specs, parsed, extras, imports, &mut memory);
        *self.memory.lock().unwrap_or_else(PoisonError::into_inner) = memory;
        analysed
    }

    /// `specs` are all but the built-in ones.
    pub(crate) fn analyse_by(
        &self,
        specs: &[SpecFile],
        parsed: &Parsed,
        extras: &Extras,
        imports: Vec<(String, Import)>,
        memory: &mut Memory,
    ) -> Result<Analysed, Error> {
        (self.progress)(Progress::Analysing);
        let options = Options {
            access: parsed.loaded.setup.settings.access.clone(),
            map_code: extras.map_code,
            probe: extras.probe,
            lists_checks: self.request.diff.is_some(),
        };
        self.install(|| {
            let Memory { engine, secrets } = memory;
            let (analysis, found) = rayon::join(
                || engine.analyse(specs, parsed, &options),
                || secrets.find(parsed.snapshot()),
            );
            let analysis = analysis?;
            let has_crashed = analysis.is_none();
            let Analysis {
                mut candidates,
                mut routes,
                mut gaps,
                code_map,
                mut secrets,
                mut observations,
                withheld,
                cuts,
                protected,
                cleaned,
                ..
            } = analysis.unwrap_or_default();
            if has_crashed {
                let message =
                    "the analysis stopped at a bug in lurcher; please report it".to_owned();
                gaps.push(Gap { kind: GapKind::Limit, file: None, line: None, message });
            }
            secrets.extend(imports.iter().flat_map(|(_, import)| &import.secrets));
            let mask = Arc::new(found.mask(parsed.snapshot(), &secrets));
            let own_rules = &parsed.loaded.setup.own_rules;
            candidates.retain(|it| concerns_own_code(it, parsed) && own_rules.cover(it));
            found.add_to(&mut candidates);
            candidates.par_iter_mut().for_each(|candidate| mask.candidate(candidate));
            identity::sort_by_place(&mut candidates);
            identity::assign_ids(&mut candidates, &[]);
            observations
                .iter_mut()
                .for_each(|observation| observation.text = mask.computed(&observation.text));
            let texts = (gaps.iter_mut().map(|gap| &mut gap.message)).chain(
                routes.iter_mut().flat_map(|route| {
                    route
                        .guards
                        .iter_mut()
                        .map(|guard| &mut guard.name)
                        .chain(&mut route.inputs)
                        .chain([&mut route.path])
                }),
            );
            texts.for_each(|text| *text = mask.text(text).into_owned());
            Ok(Analysed {
                candidates,
                routes,
                gaps,
                code_map,
                secrets,
                observations,
                mask,
                has_crashed,
                imports,
                withheld,
                cuts,
                protected,
                cleaned: cleaned.into_iter().map(|it| cleaned_sink(it, parsed)).collect(),
            })
        })
    }
}

fn cleaned_sink(Cleaned { rule, site, .. }: Cleaned, parsed: &Parsed) -> CleanedSink {
    let module = parsed.modules[site.file.index()].as_ref();
    let symbol = module.map(|it| it.symbol(it.function_at(site.span))).unwrap_or_default();
    CleanedSink { rule, location: parsed.snapshot().locate(site), symbol }
}

/// Someone else's code is analysed for what the project passes to it, not for its own flaws.
fn concerns_own_code(candidate: &Candidate, parsed: &Parsed) -> bool {
    let is_foreign = |path: &str| {
        let left_out = parsed.snapshot().get(path).and_then(|file| file.left_out);
        matches!(left_out, Some(LeftOut::Vendored | LeftOut::Minified))
    };
    let mut steps = candidate.traces.iter().flat_map(|trace| &trace.steps);
    !is_foreign(&candidate.location.file) || steps.any(|step| !is_foreign(&step.location.file))
}
