//! What a file declares: imports, classes and functions.

use lurcher_base::{Language, Name, Span};

use crate::{Argument, Expr, Stmt};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
ids!(
    FuncId,
    ClassId,
    ImportId,
    /// Local to one function.
    VarId,
    /// Names a block that `Break` leaves. It never crosses a function.
    Label
);

impl FuncId {
    /// The file's top-level code.
    pub const BODY: FuncId = FuncId(0);
}

#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub language: Language,
    /// The declared package of a Java, Kotlin or Go file; the namespace of a mapper file.
    pub package: Option<Name>,
    pub imports: Vec<Import>,
    /// Top-level names that exist before any code runs. Python has none; JavaScript hoists only
    /// functions.
    pub declarations: Vec<(Name, Item)>,
    /// The top-level name whose value importers get in place of the module (CommonJS).
    pub exported_value: Option<Name>,
    pub functions: Vec<Function>,
    pub classes: Vec<Class>,
    /// Text that did not parse or was nested too deeply to lower.
    pub skipped: Vec<Span>,
    /// In order. A template lists none.
    pub comments: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    Function(FuncId),
    Class(ClassId),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Import {
    /// As written: `a.b`, `..models`, `./util`, `net/http`. For Java and Kotlin, the whole dotted
    /// name less any `.*`.
    pub module: Name,
    /// The name taken from the module. A JavaScript default import takes `default`.
    pub member: Option<Name>,
    pub binding: Binding,
    pub span: Span,
}

/// How an import enters the file's top-level scope. Bindings resolve on first use, so cycles do no
/// harm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Name(Name),
    /// Every name of the module.
    Wildcard,
    /// None: an `ExprKind::Import` reads it, or it is imported for its effects. In C# it is for
    /// every file of the project, and its `member` is its alias.
    Unbound,
}

/// A type as written. It is resolved like a chain of names in the file's scope.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeRef {
    /// `["java", "util", "List"]`. Types with syntax and no name use the constants below.
    pub path: Box<[Name]>,
    pub arguments: Box<[TypeRef]>,
    /// Go's `*T`.
    pub is_pointer: bool,
}

impl TypeRef {
    /// An array or slice; its argument is the element.
    pub const LIST: &str = "<list>";
    pub const CHANNEL: &str = "<channel>";
    /// Go's `map[K]V`; its arguments are the key and the value.
    pub const MAP: &str = "<map>";
    /// Any one of its arguments. Null is left out of a union, and a union of one is that type.
    pub const UNION: &str = "<union>";
    /// A type that admits only constants, such as `"asc"` or `Literal["asc"]`.
    pub const LITERAL: &str = "<literal>";

    pub fn new(dotted: &str, arguments: Vec<TypeRef>) -> Self {
        let path = dotted.split('.').map(|part| Name::from(part.trim())).collect();
        Self { path, arguments: arguments.into(), is_pointer: false }
    }
}

