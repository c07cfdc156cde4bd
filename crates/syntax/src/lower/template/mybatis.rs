//! MyBatis mapper files: each statement becomes a function that builds its SQL and runs it.

use lurcher_base::{Language, Span};
use lurcher_ir::{Builder, Expr, Module, Stmt};
use rustc_hash::FxHashMap;

use super::cursor::Syntax;
use super::markup::{COMMENT, Element, Markup};
use super::page::Page;
use super::tags;

const MAX_INCLUDE_DEPTH: usize = 8;
/// Includes may multiply a statement's text. This many bytes is far more than any real one reaches.
const MAX_INCLUDED_BYTES: usize = 200_000;

pub fn lower(text: &str) -> Option<Module> {
    memchr::memmem::find(text.as_bytes(), b"<mapper")?;
    let elements = Markup::read(text, false).elements;
    let root = elements.iter().find(|it| it.name != COMMENT).filter(|it| it.name == "mapper")?;
    let namespace = &text[root.attribute(text, "namespace")?.range()];
    let mut page = Page::new(text, Builder::new(Language::Template, Span::new(0, text.len())));
    page.builder.module.package = Some(namespace.into());
    let named =
        elements.iter().filter_map(|element| Some((element, element.attribute(text, "id")?)));
    let fragments = named
        .clone()
        .filter(|(it, _)| it.name == "sql")
        .map(|(it, id)| (&text[id.range()], it))
        .collect();
    let mut end = 0;
    for (statement, id) in named
        .filter(|(it, _)| matches!(it.name.as_str(), "select" | "insert" | "update" | "delete"))
    {
        if statement.span.start < end {
            continue;
        }
        end = statement.closed_at;
        page.begin_declared(&text[id.range()], Span { end, ..statement.span }, id);
        let mut query = Query::new(&mut page, &elements, &fragments, statement.span);
        query.add(content(statement));
        let span = query.first_substitution.unwrap_or(statement.span);
        let body = query.finish(span);
        page.builder.end_function(body);
    }
    Some(page.builder.module)
}

/// What follows a start tag, up to and with its end tag.
fn content(element: &Element) -> Span {
    Span { start: element.span.end, end: element.closed_at }
}

pub struct Query<'q, 't> {
    page: &'q mut Page<'t>,
    elements: &'q [Element],
    fragments: &'q FxHashMap<&'t str, &'q Element>,
    /// Holds the text so far, once some of it is conditional.
    built: Option<Expr>,
    /// The text that follows.
    parts: Vec<Expr>,
    span: Span,
    first_substitution: Option<Span>,
    /// The statement with all its optional parts, and what each of its placeholders is given.
    whole: String,
    bound: Vec<Expr>,
    /// What each open `<trim>` ends with.
    suffixes: Vec<&'t str>,
    include_depth: usize,
    included_bytes: usize,
}

impl<'q, 't> Query<'q, 't> {
    pub fn new(
        page: &'q mut Page<'t>,
        elements: &'q [Element],
        fragments: &'q FxHashMap<&'t str, &'q Element>,
        span: Span,
    ) -> Self {
        let (built, parts) = (None, Vec::new());
        Self {
            page,
            elements,
            fragments,
            built,
            parts,
            span,
            first_substitution: None,
            whole: String::new(),
            bound: Vec::new(),
            suffixes: Vec::new(),
            include_depth: 0,
            included_bytes: 0,
        }
    }

    /// Adds a stretch of text and the elements in it.
    pub fn add(&mut self, span: Span) {
        let elements =
            &self.elements[self.elements.partition_point(|it| it.span.start < span.start)..];
        let mut at = span.start;
        for element in elements.iter().take_while(|it| it.span.end <= span.end) {
            if element.span.start < at {
                continue;
            }
            self.text(Span { start: at, end: element.span.start });
            if self.page.gives_up_at(element.span) {
                return;
            }
            at = element.span.end;
            if element.is_end {
                self.end(element);
            } else if element.name == "include" {
                at = element.closed_at.min(span.end);
                self.include(element);
            } else {
                self.start(element);
            }
        }
        self.text(Span { start: at, ..span });
    }

    /// The statements that build the SQL and run it.
    pub fn finish(mut self, span: Span) -> Vec<Stmt> {
        if !self.page.blocks.is_empty() {
            self.flush();
        }
        let mut body = self.page.take_body();
        let sql = Expr::concat(self.built.into_iter().chain(self.parts).collect(), span);
        let call =
            |name, operands| Expr::global("mybatis", span).field(name, span).apply(operands, span);
        body.extend(self.first_substitution.map(|_| Stmt::Eval(call("execute", vec![sql]))));
        let whole = Expr::string(self.whole.trim(), span);
        body.push(Stmt::Return(
            call("access", [whole].into_iter().chain(self.bound).collect()),
            span,
        ));
        body
    }

