//! The JSON Schemas of items, which no derive can give: they are kept as raw JSON.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_json::{Map, Value, json};

use super::{ItemBody, ItemInput, ThreadItem, field_defaults};
use crate::model::ItemId;

impl JsonSchema for ThreadItem {
    fn schema_name() -> Cow<'static, str> {
        "ThreadItem".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let description = "Something said or done in a turn. Fields that are not listed are kept \
                           as they were sent. With `extendedItems`, so are unknown types.";
        let mut schema = item_union(generator, "Item", description, |_| Vec::new());
        schema.insert("required".into(), json!(["id"]));
        schema
    }
}

impl JsonSchema for ItemInput {
    fn schema_name() -> Cow<'static, str> {
        "ItemInput".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let description = "An item to record. Its `id`, and fields with an obvious default, may \
                           be left out.";
        item_union(generator, "Input", description, |r#type| {
            field_defaults(r#type).iter().map(|(name, _)| *name).chain(["id"]).collect()
        })
    }
}

/// Defines each item type under its name plus `suffix`, and returns their union.
fn item_union(
    generator: &mut SchemaGenerator,
    suffix: &str,
    description: &str,
    optional: impl Fn(&str) -> Vec<&'static str>,
) -> Schema {
    let id = generator.subschema_for::<ItemId>();
    let mut types = Vec::new();
    let mut variants = Vec::new();
    for (r#type, name, body) in ItemBody::schemas(generator) {
        let name = format!("{name}{suffix}");
        types.push(r#type.into());
        variants
            .push(json!({ "$ref": format!("#{}/{name}", generator.settings().definitions_path) }));
        generator.definitions_mut().insert(name, item(r#type, &id, &body, &optional(r#type)));
    }
    variants.push(other_than(types));
    json_schema!({ "description": description, "type": "object", "oneOf": variants })
}

/// A body's schema, with the fields that every item has.
fn item(r#type: &str, id: &Schema, body: &Schema, optional: &[&str]) -> Value {
    let time = |event| {
        let description = format!("When it {event}, in Unix milliseconds, if the writer said so.");
        json!({ "description": description, "type": ["integer", "null"] })
    };
    let mut properties = Map::from_iter([
        ("type".to_owned(), json!({ "type": "string", "const": r#type })),
        ("id".to_owned(), id.clone().to_value()),
    ]);
    properties
        .extend(body.get("properties").and_then(Value::as_object).cloned().unwrap_or_default());
    properties.insert("startedAtMs".into(), time("started"));
    properties.insert("completedAtMs".into(), time("was completed"));

    let own = body.get("required").and_then(Value::as_array).into_iter().flatten();
    let required = ["type", "id"].into_iter().chain(own.filter_map(Value::as_str));
    let required: Vec<_> = required.filter(|name| !optional.contains(name)).collect();
    json!({
        "description": body.get("description"),
        "type": "object",
        "properties": properties,
        "required": required,
    })
}

/// Lets an enum that is tagged by `type` have types that this version does not know.
pub(super) fn admit_unknown_types(schema: &mut Schema) {
    if let Some(variants) = schema.get_mut("oneOf").and_then(Value::as_array_mut) {
        let known = variants.iter().filter_map(|variant| variant.pointer("/properties/type/const"));
        variants.push(other_than(known.cloned().collect()));
    }
}

fn other_than(known: Vec<Value>) -> Value {
    json!({
        "description": "A type that this version does not know.",
        "type": "object",
        "properties": { "type": { "type": "string", "not": { "enum": known } } },
        "required": ["type"],
    })
}
