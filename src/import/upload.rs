//! Sends one thread's new events. The next batch is gathered while the last is being stored.

use std::mem;

use tokio_util::task::AbortOnDropHandle;

use super::{
    Status,
    cursor::{Cursor, Digest, Tally, fingerprint},
    ledger::KnownThread,
    probe,
    reading::Pass,
};
use crate::{
    client,
    harness::{Harness, Output, Track},
    model::{ThreadId, TurnId},
    protocol::{
        self, ErrorKind, ThreadChange, ThreadEvent, ThreadHeader, ThreadImportParams,
        ThreadImportResponse,
    },
};

const BATCH_BYTES: usize = 1 << 20;

pub(super) struct Upload<'a> {
    pass: &'a Pass<'a>,
    /// The next batch. Its `expected_cursor` is that of the one before.
    batch: ThreadImportParams,
    batch_bytes: usize,
    in_flight: Option<AbortOnDropHandle<client::Result<ThreadImportResponse>>>,
    thread_id: Option<ThreadId>,
    status: Status,
    /// Where the last import stopped.
    stored: Cursor,
    tally: Tally,
    /// Events are passed over until this digest is reached.
    skip_to: Option<Digest>,
    /// The last of the stored marks that was passed.
    last_mark: Digest,
    /// A turn that the skipped events leave open. The server has closed it since.
    to_reopen: Option<TurnId>,
}

impl<'a> Upload<'a> {
    pub fn begin(pass: &'a Pass<'a>, external_id: &str, header: &ThreadHeader) -> Self {
        let found = pass.reading.runtime.block_on(probe(&pass.reading.client, external_id, None));
        let found = found.map_err(|error| pass.fail(error)).unwrap_or_default();
        let stored: Cursor = found
            .cursor
            .as_deref()
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
        let mut upload = Self {
            pass,
            batch: ThreadImportParams {
                external_id: external_id.to_owned(),
                header: header.clone(),
                expected_cursor: found.cursor,
                ..ThreadImportParams::default()
            },
            batch_bytes: 0,
            in_flight: None,
            thread_id: found.thread_id,
            status: Status::Unchanged,
            skip_to: Some(pass.rewinds.get(external_id).copied().unwrap_or(stored.tip)),
            tally: Tally::default(),
            stored,
            last_mark: 0,
            to_reopen: None,
        };
        (upload.tally.cursor.source, upload.tally.cursor.name) = (pass.source, upload.stored.name);
        upload.note_skipped(None);
        upload
    }

    /// Ends the skipping if the source has been read as far as it is stored, or still the same.
    fn note_skipped(&mut self, event: Option<&ThreadEvent>) {
        let (digest, mut item_id) = (self.tally.cursor.tip, None);
        match event.map(|event| &event.change) {
            Some(ThreadChange::TurnStarted { turn_id }) => self.to_reopen = Some(turn_id.clone()),
            Some(ThreadChange::TurnEnded { .. }) => self.to_reopen = None,
            Some(ThreadChange::Item(item)) => item_id = Some(item.id().clone()),
            _ => {}
        }
        // threadle's own export counts entries, so it cannot go on from a turn that was cut.
        if self.pass.harness == Harness::Threadle {
            self.to_reopen = None;
        } else if self.stored.marks.contains(&digest) {
            self.last_mark = digest;
        }
        if self.skip_to.take_if(|target| *target == digest).is_some() && digest != self.stored.tip {
            let at_ms = event.map_or(self.stored.newest_ms, |event| event.at_ms);
            self.batch
                .events
                .push(ThreadEvent { at_ms, change: ThreadChange::HeadMoved { item_id } });
        }
    }

    fn enqueue(&mut self, event: ThreadEvent) {
        match &event.change {
            ThreadChange::Item(_) | ThreadChange::Compacted { .. } => {
                let reopening =
                    self.to_reopen.take().map(|turn_id| ThreadChange::TurnStarted { turn_id });
                self.batch
                    .events
                    .extend(reopening.map(|change| ThreadEvent { at_ms: event.at_ms, change }));
            }
            ThreadChange::TurnEnded { .. } => self.to_reopen = None,
            _ => {}
        }
        self.batch.events.push(event);
    }

