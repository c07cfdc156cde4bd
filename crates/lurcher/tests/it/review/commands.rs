//! `threat-model`, `doctor`, `transcript` and `eval`, and the audit tables.

use serde_json::{Value, json};

use super::script::{DONE, Model, diligent, reply, tool};
use super::{Bench, finding};
use crate::support::{Ran, in_repository};

#[test]
fn the_threat_model_holds_every_entry_point_and_the_teams_own_surfaces() {
    let bench = Bench::shop();
    let surface = "name = 'Quotes <b>\"now\"'\nrisk = 'critical'\nendpoints = ['POST /orders/*']\nfiles = ['ledger.py']";
    bench.project.write(
        "lurcher.toml",
        format!(
            "[threat-model]\ncontext = 'Staff set prices.'\n[[threat-model.surfaces]]\n{surface}"
        ),
    );
    let threats = bench.run(&["threat-model", "--format", "json"]).expect(0).json();
    let entry_points = threats["entry_points"].as_array().unwrap();
    assert!(
        entry_points.len() == 4 && entry_points.iter().all(|entry| entry["surface"].is_string())
    );
    assert_eq!(threats["surfaces"][0]["endpoints"], json!(["POST /orders/quote"]));
    bench.run(&["threat-model"]).expect(0).says("Python").says("GET /orders/terms");
    let markdown =
        bench.run(&["threat-model", "--format", "markdown"]).expect(0).says("```mermaid");
    assert!(!markdown.stdout.contains("<b>"));

    let model = Model::start(diligent);
    bench.review(&model, &[]).expect(1);
    let calls = model.take_calls();
    assert!(calls.iter().all(|call| call.opening().contains("Staff set prices.")));
    assert!(calls.iter().any(|call| call.opening().contains("Your surface: Quotes")));

    bench.project.edit("lurcher.toml", "ledger.py", "ledgr.py");
    bench.run(&["threat-model"]).expect(2).says("`ledgr.py`");
}

#[test]
fn a_route_makes_no_link_or_mention_in_the_threat_model() {
    let routes = "from flask import Flask\napp = Flask(__name__)\n\
        @app.get('/go/@team/https://example.test')\ndef go():\n    return ''\n";
    let ran =
        Bench::new(&[("app.py", routes)]).run(&["threat-model", "--format", "markdown"]).expect(0);
    ran.says("@&#8203;team").says("https:&#8203;/").never_says("@team");
}

#[test]
fn a_model_refines_the_threat_model_and_cannot_take_a_surface_out() {
    let model = Model::start(|_| {
        let orders = json!({ "id": "orders", "name": "Ordering", "description": "Prices.", "risk": "critical" });
        tool(
            "submit_threat_model",
            json!({ "summary": "A shop.", "trust_boundaries": [], "sensitive_data": ["Totals"], "surfaces": [orders] }),
        )
    });
    let (bench, arguments) = (Bench::shop(), ["threat-model", "--format", "json"]);
    let (computed, refined) =
        (bench.run(&arguments).json(), bench.with(&model, &arguments).expect(0).json());
    assert_eq!(
        (&refined["surfaces"][0]["name"], &refined["sensitive_data"]),
        (&json!("Ordering"), &json!(["Totals"]))
    );
    assert_eq!(
        refined["surfaces"].as_array().map(Vec::len),
        computed["surfaces"].as_array().map(Vec::len)
    );
}

#[test]
fn doctor_passes_a_sound_server_and_names_the_remedy_for_a_faulty_one() {
    let sound = Model::start(|call| match call.body.get("tools") {
        Some(_) if call.turn() == 0 => tool("get_weather", json!({ "city": "Oslo" })),
        _ => reply("{\"total\": 5}", []),
    });
    let bench = Bench::new(&[]);
    assert_eq!(bench.with(&sound, &["doctor"]).expect(0).stdout.matches("\nok ").count(), 3);
    let no_parser = Model::start(|call| match call.body.get("tools") {
        Some(_) => reply("<tool_call>{\"name\": \"get_weather\"}</tool_call>", []),
        None => reply("ready", []),
    });
    bench
        .with(&no_parser, &["doctor"])
        .expect(2)
        .says("ok      connection")
        .says("--tool-call-parser");
}

