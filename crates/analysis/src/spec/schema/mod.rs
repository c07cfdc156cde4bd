//! The tables of a spec file. `docs/specs.md` is their manual, and each doc comment here becomes
//! the description that an editor shows for that key.

macro_rules! tables {
    ($($(#[doc = $doc:literal])* $name:ident {
        $($(#[doc = $field_doc:literal])* $field:ident: $ty:ty,)*
    })*) => {$(
        $(#[doc = $doc])*
        #[derive(Debug, Default, serde::Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct $name {
            $($(#[doc = $field_doc])* pub $field: $ty,)*
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            #[allow(dead_code)]
            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                // As TOML has them: a name is a text, and nothing is null.
                type Name = String;
                type Option<T> = T;
                let keys = vec![$(
                    (stringify!($field), concat!($($field_doc),*), generator.subschema_for::<$ty>()),
                )*];
                $crate::spec::schema::json::table(concat!($($doc),*), keys)
            }
        }
    )*};
}

/// Tables that apply to the calls at `path` which meet every `when` and no `unless`.
macro_rules! call_tables {
    ($($(#[doc = $doc:literal])* $name:ident { $($body:tt)* })*) => {$(
        tables! {
            $(#[doc = $doc])*
            $name {
                /// How the function is reached from its import, as in `requests.get`. `{a,b}` is
                /// a choice and `*` is any name. The project's own start with `<project>.`.
                path: Many<String>,
                /// The table applies only if all of these conditions hold.
                when: Vec<Condition>,
                /// The table does not apply if any of these conditions holds.
                unless: Vec<Condition>,
                $($body)*
            }
        }

        impl super::Conditional for $name {
            fn conditions(&self) -> (&[Condition], &[Condition]) {
                (&self.when, &self.unless)
            }
        }
    )*};
}

macro_rules! call_specs {
    ($($name:ident in $list:ident,)*) => {
        /// Everything that the specs say about calling one path.
        #[derive(Default)]
        pub struct CallSpecs<'a> {
            $(pub $list: Vec<&'a $name>,)*
        }

        #[derive(Debug)]
        pub enum CallSpec {
            $($name($name),)*
        }

        impl CallSpec {
            pub fn paths(&self) -> &[String] {
                match self {
                    $(Self::$name(spec) => &spec.path,)*
                }
            }
        }

        impl<'a> CallSpecs<'a> {
            pub fn push(&mut self, spec: &'a CallSpec) {
                match spec {
                    $(CallSpec::$name(spec) => self.$list.push(spec),)*
                }
            }
        }

        impl Document {
            /// Each with the name of its list, and its position there.
            pub fn take_call_specs(&mut self) -> Vec<(&'static str, usize, CallSpec)> {
                let mut specs = Vec::new();
                $(specs.extend(self.$list.drain(..).enumerate().map(|(position, spec)| {
                    (stringify!($list), position, CallSpec::$name(spec))
                }));)*
                specs
            }
        }
    };
}

mod access;
mod choices;
mod flows;
mod json;
mod protocols;
mod routes;
mod rules;

use std::collections::BTreeMap;

pub use access::*;
pub use choices::*;
pub use flows::*;
pub use json::spec_schema;
use lurcher_base::Name;
pub use protocols::*;
pub use routes::*;
pub use rules::*;

use super::{Builtin, LanguageName, Literal, Many, Operand, Pattern, RuleId};
use crate::value::{LabelKind, Trait};

pub trait Conditional {
    /// Its `when` and `unless`.
    fn conditions(&self) -> (&[Condition], &[Condition]);
}

call_specs! {
    Source in source,
    Sink in sink,
    Sanitizer in sanitizer,
    Guard in guard,
    Flow in flow,
    Callback in callback,
    Sending in send,
    Screen in screen,
    Check in check,
    Auth in auth,
    Policy in policy,
    Data in data,
    Route in route,
    Router in router,
    Convention in convention,
    Mount in mount,
    Filter in filter,
    Middleware in middleware,
}

tables! {
    /// A spec tells lurcher what a library's functions do, or defines a team's own rules.
    Document {
        /// The library's name, for the list of libraries.
        library: String,
        /// What the spec covers, for the list of libraries.
        summary: String,
        /// The language that it is for. Without this key, the name of its folder must say.
        language: Option<LanguageName>,
        /// The modules whose import shows that a project uses the library. Leave out those of the
        /// standard library.
        imports: Vec<String>,
        /// Packages that need no import, such as `java.lang`.
        implicit: Vec<Name>,
        /// From a path to the type that calling or reading it gives. `<text>`, `<scalar>`,
        /// `<list>`, `<map>` and `<object>` are types too.
        returns: BTreeMap<String, Name>,
        /// From a type to its parents, whose specs then apply to it. It also serves for aliases.
        extends: BTreeMap<String, Many<Name>>,
        /// From a type to the way in which its instances are modelled.
        holds: BTreeMap<String, Holds>,
        /// From a path to an operation that the engine performs exactly.
        builtin: BTreeMap<String, Builtin>,
        /// Further patterns for what identifiers, paths and messages suggest.
        words: BTreeMap<Word, Pattern>,
        /// By a rule's id: the definition of a rule of your own, or how the sinks of a built-in
        /// rule judge data.
        rule: BTreeMap<RuleId, RuleTraits>,
        /// Kinds of place in the text that reaches a sink.
        context: Vec<Context>,
        /// By a name of your choice: how a framework calls handlers and middleware.
        protocol: BTreeMap<Name, Protocol>,
        /// Calls and attributes that give data worth following.
        source: Vec<Source>,
        /// Calls that such data must not reach.
        sink: Vec<Sink>,
        /// Calls that return a harmless form of their argument.
        sanitizer: Vec<Sanitizer>,
        /// Calls whose outcome shows that a value is harmless.
        guard: Vec<Guard>,
        /// How data moves through a call.
        flow: Vec<Flow>,
        /// Calls that call a function which they are given.
        callback: Vec<Callback>,
        /// Calls that send a request through a client.
        send: Vec<Sending>,
        /// The parts of a client that may refuse a destination.
        screen: Vec<Screen>,
        /// Calls that are reported whatever data they are given.
        check: Vec<Check>,
        /// Guards that routes must have, under a rule of your own.
        require: Vec<Requirement>,
        /// Calls, decorators, annotations and middleware that limit who may pass.
        auth: Vec<Auth>,
        /// Calls that read or write stored data.
        data: Vec<Data>,
        /// Calls that register a route.
        route: Vec<Route>,
        /// Calls that make a router.
        router: Vec<Router>,
        /// Calls that put one router under another.
        mount: Vec<Mount>,
        /// Calls that register middleware.
        middleware: Vec<Middleware>,
        /// Calls that list methods to run before a class's actions.
        filter: Vec<Filter>,
        /// Calls and annotations that scope or order a chain of central rules of access.
        policy: Vec<Policy>,
        /// Functions that a framework finds by itself.
        entry: Vec<Entry>,
        /// Classes whose public methods are all routes.
        controller: Vec<Controller>,
        /// Calls that register a pattern of paths for controllers.
        convention: Vec<Convention>,
        /// Elements of configuration files that are read as calls.
        element: Vec<Element>,
        /// What parameters and injected fields receive.
        parameter: Vec<Parameter>,
        /// Settings in configuration files that are reported.
        setting: Vec<SettingCheck>,
        /// Protections whose lack is reported.
        absence: Vec<Absence>,
    }

    /// It holds if the operand meets every test that is given or, with none, if it is there.
    Condition {
        /// The operand to test. The default is the first argument.
        arg: Operand,
        /// It is one of these constants.
        is: Many<Literal>,
        /// It is a text, or a library's constant, whose text or path matches. `\x00` stands for
        /// a part that is not known.
        matches: Option<Pattern>,
        /// It is a smaller number than this.
        below: Option<i64>,
        /// It is one of these library types, a subtype, or a project's class that extends one.
        r#type: Many<Name>,
        /// It is a project's class, or an instance of one, with one of these annotations.
        annotation: Many<Name>,
        /// It has one of these shapes.
        shape: Many<ShapeTest>,
        /// It holds data with one of these labels.
        label: Many<LabelKind>,
        /// It holds data under a name that suggests one of these words, or is such a constant.
        word: Many<Word>,
        /// It holds data with this trait.
        r#trait: Option<Trait>,
        /// The condition holds when the call has no such operand.
        absent: bool,
        /// Under `when`, every value that it may have must pass, and not only one.
        always: bool,
    }
}
