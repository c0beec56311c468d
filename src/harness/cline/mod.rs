//! Cline's task folders, and the message files of its CLI 3.

mod records;
mod results;
mod screen;
mod user;
mod xml;

use std::path::{Path, PathBuf};

use self::records::{Compaction, Document, Message, Metrics};
use super::{
    ReadError,
    reading::{Source, Time, name_of, usage_beside_cache},
    record::Recorder,
};
use crate::model::{ContextCompaction, ItemId, Json, JsonObject};

/// What the model saw, and what the screen showed. Both hold the same conversation.
pub(super) const TASK_FILES: [&str; 2] = ["api_conversation_history.json", "ui_messages.json"];
const MESSAGES: &str = ".messages.json";
const COMPACTION: &str = ".compaction.json";

pub(super) fn is_task(folder: &Path) -> bool {
    TASK_FILES.iter().any(|name| folder.join(name).is_file())
}

/// The file that holds the folder and title for `<id>.messages.json`.
pub(super) fn manifest_of(messages: &Path) -> Option<PathBuf> {
    sibling(messages, MESSAGES, ".json")
}

pub(super) fn compaction_of(messages: &Path) -> Option<PathBuf> {
    sibling(messages, MESSAGES, COMPACTION)
}

/// The session that `<id>.compaction.json` belongs to.
pub(super) fn messages_of(compaction: &Path) -> Option<PathBuf> {
    sibling(compaction, COMPACTION, MESSAGES).filter(|messages| messages.exists())
}

fn sibling(path: &Path, ending: &str, other: &str) -> Option<PathBuf> {
    Some(path.with_file_name(format!("{}{other}", name_of(path).strip_suffix(ending)?)))
}

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    if source.path.is_dir() {
        return read_task(source);
    }
    let json: Json = source.document(source.path)?;
    let document = match json.as_str().starts_with('[') {
        true => json.parse().map(|messages| Document { messages, ..Document::default() }),
        false => json.parse(),
    };
    let document =
        document.map_err(|cause| ReadError::Malformed { line: 1, cause: cause.to_string() })?;
    let mut task = Task::new(source, document.session_id.as_deref().unwrap_or(source.stem()));
    if let Some(Ok(manifest)) =
        manifest_of(source.path).map(|path| source.document::<serde_json::Value>(&path))
    {
        task.recorder.began_in(manifest["cwd"].as_str());
        let title = manifest["title"].as_str().or(manifest["metadata"]["title"].as_str());
        task.recorder.header.name = title.map(str::to_owned);
    }
    task.recorder.settings.base_instructions = document.system_prompt.0;
    task.wraps_all_typing = document.session_id.is_none();
    let compaction = read_compaction(source, document.messages.len());
    let count = compaction.as_ref().map_or(0, |it| it.source_message_count);
    let (folded, later) = document.messages.split_at(count);
    folded.iter().for_each(|json| task.add(json));
    compaction.into_iter().for_each(|compaction| task.compact(compaction, folded));
    later.iter().for_each(|json| task.add(json));
    task.recorder.finish();
    Ok(())
}

/// The compaction beside a session of so many messages. One that does not fit is reported.
fn read_compaction(source: &Source<'_>, messages: usize) -> Option<Compaction> {
    let path = compaction_of(source.path).filter(|path| path.exists())?;
    let cause = match source.document::<Compaction>(&path) {
        Ok(found) if (1..=messages).contains(&found.source_message_count) => return Some(found),
        Ok(found) => format!("it stands for {} of {messages} messages", found.source_message_count),
        Err(error) => error.to_string(),
    };
    source.warn(0, format!("{} was left out: {cause}", name_of(&path)));
    None
}

fn read_task(source: &Source<'_>) -> Result<(), ReadError> {
    let [history, shown] =
        TASK_FILES.map(|name| source.document::<Vec<Json>>(&source.path.join(name)));
    let (history, shown) = match (history, shown) {
        (Err(ReadError::Io(_)), Err(error)) | (Err(error), Err(_)) => return Err(error),
        (Err(error), Ok(shown)) => {
            source.warn(0, format!("{}: {error}; read {} instead", TASK_FILES[0], TASK_FILES[1]));
            (Vec::new(), shown)
        }
        (Ok(history), shown) => (history, shown.unwrap_or_default()),
    };
    let shown: Vec<screen::Shown> = shown.iter().filter_map(|json| json.read()).collect();
    let mut task = Task::new(source, name_of(source.path));
    task.recorder.at(shown
        .first()
        .map_or_else(|| Time::from_ms(name_of(source.path).parse().ok()), |first| first.ts));
    let mut truncations = screen::truncations(&shown).into_iter().peekable();
    for (index, json) in history.iter().enumerate() {
        task.add(json);
        while let Some((_, range)) = truncations.next_if(|(after, _)| *after <= index) {
            task.truncate(range);
        }
    }
    if task.awaits_reply {
        screen::record_after(&mut task.recorder, shown, history.len());
    }
    task.recorder.finish();
    Ok(())
}

