//! Finds which of a thread's events are new, and has them sent.

use std::{mem, path::Path};

use super::{
    batches::{Batches, probe},
    checkpoint::Checkpoint,
    cursor::{Cursor, MergeProgress, Tally, VERSION, fingerprint},
    digest::{self, Digest},
    error::ImportError,
    merge::{Reread, StoredThread, merge},
    pass::Pass,
    seeded::Written,
};
use crate::{
    harness::{Bookmark, Harness, ReadError, Track},
    model::{ItemId, TurnId},
    protocol::{ForkSource, ThreadChange, ThreadEvent, ThreadHeader, ThreadImportResponse},
};

pub(super) struct Upload<'a> {
    pass: &'a Pass<'a>,
    batches: Batches<'a>,
    /// Where the last import stopped.
    stored: Cursor,
    tally: Tally,
    /// The digest of the events so far, as the version of `stored` reckons it.
    comparable: Digest,
    mode: Mode,
    /// The thread that the present events are inherited from. They are neither sent nor counted.
    inheriting: Option<String>,
    /// The turn that the events so far leave open.
    open_turn: Option<TurnId>,
    /// Whether the last import's tail has closed that turn.
    must_reopen: bool,
    checkpoint: Option<Checkpoint>,
}

enum Mode {
    /// Until the stored tip.
    Skipping,
    Sending,
    /// The source reads differently from what is stored.
    Merging(Reread),
}

impl<'a> Upload<'a> {
    pub fn begin(
        pass: &'a Pass<'a>,
        external_id: &str,
        header: &ThreadHeader,
        found: ThreadImportResponse,
    ) -> Self {
        Self::with(pass, Batches::begin(pass, external_id, header, found, None))
    }

    /// For what a tool has added to a session that was written from a thread. The thread's title
    /// and the rest of its header are not the tool's to change.
    pub fn after_seed(pass: &'a Pass<'a>, external_id: &str, written: Written) -> Self {
        let found = pass.ask(probe(pass.client, external_id, Some(written.seed))).base;
        let header = ThreadHeader::default();
        Self::with(pass, Batches::begin(pass, external_id, &header, found, Some(written)))
    }

    fn with(pass: &'a Pass<'a>, mut batches: Batches<'a>) -> Self {
        let external_id = &batches.external_id;
        let stored = batches.cursor.as_deref().and_then(|text| serde_json::from_str(text).ok());
        let stored = stored.unwrap_or(Cursor { version: VERSION, ..Cursor::default() });
        let (mut tally, open_turn) = match &pass.resumed {
            Some(from) => (from.tally.clone(), from.open_turn.clone()),
            None => Default::default(),
        };
        if let Some(from) = &pass.resumed
            && (from.external_id != *external_id || batches.thread_id.is_none())
        {
            pass.fail(ReadError::StaleBookmark);
        }
        let cursor = &mut tally.cursor;
        (cursor.version, cursor.source) = (VERSION, pass.source);
        (cursor.name, cursor.archived, cursor.is_fork) =
            (stored.name, stored.archived, stored.is_fork);
        let is_merged = pass.to_merge.get(external_id) == Some(&batches.cursor);
        // The title waits for `spare_title`.
        batches.header.name.take_if(|_| stored.version != VERSION);
        let mut upload = Self {
            pass,
            batches,
            stored,
            comparable: tally.cursor.tip,
            tally,
            mode: if is_merged { Mode::Merging(Reread::default()) } else { Mode::Skipping },
            inheriting: None,
            open_turn,
            must_reopen: false,
            checkpoint: None,
        };
        upload.stop_skipping_at_tip();
        upload
    }

    fn stop_skipping_at_tip(&mut self) {
        if matches!(self.mode, Mode::Skipping)
            && self.comparable == self.stored.tip
            && self.stored.merge.is_none()
        {
            // threadle's own export has no tail, and may end in the middle of a turn.
            (self.mode, self.must_reopen) = (Mode::Sending, self.pass.harness != Harness::Threadle);
        }
    }

