//! The JSON Schema of the whole protocol, in one document.

use std::collections::BTreeMap;

use schemars::{
    Schema, SchemaGenerator,
    generate::{Contract, SchemaSettings},
    transform::RecursiveTransform,
};
use serde_json::{Map, Value, json};

use super::{
    Artifact,
    shape::{Definition, referent},
};
use crate::protocol::{
    Access, EXTENSIONS, Error,
    catalog::{self, catalog},
};

const FILE: &str = "threadle.schema.json";

/// Every type of the protocol, and the messages that use them.
pub(super) struct Bundle {
    definitions: BTreeMap<String, Value>,
    pub tables: Vec<Table>,
}

/// Every message of one kind that one side sends.
pub(super) struct Table {
    pub name: &'static str,
    pub doc: &'static str,
    pub from_client: bool,
    pub rows: Vec<Row>,
}

/// A message, with the names of its types.
pub(super) struct Row {
    pub method: &'static str,
    pub doc: &'static str,
    pub params: String,
    pub result: Option<String>,
    pub access: Option<Access>,
}

impl Bundle {
    pub fn new() -> Self {
        let mut sent = generator(Contract::Serialize);
        let mut accepted = generator(Contract::Deserialize);
        sent.subschema_for::<Error>();

        let tables = catalog().map(|catalog::Table { name, doc, from_client, rows }| {
            let (asks, answers) =
                if from_client { (&mut accepted, &mut sent) } else { (&mut sent, &mut accepted) };
            let name_of =
                |schema: Schema| referent(schema.as_value()).unwrap_or_default().to_owned();
            let rows = rows.into_iter().map(|row| Row {
                method: row.method,
                doc: row.doc.trim(),
                params: name_of((row.params)(asks)),
                result: row.result.map(|describe| name_of(describe(answers))),
                access: row.access,
            });
            Table { name, doc, from_client, rows: rows.collect() }
        });

        let mut extensions = BTreeMap::new();
        for generator in [&mut sent, &mut accepted] {
            for (name, describe) in EXTENSIONS {
                if generator.definitions().contains_key(*name) {
                    let schema = describe(generator);
                    extensions
                        .insert(*name, referent(schema.as_value()).unwrap_or_default().to_owned());
                }
            }
        }

        // A type that both sides write is described by what the server accepts, the wider of the two.
        let mut definitions = BTreeMap::from_iter(sent.take_definitions(true));
        definitions.extend(accepted.take_definitions(true));
        for (name, extension) in extensions {
            let extension = definitions.remove(&extension).unwrap_or_default();
            definitions.entry(name.to_owned()).and_modify(|base| extend(base, &extension));
        }
        Self { definitions, tables: tables.into() }
    }

    /// Every type, in order of name.
    pub fn definitions(&self) -> impl Iterator<Item = Definition<'_>> {
        self.definitions.iter().map(|(name, schema)| Definition::read(name, schema))
    }

    pub fn definition<'a>(&'a self, name: &'a str) -> Option<Definition<'a>> {
        self.definitions.get(name).map(|schema| Definition::read(name, schema))
    }

    pub fn files(&self) -> Vec<Artifact> {
        let file = |path, json: Value| Artifact::new(path, format!("{json:#}\n"));
        vec![file(FILE, self.schema()), file("methods.json", self.method_map())]
    }

    fn schema(&self) -> Value {
        let mut envelopes: Map<_, _> = (self.tables.iter())
            .map(|table| {
                let messages: Vec<_> = table.rows.iter().map(|row| self.message(row)).collect();
                (table.name.to_owned(), json!({ "description": table.doc, "oneOf": messages }))
            })
            .collect();
        envelopes.extend(responses());
        let any_message: Vec<_> = envelopes.keys().map(|name| reference("", name)).collect();

        let mut definitions = self.definitions.clone();
        definitions.extend(envelopes);
        let id = json!({
            "description": "Ties a response to its request.",
            "type": ["string", "integer"],
        });
        definitions.insert("RequestId".into(), id);
        json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "title": "threadle",
            "description": "A message of threadle's protocol. methods.json names each method's result.",
            "anyOf": any_message,
            "definitions": definitions,
        })
    }

    /// A request or a notification, in its envelope.
    fn message(&self, row: &Row) -> Value {
        let mut properties = json!({
            "method": { "type": "string", "const": row.method },
            "params": reference("", &row.params),
        });
        let mut required = vec!["method"];
        if row.result.is_some() {
            properties["id"] = reference("", "RequestId");
            required.push("id");
        }
        if self.definitions.get(&row.params).is_some_and(|params| params.get("required").is_some())
        {
            required.push("params");
        }
        json!({
            "description": row.doc,
            "type": "object",
            "properties": properties,
            "required": required,
        })
    }

    fn method_map(&self) -> Value {
        let entry = |row: &Row| {
            let mut entry =
                json!({ "description": row.doc, "params": reference(FILE, &row.params) });
            if let Some(result) = &row.result {
                entry["result"] = reference(FILE, result);
            }
            if let Some(access) = row.access {
                entry["access"] = json!(access);
            }
            (row.method, entry)
        };
        let table = |table: &Table| (table.name, Value::from_iter(table.rows.iter().map(entry)));
        self.tables.iter().map(table).collect()
    }
}

/// Gives a struct's definition the members of its extension, as only Rust keeps the two apart.
fn extend(base: &mut Value, extension: &Value) {
    for (name, member) in extension["properties"].as_object().into_iter().flatten() {
        if base["properties"].get(name).is_none() {
            base["properties"][name] = member.clone();
        }
    }
}

fn responses() -> [(String, Value); 2] {
    let success = json!({
        "description": "The answer to a request that succeeded.",
        "type": "object",
        "properties": { "id": reference("", "RequestId"), "result": { "type": "object" } },
        "required": ["id", "result"],
    });
    let failure = json!({
        "description": "The answer to a request that failed. `id` is null if it could not be read.",
        "type": "object",
        "properties": {
            "id": { "anyOf": [reference("", "RequestId"), { "type": "null" }] },
            "error": reference("", "RpcError"),
        },
        "required": ["id", "error"],
    });
    [("SuccessResponse".into(), success), ("ErrorResponse".into(), failure)]
}

fn reference(file: &str, name: &str) -> Value {
    json!({ "$ref": format!("{file}#/definitions/{name}") })
}

fn generator(contract: Contract) -> SchemaGenerator {
    let settings = SchemaSettings::draft07().with(|settings| settings.contract = contract);
    settings.with_transform(RecursiveTransform(tidy)).into_generator()
}

/// Removes what only Rust knows: the line breaks of doc comments, and formats such as `uint64`,
/// which strict validators refuse.
fn tidy(schema: &mut Schema) {
    schema.remove("format");
    if let Some(Value::String(text)) = schema.get_mut("description") {
        *text = text.replace('\n', " ");
    }
}
