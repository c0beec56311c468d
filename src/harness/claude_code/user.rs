//! What a record with the role `user` holds. Little of it was typed.

use crate::{
    harness::{
        reading::{Content, inside, opens, peel},
        record::Outcome,
    },
    model::{ToolOutput, UserInput, is_plan},
};

const INJECTED_TAGS: &[&str] = &[
    "system-reminder",
    "local-command-stdout",
    "local-command-stderr",
    "local-command-caveat",
    "bash-stdout",
    "bash-stderr",
    "task-notification",
    "teammate-message",
    "user-prompt-submit-hook",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
];
const INTERRUPT: &str = "[Request interrupted by user";
/// How other text begins that nobody typed, where older versions do not mark it.
const NOTICES: &[&str] = &[
    INTERRUPT,
    "Caveat: The messages below were generated",
    "Stop hook feedback:",
    "Operation stopped by hook:",
];
/// What Claude Code adds to a notification.
const TRAILERS: &[&str] = &["Read the output file to retrieve", "Full transcript available at"];

#[derive(Default)]
pub(super) struct Said {
    pub typed: Vec<UserInput>,
    pub injected: Vec<String>,
    /// Each with its call's id.
    pub results: Vec<(String, Outcome)>,
    pub is_interrupt: bool,
}

impl Said {
    pub fn of(content: Content, is_typed: bool) -> Self {
        let mut said = Self::default();
        for block in content.0 {
            if let Some(call_id) = &block.tool_use_id {
                said.results.push((call_id.clone(), Outcome::of_block(&block)));
            } else if let Some(url) = block.image_url() {
                match said.results.last_mut() {
                    Some((_, result)) => {
                        result.content.push(ToolOutput::InputImage { image_url: url })
                    }
                    None if !is_typed => {}
                    None => said.typed.push(UserInput::image(url)),
                }
            } else if let Some(text) = block.text {
                said.add_text(text, is_typed);
            }
        }
        said
    }

    pub fn of_text(text: &str) -> Self {
        let mut said = Self::default();
        said.add_text(text.to_owned(), true);
        said
    }

    /// The first text that was typed.
    pub fn text(&self) -> &str {
        self.typed.iter().find_map(UserInput::as_text).unwrap_or_default()
    }

    fn add_text(&mut self, text: String, is_typed: bool) {
        self.is_interrupt |= text.starts_with(INTERRUPT);
        // A plan that the user approved is their request, whoever wrote it down.
        if !(is_typed || is_plan(&text)) || NOTICES.iter().any(|start| text.starts_with(start)) {
            return self.injected.push(text);
        }
        let mut rest = text.as_str();
        let typed = loop {
            let (typed, sections) = peel(rest, INJECTED_TAGS);
            self.injected.extend(sections.iter().map(|section| (*section).to_owned()));
            let Some(trailer) = trailer(rest, typed) else { break typed };
            self.injected.push(trailer.to_owned());
            rest = typed[trailer.len()..].trim_start();
        };
        if !typed.trim().is_empty() {
            self.typed.push(UserInput::text(command(typed).unwrap_or_else(|| typed.to_owned())));
        }
    }
}

/// The start of `rest`, which is what `text` has beside its tags, if that belongs to a notification
/// before it: a line that is known to, or one that no blank line parts from it.
fn trailer<'a>(text: &str, rest: &'a str) -> Option<&'a str> {
    let line = rest.lines().next()?;
    let (before, _) = text.split_once(&format!("\n{line}"))?;
    let is_known = TRAILERS.iter().any(|start| line.starts_with(start));
    let before = if is_known { before.trim_end() } else { before };
    before.ends_with("</task-notification>").then_some(line)
}

/// A slash command or a shell escape, as it was typed.
fn command(text: &str) -> Option<String> {
    if opens(text, "bash-input") {
        return Some(format!("!{}", inside(text, "bash-input")?));
    }
    if opens(text, "user-memory-input") {
        return Some(format!("# {}", inside(text, "user-memory-input")?.trim()));
    }
    let is_command = opens(text, "command-name") || opens(text, "command-message");
    let name = is_command.then(|| inside(text, "command-name"))??.trim().trim_start_matches('/');
    let arguments = inside(text, "command-args").unwrap_or_default();
    Some(format!("/{name} {}", arguments.trim()).trim_end().to_owned())
}
