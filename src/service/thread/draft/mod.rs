//! A write in the making. It holds its thread's write lock, reads its own changes, and takes
//! effect all at once on `commit`, or not at all.

mod append;
mod commit;
mod partial;
mod replay;
mod subscribe;
mod turns;

use std::sync::Arc;

use tokio::sync::OwnedMutexGuard;

pub(crate) use self::{append::Repeats, subscribe::Overtaken};
use super::{LoadedThread, TurnOwner};
use crate::{
    model::*,
    protocol::{Error, ErrorKind, Result},
    service::{
        error::conflict,
        history::{Annotation, CompactionBody, CutPoint, History, ThreadSnapshot},
    },
    store::{Body, Change, Claim, Entry, EntryKind, LaneId, Position, ThreadInfo, ThreadRecord},
};

pub(crate) struct Draft {
    thread: Arc<LoadedThread>,
    snapshot: ThreadSnapshot,
    basis: Basis,
    changes: Vec<Change>,
    /// The owner of the turn that this draft opens or takes over.
    owner: Option<TurnOwner>,
    /// Whether it ends the running turn over its owner's head.
    interrupts: bool,
    /// Whether the head was moved, and not only extended.
    moved: bool,
    now_ms: i64,
    _lock: WriteLock,
}

/// A thread's lock among the servers on its store, and within this one.
type WriteLock = (Claim, OwnedMutexGuard<()>);

/// What a draft starts from.
pub(crate) enum Basis {
    Stored(ThreadRecord),
    New { reason: ThreadStartReason, source: Option<Arc<ThreadInfo>> },
}

impl Basis {
    fn started(&self) -> Option<ThreadStartReason> {
        match self {
            Self::New { reason, .. } => Some(*reason),
            Self::Stored(_) => None,
        }
    }
}

impl Draft {
    pub(super) fn new(
        thread: Arc<LoadedThread>,
        mut snapshot: ThreadSnapshot,
        basis: Basis,
        lock: WriteLock,
    ) -> Self {
        snapshot.window = snapshot.window.detached();
        Self {
            thread,
            snapshot,
            basis,
            changes: Vec::new(),
            owner: None,
            interrupts: false,
            moved: false,
            now_ms: now_ms(),
            _lock: lock,
        }
    }

    pub fn thread(&self) -> &Arc<LoadedThread> {
        &self.thread
    }

    /// The thread as it will be.
    pub fn snapshot(&self) -> &ThreadSnapshot {
        &self.snapshot
    }

    pub fn history(&self) -> &History {
        &self.snapshot.history
    }

    pub fn record(&self) -> &ThreadRecord {
        &self.snapshot.record
    }

    pub fn settings(&self) -> &Settings {
        &self.snapshot.settings
    }

    pub fn id(&self) -> ThreadId {
        self.snapshot.id()
    }

    pub fn seq(&self) -> Seq {
        self.snapshot.seq()
    }

    /// Dates what is added from here on, for history that happened earlier.
    pub fn set_time(&mut self, at_ms: i64) {
        self.now_ms = at_ms;
    }

    /// Fails if the thread has moved past `expected`.
    pub fn expect(&self, expected: Option<Seq>) -> Result<()> {
        let seq = self.seq() - self.changes.len() as Seq;
        match expected {
            Some(expected) if expected != seq => {
                let id = self.id();
                let message = format!(
                    "thread {id} is at seq {seq}, not the expected {expected}; read it again and retry"
                );
                Err(conflict(message).with("seq", seq))
            }
            _ => Ok(()),
        }
    }

    /// [`expect`](Self::expect), for a write that an archived thread does not take.
    pub fn expect_active(&self, expected: Option<Seq>) -> Result<()> {
        if self.snapshot.record.info.archived {
            let message =
                format!("thread {} is archived; thread/unarchive brings it back", self.id());
            return Err(Error::new(ErrorKind::Archived, message));
        }
        self.expect(expected)
    }

    /// The thread's metadata, to change. Follow with [`log`](Self::log) where clients can tell.
    pub fn info_mut(&mut self) -> &mut ThreadInfo {
        Arc::make_mut(&mut self.snapshot.record.info)
    }

    /// Raises the thread's `seq` for a change.
    pub fn log(&mut self, change: Change) {
        self.changes.push(change);
        self.snapshot.record.state.seq += 1;
    }

    /// Makes what was done so far part of a new thread's beginning, at `seq` 0.
    pub fn start_log_here(&mut self) {
        self.forget_changes_after(0);
    }

    fn forget_changes_after(&mut self, kept: usize) {
        self.snapshot.record.state.seq -= (self.changes.len() - kept) as Seq;
        self.changes.truncate(kept);
    }

    pub async fn set_settings(&mut self, settings: Settings) -> Result<()> {
        if self.history().marks.settings == 0 || settings != *self.snapshot.settings {
            let preamble = settings.preamble() != self.snapshot.settings.preamble();
            let body = self.history().settings_body(self.settings(), &settings).await?;
            self.push(EntryKind::Settings { preamble }, Some(&body)).await?;
            self.snapshot.settings = Arc::new(settings);
        }
        Ok(())
    }

