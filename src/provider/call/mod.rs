//! Streaming calls to a model, with retries.

mod anthropic;
mod chat;
mod error;
mod http;
mod responses;
mod stream;
#[cfg(test)]
mod tests;

use std::{sync::Arc, time::Duration};

use bytes::Bytes;
use futures_util::stream::try_unfold;
use reqwest::Response;
use tokio::time::{sleep, timeout};

#[cfg(any(test, fuzzing))]
pub(crate) use self::stream::read_in_pieces;
pub(crate) use self::{
    error::ModelError,
    stream::{Channel, Delta, Reply},
};
use self::{
    error::{Cause, Retry},
    http::Endpoint,
    stream::read_reply,
};
use super::{
    project,
    render::{Bookmarks, Rendered, Replay},
};
use crate::{
    config::{ModelApi, ModelConfig},
    model::{Format, ItemBody, ItemId, Json, Part, Projected, Step, ThreadItem, UserMessage, View},
};

const MAX_RETRIES: u32 = 4;
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
/// A server that asks for a longer wait fails the call, rather than leave a turn hanging.
const MAX_WAIT: Duration = Duration::from_secs(60);
/// How long a model may stay silent. Reasoning, and a long prompt on a small machine, take minutes.
const PATIENCE: Duration = Duration::from_secs(300);
/// How long to wait for the end of a finished stream, which frees its connection for reuse.
const LINGER: Duration = Duration::from_millis(50);

/// What a call asks for, beside the context.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct CallOptions<'a> {
    pub tools: &'a [Tool],
    /// A JSON Schema that the answer must follow.
    pub output_schema: Option<&'a Json>,
    pub effort: Option<&'a str>,
    /// How much of its reasoning the model should summarise.
    pub summary: Option<&'a str>,
    pub service_tier: Option<&'a str>,
    pub max_output_tokens: Option<u64>,
}

/// A tool that a model may call.
#[derive(Debug, Clone)]
pub(crate) struct Tool {
    pub name: String,
    pub description: String,
    /// A JSON Schema of its arguments.
    pub parameters: Json,
}

/// What happens before a call returns.
#[derive(Debug)]
pub(crate) enum Progress<'a> {
    Delta(Delta<'a>),
    /// The attempt failed and another follows. The deltas so far are void.
    Retry(&'a ModelError),
}

/// Gives the context in a format, for a model, with the reasoning that it takes.
pub(crate) type Context<'a> = dyn Fn(Format, &str, Replay) -> Rendered + Sync + 'a;

/// The [`Context`] of a view that is sent once.
fn context_of(view: &View) -> impl Fn(Format, &str, Replay) -> Rendered {
    move |format, model, replay| Bookmarks::render(format, view, Some(model), replay).0
}

/// One request's content, in its API's shapes.
struct Request<'a> {
    model: &'a str,
    instructions: Option<&'a str>,
    items: Vec<Json>,
    options: CallOptions<'a>,
    is_loopback: bool,
    thinks_adaptively: bool,
}

/// A model that can be called. Dropping a call's future cancels it.
pub(crate) struct Model<'a> {
    config: &'a ModelConfig,
    endpoint: Endpoint,
    replay: Replay,
    /// Whether an effort turns on Anthropic's adaptive thinking. Older models refuse that.
    thinks_adaptively: bool,
    patience: Duration,
}

impl<'a> Model<'a> {
    /// Fails if the settings could never make a call.
    pub fn new(config: &'a ModelConfig) -> Result<Self, ModelError> {
        let endpoint = Endpoint::new(config)?;
        Ok(Self {
            config,
            endpoint,
            replay: Replay::SelfContained,
            thinks_adaptively: true,
            patience: PATIENCE,
        })
    }

