//! A view, put into the shape that an API accepts.
//!
//! A message that was recorded in that shape goes out as it came, unless the API would refuse it.
//! Everything else is converted from its typed items. [`walk`] decides the order, which is where
//! calls meet their results, and a [`Writer`] for each API decides the spelling.

mod anthropic;
mod bookmarks;
mod chat;
mod ids;
mod items;
mod media;
mod neutral;
mod outcomes;
mod recorded;
mod responses;
mod translate;
mod walk;

pub(crate) use self::{bookmarks::Bookmarks, ids::tool_name, translate::translate};
use self::{
    bookmarks::Ledger,
    ids::IdRules,
    media::MediaCut,
    neutral::{Call, Content},
    outcomes::Outcomes,
    recorded::{NameCall, Recorded},
    walk::{Answer, walk},
};
use super::{call_kind::CallKind, object::Object};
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
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Replay {
    /// All that is still valid.
    All,
    /// Only what an API that stores nothing can take back.
    SelfContained,
    /// None, as after the API has refused some.
    Nothing,
}

fn render_whole(format: Format, view: &View, audience: Audience, ledger: &mut Ledger) -> Rendered {
    let outcomes = Outcomes::of(view);
    let media = if format == Format::Items { MediaCut::default() } else { MediaCut::of(view) };
    let rewritten_at = media.made_at.max(outcomes.rewritten_at(format));
    ledger.marks_from = rewritten_at.max(view.compacted_at + 1);
    let audience = Audience { valid_from: rewritten_at, media_from: media.from, ..audience };
    write(format, view, &outcomes, audience, ledger)
}

/// Writes `view`, which follows whatever `ledger` has counted.
fn write<'a>(
    format: Format,
    view: &'a View,
    outcomes: &Outcomes<'a>,
    mut audience: Audience<'a>,
    ledger: &mut Ledger,
) -> Rendered {
    // Anthropic's signature binds thinking to everything before it.
    audience.valid_from = match format {
        Format::Anthropic => audience.valid_from.max(view.compacted_at).max(view.preamble_at),
        _ => 0,
    };
    let mut rendered = Rendered { instructions: view.instructions.clone(), ..Rendered::default() };
    match format {
        Format::Items => rendered.items = items::render(view, outcomes, ledger),
        Format::OpenaiResponses => {
            let writer = responses::Responses::new(audience.replay);
            walk(view, outcomes, audience, ledger, writer).finish(&mut rendered);
        }
        Format::OpenaiChat => {
            walk(view, outcomes, audience, ledger, chat::Chat::default()).finish(&mut rendered);
        }
        Format::Anthropic => {
            let writer = anthropic::Anthropic::new(ledger.has_marks());
            walk(view, outcomes, audience, ledger, writer).finish(&mut rendered);
        }
    }
    Rendered { pending_tool_calls: ledger.pending.clone(), ..rendered }
}

/// Who the context is for, and what they can no longer be sent.
#[derive(Clone, Copy)]
struct Audience<'a> {
    model: Option<&'a str>,
    replay: Replay,
    /// Reasoning from before this depth is left out.
    valid_from: Depth,
    /// So are the images and documents from before this one.
    media_from: Depth,
}

impl<'a> Audience<'a> {
    fn new(model: Option<&'a str>, replay: Replay) -> Self {
        Self { model, replay, valid_from: 0, media_from: 0 }
    }

    fn takes_reasoning(&self, step: &Step, issuer: Option<&str>) -> bool {
        let same_model = self.model.zip(issuer).is_none_or(|(ours, theirs)| ours == theirs);
        same_model && self.replay != Replay::Nothing && step.depth >= self.valid_from
    }
}

/// Spells a conversation for one API. Calls arrive in an order that the API accepts.
trait Writer<'a> {
    const FORMAT: Format;
    const IDS: IdRules;
    /// Whether calls and results are items of their own, rather than parts of adjacent messages.
    const FLAT: bool = false;

    /// Writes a recorded message, less its results. Each of its calls goes through `name_call`.
    fn recorded(&mut self, message: &Recorded<'a>, name_call: &mut NameCall);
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
    /// Whether all so far is written, and has no bearing on how the rest will be.
    fn is_at_rest(&self) -> bool;
    fn finish(self, into: &mut Rendered);
}

/// Anything but an object reads as an empty one, which no writer sends.
fn read(json: &Json) -> Object<'_> {
    Object::parse(json.as_str()).unwrap_or_default()
}
