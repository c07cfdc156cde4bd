//! Reads the elements of HTML or XML, however broken, and says where in a page an offset lies.

use lurcher_base::{Name, Span};

use super::tags::{PRINTED, past};

/// How far up an end tag looks for its element. It bounds the work on a page of unclosed tags.
pub const MAX_UNCLOSED: usize = 256;
/// The elements that have no end tag.
pub const VOID_ELEMENTS: &[&str] = &[
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source",
    "track", "wbr",
];
/// The name given to a comment.
pub const COMMENT: &str = "!";

/// A start tag, an end tag or a comment.
pub struct Element {
    /// In lower case.
    pub name: Name,
    pub span: Span,
    pub is_end: bool,
    pub closes_itself: bool,
    pub attributes: Vec<Attribute>,
    /// Where its end tag ends, or else its own end.
    pub closed_at: u32,
}

#[derive(Clone, Copy)]
pub struct Attribute {
    pub name: Span,
    /// Without its quotes.
    pub value: Span,
    pub is_quoted: bool,
}

pub struct Script {
    pub span: Span,
    /// False for data, such as JSON.
    pub is_code: bool,
    strings: Vec<Span>,
}

#[derive(Default)]
pub struct Markup {
    pub elements: Vec<Element>,
    pub scripts: Vec<Script>,
}

impl Element {
    /// Reads the tag at a `<`. One that is never closed runs to the end of the text.
    pub fn at(text: &str, start: usize) -> Option<Self> {
        Self::with_code(text, start, |_| 1)
    }

    /// The same where a `{` starts code, which may hold anything. `code_length` measures it.
    pub fn with_code(text: &str, start: usize, code_length: fn(&str) -> usize) -> Option<Self> {
        let bytes = text.as_bytes();
        let until = |mut at: usize, stops: &dyn Fn(u8) -> bool| {
            while let Some(&byte) = bytes.get(at).filter(|&&byte| !stops(byte)) {
                at += if byte == b'{' { code_length(&text[at..]) } else { 1 };
            }
            at
        };
        let past_space = |from| until(from, &|byte| !byte.is_ascii_whitespace());
        let ends_name = |byte: u8| byte.is_ascii_whitespace() || matches!(byte, b'>' | b'/' | b'=');
        let is_end = bytes.get(start + 1) == Some(&b'/');
        let name_start = start + 1 + usize::from(is_end);
        bytes.get(name_start).filter(|byte| byte.is_ascii_alphabetic())?;
        let mut at = until(name_start, &ends_name);
        let name = Name::from(&text[name_start..at].to_ascii_lowercase());
        let mut attributes = Vec::new();
        loop {
            at = until(at, &|byte| byte == b'>' || !ends_name(byte));
            if bytes.get(at).is_none_or(|&byte| byte == b'>') {
                break;
            }
            let name = Span::new(at, until(at, &ends_name));
            at = past_space(name.end as usize);
            let mut attribute =
                Attribute { name, value: Span { start: name.end, ..name }, is_quoted: false };
            if bytes.get(at) == Some(&b'=') {
                at = past_space(at + 1);
                if let Some(&quote @ (b'"' | b'\'')) = bytes.get(at) {
                    (attribute.value, attribute.is_quoted) =
                        (Span::new(at + 1, until(at + 1, &|it| it == quote)), true);
                } else {
                    attribute.value = Span::new(
                        at,
                        until(at, &|byte| byte.is_ascii_whitespace() || byte == b'>'),
                    );
                }
                at = bytes
                    .len()
                    .min(attribute.value.end as usize + usize::from(attribute.is_quoted));
            }
            attributes.push(attribute);
        }
        let span = Span::new(start, bytes.len().min(at + 1));
        Some(Self {
            name,
            span,
            is_end,
            closes_itself: bytes[at - 1] == b'/',
            attributes,
            closed_at: span.end,
        })
    }

    pub fn attribute(&self, text: &str, name: &str) -> Option<Span> {
        self.attributes
            .iter()
            .find(|it| text[it.name.range()].eq_ignore_ascii_case(name))
            .map(|it| it.value)
    }

    /// An attribute's text; empty if there is none.
    pub fn value<'t>(&self, text: &'t str, name: &str) -> &'t str {
        self.attribute(text, name).map_or("", |value| &text[value.range()])
    }
}

impl Markup {
    /// In HTML, unlike XML, a `<script>` holds no elements.
    pub fn read(text: &str, is_html: bool) -> Self {
        let (mut markup, mut open, mut at) = (Self::default(), Vec::new(), 0);
        while let Some(offset) = memchr::memchr(b'<', &text.as_bytes()[at..]) {
            let start = at + offset;
            at = start + 1;
            if text[start..].starts_with("<!--") {
                at = past(text, start, "-->");
                let (name, span, attributes) = (COMMENT.into(), Span::new(start, at), Vec::new());
                markup.elements.push(Element {
                    name,
                    span,
                    is_end: false,
                    closes_itself: true,
                    attributes,
                    closed_at: span.end,
                });
            } else if text[start..].starts_with("<![CDATA[") {
                at = past(text, start, "]]>");
            } else if let Some(element) = Element::at(text, start) {
                at = element.span.end as usize;
                if let Some(script) = is_html.then(|| Script::after(&element, text)).flatten() {
                    at = script.span.end as usize;
                    markup.scripts.push(script);
                }
                markup.add(element, &mut open);
            }
        }
        markup
    }

