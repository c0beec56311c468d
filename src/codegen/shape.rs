//! The part of JSON Schema that the protocol uses, read into a form that is easy to print.

use serde_json::Value;

/// A named type.
pub(super) struct Definition<'a> {
    pub name: &'a str,
    pub doc: Option<&'a str>,
    pub shape: Shape<'a>,
}

/// The values that a schema allows.
pub(super) enum Shape<'a> {
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    String,
    /// Exactly this string.
    Literal(&'a str),
    /// The definition of this name.
    Named(&'a str),
    List(Box<Shape<'a>>),
    /// An object with any keys.
    Map(Box<Shape<'a>>),
    Object(Vec<Field<'a>>),
    Union(Vec<Variant<'a>>),
}

/// A member of an object.
pub(super) struct Field<'a> {
    pub name: &'a str,
    pub doc: Option<&'a str>,
    pub required: bool,
    pub shape: Shape<'a>,
}

/// One of a union's alternatives.
pub(super) struct Variant<'a> {
    pub doc: Option<&'a str>,
    pub shape: Shape<'a>,
}

impl<'a> Definition<'a> {
    pub fn read(name: &'a str, schema: &'a Value) -> Self {
        Self { name, doc: doc(schema), shape: Shape::read(schema) }
    }
}

impl<'a> Shape<'a> {
    fn read(schema: &'a Value) -> Self {
        if let Some(name) = referent(schema) {
            return Self::Named(name);
        }
        if let Some(text) = schema["const"].as_str() {
            return Self::Literal(text);
        }
        if let Some(texts) = schema["enum"].as_array() {
            return Self::any_of(
                texts.iter().map(|text| text.as_str().map_or(Self::Null, Self::Literal)),
            );
        }
        if let Some(variants) = schema["oneOf"].as_array().or(schema["anyOf"].as_array()) {
            // With the catch-all for unknown types in it, a union would not narrow on `type`.
            let known = variants.iter().filter(|it| it.pointer("/properties/type/not").is_none());
            return Self::Union(
                known.map(|it| Variant { doc: doc(it), shape: Self::read(it) }).collect(),
            );
        }
        match &schema["type"] {
            Value::Array(types) => Self::any_of(types.iter().map(|it| Self::of_type(it, schema))),
            r#type => Self::of_type(r#type, schema),
        }
    }

    fn of_type(r#type: &Value, schema: &'a Value) -> Self {
        match r#type.as_str() {
            Some("null") => Self::Null,
            Some("boolean") => Self::Boolean,
            Some("integer") => Self::Integer,
            Some("number") => Self::Number,
            Some("string") => Self::String,
            Some("array") => Self::List(Self::read(&schema["items"]).into()),
            Some("object") => {
                match (schema.get("properties"), schema.get("additionalProperties")) {
                    (None, Some(values)) => Self::Map(Self::read(values).into()),
                    _ => Self::Object(fields(schema)),
                }
            }
            _ => Self::Any,
        }
    }

    fn any_of(shapes: impl Iterator<Item = Self>) -> Self {
        Self::Union(shapes.map(|shape| Variant { doc: None, shape }).collect())
    }

    /// The value of the `type` member, for an object that is tagged by it.
    pub fn tag(&self) -> Option<&'a str> {
        let Self::Object(fields) = self else { return None };
        fields.iter().find_map(|field| match field.shape {
            Self::Literal(tag) => Some(tag),
            _ => None,
        })
    }
}

fn fields(schema: &Value) -> Vec<Field<'_>> {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let members = schema["properties"].as_object().into_iter().flatten();
    members
        .map(|(name, member)| Field {
            name,
            doc: doc(member),
            required: required.iter().any(|it| it == name),
            shape: Shape::read(member),
        })
        .collect()
}

fn doc(schema: &Value) -> Option<&str> {
    schema["description"].as_str()
}

/// The name of the definition that `schema` refers to. Draft 7 wraps a described one in `allOf`.
pub(super) fn referent(schema: &Value) -> Option<&str> {
    let reference = schema.get("$ref").or_else(|| schema.pointer("/allOf/0/$ref"))?;
    reference.as_str()?.rsplit('/').next()
}

/// Joins each item's text with `separator`.
pub(super) fn join<T>(items: &[T], separator: &str, text: impl FnMut(&T) -> String) -> String {
    items.iter().map(text).collect::<Vec<_>>().join(separator)
}
