//! Aider's chat history: Markdown that holds many sessions.
//!
//! Aider ends its own lines with two spaces, which tells them from a reply's headings and quotes.

use jiff::{civil::DateTime, tz::TimeZone};
use rustc_hash::FxHashMap;

use super::{
    ReadError,
    reading::{Source, Time, thought},
    record::Recorder,
};
use crate::model::{Custom, FileChange, FileUpdateChange, Json, PatchChangeKind, TurnStatus};

pub(super) const SESSION_HEADING: &str = "# aider chat started at ";
const THINKING: &str = "<thinking-content-";

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut session: Option<Session<'_>> = None;
    let mut starts: FxHashMap<String, u32> = FxHashMap::default();
    source.each_line(|line| {
        if let Some(start) = line.text().strip_prefix(SESSION_HEADING).map(str::trim) {
            let repeats =
                starts.entry(start.to_owned()).and_modify(|count| *count += 1).or_default();
            session
                .replace(Session::new(source, start, *repeats))
                .into_iter()
                .for_each(Session::finish);
        } else if let Some(session) = &mut session {
            session.add(line.text());
        }
    })?;
    session.into_iter().for_each(Session::finish);
    Ok(())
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
    /// Whether a message of Aider's goes on. Only its first line is quoted, and its last marked.
    in_message: bool,
    in_fence: bool,
    is_unanswered: bool,
}

impl<'a> Session<'a> {
    fn new(source: &Source<'a>, start: &str, repeats: u32) -> Self {
        // A session has no id. Its start and its folder tell it from others.
        let folder = source.folder(1).canonicalize().unwrap_or_default();
        let folder = folder.to_string_lossy();
        let place = blake3::hash(format!("{folder}\n{repeats}").as_bytes()).to_hex();
        let mut recorder = source.recorder(&format!("{}-{}", start.replace(' ', "T"), &place[..8]));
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
        self.in_message =
            speaker == Speaker::Program && self.has_marks == Some(true) && !line.ends_with("  ");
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
        let is_own = match *self.has_marks.get_or_insert(is_marked) {
            true => is_marked || (speaker == Speaker::Program && self.speaker != Speaker::Model),
            false => !self.in_fence,
        };
        if is_own {
            (speaker, rest.strip_prefix(' ').unwrap_or(rest).trim_end())
        } else {
            (Speaker::Model, line)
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
        self.is_unanswered = false;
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
