//! Extractors that name the least role for a handler. The OpenAPI document takes the role from them too.

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use lurcher_store::Role;

use crate::accounts::Caller;
use crate::error::{Error, Result};

fn at_least(role: Role, parts: &Parts) -> Result<Caller> {
    let caller = parts.extensions.get::<Caller>().filter(|caller| caller.role >= role);
    caller.cloned().ok_or_else(|| Error::forbidden(format!("This needs the {} role.", role.name())))
}

macro_rules! role_extractors {
    ($($role:ident),*) => {$(
        pub struct $role(pub Caller);

        impl<S: Sync> FromRequestParts<S> for $role {
            type Rejection = Error;

            async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
                at_least(Role::$role, parts).map(Self)
            }
        }

        impl OperationInput for $role {
            fn operation_input(_: &mut GenContext, operation: &mut Operation) {
                operation.security.push([("token".into(), vec![Role::$role.name().into()])].into());
            }
        }
    )*};
}
role_extractors!(Viewer, Triager, Admin);
