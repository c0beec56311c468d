//! Input items of the Responses API.

use serde::Serialize;

use super::{
    Answer, Call, Content, IdRules, Object, Recorded, Rendered, Replay, Writer, ids::is_plain,
    neutral, read,
};
use crate::model::{Format, Json, MessagePhase, Step};

const MAX_ID_BYTES: usize = 64;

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
    FunctionCallOutput {
        call_id: &'a str,
        output: Body<'a>,
    },
    CustomToolCallOutput {
        call_id: &'a str,
        output: Body<'a>,
    },
}

type Body<'a> = neutral::Body<'a, Part<'a>>;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    InputText { text: &'a str },
    InputImage { image_url: &'a str, detail: &'a str },
}

impl Responses {
    pub fn new(replay: Replay) -> Self {
        Self { replay, items: Vec::new(), held: Vec::new(), lost_reasoning: false }
    }

    fn hold(&mut self, reasoning: Option<&Json>) {
        let sendable = reasoning.and_then(|json| {
            let mut item = read(json);
            let self_contained = !item.is_blank("encrypted_content");
            let valid = item.text("type") == "reasoning" && is_item_id(&item.text("id"), "rs");
            if item.raw("summary").is_none() {
                item.set("summary", &[(); 0]);
            }
            (valid && (self_contained || self.replay == Replay::All))
                .then(|| item.or_unedited(json))
        });
        self.lost_reasoning = sendable.is_none();
        self.held.extend(sendable);
    }

    /// Writes something that the model produced, after the reasoning that led to it.
    fn follow(&mut self, item: Json) {
        self.items.append(&mut self.held);
        self.items.push(item);
    }

    fn remove_unusable_id(&self, item: &mut Object, prefix: &str) {
        let unlinked = self.lost_reasoning || self.replay == Replay::Nothing;
        if item.raw("id").is_some() && (unlinked || !is_item_id(&item.text("id"), prefix)) {
            item.remove("id");
        }
    }
}

impl<'a> Writer<'a> for Responses {
    const FORMAT: Format = Format::OpenaiResponses;
    const IDS: IdRules = IdRules { max_bytes: MAX_ID_BYTES, plain: false };
    const FLAT: bool = true;

    fn recorded(&mut self, message: &Recorded, name_call: &mut dyn FnMut(&str, bool) -> String) {
        let json = &message.json;
        let mut item = read(json);
        let r#type = item.text("type");
        match r#type.as_ref() {
            "reasoning" => return self.hold(Some(json).filter(|_| message.takes_reasoning)),
            "function_call" | "custom_tool_call" => {
                let freeform = r#type == "custom_tool_call";
                let id = name_call(&item.text("call_id"), freeform);
                if id != item.text("call_id") {
                    item.set("call_id", &id);
                }
                self.remove_unusable_id(&mut item, if freeform { "" } else { "fc" });
            }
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

    fn finish(self, into: &mut Rendered) {
        into.items = self.items;
    }
}

fn is_item_id(id: &str, prefix: &str) -> bool {
    (1..=MAX_ID_BYTES).contains(&id.len()) && id.starts_with(prefix) && is_plain(id)
}

fn recorded_output(answer: &Answer) -> Option<Json> {
    let json = answer.recorded(Format::OpenaiResponses)?;
    let mut item = read(&json);
    if item.text("call_id") != answer.id {
        item.set("call_id", &answer.id);
    }
    let is_freeform = item.text("type") == "custom_tool_call_output";
    (is_freeform == answer.freeform).then(|| item.or_unedited(&json))
}

fn output(answer: &Answer) -> Json {
    let content = neutral::output(answer.outcome.item).content;
    let output = neutral::only_text(&content).map_or_else(|| parts(&content), Body::Text);
    let call_id = answer.id.as_str();
    Json::of(&match answer.freeform {
        true => Item::CustomToolCallOutput { call_id, output },
        false => Item::FunctionCallOutput { call_id, output },
    })
}

fn parts<'a>(content: &'a [Content]) -> Body<'a> {
    let part = |part: &'a Content| match part {
        Content::Text(text) => Part::InputText { text },
        Content::Image { url, detail } => {
            Part::InputImage { image_url: url, detail: detail.unwrap_or("auto") }
        }
    };
    Body::Parts(content.iter().map(part).collect())
}
