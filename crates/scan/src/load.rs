//! The first step: reads the settings and the tree, and for `--diff` the base commit.

use std::path::Path;
use std::sync::Arc;

use lurcher_analysis::SpecFile;
use lurcher_base::Snapshot;
use lurcher_findings::Triage;
use lurcher_workspace::{Commit, SETTINGS_FILE, Selection, SettingsFolder, Workspace, read_text};

use crate::change::Change;
use crate::policy::Settings;
use crate::settings::{Permission, SettingsFile};
use crate::specs::OwnRules;
use crate::{
    BASELINE_FILE, Baseline, Error, FileChoice, Progress, Scanner, TRIAGE_FILE, ThreatModel, above,
    specs,
};

/// Everything that a scan reads, except imported results. It is cheap to clone.
#[derive(Clone)]
pub struct Loaded {
    pub workspace: Arc<Workspace>,
    pub(crate) setup: Arc<Setup>,
    pub(crate) change: Option<Arc<Change>>,
}

/// How to scan. With `--diff`, the repository's part comes from the base.
pub(crate) struct Setup {
    pub settings: Settings,
    pub specs: Vec<SpecFile>,
    pub own_rules: OwnRules,
    pub baseline: Option<Baseline>,
    pub triage: Triage,
}

impl Setup {
    /// With no baseline and no triage.
    pub fn new(mut settings: Settings, specs: Vec<SpecFile>) -> Result<Self, Error> {
        let is_supplied = |id: &str| settings.supplied_rules.contains_key(id);
        let prefix = |id: &str| if is_supplied(id) { "" } else { settings.prefix.as_str() };
        let own_rules = OwnRules::new(&specs, prefix)?;
        for named in &settings.other_rules {
            settings.notes.extend(named.check(own_rules.ids())?);
        }
        Ok(Self { settings, specs, own_rules, baseline: None, triage: Triage::default() })
    }
}

impl Loaded {
    /// Not masked.
    pub fn snapshot(&self) -> &Arc<Snapshot> {
        &self.workspace.snapshot
    }

    /// Not masked.
    pub fn threat_model(&self) -> &ThreatModel {
        &self.setup.settings.threat_model
    }

    /// Whether two loads hold the same files with the same text, so that all that was made from one
    /// stands.
    pub fn is_same_as(&self, other: &Loaded) -> bool {
        let (ours, theirs) = (self.snapshot().files(), other.snapshot().files());
        let base = |loaded: &Loaded| loaded.change.as_ref().map(|it| it.base_name.clone());
        ours.len() == theirs.len()
            && base(self) == base(other)
            && self.setup.settings.texts == other.setup.settings.texts
            && self.setup.specs == other.setup.specs
            && self.workspace.holes == other.workspace.holes
            && ours.iter().zip(theirs).all(|(a, b)| {
                a.path == b.path && a.left_out == b.left_out && crate::parse::same_text(a, b)
            })
    }
}

impl Scanner {
    /// Files that have not changed since `earlier` are not read again.
    pub fn load(&self, earlier: Option<&Loaded>) -> Result<Loaded, Error> {
        (self.progress)(Progress::Reading);
        self.install(|| {
            let commit = self
                .request
                .diff
                .as_ref()
                .map(|it| Commit::merge_base(self.root(), it))
                .transpose()?;
            let (mut settings, mut specs) = self.settings(commit.as_ref())?;
            let own_files = [BASELINE_FILE, TRIAGE_FILE].map(|name| format!("/{name}"));
            settings.selection.exclude = settings.selection.exclude.and(&own_files)?;
            let triage = self.triage(commit.as_ref(), &mut settings)?;
            let baseline = self.baseline(commit.as_ref(), &mut settings)?;
            let base =
                commit.as_ref().map(|commit| commit.workspace(&settings.selection)).transpose()?;
            let selection = self.selection(&settings, base.as_ref());
            let workspace =
                Workspace::from_disk(self.root(), &selection, earlier.map(|it| &*it.workspace))?;
            specs.extend(specs::in_snapshot(
                &base.as_ref().unwrap_or(&workspace).snapshot,
                &settings.spec_folders,
            )?);
            let change = commit
                .zip(base)
                .map(|(commit, base)| Change::new(commit.name(), base, &workspace, &self.target));
            let setup = Arc::new(Setup { baseline, triage, ..Setup::new(settings, specs)? });
            Ok(Loaded { workspace: Arc::new(workspace), setup, change: change.map(Arc::new) })
        })
    }

