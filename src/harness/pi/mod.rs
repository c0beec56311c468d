//! Pi's session files: a tree of entries, whose leaf is the last line.

mod context;
mod listing;
mod messages;
mod records;

use indexmap::IndexMap;

use self::{
    context::{Effect, Entries},
    messages::custom,
    records::Entry,
};
use super::{
    ReadError,
    reading::{Source, tool_output},
    record::{Link, Outcome, Parent, Queue, Recorder, Tree},
};
use crate::model::{BranchSummary, ItemId, Json, JsonObject};

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut session: Option<Session<'_>> = None;
    let (mut queue, mut index) = (Queue::default(), 0);
    source.each_record(|line, entry: Entry| {
        let session = session.get_or_insert_with(|| Session::new(source, &entry));
        if entry.r#type != "session" {
            index += 1;
            queue.push(entry.link(line, index), entry);
            session.take_ready(&mut queue);
        }
    })?;
    if let Some(mut session) = session {
        queue.close();
        session.take_ready(&mut queue);
        session.recorder.finish();
    }
    Ok(())
}

struct Session<'a> {
    source: &'a Source<'a>,
    recorder: Recorder<'a>,
    tree: Tree,
    /// Pi's labels hold on every branch, so they are repeated on each new one.
    labels: IndexMap<ItemId, Option<String>>,
    /// The last item of the branch that was left last.
    left: Option<ItemId>,
    entries: Entries,
    /// The items of the entry that is being recorded, and the last one before them.
    items: Vec<ItemId>,
    last_item: Option<ItemId>,
    /// The system prompt's parts.
    system_texts: Vec<String>,
    system_sections: IndexMap<String, Option<String>>,
}

impl<'a> Session<'a> {
    fn new(source: &'a Source<'a>, first: &Entry) -> Self {
        let id = first.id.as_deref().filter(|_| first.r#type == "session");
        let mut recorder = Recorder::new(source, id.unwrap_or(source.stem()));
        recorder.at(first.timestamp);
        recorder.began_in(first.cwd.as_deref());
        recorder.use_model(first.model_id.clone(), first.provider.clone());
        let (tree, labels, left, entries) = Default::default();
        let (items, last_item, system_texts, system_sections) = Default::default();
        Self {
            source,
            recorder,
            tree,
            labels,
            left,
            entries,
            items,
            last_item,
            system_texts,
            system_sections,
        }
    }

    fn take_ready(&mut self, queue: &mut Queue<Entry>) {
        while let Some((link, entry)) = queue.pop(&self.tree, self.source) {
            self.recorder.at(entry.timestamp);
            self.follow(&link.parent);
            self.last_item = self.recorder.position().map(|position| position.item.clone());
            let is_result = self.record(&link, entry);
            if is_result {
                self.tree.extend(&link.id, &mut self.recorder);
            } else {
                self.tree.begin(&link.id, &mut self.recorder);
            }
        }
    }

    fn follow(&mut self, parent: &Parent) {
        let last = self.recorder.position().map(|position| position.item.clone());
        if self.tree.follow(parent, &mut self.recorder) {
            self.left = last;
            for (item, label) in &self.labels {
                self.recorder.label(item.clone(), label.clone());
            }
        }
    }

    /// Records an entry, and says whether it is a tool's result.
    fn record(&mut self, link: &Link, mut entry: Entry) -> bool {
        if let Some(usage) = entry.usage.0.take() {
            self.recorder.count_usage(None, usage.into());
        }
        match entry.r#type.as_str() {
            "message" => {
                let message = entry.message.and_then(|json| self.source.part(link.line, &json));
                let effect = message.map(|message| self.message(link, message));
                let is_result = matches!(effect, Some(Effect::Answers(_)));
                self.entries.add(link, effect.unwrap_or(Effect::Adds(Vec::new())));
                return is_result;
            }
            "compaction" => self.compaction(link, entry),
            "context_edit" => self.context_edit(link, entry),
            _ => {
                self.other(link, entry);
                let effect = self.added();
                self.entries.add(link, effect);
            }
        }
        false
    }

    fn compaction(&mut self, link: &Link, entry: Entry) {
        let (first_kept, summary) = (entry.first_kept(), entry.summary.unwrap_or_default());
        let first_item = first_kept.as_ref().and_then(|entry| self.tree.first_item(entry));
        self.entries.add(link, Effect::Compacts { summary: summary.clone(), first_kept });
        if !self.entries.record_edited(&mut self.recorder, &link.id) {
            self.recorder.summarise(Some(&link.id), summary, first_item);
        }
    }

    fn context_edit(&mut self, link: &Link, entry: Entry) {
        let target = entry.target_id.unwrap_or_default();
        let replacement = entry.replacement.map(|json| {
            let content = json.read().and_then(|mut it: JsonObject| it.swap_remove("content"));
            let content: Json = content.unwrap_or(json);
            Outcome::new(tool_output(Some(&content)), false).text()
        });
        let is_felt = self.entries.has_items(&target);
        self.entries.add(link, Effect::Edits { target, replacement });
        if is_felt {
            self.entries.record_edited(&mut self.recorder, &link.id);
        }
    }

    /// Counts the item that was recorded last among the entry's, if it is new.
    fn note_item(&mut self) {
        let item = self.recorder.position().map(|position| position.item.clone());
        if item != self.last_item {
            self.items.extend(item.clone());
            self.last_item = item;
        }
    }

    /// The effect of an entry that only adds items.
    fn added(&mut self) -> Effect {
        self.note_item();
        Effect::Adds(std::mem::take(&mut self.items))
    }

    fn other(&mut self, link: &Link, entry: Entry) {
        let (recorder, id) = (&mut self.recorder, Some(link.id.as_str()));
        match entry.r#type.as_str() {
            "model_change" => recorder.use_model(entry.model_id, entry.provider),
            "thinking_level_change" => {
                recorder.settings.effort = entry.thinking_level.filter(|level| level != "off");
            }
            "session_info" => recorder.header.name = entry.name,
            "branch_summary" => {
                let from_item_id = self.left.clone().unwrap_or_else(|| ItemId::adopt(&link.id));
                recorder.item(
                    id,
                    BranchSummary { summary: entry.summary.unwrap_or_default(), from_item_id },
                );
            }
            "custom" => drop(recorder.item(id, custom(entry.custom_type, entry.data, None))),
            "custom_message" => {
                drop(recorder.item(id, custom(entry.custom_type, entry.content, Some(true))))
            }
            "label" => {
                if let Some(item) = entry.target_id.and_then(|target| self.tree.last_item(&target))
                {
                    recorder.label(item.clone(), entry.label.clone());
                    self.labels.insert(item, entry.label);
                }
            }
            kind => self.source.skip(kind, &["usage"]),
        }
    }
}
