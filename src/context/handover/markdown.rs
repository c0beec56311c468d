//! A handover as a text that any agent can be given.

use std::fmt::Write;

use crate::{
    model::ItemId,
    protocol::{Handover, HandoverNote, HandoverValidation, ValidationStatus},
};

/// The Markdown form of `handover`.
pub(super) fn markdown(handover: &Handover) -> String {
    let mut text = String::from("# Handover");
    if let Some(name) = &handover.name {
        let _ = write!(text, ": {name}");
    }
    text += "\n";
    if let Some(thread) = handover.thread_id {
        let _ = write!(text, "\nFrom threadle thread {thread}. Each [id] names one of its items.");
    }
    if let Some(cwd) = &handover.cwd {
        let _ = write!(text, "\nFolder: {cwd}");
    }
    text.truncate(text.trim_end().len());
    for (heading, body) in sections(handover).iter().filter(|(_, body)| !body.is_empty()) {
        let _ = write!(text, "\n\n## {heading}\n\n{body}");
    }
    text + "\n"
}

fn sections(handover: &Handover) -> [(&'static str, String); 15] {
    let decisions = list(&handover.decisions, |decision| {
        let rejected = decision.rejected.iter().map(|option| format!(" (Rejected: {option}.)"));
        cited(&(decision.text.clone() + &rejected.collect::<String>()), &decision.item_id)
    });
    let files = list(&handover.files, |file| {
        cited(
            &format!("`{}`{}", file.path, if file.deleted { " (deleted)" } else { "" }),
            &file.item_id,
        )
    });
    let notes = |notes| list(notes, |note: &HandoverNote| cited(&note.text, &note.item_id));
    let message = |note: &Option<HandoverNote>| {
        note.as_ref().map_or_else(String::new, |note| quoted(&cited(&note.text, &note.item_id)))
    };
    [
        ("Goal", quoted(handover.goal.as_deref().unwrap_or_default())),
        ("Objective", quoted(&handover.objective)),
        ("Instructions", quoted(handover.instructions.as_deref().unwrap_or_default())),
        (
            "Constraints and requests, in the user's words (requests may be done)",
            notes(&handover.constraints),
        ),
        ("Summaries", notes(&handover.summaries)),
        ("Decisions", decisions),
        ("Progress, by the agent's account", notes(&handover.progress)),
        ("Files changed", files),
        ("Validation", list(&handover.validation, validation)),
        ("Next steps", notes(&handover.next_steps)),
        ("Open questions", notes(&handover.open_questions)),
        ("Memory candidates", notes(&handover.memory_candidates)),
        ("Last request", message(&handover.last_request)),
        ("Last reply", message(&handover.last_reply)),
        ("Resume prompt", handover.resume_prompt.clone()),
    ]
}

fn validation(check: &HandoverValidation) -> String {
    let command = check.command.as_deref().unwrap_or_default();
    let mut text = match check.status {
        ValidationStatus::Passed => format!("Passed: `{command}`"),
        ValidationStatus::Failed => format!("Failed: `{command}`"),
        ValidationStatus::Unverified if command.is_empty() => "Unverified".to_owned(),
        ValidationStatus::Unverified => format!("Unverified: `{command}`"),
    };
    match check.exit_code {
        Some(code) => text += &format!(" (exit code {code})"),
        None if check.command.is_some() => text += " (exit code not recorded)",
        None => {}
    }
    if check.stale {
        text += ", before later edits";
    }
    if !check.claim.is_empty() {
        let _ = write!(text, ": {}", check.claim);
    }
    cited(&text, &check.item_id)
}

fn list<T>(entries: &[T], line: impl Fn(&T) -> String) -> String {
    let lines = entries.iter().map(|entry| format!("- {}", line(entry).replace('\n', "\n  ")));
    lines.collect::<Vec<_>>().join("\n")
}

/// As a block quote, so that its own headings do not pass for the handover's.
fn quoted(text: &str) -> String {
    text.lines()
        .map(|line| format!("> {line}").trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

fn cited(text: &str, item: &Option<ItemId>) -> String {
    item.as_ref().map_or_else(|| text.to_owned(), |item| format!("{text} [{item}]"))
}
