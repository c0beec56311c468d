//! Holds every message from the server to the committed JSON Schema.

use std::{collections::HashMap, fs, path::Path, sync::LazyLock};

use jsonschema::Validator;
use serde_json::{Value, json};

/// What to do when the committed schema is behind the code.
pub const REGENERATE: &str = "run `cargo run -- app-server regenerate --out .`";

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

static METHODS: LazyLock<Value> = LazyLock::new(|| read("methods.json"));

/// Validates `{name: value}` against the definition of that name, so that one build serves all.
static DEFINITIONS: LazyLock<Validator> = LazyLock::new(|| {
    let definitions = read("threadle.schema.json")["definitions"].take();
    let names = definitions.as_object().unwrap().keys();
    let properties: Value =
        names.map(|name| (name, json!({"$ref": format!("#/definitions/{name}")}))).collect();
    let schema = json!({"properties": properties, "additionalProperties": false, "definitions": definitions});
    jsonschema::draft7::new(&schema).unwrap()
});

fn read(file: &str) -> Value {
    serde_json::from_slice(&fs::read(Path::new(CHECKOUT).join("schema").join(file)).unwrap())
        .unwrap()
}

/// How `value` falls short of the schema's definition of that name, if it does.
pub fn violation(name: &str, value: &Value) -> Option<String> {
    let named = json!({name: value});
    let error = DEFINITIONS.validate(&named).err()?;
    Some(format!("{}: {:.600}", error.instance_path(), error.to_string()))
}

/// Follows one connection, so as to know which method each result is of.
#[derive(Default)]
pub(super) struct Conformance {
    asked: HashMap<String, String>,
}

impl Conformance {
    pub fn sent(&mut self, message: &Value) {
        for request in batch(message) {
            if let (Some(id), Some(method)) = (request.get("id"), request["method"].as_str()) {
                self.asked.insert(id.to_string(), method.to_owned());
            }
        }
    }

    #[track_caller]
    pub fn received(&mut self, message: &Value) {
        for message in batch(message) {
            if let Some(method) = message["method"].as_str() {
                let is_request = message.get("id").is_some();
                let table = if is_request { "ServerRequest" } else { "ServerNotification" };
                check(definition(table, method, "params"), &message["params"]);
                continue;
            }
            let asked = self.asked.remove(&message["id"].to_string());
            match (message.get("result"), asked) {
                (Some(result), Some(method)) => {
                    check(definition("ClientRequest", &method, "result"), result);
                }
                (Some(_), None) => check("SuccessResponse", message),
                (None, _) => check("ErrorResponse", message),
            }
        }
    }
}

fn batch(message: &Value) -> &[Value] {
    message.as_array().map_or(std::slice::from_ref(message), Vec::as_slice)
}

#[track_caller]
fn definition(table: &str, method: &str, part: &str) -> &'static str {
    let Some(reference) = METHODS[table][method][part]["$ref"].as_str() else {
        panic!("schema/ has no {table} {method}; {REGENERATE}")
    };
    reference.rsplit('/').next().unwrap()
}

#[track_caller]
fn check(name: &str, value: &Value) {
    if let Some(violation) = violation(name, value) {
        panic!("the server broke its schema at {violation}\nIf a type has changed, {REGENERATE}");
    }
}
