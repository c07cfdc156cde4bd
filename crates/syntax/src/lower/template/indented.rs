//! Haml and Slim, in which indentation closes each element and each block of Ruby.

use lurcher_base::Span;
use lurcher_ir::{Entry, Expr, ExprKind, Module, Stmt};

use super::erb::{Program, written};
use super::page::{Output, Page};
use super::tags::{Tag, closer_in_code};

const CONTINUING: &[&str] = &["else", "elsif", "when", "in", "rescue", "ensure"];
const OPENING: &[&str] = &["if", "unless", "case", "while", "until", "for", "begin"];

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Haml,
    Slim,
}

/// What the lines below one are.
#[derive(Clone, Copy)]
enum Below {
    Markup,
    /// Markup, after which a block of Ruby ends.
    Block,
    Comment,
    Code,
    /// Text with interpolations, in a place of the page.
    Text(&'static str),
}

struct Reader<'t> {
    text: &'t str,
    dialect: Dialect,
    program: Program,
    /// The indentation of each open line.
    open: Vec<(usize, Below)>,
}

pub fn lower(text: &str, dialect: Dialect) -> Module {
    let whole = Span::new(0, text.len());
    let page = Page::begin(text, &[Tag { opener: "", span: whole, inner: whole, prints: false }]);
    let mut reader = Reader { text, dialect, program: Program::default(), open: Vec::new() };
    let mut at = 0;
    while at < text.len() {
        at = reader.line(at) + 1;
    }
    reader.close(0, false);
    reader.program.finish(page)
}

fn word_length(text: &str, marks: &str) -> usize {
    text.find(|it: char| !it.is_alphanumeric() && !marks.contains(it)).unwrap_or(text.len())
}

fn first_word(code: &str) -> &str {
    &code[..word_length(code, "_?!")]
}

fn marker_of(attribute: &str) -> &'static str {
    if attribute == "href" { "<a href=\"" } else { "" }
}

