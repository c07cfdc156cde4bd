//! The sentences that every format shares, and the escaping that keeps scanned text as text.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::{Display, Write};

use lurcher_base::{
    Amount, Aside, Author, Candidate, DependencyResult, Funnel, Gap, LeftOut, Location, Origin,
    Patch, Report, Severity, Trace,
};

pub const TOOL: &str = "lurcher";
pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const SEVERITIES: [Severity; 5] =
    [Severity::Critical, Severity::High, Severity::Medium, Severity::Low, Severity::Info];

/// One line that no terminal or CI runner obeys, and that cannot reorder what is shown around it.
pub fn printable(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for character in text.chars() {
        let is_layout = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        match character {
            '\t' | '\n' => line.push(' '),
            // Runners of GitHub and Azure obey `##[` and `##vso[` anywhere in a line.
            '[' if line.ends_with("##") || line.ends_with("##vso") => line.push_str("\\["),
            _ if character.is_control() || is_layout => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }
    line
}

pub fn shortened(text: &str, characters: usize) -> Cow<'_, str> {
    let mut last_two = text.char_indices().skip(characters.saturating_sub(1));
    match (last_two.next(), last_two.next()) {
        (Some((cut, _)), Some(_)) => format!("{}…", &text[..cut]).into(),
        _ => text.into(),
    }
}

/// Splits prose at backticks into parts, each marked if it is code. Unpaired backticks mark
/// nothing.
pub fn prose_parts(text: &str) -> Vec<(bool, String)> {
    if text.matches('`').count() % 2 == 1 {
        return vec![(false, printable(text))];
    }
    let parts = text.split('`').enumerate().filter(|(_, part)| !part.is_empty());
    parts.map(|(index, part)| (index % 2 == 1, printable(part))).collect()
}

pub fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