    fn enqueue(&mut self, event: ThreadEvent) {
        if matches!(event.change, ThreadChange::Item(_) | ThreadChange::Compacted { .. })
            && mem::take(&mut self.must_reopen)
            && let Some(turn_id) = self.open_turn.clone()
        {
            let change = ThreadChange::TurnStarted { turn_id };
            self.batches.push(ThreadEvent { at_ms: event.at_ms, change });
        }
        self.batches.push(event);
    }

    /// The source never reached the stored tip: it reads differently, or is an older copy.
    fn diverge(&mut self) {
        let (read, stored, id) = (&self.tally.cursor, &self.stored, &self.batches.external_id);
        let is_no_later = match stored.version == VERSION {
            true => read.events <= stored.events && read.newest_ms <= stored.newest_ms,
            false => read.newest_ms < stored.newest_ms,
        };
        self.checkpoint = None;
        if self.pass.resumed.is_some() {
            self.pass.fail(ReadError::StaleBookmark);
        } else if read.source != stored.source && is_no_later {
            self.pass.findings.borrow_mut().remarks.older_copy_of.push(id.clone());
        } else {
            self.pass
                .findings
                .borrow_mut()
                .diverged
                .insert(id.clone(), self.batches.cursor.clone());
        }
    }

    fn send_rest(&mut self, tail: Vec<ThreadEvent>) {
        let is_as_stored = self.tally.cursor.events == self.stored.events
            && self.stored.digest_of(&tail) == self.stored.tail;
        if !is_as_stored {
            tail.into_iter().for_each(|event| self.enqueue(event));
        }
        if self.stored.version != VERSION
            && self.batches.is_header_new(&self.tally.cursor)
            && let Some(thread) = self.load()
        {
            self.spare_title(&thread);
        }
        if !is_as_stored
            || self.batches.cursor.is_none() && !self.is_bound()
            || self.stored.version != VERSION
            || self.batches.is_header_new(&self.tally.cursor)
        {
            self.batches.send(&mut self.tally.cursor);
        }
    }

    /// Sends a merge, or the rest of one that an importer did not live to finish.
    fn send_merged(&mut self, mut reread: Reread) {
        let Some(thread) = self.load() else { return };
        if let Some(last) = self.batches.written.as_ref().and_then(Written::last_item).cloned() {
            reread.last_inherited = self.batches.original_id(&last);
        }
        let begun = self.stored.merge;
        let path = thread.path_by_digest(begun.map(|begun| begun.path));
        let mut progress = MergeProgress { path: thread.digest_of(&path), sent: 0, digest: 0 };
        let is_export = self.pass.harness == Harness::Threadle;
        let events = merge(&thread, &path, reread, self.stored.newest_ms, is_export);
        let digest_of = |events| self.tally.cursor.digest_of(events);
        if let Some(begun) =
            begun.filter(|it| events.get(..it.sent).map(digest_of) == Some(it.digest))
        {
            progress = begun;
        }
        // What the user adds after the thread was read would be left behind.
        self.batches.ext.expected_seq = self.batches.first_seq;
        let name = self.batches.header.name.take();
        for event in events.into_iter().skip(progress.sent) {
            progress.sent += 1;
            progress.digest = digest::after(progress.digest, &event.change);
            self.batches.push(event);
            if self.batches.is_full() {
                self.batches.send(&mut Cursor { merge: Some(progress), ..self.stored.clone() });
            }
        }
        self.batches.header.name = name;
        if self.stored.version != VERSION {
            self.spare_title(&thread);
        }
        self.batches.send(&mut self.tally.cursor);
    }

    /// A title that only a newer importer gives replaces none of the user's, and might be made of
    /// words that they have redacted.
    fn spare_title(&mut self, thread: &StoredThread) {
        if fingerprint(thread.name.as_deref()) != self.stored.name || thread.has_redactions() {
            self.tally.cursor.name = fingerprint(self.batches.header.name.as_deref());
        }
    }

