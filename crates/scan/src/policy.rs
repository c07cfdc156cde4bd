//! Joins a repository's settings with an organisation's policy, which they may tighten and never
//! weaken.

use std::collections::BTreeMap;
use std::path::PathBuf;

use lurcher_analysis::{Access, Definition};
use lurcher_base::{Candidate, Rule, Severity};
use lurcher_workspace::{Patterns, SETTINGS_FILE, Selection, SettingsFolder};

use crate::settings::{NamedRule, Permission, SettingsFile, SuppressEntry, is_imported};
use crate::{Error, Request, ThreatModel, above, identity};

/// The settings in force.
#[derive(Debug, Default)]
pub(crate) struct Settings {
    pub selection: Selection,
    /// Code and contracts whose entry points may be missing from the route table of a complete
    /// scan.
    pub accepted_unseen: Patterns,
    /// The path from the repository's settings to the scanned folder.
    pub prefix: String,
    /// The repository's own, from its root.
    pub spec_folders: Vec<String>,
    /// Every folder that specs come from, on disk.
    pub spec_homes: Vec<PathBuf>,
    /// The severity of each rule that the policy's specs or the request's define.
    pub supplied_rules: BTreeMap<String, Severity>,
    /// To be checked once all specs are read.
    pub other_rules: Vec<NamedRule>,
    pub access: Access,
    pub threat_model: ThreatModel,
    /// What the policy overruled, and what was taken from above the scanned folder.
    pub notes: Vec<String>,
    /// The settings, baseline and triage as written. No snapshot holds those that lie above the
    /// scanned folder or that git ignores.
    pub texts: Vec<String>,
    /// None turns a rule off.
    levels: BTreeMap<String, Option<Severity>>,
    suppressions: Vec<Suppression>,
    /// None without a policy.
    permissions: Option<Vec<Permission>>,
}

#[derive(Debug)]
struct Suppression {
    entry: SuppressEntry,
    paths: Option<Patterns>,
    /// From the folder that it was written for to the scanned one.
    prefix: String,
    is_the_policys: bool,
}

impl Suppression {
    fn covers(&self, candidate: &Candidate) -> bool {
        self.entry.rule.as_ref().is_none_or(|rule| *rule == candidate.rule)
            && self
                .paths
                .as_ref()
                .is_none_or(|paths| paths.matches(&candidate.location.file, false))
            && self.entry.id.as_ref().is_none_or(|id| identity::has_id(candidate, id, &self.prefix))
    }
}

impl Settings {
    pub fn new(
        mut own: SettingsFile,
        prefix: &str,
        policy: Option<SettingsFile>,
        supplied_rules: &[Definition],
        request: &Request,
    ) -> Result<Self, Error> {
        let permissions = policy
            .as_ref()
            .map(|it| it.repositories_may.iter().flat_map(|may| may.get_ref().clone()).collect());
        let policy = policy.unwrap_or_default();
        let levels = policy
            .rules
            .iter()
            .map(|(rule, level)| (rule.get_ref().clone(), level.severity()))
            .collect();
        let mut settings =
            Self { permissions, levels, prefix: prefix.to_owned(), ..Self::default() };
        let own_ids = supplied_rules.iter().map(|it| it.rule.id.as_str());
        policy.other_rules.iter().try_for_each(|it| it.check(own_ids.clone()).map(drop))?;
        settings.supplied_rules =
            supplied_rules.iter().map(|it| (it.rule.id.clone(), it.rule.severity)).collect();
        settings.other_rules = std::mem::take(&mut own.other_rules);
        settings.overrule(&mut own);

        let patterns = |asked: &[String], lists: [&[toml::Spanned<String>]; 2]| {
            let [theirs, ours] =
                lists.map(|list| list.iter().map(|it| it.get_ref()).collect::<Vec<_>>());
            Patterns::new(asked)?.and(&theirs)?.and_above(prefix, &ours)
        };
        settings.selection.exclude = patterns(&request.exclude, [&policy.exclude, &own.exclude])?;
        settings.selection.include = patterns(&request.include, [&policy.include, &own.include])?;
        settings.accepted_unseen = patterns(&[], [&policy.accept_unseen, &own.accept_unseen])?;
        settings.levels.extend(
            own.rules.into_iter().map(|(rule, level)| (rule.into_inner(), level.severity())),
        );
        for (entries, prefix, is_the_policys) in
            [(policy.suppress, "", true), (own.suppress, prefix, false)]
        {
            for entry in entries.into_iter().map(toml::Spanned::into_inner) {
                let paths = entry
                    .path
                    .as_ref()
                    .map(|path| Patterns::default().and_above(prefix, &[path]))
                    .transpose()?;
                settings.suppressions.push(Suppression {
                    entry,
                    paths,
                    prefix: prefix.to_owned(),
                    is_the_policys,
                });
            }
        }
        let (theirs, ours) = (policy.access, own.access);
        settings.access = Access {
            guards: [theirs.guards, ours.guards].concat(),
            role_guards: [theirs.role_guards, ours.role_guards].concat(),
            authenticated_routes: [theirs.authenticated_routes, ours.authenticated_routes].concat(),
            public_routes: [theirs.public_routes, ours.public_routes].concat(),
            identity_headers: [theirs.identity_headers, ours.identity_headers].concat(),
        };
        let (theirs, ours) = (policy.threat_model, own.threat_model);
        let context = format!("{}\n\n{}", theirs.context, ours.context).trim().to_owned();
        settings.threat_model =
            ThreatModel { context, surfaces: [theirs.surfaces, ours.surfaces].concat() };
        settings.spec_folders = own.specs;
        Ok(settings)
    }

