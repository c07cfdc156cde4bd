//! The front ends, a folder a language. They only lower: none of them analyses.

mod control;
mod csharp;
mod go;
mod java;
mod javascript;
mod kotlin;
mod literal;
mod php;
mod python;
mod ruby;
mod sugar;
mod template;
#[cfg(test)]
mod testing;
mod typed;
mod unclosed;

use lurcher_base::{Language, SourceFile, Span};
use lurcher_ir::{Builder, Module};

use crate::grammar;
use crate::tree::{Grammar, Node, Tree};

/// Nothing for a file with no code to analyse. One that cannot be parsed gives a module that is all
/// `skipped`.
pub fn lower(file: &SourceFile) -> Option<Module> {
    let language = file.language?;
    let front_end: fn(Node, Builder) -> Module = match language {
        Language::Python => python::lower,
        Language::Java => java::lower,
        Language::Kotlin => kotlin::lower,
        Language::JavaScript | Language::TypeScript => javascript::lower,
        Language::Go => go::lower,
        Language::CSharp => csharp::lower,
        Language::Php if php::is_blade(file) => return Some(php::lower_blade(file)),
        Language::Php => php::lower,
        Language::Ruby => ruby::lower,
        Language::Template => return template::lower(file),
        Language::Vue | Language::Svelte => return Some(javascript::lower_component(file)),
        _ => return None,
    };
    let whole = Span::new(0, file.text.len());
    let mut builder = Builder::new(language, whole);
    let grammar = grammar::for_file(file)?;
    let parse = || match (language == Language::Ruby).then(|| ruby::mended(&file.text)).flatten() {
        Some(code) => Tree::parse_placed(grammar, &file.text, &code, |at| at),
        None => parse_leniently(language, grammar, |it| Tree::parse(it, &file.text)),
    };
    let Some(tree) = is_safe_to_parse(file).then(parse).flatten() else {
        builder.module.skipped.push(whole);
        return Some(builder.finish(Vec::new()));
    };
    builder.module.skipped.clone_from(&tree.skipped);
    builder.module.comments.clone_from(&tree.comments);
    Some(template::implement_mapper_methods(front_end(tree.root(), builder), &file.text))
}

/// JavaScript's grammar refuses a reserved word where the language allows one, as in
/// `<p class="a">` and `export { a as class }`. That of TSX does not, so it reads what only it can
/// read whole.
fn parse_leniently<'t>(
    language: Language,
    grammar: &'static Grammar,
    parse: impl Fn(&'static Grammar) -> Option<Tree<'t>>,
) -> Option<Tree<'t>> {
    let tree = parse(grammar)?;
    if language != Language::JavaScript || tree.skipped.is_empty() {
        return Some(tree);
    }
    let again = grammar::for_language(Language::TypeScript, true).and_then(parse);
    Some(again.filter(|it| it.skipped.is_empty()).unwrap_or(tree))
}

/// False for text that would make its grammar abort the process or use up its memory.
pub fn is_safe_to_parse(file: &SourceFile) -> bool {
    !unclosed::leaves_too_many_open(&file.text)
        && (file.language != Some(Language::Kotlin) || kotlin::is_safe_to_parse(&file.text))
}