    fn send(&mut self) {
        self.wait();
        let (events, mut header) = (mem::take(&mut self.batch.events), self.batch.header.clone());
        self.batch_bytes = 0;
        if self.pass.has_failed() {
            return;
        }
        // A title is sent only when it changes, so that one given in threadle stands.
        let name = fingerprint(header.name.as_deref());
        header.name.take_if(|_| name == self.tally.cursor.name);
        if header.name.is_some() {
            self.tally.cursor.name = name;
        }
        let cursor = serde_json::to_string(&self.tally.cursor).ok();
        let expected_cursor = mem::replace(&mut self.batch.expected_cursor, cursor.clone());
        let params = ThreadImportParams {
            external_id: self.batch.external_id.clone(),
            header,
            events,
            expected_cursor,
            cursor,
        };
        let client = self.pass.reading.client.clone();
        let call = self.pass.reading.runtime.spawn(async move { client.call(params).await });
        self.in_flight = Some(AbortOnDropHandle::new(call));
        if self.status == Status::Unchanged {
            self.status = if self.thread_id.is_some() { Status::Updated } else { Status::Created };
        }
    }

    fn wait(&mut self) {
        let Some(call) = self.in_flight.take() else { return };
        let lost = |cause: tokio::task::JoinError| {
            protocol::Error::new(ErrorKind::Internal, cause.to_string()).into()
        };
        match self.pass.reading.runtime.block_on(call).map_err(lost).flatten() {
            Ok(response) => self.thread_id = response.thread_id,
            Err(error) => self.pass.fail(error),
        }
    }

    /// The source never reached the stored tip: it was rewritten, or is an older copy.
    fn diverge(&self) {
        let (read, stored) = (&self.tally.cursor, &self.stored);
        if read.source != stored.source
            && read.events <= stored.events
            && read.newest_ms <= stored.newest_ms
        {
            let id = &self.batch.external_id;
            self.pass.warn(
                0,
                format!("{id} was left as it is, since a later copy of it has been imported"),
            );
        } else {
            self.pass
                .state
                .borrow_mut()
                .rewritten
                .insert(self.batch.external_id.clone(), self.last_mark);
        }
    }

    fn has_news(&self) -> bool {
        let (read, stored, name) =
            (&self.tally.cursor, &self.stored, self.batch.header.name.as_deref());
        self.thread_id.is_none()
            || (read.tip, read.tail) != (stored.tip, stored.tail)
            || (name.is_some() && fingerprint(name) != stored.name)
    }
}

impl Track for Upload<'_> {
    fn push(&mut self, event: ThreadEvent) {
        let bytes = self.tally.add(&event);
        if self.skip_to.is_some() {
            return self.note_skipped(Some(&event));
        }
        self.enqueue(event);
        self.batch_bytes += bytes;
        if self.batch_bytes >= BATCH_BYTES {
            self.send();
        }
    }

    fn finish(mut self: Box<Self>, header: ThreadHeader, tail: Vec<ThreadEvent>) {
        self.tally.close(&tail);
        self.batch.header = header;
        if self.skip_to.is_some() {
            self.diverge();
        } else if self.has_news() {
            tail.into_iter().for_each(|event| self.enqueue(event));
            self.send();
        }
        self.wait();
        let ThreadImportParams { external_id, header, expected_cursor, .. } = self.batch;
        if let Some(id) = self.thread_id {
            let (parent, cursor) =
                (header.parent_external_id, fingerprint(expected_cursor.as_deref()));
            let thread = KnownThread { id, external_id: external_id.clone(), parent, cursor };
            self.pass.state.borrow_mut().threads.insert(external_id, (thread, self.status));
        }
    }
}
