//! From a thread's change log to its notifications. Live delivery and catching up share this, so
//! they cannot differ.

use crate::{
    model::{ItemId, Part, Seq, ThreadStatus, TurnItemsView, TurnStatus},
    protocol::*,
    service::{
        connections::Notice,
        history::{History, ThreadSnapshot, Usage, describe},
    },
    store::{Change, Entry, EntryKind, ItemRole, LaneId, StoreError},
};

/// One thing to tell.
pub(crate) enum Event {
    /// For the thread's subscribers.
    Local(Notice),
    /// For every connection.
    Global(Notice),
    /// A turn starts or ends. The thread's status is told first.
    Turn(ThreadStatus, Vec<Notice>),
    /// An item was stored. `started` is its start with no `seq`, for those who have not had one.
    Item { id: ItemId, started: Option<Notice>, stored: Notice, open: bool },
}

impl Event {
    /// The notifications, for a subscriber who missed them.
    pub fn notices(&self) -> Vec<&Notice> {
        match self {
            Self::Local(notice) | Self::Global(notice) => vec![notice],
            Self::Turn(_, notices) => notices.iter().collect(),
            Self::Item { started: Some(started), stored, open: false, .. } => vec![started, stored],
            Self::Item { stored, .. } => vec![stored],
        }
    }
}

/// Tells the changes of one thread.
pub(crate) struct Reporter<'a> {
    pub snapshot: &'a ThreadSnapshot,
    pub status: ThreadStatus,
    pub ephemeral: bool,
    /// The entry last read and its parts, since a message may make several changes.
    pub last: Option<(History, Entry, Vec<Part>)>,
}

impl Reporter<'_> {
    pub async fn report(&mut self, seq: Seq, change: &Change) -> Result<Event> {
        let (thread_id, record) = (self.snapshot.id(), &self.snapshot.record);
        Ok(match change {
            &Change::Added { lane, depth, part } => {
                let position = LaneId { thread: thread_id, number: lane }.at(depth);
                let (history, entry, parts) = match self.last.take() {
                    Some(last) if last.0.head() == position => last,
                    _ => {
                        let ancestry = self.snapshot.history.ancestry.at(position);
                        let entry = ancestry.entry(depth).await?;
                        let history = History { ancestry, marks: entry.marks };
                        let has_parts = !entry.is_injected() && !entry.items().is_empty();
                        let parts =
                            if has_parts { history.parts(&entry).await? } else { Vec::new() };
                        (history, entry, parts)
                    }
                };
                let event =
                    Added { snapshot: self.snapshot, history: &history, entry: &entry, seq }
                        .event(parts.get(part as usize), part)
                        .await?;
                self.last = Some((history, entry, parts));
                event
            }
            Change::Renamed => global(&ThreadNameUpdatedNotification {
                thread_id,
                thread_name: record.info.name.clone(),
                seq,
            }),
            Change::MetadataUpdated => {
                let thread = describe(record, self.status.clone(), self.ephemeral);
                let updated = ThreadMetadataUpdatedNotification { thread_id, thread, seq };
                local(&updated.owned_by(record.info.owner.as_deref()))
            }
            Change::Archived => global(&ThreadArchivedNotification { thread_id, seq }),
            Change::Unarchived => global(&ThreadUnarchivedNotification { thread_id, seq }),
            Change::Reverted => global(&ThreadRevertedNotification { thread_id, seq }),
            Change::CheckedOut => global(&ThreadCheckedOutNotification { thread_id, seq }),
            Change::TextRedacted { .. } => global(&ThreadRedactedNotification { thread_id, seq }),
            Change::Redacted { turn, item, .. } => local(&ItemRedactedNotification {
                thread_id,
                turn_id: turn.clone(),
                item_id: item.clone(),
                seq,
            }),
        })
    }
}

/// An entry, with the history that ends at it.
struct Added<'a> {
    snapshot: &'a ThreadSnapshot,
    history: &'a History,
    entry: &'a Entry,
    seq: Seq,
}

