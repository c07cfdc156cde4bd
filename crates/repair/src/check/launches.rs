//! Finds calls that start a program with arguments in a form that the function they resolve to does
//! not take.
//!
//! Such a call looks safe to a rescan, since the input no longer reaches a shell. It no longer
//! reaches the program.

use lurcher_ir::{AggregateKind, Argument, Call, Const, Expr, ExprKind};

use crate::bindings::Bindings;
use crate::recipes::{Launch, RECIPES, Runner, family, twin_path};

/// What is wrong with each.
pub fn wrong_forms<'a>(bindings: &Bindings<'a>) -> Vec<String> {
    let language = family(bindings.module.language);
    let fault = |call: &'a Call| {
        let target = bindings.resolve(&call.callee);
        let mut runners = RECIPES.runner.iter().filter(|runner| runner.language == language);
        runners.find_map(|runner| of_call(bindings, call, target.path()?, runner))
    };
    bindings.calls().filter_map(|(_, call)| fault(call)).collect()
}

fn of_call<'a>(
    bindings: &Bindings<'a>,
    call: &'a Call,
    path: &str,
    runner: &Runner,
) -> Option<String> {
    let positional = |at: usize| {
        if let Argument::Positional(value) = call.arguments.get(at)? { Some(value) } else { None }
    };
    let is_list = |value: &'a Expr| {
        let is_list = |it: &&Expr| matches!(&it.kind, ExprKind::Aggregate(list) if list.kind != AggregateKind::Map);
        bindings.alternatives(value).iter().any(is_list)
    };
    let command = positional(runner.at)?;
    let is_line = bindings.constant(command).is_none()
        && bindings.texts(command).iter().any(|text| text.contains(' '));
    let drops_list =
        || format!("it gives `{path}` a list of arguments, which that never hands to the program");
    let needs_words = || format!("it gives `{path}` a whole command as the name of a program");
    match &runner.how {
        Launch::Rename(twin) if runner.paths.iter().any(|it| twin_path(it, twin) == path) => {
            let options = call.arguments[1..].iter().flat_map(|it| bindings.lineage(it.value()));
            let has_shell =
                options.filter_map(Expr::as_str).any(|key| runner.unless_option.has(key));
            (is_line && !has_shell).then(needs_words)
        }
        _ if !runner.paths.has(path) => None,
        Launch::Rename(_) => {
            (is_list(command) || positional(1).is_some_and(is_list)).then(drops_list)
        }
        Launch::Replace { .. } => is_list(command).then(drops_list),
        Launch::DropShell => is_line.then(needs_words),
        Launch::DropOption(name) => {
            let shell = call.arguments.iter().find_map(|argument| match argument {
                Argument::Named(key, value) if key == name.as_str() => Some(&value.kind),
                Argument::NamedSpread(value) => Some(&value.kind),
                _ => None,
            });
            match shell {
                Some(ExprKind::Const(Const::Bool(true))) => is_list(command).then(drops_list),
                None | Some(ExprKind::Const(Const::Bool(false))) => is_line.then(needs_words),
                Some(_) => None,
            }
        }
    }
}
