//! Keeps a file's imports in step with a patch.

use lurcher_base::{Language, Span};
use lurcher_ir::Binding;
use lurcher_syntax::Node;

use super::Refusable;
use super::call::Call;
use super::code::{Code, is_name};
use super::definition::is_block;
use crate::bindings::path_of;
use crate::change::{Change, Released};
use crate::recipes::twin_path;
use crate::resolve::importer_of;

/// The part of an import that binds one function of a module: `exec`, `exec as run`, or
/// `run = cp.exec`.
struct Item<'a> {
    node: Node<'a>,
    /// Where its name is in force.
    scope: Span,
    /// For the last form, what the function is read from.
    owner: Option<Node<'a>>,
}

impl<'a> Code<'a> {
    /// The name under which a library path is sure to be in force at a call.
    fn imported_as(&self, path: &str, call: &Call<'a>) -> Option<&'static str> {
        let runs_later = self.scope(call.node.span()).span() != self.whole();
        self.module.imports.iter().filter(|import| path_of(import) == path).find_map(|import| {
            let Binding::Name(name) = import.binding else { return None };
            let around = self.around(import.span);
            let is_unconditional = around.iter().filter(|&&node| is_block(node)).count() == 1;
            let is_for_types = around
                .iter()
                .any(|node| node.kind().starts_with("import") && node.child("type").is_some());
            let is_in_time = runs_later || import.span.start < call.node.span().start;
            (is_unconditional && !is_for_types && is_in_time).then_some(name.as_str())
        })
    }

    fn require_free(&self, name: &str) -> Refusable<()> {
        match self.mentions(name, self.whole()) {
            [] => Ok(()),
            _ => Err(format!("the file has its own use for the name `{name}`")),
        }
    }

    /// The name of a Python module, imported beside the one that `call` comes from if need be.
    pub fn import_module(
        &self,
        module: &str,
        call: &Call<'a>,
    ) -> Refusable<(String, Option<Change>)> {
        if let Some(name) = self.imported_as(module, call) {
            return Ok((name.to_owned(), None));
        }
        // If the name is taken, the check of what the new call resolves to says so.
        let name = first_name(call.node).map_or("", Node::text);
        let statement =
            self.mentions(name, self.whole()).iter().filter_map(|&it| self.statement(it));
        let is_in_force = |statement: &Node<'a>| {
            statement.kind().starts_with("import")
                && self.scope(statement.span()).span().contains(call.node.span())
        };
        let added = statement
            .into_iter()
            .rfind(is_in_force)
            .and_then(|it| self.insert_above(it, &format!("import {module}")));
        Ok((
            module.to_owned(),
            Some(added.ok_or(format!("there is no plain place to import `{module}`"))?),
        ))
    }

    /// Calls another function of the same module, importing it beside the old one if that was
    /// imported by name.
    pub fn rename_callee(
        &self,
        call: &Call<'a>,
        path: &str,
        twin: &str,
    ) -> Refusable<(Vec<Change>, Option<Released>)> {
        let old = path.rsplit('.').next().unwrap_or_default();
        let indirect = || format!("`{old}` is called under another name");
        let rename = |name: &str| self.change(call.name.span(), name);
        if call.receiver.is_some() {
            return if call.name.text() == old {
                Ok((vec![rename(twin)], None))
            } else {
                Err(indirect())
            };
        }
        if let Some(known) = self.imported_as(&twin_path(path, twin), call) {
            return Ok((vec![rename(known)], None));
        }
        self.require_free(twin)?;
        let item = self.item_of(call.name, old).ok_or_else(indirect)?;
        let new =
            item.owner.map_or(twin.to_owned(), |owner| format!("{twin} = {}.{twin}", owner.text()));
        let span = item.node.span();
        let changes = vec![rename(twin), self.change(span, format!("{}, {new}", item.node.text()))];
        Ok((changes, self.released(call.name, span, item.scope, self.change(span, new))))
    }

    /// The innermost one that binds a name to a module's `member`.
    fn item_of(&self, name: Node<'a>, member: &str) -> Option<Item<'a>> {
        let item = |&mention: &Node<'a>| {
            let parent = self.parent(mention)?;
            let is_member = |field| parent.field(field).is_some_and(|it| it.text() == member);
            let (node, owner) = match (parent.kind(), mention.field_name()) {
                ("object_pattern", _) if mention.text() == member => (mention, None),
                ("dotted_name", _) if parent.field_name() == "name" && parent.text() == member => {
                    (parent, None)
                }
                ("pair_pattern", "value") if is_member("key") => (parent, None),
                ("import_specifier", "name")
                    if parent.field("alias").is_none() && is_member("name") =>
                {
                    (parent, None)
                }
                ("import_specifier" | "aliased_import", "alias") if is_member("name") => {
                    (parent, None)
                }
                ("variable_declarator", "name") => {
                    let read = parent
                        .field("value")
                        .filter(|it| it.field("property").is_some_and(|it| it.text() == member))?;
                    (parent, Some(read.field("object")?))
                }
                _ => return None,
            };
            let statement = self.statement(mention).filter(|it| it.kind() != "export_statement")?;
            let scope = if self.language == Language::Python {
                self.scope(mention.span())
            } else {
                self.parent(statement)?
            };
            let is_aliased = self.parent(node).is_some_and(|it| it.kind() == "aliased_import");
            (scope.span().contains(name.span()) && !is_aliased).then_some(Item {
                node,
                scope: scope.span(),
                owner,
            })
        };
        self.mentions(name.text(), self.whole())
            .iter()
            .filter_map(item)
            .min_by_key(|it| it.scope.range().len())
    }

    /// For a patch that removes a call, whose library then may no longer be needed.
    pub fn release(&self, call: Node<'a>) -> Option<Released> {
        let name = first_name(call)?;
        let import = self.bindings.imports_of(name.text()).next()?;
        let line = self.file.line_of(import.span.start);
        let (text, path) = (self.file.line(line).trim(), import.module);
        let is_alone = match self.language {
            Language::Go => {
                text.trim_start_matches("import ").trim_start_matches(&format!("{} ", name.text()))
                    == format!("\"{path}\"")
            }
            _ => {
                text == format!("import {path}")
                    || text == format!("from {path} import {}", name.text())
            }
        };
        // Without it, a Python block might be left empty.
        let is_removable =
            is_alone && (self.language == Language::Go || self.file.line(line).starts_with(text));
        is_removable.then(|| {
            self.released(name, self.file.line_span(line), self.whole(), self.remove_line(line))
        })?
    }

    /// Nothing if another file takes the name from this one.
    fn released(&self, name: Node, import: Span, scope: Span, removal: Change) -> Option<Released> {
        let uses =
            self.mentions(name.text(), scope).len() - self.mentions(name.text(), import).len();
        let is_needed = self.language == Language::Python
            && importer_of(self.service.parsed, self.file, name.text()).is_some();
        (!is_needed).then(|| Released {
            name: name.text().to_owned(),
            at: name.span(),
            uses,
            removal,
        })
    }
}

fn first_name(call: Node) -> Option<Node> {
    call.subtree().find(|&node| is_name(node))
}
