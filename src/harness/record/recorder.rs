//! One session's ids, settings and place on its path. The sibling files add what it records.

use std::path::Path;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::{calls::Calls, turns::Turns};
use crate::{
    harness::{
        Harness, Output, Track,
        reading::{Source, Time, fingerprint},
    },
    model::{ItemBody, ItemId, Settings, ThreadItem},
    protocol::{ThreadChange, ThreadEvent, ThreadHeader},
};

/// The folder of a session that names none.
const NO_FOLDER: &str = "/";

/// Records one session. A session in which nothing happens gives no thread.
pub(in crate::harness) struct Recorder<'a> {
    pub header: ThreadHeader,
    /// A change is recorded before the next item.
    pub settings: Settings,
    pub(super) output: &'a dyn Output,
    harness: Harness,
    external_id: String,
    track: Option<Box<dyn Track + 'a>>,
    /// Where events go once the source has ended.
    tail: Option<Vec<ThreadEvent>>,
    pub(super) recorded_settings: Option<Settings>,
    pub(super) now_ms: i64,
    /// Hashes of the ids given out, so that an id names one item or turn in the whole thread.
    pub(super) ids: FxHashSet<u64>,
    pub(super) turns: Turns,
    pub(super) calls: Calls,
    pub(super) position: Option<Position>,
    pub(super) first_item: Option<ItemId>,
}

