//! `lurcher serve`, as browsers, programs and proxies meet it. crates/server/browser-test drives
//! its pages.

mod accounts;
mod api;
mod forms;
mod guards;
mod info;
mod lists;
mod moves;
mod organisations;
mod outsiders;
mod own_rules;
mod owners;
mod released;
mod roles;
mod states;
mod teams;
mod tickets;

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};

use crate::fleet::host::Host;
use crate::support::{PROGRAM, Project, Ran};

const PASSWORD: &str = "a long enough password";

/// A server whose home is in a flawed project. Unless it is given a host, it has no worker and
/// fetches nothing.
struct Site {
    project: Project,
    process: Child,
    url: String,
    /// Empty once there is an administrator.
    setup_path: String,
    database: Option<String>,
    client: Client,
}

impl Drop for Site {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

impl Site {
    fn start(options: &[&str]) -> Self {
        Self::start_on(None, options)
    }

    fn on_both() -> [Self; 2] {
        [Self::start(&[]), Self::start_on(Some(lurcher_store::testing::postgres_url()), &[])]
    }

    fn scanning(database: Option<String>, host: &Host, options: &[&str]) -> Self {
        Self::start_on(database, &[&["--scans", "1", "--allow-host", &host.url], options].concat())
    }

    fn start_on(database: Option<String>, options: &[&str]) -> Self {
        Self::start_in(Project::flawed().committed(), database, options)
    }

    fn start_in(project: Project, database: Option<String>, options: &[&str]) -> Self {
        let mut command = project.command(PROGRAM);
        command.args(["serve", "--listen", "127.0.0.1:0"]).args(options);
        if !options.contains(&"--scans") {
            command.args(["--scans", "0"]);
        }
        command.envs(database.iter().map(|url| ("DATABASE_URL", url)));
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines =
            BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let mut said = String::new();
        let url = loop {
            let line = lines.next().unwrap_or_else(|| panic!("the server ended:\n{said}"));
            match line.strip_prefix("Listening on ") {
                Some(url) => break url.to_owned(),
                None => said += &line,
            }
        };
        std::thread::spawn(move || lines.for_each(|line| eprintln!("{line}")));
        let client = Client::builder()
            .no_proxy()
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .unwrap();
        Self { project, process, url, setup_path: link_path(&said), database, client }
    }

    /// What `lurcher account` prints.
    fn account(&self, arguments: &[&str]) -> String {
        let database = ["--database-url", self.database.as_deref().unwrap_or_default()];
        self.project
            .run(&[&["account"], arguments, &database].concat())
            .expect(0)
            .stdout
            .trim()
            .to_owned()
    }

    /// Adds a user who is named for their role.
    fn program(&self, role: &str) -> Visitor<'_> {
        self.account(&["add", role, "--role", role]);
        self.with_token(&self.account(&["token", role]))
    }

    /// Adds a user who has one role in one team, and nothing else.
    async fn member(&self, admin: &Visitor<'_>, name: &str, team: &str, role: &str) -> Visitor<'_> {
        self.account(&["add", name, "--role", "member"]);
        admin.json("post", "/api/v1/teams", json!({ "name": team })).await;
        admin
            .json("put", &format!("/api/v1/teams/{team}/members/{name}"), json!({ "role": role }))
            .await
            .expect(204);
        self.with_token(&self.account(&["token", name]))
    }

    /// For what only the passing of time would do.
    async fn sql(&self, statements: &str) {
        use sqlx::Connection;
        sqlx::any::install_default_drivers();
        let file = format!("sqlite://{}", self.project.home().join("lurcher.db").display());
        let mut connection =
            sqlx::AnyConnection::connect(self.database.as_ref().unwrap_or(&file)).await.unwrap();
        sqlx::raw_sql(sqlx::AssertSqlSafe(statements.to_owned()))
            .execute(&mut connection)
            .await
            .unwrap();
    }

    fn with_token(&self, token: &str) -> Visitor<'_> {
        self.stranger().sending("authorization", &format!("Bearer {token}"))
    }

    /// Signs in a user who exists, by a link that sets their password.
    async fn browser(&self, name: &str) -> Visitor<'_> {
        let answer = self
            .stranger()
            .follow_link(&link_path(&self.account(&["reset", name])), "", PASSWORD)
            .await;
        self.session_from(answer).await
    }

    async fn session_from(&self, answer: Answer) -> Visitor<'_> {
        let headers = answer.expect(303).headers;
        let mut cookies =
            headers.get_all("set-cookie").iter().map(|cookie| cookie.to_str().unwrap());
        let cookie = cookies.find(|cookie| cookie.contains("lurcher_session=")).unwrap();
        let mut visitor = self.stranger().sending("cookie", cookie.split(';').next().unwrap());
        visitor.csrf =
            visitor.get("/account").await.expect(200).between("name=\"csrf\" value=\"", "\"");
        visitor
    }

    fn stranger(&self) -> Visitor<'_> {
        Visitor { site: self, headers: HeaderMap::new(), csrf: String::new() }
    }

    /// Scans the project and uploads the result, as `acme/shop`.
    fn upload(&self, role: &str) {
        self.send_scan(&self.project, &self.account(&["token", role]), "acme/shop", &[]).expect(1);
    }

    fn send_scan(&self, project: &Project, token: &str, name: &str, arguments: &[&str]) -> Ran {
        let mut command = project.command(PROGRAM);
        command.args(["scan", "--upload", "--no-record", "--branch", "main"]).args(arguments);
        Ran::of(
            command
                .env("LURCHER_SERVER", &self.url)
                .env("LURCHER_PROJECT", name)
                .env("LURCHER_TOKEN", token),
        )
    }
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

