//! A thread at one moment.

use std::{ops::Deref, sync::Arc};

use super::{Found, History, Usage, WindowCache, no_item};
use crate::{
    model::*,
    protocol::{CODEX_VERSION, ErrorKind, NO_MODEL, Result},
    store::{Key, LaneId, Position, Store, ThreadRecord, Trail},
};

/// A snapshot of a thread: its record, and the history that ends at its head.
#[derive(Clone)]
pub(crate) struct Path {
    pub record: ThreadRecord,
    pub history: History,
    pub settings: Arc<Settings>,
    /// The id of the latest turn.
    pub last_turn: Option<TurnId>,
    pub(super) window: WindowCache,
}

impl Deref for Path {
    type Target = History;

    fn deref(&self) -> &History {
        &self.history
    }
}

impl Path {
    pub async fn load(store: Arc<dyn Store>, record: ThreadRecord) -> Result<Self> {
        let history =
            History::load(Trail::new(store, record.info.family, record.state.head)).await?;
        Self::over(record, history).await
    }

    pub(super) async fn over(record: ThreadRecord, history: History) -> Result<Self> {
        let settings = Arc::new(history.read_settings().await?);
        let last_turn = match history.marks.turn {
            0 => None,
            opened => Some(history.turn_id(opened).await?),
        };
        Ok(Self { record, history, settings, last_turn, window: WindowCache::default() })
    }

    pub fn id(&self) -> ThreadId {
        self.record.id()
    }

    pub fn seq(&self) -> Seq {
        self.record.state.seq
    }

    /// The id of the open turn.
    pub fn running_turn(&self) -> Option<&TurnId> {
        self.last_turn.as_ref().filter(|_| self.marks.turn_is_open())
    }

    pub async fn goal(&self) -> Result<Option<ThreadGoal>> {
        let Some(goal) = self.read_goal().await? else { return Ok(None) };
        let total = |usage: Option<Usage>| usage.map_or(0, |usage| usage.total.total_tokens);
        let spent = total(self.usage().await?)
            .saturating_sub(total(self.up_to(self.marks.goal).await?.usage().await?));
        Ok(Some(ThreadGoal {
            thread_id: self.id(),
            tokens_used: goal.tokens_used.saturating_add(spent),
            ..goal
        }))
    }

    /// What a fork inherited, as it was when it was made.
    pub async fn base(&self) -> Result<Option<Position>> {
        Ok(self.trail.lane(LaneId { thread: self.id(), number: 0 }).await?.parent)
    }

    /// An item on any of the thread's branches, with the history of that branch. The present
    /// path comes first.
    pub async fn find_item_anywhere(
        &self,
        id: &ItemId,
        turn: Option<&TurnId>,
    ) -> Result<(Found, History)> {
        match self.find_item(id, turn).await {
            Err(error) if error.kind == ErrorKind::NotFound => {}
            on_path => return Ok((on_path?, self.history.clone())),
        }
        let base = self.base().await?;
        let mut reachable = Vec::new();
        for position in self.trail.find_anywhere(Key::item(id), None).await? {
            let inherited = match base {
                Some(base) => self.trail.at(base).contains(position).await?,
                None => false,
            };
            if inherited || position.lane.thread == self.id() {
                reachable.push(position);
            }
        }
        let position =
            self.beginning_among(reachable, id, turn).await?.ok_or_else(|| no_item(id))?;
        let branch = self.at(self.end_of_branch(position, base).await?).await?;
        Ok((branch.item_begun_at(position.depth, id).await?, branch))
    }

    /// The furthest that the thread has gone from `position`, one of its own or an inherited one.
    async fn end_of_branch(&self, position: Position, base: Option<Position>) -> Result<Position> {
        let lanes = self.trail.lanes(self.id()).await?;
        let own_end =
            lanes.iter().find(|(id, ..)| *id == position.lane).map(|(id, _, last)| id.at(*last));
        let mut end = own_end.or(base).unwrap_or(position);
        // A lane is newer than its parent, so one pass follows every continuation.
        for (id, lane, last) in lanes {
            if lane.parent == Some(end) && last > end.depth {
                end = id.at(last);
            }
        }
        Ok(end)
    }
}

/// A thread as clients see it, without its turns.
pub(crate) fn describe(record: &ThreadRecord, status: ThreadStatus, ephemeral: bool) -> Thread {
    let (info, state) = (&*record.info, &record.state);
    Thread {
        id: info.id,
        session_id: info.id,
        forked_from_id: info.forked_from.as_ref().map(|origin| origin.thread),
        parent_thread_id: info.parent,
        external_id: info.external_id.clone(),
        name: info.name.clone(),
        preview: info.preview.clone(),
        ephemeral,
        archived: info.archived,
        history_mode: HistoryMode::Paginated,
        model_provider: info.model_provider.as_deref().unwrap_or(NO_MODEL).to_owned(),
        model: info.model.clone(),
        reasoning_effort: info.effort.clone(),
        created_at: seconds(info.created_at_ms),
        updated_at: seconds(state.updated_at_ms),
        recency_at: Some(seconds(state.updated_at_ms)),
        status,
        path: (!ephemeral).then(|| format!("threadle://{}", info.id)),
        cwd: info.cwd.clone(),
        cli_version: CODEX_VERSION.to_owned(),
        originator: info.originator.clone(),
        source: "vscode".to_owned(),
        thread_source: info.thread_source.clone(),
        project_id: info.project_id.clone(),
        git_info: info.git_info.clone(),
        metadata: info.metadata.clone(),
        seq: state.seq,
        turn_count: state.turn_count,
        turns: Vec::new(),
    }
}
