//! Streamed progress. It is relayed and never stored, and is remembered only for those who join
//! while the item is unfinished.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;

use super::{LoadedThread, State};
use crate::{
    model::{ItemId, ItemInput, Json, JsonObject, ThreadId, ThreadItem, TurnId, now_ms},
    protocol::{
        AgentMessageDeltaNotification, Error, ItemStartedNotification, Notification, Result,
    },
    service::{
        connections::{Live, Notice, PeerId},
        error::conflict,
    },
};

/// What a turn may have remembered at once. Past this, progress is still relayed.
const REMEMBERED_BYTES: usize = 16 << 20;
/// What remembering any progress costs, however short it is.
const OVERHEAD_BYTES: usize = 256;

#[derive(Default)]
pub(super) struct Stream {
    /// By item. Progress of the turn as a whole is under None.
    items: IndexMap<Option<ItemId>, Partial>,
    bytes: usize,
}

#[derive(Default)]
struct Partial {
    started: Option<Notice>,
    /// By method and index.
    progress: IndexMap<(&'static str, u32), Latest>,
}

#[derive(Default)]
struct Latest {
    params: Json,
    /// Every `delta` so far.
    text: Option<String>,
}

impl Latest {
    fn bytes(&self) -> usize {
        OVERHEAD_BYTES + self.params.as_str().len() + self.text.as_ref().map_or(0, String::len)
    }
}

/// The members of a relayed notification that say where it belongs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progress {
    pub thread_id: ThreadId,
    pub(super) turn_id: TurnId,
    item_id: Option<ItemId>,
    delta: Option<String>,
    #[serde(alias = "contentIndex")]
    summary_index: Option<u32>,
    item: Option<Json>,
    started_at_ms: Option<i64>,
}

impl Progress {
    /// The item that it starts, or belongs to.
    pub(super) fn item_id(&self) -> Option<ItemId> {
        #[derive(Deserialize)]
        struct Named {
            id: ItemId,
        }
        let started = || self.item.as_ref()?.read().map(|Named { id }| id);
        self.item_id.clone().or_else(started)
    }
}

impl Stream {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Notes that an item is in progress if `started` is given, and otherwise that it is finished.
    /// Returns whether its start had been sent.
    pub fn restart(&mut self, id: &ItemId, started: Option<&Notice>) -> bool {
        let Partial { started: earlier, progress } =
            self.items.shift_remove(&Some(id.clone())).unwrap_or_default();
        self.bytes -= earlier.as_ref().map_or(0, Notice::size)
            + progress.values().map(Latest::bytes).sum::<usize>();
        if let Some(started) =
            started.filter(|started| self.bytes + started.size() <= REMEMBERED_BYTES)
        {
            self.bytes += started.size();
            self.items.entry(Some(id.clone())).or_default().started = Some(started.clone());
        }
        earlier.is_some()
    }

    /// Progress that finds no room takes what it follows with it, which would be stale or have a gap.
    fn advance(&mut self, method: &'static str, progress: Progress, params: Json) {
        let partial = self.items.entry(progress.item_id.clone()).or_default();
        let key = (method, progress.summary_index.unwrap_or(0));
        self.bytes -= partial.progress.get(&key).map_or(0, Latest::bytes);
        let latest = partial.progress.entry(key).or_default();
        latest.params = params;
        if let Some(delta) = progress.delta {
            latest.text.get_or_insert_default().push_str(&delta);
        }
        if self.bytes + latest.bytes() <= REMEMBERED_BYTES {
            self.bytes += latest.bytes();
            return;
        }
        partial.progress.shift_remove(&key);
        if partial.started.is_none() && partial.progress.is_empty() {
            self.items.shift_remove(&progress.item_id);
        }
    }

    /// Each unfinished item's start, then its deltas joined into one.
    pub fn so_far(&self) -> impl Iterator<Item = Notice> {
        self.items.values().flat_map(|partial| {
            let progress = partial.progress.iter().map(|((method, _), Latest { params, text })| {
                let mut params: JsonObject = params.read().unwrap_or_default();
                params.extend(text.iter().map(|text| ("delta".to_owned(), Json::of(text))));
                Notice::named(method, &params)
            });
            partial.started.iter().cloned().chain(progress)
        })
    }
}

impl LoadedThread {
    /// Relays progress from the task that runs the turn.
    pub fn stream<N: Notification>(&self, notification: &N) {
        let params = Json::of(notification);
        let relayed = params
            .parse()
            .map_err(Into::into)
            .and_then(|progress| self.relay(None, N::METHOD, progress, params.clone()));
        if let Err(error) = relayed {
            tracing::debug!(kind = ?error.kind, "progress came after its turn");
        }
    }

    /// The text so far of each agent message that is being streamed.
    pub fn streamed_messages(&self) -> Vec<(ItemId, String)> {
        let state = self.state.lock();
        let items = state.turn.iter().flat_map(|turn| &turn.stream.items);
        let said = items.filter_map(|(id, partial)| {
            let latest = partial.progress.get(&(AgentMessageDeltaNotification::METHOD, 0))?;
            id.clone().zip(latest.text.clone().filter(|text| !text.trim().is_empty()))
        });
        said.collect()
    }

    /// Forgets the progress of an item that will never be stored.
    pub fn forget_streamed(&self, id: &ItemId) {
        if let Some(turn) = &mut self.state.lock().turn {
            turn.stream.restart(id, None);
        }
    }

    /// Relays progress of the open turn to its subscribers, if `from` may write to it.
    pub fn relay(
        &self,
        from: Option<PeerId>,
        method: &'static str,
        progress: Progress,
        params: Json,
    ) -> Result<()> {
        let mut state = self.state.lock();
        if state.turn.as_ref().is_some_and(|turn| from.is_some_and(|peer| !turn.admits(peer))) {
            return Err(not_theirs(&progress.turn_id));
        }
        state.relay(method, progress, params.clone())?;
        self.signal(&state, || Live::Progress {
            method: method.to_owned(),
            params: params.clone(),
        });
        Ok(())
    }
}

impl State {
    /// Sends progress of the open turn to the subscribers, and remembers it for later ones.
    pub(super) fn relay(
        &mut self,
        method: &'static str,
        progress: Progress,
        params: Json,
    ) -> Result<()> {
        let settings = self.snapshot.as_ref().map(|snapshot| Arc::clone(&snapshot.settings));
        let turn = self.turn.as_mut().filter(|turn| turn.id == progress.turn_id);
        let turn = turn.ok_or_else(|| not_theirs(&progress.turn_id))?;
        let notice =
            match progress.item.clone().filter(|_| method == ItemStartedNotification::METHOD) {
                Some(item) => {
                    let (item, _) = ItemInput(item)
                        .complete(settings.as_ref().map_or("", |settings| &settings.cwd))?;
                    let notice = started(&progress, item.clone());
                    turn.stream.restart(item.id(), Some(&notice));
                    notice
                }
                None => {
                    let notice = Notice::named(method, &params);
                    turn.stream.advance(method, progress, params);
                    notice
                }
            };
        self.send(&notice);
        Ok(())
    }
}

fn not_theirs(turn: &TurnId) -> Error {
    conflict(format!("turn {turn} is not open, or has another owner"))
}

fn started(progress: &Progress, item: ThreadItem) -> Notice {
    let extended = item.body().is_extended();
    let notice = Notice::new(&ItemStartedNotification {
        thread_id: progress.thread_id,
        turn_id: progress.turn_id.clone(),
        item,
        started_at_ms: progress.started_at_ms.unwrap_or_else(now_ms),
        seq: None,
    });
    if extended { notice.extended() } else { notice }
}
