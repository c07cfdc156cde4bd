//! Lists findings: filters, search, order and pages.

use std::time::SystemTime;

use lurcher_findings::{MOST_PER_PAGE, Page, Query, Sort, parse_time, timestamp};

use super::{LISTED, Listed, rank};
use crate::sql::{Values, literal};
use crate::{Store, StoreError};

const MOST_WORDS: usize = 20;
/// With fewer matches than this, sorting them is quicker than walking an index until a page of them is met.
const MANY: u64 = 5_000;

/// The conditions of a query, less that on the default branch.
struct Filter {
    terms: Vec<String>,
    values: Values,
    /// The indexes that are in a list's order hold every column that it tests.
    is_indexed: bool,
}

impl Store {
    pub async fn findings(&self, query: &Query) -> Result<Page, StoreError> {
        let (page, per_page) = (query.page.max(1), query.per_page.clamp(1, MOST_PER_PAGE));
        let Filter { terms, values, is_indexed } = filter(query)?;
        // Those indexes start with `is_default`, which nearly all rows have. SQLite cannot know that, and would look
        // up every row through them: `+ 0` keeps it off them.
        let rows = |is_by_index: bool| {
            let is_default =
                if is_by_index || self.is_postgres() { "b.is_default = 1" } else { "b.is_default + 0 = 1" };
            let terms = terms.iter().map(String::as_str).chain(given(&query.branch).is_none().then_some(is_default));
            format!("FROM finding_branches AS b WHERE {}", terms.collect::<Vec<_>>().join(" AND "))
        };
        self.expire_due().await?;
        let connection = &mut *self.pool.acquire().await?;
        let count = format!("SELECT COUNT(*) {}", rows(is_indexed));
        let total = values.clone().fetch::<(i64,)>(count, connection).await?[0].0 as u64;

        let before = u64::from(page - 1) * u64::from(per_page);
        let length = total.saturating_sub(before).min(per_page.into());
        if length == 0 {
            return Ok(Page { total, page, per_page, findings: Vec::new() });
        }
        // A page in the second half is reached from the end.
        let after = total - before - length;
        let (up, down) = if after < before { ("DESC", "ASC") } else { ("ASC", "DESC") };
        let order = match query.sort {
            Sort::Severity => format!("b.severity {up}, b.first_seen {down}, b.finding_key {up}"),
            Sort::Newest => format!("b.first_seen {down}, b.finding_key {down}"),
            Sort::Oldest => format!("b.first_seen {up}, b.finding_key {up}"),
            Sort::Place => format!("b.project {up}, b.file {up}, b.line {up}, b.finding_key {up}"),
        };
        let rows = rows(query.sort != Sort::Place && (is_indexed || total >= MANY));
        let sql = format!("SELECT {LISTED} {rows} ORDER BY {order} LIMIT {length} OFFSET {}", before.min(after));
        let mut findings: Vec<_> = values.fetch::<Listed>(sql, connection).await?.into_iter().map(|it| it.0).collect();
        if after < before {
            findings.reverse();
        }
        Ok(Page { total, page, per_page, findings })
    }
}

fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

fn filter(query: &Query) -> Result<Filter, StoreError> {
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
    let is_indexed = terms.is_empty();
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
    Ok(Filter { terms, values, is_indexed })
}
