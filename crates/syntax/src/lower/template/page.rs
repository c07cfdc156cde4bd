//! Builds a template's module: its names, output, includes and forms.

use lurcher_base::{Language, Name, Span};
use lurcher_ir::{
    AggregateKind, Argument, Builder, CallStyle, Entry, Expr, ExprKind, Function, Item, Module,
    Stmt,
};

use super::blocks::Block;
use super::embedded;
use super::markup::{Element, Markup};
use super::tags::{self, Tag};
use super::views::Sharing;
use crate::lower::sugar::described;

/// An include is handed this many of the latest local variables.
const MAX_INCLUDED_LOCALS: usize = 32;
/// Parts of the names that frameworks give to a form's token, in lower case.
const TOKEN_WORDS: &[&str] = &["csrf", "xsrf", "_token", "verificationtoken", "hidden_tag"];

/// What the engine does to a value that it prints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Escaped,
    Raw,
    /// Escaped to suit the place where it lands.
    Contextual,
}

pub struct Page<'t> {
    pub text: &'t str,
    pub builder: Builder,
    pub markup: Markup,
    /// The statements of the innermost open block.
    pub out: Vec<Stmt>,
    pub blocks: Vec<Block>,
    /// Set when the text is not the file's own: everything in it then has this span.
    pub origin: Option<Span>,
    /// Gives a name that is not a variable, in place of the receiver.
    pub unbound: Option<Box<dyn Fn(Name, Span) -> Expr>>,
    pub sharing: Sharing,
    masked: String,
    locals: Vec<Name>,
    /// Runs first in the function.
    prologue: Vec<Stmt>,
}

impl<'t> Page<'t> {
    pub fn new(text: &'t str, builder: Builder) -> Self {
        Self {
            text,
            builder,
            markup: Markup::default(),
            out: Vec::new(),
            blocks: Vec::new(),
            origin: None,
            unbound: None,
            sharing: Sharing::default(),
            masked: String::new(),
            locals: Vec::new(),
            prologue: Vec::new(),
        }
    }

    /// Lowers the scripts of an HTML page, opens `render` and notes the forms.
    pub fn begin(text: &'t str, tags: &[Tag]) -> Self {
        let whole = Span::new(0, text.len());
        let mut page = Self::new(text, Builder::new(Language::Template, whole));
        page.masked = tags::mask(text, tags);
        page.markup = Markup::read(&page.masked, true);
        embedded::lower_scripts(&page.masked, &page.markup.scripts, &mut page.builder);
        page.begin_declared("render", whole, Span::default());
        page.forms();
        page
    }

    /// Opens a top-level function whose receiver holds the names that it uses.
    pub fn begin_declared(&mut self, name: &str, span: Span, name_span: Span) {
        let name = Name::from(name);
        let id = self.builder.begin_function(Function {
            name,
            span,
            name_span,
            is_public: true,
            ..Function::default()
        });
        self.builder.declare_receiver();
        self.builder.module.declarations.push((name, Item::Function(id)));
    }

    /// Closes any open blocks, and gives all the statements of the open function.
    pub fn take_body(&mut self) -> Vec<Stmt> {
        self.close_to(0);
        self.prologue.drain(..).chain(self.out.drain(..)).collect()
    }

    pub fn finish(mut self) -> Module {
        let body = self.take_body();
        self.builder.end_function(body);
        self.builder.module
    }

