//! Go's answers.

use lurcher_ir::Function;

use crate::semantics::{
    CallbackArguments, Converts, Members, Packages, Receiver, Semantics, Subtyping,
};
use crate::spec::Family;
use crate::value::Kind;

pub static GO: Semantics = Semantics {
    family: Family::Go,
    checks_types: true,
    has_type_namespace: false,
    subtyping: Subtyping::Structural,
    calling_type_converts: Converts::All,
    copies_structs: true,
    packages: Packages::Flat,
    has_implicit_members: false,
    bare_name_reads_method: true,
    has_extensions: false,
    autoloads: false,
    ignores_case: false,
    members: Members::Attributes,
    maps_have_attributes: true,
    inherited_keys: &[],
    prototype_key: None,
    accessor_prefixes: &[],
    reads_accessors_as_fields: false,
    can_call_fields: true,
    reads_methods: true,
    lists_take_keys: false,
    unpacks_instances: false,
    receiver: Receiver::Declared,
    has_overloads: false,
    has_trailing_lambdas: false,
    rest_arguments: Kind::List,
    spreads_lone_array: false,
    decorates_by_call: false,
    wraps_functions: true,
    guesses_methods: false,
    returns_errors: true,
    guards_raise: false,
    dispatches_by_arity: false,
    has_channels: true,
    constructor: Function::CONSTRUCTOR,
    hooks: &[],
    operator_methods: &[],
    computes_with_objects: false,
    adds_texts: true,
    empty_is_false: false,
    in_tests_keys: false,
    indexing_throws: false,
    split_limit_drops_rest: false,
    iterates_keys: false,
    callback_arguments: CallbackArguments::Item,
    page_extensions: &[],
};
