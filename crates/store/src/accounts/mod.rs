//! The server's users, and all that proves who one is. Callers hash every secret before it comes here.

mod attempts;
mod links;
mod sessions;
mod tokens;
mod users;

pub use attempts::Attempts;
pub use links::AccountLink;
pub use sessions::Session;
pub use tokens::ApiToken;
pub use users::{Role, User};
