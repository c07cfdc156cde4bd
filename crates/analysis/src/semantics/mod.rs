//! What sets one language apart from another. The interpreter asks these questions, and never which
//! language it is running, so a new language must answer each of them in `tables/`.

mod tables;

use lurcher_base::Language;
use lurcher_ir::Operator;

use crate::spec::Family;
use crate::value::Kind;

pub struct Semantics {
    /// Whose specs apply.
    pub family: Family,

    // Types.
    /// A compiler holds values to their declared types. Fields and methods then have names of their
    /// own, and numbers divide to whole numbers.
    pub checks_types: bool,
    /// A type may share its name with a variable or a field.
    pub has_type_namespace: bool,
    pub subtyping: Subtyping,
    /// Which types convert their one argument when they are called.
    pub calling_type_converts: Converts,
    /// A struct that is passed with no pointer is copied.
    pub copies_structs: bool,

    // Names.
    pub packages: Packages,
    /// A bare name may be a member of an enclosing class.
    pub has_implicit_members: bool,
    /// A bare name that is not called may still mean a method.
    pub bare_name_reads_method: bool,
    /// A top-level function may be called as a method of the type that it extends.
    pub has_extensions: bool,
    /// Packages nest, and a file sees into those around its own and those that it opens. Classes
    /// of one name there are parts of one, and a static function may extend a type.
    pub has_namespaces: bool,
    /// A class is loaded by its name, wherever it is declared. An alias is then taken to mean the class
    /// of that last name, and a library's class is the library's even if the project has a copy.
    pub autoloads: bool,
    /// The names of built-in functions may be written in any case.
    pub ignores_case: bool,

