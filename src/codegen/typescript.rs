//! TypeScript types and method maps.

use super::{
    Artifact, banner,
    bundle::{Bundle, Row, Table},
    shape::{Definition, Field, Shape, Variant, join},
};

pub(super) fn files(bundle: &Bundle) -> Vec<Artifact> {
    let file = |path, body: &str| Artifact::new(path, format!("// {}\n\n{body}", banner()));
    let definitions: Vec<_> = bundle.definitions().collect();
    let maps = join(&bundle.tables, "\n", method_map);
    vec![
        file("types.ts", &join(&definitions, "\n", definition)),
        file("methods.ts", &format!("import type * as T from \"./types.js\";\n\n{maps}")),
        file(
            "index.ts",
            "export type * from \"./methods.js\";\nexport type * from \"./types.js\";\n",
        ),
    ]
}

fn definition(Definition { name, doc, shape }: &Definition) -> String {
    let declaration = match shape {
        Shape::Object(fields) if !fields.is_empty() => {
            format!("interface {name} {}", object(fields, ""))
        }
        Shape::Union(variants) => format!("type {name} =\n{};", join(variants, "\n", variant)),
        _ => format!("type {name} = {};", expression(shape, "")),
    };
    format!("{}export {declaration}\n", comment(*doc, ""))
}

fn variant(Variant { doc, shape }: &Variant) -> String {
    format!("{}  | {}", comment(*doc, "  "), expression(shape, "    "))
}

fn expression(shape: &Shape, indent: &str) -> String {
    match shape {
        Shape::Any => "unknown".into(),
        Shape::Null => "null".into(),
        Shape::Boolean => "boolean".into(),
        Shape::Integer | Shape::Number => "number".into(),
        Shape::String => "string".into(),
        Shape::Literal(text) => format!("{text:?}"),
        Shape::Named(name) => (*name).into(),
        Shape::List(item) if matches!(**item, Shape::Union(_)) => {
            format!("({})[]", expression(item, indent))
        }
        Shape::List(item) => format!("{}[]", expression(item, indent)),
        // Unlike a `Record`, this takes the interfaces that providers' SDKs declare their messages as.
        Shape::Map(value) if matches!(**value, Shape::Any) => "object".into(),
        Shape::Map(value) => format!("Record<string, {}>", expression(value, indent)),
        Shape::Object(fields) if fields.is_empty() => "Record<string, never>".into(),
        Shape::Object(fields) => object(fields, indent),
        Shape::Union(variants) => join(variants, " | ", |it| expression(&it.shape, indent)),
    }
}

fn object(fields: &[Field], indent: &str) -> String {
    let inner = format!("{indent}  ");
    let members = join(fields, "", |Field { name, doc, required, shape }| {
        let mark = if *required { "" } else { "?" };
        format!("{}{inner}{name}{mark}: {};\n", comment(*doc, &inner), expression(shape, &inner))
    });
    format!("{{\n{members}{indent}}}")
}

fn method_map(Table { name, doc, rows, .. }: &Table) -> String {
    let members = join(rows, "", |Row { method, doc, params, result, .. }| {
        let types = match result {
            Some(result) => format!("{{ params: T.{params}; result: T.{result} }}"),
            None => format!("T.{params}"),
        };
        format!("{}  {method:?}: {types};\n", comment(Some(doc), "  "))
    });
    format!("{}export interface {name}s {{\n{members}}}\n", comment(Some(doc), ""))
}

fn comment(doc: Option<&str>, indent: &str) -> String {
    doc.map(|doc| format!("{indent}/** {} */\n", doc.replace("*/", "*\\/"))).unwrap_or_default()
}
