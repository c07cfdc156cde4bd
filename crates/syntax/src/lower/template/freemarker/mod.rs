//! FreeMarker templates: their directives, and the rules by which they escape.

mod operands;
mod tags;

use std::sync::LazyLock;

use lurcher_base::{SourceFile, Span};
use lurcher_ir::{Argument, CallStyle, Expr, ExprKind, Module, Operator, ParameterKind, Stmt};
use regex::Regex;

use super::cursor::{Cursor, Syntax};
use super::embedded::take_argument;
use super::page::{Output, Page};
use super::tags::Tag;
use operands::snake_case;

/// The parameter by which a macro gets the body of its call, and the variable that passes it.
const NESTED: &str = "<nested>";
const BODY: &str = "<body>";
/// Holds what a `<#list>` leaves to its `<#items>`.
const ITEMS: &str = "<items>";
/// The rule of an `<#escape>` is read again for each value. Real pages have one, of a few words.
const MAX_RULES: usize = 4;
const MAX_RULE_BYTES: usize = 200;

/// How values are escaped in a stretch of a template.
#[derive(Clone)]
struct Escaping {
    /// Whether the output format is HTML or XML; nothing if the configuration decides.
    is_markup: Option<bool>,
    is_automatic: bool,
    /// The `x as x?html` of each `<#escape>`, outermost first.
    rules: Vec<Span>,
}

/// A macro's call that waits for its body to end.
struct Waiting {
    callee: Expr,
    arguments: Vec<Argument>,
    span: Span,
}

struct Lowering<'t> {
    page: Page<'t>,
    /// Each with the number of blocks that are open while it holds. The first is the template's.
    escaping: Vec<(usize, Escaping)>,
    waiting: Vec<(usize, Waiting)>,
}

pub fn is_used_in(text: &str) -> bool {
    static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"<#(?:if|list|assign|include|import|macro|escape|ftl)[ \t\r\n]|</@|\[#ftl";
        Regex::new(pattern).expect("the pattern is valid")
    });
    DIRECTIVE.is_match(text)
}

pub fn lower(file: &SourceFile) -> Module {
    let (tags, unclosed) = tags::find(&file.text);
    let mut page = Page::begin_view("freemarker", file, &tags);
    unclosed.into_iter().for_each(|rest| page.skip(rest));
    let macros = declare_names(&mut page, &tags);
    let name = file.name().to_ascii_lowercase();
    let is_markup = (name.ends_with(".ftlh") || name.ends_with(".ftlx")).then_some(true);
    let escaping = vec![(0, Escaping { is_markup, is_automatic: true, rules: Vec::new() })];
    let mut lowering = Lowering { page, escaping, waiting: Vec::new() };
    for tag in tags {
        if lowering.page.gives_up_at(tag.span) {
            break;
        }
        lowering.tag(tag);
    }
    lowering.page.publish_macros(macros);
    lowering.page.finish()
}

/// A macro may use what is defined further down. Gives the names of the macros and functions.
fn declare_names<'t>(page: &mut Page<'t>, tags: &[Tag]) -> Vec<&'t str> {
    let mut macros = Vec::new();
    for tag in tags.iter().filter(|tag| tag.opener == tags::DIRECTIVE) {
        let mut cursor = page.cursor(tag.inner, Syntax::FreeMarker);
        if let Some(keyword @ ("macro" | "function" | "assign" | "global")) = cursor.word() {
            let name = defined_name(&mut cursor);
            page.lasting(name, tag.span);
            macros.extend(matches!(keyword, "macro" | "function").then_some(name));
        }
    }
    macros
}

