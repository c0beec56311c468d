//! Items in their latest version: in order, and by id.

use std::{collections::VecDeque, ops::RangeInclusive};

use super::{History, steps::TurnIds};
use crate::{
    model::{Depth, ItemId, Part, ThreadItem, TurnId},
    protocol::Result,
    service::error::{invalid, no_item},
    store::{Direction, Entry, Key, Position, Scan},
};

/// An item's place on a path: the entry that begins it, and which of that entry's parts it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Spot {
    pub depth: Depth,
    pub part: u32,
}

impl Spot {
    pub const FIRST: Self = Self { depth: 0, part: 0 };
    pub const LAST: Self = Self { depth: Depth::MAX, part: u32::MAX };

    pub fn start_of(depth: Depth) -> Self {
        Self { depth, part: 0 }
    }

    pub fn end_of(depth: Depth) -> Self {
        Self { depth, part: u32::MAX }
    }

    /// The nearest spot past this one. No item need be there.
    pub fn beyond(self, direction: Direction) -> Self {
        match (direction, self.part.checked_sub(1)) {
            (Direction::Forward, _) => Self { part: self.part.saturating_add(1), ..self },
            (Direction::Backward, Some(part)) => Self { part, ..self },
            (Direction::Backward, None) => Self::end_of(self.depth.saturating_sub(1)),
        }
    }
}

/// An item, and where it is.
#[derive(Debug, Clone)]
pub(crate) struct Found {
    pub item: ThreadItem,
    pub spot: Spot,
    pub turn_id: TurnId,
    pub started_at_ms: i64,
    pub completed_at_ms: Option<i64>,
}

/// A cursor over the items between two spots.
pub(crate) struct Items<'a> {
    history: &'a History,
    scan: Scan<'a>,
    spots: RangeInclusive<Spot>,
    direction: Direction,
    extended: bool,
    turns: TurnIds,
    ready: VecDeque<Found>,
}

impl Items<'_> {
    pub async fn next(&mut self) -> Result<Option<Found>> {
        while self.ready.is_empty() {
            let Some((depth, entry)) = self.scan.next().await? else { break };
            self.turns.note(depth, &entry);
            if begins_items(&entry) {
                let turn_id = self.turns.get(self.history, entry.marks.turn).await?;
                self.ready = self.history.begun_by(depth, &entry, &turn_id).await?.into();
                self.ready.retain(|found| {
                    self.spots.contains(&found.spot)
                        && (self.extended || !found.item.body().is_extended())
                });
            }
        }
        Ok(if self.direction == Direction::Forward {
            self.ready.pop_front()
        } else {
            self.ready.pop_back()
        })
    }
}

pub(super) fn begins_items(entry: &Entry) -> bool {
    !entry.is_injected() && entry.items().iter().any(|item| item.finishes.is_none())
}

impl History {
    /// The items at `spots`. Without `extended`, only those of the types that Codex has.
    pub fn items(
        &self,
        spots: RangeInclusive<Spot>,
        direction: Direction,
        extended: bool,
    ) -> Items<'_> {
        let scan = self.ancestry.scan(spots.start().depth..=spots.end().depth, direction);
        Items {
            history: self,
            scan,
            spots,
            direction,
            extended,
            turns: TurnIds::default(),
            ready: VecDeque::new(),
        }
    }

    /// The items that the entry at `depth` begins.
    pub async fn items_at(&self, depth: Depth) -> Result<Vec<Found>> {
        let Some(entry) = self.marked(depth).await?.filter(begins_items) else {
            return Ok(Vec::new());
        };
        self.begun_by(depth, &entry, &self.turn_id(entry.marks.turn).await?).await
    }

    /// The ids of the path's last item, and of its turn.
    pub async fn last_item_id(&self) -> Result<Option<(TurnId, ItemId)>> {
        let Some(entry) = self.marked(self.marks.item).await? else { return Ok(None) };
        let id =
            entry.items().iter().rfind(|item| item.finishes.is_none()).map(|item| item.id.clone());
        Ok(Some(self.turn_id(entry.marks.turn).await?).zip(id))
    }

    pub(super) async fn begun_by(
        &self,
        depth: Depth,
        entry: &Entry,
        turn_id: &TurnId,
    ) -> Result<Vec<Found>> {
        let (references, mut items) = (entry.items(), Vec::new());
        for ((part, reference), decoded) in
            (0..).zip(references.iter()).zip(self.parts(entry).await?)
        {
            let Part::Begin(item) = decoded else { continue };
            let mut found = Found {
                item,
                spot: Spot { depth, part },
                turn_id: turn_id.clone(),
                started_at_ms: entry.at_ms,
                completed_at_ms: (!reference.open).then_some(entry.at_ms),
            };
            if reference.open {
                self.bring_up_to_date(&mut found, entry.marks.turn).await?;
            }
            items.push(found);
        }
        Ok(items)
    }

    async fn bring_up_to_date(&self, found: &mut Found, turn: Depth) -> Result<()> {
        let versions = self.ancestry.find(Key::item(found.item.id()), Some(turn)).await?;
        let Some(&depth) = versions.last().filter(|depth| **depth > found.spot.depth) else {
            return Ok(());
        };
        let entry = self.ancestry.entry(depth).await?;
        let parts = self.parts(&entry).await?;
        if let Some(item) = parts.iter().map(Part::item).rfind(|item| item.id() == found.item.id())
        {
            found.completed_at_ms = (!item.is_in_progress()).then_some(entry.at_ms);
            found.item = item.clone();
        }
        Ok(())
    }

    /// The item of this id on the path.
    pub async fn find_item(&self, id: &ItemId, turn: Option<&TurnId>) -> Result<Found> {
        let scope = match turn {
            Some(turn) => Some(self.require_turn(turn).await?),
            None => None,
        };
        let mut on_path = Vec::new();
        for position in self.ancestry.find_anywhere(Key::item(id), scope).await? {
            if self.ancestry.contains(position).await? {
                on_path.push(position);
            }
        }
        let position = self.beginning_among(on_path, id, turn).await?.ok_or_else(|| no_item(id))?;
        self.item_begun_at(position.depth, id).await
    }

    pub async fn item_begun_at(&self, depth: Depth, id: &ItemId) -> Result<Found> {
        self.items_at(depth)
            .await?
            .into_iter()
            .find(|found| found.item.id() == id)
            .ok_or_else(|| no_item(id))
    }

    /// Which of `positions`, anywhere in the family, begins the item. The same turn may hold the
    /// id on several branches, and then the latest is taken.
    pub async fn beginning_among(
        &self,
        positions: Vec<Position>,
        id: &ItemId,
        turn: Option<&TurnId>,
    ) -> Result<Option<Position>> {
        let mut best: Option<(TurnId, i64, Position)> = None;
        for position in positions {
            let ancestry = self.ancestry.at(position);
            let entry = ancestry.entry(position.depth).await?;
            if entry.is_injected()
                || !entry.items().iter().any(|item| item.id == *id && item.finishes.is_none())
            {
                continue;
            }
            let its_turn =
                History { ancestry, marks: entry.marks }.turn_id(entry.marks.turn).await?;
            match &best {
                _ if turn.is_some_and(|turn| *turn != its_turn) => {}
                Some((other, ..)) if *other != its_turn => {
                    return Err(invalid(format!(
                        "item id {id} is ambiguous: turns {other} and {its_turn} both have it; pass turnId to say which"
                    )));
                }
                Some((_, at_ms, _)) if *at_ms > entry.at_ms => {}
                _ => best = Some((its_turn, entry.at_ms, position)),
            }
        }
        Ok(best.map(|(.., position)| position))
    }
}
