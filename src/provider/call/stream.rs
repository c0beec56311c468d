//! From the bytes of a stream to a whole reply.

use std::{num::NonZeroUsize, pin::pin};

use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use sse_core::{MessageEvent, SseDecoder, SseEvent};

use super::{Cause, ModelError, anthropic, chat, responses};
use crate::{
    config::ModelApi,
    model::{Json, TokenUsage},
    provider::{
        object::{Object, tidy_json},
        project,
    },
};

/// Far more than any model writes in one reply. It stops a stream that never ends.
const MAX_STREAM_BYTES: NonZeroUsize = NonZeroUsize::new(256 << 20).unwrap();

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

    /// The reply of a stream that ended without its last event, if it is whole all the same.
    fn end(&mut self) -> Option<Reply> {
        None
    }
}

/// Reads a stream of server-sent events, in whatever pieces it comes, until its reply is whole.
pub(super) async fn read_reply(
    api: ModelApi,
    chunks: impl Stream<Item = Result<Bytes, ModelError>>,
    mut on_delta: impl FnMut(Delta),
) -> Result<Reply, ModelError> {
    let (mut chunks, mut reader, mut bytes) = (pin!(chunks), Reader::new(api), 0);
    while let Some(chunk) = chunks.try_next().await? {
        bytes += chunk.len();
        if bytes > MAX_STREAM_BYTES.get() {
            return Err(too_long());
        }
        if let Some(reply) = reader.feed(&chunk, &mut on_delta)? {
            return Ok(reply);
        }
    }
    // Some servers close without the blank line that ends the last event.
    if let Some(reply) = reader.feed(b"\n\n", &mut on_delta)? {
        return Ok(reply);
    }
    let reply = reader.decoder.end();
    reader.checked(reply)?.ok_or_else(|| {
        let message = if reader.events == 0 && bytes > 0 {
            "the model's server did not answer with a stream of events; \
             check THREADLE_MODEL_URL and THREADLE_MODEL_API"
        } else {
            "the model's stream ended before its reply was complete"
        };
        ModelError::new(Cause::Stream, message)
    })
}

/// The same, for a stream that has all arrived, in pieces of `size` bytes.
#[cfg(any(test, fuzzing))]
pub(crate) fn read_in_pieces(
    api: ModelApi,
    stream: &[u8],
    size: usize,
    on_delta: impl FnMut(Delta),
) -> Result<Reply, ModelError> {
    use futures_util::{FutureExt, stream::iter};
    let chunks = iter(stream.chunks(size).map(|piece| Ok(Bytes::copy_from_slice(piece))));
    read_reply(api, chunks, on_delta).now_or_never().expect("every piece is ready")
}

fn too_long() -> ModelError {
    let message = format!("the model's reply passed {} MiB", MAX_STREAM_BYTES.get() >> 20);
    ModelError::new(Cause::Stream, message).for_good()
}

struct Reader {
    api: ModelApi,
    parser: SseDecoder,
    decoder: Box<dyn Decoder>,
    events: usize,
}

impl Reader {
    fn new(api: ModelApi) -> Self {
        let decoder: Box<dyn Decoder> = match api {
            ModelApi::Responses => Box::<responses::Output>::default(),
            ModelApi::Chat => Box::<chat::Message>::default(),
            ModelApi::Anthropic => Box::<anthropic::Message>::default(),
        };
        Self { api, parser: SseDecoder::with_limit(MAX_STREAM_BYTES), decoder, events: 0 }
    }

    /// Takes in more of the stream, and returns the reply once it is whole.
    fn feed(
        &mut self,
        mut bytes: &[u8],
        on_delta: &mut OnDelta,
    ) -> Result<Option<Reply>, ModelError> {
        while let Some(event) = self.parser.next(&mut bytes) {
            if let SseEvent::Message(event) = event.map_err(|_| too_long())?
                && let Some(reply) = self.event(&event, on_delta)?
            {
                return Ok(Some(reply));
            }
        }
        Ok(None)
    }

    fn event(
        &mut self,
        event: &MessageEvent,
        on_delta: &mut OnDelta,
    ) -> Result<Option<Reply>, ModelError> {
        self.events += 1;
        // The standard calls an event with no name a `message`.
        let name = if event.event == "message" { "" } else { &event.event };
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
            let r#type = if r#type.is_empty() { name } else { &r#type };
            if r#type == "error" || (r#type.is_empty() && data.raw("error").is_some()) {
                return Err(ModelError::reported(None, json.as_str()));
            }
            self.decoder.event(r#type, &data, &mut on_text)?
        } else if name == "error" {
            return Err(ModelError::reported(None, text));
        } else if text == chat::DONE {
            self.decoder.event(text, &Object::default(), &mut on_text)?
        } else {
            None
        };
        self.checked(reply)
    }

    fn checked(&self, reply: Option<Reply>) -> Result<Option<Reply>, ModelError> {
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
