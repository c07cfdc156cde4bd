//! Calls a function's safe twin.

use lurcher_base::Span;

use super::Refusable;
use super::call::has_spread;
use super::code::Code;
use crate::change::{IntendedCall, Proposal};
use crate::recipes::{RECIPES, twin_path};

/// Nothing if the code at the site is no call of a function with a twin.
pub fn to_twin(code: &Code, rule: &str, site: Span) -> Option<Refusable<Proposal>> {
    let call = code.call_at(site)?;
    let path = code.path(&call)?;
    let recipe = RECIPES
        .rename
        .iter()
        .find(|recipe| recipe.rule == rule && recipe.paths.contains_key(&path))?;
    let rename = || {
        recipe.unless.as_ref().map_or(Ok(()), |unless| code.service.require_no(unless))?;
        let twin = &recipe.paths[&path];
        let (mut changes, released) = code.rename_callee(&call, &path, twin)?;
        let mut others = call.list.children().skip(usize::from(recipe.drops.is_some()));
        if let (Some(drops), Some(argument)) = (&recipe.drops, others.clone().next()) {
            let value = call.keyword(&drops.name).map_or(argument, |pair| pair.value);
            let origins = code.expr(value).and_then(|value| code.bindings.origins(value));
            if !origins.is_some_and(|origins| origins.iter().all(|origin| drops.paths.has(origin)))
            {
                return Err(format!(
                    "its `{}` is the project's own, and may know custom tags",
                    drops.name
                ));
            }
            changes.push(code.remove(call.list, argument));
            others.next();
        }
        match others.next().is_some() || has_spread(call.list) {
            true => Err("the call has arguments that its safe twin does not take".into()),
            false => Ok(Proposal {
                calls: vec![IntendedCall { at: call.node.span(), path: twin_path(&path, twin) }],
                ..Proposal::by_engine(&RECIPES.remedy[rule].description, changes, released)
            }),
        }
    };
    Some(rename())
}
