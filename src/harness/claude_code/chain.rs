//! One agent's records.

use super::{
    records::{Message, Record, Segment},
    user::{Opening, Said},
};
use crate::{
    harness::{
        reading::{Source, Time},
        record::{Link, Parent, Queue, Recorder, Tree},
    },
    model::{GitInfo, TurnStatus, UserMessage},
};

/// The model that Claude Code names on notices of its own.
const LOCAL_MODEL: &str = "<synthetic>";

pub(super) struct Chain<'a> {
    source: &'a Source<'a>,
    recorder: Recorder<'a>,
    tree: Tree,
    queue: Queue<Record>,
    /// The id of the reply that the current group is, which each of its blocks repeats.
    reply: Option<String>,
    /// A compaction whose summary is still to come.
    boundary: Option<Boundary>,
    opening: Opening,
}

struct Boundary {
    id: String,
    at: Time,
    /// The records that stay in the context.
    kept: Option<Segment>,
}

impl<'a> Chain<'a> {
    pub fn new(source: &'a Source<'a>, recorder: Recorder<'a>) -> Self {
        let (tree, queue) = Default::default();
        Self {
            source,
            recorder,
            tree,
            queue,
            reply: None,
            boundary: None,
            opening: Opening::default(),
        }
    }

    pub fn contains(&self, uuid: &str) -> bool {
        self.tree.contains(uuid) || self.queue.contains(uuid)
    }

    pub fn add(&mut self, line: u64, record: Record) {
        let mut link = record.link(line);
        // What a compaction continues may be in another file, and is not waited for.
        if record.is_boundary() && matches!(&link.parent, Parent::Record(id) if !self.contains(id))
        {
            link.parent = Parent::Previous;
        }
        self.queue.push(link, record);
        self.take_ready();
    }

    /// Takes the records whose parents never came.
    pub fn drain(&mut self) {
        self.queue.close();
        self.take_ready();
        self.close_boundary(String::new());
    }

    pub fn finish(mut self, title: Option<String>) {
        self.recorder.header.name = title.or(self.opening.title);
        self.recorder.finish();
    }

    fn take_ready(&mut self) {
        while let Some((link, record)) = self.queue.pop(&self.tree, self.source) {
            self.take(&link, record);
        }
    }

    fn take(&mut self, link: &Link, mut record: Record) {
        self.recorder.at(record.timestamp);
        self.recorder.began_in(record.cwd.as_deref());
        if let Some(branch) = record.git_branch.take().filter(|branch| !branch.is_empty()) {
            let git = GitInfo { branch: Some(branch), ..GitInfo::default() };
            self.recorder.header.git_info.get_or_insert(git);
        }
        let json =
            record.message.take().filter(|_| ["user", "assistant"].contains(&&*record.r#type));
        let message = json.and_then(|json| self.source.part::<Message>(link.line, &json));
        let queued = record.attachment.0.take().filter(|given| given.r#type == "queued_command");
        match (record.r#type.as_str(), message, queued) {
            ("user", Some(message), _) if record.is_compact_summary == Some(true) => {
                self.boundary.get_or_insert(Boundary {
                    id: link.id.clone(),
                    at: record.timestamp,
                    kept: None,
                });
                self.close_boundary(message.content.text());
                self.tree.extend(&link.id, &mut self.recorder);
            }
            ("user", Some(message), _) => {
                self.user(link, Said::of(message.content, record.is_meta == Some(true)))
            }
            ("assistant", Some(message), _) => self.assistant(link, &record, message),
            (_, _, Some(queued)) => self.steer(link, Said::of(queued.prompt, false)),
            ("system", ..) if record.is_boundary() => {
                self.follow(link);
                let kept = record.compact_metadata.0.map(|data| data.preserved_segment);
                self.boundary = Some(Boundary { id: link.id.clone(), at: record.timestamp, kept });
                self.tree.pass(link);
            }
            (kind, ..) => {
                if record.subtype.as_deref() == Some("turn_duration") {
                    self.recorder.touch_turn();
                }
                self.source.skip(kind, &["user", "assistant", "system", "attachment", "progress"]);
                self.tree.pass(link);
            }
        }
    }

    fn follow(&mut self, link: &Link) {
        // What comes after a boundary follows it, even if its summary is missing.
        if self.boundary.is_some() {
            self.close_boundary(String::new());
        } else if self.tree.follow(&link.parent, &mut self.recorder) {
            self.reply = None;
        }
    }

    /// Records the compaction that has begun, if one has.
    fn close_boundary(&mut self, summary: String) {
        if let Some(Boundary { id, at, kept }) = self.boundary.take() {
            let first_kept = kept.as_ref().and_then(|kept| self.tree.first_item(&kept.head_uuid));
            self.recorder.as_of(at, |recorder| recorder.summarise(Some(&id), summary, first_kept));
            self.tree.begin(&id, &mut self.recorder);
            // The next record may name the last of those as its parent, and still follows this.
            if let Some(kept) = kept {
                self.tree.extend(&kept.tail_uuid, &mut self.recorder);
            }
            self.reply = None;
        }
    }

    fn user(&mut self, link: &Link, said: Said) {
        // The results of parallel calls hang from different records, but make no branches.
        if said.results.is_empty() {
            self.follow(link);
        }
        for (call_id, outcome) in said.results {
            self.recorder.answer(&call_id, outcome);
        }
        self.opening.note(&said.typed);
        let is_prompt = self.recorder.prompt(Some(&link.id), said.typed).is_some();
        said.injected.iter().for_each(|text| self.recorder.inject("user", text));
        if said.is_interrupt {
            self.recorder.conclude(TurnStatus::Interrupted, None);
        }
        if is_prompt {
            self.reply = None;
            self.tree.begin(&link.id, &mut self.recorder);
        } else {
            self.tree.extend(&link.id, &mut self.recorder);
        }
    }

    fn steer(&mut self, link: &Link, said: Said) {
        self.follow(link);
        if !said.typed.is_empty() {
            self.recorder
                .item(Some(&link.id), UserMessage { content: said.typed, client_id: None });
        }
        said.injected.iter().for_each(|text| self.recorder.inject("user", text));
        self.tree.extend(&link.id, &mut self.recorder);
    }

    fn assistant(&mut self, link: &Link, record: &Record, message: Message) {
        let continues = message.id.is_some() && message.id == self.reply;
        if !continues {
            self.follow(link);
        }
        if record.is_api_error_message == Some(true) {
            self.recorder.conclude(TurnStatus::Failed, Some(message.content.text()));
        } else if message.model.as_deref() != Some(LOCAL_MODEL) {
            self.recorder.use_model(message.model, Some("anthropic".to_owned()));
            self.recorder.reply(Some(&link.id), message.content);
            self.recorder.count_usage(
                message.id.as_deref(),
                message.usage.0.map(Into::into).unwrap_or_default(),
            );
        }
        if continues {
            self.tree.extend(&link.id, &mut self.recorder);
        } else if self.tree.begin(&link.id, &mut self.recorder) {
            self.reply = message.id;
        }
    }
}
