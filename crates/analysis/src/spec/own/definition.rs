//! Reads and checks the `[rule.ID]` tables that define a team's own rules.

use lurcher_base::{OwnRule, closest};
use toml::{Table, Value};

use super::mentions::{self, Mention};
use crate::spec::{Document, Pattern, RuleId, RuleTraits, SpecError, SpecFile, parse};

/// Reports cut what is longer.
const LONGEST_TEXT: usize = 1_000;
const LONGEST_ID: usize = 64;
/// The keys that only word a rule. What it finds does not rest on them.
const WORDING: [&str; 5] = ["title", "message", "severity", "cwe", "fix"];

/// A team's own rule, with all that the specs say of it.
#[derive(Clone, Debug)]
pub struct Definition {
    pub rule: OwnRule,
    /// Patterns as in `.gitignore`, which the engine leaves to its caller.
    pub files: Vec<String>,
    pub except_files: Vec<String>,
    /// The spec's path and the line, as `rules.toml:3`.
    pub place: String,
    pub excerpts: Vec<Excerpt>,
}

/// The tables of one spec that decide what a rule finds.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Excerpt {
    pub file: String,
    /// TOML, written anew.
    pub text: String,
}

/// A definition while the specs are loaded. Files are positions among them.
pub(super) struct Defined {
    pub rule: OwnRule,
    file: usize,
    mentions: Vec<(usize, Mention)>,
    borrows_sinks: bool,
}

impl Defined {
    pub fn has(&self, table: &str) -> bool {
        self.mentions.iter().any(|(_, mention)| mention.table == table)
    }

    pub fn has_sinks(&self) -> bool {
        self.borrows_sinks || self.has("sink")
    }

    pub fn needs_own_proof(&self) -> bool {
        self.has("source") || self.mentions.iter().any(|(_, mention)| mention.is_in_proof())
    }

    pub fn fault(&self, files: &[SpecFile], message: String) -> SpecError {
        files[self.file].fault(&["rule", &self.rule.id], message)
    }
}

/// The rules that some specs define, by id. Whether the tables that name them are sound shows only
/// when all specs are loaded.
pub fn definitions(files: &[SpecFile]) -> Result<Vec<Definition>, SpecError> {
    let documents = files.iter().map(|file| Ok(parse(file)?.1));
    let mut documents = documents.collect::<Result<Vec<_>, SpecError>>()?;
    let defined = all_in(files, &mut documents)?;
    let tables = std::cell::LazyCell::new(|| {
        Vec::from_iter(files.iter().map(|it| it.text.parse::<Table>().unwrap_or_default()))
    });
    let describe = |defined: Defined| {
        let (id, home) = (&defined.rule.id, &files[defined.file]);
        let mut traits = documents[defined.file].rule.iter();
        let traits = traits.find(|(rule, _)| rule.id() == id).expect("it is defined there").1;
        let excerpt = |(at, file): (usize, &SpecFile)| {
            Some(Excerpt { file: file.path.clone(), text: excerpt(&defined, at, &tables[at])? })
        };
        Definition {
            files: traits.files.to_vec(),
            except_files: traits.except_files.to_vec(),
            place: format!("{}:{}", home.path, home.locate(&["rule", id]).line),
            excerpts: files.iter().enumerate().filter_map(excerpt).collect(),
            rule: defined.rule.clone(),
        }
    };
    Ok(defined.into_iter().map(describe).collect())
}

fn excerpt(defined: &Defined, file: usize, whole: &Table) -> Option<String> {
    let (id, mut part) = (&defined.rule.id, Table::new());
    if let Some(Value::Table(own)) = whole.get("rule").and_then(|rules| rules.get(id)) {
        let mut own = own.clone();
        own.retain(|key, _| !WORDING.contains(&key));
        if !own.is_empty() && file == defined.file {
            part.insert("rule".into(), Table::from_iter([(id.clone(), own.into())]).into());
        }
    }
    for (_, Mention { table, position, .. }) in defined.mentions.iter().filter(|it| it.0 == file) {
        let list = part.entry(*table).or_insert_with(|| Value::Array(Vec::new()));
        list.as_array_mut()?.push(whole.get(*table)?.get(position)?.clone());
    }
    if part.is_empty() {
        return None;
    }
    part.extend(whole.get("language").map(|it| ("language".to_owned(), it.clone())));
    Some(part.to_string())
}

