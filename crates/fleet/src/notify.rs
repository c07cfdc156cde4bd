//! Tells Slack-compatible webhooks of new findings: the server's of all, and each team's of its
//! own. A scan makes one message for each, which is tried again until it is taken.

use std::time::Duration;

use lurcher_findings::{Counts, Finding, Recorded, RecordedScan};
use lurcher_report::{counted, printable};
use lurcher_store::Owners;
use lurcher_store::fleet::Turn;
use reqwest::StatusCode;
use reqwest::redirect::Policy;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::Serialize;
use serde_json::json;

use crate::job::Fault;
use crate::{Error, Fleet, Secret, causes, log, new_id, time};

const MOST_LISTED: usize = 10;
const IN_DOUBT: &str = "This is the first scan since lurcher was upgraded, and it lacked the commit \
    that was scanned before. Some of these may be in old code, and only the gravest get tickets.";
const LONGEST_QUOTE: usize = 150;
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// Each wait is three times the last, so the tries span eight hours.
const MOST_TRIES: i64 = 11;

/// All that can be seen of a webhook for notifications.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Webhook {
    pub is_set: bool,
    /// Why it does not work.
    pub problem: Option<String>,
}

fn purpose(team: &str) -> String {
    format!("the webhook of {team}")
}

impl Fleet {
    /// In `audience`, `None` is the server's own webhook.
    pub(crate) async fn announce(
        &self,
        Recorded { scan, news, found_by_upgrade }: &Recorded,
        page: &str,
        audience: &[Option<&str>],
        owners: &Owners,
    ) -> Result<(), Error> {
        let link = self.link_to(page);
        let is_main = self
            .target_of(&scan.project, &scan.branch)
            .await?
            .is_some_and(|target| target.is_empty());
        for &team in audience {
            let is_theirs = |finding: &&Finding| {
                finding.severity >= self.settings.notify_from
                    && team.is_none_or(|team| owners.of(&finding.file).contains(team))
            };
            let [new, old] =
                [news, found_by_upgrade].map(|all| Vec::from_iter(all.iter().filter(is_theirs)));
            if !self.has_webhook(team).await? {
                continue;
            }
            if !new.is_empty() {
                let message = message(scan, &new, is_main, link.as_deref());
                self.store.add_notification(scan, team, &message).await?;
            }
            if let Some(release) = old.first().and_then(|it| it.found_by_upgrade.as_deref()) {
                let mut found = Counts::default();
                old.iter().for_each(|finding| found.add(finding.severity, 1));
                self.store.add_upgrade_news(scan, team, release, found).await?;
            }
        }
        Ok(())
    }

    /// Nothing if it is not known where people reach the pages.
    pub(crate) fn link_to(&self, page: &str) -> Option<String> {
        Some(format!("{}{page}", self.settings.public_url.as_ref()?.trim_end_matches('/')))
    }

    /// A team's, or else the server's.
    async fn has_webhook(&self, team: Option<&str>) -> Result<bool, Error> {
        Ok(match team {
            Some(team) => self.store.team_webhook(team).await?.is_some(),
            None => self.secrets().await?.contains(&Secret::NotifyUrl),
        })
    }

    async fn webhook_url(&self, team: Option<&str>) -> Result<reqwest::Url, Error> {
        let url = match team {
            Some(team) => self
                .store
                .team_webhook(team)
                .await?
                .map(|it| self.vault.open(&purpose(team), &it))
                .transpose()?,
            None => self.secret(Secret::NotifyUrl).await?,
        };
        self.settings
            .hosts
            .admit(url.ok_or_else(|| Error::invalid("no webhook is set"))?.expose_secret())
    }

    /// A team's, or else the server's.
    pub async fn webhook_state(&self, team: Option<&str>) -> Result<Webhook, Error> {
        if !self.has_webhook(team).await? {
            return Ok(Webhook::default());
        }
        let problem = match self.webhook_url(team).await {
            Ok(_) => self
                .store
                .delivery_error(team)
                .await?
                .map(|it| format!("the last message was not taken: {it}")),
            Err(Error::Store(error)) => return Err(error.into()),
            Err(unusable) => Some(unusable.to_string()),
        };
        Ok(Webhook { is_set: true, problem })
    }