/// Data attached to a declaration: a Java or Kotlin annotation, a TypeScript decorator, the
/// metadata in Python's `Annotated[...]`, a Go struct tag (`json:"id"` is `json("id")`), a
/// directive (`"use server"` is `<use server>`).
#[derive(Clone, Debug, PartialEq)]
pub struct Annotation {
    pub name: TypeRef,
    /// They use no local variable. A lone Java value is positional; a nested annotation is a call.
    pub arguments: Vec<Argument>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ClassKind {
    #[default]
    Class,
    /// Also an abstract class.
    Interface,
    /// Its constants are static fields, set by `static_init`.
    Enum,
    /// Copied when passed by value (Go).
    Struct,
    /// Has one instance, which its name stands for (Kotlin's `object`).
    Singleton,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Class {
    pub name: Name,
    pub span: Span,
    pub kind: ClassKind,
    /// Superclass first, then interfaces. They are evaluated where the class is defined. Go's
    /// embedded types are bases.
    pub bases: Vec<Expr>,
    /// The type arguments given to the bases, such as `Pet` in `extends Repository<Pet, Long>`.
    pub base_arguments: Vec<TypeRef>,
    pub annotations: Vec<Annotation>,
    /// Declared fields in order. Their initial values are assigned in `instance_init` or
    /// `static_init`.
    pub fields: Vec<Field>,
    /// Methods and constructors. They are members before `static_init` runs. Overloads share a
    /// name.
    pub methods: Vec<FuncId>,
    /// Member classes of a class that is itself declared.
    pub nested: Vec<ClassId>,
    /// Runs once, with the class as its receiver: static initialisers, a Python class body.
    pub static_init: Option<FuncId>,
    /// Runs before the constructor, with the new object as its receiver.
    pub instance_init: Option<FuncId>,
    /// The class in whose text this one is written.
    pub outer: Option<ClassId>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Field {
    pub name: Name,
    pub span: Span,
    pub ty: Option<TypeRef>,
    pub annotations: Vec<Annotation>,
    pub is_static: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FunctionKind {
    /// A function, closure or instance method.
    #[default]
    Plain,
    Static,
    /// Python's: receives the class.
    ClassMethod,
    /// Named `Function::CONSTRUCTOR`, except Python's, which stays `__init__`.
    Constructor,
    /// Reading the member calls it.
    Getter,
    /// Writing the member calls it.
    Setter,
    /// A file's body, a `static_init` or an `instance_init`.
    Initializer,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// Empty when anonymous. A closure assigned straight to a name or key takes that name.
    pub name: Name,
    /// The whole definition, annotations and decorators included.
    pub span: Span,
    /// The name, or the start of an anonymous function.
    pub name_span: Span,
    pub kind: FunctionKind,
    /// The function in whose text this one is written; none for the file's body.
    pub parent: Option<FuncId>,
    /// The innermost class in whose text it is written.
    pub class: Option<ClassId>,
    /// The type that it is a method of, though declared outside it: a Go method, a Kotlin
    /// extension. A C# extension is static, and takes the value as its first parameter.
    pub extends: Option<TypeRef>,
    /// Holds `this`. Python has none: `self` is its first parameter. Arrow functions use their
    /// parent's.
    pub receiver: Option<VarId>,
    pub parameters: Vec<Parameter>,
    pub returns: Option<TypeRef>,
    pub annotations: Vec<Annotation>,
    pub variables: Vec<Variable>,
    pub body: Vec<Stmt>,
    /// Declared without a body.
    pub is_abstract: bool,
    /// It returns the list of what it yields.
    pub is_generator: bool,
    /// Other files can name it: exported, or not private.
    pub is_public: bool,
}

impl Function {
    pub const CONSTRUCTOR: &str = "<init>";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// Filled by position or by name.
    Single,
    /// Filled only by name.
    Named,
    /// Takes the remaining positional arguments, as a list.
    Rest,
    /// Takes the remaining named arguments, as a map.
    NamedRest,
}

/// A destructured parameter is a temporary that the body's first statements take apart.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter {
    pub var: VarId,
    pub span: Span,
    pub kind: ParameterKind,
    /// For a rest parameter, the type of one element.
    pub ty: Option<TypeRef>,
    /// Evaluated in the function's own scope when no argument is given.
    pub default: Option<Expr>,
    pub annotations: Vec<Annotation>,
}

impl Parameter {
    pub fn new(var: VarId, span: Span) -> Self {
        Self {
            var,
            span,
            kind: ParameterKind::Single,
            ty: None,
            default: None,
            annotations: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Variable {
    /// Empty for a temporary.
    pub name: Name,
    /// An inner function uses it, or its address is taken, so it lives on the heap.
    pub is_shared: bool,
}

impl std::ops::Index<FuncId> for Module {
    type Output = Function;

    fn index(&self, id: FuncId) -> &Function {
        &self.functions[id.index()]
    }
}

impl std::ops::Index<ClassId> for Module {
    type Output = Class;

    fn index(&self, id: ClassId) -> &Class {
        &self.classes[id.index()]
    }
}

impl Module {
    /// A function's name under the named functions and classes around it, such as `PetStore.find`.
    pub fn symbol(&self, id: FuncId) -> String {
        let function = &self[id];
        let parent = function.parent.map(|parent| (parent, self[parent].class));
        let mut parts: Vec<String> =
            parent.iter().map(|&(parent, _)| self.symbol(parent)).collect();
        let own_classes = std::iter::successors(function.class, |&class| self[class].outer)
            .take_while(|&class| Some(class) != parent.and_then(|(_, class)| class));
        let mut classes: Vec<String> =
            own_classes.map(|class| self[class].name.to_string()).collect();
        classes.reverse();
        parts.append(&mut classes);
        let is_own = function.class.is_none() || function.receiver.is_some();
        let extended = function.extends.iter().filter(|_| is_own);
        parts.extend(extended.flat_map(|ty| ty.path.last()).map(Name::to_string));
        parts.push(function.name.to_string());
        parts.retain(|part| !part.is_empty());
        parts.join(".")
    }

    /// The innermost function that holds a span.
    pub fn function_at(&self, span: Span) -> FuncId {
        let holders =
            self.functions.iter().enumerate().filter(|(_, function)| function.span.contains(span));
        let innermost = holders.min_by_key(|(_, function)| function.span.end - function.span.start);
        innermost.map_or(FuncId::BODY, |(index, _)| FuncId(index as u32))
    }
}
