//! The parts that user messages and tool results are made of.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::schema::admit_unknown_types;

/// One part of a user's message.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase")]
#[schemars(transform = admit_unknown_types)]
#[non_exhaustive]
pub enum UserInput {
    /// Text.
    Text {
        /// The text.
        text: String,
        /// Spans of the text that an editor draws specially.
        #[serde(default)]
        text_elements: Vec<serde_json::Value>,
    },
    /// An image, by `url` or by `fileId`.
    Image {
        /// A web address, or a `data:` URL.
        #[serde(skip_serializing_if = "Option::is_none")]
        url: Option<String>,
        /// A file at the provider.
        #[serde(rename = "fileId", skip_serializing_if = "Option::is_none")]
        file_id: Option<String>,
        /// The resolution that the model should see it in.
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
    },
    /// An image on the user's machine. The server does not open it.
    LocalImage {
        /// The image's file.
        path: String,
    },
    /// Sound, by `url` or by `fileId`.
    Audio {
        /// A web address, or a `data:` URL.
        #[serde(skip_serializing_if = "Option::is_none")]
        url: Option<String>,
        /// A file at the provider.
        #[serde(rename = "fileId", skip_serializing_if = "Option::is_none")]
        file_id: Option<String>,
    },
    /// Sound on the user's machine. The server does not open it.
    LocalAudio {
        /// The recording's file.
        path: String,
    },
    /// A skill that the user invoked.
    Skill {
        /// The skill's name.
        name: String,
        /// Where it is defined.
        path: String,
    },
    /// Something that the user pointed at.
    Mention {
        /// How it was named.
        name: String,
        /// Where it is.
        path: String,
    },
    /// A type that this version does not know. Its fields are in the item's JSON.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

impl UserInput {
    /// Plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text { text: text.into(), text_elements: Vec::new() }
    }

    /// An image at a web address or in a `data:` URL.
    pub fn image(url: impl Into<String>) -> Self {
        Self::Image { url: Some(url.into()), file_id: None, detail: None }
    }

    /// The text, if this part is text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text { text, .. } => Some(text),
            _ => None,
        }
    }
}

/// One part of a tool's answer.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[schemars(transform = admit_unknown_types)]
#[non_exhaustive]
pub enum ToolOutput {
    /// Text.
    InputText {
        /// The text.
        text: String,
    },
    /// An image.
    InputImage {
        /// A web address, or a `data:` URL.
        image_url: String,
    },
    /// Sound.
    InputAudio {
        /// A web address, or a `data:` URL.
        audio_url: String,
    },
    /// A type that this version does not know. Its fields are in the item's JSON.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

impl ToolOutput {
    /// Plain text.
    pub fn text(text: impl Into<String>) -> Self {
        Self::InputText { text: text.into() }
    }

    /// The text, if this part is text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::InputText { text } => Some(text),
            _ => None,
        }
    }
}
