//! Words a flow: who gives what value, where it goes, and what they can do by it.

use lurcher_base::{Reach, Site};
use lurcher_ir::{Expr, ExprKind, Node, Stmt};

use super::Judge;
use super::access::{Served, table_key};
use super::writes::Write;
use crate::interpret::ARGUMENT;
use crate::spec::RuleId;
use crate::value::{Label, LabelKind, Origin, Trait};
use crate::wording::last_name;

impl Judge<'_> {
    /// The first sentence of a flow's message.
    pub(super) fn describe_flow(&self, label: &Label, sink: Site) -> String {
        if let LabelKind::Tracked(_) = label.kind {
            let source = self.sink_name(label.source().site);
            return format!("Data from {source} reaches {}.", self.sink_name(sink));
        } else if label.kind != LabelKind::Predictable {
            return format!("{} reaches {}.", describe(label), self.sink_name(sink));
        }
        let used = if label.name.is_empty() {
            format!("is given to {}", self.sink_name(sink))
        } else {
            format!("becomes `{}`", label.name)
        };
        format!(
            "A value from {} {used}. It must be unguessable, and an outsider can predict it.",
            self.sink_name(label.source().site)
        )
    }

    /// Who can do what, for a rule that says what there is to gain.
    pub(super) fn describe_gain(&self, rule: RuleId, giver: Option<&Served>) -> Option<String> {
        let gain = Some(&self.program.specs.traits(rule).gain).filter(|it| !it.is_empty())?;
        let Some(route) = giver else { return Some(format!(" Whoever controls it can {gain}.")) };
        let who = match route.reach() {
            Reach::Anonymous => "Anyone who calls",
            Reach::User => "A signed-in user who calls",
            _ if route.is_for_administrators => "An administrator who calls",
            Reach::Privileged => "A user with the rights to call",
            Reach::Unknown | Reach::Operator => "A caller of",
        };
        Some(format!(" {who} `{}` can {gain}.", route.label()))
    }

    pub(super) fn describe_write(&self, write: &Write, read: &Label) -> String {
        let writer =
            write.served.map_or_else(|| self.program.symbol_at(write.access.site), Served::label);
        let writer = if writer.is_empty() { "A request".to_owned() } else { format!("`{writer}`") };
        match table_key(&write.access.table) == table_key(&read.origin) {
            true => format!(" {writer} writes input there."),
            false => format!(
                " {writer} writes input to a column of that name in `{}`.",
                write.access.table
            ),
        }
    }

    /// The callee of the call at a site, or else what the code there does.
    pub(super) fn sink_name(&self, site: Site) -> String {
        if self.is_page_text(site) {
            return format!("the text of `{}`", self.program.snapshot()[site.file].name());
        }
        let code = self.code(site);
        if code.starts_with("return ") {
            return "the response".to_owned();
        }
        // A front end names the language's own operations in angle brackets.
        let operation = self.callee_at(site).filter(|it| *it != lurcher_ir::Function::CONSTRUCTOR);
        if let Some(own) =
            operation.as_deref().and_then(|it| it.strip_prefix('<')?.strip_suffix('>'))
        {
            return format!("`{own}`");
        }
        // A call need not have brackets.
        let has_bare_calls = self.program.has_code(site.file)
            && self.program.semantics(site.file).members == crate::semantics::Members::Methods;
        let last = code.rsplit_once('.').filter(|it| has_bare_calls && it.0.contains(['(', '{']));
        if let Some((_, name)) = last.filter(|it| {
            it.0.ends_with([')', '}']) && it.1.chars().all(|c| c.is_alphanumeric() || c == '_')
        }) {
            return format!("`{name}`");
        }
        let is_name = |it: &&str| {
            it.contains('.') && it.chars().all(|c| c.is_alphanumeric() || "._:!?".contains(c))
        };
        let bare = code
            .split_once(' ')
            .filter(|it| it.1.starts_with(|c: char| c.is_alphanumeric() || "\"'@:".contains(c)));
        if let Some(callee) = bare.map(|it| it.0).filter(is_name) {
            return format!("`{callee}`");
        }
        let mut depth = 0;
        let opens_last_call = |&(_, c): &(usize, char)| {
            depth += i32::from(c == ')') - i32::from(c == '(');
            depth == 0
        };
        let start = if code.ends_with(')') {
            code.char_indices().rev().find(opens_last_call).map(|it| it.0)
        } else {
            code.find('(')
        };
        let is_plain = |callee: &&str| {
            !callee.is_empty() && !callee.trim_start_matches("new ").contains([' ', '"', '\'', '`'])
        };
        let mut callees = [start, code.find('(')].into_iter().flatten().map(|at| &code[..at]);
        callees
            .find(is_plain)
            .map_or_else(|| self.other_sink_name(site), |callee| format!("`{callee}`"))
    }

    fn is_page_text(&self, site: Site) -> bool {
        self.program.has_code(site.file) && self.program.semantics(site.file).is_template()
    }

    fn other_sink_name(&self, site: Site) -> String {
        let mut name = None;
        self.walk_around(site, |node| match node {
            Node::Stmt(Stmt::Return(_, span)) if *span == site.span => {
                name = Some("the response".to_owned())
            }
            Node::Expr(Expr { kind: ExprKind::Field(_, field), span }) if *span == site.span => {
                name = Some(format!("`{field}`"))
            }
            Node::Expr(Expr { kind: ExprKind::Call(call), span }) if *span == site.span => {
                name = last_name(&call.callee).map(|it| format!("`{it}`")).or(name.take())
            }
            _ => {}
        });
        name.unwrap_or_else(|| format!("`{}`", self.code(site).replace('`', "'")))
    }
}

/// What a label is, to start a sentence with.
pub fn describe(label: &Label) -> String {
    let named = |what: &str| {
        if label.name.is_empty() || label.name == "*" {
            what.to_owned()
        } else {
            format!("{what} (`{}`)", label.name)
        }
    };
    match label.kind {
        LabelKind::Input => named(match Origin::of(label.origin) {
            Some(Origin::Query) => "The query string",
            Some(Origin::Body) => "The request's body",
            Some(Origin::Path) => "The URL's path",
            Some(Origin::Header) => "A request header",
            Some(Origin::Cookie) => "A cookie",
            Some(Origin::File) => "An upload",
            Some(Origin::Page) => "The page's address",
            Some(Origin::Message) => "A message",
            _ => "Input",
        }),
        LabelKind::Stored if label.origin == ARGUMENT => "An argument of unknown origin".to_owned(),
        LabelKind::Stored if label.traits.has(Trait::Presumed) => {
            named(super::repeats::RECORDS_FIELD)
        }
        LabelKind::Stored if label.origin.is_empty() => named("Stored data"),
        LabelKind::Stored => named(&format!("Data from `{}`", label.origin)),
        LabelKind::Identity => named("The caller's identity"),
        LabelKind::Exception => "An exception's text".to_owned(),
        LabelKind::Sensitive => named("The server's configuration"),
        LabelKind::Predictable => "A predictable value".to_owned(),
        LabelKind::Prototype => "An object that input chooses".to_owned(),
        LabelKind::Tracked(_) => "Data that a rule follows".to_owned(),
        LabelKind::Archive => "The name of an archive's entry".to_owned(),
    }
}
