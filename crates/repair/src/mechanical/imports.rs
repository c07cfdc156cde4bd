//! Keeps a file's imports in step with a patch.

use lurcher_base::{Language, Span};
use lurcher_ir::Binding;
use lurcher_syntax::Node;

use super::Refusable;
use super::bindings::path_of;
use super::call::Call;
use super::code::{Code, is_name, with_descendants};
use crate::change::{Change, Released};

impl<'a> Code<'a> {
    /// The name by which the file already knows a library path.
    fn imported_as(&self, path: &str) -> Option<&'static str> {
        self.module.imports.iter().find_map(|import| match import.binding {
            Binding::Name(name) if path_of(import) == path => Some(name.as_str()),
            _ => None,
        })
    }

    fn require_free(&self, name: &str) -> Refusable<()> {
        match self.mentions(name, self.whole()) {
            [] => Ok(()),
            _ => Err(format!("the file has its own use for the name `{name}`")),
        }
    }

    /// The name of a Python module, imported beside the one that `call` comes from if need be.
    pub fn import_module(&self, module: &str, call: &Call<'a>) -> Refusable<(String, Option<Change>)> {
        if let Some(name) = self.imported_as(module) {
            return Ok((name.to_owned(), None));
        }
        self.require_free(module)?;
        let name = first_name(call.node).map_or("", Node::text);
        let statement = self.mentions(name, self.whole()).iter().filter_map(|&it| self.statement(it));
        let is_in_force = |statement: &Node<'a>| {
            statement.kind().starts_with("import") && self.scope(statement.span()).span().contains(call.node.span())
        };
        let added =
            statement.into_iter().find(is_in_force).and_then(|it| self.insert_above(it, &format!("import {module}")));
        Ok((module.to_owned(), Some(added.ok_or(format!("there is no plain place to import `{module}`"))?)))
    }

    /// Calls another function of the same module, importing it if the old one was imported by name.
    pub fn rename_callee(&self, call: &Call<'a>, path: &str, name: &str) -> Refusable<(Vec<Change>, Option<Released>)> {
        let (module, old) = path.rsplit_once('.').unwrap_or_default();
        let indirect = || format!("`{old}` is called under another name");
        if call.name.text() != old {
            return Err(indirect());
        }
        if call.receiver.is_some() {
            return Ok((vec![self.change(call.name.span(), name)], None));
        }
        if let Some(known) = self.imported_as(&format!("{module}.{name}")) {
            return Ok((vec![self.change(call.name.span(), known)], None));
        }
        self.require_free(name)?;
        let import =
            self.bindings.import_of(old).filter(|it| it.member.is_some_and(|it| it == old)).ok_or_else(indirect)?;
        let changes = vec![self.change(call.name.span(), name), self.change(import.span, format!("{old}, {name}"))];
        Ok((changes, Some(self.released(call.name, import.span, self.change(import.span, name)))))
    }

    /// For a patch that removes a call, whose library then may no longer be needed.
    pub fn release(&self, call: Node<'a>) -> Option<Released> {
        let name = first_name(call)?;
        let import = self.bindings.import_of(name.text())?;
        let line = self.file.line_of(import.span.start);
        let (text, path) = (self.file.line(line).trim(), import.module);
        let is_alone = match self.language {
            Language::Go => text.trim_start_matches("import ") == format!("\"{path}\""),
            _ => text == format!("import {path}") || text == format!("from {path} import {}", name.text()),
        };
        // Without it, a Python block might be left empty.
        let is_removable = is_alone && (self.language == Language::Go || self.file.line(line).starts_with(text));
        is_removable.then(|| self.released(name, self.file.line_span(line), self.remove_line(line)))
    }

    fn released(&self, name: Node, import: Span, removal: Change) -> Released {
        let uses = self.mentions(name.text(), self.whole()).len() - self.mentions(name.text(), import).len();
        Released { name: name.text().to_owned(), at: name.span(), uses, removal }
    }
}

fn first_name(call: Node) -> Option<Node> {
    with_descendants(call).find(|&node| is_name(node))
}