pub fn counted(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

pub fn capitalised(word: impl Display) -> String {
    let mut word = word.to_string();
    word.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    word
}

pub fn place(location: &Location) -> String {
    printable(&format!("{}:{}", location.file, location.line))
}

fn file_and_line(file: &str, line: Option<u32>) -> String {
    line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"))
}

/// Such as `sql-injection (CWE-89)`.
pub fn rule_label(candidate: &Candidate) -> String {
    printable(&candidate.rule) + &candidate.cwe.map_or(String::new(), |cwe| format!(" (CWE-{cwe})"))
}

pub fn origin(candidate: &Candidate) -> Option<String> {
    match &candidate.origin {
        Origin::Engine => None,
        Origin::Hunt => Some("found by Hunt".to_owned()),
        Origin::Import(scanner) => Some(format!("imported from {}", printable(scanner))),
    }
}

pub fn verdict(candidate: &Candidate) -> Option<String> {
    candidate
        .verdict
        .as_ref()
        .map(|verdict| format!("{}: {}", verdict.outcome, printable(&verdict.reason)))
}

/// What `verify` saw, less any output that follows its first line.
pub fn reproduction(candidate: &Candidate) -> Option<String> {
    let result = candidate.reproduction.as_ref()?;
    Some(format!(
        "{}: {}",
        result.verdict,
        printable(result.reason.lines().next().unwrap_or_default())
    ))
}

/// What a patch does, who wrote it and how it was checked.
pub fn patch(patch: &Patch) -> String {
    let author = if patch.author == Author::Model { " Written by a model." } else { "" };
    printable(&format!("{}{author} Checked: {}.", patch.description, patch.checks.join("; ")))
}

/// The lines of a patch's diff, for reading. A long one loses its end.
pub fn diff_lines(patch: &Patch) -> Vec<String> {
    const MOST_LINES: usize = 60;
    let shown = |line: &str| printable(&shortened(&line.trim_end().replace('\t', "    "), 200));
    let mut lines: Vec<_> = patch.diff.lines().map(shown).collect();
    if let more @ 2.. = lines.len().saturating_sub(MOST_LINES) {
        lines.splice(
            MOST_LINES..,
            [format!("… {} (`lurcher fix` prints them)", counted(more, "more line"))],
        );
    }
    lines
}

pub fn why_info(candidate: &Candidate) -> Option<String> {
    candidate.why_info.as_deref().map(printable)
}

pub fn upgrade(candidate: &Candidate) -> Option<String> {
    let version = printable(candidate.found_by_upgrade.as_ref()?);
    Some(format!("lurcher {version} found this in old code, where an earlier version had not."))
}

/// The message, followed by what lowered it to `info`, the upgrade that found it, and the verdicts of
/// the model and of `verify`, where there are any.
pub fn message_with_verdict(candidate: &Candidate) -> String {
    let message =
        if candidate.message.trim().is_empty() { &candidate.title } else { &candidate.message };
    let verdicts = [
        ("Info", why_info(candidate)),
        ("Upgrade", upgrade(candidate)),
        ("Review", verdict(candidate)),
        ("Verify", reproduction(candidate)),
    ];
    let verdicts =
        verdicts.into_iter().filter_map(|(label, verdict)| Some(format!(" {label}: {}", verdict?)));
    [printable(message)].into_iter().chain(verdicts).collect()
}

/// A line for the route and for each step, in columns: the kind, then the rest.
pub fn trace_rows(trace: &Trace) -> Vec<(String, String)> {
    let places: Vec<_> = trace.steps.iter().map(|step| place(&step.location)).collect();
    let width = places.iter().map(|place| place.chars().count()).max().unwrap_or_default().min(60);
    let route = trace.route.iter().map(|route| ("route".to_owned(), printable(route)));
    let steps = trace.steps.iter().zip(&places);
    let steps = steps.map(|(step, place)| {
        (step.kind.to_string(), format!("{place:width$}  {}", code(&step.code)))
    });
    route.chain(steps).collect()
}

pub fn code(code: &str) -> String {
    printable(&shortened(code.trim(), 200))
}

/// Such as `3 findings (1 high, 2 low)`. An incomplete scan says so in the same breath.
pub fn headline(report: &Report) -> String {
    let share = |severity| {
        let count = report.findings.iter().filter(|finding| finding.severity == severity).count();
        (count > 0).then(|| format!("{} {severity}", grouped(count as u64)))
    };
    let shares: Vec<_> = SEVERITIES.into_iter().filter_map(share).collect();
    let findings = match report.findings.len() {
        0 => "no findings".to_owned(),
        count => format!(
            "{} ({}){}",
            counted(count, "finding"),
            shares.join(", "),
            share_in_groups(report)
        ),
    };
    if report.is_complete() {
        capitalised(findings)
    } else {
        format!("Incomplete scan: {findings} so far")
    }
}

fn share_in_groups(report: &Report) -> String {
    let sizes: Vec<usize> = report.groups().iter().map(Vec::len).filter(|size| *size > 1).collect();
    match sizes.iter().sum::<usize>() {
        0 => String::new(),
        all if all == report.findings.len() => format!(" in {}", counted(sizes.len(), "group")),
        some => format!(", {} of them in {}", grouped(some as u64), counted(sizes.len(), "group")),
    }
}

/// Such as `11 findings in billing.py`. Nothing for a finding that stands alone.
pub fn group(members: &[&Candidate]) -> Option<String> {
    let shared = members[0].group.as_ref().filter(|_| members.len() > 1)?;
    Some(format!("{} {}", counted(members.len(), "finding"), printable(shared)))
}

/// What tells a further member of a group from the first: its own message, or else its code.
pub fn member(member: &Candidate, first: &Candidate) -> String {
    let own = message_with_verdict(member);
    if own == message_with_verdict(first) {
        format!("`{}`", code(&member.code).replace('`', "'"))
    } else {
        own
    }
}

pub fn aside(why: Aside) -> &'static str {
    match why {
        Aside::Info => "for information",
        Aside::Minor => "of lower severity",
        Aside::Hidden => "of lower confidence",
        Aside::Dropped => "dropped by Discovery",
        Aside::Dismissed => "dismissed",
        Aside::Duplicate => "with the same cause as a finding",
        Aside::Suppressed => "suppressed",
        Aside::Baseline => "in the baseline",
        Aside::Upgrade => "found in old code by an upgrade",
        Aside::Unchanged => "there before this change",
    }
}

/// What was and was not examined or shown, as a label and a sentence each.
pub fn facts(report: &Report) -> Vec<(&'static str, String)> {
    let coverage = &report.coverage;
    let total = Amount::total(coverage.analysed.values());
    let mut analysed =
        format!("{}, {}", counted(total.files, "file"), counted(total.lines, "line"));
    if total.files > 0 {
        let _ = write!(analysed, ": {}", files_by(&coverage.analysed, ToString::to_string));
    }
    let facts = [
        ("Not shown", not_shown(report)),
        ("Analysed", analysed),
        ("Left out", files_by(&coverage.left_out, |why| left_out(*why).to_owned())),
        ("Navigation only", files_by(&coverage.navigation_only, ToString::to_string)),
        ("Not analysed", files_by(&coverage.not_analysed, ToString::to_string)),
        ("Review", report.funnel.as_ref().map(narrowing).unwrap_or_default()),
        ("Model", report.funnel.as_ref().map(spending).unwrap_or_default()),
    ];
    facts.into_iter().filter(|(_, sentence)| !sentence.is_empty()).collect()
}

