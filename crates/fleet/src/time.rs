//! Times as the store keeps them: text that sorts in order.

use std::time::Duration;

use chrono::{DateTime, Days, NaiveDate, SecondsFormat, Utc};

pub(crate) fn text(time: DateTime<Utc>) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub(crate) fn parse(text: &str) -> DateTime<Utc> {
    text.parse().unwrap_or_else(|_| Utc::now())
}

pub(crate) fn now() -> String {
    text(Utc::now())
}

pub(crate) fn after(wait: Duration) -> String {
    text(Utc::now() + wait)
}

pub(crate) fn today() -> NaiveDate {
    Utc::now().date_naive()
}

/// The moment at which the next day's tokens become available.
pub(crate) fn tomorrow() -> String {
    text((today() + Days::new(1)).and_time(Default::default()).and_utc())
}
