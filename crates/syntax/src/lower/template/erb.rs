//! ERB templates, and the program into which each dialect of Ruby's gathers its code.

use lurcher_base::{Language, Span};
use lurcher_ir::{Expr, Module, Stmt};

use super::page::{Output, Page, printed};
use super::stitched::Stitched;
use super::tags;
use crate::lower::ruby::{self, View};
use crate::lower::sugar::described;

const DELIMITERS: &[tags::Delimiters] = &[
    ("<%%", "", true),
    ("<%#", "%>", false),
    ("<%==", "%>", true),
    ("<%=", "%>", true),
    ("<%-", "%>", false),
    ("<%", "%>", false),
];

/// A template's code, and what becomes of the values that it prints.
#[derive(Default)]
pub struct Program {
    pub code: Stitched,
    view: View,
}

impl Program {
    /// Says what becomes of the value of the statement that starts at a place.
    pub fn on_value(&mut self, at: u32, print: impl FnOnce(Expr) -> Vec<Stmt> + 'static) {
        self.view.prints.insert(at, Box::new(print));
    }

    pub fn print(&mut self, at: u32, marker: &'static str, output: Output, tag: Span) {
        self.on_value(at, move |value| vec![written(marker, output, value, tag)]);
    }

    pub fn finish(self, mut page: Page) -> Module {
        if let Some(tree) = self.code.parse(Language::Ruby, page.text, &mut page.builder) {
            page.out.extend(ruby::lower_into(tree.root(), &mut page.builder, self.view));
        }
        page.finish()
    }
}

/// Prints a value. The start of a link has a sink of its own, which heeds a model's validations.
pub fn written(marker: &str, output: Output, value: Expr, span: Span) -> Stmt {
    match output {
        Output::Escaped if marker.starts_with("<a href=") && marker.len() == "<a href='".len() => {
            effect("link", marker, value, span)
        }
        _ => printed(marker, output, value, span),
    }
}

fn effect(name: &str, marker: &str, value: Expr, span: Span) -> Stmt {
    let text = Expr::concat(vec![Expr::string(marker, span), value], span);
    Stmt::Eval(described("<erb>", name, vec![text], span))
}

pub fn lower(path: &str, text: &str) -> Module {
    let path = path.to_ascii_lowercase();
    let format = path
        .rsplit('/')
        .next()
        .and_then(|name| name.split('.').rev().nth(1).filter(|_| name.matches('.').count() > 1));
    let is_html = format.is_none_or(|it| it.starts_with("html") || it == "turbo_stream");
    // With no format in its name, a template may as well be a letter or a file of settings.
    let is_html = is_html
        && (format.is_some()
            || text.contains("</")
            || path.contains("views/") && !path.contains("mail"));
    // Rails escapes what it prints. ERB by itself does not.
    let is_of_rails = format.is_some() || path.contains("app/");
    let tags = tags::find(text, DELIMITERS);
    let (page, mut program) = (Page::begin(text, &tags), Program::default());
    for tag in tags.into_iter().filter(|tag| !matches!(tag.opener, "<%%" | "<%#")) {
        let tag = tag.trimmed(text, &[]);
        let code = page.source(tag.inner).trim_end_matches('-');
        program.code.copy(text, Span { end: tag.inner.start + code.len() as u32, ..tag.inner });
        program.code.add(" ;\n");
        let (at, marker, span) = (tag.inner.start, page.marker(tag.span), tag.span);
        match tag.opener {
            _ if !tag.prints || !is_html => {}
            "<%==" if is_of_rails => program.print(at, marker, Output::Raw, span),
            "<%=" if is_of_rails => program.print(at, marker, Output::Escaped, span),
            opener => program.on_value(at, move |value| {
                let name = if opener == "<%=" { "print" } else { "print_inverted" };
                vec![effect(name, marker, value, span)]
            }),
        }
    }
    program.finish(page)
}