    fn start(&mut self, element: &Element) {
        let (name, text) = (element.name.as_str(), self.page.text);
        match name {
            "where" | "set" => self.constant(&format!(" {name} ")),
            "trim" => {
                self.constant(&format!(" {} ", element.value(text, "prefix")));
                self.suffixes.push(element.value(text, "suffix"));
            }
            "bind" => {
                self.flush();
                let value = self.evaluate(element, "value");
                self.page.set(element.value(text, "name"), value);
            }
            _ if element.closes_itself => {}
            "choose" | "if" | "when" | "otherwise" => {
                self.flush();
                // Each choice is left open, and the next is its `else`, until `</choose>`.
                if matches!(name, "when" | "otherwise")
                    && self.page.blocks.last().is_some_and(|it| it.name == "choice")
                {
                    self.page.otherwise();
                }
                if matches!(name, "if" | "when") {
                    let condition = self.evaluate(element, "test");
                    self.page.open_if(if name == "if" { name } else { "choice" }, condition);
                } else if name == "choose" {
                    self.page.open_scope(name);
                }
            }
            "foreach" => {
                self.constant(element.value(text, "open"));
                self.flush();
                let over = self.evaluate(element, "collection");
                self.page.open_each(
                    name,
                    over,
                    Some(element.value(text, "index")),
                    Some(element.value(text, "item")),
                );
            }
            _ => {}
        }
    }

    fn end(&mut self, element: &Element) {
        if element.name == "trim"
            && let Some(suffix) = self.suffixes.pop()
        {
            self.constant(suffix);
        }
        if matches!(element.name.as_str(), "if" | "when" | "otherwise" | "choose" | "foreach") {
            self.flush();
            self.page.close(&element.name);
        }
    }

    /// A fragment of another file is left out.
    fn include(&mut self, element: &Element) {
        let text = self.page.text;
        let reference = element.value(text, "refid");
        let namespace = self.page.builder.module.package.unwrap_or_default();
        let local = reference
            .strip_prefix(namespace.as_str())
            .and_then(|it| it.strip_prefix('.'))
            .unwrap_or(reference);
        let Some(&fragment) = self.fragments.get(local) else { return };
        self.included_bytes += (fragment.closed_at - fragment.span.start) as usize;
        if self.include_depth == MAX_INCLUDE_DEPTH || self.included_bytes > MAX_INCLUDED_BYTES {
            return self.page.skip(element.span);
        }
        let depth = self.page.blocks.len();
        self.flush();
        self.page.open_scope("include");
        let inside =
            &self.elements[self.elements.partition_point(|it| it.span.start < element.span.end)..];
        for property in inside.iter().take_while(|it| it.span.end <= element.closed_at) {
            if let Some(value) = property.attribute(text, "value") {
                let value = self.page.cursor(value, Syntax::Mapper).interpolated();
                self.page.bind(property.value(text, "name"), value);
            }
        }
        self.include_depth += 1;
        self.add(content(fragment));
        self.include_depth -= 1;
        self.flush();
        self.page.close_to(depth);
    }

    fn evaluate(&mut self, element: &Element, attribute: &str) -> Expr {
        let mut cursor = self.page.cursor(
            element.attribute(self.page.text, attribute).unwrap_or_default(),
            Syntax::Mapper,
        );
        let value = cursor.expression();
        if cursor.rest().is_empty() { value } else { Expr::unknown(vec![value], self.span) }
    }

    fn text(&mut self, span: Span) {
        let (text, mut at) = (self.page.source(span), 0);
        let shifted =
            |inner: Span| Span { start: span.start + inner.start, end: span.start + inner.end };
        for tag in tags::find(text, &[("${", "}", true), ("#{", "}", true)]) {
            self.constant(&text[at..tag.span.start as usize]);
            at = tag.span.end as usize;
            if tag.opener == "#{" {
                self.bind(shifted(tag.inner), shifted(tag.span));
                continue;
            }
            let mut cursor = self.page.cursor(shifted(tag.inner), Syntax::Mapper);
            self.parts.push(cursor.expression());
            self.whole.push('0');
            self.first_substitution.get_or_insert(shifted(tag.span));
        }
        self.constant(&text[at..]);
    }

    /// A parameter's name may be followed by options, as in `#{name,jdbcType=VARCHAR}`.
    fn bind(&mut self, inner: Span, span: Span) {
        self.constant("?");
        let length = self.page.source(inner).find([',', ':']);
        let name = Span { end: length.map_or(inner.end, |at| inner.start + at as u32), ..inner };
        let value = self.page.cursor(name, Syntax::Mapper).expression();
        let held = self.page.builder.temporary_place(self.page.origin.unwrap_or(span));
        self.page.out.push(Stmt::assign(held.clone(), value));
        self.bound.push(held);
    }

    fn constant(&mut self, text: &str) {
        const DECODED: [(&str, &str); 7] = [
            ("<![CDATA[", ""),
            ("]]>", ""),
            ("&lt;", "<"),
            ("&gt;", ">"),
            ("&apos;", "'"),
            ("&quot;", "\""),
            ("&amp;", "&"),
        ];
        let decoded =
            DECODED.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        self.whole.push_str(&decoded);
        if !decoded.is_empty() {
            self.parts.push(Expr::string(&decoded, self.span));
        }
    }

    /// Appends the pending parts to the variable that holds the text.
    fn flush(&mut self) {
        if self.built.is_some() && self.parts.is_empty() {
            return;
        }
        let text = Expr::concat(
            self.built.iter().cloned().chain(self.parts.drain(..)).collect(),
            self.span,
        );
        let built = self.built.get_or_insert_with(|| self.page.builder.temporary_place(self.span));
        self.page.out.push(Stmt::assign(built.clone(), text));
    }
}
