//! Finds a template's tags, and hides them from the readers of the HTML and scripts around them.

use lurcher_base::Span;

/// Stands in the masked text for a tag that prints something. To a script it is a name.
pub const PRINTED: u8 = b'_';

#[derive(Clone, Copy)]
pub struct Tag {
    pub opener: &'static str,
    pub span: Span,
    /// What is between the delimiters.
    pub inner: Span,
    pub prints: bool,
}

/// An opener, its closer, and whether such a tag prints.
pub type Delimiters = (&'static str, &'static str, bool);

/// Every tag, in order. Of two openers that start alike, list the longer first.
pub fn find(text: &str, delimiters: &[Delimiters]) -> Vec<Tag> {
    let mut delimiters = delimiters.to_vec();
    let (mut tags, mut at) = (Vec::new(), 0);
    let mut is_first_byte = [false; 256];
    delimiters
        .iter()
        .for_each(|(opener, ..)| is_first_byte[usize::from(opener.as_bytes()[0])] = true);
    while let Some(offset) =
        text.as_bytes()[at..].iter().position(|&byte| is_first_byte[usize::from(byte)])
    {
        let start = at + offset;
        at = start + 1;
        let Some(index) =
            delimiters.iter().position(|(opener, ..)| text[start..].starts_with(opener))
        else {
            continue;
        };
        let (opener, closer, prints) = delimiters[index];
        let inner = start + opener.len();
        let length =
            if closer == "}" { closing_brace(&text[inner..]) } else { text[inner..].find(closer) };
        if let Some(length) = length {
            at = inner + length + closer.len();
            tags.push(Tag {
                opener,
                span: Span::new(start, at),
                inner: Span::new(inner, inner + length),
                prints,
            });
        } else {
            // Seeking its closer again for each later opener would take quadratic time.
            delimiters.remove(index);
        }
    }
    tags
}

/// The offset just past the next `end`, or else the text's length.
pub fn past(text: &str, from: usize, end: &str) -> usize {
    let rest = text.as_bytes().get(from..).unwrap_or_default();
    memchr::memmem::find(rest, end.as_bytes()).map_or(text.len(), |it| from + it + end.len())
}

/// Where the `}` is that closes a brace opened just before the text.
pub fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth < 0
    })
}

/// Where a closer is that stands outside all brackets and strings. `escape` protects the character
/// after it in a string, unless an `r` comes before the string.
pub fn closer_in_code(text: &str, closer: u8, escape: Option<u8>) -> Option<usize> {
    let (bytes, mut depth, mut at) = (text.as_bytes(), 0_usize, 0);
    loop {
        match *bytes.get(at)? {
            byte if byte == closer && depth == 0 => return Some(at),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            quote @ (b'"' | b'\'') => {
                let escape = escape.filter(|_| !bytes[..at].ends_with(b"r"));
                at += 1;
                while *bytes.get(at)? != quote {
                    at += 1 + usize::from(Some(bytes[at]) == escape);
                }
            }
            _ => {}
        }
        at += 1;
    }
}

impl Tag {
    /// Leaves white space, and the marks that control it, out of `inner`.
    pub fn trimmed(self, text: &str, marks: &[char]) -> Self {
        let inner = &text[self.inner.range()];
        let rest = inner.strip_prefix(marks).unwrap_or(inner).trim_start();
        let start = self.inner.end as usize - rest.len();
        Self {
            inner: Span::new(
                start,
                start + rest.strip_suffix(marks).unwrap_or(rest).trim_end().len(),
            ),
            ..self
        }
    }

    /// The word that it starts with.
    pub fn keyword(self, text: &str) -> &str {
        text[self.inner.range()]
            .split(|it: char| !it.is_alphanumeric() && it != '_')
            .next()
            .unwrap_or_default()
    }
}

/// The text, at the same length, with each tag overwritten.
pub fn mask(text: &str, tags: &[Tag]) -> String {
    let mut masked = String::with_capacity(text.len());
    for tag in tags {
        masked.push_str(&text[masked.len()..tag.span.start as usize]);
        masked.extend(std::iter::repeat_n(
            if tag.prints { char::from(PRINTED) } else { ' ' },
            tag.span.range().len(),
        ));
    }
    masked.push_str(&text[masked.len()..]);
    masked
}