    /// Takes out of a repository's settings whatever the policy does not leave to it.
    fn overrule(&mut self, own: &mut SettingsFile) {
        let mut ignored = Vec::new();
        let mut take = |permission, key: &str, take_out: &mut dyn FnMut() -> bool| {
            if !self.allows(permission) && take_out() {
                ignored.push(format!("`{key}`"));
            }
        };
        use std::mem::take as empty;
        take(Permission::Exclude, "exclude", &mut || !empty(&mut own.exclude).is_empty());
        take(Permission::AcceptUnseen, "accept-unseen", &mut || {
            !empty(&mut own.accept_unseen).is_empty()
        });
        take(Permission::Specs, "specs", &mut || !empty(&mut own.specs).is_empty());
        take(Permission::Suppress, "suppress", &mut || !empty(&mut own.suppress).is_empty());
        take(Permission::Access, "access", &mut || empty(&mut own.access) != Access::default());
        take(Permission::ThreatModel, "threat-model", &mut || {
            empty(&mut own.threat_model) != ThreatModel::default()
        });
        own.rules.retain(|rule, level| {
            let rule = rule.get_ref();
            // What the policy sets or defines itself is a floor even where repositories may set rules.
            let floor = match (self.levels.get(rule), self.supplied_rules.get(rule)) {
                (Some(&set), _) => set,
                (_, Some(&defined)) if self.permissions.is_some() => Some(defined),
                _ if self.allows(Permission::Rules) => None,
                _ if is_imported(rule) => Some(Severity::Critical),
                _ => Rule::find(rule).map(|rule| rule.severity),
            };
            if level.severity() < floor {
                ignored.push(format!("`rules.{rule}`"));
            }
            level.severity() >= floor
        });
        if !ignored.is_empty() {
            self.notes
                .push(format!("The policy overrules {} in {SETTINGS_FILE}.", ignored.join(", ")));
        }
    }

    /// The text of the baseline or triage file in a place, as it applies to the scanned folder.
    pub fn take_findings(&mut self, text: String, place: &SettingsFolder, file: &str) -> String {
        if !place.prefix.is_empty() {
            self.notes.push(format!("{} applies.", place.name(file)));
        }
        self.texts.push(text.clone());
        above::rebase_findings(text, place)
    }

    pub fn allows(&self, permission: Permission) -> bool {
        self.permissions.as_ref().is_none_or(|permissions| permissions.contains(&permission))
    }

    /// Sets a candidate's severity, even over a proof that it is `info`. False if its rule is off.
    pub fn grade(&self, candidate: &mut Candidate) -> bool {
        match self.levels.get(&candidate.rule) {
            Some(None) => return false,
            Some(Some(Severity::Info)) if !candidate.is_info() => {
                candidate.lower_to_info("The settings give this rule the severity `info`.");
            }
            Some(Some(Severity::Info)) | None => {}
            Some(&Some(severity)) => (candidate.severity, candidate.why_info) = (severity, None),
        }
        true
    }

    pub fn rules_off(&self) -> Vec<&str> {
        self.levels
            .iter()
            .filter(|(_, level)| level.is_none())
            .map(|(rule, _)| rule.as_str())
            .collect()
    }

    /// The reason of the first entry that suppresses a candidate.
    pub fn suppression(&self, candidate: &Candidate) -> Option<&str> {
        self.suppressions.iter().find(|it| it.covers(candidate)).map(|it| it.entry.reason.as_str())
    }

    /// The entries that were written for the scanned folder alone, and suppress none of some
    /// candidates.
    pub fn unused_suppressions(&self, candidates: &[&Candidate]) -> Vec<&SuppressEntry> {
        let own = self.suppressions.iter().filter(|it| !it.is_the_policys && it.prefix.is_empty());
        own.filter(|it| !candidates.iter().any(|candidate| it.covers(candidate)))
            .map(|it| &it.entry)
            .collect()
    }
}