impl Reader<'_> {
    fn end_of_line(&self, at: usize) -> usize {
        self.text[at..].find('\n').map_or(self.text.len(), |length| at + length)
    }

    fn past_spaces(&self, at: usize) -> usize {
        self.text.len() - self.text[at..].trim_start_matches([' ', '\t']).len()
    }

    /// Closes what is indented at least so far. With `continues`, a block at that depth goes on.
    fn close(&mut self, indent: usize, continues: bool) {
        while let Some((own, below)) = self.open.pop_if(|open| open.0 >= indent) {
            if matches!(below, Below::Block) {
                if continues && own == indent {
                    return self.open.push((own, below));
                }
                self.program.code.add("end\n");
            }
        }
    }

    /// Reads a line and those that continue it, and gives where they end.
    fn line(&mut self, from: usize) -> usize {
        let (at, end) = (self.past_spaces(from), self.end_of_line(from));
        let (indent, line) = (at - from, self.text[at..end].trim_end());
        match self.open.last().filter(|open| open.0 < indent).map(|open| open.1) {
            _ if line.is_empty() => return end,
            Some(Below::Comment) => return end,
            Some(Below::Code) => return self.statement(at, end),
            Some(Below::Text(marker)) => return self.interpolations(at, marker, Output::Escaped),
            _ => {}
        }
        let code = line.strip_prefix('-').map(str::trim_start);
        self.close(indent, code.is_some_and(|code| CONTINUING.contains(&first_word(code))));
        let filter = match self.dialect {
            Dialect::Haml => line.strip_prefix(':'),
            Dialect::Slim => line.strip_suffix(':').filter(|it| word_length(it, "") == it.len()),
        };
        let (end, below) = match (filter, line.as_bytes(), self.dialect) {
            (Some("ruby"), ..) => (end, Below::Code),
            (Some("javascript"), ..) => (end, Below::Text("<script>\"")),
            (Some(_), ..) => (end, Below::Text("")),
            (_, [b'-', b'#', ..], _) | (_, [b'/', ..], Dialect::Slim) => (end, Below::Comment),
            (_, [b'-', ..], _) => self.code(at + 1, None),
            (_, [b'|' | b'\'', ..], Dialect::Slim) => {
                (self.interpolations(at, "", Output::Escaped), Below::Text(""))
            }
            _ => self.element(at),
        };
        self.open.push((indent, below));
        end
    }

    fn statement(&mut self, start: usize, end: usize) -> usize {
        self.program.code.copy(self.text, Span::new(start, end));
        self.program.code.add("\n");
        end
    }

    /// Ruby up to the end of the line, or of the next after a comma.
    fn code(&mut self, from: usize, output: Option<Output>) -> (usize, Below) {
        let start = self.past_spaces(from);
        let mut end = self.end_of_line(start);
        while end < self.text.len() && self.text[start..end].trim_end().ends_with([',', '\\']) {
            end = self.end_of_line(end + 1);
        }
        let code = self.text[start..end].trim_end();
        let span = Span::new(start, start + code.len());
        output.into_iter().for_each(|output| self.program.print(span.start, "", output, span));
        self.program.code.copy(self.text, span);
        let before_parameters = code.strip_suffix('|').and_then(|it| it.rsplit_once('|'));
        let bare = before_parameters.map_or(code, |it| it.0).trim_end();
        let opens = OPENING.contains(&first_word(code)) && !code.ends_with(" end")
            || bare.strip_suffix("do").is_some_and(|it| it.ends_with([' ', ')']));
        // Slim gives a call its block with no `do`.
        let implies_block = self.dialect == Dialect::Slim
            && !opens
            && !CONTINUING.contains(&first_word(code))
            && self.has_children(from, end);
        self.program.code.add(if implies_block { " do\n" } else { "\n" });
        (end, if opens || implies_block { Below::Block } else { Below::Markup })
    }

    fn has_children(&self, inside: usize, end: usize) -> bool {
        let start = self.text[..inside].rfind('\n').map_or(0, |at| at + 1);
        let next = self.text[end..].lines().find(|line| !line.trim().is_empty());
        next.is_some_and(|it| it.len() - it.trim_start().len() > self.past_spaces(start) - start)
    }

    /// Prints each `#{}` in the rest of a line.
    fn interpolations(&mut self, mut at: usize, marker: &'static str, output: Output) -> usize {
        let end = self.end_of_line(at);
        while let Some(start) = self.text[at..end].find("#{").map(|offset| at + offset + 2) {
            let Some(length) = closer_in_code(&self.text[start..end], b'}', Some(b'\\')) else {
                break;
            };
            let inner = &self.text[start..start + length];
            let is_raw =
                self.dialect == Dialect::Slim && inner.starts_with('{') && inner.ends_with('}');
            let braces = usize::from(is_raw);
            let (output, last) =
                (if is_raw { Output::Raw } else { output }, start + length - braces);
            self.printed(self.past_spaces(start + braces).min(last), last, marker, output);
            at = start + length;
        }
        end
    }

    fn printed(&mut self, start: usize, end: usize, marker: &'static str, output: Output) {
        self.program.print(start as u32, marker, output, Span::new(start, end));
        self.statement(start, end);
    }

    /// A tag with its attributes, if there is one, and then what the line prints.
    fn element(&mut self, start: usize) -> (usize, Below) {
        let (text, mut at) = (self.text, start);
        let is_tag = match (self.dialect, &text.as_bytes()[at..]) {
            (_, [b'#', b'{', ..]) => false,
            (Dialect::Slim, [first, ..]) if first.is_ascii_alphabetic() => true,
            (_, rest) => matches!(rest, [b'%' | b'.' | b'#', ..]),
        };
        if is_tag {
            at += word_length(&text[at..], "%.#-_");
            at = match self.dialect {
                Dialect::Haml => self.haml_attributes(at),
                Dialect::Slim => self.slim_attributes(at),
            };
            at += text[at..].len() - text[at..].trim_start_matches(['<', '>']).len();
        }
        let rest = &text[at..];
        let (length, output) = match (self.dialect, rest.as_bytes()) {
            (Dialect::Slim, [b':', b' ', ..])
                if is_tag && self.open.len() < usize::from(u8::MAX) =>
            {
                self.open.push((usize::MAX, Below::Markup));
                return self.element(self.past_spaces(at + 1));
            }
            (Dialect::Haml, [b'!', b'=', ..]) | (Dialect::Slim, [b'=', b'=', ..]) => {
                (2, Output::Raw)
            }
            (Dialect::Haml, [b'&', b'=', ..]) => (2, Output::Escaped),
            (Dialect::Haml, [b'=', b'=', ..]) => return self.plain(at, Output::Escaped),
            (_, [b'=', ..]) | (Dialect::Haml, [b'~', ..]) => (1, Output::Escaped),
            (Dialect::Haml, [b'!', b' ', ..]) => return self.plain(at, Output::Raw),
            _ => return self.plain(at, Output::Escaped),
        };
        let spacing = if self.dialect == Dialect::Slim { &['<', '>'][..] } else { &[] };
        self.code(text.len() - rest[length..].trim_start_matches(spacing).len(), Some(output))
    }

    fn plain(&mut self, at: usize, output: Output) -> (usize, Below) {
        (self.interpolations(at, "", output), Below::Markup)
    }

    fn haml_attributes(&mut self, mut at: usize) -> usize {
        loop {
            let closer = match self.text.as_bytes().get(at) {
                Some(b'{') => b'}',
                Some(b'(') => b')',
                Some(b'[') => b']',
                _ => return at,
            };
            let Some(end) = self.closed(at, closer) else { return self.end_of_line(at) };
            if closer == b'}' {
                self.program.on_value(at as u32, attributes);
                self.statement(at, end);
            }
            at = end;
        }
    }

    /// Just past the bracket that closes the one at a place.
    fn closed(&self, at: usize, closer: u8) -> Option<usize> {
        /// An unclosed bracket on each line would otherwise take quadratic time.
        const REACH: usize = 4_000;
        let inside = &self.text[at + 1..self.text.floor_char_boundary(at + REACH)];
        closer_in_code(inside, closer, Some(b'\\')).map(|length| at + length + 2)
    }

    fn slim_attributes(&mut self, mut at: usize) -> usize {
        let closer = match self.text.as_bytes().get(at) {
            Some(b'(') => Some(b')'),
            Some(b'[') => Some(b']'),
            Some(b'{') => Some(b'}'),
            _ => None,
        };
        let wrapped = closer.and_then(|closer| self.closed(at, closer));
        let limit = wrapped.map_or(self.end_of_line(at), |end| end - 1);
        at += usize::from(wrapped.is_some());
        loop {
            let start = limit - self.text[at..limit].trim_start().len();
            let name = &self.text[start..start + word_length(&self.text[start..limit], "-_@:.")];
            let after = &self.text[start + name.len()..limit];
            let value = after.trim_start_matches('=');
            if name.is_empty() || value.len() == after.len() {
                return self.past_spaces(wrapped.unwrap_or(start));
            }
            let from = limit - value.len();
            at = from + closer_in_code(value, b' ', Some(b'\\')).unwrap_or(value.trim_end().len());
            let output = if after.starts_with("==") { Output::Raw } else { Output::Escaped };
            self.printed(from, at, marker_of(name), output);
        }
    }
}

/// Prints each value of a hash of attributes.
fn attributes(hash: Expr) -> Vec<Stmt> {
    let ExprKind::Aggregate(aggregate) = hash.kind else { return vec![Stmt::Eval(hash)] };
    let print = |entry| match entry {
        Entry::Pair(key, value) => {
            let marker = key.as_str().map_or("", marker_of);
            let span = value.span;
            written(marker, Output::Escaped, value, span)
        }
        Entry::Item(value) | Entry::Spread(value) => Stmt::Eval(value),
    };
    aggregate.entries.into_iter().map(print).collect()
}
