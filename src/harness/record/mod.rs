//! Turns what an importer finds into events: opens and closes turns, gives ids, joins each call
//! with its result, and moves the head.

mod blocks;
mod calls;
mod tools;
mod tree;
mod turns;

use rustc_hash::FxHashSet;

use self::{calls::Calls, turns::Turns};
pub(super) use self::{
    tools::Outcome,
    tree::{Link, Parent, Queue, Tree},
};
use super::{
    Harness, Output, Track,
    reading::{Time, fingerprint},
};
use crate::{
    model::{
        AgentMessage, CompactionStrategy, ContextCompaction, HookPrompt, HookPromptFragment,
        ItemBody, ItemId, Reasoning, Settings, ThreadItem, UserInput, UserMessage,
    },
    protocol::{ThreadChange, ThreadEvent, ThreadHeader},
};

/// The folder of a session that names none.
const NO_FOLDER: &str = "/";

/// Records one session. A session in which nothing happens gives no thread.
pub(super) struct Recorder<'a> {
    pub header: ThreadHeader,
    /// A change is recorded before the next item.
    pub settings: Settings,
    output: &'a dyn Output,
    harness: Harness,
    external_id: String,
    track: Option<Box<dyn Track + 'a>>,
    /// Where events go once the source has ended.
    tail: Option<Vec<ThreadEvent>>,
    recorded_settings: Option<Settings>,
    now_ms: i64,
    /// Hashes of the ids given out, so that an id names one item or turn in the whole thread.
    ids: FxHashSet<u64>,
    turns: Turns,
    calls: Calls,
    position: Option<Position>,
    first_item: Option<ItemId>,
}

/// The point just after an item.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Position {
    pub item: ItemId,
    turn: usize,
}

impl<'a> Recorder<'a> {
    pub fn new(output: &'a dyn Output, harness: Harness, session_id: &str, now_ms: i64) -> Self {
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

    /// What a person sent. It begins a turn, unless the harness marks turns itself.
    pub fn prompt(&mut self, id: Option<&str>, mut content: Vec<UserInput>) -> Option<ItemId> {
        content.retain(|part| part.as_text().is_none_or(|text| !text.trim().is_empty()));
        if content.is_empty() {
            return None;
        }
        self.make_way_for_prompt();
        Some(self.item(id, UserMessage { content, client_id: None }))
    }

    pub fn prompt_text(&mut self, id: Option<&str>, text: &str) {
        self.prompt(id, vec![UserInput::text(text)]);
    }

    pub fn say(&mut self, id: Option<&str>, text: impl Into<String>) {
        let text = text.into();
        if !text.trim().is_empty() {
            self.item(id, AgentMessage::from_text(text));
        }
    }

    pub fn think(&mut self, id: Option<&str>, reasoning: Reasoning) {
        if reasoning != Reasoning::default() {
            self.item(id, reasoning);
        }
    }

    /// Any finished item. It gets `id`, unless that is missing or taken.
    pub fn item(&mut self, id: Option<&str>, body: impl Into<ItemBody>) -> ItemId {
        let body = body.into();
        let id = self.begin_item(id, &body);
        self.emit(ThreadChange::Item(ThreadItem::new(id.clone(), body)));
        id
    }

    /// Text that the harness sent to the model, and that nobody typed.
    pub fn inject(&mut self, origin: &str, text: &str) {
        if !text.trim().is_empty() {
            let fragment = HookPromptFragment { text: text.into(), hook_run_id: origin.into() };
            let id = ItemId::adopt(&self.unique_id(None, "injected"));
            let item = ThreadItem::new(id, HookPrompt { fragments: vec![fragment] });
            self.record_settings();
            self.emit(ThreadChange::Injected(item));
        }
    }

    /// A compaction, after which the context is its summary, its tail and the items in `kept`.
    pub fn compact(&mut self, id: Option<&str>, mut body: ContextCompaction, kept: Vec<ItemId>) {
        body.strategy = Some(CompactionStrategy::Provided);
        body.summary = body.summary.filter(|summary| !summary.trim().is_empty());
        let body = body.into();
        let item = ThreadItem::new(self.begin_item(id, &body), body);
        self.emit(ThreadChange::Compacted { item, kept, cut: None });
    }

    /// A compaction that keeps everything from `first_kept` on, or nothing.
    pub fn summarise(&mut self, id: Option<&str>, summary: String, first_kept: Option<ItemId>) {
        let body = ContextCompaction {
            summary: Some(summary),
            first_kept_item_id: first_kept,
            ..ContextCompaction::default()
        };
        self.compact(id, body, Vec::new());
    }

    pub fn label(&mut self, item_id: ItemId, label: Option<String>) {
        self.emit(ThreadChange::Annotated { item_id, turn_id: None, pinned: None, label });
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
            self.turns.return_to(target.as_ref());
            self.position = target;
            self.recorded_settings = None;
        }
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

    fn begin_item(&mut self, id: Option<&str>, body: &ItemBody) -> ItemId {
        self.record_settings();
        let id = ItemId::adopt(&self.unique_id(id, "item"));
        let turn = self.join_turn(&id, body);
        self.position = Some(Position { item: id.clone(), turn });
        self.first_item.get_or_insert_with(|| id.clone());
        id
    }

    fn unique_id(&mut self, wanted: Option<&str>, kind: &str) -> String {
        let wanted = wanted.filter(|id| !id.is_empty());
        let mut number = self.ids.len();
        let mut id = wanted.map_or_else(|| format!("{kind}-{number}"), str::to_owned);
        while !self.ids.insert(fingerprint(&id)) {
            number += 1;
            id = format!("{}-{number}", wanted.unwrap_or(kind));
        }
        id
    }

    pub fn has_id(&self, id: &str) -> bool {
        self.ids.contains(&fingerprint(id))
    }

    fn record_settings(&mut self) {
        if self.recorded_settings.as_ref() != Some(&self.settings) {
            self.recorded_settings = Some(self.settings.clone());
            let settings = Settings { cwd: self.cwd().to_owned(), ..self.settings.clone() };
            self.emit(ThreadChange::Settings(Box::new(settings)));
        }
    }

    fn cwd(&self) -> &str {
        if self.settings.cwd.is_empty() { NO_FOLDER } else { &self.settings.cwd }
    }

    fn emit(&mut self, change: ThreadChange) {
        self.release_call();
        self.send(self.now_ms, change);
    }

    fn send(&mut self, at_ms: i64, change: ThreadChange) {
        let event = ThreadEvent { at_ms, change };
        match &mut self.tail {
            Some(tail) => tail.push(event),
            None => self.open_track().push(event),
        }
    }

    fn open_track(&mut self) -> &mut (dyn Track + 'a) {
        self.header.created_at_ms.get_or_insert(self.now_ms);
        let output = self.output;
        self.track.get_or_insert_with(|| output.open(&self.external_id, &self.header)).as_mut()
    }
}
