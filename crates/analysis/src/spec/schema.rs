//! The tables of a spec file. `docs/specs.md` is their manual.

use std::collections::BTreeMap;

use lurcher_base::{Confidence, EntryKind, Name};
use serde::Deserialize;

use super::{Builtin, Cleans, Lacks, Literal, Many, Only, Operand, Pattern, RuleId};
use crate::value::{LabelKind, Proof, Property, Status, Trait};

macro_rules! tables {
    ($($(#[$doc:meta])* $name:ident { $($(#[$field_doc:meta])* $field:ident: $ty:ty,)* })*) => {$(
        $(#[$doc])*
        #[derive(Debug, Default, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
        pub struct $name {
            $($(#[$field_doc])* pub $field: $ty,)*
        }
    )*};
}

/// Tables that apply to the calls at `path` which meet every `when` and no `unless`.
macro_rules! call_tables {
    ($($(#[$doc:meta])* $name:ident in $list:ident { $($body:tt)* })*) => {
        $(tables! { $(#[$doc])* $name { path: Many<String>, when: Vec<Condition>, unless: Vec<Condition>, $($body)* } })*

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

        $(impl Conditional for $name {
            fn conditions(&self) -> (&[Condition], &[Condition]) {
                (&self.when, &self.unless)
            }
        })*

        impl Document {
            pub fn take_call_specs(&mut self) -> Vec<CallSpec> {
                let mut specs = Vec::new();
                $(specs.extend(self.$list.drain(..).map(CallSpec::$name));)*
                specs
            }
        }
    };
}

pub trait Conditional {
    /// Its `when` and `unless`.
    fn conditions(&self) -> (&[Condition], &[Condition]);
}

tables! {
    Document {
        library: String,
        summary: String,
        language: Option<String>,
        imports: Vec<String>,
        implicit: Vec<Name>,
        returns: BTreeMap<String, Name>,
        extends: BTreeMap<String, Many<Name>>,
        holds: BTreeMap<String, Holds>,
        builtin: BTreeMap<String, Builtin>,
        words: BTreeMap<Word, Pattern>,
        rule: BTreeMap<RuleId, RuleTraits>,
        context: Vec<Context>,
        protocol: BTreeMap<Name, Protocol>,
        source: Vec<Source>,
        sink: Vec<Sink>,
        sanitizer: Vec<Sanitizer>,
        guard: Vec<Guard>,
        flow: Vec<Flow>,
        callback: Vec<Callback>,
        send: Vec<Sending>,
        screen: Vec<Screen>,
        check: Vec<Check>,
        auth: Vec<Auth>,
        data: Vec<Data>,
        route: Vec<Route>,
        router: Vec<Router>,
        mount: Vec<Mount>,
        middleware: Vec<Middleware>,
        filter: Vec<Filter>,
        policy: Vec<Policy>,
        entry: Vec<Entry>,
        controller: Vec<Controller>,
        convention: Vec<Convention>,
        element: Vec<Element>,
        parameter: Vec<Parameter>,
        setting: Vec<SettingCheck>,
        absence: Vec<Absence>,
    }

    /// Holds if the operand meets every test that is given.
    Condition {
        arg: Operand,
        is: Many<Literal>,
        matches: Option<Pattern>,
        below: Option<i64>,
        r#type: Many<Name>,
        /// On the operand's class.
        annotation: Many<Name>,
        shape: Many<ShapeTest>,
        label: Many<LabelKind>,
        word: Many<Word>,
        r#trait: Option<Trait>,
        /// The condition's value when the call has no such operand.
        absent: bool,
        always: bool,
    }

    /// How values are judged at every sink of one rule.
    RuleTraits {
        labels: Many<LabelKind>,
        safe_after: Option<Pattern>,
        needs: Lacks,
        absent: Vec<String>,
        removed: Vec<String>,
        quoted: bool,
        scalars: bool,
        constants: bool,
        refused: Vec<String>,
        refused_start: Vec<String>,
        sought: Option<Pattern>,
        ranges: BTreeMap<String, Many<Property>>,
        leads: bool,
        at_source: bool,
        stored_leads: bool,
 authored: bool,
presumes: Presumes,
        /// It is about who sees data, as opposed to what the data can be made to do.
        secrecy: bool,
        once_per_function: bool,
        excuses: Many<Excuse>,
        /// What an attacker can do by it, as a verb and its object.
        gain: String,
    }

    /// A kind of place in the text that reaches a rule's sinks, and what makes data harmless there.
    Context {
        rule: Many<RuleId>,
        after: Option<Pattern>,
        safe: Vec<Need>,
        lead: Vec<Need>,
    }

    /// Met if all that it names holds.
    Need {
        lacks: Lacks,
        proves: Many<Property>,
        traits: Many<Trait>,
        without: Many<Trait>,
        after: Option<Pattern>,
        /// Matches the next character, or nothing at the end of the text.
        before: Option<Pattern>,
    }

    /// How a framework calls handlers and middleware.
    Protocol {
        framework: String,
        parameters: Vec<Name>,
        receiver: Option<Name>,
        others: Option<Name>,
        middleware_parameters: Vec<Name>,
        binds: Option<Name>,
        only_variables: bool,
        path_lacks: Lacks,
        structured: Option<Name>,
        segments: bool,
        validates: bool,
        respond: Option<Name>,
        chain: Chain,
        methods: BTreeMap<Name, String>,
        bases: Many<Name>,
        before: BTreeMap<Name, Chain>,
        guard_fields: Vec<Name>,
wrapper_fields: Vec<Name>,
        middleware_methods: BTreeMap<Name, Chain>,
        inherited: BTreeMap<Name, Inherited>,
        messages: bool,
        kind: Option<EntryKind>,
        guarded_elsewhere: bool,
        ordered: bool,
        subtrees: bool,
        switches: bool,
        skip_methods: Vec<Name>,
        per_request: bool,
        fields: Option<Name>,
        field_annotations: Vec<Name>,
        actions: Option<String>,
        view: Option<Name>,
        services: Vec<Name>,
        filters: Vec<Name>,
        in_class: bool,
        filters_load: bool,
        path_in_query: bool,
    }

    /// A handling method that library base classes supply.
    Inherited {
        from: Pattern,
        hooks: Many<Name>,
    }

    /// Functions that a framework finds by itself.
    Entry {
        annotation: Many<Name>,
        class_annotation: Many<Name>,
        /// A further annotation, on the function or on its class.
        with_annotation: Many<Name>,
        /// The declared result of a method that is not private.
        returns: Many<Name>,
        /// Its file imports one of these modules.
        imports: Many<Name>,
        /// A manifest above its file names one of these, or there is no manifest.
        dependency: Many<Name>,
        /// Its own body names one of these members.
        uses: Many<Name>,
        /// No other file includes its file.
        unless_included: bool,
        unless_file: Option<Pattern>,
        /// Conditions on the arguments of `annotation`.
        unless: Vec<Condition>,
        base: Many<Name>,
        /// Matches the name of the class, or of one of its bases as it is written.
        class: Option<Pattern>,
        name: Option<Pattern>,
        file: Option<Pattern>,
        role: EntryRole,
        protocol: Name,
        method: String,
        methods: Option<Operand>,
        url: Option<Operand>,
        url_annotation: Many<Name>,
        setting: Option<Pattern>,
        /// Its method and URL are those of the operation that is named like it.
        contract: Option<crate::ContractKind>,
        chain: Option<Chain>,
        matching: Matching,
        /// Middleware is only for the handlers that share its annotations which have one of these.
        bound_by: Many<Name>,
        pointcut: Option<Operand>,
        /// The function that a set-up function returns is called with a value of this type.
        calls_result: Option<Name>,
    }

    /// Classes whose public methods are all routes.
    Controller {
        base: Many<Name>,
        class_annotation: Many<Name>,
        /// The type of each action's last parameter.
        parameter: Option<Name>,
        class: Option<Pattern>,
        file: Option<Pattern>,
        protocol: Name,
        action: Option<Pattern>,
        not_action: Option<Pattern>,
        /// Its actions need not be public.
        private: bool,
        skips: Many<Name>,
        prefix_annotation: Many<Name>,
        url_annotation: Many<Name>,
        verb_annotation: Many<Name>,
        verb: Option<Pattern>,
        method: String,
        tokens: BTreeMap<Name, Name>,
        convention: String,
        page: Option<Pattern>,
    }

    /// Elements of a configuration file, each of which is read as a call of `path`.
    Element {
        file: Pattern,
        key: Many<String>,
        join: Vec<Join>,
        lines: bool,
        path: Name,
    }

    /// The elements at `key` that agree with another in the operand `on`.
    Join {
        key: String,
        on: String,
    }

    /// What a parameter or injected field receives.
    Parameter {
        annotation: Many<Name>,
        r#type: Many<Name>,
        name: Option<Pattern>,
        type_name: Option<Pattern>,
        function: Option<Pattern>,
        protocol: Many<Name>,
        is: Name,
        key: Option<Operand>,
    }

    /// A flaw in a configuration file.
    SettingCheck {
        file: Option<Pattern>,
        key: Pattern,
        value: Option<Pattern>,
        unless_file: Option<Pattern>,
        unless_setting: Option<Pattern>,
        rule: RuleId,
        message: String,
        confidence: Option<Confidence>,
    }

    /// A flaw that is the lack of something, reported where `mark` is set.
    Absence {
        mark: Name,
        with: Many<Name>,
        without: Many<Name>,
        rule: RuleId,
        message: String,
        confidence: Option<Confidence>,
    }
}

call_tables! {
    Source in source {
        marked: Option<Name>,
        cleans: Cleans,
        label: LabelKind,
        origin: Name,
        key: Option<Operand>,
        to: Option<Operand>,
        traits: Many<Trait>,
    }

    Sink in sink {
        rule: RuleId,
        arg: Operand,
        argv: bool,
        folder: bool,
        escapes: Lacks,
        proves: Many<Property>,
        skips: Many<Name>,
        unless_origin: Many<Name>,
        marked: Option<Name>,
        unless_marked: Option<Name>,
        label: Many<LabelKind>,
        word: Many<Word>,
        traits: Many<Trait>,
        safe_after: Option<Pattern>,
        only_after: Option<Pattern>,
        confidence: Option<Confidence>,
    }

    Sanitizer in sanitizer {
        keeps_quotes: bool,
        arg: Option<Operand>,
        cleans: Cleans,
        lacks: Lacks,
        only: Only,
        proves: Many<Property>,
    }

    Guard in guard {
        buffered: bool,
        arg: Option<Operand>,
        cleans: Cleans,
        lacks: Lacks,
        only: Only,
        proves: Many<Property>,
        on: Outcome,
        traits: Many<Trait>,
    }

    Flow in flow {
        from: Option<Operand>,
        value: Option<Literal>,
        to: Option<Operand>,
        how: Carry,
        adds: Many<Trait>,
        drops: Many<Trait>,
        undoes: Cleans,
        escape: Option<char>,
        attribute: bool,
    }

    Callback in callback {
        arg: Operand,
        with: Vec<Operand>,
        this: Option<Operand>,
        method: Option<Name>,
        result: CallbackResult,
    }

    /// A call that sends a request, or that prepares one for a later call to send.
    Sending in send {
        through: Option<Operand>,
        prepares: bool,
    }

    /// A part of a client that may refuse a destination.
    Screen in screen {
        arg: Option<Operand>,
        method: Option<Name>,
        with: Vec<Operand>,
        on: Outcome,
        calls_back: bool,
        names_only: bool,
    }

    Check in check {
        rule: Option<RuleId>,
        mark: Option<Name>,
        at: Option<Operand>,
        lead_in_branch: bool,
        message: String,
        confidence: Option<Confidence>,
    }

    Auth in auth {
        grants: Status,
        waives: Many<Name>,
        on: Outcome,
        routes: Option<Operand>,
        guards: Option<Operand>,
        validates: Option<Operand>,
        respond: Option<Name>,
        methods: Option<Operand>,
        prefix: String,
        url: Option<Operand>,
        first: bool,
        matching: Option<Matching>,
        skip: Option<Operand>,
    }

    Policy in policy {
        scope: Option<Operand>,
        order: Option<Operand>,
        conditional: bool,
    }

    Data in data {
        access: AccessMode,
        table: Option<Operand>,
        sql: Option<Operand>,
        place: Option<Operand>,
        keys: Option<Operand>,
        values: Option<Operand>,
        to: Option<Operand>,
    }

    Route in route {
        protocol: Name,
        router: Option<Operand>,
        each: Option<Operand>,
        method: String,
        methods: Option<Operand>,
        url: Option<Operand>,
        handler: Operand,
        middleware: Option<Operand>,
        limits: bool,
        members: bool,
        prefix: Option<Operand>,
        calls: Option<Operand>,
        pages: Option<Operand>,
        fields: Option<Operand>,
    }

    Router in router {
        parent: Option<Operand>,
        prefix: Option<Operand>,
        middleware: Option<Operand>,
        body: Option<Operand>,
        scoped: bool,
        ambient: bool,
        global: bool,
        context: bool,
        protocol: Many<Name>,
    }

    /// Registers a pattern of paths for the actions that name none.
    Convention in convention {
        protocol: Many<Name>,
        class: Option<Operand>,
        url: Option<Operand>,
        suffix: String,
    }

    Mount in mount {
        router: Option<Operand>,
        child: Operand,
        prefix: Option<Operand>,
        replaces_prefix: bool,
        middleware: Option<Operand>,
    }

    /// Methods that run before some actions of the class that the call is made on.
    Filter in filter {
        handler: Option<Operand>,
        only: Option<Operand>,
        except: Option<Operand>,
        only_if: Option<Operand>,
        skip_if: Option<Operand>,
        withdraws: bool,
        first: bool,
    }

    Middleware in middleware {
        router: Option<Operand>,
        global: bool,
        narrows: bool,
        default: bool,
        protocol: Many<Name>,
        prefix: Option<Operand>,
        handler: Operand,
        chain: Option<Chain>,
        matching: Matching,
        except: Option<Operand>,
        only_actions: Option<Operand>,
        except_actions: Option<Operand>,
        amends: bool,
        withdraws: bool,
    }
}

impl Conditional for Entry {
    fn conditions(&self) -> (&[Condition], &[Condition]) {
        (&[], &self.unless)
    }
}

impl Sanitizer {
    pub fn proof(&self) -> Proof {
        let proof = proof_of(self.cleans, self.lacks, self.only, &self.proves);
        if self.keeps_quotes {
            proof.without(RuleId::named("xss")).with(Property::SafeMarkup)
        } else {
            proof
        }
    }
}

impl Guard {
    pub fn proof(&self) -> Proof {
        proof_of(self.cleans, self.lacks, self.only, &self.proves)
    }
}

fn proof_of(cleans: Cleans, lacks: Lacks, only: Only, properties: &[Property]) -> Proof {
    cleans.0.with(lacks.0).with(only.0).with(Proof::having(properties))
}

impl Matching {
    /// The same pattern as `url_matches` takes it.
    pub fn pattern(self, written: &str) -> String {
        let below = |prefix: &str| crate::urls::join_urls(prefix.trim_end_matches('*'), "**");
        match self {
            Self::Servlet if written.starts_with("*.") => format!("**/{written}"),
            Self::Ant if !written.is_empty() => written.to_owned(),
            Self::Servlet if !written.ends_with('*') && !["", "/"].contains(&written) => {
                written.to_owned()
            }
            _ => below(written),
        }
    }
}

impl Protocol {
    pub fn is_http(&self) -> bool {
        !self.messages
    }
}

impl Parameter {
    /// Whether it speaks of any function's parameter, and not of a handler's or an injected one.
    pub fn is_anywhere(&self) -> bool {
        self.annotation.is_empty() && self.r#type.is_empty() && self.protocol.is_empty()
    }
}

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($body:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum $name {
            #[default]
            $($body)*
        }
    )*};
}

choices! {
    /// How instances of a library type are modelled.
    Holds { Object, Any, Text, Scalar, List, Set, Map, Builder, Wrapper }
    ShapeTest { Text, Constant, Dynamic, Scalar, List, Map, Object, Library, Function, EmptyFunction, Null, Unknown }
    /// What an identifier suggests.
    Word {
        Accounts, Address, Admin, Administration, Alternative, Anonymous, Asking, Authenticating, Authored, Authorisation,
        Browser, Caller, Check, Cleaning, Comparing, Counterpart, Credential, Database, Deleting, Denial, Descriptor, Digest, Either, Filler, Forgery, Forwarded, Fresh, Guard, Guarded, Hiding, Identity, Journal, Key, Lesser,
        Limit, Link, Logger, Login, Loopback, Managing, Measure, Open, Operator, Owner, Ownership, Password, Permission, Personal, PlugIn, Policy,
        Privilege, Probe, Published, Rank, Refusal, Reset, Secret, Settings, Shell, Signature, SingleRow, SlowHash, Standing,
        Subject, Switch, Tenant, Terminal, Token, Transient, Unguessable, UnknownAccount, Verdict, Verbose, Verification, Visibility, Waiver, WrongPassword
    }
    /// A fact that shows that nobody gains by a case of a rule. `judge/tiers.rs` says what each is.
    Excuse {
        PlainError, ForAdministrators, OwnFeature, OwnServer, BackToSender, Unsendable, OnlyProbes, GuardsNothing, Optional,
        BesideStrongHash, HoldsNoCredential, DecidesNothing, SendsNoLinks, OnlyWhenDebugging, NoCookieLogin
    }
    Outcome { True, False, Return }
    /// What shows that data of unknown origin is input, once it reaches a rule's sink.
    Presumes { Nothing, Table, Column, Argument }
    Carry { Derive, Whole, Same, Join, List, Type, Model, JoinPath, ResolvePath }
    CallbackResult { Value, Ignored, Receiver, List, Join }
    AccessMode { Read, Create, Update, Delete }
    /// How middleware hands on to what follows it.
    Chain { Next, Sequence, UntilResult, WhileTrue, Wrap }
    /// How a pattern of paths is written.
    Matching { Prefix, Ant, Servlet }
    EntryRole { Handler, Setup, Subscriber, Middleware }
}
