//! Turns one SARIF result, with its rule, into a candidate or a dependency result.

use std::collections::HashMap;

use lurcher_base::{
    Candidate, Confidence, DependencyResult, Origin, Rule, Severity, Site, SourceFile, Span, Step,
    StepKind, Trace,
};
use serde_json::Value;

use super::paths::Paths;
use super::{cwe, index, items, text};
use crate::wording::shortened;

const MOST_TRACES: usize = 10;
const LONGEST_MESSAGE: usize = 500;
const LONGEST_CODE: usize = 300;
/// Of a region that spans more, the first lines say what it is.
const MOST_QUOTED_LINES: u32 = 6;
const ADVISORY_PREFIXES: [&str; 6] = ["CVE-", "GHSA-", "PYSEC-", "RUSTSEC-", "GO-20", "ssc-"];

pub struct Reported<'a> {
    result: &'a Value,
    rule: &'a Value,
    scanner: &'a str,
}

impl<'a> Reported<'a> {
    /// Less the results that say that a check passed, or that a flaw is gone.
    pub fn all(run: &'a Value, scanner: &'a str) -> impl Iterator<Item = Self> {
        let tool = &run["tool"];
        let components = std::iter::once(&tool["driver"]).chain(items(&tool["extensions"]));
        let rules = components.flat_map(|component| items(&component["rules"]));
        let by_id: HashMap<_, _> = rules.map(|rule| (text(&rule["id"]), rule)).collect();
        let is_flaw = |result: &&Value| {
            !matches!(text(&result["kind"]), "pass" | "notApplicable" | "informational")
                && result["baselineState"] != "absent"
        };
        items(&run["results"]).iter().filter(is_flaw).map(move |result| {
            let extension = index(&result["rule"]["toolComponent"]["index"]);
            let component =
                extension.map_or(&tool["driver"], |extension| &tool["extensions"][extension]);
            let position = index(&result["rule"]["index"]).or(index(&result["ruleIndex"]));
            let id = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
            let indexed = position.and_then(|position| component["rules"].get(position));
            let indexed =
                indexed.filter(|rule| id.is_none_or(|id| id.starts_with(text(&rule["id"]))));
            let rule = indexed.or_else(|| by_id.get(id?).copied()).unwrap_or(&Value::Null);
            Self { result, rule, scanner }
        })
    }

