//! Lists findings: filters, search, order and pages.

use std::time::SystemTime;

use lurcher_findings::{MOST_PER_PAGE, Page, Query, Sort, parse_time, timestamp};

use super::{LISTED, Listed, rank};
use crate::sql::{Values, literal};
use crate::{Store, StoreError};

const MOST_WORDS: usize = 20;

impl Store {
    pub async fn findings(&self, query: &Query) -> Result<Page, StoreError> {
        let (page, per_page) = (query.page.max(1), query.per_page.clamp(1, MOST_PER_PAGE));
        let skipped = u64::from(page - 1) * u64::from(per_page);
        let (condition, values) = filter(query)?;
        let order = match query.sort {
            Sort::Severity => "b.severity, b.first_seen DESC, b.finding_key",
            Sort::Newest => "b.first_seen DESC, b.finding_key DESC",
            Sort::Oldest => "b.first_seen, b.finding_key",
            Sort::Place => "b.project, b.file, b.line, b.finding_key",
        };
        self.expire_due().await?;
        let connection = &mut *self.pool.acquire().await?;
        let rows = format!("FROM finding_branches AS b WHERE {condition}");
        let sql = format!("SELECT {LISTED} {rows} ORDER BY {order} LIMIT {per_page} OFFSET {skipped}");
        let findings: Vec<_> = values.clone().fetch::<Listed>(sql, connection).await?;
        // A page that is not full is the last.
        let total = match findings.len() as u64 {
            count if count < per_page.into() && (count > 0 || page == 1) => skipped + count,
            _ => values.fetch::<(i64,)>(format!("SELECT COUNT(*) {rows}"), connection).await?[0].0 as u64,
        };
        Ok(Page { total, page, per_page, findings: findings.into_iter().map(|row| row.0).collect() })
    }
}

fn filter(query: &Query) -> Result<(String, Values), StoreError> {
    fn given(text: &Option<String>) -> Option<&str> {
        text.as_deref().map(str::trim).filter(|text| !text.is_empty())
    }
    let (mut values, mut terms) = (Values::default(), Vec::new());
    for (column, wanted) in [("project", &query.project), ("branch", &query.branch), ("rule", &query.rule)] {
        terms.extend(given(wanted).map(|wanted| format!("b.{column} = {}", values.add(wanted))));
    }
    match given(&query.assignee) {
        Some("-") => terms.push("b.assignee IS NULL".to_owned()),
        Some(name) => terms.push(format!("b.assignee = {}", values.add(name))),
        None => {}
    }
    if let Some(path) = given(&query.path).map(|path| path.trim_start_matches("./").trim_end_matches('/')) {
        let (file, folder) = (values.add(path), values.add(&format!("{path}/")));
        terms.push(format!("(b.file = {file} OR SUBSTR(b.file, 1, LENGTH({folder})) = {folder})"));
    }
    let words = query.q.as_deref().unwrap_or_default().to_lowercase();
    if words.split_whitespace().count() > MOST_WORDS {
        return Err(StoreError::Invalid(format!("search for at most {MOST_WORDS} words")));
    }
    for word in words.split_whitespace() {
        terms.push(format!("b.search LIKE {} ESCAPE '!'", values.add(&format!("%{}%", literal(word)))));
    }
    // The indexes that start with `is_default` hold none of the columns so far, and most rows are on default
    // branches. SQLite cannot know that, and would look up every row through them: `+ 0` makes it read the table.
    if given(&query.branch).is_none() {
        terms.push(if terms.is_empty() { "b.is_default = 1" } else { "b.is_default + 0 = 1" }.to_owned());
    }
    if !query.status.is_empty() {
        terms.push(format!("b.status IN {}", values.add_all(query.status.iter().map(|status| status.name()))));
    }
    if !query.severity.is_empty() {
        terms.push(format!("b.severity IN {}", values.add_all(query.severity.iter().copied().map(rank))));
    }
    if let Some(since) = given(&query.since) {
        let since = parse_time(since, |ago| SystemTime::now().checked_sub(ago)).map_err(StoreError::Invalid)?;
        terms.push(format!("b.first_seen >= {}", values.add(&timestamp(since))));
    }
    Ok((terms.join(" AND "), values))
}
