//! From a stored message to the items that it begins and finishes.

use std::{ops::RangeInclusive, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{History, incoming::role_of};
use crate::{
    model::*,
    protocol::Result,
    provider,
    store::{Direction, Entry, EntryKind, ItemEffect, ItemRole, StoreError},
};

/// How many entries back the call is looked for, where the store does not link an output to it.
const UNPAIRED_REACH: Depth = 256;

/// The body of a compaction's entry.
#[derive(Serialize, Deserialize)]
pub(crate) struct CompactionBody {
    pub item: ThreadItem,
    pub cut: Cut,
}

/// A compaction's cut in an export. A cut counts entries, so it holds only at the same depth.
#[derive(Serialize, Deserialize)]
pub(crate) struct ExactCut {
    pub depth: Depth,
    pub cut: Cut,
}

/// A projection, before a result is joined to its call.
enum Loose {
    Item(ThreadItem),
    Result(ToolResult),
}

/// Remembers the last turn id that was looked up, since neighbours mostly share it.
#[derive(Default)]
pub(super) struct TurnIds(Option<(Depth, TurnId)>);

impl TurnIds {
    pub async fn get(&mut self, history: &History, opened: Depth) -> Result<TurnId> {
        if let Some((_, id)) = self.0.as_ref().filter(|(known, _)| *known == opened) {
            return Ok(id.clone());
        }
        let id = history.turn_id(opened).await?;
        self.0 = Some((opened, id.clone()));
        Ok(id)
    }

    pub fn note(&mut self, depth: Depth, entry: &Entry) {
        if let EntryKind::TurnOpened { id } = &entry.kind {
            self.0 = Some((depth, id.clone()));
        }
    }
}

impl History {
    /// What the entry does to items: one part for each of [`Entry::items`].
    pub async fn parts(&self, entry: &Entry) -> Result<Vec<Part>> {
        self.join(entry, &entry.body.text()?).await
    }

    /// The messages at `depths`, decoded. Compactions are not among them.
    pub async fn steps(&self, depths: RangeInclusive<Depth>) -> Result<Vec<Arc<Step>>> {
        let (mut steps, mut turns) = (Vec::new(), TurnIds::default());
        let mut scan = self.ancestry.scan(depths, Direction::Forward);
        while let Some((depth, entry)) = scan.next().await? {
            steps.extend(self.step(depth, &entry, &mut turns).await?.map(Arc::new));
        }
        Ok(steps)
    }

    /// The entry at `depth` decoded, if it is a message.
    pub(super) async fn step(
        &self,
        depth: Depth,
        entry: &Entry,
        turns: &mut TurnIds,
    ) -> Result<Option<Step>> {
        turns.note(depth, entry);
        let EntryKind::Message(head) = &entry.kind else { return Ok(None) };
        let json = entry.body.text()?;
        let mut parts = self.join(entry, &json).await?;
        if let (Format::OpenaiResponses, [part]) = (head.format, parts.as_mut_slice()) {
            self.pair_built_in(depth, part, &json).await?;
        }
        let turn_id =
            if head.injected { None } else { Some(turns.get(self, entry.marks.turn).await?) };
        let original = match head.format {
            Format::Items => None,
            format => {
                let json = json.try_into().map_err(StoreError::damaged)?;
                Some(Message { format, json, model: head.model.clone() })
            }
        };
        Ok(Some(Step::new(depth, turn_id, parts, original)))
    }

    /// The latest compaction on the path.
    pub async fn compaction(&self) -> Result<Option<Compacted>> {
        let depth = self.marks.compaction;
        let Some(entry) = self.marked(depth).await? else { return Ok(None) };
        let CompactionBody { item, cut } = entry.body.parse()?;
        Ok(Some(Compacted { depth, item, cut }))
    }

    async fn join(&self, entry: &Entry, json: &str) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        for (reference, loose) in entry.items().iter().zip(project(entry, json)?) {
            parts.push(match (loose, reference.finishes) {
                (Loose::Item(item), None) => Part::Begin(item),
                (Loose::Item(item), Some(origin)) => Part::Finish { begun: origin.depth, item },
                (Loose::Result(result), None) => Part::Begin(orphan(&reference.id, &result)),
                (Loose::Result(result), Some(origin)) => {
                    let call = self.call(origin.depth, &reference.id).await?;
                    Part::Finish {
                        begun: origin.depth,
                        item: call.with_result(&result).map_err(StoreError::damaged)?,
                    }
                }
            });
        }
        Ok(parts)
    }

    /// Version 0.1.0 stored a built-in tool's call and its output as two `custom` items, and so
    /// they stay in the history. A context needs them as a call and its result.
    async fn pair_built_in(&self, depth: Depth, part: &mut Part, json: &str) -> Result<()> {
        let is_unpaired =
            matches!(part.item().body(), ItemBody::Custom(_) | ItemBody::FunctionCallOutput(_));
        if !is_unpaired || !provider::is_built_in(json) {
            return Ok(());
        }
        let read = |json: &str| {
            let projected = provider::project(Format::OpenaiResponses, json);
            projected.map(|mut projected| projected.pop()).map_err(StoreError::damaged)
        };
        let id = part.item().id().clone();
        let result = match read(json)? {
            Some(Projected::Result(result)) => result,
            Some(Projected::Item { body, .. }) => {
                *part = Part::Begin(ThreadItem::new(id, *body));
                return Ok(());
            }
            None => return Ok(()),
        };
        *part = Part::Begin(orphan(&id, &result));
        let mut scan = self
            .ancestry
            .scan(depth.saturating_sub(UNPAIRED_REACH)..=depth - 1, Direction::Backward);
        while let Some((begun, entry)) = scan.next().await? {
            if let EntryKind::Message(head) = &entry.kind
                && let (Format::OpenaiResponses, [stored]) = (head.format, head.items.as_slice())
                && stored.role == ItemRole::Extended
                && let Some(Projected::Item { id: Some(id), body }) = read(&entry.body.text()?)?
                && id == result.call_id
            {
                let item = ThreadItem::new(stored.id.clone(), *body).with_result(&result);
                *part = Part::Finish { begun, item: item.map_err(StoreError::damaged)? };
                break;
            }
        }
        Ok(())
    }

    async fn call(&self, depth: Depth, id: &ItemId) -> Result<ThreadItem> {
        let entry = self.ancestry.entry(depth).await?;
        let call =
            project(&entry, &entry.body.text()?)?.into_iter().find_map(|loose| match loose {
                Loose::Item(item) if item.id() == id => Some(item),
                _ => None,
            });
        Ok(call.ok_or_else(|| StoreError::damaged(format!("entry {depth} lacks the call {id}")))?)
    }
}

