//! Which members the params of each method may have.

use std::{collections::HashMap, sync::OnceLock};

use schemars::SchemaGenerator;
use serde_json::Value;

use super::{
    EXTENSIONS,
    catalog::{Describe, catalog},
};
use crate::model::{Json, JsonObject};

/// Says which members of `params` the method does not know, if there are any.
pub(crate) fn unknown_members(method: &str, params: &Json) -> Option<String> {
    static KNOWN: OnceLock<HashMap<&str, Vec<String>>> = OnceLock::new();
    let known = KNOWN.get_or_init(known_members).get(method)?;
    let members: JsonObject = params.read()?;
    let unknown = members.keys().filter(|name| !known.contains(name)).take(8);
    let unknown: Vec<_> = unknown.map(|name| format!("`{name:.64}`")).collect();
    let takes = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    (!unknown.is_empty())
        .then(|| format!("{method} does not know {}; it takes {takes}", unknown.join(", ")))
}

fn known_members() -> HashMap<&'static str, Vec<String>> {
    let mut generator = SchemaGenerator::default();
    let mut definition = |describe: Describe| {
        let reference = describe(&mut generator);
        let name = reference.get("$ref").and_then(Value::as_str)?.rsplit('/').next()?.to_owned();
        let members = generator.definitions().get(&name)?["properties"].as_object().cloned();
        Some((name, members.into_iter().flatten().map(|(name, _)| name).collect::<Vec<_>>()))
    };
    let [requests, ..] = catalog();
    // The others are relayed, with whatever members they have.
    let handled = requests.rows.into_iter().filter(|row| row.access.is_some());
    let members = handled.filter_map(|row| {
        let (name, mut members) = definition(row.params)?;
        if let Some((_, ext)) = EXTENSIONS.iter().find(|(base, _)| *base == name) {
            members.extend(definition(*ext)?.1);
        }
        Some((row.method, members))
    });
    members.collect()
}
