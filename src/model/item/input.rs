//! Items as clients write them.

use serde::{Deserialize, Serialize};

use super::{ItemBody, ThreadItem};
use crate::model::{InvalidJson, ItemId, Json, JsonObject};

/// An item to record. Its `id`, and fields with an obvious default, may be left out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct ItemInput(pub Json);

/// What a field that is left out becomes.
#[derive(Clone, Copy)]
pub(crate) enum FieldDefault {
    EmptyText,
    EmptyList,
    EmptyObject,
    Completed,
    Null,
    ThreadCwd,
}

/// The fields that an input of this `type` may leave out, though a [`ThreadItem`] has them.
pub(crate) fn field_defaults(r#type: &str) -> &'static [(&'static str, FieldDefault)] {
    use FieldDefault::*;
    match r#type {
        "reasoning" => &[("summary", EmptyList), ("content", EmptyList)],
        "commandExecution" => {
            &[("cwd", ThreadCwd), ("status", Completed), ("commandActions", EmptyList)]
        }
        "fileChange" => &[("status", Completed)],
        "mcpToolCall" | "dynamicToolCall" => &[("arguments", EmptyObject), ("status", Completed)],
        "collabAgentToolCall" => &[
            ("status", Completed),
            ("receiverThreadIds", EmptyList),
            ("agentsStates", EmptyObject),
        ],
        "imageGeneration" => &[("status", Completed), ("result", EmptyText)],
        "custom" => &[("data", Null)],
        _ => &[],
    }
}

impl ItemInput {
    /// The item with its defaults filled in, and whether the client chose its id.
    pub(crate) fn complete(&self, cwd: &str) -> Result<(ThreadItem, bool), InvalidJson> {
        let mut members: JsonObject = self.0.parse()?;
        let r#type: String = members
            .get("type")
            .ok_or_else(|| InvalidJson::new("missing field `type`"))?
            .parse()
            .map_err(|cause| InvalidJson::new(format!("type: {cause}")))?;
        let mut fill = |name: &str, value: &dyn Fn() -> Json| {
            let absent = members.get(name).is_none_or(Json::is_null);
            if absent {
                members.insert(name.to_owned(), value());
            }
            absent
        };
        let has_id = !fill("id", &|| Json::of(&ItemId::generate()));
        let mut changed = !has_id;
        for (name, default) in field_defaults(&r#type) {
            changed |= fill(name, &|| default.value(cwd));
        }
        let json = if changed { Json::of(&members) } else { self.0.clone() };
        Ok((json.try_into()?, has_id))
    }
}

impl FieldDefault {
    fn value(self, cwd: &str) -> Json {
        match self {
            Self::EmptyText => Json::of(""),
            Self::EmptyList => Json::of(&[(); 0]),
            Self::EmptyObject => Json::of(&JsonObject::new()),
            Self::Completed => Json::of("completed"),
            Self::Null => Json::default(),
            Self::ThreadCwd => Json::of(cwd),
        }
    }
}

impl From<ItemBody> for ItemInput {
    fn from(body: ItemBody) -> Self {
        Self(Json::of(&body))
    }
}

impl From<ThreadItem> for ItemInput {
    fn from(item: ThreadItem) -> Self {
        Self(item.json().clone())
    }
}