/// The point just after an item.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::harness) struct Position {
    pub item: ItemId,
    pub(super) turn: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(source: &Source<'a>, session_id: &str) -> Self {
        let Source { output, harness, modified_ms: now_ms, .. } = *source;
        Self {
            header: ThreadHeader { originator: Some(harness.to_string()), ..Default::default() },
            settings: Settings::default(),
            output,
            harness,
            external_id: harness.external_id(session_id),
            track: None,
            tail: None,
            recorded_settings: None,
            now_ms,
            ids: FxHashSet::default(),
            turns: Turns::default(),
            calls: Calls::default(),
            position: None,
            first_item: None,
        }
    }

    /// Sets the time of what follows.
    pub fn at(&mut self, time: Time) {
        if let Time(Some(ms)) = time {
            self.now_ms = ms;
            self.header.created_at_ms.get_or_insert(ms);
        }
    }

    pub fn now(&self) -> Time {
        Time(Some(self.now_ms))
    }

    /// Records something that was held back, at its own time.
    pub fn as_of<T>(&mut self, time: Time, record: impl FnOnce(&mut Self) -> T) -> T {
        let now = self.now();
        self.at(time);
        let result = record(self);
        self.at(now);
        result
    }

    /// Makes this the thread of a sub-agent of that session.
    pub fn child_of(&mut self, session_id: &str) {
        self.header.parent_external_id = Some(self.harness.external_id(session_id));
    }

    /// Sets the folder, unless it is known: a session belongs to the one that it began in.
    pub fn began_in(&mut self, cwd: Option<&str>) {
        if let Some(cwd) = cwd.filter(|_| self.settings.cwd.is_empty()) {
            self.settings.cwd = cwd.to_owned();
        }
    }

    pub fn use_model(&mut self, model: Option<String>, provider: Option<String>) {
        self.settings.model = model.or(self.settings.model.take());
        self.settings.model_provider = provider.or(self.settings.model_provider.take());
    }

    pub fn model(&self) -> Option<&str> {
        self.settings.model.as_deref()
    }

    /// Any finished item. It gets `id`, unless that is missing or taken.
    pub fn item(&mut self, id: Option<&str>, body: impl Into<ItemBody>) -> ItemId {
        let body = body.into();
        let id = self.begin_item(id, &body);
        self.emit(ThreadChange::Item(ThreadItem::new(id.clone(), body)));
        id
    }

    /// The last item of the path.
    pub fn position(&self) -> Option<&Position> {
        self.position.as_ref()
    }

    /// The first item that was recorded since this was last asked.
    pub fn take_first_item(&mut self) -> Option<ItemId> {
        self.first_item.take()
    }

    /// Leaves this branch, and goes on from `target`, or from the very start.
    pub fn move_to(&mut self, target: Option<Position>) {
        if target != self.position {
            self.end_turn();
            let item_id = target.as_ref().map(|target| target.item.clone());
            self.emit(ThreadChange::HeadMoved { item_id });
            self.go_on_from(target);
        }
    }

    /// Makes this a fork of the session in the file at `path`. What is recorded until
    /// [`Self::end_inherited`] must be the start of that session, as its own reading gives it.
    pub fn begin_inherited(&mut self, session_id: &str, path: &Path) {
        let source = self.harness.external_id(session_id);
        self.open_track().begin_inherited(&source, path);
    }

    /// Says that the fork leaves its source here.
    pub fn end_inherited(&mut self) {
        self.end_turn();
        let target = self.position.clone();
        self.open_track().end_inherited(target.as_ref().map(|target| target.item.clone()));
        self.go_on_from(target);
    }

    fn go_on_from(&mut self, target: Option<Position>) {
        self.turns.return_to(target.as_ref());
        self.position = target;
        self.recorded_settings = None;
    }

    /// Ends the session, with whatever it left open closed for now.
    pub fn finish(mut self) {
        if self.turns.is_empty() {
            return;
        }
        if self.recorded_settings.is_none() {
            self.record_settings();
        }
        self.header.name.take_if(|name| name.trim().is_empty());
        self.open_track();
        self.tail = Some(Vec::new());
        self.end_turn();
        if let (Some(track), Some(tail)) = (self.track, self.tail) {
            track.finish(self.header, tail);
        }
    }

    pub(super) fn begin_item(&mut self, id: Option<&str>, body: &ItemBody) -> ItemId {
        self.record_settings();
        let id = ItemId::adopt(&self.unique_id(id, "item"));
        let turn = self.join_turn(&id, body);
        self.position = Some(Position { item: id.clone(), turn });
        self.first_item.get_or_insert_with(|| id.clone());
        id
    }

    pub(super) fn unique_id(&mut self, wanted: Option<&str>, kind: &str) -> String {
        let wanted = wanted.filter(|id| !id.is_empty());
        let mut number = self.ids.len();
        let mut id = wanted.map_or_else(|| self.numbered_id(kind, number), str::to_owned);
        while !self.ids.insert(fingerprint(&id)) {
            number += 1;
            id = self.numbered_id(wanted.unwrap_or(kind), number);
        }
        id
    }

    /// An id for what the source gives none. Each session of one thread counts from the start.
    pub(super) fn numbered_id(&mut self, kind: &str, number: usize) -> String {
        match self.open_track().is_bound() {
            true => format!("{kind}-{number}-{:08x}", fingerprint(&self.external_id) as u32),
            false => format!("{kind}-{number}"),
        }
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.ids.contains(&fingerprint(id))
    }

    pub(super) fn record_settings(&mut self) {
        if self.recorded_settings.as_ref() != Some(&self.settings) {
            self.recorded_settings = Some(self.settings.clone());
            let settings = Settings { cwd: self.cwd().to_owned(), ..self.settings.clone() };
            self.emit(ThreadChange::Settings(Box::new(settings)));
        }
    }

    pub(super) fn cwd(&self) -> &str {
        if self.settings.cwd.is_empty() { NO_FOLDER } else { &self.settings.cwd }
    }

    pub(super) fn emit(&mut self, change: ThreadChange) {
        self.release_call();
        self.send(self.now_ms, change);
    }

    pub(super) fn send(&mut self, at_ms: i64, change: ThreadChange) {
        let event = ThreadEvent { at_ms, change };
        match &mut self.tail {
            Some(tail) => tail.push(event),
            None => self.open_track().push(event),
        }
    }

    pub(super) fn open_track(&mut self) -> &mut (dyn Track + 'a) {
        self.header.created_at_ms.get_or_insert(self.now_ms);
        let output = self.output;
        self.track.get_or_insert_with(|| output.open(&self.external_id, &self.header)).as_mut()
    }
}