    /// Asks for the model's next reply to `context`.
    pub async fn reply(
        &mut self,
        context: &Context<'_>,
        options: CallOptions<'_>,
        progress: &mut (dyn FnMut(Progress) + Send),
    ) -> Result<Reply, ModelError> {
        let mut body = self.body(context, options);
        let mut retries = 0;
        loop {
            let error = match self.attempt(body.clone(), progress).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error.without(self.config.key.as_ref()),
            };
            let wait = match error.retry {
                _ if error.cause == Cause::RefusedReasoning && self.replay != Replay::Nothing => {
                    self.replay = Replay::Nothing;
                    body = self.body(context, options);
                    Duration::ZERO
                }
                _ if error.cause == Cause::RefusedThinking && self.thinks_adaptively => {
                    self.thinks_adaptively = false;
                    body = self.body(context, options);
                    Duration::ZERO
                }
                Retry::Soon if retries < MAX_RETRIES => backoff(retries),
                Retry::After(wait) if retries < MAX_RETRIES && wait <= MAX_WAIT => wait,
                _ => return Err(error),
            };
            progress(Progress::Retry(&error));
            sleep(wait).await;
            retries += 1;
        }
    }

    fn body(&self, context: &Context, options: CallOptions) -> Bytes {
        let ModelConfig { model, api, .. } = self.config;
        let context = context(api.format(), model, self.replay);
        let request = Request {
            model,
            instructions: context.instructions.as_deref().filter(|text| !text.trim().is_empty()),
            items: context.items,
            options,
            thinks_adaptively: self.thinks_adaptively,
            is_loopback: self.endpoint.is_loopback,
        };
        let body = match api {
            ModelApi::Responses => responses::body(request),
            ModelApi::Chat => chat::body(request),
            ModelApi::Anthropic => anthropic::body(request),
        };
        body.to_bytes().into()
    }

    async fn attempt(
        &self,
        body: Bytes,
        progress: &mut (dyn FnMut(Progress) + Send),
    ) -> Result<Reply, ModelError> {
        let mut response = self.patiently(self.endpoint.post(body)).await??;
        let chunks = try_unfold(&mut response, |response| async move {
            Ok(self.next_chunk(response).await?.map(|chunk| (chunk, response)))
        });
        let on_delta = |delta: Delta| progress(Progress::Delta(delta));
        let reply = read_reply(self.config.api, chunks, on_delta).await?;
        let drained = async { while let Ok(Some(_)) = response.chunk().await {} };
        timeout(LINGER, drained).await.ok();
        Ok(reply)
    }

    async fn next_chunk(&self, response: &mut Response) -> Result<Option<Bytes>, ModelError> {
        self.patiently(response.chunk()).await?.map_err(|error| {
            let cause = http::root_cause(error);
            ModelError::new(Cause::Stream, format!("the model's stream broke: {cause}"))
        })
    }

    async fn patiently<T>(&self, future: impl Future<Output = T>) -> Result<T, ModelError> {
        timeout(self.patience, future).await.map_err(|_| {
            let message = format!("the model timed out: it sent nothing for {:?}", self.patience);
            ModelError::new(Cause::Stream, message).for_good()
        })
    }
}

/// Doubles each time, with jitter so that turns that failed together do not return together.
fn backoff(retries: u32) -> Duration {
    let jitter = f64::from(uuid::Uuid::new_v4().as_bytes()[0]) / 1024.0;
    (FIRST_BACKOFF * 2u32.pow(retries)).mul_f64(1.0 + jitter)
}

/// The model's answer to one prompt, as text. An answer that reaches the limit is returned as it is.
pub(crate) async fn complete(
    config: &ModelConfig,
    instructions: &str,
    input: &str,
    max_output_tokens: u64,
) -> Result<String, ModelError> {
    let prompt = ThreadItem::new(ItemId::generate(), UserMessage::from_text(input));
    let view = View {
        instructions: Some(instructions.to_owned()),
        steps: vec![Arc::new(Step::new(1, None, vec![Part::Begin(prompt)], None))],
        ..View::default()
    };
    let options =
        CallOptions { max_output_tokens: Some(max_output_tokens), ..CallOptions::default() };
    let reply = Model::new(config)?.reply(&context_of(&view), options, &mut |_| {}).await?;
    let mut answer = String::new();
    for message in &reply.messages {
        for projected in project(config.api.format(), message.as_str())? {
            if let Projected::Item { body, .. } = projected
                && let ItemBody::AgentMessage(message) = *body
            {
                answer.push_str(&message.text);
            }
        }
    }
    Ok(answer)
}
