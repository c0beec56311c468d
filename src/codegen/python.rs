//! Python types, and a typed method for each request.

use super::{
    Artifact, banner,
    bundle::{Bundle, Row},
    shape::{Definition, Field, Shape, Variant, join},
};

const TYPES_HEAD: &str = r#""""The types of threadle's protocol."""

from typing import Any, Literal, NotRequired, TypeAlias, TypedDict, Union
"#;

const METHODS_HEAD: &str = r#""""One typed method for each request."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Unpack, cast

from . import types as t


class Methods(ABC):
    """Params are keyword arguments, under their names on the wire."""

    @abstractmethod
    async def call(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Sends one request, and returns its result."""
"#;

pub(super) fn files(bundle: &Bundle) -> Vec<Artifact> {
    let file =
        |path, head, body: String| Artifact::new(path, format!("# {}\n{head}{body}", banner()));
    let requests =
        bundle.tables.iter().filter(|table| table.from_client).flat_map(|table| &table.rows);
    vec![
        file("types.py", TYPES_HEAD, bundle.definitions().map(|it| definition(&it)).collect()),
        file("_methods.py", METHODS_HEAD, requests.filter_map(method).collect()),
    ]
}

fn definition(Definition { name, doc, shape }: &Definition) -> String {
    let mut classes = String::new();
    let alias = match shape {
        Shape::Object(fields) => return class(name, *doc, fields),
        Shape::Union(variants) => {
            let members = join(variants, ", ", |Variant { doc, shape }| {
                let (Shape::Object(fields), Some(tag)) = (shape, shape.tag()) else {
                    return quoted(shape);
                };
                // A `TypedDict` needs a name, so it is named after its tag.
                let name = format!("{name}{}", capitalized(tag));
                classes += &class(&name, *doc, fields);
                name
            });
            format!("Union[{members}]")
        }
        _ => expression(shape),
    };
    format!("{classes}\n\n{name}: TypeAlias = {alias}\n{}", docstring(*doc, ""))
}

fn class(name: &str, doc: Option<&str>, fields: &[Field]) -> String {
    let members = join(fields, "", |Field { name, doc, required, shape }| {
        let quoted = quoted(shape);
        let annotation = if *required { quoted } else { format!("NotRequired[{quoted}]") };
        format!("    {name}: {annotation}\n{}", docstring(*doc, "    "))
    });
    format!("\n\nclass {name}(TypedDict):\n{}{members}", docstring(doc.or(Some(name)), "    "))
}

/// A type in quotes, which lets it name one that is defined further down.
fn quoted(shape: &Shape) -> String {
    format!("\"{}\"", expression(shape))
}

fn expression(shape: &Shape) -> String {
    match shape {
        Shape::Any => "Any".into(),
        Shape::Null => "None".into(),
        Shape::Boolean => "bool".into(),
        Shape::Integer => "int".into(),
        Shape::Number => "float".into(),
        Shape::String => "str".into(),
        Shape::Literal(text) => format!("Literal['{text}']"),
        Shape::Named(name) => (*name).into(),
        Shape::List(item) => format!("list[{}]", expression(item)),
        Shape::Map(value) => format!("dict[str, {}]", expression(value)),
        Shape::Object(_) => "dict[str, Any]".into(),
        Shape::Union(variants) => join(variants, " | ", |variant| expression(&variant.shape)),
    }
}

fn method(Row { method, doc, params, result, .. }: &Row) -> Option<String> {
    let result = result.as_ref()?;
    let (name, doc) = (snake_case(method), docstring(Some(doc), "        "));
    Some(format!(
        "\n    async def {name}(self, **params: Unpack[t.{params}]) -> t.{result}:\n\
         {doc}        return cast(t.{result}, await self.call({method:?}, params))\n"
    ))
}

fn capitalized(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|initial| initial.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

fn snake_case(method: &str) -> String {
    let mut name = String::new();
    for letter in method.chars() {
        if letter == '/' || letter.is_ascii_uppercase() {
            name.push('_');
        }
        if letter != '/' {
            name.push(letter.to_ascii_lowercase());
        }
    }
    name
}

fn docstring(doc: Option<&str>, indent: &str) -> String {
    let escaped = doc.map(|doc| doc.replace('\\', "\\\\").replace('"', "\\\""));
    escaped.map(|doc| format!("{indent}\"\"\"{doc}\"\"\"\n")).unwrap_or_default()
}
