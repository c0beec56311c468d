//! Input items of the Responses API.

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    Answer, Call, CallKind, Content, IdRules, NameCall, Object, Recorded, Rendered, Replay, Writer,
    ids::is_plain, media, neutral, read, recorded::mend_name,
};
use crate::model::{Format, Json, MessagePhase, Step};

const MAX_ID_BYTES: usize = 64;
/// In a masked call to a built-in tool, a longer string gives way to the note.
const SHORT_BYTES: usize = 160;

pub(super) struct Responses {
    replay: Replay,
    items: Vec<Json>,
    /// Reasoning is refused without the item that followed it.
    held: Vec<Json>,
    /// An item with its id is refused without the reasoning that came before it.
    lost_reasoning: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'a str,
        content: Body<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<MessagePhase>,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: &'a str,
    },
}

type Body<'a> = neutral::Body<'a, Part<'a>>;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    InputText {
        text: &'a str,
    },
    InputImage {
        image_url: &'a str,
        detail: &'a str,
    },
    InputFile {
        filename: &'a str,
        file_data: &'a str,
    },
    #[serde(rename = "input_file")]
    LinkedFile {
        file_url: &'a str,
    },
}

impl Responses {
    pub fn new(replay: Replay) -> Self {
        Self { replay, items: Vec::new(), held: Vec::new(), lost_reasoning: false }
    }

    fn hold(&mut self, reasoning: Option<&Json>) {
        self.lost_reasoning = true;
        let Some(json) = reasoning else { return };
        let mut item = read(json);
        let has_id = is_item_id(&item.text("id"), "rs");
        let is_stored = has_id && self.replay == Replay::All;
        if item.text("type") != "reasoning" || (item.is_blank("encrypted_content") && !is_stored) {
            return;
        }
        if !has_id {
            item.remove("id");
        }
        if item.raw("summary").is_none() {
            item.set("summary", &[(); 0]);
        }
        self.lost_reasoning = !has_id;
        self.held.push(item.or_unedited(json));
    }

    fn is_unlinked(&self) -> bool {
        self.lost_reasoning || self.replay == Replay::Nothing
    }

    fn recorded_call(&mut self, kind: CallKind, json: &Json, name_call: &mut NameCall) {
        let (mut item, member) = (read(json), kind.input_member());
        // These two need their id, which is refused without its reasoning.
        if matches!(kind, CallKind::Computer | CallKind::LocalShell) && self.is_unlinked() {
            let named = name_call(&item.text("call_id"), CallKind::Function);
            let own = || Json::of(&item.get::<Object>(member).unwrap_or_default());
            let arguments = named.arguments.unwrap_or_else(own);
            return self.call(&named.id, Call { name: kind.tool().to_owned(), arguments });
        }
        let named = name_call(&item.text("call_id"), kind);
        item.correct("call_id", &named.id);
        match (kind, &named.arguments) {
            (CallKind::Function, _) => named.mend_arguments(&mut item),
            (_, None) => {}
            (CallKind::Custom, Some(masked)) => item.set(member, masked.as_str()),
            // A built-in tool's input has a shape of its own to keep.
            (_, Some(masked)) => {
                if let Some(mut input) = item.get::<Value>(member) {
                    shorten(&mut input, &read(masked).text("masked"));
                    item.set(member, &input);
                }
            }
        }
        if !kind.is_built_in() {
            mend_name(&mut item, MAX_ID_BYTES);
        }
        self.remove_unusable_id(&mut item, if kind == CallKind::Function { "fc" } else { "" });
        self.follow(item.or_unedited(json));
    }

    /// Writes something that the model produced, after the reasoning that led to it.
    fn follow(&mut self, item: Json) {
        self.items.append(&mut self.held);
        self.items.push(item);
    }

    fn remove_unusable_id(&self, item: &mut Object, prefix: &str) {
        if item.raw("id").is_some() && (self.is_unlinked() || !is_item_id(&item.text("id"), prefix))
        {
            item.remove("id");
        }
    }
}

impl<'a> Writer<'a> for Responses {
    const FORMAT: Format = Format::OpenaiResponses;
    const IDS: IdRules = IdRules { max_bytes: MAX_ID_BYTES, plain: false };
    const FLAT: bool = true;

