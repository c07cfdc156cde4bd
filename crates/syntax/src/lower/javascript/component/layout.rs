//! A component's parts, in a form that Vue and Svelte share. Code is given by its span.

use lurcher_base::{Language, Name, Span};

use crate::lower::template::markup::{Element, MAX_UNCLOSED, VOID_ELEMENTS, raw_text_end};
use crate::lower::template::tags::past;

/// Blocks nest no deeper than this. Real templates stay under 30.
const MAX_DEPTH: usize = 200;

#[derive(Default)]
pub struct Layout {
    pub scripts: Vec<Script>,
    pub parts: Vec<Part>,
    pub skipped: Vec<Span>,
}

pub struct Script {
    pub span: Span,
    pub language: Language,
    pub has_jsx: bool,
    /// It runs for each instance, and not once for the module.
    pub is_instance: bool,
    /// The file that `src` names.
    pub source: Option<Span>,
}

pub enum Part {
    Block(Head, Vec<Part>),
    /// An expression whose value is shown as text, or not at all.
    Evaluated(Span),
    /// An expression whose value is shown as HTML, in the attribute or tag that says so.
    Html {
        value: Span,
        whole: Span,
    },
    /// A function to call or statements to run, when something happens.
    Handler(Span),
    /// Svelte's `use:`, which calls a function with the element and a value.
    Action {
        function: Span,
        value: Option<Span>,
        whole: Span,
    },
    /// A statement that declares names for the rest of its block.
    Declaration(Span),
    Element {
        tag: Tag,
        attributes: Vec<Attribute>,
        whole: Span,
    },
}

pub enum Head {
    If(Span),
    ElseIf(Span),
    Else,
    /// The names are written as a function's parameters: the item, then its key.
    Each {
        names: Span,
        over: Span,
    },
    /// Binds names, written in the same way, to a value or to unknown ones.
    With {
        names: Span,
        value: Option<Span>,
    },
    /// Svelte's snippet, by its name and parameters.
    Function(Span),
}

#[derive(Clone, Copy)]
pub enum Tag {
    /// An element or a component, by its name.
    Named(Span),
    /// An expression that gives the component.
    Chosen(Span),
}

pub struct Attribute {
    /// Nothing for an object that is spread.
    pub name: Option<Name>,
    /// Empty for an attribute that is simply there.
    pub value: Vec<Piece>,
    pub whole: Span,
}

#[derive(Clone, Copy)]
pub enum Piece {
    Text(Span),
    Code(Span),
}

/// Nests parts as tags open and close blocks, whether or not they balance.
pub struct Reader<'t> {
    pub text: &'t str,
    pub at: usize,
    /// The open elements, each with the number of blocks outside it if it opened any.
    pub elements: Vec<(Name, Option<usize>)>,
    layout: Layout,
    /// The open blocks, each with the parts before it.
    blocks: Vec<(Head, Vec<Part>)>,
}

impl<'t> Reader<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, at: 0, elements: Vec::new(), layout: Layout::default(), blocks: Vec::new() }
    }

    pub fn finish(mut self) -> Layout {
        self.close_to(0);
        self.layout
    }

    /// Passes the next `<` or `{` outside comments, and gives its offset.
    pub fn next_opener(&mut self) -> Option<usize> {
        loop {
            let start = self.at + memchr::memchr2(b'<', b'{', &self.text.as_bytes()[self.at..])?;
            if self.depth() >= MAX_DEPTH {
                self.skip(Span::new(start, self.text.len()));
                return None;
            }
            self.at = start + 1;
            if !self.text[start..].starts_with("<!--") {
                return Some(start);
            }
            self.at = past(self.text, start, "-->");
        }
    }

    pub fn source(&self, span: Span) -> &'t str {
        &self.text[span.range()]
    }

    pub fn trimmed(&self, span: Span) -> Span {
        let code = self.source(span);
        let start = span.end as usize - code.trim_start().len();
        Span::new(start, start + code.trim().len())
    }

    pub fn skip(&mut self, span: Span) {
        self.layout.skipped.push(span);
    }

    pub fn add(&mut self, part: Part) {
        self.layout.parts.push(part);
    }

    pub fn depth(&self) -> usize {
        self.blocks.len()
    }

    /// One element may open many, so the limit on depth is kept here too.
    pub fn open(&mut self, head: Head) {
        if self.depth() < MAX_DEPTH {
            self.blocks.push((head, std::mem::take(&mut self.layout.parts)));
        }
    }

    pub fn close_to(&mut self, depth: usize) {
        for (head, outer) in self.blocks.split_off(depth.min(self.depth())).into_iter().rev() {
            let parts = std::mem::replace(&mut self.layout.parts, outer);
            self.add(Part::Block(head, parts));
        }
    }

    /// Goes into an element, which has opened the blocks past `depth`.
    pub fn enter(&mut self, element: &Element, depth: usize) {
        // `<Link>` is a component, and has an end tag.
        let name = self.source(name_span(element));
        if element.closes_itself || VOID_ELEMENTS.contains(&name) {
            self.close_to(depth);
        } else {
            self.elements.push((element.name, Some(depth).filter(|&it| it < self.depth())));
        }
    }

    pub fn leave(&mut self, end_tag: &Element) {
        let mut innermost = self.elements.iter().rev().take(MAX_UNCLOSED);
        if let Some(inside) = innermost.position(|(name, _)| *name == end_tag.name) {
            let left = self.elements.split_off(self.elements.len() - 1 - inside);
            left.iter().find_map(|(_, depth)| *depth).into_iter().for_each(|it| self.close_to(it));
        }
    }

    /// Passes the content of an element that holds no others.
    pub fn raw_text(&mut self, element: &Element) -> Span {
        let start = self.at;
        if !element.closes_itself {
            self.at = raw_text_end(self.text, start, &element.name);
        }
        Span::new(start, self.at)
    }

    pub fn script(&mut self, element: &Element, is_instance: bool) {
        let span = self.raw_text(element);
        let (language, has_jsx) = match element.value(self.text, "lang") {
            "ts" | "typescript" => (Language::TypeScript, false),
            "tsx" => (Language::TypeScript, true),
            "" if element.value(self.text, "type").ends_with("typescript") => {
                (Language::TypeScript, false)
            }
            "" | "js" | "jsx" | "javascript" | "babel" => (Language::JavaScript, true),
            _ => return self.skip(span),
        };
        let source = element.attribute(self.text, "src");
        self.layout.scripts.push(Script { span, language, has_jsx, is_instance, source });
    }
}

/// A start tag's name, in the letter case in which it is written.
pub fn name_span(element: &Element) -> Span {
    let start = element.span.start as usize + 1;
    Span::new(start, start + element.name.len())
}

/// An attribute from its name to its closing quote.
pub fn whole_attribute(
    element: &Element,
    attribute: &crate::lower::template::markup::Attribute,
) -> Span {
    let end = element.span.end.min(attribute.value.end + u32::from(attribute.is_quoted));
    Span { start: attribute.name.start, end }
}

/// A span less its first bytes.
pub fn after(span: Span, length: usize) -> Span {
    Span { start: span.start + length as u32, ..span }
}

/// The first bytes of a span.
pub fn first(span: Span, length: usize) -> Span {
    Span { end: span.start + length as u32, ..span }
}