    pub fn source(&self, span: Span) -> &'t str {
        &self.text[span.range()]
    }

    /// Notes text that could not be lowered.
    pub fn skip(&mut self, span: Span) {
        self.builder.module.skipped.push(self.origin.unwrap_or(span));
    }

    pub fn name(&mut self, name: &str, span: Span) -> Expr {
        let name = Name::from(name);
        match &self.unbound {
            Some(unbound) if !self.builder.is_declared(name) => unbound(name, span),
            _ => self.builder.name(name, span),
        }
    }

    /// Declares a variable of the innermost block.
    pub fn local(&mut self, name: &str, span: Span) -> Expr {
        let var = self.builder.declare(name.into());
        self.locals.push(name.into());
        self.builder.var(var, span)
    }

    pub fn bind(&mut self, name: &str, value: Expr) {
        let place = self.local(name, value.span);
        self.out.push(Stmt::assign(place, value));
    }

    /// A variable that outlives its block. Until it is assigned it holds the context's value.
    pub fn lasting(&mut self, name: &str, span: Span) -> Expr {
        if !self.builder.is_declared(name.into()) {
            let initial = self.name(name, span);
            let var = self.builder.declare_in_function(name.into());
            self.locals.push(name.into());
            if !self.blocks.iter().any(Block::is_function) {
                self.prologue.push(Stmt::assign(self.builder.var(var, span), initial));
            }
        }
        self.name(name, span)
    }

    /// Assigns a variable that outlives its block.
    pub fn set(&mut self, name: &str, value: Expr) {
        let place = self.lasting(name, value.span);
        self.out.push(Stmt::assign(place, value));
    }

    /// Moves the last statement, which defines a function, to the start of the page.
    pub fn hoist_last(&mut self) {
        self.prologue.extend(self.out.pop());
    }

    /// Prints a value where a tag stands.
    pub fn print(&mut self, output: Output, value: Expr, tag: Span) {
        self.print_after(self.marker(tag), output, value, tag);
    }

    pub fn print_after(&mut self, marker: &str, output: Output, value: Expr, span: Span) {
        if !matches!(value.kind, ExprKind::Const(_)) {
            self.out.push(printed(marker, output, value, span));
        }
    }

    pub fn marker(&self, tag: Span) -> &'static str {
        self.markup.marker(&self.masked, tag.start)
    }

    /// Renders another template with this one's context, its variables, and more.
    pub fn include(&mut self, name: Expr, more: Vec<Entry>, span: Span) {
        let mut names: Vec<Name> =
            self.locals.iter().rev().take(MAX_INCLUDED_LOCALS).copied().collect();
        names.retain(|&name| self.builder.is_declared(name));
        names.sort_unstable();
        names.dedup();
        let pair =
            |name: Name| Entry::Pair(Expr::string(&name, span), self.builder.name(name, span));
        let entries = names.into_iter().map(pair).chain(more).collect();
        let context = extended(self.builder.this(span), entries);
        self.out.push(included(name, context, span));
    }

    fn forms(&mut self) {
        let forms: Vec<&Element> =
            self.markup.elements.iter().filter(|it| it.name == "form").collect();
        for (index, form) in forms.iter().enumerate() {
            if form.value(&self.masked, "method").trim().eq_ignore_ascii_case("post") {
                let end =
                    forms.get(index + 1).map_or(self.text.len(), |next| next.span.start as usize);
                let inside = self.text[form.span.start as usize..end].to_ascii_lowercase();
                let adds_token = ["th:action", "data-th-action"]
                    .iter()
                    .any(|it| form.attribute(self.text, it).is_some());
                let has_token = adds_token || TOKEN_WORDS.iter().any(|word| inside.contains(word));
                self.out.push(effect("form", vec![Expr::bool(has_token, form.span)], form.span));
            }
        }
    }
}

fn effect(name: &str, arguments: Vec<Expr>, span: Span) -> Stmt {
    Stmt::Eval(described("template", name, arguments, span))
}

pub fn printed(marker: &str, output: Output, value: Expr, span: Span) -> Stmt {
    let name = match output {
        Output::Escaped => "write",
        Output::Raw => "raw",
        Output::Contextual => "contextual",
    };
    effect(name, vec![Expr::concat(vec![Expr::string(marker, span), value], span)], span)
}

pub fn included(name: Expr, context: Expr, span: Span) -> Stmt {
    effect("include", vec![name, context], span)
}

/// A context with more entries.
pub fn extended(context: Expr, mut entries: Vec<Entry>) -> Expr {
    if entries.is_empty() {
        return context;
    }
    let span = context.span;
    entries.insert(0, Entry::Spread(context));
    Expr::aggregate(AggregateKind::Map, entries, span)
}

/// Calls a filter or a helper.
pub fn filter(name: &str, arguments: Vec<Argument>, span: Span) -> Expr {
    Expr::global("template", span).field("filter", span).field(name, span).call(
        arguments,
        CallStyle::Plain,
        span,
    )
}
