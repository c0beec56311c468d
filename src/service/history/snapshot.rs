//! A thread at one moment.

use std::{collections::BTreeSet, sync::Arc};

use super::{History, Usage, WindowCache, items::Found};
use crate::{
    model::*,
    protocol::{CODEX_VERSION, ErrorKind, NO_MODEL, Result},
    protocol::{Extended, Extensible},
    service::error::{invalid, no_item, no_turn, turn_left},
    store::{self, Ancestry, Key, LaneId, ListScope, Position, Store, ThreadRecord},
};

const PREVIEW_CHARS: usize = 200;
/// How far past the first user message a preview is looked for.
const PREVIEW_ENTRIES: Depth = 200;

/// A thread at one moment: its record, and the history that ends at its head.
#[derive(Clone)]
pub(crate) struct ThreadSnapshot {
    pub record: ThreadRecord,
    pub history: History,
    pub settings: Arc<Settings>,
    /// The id of the latest turn.
    pub last_turn: Option<TurnId>,
    pub window: WindowCache,
}

impl ThreadSnapshot {
    pub async fn load(store: Arc<dyn Store>, record: ThreadRecord) -> Result<Self> {
        let history =
            History::load(Ancestry::new(store, record.info.family, record.state.head)).await?;
        Self::over(record, history).await
    }

    pub async fn over(record: ThreadRecord, history: History) -> Result<Self> {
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
        self.last_turn.as_ref().filter(|_| self.history.marks.turn_is_open())
    }

    pub async fn goal(&self) -> Result<Option<ThreadGoal>> {
        let Some(goal) = self.history.read_goal().await? else { return Ok(None) };
        let total = |usage: Option<Usage>| usage.map_or(0, |usage| usage.total.total_tokens);
        let spent = total(self.history.usage().await?).saturating_sub(total(
            self.history.up_to(self.history.marks.goal).await?.usage().await?,
        ));
        Ok(Some(ThreadGoal {
            thread_id: self.id(),
            tokens_used: goal.tokens_used.saturating_add(spent),
            ..goal
        }))
    }

    /// Where the turn was opened, for a caller that would write to it.
    pub async fn opening_of(&self, id: &TurnId) -> Result<Depth> {
        if self.last_turn.as_ref() == Some(id) {
            return Ok(self.history.marks.turn);
        }
        match self.history.find_turn(id).await? {
            Some(opened) => Ok(opened),
            None if self.left_turn(id).await?.is_some() => Err(turn_left(self.id(), id)),
            None => Err(no_turn(id)),
        }
    }

    /// The turn of this id, if the thread wrote it and has since moved off it. Of several, the latest.
    pub async fn left_turn(&self, id: &TurnId) -> Result<Option<Turn>> {
        if self.last_turn.as_ref() == Some(id) || self.history.find_turn(id).await?.is_some() {
            return Ok(None);
        }
        let openings = self.history.ancestry.find_anywhere(Key::turn(id), Some(0)).await?;
        let own = openings.into_iter().filter(|opening| opening.lane.thread == self.id());
        let Some(opening) = own.max_by_key(|opening| opening.lane.number) else { return Ok(None) };
        let branch = self.history.at(self.end_of_branch(opening, None).await?).await?;
        let span = branch.span(opening.depth).await?;
        branch.turn(&span, TurnItemsView::Summary, false).await.map(Some)
    }

    /// The latest turn, for a caller that knows there is one.
    pub async fn last_turn_as(&self, view: TurnItemsView, extended: bool) -> Result<Turn> {
        self.history.turn(&self.history.span(self.history.marks.turn).await?, view, extended).await
    }

    /// The start of the first user message that asks for something.
    pub async fn preview(&self) -> Result<String> {
        let first = self.history.marks.first_user_message;
        if first == 0 {
            return Ok(String::new());
        }
        // It is nearly always the first, and a scan would read ahead.
        for depth in first..=self.history.depth().min(first + PREVIEW_ENTRIES) {
            for found in self.history.items_at(depth).await? {
                if let ItemBody::UserMessage(message) = found.item.body()
                    && let Some(title) = title_in(&message.text())
                {
                    return Ok(preview_of(title));
                }
            }
        }
        Ok(String::new())
    }