impl Lowering<'_> {
    fn tag(&mut self, tag: Tag) {
        let keyword = tag.keyword(self.page.text).to_ascii_lowercase();
        match (tag.opener, keyword.as_str()) {
            (tags::PRINT, _) => self.print(tag),
            (tags::CALL, _) => self.call(tag),
            (tags::CALL_END, _) => self.end_call(),
            (tags::END, "macro" | "function") => self.page.close_macro(&keyword),
            (tags::END, "recover") => self.page.close("attempt"),
            (tags::END, _) => self.page.close(&keyword),
            (
                tags::DIRECTIVE,
                "ftl" | "outputformat" | "autoesc" | "noautoesc" | "escape" | "noescape",
            ) => self.change_escaping(&keyword, tag),
            (tags::DIRECTIVE, _) => {
                let mut cursor = self.page.cursor(tag.inner, Syntax::FreeMarker);
                cursor.word();
                directive(&mut cursor, &keyword, tag.span);
            }
            _ => {}
        }
        let depth = self.page.blocks.len();
        while self.escaping.pop_if(|(needed, _)| *needed > depth).is_some() {}
        while self.waiting.pop_if(|(needed, _)| *needed > depth).is_some() {}
    }

    fn current(&self) -> Escaping {
        self.escaping.last().expect("the template's own is never taken out").1.clone()
    }

    fn change_escaping(&mut self, keyword: &str, tag: Tag) {
        let mut escaping = self.current();
        let mut cursor = self.page.cursor(tag.inner, Syntax::FreeMarker);
        cursor.word();
        let is_markup = |format: &str| Some(format.contains("ML"));
        match keyword {
            "ftl" => {
                while let Some(name) = cursor.assigned_name() {
                    let value = cursor.freemarker_operand();
                    let value = cursor.page.source(value.span);
                    match snake_case(name).as_str() {
                        "output_format" => escaping.is_markup = is_markup(value),
                        "auto_esc" => escaping.is_automatic = value != "false",
                        _ => {}
                    }
                }
            }
            "outputformat" => escaping.is_markup = is_markup(cursor.rest()),
            "autoesc" | "noautoesc" => escaping.is_automatic = keyword == "autoesc",
            "noescape" => drop(escaping.rules.pop()),
            _ if escaping.rules.len() < MAX_RULES && cursor.rest().len() <= MAX_RULE_BYTES => {
                escaping.rules.push(Span::new(cursor.at, cursor.end))
            }
            _ => cursor.give_up(),
        }
        if keyword != "ftl" {
            self.page.open_scope(keyword);
        }
        self.escaping.push((self.page.blocks.len(), escaping));
    }

    fn print(&mut self, tag: Tag) {
        let Escaping { is_markup, is_automatic, rules } = self.current();
        let page = &mut self.page;
        let mut value = page.cursor(tag.inner, Syntax::FreeMarker).whole();
        let depth = page.blocks.len();
        for &rule in rules.iter().rev() {
            page.open_scope("");
            let mut cursor = page.cursor(rule, Syntax::FreeMarker);
            let name = cursor.freemarker_name();
            cursor.page.bind(name, value);
            cursor.eat("as");
            value = cursor.whole();
        }
        match (unescaped(&mut value), is_markup) {
            _ if !page.sharing.is_html => page.print(Output::Contextual, value, tag.span),
            (Some(inner), _) => page.print(Output::Raw, inner, tag.span),
            (None, None) if is_automatic => page.print_as_configured(value, tag.span),
            (None, Some(true)) if is_automatic => page.print(Output::Escaped, value, tag.span),
            (None, _) => page.print(Output::Raw, value, tag.span),
        }
        page.close_to(depth);
    }

    /// `<@name a=b; item>`. A body is lowered where it stands, unless the macro hands it values.
    fn call(&mut self, tag: Tag) {
        let mut cursor = self.page.cursor(tag.inner, Syntax::FreeMarker);
        let (start, name) = (cursor.start(), cursor.freemarker_name());
        let mut callee = cursor.page.macro_named(name, cursor.since(start));
        while cursor.unread().starts_with('.') && cursor.eat(".") {
            let (member, span) = (cursor.freemarker_name(), cursor.since(start));
            callee = callee.index(Expr::string(member, span), span);
            cursor.link();
        }
        let arguments = cursor.macro_arguments();
        let has_body = !tag.prints;
        if has_body && cursor.eat(";") {
            cursor.page.open_function(tags::CALL, BODY, tag.span);
            cursor.separated(";", |cursor| {
                let name = cursor.freemarker_name();
                cursor.page.parameter(name, None, tag.span)
            });
            let waiting = Waiting { callee, arguments, span: tag.span };
            return self.waiting.push((self.page.blocks.len(), waiting));
        }
        self.page.out.push(Stmt::Eval(callee.call(arguments, CallStyle::Plain, tag.span)));
        if has_body {
            self.page.open_scope(tags::CALL);
        }
    }

    fn end_call(&mut self) {
        let depth = self.page.blocks.len();
        self.page.close(tags::CALL);
        let closed = self.page.blocks.len() + 1;
        if let Some((_, mut call)) = self.waiting.pop_if(|it| it.0 == closed && closed <= depth) {
            call.arguments.push(Argument::Named(NESTED.into(), self.page.name(BODY, call.span)));
            let call = call.callee.call(call.arguments, CallStyle::Plain, call.span);
            self.page.out.push(Stmt::Eval(call));
        }
    }
}

/// What stands before a last `?no_esc`.
fn unescaped(value: &mut Expr) -> Option<Expr> {
    let ExprKind::Call(call) = &mut value.kind else { return None };
    matches!(call.callee.kind, ExprKind::Field(_, name) if name == "no_esc")
        .then(|| take_argument(call))?
}

