//! The built-in runner: it answers a turn by calling the model until the model calls no tool.

mod preview;
mod recall;
mod tools;

use self::{preview::Preview, tools::Toolbox};
use super::RunningTurn;
use crate::{
    config::ModelConfig,
    model::{Depth, ItemBody, Json, Message, ThreadItem, TurnError, TurnStatus},
    protocol::{self, Result},
    provider::{CallOptions, Model, ModelError, Progress, Reply},
    service::{
        history::Incoming,
        thread::{Draft, Repeats},
    },
};

/// How many replies in a row may call only tools that no client hears of. Nobody else could
/// break such a loop.
const MAX_UNSEEN_ROUNDS: u32 = 40;

/// Why a turn stopped without an answer.
#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error(transparent)]
    Service(#[from] protocol::Error),
    #[error("the model called tools {MAX_UNSEEN_ROUNDS} times over without making progress")]
    Looping,
}

/// What follows a call to the model.
enum Next {
    Done,
    CallAgain,
    RunTools(Vec<ThreadItem>),
}

/// Runs `turn` to its end on the endpoint in `config`. The thread may name another model there.
pub(super) async fn run(
    turn: RunningTurn,
    config: ModelConfig,
    output_schema: Option<Json>,
) -> Result<(), TurnError> {
    let runner = Runner { turn: &turn, output_schema };
    runner.run(config).await.map_err(|failure| match failure {
        Failure::Model(error) => TurnError::from(&error),
        other => TurnError { message: other.to_string(), ..TurnError::default() },
    })
}

struct Runner<'a> {
    turn: &'a RunningTurn,
    output_schema: Option<Json>,
}

impl Runner<'_> {
    async fn run(&self, mut config: ModelConfig) -> Result<(), Failure> {
        let RunningTurn { broker, thread, client, .. } = self.turn;
        let settings = thread.snapshot().await?.settings;
        if let Some(model) = settings.model.as_ref().filter(|model| *model != "none") {
            config.model.clone_from(model);
        }
        let mut model = Model::new(&config)?;
        let toolbox = Toolbox::new(&settings);
        let (mut may_compact, mut unseen_rounds) = (true, 0);
        loop {
            broker.compactor.compact_if_needed(thread, client).await?;
            let next = match self.call_model(&mut model, &config, &toolbox).await {
                Err(Failure::Model(error)) if error.is_overflow() && may_compact => {
                    may_compact = false;
                    // The overflow says more about the turn than a failure to compact would.
                    match broker.compactor.compact_after_overflow(thread, client).await {
                        Ok(true) => continue,
                        Ok(false) | Err(_) => return Err(error.into()),
                    }
                }
                next => next?,
            };
            may_compact = true;
            match next {
                Next::Done => return Ok(()),
                Next::CallAgain => {}
                Next::RunTools(calls) => {
                    let seen = toolbox.run(self.turn, &calls).await?;
                    unseen_rounds = if seen { 0 } else { unseen_rounds + 1 };
                    if unseen_rounds == MAX_UNSEEN_ROUNDS {
                        return Err(Failure::Looping);
                    }
                }
            }
        }
    }

    async fn call_model(
        &self,
        model: &mut Model<'_>,
        config: &ModelConfig,
        toolbox: &Toolbox,
    ) -> Result<Next, Failure> {
        let control = &self.turn.control;
        control.take_steer();
        let snapshot = self.turn.thread.snapshot().await?;
        let (context, settings) = (snapshot.model_context().await?, &snapshot.settings);
        let options = CallOptions {
            tools: &toolbox.offered(snapshot.history.marks.compaction != 0),
            output_schema: self.output_schema.as_ref(),
            effort: settings.effort.as_deref(),
            summary: settings.summary.as_deref(),
            service_tier: settings.service_tier.as_deref(),
            max_output_tokens: None,
        };
        let mut preview = Preview::new(self.turn);
        let mut show = |progress: Progress| preview.show(progress);
        let reply = tokio::select! {
            biased;
            () = control.ended.cancelled() => return Ok(Next::Done),
            () = control.steered() => return Ok(Next::CallAgain),
            reply = model.reply(&context, options, &mut show) => reply?,
        };
        Ok(self.record(reply, config, preview, snapshot.history.depth()).await?)
    }

    /// Stores a reply to the path up to `read`, and with it the turn's end if that is due.
    async fn record(
        &self,
        reply: Reply,
        config: &ModelConfig,
        mut preview: Preview<'_>,
        read: Depth,
    ) -> protocol::Result<Next> {
        let mut batch = Vec::new();
        for json in reply.messages {
            let (format, model) = (config.api.format(), Some(config.model.clone()));
            let mut message = Incoming::from_message(Message { format, json, model })?;
            preview.name_items(&mut message);
            batch.push(message);
        }
        let mut draft = self.turn.edit().await?;
        // Stored after what the user has said meanwhile, the reply would pass for its answer.
        if items_after(&draft, read).await?.iter().any(is_from_user) {
            return Ok(Next::CallAgain);
        }
        let before = draft.history().depth();
        draft.append(batch, Repeats::AreNew, None).await?;
        let mut calls = items_after(&draft, before).await?;
        let is_empty = calls.iter().all(says_nothing);
        calls.retain(ThreadItem::is_in_progress);
        draft.record_usage(reply.usage).await?;
        match &reply.cut_short.or_else(|| is_empty.then(ModelError::empty_reply)) {
            Some(cause) => draft.close_turn(TurnStatus::Failed, Some(&cause.into())).await?,
            None if calls.is_empty() => draft.close_turn(TurnStatus::Completed, None).await?,
            None => {}
        }
        let is_open = draft.commit().await?.running_turn().is_some();
        Ok(if is_open { Next::RunTools(calls) } else { Next::Done })
    }
}

async fn items_after(draft: &Draft, depth: Depth) -> protocol::Result<Vec<ThreadItem>> {
    if draft.history().depth() <= depth {
        return Ok(Vec::new());
    }
    let steps = draft.history().steps(depth + 1..=draft.history().depth()).await?;
    let in_history = steps.iter().filter(|step| step.turn_id.is_some());
    Ok(in_history.flat_map(|step| &step.parts).map(|part| part.item().clone()).collect())
}

fn is_from_user(item: &ThreadItem) -> bool {
    matches!(item.body(), ItemBody::UserMessage(_))
}

fn says_nothing(item: &ThreadItem) -> bool {
    match item.body() {
        ItemBody::AgentMessage(message) => message.text.trim().is_empty(),
        other => matches!(other, ItemBody::Reasoning(_)),
    }
}
