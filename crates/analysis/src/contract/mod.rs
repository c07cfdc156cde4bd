//! Reads the operations that a project's contracts declare: OpenAPI documents, `.proto` files and
//! GraphQL schemas.
//!
//! A contract does not say whether the project serves it or only calls it. That is for the reader's
//! caller to judge.

mod graphql;
mod openapi;
mod proto;
mod tokens;

use lurcher_base::{FileId, LeftOut, Span};
use rayon::prelude::*;

use crate::Project;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum ContractKind {
    OpenApi,
    Proto,
    GraphQl,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contract {
    pub file: FileId,
    pub kind: ContractKind,
    /// What stands before each operation's path on the server.
    pub base: String,
    /// In the order of the file; never empty.
    pub operations: Vec<Operation>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operation {
    /// As in a route: an HTTP method, `RPC` or `GRAPHQL`.
    pub method: String,
    /// `/pets/{id}` with no server's prefix, `/shop.Pets/Find` or `Query.pet`.
    pub path: String,
    /// The service of a `.proto` file, or the root type of a schema. Empty for OpenAPI.
    pub group: String,
    /// The `operationId`, method or field, after which a handler is named. OpenAPI may give none.
    pub name: String,
    /// In the contract's own file.
    pub span: Span,
}

/// Sorted by path. A broken file is read as far as it goes.
pub fn contracts(project: Project) -> Vec<Contract> {
    let files = project.snapshot.iter().collect::<Vec<_>>().into_par_iter();
    let kept =
        files.filter(|(_, file)| !matches!(file.left_out, Some(LeftOut::Test | LeftOut::Excluded)));
    let read = kept.filter_map(|(file, source)| {
        let has_extension = |wanted: &str| {
            source.path.rsplit('.').next().is_some_and(|it| it.eq_ignore_ascii_case(wanted))
        };
        let (kind, operations) = if has_extension("proto") {
            (ContractKind::Proto, proto::operations(&source.text))
        } else if ["graphql", "graphqls", "gql"].into_iter().any(has_extension) {
            (ContractKind::GraphQl, graphql::operations(&source.text))
        } else {
            (ContractKind::OpenApi, openapi::operations(project, file))
        };
        (!operations.is_empty()).then(|| Contract {
            file,
            kind,
            base: openapi::base(project, file),
            operations,
        })
    });
    read.collect()
}
