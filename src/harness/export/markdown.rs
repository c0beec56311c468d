//! A thread as a page to read.

use std::io::{self, Write};

use super::{Call, Transcript, input_text, note, speech, thinking, timestamp};
use crate::{
    context::inert::{block, code, fenced, inline, quoted},
    model::{ItemBody, ItemStatus, ThreadItem, TurnStatus},
    protocol::ThreadChange,
};

pub(super) fn write(transcript: &Transcript, out: &mut dyn Write) -> io::Result<()> {
    let Transcript { id, header, settings, events, .. } = transcript;
    writeln!(out, "# {}\n", header.name.as_deref().map_or(format!("Thread {id}"), inline))?;
    writeln!(out, "- Thread: `{id}`\n- Folder: {}", code(&settings.cwd))?;
    writeln!(out, "- Started: {}", timestamp(transcript.created_ms()).strftime("%F %H:%M UTC"))?;
    if let Some(model) = &settings.model {
        writeln!(out, "- Model: {}", inline(model))?;
    }
    let mut page = Page { out, speaker: "" };
    events.iter().try_for_each(|event| match &event.change {
        ThreadChange::Item(item) | ThreadChange::Compacted { item, .. } => page.item(item),
        ThreadChange::TurnEnded { status: TurnStatus::Interrupted, .. } => {
            page.paragraph("*The turn was interrupted.*")
        }
        ThreadChange::TurnEnded { error: Some(error), .. } => {
            page.paragraph(&format!("*The turn failed:* {}", inline(&error.message)))
        }
        _ => Ok(()),
    })
}

struct Page<'a> {
    out: &'a mut dyn Write,
    speaker: &'static str,
}

impl Page<'_> {
    fn item(&mut self, item: &ThreadItem) -> io::Result<()> {
        match item.body() {
            ItemBody::UserMessage(message) => {
                self.heading("User")?;
                message.content.iter().try_for_each(|input| self.paragraph(&input_text(input)))
            }
            ItemBody::ContextCompaction(compaction) => {
                self.heading("Compaction")?;
                self.quote(compaction.summary.as_deref().unwrap_or("No summary can be shown."))
            }
            ItemBody::Reasoning(reasoning) => {
                self.heading("Agent")?;
                self.quote(&thinking(reasoning))
            }
            _ => match (speech(item), Call::of(item)) {
                (Some(text), _) => self.heading("Agent").and_then(|()| self.paragraph(text)),
                (_, Some(call)) => self.heading("Agent").and_then(|()| self.call(&call)),
                _ => self.quote(&note(item).unwrap_or_default()),
            },
        }
    }

    fn call(&mut self, call: &Call) -> io::Result<()> {
        let remark = match (call.outcome.exit_code, call.outcome.status) {
            (_, ItemStatus::Completed) => String::new(),
            (_, ItemStatus::InProgress) => " (not finished)".to_owned(),
            (Some(code), _) => format!(" (exit code {code})"),
            (None, ItemStatus::Declined) => " (declined)".to_owned(),
            (None, _) => " (failed)".to_owned(),
        };
        self.paragraph(&format!("**{}**{remark}", inline(&call.tool)))?;
        match (call.tool.as_str(), call.sole_argument()) {
            ("bash", Some(command)) => self.fenced("sh", &command)?,
            ("apply_patch", Some(patch)) => self.fenced("diff", &patch)?,
            _ => self.fenced("json", call.arguments.as_str())?,
        }
        self.fenced("text", &call.outcome.text())
    }

    fn heading(&mut self, speaker: &'static str) -> io::Result<()> {
        if std::mem::replace(&mut self.speaker, speaker) == speaker && speaker == "Agent" {
            return Ok(());
        }
        writeln!(self.out, "\n## {speaker}")
    }

    fn paragraph(&mut self, text: &str) -> io::Result<()> {
        self.part(text, block)
    }

    fn quote(&mut self, text: &str) -> io::Result<()> {
        self.part(text.trim(), quoted)
    }

    fn fenced(&mut self, language: &str, text: &str) -> io::Result<()> {
        self.part(text, |text| fenced(language, text))
    }

    fn part(&mut self, text: &str, form: impl FnOnce(&str) -> String) -> io::Result<()> {
        if text.trim().is_empty() { Ok(()) } else { writeln!(self.out, "\n{}", form(text)) }
    }
}
