//! Rewrites that put a function somewhere else: among its neighbours, or in a file of its own.

use std::collections::BTreeSet;

use fastrand::Rng;
use lurcher_base::{Language, SourceFile};
use lurcher_syntax::Node;

use super::Traced;
use super::names::WORD;

const FUNCTIONS: [&str; 4] =
    ["function_definition", "function_declaration", "method_declaration", "method_definition"];
/// What may stand around a function's definition.
const WRAPPERS: [&str; 2] = ["decorated_definition", "export_statement"];

fn function_in(node: Node) -> Option<Node> {
    let inner = if WRAPPERS.contains(&node.kind()) { node.children().last()? } else { node };
    FUNCTIONS.contains(&inner.kind()).then_some(inner)
}

fn name_of<'t>(declaration: Node<'t>) -> &'t str {
    declaration
        .field("name")
        .or_else(|| declaration.child("simple_identifier"))
        .map_or("", Node::text)
}

/// What runs where a statement stands: all but the body of a function.
fn words_run(statement: Node<'_>) -> BTreeSet<&str> {
    let body = function_in(statement).and_then(|function| function.field("body"));
    let end = body.map_or(statement.text().len(), |body| {
        (body.span().start - statement.span().start) as usize
    });
    words(&statement.text()[..end])
}

fn words(text: &str) -> BTreeSet<&str> {
    WORD.find_iter(text).map(|word| word.as_str()).collect()
}

/// Shuffles each run of functions, unless one's heading names another, as a decorator or an
/// overload does.
pub fn reorder(mut files: Vec<Traced>, random: &mut Rng) -> Vec<Traced> {
    for traced in &mut files {
        let file = traced.file();
        let Some(tree) = lurcher_syntax::parse(&file) else { continue };
        let (mut waiting, mut edits) = (vec![tree.root()], Vec::new());
        while let Some(parent) = waiting.pop() {
            let members = members_of(parent);
            for run in members.split(|member| function_in(member.1).is_none()) {
                let is_named_by = |a: Node, b: Node| {
                    a != b && words_run(b).contains(function_in(a).map_or("", name_of))
                };
                if !run.iter().any(|a| run.iter().any(|b| is_named_by(a.1, b.1))) {
                    let stretches =
                        run.iter().map(|(first, last)| first.span().to(last.span()).range());
                    let mut shuffled: Vec<_> =
                        stretches.clone().map(|it| traced.part(it)).collect();
                    random.shuffle(&mut shuffled);
                    // A comment that ends one function must not swallow what follows its new place.
                    shuffled.iter_mut().for_each(|function| function.push(Traced::added("\n")));
                    edits.extend(stretches.zip(shuffled).filter(|_| run.len() > 1));
                }
            }
            waiting.extend(parent.children().filter(|&child| function_in(child).is_none()));
        }
        traced.replace(edits);
    }
    files
}

/// Each child with the first of the decorators before it, which TypeScript's grammar puts beside a
/// method.
fn members_of(parent: Node) -> Vec<(Node, Node)> {
    let children: Vec<_> = parent.children().collect();
    children
        .split_inclusive(|child| child.kind() != "decorator")
        .map(|it| (it[0], it[it.len() - 1]))
        .collect()
}

/// In Java, where every function is in a class, a class moves.
pub fn move_one(mut files: Vec<Traced>, random: &mut Rng) -> Vec<Traced> {
    let mut order: Vec<_> = (0..files.len()).collect();
    random.shuffle(&mut order);
    let moved = order.into_iter().find_map(|index| move_from(&mut files[index], random));
    files.extend(moved);
    files
}

fn move_from(traced: &mut Traced, random: &mut Rng) -> Option<Traced> {
    let file = traced.file();
    let tree = lurcher_syntax::parse(&file)?;
    let (imports, statements): (Vec<_>, Vec<_>) =
        tree.root().children().partition(|&node| is_import(node));
    let movable: Vec<_> =
        statements.iter().filter(|&&it| can_move(&file, it, &imports, &statements)).collect();
    let chosen = **random.choice(&movable)?;

    let mut moved = Traced::added(
        &imports.iter().map(|import| format!("{}\n", import.text())).collect::<String>(),
    );
    moved.path =
        file.path.replace(file.name(), &format!("moved.{}", file.name().rsplit('.').next()?));
    let name = name_of(chosen);
    let is_module = imports.iter().any(|import| import.kind() == "import_statement");
    let (import, export) = match file.language? {
        Language::Python if file.folder().is_empty() => {
            (format!("from moved import {name}"), String::new())
        }
        Language::Python => (format!("from .moved import {name}"), String::new()),
        Language::JavaScript | Language::TypeScript if is_module => {
            (format!("import {{ {name} }} from './moved';"), format!("export {{ {name} }};"))
        }
        Language::JavaScript | Language::TypeScript => (
            format!("const {{ {name} }} = require('./moved');"),
            format!("module.exports = {{ {name} }};"),
        ),
        _ => Default::default(),
    };
    moved.push(traced.part(chosen.span().range()));
    moved.push(Traced::added(&format!("\n{export}\n")));
    let top =
        if import.is_empty() { chosen.span().start } else { statements[0].span().start } as usize;
    let edits = vec![
        (chosen.span().range(), Traced::added("")),
        (top..top, Traced::added(&(import + "\n"))),
    ];
    traced.replace(edits);
    Some(moved)
}

/// Also a file's package.
fn is_import(node: Node) -> bool {
    let callee =
        node.first_child().and_then(|declarator| declarator.field("value")?.field("function"));
    let is_require = callee.is_some_and(|callee| callee.text() == "require");
    is_require
        || node.kind().starts_with("import")
        || node.kind().starts_with("package")
        || node.kind().starts_with("namespace_")
        || node.kind() == "php_tag"
}

/// Where files do not share a package, the function must need nothing of its file but the imports.
fn can_move(file: &SourceFile, node: Node, imports: &[Node], statements: &[Node]) -> bool {
    match file.language {
        // A directive such as `"use server"` gives the file's functions their meaning.
        _ if statements[0].text().trim_start_matches(['"', '\'']).starts_with("use ") => false,
        Some(Language::Java) => node.kind() == "class_declaration" && statements.len() > 1,
        Some(Language::Go) => FUNCTIONS.contains(&node.kind()),
        Some(Language::Kotlin) => {
            FUNCTIONS.contains(&node.kind())
                && !statements.iter().any(|it| it.text().starts_with("private "))
        }
        _ => {
            let (name, used) = (name_of(node), words(node.text()));
            let imported: BTreeSet<_> =
                imports.iter().flat_map(|import| words(import.text())).collect();
            let is_needed =
                |word: &str| word != name && used.contains(word) && !imported.contains(word);
            let others = || statements.iter().filter(|&&other| other != node);
            FUNCTIONS.contains(&node.kind())
                && others()
                    .flat_map(|&other| bound_by(other))
                    .all(|word| word != name && !is_needed(word))
        }
    }
}

/// At least the names that a top-level statement gives a value.
fn bound_by(statement: Node<'_>) -> BTreeSet<&str> {
    match function_in(statement) {
        Some(function) => BTreeSet::from([name_of(function)]),
        None => {
            let targets = [statement].into_iter().chain(statement.descendants());
            let targets =
                targets.filter(|node| matches!(node.field_name(), "name" | "left" | "alias"));
            targets.flat_map(|node| words(node.text())).collect()
        }
    }
}
