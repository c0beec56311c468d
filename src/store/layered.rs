//! The store of an ephemeral thread and its forks.

use std::sync::Arc;

use async_trait::async_trait;
use uuid::Uuid;

use super::{budget::Share, memory::Memory, ordered::Ordered, *};
use crate::model::{Depth, Seq, ThreadId};

/// Writes to memory alone, and reads what it inherited from the store below.
pub(crate) struct Layered {
    top: Ordered<Memory>,
    below: Option<Arc<dyn Store>>,
    /// Keeps what it inherited in the store below.
    _hold: Claim,
    share: Share,
}

impl Layered {
    /// For a thread that inherits nothing.
    pub fn alone(budget: Arc<MemoryBudget>) -> Self {
        let share = Share::of(budget);
        Self { top: Ordered::new(Memory::default()), below: None, _hold: Claim::default(), share }
    }

    /// For a fork of a stored thread of this family.
    pub async fn over(
        below: Arc<dyn Store>,
        family: ThreadId,
        budget: Arc<MemoryBudget>,
    ) -> Result<Self> {
        let _hold = below.hold(Hold::Family(family)).await?;
        Ok(Self { below: Some(below), _hold, ..Self::alone(budget) })
    }

    async fn holder(&self, lane: LaneId) -> Result<&dyn Store> {
        match &self.below {
            Some(below) if self.top.lane(lane).await?.is_none() => Ok(below.as_ref()),
            _ => Ok(&self.top),
        }
    }
}

#[async_trait]
impl Store for Layered {
    fn identity(&self) -> Uuid {
        self.top.identity()
    }

    fn node(&self) -> NodeId {
        self.top.node()
    }

    async fn commit(&self, mut commit: Commit) -> Result<()> {
        for (position, _) in &commit.redacted {
            if self.top.lane(position.lane).await?.is_none() {
                let cause = "an ephemeral fork cannot redact what it inherited; redact it in the stored thread";
                return Err(StoreError::Unavailable(cause.to_owned()));
            }
        }
        if let Some(source) = commit.source
            && self.top.thread(source).await?.is_none()
            && self.below.is_some()
        {
            commit.source = None;
        }
        self.share.charge(&commit)?;
        self.top.commit(commit).await
    }

    async fn restore(&self, fragment: Fragment) -> Result<()> {
        self.top.restore(fragment).await
    }

    async fn delete(&self, thread: &ThreadRecord) -> Result<()> {
        self.top.delete(thread).await
    }

    async fn sweep(&self, spared: &[ThreadId]) -> Result<bool> {
        self.top.sweep(spared).await
    }

    async fn thread(&self, id: ThreadId) -> Result<Option<ThreadRecord>> {
        self.top.thread(id).await
    }

    async fn threads(&self, ids: &[ThreadId]) -> Result<Vec<ThreadRecord>> {
        self.top.threads(ids).await
    }

    async fn thread_by_key(&self, key: &SessionKey) -> Result<Option<ThreadRecord>> {
        self.top.thread_by_key(key).await
    }

    async fn list(&self, query: &ListQuery) -> Result<Vec<ThreadRecord>> {
        self.top.list(query).await
    }

    async fn lane(&self, id: LaneId) -> Result<Option<Lane>> {
        self.holder(id).await?.lane(id).await
    }

    async fn lanes(&self, thread: ThreadId) -> Result<Vec<(LaneId, Lane, Depth)>> {
        self.top.lanes(thread).await
    }

    async fn entries(
        &self,
        segment: Segment,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<(Depth, Entry)>> {
        self.holder(segment.lane).await?.entries(segment, direction, limit).await
    }

    async fn find(
        &self,
        family: ThreadId,
        key: Key,
        scope: Option<Depth>,
    ) -> Result<Vec<Position>> {
        let mut found = self.top.find(family, key, scope).await?;
        if let Some(below) = &self.below {
            found.extend(below.find(family, key, scope).await?);
        }
        Ok(found)
    }

    async fn find_by_prefix(&self, family: ThreadId, prefix: [u8; 4]) -> Result<Vec<Position>> {
        let mut found = self.top.find_by_prefix(family, prefix).await?;
        if let Some(below) = &self.below {
            found.extend(below.find_by_prefix(family, prefix).await?);
        }
        Ok(found)
    }

    async fn changes(
        &self,
        thread: ThreadId,
        after: Seq,
        limit: usize,
    ) -> Result<Vec<(Seq, Change)>> {
        self.top.changes(thread, after, limit).await
    }

    async fn touched(&self, after: u64, limit: usize) -> Result<Touched> {
        self.top.touched(after, limit).await
    }

    async fn redactions(&self) -> Result<Vec<(Uuid, String)>> {
        self.top.redactions().await
    }

    async fn set_redaction(&self, id: Uuid, note: Option<&str>) -> Result<()> {
        self.top.set_redaction(id, note).await
    }

    async fn binding(&self, key: &SessionKey) -> Result<Option<BindingRow>> {
        self.top.binding(key).await
    }

    async fn bindings(&self, thread: Option<ThreadId>) -> Result<Vec<BindingRow>> {
        self.top.bindings(thread).await
    }

    async fn set_binding(&self, row: &BindingRow) -> Result<()> {
        self.top.set_binding(row).await
    }

    async fn read_table(&self, table: Table, select: Select) -> Result<Vec<TableRow>> {
        self.top.read_table(table, select).await
    }

    async fn write_table(&self, table: Table, write: TableWrite) -> Result<()> {
        self.top.write_table(table, write).await
    }

    async fn vacuum(&self) -> Result<()> {
        self.top.vacuum().await
    }
}