impl Added<'_> {
    async fn event(&self, part: Option<&Part>, index: u32) -> Result<Event> {
        let Self { history, entry, seq, .. } = *self;
        let thread_id = self.snapshot.id();
        Ok(match &entry.kind {
            EntryKind::Settings { .. } => {
                let thread_settings = ThreadSettings::from(&history.settings_in(entry).await?);
                local(&ThreadSettingsUpdatedNotification { thread_id, thread_settings, seq })
            }
            EntryKind::Goal { .. } => match entry.body.parse()? {
                Some(goal) => {
                    local(&ThreadGoalUpdatedNotification { thread_id, turn_id: None, goal, seq })
                }
                None => local(&ThreadGoalClearedNotification { thread_id, seq }),
            },
            EntryKind::TurnOpened { .. }
            | EntryKind::TurnContinued
            | EntryKind::TurnClosed { .. } => self.turn().await?,
            EntryKind::Message(head) if head.injected => {
                local(&ThreadItemsInjectedNotification { thread_id, seq })
            }
            EntryKind::Message(_) | EntryKind::Compaction { .. } => {
                self.item(
                    part.ok_or_else(|| {
                        StoreError::damaged("a change names a part that its entry lacks")
                    })?,
                    index,
                )
                .await?
            }
            EntryKind::Annotation { begun, id, pinned, .. } => {
                let turn_id =
                    history.turn_id(history.ancestry.entry(*begun).await?.marks.turn).await?;
                let (item_id, label) = (id.clone(), entry.body.parse()?);
                local(&ItemAnnotatedNotification {
                    thread_id,
                    turn_id,
                    item_id,
                    pinned: *pinned,
                    label,
                    seq,
                })
            }
            EntryKind::Usage { .. } => {
                let usage = usage_notice(self.snapshot, history, Some(seq)).await?;
                Event::Local(
                    usage.ok_or_else(|| StoreError::damaged("a report of usage is not marked"))?,
                )
            }
        })
    }

    async fn turn(&self) -> Result<Event> {
        let (thread_id, seq) = (self.snapshot.id(), self.seq);
        let span = self
            .history
            .last_span()
            .ok_or_else(|| StoreError::damaged("a turn ends that never began"))?;
        let mut turn = self.history.turn(&span, TurnItemsView::NotLoaded, false).await?;
        if turn.status == TurnStatus::InProgress {
            let started = Notice::new(&TurnStartedNotification { thread_id, turn, seq });
            return Ok(Event::Turn(
                ThreadStatus::Active { active_flags: Vec::new() },
                vec![started],
            ));
        }
        if turn.status == TurnStatus::Completed
            && let Some(answer) =
                self.history.edge_message(&span, &turn.id, ItemRole::AgentMessage).await?
        {
            (turn.items, turn.items_view) = (vec![answer], TurnItemsView::Summary);
        }
        let failed = turn.status == TurnStatus::Failed;
        let error = turn.error.clone().filter(|_| failed);
        let error = error.map(|error| {
            Notice::new(&ErrorNotification {
                thread_id,
                turn_id: turn.id.clone(),
                error,
                will_retry: false,
            })
        });
        let notices = error.into_iter().chain([Notice::new(&TurnCompletedNotification {
            thread_id,
            turn,
            seq,
        })]);
        Ok(Event::Turn(
            if failed { ThreadStatus::SystemError } else { ThreadStatus::Idle },
            notices.collect(),
        ))
    }

    async fn item(&self, part: &Part, index: u32) -> Result<Event> {
        let (thread_id, at_ms, item) = (self.snapshot.id(), self.entry.at_ms, part.item());
        let finishes = self.entry.items().get(index as usize).and_then(|item| item.finishes);
        let turn_id = self
            .history
            .turn_id(finishes.map_or(self.entry.marks.turn, |origin| origin.turn))
            .await?;
        let restrict =
            |notice: Notice| if item.body().is_extended() { notice.extended() } else { notice };
        let start = |seq| {
            let (turn_id, item) = (turn_id.clone(), item.clone());
            restrict(Notice::new(&ItemStartedNotification {
                thread_id,
                turn_id,
                item,
                started_at_ms: at_ms,
                seq,
            }))
        };
        let open = item.is_in_progress();
        let stored = if open {
            start(Some(self.seq))
        } else {
            let (turn_id, item) = (turn_id.clone(), item.clone());
            restrict(Notice::new(&ItemCompletedNotification {
                thread_id,
                turn_id,
                item,
                completed_at_ms: at_ms,
                seq: self.seq,
            }))
        };
        let started = (open || finishes.is_none()).then(|| start(None));
        Ok(Event::Item { id: item.id().clone(), started, stored, open })
    }
}

/// The latest usage, for a client that has just joined.
pub(crate) async fn latest_usage(snapshot: &ThreadSnapshot) -> Result<Option<Notice>> {
    usage_notice(snapshot, &snapshot.history, None).await
}

async fn usage_notice(
    snapshot: &ThreadSnapshot,
    history: &History,
    seq: Option<Seq>,
) -> Result<Option<Notice>> {
    let Some(Usage { opened, last, total, .. }) = history.usage().await? else { return Ok(None) };
    let model_context_window =
        snapshot.settings.compaction.as_ref().and_then(|policy| policy.context_window);
    let (turn_id, token_usage) =
        (history.turn_id(opened).await?, ThreadTokenUsage { total, last, model_context_window });
    Ok(Some(Notice::new(&ThreadTokenUsageUpdatedNotification {
        thread_id: snapshot.id(),
        turn_id,
        token_usage,
        seq,
    })))
}

fn local(notification: &impl Notification) -> Event {
    Event::Local(Notice::new(notification))
}

fn global(notification: &impl Notification) -> Event {
    Event::Global(Notice::new(notification))
}
