//! Entry points and the guards in force on them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Route {
    /// An HTTP method, `ANY`, or the kind of another entry point: `GRAPHQL`, `WEBSOCKET`, `QUEUE`, `RPC`, `EVENT`.
    pub method: String,
    /// Through every mount and prefix. `*` stands for a part that is only known at run time.
    pub path: String,
    /// Where the handler is defined.
    pub file: String,
    pub line: u32,
    pub handler: String,
    pub framework: String,
    /// What it reads from the caller, such as `query.page`.
    pub inputs: Vec<String>,
    pub guards: Vec<Guard>,
    /// The tables or models that it reads or writes.
    pub data: Vec<String>,
}

impl Route {
    pub fn label(&self) -> String {
        format!("{} {}", self.method, self.path)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Guard {
    pub kind: GuardKind,
    pub name: String,
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum GuardKind {
    Authentication,
    /// A role or permission check. It implies authentication.
    Role,
    RateLimit,
    Csrf,
    /// The route is declared open on purpose.
    Public,
    /// Middleware that the engine cannot see into.
    Unresolved,
}
