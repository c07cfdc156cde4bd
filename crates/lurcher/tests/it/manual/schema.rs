//! The JSON Schema of specs is current, explains every key, and accepts what lurcher does.

use lurcher_analysis::spec_schema;
use serde_json::{Value, json};

use super::{files_under, read};
use crate::support::Project;

const FILE: &str = "docs/spec.schema.json";

#[test]
fn the_committed_schema_is_current_and_describes_every_key() {
    let printed = Project::new(&[]).run(&["rules", "schema"]).expect(0);
    assert!(printed.stdout.lines().eq(read(FILE).lines()), "run: lurcher rules schema > {FILE}");
    let schema = printed.json();
    for table in schema["definitions"].as_object().unwrap().values().chain([&schema]) {
        for (key, about) in table["properties"].as_object().into_iter().flatten() {
            assert_ne!(about["description"], "", "the field for `{key}` needs a doc comment");
        }
    }
}

#[test]
fn the_built_in_specs_and_the_references_examples_pass_the_schema_and_mistakes_do_not() {
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("urn:schema", spec_schema()).unwrap();
    let schema = compiler.compile("urn:schema", &mut schemas).unwrap();
    let built_in = files_under("specs").into_iter().filter(|(path, _)| path.ends_with(".toml"));
    let reference = read("docs/specs.md");
    let blocks = reference.split("```toml").skip(1);
    let examples = blocks.enumerate().map(|(number, block)| {
        (format!("example {number}"), block.split("```").next().unwrap().to_owned())
    });
    for (name, text) in built_in.chain(examples) {
        let spec: Value = lurcher_base::parse_toml(&name, &text).unwrap();
        schemas.validate(&spec, schema).unwrap_or_else(|error| panic!("{name}: {error:#}"));
    }
    for mistake in [
        json!({ "sinks": [] }),
        json!({ "language": "cobol" }),
        json!({ "sink": [{ "rule": "xss" }] }),
        json!({ "sink": [{ "path": "a", "arg": 0 }] }),
        json!({ "rule": { "acme-a": { "severity": "grave" } } }),
    ] {
        assert!(schemas.validate(&mistake, schema).is_err(), "{mistake}");
    }
}
