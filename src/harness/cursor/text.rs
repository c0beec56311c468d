//! The older transcripts, in plain text: a line names each speaker, and brackets mark the rest.

use std::mem;

use indexmap::IndexMap;

use super::prompt;
use crate::{
    harness::{
        ReadError,
        reading::{Source, peel, thought},
        record::{Outcome, Recorder},
    },
    model::Json,
};

/// The arguments that hold a file's text or a script, and those that may follow them.
const FREE_TEXT: &[&str] = &["contents", "old_string", "new_string", "command"];
const AFTER_FREE_TEXT: &[&str] = &[
    "path",
    "old_string",
    "new_string",
    "replace_all",
    "description",
    "working_directory",
    "is_background",
    "block_until_ms",
    "required_permissions",
];

pub(in crate::harness) fn begins_text(line: &str) -> bool {
    line.trim_end() == "user:"
}

pub(super) fn read(source: &Source<'_>, recorder: &mut Recorder<'_>) -> Result<(), ReadError> {
    let (section, text, calls) = Default::default();
    let mut transcript = Transcript { recorder, section, text, calls, is_enclosed: false };
    source.each_line(|line| transcript.add(line.text()))?;
    transcript.begin(Section::Prompt);
    Ok(())
}

#[derive(Default, PartialEq)]
enum Section {
    #[default]
    Prompt,
    Reply,
    /// A tool's arguments, or its result.
    Call(String),
    Result(String),
}

struct Transcript<'r, 'a> {
    recorder: &'r mut Recorder<'a>,
    section: Section,
    text: String,
    /// The calls that have no result yet, each with its tool.
    calls: Vec<(String, String)>,
    /// Whether a query or a code block is open, in which any line is only text.
    is_enclosed: bool,
}

impl Transcript<'_, '_> {
    fn add(&mut self, line: &str) {
        let mark = if self.is_enclosed { "" } else { line.trim_end() };
        let tool = |prefix| mark.strip_prefix(prefix).map(|name: &str| name.trim().to_owned());
        let stands_apart = self.text.is_empty() || self.text.ends_with("\n\n");
        if mark == "user:" && (stands_apart || self.section != Section::Prompt) {
            self.begin(Section::Prompt);
        } else if mark == "assistant:" || (mark == "A:" && stands_apart) {
            self.begin(Section::Reply);
        } else if self.section == Section::Prompt {
            self.is_enclosed |= line.contains("<user_query>");
            self.is_enclosed &= !line.contains("</user_query>");
            self.text.extend([line, "\n"]);
        } else if let Some(tool) = tool("[Tool call]") {
            self.begin(Section::Call(tool));
        } else if let Some(tool) = tool("[Tool result]") {
            self.begin(Section::Result(tool));
        } else if let Some(thinking) = mark.strip_prefix("[Thinking]") {
            self.begin(Section::Reply);
            self.recorder.think(None, thought(thinking.trim()));
        } else {
            let is_fence = self.section == Section::Reply && line.starts_with("```");
            // A reply that was cut off inside a code block must not swallow the next prompt.
            if line == "<user_query>" && self.text.ends_with("\nuser:\n") {
                self.text.truncate(self.text.len() - "user:\n".len());
                self.begin(Section::Prompt);
                self.is_enclosed = true;
            }
            self.is_enclosed ^= is_fence;
            self.text.extend([line, "\n"]);
        }
    }

    /// Records the section that ends here.
    fn begin(&mut self, next: Section) {
        let (text, recorder) = (mem::take(&mut self.text), &mut *self.recorder);
        match mem::replace(&mut self.section, next) {
            Section::Prompt => prompt(recorder, text.trim(), Vec::new()),
            Section::Reply => {
                let (words, thoughts) = peel(&text, &["think"]);
                for tagged in thoughts {
                    let thinking =
                        tagged.trim_start_matches("<think>").trim_end_matches("</think>");
                    recorder.think(None, thought(thinking.trim()));
                }
                recorder.say(None, words.trim());
            }
            Section::Call(tool) => {
                let id = recorder.call(None, &tool, Some(Json::of(&arguments(&text))));
                self.calls.push((id, tool));
            }
            Section::Result(tool) => match self.calls.iter().position(|(_, name)| *name == tool) {
                Some(index) => recorder.answer(&self.calls.remove(index).0, result(text.trim())),
                None => recorder.inject("tool", text.trim()),
            },
        }
        // Results are often left out, and none follows the next reply.
        if matches!(self.section, Section::Prompt | Section::Reply) {
            self.calls.drain(..).for_each(|(id, _)| recorder.answer(&id, Outcome::default()));
        }
    }
}

fn result(text: &str) -> Outcome {
    if text.is_empty() { Outcome::default() } else { Outcome::of_text(text, false) }
}

/// Reads lines such as `  path: a.txt`. Any other line goes on with the value before it.
fn arguments(text: &str) -> IndexMap<&str, String> {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let mut arguments: IndexMap<&str, String> = IndexMap::new();
    for line in text.trim_end().lines() {
        let named = line.strip_prefix("  ").and_then(|line| line.split_once(": "));
        let in_free_text = arguments.last().is_some_and(|(name, _)| FREE_TEXT.contains(name));
        let is_name =
            |name| if in_free_text { AFTER_FREE_TEXT.contains(&name) } else { is_name(name) };
        match named.filter(|(name, _)| is_name(*name) && !arguments.contains_key(name)) {
            Some((name, value)) => drop(arguments.insert(name, value.to_owned())),
            None => arguments.last_mut().into_iter().for_each(|(_, it)| it.extend(["\n", line])),
        }
    }
    arguments
}
