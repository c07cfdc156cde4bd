//! Each language's answers. No table builds on another, so that none is given by default.

mod csharp;
mod go;
mod javascript;
mod jvm;
mod php;
mod python;
mod ruby;
mod template;

pub use csharp::CSHARP;
pub use go::GO;
pub use javascript::JAVASCRIPT;
pub use jvm::{JAVA, KOTLIN};
pub use php::PHP;
pub use python::PYTHON;
pub use ruby::RUBY;
pub use template::TEMPLATE;

use super::Semantics;

pub static ALL: &[&Semantics] = &[&PYTHON, &JAVA, &KOTLIN, &JAVASCRIPT, &GO, &CSHARP, &PHP, &RUBY];
