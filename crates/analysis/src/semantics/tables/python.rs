//! Python's answers.

use lurcher_ir::Operator;

use crate::semantics::{
    CallbackArguments, Converts, Hook, Members, Packages, Receiver, Semantics, Subtyping,
};
use crate::spec::Family;
use crate::value::Kind;

const HOOKS: &[(Hook, &str)] = &[
    (Hook::Call, "__call__"),
    (Hook::Text, "__str__"),
    (Hook::GetItem, "__getitem__"),
    (Hook::SetItem, "__setitem__"),
    (Hook::Enter, "__enter__"),
    (Hook::Enter, "__aenter__"),
    (Hook::Iterate, "__iter__"),
    (Hook::Iterate, "__aiter__"),
    (Hook::Next, "__next__"),
    (Hook::Next, "__anext__"),
    (Hook::Make, "__new__"),
    (Hook::Complete, "__post_init__"),
];

pub static PYTHON: Semantics = Semantics {
    family: Family::Python,
    checks_types: false,
    has_type_namespace: false,
    subtyping: Subtyping::Inheritance,
    calling_type_converts: Converts::Enums,
    copies_structs: false,
    packages: Packages::Folders,
    has_implicit_members: false,
    bare_name_reads_method: true,
    has_extensions: false,
    autoloads: false,
    ignores_case: false,
    members: Members::Attributes,
    maps_have_attributes: false,
    inherited_keys: &[],
    prototype_key: None,
    accessor_prefixes: &[],
    reads_accessors_as_fields: false,
    can_call_fields: true,
    reads_methods: true,
    lists_take_keys: false,
    unpacks_instances: true,
    receiver: Receiver::FirstParameter,
    has_overloads: false,
    has_trailing_lambdas: false,
    rest_arguments: Kind::Tuple,
    spreads_lone_array: false,
    decorates_by_call: true,
    wraps_functions: true,
    guesses_methods: true,
    returns_errors: false,
    guards_raise: true,
    dispatches_by_arity: false,
    has_channels: false,
    constructor: "__init__",
    hooks: HOOKS,
    operator_methods: &[(Operator::Divide, "/"), (Operator::Add, "+"), (Operator::Remainder, "%")],
    computes_with_objects: true,
    adds_texts: true,
    empty_is_false: true,
    in_tests_keys: false,
    indexing_throws: false,
    split_limit_drops_rest: false,
    iterates_keys: true,
    callback_arguments: CallbackArguments::Item,
    page_extensions: &[],
};