fn link_path(text: &str) -> String {
    text.find("/setup?").map(|start| text[start..].trim().to_owned()).unwrap_or_default()
}

#[derive(Clone)]
struct Visitor<'a> {
    site: &'a Site,
    headers: HeaderMap,
    csrf: String,
}

impl Visitor<'_> {
    fn sending(&self, name: &'static str, value: &str) -> Self {
        let mut visitor = self.clone();
        visitor.headers.insert(name, value.parse().unwrap());
        visitor
    }

    fn request(&self, method: &str, path: &str) -> RequestBuilder {
        let method: Method = method.to_uppercase().parse().unwrap();
        self.site
            .client
            .request(method, format!("{}{path}", self.site.url))
            .headers(self.headers.clone())
    }

    async fn get(&self, path: &str) -> Answer {
        Answer::to(self.request("get", path)).await
    }

    async fn form(&self, path: &str, fields: &[(&str, &str)]) -> Answer {
        let body = url::form_urlencoded::Serializer::new(format!("csrf={}", self.csrf))
            .extend_pairs(fields)
            .finish();
        Answer::to(
            self.request("post", path)
                .header("content-type", "application/x-www-form-urlencoded")
                .body(body),
        )
        .await
    }

    async fn json(&self, method: &str, path: &str, body: Value) -> Answer {
        Answer::to(
            self.request(method, path)
                .header("content-type", "application/json")
                .body(body.to_string()),
        )
        .await
    }

    /// What a path answers, once that passes a test.
    async fn until(&self, path: &str, passes: impl Fn(&Value) -> bool) -> Value {
        let started = Instant::now();
        loop {
            let answer = self.get(path).await.json();
            if passes(&answer) {
                return answer;
            }
            assert!(
                started.elapsed() < Duration::from_secs(120),
                "waited in vain at {path}: {answer:#}"
            );
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    }

    /// A repository, once no scan of it is queued or running.
    async fn settled(&self, name: &str) -> Value {
        let is_over = |run: &Value| !matches!(run["state"].as_str(), Some("queued" | "running"));
        let is_settled = |view: &Value| {
            is_over(&view["standing"]["run"])
                && view["scans"].as_array().unwrap().iter().all(is_over)
        };
        self.until(&format!("/api/v1/repository?name={name}"), is_settled).await
    }

    /// Adds a repository and waits for its scan. Returns its name.
    async fn add(&self, repository: Value) -> String {
        let name = text(
            &self.json("post", "/api/v1/repositories", repository).await.expect(200).json()["name"],
        )
        .to_owned();
        self.settled(&name).await;
        name
    }

    async fn rescan(&self, name: &str) -> Value {
        self.json("post", &format!("/api/v1/repository/scan?name={name}"), json!({}))
            .await
            .expect(200);
        self.settled(name).await
    }

    async fn first_key(&self, query: &str) -> String {
        text(&self.get(&format!("/api/v1/findings?{query}")).await.json()["findings"][0]["key"])
            .to_owned()
    }

    /// How many findings a page of the list says that there are.
    async fn listed(&self, path: &str) -> String {
        self.get(path).await.expect(200).between("id=\"total\">", "<")
    }

    async fn follow_link(&self, path: &str, name: &str, password: &str) -> Answer {
        let token = path.split_once("token=").unwrap().1;
        self.form("/setup", &[("token", token), ("name", name), ("password", password)]).await
    }

    async fn sign_in(&self, name: &str, password: &str) -> Answer {
        self.form("/login", &[("name", name), ("password", password)]).await
    }
}

struct Answer {
    status: u16,
    headers: HeaderMap,
    text: String,
}

impl Answer {
    async fn to(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        Self {
            status: response.status().as_u16(),
            headers: response.headers().clone(),
            text: response.text().await.unwrap(),
        }
    }

    #[track_caller]
    fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}", self.text);
        self
    }

    #[track_caller]
    fn says(self, words: &str) -> Self {
        assert!(self.text.contains(words), "no `{words}` in:\n{}", self.text);
        self
    }

    #[track_caller]
    fn never_says(self, words: &str) -> Self {
        assert!(!self.text.contains(words), "`{words}` in:\n{}", self.text);
        self
    }

    /// Empty if it was not sent.
    fn header(&self, name: &str) -> String {
        self.headers.get(name).map(|value| value.to_str().unwrap().to_owned()).unwrap_or_default()
    }

    #[track_caller]
    fn between(&self, start: &str, end: &str) -> String {
        self.text
            .split_once(start)
            .and_then(|(_, rest)| rest.split_once(end))
            .expect(start)
            .0
            .to_owned()
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON:\n{}", self.text))
    }
}
