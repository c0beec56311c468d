//! One agent's records.

use serde::{Deserialize, Serialize};

use super::{
    boundary::{Boundary, Context},
    queued::{Queued, QueuedPrompts},
    records::{Message, Record},
    results::{end_notified_command, record_result},
    user::Said,
};
use crate::{
    harness::{
        reading::{Content, Source},
        record::{Link, Parent, Queue, Recorder, Tree},
    },
    model::{GitInfo, TurnStatus, is_plan, title_in},
};

/// The model that Claude Code names on notices of its own.
const LOCAL_MODEL: &str = "<synthetic>";
const TITLE_CHARS: usize = 80;

pub(super) struct Chain<'a> {
    source: &'a Source<'a>,
    pub recorder: Recorder<'a>,
    pub state: State,
    /// The records whose parents are still to come.
    waiting: Queue<Record>,
    /// A compaction whose summary is still to come.
    pub boundary: Option<Boundary>,
    /// The title of a session that opens with a command such as `/clear`, which says nothing of it.
    pub first_request: Option<String>,
}

/// What a bookmark keeps of a chain.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct State {
    pub session: String,
    /// None for the session's own chain.
    pub agent: Option<String>,
    pub tree: Tree,
    /// The id of the reply that the current group is, which each of its blocks repeats.
    pub reply: Option<String>,
    pub context: Context,
    pub queued: QueuedPrompts,
    pub has_prompt: bool,
    pub has_request: bool,
    pub title_rank: TitleRank,
}

/// Where a title comes from. A later one wins.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub(super) enum TitleRank {
    #[default]
    Request,
    Summary,
    Generated,
    Custom,
}

impl<'a> Chain<'a> {
    pub fn new(source: &'a Source<'a>, state: State) -> Self {
        let mut recorder = match &state.agent {
            Some(agent) => Recorder::new(source, &format!("{}/agent-{agent}", state.session)),
            None => Recorder::new(source, &state.session),
        };
        if state.agent.is_some() {
            recorder.child_of(&state.session);
        }
        let waiting = Queue::default();
        Self { source, recorder, state, waiting, boundary: None, first_request: None }
    }

    pub fn contains(&self, uuid: &str) -> bool {
        self.state.tree.contains(uuid) || self.waiting.contains(uuid)
    }

    pub fn holds_text(&self) -> bool {
        self.waiting.last_id().is_some()
            || self.boundary.is_some()
            || self.state.queued.unrecorded().next().is_some()
    }

    pub fn add(&mut self, line: u64, record: Record) {
        let mut link = record.link(line);
        // What a compaction continues or preserves may begin in another file, and is not waited for.
        if (record.is_boundary() || self.state.context.preserves_from(&link.id))
            && matches!(&link.parent, Parent::Record(id) if !self.contains(id))
        {
            link.parent = Parent::Previous;
        }
        // The log of the prompts' queue has no links, and must not overtake the records before it.
        if let Some(last) = self.waiting.last_id().filter(|_| record.operation.0.is_some()) {
            link.parent = Parent::Record(last.to_owned());
        }
        self.waiting.push(link, record);
        self.take_ready();
    }

    /// Takes the records whose parents never came.
    pub fn drain(&mut self) {
        self.waiting.close();
        self.take_ready();
        self.close_boundary(String::new());
        let last = self.state.queued.take_last();
        self.record_queued(last, false);
    }

    pub fn finish(mut self, title: Option<String>) {
        for prompt in self.state.queued.unrecorded().filter(|prompt| prompt.is_request) {
            self.source.warn(prompt.line, "a queued prompt has not reached the agent; left out");
        }
        self.recorder.header.name = title;
        self.recorder.finish();
    }

