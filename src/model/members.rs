//! Members that an imported item has beside those of its type.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{ItemId, Json, JsonObject, ThreadItem};

const IN_REPLY_TO: &str = "inReplyTo";
const OUTPUT_PREVIEW: &str = "outputPreview";
const PROCESS_ID: &str = "processId";

/// The call that a user's message rejects, or whose question it answers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct InReplyTo {
    pub id: ItemId,
    /// None for a rejection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
}

impl ThreadItem {
    pub(crate) fn in_reply_to(&self) -> Option<InReplyTo> {
        self.member(IN_REPLY_TO)
    }

    pub(crate) fn with_in_reply_to(self, call: &InReplyTo) -> Self {
        self.with_member(IN_REPLY_TO, call)
    }

    /// What the model saw of a call's output, where that was less than the item holds.
    pub(crate) fn output_preview(&self) -> Option<String> {
        self.member(OUTPUT_PREVIEW)
    }

    pub(crate) fn with_output_preview(self, preview: &str) -> Self {
        self.with_member(OUTPUT_PREVIEW, preview)
    }

    /// The tool's id for a command that went on after its call had returned.
    pub(crate) fn process_id(&self) -> Option<String> {
        self.member(PROCESS_ID)
    }

    pub(crate) fn with_process_id(self, id: &str) -> Self {
        self.with_member(PROCESS_ID, id)
    }

    /// The item with a member that its type does not define.
    pub(crate) fn with_member(self, name: &str, value: &(impl Serialize + ?Sized)) -> Self {
        self.patched(&JsonObject::from([(name.to_owned(), Json::of(value))])).unwrap_or(self)
    }

    fn member<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        // Few items have one, and a search is far quicker than parsing.
        memchr::memmem::find(self.json().as_str().as_bytes(), name.as_bytes())?;
        self.json().read::<JsonObject>()?.get(name)?.read()
    }
}
