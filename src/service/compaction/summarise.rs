//! Has a model summarise a transcript, in chunks if need be.

use futures_util::{StreamExt, TryStreamExt, stream};

use super::Compactor;
use crate::{
    config::{ClientConfig, ModelConfig},
    context::{self, Transcript},
    protocol::{Error, ErrorKind, Result},
    provider::{self, Model},
    service::tasks::off_thread,
};

/// How many times the model may read: the transcript, a smaller chunk of it, or its own notes.
const ROUNDS: usize = 6;
const CALLS_AT_ONCE: usize = 4;
/// Notes on a chunk are no use below this size.
const SHORTEST_NOTES: u64 = 200;

/// A model, and what it is told.
pub(crate) struct Summariser<'a> {
    model: &'a ModelConfig,
    prompt: Option<&'a str>,
    instructions: Option<&'a str>,
}

impl<'a> Summariser<'a> {
    /// The connection's model, if it can be called.
    pub fn new(client: &'a ClientConfig) -> Result<Self> {
        let model = client.model.as_ref().ok_or_else(|| {
            let message = "the strategy `model` needs a model; set THREADLE_MODEL_URL and \
                THREADLE_MODEL, and THREADLE_API_KEY unless the URL is loopback, or use the \
                strategy `extractive`";
            Error::new(ErrorKind::ModelUnavailable, message)
        })?;
        Model::new(model)?;
        Ok(Self { model, prompt: None, instructions: None })
    }

    /// `prompt` replaces the standard one, and `instructions` are added to it.
    pub fn instructed(self, prompt: Option<&'a str>, instructions: Option<&'a str>) -> Self {
        Self { prompt, instructions, ..self }
    }

    async fn run(&self, mut transcript: Transcript, tokens: u64) -> Result<String> {
        for _ in 0..ROUNDS {
            let chunks;
            (chunks, transcript) = off_thread(move || (transcript.chunks(), transcript)).await?;
            let each = (tokens / chunks.len().max(1) as u64).max(SHORTEST_NOTES.min(tokens));
            let prompt = &Transcript::prompt(self.prompt, self.instructions, each);
            let read = &transcript;
            let ask = |chunk: String| async move {
                let input = context::count(prompt) + context::count(&chunk);
                let limit = read.output_limit(input, each);
                let note = provider::complete(self.model, prompt, &chunk, limit).await?;
                if !note.trim().is_empty() {
                    return Ok(note);
                }
                // It may have spent the limit on reasoning. The thread's window may be smaller than
                // the model's, and if the model refuses more, the empty answer is the one to report.
                let again = provider::complete(self.model, prompt, &chunk, 4 * limit).await;
                Ok::<_, provider::ModelError>(again.unwrap_or(note))
            };
            let notes: Result<Vec<_>, _> =
                stream::iter(chunks).map(ask).buffered(CALLS_AT_ONCE).try_collect().await;
            let notes: Vec<_> = match notes {
                Err(error) if error.is_overflow() && transcript.halve() => continue,
                notes => notes?,
            };
            if notes.iter().any(|note| note.trim().is_empty()) {
                return Err(failed("the model's summary was empty"));
            }
            let notes: Vec<_> =
                notes.iter().map(|note| context::within(note.trim(), each).to_owned()).collect();
            // Notes that fit together are left as they are, since every rewriting loses something.
            if each * notes.len() as u64 <= tokens || context::count(&notes.join("\n\n")) <= tokens
            {
                return Ok(notes.join("\n\n"));
            }
            transcript = transcript.of_notes(notes);
        }
        Err(failed("the model could not read the thread in chunks that fit its window"))
    }
}

impl Compactor {
    /// A summary of `transcript` in about `tokens` tokens.
    pub async fn summarise(
        &self,
        by: &Summariser<'_>,
        transcript: Transcript,
        tokens: u64,
    ) -> Result<String> {
        let summary = self.tasks.unless_stopped(by.run(transcript, tokens)).await;
        summary.unwrap_or_else(|| Err(failed("the server stopped before the model answered")))
    }
}

fn failed(cause: &str) -> Error {
    Error::new(
        ErrorKind::ModelFailed,
        format!("{cause}, and nothing was changed; try again, or use the strategy `extractive`"),
    )
}
