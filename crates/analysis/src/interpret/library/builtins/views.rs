//! Finds the page of an action by the names of the action and of its controller.

use crate::interpret::Machine;
use crate::value::{Text, Value};

/// The folder of the pages that all controllers share.
const SHARED: &str = "Shared";

impl Machine<'_> {
    /// With no name, it is the running function's. `suffix` ends the names of controllers and not
    /// those of their folders.
    pub(super) fn page_of_action(&self, given: &Value, suffix: &str) -> Value {
        let (module, code) = (self.frame.module, self.frame.code);
        let own = code.name.as_str().trim_end_matches("Async");
        let folder = self.frame.class.map(|id| module[id].name.as_str().trim_end_matches(suffix));
        let is_named = given.texts().next().is_some();
        let written = given.texts().filter_map(Text::exact).map(|it| it.trim_start_matches('~'));
        let pages = written.chain((!is_named).then_some(own)).filter_map(|name| {
            self.note_name(lurcher_base::stem(name).into());
            let folders = folder.into_iter().flat_map(|it| [it, SHARED]);
            let mut places =
                folders.map(|it| format!("{it}/{name}")).chain(is_named.then(|| name.to_owned()));
            let page = places.find(|it| self.program.template(it, self.file()).is_some())?;
            Some(Value::text(&page))
        });
        Value::any_of(pages).unwrap_or_default()
    }
}