#[cfg(target_os = "linux")]
#[test]
fn a_proxy_variable_is_obeyed_except_for_loopback() {
    let ([model, proxy], bench) =
        ([(); 2].map(|()| Model::start(|_| reply("ready", []))), Bench::new(&[]));
    // On Linux this address leads to the same server, and is not loopback by name.
    for (url, is_proxied) in
        [(model.url.replace("127.0.0.1", "0.0.0.0"), true), (model.url.clone(), false)]
    {
        let mut doctor =
            bench.command(&["doctor", "--model", "openai:scripted", "--base-url", &url]);
        Ran::of(doctor.env("HTTP_PROXY", proxy.url.trim_end_matches("/v1")))
            .says("ok      connection");
        assert_eq!(
            (model.take_calls().is_empty(), proxy.take_calls().is_empty()),
            (is_proxied, !is_proxied)
        );
    }
}

fn reading_model() -> Model {
    Model::start(|call| match call.role() {
        "hunt" if call.turn() == 0 => tool("read_file", json!({ "file_path": "ledger.py" })),
        _ => diligent(call),
    })
}

#[test]
fn a_transcript_is_printed_by_agent_or_finding_even_from_the_cache() {
    let (bench, model) = (Bench::shop(), reading_model());
    bench.run(&["transcript"]).expect(2).says("no review is recorded");
    for _ in 0..2 {
        let report = bench.review(&model, &[]).expect(1).json();
        bench.run(&["transcript"]).expect(0).says("surface-orders");
        bench
            .run(&["transcript", "surface-orders"])
            .expect(0)
            .says("surface-orders:read_file:1")
            .says(DONE);
        let id = finding(&report, "logic-flaw")["id"].as_str().unwrap();
        bench.run(&["transcript", id]).expect(0).says("submit_verdict");
    }
    assert_eq!(
        bench.run(&["transcript", "--scans", "--format", "json"]).json().as_array().unwrap().len(),
        2
    );
    bench.run(&["transcript", "surface-none"]).expect(2).says("has no agent");
}

#[tokio::test]
async fn the_documented_sql_runs_and_agrees_with_the_server() {
    use sqlx::{Connection, Row};
    let (bench, model) = (Bench::shop(), reading_model());
    bench.review(&model, &[]).expect(1);
    let hunts: Vec<_> =
        model.take_calls().into_iter().filter(|call| call.role() == "hunt").collect();

    let file =
        sqlx::sqlite::SqliteConnectOptions::new().filename(bench.outside.path("home/lurcher.db"));
    let mut database = sqlx::SqliteConnection::connect_with(&file).await.unwrap();
    let docs = std::fs::read_to_string(in_repository("docs/review.md")).unwrap();
    let mut results = Vec::new();
    for query in docs.split("```sql").skip(1).map(|rest| rest.split("```").next().unwrap()) {
        results
            .push(sqlx::query(sqlx::AssertSqlSafe(query)).fetch_all(&mut database).await.unwrap());
    }
    let hunt = results[0].iter().find(|row| row.get::<&str, _>("stage") == "hunt").unwrap();
    assert_eq!(hunt.get::<i64, _>("calls"), hunts.len() as i64);
    assert_eq!(
        hunt.get::<i64, _>("tokens"),
        hunts.iter().map(|call| call.tokens as i64).sum::<i64>()
    );
    assert!(
        results[1].iter().any(|row| row.get::<&str, _>("task_key") == "surface-orders:read_file:1")
    );
}