fn directive(cursor: &mut Cursor, keyword: &str, span: Span) {
    let undecided = Expr::unknown(Vec::new(), span);
    match keyword {
        "if" => cursor.open_if(),
        "elseif" => cursor.open_else_if(),
        "else" | "recover" => cursor.page.otherwise(),
        "attempt" => cursor.page.open_if(keyword, undecided),
        "switch" => cursor.page.open_scope(keyword),
        "case" | "on" | "default" => {
            if cursor.page.blocks.last().is_some_and(|block| block.name == "case") {
                cursor.page.close("case");
            }
            cursor.page.open_if("case", undecided);
        }
        "list" => {
            let over = cursor.expression();
            if cursor.eat("as") {
                return each(cursor, keyword, over);
            }
            cursor.page.open_scope(keyword);
            cursor.page.bind(ITEMS, over);
        }
        "items" if cursor.eat("as") => {
            let over = cursor.page.name(ITEMS, span);
            each(cursor, keyword, over);
        }
        "foreach" => {
            let item = cursor.freemarker_name();
            cursor.eat("in");
            let over = cursor.whole();
            cursor.page.open_each(keyword, over, None, Some(item));
        }
        "assign" | "global" | "local" => assignments(cursor, keyword, span),
        "macro" | "function" => function(cursor, keyword, span),
        "return" => {
            let value = cursor.whole();
            cursor.page.out.push(Stmt::Return(value, span));
        }
        "stop" => cursor.page.out.push(Stmt::Throw(undecided)),
        "nested" if cursor.page.builder.is_declared(NESTED.into()) => {
            let arguments = cursor.macro_arguments();
            let body = cursor.page.name(NESTED, span);
            cursor.page.out.push(Stmt::Eval(body.call(arguments, CallStyle::Plain, span)));
        }
        "include" => {
            let name = template_name(cursor);
            cursor.page.include_sharing(name, span);
        }
        "import" => {
            let name = template_name(cursor);
            cursor.eat("as");
            let variable = cursor.freemarker_name();
            cursor.page.import(name, variable, span);
        }
        _ => {}
    }
}

/// `*/` stands for the template's folder or any above it.
fn template_name(cursor: &mut Cursor) -> Expr {
    let name = cursor.expression();
    match name.as_str() {
        Some(path) => Expr::string(path.rsplit("*/").next().unwrap_or_default(), name.span),
        None => name,
    }
}

/// What follows `as`: an item, or a key and its value.
fn each(cursor: &mut Cursor, keyword: &str, over: Expr) {
    let first = cursor.freemarker_name();
    let (key, item) =
        if cursor.eat(",") { (Some(first), cursor.freemarker_name()) } else { (None, first) };
    cursor.page.open_each(keyword, over, key, Some(item));
}

/// The name that a directive defines may be in quotes.
fn defined_name<'t>(cursor: &mut Cursor<'_, 't>) -> &'t str {
    let Some(quote) = ["\"", "'"].into_iter().find(|quote| cursor.eat(quote)) else {
        return cursor.freemarker_name();
    };
    let name = cursor.take_while(|it| !quote.starts_with(it));
    cursor.eat(quote);
    name
}

fn assignments(cursor: &mut Cursor, keyword: &str, span: Span) {
    loop {
        let name = defined_name(cursor);
        if name.is_empty() {
            return cursor.give_up();
        }
        let value = if cursor.eat("=") {
            cursor.expression()
        } else if cursor.eat("+=") {
            let operands = vec![cursor.page.name(name, span), cursor.expression()];
            Expr::op(Operator::Add, operands, span)
        } else if ["++", "--", "-=", "*=", "/=", "%="].iter().any(|it| cursor.eat(it)) {
            return cursor.page.set(name, Expr::unknown(Vec::new(), span));
        } else {
            // It captures its body, whose values are judged where they are printed into it.
            cursor.page.set(name, Expr::unknown(Vec::new(), span));
            return cursor.page.open_scope(keyword);
        };
        if keyword == "local" && cursor.page.is_in_function() {
            cursor.page.builder.declare_in_function(name.into());
            cursor.page.set(name, value);
        } else {
            cursor.page.set_shared(name, value);
        }
        cursor.eat(",");
    }
}

fn function(cursor: &mut Cursor, keyword: &str, span: Span) {
    let name = defined_name(cursor);
    cursor.page.open_function(keyword, name, span);
    let is_macro = keyword == "macro";
    let add = |cursor: &mut Cursor, name: &str, default, kind| {
        cursor.page.parameter(name, default, span);
        let parameters = &mut cursor.page.builder.function().parameters;
        parameters.last_mut().expect("one was just added").kind = kind;
    };
    cursor.eat("(");
    while let Some(name) = Some(cursor.freemarker_name()).filter(|it| !it.is_empty()) {
        let default = cursor.eat("=").then(|| cursor.expression());
        let kind = match cursor.eat("...") {
            false => ParameterKind::Single,
            true if is_macro => ParameterKind::NamedRest,
            true => ParameterKind::Rest,
        };
        add(cursor, name, default, kind);
        cursor.eat(",");
    }
    if is_macro {
        add(cursor, NESTED, None, ParameterKind::Named);
    }
}
