//! A view, put into the shape that an API accepts.
//!
//! A message that was recorded in that shape goes out as it came, unless the API would refuse it.
//! Everything else is converted from its typed items. [`walk`] decides the order, which is where
//! calls meet their results, and a [`Writer`] for each API decides the spelling.

mod anthropic;
mod chat;
mod ids;
mod items;
mod neutral;
mod outcomes;
mod responses;
mod walk;

use std::sync::LazyLock;

use memchr::memmem::Finder;

pub(crate) use self::ids::tool_name;
use self::{
    ids::IdRules,
    neutral::{Call, Content},
    outcomes::Outcomes,
    walk::{Answer, walk},
};
use super::object::Object;
use crate::model::{Depth, Format, ItemId, Json, MessagePhase, Step, View};

/// A context in one format.
#[derive(Debug, Clone, Default)]
pub(crate) struct Rendered {
    /// The view's instructions, and for Anthropic the system messages that the context began with.
    pub instructions: Option<String>,
    pub items: Vec<Json>,
    /// Calls that have no result, and so were given an error.
    pub pending_tool_calls: Vec<ItemId>,
}

/// Which signed or encrypted reasoning goes back to the API that issued it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Replay {
    /// All that is still valid.
    All,
    /// Only what an API that stores nothing can take back.
    SelfContained,
    /// None, as after the API has refused some.
    Nothing,
}

/// The context of `view` in `format`. Reasoning that a model other than `model` issued is left out.
pub(crate) fn render(format: Format, view: &View, model: Option<&str>) -> Rendered {
    render_with(format, view, model, Replay::All)
}

pub(super) fn render_with(
    format: Format,
    view: &View,
    model: Option<&str>,
    replay: Replay,
) -> Rendered {
    let outcomes = Outcomes::of(view);
    let audience = Audience { model, replay, valid_from: 0 };
    let mut rendered = Rendered {
        instructions: view.instructions.clone(),
        items: Vec::new(),
        pending_tool_calls: outcomes.pending(view),
    };
    match format {
        Format::Items => rendered.items = items::render(view, &outcomes),
        Format::OpenaiResponses => {
            walk(view, &outcomes, audience, responses::Responses::new(replay))
                .finish(&mut rendered);
        }
        Format::OpenaiChat => {
            walk(view, &outcomes, audience, chat::Chat::default()).finish(&mut rendered);
        }
        Format::Anthropic => {
            // A signature binds thinking to everything before it.
            let valid_from =
                view.compacted_at.max(view.preamble_at).max(outcomes.last_result_behind_reasoning);
            let audience = Audience { valid_from, ..audience };
            walk(view, &outcomes, audience, anthropic::Anthropic::default()).finish(&mut rendered);
        }
    }
    rendered
}

/// Who the context is for, as far as reasoning is concerned.
#[derive(Clone, Copy)]
struct Audience<'a> {
    model: Option<&'a str>,
    replay: Replay,
    valid_from: Depth,
}

impl Audience<'_> {
    fn takes_reasoning(&self, step: &Step, issuer: Option<&str>) -> bool {
        let same_model = self.model.zip(issuer).is_none_or(|(ours, theirs)| ours == theirs);
        same_model && self.replay != Replay::Nothing && step.depth >= self.valid_from
    }
}

/// A message that was recorded in the format being written.
struct Recorded<'a> {
    step: &'a Step,
    json: Json,
    takes_reasoning: bool,
}

/// Spells a conversation for one API. Calls arrive in an order that the API accepts.
trait Writer<'a> {
    const FORMAT: Format;
    const IDS: IdRules;
    /// Whether calls and results are items of their own, rather than parts of adjacent messages.
    const FLAT: bool = false;

    /// Writes a recorded message, less its results. `name_call` takes the id that each of its calls
    /// was recorded with and whether its input is free text, and gives the id to send.
    fn recorded(&mut self, message: &Recorded<'a>, name_call: &mut dyn FnMut(&str, bool) -> String);
    fn user(&mut self, content: Vec<Content<'a>>);
    fn system(&mut self, role: &'a str, text: String);
    fn text(&mut self, text: &'a str, phase: Option<MessagePhase>);
    fn call(&mut self, id: &str, call: Call);
    /// Answers calls, at the point where the walk has reached `step`.
    fn results(&mut self, answers: Vec<Answer<'a>>, step: Option<&Step>);
    /// Holds reasoning until something follows it. `None` is reasoning that cannot be sent.
    fn reasoning(&mut self, _block: Option<&'a Json>) {}
    /// Lets go of held reasoning, since nothing of its reply followed.
    fn drop_reasoning(&mut self) {}
    /// Writes a summary that this API encrypted, and says whether it could.
    fn compaction(&mut self, _block: &'a Json) -> bool {
        false
    }
    /// Ends the assistant message that `text` and `call` have been adding to.
    fn end_reply(&mut self) {}
    fn finish(self, into: &mut Rendered);
}

/// A recorded message less its cache marks: an API allows few, and callers place their own.
fn without_cache_marks(json: &Json) -> Json {
    static MARK: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"cache_control\""));
    if MARK.find(json.as_str().as_bytes()).is_none() {
        return json.clone();
    }
    let mut message = read(json);
    remove_cache_marks(&mut message, 3);
    message.or_unedited(json)
}

/// Looks only where marks belong, since a tool's input may use the same name.
fn remove_cache_marks(object: &mut Object, levels: u8) {
    object.remove("cache_control");
    let Some(levels) = levels.checked_sub(1) else { return };
    for name in ["content", "output", "tool_calls"] {
        let mut parts = object.parts(name);
        parts.iter_mut().for_each(|part| remove_cache_marks(part, levels));
        if parts.iter().any(Object::is_edited) {
            object.set(name, &parts);
        }
    }
}

/// Anything but an object reads as an empty one, which no writer sends.
fn read(json: &Json) -> Object<'_> {
    Object::parse(json.as_str()).unwrap_or_default()
}
