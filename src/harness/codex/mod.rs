//! Codex's rollout files, in all three generations.
//!
//! Most things are logged twice: for the model, and for the screen. The model's stream is the one
//! that is read. The screen's events only mark turns and report tokens.

mod boundary;
mod items;
mod records;

use serde::de::DeserializeOwned;

use self::{
    boundary::Boundaries,
    records::{Envelope, Event, Meta, TurnContext},
};
use super::{
    ReadError,
    reading::{Line, Source, name_of, parse},
    record::{Position, Recorder},
};
use crate::model::{GitInfo, Json, TurnStatus};

const SILENT_RECORDS: &[&str] = &["session_meta", "world_state", "token_usage_record"];

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut session: Option<Session<'_>> = None;
    source.each_line(|line| {
        let Some(envelope) = source.record::<Envelope>(line) else { return };
        let is_first = session.is_none();
        let session = session.get_or_insert_with(|| Session::new(source, line, &envelope));
        session.recorder.at(envelope.timestamp);
        match (envelope.r#type.as_deref(), &envelope.payload) {
            (Some(kind), Some(payload)) => session.payload(line.number, kind, payload),
            (Some(_), None) => source.record(line).into_iter().for_each(|item| session.item(item)),
            (None, _) if is_first || envelope.record_type.is_some() => {}
            (None, _) => source.skip("(untyped)", &[]),
        }
    })?;
    if let Some(mut session) = session {
        session.settle();
        session.recorder.finish();
    }
    Ok(())
}

/// The title that Codex keeps for the session in an index beside its `sessions` folder.
fn indexed_title(source: &Source<'_>, id: &str) -> Option<String> {
    let sessions = source.path.ancestors().find(|folder| name_of(folder).ends_with("sessions"))?;
    let index = std::fs::read_to_string(sessions.with_file_name("session_index.jsonl")).ok()?;
    let entry: Event = parse(index.lines().rfind(|line| line.contains(id))?).ok()?;
    entry.thread_name.0
}

struct Session<'a> {
    source: &'a Source<'a>,
    recorder: Recorder<'a>,
    boundaries: Boundaries,
    /// Where the path stood before each of its prompts.
    before_prompts: Vec<Option<Position>>,
    total_tokens: u64,
}

impl<'a> Session<'a> {
    /// Begins with the first record. A fork goes on to repeat its parent's header, which is ignored.
    fn new(source: &'a Source<'a>, line: &Line<'_>, first: &Envelope) -> Self {
        let meta: Meta = match (first.r#type.as_deref(), &first.payload) {
            (Some("session_meta"), Some(payload)) => source.part(line.number, payload),
            (None, _) => source.record(line),
            _ => None,
        }
        .unwrap_or_default();
        let mut recorder = source.recorder(meta.id.as_deref().unwrap_or(source.stem()));
        recorder.at(meta.timestamp);
        recorder.began_in(meta.cwd.as_deref());
        if let Some(parent) = meta.parent() {
            recorder.child_of(&parent);
        }
        recorder.settings.model_provider = meta.model_provider;
        recorder.settings.base_instructions = meta.base_instructions.0.map(|base| base.text);
        let git = meta.git.0.map(|git| GitInfo {
            sha: git.commit_hash,
            branch: git.branch,
            origin_url: git.repository_url,
        });
        recorder.header.git_info = git.filter(|git| *git != GitInfo::default());
        recorder.header.metadata = meta.forked_from_id.map(|id| {
            Json::of(&serde_json::json!({"forkedFrom": source.harness.external_id(&id)}))
        });
        recorder.header.name = meta.id.and_then(|id| indexed_title(source, &id));
        let boundaries = Boundaries::default();
        Self { source, recorder, boundaries, before_prompts: Vec::new(), total_tokens: 0 }
    }

    fn payload(&mut self, line: u64, kind: &str, payload: &Json) {
        match kind {
            "response_item" => self.take(line, payload, Self::item),
            "event_msg" => self.take(line, payload, Self::event),
            "compacted" => self.take(line, payload, Self::compacted),
            "turn_context" => self.take(line, payload, Self::turn_context),
            _ => self.source.skip(kind, SILENT_RECORDS),
        }
    }

    fn take<T: DeserializeOwned>(&mut self, line: u64, payload: &Json, record: fn(&mut Self, T)) {
        if let Some(payload) = self.source.part(line, payload) {
            record(self, payload);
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
            "task_started" | "turn_started" => {
                self.settle();
                self.recorder.start_turn(event.turn_id.0);
            }
            "task_complete" | "turn_complete" => {
                self.settle();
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
            "thread_name_updated" => self.recorder.header.name = event.thread_name.0,
            "token_count" => {
                // The event repeats whenever the rate limits change.
                if let Some(info) = event.info.0
                    && info.total_token_usage.total_tokens != self.total_tokens
                {
                    self.total_tokens = info.total_token_usage.total_tokens;
                    self.recorder.count_usage(None, info.last_token_usage.into());
                }
            }
            _ => {}
        }
    }

    fn roll_back(&mut self, turns: usize) {
        self.settle();
        let remaining = self.before_prompts.len().saturating_sub(turns);
        if let Some(position) = self.before_prompts.drain(remaining..).next() {
            self.recorder.move_to(position);
        }
    }
}
