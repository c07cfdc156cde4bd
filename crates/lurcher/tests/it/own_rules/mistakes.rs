//! A bad definition stops the scan, and says where it is.

use super::{RULES, SPEC, ruled};

#[test]
fn each_has_its_place_and_its_remedy() {
    let project = ruled();
    let edited = |from: &str, to: &str| RULES.replacen(from, to, 1);
    let added = |table: &str| format!("{RULES}{table}").replace("ID", "'acme-no-raw-requests'");
    let renamed = |id: &str| RULES.replace("acme-no-raw-requests", id);
    for (spec, place, words) in [
        (edited("severity = \"high\"\n", ""), "3:1", "so it needs `severity`"),
        (edited("\"high\"", "\"hihg\""), "6:12", "did you mean `high`?"),
        (edited("918", "0"), "7:7", "leave `cwe` out"),
        (edited("/client/", "a["), "3", "not a valid pattern"),
        (renamed("NoRequests"), "3:1", "small letters, digits and hyphens"),
        (renamed("ssrf"), "3:1", "is built in"),
        (edited("requests\"", "request\""), "12:8", "did you mean `acme-no-raw-requests`?"),
        (edited("rule = \"acme-no-raw-requests\"", "rule = 'ssrf'"), "3:1", "nothing reports"),
        (edited("requests.get", "requests.get(...)"), "13:8", "test them with `when`"),
        (edited("requests.get", "Net::HTTP.get"), "13:8", "join its names with dots"),
        (edited("path = \"requests.get\"", ""), "11:1", "needs a `path`"),
        (edited("cwe = 918", "sinks-of = 'sensitive-logs'"), "7:12", "mean `sensitive-log`?"),
        (added("[[source]]\nrule = ID\npath = 'a'"), "15:8", "has no sink"),
        (added("[[source]]\nrule = 'xss'\npath = 'a'"), "15:8", "one that your specs define"),
        (added("[[require]]\nrule = ID"), "14:1", "needs a `guard`"),
        (added("[[require]]\nrule = ID\ngrants = 'public'"), "16:10", "can ask for"),
    ] {
        project.write(SPEC, spec);
        project.scan(&[]).expect(2).says(&format!("rules.toml:{place}: ")).says(words);
    }
    project.run(&["rules"]).expect(2).says("can ask for");
}

#[test]
fn only_rules_with_sanitizers_or_sources_are_limited_in_number() {
    let rules = |tables: &str| {
        let rule = |number| {
            let words = "message = 'No.'\nseverity = 'low'\nfix = 'Mend it.'";
            format!("[rule.ID]\n{words}\n{tables}\n").replace("ID", &format!("acme-{number}"))
        };
        format!("language = 'python'\n{}", String::from_iter((0..300).map(rule)))
    };
    let project = ruled();
    project.write(SPEC, rules("[[check]]\nrule = 'ID'\npath = 'requests.get'"));
    assert_eq!(project.scan(&["shop/billing.py"]).findings().len(), 300);
    project.write(
        SPEC,
        rules("[[sink]]\nrule = 'ID'\npath = 'a'\n[[source]]\nrule = 'ID'\npath = 'b'"),
    );
    project.scan(&[]).expect(2).says("rules can have sources, sanitizers or guards");
}
