use lurcher_ir::{Builder, Module};

use crate::tree::Node;

pub fn lower(_root: Node, builder: Builder) -> Module {
    builder.finish(Vec::new())
}
