//! Messages of the Chat Completions API.

use serde::Serialize;

use super::{
    Answer, Call, CallKind, Content, IdRules, NameCall, Object, Recorded, Rendered, Writer, media,
    neutral, read, recorded::mend_name,
};
use crate::model::{Format, Json, MessagePhase, Step};

#[derive(Default)]
pub(super) struct Chat<'a> {
    messages: Vec<Json>,
    texts: Vec<Content<'a>>,
    calls: Vec<(String, Call)>,
}

#[derive(Serialize, Default)]
struct Message<'a> {
    role: &'a str,
    content: Option<Body<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<ToolCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<&'a str>,
}

type Body<'a> = neutral::Body<'a, Part<'a>>;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: &'a str },
    ImageUrl { image_url: Image<'a> },
    File { file: File<'a> },
}

#[derive(Serialize)]
struct File<'a> {
    filename: &'a str,
    file_data: &'a str,
}

#[derive(Serialize)]
struct Image<'a> {
    url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolCall<'a> {
    id: &'a str,
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl Chat<'_> {
    fn say(&mut self, role: &str, content: &[Content], tool_call_id: Option<&str>) {
        let message =
            Message { role, content: Some(body(content)), tool_call_id, ..Message::default() };
        self.messages.push(Json::of(&message));
    }
}

impl<'a> Writer<'a> for Chat<'a> {
    const FORMAT: Format = Format::OpenaiChat;
    const IDS: IdRules = IdRules { max_bytes: 40, plain: false };

    fn recorded(&mut self, recorded: &Recorded, name_call: &mut NameCall) {
        let mut message = read(&recorded.json);
        if message.text("role") == "assistant" {
            mend_assistant(&mut message, name_call);
            if !recorded.takes_reasoning {
                ["reasoning_content", "reasoning", "reasoning_details"]
                    .into_iter()
                    .for_each(|name| message.remove(name));
            }
        }
        self.messages.push(message.or_unedited(&recorded.json));
    }

    fn user(&mut self, content: Vec<Content>) {
        self.say("user", &content, None);
    }

    fn system(&mut self, role: &str, text: String) {
        self.say(role, &[neutral::text(text)], None);
    }

    fn text(&mut self, text: &'a str, _: Option<MessagePhase>) {
        self.texts.push(neutral::text(text));
    }

    fn call(&mut self, id: &str, call: Call) {
        self.calls.push((id.to_owned(), call));
    }

    fn results(&mut self, answers: Vec<Answer>, _: Option<&Step>) {
        let mut files = Vec::new();
        for answer in &answers {
            if let Some(json) = answer
                .recorded(Self::FORMAT)
                .filter(|_| media::size(answer.outcome.step).files == 0)
            {
                let mut message = read(&json);
                message.correct("tool_call_id", &answer.id);
                self.messages.push(message.or_unedited(&json));
                continue;
            }
            let mut content = answer.output().content;
            for part in &mut content {
                let note = match part {
                    Content::Text(_) => continue,
                    Content::Image { .. } => "[image: see below]",
                    Content::Document { .. } => "[document: see below]",
                };
                files.push(std::mem::replace(part, neutral::text(note)));
            }
            self.say("tool", &content, Some(&answer.id));
        }
        // Only a user's message can hold a file.
        if !files.is_empty() {
            self.say("user", &files, None);
        }
    }

    fn end_reply(&mut self) {
        if self.texts.is_empty() && self.calls.is_empty() {
            return;
        }
        let (texts, calls) = (std::mem::take(&mut self.texts), std::mem::take(&mut self.calls));
        let tool_calls = calls.iter().map(|(id, Call { name, arguments })| ToolCall {
            id,
            function: Function { name, arguments: arguments.as_str() },
        });
        self.messages.push(Json::of(&Message {
            role: "assistant",
            content: (!texts.is_empty()).then(|| body(&texts)),
            tool_calls: tool_calls.collect(),
            tool_call_id: None,
        }));
    }

    fn is_at_rest(&self) -> bool {
        true
    }

    fn finish(self, into: &mut Rendered) {
        into.items = self.messages;
    }
}

fn mend_assistant(message: &mut Object, name_call: &mut NameCall) {
    let mut calls = message.parts("tool_calls");
    for call in &mut calls {
        let (member, kind) = match call.raw("custom") {
            Some(_) => ("custom", CallKind::Custom),
            None => ("function", CallKind::Function),
        };
        let named = name_call(&call.text("id"), kind);
        call.correct("id", &named.id);
        let mut tool: Object = call.get(member).unwrap_or_default();
        mend_name(&mut tool, 64);
        match (kind, &named.arguments) {
            (CallKind::Function, _) => named.mend_arguments(&mut tool),
            (_, Some(masked)) => tool.set("input", masked.as_str()),
            _ => {}
        }
        if tool.is_edited() {
            call.set(member, &tool);
        }
        if call.raw("type").is_none() {
            call.set("type", "function");
        }
    }
    if calls.iter().any(Object::is_edited) {
        message.set("tool_calls", &calls);
    } else if calls.is_empty() {
        if message.raw("tool_calls").is_some() {
            message.remove("tool_calls");
        }
        if ["content", "function_call", "audio"].iter().all(|name| message.raw(name).is_none()) {
            let refusal = message.text("refusal");
            message.set("content", &refusal);
        }
    }
}

fn body<'a>(content: &'a [Content]) -> Body<'a> {
    let part = |part: &'a Content| match part {
        Content::Text(text) => Part::Text { text },
        Content::Image { url, detail } => {
            let detail = detail.filter(|detail| ["auto", "low", "high"].contains(detail));
            Part::ImageUrl { image_url: Image { url, detail } }
        }
        // This API takes no link to a file.
        Content::Document { url, .. } if media::is_remote(url) => Part::Text { text: url },
        Content::Document { name, url } => {
            Part::File { file: File { filename: name, file_data: url } }
        }
    };
    let parts = || Body::Parts(content.iter().map(part).collect());
    neutral::only_text(content).map_or_else(parts, Body::Text)
}
