//! Blade templates. Each is compiled to PHP, as Laravel does, and that is parsed with the
//! template's own spans.

use lurcher_base::{Language, SourceFile, Span};
use lurcher_ir::{Builder, Module};

use super::output::{Output, code_tag};
use crate::lower::template::stitched::Stitched;
use crate::lower::template::tags::{Tag, closer_in_code};

/// The directives that open a branch, and what stands around their arguments to make its condition.
const BRANCHES: &[(&str, &str, &str)] = &[
    ("if", "(", ")"),
    ("unless", "(!(", "))"),
    ("isset", "(null!==(", "))"),
    ("empty", "(!(", "))"),
];
/// Those whose condition is the framework's to decide.
const OTHER_BRANCHES: &[&str] = &[
    "auth",
    "guest",
    "can",
    "cannot",
    "canany",
    "env",
    "production",
    "error",
    "session",
    "hasSection",
    "sectionMissing",
];
/// Those that render another view, with the position of its name.
const INCLUDES: &[(&str, usize)] = &[
    ("include", 0),
    ("includeIf", 0),
    ("includeFirst", 0),
    ("extends", 0),
    ("component", 0),
    ("includeWhen", 1),
    ("includeUnless", 1),
];

pub fn is_blade(file: &SourceFile) -> bool {
    file.path.to_ascii_lowercase().ends_with(".blade.php")
}

pub fn lower_blade(file: &SourceFile) -> Module {
    let (text, whole) = (&*file.text, Span::new(0, file.text.len()));
    let mut compiler = Compiler { text, ..Compiler::default() };
    compiler.compile();
    let mut builder = Builder::new(Language::Php, whole);
    match compiler.code.parse(Language::Php, text, &mut builder) {
        Some(tree) => {
            super::lower_with(tree.root(), builder, Output::new(text, compiler.tags, true))
        }
        None => builder.finish(Vec::new()),
    }
}

#[derive(Default)]
struct Compiler<'t> {
    text: &'t str,
    code: Stitched,
    tags: Vec<Tag>,
    /// The directives whose blocks are open.
    open: Vec<&'t str>,
    /// What has been sought in vain. Seeking it again would take quadratic time.
    missing: Vec<&'static str>,
}

impl<'t> Compiler<'t> {
    fn compile(&mut self) {
        self.code.add("<?php ");
        let mut at = 0;
        while let Some(start) = self.text[at..].find(['@', '{', '<']).map(|it| at + it) {
            at = self.construct(start).unwrap_or(start + 1);
        }
        self.code.add(&"}".repeat(self.open.len()));
    }

    /// Compiles what starts at an offset, and says where it ends.
    fn construct(&mut self, start: usize) -> Option<usize> {
        let rest = &self.text[start..];
        let tag = if rest.starts_with("{{--") {
            self.enclosed(start, "{{--", "--}}")?
        } else if rest.starts_with("@{{") || rest.starts_with("@@") {
            return Some(start + 2);
        } else if rest.starts_with("{{") || rest.starts_with("{!!") {
            let (opener, closer) = [("{{{", "}}}"), ("{{", "}}"), ("{!!", "!!}")]
                .into_iter()
                .find(|it| rest.starts_with(it.0))?;
            let tag = Tag { prints: true, ..self.enclosed(start, opener, closer)? };
            self.print(tag.inner);
            tag
        } else if rest.starts_with("<?php") || rest.starts_with("<?=") {
            let tag = code_tag(self.text, start, rest.find("?>").map(|it| start + it));
            self.copy("", tag.inner, "\n;");
            tag
        } else if rest.starts_with('@') && !self.text[..start].ends_with(char::is_alphanumeric) {
            self.directive(start)?
        } else {
            return None;
        };
        self.tags.push(tag);
        Some(tag.span.end as usize)
    }

    fn enclosed(
        &mut self,
        start: usize,
        opener: &'static str,
        closer: &'static str,
    ) -> Option<Tag> {
        let from = start + opener.len();
        let length = (!self.missing.contains(&closer)).then(|| self.text[from..].find(closer))?;
        self.missing.extend(length.is_none().then_some(closer));
        let inner = Span::new(from, from + length?);
        Some(Tag {
            opener,
            span: Span::new(start, inner.end as usize + closer.len()),
            inner,
            prints: false,
        })
    }

    fn copy(&mut self, before: &str, piece: Span, after: &str) {
        self.code.copy_between(before, self.text, piece, after);
    }

