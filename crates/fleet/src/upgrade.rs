//! Tells each webhook, in one message for all its repositories, what an upgrade of lurcher has found
//! in old code.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use chrono::Utc;
use lurcher_findings::Counts;
use lurcher_report::{counted, grouped};
use lurcher_store::fleet::UpgradeNews;

use crate::notify::{listed, quoted};
use crate::{Error, Fleet, time};

/// The default schedule reaches every repository in this time. One that is scanned less often, or
/// only uploaded, holds the message up no longer.
const LONGEST_WAIT: Duration = Duration::from_hours(24);

impl Fleet {
    pub(crate) async fn announce_upgrade(&self) -> Result<(), Error> {
        let link = |news: &UpgradeNews| {
            let mut query = form_urlencoded::Serializer::new(String::new());
            query.append_pair("found_by_upgrade", "true");
            query.extend_pairs(news.team.iter().map(|team| ("team", team)));
            self.link_to(&format!("/findings?{}", query.finish()))
        };
        let overdue = time::text(Utc::now() - LONGEST_WAIT);
        Ok(self.store.tell_upgrade_news(&overdue, |news| message(news, link(news))).await?)
    }
}

fn message(news: &UpgradeNews, link: Option<String>) -> String {
    let (mut all, mut by_project) = (Counts::default(), BTreeMap::<&str, Counts>::new());
    for (project, found) in &news.projects {
        all += *found;
        *by_project.entry(project).or_default() += *found;
    }
    let mut projects = Vec::from_iter(by_project);
    projects.sort_by_key(|(_, it)| Reverse([it.critical, it.high, it.medium, it.low]));
    let mut lines = vec![format!(
        "*The upgrade to lurcher {} found {} in old code* ({}). No change brought them, and no \
         tickets were made for them.",
        quoted(&news.release),
        counted(all.total(), "finding"),
        by_severity(&all),
    )];
    lines.extend(listed(&projects, |(name, it)| format!("{}: {}", quoted(name), by_severity(it))));
    lines.extend(link.map(|link| format!("<{link}|Open the list>")));
    lines.join("\n")
}

fn by_severity(found: &Counts) -> String {
    let counts = [found.critical, found.high, found.medium, found.low].map(i64::unsigned_abs);
    let shares = counts.into_iter().zip(["critical", "high", "medium", "low"]);
    let shares = shares.filter(|(count, _)| *count > 0);
    Vec::from_iter(shares.map(|(count, name)| format!("{} {name}", grouped(count)))).join(", ")
}
