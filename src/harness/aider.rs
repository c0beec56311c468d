//! Aider's chat history: Markdown that holds many sessions.
//!
//! Aider ends its own lines with two spaces, which tells them from a reply's headings and quotes.
//! Where an editor has stripped those, the place of a line has to tell.

use jiff::{civil::DateTime, tz::TimeZone};
use rustc_hash::FxHashMap;

use super::{
    ReadError,
    reading::{Lines, Source, Time, thought},
    record::{Outcome, Recorder},
};
use crate::model::{Custom, FileChange, FileUpdateChange, Json, PatchChangeKind, TurnStatus};

pub(super) const SESSION_HEADING: &str = "# aider chat started at ";
/// How the line begins with which all but the oldest versions close a reply.
const TOKENS: &str = "> Tokens: ";
const NO_MATCH: &str = "This SEARCH block failed to exactly match lines in ";
const THINKING: &str = "<thinking-content-";

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut session: Option<Session<'_>> = None;
    let mut starts: FxHashMap<String, u32> = FxHashMap::default();
    let mut closing = sessions_that_close_replies(source)?.into_iter();
    source.each_line(|line| {
        if let Some(start) = line.text().strip_prefix(SESSION_HEADING).map(str::trim) {
            let repeats =
                starts.entry(start.to_owned()).and_modify(|count| *count += 1).or_default();
            let next = Session::new(source, start, *repeats, closing.next().unwrap_or(false));
            session.replace(next).into_iter().for_each(Session::finish);
        } else if let Some(session) = &mut session {
            session.add(line.text());
        }
    })?;
    session.into_iter().for_each(Session::finish);
    Ok(())
}

/// For each session of the file, whether a line of Aider's follows each of its replies.
fn sessions_that_close_replies(source: &Source<'_>) -> Result<Vec<bool>, ReadError> {
    let (mut lines, mut sessions) = (Lines::open(source.path)?, Vec::new());
    while let Some(line) = lines.next()? {
        if line.text().starts_with(SESSION_HEADING) {
            sessions.push(false);
        } else if let Some(closes) = sessions.last_mut() {
            *closes |= line.text().starts_with(TOKENS);
        }
    }
    Ok(sessions)
}

#[derive(Clone, Copy, PartialEq)]
enum Speaker {
    Person,
    Program,
    Model,
}

struct Session<'a> {
    recorder: Recorder<'a>,
    speaker: Speaker,
    text: String,
    /// Whether Aider's lines still have their two spaces, which an editor may have stripped.
    has_marks: Option<bool>,
    /// The same for the last prompt.
    is_prompt_marked: Option<bool>,
    closes_replies: bool,
    /// Whether the last prompt went to the model, and no reply or error has followed.
    awaits_reply: bool,
    /// Whether a message of Aider's goes on. Only its first line is quoted, and its last marked.
    in_message: bool,
    in_fence: bool,
    is_unanswered: bool,
}

impl<'a> Session<'a> {
    fn new(source: &Source<'a>, start: &str, repeats: u32, closes_replies: bool) -> Self {
        // A session has no id. Its start and its folder tell it from others.
        let folder = source.folder(1).canonicalize().unwrap_or_default();
        let folder = folder.to_string_lossy();
        let place = blake3::hash(format!("{folder}\n{repeats}").as_bytes()).to_hex();
        let mut recorder =
            Recorder::new(source, &format!("{}-{}", start.replace(' ', "T"), &place[..8]));
        let local =
            start.parse().and_then(|time: DateTime| time.to_zoned_datetime(TimeZone::system()));
        recorder.at(Time(local.ok().map(|time| time.timestamp().as_millisecond())));
        recorder.began_in(Some(&folder));
        let speaker = Speaker::Program;
        Self {
            recorder,
            speaker,
            text: String::new(),
            has_marks: None,
            is_prompt_marked: None,
            closes_replies,
            awaits_reply: false,
            in_message: false,
            in_fence: false,
            is_unanswered: false,
        }
    }

    fn add(&mut self, line: &str) {
        if line.trim().is_empty() && self.speaker != Speaker::Model {
            // A blank line parts two prompts, but not the lines of one.
            if self.speaker == Speaker::Person {
                self.switch_to(Speaker::Program);
            }
            return;
        }
        let (speaker, text) = self.classify(line);
        if speaker != self.speaker {
            self.switch_to(speaker);
        }
        let is_marked = line.ends_with("  ");
        if speaker == Speaker::Person {
            self.is_prompt_marked = Some(is_marked);
        }
        // After a prompt that has lost its mark, only the report on failed edits is known to go on.
        let is_intact =
            self.is_prompt_marked != Some(false) || self.in_message || text.starts_with("# ");
        let trusts_marks = self.has_marks == Some(true) && is_intact;
        self.in_message = speaker == Speaker::Program && trusts_marks && !is_marked;
        self.awaits_reply &= !(speaker == Speaker::Program && text.contains("Error"));
        self.in_fence ^= speaker == Speaker::Model && text.starts_with("```");
        self.text.extend([text, "\n"]);
    }

