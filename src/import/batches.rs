//! Sends one thread's events in batches. The next is gathered while the last is being stored.

use std::mem;

use serde_json::json;
use tokio_util::task::AbortOnDropHandle;

use super::{
    cursor::{Cursor, fingerprint},
    ledger::KnownThread,
    pass::Pass,
    report::Status,
    seeded::{Likeness, Written},
};
use crate::{
    client::{self, Client},
    model::{ItemBody, ItemId, Json, Seq, ThreadId},
    protocol::{
        self, ErrorKind, Extended, Extensible, Seed, ThreadChange, ThreadEvent, ThreadHeader,
        ThreadImportParams, ThreadImportParamsExt, ThreadImportResponse,
    },
};

const BATCH_BYTES: usize = 1 << 20;
/// About what an event takes beside its item or message.
const EVENT_BYTES: usize = 100;

pub(super) struct Batches<'a> {
    pass: &'a Pass<'a>,
    pub external_id: String,
    pub header: ThreadHeader,
    /// For the next batch only.
    pub ext: ThreadImportParamsExt,
    pub thread_id: Option<ThreadId>,
    /// The cursor that the next batch follows.
    pub cursor: Option<String>,
    /// The thread's `seq` before the first batch.
    pub first_seq: Option<Seq>,
    /// The seed that the events follow, if the session was written from the thread.
    pub written: Option<Written>,
    /// What it was written from. Few readings need that.
    originals: Option<Vec<Likeness>>,
    events: Vec<ThreadEvent>,
    bytes: usize,
    in_flight: Option<AbortOnDropHandle<client::Result<Extended<ThreadImportResponse>>>>,
    status: Status,
}

impl<'a> Batches<'a> {
    pub fn begin(
        pass: &'a Pass<'a>,
        external_id: &str,
        header: &ThreadHeader,
        found: ThreadImportResponse,
        written: Option<Written>,
    ) -> Self {
        Self {
            pass,
            external_id: external_id.to_owned(),
            header: header.clone(),
            ext: ThreadImportParamsExt::default(),
            thread_id: found.thread_id,
            cursor: found.cursor,
            first_seq: found.seq,
            written,
            originals: None,
            events: Vec::new(),
            bytes: 0,
            in_flight: None,
            status: Status::Unchanged,
        }
    }

    pub fn push(&mut self, mut event: ThreadEvent) {
        if self.written.is_some() {
            self.name_originals(&mut event.change);
        }
        self.bytes += EVENT_BYTES
            + match &event.change {
                ThreadChange::Item(item)
                | ThreadChange::Injected(item)
                | ThreadChange::Compacted { item, .. } => item.json().as_str().len(),
                ThreadChange::Message { message, .. } => message.as_str().len(),
                ThreadChange::CommandUpdated { output, .. } => {
                    output.as_ref().map_or(0, String::len)
                }
                ThreadChange::Settings(settings) => Json::of(settings).as_str().len(),
                _ => 0,
            };
        self.events.push(event);
    }

    /// Where the change names an item of the seed, gives that the id which it has in the thread.
    fn name_originals(&mut self, change: &mut ThreadChange) {
        match change {
            ThreadChange::HeadMoved { item_id } => {
                *item_id = item_id.as_ref().and_then(|id| self.original_id(id));
            }
            ThreadChange::Annotated { item_id, .. } => {
                *item_id = self.original_id(item_id).unwrap_or_else(|| item_id.clone());
            }
            ThreadChange::Compacted { item, kept, .. } => {
                *kept = kept.iter().filter_map(|id| self.original_id(id)).collect();
                if let ItemBody::ContextCompaction(compaction) = item.body()
                    && let Some(first) = &compaction.first_kept_item_id
                    && let Ok(patched) =
                        item.patched(&json!({"firstKeptItemId": self.original_id(first)}))
                {
                    *item = patched;
                }
            }
            _ => {}
        }
    }

    pub fn original_id(&mut self, id: &ItemId) -> Option<ItemId> {
        let Some(written) = self.written.as_ref().filter(|written| written.has(id)) else {
            return Some(id.clone());
        };
        let (pass, thread_id) = (self.pass, self.thread_id?);
        let originals = self.originals.get_or_insert_with(|| {
            written.originals(&pass.ask(pass.client.present_path(thread_id)).1)
        });
        written.original_id(id, originals)
    }

    fn seed(&self) -> Option<Seed> {
        self.written.as_ref().map(|written| written.seed)
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES
    }

    /// Whether the header says something that `cursor` has not seen.
    pub fn is_header_new(&self, cursor: &Cursor) -> bool {
        let name = self.header.name.as_deref();
        (name.is_some() && fingerprint(name) != cursor.name)
            || self.header.archived != cursor.archived
    }

    /// Sends what has been pushed, which brings the thread to `cursor`.
    pub fn send(&mut self, cursor: &mut Cursor) {
        self.wait();
        let (events, mut header) = (mem::take(&mut self.events), self.header.clone());
        self.bytes = 0;
        if self.pass.has_failed() {
            return;
        }
        // These are sent only when they change, so that what was done in threadle stands.
        header.name.take_if(|name| fingerprint(Some(name)) == cursor.name);
        if header.name.is_some() {
            cursor.name = fingerprint(header.name.as_deref());
        }
        if mem::replace(&mut cursor.archived, header.archived) != header.archived {
            self.ext.archived = Some(header.archived);
        }
        self.ext.seed = self.seed();
        let cursor = Some(Json::of(cursor).to_string());
        let expected_cursor = mem::replace(&mut self.cursor, cursor.clone());
        let external_id = self.external_id.clone();
        let base = ThreadImportParams { external_id, header, events, expected_cursor, cursor };
        let (client, params) =
            (self.pass.client.clone(), Extended { base, ext: mem::take(&mut self.ext) });
        let call = self.pass.runtime.spawn(async move { client.call(params).await });
        self.in_flight = Some(AbortOnDropHandle::new(call));
        if self.status == Status::Unchanged {
            self.status = if self.thread_id.is_some() { Status::Updated } else { Status::Created };
        }
    }

    /// Waits for the last batch, and reports the thread.
    pub fn finish(mut self) {
        self.wait();
        if let Some(id) = self.thread_id {
            let thread = KnownThread {
                id,
                external_id: self.external_id.clone(),
                seed: self.seed(),
                parent: self.header.parent_external_id,
                cursor: fingerprint(self.cursor.as_deref()),
            };
            self.pass.findings.borrow_mut().threads.insert(self.external_id, (thread, self.status));
        }
    }

    fn wait(&mut self) {
        let Some(call) = self.in_flight.take() else { return };
        let lost = |cause: tokio::task::JoinError| {
            protocol::Error::new(ErrorKind::Internal, cause.to_string()).into()
        };
        match self.pass.runtime.block_on(call).map_err(lost).flatten() {
            Ok(response) => self.thread_id = response.base.thread_id,
            Err(error) => self.pass.fail(error),
        }
    }
}

/// Asks whose a session is, and how far it has been imported.
pub(super) async fn probe(
    client: &Client,
    external_id: &str,
    seed: Option<Seed>,
) -> client::Result<Extended<ThreadImportResponse>> {
    let params = ThreadImportParams { external_id: external_id.to_owned(), ..Default::default() };
    client.call(params.extended(|ext| ext.seed = seed)).await
}