fn left_out(why: LeftOut) -> &'static str {
    match why {
        LeftOut::Test => "test",
        LeftOut::Vendored => "vendored",
        LeftOut::Generated => "generated",
        LeftOut::Minified => "minified",
        LeftOut::Excluded => "excluded",
    }
}

fn files_by<K>(amounts: &BTreeMap<K, Amount>, name: impl Fn(&K) -> String) -> String {
    let mut amounts: Vec<_> = amounts.iter().filter(|(_, amount)| amount.files > 0).collect();
    amounts.sort_by_key(|(_, amount)| std::cmp::Reverse(amount.files));
    let parts =
        amounts.iter().map(|(key, amount)| counted(amount.files, &format!("{} file", name(key))));
    parts.collect::<Vec<_>>().join(", ")
}

fn not_shown(report: &Report) -> String {
    let mut counts = BTreeMap::<Aside, u64>::new();
    report.set_aside.iter().for_each(|entry| *counts.entry(entry.why).or_default() += 1);
    let hint = |why| match why {
        Aside::Info => " (--min-severity info)",
        Aside::Minor => " (--min-severity low)",
        Aside::Hidden => " (--min-confidence low)",
        Aside::Upgrade => " (--no-baseline)",
        _ => "",
    };
    let parts = counts
        .into_iter()
        .map(|(why, count)| format!("{} {}{}", grouped(count), aside(why), hint(why)));
    parts.collect::<Vec<_>>().join(", ")
}

fn narrowing(funnel: &Funnel) -> String {
    let Funnel { candidates, kept, confirmed, dismissed, unreviewed, found_by_hunt, .. } = *funnel;
    let unreviewed =
        if unreviewed > 0 { format!(", {unreviewed} unreviewed") } else { String::new() };
    format!(
        "{}, {kept} kept, {confirmed} confirmed, {dismissed} dismissed{unreviewed}; {found_by_hunt} found by Hunt",
        counted(candidates, "candidate")
    )
}

fn spending(funnel: &Funnel) -> String {
    format!(
        "{}: {}, {}, {} tokens in, {} out{}",
        printable(&funnel.model),
        counted(funnel.calls, "call"),
        counted(funnel.cached_units, "cached unit"),
        grouped(funnel.input_tokens),
        grouped(funnel.output_tokens),
        funnel
            .cost
            .map_or(String::new(), |cost| format!(", ${cost:.*}", if cost < 0.1 { 4 } else { 2 })),
    )
}

pub fn gap(gap: &Gap) -> String {
    let place =
        gap.file.as_ref().map_or(String::new(), |file| file_and_line(file, gap.line) + ": ");
    printable(&(place + &gap.message))
}

pub fn dependency(result: &DependencyResult) -> String {
    let package = result.package.as_ref().map_or(String::new(), |package| format!(" in {package}"));
    let place = file_and_line(&result.file, result.line);
    printable(&format!(
        "{}{package} ({place}, by {}): {}",
        result.advisory, result.scanner, result.title
    ))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notice {
    Incomplete,
    Warning,
    Information,
}

/// Everything that a report says beside its findings, for formats that carry it as a list of
/// messages.
pub fn notices(report: &Report) -> Vec<(Notice, String)> {
    let incomplete =
        report.incomplete.iter().map(|cause| format!("Incomplete scan: {}", printable(cause)));
    let notes = report.notes.iter().map(|note| printable(note));
    let gaps = report.gaps.iter().map(|entry| format!("Gap: {}", gap(entry)));
    let facts = facts(report).into_iter().map(|(label, sentence)| format!("{label}: {sentence}"));
    let dependencies = (!report.dependencies.is_empty()).then(|| {
        format!(
            "Not included: {} about dependencies",
            counted(report.dependencies.len(), "imported result")
        )
    });
    let warnings = notes.chain(gaps).map(|text| (Notice::Warning, text));
    let information = facts.chain(dependencies).map(|text| (Notice::Information, text));
    incomplete.map(|text| (Notice::Incomplete, text)).chain(warnings).chain(information).collect()
}