/// Sorted by id.
pub(super) fn all_in(
    files: &[SpecFile],
    documents: &mut [Document],
) -> Result<Vec<Defined>, SpecError> {
    let mut all = Vec::<Defined>::new();
    // One file may come in two ways, as by `--specs` and by the settings.
    let is_repeat = |at: usize| files[..at].iter().any(|it| it.text == files[at].text);
    for (at, document) in documents.iter().enumerate() {
        for (&id, traits) in &document.rule {
            let Some(rule) = define(&files[at], id, traits)?.filter(|_| !is_repeat(at)) else {
                continue;
            };
            if let Some(first) = all.iter().find(|it| it.rule.id == rule.id) {
                let (id, first) = (&rule.id, &files[first.file]);
                let place = format!("{}:{}", first.path, first.locate(&["rule", id]).line);
                let message = format!("the rule `{id}` is already defined at {place}");
                return Err(files[at].fault(&["rule", id], message));
            }
            let borrows_sinks = !traits.sinks_of.is_empty();
            all.push(Defined { rule, file: at, mentions: Vec::new(), borrows_sinks });
        }
    }
    for (at, document) in documents.iter_mut().enumerate() {
        mentions::each(document, |mention, rule| {
            let defined = all.iter_mut().find(|it| it.rule.id == rule.id());
            if let Some(defined) = defined.filter(|_| !is_repeat(at)) {
                defined.mentions.push((at, mention));
            }
        });
    }
    all.sort_by(|a, b| a.rule.id.cmp(&b.rule.id));
    Ok(all)
}

/// Nothing for a table that only says how a built-in rule judges data.
fn define(
    file: &SpecFile,
    rule: RuleId,
    traits: &RuleTraits,
) -> Result<Option<OwnRule>, SpecError> {
    let id = rule.id();
    let fault = |key: &str, message: String| Err(file.fault(&["rule", id, key], message));
    // A text may be wrapped over several lines of the file.
    let [title, message, fix] = [&traits.title, &traits.message, &traits.fix]
        .map(|text| Vec::from_iter(text.split_whitespace()).join(" "));
    if !rule.is_own() {
        let is_defined = [&title, &message, &fix].iter().any(|text| !text.is_empty())
            || traits.severity.is_some()
            || traits.cwe.is_some()
            || !(traits.files.is_empty() && traits.except_files.is_empty())
            || !traits.sinks_of.is_empty();
        let help = "give your rule another id, or set this one's severity in lurcher.toml";
        return match is_defined {
            true => fault("", format!("the rule `{id}` is built in\nhelp: {help}")),
            false => Ok(None),
        };
    }
    let texts = [("title", &title), ("message", &message), ("fix", &fix)];
    let (Some(severity), false) = (traits.severity, message.is_empty() || fix.is_empty()) else {
        let lacks = [message.is_empty(), traits.severity.is_none(), fix.is_empty()];
        let keys = ["`message`", "`severity`", "`fix`"].into_iter().zip(lacks).filter(|it| it.1);
        let keys = Vec::from_iter(keys.map(|it| it.0)).join(", ");
        let guess = closest(id, RuleId::all().map(RuleId::id)).filter(|_| lacks == [true; 3]);
        let help = guess.map(|it| format!("\nhelp: did you mean `{it}`?")).unwrap_or_default();
        return fault("", format!("the rule `{id}` is not built in, so it needs {keys}{help}"));
    };
    if id.len() > LONGEST_ID || !Pattern::of(RuleId::FORM).matches(id) {
        let form = format!("up to {LONGEST_ID} small letters, digits and hyphens");
        let help = "start it with your team's name, as in `acme-no-raw-requests`";
        return fault("", format!("a rule's id is two or more words, in {form}\nhelp: {help}"));
    }
    if let Some((key, _)) = texts.iter().find(|(_, text)| text.chars().count() > LONGEST_TEXT) {
        return fault(key, format!("`{key}` is longer than {LONGEST_TEXT} characters"));
    }
    if traits.cwe == Some(0) {
        return fault("cwe", "there is no CWE-0\nhelp: leave `cwe` out if none fits".to_owned());
    }
    if let Some(lender) = traits.sinks_of.iter().find(|it| it.is_own()).map(|it| it.id()) {
        let guess = closest(lender, RuleId::all().map(RuleId::id));
        let help = guess.map(|it| format!("\nhelp: did you mean `{it}`?")).unwrap_or_default();
        return fault("sinks-of", format!("`{lender}` is not a built-in rule{help}"));
    }
    let title = if title.is_empty() { id.to_owned() } else { title };
    Ok(Some(OwnRule { id: id.to_owned(), title, cwe: traits.cwe, severity, message, fix }))
}