    /// Whether the entries past `depth` may give a better preview than the record has.
    pub fn is_preview_stale(&self, depth: Depth) -> bool {
        let (preview, first) = (&self.record.info.preview, self.history.marks.first_user_message);
        match title_in(preview) {
            _ if first > depth => true,
            None if preview.is_empty() => first > 0 && depth < first + PREVIEW_ENTRIES,
            // Earlier versions took the first message as it was.
            title => title != Some(preview.trim()),
        }
    }

    /// The living threads that share a root with this one, oldest first.
    pub async fn family(&self) -> Result<Vec<store::ThreadRecord>> {
        Ok(store::list_all(
            &**self.history.ancestry.store(),
            ListScope::Family(self.record.info.family),
        )
        .await?)
    }

    /// What a fork inherited, as it was when it was made.
    pub async fn base(&self) -> Result<Option<Position>> {
        Ok(self.history.ancestry.lane(LaneId { thread: self.id(), number: 0 }).await?.parent)
    }

    /// An item on any of the thread's branches, with the history of that branch. The present
    /// path comes first.
    pub async fn find_item_anywhere(
        &self,
        id: &ItemId,
        turn: Option<&TurnId>,
    ) -> Result<(Found, History)> {
        match self.history.find_item(id, turn).await {
            Err(error) if error.kind == ErrorKind::NotFound => {}
            on_path => return Ok((on_path?, self.history.clone())),
        }
        let base = self.base().await?;
        let mut reachable = Vec::new();
        for position in self.history.ancestry.find_anywhere(Key::item(id), None).await? {
            let inherited = match base {
                Some(base) => self.history.ancestry.at(base).contains(position).await?,
                None => false,
            };
            if inherited || position.lane.thread == self.id() {
                reachable.push(position);
            }
        }
        // Each reading of a session gives its items the same ids, and the latest counts.
        let is_imported = self.record.info.import_cursor.is_some();
        let age =
            |at: &Position| is_imported.then(|| (at.lane.thread == self.id(), at.lane.number));
        reachable.sort_by_key(age);
        let mut position = None;
        let lanes: Vec<_> = reachable.chunk_by(|a, b| age(a) == age(b)).rev().collect();
        for copies in lanes {
            position = self.history.beginning_among(copies.to_vec(), id, turn).await?;
            if position.is_some() {
                break;
            }
        }
        let position = position.ok_or_else(|| no_item(id))?;
        let branch = self.history.at(self.end_of_branch(position, base).await?).await?;
        Ok((branch.item_begun_at(position.depth, id).await?, branch))
    }

    /// [`find_item_anywhere`](Self::find_item_anywhere), by an id or by its [short](ItemId::short) form.
    pub async fn find_referred(
        &self,
        id: &ItemId,
        turn: Option<&TurnId>,
    ) -> Result<(Found, History)> {
        let prefix = match (self.find_item_anywhere(id, turn).await, id.as_short()) {
            (Err(error), Some(prefix)) if error.kind == ErrorKind::NotFound => prefix,
            (found, _) => return found,
        };
        let (ancestry, mut ids) = (&self.history.ancestry, BTreeSet::new());
        for position in ancestry.store().find_by_prefix(self.record.info.family, prefix).await? {
            let entry = ancestry.at(position).entry(position.depth).await?;
            let items = entry.items();
            ids.extend(
                items.iter().map(|item| item.id.clone()).filter(|long| long.short() == id.as_str()),
            );
        }
        let mut found = Vec::new();
        for long in &ids {
            match self.find_item_anywhere(long, turn).await {
                Err(error) if error.kind == ErrorKind::NotFound => {}
                one => found.push(one?),
            }
        }
        if let [(one, _), (other, _), ..] = &found[..] {
            let (one, other) = (one.item.id(), other.item.id());
            return Err(invalid(format!(
                "{id} is short for both {one} and {other}; give one of those"
            )));
        }
        found.pop().ok_or_else(|| no_item(id))
    }

    /// The furthest that the thread has gone from `position`, one of its own or an inherited one.
    async fn end_of_branch(&self, position: Position, base: Option<Position>) -> Result<Position> {
        let lanes = self.history.ancestry.lanes(self.id()).await?;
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

/// [`describe`], with the thread's owner.
pub(crate) fn describe_whole(
    record: &ThreadRecord,
    status: ThreadStatus,
    ephemeral: bool,
) -> Extended<Thread> {
    describe(record, status, ephemeral).extended(|ext| ext.owner.clone_from(&record.info.owner))
}

pub(crate) fn preview_of(text: &str) -> String {
    text.trim().chars().take(PREVIEW_CHARS).collect()
}
