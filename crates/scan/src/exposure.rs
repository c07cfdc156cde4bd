//! Notes what a person who dismisses a finding may be relying on: its sources, and the guards on the way from each.
//!
//! The engine reported the finding in spite of these guards, so it does not understand them, and they are told by
//! their look alone. To take too much for a guard reopens a finding needlessly; to take too little hides one.

use std::collections::{HashMap, HashSet};

use lurcher_base::{Candidate, FileId, GuardKind, Location, Origin, Route, SourceFile, Span, StepKind};
use lurcher_findings::{Exposure, SECRET_RULE, Way, normalise};
use lurcher_ir::{Expr, ExprKind, FuncId, Module, Node, Operator, Stmt, walk};

use crate::Parsed;
use crate::sighting::Masked;

/// Parts of the names that checks and sanitizers have.
const CHECKING_WORDS: [&str; 20] = [
    "admin", "allow", "assert", "auth", "check", "clean", "ensure", "escape", "guard", "owner", "permi", "quote",
    "replace", "require", "role", "safe", "sanit", "strip", "valid", "verif",
];

const LONGEST_GUARD: usize = 600;

/// A condition, or the callee of a call.
struct Check<'a> {
    span: Span,
    /// With `_` for each local variable, so that renaming one changes nothing.
    shape: String,
    variables: Vec<&'a str>,
    is_condition: bool,
    has_checking_name: bool,
}

pub(crate) struct Exposures<'a> {
    parsed: &'a Parsed,
    masked: &'a Masked<'a>,
    routes: &'a [Route],
    checks: HashMap<(FileId, FuncId), Vec<Check<'a>>>,
}

impl<'a> Exposures<'a> {
    pub fn new(parsed: &'a Parsed, masked: &'a Masked<'a>, routes: &'a [Route]) -> Self {
        Self { parsed, masked, routes, checks: HashMap::new() }
    }

    pub fn of(&mut self, candidate: &Candidate) -> Exposure {
        let at = &candidate.location;
        if candidate.rule == SECRET_RULE {
            return Exposure { ways: Vec::new(), checksum: self.checksum(at) };
        }
        // A model's trace changes with its wording, so only the function that it blames counts.
        if candidate.origin == Origin::Hunt || candidate.traces.is_empty() {
            let is_its_own = |route: &&Route| route.file == at.file && route.handler == candidate.symbol;
            let mut guards = route_guards(self.routes.iter().filter(is_its_own));
            guards.extend(self.guards(&[(StepKind::Sink, at)], candidate.origin == Origin::Hunt));
            return Exposure { ways: vec![Way { guards, ..Way::default() }], checksum: None };
        }
        // Whether a record is the caller's can be checked after it is fetched.
        let is_about_access =
            matches!(candidate.rule.as_str(), "idor" | "missing-authentication" | "missing-role-check");
        let ways = candidate.traces.iter().map(|trace| {
            let is_its_own = |route: &&Route| {
                let label = trace.route.as_deref().and_then(|label| label.split_once(' '));
                label == Some((&route.method, &route.path))
            };
            let mut guards = route_guards(self.routes.iter().filter(is_its_own));
            let steps = trace.steps.iter().filter(|step| step.kind != StepKind::Evidence);
            guards.extend(self.guards(&steps.map(|it| (it.kind, &it.location)).collect::<Vec<_>>(), is_about_access));
            Way { guards, ..Way::of(trace) }
        });
        Exposure { ways: ways.collect(), checksum: None }
    }

    fn checksum(&self, at: &Location) -> Option<u8> {
        let file = self.parsed.snapshot().get(&at.file)?;
        let secret = Span { start: offset(file, at.line, at.column), end: offset(file, at.end_line, at.end_column) };
        Some(blake3::hash(normalise(file.slice(secret)).as_bytes()).as_bytes()[0])
    }

