//! Names that no source can spell, by which a front end tells the interpreter what something is.

use crate::{Function, TypeRef};

impl Function {
    /// A file's top-level code, where that runs anew each time that the file is included. It is the
    /// first declaration, and its receiver holds its variables.
    pub const SCRIPT: &str = "<script>";
    /// The same, if a request for the file itself could run it.
    pub const PAGE: &str = "<page>";
}

impl TypeRef {
    /// The type of a parameter that stands for its caller's variable, with no sign of that at the
    /// call. It holds a pointer.
    pub const REFERENCE: &str = "<reference>";
    /// The result of a function that never returns.
    pub const NEVER: &str = "<never>";
}
