//! The JSON Schema of a spec file, for editors.

use std::borrow::Cow;

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value};

use super::Document;
use crate::spec::{
    Builtin, Cleans, Family, Lacks, LanguageName, Many, Only, Operand, Operation, Pattern, RuleId,
};

/// In draft 7, which editors of TOML know best.
pub fn spec_schema() -> Value {
    let mut schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Document>();
    schema.insert("title".to_owned(), "lurcher spec".into());
    schema.to_value()
}

/// Each key comes with its field's name and doc comment.
pub(super) fn table(about: &str, keys: Vec<(&str, &str, Schema)>) -> Schema {
    let describes_call = keys.iter().any(|(field, ..)| *field == "when");
    let property = |(field, about, mut schema): (&str, &str, Schema)| {
        schema.insert("description".to_owned(), about.trim().into());
        (field.trim_start_matches("r#").replace('_', "-"), schema.to_value())
    };
    let mut table = json_schema!({
        "description": about.trim(),
        "type": "object",
        "properties": Map::from_iter(keys.into_iter().map(property)),
        "additionalProperties": false,
    });
    if describes_call {
        table.insert("required".to_owned(), vec!["path"].into());
    }
    table
}

impl<T: JsonSchema> JsonSchema for Many<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Many{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<T>();
        json_schema!({ "anyOf": [one, { "type": "array", "items": one }] })
    }
}

macro_rules! written_as {
    ($($name:ident: |$generator:pat_param| $schema:expr;)*) => {$(
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    )*};
}

written_as! {
    Operand: |_| json_schema!({ "type": "string", "examples": ["0", "0|sql", "1..", "*", "self"] });
    Pattern: |_| json_schema!({ "type": "string" });
    Lacks: |_| json_schema!({ "type": "string" });
    Only: |_| json_schema!({ "type": "string" });
    LanguageName: |_| json_schema!({ "enum": Family::NAMES.map(|(name, _)| name) });
    RuleId: |_| {
        let built_in = Vec::from_iter(RuleId::all().map(RuleId::id));
        json_schema!({ "anyOf": [{ "type": "string", "enum": built_in }, { "type": "string", "pattern": RuleId::FORM }] })
    };
    Cleans: |generator| {
        let words = ["all", "absolute-path", "quotes"];
        let one = json_schema!({ "anyOf": [{ "enum": words }, generator.subschema_for::<RuleId>()] });
        json_schema!({ "anyOf": [one, { "type": "array", "items": one }] })
    };
    Builtin: |generator| {
        let with_operands = json_schema!({ "type": "string", "pattern": r"^[a-z-]+\(.*\)$" });
        json_schema!({ "anyOf": [generator.subschema_for::<Operation>(), with_operands] })
    };
}