    // Members.
    pub members: Members,
    /// `map.key` reads the item under that key.
    pub maps_have_attributes: bool,
    /// What every plain object has, though it does not list them.
    pub inherited_keys: &'static [&'static str],
    /// The key through which an object reaches the one that it inherits from.
    pub prototype_key: Option<&'static str>,
    /// How the names of generated getters and setters start.
    pub accessor_prefixes: &'static [&'static str],
    /// A library's getters and setters are read and written as fields.
    pub reads_accessors_as_fields: bool,
    pub can_call_fields: bool,
    /// An interface may declare a field, which its classes compute, and a map has such fields too.
    pub has_properties: bool,
    /// A member that is read and not called may be a method.
    pub reads_methods: bool,
    /// A list becomes a map when it is given a key.
    pub lists_take_keys: bool,
    /// A position picks out one of an instance's fields.
    pub unpacks_instances: bool,

    // Calls.
    pub receiver: Receiver,
    pub has_overloads: bool,
    /// A last lambda goes to the last parameter, past any with defaults.
    pub has_trailing_lambdas: bool,
    /// What holds the further arguments.
    pub rest_arguments: Kind,
    /// An array may stand for all the further arguments.
    pub spreads_lone_array: bool,
    /// `f(options)(function)` is how a decorator is applied by hand.
    pub decorates_by_call: bool,
    /// Libraries commonly take a function and return it wrapped.
    pub wraps_functions: bool,
    /// With no types to go by, a method of an unknown object is sought by its name.
    pub guesses_methods: bool,
    /// A function reports failure by its last result, and its value may be null with it.
    pub returns_errors: bool,
    /// A function that guards a route refuses by raising, and its result is data.
    pub guards_raise: bool,
    /// Libraries tell kinds of callback apart by how many parameters they have.
    pub dispatches_by_arity: bool,
    pub has_channels: bool,
    /// An annotation is an instance of its class. Only a framework heeds it, and no plain call does.
    pub annotations_are_objects: bool,
    pub constructor: &'static str,
    pub hooks: &'static [(Hook, &'static str)],

    // Operators.
    /// The names under which specs describe the operators of library values.
    pub operator_methods: &'static [(Operator, &'static str)],
    /// `*`, `/`, `&` and `|` also work on text, paths and sets.
    pub computes_with_objects: bool,
    /// `+` joins texts, instead of reading them as numbers.
    pub adds_texts: bool,
    /// Of a collection.
    pub empty_is_false: bool,
    /// Code tests input for truth to learn whether it was sent at all.
    pub tests_input_by_truth: bool,
    /// `in` asks a list for its positions.
    pub in_tests_keys: bool,
    pub indexing_throws: bool,
    /// A limit on a split drops the further parts, instead of leaving them in the last.
    pub split_limit_drops_rest: bool,

    // Iteration.
    /// A map gives its keys, instead of its entries.
    pub iterates_keys: bool,
    pub callback_arguments: CallbackArguments,
    /// Templates whose code is in this language, whatever renders them.
    pub page_extensions: &'static [&'static str],
    /// How the names of scripts end, which an `include` or a view runs. The likeliest is first.
    pub script_endings: &'static [&'static str],
    /// What a request leaves in global or static variables is there for the next.
    pub shares_memory: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Subtyping {
    Inheritance,
    /// A type meets an interface by having its methods. Embedding shares members and makes no
    /// subtype.
    Structural,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Converts {
    None,
    /// The call looks a member up.
    Enums,
    /// The call turns a lambda into an instance.
    Interfaces,
    All,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Packages {
    None,
    /// A folder, whose initialiser runs before any file in it.
    Folders,
    /// A dotted name, which a library may share.
    Dotted,
    /// A folder whose files share one scope.
    Flat,
    /// Classes within classes. Any file may add to one, and all files share the top level.
    Nested,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Members {
    /// Only what a class declares. A field never answers for a method, nor is bound as one.
    Declared,
    /// An object's own fields come before its class's members.
    Attributes,
    /// The same, and a name that an object lacks reads as null. Items and fields are one thing.
    Properties,
    /// Every use of a member is a call, and a field's name starts with `@`. A class has methods of
    /// its own, and named arguments that a function does not declare are one map.
    Methods,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Receiver {
    FirstParameter,
    Declared,
    /// A lambda may be run with one or without.
    Optional,
    /// Whatever the function was read from, a class too.
    Dynamic,
}

/// What a callback such as that of `map` is given.
#[derive(Clone, Copy, PartialEq)]
pub enum CallbackArguments {
    Item,
    ItemThenKey,
    KeyOfMapThenItem,
}

/// A method that the language calls by itself.
#[derive(Clone, Copy, PartialEq)]
pub enum Hook {
    Call,
    Text,
    GetItem,
    SetItem,
    /// Gives what a managed resource hands to its block.
    Enter,
    Iterate,
    Next,
    /// Makes the instance, which may be of another class.
    Make,
    /// Runs after a generated constructor.
    Complete,
    /// Answers for a method that the class lacks. It gets the name and then the arguments.
    Missing,
    /// The same, with the arguments as one list.
    MissingWithList,
    /// Answer for a field that the class lacks.
    GetMissing,
    SetMissing,
}

impl Semantics {
    pub fn of(language: Language) -> &'static Self {
        match language {
            Language::Python => &tables::PYTHON,
            Language::Java => &tables::JAVA,
            Language::Kotlin => &tables::KOTLIN,
            Language::JavaScript | Language::TypeScript => &tables::JAVASCRIPT,
            Language::Go => &tables::GO,
            Language::CSharp => &tables::CSHARP,
            Language::Php => &tables::PHP,
            Language::Ruby => &tables::RUBY,
            _ => &tables::TEMPLATE,
        }
    }

    /// Those of the scripts in a page.
    pub fn of_scripts() -> &'static Self {
        &tables::JAVASCRIPT
    }

    /// Those of a page that has a language of its own.
    pub fn of_page(path: &str) -> Option<&'static Self> {
        let (_, extension) = path.rsplit_once('.')?;
        let is_its =
            |own: &&Self| own.page_extensions.iter().any(|it| it.eq_ignore_ascii_case(extension));
        tables::ALL.iter().copied().find(is_its)
    }

    /// A template runs with the semantics of the code that renders it.
    pub fn is_template(&self) -> bool {
        self.family == Family::Common
    }
}
