//! Finds comments in HTML, XML and templates, and in their scripts and styles.

use std::sync::LazyLock;

use lurcher_base::Span;
use regex::bytes::Regex;

use super::{formats, scanner};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// What a template engine drops: Jinja and Django, Handlebars, Go, JSP, EJS and ERB, FreeMarker, Blade, Razor, Twig.
static TEMPLATE_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?sx-u) \{\# [\s-] .*? \#\} | \{\# [^\n{}]*? \#\}
        | \{%-?\s*comment\b .*? \bendcomment\s*-?%\}
        | \{\{~?!?-- .*? --~?\}\} | \{\{~?! .*? \}\} | \{\{-?\s*/\* .*? \*/\s*-?\}\}
        | <%-- .*? --%> | <%\# .*? %> | <\#-- .*? --> | @\*\s .*? \*@",
    )
});

static PAGE_PART: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?six-u) <!\[CDATA\[ .*? (?: \]\]> | \z )
        | (?<comment> <!-- .*? (?: --> | \z ) )
        | <script\b[^<>]*> (?<script> .*? ) (?: </script | \z )
        | <style\b[^<>]*> (?<style> .*? ) (?: </style | \z )
        | <% (?<scriptlet> .*? ) (?: %> | \z )",
    )
});

/// What a template engine still evaluates inside a comment of the page.
static LIVE_CODE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)\{\{[^\n]*?\}\}\}?|\{%[^\n]*?%\}|<%[^\n]*?%>|\$\{[^\n]*?\}"));

pub fn scan(text: &[u8], start: usize, found: &mut Vec<Span>) {
    let Some(rest) = text.get(start..).filter(|rest| !rest.trim_ascii().is_empty()) else { return };
    let span = |part: regex::bytes::Match| Span::new(start + part.start(), start + part.end());
    found.extend(TEMPLATE_COMMENT.find_iter(rest).map(span));
    let mut page_comments = Vec::new();
    for part in PAGE_PART.captures_iter(rest) {
        page_comments.extend(part.name("comment").map(span));
        for (name, syntax) in [("script", &formats::SCRIPT), ("scriptlet", &formats::C), ("style", &formats::STYLE)] {
            if let Some(code) = part.name(name).map(span) {
                scanner::scan(syntax, &text[..code.end as usize], code.start as usize, &mut page_comments);
            }
        }
    }
    for comment in page_comments {
        let mut from = comment.start as usize;
        for live in LIVE_CODE.find_iter(&text[comment.range()]) {
            found.push(Span::new(from, comment.start as usize + live.start()));
            from = comment.start as usize + live.end();
        }
        found.push(Span::new(from, comment.end as usize));
    }
}
