//! Tells a Slack-compatible webhook of new findings: one message for a scan, tried again until it is taken.

use std::time::Duration;

use lurcher_findings::Finding;
use lurcher_report::{counted, printable};
use lurcher_store::fleet::Turn;
use reqwest::StatusCode;
use reqwest::redirect::Policy;
use secrecy::ExposeSecret;
use serde_json::json;

use crate::job::Fault;
use crate::{Error, Fleet, Secret, causes, log, new_id, time};

const MOST_LISTED: usize = 10;
const LONGEST_QUOTE: usize = 150;
const TIME_LIMIT: Duration = Duration::from_secs(20);
/// Each wait is three times the last, so the tries span eight hours.
const MOST_TRIES: i64 = 11;

impl Fleet {
    pub(crate) async fn announce(&self, scan_id: &str, page: &str, news: &[&Finding]) -> Result<(), Error> {
        let news: Vec<_> =
            news.iter().copied().filter(|finding| finding.severity >= self.settings.notify_from).collect();
        if !news.is_empty() && self.secrets().await?.contains(&Secret::NotifyUrl) {
            let link = self.settings.public_url.as_ref().map(|site| format!("{}{page}", site.trim_end_matches('/')));
            self.store.add_notification(scan_id, &message(&news, link)).await?;
        }
        Ok(())
    }

    /// Posts a message now, and fails with the reason if it is not taken.
    pub async fn test_notifications(&self) -> Result<(), Error> {
        let fault = self.post("This is a test. lurcher will post new findings here.").await.err().map(|it| it.message);
        self.store.note_delivery(&new_id(), fault.as_deref()).await?;
        fault.map_or(Ok(()), |fault| Err(Error::Invalid(format!("the test message was not taken: {fault}"))))
    }

    pub(crate) async fn deliver(&self, turn: &Turn) -> Result<(), Error> {
        let Some(notification) = self.store.pending_notification(turn).await? else { return Ok(()) };
        let Err(fault) = self.post(&notification.message).await else {
            return Ok(self.store.settle_notification(&turn.id, None, None).await?);
        };
        let will_retry = fault.is_passing && turn.number < MOST_TRIES;
        let retry_at = will_retry.then(|| time::after(Duration::from_secs(3_u64.pow(turn.number as u32 - 1))));
        log(format!("a notification {}: {}", if will_retry { "will be tried again" } else { "failed" }, fault.message));
        Ok(self.store.settle_notification(&turn.id, Some(&fault.message), retry_at.as_deref()).await?)
    }

    async fn post(&self, message: &str) -> Result<(), Fault> {
        let url = self.secret(Secret::NotifyUrl).await?.ok_or_else(|| Fault::lasting("no webhook is set"))?;
        let url = self.settings.hosts.admit(url.expose_secret())?;
        let unreachable = |cause| Fault::passing(format!("cannot reach the webhook: {}", causes(cause)));
        let client =
            reqwest::Client::builder().redirect(Policy::none()).timeout(TIME_LIMIT).build().map_err(unreachable)?;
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
fn message(news: &[&Finding], link: Option<String>) -> String {
    let (count, project) = (counted(news.len() as u64, "new finding"), quoted(&news[0].project));
    let mut lines = vec![format!("*{count}* in {project}")];
    for Finding { severity, title, file, line, .. } in news.iter().take(MOST_LISTED) {
        lines.push(format!("• {severity}: {} at {}", quoted(title), quoted(&format!("{file}:{line}"))));
    }
    if news.len() > MOST_LISTED {
        lines.push(format!("and {} more", news.len() - MOST_LISTED));
    }
    lines.extend(link.map(|link| format!("<{link}|Open the scan>")));
    lines.join("\n")
}

/// As code, which it cannot end, so that it makes no link, mention or format.
fn quoted(text: &str) -> String {
    let text: String = printable(text).chars().take(LONGEST_QUOTE).collect();
    format!("`{}`", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('`', "'"))
}
