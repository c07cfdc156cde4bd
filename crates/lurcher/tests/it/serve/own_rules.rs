//! An upload whose rule the server has never seen.

use super::{Site, text};
use crate::own_rules::{HOSTILE, ruled};

#[tokio::test]
async fn its_finding_is_listed_and_shown_as_text_to_those_who_may_see_it() {
    for site in Site::on_both() {
        let (project, triager) = (ruled(), site.program("triager"));
        project.edit("security/rules.toml", "Raw request", HOSTILE);
        project.edit("security/rules.toml", "Call other services", HOSTILE);
        site.send_scan(&project, &site.account(&["token", "triager"]), "acme/ruled", &[]).expect(1);
        let listed = triager.get("/api/v1/findings?rule=acme-no-raw-requests").await.json();
        let key = text(&listed["findings"][0]["key"]);
        let detail = triager.get(&format!("/api/v1/findings/{key}")).await.json();
        assert_eq!(detail["candidate"]["own_rule"]["fix"], "Use acme_client.fetch.");
        let page = triager.get(&format!("/findings/{key}")).await.expect(200);
        page.says("Use acme_client.fetch.").says("onerror").never_says("<img src=x");
        triager.get("/findings").await.expect(200).says(&format!("/findings/{key}"));

        let admin = site.program("admin");
        let outsider = site.member(&admin, "ola", "others", "viewer").await;
        outsider.get("/findings").await.expect(200).never_says("acme-no-raw-requests");
    }
}
