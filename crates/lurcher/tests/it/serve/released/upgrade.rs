//! What people hear of a server's first scans after an upgrade.

use serde_json::{Value, json};

use super::notes::{NOTES, add_flaw, notes, store_rows, written_of};
use crate::fleet::host::Host;
use crate::hosts::{Hosts, TOKEN};
use crate::serve::{Site, Visitor, text};
use crate::support::Project;

fn chat() -> std::sync::Arc<Host> {
    Host::start(|request| (request.path == "/chat").then(|| (200, String::new())))
}

async fn listen(admin: &Visitor<'_>, host: &Host) {
    let webhook = json!({ "value": format!("{}/chat", host.url) });
    admin.json("put", "/api/v1/settings/secrets/notify-url", webhook).await.expect(204);
}

/// All that were made, once there are so many and none is pending.
async fn messages(admin: &Visitor<'_>, host: &Host, count: usize) -> Vec<String> {
    let sent = format!("lurcher_notifications{{state=\"sent\"}} {count}\n");
    for _ in 0..600 {
        let metrics = admin.get("/metrics").await.text;
        if metrics.contains(&sent) && metrics.contains("{state=\"pending\"} 0\n") {
            let posts = host.take_requests().into_iter().filter(|it| it.path == "/chat");
            let bodies = posts.map(|it| serde_json::from_str::<Value>(&it.body).unwrap());
            return bodies.map(|body| text(&body["text"]).to_owned()).collect();
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    panic!("waited in vain for {count} messages:\n{}", admin.get("/metrics").await.text);
}

#[tokio::test]
async fn a_fleet_tells_of_old_code_once_and_makes_tickets_only_for_a_change() {
    let (host, tracker) = (chat(), Hosts::start(&["acme/security"]));
    let repository = host.publish("notes", notes());
    let (home, database) = (Project::new(&[]), lurcher_store::testing::postgres_url());
    let rows = written_of("rows.sql", &repository.git(&["rev-parse", "HEAD"]));
    store_rows(&home, Some(&database), rows).await;
    add_flaw(&repository);
    repository.commit();

    let options = ["--scans", "1", "--allow-host", &host.url, "--allow-host", &tracker.host.url];
    let site = Site::start_in(home, Some(database), &options);
    let admin = site.program("admin");
    listen(&admin, &host).await;
    let url = format!("{}/acme/security", tracker.host.url);
    let rule = json!({ "kind": "github", "name": "all", "url": url, "token": TOKEN, "from_severity": "low" });
    admin.json("put", "/api/v1/trackers", rule).await.expect(200);
    assert_eq!(admin.add(json!({ "url": host.url_of("notes") })).await, NOTES);

    let [change, upgrade] = &messages(&admin, &host, 2).await[..] else { panic!() };
    assert!(change.starts_with("*1 new finding*") && change.contains("views.py:65"), "{change}");
    assert!(upgrade.contains("2 findings in old code* (1 critical, 1 medium)"), "{upgrade}");
    let scan = admin.get("/api/v1/scans").await.json()[0].take();
    assert_eq!([&scan["new"], &scan["fixed"], &scan["found_by_upgrade"]], [1, 0, 2]);
    for (is_old, has_ticket) in [(true, false), (false, true)] {
        let key = admin.first_key(&format!("status=open&found_by_upgrade={is_old}")).await;
        let tracking = admin.get(&format!("/api/v1/findings/{key}/tracking")).await.json();
        assert_eq!(tracking["ticket"].is_object(), has_ticket);
        assert_eq!(
            admin.get(&format!("/findings/{key}")).await.text.contains("in old code"),
            is_old
        );
    }
    admin.get("/findings").await.says("found by upgrade");
    admin.get(&format!("/scans/{}", text(&scan["id"]))).await.says("2 findings in old code");
}

#[tokio::test]
async fn one_summary_waits_for_every_project_and_an_older_job_undoes_nothing() {
    let (host, project) = (chat(), notes().committed());
    let site = Site::start(&["--allow-host", &host.url]);
    let (admin, token) = (site.program("admin"), site.account(&["token", "admin"]));
    let commit = project.git(&["rev-parse", "HEAD"]);
    let upload_by_released = async |name: &str, id: &str| {
        let mut upload: Value = serde_json::from_str(&written_of("upload.json", &commit)).unwrap();
        (upload["id"], upload["subject"]["project"]) = (id.into(), name.into());
        admin.json("post", "/api/v1/scans", upload).await.expect(200).json()
    };
    for name in ["acme/one", "acme/two"] {
        upload_by_released(name, name).await;
    }
    listen(&admin, &host).await;
    let upload = |name| site.send_scan(&project, &token, name, &[]).expect(1);
    upload("acme/one").says("0 new, 1 found in old code by the upgrade, 0 fixed");

    let again = upload_by_released("acme/one", "again").await;
    assert_eq!([&again["scan"]["new"], &again["scan"]["fixed"]], [0, 0], "{again:#}");
    upload("acme/one").says("0 new, 0 fixed");
    upload("acme/two");
    let [summary] = &messages(&admin, &host, 1).await[..] else { panic!() };
    assert!(summary.contains("`acme/one`: 1 critical\n• `acme/two`: 1 critical"), "{summary}");

    // A clone without the earlier commit cannot tell, and says so.
    upload_by_released("acme/three", "three").await;
    let elsewhere = notes();
    site.send_scan(&elsewhere, &token, "acme/three", &[]).says("lacks the commit");
    assert!(messages(&admin, &host, 3).await.concat().contains("may be in old code"));
}
