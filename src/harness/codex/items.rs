//! What the model saw and said.

use serde_json::json;

use super::{boundary, records::Item, session::Session};
use crate::{
    harness::reading::{Content, inside, opaque, opens, parse, peel},
    model::{Format, ImageGeneration, Json, Reasoning, UserInput, WebSearch},
};

const INJECTED_TAGS: &[&str] = &[
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "skill",
    "subagent_notification",
    "user_shell_command",
    "user_action",
    "hook_prompt",
    "goal_context",
    "recommended_plugins",
    "codex_internal_context",
    "in-app-browser-context",
];
const INJECTED_STARTS: &[&str] = &[
    "# AGENTS.md",
    "You are performing a CONTEXT CHECKPOINT",
    "Warning: apply_patch was requested",
    "Warning: The maximum number of unified exec",
];
/// Editors put their own context first, and the typed text after one of these.
const REQUEST_HEADINGS: &[&str] = &["## My request for Codex:", "\n## My request:"];

/// A message to the model, parted by who wrote it.
#[derive(Default)]
pub(super) struct Input {
    pub typed: Vec<UserInput>,
    pub injected: Vec<String>,
}

impl Input {
    pub fn of(item: &Item) -> Self {
        let mut input = Self::default();
        for (index, block) in item.content.0.iter().enumerate() {
            let text = block.text.as_deref().unwrap_or_default();
            if let Some(url) = block.image_url() {
                input.typed.push(UserInput::image(url));
            } else if item.role.as_deref() != Some("user")
                || item.is_from_harness(index)
                || INJECTED_STARTS.iter().any(|start| text.trim_start().starts_with(start))
            {
                input.injected.push(text.to_owned());
            } else if !is_image_frame(text) {
                input.add_text(text);
            }
        }
        input
    }

    fn add_text(&mut self, text: &str) {
        let (mut typed, sections) = peel(text, INJECTED_TAGS);
        self.injected.extend(sections.into_iter().map(str::to_owned));
        if let Some((context, request)) =
            REQUEST_HEADINGS.iter().find_map(|it| typed.split_once(it))
        {
            self.injected.push(context.to_owned());
            typed = request.trim();
        }
        if !typed.trim().is_empty() {
            self.typed.push(UserInput::text(typed));
        }
    }

    pub fn typed_text(&self) -> String {
        self.typed.iter().filter_map(UserInput::as_text).collect::<Vec<_>>().join("\n")
    }
}

fn is_image_frame(text: &str) -> bool {
    text == "</image>" || (opens(text, "image") && text.find('>') == Some(text.len() - 1))
}

impl Session<'_> {
    pub(super) fn item(&mut self, item: Item) {
        match item.r#type.as_str() {
            "message" if item.role.as_deref() == Some("assistant") => return self.reply(item),
            "message" => return self.input(&item),
            // One agent's words to another.
            "agent_message" => return self.inject(&item, &[item.content.text()]),
            "compaction" | "compaction_summary" => return self.encrypted_summary(&item),
            "ghost_snapshot" => return,
            _ => self.go_on(),
        }
        let recorder = &mut self.recorder;
        let (id, call_id) = (item.id.as_deref(), item.call_id.as_deref().or(item.id.as_deref()));
        match item.r#type.as_str() {
            "reasoning" => recorder.think(id, reasoning(&item, recorder.model())),
            "function_call" | "custom_tool_call" | "tool_search_call" => {
                self.call(call_id, &tool_name(&item), arguments(&item));
            }
            "local_shell_call" => self.call(call_id, "local_shell", item.action.clone()),
            "function_call_output"
            | "custom_tool_call_output"
            | "tool_search_output"
            | "local_shell_call_output" => {
                self.result(call_id.unwrap_or_default(), &item);
            }
            "web_search_call" => drop(recorder.item(id, web_search(item.action.as_ref()))),
            "image_generation_call" => {
                let (revised_prompt, result) = (item.revised_prompt, item.result.0);
                let status = "completed".to_owned();
                recorder.item(
                    id,
                    ImageGeneration { status, revised_prompt, result, ..Default::default() },
                );
            }
            kind => self.source.skip(kind, &[]),
        }
    }

    fn input(&mut self, item: &Item) {
        let text = item.content.text();
        let is_user = item.role.as_deref() == Some("user");
        if is_user && boundary::is_handed_over(&text) {
            return self.written_summary(text);
        }
        if is_user && self.users_command(item.id.as_deref(), &text) {
            return;
        }
        let input = Input::of(item);
        for text in &input.injected {
            self.recorder.began_in(folder_in(text));
        }
        self.inject(item, &input.injected);
        if !input.typed.is_empty() {
            self.go_on();
            let text = input.typed_text();
            self.state.before_prompts.push(self.recorder.position().cloned());
            if let Some(id) = self.recorder.prompt(item.id.as_deref(), input.typed) {
                self.state.messages.note_prompt(&text, id);
            }
        }
    }
}

fn folder_in(text: &str) -> Option<&str> {
    let context = inside(text, "environment_context")?;
    let listed =
        || context.lines().find_map(|line| line.strip_prefix("Current working directory: "));
    context.lines().find_map(|line| inside(line, "cwd")).or_else(listed)
}

fn reasoning(item: &Item, model: Option<&str>) -> Reasoning {
    let texts = |content: &Content| -> Vec<String> {
        content.0.iter().filter_map(|block| block.text.clone()).collect()
    };
    let summary = item.summary.0.as_ref().map(texts).unwrap_or_default();
    let encrypted = item.encrypted_content.as_deref().filter(|blob| !blob.is_empty()).map(|blob| {
        let parts: Vec<_> =
            summary.iter().map(|text| json!({"type": "summary_text", "text": text})).collect();
        let mut block = json!({"type": "reasoning", "summary": parts, "encrypted_content": blob});
        if let Some(id) = &item.id {
            block["id"] = id.as_str().into();
        }
        opaque(Format::OpenaiResponses, model, Json::of(&block))
    });
    Reasoning { summary, content: texts(&item.content), opaque: encrypted }
}

fn tool_name(item: &Item) -> String {
    let name = item.name.as_deref().unwrap_or(item.r#type.trim_end_matches("_call"));
    match item.namespace.as_deref().filter(|namespace| namespace.starts_with("mcp__")) {
        Some(namespace) => format!("{}__{name}", namespace.trim_end_matches('_')),
        None => name.to_owned(),
    }
}

/// A function's arguments are JSON inside a string. A custom tool's are free text.
fn arguments(item: &Item) -> Option<Json> {
    let given = item.arguments.as_ref()?;
    let inner = || parse(&given.read::<String>()?).ok();
    (item.r#type == "function_call").then(inner).flatten().or_else(|| Some(given.clone()))
}

fn web_search(action: Option<&Json>) -> WebSearch {
    let action: serde_json::Value = action.and_then(|action| action.read()).unwrap_or_default();
    let query = [&action["query"], &action["queries"][0], &action["url"]]
        .into_iter()
        .find_map(|value| value.as_str());
    WebSearch { query: query.unwrap_or_default().to_owned(), ..WebSearch::default() }
}