    /// Reads the settings and the specs, and nothing else of the tree.
    pub(crate) fn load_specs(&self) -> Result<Setup, Error> {
        self.install(|| {
            let (settings, mut specs) = self.settings(None)?;
            specs.extend(above::read_specs(&self.root_place(), &settings.spec_folders, None)?);
            Setup::new(settings, specs)
        })
    }

    /// A hash of what the request adds to any tree: its patterns, and the text of its policy and
    /// specs.
    pub fn request_digest(&self) -> Result<String, Error> {
        let specs: Vec<_> =
            self.settings(None)?.1.into_iter().map(|spec| [spec.path, spec.text]).collect();
        let policy = self.request.policy.as_deref().map(read_text).transpose()?;
        let all = serde_json::json!([self.request.exclude, self.request.include, policy, specs]);
        Ok(blake3::hash(all.to_string().as_bytes()).to_hex().to_string())
    }

    /// Also returns the specs of the policy, the request and settings above the root.
    fn settings(&self, commit: Option<&Commit>) -> Result<(Settings, Vec<SpecFile>), Error> {
        let (mut own, mut place, mut notes) =
            (SettingsFile::default(), self.root_place(), Vec::new());
        let mut own_text = String::new();
        if let Some((found, (name, text))) = self.nearest_file(SETTINGS_FILE, commit)? {
            let file = SettingsFile::parse(&name, &text, false)?;
            if above::excludes_folder(&file, &found)? {
                notes.push(format!(
                    "{} excludes this folder, so its settings do not apply.",
                    found.name(SETTINGS_FILE)
                ));
            } else {
                if !found.prefix.is_empty() {
                    notes.push(format!("The settings are those of {}.", found.name(SETTINGS_FILE)));
                }
                (own, place, own_text) = (file, found, text);
            }
        }
        above::rebase_surfaces(&mut own.threat_model, &place);
        let mut folders = self.request.specs.clone();
        let mut policy = None;
        if let Some(path) = &self.request.policy {
            let file = policy.insert(SettingsFile::parse(
                &path.display().to_string(),
                &read_text(path)?,
                true,
            )?);
            folders.extend(file.specs.iter().map(|folder| path.with_file_name("").join(folder)));
        }
        let mut specs = folders
            .iter()
            .map(|folder| specs::on_disk(folder))
            .collect::<Result<Vec<_>, _>>()?
            .concat();
        let supplied = lurcher_analysis::definitions(&specs)?;
        let mut settings = Settings::new(own, &place.prefix, policy, &supplied, &self.request)?;
        let own_folders = settings.spec_folders.iter().map(|folder| place.folder.join(folder));
        settings.spec_homes = folders.into_iter().chain(own_folders).collect();
        if !place.prefix.is_empty() {
            specs.extend(above::read_specs(
                &place,
                &std::mem::take(&mut settings.spec_folders),
                commit,
            )?);
        }
        settings.notes.extend(notes);
        settings.texts.push(own_text);
        Ok((settings, specs))
    }

    /// The name and text of a file that hides findings. `usual` is the project's own, which a
    /// policy may overrule.
    fn chosen_file(
        &self,
        choice: &FileChoice,
        (usual, permission): (&str, Permission),
        commit: Option<&Commit>,
        settings: &mut Settings,
    ) -> Result<Option<NamedText>, Error> {
        match choice {
            FileChoice::None => Ok(None),
            FileChoice::Project => {
                let Some((place, (name, text))) = self.nearest_file(usual, commit)? else {
                    return Ok(None);
                };
                if !settings.allows(permission) {
                    settings.notes.push(format!("The policy overrules {usual}."));
                    return Ok(None);
                }
                Ok(Some((name, settings.take_findings(text, &place, usual))))
            }
            FileChoice::File(path) => {
                let lies_in =
                    |place: SettingsFolder| Some((path_from(&place.folder, path)?, place));
                let Some((inside, place)) = self.target.places().find_map(lies_in) else {
                    return Ok(Some((path.display().to_string(), read_text(path)?)));
                };
                let file = match commit {
                    Some(_) => project_file(&place, &inside, commit)?,
                    None => Some((path.display().to_string(), read_text(path)?)),
                };
                // Under any other name it may have been written for the scanned folder.
                Ok(file.map(|(name, text)| match inside == usual {
                    true => (name, settings.take_findings(text, &place, usual)),
                    false => (name, text),
                }))
            }
        }
    }