    /// Whether the session has, or is about to have, a thread that holds its items as it reads them.
    fn can_fork(&self, external_id: &str) -> bool {
        let source = self.pass.ask(probe(self.pass.client, external_id, None)).ext;
        let stays_deleted = source.deleted.is_some() && !self.pass.revives;
        source.binding.is_none() && source.driven.is_none() && !stays_deleted
    }

    fn load(&self) -> Option<StoredThread> {
        let loading = StoredThread::load(self.pass.client, self.batches.thread_id?);
        self.pass.runtime.block_on(loading).map_err(|error| self.pass.fail(error)).ok()
    }
}

impl Track for Upload<'_> {
    fn push(&mut self, event: ThreadEvent) {
        if self.inheriting.is_some() {
            return;
        }
        self.tally.add(&event);
        self.comparable = match self.mode {
            Mode::Skipping | Mode::Merging(_) if self.stored.version == 0 => {
                self.stored.digest_after(self.comparable, &event.change)
            }
            _ => self.tally.cursor.tip,
        };
        match &event.change {
            ThreadChange::TurnStarted { turn_id } => {
                (self.open_turn, self.must_reopen) = (Some(turn_id.clone()), false);
            }
            ThreadChange::TurnEnded { .. } => self.open_turn = None,
            _ => {}
        }
        match &mut self.mode {
            Mode::Skipping => self.stop_skipping_at_tip(),
            Mode::Sending => {
                self.enqueue(event);
                if self.batches.is_full() {
                    self.batches.send(&mut self.tally.cursor);
                }
            }
            Mode::Merging(reread) => {
                if self.stored.marks.contains(&self.comparable) {
                    reread.marks.push(reread.events.len());
                }
                reread.events.push(event);
            }
        }
    }

    fn finish(mut self: Box<Self>, header: ThreadHeader, tail: Vec<ThreadEvent>) {
        self.tally.cursor.tail = self.tally.cursor.digest_of(&tail);
        if !self.is_bound() {
            self.batches.header = header;
        }
        match mem::replace(&mut self.mode, Mode::Sending) {
            Mode::Skipping => self.diverge(),
            Mode::Sending => self.send_rest(tail),
            Mode::Merging(mut reread) => {
                reread.events.extend(tail);
                self.send_merged(reread);
            }
        }
        self.batches.finish();
        if self.checkpoint.is_some() {
            self.pass.findings.borrow_mut().checkpoint = self.checkpoint;
        }
    }

    fn is_bound(&self) -> bool {
        self.batches.written.is_some()
    }

    fn begin_inherited(&mut self, external_id: &str, path: &Path) {
        let is_new = self.batches.thread_id.is_none();
        if is_new && !self.can_fork(external_id) {
            return;
        }
        if is_new && !self.pass.is_fork_source_stored {
            self.pass.fail(ImportError::AwaitsSource(path.to_owned()));
        }
        // A thread that was not created as a fork cannot become one, and gets copies.
        self.inheriting = (is_new || self.stored.is_fork).then(|| external_id.to_owned());
    }

    fn end_inherited(&mut self, last_item: Option<ItemId>) {
        let Some((source, last_item)) = self.inheriting.take().zip(last_item) else { return };
        self.tally.cursor.is_fork = true;
        if let Mode::Merging(reread) = &mut self.mode {
            reread.last_inherited = Some(last_item);
        } else if self.batches.thread_id.is_none() {
            self.batches.ext.fork_of = Some(ForkSource::new(source, last_item));
        }
    }

    fn set_bookmark(&mut self, bookmark: Bookmark) {
        self.checkpoint = self.inheriting.is_none().then(|| Checkpoint {
            external_id: self.batches.external_id.clone(),
            bookmark,
            tally: self.tally.clone(),
            open_turn: self.open_turn.clone(),
            written: self.batches.written.clone(),
        });
    }
}
