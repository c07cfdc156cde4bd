//! The tables of repositories that are kept scanned: their runs, secrets, spending and
//! notifications.

mod branches;
mod limits;
mod notifications;
mod organisations;
mod repositories;
mod runs;
mod secrets;
#[cfg(test)]
mod tests;
mod tickets;
mod trackers;
mod turns;
mod upgrade_news;

pub use branches::WatchedBranch;
pub use limits::Spending;
pub use notifications::Notification;
pub use organisations::{Forge, Listed, Organisation};
pub use repositories::Repository;
pub(crate) use runs::cancel as cancel_runs;
pub use runs::{Phase, Run, RunState};
pub use secrets::SealedSecret;
pub use tickets::{Ticket, TicketState};
pub use trackers::{Tracker, TrackerKind};
pub use turns::{Claim, Ending, Hold, Live, Requeue, Turn, Turns};
pub use upgrade_news::UpgradeNews;

/// Lets a row's text be read as the variant that serde gives that name.
macro_rules! read_by_name {
    ($($kind:ty),*) => {$(
        impl TryFrom<String> for $kind {
            type Error = serde_json::Error;

            fn try_from(name: String) -> Result<Self, Self::Error> {
                serde_json::from_value(name.into())
            }
        }
    )*};
}

read_by_name!(Forge, Phase, RunState, TicketState, TrackerKind);
