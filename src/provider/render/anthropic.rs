//! Messages of Anthropic's Messages API.
//!
//! The API itself joins neighbours of the same role. Leaving that to it keeps recorded messages as
//! they were, and lets each context extend the one before.

use std::borrow::Cow;

use serde::Serialize;

use super::{
    Answer, Call, Content, IdRules, Object, Recorded, Rendered, Writer, neutral, read,
    walk::is_result,
};
use crate::model::{Depth, Format, Json, MessagePhase, Step};

/// Members of a response that are refused in a request.
const RESPONSE_ONLY: [&str; 9] = [
    "id",
    "type",
    "model",
    "stop_reason",
    "stop_sequence",
    "stop_details",
    "usage",
    "container",
    "context_management",
];

#[derive(Default)]
pub(super) struct Anthropic<'a> {
    system: Vec<String>,
    messages: Vec<Json>,
    /// Recorded messages of nothing but thinking, which a reply may not end with.
    held: Vec<Json>,
    /// The reply being converted, in the order of these three.
    thinking: Vec<Block<'a>>,
    texts: Vec<Block<'a>>,
    calls: Vec<Block<'a>>,
    /// The step whose message went out whole, results included.
    sent_whole: Option<Depth>,
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'a str,
    content: &'a [Block<'a>],
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text {
        text: Cow<'a, str>,
    },
    Image {
        source: Source,
    },
    ToolUse {
        id: String,
        name: String,
        input: Json,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: Vec<Block<'a>>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Recorded(Json),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Source {
    Base64 { media_type: String, data: String },
    Url { url: String },
}

impl Anthropic<'_> {
    fn push_user(&mut self, content: &[Block]) {
        self.messages.push(Json::of(&Message { role: "user", content }));
    }

    fn push_assistant(&mut self, message: Json) {
        if self.messages.is_empty() {
            self.push_user(&[Block::Text { text: "(The conversation begins.)".into() }]);
        }
        self.messages.append(&mut self.held);
        self.messages.push(message);
    }

    fn hold_thinking(&mut self) {
        if !self.thinking.is_empty() {
            let content = std::mem::take(&mut self.thinking);
            self.held.push(Json::of(&Message { role: "assistant", content: &content }));
        }
    }

    /// Sends the recorded message that holds exactly these results, if it is fit to go as it is.
    fn send_whole(&mut self, answers: &[Answer], reached: Option<&Step>) -> Option<()> {
        let step = answers.first()?.outcome.step;
        let says_more = step.parts.len() > answers.len();
        let in_place = !says_more || reached.is_some_and(|reached| reached.depth == step.depth);
        let complete = step.parts.iter().filter(|part| is_result(part)).count() == answers.len()
            && answers.iter().all(|answer| answer.outcome.step.depth == step.depth);
        let json = answers.first().filter(|_| in_place && complete)?.recorded(Format::Anthropic)?;
        let mut blocks = read(&json).parts("content");
        let leads = |(block, answer): (&Object, &Answer)| block.text("tool_use_id") == answer.id;
        if !blocks.iter().zip(answers).all(leads) || remove_blanks(&mut blocks) {
            return None;
        }
        self.sent_whole = Some(step.depth);
        self.messages.push(json);
        Some(())
    }
}

