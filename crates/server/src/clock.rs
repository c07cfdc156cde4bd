//! Times as the database writes them, which sort as text.

use jiff::{SignedDuration, Timestamp};

pub const DAY: SignedDuration = SignedDuration::from_hours(24);

pub fn after(duration: SignedDuration) -> String {
    format!("{:.3}", Timestamp::now() + duration)
}

pub fn before(duration: SignedDuration) -> String {
    after(-duration)
}

pub fn now() -> String {
    after(SignedDuration::ZERO)
}
