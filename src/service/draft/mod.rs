//! A write in the making. It holds its thread's write lock, reads its own changes, and takes
//! effect all at once on `commit`, or not at all.

mod append;
mod commit;
mod replay;
mod turns;

use std::{ops::Deref, sync::Arc};

use tokio::sync::OwnedMutexGuard;

pub(crate) use self::{append::Repeats, commit::preview_of};
use super::{Annotation, CompactionBody, History, Live, Owner, Path, conflict};
use crate::{
    model::*,
    protocol::{Error, ErrorKind, Result, ThreadStartReason},
    store::{Body, Change, Claim, Entry, EntryKind, LaneId, Position, ThreadInfo, ThreadRecord},
};

pub(crate) struct Draft {
    live: Arc<Live>,
    path: Path,
    origin: Origin,
    changes: Vec<Change>,
    /// The owner of the turn that this draft opens or takes over.
    owner: Option<Owner>,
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
pub(super) enum Origin {
    Stored(ThreadRecord),
    New { reason: ThreadStartReason, source: Option<ThreadId> },
}

impl Origin {
    fn started(&self) -> Option<ThreadStartReason> {
        match self {
            Self::New { reason, .. } => Some(*reason),
            Self::Stored(_) => None,
        }
    }
}

impl Deref for Draft {
    type Target = Path;

    /// The thread as it will be.
    fn deref(&self) -> &Path {
        &self.path
    }
}

impl Draft {
    pub(super) fn new(live: Arc<Live>, mut path: Path, origin: Origin, lock: WriteLock) -> Self {
        path.window = path.window.detached();
        Self {
            live,
            path,
            origin,
            changes: Vec::new(),
            owner: None,
            interrupts: false,
            moved: false,
            now_ms: now_ms(),
            _lock: lock,
        }
    }

    pub fn live(&self) -> &Arc<Live> {
        &self.live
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
        if self.record.info.archived {
            let message =
                format!("thread {} is archived; thread/unarchive brings it back", self.id());
            return Err(Error::new(ErrorKind::Archived, message));
        }
        self.expect(expected)
    }

    /// The thread's metadata, to change. Follow with [`log`](Self::log) where clients can tell.
    pub fn info_mut(&mut self) -> &mut ThreadInfo {
        Arc::make_mut(&mut self.path.record.info)
    }

    /// Raises the thread's `seq` for a change.
    pub fn log(&mut self, change: Change) {
        self.changes.push(change);
        self.path.record.state.seq += 1;
    }

    /// Makes what was done so far part of a new thread's beginning, at `seq` 0.
    pub fn start_log_here(&mut self) {
        self.forget_changes_after(0);
    }

    fn forget_changes_after(&mut self, kept: usize) {
        self.path.record.state.seq -= (self.changes.len() - kept) as Seq;
        self.changes.truncate(kept);
    }

    pub async fn set_settings(&mut self, settings: Settings) -> Result<()> {
        if self.marks.settings == 0 || settings != *self.settings {
            let preamble = settings.preamble() != self.settings.preamble();
            self.push(EntryKind::Settings { preamble }, Some(&Json::of(&settings))).await?;
            self.path.settings = Arc::new(settings);
        }
        Ok(())
    }

    pub async fn set_goal(&mut self, goal: Option<&ThreadGoal>) -> Result<()> {
        let preamble =
            self.goal().await?.map(|old| old.objective).as_ref() != goal.map(|new| &new.objective);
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
            previous: self.marks.annotation,
        };
        self.push(kind, annotation.label.as_ref().map(Json::of).as_ref()).await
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
    pub async fn move_head(&mut self, target: History, change: Change) -> Result<()> {
        self.interrupt_turn().await?;
        let history = History { trail: self.trail.at(target.head()), marks: target.marks };
        let moved = Path::over(self.record.clone(), history).await?;
        self.path = Path { window: self.window.clone(), ..moved };
        self.moved = true;
        if self.record.info.redactions.depth > self.depth() {
            self.info_mut().redactions.depth = self.depth();
        }
        self.log(change);
        // Clients are told of the move, and read the cut turn anew: it gets no second ending.
        let logged = self.changes.len();
        self.close_cut_turn().await?;
        self.forget_changes_after(logged);
        Ok(())
    }

    /// Gives a stored entry of the family a new body.
    pub fn rewrite(&mut self, position: Position, entry: Entry) {
        self.path.history.trail.stage_rewrite(position, entry);
    }

    /// Gives the thread a new lane that branches off at the head.
    pub(super) async fn branch(&mut self) -> Result<()> {
        let (head, state) = (self.head(), &mut self.path.record.state);
        let lane = LaneId { thread: self.path.record.info.id, number: state.lanes };
        (state.lanes, state.tip) = (state.lanes + 1, head);
        Ok(self.path.history.trail.stage_lane(lane).await?)
    }

    async fn push(&mut self, kind: EntryKind, body: Option<&Json>) -> Result<()> {
        if self.head() != self.record.state.tip {
            self.branch().await?;
        }
        let (number, depth) = (self.record.state.lanes - 1, self.depth() + 1);
        let marks = self.marks.after(&kind, depth);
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
        self.path.history.trail.stage_entry(lane, entry);
        self.path.history.marks = marks;
        self.path.record.state.tip = self.head();
        Ok(())
    }
}
