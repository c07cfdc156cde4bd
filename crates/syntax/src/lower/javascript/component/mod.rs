//! Lowers Vue and Svelte components.
//!
//! A component becomes its module's default export: a function of its props. It runs the script,
//! then whatever hooks and handlers may run, and last the template, which so sees every value that
//! the state can take. What the template does is a call on `<view>`, to which specs give meaning:
//! `html`, `link`, `component` and `unwrap`.

mod code;
mod layout;
mod names;
mod options;
mod script;
mod svelte;
mod template;
#[cfg(test)]
mod tests;
mod vue;

use lurcher_base::{Language, Name, SourceFile, Span};
use lurcher_ir::{AggregateKind, Builder, Entry, Expr, FuncId, Function, Item, Module, Parameter};
use rustc_hash::FxHashMap;

use super::Lowering;
use super::modules::DEFAULT;
use super::scopes::collect_statements;
use crate::grammar;
use crate::lower::control::perhaps;
use crate::lower::sugar::{described, unknown};
use crate::lower::{parse_leniently, unclosed};
use crate::tree::{Grammar, Node, Tree};
use layout::{Layout, Script};

/// The variables that hold a component's props and, under Vue's options API, its `this`.
const PROPS: &str = "<props>";
const INSTANCE: &str = "<instance>";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Framework {
    Vue,
    Svelte,
}

/// What is known of the component that is being lowered.
pub(super) struct Scope<'a> {
    framework: Framework,
    text: &'a str,
    /// Reads the template's expressions.
    grammar: &'static Grammar,
    function: FuncId,
    /// Once the template is reached, how many of the function's variables are the script's.
    script_variables: Option<u32>,
    /// The variable in which a Vue template seeks the names that nothing declares.
    context: &'static str,
    /// Whether the members of that variable may be refs.
    has_refs: bool,
    /// The methods that are called with the instance as their receiver.
    methods: Vec<Name>,
    /// The option `components`, by `tag_key`.
    registered: FxHashMap<String, Expr>,
}

pub fn lower(file: &SourceFile) -> Module {
    let (text, whole) = (&*file.text, Span::new(0, file.text.len()));
    let (framework, Layout { scripts, parts, skipped }) = match file.language {
        Some(Language::Vue) => (Framework::Vue, vue::read(text)),
        _ => (Framework::Svelte, svelte::read(text)),
    };
    let is_typed = scripts.iter().any(|script| script.language == Language::TypeScript);
    let language = if is_typed { Language::TypeScript } else { Language::JavaScript };
    let mut builder = Builder::new(language, whole);
    builder.module.skipped = skipped;
    let trees: Vec<(&Script, Tree)> =
        scripts.iter().filter_map(|it| Some((it, parse_script(text, it, &mut builder)?))).collect();
    let roots = |is_instance: bool| {
        let own = trees.iter().filter(move |(script, _)| script.is_instance == is_instance);
        own.map(|(_, tree)| tree.root())
    };
    let mut lowering = Lowering::new(&mut builder, roots(false).next());

    let (mut shared, mut own) = (Vec::new(), Vec::new());
    roots(false).for_each(|root| collect_statements(root, &mut shared));
    roots(true).for_each(|root| collect_statements(root, &mut own));
    shared.extend(own.extract_if(.., |it| it.kind() == "import_statement"));
    let is_options = |it: &mut Node| it.kind() == "export_statement" && it.child(DEFAULT).is_some();
    let options = shared.extract_if(.., is_options).last();
    let mut top_level = Vec::new();
    roots(false).for_each(|root| lowering.declare_vars(root));
    lowering.hoist(&shared, &mut top_level);
    lowering.unhoisted(&shared, &mut top_level);

    lowering.begin_component(framework, text, language);
    let mut body = Vec::new();
    match framework {
        Framework::Vue => {
            let outside = scripts.iter().find_map(|script| script.source);
            lowering.options(options, outside, roots(true).next().is_some(), &mut body)
        }
        Framework::Svelte => lowering.page_data(file.name(), &mut body),
    }
    roots(true).for_each(|root| lowering.declare_vars(root));
    let derived = lowering.instance_script(&own, &mut body);
    let template = lowering.component_template(&parts);
    body.extend(template.events.into_iter().chain(derived).chain(template.output));
    lowering.builder.end_function(body);
    lowering.component = None;

    lowering.finish_exports(&mut top_level);
    builder.module.skipped.sort_unstable();
    builder.module.comments.sort_unstable();
    builder.finish(top_level)
}

fn parse_script<'t>(text: &'t str, script: &Script, builder: &mut Builder) -> Option<Tree<'t>> {
    let grammar = grammar::for_language(script.language, script.has_jsx)?;
    let parse = |grammar| parse(grammar, text, script.span, &text[script.span.range()], 0);
    let Some(tree) = parse_leniently(script.language, grammar, parse) else {
        builder.module.skipped.push(script.span);
        return None;
    };
    let lost =
        tree.skipped.iter().filter(|&&span| !super::is_before_tagged_text(span, tree.root()));
    builder.module.skipped.extend(lost);
    builder.module.comments.extend(&tree.comments);
    Some(tree)
}

fn parse<'t>(
    grammar: &'static Grammar,
    text: &'t str,
    part: Span,
    code: &str,
    lead: usize,
) -> Option<Tree<'t>> {
    let is_safe = !unclosed::leaves_too_many_open(code);
    is_safe.then(|| Tree::parse_part(grammar, text, part, code, lead as u32))?
}

impl<'a> Lowering<'a> {
    fn begin_component(&mut self, framework: Framework, text: &'a str, language: Language) {
        let function = self.builder.begin_function(Function {
            name: "component".into(),
            span: Span::new(0, text.len()),
            is_public: true,
            ..Function::default()
        });
        self.builder.module.declarations.push((DEFAULT.into(), Item::Function(function)));
        let props = self.builder.declare(PROPS.into());
        self.builder.function().parameters.push(Parameter::new(props, Span::default()));
        self.component = Some(Scope {
            framework,
            text,
            grammar: grammar::for_language(language, false).expect("scripts have a grammar"),
            function,
            script_variables: None,
            context: PROPS,
            has_refs: false,
            methods: Vec::new(),
            registered: FxHashMap::default(),
        });
    }

    fn scope(&mut self) -> &mut Scope<'a> {
        self.component.as_mut().expect("a component is open")
    }

    fn props(&mut self, span: Span) -> Expr {
        self.builder.name(PROPS.into(), span)
    }
}

fn map(entries: Vec<Entry>, span: Span) -> Expr {
    Expr::aggregate(AggregateKind::Map, entries, span)
}

/// Vue takes `<pet-card>` for `<PetCard>`.
fn tag_key(name: &str) -> String {
    name.replace('-', "").to_ascii_lowercase()
}

fn camel_case(name: &str, is_capital: bool) -> String {
    let mut camel = String::with_capacity(name.len());
    for (position, word) in name.split('-').enumerate() {
        let mut letters = word.chars();
        let is_raised = is_capital || position > 0;
        camel.extend(letters.next().map(|it| if is_raised { it.to_ascii_uppercase() } else { it }));
        camel.extend(letters);
    }
    camel
}