    fn classify<'l>(&mut self, line: &'l str) -> (Speaker, &'l str) {
        let after = |prefix| {
            line.strip_prefix(prefix).filter(|rest: &&str| rest.is_empty() || rest.starts_with(' '))
        };
        let (speaker, rest) = match (after("####"), after(">")) {
            (Some(rest), _) => (Speaker::Person, rest),
            (_, Some(rest)) => (Speaker::Program, rest),
            _ if self.in_message => return (Speaker::Program, line.trim_end()),
            _ => return (Speaker::Model, line),
        };
        let is_marked = line.ends_with("  ");
        let has_marks = *self.has_marks.get_or_insert(is_marked);
        let text = rest.strip_prefix(' ').unwrap_or(rest).trim_end();
        let is_own = match speaker {
            _ if is_marked && has_marks => true,
            _ if self.in_fence => false,
            Speaker::Person => self.is_prompt(text),
            _ => !has_marks || self.speaker != Speaker::Model || line.starts_with(TOKENS),
        };
        match is_own {
            true => (speaker, text),
            false if self.in_message => (Speaker::Program, line.trim_end()),
            false => (Speaker::Model, line),
        }
    }

    /// Whether a `####` line that lacks its two spaces was typed, and is no heading in a reply.
    fn is_prompt(&self, text: &str) -> bool {
        let were_marked = self.is_prompt_marked == Some(true);
        match self.speaker {
            Speaker::Person => true,
            Speaker::Model => !were_marked && !self.closes_replies,
            Speaker::Program if self.in_message => !were_marked,
            Speaker::Program if self.awaits_reply && !text.starts_with('/') => {
                !(were_marked || (self.closes_replies && self.text.is_empty()))
            }
            Speaker::Program => true,
        }
    }

    fn switch_to(&mut self, speaker: Speaker) {
        let text = std::mem::take(&mut self.text);
        self.in_fence = false;
        match std::mem::replace(&mut self.speaker, speaker) {
            Speaker::Person => self.prompt(text.trim()),
            Speaker::Program => self.output(text.trim()),
            Speaker::Model => self.reply(text.trim()),
        }
    }

    fn prompt(&mut self, text: &str) {
        // The answer to one of Aider's questions is logged like a prompt.
        if text != "<blank>" && !text.contains("(Y)es/(N)o") {
            self.recorder.prompt_text(None, text);
            self.is_unanswered = true;
            self.awaits_reply = !text.starts_with(['/', '!']);
        }
    }

    fn reply(&mut self, mut text: &str) {
        if let Some((hash, rest)) =
            text.strip_prefix(THINKING).and_then(|rest| rest.split_once('>'))
        {
            let (thinking, answer) =
                rest.split_once(&format!("</thinking-content-{hash}>")).unwrap_or((rest, ""));
            self.recorder.think(None, thought(thinking.trim()));
            text = answer.trim();
        }
        self.recorder.say(None, text);
        (self.is_unanswered, self.awaits_reply) = (false, false);
    }

    fn output(&mut self, text: &str) {
        let model = text
            .lines()
            .find_map(|line| line.strip_prefix("Model: ").or(line.strip_prefix("Main model: ")));
        self.recorder
            .use_model(model.and_then(|line| line.split(' ').next()).map(str::to_owned), None);
        if text.is_empty() || self.recorder.position().is_none() {
            return;
        }
        for path in text.lines().filter_map(|line| line.strip_prefix("Applied edit to ")) {
            // The edit itself is in the reply's text.
            let kind = PatchChangeKind::Update { move_path: None };
            let changes =
                vec![FileUpdateChange { path: path.to_owned(), kind, diff: String::new() }];
            self.recorder.item(None, FileChange { changes, ..FileChange::default() });
        }
        for (_, path) in text.lines().filter_map(|line| line.split_once(NO_MATCH)) {
            let edit = Json::of(&serde_json::json!({"path": path, "diff": ""}));
            let reason = Outcome::of_text(format!("{NO_MATCH}{path}"), true);
            self.recorder.called(None, "edit", Some(edit), reason);
        }
        self.recorder.item(
            None,
            Custom { kind: "aider.output".into(), data: Json::of(text), in_context: None },
        );
        if let Some(error) = text.lines().find(|line| self.is_unanswered && line.contains("Error"))
        {
            self.recorder.conclude(TurnStatus::Failed, Some(error.to_owned()));
        }
    }

    fn finish(mut self) {
        self.switch_to(Speaker::Program);
        self.recorder.finish();
    }
}
