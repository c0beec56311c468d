//! One thread's reading: its header, its lines and its turns.

use std::{fmt::Display, mem, path::PathBuf};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{
    boundary::{Held, Messages},
    calls::Commands,
    records::{Ending, Envelope, Event, Meta, TurnContext},
    repeated::Repeated,
    rollouts::is_archived,
    titles::indexed_title,
};
use crate::{
    harness::{
        ReadError,
        reading::{Line, Loose, Source, cause_of, name_of},
        record::{Position, Recorder, Resumable, read_lines},
    },
    model::{GitInfo, Json, TurnStatus},
};

const SILENT_RECORDS: &[&str] = &[
    "world_state",
    "token_usage_record",
    "retained_context",
    "inter_agent_communication_metadata",
    "security_risk_score",
];

pub(in crate::harness) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut session = Session::new(source, Meta::of(source.path)?);
    read_lines(source, &mut session)?;
    session.settle();
    let Session { mut recorder, id, .. } = session;
    recorder.header.name = indexed_title(source.path, &id).or(recorder.header.name);
    recorder.finish();
    Ok(())
}

pub(super) struct Session<'a> {
    pub source: &'a Source<'a>,
    pub recorder: Recorder<'a>,
    pub state: State,
    pub held: Held,
    /// The file that is being read, if it is not the source itself.
    pub earlier_file: Option<PathBuf>,
    id: String,
    meta: Meta,
    repeated: Repeated,
}

/// What is known of the path so far. It holds none of the conversation.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct State {
    /// Where the path stood before each of its prompts.
    pub before_prompts: Vec<Option<Position>>,
    pub messages: Messages,
    pub commands: Commands,
    /// Whether a compaction is the last thing recorded.
    pub is_just_compacted: bool,
    total_tokens: u64,
}

impl<'a> Session<'a> {
    fn new(source: &'a Source<'a>, mut meta: Meta) -> Self {
        let id = meta.id.clone().unwrap_or_else(|| source.stem().to_owned());
        let mut recorder = Recorder::new(source, &id);
        recorder.at(meta.timestamp);
        if let Some(parent) = meta.parent() {
            recorder.child_of(&parent);
        }
        recorder.settings.base_instructions = meta.instructions();
        let header = &mut recorder.header;
        header.git_info =
            meta.git.0.take().map(GitInfo::from).filter(|git| *git != GitInfo::default());
        header.metadata = meta
            .forked_from_id
            .as_ref()
            .map(|id| Json::of(&serde_json::json!({"forkedFrom": source.harness.external_id(id)})));
        header.name = meta.agent_path.0.as_ref().and_then(|it| Some(it.rsplit_once('/')?.1.into()));
        header.archived = is_archived(source.path);
        let (state, held, earlier_file, repeated) = Default::default();
        Self { source, recorder, state, held, earlier_file, id, meta, repeated }
    }

    /// Begins a file's lines, with the settings in its header.
    pub fn enter(&mut self, meta: &Meta, repeated: Repeated) {
        let settings = &mut self.recorder.settings;
        settings.cwd = meta.cwd.clone().unwrap_or_default();
        settings.model_provider.clone_from(&meta.model_provider);
        settings.base_instructions = meta.instructions();
        self.repeated = repeated;
    }

    pub fn envelope(&self, line: &Line<'_>) -> Option<Envelope> {
        match self.earlier_file {
            None => self.source.record(line),
            Some(_) => line.parse()?.map_err(|it| self.left_out(line.number, cause_of(&it))).ok(),
        }
    }

    fn left_out(&self, line: u64, cause: impl Display) {
        match &self.earlier_file {
            None => self.source.left_out(line, cause),
            Some(path) => self.source.left_out(0, format!("{}:{line}: {cause}", name_of(path))),
        }
    }

    pub fn record(&mut self, line: &Line<'_>, envelope: Envelope) {
        if self.repeated.covers(line.number, &envelope) {
            return;
        }
        self.recorder.at(envelope.timestamp);
        match (envelope.r#type.as_deref(), &envelope.payload) {
            (Some(kind), Some(payload)) => self.payload(line.number, kind, payload),
            (Some(_), None) => self.source.record(line).into_iter().for_each(|it| self.item(it)),
            (None, _) if envelope.id.is_some() || envelope.record_type.is_some() => {}
            (None, _) => self.source.skip("(untyped)", &[]),
        }
    }

