//! Items: the things that are said and done in a turn.

mod body;
mod content;
mod input;
mod schema;
mod speech;
mod tools;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

pub use self::{body::*, content::*, input::*, speech::*, tools::*};
use super::{InvalidJson, ItemId, Json, JsonObject, ToolResult};

/// An item with its id. It serializes as the JSON that it was made from, unknown fields included,
/// and [`body`](Self::body) is the typed view of that JSON. Cloning is cheap.
#[derive(Debug, Clone)]
pub struct ThreadItem(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    id: ItemId,
    json: Json,
    body: OnceLock<ItemBody>,
}

#[derive(Deserialize)]
struct Head {
    id: ItemId,
    r#type: String,
}

#[derive(Serialize)]
struct WithId<'a> {
    #[serde(flatten)]
    body: &'a ItemBody,
    id: &'a ItemId,
}

impl ThreadItem {
    /// An item made from its typed form.
    pub fn new(id: ItemId, body: impl Into<ItemBody>) -> Self {
        let body = body.into();
        let json = Json::of(&WithId { body: &body, id: &id });
        Self(Arc::new(Parsed { id, json, body: body.into() }))
    }

    /// An item that was checked when it was stored. Most are only sent on, so it is parsed when
    /// [`body`](Self::body) is first called.
    pub(crate) fn stored(id: ItemId, json: Json) -> Self {
        Self(Arc::new(Parsed { id, json, body: OnceLock::new() }))
    }

    /// The item's id.
    pub fn id(&self) -> &ItemId {
        &self.0.id
    }

    /// The typed view.
    pub fn body(&self) -> &ItemBody {
        self.0.body.get_or_init(|| {
            let r#type = self.json().parse().map(|head: Head| head.r#type).unwrap_or_default();
            // A version that did not know the type may have stored it, in any shape.
            ItemBody::parse(r#type.clone(), self.json()).unwrap_or(ItemBody::Unknown { r#type })
        })
    }

    /// The whole item, unknown fields included.
    pub fn json(&self) -> &Json {
        &self.0.json
    }

    /// The item with the members of `changes`, a JSON object, in place of its own.
    pub(crate) fn patched(&self, changes: &impl Serialize) -> Result<Self, InvalidJson> {
        let mut members: JsonObject = self.json().parse()?;
        members.extend(Json::of(changes).parse::<JsonObject>()?);
        Json::of(&members).try_into()
    }

    /// What the tool answered to a `fileChange`, whose type has no field of its own for that.
    pub(crate) fn answer(&self) -> Vec<ToolOutput> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Answered {
            content_items: Vec<ToolOutput>,
        }
        serde_json::from_str(self.json().as_str())
            .map_or_else(|_| Vec::new(), |it: Answered| it.content_items)
    }

    /// A call with its result.
    pub(crate) fn with_result(&self, result: &ToolResult) -> Result<Self, InvalidJson> {
        use serde_json::json;
        let status = result.status;
        self.patched(&match self.body() {
            ItemBody::CommandExecution(_) => json!({"status": status, "aggregatedOutput": result.text()}),
            ItemBody::McpToolCall(_) => {
                json!({"status": status, "result": {"content": [{"type": "text", "text": result.text()}]}})
            }
            _ => json!({"status": status, "contentItems": result.content, "success": status != ItemStatus::Failed}),
        })
    }
}

impl TryFrom<Json> for ThreadItem {
    type Error = InvalidJson;

    fn try_from(json: Json) -> Result<Self, InvalidJson> {
        let Head { id, r#type } = json.parse()?;
        let body = ItemBody::parse(r#type, &json)?;
        Ok(Self(Arc::new(Parsed { id, json, body: body.into() })))
    }
}

impl PartialEq for ThreadItem {
    fn eq(&self, other: &Self) -> bool {
        self.json().same_value(other.json())
    }
}

impl Serialize for ThreadItem {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ThreadItem {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer)?.try_into().map_err(de::Error::custom)
    }
}
