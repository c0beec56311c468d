//! Streamed progress. It is relayed and never stored, and is remembered only for those who join
//! while the item is unfinished.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;

use super::LoadedThread;
use crate::{
    model::{ItemId, ItemInput, Json, JsonObject, ThreadId, ThreadItem, TurnId, now_ms},
    protocol::{ItemStartedNotification, Notification, Result},
    service::{
        connections::{Notice, PeerId},
        error::conflict,
    },
};

/// What a turn may have remembered at once. Past this, progress is still relayed.
const REMEMBERED_BYTES: usize = 16 << 20;

#[derive(Default)]
pub(super) struct Stream {
    /// By item. Progress of the turn as a whole is under None.
    items: IndexMap<Option<ItemId>, Partial>,
    bytes: usize,
}

#[derive(Default)]
struct Partial {
    started: Option<Notice>,
    /// By method and index: the latest params, and every `delta` so far.
    progress: IndexMap<(&'static str, u32), (Json, Option<String>)>,
    bytes: usize,
}

/// The members of a relayed notification that say where it belongs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progress {
    pub thread_id: ThreadId,
    turn_id: TurnId,
    item_id: Option<ItemId>,
    delta: Option<String>,
    #[serde(alias = "contentIndex")]
    summary_index: Option<u32>,
    item: Option<Json>,
    started_at_ms: Option<i64>,
}

impl Stream {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Notes that an item was stored: in progress if `started` is given, and otherwise finished.
    /// Returns whether its start had been sent.
    pub fn stored(&mut self, id: &ItemId, started: Option<&Notice>) -> bool {
        let earlier = self.items.shift_remove(&Some(id.clone()));
        self.bytes -= earlier.as_ref().map_or(0, |partial| partial.bytes);
        if let Some(started) = started {
            self.start(id.clone(), started.clone());
        }
        earlier.is_some_and(|partial| partial.started.is_some())
    }

    fn start(&mut self, id: ItemId, notice: Notice) {
        if let Some(partial) = self.room_for(Some(id), notice.size()) {
            partial.started = Some(notice);
            partial.progress.clear();
        }
    }

    fn advance(&mut self, method: &'static str, progress: Progress, params: Json) {
        let bytes = progress.delta.as_ref().map_or(params.as_str().len(), String::len);
        let Some(partial) = self.room_for(progress.item_id, bytes) else { return };
        let (latest, text) =
            partial.progress.entry((method, progress.summary_index.unwrap_or(0))).or_default();
        *latest = params;
        if let Some(delta) = progress.delta {
            text.get_or_insert_default().push_str(&delta);
        }
    }

    fn room_for(&mut self, item: Option<ItemId>, bytes: usize) -> Option<&mut Partial> {
        let bytes = bytes.max(1);
        if self.bytes + bytes > REMEMBERED_BYTES {
            return None;
        }
        self.bytes += bytes;
        let partial = self.items.entry(item).or_default();
        partial.bytes += bytes;
        Some(partial)
    }

    /// Each unfinished item's start, then its deltas joined into one.
    pub fn so_far(&self) -> impl Iterator<Item = Notice> {
        self.items.values().flat_map(|partial| {
            let progress = partial.progress.iter().map(|((method, _), (params, text))| {
                let mut params: JsonObject = params.parse().unwrap_or_default();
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

    /// Forgets the progress of an item that will never be stored.
    pub fn forget_streamed(&self, id: &ItemId) {
        if let Some(turn) = &mut self.state.lock().turn {
            turn.stream.stored(id, None);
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
        let settings = state.snapshot.as_ref().map(|snapshot| Arc::clone(&snapshot.settings));
        let turn = state.turn.as_mut().filter(|turn| {
            turn.id == progress.turn_id && from.is_none_or(|peer| turn.admits(peer))
        });
        let turn = turn.ok_or_else(|| {
            conflict(format!("turn {} is not open, or has another owner", progress.turn_id))
        })?;
        let notice =
            match progress.item.clone().filter(|_| method == ItemStartedNotification::METHOD) {
                Some(item) => {
                    let (item, _) = ItemInput(item)
                        .complete(settings.as_ref().map_or("", |settings| &settings.cwd))?;
                    let notice = started(&progress, item.clone());
                    turn.stream.start(item.id().clone(), notice.clone());
                    notice
                }
                None => {
                    let notice = Notice::named(method, &params);
                    turn.stream.advance(method, progress, params);
                    notice
                }
            };
        state.send(&notice);
        Ok(())
    }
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
