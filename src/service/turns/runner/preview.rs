//! A reply as subscribers see it while it streams.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    model::{AgentMessage, ItemBody, ItemId, Projected, Reasoning, ThreadItem, now_ms},
    protocol::{
        AgentMessageDeltaNotification, ErrorNotification, ItemStartedNotification,
        ReasoningSummaryPartAddedNotification, ReasoningSummaryTextDeltaNotification,
        ReasoningTextDeltaNotification,
    },
    provider::{Channel, Delta, Progress},
    service::{connections::Notice, history::Incoming, turns::running::RunningTurn},
};

pub(super) struct Preview<'a> {
    turn: &'a RunningTurn,
    messages: Started,
    reasonings: Started,
    /// The parts of summaries that have been announced, by reasoning item.
    summary_parts: BTreeSet<(usize, u32)>,
}

/// The items of one type that have been announced.
#[derive(Default)]
struct Started {
    ids: BTreeMap<usize, ItemId>,
    named: usize,
}

impl<'a> Preview<'a> {
    pub fn new(turn: &'a RunningTurn) -> Self {
        let (messages, reasonings, summary_parts) = Default::default();
        Self { turn, messages, reasonings, summary_parts }
    }

    pub fn show(&mut self, progress: Progress) {
        let (thread, turn_id) = (&self.turn.thread, self.turn.id.clone());
        match progress {
            Progress::Delta(delta) => self.delta(delta),
            Progress::Retry(cause) => {
                let (thread_id, error) = (thread.id(), cause.into());
                let notice = ErrorNotification { thread_id, turn_id, error, will_retry: true };
                thread.send(&Notice::new(&notice));
                self.withdraw();
            }
        }
    }

    /// Gives a message's items the ids that they were streamed under. Messages come in order.
    pub fn name_items(&mut self, message: &mut Incoming) {
        let Incoming::Provider { projected, .. } = message else { return };
        for projected in projected {
            let Projected::Item { id, body } = projected else { continue };
            let started = match **body {
                ItemBody::AgentMessage(_) => &mut self.messages,
                ItemBody::Reasoning(_) => &mut self.reasonings,
                _ => continue,
            };
            *id = started.ids.get(&started.named).cloned();
            started.named += 1;
        }
    }

    fn delta(&mut self, Delta { channel, item, text }: Delta) {
        let item_id = self.start(channel, item);
        let (thread, delta) = (&self.turn.thread, text.to_owned());
        let (thread_id, turn_id) = (thread.id(), self.turn.id.clone());
        match channel {
            Channel::Text => {
                thread.stream(&AgentMessageDeltaNotification {
                    thread_id,
                    turn_id,
                    item_id,
                    delta,
                });
            }
            Channel::Thinking(content_index) => thread.stream(&ReasoningTextDeltaNotification {
                thread_id,
                turn_id,
                item_id,
                delta,
                content_index,
            }),
            Channel::Summary(summary_index) => {
                if self.summary_parts.insert((item, summary_index)) {
                    thread.stream(&ReasoningSummaryPartAddedNotification {
                        thread_id,
                        turn_id: turn_id.clone(),
                        item_id: item_id.clone(),
                        summary_index,
                    });
                }
                thread.stream(&ReasoningSummaryTextDeltaNotification {
                    thread_id,
                    turn_id,
                    item_id,
                    delta,
                    summary_index,
                });
            }
        }
    }

    /// The item's id. Its first delta announces it.
    fn start(&mut self, channel: Channel, item: usize) -> ItemId {
        let (started, body): (_, ItemBody) = match channel {
            Channel::Text => (&mut self.messages, AgentMessage::default().into()),
            _ => (&mut self.reasonings, Reasoning::default().into()),
        };
        let announce = || {
            let id = ItemId::generate();
            self.turn.thread.stream(&ItemStartedNotification {
                thread_id: self.turn.thread.id(),
                turn_id: self.turn.id.clone(),
                item: ThreadItem::new(id.clone(), body),
                started_at_ms: now_ms(),
                seq: None,
            });
            id
        };
        started.ids.entry(item).or_insert_with(announce).clone()
    }

    /// Keeps whoever joins later from being sent items that will never complete.
    fn withdraw(&mut self) {
        self.summary_parts.clear();
        for started in [&mut self.messages, &mut self.reasonings] {
            std::mem::take(started)
                .ids
                .values()
                .for_each(|id| self.turn.thread.forget_streamed(id));
        }
    }
}

impl Drop for Preview<'_> {
    fn drop(&mut self) {
        self.withdraw();
    }
}
