//! Generates the pages on rules and libraries, and fails when they drift.

use lurcher_analysis::{SpecFile, Specs};
use lurcher_base::{Language, Rule, Support};
use serde::Deserialize;
use serde::de::value::{Error, U32Deserializer};

use super::{files_under, read};
use crate::support::in_repository;

const REWRITE: &str = "LURCHER_REWRITE_DOCS";

/// Each folder of specs, with its heading.
const FOLDERS: [(&str, &str); 9] = [
    ("python", "Python"),
    ("java", "Java and Kotlin"),
    ("kotlin", "Kotlin only"),
    ("javascript", "JavaScript and TypeScript"),
    ("go", "Go"),
    ("csharp", "C#"),
    ("php", "PHP"),
    ("ruby", "Ruby"),
    ("common", "Every language"),
];

#[track_caller]
fn assert_current(path: &str, sources: &str, body: &str) {
    let command = format!("{REWRITE}=1 cargo test -p lurcher manual::pages");
    let page = format!("<!-- Generated from {sources}. To rewrite it: {command} -->\n\n{body}");
    if std::env::var_os(REWRITE).is_some() {
        std::fs::write(in_repository(path), &page).unwrap();
    }
    assert!(read(path).lines().eq(page.lines()), "{path} is out of date; run: {command}");
}

/// Keeps text such as `__proto__` or `a|b` from being read as Markdown.
fn plain(text: &str) -> String {
    ["_", "*", "|", "<", "$"]
        .iter()
        .fold(text.to_owned(), |text, mark| text.replace(mark, &format!("\\{mark}")))
}

/// The rows of the rubric, from the sentence that agents are given.
fn rubric() -> String {
    let prompt = read("crates/review/prompts/hunt.md");
    let sentence = prompt
        .lines()
        .find_map(|line| line.strip_prefix("Severity: "))
        .expect("the prompt has the rubric");
    let levels =
        sentence.trim_end_matches('.').split("; ").map(|level| level.split_once(", ").unwrap());
    levels.map(|(severity, harm)| format!("| {severity} | {harm} |\n")).collect()
}

#[test]
fn the_page_on_rules_is_current() {
    let mut rules: Vec<_> = Rule::all().iter().collect();
    rules.sort_by_key(|rule| &rule.id);
    let (mut index, mut sections) = (String::new(), String::new());
    for Rule { id, title, cwe, severity, risk, fix } in &rules {
        index += &format!("| [`{id}`](#{id}) | {severity} | {cwe} | {title} |\n");
        sections += &format!(
            "\n### {id}\n\n{title}. [CWE-{cwe}](https://cwe.mitre.org/data/definitions/{cwe}.html), {severity} severity. \
             [Example](../crates/base/rules/examples/{id}).\n\n- Risk: {}\n- Fix: {}\n",
            plain(risk),
            plain(fix)
        );
    }
    let body = format!(
        "# Rules\n\n\
         There are {} rules. `lurcher rules RULE` prints one with code before and after its fix, and the tests scan both.\n\
         [Settings](settings.md) change a rule's severity or turn it off.\n\n\
         ## Severity\n\n\
         Severity is the harm if the flaw is real; confidence is the strength of the evidence. Models get the same rubric.\n\n\
         | Severity | Harm |\n|---|---|\n{}\n\
         ## The rules\n\n\
         | Rule | Severity | CWE | Title |\n|---|---|---|---|\n{index}{sections}",
        rules.len(),
        rubric()
    );
    assert_current(
        "docs/rules.md",
        "crates/base/rules and the rubric in crates/review/prompts/hunt.md",
        &body,
    );
}

fn languages_with(support: Support) -> String {
    // Serde numbers an enum's variants, so no list of them has to be kept here.
    let all =
        (0..).map_while(|index| Language::deserialize(U32Deserializer::<Error>::new(index)).ok());
    all.filter(|it| it.support() == support).map(|it| it.to_string()).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_page_on_libraries_is_current() {
    let files = files_under("specs").into_iter().filter(|(path, _)| path.ends_with(".toml"));
    let mut libraries =
        Specs::load(&files.map(|(path, text)| SpecFile { path, text }).collect::<Vec<_>>())
            .unwrap()
            .libraries;
    libraries.retain(|library| !library.name.is_empty());
    libraries.sort_by_key(|library| library.name.to_lowercase());
    let mut body = "# Languages and libraries\n\n\
        lurcher follows data through the languages below, and knows these libraries; each name links to its spec. Data\n\
        passes through any other library at medium confidence, but its routes, sources and sinks are unknown until you\n\
        [describe them](teaching.md).\n"
        .to_owned();
    for (folder, heading) in FOLDERS {
        body += &format!("\n## {heading}\n\n| Library | What is understood |\n|---|---|\n");
        for library in
            libraries.extract_if(.., |library| library.path.starts_with(&format!("{folder}/")))
        {
            assert!(!library.summary.is_empty(), "specs/{} needs a `summary`", library.path);
            body += &format!(
                "| [{}](../specs/{}) | {} |\n",
                plain(&library.name),
                library.path,
                plain(&library.summary)
            );
        }
    }
    assert!(libraries.is_empty(), "their folders need a heading: {libraries:?}");
    body += &format!(
        "\n## Without data flow\n\n\
         The engine finds only secrets in these. A [model's review](review.md) can read them.\n\n\
         | Support | Languages |\n|---|---|\n\
         | Navigation: definitions, references and imports | {} |\n\
         | Text search | {} |\n",
        languages_with(Support::Navigation),
        languages_with(Support::Text)
    );
    assert_current(
        "docs/libraries.md",
        "the `library` and `summary` of each file under specs",
        &body,
    );
}
