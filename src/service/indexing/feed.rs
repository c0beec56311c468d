//! Reading from the store what the index lacks.
//!
//! A lane only grows, so the index's last item in it says where to read on. The change log is
//! needed only for redactions, which alter what was read before.

use std::{collections::BTreeMap, sync::Arc};

use super::{files::Folders, labels::label_of};
use crate::{
    context::{self, Content},
    model::{Depth, ItemBody, Seq, ThreadId, ThreadItem, path::path_ends, seconds},
    protocol::{ErrorKind, Result},
    recall,
    search::{Document, Edit, Snapshot, Source},
    service::history::History,
    store::{
        Ancestry, Change, Direction, Entry, LaneId, Position, Segment, Store, StoreError,
        ThreadRecord,
    },
};

/// What an item weighs in a batch, beside its text.
const ITEM_BYTES: usize = 200;
const READ_AHEAD: usize = 256;
/// No system has a longer path, and the ends of one take the square of its length.
const MAX_PATH_BYTES: usize = 4096;

/// The edits for one commit of the index.
pub(super) struct Feed<'a> {
    store: &'a Arc<dyn Store>,
    indexed: &'a Snapshot,
    /// How many more bytes of text it takes.
    room: usize,
    /// For each lane that this batch has read, how far.
    read: BTreeMap<LaneId, Depth>,
    folders: Folders,
    pub edits: Vec<Edit>,
}

impl<'a> Feed<'a> {
    pub fn new(store: &'a Arc<dyn Store>, indexed: &'a Snapshot, room: usize) -> Self {
        let (read, folders, edits) = Default::default();
        Self { store, indexed, room, read, folders, edits }
    }

    pub fn is_full(&self) -> bool {
        self.room == 0
    }

    /// Brings the lanes that `thread` wrote up to date, unless the batch fills up first.
    pub async fn lanes(&mut self, thread: ThreadId) -> Result<()> {
        let mut indexed = self.indexed.lanes(thread);
        for (id, lane, last) in self.store.lanes(thread).await? {
            let done = indexed.remove(&id).unwrap_or(0);
            if done > last {
                self.edits.push(Edit::Remove(id, last + 1..=done));
            }
            self.segment(Segment { lane: id, first: lane.first().max(done + 1), last }).await?;
        }
        self.edits.extend(indexed.into_iter().map(|(gone, last)| Edit::Remove(gone, 0..=last)));
        Ok(())
    }

    /// Brings a thread's label up to date. One with no `record` is gone.
    pub fn label(&mut self, thread: ThreadId, record: Option<&ThreadRecord>) -> Result<()> {
        let label = record.map(label_of);
        if let Some(label) = &label
            && self.indexed.has_label(label)?
        {
            return Ok(());
        }
        if self.indexed.is_labelled(thread)? {
            self.edits.push(Edit::Unlabel(thread));
        }
        if let Some(label) = label {
            self.room = self.room.saturating_sub(label.text.len() + ITEM_BYTES);
            self.edits.push(Edit::Label(label));
        }
        Ok(())
    }

