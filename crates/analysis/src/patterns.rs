//! Reads the regular expressions of scanned code, to learn what they admit.

use regex_syntax::hir::{Class, Hir, HirKind, Look, literal};

pub struct Parsed(Hir);

impl Parsed {
    /// Nothing for syntax that only backtracking engines have, such as look-around: it then proves nothing.
    pub fn new(source: &str) -> Option<Self> {
        let source = source.replace("\\Z", "\\z").replace("\\/", "/");
        regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(&source).ok().map(Self)
    }

    pub fn is_anchored_at_start(&self) -> bool {
        self.0.properties().look_set_prefix().contains(Look::Start)
    }

    pub fn is_anchored_at_end(&self) -> bool {
        self.0.properties().look_set_suffix().contains(Look::End)
    }

    /// Whether some match can hold the character.
    pub fn may_match(&self, c: char) -> bool {
        fn search(hir: &Hir, c: char) -> bool {
            admits(hir, c)
                || matches!(hir.kind(), HirKind::Literal(it) if it.0.contains(&(c as u8)))
                || hir.kind().subs().iter().any(|it| search(it, c))
        }
        search(&self.0, c)
    }

    /// Whether the character is a match wherever it stands.
    pub fn matches_alone(&self, c: char) -> bool {
        fn alone(hir: &Hir, c: char) -> bool {
            match hir.kind() {
                HirKind::Repetition(repetition) => repetition.min <= 1 && alone(&repetition.sub, c),
                HirKind::Capture(_) | HirKind::Alternation(_) => hir.kind().subs().iter().any(|it| alone(it, c)),
                _ => admits(hir, c),
            }
        }
        alone(&self.0, c)
    }

    /// The fixed texts that a match starts with; empty if it may start with anything.
    pub fn starts(&self) -> Vec<String> {
        let starts = literal::Extractor::new().extract(&self.0);
        starts
            .literals()
            .unwrap_or_default()
            .iter()
            .map(|it| String::from_utf8_lossy(it.as_bytes()).into_owned())
            .collect()
    }

    /// Whether an unbounded repetition repeats something that can itself be one run of any length, as in `(a+)+`.
    /// Overlapping alternatives, which are also slow, are not recognised.
    pub fn is_exponential(&self) -> bool {
        fn is_run(hir: &Hir) -> bool {
            match hir.kind() {
                HirKind::Repetition(repetition) => repetition.max.is_none() || is_run(&repetition.sub),
                HirKind::Capture(_) | HirKind::Alternation(_) => hir.kind().subs().iter().any(is_run),
                HirKind::Concat(parts) => {
                    let mut required = parts.iter().filter(|part| part.properties().minimum_len() != Some(0));
                    match (required.next(), required.next()) {
                        (Some(only), None) => is_run(only) || parts.iter().any(|part| swallows(part, only)),
                        (None, _) => parts.iter().any(is_run),
                        _ => false,
                    }
                }
                _ => false,
            }
        }
        fn search(hir: &Hir) -> bool {
            matches!(hir.kind(), HirKind::Repetition(it) if it.max.is_none() && is_run(&it.sub))
                || hir.kind().subs().iter().any(search)
        }
        search(&self.0)
    }
}

/// Whether a run can also take the character that ends it, as in `\w*[a-z]`.
fn swallows(run: &Hir, end: &Hir) -> bool {
    matches!(run.kind(), HirKind::Repetition(it) if it.max.is_none()
        && ('\0'..='\x7f').any(|c| admits(&it.sub, c) && admits(end, c)))
}

/// Whether this node by itself matches the one character.
fn admits(hir: &Hir, c: char) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => *literal.0 == [c as u8],
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().any(|range| (range.start()..=range.end()).contains(&(c as u8)))
        }
        HirKind::Class(Class::Unicode(class)) => class.iter().any(|range| (range.start()..=range.end()).contains(&c)),
        _ => false,
    }
}
