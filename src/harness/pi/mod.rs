//! Pi's session files: a tree of entries, whose leaf is the last line.

mod records;

use indexmap::IndexMap;

use self::records::{Entry, Message};
use super::{
    ReadError,
    reading::{Block, Content, Source, opaque, parse, tool_output},
    record::{Link, Outcome, Parent, Queue, Recorder, Tree},
};
use crate::model::{BranchSummary, Custom, Format, ItemId, Json, Reasoning, TurnStatus};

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
}

impl<'a> Session<'a> {
    fn new(source: &'a Source<'a>, first: &Entry) -> Self {
        let id = first.id.as_deref().filter(|_| first.r#type == "session");
        let mut recorder = source.recorder(id.unwrap_or(source.stem()));
        recorder.at(first.timestamp);
        recorder.began_in(first.cwd.as_deref());
        recorder.use_model(first.model_id.clone(), first.provider.clone());
        Self { source, recorder, tree: Tree::default(), labels: IndexMap::new(), left: None }
    }

    fn take_ready(&mut self, queue: &mut Queue<Entry>) {
        while let Some((link, entry)) = queue.pop(&self.tree, self.source) {
            self.recorder.at(entry.timestamp);
            self.follow(&link.parent);
            let is_result = self.take(&link, entry);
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
    fn take(&mut self, link: &Link, entry: Entry) -> bool {
        let (recorder, id) = (&mut self.recorder, Some(link.id.as_str()));
        match entry.r#type.as_str() {
            "message" => {
                let message = entry.message.and_then(|json| self.source.part(link.line, &json));
                return message.is_some_and(|message| self.message(link, message));
            }
            "model_change" => recorder.use_model(entry.model_id, entry.provider),
            "thinking_level_change" => {
                recorder.settings.effort = entry.thinking_level.filter(|level| level != "off");
            }
            "session_info" => recorder.header.name = entry.name,
            "compaction" => {
                let first_kept = entry.first_kept().and_then(|entry| self.tree.first_item(&entry));
                recorder.summarise(id, entry.summary.unwrap_or_default(), first_kept);
            }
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
            kind => self.source.skip(kind, &[]),
        }
        false
    }

    fn message(&mut self, link: &Link, message: Message) -> bool {
        let (recorder, id) = (&mut self.recorder, Some(link.id.as_str()));
        let content = || -> Option<Content> {
            message.content.as_ref().and_then(|json| self.source.part(link.line, json))
        };
        match message.role.as_str() {
            "user" => {
                drop(recorder.prompt(id, content().map(Content::into_input).unwrap_or_default()))
            }
            "assistant" => {
                let blocks = content().unwrap_or_default().0;
                self.assistant(&link.id, blocks, message);
            }
            "toolResult" => {
                let outcome = Outcome::new(
                    tool_output(message.content.as_ref()),
                    message.is_error == Some(true),
                );
                recorder.answer(&message.tool_call_id.unwrap_or_default(), outcome);
                return true;
            }
            "bashExecution" => {
                let command = serde_json::json!({"command": message.command});
                if message.exclude_from_context == Some(true) {
                    let data =
                        serde_json::json!({"command": message.command, "output": message.output});
                    recorder.item(id, custom(Some(message.role), Some(Json::of(&data)), None));
                } else {
                    let outcome = Outcome::of_text(
                        message.output.unwrap_or_default(),
                        message.cancelled == Some(true),
                    );
                    recorder.called(
                        id,
                        "bash",
                        Some(Json::of(&command)),
                        outcome.exited(message.exit_code),
                    );
                }
            }
            "custom" | "hookMessage" => {
                drop(recorder.item(id, custom(message.custom_type, message.content, Some(true))))
            }
            role => self.source.skip(role, &[]),
        }
        false
    }

    fn assistant(&mut self, id: &str, blocks: Vec<Block>, message: Message) {
        let recorder = &mut self.recorder;
        recorder.use_model(message.model, message.provider);
        let api = message.api.unwrap_or_default();
        for block in blocks {
            match block.r#type.as_str() {
                "thinking" => recorder.think(Some(id), reasoning(block, &api, recorder.model())),
                _ => recorder.block(Some(id), block),
            }
        }
        recorder.count_usage(None, message.usage.0.map(Into::into).unwrap_or_default());
        match message.stop_reason.as_deref() {
            Some("aborted") => recorder.conclude(TurnStatus::Interrupted, None),
            Some("error") => recorder.conclude(TurnStatus::Failed, message.error_message),
            _ => {}
        }
    }
}

fn custom(kind: Option<String>, data: Option<Json>, in_context: Option<bool>) -> Custom {
    Custom { kind: kind.unwrap_or_default(), data: data.unwrap_or_default(), in_context }
}

/// A thinking block, whose signature means something else to each API.
fn reasoning(mut block: Block, api: &str, model: Option<&str>) -> Reasoning {
    if api.starts_with("anthropic") {
        return block.into_reasoning(model);
    }
    let item = block.signature.take().filter(|_| api.ends_with("responses"));
    let item = item
        .and_then(|item| parse::<Json>(&item).ok())
        .filter(|item| item.as_str().starts_with('{'));
    Reasoning {
        opaque: item.map(|item| opaque(Format::OpenaiResponses, model, item)),
        ..block.into_reasoning(model)
    }
}