    fn take_ready(&mut self) {
        while let Some((link, record)) = self.waiting.pop(&self.state.tree, self.source) {
            if record.r#type == "queue-operation" {
                self.queue_operation(&link, record);
            } else {
                self.take(link, record);
            }
        }
    }

    fn take(&mut self, mut link: Link, mut record: Record) {
        self.recorder.at(record.timestamp);
        self.recorder.began_in(record.cwd.as_deref());
        if let Some(branch) = record.git_branch.take().filter(|branch| !branch.is_empty()) {
            let git = GitInfo { branch: Some(branch), ..GitInfo::default() };
            self.recorder.header.git_info.get_or_insert(git);
        }
        let json =
            record.message.take().filter(|_| ["user", "assistant"].contains(&&*record.r#type));
        let message = json.and_then(|json| self.source.part::<Message>(link.line, &json));
        self.relink(&mut link, &record);
        match (record.r#type.as_str(), message, record.attachment.0.take()) {
            ("user", Some(message), _) if record.is_compact_summary == Some(true) => {
                self.summary(&link, message.content.text());
            }
            ("user", Some(message), _) => self.user(link, &record, message.content),
            ("assistant", Some(message), _) => self.assistant(&link, &record, message),
            (_, _, Some(given)) if given.r#type == "queued_command" => {
                let is_typed = given.is_typed() && record.is_typed();
                self.steer(&link, given.prompt.0.unwrap_or_default(), is_typed);
            }
            (_, _, Some(given)) => self.hook(&link, &given.hook_texts(&record)),
            ("system", ..) if record.is_boundary() => self.begin_boundary(&link, record),
            (kind, ..) => {
                if record.subtype.as_deref() == Some("turn_duration") {
                    self.recorder.touch_turn();
                }
                self.source.skip(kind, &["user", "assistant", "system", "attachment", "progress"]);
                self.state.tree.pass(&link);
            }
        }
    }

    fn queue_operation(&mut self, link: &Link, record: Record) {
        // A command has ended by the time that the news of it is queued.
        if let Some(content) = &record.content.0 {
            end_notified_command(&mut self.recorder, &content.text());
        }
        self.state.queued.operate(link.line, record);
        self.state.tree.pass(link);
    }

    fn user(&mut self, mut link: Link, record: &Record, content: Content) {
        let whole = self.state.queued.text_to_match(&content);
        let mut said = Said::of(content, record.is_typed());
        let text = said.text().to_owned();
        let has_results = !said.results.is_empty();
        let is_prompt = !has_results && !said.typed.is_empty();
        if is_prompt && record.is_root() && !is_plan(&text) && text != "/clear" {
            self.retype_first_prompt(&mut link);
        }
        // The results of parallel calls hang from different records, but make no branches.
        if has_results {
            self.state.queued.note_result(self.recorder.now());
        } else {
            self.follow(&link);
        }
        for (call_id, outcome) in std::mem::take(&mut said.results) {
            record_result(self.source, &mut self.recorder, link.line, record, &call_id, outcome);
        }
        if is_prompt {
            return self.prompt(&link, &whole, said);
        }
        self.state.queued.deliver(&whole);
        if said.is_interrupt {
            self.steer_by_queued();
        }
        self.add_to_turn(Some(&link.id), said);
        self.state.tree.extend(&link.id, &mut self.recorder);
    }

    fn prompt(&mut self, link: &Link, whole: &str, mut said: Said) {
        let (is_recorded, overtaken) = self.state.queued.begin_turn(whole, self.recorder.now());
        self.record_queued(overtaken, true);
        if said.text() == "/clear" {
            self.clear_context(&link.id);
        }
        let (state, title) = (&mut self.state, title_in(said.text()));
        if let Some(title) = title.filter(|_| state.has_prompt && !state.has_request) {
            self.first_request =
                title.lines().next().map(|line| line.chars().take(TITLE_CHARS).collect());
        }
        state.has_prompt |= !said.text().is_empty();
        if title.is_some() {
            state.has_request = true;
            state.context.go_on(&link.id, &state.tree);
        }
        let typed = std::mem::take(&mut said.typed);
        if !is_recorded {
            self.recorder.prompt(Some(&link.id), typed);
        }
        self.add_to_turn(None, said);
        self.state.reply = None;
        self.state.tree.begin(&link.id, &mut self.recorder);
    }

    /// A queued message, as the model was given it in the middle of a turn.
    fn steer(&mut self, link: &Link, content: Content, is_typed: bool) {
        self.follow(link);
        if !self.state.queued.deliver(&content.text()) {
            self.add_to_turn(Some(&link.id), Said::of(content, is_typed));
        }
        self.state.tree.extend(&link.id, &mut self.recorder);
    }

    /// Records the queued messages that the agent has taken, and that got no record of their own.
    fn steer_by_queued(&mut self) {
        let taken = self.state.queued.take_absorbed(self.recorder.now());
        self.record_queued(taken, false);
    }

    fn record_queued(&mut self, messages: Vec<Queued>, begin_turns: bool) {
        let now = self.recorder.now();
        for Queued { at, content } in messages {
            let (id, mut said) = (at.0.map(|ms| format!("queued-{ms}")), Said::of(content, true));
            self.recorder.at(at);
            if begin_turns {
                self.recorder.prompt(id.as_deref(), std::mem::take(&mut said.typed));
            }
            self.add_to_turn(id.as_deref(), said);
        }
        self.recorder.at(now);
    }

    fn add_to_turn(&mut self, id: Option<&str>, said: Said) {
        self.recorder.steer(id, said.typed);
        for text in &said.injected {
            end_notified_command(&mut self.recorder, text);
            self.recorder.inject("user", text);
        }
        if said.is_interrupt {
            self.recorder.conclude(TurnStatus::Interrupted, None);
        }
    }

    fn hook(&mut self, link: &Link, texts: &[String]) {
        match &mut self.boundary {
            Some(boundary) => boundary.hook_texts.extend_from_slice(texts),
            None if texts.is_empty() => {}
            None => {
                self.enter_new_root(link);
                texts.iter().for_each(|text| self.recorder.inject("hook", text));
            }
        }
        self.state.tree.pass(link);
    }

    fn assistant(&mut self, link: &Link, record: &Record, message: Message) {
        let continues = message.id.is_some() && message.id == self.state.reply;
        if !continues {
            self.follow(link);
            self.steer_by_queued();
        }
        if record.is_api_error_message == Some(true) {
            self.recorder.conclude(TurnStatus::Failed, Some(message.content.text()));
        } else if message.model.as_deref() != Some(LOCAL_MODEL) {
            self.state.context.go_on(&link.id, &self.state.tree);
            self.recorder.use_model(message.model, Some("anthropic".to_owned()));
            self.recorder.reply(Some(&link.id), message.content);
            self.recorder.count_usage(
                message.id.as_deref(),
                message.usage.0.map(Into::into).unwrap_or_default(),
            );
        }
        if continues {
            self.state.tree.extend(&link.id, &mut self.recorder);
        } else if self.state.tree.begin(&link.id, &mut self.recorder) {
            self.state.reply = message.id;
        }
    }
}
