//! Each language's answers. No table builds on another, so that none is given by default.

mod go;
mod javascript;
mod jvm;
mod python;
mod template;

pub use go::GO;
pub use javascript::JAVASCRIPT;
pub use jvm::{JAVA, KOTLIN};
pub use python::PYTHON;
pub use template::TEMPLATE;

use super::Semantics;

pub static ALL: &[&Semantics] = &[&PYTHON, &JAVA, &KOTLIN, &JAVASCRIPT, &GO];
