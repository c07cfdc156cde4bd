//! What a person says of a finding, and how long that holds.

use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Exposure, Release, Status, is_default, timestamp};

const LONGEST_REASON: usize = 10_000;
const LONGEST_NAME: usize = 200;
const MOST_AT_ONCE: usize = 10_000;
/// The first is what the person saw. The others follow it through renames, and on other branches.
const MOST_EXPOSURES: usize = 8;
/// The start of the year 9999, past which a time cannot be written.
const LATEST: Duration = Duration::from_secs(253_370_764_800);

/// Every branch shares it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    /// One of `Status::SETTABLE`, or `reopened`.
    pub ruling: Status,
    pub reason: String,
    pub author: String,
    pub at: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub expires: Option<String>,
    /// A waiver holds where the flaw is no more exposed than in one of these.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exposures: Vec<Exposure>,
    /// The latest release that gave one of those.
    #[serde(default, skip_serializing_if = "is_default")]
    pub release: Release,
}

impl Decision {
    /// Why a waiver no longer holds. Nothing for one that holds, and for any other decision.
    pub fn lapse(&self, exposure: &Exposure, now: &str) -> Option<String> {
        if !self.ruling.is_waived() {
            return None;
        }
        if let Some(expires) = self.expires.as_deref().filter(|expires| *expires <= now) {
            return Some(format!("its acceptance expired on {}", day_of(expires)));
        }
        let growths = self.exposures.iter().map(|judged| exposure.growth_since(judged));
        growths.collect::<Option<Vec<_>>>()?.pop()
    }

    /// A risk is accepted until it is fixed. A false positive that comes back is as false as
    /// before.
    pub fn ends_with_a_fix(&self) -> bool {
        self.ruling == Status::AcceptedRisk
    }

    pub(crate) fn cover(&mut self, exposure: &Exposure, release: &Release) {
        self.release = release.max(&self.release).clone();
        self.exposures.iter_mut().for_each(|judged| judged.fill_from(exposure));
        // Each machine digests a secret under its own key.
        let is_its_secret = |judged: &Exposure| {
            exposure.checksum.is_some() && !exposure.has_other_secret_than(judged)
        };
        if !self.exposures.iter().any(|judged| judged == exposure || is_its_secret(judged)) {
            if self.exposures.len() >= MOST_EXPOSURES {
                self.exposures.remove(1);
            }
            self.exposures.push(exposure.clone());
        }
    }

    /// Its line in a history, which has the ruling and the author beside it.
    pub fn remark(&self) -> String {
        let until =
            self.expires.as_deref().map(|it| format!("until {}: ", day_of(it))).unwrap_or_default();
        until + &self.reason
    }

    /// Such as `accepted risk until 2027-03-01, by kim: behind the VPN`.
    pub fn describe(&self) -> String {
        let until =
            self.expires.as_deref().map(|it| format!(" until {}", day_of(it))).unwrap_or_default();
        let reason =
            if self.reason.is_empty() { String::new() } else { format!(": {}", self.reason) };
        format!("{}{until}, by {}{reason}", self.ruling.name().replace('-', " "), self.author)
    }
}

pub fn day_of(time: &str) -> &str {
    time.get(..10).unwrap_or(time)
}

/// A person's request to change some findings. A reason alone is a comment.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Triaging {
    /// Keys, ids, or the start of ids.
    pub ids: Vec<String>,
    pub project: Option<String>,
    /// The branch whose code was judged. Without one, it is the default branch if the finding is
    /// there.
    pub branch: Option<String>,
    pub status: Option<Status>,
    pub reason: Option<String>,
    /// A date such as `2027-03-01`, at whose start (UTC) it expires, or a duration such as `90d`.
    pub expires: Option<String>,
    /// Empty for nobody.
    pub assignee: Option<String>,
}

impl Triaging {
    pub fn reason(&self) -> &str {
        self.reason.as_deref().unwrap_or_default().trim()
    }

    /// Checks the whole request. Returns its decision, if it has one, as yet about no finding.
    pub fn decision(&self, author: &str, now: SystemTime) -> Result<Option<Decision>, String> {
        let expires = self.expires.as_deref().map(str::trim).filter(|it| !it.is_empty());
        let longest_name = author.len().max(self.assignee.as_ref().map_or(0, String::len));
        let fault = match self.status {
            _ if self.ids.is_empty() => "name at least one finding".to_owned(),
            _ if self.ids.len() > MOST_AT_ONCE => {
                format!("triage at most {MOST_AT_ONCE} findings at once")
            }
            _ if self.reason().len() > LONGEST_REASON => {
                format!("a reason may have at most {LONGEST_REASON} bytes")
            }
            _ if longest_name > LONGEST_NAME => {
                format!("a name may have at most {LONGEST_NAME} bytes")
            }
            None if self.reason().is_empty() && self.assignee.is_none() && expires.is_none() => {
                "give a status, an assignee or a reason".to_owned()
            }
            Some(status) if status != Status::Reopened && !Status::SETTABLE.contains(&status) => {
                let choices = Status::SETTABLE.map(Status::name).join(", ");
                format!("only a scan marks a finding {status}; choose from {choices}")
            }
            Some(status) if status.is_waived() && self.reason().is_empty() => {
                format!("{status} needs a reason")
            }
            Some(Status::AcceptedRisk) if expires.is_none() => {
                "accepted-risk needs an expiry, such as 90d or a date".to_owned()
            }
            status if status != Some(Status::AcceptedRisk) && expires.is_some() => {
                "only accepted-risk has an expiry".to_owned()
            }
            status => {
                let expires = expires.map(|text| parse_expiry(text, now)).transpose()?;
                let (reason, author, at) =
                    (self.reason().to_owned(), author.to_owned(), timestamp(now));
                return Ok(status.map(|ruling| Decision {
                    ruling,
                    reason,
                    author,
                    at,
                    expires,
                    exposures: Vec::new(),
                    release: Release::default(),
                }));
            }
        };
        Err(fault)
    }
}

fn parse_expiry(text: &str, now: SystemTime) -> Result<String, String> {
    match parse_time(text, |duration| now.checked_add(duration))? {
        time if time <= now => Err(format!("the expiry {text} is not in the future")),
        time => Ok(timestamp(time)),
    }
}

/// A date, a time, or a duration that `from_now` makes into a time.
pub fn parse_time(
    text: &str,
    from_now: impl Fn(Duration) -> Option<SystemTime>,
) -> Result<SystemTime, String> {
    let time = humantime::parse_rfc3339_weak(text)
        .or_else(|_| humantime::parse_rfc3339(&format!("{text}T00:00:00Z")));
    let time = time.ok().or_else(|| from_now(humantime::parse_duration(text).ok()?));
    time.filter(|time| {
        time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|since| since <= LATEST)
    })
    .ok_or_else(|| format!("`{text}` is no date or duration; write it as 2027-03-01 or 90d"))
}