fn project(entry: &Entry, json: &str) -> Result<Vec<Loose>, StoreError> {
    let head = match &entry.kind {
        EntryKind::Message(head) => head,
        EntryKind::Compaction { .. } => {
            let body: CompactionBody = serde_json::from_str(json).map_err(StoreError::damaged)?;
            return Ok(vec![Loose::Item(body.item)]);
        }
        _ => return Ok(Vec::new()),
    };
    if head.format == Format::Items {
        let json: Json = json.parse().map_err(StoreError::damaged)?;
        let item = |reference: &ItemEffect| ThreadItem::stored(reference.id.clone(), json.clone());
        return Ok(head.items.iter().map(item).map(Loose::Item).collect());
    }
    let mut projected = provider::project(head.format, json).map_err(StoreError::damaged)?;
    let roles = projected.iter().map(|projected| match projected {
        Projected::Item { body, .. } => role_of(body),
        Projected::Result(_) => ItemRole::Other,
    });
    if !roles.eq(head.items.iter().map(|item| item.role)) {
        projected =
            provider::project_as_released(head.format, json).map_err(StoreError::damaged)?;
    }
    if projected.len() != head.items.len() {
        return Err(StoreError::damaged("a message does not hold the items that its entry lists"));
    }
    let loose = |(projected, reference): (Projected, &ItemEffect)| match projected {
        Projected::Item { body, .. } => Loose::Item(ThreadItem::new(reference.id.clone(), *body)),
        // The entry decides whether a result left its call open.
        Projected::Result(result) if result.status == ItemStatus::InProgress && !reference.open => {
            Loose::Result(ToolResult { status: ItemStatus::Completed, ..result })
        }
        Projected::Result(result) => Loose::Result(result),
    };
    Ok(projected.into_iter().zip(&head.items).map(loose).collect())
}

/// A result whose call is not on the path stands as an item of its own.
fn orphan(id: &ItemId, result: &ToolResult) -> ThreadItem {
    let output = FunctionCallOutput {
        name: result.call_id.to_string(),
        namespace: None,
        output: Json::of(&result.text()),
    };
    ThreadItem::new(id.clone(), output)
}
