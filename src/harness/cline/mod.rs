//! Cline's task folders, and the message files of its CLI 3.

mod screen;
mod xml;

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{
    ReadError,
    reading::{Block, Content, Loose, Source, Time, inside, name_of, opens, usage_beside_cache},
    record::{Outcome, Recorder},
};
use crate::model::{ContextCompaction, ItemId, ItemStatus, Json, ToolOutput, UserInput};

/// What the model saw, and what the screen showed. Both hold the same conversation.
pub(super) const TASK_FILES: [&str; 2] = ["api_conversation_history.json", "ui_messages.json"];
/// The tags that Cline wraps typed text in.
const TYPED_TAGS: &[&str] = &["task", "user_input", "user_message", "feedback", "answer"];
const INJECTED_STARTS: &[&str] =
    &["[SYSTEM]", "[TASK RESUMPTION]", "[ERROR]", "# task_progress", "# TODO LIST"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Document {
    session_id: Option<String>,
    messages: Vec<Json>,
    #[serde(rename = "system_prompt")]
    system_prompt: Loose<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Message {
    id: Option<String>,
    role: String,
    content: Content,
    ts: Time,
    model_info: Loose<ModelInfo>,
    metrics: Loose<Metrics>,
}

#[derive(Deserialize)]
struct ModelInfo {
    #[serde(alias = "modelId")]
    id: Option<String>,
    #[serde(alias = "providerId")]
    provider: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Metrics {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

pub(super) fn is_task(folder: &Path) -> bool {
    TASK_FILES.iter().any(|name| folder.join(name).is_file())
}

/// The file that holds the folder and title for `<id>.messages.json`.
pub(super) fn manifest_of(messages: &Path) -> Option<PathBuf> {
    Some(
        messages
            .with_file_name(format!("{}.json", name_of(messages).strip_suffix(".messages.json")?)),
    )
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
    document.messages.iter().for_each(|json| task.add(json));
    task.recorder.finish();
    Ok(())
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
    let shown: Vec<screen::Shown> = shown.iter().filter_map(|json| json.parse().ok()).collect();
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
}

impl<'a> Task<'a> {
    fn new(source: &'a Source<'a>, id: &str) -> Self {
        let recorder = source.recorder(id);
        Self { source, recorder, written_calls: Vec::new(), firsts: Vec::new(), awaits_reply: true }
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

    fn user(&mut self, message: Message) {
        let (mut typed, mut injected) = (Vec::new(), Vec::new());
        let mut blocks = message.content.0.into_iter().peekable();
        while let Some(block) = blocks.next() {
            if let Some(call_id) = &block.tool_use_id {
                let outcome = outcome(&block);
                if self.recorder.is_running(call_id) {
                    self.recorder.answer(call_id, outcome);
                } else {
                    typed.extend(typed_in(&outcome.text()).map(UserInput::text));
                }
            } else if let Some(url) = block.image_url() {
                typed.push(UserInput::image(url));
            } else if let Some(text) = block.text {
                match xml::result(&text) {
                    Some((tool, result)) => {
                        // Older versions give the heading a block of its own.
                        let next = blocks.next_if(|next| {
                            result.is_empty() && !next.text.as_deref().is_none_or(is_injected)
                        });
                        let result =
                            next.and_then(|next| next.text).unwrap_or_else(|| result.to_owned());
                        typed.extend(self.written_result(tool, &result).map(UserInput::text));
                    }
                    None => match typed_in(&text) {
                        Some(text) => typed.push(UserInput::text(text)),
                        None if is_injected(&text) => injected.push(text),
                        None => typed.push(UserInput::text(text)),
                    },
                }
            }
        }
        injected.iter().for_each(|text| self.recorder.began_in(folder_in(text)));
        self.recorder.prompt(message.id.as_deref(), typed);
        injected.iter().for_each(|text| self.recorder.inject("user", text));
    }

    /// Gives a result to its call. If it is what the person said to an answer, gives that back.
    fn written_result<'t>(&mut self, tool: &str, result: &'t str) -> Option<&'t str> {
        let Some(index) = self.written_calls.iter().position(|(_, name)| *name == tool) else {
            return typed_in(result);
        };
        let (call_id, _) = self.written_calls.remove(index);
        self.recorder.answer(&call_id, xml::outcome(result));
        typed_in(result).filter(|_| result.starts_with("The user"))
    }

    fn assistant(&mut self, message: Message) {
        if let Some(model) = message.model_info.0 {
            self.recorder.use_model(model.id, model.provider);
        }
        self.written_calls.clear();
        for block in message.content.0 {
            let spoken = block
                .name
                .as_deref()
                .zip(block.input.as_ref())
                .and_then(|(tool, input)| xml::spoken(tool, input));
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

fn is_injected(text: &str) -> bool {
    ["environment_details", "explicit_instructions", "hook_context"]
        .iter()
        .any(|tag| opens(text, tag))
        || INJECTED_STARTS.iter().any(|start| text.trim_start().starts_with(start))
}

/// The typed text within what Cline wrapped around it.
fn typed_in(text: &str) -> Option<&str> {
    let is_wrapped = |tag: &&&str| {
        text.lines().any(|line| opens(line, tag)) && !opens(text, "environment_details")
    };
    TYPED_TAGS.iter().filter(is_wrapped).find_map(|tag| inside(text, tag)).map(str::trim)
}

fn folder_in(details: &str) -> Option<&str> {
    let line =
        details.lines().find_map(|line| line.strip_prefix("# Current Working Directory ("))?;
    Some(line.rsplit_once(')')?.0)
}

/// A result. The CLI's own tools answer with a list, one entry for each command or file.
fn outcome(block: &Block) -> Outcome {
    #[derive(Deserialize)]
    struct Entry {
        result: String,
        success: bool,
    }
    let Some(Ok(entries)) = block.content.as_ref().map(Json::parse::<Vec<Entry>>) else {
        return Outcome::of_block(block);
    };
    let status = if entries.iter().all(|entry| entry.success) {
        ItemStatus::Completed
    } else {
        ItemStatus::Failed
    };
    let content = entries.into_iter().map(|entry| ToolOutput::text(entry.result)).collect();
    Outcome { content, status, ..Outcome::default() }
}