    pub async fn set_goal(&mut self, goal: Option<&ThreadGoal>) -> Result<()> {
        let preamble = self.snapshot.goal().await?.map(|old| old.objective).as_ref()
            != goal.map(|new| &new.objective);
        self.push(EntryKind::Goal { preamble }, Some(&Json::of(&goal))).await
    }

    /// Annotates the item that was begun at `begun`.
    pub async fn annotate(
        &mut self,
        begun: Depth,
        id: &ItemId,
        annotation: &Annotation,
    ) -> Result<()> {
        let kind = EntryKind::Annotation {
            begun,
            id: id.clone(),
            pinned: annotation.pinned,
            previous: self.history().marks.annotation,
        };
        self.push(kind, annotation.label.as_ref().map(Json::of).as_ref()).await
    }

    /// Gives the items that this path shares with `left` the pins and labels that they have there.
    pub async fn keep_annotations(&mut self, left: &History) -> Result<()> {
        let shared = left.shared_depth(self.history()).await?;
        for ((begun, id), annotation) in left.annotations_after(shared).await? {
            if begun <= shared && self.history().annotation(begun, &id).await? != annotation {
                self.annotate(begun, &id, &annotation).await?;
            }
        }
        Ok(())
    }

    /// Records a compaction: in the open turn, or else in a turn of its own.
    pub async fn compact(&mut self, item: ThreadItem, cut: Cut) -> Result<()> {
        let own_turn = self.open_turn_if_none().await?;
        let kind = EntryKind::Compaction { id: item.id().clone() };
        self.push(kind, Some(&Json::of(&CompactionBody { item, cut }))).await?;
        self.close_turn_if(own_turn).await
    }

    /// Moves the head to the end of `target`, a history that the thread can reach. A turn that is
    /// running is interrupted, and so is one that the move cuts in two.
    pub async fn move_head(&mut self, target: impl Into<CutPoint>, change: Change) -> Result<()> {
        let CutPoint { history: target, finished_later } = target.into();
        self.interrupt_turn().await?;
        let history =
            History { ancestry: self.history().ancestry.at(target.head()), marks: target.marks };
        let moved = ThreadSnapshot::over(self.snapshot.record.clone(), history).await?;
        self.snapshot = ThreadSnapshot { window: self.snapshot.window.clone(), ..moved };
        self.moved = true;
        if self.snapshot.record.info.redactions.depth > self.history().depth() {
            self.info_mut().redactions.depth = self.history().depth();
        }
        self.log(change);
        // Clients are told of the move, and read the cut turn anew: it gets no second ending.
        let logged = self.changes.len();
        self.close_at_cut(finished_later).await?;
        self.forget_changes_after(logged);
        Ok(())
    }

    pub async fn add_branch_summary(&mut self, summary: Option<ThreadItem>) -> Result<()> {
        let Some(summary) = summary else { return Ok(()) };
        let own_turn = self.open_turn_if_none().await?;
        self.append_item(summary).await?;
        self.close_turn_if(own_turn).await
    }

    /// Gives stored entries of the family new bodies, and takes in what that, or another thread's
    /// draft, has done to this one's settings.
    pub async fn rewrite(&mut self, entries: Vec<(Position, Entry)>) -> Result<()> {
        for (position, entry) in entries {
            self.snapshot.history.ancestry.stage_rewrite(position, entry);
        }
        self.snapshot.settings = Arc::new(self.history().read_settings().await?);
        Ok(())
    }

    /// Gives the thread a new lane that branches off at the head.
    pub(super) async fn branch(&mut self) -> Result<()> {
        let (head, state) = (self.history().head(), &mut self.snapshot.record.state);
        let lane = LaneId { thread: self.snapshot.record.info.id, number: state.lanes };
        (state.lanes, state.tip) = (state.lanes + 1, head);
        Ok(self.snapshot.history.ancestry.stage_lane(lane).await?)
    }

    async fn push(&mut self, kind: EntryKind, body: Option<&Json>) -> Result<()> {
        if self.history().head() != self.snapshot.record.state.tip {
            self.branch().await?;
        }
        let (number, depth) = (self.snapshot.record.state.lanes - 1, self.history().depth() + 1);
        let marks = self.history().marks.after(&kind, depth);
        let entry = Entry {
            at_ms: self.now_ms,
            marks,
            kind,
            body: body.map(Body::pack).unwrap_or_default(),
        };
        let parts = if entry.is_injected() { 1 } else { entry.items().len().max(1) };
        for part in (0..).take(parts) {
            self.log(Change::Added { lane: number, depth, part });
        }
        let lane = LaneId { thread: self.id(), number };
        self.snapshot.history.ancestry.stage_entry(lane, entry);
        self.snapshot.history.marks = marks;
        self.snapshot.record.state.tip = self.history().head();
        Ok(())
    }
}
