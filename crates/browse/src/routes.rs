//! The tool that lists entry points with their guards.

use lurcher_base::{Guard, Route};

use crate::{Arguments, Browser, Page, TextBlock, counted};

pub fn list_routes(browser: &Browser, arguments: Arguments, page: &mut Page) -> Result<(), String> {
    let filter = arguments.text("filter").trim().to_lowercase();
    let all = browser.routes();
    if all.is_empty() {
        page.line(
            "No routes were recognised. Those of a framework or language that lurcher does not analyse are missed.",
        );
        return Ok(());
    }
    // A filter sees only masked text, or it could be used to guess a secret.
    let passes = |route: &&Route| {
        let text = format!("{} {} {} {}", route.label(), route.handler, route.file, guards(route));
        text.to_lowercase().contains(&filter)
            && browser.mask(&text).to_lowercase().contains(&filter)
    };
    let routes: Vec<_> = all.iter().filter(|route| filter.is_empty() || passes(route)).collect();
    match filter.is_empty() {
        true => page.line(format_args!("{}.", counted(all.len(), "route"))),
        false => page.line(format_args!("{} with `{filter}`.", counted(routes.len(), "route"))),
    }
    page.list(&routes, arguments.offset(), usize::MAX, |route, _| {
        let mut details = format!("\n  reach: {}; guards: {}", route.reach.name(), guards(route));
        let policy = Vec::from_iter(route.policy.iter().map(ToString::to_string));
        for (label, items) in
            [("inputs", &route.inputs), ("data", &route.data), ("policy", &policy)]
        {
            if !items.is_empty() {
                details += &format!("; {label}: {}", items.join(", "));
            }
        }
        let block = TextBlock::default().words(browser.mask(&format!(
            "{} -> {} at ",
            route.label(),
            route.handler
        )));
        block.place(&route.file, route.line).words(browser.mask(&details)).end()
    });
    Ok(())
}

fn guards(route: &Route) -> String {
    let describe = |guard: &Guard| format!("{} ({})", guard.name, guard.kind);
    if route.guards.is_empty() {
        "none".to_owned()
    } else {
        route.guards.iter().map(describe).collect::<Vec<_>>().join(", ")
    }
}