    /// Adds the items of a segment, unless the batch fills up first.
    pub async fn segment(&mut self, mut segment: Segment) -> Result<()> {
        // Decoding follows depths alone, so the family need not be known.
        let ancestry = Ancestry::new(
            Arc::clone(self.store),
            segment.lane.thread,
            segment.lane.at(segment.last),
        );
        let mut limit = READ_AHEAD;
        while segment.first <= segment.last && !self.is_full() {
            let entries = match self.store.entries(segment, Direction::Forward, limit).await {
                // One damaged entry must not hide the rest, so it is closed in on and passed over.
                Err(StoreError::Damaged(_)) => {
                    segment.first += Depth::from(limit == 1);
                    limit = 1;
                    continue;
                }
                entries => entries?,
            };
            let Some(&(end, _)) = entries.last() else { break };
            for (depth, entry) in entries {
                self.add(&ancestry, segment.lane.at(depth), &entry).await?;
            }
            let read = self.read.entry(segment.lane).or_default();
            *read = end.max(*read);
            (segment.first, limit) = (end + 1, (limit * 2).min(READ_AHEAD));
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    async fn add(&mut self, ancestry: &Ancestry, position: Position, entry: &Entry) -> Result<()> {
        if entry.is_injected() || entry.items().is_empty() {
            return Ok(());
        }
        let history = History { ancestry: ancestry.clone(), marks: entry.marks };
        let parts = unless_damaged(history.parts(entry).await)?.unwrap_or_default();
        for (part, decoded) in parts.iter().enumerate() {
            let (item, text) = (decoded.item(), context::item_text(decoded.item()));
            if !text.trim().is_empty() && !is_search(item) {
                self.room = self.room.saturating_sub(text.len() + ITEM_BYTES);
                let r#type = item.body().type_name().to_owned();
                let files = self.folders.changed_files(&history, position, item).await?;
                let ends = files.iter().flat_map(|path| path_ends(path));
                let ends = ends.filter(|end| end.len() <= MAX_PATH_BYTES).map(str::to_owned);
                self.edits.push(Edit::Add(Document {
                    position,
                    part,
                    r#type,
                    source: source(item, &text),
                    text,
                    is_message: is_message(item),
                    time: seconds(entry.at_ms),
                    files: ends.collect(),
                }));
            }
        }
        Ok(())
    }

    /// Reads again what `thread` redacted in the changes after `after`, up to `latest`.
    pub async fn redactions(
        &mut self,
        thread: ThreadId,
        mut after: Seq,
        latest: Seq,
    ) -> Result<()> {
        while after < latest {
            let changes = self.store.changes(thread, after, 16 * READ_AHEAD).await?;
            after = changes.last().map_or(latest, |(seq, _)| *seq);
            for (_, change) in changes {
                let (Change::Redacted { positions, .. } | Change::TextRedacted { positions }) =
                    change
                else {
                    continue;
                };
                for position in positions {
                    self.replace(position).await?;
                }
            }
        }
        Ok(())
    }

    async fn replace(&mut self, position: Position) -> Result<()> {
        let Position { lane, depth } = position;
        let done = self.read.get(&lane).copied().max(self.indexed.lanes(lane.thread).remove(&lane));
        if done.is_none_or(|done| done < depth) {
            return Ok(());
        }
        self.edits.push(Edit::Remove(lane, depth..=depth));
        let ancestry = Ancestry::new(Arc::clone(self.store), lane.thread, position);
        match unless_damaged(ancestry.entry(depth).await.map_err(Into::into))? {
            Some(entry) => self.add(&ancestry, position, &entry).await,
            None => Ok(()),
        }
    }
}

/// Whether the user or the agent said it.
pub(super) fn is_message(item: &ThreadItem) -> bool {
    matches!(item.body(), ItemBody::UserMessage(_) | ItemBody::AgentMessage(_))
}

/// How the item's `text` came to be.
fn source(item: &ThreadItem, text: &str) -> Source {
    let is_mostly_output =
        || 2 * Content::output_of(item).iter().map(|part| part.len()).sum::<usize>() > text.len();
    match item.body() {
        // A sub-agent's task and report are somebody's words too.
        ItemBody::CollabAgentToolCall(_) => Source::Said,
        // The harness puts the same instruction files before every session.
        ItemBody::HookPrompt(_) | ItemBody::FunctionCallOutput(_) => Source::Printed,
        call if call.is_call() && is_mostly_output() => Source::Printed,
        call if call.is_call() => Source::Done,
        _ => Source::Said,
    }
}

/// Whether it is a search of the session, which would be the best match for its own query.
fn is_search(item: &ThreadItem) -> bool {
    let tool = match item.body() {
        ItemBody::McpToolCall(call) => &call.tool,
        ItemBody::DynamicToolCall(call) => &call.tool,
        _ => return false,
    };
    matches!(tool.rsplit("__").next(), Some(recall::SEARCH | recall::FIND))
}

/// None where an entry is damaged, or was swept away under the reader. A search goes on without it.
pub(super) fn unless_damaged<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error) if error.kind == ErrorKind::Damaged => Ok(None),
        read => read.map(Some),
    }
}
