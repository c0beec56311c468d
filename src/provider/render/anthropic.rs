//! Messages of Anthropic's Messages API.
//!
//! The API itself joins neighbours of the same role. Leaving that to it keeps recorded messages as
//! they were, and lets each context extend the one before.

use std::borrow::Cow;

use serde::Serialize;

use super::{
    Answer, Call, CallKind, Content, IdRules, NameCall, Object, Recorded, Rendered, Writer, media,
    neutral, read, recorded::mend_name, walk::is_result,
};
use crate::model::{Depth, Format, Json, MessagePhase, Step};

/// A recorded response has more members, and a request is refused with any of them.
const REQUEST_MEMBERS: [&str; 2] = ["role", "content"];
const TOOL_NAME_BYTES: usize = 128;

#[derive(Default)]
pub(super) struct Anthropic<'a> {
    /// Whether other messages come before those that this writes.
    continues: bool,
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
    Document {
        source: Source,
        title: String,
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
    pub fn new(continues: bool) -> Self {
        Self { continues, ..Self::default() }
    }

    fn has_begun(&self) -> bool {
        self.continues || !self.messages.is_empty()
    }

    fn push_user(&mut self, content: &[Block]) {
        self.messages.push(Json::of(&Message { role: "user", content }));
    }

    fn push_assistant(&mut self, message: Json) {
        if !self.has_begun() {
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
        let is_fit = in_place && complete && answers.iter().all(|answer| !needs_rewriting(answer));
        let json = answers.first().filter(|_| is_fit)?.recorded(Format::Anthropic)?;
        let mut message = read(&json);
        message.keep_only(&REQUEST_MEMBERS);
        let mut blocks = message.parts("content");
        let leads = |(block, answer): (&Object, &Answer)| block.text("tool_use_id") == answer.id;
        if !blocks.iter().zip(answers).all(leads) || remove_blanks(&mut blocks) {
            return None;
        }
        self.sent_whole = Some(step.depth);
        self.messages.push(message.or_unedited(&json));
        Some(())
    }
}

impl<'a> Writer<'a> for Anthropic<'a> {
    const FORMAT: Format = Format::Anthropic;
    const IDS: IdRules = IdRules { max_bytes: 64, plain: true };

    fn recorded(&mut self, recorded: &Recorded, name_call: &mut NameCall) {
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
            let named = name_call(&call.text("id"), CallKind::Function);
            call.correct("id", &named.id);
            mend_name(call, TOOL_NAME_BYTES);
            if let Some(arguments) = &named.arguments {
                call.set("input", arguments);
            }
        }
        if blocks.is_empty() && message.is_blank("content") {
            return;
        }
        if blocks.len() != recorded_blocks || blocks.iter().any(Object::is_edited) {
            message.set("content", &blocks);
        }
        message.keep_only(&REQUEST_MEMBERS);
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
        match (text.trim().is_empty(), !self.has_begun()) {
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
            let mut files = Vec::new();
            let block =
                |answer| recorded_result(answer).unwrap_or_else(|| result(answer, &mut files));
            let mut results: Vec<_> = answers.iter().map(block).collect();
            results.append(&mut files);
            self.push_user(&results);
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

    fn is_at_rest(&self) -> bool {
        self.has_begun() && self.held.is_empty() && self.thinking.is_empty()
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

/// An error must say something, and in text alone.
fn needs_rewriting(answer: &Answer) -> bool {
    let is_error_with_files = || {
        let output = answer.output();
        output.is_error && neutral::only_text(&output.content).is_none()
    };
    neutral::is_blank(answer.outcome.item)
        || (media::size(answer.outcome.step).files > 0 && is_error_with_files())
}

fn recorded_result<'a>(answer: &Answer) -> Option<Block<'a>> {
    let json = answer.recorded(Format::Anthropic).filter(|_| !needs_rewriting(answer))?;
    let mut results = read(&json).parts("content");
    results.retain(|block| block.text("type") == "tool_result");
    remove_blanks(&mut results);
    // A message's results are the first of its parts, in order.
    let block = results.get_mut(answer.outcome.part)?;
    block.set("tool_use_id", &answer.id);
    Some(Block::Recorded(Json::of(block)))
}

/// The files of an error go to `after`, to follow the results.
fn result<'a>(answer: &'a Answer, after: &mut Vec<Block<'a>>) -> Block<'a> {
    let neutral::Output { mut content, is_error } = answer.output();
    for file in content.iter_mut().filter(|part| is_error && !matches!(part, Content::Text(_))) {
        after.extend(blocks(vec![std::mem::replace(file, neutral::text("[file: see below]"))]));
    }
    Block::ToolResult { tool_use_id: &answer.id, content: blocks(content), is_error }
}

fn blocks(content: Vec<Content<'_>>) -> Vec<Block<'_>> {
    let block = |part| match part {
        Content::Text(text) => Block::Text { text },
        Content::Image { url, .. } => match source(&url) {
            Some(source) => Block::Image { source },
            None => Block::Text { text: "[image]".into() },
        },
        Content::Document { name, url } => match source(&url) {
            Some(source) => Block::Document { source, title: name },
            None => Block::Text { text: "[document]".into() },
        },
    };
    content.into_iter().map(block).collect()
}

fn source(url: &str) -> Option<Source> {
    let Some(inline) = url.strip_prefix("data:") else {
        return Some(Source::Url { url: url.to_owned() });
    };
    let (media_type, data) = inline.split_once(";base64,")?;
    Some(Source::Base64 { media_type: media_type.to_owned(), data: data.to_owned() })
}
