//! Binds the values of a query as parameters, in its driver's own style.

use lurcher_base::Language;
use lurcher_ir::{Argument, Function, Module, ParameterKind};

use super::Refusable;
use super::call::{Call, has_spread};
use super::code::Code;
use super::literal::Part;
use super::parameters::{self, Value};
use super::service::is_under;
use super::statement::{self, Dialect, ValueSpan};
use super::template::{Fate, Template};
use crate::bindings::{Bindings, callee_name};
use crate::change::{Proposal, words};
use crate::recipes::{Driver, Placeholder, Query, RECIPES, Trait};
use crate::resolve::Target;

const DESCRIPTION: &str = "Pass the values to the query as parameters.";

pub fn bind<'a>(code: &Code<'a>, call: &Call<'a>) -> Refusable<Proposal> {
    if has_spread(call.list) {
        return Err("the call takes arguments from elsewhere".into());
    }
    // Where several drivers are possible, any will do if they all lead to the same patch.
    let drivers = drivers(code, call)?;
    let mut proposals =
        drivers.iter().map(|&(driver, query)| with_driver(code, call, driver, query));
    let first = proposals.next().ok_or("no driver whose placeholders are known makes this call")?;
    let changes =
        |proposal: &Refusable<Proposal>| proposal.as_ref().ok().map(|it| it.changes.clone());
    match proposals.position(|other| changes(&other) != changes(&first)) {
        Some(other) => {
            let [one, other] = [0, other + 1]
                .map(|index| drivers[index].0.modules.iter().next().unwrap_or_default());
            Err(format!(
                "the connection may be of {one} or of {other}, which take parameters differently"
            ))
        }
        None => first,
    }
}

/// The driver that the connection comes from or, if that is out of sight, each one that the service
/// imports.
fn drivers<'a>(
    code: &Code<'a>,
    call: &Call<'a>,
) -> Refusable<Vec<(&'static Driver, &'static Query)>> {
    let is_text = |at: usize| {
        let is_built =
            |&argument| !code.texts(argument).is_empty() || wrapper_of(code, argument).is_some();
        code.language != Language::Go || call.positional.get(at).is_some_and(is_built)
    };
    let fits = |query: &&Query| query.names.has(call.name.text()) && is_text(query.at);
    let of_language = RECIPES.driver.iter().filter(|driver| driver.language == code.language);
    let mut drivers: Vec<_> =
        of_language.filter_map(|driver| Some((driver, driver.calls.iter().find(fits)?))).collect();
    let path = code.path(call).filter(|_| code.language != Language::Java).unwrap_or_default();
    if let Some(&traced) =
        drivers.iter().find(|(driver, _)| driver.modules.iter().any(|it| is_under(&path, it)))
    {
        return Ok(vec![traced]);
    }
    let is_handed_on = RECIPES.words.holders.iter().any(|holder| is_under(&path, holder));
    // Go names the project's own packages by their address, and its drivers all serve one
    // interface.
    if !(drivers.is_empty()
        || path.is_empty()
        || is_handed_on
        || code.service.may_define(&path)
        || code.language == Language::Go)
    {
        return Err("the connection is not of a driver whose placeholders are known".into());
    }
    drivers.retain(|(driver, _)| driver.modules.iter().any(|module| code.service.imports(module)));
    if let Some(path) = drivers.iter().find_map(|(driver, _)| own_wrapper(code, call, driver)) {
        return Err(format!(
            "the call may be of `{}` in {path}, which takes no parameters for its query",
            call.name.text()
        ));
    }
    let is_wrapped =
        call.positional.first().is_some_and(|&query| wrapper_of(code, query).is_some());
    if is_wrapped || drivers.iter().any(|(driver, _)| has_receiver(driver, call)) {
        drivers.retain(|(driver, _)| driver.wrapper.is_some());
    }
    Ok(drivers)
}

/// A file whose own function of the call's name hands a query on to the driver, and has no room for
/// more arguments.
fn own_wrapper<'a>(code: &Code<'a>, call: &Call, driver: &Driver) -> Option<&'a str> {
    let may_be_called = |module: &Module, function: &Function| {
        let own = usize::from(module.language == Language::Python && function.class.is_some());
        let has_room = function.parameters.len() > own + call.positional.len()
            || function.parameters.iter().any(|it| it.kind == ParameterKind::Rest);
        function.name == call.name.text() && !has_room
    };
    let hands_on = |module: &Module, function: &Function| {
        let bindings = Bindings::new(module);
        let is_given = |argument: &Argument| {
            let parts = bindings.lineage(argument.value());
            parts.iter().any(|it| bindings.parameter(it).is_some())
                && parts.iter().all(|it| it.as_str().is_none())
        };
        bindings.calls().filter(|(expr, _)| function.span.contains(expr.span)).any(|(_, inner)| {
            let mut queries = driver
                .calls
                .iter()
                .filter(|it| callee_name(inner).is_some_and(|name| it.names.has(name)));
            queries.any(|query| inner.arguments.get(query.at).is_some_and(is_given))
        })
    };
    let mut modules = code.service.modules();
    let found = modules.find(|(_, module)| {
        module.functions.iter().any(|it| may_be_called(module, it) && hands_on(module, it))
    });
    found.map(|(file, _)| &*file.path)
}

fn has_receiver(driver: &Driver, call: &Call) -> bool {
    driver.receiver.is_some()
        && driver.receiver.as_deref() == call.receiver.and_then(|it| words(it.text()).last())
}

