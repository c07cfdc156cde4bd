//! The places where tables name a rule, and the mistakes that can be made there.

use lurcher_base::closest;

use super::definition::Defined;
use crate::spec::{Cleans, Document, RuleId, SpecError, SpecFile};
use crate::value::{LabelKind, Proof, Status};

/// A key of one table in a list.
#[derive(Clone, Copy)]
pub(super) struct Mention {
    pub table: &'static str,
    pub position: usize,
    key: &'static str,
}

impl Mention {
    pub fn is_in_proof(self) -> bool {
        self.key != "rule"
    }

    fn fault(self, file: &SpecFile, message: impl std::fmt::Display) -> SpecError {
        file.fault(&[self.table, &self.position.to_string(), self.key], message)
    }
}

pub(super) fn each(document: &mut Document, mut visit: impl FnMut(Mention, &mut RuleId)) {
    macro_rules! visit {
        ($table:ident, $key:literal, |$spec:ident| $rules:expr) => {
            for (position, $spec) in document.$table.iter_mut().enumerate() {
                for rule in $rules {
                    visit(Mention { table: stringify!($table), position, key: $key }, rule);
                }
            }
        };
    }
    visit!(source, "rule", |it| it.rule.iter_mut());
    visit!(source, "cleans", |it| &mut it.cleans.1);
    visit!(sink, "rule", |it| [&mut it.rule]);
    visit!(sanitizer, "cleans", |it| &mut it.cleans.1);
    visit!(guard, "cleans", |it| &mut it.cleans.1);
    visit!(flow, "undoes", |it| &mut it.undoes.1);
    visit!(check, "rule", |it| it.rule.iter_mut());
    visit!(require, "rule", |it| [&mut it.rule]);
    visit!(setting, "rule", |it| [&mut it.rule]);
    visit!(absence, "rule", |it| [&mut it.rule]);
    visit!(context, "rule", |it| it.rule.iter_mut());
}

/// Once own rules have their ids, the proofs that name them can hold them.
pub(super) fn add_proofs(document: &mut Document) {
    let lists = (document.source.iter_mut().map(|it| &mut it.cleans))
        .chain(document.sanitizer.iter_mut().map(|it| &mut it.cleans))
        .chain(document.guard.iter_mut().map(|it| &mut it.cleans))
        .chain(document.flow.iter_mut().map(|it| &mut it.undoes));
    for Cleans(proof, own) in lists.filter(|it| !it.1.is_empty()) {
        *proof = proof.with(Proof::from_iter(own.iter().copied()));
    }
}

pub(super) fn check(
    files: &[SpecFile],
    documents: &mut [Document],
    defined: &[Defined],
) -> Result<(), SpecError> {
    for (file, document) in files.iter().zip(documents) {
        let mut named = Vec::new();
        each(document, |mention, rule| named.push((mention, *rule)));
        for (mention, rule) in named {
            if let Some(message) = misnamed(mention, rule, defined) {
                return Err(mention.fault(file, message));
            }
        }
        if let Some((mention, message)) = mistakes(document).into_iter().next() {
            return Err(mention.fault(file, message));
        }
    }
    let reports = |rule: &&Defined| {
        rule.has_sinks() || ["check", "require", "setting", "absence"].iter().any(|it| rule.has(it))
    };
    defined.iter().find(|rule| !reports(rule)).map_or(Ok(()), |rule| {
        let id = &rule.rule.id;
        let help = format!("add a [[sink]], [[check]] or [[require]] with rule = \"{id}\"");
        Err(rule.fault(files, format!("nothing reports the rule `{id}`\nhelp: {help}")))
    })
}