    /// In the functions of some steps. Unless `is_whole`, only those before a step that look as if they concern it.
    fn guards(&mut self, steps: &[(StepKind, &Location)], is_whole: bool) -> Vec<String> {
        let mut by_function: HashMap<(FileId, FuncId), Vec<(StepKind, Span)>> = HashMap::new();
        for (kind, at) in steps {
            let Some((id, module, file)) = self.module(&at.file) else { continue };
            let span = Span { start: offset(file, at.line, at.column), end: offset(file, at.end_line, at.end_column) };
            by_function.entry((id, module.function_at(span))).or_default().push((*kind, span));
        }
        let mut guards = Vec::new();
        for ((id, function), steps) in by_function {
            let path = &self.parsed.snapshot()[id].path;
            let (Some((_, module, _)), Some(file)) = (self.module(path), self.masked.file(path)) else { continue };
            let lines = steps.iter().map(|(_, it)| file.line_span(file.line_of(it.start)).to(*it));
            let words = lines.flat_map(|line| file.slice(line).split(|it: char| !it.is_alphanumeric() && it != '_'));
            let (words, end): (HashSet<&str>, _) = (words.collect(), steps.iter().map(|(_, span)| span.end).max());
            let is_guard = |check: &&Check| {
                let is_assumed = steps.iter().any(|(kind, it)| *kind == StepKind::Assumed && it.contains(check.span));
                let is_about_it = is_whole || check.variables.iter().any(|name| words.contains(name));
                (is_whole || Some(check.span.start) < end)
                    && (is_assumed || check.has_checking_name || (check.is_condition && is_about_it))
            };
            let checks = self.checks.entry((id, function)).or_insert_with(|| checks_in(module, function, file));
            guards.extend(checks.iter().filter(is_guard).map(|check| check.shape.clone()));
        }
        guards.sort();
        guards
    }

    fn module(&self, path: &str) -> Option<(FileId, &'a Module, &'a SourceFile)> {
        let snapshot = self.parsed.snapshot();
        let id = snapshot.find(path)?;
        Some((id, self.parsed.modules[id.index()].as_deref()?, &snapshot[id]))
    }
}

fn route_guards<'a>(routes: impl Iterator<Item = &'a Route>) -> Vec<String> {
    let guards = routes.flat_map(|route| &route.guards).filter(|guard| guard.kind != GuardKind::Public);
    let mut names: Vec<_> = guards.map(|guard| guard.name.clone()).collect();
    names.sort();
    names.dedup();
    names
}

fn offset(file: &SourceFile, line: u32, column: u32) -> u32 {
    let (span, mut units) = (file.line_span(line), 1);
    let before = file.slice(span).chars().take_while(|character| {
        units += character.len_utf16() as u32;
        units <= column
    });
    span.start + before.map(char::len_utf8).sum::<usize>() as u32
}

fn checks_in<'a>(module: &Module, function: FuncId, masked: &'a SourceFile) -> Vec<Check<'a>> {
    let mut checks = Vec::new();
    walk(&module[function].body, &mut |node| match node {
        Node::Stmt(Stmt::If { condition, .. }) => checks.push(Check::of(condition, masked)),
        Node::Expr(Expr { kind: ExprKind::Op(Operator::Choose, parts), .. }) => {
            checks.extend(parts.first().map(|condition| Check::of(condition, masked)));
        }
        Node::Expr(Expr { kind: ExprKind::Call(call), span }) => {
            if let ExprKind::Field(_, name) | ExprKind::Free(name, _) = &call.callee.kind {
                let (shape, has_checking_name) = (format!("{name}()"), is_checking(name));
                checks.push(Check {
                    span: *span,
                    shape,
                    variables: Vec::new(),
                    is_condition: false,
                    has_checking_name,
                });
            }
        }
        _ => {}
    });
    checks
}

fn is_checking(code: &str) -> bool {
    let code = code.to_lowercase();
    CHECKING_WORDS.iter().any(|word| code.contains(word))
}

impl<'a> Check<'a> {
    fn of(condition: &Expr, masked: &'a SourceFile) -> Self {
        let mut spans = Vec::new();
        find_variables(Node::Expr(condition), &mut spans);
        // A temporary has the span of all that it holds.
        let is_name = |text: &str| !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || "_$".contains(it));
        spans.retain(|span| condition.span.contains(*span) && is_name(masked.slice(*span)));
        spans.sort();
        spans.dedup();
        let (mut shape, mut start) = (String::new(), condition.span.start);
        for span in &spans {
            shape.extend([masked.slice(Span { start, end: span.start }), "_"]);
            start = span.end;
        }
        shape.push_str(masked.slice(Span { start, end: condition.span.end }));
        Self {
            span: condition.span,
            has_checking_name: is_checking(&shape),
            shape: shape.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(LONGEST_GUARD).collect(),
            variables: spans.into_iter().map(|span| masked.slice(span)).collect(),
            is_condition: true,
        }
    }
}

fn find_variables(node: Node, spans: &mut Vec<Span>) {
    if let Node::Expr(Expr { kind: ExprKind::Var(_), span }) = node {
        spans.push(*span);
    }
    node.each_child(&mut |child| find_variables(child, spans));
}
