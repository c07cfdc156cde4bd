//! One pass over all code for the names that it reassigns and mentions.

use lurcher_base::{Language, Name};
use lurcher_ir::{ClassId, Expr, ExprKind, FuncId, FunctionKind, Module, Node, Stmt, walk};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Project;
use crate::value::ClassRef;

#[derive(Default)]
pub struct Survey {
    /// Globals, fields and captured variables that some function assigns after set-up. A constant stored under such
    /// a name in shared state may have changed by the time that a request reads it.
    pub reassigned: FxHashSet<Name>,
    /// Every free name and field that is read. A function whose name is not here has no caller in the project.
    pub mentioned: FxHashSet<Name>,
    /// The names that are called after set-up. A class whose name is here has many instances.
    pub called: FxHashSet<Name>,
    /// The Python classes that define each method, for calls on a receiver of which nothing is known.
    pub definers: FxHashMap<Name, Vec<ClassRef>>,
}

impl Survey {
    pub fn take(project: Project) -> Self {
        let merge = |mut a: Self, b: Self| {
            a.reassigned.extend(b.reassigned);
            a.mentioned.extend(b.mentioned);
            a.called.extend(b.called);
            a
        };
        let mut survey = project
            .modules
            .par_iter()
            .flatten()
            .fold(Self::default, |survey, module| survey.add(module))
            .reduce(Self::default, merge);
        for (file, module) in project.code().filter(|(_, module)| module.language == Language::Python) {
            for (class, id) in module.classes.iter().zip((0..).map(ClassId)) {
                for &method in &class.methods {
                    survey.definers.entry(module[method].name).or_default().push(ClassRef { file, id });
                }
            }
        }
        survey
    }

    fn add(mut self, module: &Module) -> Self {
        for (function, id) in module.functions.iter().zip((0..).map(FuncId)) {
            let is_setup = matches!(function.kind, FunctionKind::Initializer | FunctionKind::Constructor);
            let mut assigned: Option<&Expr> = None;
            walk(&function.body, &mut |node| {
                let Node::Expr(expr) = node else { return };
                let name = match &expr.kind {
                    ExprKind::Assign(pair) => return assigned = Some(&pair[0]),
                    ExprKind::Call(call) if !is_setup => {
                        if let ExprKind::Free(name, _) | ExprKind::Field(_, name) = call.callee.kind {
                            self.called.insert(name);
                        }
                        return;
                    }
                    ExprKind::Free(name, _) | ExprKind::Field(_, name) => *name,
                    ExprKind::Var(var) if var.function != id => module[var.function].variables[var.var.index()].name,
                    _ => return,
                };
                if !assigned.is_some_and(|place| std::ptr::eq(place, expr)) {
                    self.mentioned.insert(name);
                } else if !is_setup {
                    self.reassigned.insert(name);
                }
            });
        }
        self
    }
}

/// The top-level variables of a Go or Kotlin file.
pub fn assigned_globals(module: &Module) -> Vec<Name> {
    let assigned = |stmt: &Stmt| match stmt {
        Stmt::Eval(Expr { kind: ExprKind::Assign(pair), .. }) => match pair[0].kind {
            ExprKind::Free(name, _) => Some(name),
            _ => None,
        },
        _ => None,
    };
    module[FuncId::BODY].body.iter().filter_map(assigned).collect()
}