/// The call, such as `text(…)`, that a query's text is given to.
fn wrapper_of<'a>(code: &Code<'a>, query: lurcher_syntax::Node<'a>) -> Option<Call<'a>> {
    let call = Call::of(code.definition(query).ok()?)?;
    // By its path, or as a method of an object that is out of sight, such as `db.text`.
    let path =
        code.path(&call).filter(|path| call.receiver.is_none() || !code.service.may_define(path));
    let is_wrapper = RECIPES.driver.iter().any(|driver| {
        let Some(wrapper) = driver.wrapper.as_deref() else { return false };
        match &path {
            Some(path) => {
                path.rsplit('.').next() == Some(wrapper)
                    && driver.modules.iter().any(|it| is_under(path, it))
            }
            None => {
                call.name.text() == wrapper
                    && (call.receiver.is_some() || code.target(&call) != Target::Local)
            }
        }
    });
    (is_wrapper && call.list.children().count() == 1 && call.positional.len() == 1).then_some(call)
}

fn with_driver<'a>(
    code: &Code<'a>,
    call: &Call<'a>,
    driver: &Driver,
    query: &Query,
) -> Refusable<Proposal> {
    let imports = || code.module.imports.iter().map(crate::bindings::path_of);
    if driver.unless_imported.iter().any(|module| imports().any(|path| is_under(&path, module))) {
        return Err("the call may be one that takes named parameters".into());
    }
    let mut argument = *call.positional.get(query.at).ok_or("the query is passed by name")?;
    if let Some(wrapper) = &driver.wrapper {
        code.definition(argument)?;
        match wrapper_of(code, argument) {
            Some(wrapping) => argument = wrapping.positional[0],
            None if has_receiver(driver, call) => {}
            None => return Err(format!("the query is not given to `{wrapper}`")),
        }
    }
    let template = Template::of(code, code.definition(argument)?)?;
    let mut traits = driver.traits.clone();
    traits.extend(
        driver
            .typed_with
            .iter()
            .any(|name| code.service.manifest_names(name))
            .then_some(Trait::Typed),
    );
    let has_values = parameters::are_given(call, query);
    let dialect = Dialect {
        placeholder: driver.placeholder,
        traits,
        takes_fragment: query.fragment,
        has_values,
    };
    let statement = statement::read(code, &template.atoms, &dialect)?;

    // With parameters, such a driver reads every `%` as the start of a placeholder.
    let doubles_percent = driver.placeholder == Placeholder::Percent
        && !has_values
        && !dialect.traits.contains(&Trait::KeepsPercent);
    if doubles_percent
        && template.atoms.windows(2).any(|pair| pair.iter().all(|it| it.character() == Some('%')))
    {
        return Err("the query's `%%` may be one sign or two".into());
    }
    let fate = |character| {
        if doubles_percent && character == Some('%') {
            Fate::Replaced("%%".into())
        } else {
            Fate::Kept
        }
    };
    let mut fates: Vec<_> = template.atoms.iter().map(|atom| fate(atom.character())).collect();
    let mut taken = statement.placeholders.clone();
    let highest = taken.iter().filter_map(|number| number.parse().ok()).max().unwrap_or(0);
    let count = if driver.placeholder == Placeholder::Numbered { highest } else { taken.len() };
    let mut values = Vec::new();
    for (number, slot) in (count + 1..).zip(&statement.slots) {
        let name = fresh_name(slot, &mut taken);
        let (placeholder, position) = match driver.placeholder {
            Placeholder::Question => ("?".to_owned(), slot.placeholders_before),
            Placeholder::Percent => ("%s".to_owned(), slot.placeholders_before),
            Placeholder::Numbered => (format!("${number}"), count),
            Placeholder::Named => (format!(":{name}"), count),
        };
        fates[slot.atoms.clone()].fill(Fate::Replaced(String::new()));
        fates[slot.atoms.start] = Fate::Replaced(placeholder);
        for part in &slot.parts {
            if let Part::Value(hole) = part {
                code.require_movable(hole.value, call)?;
            }
        }
        let text = match &slot.parts[..] {
            [Part::Value(hole)]
                if !slot.is_quoted && !dialect.traits.contains(&Trait::ExpandsObjects) =>
            {
                hole.expression()
            }
            parts => code.joined(parts, template.quote()),
        };
        values.push(Value { text, name: code.string(&name, template.quote()), position });
    }
    let rewritten =
        template.rewritten(code, &fates).ok_or("the query cannot be rewritten where it stands")?;
    let mut changes = vec![code.change(template.node.span(), rewritten)];
    changes.extend(parameters::pass(code, call, query, count, &values)?);
    let released = (template.is_format_call() && code.language == Language::Go)
        .then(|| code.release(template.node));
    Ok(Proposal::by_engine(DESCRIPTION, changes, released.flatten()))
}

/// Its column's name, or else its value's.
fn fresh_name(slot: &ValueSpan, taken: &mut Vec<String>) -> String {
    let of_value = slot.parts.iter().find_map(|part| {
        if let Part::Value(hole) = part { words(hole.value.text()).last() } else { None }
    });
    let is_usable = |name: &&str| name.is_ascii() && name.starts_with(char::is_alphabetic);
    let stem =
        [Some(&*slot.column), of_value].into_iter().flatten().find(is_usable).unwrap_or("value");
    let mut names =
        [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    let name = names.find(|name| !taken.contains(name)).unwrap_or_default();
    taken.push(name.clone());
    name
}
