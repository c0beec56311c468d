//! Messages in the user's name, which mix typed words, results of calls, and Cline's own notices.

use super::{Task, records::Message, results};
use crate::{
    harness::{
        reading::{opens, peel},
        record::Outcome,
    },
    model::{ItemBody, ItemStatus, ToolOutput, UserInput},
};

/// The tags that Cline wraps typed text in.
const TYPED_TAGS: &[&str] =
    &["task", "user_input", "user_command", "user_message", "feedback", "answer"];
/// How Cline's own text begins when it goes on to quote the user.
const LEAD_INS: &[&str] = &[
    "The user ",
    "[The user ",
    "[TASK RESUMPTION]",
    "New instructions for task continuation",
    "New message to respond to",
    "You seem to be having trouble",
    "Command is still running",
];
const INJECTED_TAGS: &[&str] =
    &["environment_details", "explicit_instructions", "hook_context", "mode_notice"];
const INJECTED_STARTS: &[&str] = &[
    "[SYSTEM]",
    "[TASK RESUMPTION]",
    "[ERROR]",
    "# task_progress",
    "# TODO LIST",
    "The user approved switching to act mode",
];

/// One message, parted by who wrote it.
#[derive(Default)]
struct Parts {
    typed: Vec<UserInput>,
    injected: Vec<String>,
    /// The last call that it answers, and whether the user refused that.
    answered: Option<(String, bool)>,
}

impl Task<'_> {
    pub(super) fn user(&mut self, message: Message) {
        let mut parts = Parts::default();
        let is_first = self.recorder.position().is_none();
        let is_bare_typed = !message.is_notice() && (is_first || !self.wraps_all_typing);
        let mut blocks = message.content.0.into_iter().peekable();
        while let Some(block) = blocks.next() {
            let text = block.text.as_deref().unwrap_or_default();
            if let Some(call_id) = &block.tool_use_id {
                let call_id = Some(call_id.clone()).filter(|id| self.recorder.is_running(id));
                self.result(call_id, results::outcome(&block), &mut parts);
            } else if let Some(url) = block.image_url() {
                parts.typed.push(UserInput::image(url));
            } else if let Some((tool, result)) = results::under_a_heading(text) {
                // Older versions give the heading a block of its own.
                let next = blocks.next_if(|next| {
                    result.is_empty() && !next.text.as_deref().is_none_or(is_injected)
                });
                let result = next.and_then(|next| next.text).unwrap_or_else(|| result.to_owned());
                let index = self.written_calls.iter().position(|(_, name)| *name == tool);
                let call_id = index.map(|index| self.written_calls.remove(index).0);
                let is_tools = call_id.is_some() && !has_lead_in(&result);
                let mut outcome = Outcome::of_text(result, false);
                // Such as the browser's screenshot.
                let image = blocks.next_if(|next| is_tools && next.image_url().is_some());
                let image = image.and_then(|image| image.image_url());
                outcome.content.extend(image.map(|image_url| ToolOutput::InputImage { image_url }));
                self.result(call_id, outcome, &mut parts);
            } else if !parts.take_quoted(text) {
                match is_bare_typed && !is_injected(text) {
                    true => parts.typed.push(UserInput::text(text)),
                    false => parts.injected.push(text.to_owned()),
                }
            }
        }
        self.record_parts(message.id.as_deref(), parts);
    }

    /// A result that no call awaits belongs to one that only spoke, and may be the user's reply.
    fn result(&mut self, call_id: Option<String>, outcome: Outcome, parts: &mut Parts) {
        let text = outcome.text();
        let Some(call_id) = call_id else {
            parts.take_quoted(&text);
            return;
        };
        let question = match self.recorder.call_body(&call_id) {
            Some(ItemBody::DynamicToolCall(call)) if call.tool == "ask_question" => {
                call.arguments.read::<serde_json::Value>()
            }
            _ => None,
        };
        let is_answered = outcome.status == ItemStatus::Completed;
        let is_refused = results::answer(&mut self.recorder, &call_id, outcome);
        if let Some(asked) = question.filter(|_| is_answered) {
            self.recorder.respond(&call_id, asked["question"].as_str(), &text);
        } else if has_lead_in(&text) {
            // A file that was read may hold any tag, so only Cline's own words may quote the user.
            parts.typed.extend(quoted(&text).map(|(_, words, _)| UserInput::text(words)));
        }
        parts.answered =
            parts.answered.take().filter(|(_, was)| *was).or(Some((call_id, is_refused)));
    }

    fn record_parts(&mut self, id: Option<&str>, Parts { mut typed, injected, answered }: Parts) {
        let recorder = &mut self.recorder;
        injected.iter().for_each(|text| recorder.began_in(folder_in(text)));
        if let Some((call_id, true)) = &answered {
            for words in typed.extract_if(.., |part| part.as_text().is_some()) {
                recorder.respond(call_id, None, words.as_text().unwrap_or_default());
            }
        }
        match answered {
            Some(_) => recorder.steer(id, typed),
            None => recorder.prompt(id, typed),
        };
        injected.iter().for_each(|text| recorder.inject("user", text));
    }
}

impl Parts {
    /// Takes the typed words out of a text that wraps them, and says whether it is one.
    fn take_quoted(&mut self, text: &str) -> bool {
        let (rest, sections) = peel(text, INJECTED_TAGS);
        let is_wrapper = has_lead_in(rest) || TYPED_TAGS.iter().any(|tag| opens(rest, tag));
        let Some((command, words, after)) = quoted(rest).filter(|_| is_wrapper) else {
            return false;
        };
        let (words, notices) = peel(words, INJECTED_TAGS);
        self.typed.push(UserInput::text(match command {
            Some(name) => format!("/{name} {words}"),
            None => words.to_owned(),
        }));
        // The files that the words mention follow them.
        self.injected.extend(sections.into_iter().chain(notices).chain([after]).map(str::to_owned));
        true
    }
}

fn has_lead_in(text: &str) -> bool {
    LEAD_INS.iter().any(|start| text.trim_start().starts_with(start))
}

/// The first wrapped words that begin a line: their slash command, the words, and the text after.
fn quoted(text: &str) -> Option<(Option<&str>, &str, &str)> {
    let starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1));
    let (tag, rest) = starts
        .map(|at| &text[at..])
        .filter(|rest| rest.starts_with('<'))
        .find_map(|rest| Some((TYPED_TAGS.iter().find(|tag| opens(rest, tag))?, rest)))?;
    let (opening, rest) = rest.split_once('>')?;
    let command = opening.split_once("slash=\"").and_then(|(_, name)| name.split('"').next());
    let close = format!("</{tag}>");
    let parted = rest.split_once(&format!("{close}\n")).or_else(|| rest.rsplit_once(&close));
    let (words, after) = parted.unwrap_or((rest, ""));
    Some((command, words.trim(), after.trim()))
}

fn is_injected(text: &str) -> bool {
    INJECTED_TAGS.iter().any(|tag| opens(text, tag))
        || INJECTED_STARTS.iter().any(|start| text.trim_start().starts_with(start))
}

fn folder_in(details: &str) -> Option<&str> {
    let line =
        details.lines().find_map(|line| line.strip_prefix("# Current Working Directory ("))?;
    Some(line.rsplit_once(')')?.0)
}
