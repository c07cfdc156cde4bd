//! Lowers server-side templates and MyBatis mappers. This file tells the dialect.
//!
//! A page becomes a function `render`, whose receiver holds its context. What it does is a call on
//! `template`, to which specs give meaning: `write`, `raw`, `contextual`, `filter.NAME`, `include`
//! and `form`.

mod blocks;
mod cursor;
mod ejs;
mod embedded;
mod erb;
mod expressions;
mod freemarker;
mod go;
mod handlebars;
mod indented;
mod jinja;
mod jsp;
mod mapper_annotations;
pub mod markup;
mod mybatis;
mod operands;
mod page;
mod pug;
mod razor;
pub mod stitched;
pub mod tags;
#[cfg(test)]
mod tests;
mod thymeleaf;
mod velocity;
mod views;

use lurcher_base::SourceFile;
use lurcher_ir::Module;

pub use mapper_annotations::implement_mapper_methods;
use page::Page;

pub fn lower(file: &SourceFile) -> Option<Module> {
    let text = &*file.text;
    let dialect = match file.path.rsplit('.').next()?.to_ascii_lowercase().as_str() {
        "xml" => return mybatis::lower(text),
        "jsp" | "jspf" | "jspx" => jsp::lower,
        "cshtml" => razor::lower,
        "ejs" => ejs::lower,
        "erb" => return Some(erb::lower(&file.path, text)),
        "haml" => return Some(indented::lower(text, indented::Dialect::Haml)),
        "slim" => return Some(indented::lower(text, indented::Dialect::Slim)),
        "hbs" | "handlebars" | "mustache" => handlebars::lower,
        "pug" | "jade" => pug::lower,
        "gohtml" => go::lower,
        "jinja" | "jinja2" | "j2" | "njk" | "twig" => jinja::lower,
        "ftl" | "ftlh" | "ftlx" => return Some(freemarker::lower(file)),
        "vm" | "vtl" => return Some(velocity::lower(file)),
        _ if freemarker::is_used_in(text) => return Some(freemarker::lower(file)),
        _ if velocity::is_used_in(text) => return Some(velocity::lower(file)),
        _ => match dialect_of(text) {
            Some(dialect) => dialect,
            None => return plain(text),
        },
    };
    Some(dialect(text))
}

fn dialect_of(text: &str) -> Option<fn(&str) -> Module> {
    let actions = || text.split("{{").skip(1).map(|rest| rest.trim_start_matches(['-', '~', ' ']));
    let is_go = |action: &str| {
        [".", "$.", "end}", "end }", "end -", "define \"", "template \""]
            .iter()
            .any(|it| action.starts_with(it))
    };
    Some(if text.contains("{%") && text.contains("%}") {
        jinja::lower
    } else if thymeleaf::is_used_in(text) {
        thymeleaf::lower
    } else if actions().any(|action| action.starts_with(['#', '{', '>'])) {
        handlebars::lower
    } else if actions().any(is_go) {
        go::lower
    } else if text.contains("<%@") {
        jsp::lower
    } else if text.contains("<%") && text.contains("%>") {
        ejs::lower
    } else if actions().next().is_some() {
        jinja::lower
    } else {
        return None;
    })
}

/// HTML without template tags may still hold scripts and forms.
fn plain(text: &str) -> Option<Module> {
    let module = Page::begin(text, &[]).finish();
    let is_empty = module.functions.iter().all(|function| function.body.is_empty());
    (!is_empty || !module.skipped.is_empty()).then_some(module)
}
