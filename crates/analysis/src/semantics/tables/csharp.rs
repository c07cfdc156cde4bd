//! The answers of C#.

use lurcher_ir::Function;

use crate::semantics::{
    CallbackArguments, Converts, Hook, Members, Packages, Receiver, Semantics, Subtyping,
};
use crate::spec::Family;
use crate::value::Kind;

const HOOKS: &[(Hook, &str)] = &[
    (Hook::Text, "ToString"),
    (Hook::GetItem, "get_Item"),
    (Hook::SetItem, "set_Item"),
    (Hook::Iterate, "GetEnumerator"),
];

pub static CSHARP: Semantics = Semantics {
    family: Family::DotNet,
    checks_types: true,
    has_type_namespace: true,
    subtyping: Subtyping::Inheritance,
    calling_type_converts: Converts::None,
    copies_structs: false,
    packages: Packages::Dotted,
    has_implicit_members: true,
    bare_name_reads_method: true,
    has_extensions: false,
    has_namespaces: true,
    autoloads: false,
    ignores_case: false,
    members: Members::Declared,
    maps_have_attributes: true,
    inherited_keys: &[],
    prototype_key: None,
    accessor_prefixes: &[],
    reads_accessors_as_fields: true,
    can_call_fields: true,
    has_properties: true,
    reads_methods: true,
    lists_take_keys: false,
    unpacks_instances: true,
    receiver: Receiver::Declared,
    has_overloads: true,
    has_trailing_lambdas: false,
    rest_arguments: Kind::List,
    spreads_lone_array: true,
    decorates_by_call: false,
    wraps_functions: false,
    guesses_methods: false,
    returns_errors: false,
    guards_raise: false,
    dispatches_by_arity: false,
    has_channels: false,
    annotations_are_objects: true,
    constructor: Function::CONSTRUCTOR,
    hooks: HOOKS,
    operator_methods: &[],
    computes_with_objects: false,
    adds_texts: true,
    empty_is_false: false,
    tests_input_by_truth: false,
    in_tests_keys: false,
    indexing_throws: true,
    split_limit_drops_rest: false,
    iterates_keys: false,
    callback_arguments: CallbackArguments::ItemThenKey,
    page_extensions: &["cshtml"],
    script_endings: &[],
    shares_memory: true,
};
