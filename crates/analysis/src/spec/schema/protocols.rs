//! The tables that say how a framework finds handlers, and what it calls them with.

use std::collections::BTreeMap;

use lurcher_base::{EntryKind, Name};

use super::{Chain, Condition, Conditional, EntryRole, Matching};
use crate::spec::{Lacks, Many, Operand, Pattern};

tables! {
    /// How a framework calls handlers and middleware.
    Protocol {
        /// Its name in the route table.
        framework: String,
        /// What a handler gets at each position: a library type, an origin such as `body`,
        /// `identity`, `next` or `nothing`.
        parameters: Vec<Name>,
        /// The library type of a handler's receiver.
        receiver: Option<Name>,
        /// What the remaining parameters get, unless they have a library type.
        others: Option<Name>,
        /// What middleware gets at each position, where that differs from `parameters`.
        middleware_parameters: Vec<Name>,
        /// A path that is called with a parameter's class and with the URL's variable of the
        /// parameter's name, or else `id`. It gives the parameter, as a record that the framework
        /// loads.
        binds: Option<Name>,
        /// Only a parameter that is named like a variable of the URL gets `others`.
        only_variables: bool,
        /// Characters that the framework refuses in a URL.
        path_lacks: Lacks,
        /// What the remaining parameters get if their type is a project's class or a collection.
        structured: Option<Name>,
        /// A plain variable of the URL, such as `<name>` or `{name}`, holds no slash.
        segments: bool,
        /// Declared types are enforced, so an `int` holds no text.
        validates: bool,
        /// A path that is called with what the handler returns, and then its parameters.
        respond: Option<Name>,
        /// How middleware hands on: by calling `next`; in `sequence` unless it throws;
        /// `until-result`; `while-true`; or as a `wrap` around the next handler.
        chain: Chain,
        /// A class's handling methods, as in `retrieve = "GET /{pk}"`.
        methods: BTreeMap<Name, String>,
        /// The base classes or decorators that choose this protocol.
        bases: Many<Name>,
        /// A class's methods that run first, each with its chain.
        before: BTreeMap<Name, Chain>,
        /// A class's fields that list guards.
        guard_fields: Vec<Name>,
        /// A class's fields that list decorators.
        wrapper_fields: Vec<Name>,
        /// The methods by which a class is middleware or a guard, each with its chain.
        middleware_methods: BTreeMap<Name, Chain>,
        /// Those of `methods` that a library's base class supplies.
        inherited: BTreeMap<Name, Inherited>,
        /// Its entry points are not HTTP routes.
        messages: bool,
        /// The kind of its entry points, whatever their `method`.
        kind: Option<EntryKind>,
        /// Its handlers may be guarded where the engine cannot see, so their access gives only
        /// leads.
        guarded_elsewhere: bool,
        /// Middleware applies only to the routes that are registered after it.
        ordered: bool,
        /// A URL that ends in `/` also serves what is below it, and a router that is mounted there
        /// keeps its whole paths.
        subtrees: bool,
        /// A handler for any method that compares the request's method with constants is one entry
        /// point for each, and one for the rest unless it only refuses them.
        switches: bool,
        /// The methods by which a middleware class says that it stands aside for a request.
        skip_methods: Vec<Name>,
        /// Each request gets a copy of the instance that was registered.
        per_request: bool,
        /// The origin of the input that fills a handling class's setters and beans.
        fields: Option<Name>,
        /// The annotations that such a setter may have.
        field_annotations: Vec<Name>,
        /// Every public method that takes nothing and returns a text, other than an accessor, is
        /// served too, at the URL followed by this mark and its name.
        actions: Option<String>,
        /// A path that is called with each of a route's `pages` and the instance that handled it.
        view: Option<Name>,
        /// Library types that a container supplies. A project's class that extends or holds one is
        /// no part of the request, and nor is an interface.
        services: Vec<Name>,
        /// The filters that a class has from the start, if its library base has such a method.
        filters: Vec<Name>,
        /// A handler or middleware that is a block runs on an instance of the class in whose text
        /// it stands.
        in_class: bool,
        /// A record that middleware loads by a key from the request is judged as if the handler
        /// had loaded it.
        filters_load: bool,
        /// The variables of the path are read among the parameters of the query.
        path_in_query: bool,
    }

    /// A handling method that library base classes supply.
    Inherited {
        /// Matches the base class.
        from: Pattern,
        /// It is served by the first of these that the class has, or else by the class's body.
        hooks: Many<Name>,
    }

    /// Functions that a framework finds by itself. With no `annotation`, `name` or `returns`, the
    /// class is the handler.
    Entry {
        /// The function has one of these annotations.
        annotation: Many<Name>,
        /// Its class has one of these annotations.
        class_annotation: Many<Name>,
        /// A further annotation, on the function or on its class.
        with_annotation: Many<Name>,
        /// The declared result of a method that is not private.
        returns: Many<Name>,
        /// Its file imports one of these modules.
        imports: Many<Name>,
        /// A manifest above its file names one of these, or there is no manifest.
        dependency: Many<Name>,
        /// Its own body names one of these members, alone or with its owner, as in `gin.New`.
        uses: Many<Name>,
        /// No other file includes its file.
        unless_included: bool,
        /// Its file's path does not match this.
        unless_file: Option<Pattern>,
        /// None of these conditions holds of the arguments of `annotation`.
        unless: Vec<Condition>,
        /// Its class extends one of these types.
        base: Many<Name>,
        /// Matches the name of the class, or of one of its bases as it is written.
        class: Option<Pattern>,
        /// Matches the function's name.
        name: Option<Pattern>,
        /// Matches its file's path. The first group is the URL.
        file: Option<Pattern>,
        /// What the function is. The default is `handler`. A `subscriber` gets what is published
        /// with the class of its first parameter.
        role: EntryRole,
        /// The name of the `[protocol]` by which it is called.
        protocol: Name,
        /// Its HTTP method. `<name>` stands for the name of the annotation or the function.
        method: String,
        /// The annotation's operand that lists its HTTP methods.
        methods: Option<Operand>,
        /// The operand of the annotation, or of a `url-annotation`, that gives its URL.
        url: Option<Operand>,
        /// Further annotations, on it or on its class, that give a part of the URL.
        url_annotation: Many<Name>,
        /// Matches a key of a configuration file whose value names the function.
        setting: Option<Pattern>,
        /// Its method and URL are those of the operation of its name in the project's contract. A
        /// function that no contract names is a helper.
        contract: Option<crate::ContractKind>,
        /// For middleware: how it hands on, in place of the protocol's way.
        chain: Option<Chain>,
        /// For middleware: how its URL is written.
        matching: Matching,
        /// Middleware is only for the handlers that share those of its annotations which are marked
        /// with one of these.
        bound_by: Many<Name>,
        /// Middleware is only for the handlers that the AspectJ expression in this operand names.
        pointcut: Option<Operand>,
        /// The function that a set-up function returns is called with a value of this type.
        calls_result: Option<Name>,
    }

    /// Classes whose public methods, with those that they inherit, are all routes. The first table
    /// that finds an action in a class takes the class.
    Controller {
        /// The class extends one of these types.
        base: Many<Name>,
        /// The class has one of these annotations.
        class_annotation: Many<Name>,
        /// The type of each action's last parameter.
        parameter: Option<Name>,
        /// Matches the class's name. The first group fills `[controller]` in a path.
        class: Option<Pattern>,
        /// Matches its file's path. The first group fills `[file]` in a path.
        file: Option<Pattern>,
        /// The name of the `[protocol]` of its routes.
        protocol: Name,
        /// Matches the names of actions. The first group fills `[action]` in a path.
        action: Option<Pattern>,
        /// Matches the names of methods that are no actions.
        not_action: Option<Pattern>,
        /// Its actions need not be public.
        private: bool,
        /// Annotations that exclude a method or a class.
        skips: Many<Name>,
        /// Annotations that give the path of a class.
        prefix_annotation: Many<Name>,
        /// Annotations that give the path of a method. One that starts with `/` or `~/` leaves the
        /// class's out.
        url_annotation: Many<Name>,
        /// Annotations whose names end in an HTTP method.
        verb_annotation: Many<Name>,
        /// Finds an HTTP method in a method's name.
        verb: Option<Pattern>,
        /// The HTTP method of an action that names none.
        method: String,
        /// Annotations that fill a place in a path, as in `area = "web.Area"`.
        tokens: BTreeMap<Name, Name>,
        /// The path of an action that names none, unless set-up has registered another.
        convention: String,
        /// Matches the file's path. The first group is the page that the protocol's `view` shows
        /// afterwards.
        page: Option<Pattern>,
    }

    /// Elements of a configuration file, each of which is read as a call of `path`.
    Element {
        /// Matches the file's path.
        file: Pattern,
        /// The dotted keys of the element, in which `*` is any one name.
        key: Many<String>,
        /// Further elements whose contents it gains.
        join: Vec<Join>,
        /// Each `name = value` line of its text is a call of its own.
        lines: bool,
        /// The path by which other tables know the call.
        path: Name,
    }

    /// Elements that belong with another.
    Join {
        /// Their dotted key.
        key: String,
        /// The operand in which the two must agree.
        on: String,
    }

    /// What a handler's parameter, or an injected field, receives. With only `name` and `function`
    /// it is a source in any function, or a library type in a function that nothing calls.
    Parameter {
        /// It has one of these annotations, or such a default value.
        annotation: Many<Name>,
        /// It has one of these types.
        r#type: Many<Name>,
        /// Matches its name.
        name: Option<Pattern>,
        /// Matches the name of its type, where nothing declares that.
        type_name: Option<Pattern>,
        /// Matches the name of its function.
        function: Option<Pattern>,
        /// It holds only under these protocols.
        protocol: Many<Name>,
        /// What it gets: a library type, an origin such as `query`, `identity`, `next`, `nothing`
        /// or `setting`.
        is: Name,
        /// The annotation's operand that names the part of the request.
        key: Option<Operand>,
    }
}

impl Conditional for Entry {
    fn conditions(&self) -> (&[Condition], &[Condition]) {
        (&[], &self.unless)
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