struct Task<'a> {
    source: &'a Source<'a>,
    recorder: Recorder<'a>,
    /// The calls that were written as XML and have no result yet, each with its tool.
    written_calls: Vec<(String, &'static str)>,
    /// The first item of each message.
    firsts: Vec<Option<ItemId>>,
    awaits_reply: bool,
    /// Whether Cline puts tags around all that is typed, so that any other text is its own.
    wraps_all_typing: bool,
}

impl<'a> Task<'a> {
    fn new(source: &'a Source<'a>, id: &str) -> Self {
        let recorder = Recorder::new(source, id);
        let (written_calls, firsts) = Default::default();
        Self { source, recorder, written_calls, firsts, awaits_reply: true, wraps_all_typing: true }
    }

    fn add(&mut self, json: &Json) {
        if let Some(message) = self.source.part::<Message>(0, json) {
            self.recorder.at(message.ts);
            self.awaits_reply = message.role != "assistant";
            if self.awaits_reply { self.user(message) } else { self.assistant(message) }
        }
        self.firsts.push(self.recorder.take_first_item());
    }

    /// Cline drops a range of messages from the context, and writes no summary. The task stays.
    fn truncate(&mut self, [first, last]: [usize; 2]) {
        let kept = self.firsts.iter().take(first.min(1)).flatten().cloned().collect();
        let first_kept_item_id =
            self.firsts.iter().skip(last.saturating_add(1)).flatten().next().cloned();
        let body = ContextCompaction { first_kept_item_id, ..Default::default() };
        self.recorder.compact(None, body, kept);
        self.recorder.take_first_item();
    }

    /// The CLI's compaction repeats the messages that it keeps. Any other is its summary.
    fn compact(&mut self, compaction: Compaction, folded: &[Json]) {
        let identity = |json: &Json| {
            let mut message: JsonObject = json.read()?;
            message.swap_remove("id").or(message.swap_remove("content"))
        };
        let (known, mut is_kept) =
            (folded.iter().map(identity).collect::<Vec<_>>(), vec![false; folded.len()]);
        let mut summary = Vec::new();
        for json in &compaction.messages {
            let wanted = identity(json);
            match known.iter().rposition(|known| known.is_some() && *known == wanted) {
                Some(index) => is_kept[index] = true,
                None => summary.extend(json.read().map(|it: Message| it.content.text())),
            }
        }
        let tail = is_kept.iter().rposition(|is_kept| !is_kept).map_or(0, |last| last + 1);
        let earlier = self.firsts[..tail].iter().zip(is_kept).filter(|(_, is_kept)| *is_kept);
        let kept = earlier.filter_map(|(first, _)| first.clone()).collect();
        let body = ContextCompaction {
            summary: Some(summary.join("\n\n")),
            first_kept_item_id: self.firsts[tail..].iter().flatten().next().cloned(),
            ..ContextCompaction::default()
        };
        self.recorder.as_of(compaction.updated_at, |recorder| recorder.compact(None, body, kept));
        self.recorder.take_first_item();
    }

    fn assistant(&mut self, message: Message) {
        if let Some(model) = message.model_info.0 {
            self.recorder.use_model(model.id, model.provider);
        }
        self.written_calls.clear();
        let said = message.content.text();
        for block in message.content.0 {
            let call = block.name.as_deref().zip(block.input.as_ref());
            let spoken = call.and_then(|(tool, input)| xml::spoken(tool, input));
            // The CLI's last call does work, and holds the final answer as well.
            let submitted = call.and_then(|(tool, input)| xml::submitted(tool, input));
            self.recorder.say(None, submitted.filter(|it| !said.contains(it)).unwrap_or_default());
            match (spoken, &block.text) {
                (Some(text), _) => self.recorder.say(block.id.as_deref(), text),
                (None, Some(text)) => {
                    self.written_calls.extend(xml::record(&mut self.recorder, text))
                }
                (None, None) => self.recorder.block(message.id.as_deref(), block),
            }
        }
        if let Some(Metrics { input_tokens, output_tokens }) = message.metrics.0 {
            self.recorder
                .count_usage(None, usage_beside_cache([input_tokens, None, None, output_tokens]));
        }
    }
}