    fn baseline(
        &self,
        commit: Option<&Commit>,
        settings: &mut Settings,
    ) -> Result<Option<Baseline>, Error> {
        let file = self.chosen_file(
            &self.request.baseline,
            (BASELINE_FILE, Permission::Baseline),
            commit,
            settings,
        )?;
        file.map(|(name, text)| Baseline::parse(&name, &text)).transpose()
    }

    fn triage(&self, commit: Option<&Commit>, settings: &mut Settings) -> Result<Triage, Error> {
        let file = self.chosen_file(
            &self.request.triage,
            (TRIAGE_FILE, Permission::Triage),
            commit,
            settings,
        )?;
        let Some((name, text)) = file else { return Ok(Triage::default()) };
        let help = "help: `lurcher findings export` writes one; --no-triage scans without it";
        Triage::parse(&text).map_err(|fault| Error::Settings(format!("{name} {fault}\n{help}")))
    }

    /// The path from the root of something in the project.
    pub fn inside(&self, path: &Path) -> Option<String> {
        path_from(self.root(), path)
    }

    fn root_place(&self) -> SettingsFolder {
        SettingsFolder { folder: self.root().to_owned(), prefix: String::new() }
    }

    /// The file of this name in the root, or else in the nearest folder above that has one.
    fn nearest_file(
        &self,
        name: &str,
        commit: Option<&Commit>,
    ) -> Result<Option<(SettingsFolder, NamedText)>, Error> {
        let read = |place: SettingsFolder| {
            Ok(project_file(&place, name, commit)?.map(|file| (place, file)))
        };
        self.target.places().find_map(|place| read(place).transpose()).transpose()
    }

    fn selection(&self, settings: &Settings, base: Option<&Workspace>) -> Selection {
        let only = self.target.is_loose.then(|| self.target.named.clone());
        let mut selection = Selection { only, ..settings.selection.clone() };
        let Some(base) = base else {
            selection.required.extend(self.target.named.iter().cloned());
            return selection;
        };
        // A change cannot hide a file by ignoring it or by dressing it as a test or as generated
        // code.
        let files = base.snapshot.files().iter();
        selection.required.extend(
            files.clone().filter(|file| file.left_out.is_none()).map(|file| file.path.clone()),
        );
        let ignore_files = files.filter(|file| file.name() == ".gitignore");
        selection.ignore_files =
            Some(ignore_files.map(|file| (file.path.clone(), file.text.clone())).collect());
        selection
    }
}

/// A file's name for messages, and its text.
type NamedText = (String, String);

/// A link is where it lies, not where it leads.
fn path_from(folder: &Path, path: &Path) -> Option<String> {
    let parent = std::path::absolute(path).ok()?.parent()?.canonicalize().ok()?;
    lurcher_workspace::relative(folder, &parent.join(path.file_name()?))
}

/// Reads a file that steers the scan.
fn project_file(
    place: &SettingsFolder,
    path: &str,
    commit: Option<&Commit>,
) -> Result<Option<NamedText>, Error> {
    let name = place.name(path);
    if let Some(commit) = commit {
        return Ok(commit
            .at(&place.folder)
            .read(path)?
            .map(|text| (format!("{}:{name}", commit.name()), text)));
    }
    let Ok(target) = place.folder.join(path).canonicalize() else { return Ok(None) };
    if !target.starts_with(&place.folder) {
        let help =
            "help: put the file itself there; for settings that projects share, use --policy";
        return Err(Error::Settings(format!(
            "{name} is a link that leads out of the project\n{help}"
        )));
    }
    Ok(Some((name, read_text(&target)?)))
}
