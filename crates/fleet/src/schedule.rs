//! When each repository is next scanned.

use chrono::{DateTime, Utc};
use croner::parser::{CronParser, Seconds};

use crate::{Error, Fleet, new_id, time};

pub(crate) const USUAL: &str = "@daily";
const NEVER: &str = "never";

/// The first time after now.
pub(crate) fn next(schedule: &str) -> Result<Option<String>, Error> {
    next_after(schedule, Utc::now())
}

/// When a scan was first due after some time. Nothing, for a schedule of `never`.
pub fn first_due_after(schedule: &str, then: &str) -> Option<String> {
    next_after(schedule, time::parse(then)).unwrap_or_default()
}

fn next_after(schedule: &str, then: DateTime<Utc>) -> Result<Option<String>, Error> {
    if schedule.eq_ignore_ascii_case(NEVER) {
        return Ok(None);
    }
    let cron = CronParser::builder().seconds(Seconds::Disallowed).build().parse(schedule);
    let next = cron.and_then(|cron| cron.find_next_occurrence(&then, false)).map_err(|cause| {
        Error::Invalid(format!(
            "the schedule cannot be used ({cause}); write @hourly, @daily, @weekly, {NEVER}, or cron's five fields in \
             UTC, as in `30 2 * * 1-5`"
        ))
    })?;
    Ok(Some(time::text(next)))
}

impl Fleet {
    /// Times that were missed while nothing ran come to one scan.
    pub(crate) async fn queue_scheduled_scans(&self) -> Result<(), Error> {
        for due in self.store.repositories_due_by(&time::now()).await? {
            let next = next(&due.schedule).unwrap_or_default();
            self.store.queue_scheduled_run(&new_id(), &due, next.as_deref()).await?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schedule_is_cron_in_utc_or_never() {
        assert_eq!(next(USUAL).unwrap(), Some(time::tomorrow()));
        assert!(next("30 2 * * 1-5").unwrap().unwrap().ends_with("T02:30:00.000Z"));
        assert_eq!(next("Never").unwrap(), None);
        for wrong in ["daily", "* * * * * *", "0 25 * * *", "0 0 30 2 *"] {
            assert!(next(wrong).is_err(), "{wrong}");
        }
    }
}
