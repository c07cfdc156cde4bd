//! Tells a Razor page's code from its markup, and writes that code out as one C# program in which
//! `yield return` prints.

use lurcher_base::Span;

use crate::lower::template::markup::{Element, VOID_ELEMENTS};
use crate::lower::template::stitched::Stitched;
use crate::lower::template::tags::{Tag, past};

/// Code and markup nest in each other no deeper than this.
const MAX_DEPTH: usize = 200;
const PARTIAL: &str = "<partial";
const STATEMENTS: &[&str] =
    &["if", "for", "foreach", "while", "do", "switch", "try", "lock", "using"];
const DIRECTIVES: &[&str] = &[
    "model",
    "inject",
    "page",
    "inherits",
    "namespace",
    "attribute",
    "implements",
    "layout",
    "addTagHelper",
    "removeTagHelper",
    "tagHelperPrefix",
    "typeparam",
    "rendermode",
];

#[derive(Default)]
pub struct Scanner<'t> {
    text: &'t str,
    at: usize,
    depth: usize,
    pub program: Stitched,
    pub tags: Vec<Tag>,
    /// Each with what follows its word.
    pub directives: Vec<(&'t str, Span)>,
    /// The `<partial>` elements, each with the code of its model.
    pub partials: Vec<(Element, Option<Span>)>,
    /// Where the nesting became too deep.
    pub gave_up_at: Option<usize>,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl<'t> Scanner<'t> {
    pub fn read(text: &'t str) -> Self {
        let mut scanner = Self { text, ..Self::default() };
        while scanner.at < text.len() {
            scanner.markup_step();
        }
        scanner
    }

    fn rest(&self) -> &'t [u8] {
        self.text.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn word_at(&self, at: usize) -> &'t str {
        let rest = self.text.get(at..).unwrap_or_default();
        &rest[..rest.bytes().take_while(|&it| is_word(it)).count()]
    }

    fn past_space(&self, at: usize) -> usize {
        at + self.text.as_bytes()[at..].iter().take_while(|it| it.is_ascii_whitespace()).count()
    }

    fn copy_printed(&mut self, span: Span) {
        self.program.copy_between("\nyield return ", self.text, span, "\n;");
    }

    /// Moves on to `end`, and hides what it passes from the reader of the HTML.
    fn hide(&mut self, end: usize, prints: bool) {
        let span = Span::new(self.at, end);
        self.tags.push(Tag { opener: "@", span, inner: span, prints });
        self.at = end;
    }

    fn take_code(&mut self, end: usize) {
        self.program.copy(self.text, Span::new(self.at, end));
        self.hide(end, false);
    }

    fn markup_step(&mut self) {
        let is_address =
            || self.text.as_bytes()[..self.at].last().is_some_and(u8::is_ascii_alphanumeric);
        match self.rest() {
            [b'@', b'@', ..] => self.at += 2,
            [b'@', next, ..] if !(is_word(*next) && is_address()) => self.transition(),
            rest => {
                if rest.starts_with(PARTIAL.as_bytes()) {
                    self.partial();
                }
                self.at += 1;
            }
        }
    }

    /// Its attributes are then read as any others are, so only a plain model is code.
    fn partial(&mut self) {
        let is_inside = self.partials.last().is_some_and(|it| it.0.span.end as usize > self.at);
        let Some(element) = (!is_inside).then(|| Element::at(self.text, self.at)).flatten() else {
            return;
        };
        let model = element.attribute(self.text, "model").filter(|it| !it.range().is_empty());
        let model = model.map(|it| Span {
            start: it.start + u32::from(self.text[it.range()].starts_with('@')),
            ..it
        });
        let model =
            model.filter(|it| self.text[it.range()].bytes().all(|it| is_word(it) || it == b'.'));
        model.into_iter().for_each(|it| self.copy_printed(it));
        self.partials.push((element, model));
    }

    /// Reads what an `@` starts.
    fn transition(&mut self) {
        let (start, word) = (self.at + 1, self.word_at(self.at + 1));
        let next = self.text.as_bytes().get(self.past_space(start + word.len())).copied();
        match (self.rest().get(1), word) {
            (Some(b'*'), _) => self.hide(past(self.text, start + 1, "*@"), false),
            (Some(b'{'), _) | (_, "functions" | "code")
                if word.is_empty() || next == Some(b'{') =>
            {
                self.hide(past(self.text, start, "{"), false);
                self.block();
                self.hide(self.text.len().min(self.at + 1), false);
                self.program.add("\n");
            }
            (Some(b'('), _) => self.print(start, self.past_brackets(start)),
            (_, "") => self.at += 1,
            (_, "section") => self.hide(start + word.len(), false),
            (_, "helper") => {
                self.hide(start + word.len(), false);
                self.program.add("\nvoid ");
                self.statement();
            }
            _ if STATEMENTS.contains(&word) && (word != "using" || next == Some(b'(')) => {
                self.hide(start, false);
                self.program.add("\n");
                self.statement();
            }
            _ if (word == "using" || DIRECTIVES.contains(&word))
                && self.starts_line(start + word.len()) =>
            {
                let end = past(self.text, start, "\n");
                self.directives.push((word, Span::new(start + word.len(), end)));
                self.hide(end, false);
            }
            (_, "await") => self.print(start, self.past_chain(self.past_space(start + word.len()))),
            _ => self.print(start, self.past_chain(start)),
        }
    }

    /// Whether the `@` starts its line, and a space follows its word.
    fn starts_line(&self, end_of_word: usize) -> bool {
        let before = self.text[..self.at].trim_end_matches([' ', '\t', '\u{feff}']);
        (before.is_empty() || before.ends_with('\n'))
            && self.text.as_bytes().get(end_of_word).is_none_or(u8::is_ascii_whitespace)
    }

    fn print(&mut self, start: usize, end: usize) {
        self.copy_printed(Span::new(start, end));
        self.hide(end, true);
    }

    /// A name with its members, calls and indexes.
    fn past_chain(&self, start: usize) -> usize {
        let mut at = start + self.word_at(start).len();
        loop {
            let mark = usize::from(matches!(self.text.as_bytes().get(at), Some(b'?' | b'!')));
            at = match self.text.as_bytes()[at + mark..] {
                [b'(' | b'[', ..] => self.past_brackets(at + mark),
                [b'.', first, ..] if is_word(first) && !first.is_ascii_digit() => {
                    at + mark + 1 + self.word_at(at + mark + 1).len()
                }
                _ => return at,
            };
        }
    }

    fn past_brackets(&self, mut at: usize) -> usize {
        let mut depth = 0;
        while let Some(byte) = self.text.as_bytes().get(at) {
            depth += i32::from(b"([{".contains(byte)) - i32::from(b")]}".contains(byte));
            at = self.past_token(at);
            if depth <= 0 {
                break;
            }
        }
        at
    }

    /// Past a string or a comment, or else one byte.
    fn past_token(&self, at: usize) -> usize {
        let bytes = self.text.as_bytes();
        match bytes[at..] {
            [b'/', b'/', ..] => past(self.text, at, "\n"),
            [b'/', b'*', ..] => past(self.text, at + 2, "*/"),
            [b'"', b'"', b'"', ..] => past(self.text, at + 3, "\"\"\""),
            [b'@', b'"', ..] => past(self.text, at + 2, "\""),
            [quote @ (b'"' | b'\''), ..] => {
                let (mut end, mut holes) = (at + 1, 0);
                let has_holes = bytes[..at].ends_with(b"$");
                while let Some(&byte) =
                    bytes.get(end).filter(|&&it| (it != quote || holes > 0) && it != b'\n')
                {
                    holes +=
                        i32::from(has_holes) * (i32::from(byte == b'{') - i32::from(byte == b'}'));
                    end += 1 + usize::from(byte == b'\\');
                }
                bytes.len().min(end + 1)
            }
            _ => at + 1,
        }
    }

    /// A statement with its blocks, and each `else`, `catch` or `finally` that continues it.
    fn statement(&mut self) {
        let is_do = self.word_at(self.at) == "do";
        loop {
            let mut end = self.at;
            while let Some(&byte) = self.text.as_bytes().get(end).filter(|it| !b"{;<@".contains(it))
            {
                end = if byte == b'(' { self.past_brackets(end) } else { self.past_token(end) };
            }
            let opener = self.text.as_bytes().get(end).copied();
            self.take_code(end + usize::from(matches!(opener, Some(b'{' | b';'))));
            if opener != Some(b'{') {
                return;
            }
            self.block();
            self.take_code(self.text.len().min(self.at + 1));
            let next = self.word_at(self.past_space(self.at));
            if !(matches!(next, "else" | "catch" | "finally") || is_do && next == "while") {
                return;
            }
        }
    }

    /// Reads code up to the brace that closes it. Markup may stand wherever a statement may.
    fn block(&mut self) {
        if self.depth == MAX_DEPTH {
            self.gave_up_at.get_or_insert(self.at);
            return self.hide(self.text.len(), false);
        }
        self.depth += 1;
        let (mut end, mut open, mut last) = (self.at, 0, b'{');
        while let Some(rest @ &[byte, ..]) = self.text.as_bytes().get(end..) {
            let starts_statement = b"{};:".contains(&last);
            let read: Option<fn(&mut Self)> = match *rest {
                [b'}', ..] if open == 0 => break,
                [b'<', b'!', ..] if starts_statement => {
                    Some(|it| it.at = past(it.text, it.at, ">"))
                }
                [b'<', next, ..]
                    if starts_statement && (next.is_ascii_alphabetic() || next == b'/') =>
                {
                    Some(Self::element)
                }
                [b'@', b':', ..] => Some(Self::line),
                [b'@', b'*', ..] => Some(Self::transition),
                [b'@', next, ..] if starts_statement && next != b'"' => Some(Self::transition),
                _ => None,
            };
            if let Some(read) = read {
                self.take_code(end);
                read(self);
                end = self.at;
                continue;
            }
            open += i32::from(byte == b'{') - i32::from(byte == b'}');
            let is_blank =
                byte.is_ascii_whitespace() || rest.starts_with(b"//") || rest.starts_with(b"/*");
            (end, last) = (self.past_token(end), if is_blank { last } else { byte });
        }
        self.take_code(end);
        self.depth -= 1;
    }

    /// `@:` and the rest of its line.
    fn line(&mut self) {
        self.hide(self.at + 2, false);
        while self.rest().first().is_some_and(|&it| it != b'\n') {
            self.markup_step();
        }
    }

    /// An element, up to its own end tag.
    fn element(&mut self) {
        let name_at = |this: &Self, at: usize| {
            let rest = &this.text[at..];
            &rest[..rest.bytes().take_while(|&it| is_word(it) || b"-:.".contains(&it)).count()]
        };
        let name = name_at(self, self.at + 1);
        if name.is_empty() {
            self.at = past(self.text, self.at, ">");
            return;
        }
        let is_void = VOID_ELEMENTS.iter().any(|it| it.eq_ignore_ascii_case(name));
        let (mut open, mut is_in_tag, mut quote) = (0, false, None);
        while let rest @ &[byte, ..] = self.rest() {
            let is_own = |after: usize| name_at(self, self.at + after).eq_ignore_ascii_case(name);
            match byte {
                b'"' | b'\'' if is_in_tag && quote.is_none_or(|it| it == byte) => {
                    quote = quote.xor(Some(byte))
                }
                b'>' if is_in_tag && quote.is_none() => {
                    open -= i32::from(is_void || self.text.as_bytes()[self.at - 1] == b'/');
                    is_in_tag = false;
                }
                b'<' if !is_in_tag && rest.starts_with(b"</") && is_own(2) => open -= 1,
                b'<' if !is_in_tag && is_own(1) => (open, is_in_tag) = (open + 1, true),
                _ => {}
            }
            if open == 0 {
                self.at = past(self.text, self.at, ">");
                return;
            }
            self.markup_step();
        }
    }
}
