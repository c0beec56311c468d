//! OpenCode's sessions. Its database, its older folder of files and its export hold the same rows.

mod database;
mod folder;
mod records;
mod tools;

use serde::Deserialize;

use self::records::{Info, Message, Part, SessionInfo};
pub(super) use self::{
    database::{databases_in, is_database, log_of},
    folder::is_storage,
};
use super::{
    ReadError,
    reading::{Block, Source, thought},
    record::Recorder,
};
use crate::model::{ItemId, Json, TurnStatus, UserInput};

/// Parts that report progress or state, and hold nothing of the conversation.
const SILENT_PARTS: &[&str] =
    &["step-start", "step-finish", "patch", "snapshot", "agent", "retry", "subtask"];

#[derive(Deserialize)]
struct Export {
    info: SessionInfo,
    messages: Vec<Json>,
}

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    if source.path.is_dir() {
        return folder::read(source);
    }
    if is_database(source.path)? {
        return database::read(source);
    }
    let export: Export = source.document(source.path)?;
    let mut messages: Vec<Message> =
        export.messages.iter().filter_map(|json| source.part(0, json)).collect();
    messages.sort_by_key(|message| message.info.time.created.0);
    let mut session = Session::new(source, export.info);
    messages.into_iter().for_each(|message| session.add(message));
    session.finish();
    Ok(())
}

struct Session<'a> {
    source: &'a Source<'a>,
    recorder: Recorder<'a>,
    /// The first message that was undone. It and all later ones are hidden.
    reverted_from: Option<String>,
    is_past_revert: bool,
    /// The first item of each message.
    firsts: rustc_hash::FxHashMap<String, ItemId>,
    /// The start of the tail that the compaction under way will keep.
    first_kept: Option<ItemId>,
}

impl<'a> Session<'a> {
    fn new(source: &'a Source<'a>, info: SessionInfo) -> Self {
        let mut recorder = Recorder::new(source, &info.id);
        recorder.at(info.time.created);
        recorder.began_in(info.directory.as_deref());
        recorder.header.name = info.title.filter(|title| !title.starts_with("New session - "));
        if let Some(parent) = &info.parent_id {
            recorder.child_of(parent);
        }
        let reverted_from = info.revert.0.map(|revert| revert.message_id);
        Self {
            source,
            recorder,
            reverted_from,
            is_past_revert: false,
            firsts: Default::default(),
            first_kept: None,
        }
    }

    fn add(&mut self, Message { info, mut parts }: Message) {
        self.is_past_revert |= self.reverted_from.as_ref() == Some(&info.id);
        if self.is_past_revert {
            return;
        }
        parts.sort_by(|a, b| a.id.cmp(&b.id));
        self.recorder.at(info.time.created);
        let id = info.id.clone();
        match info.role.as_str() {
            "user" => self.user(&id, parts),
            "assistant" if info.summary.0 == Some(true) => self.summary(&info, &parts),
            "assistant" => self.assistant(info, parts),
            role => self.source.skip(role, &[]),
        }
        self.firsts.extend(self.recorder.take_first_item().map(|first| (id, first)));
    }

    fn finish(self) {
        self.recorder.finish();
    }

    fn user(&mut self, id: &str, parts: Vec<Part>) {
        let (mut typed, mut injected) = (Vec::new(), Vec::new());
        for part in parts.into_iter().filter(|part| part.ignored != Some(true)) {
            match part.r#type.as_str() {
                "text" if part.synthetic == Some(true) => injected.extend(part.text),
                "text" => typed.extend(part.text.map(UserInput::text)),
                "file" => typed.extend(part.into_attachment()),
                "compaction" => {
                    self.first_kept =
                        part.tail_start_id.and_then(|id| self.firsts.get(&id).cloned());
                }
                kind => self.source.skip(kind, SILENT_PARTS),
            }
        }
        self.recorder.prompt(Some(id), typed);
        injected.iter().for_each(|text| self.recorder.inject("user", text));
    }

    fn summary(&mut self, info: &Info, parts: &[Part]) {
        let texts = parts
            .iter()
            .filter(|part| part.r#type == "text")
            .filter_map(|part| part.text.as_deref());
        let summary = texts.collect::<Vec<_>>().join("\n");
        // OpenCode goes on with the whole history when the summary fails.
        if info.error.0.is_none() && !summary.trim().is_empty() {
            self.recorder.summarise(Some(&info.id), summary, self.first_kept.take());
        }
    }

    fn assistant(&mut self, info: Info, parts: Vec<Part>) {
        let recorder = &mut self.recorder;
        recorder.use_model(info.model_id, info.provider_id);
        let mut results = Vec::new();
        for part in parts {
            let id = part.id.clone();
            match (part.r#type.as_str(), part.signature()) {
                ("text", _) if part.synthetic == Some(true) => {
                    recorder.inject("user", &part.text.unwrap_or_default())
                }
                ("text", _) => recorder.say(Some(&id), part.text.unwrap_or_default()),
                ("reasoning", None) => {
                    recorder.think(Some(&id), thought(part.text.unwrap_or_default()))
                }
                ("reasoning", signature) => {
                    let block = Block::thinking(part.text, signature);
                    recorder.think(Some(&id), block.into_reasoning(recorder.model()));
                }
                ("tool", _) => results.extend(tools::call(recorder, part)),
                (kind, _) => self.source.skip(kind, SILENT_PARTS),
            }
        }
        results.into_iter().for_each(|(id, state)| tools::answer(recorder, &id, state));
        recorder.count_usage(None, info.tokens.0.map(Into::into).unwrap_or_default());
        recorder.at(info.time.completed);
        recorder.touch_turn();
        match info.error.0 {
            Some(error) if error.name == "MessageAbortedError" => {
                recorder.conclude(TurnStatus::Interrupted, None)
            }
            Some(error) => {
                recorder.conclude(TurnStatus::Failed, error.data.message.or(Some(error.name)))
            }
            None => {}
        }
    }
}
