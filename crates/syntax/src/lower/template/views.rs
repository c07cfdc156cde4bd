//! What FreeMarker and Velocity have in common: macros and variables that templates share through
//! includes, and escaping that the application's configuration turns on.

use lurcher_base::{Language, Name, SourceFile, Span};
use lurcher_ir::{AggregateKind, Argument, Builder, Entry, Expr, ExprKind, Operator, Stmt};

use super::cursor::Cursor;
use super::page::Page;
use super::tags::Tag;

/// A map of the macros and variables that a page defines. An included page is handed the same map,
/// and an imported one a new map.
const NAMESPACE: &str = "<namespace>";
/// Holds whether the configuration makes the engine escape what it prints.
const ESCAPES: &str = "<escapes>";
/// What templates write besides pages and the languages that lurcher knows.
const PLAIN_FORMATS: &[&str] =
    &["txt", "text", "sql", "json", "yml", "yaml", "properties", "xml", "csv", "md", "css", "sh"];

#[derive(Default)]
pub struct Sharing {
    /// The name under `template` of the engine's own specs.
    engine: &'static str,
    /// False for a template that writes code or plain text, where markup means nothing.
    pub is_html: bool,
    has_included: bool,
    /// The variables that hold an imported page's namespace.
    imported: Vec<Name>,
}

impl<'t> Page<'t> {
    pub fn begin_view(engine: &'static str, file: &'t SourceFile, tags: &[Tag]) -> Self {
        let (text, is_html, span) = (&*file.text, writes_html(file.name()), Span::default());
        let mut page = if is_html {
            Self::begin(text, tags)
        } else {
            let whole = Span::new(0, text.len());
            let mut page = Self::new(text, Builder::new(Language::Template, whole));
            page.begin_declared("render", whole, span);
            page
        };
        page.sharing = Sharing { engine, is_html, ..Sharing::default() };
        let given = page.builder.this(span).field(NAMESPACE, span);
        let place = page.hidden(NAMESPACE);
        let namespace = Expr::op(Operator::Coalesce, vec![given, empty_map(span)], span);
        page.out.push(Stmt::assign(place, namespace));
        page.hoist_last();
        page.read_configuration();
        page
    }

    /// A member of the engine's specs.
    pub fn engine(&self, member: &str, span: Span) -> Expr {
        Expr::global("template", span).field(self.sharing.engine, span).field(member, span)
    }

    /// Prints a value that is escaped only if the configuration says so.
    pub fn print_as_configured(&mut self, value: Expr, span: Span) {
        if !self.sharing.is_html {
            return self.out.push(Stmt::Eval(value));
        }
        if !matches!(value.kind, ExprKind::Const(_)) {
            let text = Expr::concat(vec![Expr::string(self.marker(span), span), value], span);
            let arguments = vec![text, self.name(ESCAPES, span)];
            self.out.push(Stmt::Eval(self.engine("print", span).apply(arguments, span)));
        }
    }

    /// A name that a page which was included earlier may have set.
    pub fn shared(&mut self, name: &str, span: Span) -> Expr {
        if self.sharing.has_included { self.macro_named(name, span) } else { self.name(name, span) }
    }

    pub fn macro_named(&mut self, name: &str, span: Span) -> Expr {
        let own = self.name(name, span);
        if self.builder.is_declared(name.into()) {
            return own;
        }
        let published = self.name(NAMESPACE, span).field(name, span);
        Expr::op(Operator::Choose, vec![Expr::unknown(Vec::new(), span), published, own], span)
    }

    /// Assigns a variable, for this page and for those that include or import it.
    pub fn set_shared(&mut self, name: &str, value: Expr) {
        let span = value.span;
        self.set(name, value);
        self.publish(name, span);
    }

    pub fn include_sharing(&mut self, name: Expr, span: Span) {
        self.sharing.has_included = true;
        let namespace = self.name(NAMESPACE, span);
        self.include(name, vec![Entry::Pair(Expr::string(NAMESPACE, span), namespace)], span);
    }

    pub fn import(&mut self, name: Expr, variable: &str, span: Span) {
        self.sharing.imported.push(variable.into());
        self.set_shared(variable, empty_map(span));
        let namespace = self.name(variable, span);
        self.include(name, vec![Entry::Pair(Expr::string(NAMESPACE, span), namespace)], span);
    }

    pub fn is_imported(&self, value: &Expr) -> bool {
        self.sharing.imported.iter().any(|name| *name == self.source(value.span))
    }

    /// Ends the innermost block of a name, which defines a macro. Macros exist from the page's
    /// start.
    pub fn close_macro(&mut self, name: &str) {
        let depth = self.blocks.len();
        self.close(name);
        if self.blocks.len() < depth && !self.is_in_function() {
            self.hoist_last();
        }
    }

    pub fn is_in_function(&self) -> bool {
        self.blocks.iter().any(|block| block.is_function())
    }

    /// Call it last, so that it follows the macros' definitions.
    pub fn publish_macros<'n>(&mut self, names: impl IntoIterator<Item = &'n str>) {
        self.close_to(0);
        for name in names {
            self.publish(name, Span::default());
            self.hoist_last();
        }
    }

    fn publish(&mut self, name: &str, span: Span) {
        let place = self.name(NAMESPACE, span).field(name, span);
        let value = self.name(name, span);
        self.out.push(Stmt::assign(place, value));
    }

    /// A variable that is not handed to included pages.
    fn hidden(&mut self, name: &str) -> Expr {
        let var = self.builder.declare(name.into());
        self.builder.var(var, Span::default())
    }

    /// The specs list the options that turn escaping on, which a file or a call may have set.
    fn read_configuration(&mut self) {
        let span = Span::default();
        let escapes = self.hidden(ESCAPES);
        self.out.push(Stmt::assign(escapes.clone(), Expr::bool(false, span)));
        let options = self.engine("options", span).apply(Vec::new(), span);
        let key = self.open_each("", options, None, None);
        let values =
            ["setting", "option"].map(|it| self.engine(it, span).apply(vec![key.clone()], span));
        self.open_if("", self.engine("escapes", span).apply(values.into(), span));
        self.out.push(Stmt::assign(escapes, Expr::bool(true, span)));
        self.close_to(0);
    }
}

impl Cursor<'_, '_> {
    /// Opens a branch whose condition is all that is left.
    pub fn open_if(&mut self) {
        let condition = self.whole();
        self.page.open_if("if", condition);
    }

    pub fn open_else_if(&mut self) {
        self.page.otherwise();
        self.open_if();
        self.page.chain();
    }

    /// Arguments with spaces or commas between them, up to the first thing that is none.
    pub fn macro_arguments(&mut self) -> Vec<Argument> {
        let mut arguments = Vec::new();
        loop {
            self.eat(",");
            let start = self.start();
            let (name, value) = (self.assigned_name(), self.expression());
            if self.at == start {
                return arguments;
            }
            arguments.push(match name {
                Some(name) => Argument::Named(name.into(), value),
                None => Argument::Positional(value),
            });
        }
    }
}

/// A name such as `Entity.java.vm` says what the template writes.
fn writes_html(name: &str) -> bool {
    let Some((written, extension)) =
        name.rsplit_once('.').and_then(|(rest, _)| Some((rest, rest.rsplit_once('.')?.1)))
    else {
        return true;
    };
    !PLAIN_FORMATS.iter().any(|it| it.eq_ignore_ascii_case(extension))
        && Language::of_path(written).is_none_or(|it| it == Language::Template)
}

fn empty_map(span: Span) -> Expr {
    Expr::aggregate(AggregateKind::Map, Vec::new(), span)
}
