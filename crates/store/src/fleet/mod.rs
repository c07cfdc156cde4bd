//! The tables of repositories that are kept scanned: their runs, secrets, spending and notifications.

mod limits;
mod notifications;
mod repositories;
mod runs;
#[cfg(test)]
mod tests;
mod turns;

pub use limits::Spending;
pub use notifications::Notification;
pub use repositories::{Repository, SealedSecret};
pub use runs::{Phase, Run, RunState};
pub use turns::{Claim, Ending, Hold, Live, Requeue, Turn, Turns};