    fn rule_id(&self) -> &'a str {
        let ids = [&self.result["ruleId"], &self.result["rule"]["id"], &self.rule["id"]];
        ids.into_iter().find_map(Value::as_str).unwrap_or("unnamed")
    }

    fn physical(&self) -> &'a Value {
        &self.result["locations"][0]["physicalLocation"]
    }

    fn tags(&self) -> impl Iterator<Item = &'a str> {
        [self.rule, self.result]
            .into_iter()
            .flat_map(|holder| items(&holder["properties"]["tags"]))
            .map(text)
    }

    /// Where the scanner says that it is.
    pub fn place(&self, paths: &Paths) -> String {
        let line = index(&self.physical()["region"]["startLine"])
            .map_or(String::new(), |line| format!(":{line}"));
        let path = paths.written(self.physical());
        if path.is_empty() { "no location".to_owned() } else { path + &line }
    }

    pub fn suppression(&self) -> Option<String> {
        let is_in_force =
            |suppression: &&Value| matches!(text(&suppression["status"]), "" | "accepted");
        let suppression = items(&self.result["suppressions"]).iter().find(is_in_force)?;
        Some(
            suppression["justification"]
                .as_str()
                .map_or_else(|| format!("suppressed in {}", self.scanner), one_line),
        )
    }

    fn severity(&self) -> Severity {
        let score = &self.rule["properties"]["security-severity"];
        let level =
            self.result["level"].as_str().or(self.rule["defaultConfiguration"]["level"].as_str());
        match (
            score.as_f64().or_else(|| text(score).parse().ok()),
            text(score).to_ascii_lowercase().as_str(),
        ) {
            (Some(9.0..), _) | (_, "critical") => Severity::Critical,
            (Some(7.0..), _) | (_, "high") => Severity::High,
            (Some(4.0..), _) | (_, "medium") => Severity::Medium,
            (Some(0.1..), _) | (_, "low") => Severity::Low,
            _ if level == Some("error") => Severity::High,
            _ if matches!(level, Some("note" | "none")) => Severity::Low,
            _ => Severity::Medium,
        }
    }

    fn message(&self) -> String {
        let message = &self.result["message"];
        let template = message["text"]
            .as_str()
            .unwrap_or(text(&self.rule["messageStrings"][text(&message["id"])]["text"]));
        let mut filled = shortened(template, 4 * LONGEST_MESSAGE).into_owned();
        for (position, argument) in items(&message["arguments"]).iter().enumerate() {
            filled = shortened(
                &filled.replace(&format!("{{{position}}}"), &one_line(text(argument))),
                4 * LONGEST_MESSAGE,
            )
            .into();
        }
        one_line(&without_links(&filled))
    }

    pub fn dependency(&self, paths: &Paths) -> Option<DependencyResult> {
        let advisory = self.rule_id();
        let is_dependency = self.scanner.eq_ignore_ascii_case("osv-scanner")
            || (self.scanner == "Trivy"
                && self.tags().any(|tag| matches!(tag, "vulnerability" | "license")))
            || ADVISORY_PREFIXES.iter().any(|prefix| advisory.starts_with(prefix));
        if !is_dependency {
            return None;
        }
        let path = paths.shifted(self.physical()).unwrap_or_else(|| paths.written(self.physical()));
        let is_absolute = path.starts_with('/') || path.contains(":/");
        let aliases =
            items(&self.rule["deprecatedIds"]).iter().map(text).filter(|&alias| alias != advisory);
        let title =
            self.rule["shortDescription"]["text"].as_str().map_or_else(|| self.message(), one_line);
        Some(DependencyResult {
            file: if is_absolute {
                path.rsplit('/').next().unwrap_or_default().to_owned()
            } else {
                path
            },
            // Trivy writes line 1 when it does not know.
            line: index(&self.physical()["region"]["startLine"])
                .filter(|&line| line > 1)
                .map(|line| line as u32),
            package: package_in(text(&self.result["message"]["text"])),
            advisory: one_line(advisory),
            aliases: aliases.map(one_line).collect(),
            severity: self.severity(),
            title: title.strip_prefix(&format!("{advisory}: ")).unwrap_or(&title).to_owned(),
            scanner: self.scanner.to_owned(),
        })
    }

    /// With the place of the secret, if that is what it reports. None if its place is not in the
    /// snapshot.
    pub fn candidate(&self, paths: &Paths) -> Option<(Candidate, Option<Site>)> {
        let site = paths.site(self.physical())?;
        let file = &paths.snapshot[site.file];
        let secret_rule = Rule::named("hardcoded-secret");
        let is_secret_scanner =
            self.scanner.eq_ignore_ascii_case("gitleaks") || self.tags().any(|tag| tag == "secret");
        let cwe =
            self.tags().find_map(cwe::in_tag).or(is_secret_scanner.then_some(secret_rule.cwe));
        let known = cwe.and_then(cwe::only_rule);
        let mut candidate = Candidate {
            id: String::new(),
            rule: format!("{}/{}", self.scanner.to_lowercase(), shortened(self.rule_id(), 160)),
            title: self.title(known),
            cwe,
            severity: self.severity(),
            confidence: Confidence::Medium,
            origin: Origin::Import(self.scanner.to_owned()),
            message: self.message(),
            fix: known.map_or_else(|| self.help(), |rule| rule.fix.clone()),
            location: file.locate(site.span),
            symbol: String::new(),
            code: quote(file, site.span),
            traces: self.traces(paths),
            own_rule: None,
            why_info: None,
            group: None,
            found_by_upgrade: None,
            verdict: None,
            reproduction: None,
            patch: None,
        };
        if !is_secret_scanner && !cwe.is_some_and(cwe::is_secret) {
            return Some((candidate, None));
        }
        // Scanners quote the secret in their message, and it may be one that lurcher would not
        // recognise.
        candidate.message = format!("{} reports a secret here.", self.scanner);
        candidate.code = "********".to_owned();
        candidate.traces.clear();
        Some((candidate, Some(site)))
    }

    fn title(&self, known: Option<&Rule>) -> String {
        // Semgrep's description only repeats the id.
        let described = self.rule["shortDescription"]["text"]
            .as_str()
            .filter(|title| !title.ends_with(self.rule_id()));
        let named = self.rule["name"].as_str().unwrap_or(self.rule_id()).rsplit('.').next();
        let title =
            described.or(known.map(|rule| rule.title.as_str())).or(named).unwrap_or_default();
        shortened(&one_line(title), 120).into_owned()
    }

    fn help(&self) -> String {
        let help = one_line(text(&self.rule["help"]["text"]));
        match self.rule["helpUri"].as_str() {
            Some(uri) => format!("See {}", one_line(uri)),
            None if help == self.message() => String::new(),
            None => help,
        }
    }

    fn traces(&self, paths: &Paths) -> Vec<Trace> {
        let threads =
            items(&self.result["codeFlows"]).iter().flat_map(|flow| items(&flow["threadFlows"]));
        let mut traces: Vec<_> =
            threads.take(MOST_TRACES).filter_map(|thread| trace(thread, paths)).collect();
        traces.dedup();
        traces
    }
}

