//! From the bytes of a stream to a whole reply.

use super::{
    Cause, ModelError, anthropic, chat, responses,
    sse::{Event, Parser},
};
use crate::{
    config::ModelApi,
    model::{Json, TokenUsage},
    provider::{
        object::{Object, tidy_json},
        project,
    },
};

/// Far more than any model writes in one reply. It stops a stream that never ends.
const MAX_STREAM_BYTES: usize = 256 << 20;

/// All that a model said in one call.
#[derive(Debug, Default)]
pub(crate) struct Reply {
    /// In the API's own shape, as a later request takes them back.
    pub messages: Vec<Json>,
    pub usage: Option<TokenUsage>,
    /// Why the model stopped early. The messages then hold no tool call.
    pub cut_short: Option<ModelError>,
}

/// More text of an item.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Delta<'a> {
    pub channel: Channel,
    /// Which of the reply's agent messages, or which of its reasoning items, counting from 0.
    pub item: usize,
    pub text: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Channel {
    Text,
    /// The part of a reasoning item's summary at this index.
    Summary(u32),
    /// The part of a reasoning item's content at this index.
    Thinking(u32),
}

pub(super) type OnDelta<'a> = dyn FnMut(Delta) + 'a;

/// Gathers one API's events into a reply.
pub(super) trait Decoder: Send {
    /// Takes in an event, and returns the reply if that was the last. Unknown events are ignored.
    fn event(
        &mut self,
        r#type: &str,
        data: &Object,
        on_delta: &mut OnDelta,
    ) -> Result<Option<Reply>, ModelError>;
}

pub(crate) struct Reader {
    api: ModelApi,
    parser: Parser,
    decoder: Box<dyn Decoder>,
    bytes: usize,
    events: usize,
}

impl Reader {
    pub fn new(api: ModelApi) -> Self {
        let decoder: Box<dyn Decoder> = match api {
            ModelApi::Responses => Box::<responses::Output>::default(),
            ModelApi::Chat => Box::<chat::Message>::default(),
            ModelApi::Anthropic => Box::<anthropic::Message>::default(),
        };
        Self { api, parser: Parser::default(), decoder, bytes: 0, events: 0 }
    }

    /// Takes in more of the stream, and returns the reply once it is whole.
    pub fn feed(
        &mut self,
        bytes: &[u8],
        on_delta: &mut OnDelta,
    ) -> Result<Option<Reply>, ModelError> {
        self.bytes += bytes.len();
        if self.bytes > MAX_STREAM_BYTES {
            let message = format!("the model's reply passed {} MiB", MAX_STREAM_BYTES >> 20);
            return Err(ModelError::new(Cause::Stream, message).for_good());
        }
        let events = self.parser.feed(bytes);
        events.iter().find_map(|event| self.event(event, on_delta).transpose()).transpose()
    }

    /// The stream has ended, though no reply has been returned.
    pub fn finish(mut self, on_delta: &mut OnDelta) -> Result<Reply, ModelError> {
        if let Some(last) = std::mem::take(&mut self.parser).finish()
            && let Some(reply) = self.event(&last, on_delta)?
        {
            return Ok(reply);
        }
        if self.events == 0 && self.bytes > 0 {
            let message = "the model's server did not answer with a stream of events; \
                           check THREADLE_MODEL_URL and THREADLE_MODEL_API";
            return Err(ModelError::new(Cause::Stream, message));
        }
        Err(ModelError::new(
            Cause::Stream,
            "the model's stream ended before its reply was complete",
        ))
    }

    fn event(
        &mut self,
        event: &Event,
        on_delta: &mut OnDelta,
    ) -> Result<Option<Reply>, ModelError> {
        self.events += 1;
        let text = event.data.trim();
        let mut on_text = |delta: Delta| {
            if !delta.text.is_empty() {
                on_delta(delta);
            }
        };
        let reply = if text.starts_with('{') {
            let json = tidy_json(text)?;
            let data = Object::parse(json.as_str())?;
            let r#type = data.text("type");
            let r#type = if r#type.is_empty() { event.name.as_str() } else { &r#type };
            if r#type == "error" || (r#type.is_empty() && data.raw("error").is_some()) {
                return Err(ModelError::reported(None, json.as_str()));
            }
            self.decoder.event(r#type, &data, &mut on_text)?
        } else if event.name == "error" {
            return Err(ModelError::reported(None, text));
        } else if text == chat::DONE {
            self.decoder.event(text, &Object::default(), &mut on_text)?
        } else {
            None
        };
        for message in reply.iter().flat_map(|reply| &reply.messages) {
            project(self.api.format(), message.as_str())?;
        }
        Ok(reply)
    }
}

pub(super) fn cut_short(reason: &str) -> ModelError {
    let reason: String = reason.chars().take(40).collect();
    ModelError::new(Cause::CutShort, format!("the model's reply is incomplete ({reason})"))
}