    fn payload(&mut self, line: u64, kind: &str, payload: &Json) {
        match kind {
            // The first is known already, and an older fork goes on to repeat its source's.
            "session_meta" => self.take(line, payload, |_, _: Meta| {}),
            "response_item" => self.take(line, payload, Self::item),
            "event_msg" => self.take(line, payload, |session, event: Event| match &*event.r#type {
                "exec_command_end" | "patch_apply_end" => {
                    session.take(line, payload, Self::call_ended)
                }
                _ => session.event(event),
            }),
            "compacted" => self.take(line, payload, Self::compacted),
            "turn_context" => self.take(line, payload, Self::turn_context),
            _ => self.source.skip(kind, SILENT_RECORDS),
        }
    }

    fn take<T: DeserializeOwned>(
        &mut self,
        line: u64,
        payload: &Json,
        record: impl FnOnce(&mut Self, T),
    ) {
        match payload.parse() {
            Ok(payload) => record(self, payload),
            Err(cause) => self.left_out(line, cause),
        }
    }

    fn turn_context(&mut self, context: TurnContext) {
        self.record_reply();
        self.recorder.use_model(context.model, None);
        self.recorder.settings.effort = context.effort.0;
        if let Some(cwd) = context.cwd {
            self.recorder.settings.cwd = cwd;
        }
    }

    fn event(&mut self, event: Event) {
        match event.r#type.as_str() {
            _ if event.starts_turn() => {
                self.settle();
                self.recorder.start_turn(event.turn_id.0);
                if let Some(instructions) = self.held.review.take() {
                    self.recorder.prompt_text(None, &format!("/review {instructions}"));
                }
            }
            "task_complete" | "turn_complete" => {
                self.settle();
                if let Some(failure) = event.failure() {
                    self.recorder.conclude(TurnStatus::Failed, Some(failure));
                }
                self.recorder.complete_turn();
            }
            "turn_aborted" => {
                self.settle();
                self.recorder.conclude(TurnStatus::Interrupted, None);
                self.recorder.end_turn();
            }
            "error" => {
                self.settle();
                self.recorder.conclude(TurnStatus::Failed, event.message.0);
            }
            "thread_rolled_back" => self.roll_back(event.num_turns.unwrap_or(0)),
            // A fork repeats the renames of its source.
            "thread_name_updated" if event.thread_id.0.as_ref().is_none_or(|id| *id == self.id) => {
                self.recorder.header.name = event.thread_name.0;
            }
            "token_count" => {
                // The event repeats whenever the rate limits change.
                if let Some(info) = event.info.0
                    && info.total_token_usage.total_tokens != self.state.total_tokens
                {
                    self.state.total_tokens = info.total_token_usage.total_tokens;
                    self.recorder.count_usage(None, info.last_token_usage.into());
                }
            }
            "item_completed" => match event.item.0 {
                Some(Ending { target: Loose(Some(review)), .. }) => {
                    self.held.review = Some(review.instructions)
                }
                ending => ending.into_iter().for_each(|ending| self.call_ended(ending)),
            },
            _ => {}
        }
    }

    fn roll_back(&mut self, turns: usize) {
        self.settle();
        let before_prompts = &mut self.state.before_prompts;
        let remaining = before_prompts.len().saturating_sub(turns);
        if let Some(position) = before_prompts.drain(remaining..).next() {
            self.recorder.move_to(position);
        }
    }
}

impl<'a> Resumable<'a> for Session<'a> {
    type State = State;

    fn begin(&mut self) -> Result<(), ReadError> {
        let meta = mem::take(&mut self.meta);
        self.read_earlier(&meta)
    }

    fn line(&mut self, line: &Line<'_>) {
        if let Some(envelope) = self.envelope(line) {
            self.record(line, envelope);
        }
    }

    fn pause(&mut self) -> Option<(&mut Recorder<'a>, &State)> {
        self.held.is_empty().then_some((&mut self.recorder, &self.state))
    }

    fn resume(&mut self, state: State) -> &mut Recorder<'a> {
        self.state = state;
        &mut self.recorder
    }
}
