//! The order of a request: every call is answered before the conversation moves on.

use super::{
    Audience, Recorded, Writer,
    ids::CallIds,
    neutral::{self, Piece},
    outcomes::{Outcome, Outcomes, is_pending},
    without_cache_marks,
};
use crate::model::{Depth, Format, ItemBody, Json, Message, Part, Step, TurnId, View};

/// A call that has been written, and what is to answer it.
pub(super) struct Answer<'a> {
    /// The id that the call was sent with.
    pub id: String,
    /// Whether the call's input was free text rather than JSON.
    pub freeform: bool,
    pub outcome: Outcome<'a>,
}

impl Answer<'_> {
    /// The message that delivered the result, if it was recorded in `format`.
    pub fn recorded(&self, format: Format) -> Option<Json> {
        let Outcome { step, part, .. } = self.outcome;
        let delivered = matches!(step.parts.get(part), Some(Part::Finish { .. }));
        let message = recorded_in(format, step).filter(|_| delivered)?;
        Some(without_cache_marks(&message.json))
    }

    /// Where the result is in the view. A missing one comes last.
    fn place(&self) -> (Depth, usize) {
        let Outcome { item, step, part } = self.outcome;
        if is_pending(item) { (Depth::MAX, 0) } else { (step.depth, part) }
    }
}

/// Feeds the view to `writer`.
pub(super) fn walk<'a, W: Writer<'a>>(
    view: &'a View,
    outcomes: &Outcomes<'a>,
    audience: Audience,
    writer: W,
) -> W {
    let mut walk = Walk {
        outcomes,
        audience,
        writer,
        ids: CallIds::default(),
        open: Vec::new(),
        turn: None,
        reply: None,
    };
    view.steps.iter().for_each(|step| walk.step(step));
    walk.answer_all(None);
    walk.writer
}

struct Walk<'a, 'b, W> {
    outcomes: &'b Outcomes<'a>,
    audience: Audience<'b>,
    writer: W,
    ids: CallIds,
    /// Calls that have been written and not yet answered.
    open: Vec<Answer<'a>>,
    turn: Option<&'a TurnId>,
    /// The last step that added to the assistant message being converted, if there is one.
    reply: Option<Depth>,
}

impl<'a, W: Writer<'a>> Walk<'a, '_, W> {
    fn step(&mut self, step: &'a Step) {
        if step.turn_id.as_ref() != self.turn {
            self.leave_model(Some(step));
            self.turn = step.turn_id.as_ref();
        }
        self.answer_due(step);
        let recorded = recorded_in(W::FORMAT, step);
        let mut own = Vec::new();
        for (index, part) in step.parts.iter().enumerate() {
            let Some(outcome) = self.outcomes.at(step, index) else { continue };
            if recorded.is_some() && !is_result(part) {
                own.push(outcome);
            } else {
                self.convert(step, part, outcome);
            }
        }
        if let Some(message) = recorded.filter(|_| !own.is_empty()) {
            self.recorded(step, message, &own);
        }
        self.answer_due(step);
    }

    fn recorded(&mut self, step: &'a Step, message: &'a Message, items: &[Outcome<'a>]) {
        let from_user = |outcome: &Outcome| {
            matches!(outcome.item.body(), ItemBody::UserMessage(_) | ItemBody::HookPrompt(_))
        };
        let mut calls = items.iter().filter(|outcome| outcome.item.body().is_call()).peekable();
        if items.iter().any(from_user) {
            self.leave_model(Some(step));
        } else if !W::FLAT || (calls.peek().is_none() && !self.awaits_result()) {
            self.answer_all(Some(step));
        }
        let takes_reasoning = self.audience.takes_reasoning(step, message.model.as_deref());
        let recorded = Recorded { step, json: without_cache_marks(&message.json), takes_reasoning };
        self.writer.recorded(&recorded, &mut |id, freeform| {
            let id = self.ids.recorded(id, W::IDS);
            let answer = |&outcome| Answer { id: id.clone(), freeform, outcome };
            self.open.extend(calls.next().map(answer));
            id
        });
    }

    fn convert(&mut self, step: &'a Step, part: &Part, outcome: Outcome<'a>) {
        match neutral::piece(outcome.item) {
            Piece::Nothing => {}
            Piece::User(content) => {
                self.leave_model(Some(step));
                self.writer.user(content);
            }
            Piece::System { role, text } => {
                self.leave_model(Some(step));
                self.writer.system(role, text);
            }
            Piece::Summary { text, opaque } => {
                self.leave_model(Some(step));
                let own = opaque.filter(|opaque| opaque.format == W::FORMAT);
                if !own.is_some_and(|opaque| self.writer.compaction(&opaque.data))
                    && let Some(text) = text
                {
                    self.writer.user(vec![neutral::text(text)]);
                }
            }
            Piece::Text(text, phase) => {
                self.enter_reply(step, false);
                self.writer.text(text, phase);
            }
            Piece::Reasoning(opaque) => {
                let sendable = opaque.filter(|opaque| {
                    opaque.format == W::FORMAT
                        && self.audience.takes_reasoning(step, opaque.model.as_deref())
                });
                if sendable.is_some() {
                    self.enter_reply(step, false);
                }
                self.writer.reasoning(sendable.map(|opaque| &opaque.data));
            }
            Piece::Call(call) => {
                self.enter_reply(step, part.item().is_in_progress());
                let id = self.ids.converted(outcome.item.id().as_str());
                self.writer.call(&id, call);
                self.open.push(Answer { id, freeform: false, outcome });
            }
        }
    }

    /// Starts an assistant message, unless what comes belongs to the reply being converted.
    /// Joining rewrites a message that an earlier context may have had, so it is done only within
    /// one recorded message, or while calls are open and that context had to change anyway.
    fn enter_reply(&mut self, step: &Step, is_new_call: bool) {
        let is_parallel = is_new_call && !self.open.is_empty();
        let continues = is_parallel || self.reply == Some(step.depth) || self.awaits_result();
        if !(continues && (W::FLAT || self.reply.is_some())) {
            self.answer_all(Some(step));
        }
        self.reply = Some(step.depth);
    }

    fn awaits_result(&self) -> bool {
        self.open.iter().any(|answer| !is_pending(answer.outcome.item))
    }

    fn leave_model(&mut self, step: Option<&Step>) {
        self.answer_all(step);
        self.writer.drop_reasoning();
    }

    /// Writes the results that the walk has reached. Where results share a message, it takes all.
    fn answer_due(&mut self, step: &Step) {
        let is_due = |answer: &Answer| answer.place().0 <= step.depth;
        if !self.open.iter().any(is_due) {
            return;
        }
        if W::FLAT {
            let due = self.open.extract_if(.., |answer| is_due(answer)).collect();
            self.writer.results(due, Some(step));
        } else {
            self.answer_all(Some(step));
        }
    }

    /// Ends the reply and answers its calls: a late result moves up, and a missing one is an error.
    fn answer_all(&mut self, step: Option<&Step>) {
        self.reply = None;
        self.writer.end_reply();
        if !self.open.is_empty() {
            self.open.sort_by_key(Answer::place);
            self.writer.results(std::mem::take(&mut self.open), step);
        }
    }
}

fn recorded_in(format: Format, step: &Step) -> Option<&Message> {
    step.original.as_ref().filter(|message| message.format == format)
}

/// Whether a part of a recorded message came from a result, with or without a call.
pub(super) fn is_result(part: &Part) -> bool {
    match part {
        Part::Finish { .. } => true,
        Part::Begin(item) => matches!(item.body(), ItemBody::FunctionCallOutput(_)),
    }
}
