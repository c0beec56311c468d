//! What a record with the role `user` holds. Little of it was typed.

use crate::{
    harness::{
        reading::{Block, Content, inside, opens, peel},
        record::Outcome,
    },
    model::{ItemStatus, ToolOutput, UserInput},
};

const INJECTED_TAGS: &[&str] = &[
    "system-reminder",
    "local-command-stdout",
    "local-command-stderr",
    "local-command-caveat",
    "bash-stdout",
    "bash-stderr",
    "task-notification",
    "user-prompt-submit-hook",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
];
const TITLE_CHARS: usize = 80;
const INTERRUPT: &str = "[Request interrupted by user";
const CAVEAT: &str = "Caveat: The messages below were generated";
const REFUSAL: &str = "The user doesn't want to proceed";

#[derive(Default)]
pub(super) struct Said {
    pub typed: Vec<UserInput>,
    pub injected: Vec<String>,
    /// Each with its call's id.
    pub results: Vec<(String, Outcome)>,
    pub is_interrupt: bool,
}

/// A title for a session that opens with a bare command such as `/clear`, which says nothing of it.
#[derive(Default)]
pub(super) struct Opening {
    pub title: Option<String>,
    is_command: bool,
    is_over: bool,
}

impl Opening {
    pub fn note(&mut self, typed: &[UserInput]) {
        let Some(text) = typed.iter().find_map(UserInput::as_text).filter(|_| !self.is_over) else {
            return;
        };
        self.is_over = !text.starts_with('/') || text.contains(char::is_whitespace);
        if self.is_over && self.is_command {
            self.title =
                text.trim().lines().next().map(|line| line.chars().take(TITLE_CHARS).collect());
        }
        self.is_command = true;
    }
}

impl Said {
    pub fn of(content: Content, is_meta: bool) -> Self {
        let mut said = Self::default();
        for block in content.0 {
            if let Some(call_id) = &block.tool_use_id {
                said.results.push((call_id.clone(), outcome(&block)));
            } else if let Some(url) = block.image_url() {
                match said.results.last_mut() {
                    Some((_, result)) => {
                        result.content.push(ToolOutput::InputImage { image_url: url })
                    }
                    None if is_meta => {}
                    None => said.typed.push(UserInput::image(url)),
                }
            } else if let Some(text) = block.text {
                said.add_text(text, is_meta);
            }
        }
        said
    }

    fn add_text(&mut self, text: String, is_meta: bool) {
        self.is_interrupt |= text.starts_with(INTERRUPT);
        if is_meta || text.starts_with(INTERRUPT) || text.starts_with(CAVEAT) {
            return self.injected.push(text);
        }
        let (typed, sections) = peel(&text, INJECTED_TAGS);
        self.injected.extend(sections.into_iter().map(str::to_owned));
        if !typed.trim().is_empty() {
            self.typed.push(UserInput::text(command(typed).unwrap_or_else(|| typed.to_owned())));
        }
    }
}

/// A slash command or a shell escape, as it was typed.
fn command(text: &str) -> Option<String> {
    if opens(text, "bash-input") {
        return Some(format!("!{}", inside(text, "bash-input")?));
    }
    let is_command = opens(text, "command-name") || opens(text, "command-message");
    let name = is_command.then(|| inside(text, "command-name"))??.trim().trim_start_matches('/');
    let arguments = inside(text, "command-args").unwrap_or_default();
    Some(format!("/{name} {}", arguments.trim()).trim_end().to_owned())
}

fn outcome(block: &Block) -> Outcome {
    let mut outcome = Outcome::of_block(block);
    if outcome.status == ItemStatus::Failed {
        let text = outcome.text();
        outcome.exit_code =
            text.lines().next().and_then(|line| line.strip_prefix("Exit code ")?.parse().ok());
        if text.starts_with(REFUSAL) {
            outcome.status = ItemStatus::Declined;
        }
    }
    outcome
}