    fn recorded(&mut self, message: &Recorded, name_call: &mut NameCall) {
        let json = &message.json;
        let mut item = read(json);
        if let Some(kind) = CallKind::of_call(&item) {
            return self.recorded_call(kind, json, name_call);
        }
        let r#type = item.text("type");
        match r#type.as_ref() {
            "reasoning" => return self.hold(Some(json).filter(|_| message.takes_reasoning)),
            // A reference is nothing but its id.
            "" if item.raw("role").is_none() => {}
            "message" | "" => self.remove_unusable_id(&mut item, "msg"),
            // A hosted tool's call needs its id, which is refused without its reasoning.
            "web_search_call" if self.lost_reasoning => return,
            other if other == "compaction" || other.ends_with("_output") => self.drop_reasoning(),
            _ => {}
        }
        self.follow(item.or_unedited(json));
    }

    fn user(&mut self, content: Vec<Content>) {
        let content = parts(&content);
        self.items.push(Json::of(&Item::Message { role: "user", content, phase: None }));
    }

    fn system(&mut self, role: &str, text: String) {
        let content = Body::Parts(vec![Part::InputText { text: &text }]);
        self.items.push(Json::of(&Item::Message { role, content, phase: None }));
    }

    fn text(&mut self, text: &str, phase: Option<MessagePhase>) {
        let phase = phase.filter(|phase| *phase != MessagePhase::PartialAnswer);
        let content = Body::Text(text.into());
        self.follow(Json::of(&Item::Message { role: "assistant", content, phase }));
    }

    fn call(&mut self, call_id: &str, call: Call) {
        let (name, arguments) = (call.name.as_str(), call.arguments.as_str());
        self.follow(Json::of(&Item::FunctionCall { call_id, name, arguments }));
    }

    fn results(&mut self, answers: Vec<Answer>, _: Option<&Step>) {
        self.drop_reasoning();
        self.items.extend(answers.iter().map(|a| recorded_output(a).unwrap_or_else(|| output(a))));
    }

    fn reasoning(&mut self, block: Option<&Json>) {
        self.hold(block);
    }

    fn drop_reasoning(&mut self) {
        self.lost_reasoning = false;
        self.held.clear();
    }

    fn compaction(&mut self, block: &Json) -> bool {
        let is_item = read(block).raw("type").is_some();
        self.items.extend(is_item.then(|| block.clone()));
        is_item
    }

    fn is_at_rest(&self) -> bool {
        self.held.is_empty() && !self.lost_reasoning
    }

    fn finish(self, into: &mut Rendered) {
        into.items = self.items;
    }
}

fn is_item_id(id: &str, prefix: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len()) && id.starts_with(prefix) && is_plain(id)
}

fn shorten(input: &mut Value, note: &str) {
    match input {
        Value::String(text) if text.len() > SHORT_BYTES => note.clone_into(text),
        Value::Array(list) => list.iter_mut().for_each(|inner| shorten(inner, note)),
        Value::Object(members) => members.values_mut().for_each(|inner| shorten(inner, note)),
        _ => {}
    }
}

fn recorded_output(answer: &Answer) -> Option<Json> {
    let json = answer.recorded(Format::OpenaiResponses)?;
    let mut item = read(&json);
    let kind = CallKind::of_output(&item).filter(|kind| *kind == answer.kind)?;
    item.correct(kind.link_in(&item), &answer.id);
    if kind == CallKind::Function {
        if !is_item_id(&item.text("id"), "fc") {
            item.remove("id");
        }
        // Only a patch's output may say that it failed.
        if item.text("status") == "failed" {
            item.remove("status");
        }
    }
    Some(item.or_unedited(&json))
}

/// The output that the kind of call asks for, made from its item.
fn output(answer: &Answer) -> Json {
    let neutral::Output { content, is_error } = answer.output();
    let text = neutral::only_text(&content);
    let item = Object::of_type(answer.kind.output_type()).with("call_id", &answer.id);
    Json::of(&match answer.kind {
        CallKind::Function | CallKind::Custom => {
            item.with("output", &text.map_or_else(|| parts(&content), Body::Text))
        }
        CallKind::Shell => {
            let outcome = json!({"type": "exit", "exit_code": u8::from(is_error)});
            item.with(
                "output",
                &[json!({"stdout": text.unwrap_or_default(), "stderr": "", "outcome": outcome})],
            )
        }
        CallKind::LocalShell => {
            item.with("id", &answer.id).with("output", &text.unwrap_or_default())
        }
        CallKind::ApplyPatch => item
            .with("status", if is_error { "failed" } else { "completed" })
            .with_some("output", text),
        CallKind::Computer => {
            let image = content.iter().find_map(|part| match part {
                Content::Image { url, .. } => Some(url.as_ref()),
                _ => None,
            });
            item.with("output", &media::screenshot(image.unwrap_or(media::BLANK_IMAGE)))
        }
        CallKind::ToolSearch => item.with("execution", "client").with("tools", &[(); 0]),
    })
}

fn parts<'a>(content: &'a [Content]) -> Body<'a> {
    let part = |part: &'a Content| match part {
        Content::Text(text) => Part::InputText { text },
        Content::Image { url, detail } => {
            Part::InputImage { image_url: url, detail: detail.unwrap_or("auto") }
        }
        Content::Document { url, .. } if media::is_remote(url) => {
            Part::LinkedFile { file_url: url }
        }
        Content::Document { name, url } => Part::InputFile { filename: name, file_data: url },
    };
    Body::Parts(content.iter().map(part).collect())
}