    fn add(&mut self, element: Element, open: &mut Vec<usize>) {
        if element.is_end {
            let mut innermost = open.iter().enumerate().rev().take(MAX_UNCLOSED);
            if let Some((depth, &start)) =
                innermost.find(|&(_, &index)| self.elements[index].name == element.name)
            {
                self.elements[start].closed_at = element.span.end;
                open.truncate(depth);
            }
        } else if !element.closes_itself {
            open.push(self.elements.len());
        }
        self.elements.push(element);
    }

    /// The shortest HTML that leaves a browser in the state that it is in at an offset of the
    /// masked text.
    pub fn marker(&self, masked: &str, at: u32) -> &'static str {
        if let Some(script) = holder(&self.scripts, |it| it.span, at) {
            return match holder(&script.strings, |&it| it, at)
                .map(|string| masked.as_bytes()[string.start as usize])
            {
                Some(b'\'') => "<script>'",
                Some(b'`') => "<script>`",
                Some(_) => "<script>\"",
                None => "<script>",
            };
        }
        let Some(element) =
            holder(&self.elements, |it| it.span, at).filter(|it| it.name != COMMENT)
        else {
            return "";
        };
        let Some(attribute) =
            holder(&element.attributes, |it| it.value, at).filter(|it| it.is_quoted)
        else {
            return "<a x=";
        };
        let before = &masked.as_bytes()[attribute.value.start as usize..at as usize];
        // After `{% if a %}{{ b }}{% else %}` nothing has been printed yet.
        let is_first = before.last() != Some(&PRINTED)
            && before.iter().rev().all(|&it| it == PRINTED || it.is_ascii_whitespace());
        let markers = attribute_markers(&element.name, &masked[attribute.name.range()], is_first);
        markers[usize::from(masked.as_bytes()[attribute.value.start as usize - 1] == b'\'')]
    }
}

/// The marker for a place in an attribute in double quotes.
pub fn attribute_marker(element: &str, name: &str, is_first: bool) -> &'static str {
    attribute_markers(element, name, is_first)[0]
}

/// Whether an attribute, named in lower case, holds an address that can run code. An image's
/// cannot. An element that is not known has an empty name.
pub fn is_link(element: &str, attribute: &str) -> bool {
    match attribute {
        "href" | "xlink:href" => !matches!(element, "link" | "image" | "use"),
        "src" => matches!(element, "" | "iframe" | "frame" | "embed" | "script"),
        "action" => matches!(element, "" | "form"),
        "data" => matches!(element, "" | "object"),
        _ => attribute == "formaction",
    }
}

/// Where the content ends of an element that holds no others, such as a script.
pub fn raw_text_end(text: &str, start: usize, name: &str) -> usize {
    let rest = &text.as_bytes()[start..];
    let is_closer = |&at: &usize| {
        rest[at + 2..].get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes()))
    };
    start + memchr::memmem::find_iter(rest, "</").find(is_closer).unwrap_or(rest.len())
}

/// For double quotes, and for single ones.
fn attribute_markers(element: &str, name: &str, is_first: bool) -> [&'static str; 2] {
    match name.to_ascii_lowercase().as_str() {
        name if is_first && is_link(element, name) => ["<a href=\"", "<a href='"],
        name if name.starts_with("on") => ["<a onclick=\"", "<a onclick='"],
        _ => ["<a x=\"", "<a x='"],
    }
}

impl Script {
    /// Nothing for other elements, and for a script that holds a browser-side template, which is
    /// HTML.
    fn after(element: &Element, text: &str) -> Option<Self> {
        if element.name != "script" || element.is_end || element.closes_itself {
            return None;
        }
        let kind = element.value(text, "type").to_ascii_lowercase();
        let is_code = kind.is_empty()
            || ["script", "module", "babel", "jsx"].iter().any(|it| kind.ends_with(it));
        if !is_code && !kind.contains("json") && kind != "importmap" {
            return None;
        }
        let start = element.span.end as usize;
        let span = Span::new(start, raw_text_end(text, start, "script"));
        Some(Self { span, is_code, strings: strings(text[span.range()].as_bytes(), start) })
    }
}

/// A script's string literals. A quote in a regular expression misleads it, but only to the end of
/// the line.
fn strings(script: &[u8], offset: usize) -> Vec<Span> {
    let (mut strings, mut at) = (Vec::new(), 0);
    while at < script.len() {
        let skip_to = |end: &[u8]| {
            memchr::memmem::find(&script[at + 2..], end).map_or(script.len(), |it| at + 2 + it)
        };
        match script[at..] {
            [b'/', b'/', ..] => at = skip_to(b"\n"),
            [b'/', b'*', ..] => at = skip_to(b"*/") + 1,
            [quote @ (b'"' | b'\'' | b'`'), ..] => {
                let start = at;
                at += 1;
                while let Some(&byte) =
                    script.get(at).filter(|&&it| it != quote && (it != b'\n' || quote == b'`'))
                {
                    at += 1 + usize::from(byte == b'\\');
                }
                strings.push(Span::new(offset + start, offset + at));
            }
            _ => {}
        }
        at += 1;
    }
    strings
}

/// Of items in order, the one whose span holds an offset.
fn holder<T>(items: &[T], span: impl Fn(&T) -> Span, at: u32) -> Option<&T> {
    items.get(items.partition_point(|it| span(it).end <= at)).filter(|it| span(it).start <= at)
}
