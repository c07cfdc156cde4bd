//! Ruby's answers.

use lurcher_ir::Operator;

use crate::semantics::{
    CallbackArguments, Converts, Hook, Members, Packages, Receiver, Semantics, Subtyping,
};
use crate::spec::Family;
use crate::value::Kind;

const HOOKS: &[(Hook, &str)] = &[
    (Hook::Call, "call"),
    (Hook::Text, "to_s"),
    (Hook::GetItem, "[]"),
    (Hook::SetItem, "[]="),
    (Hook::Missing, "method_missing"),
];

pub static RUBY: Semantics = Semantics {
    family: Family::Ruby,
    checks_types: false,
    has_type_namespace: false,
    subtyping: Subtyping::Inheritance,
    calling_type_converts: Converts::None,
    copies_structs: false,
    packages: Packages::Nested,
    has_implicit_members: false,
    bare_name_reads_method: true,
    has_extensions: false,
    has_namespaces: false,
    autoloads: false,
    ignores_case: false,
    members: Members::Methods,
    maps_have_attributes: false,
    inherited_keys: &[],
    prototype_key: None,
    accessor_prefixes: &[],
    reads_accessors_as_fields: false,
    can_call_fields: false,
    has_properties: false,
    reads_methods: true,
    lists_take_keys: false,
    unpacks_instances: false,
    receiver: Receiver::Optional,
    has_overloads: false,
    has_trailing_lambdas: false,
    rest_arguments: Kind::List,
    spreads_lone_array: false,
    decorates_by_call: false,
    wraps_functions: false,
    guesses_methods: true,
    returns_errors: false,
    guards_raise: true,
    dispatches_by_arity: false,
    has_channels: false,
    annotations_are_objects: false,
    constructor: "initialize",
    hooks: HOOKS,
    operator_methods: &[(Operator::Divide, "/"), (Operator::Add, "+")],
    computes_with_objects: true,
    adds_texts: true,
    empty_is_false: false,
    tests_input_by_truth: false,
    in_tests_keys: false,
    indexing_throws: false,
    split_limit_drops_rest: false,
    iterates_keys: false,
    callback_arguments: CallbackArguments::KeyOfMapThenItem,
    page_extensions: &["erb", "haml", "slim"],
    script_endings: &[],
    shares_memory: true,
};
