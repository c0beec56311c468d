//! A session that was written from a thread begins with what that thread has already.
//!
//! That part is its seed, and is known by its times: a tool dates all that it adds by the clock.

use std::mem;

use serde::{Deserialize, Serialize};

use super::{
    digest::{self, Digest},
    pass::Pass,
    upload::Upload,
};
use crate::{
    harness::{Bookmark, Track},
    model::{ItemBody, ItemId, ThreadItem, TurnId},
    protocol::{Seed, ThreadChange, ThreadEvent, ThreadHeader},
};

/// Passes over the seed, and gives the rest to an [`Upload`].
pub(super) struct Seeded<'a> {
    pass: &'a Pass<'a>,
    external_id: String,
    /// The versions that the file may be, the oldest first.
    seeds: Vec<Seed>,
    written: Written,
    /// What follows the seed so far, and may yet be part of a later version's.
    held: Vec<ThreadEvent>,
    /// The seed's last turn, until it ends or something is added to it.
    last_turn: Option<TurnId>,
    upload: Option<Box<Upload<'a>>>,
}

/// A seed's items. The tool knows them by ids of its own, and names them when it rewinds or compacts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Written {
    pub seed: Seed,
    items: Vec<Likeness>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Likeness {
    id: ItemId,
    content: Digest,
    kind: Digest,
    at_ms: i64,
}

impl<'a> Seeded<'a> {
    /// `seeds` has one at least.
    pub fn new(pass: &'a Pass<'a>, external_id: &str, seeds: Vec<Seed>) -> Self {
        let written = Written { seed: seeds[0], items: Vec::new() };
        let external_id = external_id.to_owned();
        Self { pass, external_id, seeds, written, held: Vec::new(), last_turn: None, upload: None }
    }

    /// Takes an event of a file whose version is not certain yet.
    fn sift(&mut self, event: ThreadEvent) {
        let is_prompt =
            item_of(&event).is_some_and(|it| matches!(it.body(), ItemBody::UserMessage(_)));
        let mut later = self.seeds.iter().rev();
        if let Some(seed) = later.find(|seed| is_prompt && seed.prompt_at_ms == event.at_ms) {
            self.written.seed = *seed;
            mem::take(&mut self.held).into_iter().for_each(|held| self.skip(held));
        }
        if self.held.is_empty() && event.at_ms <= self.written.seed.end_at_ms {
            self.skip(event);
        } else {
            self.held.push(event);
        }
    }

    fn skip(&mut self, event: ThreadEvent) {
        self.written.items.extend(Likeness::of(&event));
        match event.change {
            ThreadChange::TurnStarted { turn_id } => self.last_turn = Some(turn_id),
            ThreadChange::TurnEnded { .. } => self.last_turn = None,
            _ => {}
        }
    }

    /// The event, after the start of its turn if that lies in the seed.
    fn in_turn(&mut self, event: ThreadEvent) -> impl Iterator<Item = ThreadEvent> + use<> {
        let start = match event.change {
            ThreadChange::Item(_) | ThreadChange::Compacted { .. } => self.last_turn.take(),
            ThreadChange::TurnStarted { .. } | ThreadChange::TurnEnded { .. } => {
                self.last_turn = None;
                None
            }
            _ => None,
        };
        let start = start.map(|turn_id| ThreadChange::TurnStarted { turn_id });
        start.map(|change| ThreadEvent::new(event.at_ms, change)).into_iter().chain([event])
    }

    /// Settles the version, and sends what was held.
    fn upload(&mut self) -> Box<Upload<'a>> {
        self.upload.take().unwrap_or_else(|| {
            let written = mem::take(&mut self.written);
            let mut upload = Box::new(Upload::after_seed(self.pass, &self.external_id, written));
            for held in mem::take(&mut self.held) {
                self.in_turn(held).for_each(|event| upload.push(event));
            }
            upload
        })
    }
}

impl Track for Seeded<'_> {
    fn push(&mut self, event: ThreadEvent) {
        if self.upload.is_none() && self.seeds.iter().any(|seed| event.at_ms <= seed.end_at_ms) {
            return self.sift(event);
        }
        let mut upload = self.upload();
        self.in_turn(event).for_each(|event| upload.push(event));
        self.upload = Some(upload);
    }

    fn finish(mut self: Box<Self>, header: ThreadHeader, mut tail: Vec<ThreadEvent>) {
        if self.upload.is_none() && self.held.is_empty() {
            tail.retain(|event| event.at_ms > self.written.seed.end_at_ms);
        }
        let upload = self.upload();
        upload.finish(header, tail.into_iter().flat_map(|event| self.in_turn(event)).collect());
    }

    fn is_bound(&self) -> bool {
        true
    }

    fn set_bookmark(&mut self, bookmark: Bookmark) {
        if let (Some(upload), None) = (&mut self.upload, &self.last_turn) {
            upload.set_bookmark(bookmark);
        }
    }
}

impl Written {
    pub fn last_item(&self) -> Option<&ItemId> {
        self.items.last().map(|item| &item.id)
    }

    pub fn has(&self, id: &ItemId) -> bool {
        self.items.iter().any(|item| item.id == *id)
    }

    /// The items of a thread's path that the seed can have been written from.
    pub fn originals(&self, path: &[ThreadEvent]) -> Vec<Likeness> {
        let earlier = path.iter().filter(|event| event.at_ms <= self.seed.end_at_ms);
        earlier.filter_map(Likeness::of).collect()
    }

    /// The id of the original that is most like this item of the seed.
    pub fn original_id(&self, id: &ItemId, originals: &[Likeness]) -> Option<ItemId> {
        let copy = self.items.iter().find(|item| item.id == *id)?;
        let distance = |it: &&Likeness| {
            let apart = it.at_ms.abs_diff(copy.at_ms);
            (it.content != copy.content, it.id != copy.id, it.kind != copy.kind, apart)
        };
        originals.iter().rev().min_by_key(distance).map(|original| original.id.clone())
    }
}

impl Likeness {
    fn of(event: &ThreadEvent) -> Option<Self> {
        let item = item_of(event)?;
        let kind = digest::of_bytes(item.body().type_name().as_bytes());
        let (id, content) = (item.id().clone(), digest::of_content(item));
        Some(Self { id, content, kind, at_ms: event.at_ms })
    }
}

fn item_of(event: &ThreadEvent) -> Option<&ThreadItem> {
    match &event.change {
        ThreadChange::Item(item) | ThreadChange::Compacted { item, .. } => Some(item),
        _ => None,
    }
}
