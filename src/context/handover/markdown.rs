//! A handover as a text that any agent can be given. Nothing in it can add a section or end one.

use std::fmt::Write;

use crate::{
    context::{
        checkpoint::{
            REMARKS, REQUESTS, RULES, citation,
            working_set::{self, WorkingFile},
        },
        inert::{code, inline, quoted},
        paths::Folder,
    },
    model::{ItemId, Note},
    protocol::{Extended, Handover, HandoverNote, HandoverValidation, ValidationStatus},
};

/// The Markdown form of `handover`.
pub(super) fn markdown(handover: &Extended<Handover>) -> String {
    let mut text = String::from("# Handover");
    if let Some(name) = &handover.base.name {
        let _ = write!(text, ": {}", inline(name));
    }
    text += "\n";
    if let Some(thread) = handover.base.thread_id {
        let _ = write!(text, "\nFrom threadle thread {thread}. Each [id] names one of its items.");
    }
    if let Some(cwd) = &handover.base.cwd {
        let _ = write!(text, "\nFolder: {}", inline(cwd));
    }
    text.truncate(text.trim_end().len());
    for (heading, body) in sections(handover).iter().filter(|(_, body)| !body.is_empty()) {
        let _ = write!(text, "\n\n## {heading}\n\n{body}");
    }
    text + "\n"
}

fn sections(whole: &Extended<Handover>) -> Vec<(&'static str, String)> {
    let Extended { base: handover, ext } = whole;
    let notes = |notes: &[HandoverNote]| list(notes.iter().map(|it| note(&it.text, &it.item_id)));
    let message = |message: &HandoverNote| {
        let source = inline(&citation(&note("", &message.item_id)));
        format!("{}\n\n{source}", quoted(&message.text)).trim_end().to_owned()
    };
    let (pinned, said) = handover.constraints.split_at(ext.pinned.min(handover.constraints.len()));
    let remarks: Vec<_> = said.iter().filter(|it| !ext.rules.contains(it)).cloned().collect();
    let decisions = handover.decisions.iter().map(|it| note(&it.text, &it.item_id));
    let mut sections = vec![
        ("Goal", quoted(handover.goal.as_deref().unwrap_or_default())),
        ("Objective", quoted(&handover.objective)),
        ("Instructions", quoted(handover.instructions.as_deref().unwrap_or_default())),
        ("Pinned", pinned.iter().map(message).collect::<Vec<_>>().join("\n\n")),
        (RULES, notes(&ext.rules)),
        (REMARKS, notes(&remarks)),
        (REQUESTS, notes(&ext.requests)),
        ("Summaries", handover.summaries.iter().map(message).collect::<Vec<_>>().join("\n\n")),
        ("Decisions", list(decisions)),
        ("Progress, by the agent's account", notes(&handover.progress)),
    ];
    let files = working_set::sections(&working_files(whole), code);
    sections.extend(files.map(|(heading, lines)| (heading, list(lines))));
    sections.extend([
        ("Validation", list(handover.validation.iter().map(validation))),
        ("Under way", notes(&ext.under_way)),
        ("Next steps", notes(&handover.next_steps)),
        ("Open questions", notes(&handover.open_questions)),
        ("Last request", handover.last_request.as_ref().map(message).unwrap_or_default()),
        ("Last reply", handover.last_reply.as_ref().map(message).unwrap_or_default()),
        ("Resume prompt", inline(&handover.resume_prompt)),
    ]);
    sections
}

/// The changed files, latest first, and then the rest of the working set.
fn working_files(Extended { base: handover, ext }: &Extended<Handover>) -> Vec<WorkingFile> {
    let folder = Folder(handover.cwd.as_deref().unwrap_or_default());
    let changed = handover.files.iter().rev().map(|file| WorkingFile {
        note: note(&folder.shorten(&file.path), &file.item_id),
        changed: true,
        deleted: file.deleted,
        symbols: Vec::new(),
    });
    let mut files: Vec<_> = changed.collect();
    for file in &ext.working_set {
        let (path, symbols) = (file.path.as_deref().unwrap_or_default(), file.symbols.clone());
        match files.iter_mut().find(|known| known.note.text == path) {
            Some(known) => known.symbols = symbols,
            None => {
                let note = note(path, &file.item_id);
                files.push(WorkingFile { note, changed: file.changed, deleted: false, symbols });
            }
        }
    }
    files
}

fn validation(check: &HandoverValidation) -> Note {
    let mut text = match check.status {
        ValidationStatus::Passed => "Passed",
        ValidationStatus::Failed => "Failed",
        ValidationStatus::Unverified => "Unverified",
    }
    .to_owned();
    if let Some(command) = &check.command {
        let _ = write!(text, ": {}", code(command));
    }
    if let Some(exit) = check.exit_code {
        let _ = write!(text, " (exit code {exit})");
    }
    if check.stale {
        text += ", before later edits";
    }
    if !check.claim.is_empty() {
        let _ = write!(text, ": {}", check.claim);
    }
    note(&text, &check.item_id)
}

fn note(text: &str, item: &Option<ItemId>) -> Note {
    Note { text: text.to_owned(), item: item.clone(), turn: None }
}

fn list(notes: impl IntoIterator<Item = Note>) -> String {
    let line = |note: Note| format!("- {}", inline(&(note.text.clone() + &citation(&note))));
    notes.into_iter().map(line).collect::<Vec<_>>().join("\n")
}
