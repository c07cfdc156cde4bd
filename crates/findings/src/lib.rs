//! The identity, life cycle and triage of findings. Nothing here touches disk, clock or network.
//!
//! ```text
//! Memory ─► a scan ─► Record ─► advance ─► Tracked, one for each finding and branch ─┐
//!                                          Decision, which branches share ───────────┴─► Status
//! ```

mod absence;
mod decision;
mod exposure;
mod finding;
mod identity;
mod life;
mod memory;
mod query;
mod record;
mod remote;
mod secret;
mod status;
mod upgrade;

use std::time::SystemTime;

pub use absence::*;
pub use decision::*;
pub use exposure::*;
pub use finding::*;
pub use identity::*;
pub use life::*;
pub use memory::*;
pub use query::*;
pub use record::*;
pub use remote::*;
pub use secret::*;
pub use status::*;
pub use upgrade::*;

/// The one form of a stored time, such as `2026-01-31T09:30:00.000Z`. It sorts as text.
pub fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time).to_string()
}

/// Sixteen hexadecimal digits.
pub fn short_hash(text: &str) -> String {
    blake3::hash(text.as_bytes()).to_hex()[..16].to_owned()
}

/// Reads a document whose version is the number under `key`. An error completes "NAME …".
fn parse_versioned<T: serde::de::DeserializeOwned>(
    json: &[u8],
    key: &str,
    newest: u32,
) -> Result<T, String> {
    let foreign = |cause: &dyn std::fmt::Display| format!("is not a `{key}` document: {cause}");
    let document: serde_json::Value =
        serde_json::from_slice(json).map_err(|cause| foreign(&cause))?;
    match document[key].as_u64() {
        None => Err(foreign(&format!("it has no `{key}` version"))),
        Some(version) if version > newest.into() => {
            Err("was written by a newer lurcher; upgrade to read it".into())
        }
        // From the text again, so that an error gives its line.
        Some(_) => serde_json::from_slice(json).map_err(|cause| foreign(&cause)),
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