/// Steps outside the project, as in a library, are passed over; of several on one line, one stays.
fn trace(thread: &Value, paths: &Paths) -> Option<Trace> {
    let sites = items(&thread["locations"])
        .iter()
        .filter_map(|step| paths.site(&step["location"]["physicalLocation"]));
    let step = |site: Site| Step {
        kind: StepKind::Flow,
        location: paths.snapshot.locate(site),
        code: quote(&paths.snapshot[site.file], site.span),
    };
    let mut steps: Vec<_> = sites.map(step).collect();
    steps.dedup_by(|a, b| a.location.file == b.location.file && a.location.line == b.location.line);
    steps.first_mut()?.kind = StepKind::Source;
    steps.last_mut()?.kind = StepKind::Sink;
    Some(Trace { route: None, steps })
}

/// The whole lines around a span, as one: a bare variable's name tells a reader nothing.
fn quote(file: &SourceFile, span: Span) -> String {
    let first = file.line_of(span.start);
    let last = file.line_of(span.end).min(first + MOST_QUOTED_LINES - 1);
    let lines = file.line_span(first).to(file.line_span(last));
    let is_minified = lines.range().len() > 4 * LONGEST_CODE;
    shortened(&one_line(file.slice(if is_minified { span } else { lines })), LONGEST_CODE)
        .into_owned()
}

fn one_line(text: &str) -> String {
    shortened(
        &text.split_whitespace().take(LONGEST_MESSAGE).collect::<Vec<_>>().join(" "),
        LONGEST_MESSAGE,
    )
    .into_owned()
}

/// Turns `[a value](1)`, which points at a related location, into its text.
fn without_links(message: &str) -> String {
    let (mut plain, mut rest) = (String::new(), message);
    while let Some((before, after)) = rest.split_once("](") {
        let target = after.split_once(')').filter(|(target, _)| target.parse::<u32>().is_ok());
        match before.rsplit_once('[').zip(target) {
            Some(((outside, label), (_, tail))) => (plain, rest) = (plain + outside + label, tail),
            None => (plain, rest) = (plain + before + "](", after),
        }
    }
    plain + rest
}

/// From OSV-Scanner's `Package 'name@1.0' is…`, or Trivy's `Package:` and `Installed Version:`
/// lines.
fn package_in(message: &str) -> Option<String> {
    if let Some(rest) = message.strip_prefix("Package '") {
        return rest.split_once('\'').map(|(package, _)| one_line(package));
    }
    let field = |name: &str| message.lines().find_map(|line| line.strip_prefix(name)).map(one_line);
    Some(
        field("Package:")?
            + &field("Installed Version:").map_or(String::new(), |version| format!("@{version}")),
    )
}