    /// `None` clears it.
    pub async fn set_team_webhook(
        &self,
        team: &str,
        url: Option<SecretString>,
    ) -> Result<(), Error> {
        self.store.require_team_admin(team).await?;
        let url = url.map(|url| self.settings.hosts.admit(url.expose_secret())).transpose()?;
        let sealed =
            url.map(|url| self.vault.seal(&purpose(team), &url.as_str().into())).transpose()?;
        self.store.set_team_webhook(team, sealed.as_deref()).await?;
        Ok(self.store.forget_delivery_errors(Some(team)).await?)
    }

    /// Posts a message now to a team's webhook, or else the server's, and fails with the reason if
    /// it is not taken.
    pub async fn test_notifications(&self, team: Option<&str>) -> Result<(), Error> {
        if let Some(team) = team {
            self.store.require_team_admin(team).await?;
        }
        let fault = self
            .post(team, "This is a test. lurcher will post new findings here.")
            .await
            .err()
            .map(|it| it.message);
        self.store.note_delivery(&new_id(), team, fault.as_deref()).await?;
        fault.map_or(Ok(()), |fault| {
            Err(Error::Invalid(format!("the test message was not taken: {fault}")))
        })
    }

    pub(crate) async fn deliver(&self, turn: &Turn) -> Result<(), Error> {
        let Some(notification) = self.store.pending_notification(turn).await? else {
            return Ok(());
        };
        let Err(fault) = self.post(notification.team.as_deref(), &notification.message).await
        else {
            return Ok(self.store.settle_notification(&turn.id, None, None).await?);
        };
        let will_retry = fault.is_passing && turn.number < MOST_TRIES;
        let retry_at =
            will_retry.then(|| time::after(Duration::from_secs(3_u64.pow(turn.number as u32 - 1))));
        log(format!(
            "a notification {}: {}",
            if will_retry { "will be tried again" } else { "failed" },
            fault.message
        ));
        Ok(self
            .store
            .settle_notification(&turn.id, Some(&fault.message), retry_at.as_deref())
            .await?)
    }

    async fn post(&self, team: Option<&str>, message: &str) -> Result<(), Fault> {
        let url = self.webhook_url(team).await?;
        let unreachable =
            |cause| Fault::passing(format!("cannot reach the webhook: {}", causes(cause)));
        let client = reqwest::Client::builder()
            .redirect(Policy::none())
            .timeout(TIME_LIMIT)
            .build()
            .map_err(unreachable)?;
        let body = json!({ "text": message, "parse": "none", "unfurl_links": false, "unfurl_media": false });
        let status = client.post(url).json(&body).send().await.map_err(unreachable)?.status();
        let is_passing = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        if status.is_success() {
            Ok(())
        } else {
            Err(Fault { message: format!("the webhook answered {status}"), is_passing })
        }
    }
}

/// It holds no code, since a chat is read by more people than a repository.
fn message(
    scan: &RecordedScan,
    news: &[&Finding],
    is_main_branch: bool,
    link: Option<&str>,
) -> String {
    let (count, project) = (counted(news.len() as u64, "new finding"), quoted(&news[0].project));
    let branch =
        if is_main_branch { String::new() } else { format!(", on {}", quoted(&news[0].branch)) };
    let mut lines = vec![format!("*{count}* in {project}{branch}")];
    lines.extend(listed(news, |Finding { severity, title, file, line, .. }| {
        format!("{severity}: {} at {}", quoted(title), quoted(&format!("{file}:{line}")))
    }));
    lines.extend(scan.lacks_old_code.then(|| IN_DOUBT.to_owned()));
    lines.extend(link.map(|link| format!("<{link}|Open the scan>")));
    lines.join("\n")
}

/// A line for each of the first few, and one that counts the rest.
pub(crate) fn listed<T>(items: &[T], line: impl Fn(&T) -> String) -> Vec<String> {
    let lines = items.iter().take(MOST_LISTED).map(|item| format!("• {}", line(item)));
    let more = items.len().saturating_sub(MOST_LISTED);
    lines.chain((more > 0).then(|| format!("and {more} more"))).collect()
}

/// As code, which it cannot end, so that it makes no link, mention or format.
pub(crate) fn quoted(text: &str) -> String {
    let text: String = printable(text).chars().take(LONGEST_QUOTE).collect();
    format!(
        "`{}`",
        text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "'")
    )
}
