//! The reference page of methods, notifications and types.

use std::collections::HashSet;

use super::{
    Artifact, banner,
    bundle::{Bundle, Row},
    shape::{Definition, Field, Shape, Variant, join},
};
use crate::protocol::Access;

const INTRODUCTION: &str = "\
# Methods and types

Every message of the protocol. [The guide](protocol.md) explains how they fit together, and
[`schema/`](../schema) has the same as JSON Schema. `?` marks a field that may be left out.
A param that may be left out may also be null.
";

pub(super) fn page(bundle: &Bundle) -> Artifact {
    let mut index = String::new();
    let mut messages = String::new();
    // A message that both sides send is described once.
    let mut shown = HashSet::new();
    for table in &bundle.tables {
        let title = table.doc.trim_end_matches('.');
        let rows = join(&table.rows, "", |row| {
            format!("| [`{}`](#{}) | {} |\n", row.method, row.params.to_lowercase(), row.doc)
        });
        index += &format!("\n## {title}\n\n| Method | Meaning |\n|---|---|\n{rows}");
        for row in &table.rows {
            if shown.insert(row.params.as_str()) {
                messages += &message(bundle, row);
                shown.extend(row.result.as_deref());
            }
        }
    }
    // An input differs from its item only in what may be left out.
    let is_item_input = |name: &str| {
        name.strip_suffix("Input")
            .is_some_and(|stem| bundle.definition(&format!("{stem}Item")).is_some())
    };
    let types: String = (bundle.definitions())
        .filter(|it| !shown.contains(it.name) && !is_item_input(it.name))
        .map(|it| definition(&it))
        .collect();
    let banner = banner();
    let text = format!(
        "<!-- {banner} -->\n\n{INTRODUCTION}{index}\n## Messages\n{messages}\n## Types\n{types}"
    );
    Artifact::new("methods.md", text)
}

fn message(bundle: &Bundle, Row { method, doc, params, result, access }: &Row) -> String {
    let part = |heading, name: &str| match bundle.definition(name) {
        Some(Definition { shape: Shape::Object(fields), doc, .. }) if !fields.is_empty() => {
            // The first sentence only says whose params or result these are.
            let note =
                doc.and_then(|doc| doc.split_once("`. ")).map(|(_, note)| format!("\n{note}\n"));
            note.unwrap_or_default() + &table(heading, &fields)
        }
        _ => String::new(),
    };
    let names = [Some(params), result.as_ref()].into_iter().flatten();
    let anchors: String =
        names.map(|name| format!("<a id=\"{}\"></a>", name.to_lowercase())).collect();
    let result = result.as_ref().map(|result| part("Result", result)).unwrap_or_default();
    let access = match access {
        None => "",
        Some(Access::Read) => " Access: `read`.",
        Some(Access::Write) => " Access: `write`.",
        Some(Access::Inspect) => " Access: `inspect`.",
        Some(Access::Operate) => " Access: `operate`.",
    };
    format!("\n### {anchors}`{method}`\n\n{doc}{access}\n{}{result}", part("Param", params))
}

fn definition(Definition { name, doc, shape }: &Definition) -> String {
    let body = match shape {
        Shape::Object(fields) => table("Field", fields),
        _ if *name == "ItemInput" => String::new(),
        Shape::Union(variants) => format!("\n{}", join(variants, "", variant)),
        _ => String::new(),
    };
    format!("\n### {name}\n\n{}\n{body}", doc.unwrap_or_default())
}

fn variant(Variant { doc, shape }: &Variant) -> String {
    let doc = doc.map(|doc| format!(": {doc}")).unwrap_or_default();
    format!("- {}{doc}\n", expression(shape))
}

fn table(heading: &str, fields: &[Field]) -> String {
    let rows = join(fields, "", |field| {
        let doc = field.doc.unwrap_or_default().replace('|', "\\|");
        format!("| {} | {} | {doc} |\n", field_name(field), field_type(field))
    });
    format!("\n| {heading} | Type | Meaning |\n|---|---|---|\n{rows}")
}

fn field_name(field: &Field) -> String {
    format!("`{}{}`", field.name, if field.required { "" } else { "?" })
}

fn field_type(field: &Field) -> String {
    let text = expression(&field.shape);
    if field.required { text } else { text.trim_end_matches(" or null").to_owned() }
}

fn expression(shape: &Shape) -> String {
    match shape {
        Shape::Any => "any".into(),
        Shape::Null => "null".into(),
        Shape::Boolean => "boolean".into(),
        Shape::Integer => "integer".into(),
        Shape::Number => "number".into(),
        Shape::String => "string".into(),
        Shape::Literal(text) => format!("`{text:?}`"),
        Shape::Named(name) => format!("[{name}](#{})", name.to_lowercase()),
        Shape::List(item) => format!("list of {}", expression(item)),
        Shape::Map(value) if matches!(**value, Shape::Any) => "object".into(),
        Shape::Map(value) => format!("map to {}", expression(value)),
        Shape::Object(fields) => {
            let members =
                join(fields, ", ", |it| format!("{}: {}", field_name(it), field_type(it)));
            format!("{{{members}}}")
        }
        Shape::Union(variants) => join(variants, " or ", |variant| expression(&variant.shape)),
    }
}