fn misnamed(mention: Mention, rule: RuleId, defined: &[Defined]) -> Option<String> {
    let (id, table) = (rule.id(), mention.table);
    if !rule.is_own() {
        let is_only_for_own = matches!(table, "source" | "require") && !mention.is_in_proof();
        return is_only_for_own
            .then(|| format!("the `rule` of a [[{table}]] must be one that your specs define"));
    }
    match defined.iter().find(|it| it.rule.id == id) {
        None => {
            let own = defined.iter().map(|it| it.rule.id.as_str());
            let guess = closest(id, own.chain(RuleId::all().map(|it| it.id())));
            let guess = guess.map(|it| format!("did you mean `{it}`? ")).unwrap_or_default();
            let help =
                "A rule of your own needs a [rule.ID] table with its message, severity and fix";
            Some(format!("unknown rule `{id}`\nhelp: {guess}{help}"))
        }
        Some(rule) if (table == "source" || mention.is_in_proof()) && !rule.has_sinks() => {
            Some(format!("the rule `{id}` has no sink, so a [[{table}]] does nothing for it"))
        }
        Some(_) => None,
    }
}

/// What would make a table of an own rule match nothing, or mean nothing, without a word.
fn mistakes(document: &Document) -> Vec<(Mention, String)> {
    let mut found = Vec::new();
    let mut note = |table, position, key, message: Option<String>| {
        found.extend(message.map(|message| (Mention { table, position, key }, message)));
    };
    let when = |is_wrong: bool, message: &str| is_wrong.then(|| message.to_owned());
    for (at, it) in document.source.iter().enumerate().filter(|it| !it.1.rule.is_empty()) {
        note("source", at, "path", misspelt(&it.path));
        let message = "a source with a `rule` gives data for that rule alone, so it has no `label`";
        note("source", at, "label", when(it.label != LabelKind::Input, message));
    }
    for (at, it) in document.sink.iter().enumerate().filter(|it| it.1.rule.is_own()) {
        note("sink", at, "path", misspelt(&it.path));
        note("sink", at, "argv", when(it.argv, "`argv` is only for built-in rules"));
    }
    for (at, it) in document.sanitizer.iter().enumerate().filter(|it| !it.1.cleans.1.is_empty()) {
        note("sanitizer", at, "path", misspelt(&it.path));
    }
    for (at, it) in document.guard.iter().enumerate().filter(|it| !it.1.cleans.1.is_empty()) {
        note("guard", at, "path", misspelt(&it.path));
        let message = "a guard of your own rule needs an `arg`: the value that it tests";
        note("guard", at, "arg", when(it.arg.is_none(), message));
    }
    for (at, it) in document.check.iter().enumerate() {
        let is_own = it.rule.is_some_and(RuleId::is_own);
        note("check", at, "path", is_own.then(|| misspelt(&it.path)).flatten());
        let message = "`attribute` is only for a rule that your specs define";
        note("check", at, "attribute", when(it.attribute && !is_own, message));
    }
    for (at, it) in document.require.iter().enumerate() {
        note("require", at, "guard", misspelt(&it.guard));
        let message = "a [[require]] needs a `guard`, or what a guard `grants`";
        note("require", at, "guard", when(it.guard.is_empty() && it.grants.is_none(), message));
        let asked = [Status::Authentication, Status::Role, Status::RateLimit, Status::Csrf];
        let message = "a [[require]] can ask for `authentication`, `role`, `rate-limit` or `csrf`";
        let is_other = it.grants.is_some_and(|it| !asked.contains(&it));
        note("require", at, "grants", when(is_other, message));
    }
    found
}

fn misspelt(paths: &[String]) -> Option<String> {
    paths.iter().find_map(|path| {
        let remedy = if path.matches('{').count() != path.matches('}').count() {
            "its braces do not pair"
        } else if path.replace("()", "").contains(['(', ')']) {
            "a path has no arguments; test them with `when`"
        } else if ["::", "->", "\\", "#"].iter().any(|mark| path.contains(mark)) {
            "join its names with dots, in every language"
        } else if path.split('.').any(|name| name.is_empty() || name.trim() != name) {
            "one of its names is empty, or has a space beside it"
        } else {
            return None;
        };
        Some(format!("`{path}` is not a path: {remedy}"))
    })
}
