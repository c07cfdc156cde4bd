//! ERB templates, and the program into which each dialect of Ruby's gathers its code.

use lurcher_base::{Language, Span};
use lurcher_ir::{Expr, Module, Stmt};

use super::page::{Output, Page, printed};
use super::tags;
use crate::grammar;
use crate::lower::ruby::{self, View};
use crate::tree::Tree;

const DELIMITERS: &[tags::Delimiters] = &[
    ("<%%", "", true),
    ("<%#", "%>", false),
    ("<%==", "%>", true),
    ("<%=", "%>", true),
    ("<%-", "%>", false),
    ("<%", "%>", false),
];

/// Pieces of a template's text, with the words that make them a program.
#[derive(Default)]
pub struct Program {
    code: String,
    /// Where each piece starts in the code, and where it stands in the text.
    pieces: Vec<(u32, Span)>,
    view: View,
}

impl Program {
    pub fn piece(&mut self, text: &str, span: Span) {
        self.pieces.push((self.code.len() as u32, span));
        self.code += &text[span.range()];
    }

    pub fn glue(&mut self, words: &str) {
        self.code += words;
    }

    /// Says what becomes of the value of the statement that starts at a place.
    pub fn on_value(&mut self, at: u32, print: impl FnOnce(Expr) -> Vec<Stmt> + 'static) {
        self.view.prints.insert(at, Box::new(print));
    }

    pub fn print(&mut self, at: u32, marker: &'static str, output: Output, tag: Span) {
        self.on_value(at, move |value| vec![written(marker, output, value, tag)]);
    }

    pub fn finish(self, mut page: Page) -> Module {
        let Self { code, pieces, view } = self;
        let place = |at: u32| {
            let before = pieces[..pieces.partition_point(|piece| piece.0 <= at)].last();
            before.map_or(0, |(start, span)| span.end.min(span.start + (at - start)))
        };
        let grammar = grammar::for_language(Language::Ruby, false);
        match grammar.and_then(|grammar| Tree::parse_placed(grammar, page.text, &code, place)) {
            Some(tree) => {
                tree.skipped.iter().filter(|it| it.start < it.end).for_each(|&it| page.skip(it));
                page.out.extend(ruby::lower_into(tree.root(), &mut page.builder, view));
            }
            None => page.skip(Span::new(0, page.text.len())),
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
    Stmt::Eval(Expr::global("<erb>", span).field(name, span).apply(vec![text], span))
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
        program.piece(text, Span { end: tag.inner.start + code.len() as u32, ..tag.inner });
        program.glue(" ;\n");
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
