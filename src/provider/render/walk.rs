//! The order of a request: every call is answered before the conversation moves on.

use super::{
    Audience, CallKind, Ledger, Recorded, Writer, media,
    neutral::{self, Output, Piece},
    outcomes::{Outcome, Outcomes, is_pending},
    recorded::Named,
};
use crate::model::{Depth, Format, ItemBody, Json, Part, Step, ThreadItem, TurnId, View};

/// A call that has been written, and what is to answer it.
pub(super) struct Answer<'a> {
    /// The id that the call was sent with.
    pub id: String,
    pub kind: CallKind,
    pub outcome: Outcome<'a>,
    pub audience: Audience<'a>,
}

impl<'a> Answer<'a> {
    /// The message that delivered the result, if it was recorded in `format`. Some servers refuse a
    /// blank result, so that is written anew.
    pub fn recorded(&self, format: Format) -> Option<Json> {
        let Outcome { item, step, part } = self.outcome;
        let delivered = matches!(step.parts.get(part), Some(Part::Finish { .. }));
        if !delivered || (!self.kind.is_built_in() && neutral::is_blank(item)) {
            return None;
        }
        Recorded::of(step, format, self.audience).map(|message| message.json)
    }

    /// The result, in no API's spelling.
    pub fn output(&self) -> Output<'a> {
        let Outcome { item, step, part } = self.outcome;
        let Output { content, is_error } = neutral::output(item);
        let has_room = step.depth >= self.audience.media_from;
        Output { content: media::with_files(content, step, part, has_room), is_error }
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
    audience: Audience<'a>,
    ledger: &mut Ledger,
    writer: W,
) -> W {
    let mut walk =
        Walk { outcomes, audience, ledger, writer, open: Vec::new(), turn: None, reply: None };
    for step in &view.steps {
        walk.step(step);
        walk.account_for(step);
    }
    walk.answer_all(None);
    walk.writer
}

struct Walk<'a, 'b, W> {
    outcomes: &'b Outcomes<'a>,
    audience: Audience<'a>,
    ledger: &'b mut Ledger,
    writer: W,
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
        let says_more = !step.parts.iter().all(is_result);
        let recorded = says_more.then(|| Recorded::of(step, W::FORMAT, self.audience)).flatten();
        let mut own = Vec::new();
        for (index, part) in step.parts.iter().enumerate() {
            let Some(outcome) = self.outcomes.at(step, index) else { continue };
            if recorded.is_some() && !is_result(part) {
                own.push((part.item(), outcome));
            } else {
                self.convert(step, part, outcome);
            }
        }
        if let Some(message) = recorded.filter(|_| !own.is_empty()) {
            self.recorded(&message, &own);
        }
        self.answer_due(step);
    }

    fn account_for(&mut self, step: &'a Step) {
        self.ledger.note_pending(step, self.outcomes);
        if step.depth >= self.audience.media_from {
            self.ledger.media = self.ledger.media + media::size(step);
        }
        if self.open.is_empty() {
            self.answer_all(None);
            if self.writer.is_at_rest() {
                self.ledger.mark(step.depth);
            }
        }
    }

    /// `items` are those of the message, each with its last state.
    fn recorded(&mut self, message: &Recorded<'a>, items: &[(&ThreadItem, Outcome<'a>)]) {
        let step = message.step;
        let from_user = |item: &ThreadItem| {
            matches!(item.body(), ItemBody::UserMessage(_) | ItemBody::HookPrompt(_))
        };
        let mut calls = items.iter().filter(|(item, _)| item.body().is_call()).peekable();
        if items.iter().any(|(item, _)| from_user(item)) {
            self.leave_model(Some(step));
        } else if !W::FLAT || (calls.peek().is_none() && !self.awaits_result()) {
            self.answer_all(Some(step));
        }
        self.writer.recorded(message, &mut |id, kind| {
            let rules = if message.takes_reasoning { W::IDS.keeping_signature(id) } else { W::IDS };
            let id = self.ledger.ids.recorded(id, rules);
            let Some(&(call, outcome)) = calls.next() else { return Named { id, arguments: None } };
            self.open.push(Answer { id: id.clone(), kind, outcome, audience: self.audience });
            Named { id, arguments: other_arguments(step, call, kind) }
        });
    }

    fn convert(&mut self, step: &'a Step, part: &Part, outcome: Outcome<'a>) {
        match neutral::piece(outcome.item) {
            Piece::Nothing => {}
            Piece::User(content) => {
                self.leave_model(Some(step));
                let has_room = step.depth >= self.audience.media_from;
                self.writer.user(media::with_files(content, outcome.step, outcome.part, has_room));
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
                let id = self.ledger.ids.converted(outcome.item.id().as_str());
                self.writer.call(&id, call);
                self.open.push(Answer {
                    id,
                    kind: CallKind::Function,
                    outcome,
                    audience: self.audience,
                });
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

/// The arguments to send for a recorded call, where its own will not do.
fn other_arguments(step: &Step, item: &ThreadItem, kind: CallKind) -> Option<Json> {
    let ItemBody::DynamicToolCall(call) = item.body() else { return None };
    let is_object = call.arguments.as_str().starts_with('{');
    let is_needed = if is_object { step.is_masked } else { kind == CallKind::Function };
    match is_needed.then(|| neutral::piece(item))? {
        Piece::Call(call) => Some(call.arguments),
        _ => None,
    }
}

/// Whether a part of a recorded message came from a result, with or without a call.
pub(super) fn is_result(part: &Part) -> bool {
    match part {
        Part::Finish { .. } => true,
        Part::Begin(item) => matches!(item.body(), ItemBody::FunctionCallOutput(_)),
    }
}