impl<'a> Writer<'a> for Anthropic<'a> {
    const FORMAT: Format = Format::Anthropic;
    const IDS: IdRules = IdRules { max_bytes: 64, plain: true };

    fn recorded(&mut self, recorded: &Recorded, name_call: &mut dyn FnMut(&str, bool) -> String) {
        if self.sent_whole == Some(recorded.step.depth) {
            return;
        }
        let mut message = read(&recorded.json);
        let role = message.text("role");
        let mut blocks = message.parts("content");
        if role == "system" {
            let texts = blocks.iter().map(|block| block.text("text"));
            let text = texts.collect::<Vec<_>>().join("\n") + message.text("content").as_ref();
            return self.system("system", text);
        }
        let recorded_blocks = blocks.len();
        blocks.retain(|block| match block.text("type").as_ref() {
            "tool_result" => false,
            _ if is_thinking(block) => recorded.takes_reasoning && is_signed(block),
            _ => !is_blank_text(block),
        });
        for call in blocks.iter_mut().filter(|block| block.text("type") == "tool_use") {
            let id = name_call(&call.text("id"), false);
            if id != call.text("id") {
                call.set("id", &id);
            }
        }
        if blocks.is_empty() && message.is_blank("content") {
            return;
        }
        if blocks.len() != recorded_blocks || blocks.iter().any(Object::is_edited) {
            message.set("content", &blocks);
        }
        if message.text("type") == "message" {
            RESPONSE_ONLY.into_iter().for_each(|name| message.remove(name));
        }
        let json = message.or_unedited(&recorded.json);
        self.hold_thinking();
        if role == "user" {
            self.messages.push(json);
        } else if !blocks.is_empty() && blocks.iter().all(is_thinking) {
            self.held.push(json);
        } else {
            self.push_assistant(json);
        }
    }

    fn user(&mut self, content: Vec<Content>) {
        self.push_user(&blocks(content));
    }

    fn system(&mut self, _: &str, text: String) {
        match (text.trim().is_empty(), self.messages.is_empty()) {
            (true, _) => {}
            (false, true) => self.system.push(text),
            (false, false) => self.user(vec![neutral::text(text)]),
        }
    }

    fn text(&mut self, text: &'a str, _: Option<MessagePhase>) {
        self.texts.push(Block::Text { text: text.into() });
    }

    fn call(&mut self, id: &str, Call { name, arguments }: Call) {
        self.calls.push(Block::ToolUse { id: id.to_owned(), name, input: arguments });
    }

    fn results(&mut self, answers: Vec<Answer>, step: Option<&Step>) {
        if self.send_whole(&answers, step).is_none() {
            let results = answers.iter().map(|a| recorded_result(a).unwrap_or_else(|| result(a)));
            self.push_user(&results.collect::<Vec<_>>());
        }
    }

    fn reasoning(&mut self, block: Option<&Json>) {
        let signed = block.filter(|block| is_signed(&read(block)));
        self.thinking.extend(signed.map(|block| Block::Recorded(block.clone())));
    }

    fn drop_reasoning(&mut self) {
        self.held.clear();
        self.thinking.clear();
    }

    fn compaction(&mut self, block: &Json) -> bool {
        let is_block = read(block).text("type") == "compaction";
        if is_block {
            let content = &[Block::Recorded(block.clone())];
            self.push_assistant(Json::of(&Message { role: "assistant", content }));
        }
        is_block
    }

    fn end_reply(&mut self) {
        if self.texts.is_empty() && self.calls.is_empty() {
            return;
        }
        let mut content = std::mem::take(&mut self.thinking);
        content.append(&mut self.texts);
        content.append(&mut self.calls);
        self.push_assistant(Json::of(&Message { role: "assistant", content: &content }));
    }

    fn finish(self, into: &mut Rendered) {
        if !self.system.is_empty() {
            let all: Vec<_> = into.instructions.take().into_iter().chain(self.system).collect();
            into.instructions = Some(all.join("\n\n"));
        }
        into.items = self.messages;
    }
}

fn is_thinking(block: &Object) -> bool {
    matches!(block.text("type").as_ref(), "thinking" | "redacted_thinking")
}

/// A stream that was cut off leaves thinking without its signature.
fn is_signed(block: &Object) -> bool {
    is_thinking(block) && !(block.is_blank("signature") && block.is_blank("data"))
}

fn is_blank_text(block: &Object) -> bool {
    block.text("type") == "text" && block.is_blank("text")
}

/// Removes blank text blocks, from within results too, and says whether there were any.
fn remove_blanks(blocks: &mut Vec<Object>) -> bool {
    let count = blocks.len();
    blocks.retain(|block| !is_blank_text(block));
    for block in blocks.iter_mut() {
        let mut inner = block.parts("content");
        if inner.iter().any(is_blank_text) {
            inner.retain(|block| !is_blank_text(block));
            block.set("content", &inner);
        }
    }
    blocks.len() != count || blocks.iter().any(Object::is_edited)
}

fn recorded_result<'a>(answer: &Answer) -> Option<Block<'a>> {
    let json = answer.recorded(Format::Anthropic)?;
    let mut results = read(&json).parts("content");
    results.retain(|block| block.text("type") == "tool_result");
    remove_blanks(&mut results);
    // A message's results are the first of its parts, in order.
    let block = results.get_mut(answer.outcome.part)?;
    block.set("tool_use_id", &answer.id);
    Some(Block::Recorded(Json::of(block)))
}

fn result<'a>(answer: &'a Answer) -> Block<'a> {
    let neutral::Output { content, is_error } = neutral::output(answer.outcome.item);
    Block::ToolResult { tool_use_id: &answer.id, content: blocks(content), is_error }
}

fn blocks(content: Vec<Content<'_>>) -> Vec<Block<'_>> {
    let block = |part| match part {
        Content::Text(text) => Block::Text { text },
        Content::Image { url, .. } => match source(&url) {
            Some(source) => Block::Image { source },
            None => Block::Text { text: "[image]".into() },
        },
    };
    content.into_iter().map(block).collect()
}

fn source(url: &str) -> Option<Source> {
    let Some(inline) = url.strip_prefix("data:") else {
        return Some(Source::Url { url: url.to_owned() });
    };
    let (media_type, data) = inline.split_once(";base64,")?;
    let supported = ["image/jpeg", "image/png", "image/gif", "image/webp"].contains(&media_type);
    supported.then(|| Source::Base64 { media_type: media_type.to_owned(), data: data.to_owned() })
}
