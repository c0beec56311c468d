//! Content blocks, which most harnesses take from a model API with small changes of spelling.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{self, SeqAccess, value::SeqAccessDeserializer},
};
use serde_json::json;

use super::Loose;
use crate::model::{Format, Json, OpaqueContent, Reasoning, TokenUsage, ToolOutput, UserInput};

/// A message's content: a list of blocks, or a string that stands for one block of text.
#[derive(Debug, Default)]
pub(in crate::harness) struct Content(pub Vec<Block>);

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(in crate::harness) struct Block {
    pub r#type: String,
    pub text: Option<String>,
    pub thinking: Option<String>,
    #[serde(alias = "thinkingSignature")]
    pub signature: Option<String>,
    pub redacted: Loose<bool>,
    pub id: Option<String>,
    pub name: Option<String>,
    #[serde(alias = "arguments")]
    pub input: Option<Json>,
    pub tool_use_id: Option<String>,
    pub content: Option<Json>,
    pub is_error: Loose<bool>,
    data: Loose<String>,
    #[serde(rename = "mimeType", alias = "mediaType")]
    mime_type: Option<String>,
    source: Loose<ImageSource>,
    image_url: Loose<String>,
}

#[derive(Debug, Deserialize)]
struct ImageSource {
    media_type: Option<String>,
    data: Option<String>,
    url: Option<String>,
}

impl Content {
    /// The text blocks, a line apart.
    pub fn text(&self) -> String {
        self.0.iter().filter_map(|block| block.text.as_deref()).collect::<Vec<_>>().join("\n")
    }

    /// The text and the images.
    pub fn into_input(self) -> Vec<UserInput> {
        let convert = |block: Block| match block.image_url() {
            Some(url) => Some(UserInput::image(url)),
            None => block.text.map(UserInput::text),
        };
        self.0.into_iter().filter_map(convert).collect()
    }
}

impl Block {
    pub fn thinking(thinking: Option<String>, signature: Option<String>) -> Self {
        Self { thinking, signature, ..Self::default() }
    }

    pub fn image_url(&self) -> Option<String> {
        if !self.r#type.ends_with("image") {
            return None;
        }
        match (&self.source.0, &self.data.0) {
            (Some(ImageSource { data: Some(data), media_type, .. }), _) => {
                Some(data_url(media_type.as_deref(), data))
            }
            (Some(source), _) => source.url.clone(),
            (None, Some(data)) => Some(data_url(self.mime_type.as_deref(), data)),
            (None, None) => self.image_url.0.clone(),
        }
    }

    /// A `thinking` or `redacted_thinking` block. Its signature is kept for Anthropic's API.
    pub fn into_reasoning(self, model: Option<&str>) -> Reasoning {
        let signature = self.signature.filter(|signature| !signature.is_empty());
        let text = self.thinking.unwrap_or_default();
        let block = match (self.data.0, signature) {
            (Some(data), _) => Some(json!({"type": "redacted_thinking", "data": data})),
            (None, Some(data)) if self.redacted.0 == Some(true) => {
                Some(json!({"type": "redacted_thinking", "data": data}))
            }
            (None, Some(signature)) => {
                Some(json!({"type": "thinking", "thinking": text, "signature": signature}))
            }
            (None, None) => None,
        };
        let opaque = block.map(|block| opaque(Format::Anthropic, model, Json::of(&block)));
        Reasoning { opaque, ..thought(text) }
    }
}

/// Reasoning that is only text.
pub(in crate::harness) fn thought(text: impl Into<String>) -> Reasoning {
    let content = Some(text.into()).filter(|text| !text.trim().is_empty());
    Reasoning { content: content.into_iter().collect(), ..Reasoning::default() }
}

pub(in crate::harness) fn opaque(format: Format, model: Option<&str>, data: Json) -> OpaqueContent {
    OpaqueContent { format, model: model.map(str::to_owned), data }
}

pub(in crate::harness) fn data_url(media_type: Option<&str>, base64: &str) -> String {
    format!("data:{};base64,{base64}", media_type.unwrap_or("image/png"))
}

/// A tool's answer: a string, or blocks. What is neither text nor an image is kept as its JSON.
pub(in crate::harness) fn tool_output(json: Option<&Json>) -> Vec<ToolOutput> {
    let Some(json) = json.filter(|json| !json.is_null()) else { return Vec::new() };
    let is_list = json.as_str().starts_with('[');
    match is_list.then(|| json.parse::<Vec<Json>>()) {
        Some(Ok(parts)) => parts.iter().map(output_part).collect(),
        _ => vec![output_part(json)],
    }
}

fn output_part(json: &Json) -> ToolOutput {
    let text = if json.as_str().starts_with('"') {
        json.read()
    } else {
        let block: Block = serde_json::from_str(json.as_str()).unwrap_or_default();
        if let Some(image_url) = block.image_url() {
            return ToolOutput::InputImage { image_url };
        }
        block.text
    };
    ToolOutput::text(text.unwrap_or_else(|| json.to_string()))
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

impl<'de> de::Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string or a list of blocks")
    }

    fn visit_unit<E>(self) -> Result<Content, E> {
        Ok(Content::default())
    }

    fn visit_str<E>(self, text: &str) -> Result<Content, E> {
        Ok(Content(vec![Block {
            r#type: "text".into(),
            text: Some(text.into()),
            ..Block::default()
        }]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Content, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(blocks)).map(Content)
    }
}

/// The media type and the base64 of a `data:` URL.
pub(in crate::harness) fn split_data_url(url: &str) -> Option<(&str, &str)> {
    url.strip_prefix("data:")?.split_once(";base64,")
}

/// Usage from counts of fresh input, cache reads, cache writes and output, none of which overlap.
pub(in crate::harness) fn usage_beside_cache(counts: [Option<u64>; 4]) -> TokenUsage {
    let [fresh, read, written, output] = counts.map(Option::unwrap_or_default);
    TokenUsage {
        input_tokens: fresh.saturating_add(read).saturating_add(written),
        cached_input_tokens: read,
        cache_write_input_tokens: written,
        output_tokens: output,
        ..TokenUsage::default()
    }
}