    fn print(&mut self, value: Span) {
        if !self.text[value.range()].trim().is_empty() {
            self.copy("echo ", value, "\n;");
        }
    }

    fn directive(&mut self, start: usize) -> Option<Tag> {
        let rest = &self.text[start + 1..];
        let name = &rest[..rest.find(|it: char| !it.is_ascii_alphanumeric()).unwrap_or(rest.len())];
        let after_name = start + 1 + name.len();
        let list = self.text[after_name..].trim_start_matches([' ', '\t']).strip_prefix('(');
        let arguments = list.filter(|_| !self.missing.contains(&")")).and_then(|list| {
            let (from, length) =
                (self.text.len() - list.len(), closer_in_code(list, b')', Some(b'\\')));
            self.missing.extend((length.is_none() && name.starts_with("if")).then_some(")"));
            Some(Span::new(from, from + length?))
        });
        match (name, arguments) {
            ("verbatim", _) => return self.enclosed(start, "@verbatim", "@endverbatim"),
            ("php", None) => {
                let tag = self.enclosed(start, "@php", "@endphp")?;
                self.copy("", tag.inner, "\n;");
                return Some(tag);
            }
            (_, Some(arguments)) => self.with_arguments(name, arguments)?,
            (_, None) => self.bare(name)?,
        }
        let inner = arguments.unwrap_or(Span::new(after_name, after_name));
        let span = Span::new(start, inner.end as usize + usize::from(arguments.is_some()));
        Some(Tag {
            opener: "@",
            span,
            inner,
            prints: matches!(name, "json" | "js" | "yield" | "lang"),
        })
    }

    /// Nothing for a word that is no directive, such as `@media` in a style sheet.
    fn with_arguments(&mut self, name: &'t str, arguments: Span) -> Option<()> {
        if let Some((_, before, after)) = BRANCHES.iter().find(|it| it.0 == name) {
            // `isset` may be given several variables, so they are made one value.
            let (open, close) = if name == "isset" { ("[", "][0]") } else { ("", "") };
            self.copy(&format!("if{before}{open}"), arguments, &format!("{close}{after}{{"));
            self.open.push(name);
        } else if let Some((_, position)) = INCLUDES.iter().find(|it| it.0 == name) {
            let mut from = arguments.start;
            if *position > 0 {
                from +=
                    closer_in_code(&self.text[arguments.range()], b',', Some(b'\\'))? as u32 + 1;
            }
            self.copy("include [", Span { start: from, ..arguments }, "];");
        } else {
            match name {
                "foreach" | "forelse" | "for" | "while" | "switch" => {
                    let keyword = if name == "forelse" { "foreach" } else { name };
                    self.copy(&format!("{keyword}("), arguments, "){");
                    self.open.push(name);
                }
                "elseif" if self.is_in_branch() => self.copy("}elseif(", arguments, "){"),
                "case" if self.open.last() == Some(&"switch") => self.copy("case ", arguments, ":"),
                "break" | "continue" => self.copy("if(", arguments, &format!("){name};")),
                "php" => self.copy("", arguments, ";"),
                "json" | "js" | "yield" | "lang" | "section" => {}
                _ => return self.bare(name),
            }
        }
        Some(())
    }

    /// A condition that the framework decides is written as `0.5`, since a fraction is lowered to an
    /// unknown number.
    fn bare(&mut self, name: &'t str) -> Option<()> {
        let innermost = self.open.last().copied().unwrap_or_default();
        let code = match name {
            _ if OTHER_BRANCHES.contains(&name) => {
                self.open.push(name);
                "if(0.5){"
            }
            _ if name.starts_with("else") && self.is_in_branch() => {
                // A directive of the project's own may have opened the branch that this belongs to.
                "}elseif(0.5){"
            }
            "empty" if innermost == "forelse" => "}{",
            "default" if innermost == "switch" => "default:",
            "break" => "break;",
            "continue" => "continue;",
            _ if name.strip_prefix("end") == Some(innermost) && !innermost.is_empty()
                || name == "endif" && self.is_in_branch() =>
            {
                self.open.pop();
                "}"
            }
            _ if name.starts_with("end") || name == "csrf" => "",
            _ => return None,
        };
        self.code.add(code);
        Some(())
    }

    fn is_in_branch(&self) -> bool {
        self.open.last().is_some_and(|name| {
            OTHER_BRANCHES.contains(name) || BRANCHES.iter().any(|it| it.0 == *name)
        })
    }
}