#[test]
fn eval_scores_a_model_beside_the_engine_on_a_teams_set() {
    let pairs = r#"
        [[pair]]
        name = "quote"
        kind = "logic"
        cwe = [840]
        why = "The caller sets the price."
        edit = [{ file = "shop.py", safe = 'PRICES[order["item"]]', flawed = 'order["price"]' }]
    "#;
    let code = "PRICES = {}\n\ndef total(order):\n    return 2 * PRICES[order[\"item\"]]\n";
    let (bench, model) = (
        Bench::new(&[("set/shop/pairs.toml", pairs), ("set/shop/code/shop.py", code)]),
        Model::start(diligent),
    );
    let scores = bench.with(&model, &["eval", "--set", "set", "--format", "json"]).expect(0).json();
    let row = |model: &str| {
        scores["scores"]
            .as_array()
            .unwrap()
            .iter()
            .find(|it| it["model"] == model && it["kind"] == "logic")
            .unwrap()
    };
    let figures = |row: &Value| {
        ["true_positive_rate", "false_positive_rate", "valid_tool_calls", "agreement"]
            .map(|it| row[it].as_f64())
    };
    assert_eq!(figures(row("engine")), [Some(0.0), Some(0.0), None, None]);
    assert_eq!(figures(row("openai:scripted")), [Some(1.0), Some(0.0), Some(1.0), Some(1.0)]);
    let calls = model.take_calls();
    assert_eq!(
        row("openai:scripted")["tokens"].as_f64().unwrap() * 2.0,
        calls.iter().map(|it| it.tokens as f64).sum::<f64>()
    );
    assert!(calls.iter().all(|call| !call.body.to_string().contains("sets the price")));

    bench.project.edit("set/shop/code/shop.py", "item", "sku");
    bench.run(&["eval", "--set", "set"]).expect(2).says("pair `quote`").says("not in code/shop.py");
}

#[test]
fn the_built_in_set_loads_and_runs_with_no_model() {
    Bench::new(&[]).run(&["eval", "--only", "attachment-name"]).expect(0).says("path-traversal");
}

#[test]
fn eval_scores_real_flaws_by_a_flawed_and_a_fixed_commit() {
    let (bench, model) = (Bench::shop(), Model::start(diligent));
    let shop = bench.project.committed();
    let flawed = shop.git(&["rev-parse", "HEAD"]);
    // The price is mended. The injection only moves, and so is still reported.
    shop.edit("orders.py", "request.json[\"price\"]", "5");
    shop.edit("store.py", "import sqlite3\n", &format!("import sqlite3{}", "\n".repeat(9)));
    shop.commit();
    let bench = Bench { project: crate::support::Project::new(&[]), ..bench };
    bench.project.git(&["clone", "--bare", shop.path("").to_str().unwrap(), "copies/acme+shop"]);
    let table = format!(
        "id\trepo\tflawed\tfixed\tcwes\tkind\tplaces\r\n\
         price\tacme/shop\t{flawed}\twork\t840\tlogic\torders.py:16-20\r\n\
         query\tacme/shop\t{flawed}\twork\t89\tsql\tstore.py:5-6\r\n"
    );
    bench.project.write("flaws.tsv", &table);
    let arguments = ["eval", "--table", "flaws.tsv", "--repositories", "copies", "-f", "json"];
    let results = bench.with(&model, &[&arguments[..], &["--runs", "1"]].concat()).expect(0).json();
    let pairs = results["pairs"].as_array().unwrap().iter();
    let found: Vec<_> =
        pairs.map(|it| json!([it["pair"], it["found_in_flawed"], it["found_in_safe"]])).collect();
    let engine = [json!(["price", false, false]), json!(["query", true, true])];
    let with_model = [json!(["price", true, false]), json!(["query", true, true])];
    assert_eq!(found, [engine, with_model].concat());

    model.take_calls();
    for (from, to, words) in [
        ("store.py", "stores.py", "no stores.py"),
        ("work\t89", "later\t89", "no commit `later`"),
        ("5-6", "six", "flaws.tsv:3"),
        ("cwes", "cwe", "no column `cwes`"),
    ] {
        bench.project.write("flaws.tsv", table.replace(from, to));
        bench.with(&model, &arguments).expect(2).says(words);
    }
    assert!(model.take_calls().is_empty());
}
