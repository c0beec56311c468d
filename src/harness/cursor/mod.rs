//! Cursor's agent transcripts, which have no ids and seldom a tool's result.

mod text;

use std::path::{Path, PathBuf};

use jiff::{civil::DateTime, tz::Offset};
use serde::Deserialize;

pub(super) use self::text::begins_text;
use super::{
    ReadError,
    reading::{Content, Lines, Loose, Source, Time, inside, name_of, peel},
    record::{Outcome, Recorder},
};
use crate::model::{TurnStatus, UserInput};

/// What Cursor leaves in the place of a model's reasoning.
const REDACTED: &str = "[REDACTED]";
const INJECTED_TAGS: &[&str] = &[
    "timestamp",
    "user_info",
    "git_status",
    "rules",
    "attached_files",
    "open_and_recently_viewed_files",
    "system_reminder",
    "system_notification",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line {
    r#type: Option<String>,
    role: Option<String>,
    message: Loose<Message>,
    status: Option<String>,
    error: Loose<String>,
}

#[derive(Deserialize)]
struct Message {
    content: Content,
}

/// Whether this is a transcript in plain text of a session that has a fuller one in JSON.
pub(super) fn is_superseded(path: &Path) -> bool {
    let json = path.with_extension("jsonl");
    name_of(path).ends_with(".txt")
        && path.iter().any(|part| part == "agent-transcripts")
        && (json.exists() || path.with_extension("").join(name_of(&json)).exists())
}

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut recorder = Recorder::new(source, source.stem());
    if name_of(source.folder(1)) == "subagents" {
        recorder.child_of(name_of(source.folder(2)));
    }
    let transcripts = source.path.ancestors().find(|folder| name_of(folder) == "agent-transcripts");
    let project = transcripts
        .and_then(Path::parent)
        .and_then(|folder| unslug(Path::new("/"), name_of(folder)));
    recorder.began_in(project.as_deref().and_then(Path::to_str));
    match is_text(source.path)? {
        true => text::read(source, &mut recorder)?,
        false => read_records(source, &mut recorder)?,
    }
    recorder.finish();
    Ok(())
}

fn is_text(path: &Path) -> Result<bool, ReadError> {
    let mut lines = Lines::open(path)?;
    while let Some(line) = lines.next()? {
        if !line.text().trim().is_empty() {
            return Ok(begins_text(line.text()));
        }
    }
    Ok(false)
}

fn read_records(source: &Source<'_>, recorder: &mut Recorder<'_>) -> Result<(), ReadError> {
    source.each_record(|number, line: Line| match (line.role.as_deref(), line.message.0) {
        (Some("user"), Some(message)) => user(recorder, message.content),
        (Some("assistant"), Some(message)) => assistant(recorder, message.content),
        (Some("user" | "assistant"), None) => {
            source.left_out(number, "`message.content` is not text or blocks")
        }
        _ if line.r#type.as_deref() == Some("turn_ended") => match line.status.as_deref() {
            Some("error") => recorder.conclude(TurnStatus::Failed, line.error.0),
            Some("aborted" | "cancelled") => recorder.conclude(TurnStatus::Interrupted, None),
            _ => {}
        },
        (role, _) => source.skip(line.r#type.as_deref().or(role).unwrap_or("(untyped)"), &[]),
    })
}

fn user(recorder: &mut Recorder<'_>, mut content: Content) {
    for block in content.0.extract_if(.., |block| block.tool_use_id.is_some()) {
        recorder.block(None, block);
    }
    let text = content.text();
    let images = content.into_input().into_iter().filter(|part| part.as_text().is_none());
    prompt(recorder, &text, images.collect());
}

/// Records what was typed, and then what Cursor put around it.
fn prompt(recorder: &mut Recorder<'_>, text: &str, images: Vec<UserInput>) {
    let (typed, injected) = match (inside(text, "user_query"), text.split_once("<user_query")) {
        (Some(query), Some((before, _))) => {
            let after = text.rsplit_once("</user_query>").map_or("", |(_, after)| after);
            (query.trim(), vec![before, after])
        }
        _ => peel(text, INJECTED_TAGS),
    };
    recorder.at(Time(injected.iter().find_map(|text| time(inside(text, "timestamp")?))));
    recorder.prompt(None, [UserInput::text(typed)].into_iter().chain(images).collect());
    injected.iter().for_each(|text| recorder.inject("user", text));
}

fn assistant(recorder: &mut Recorder<'_>, content: Content) {
    for mut block in content.0 {
        if block.r#type == "tool_use" && block.id.is_none() {
            // No result can name this call, so it is not left waiting for one.
            recorder.called(
                None,
                block.name.as_deref().unwrap_or("unknown"),
                block.input,
                Outcome::default(),
            );
        } else {
            block.text = block
                .text
                .map(|text| text.trim_end().trim_end_matches(REDACTED).trim_end().to_owned());
            recorder.block(None, block);
        }
    }
}

/// Reads a time such as `Monday, Aug 24, 2026, 3:01 PM (UTC-5)`.
fn time(text: &str) -> Option<i64> {
    let (local, zone) = text.split_once(", ")?.1.trim().strip_suffix(')')?.split_once(" (UTC")?;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let seconds = i32::from(hours.parse::<i8>().unwrap_or(0)).abs() * 3600
        + i32::from(minutes.parse::<u8>().ok()?) * 60;
    let offset =
        Offset::from_seconds(if zone.starts_with('-') { -seconds } else { seconds }).ok()?;
    let local = DateTime::strptime("%b %d, %Y, %I:%M %p", local).ok()?;
    Some(offset.to_timestamp(local).ok()?.as_millisecond())
}

/// The folder under `base` whose path reads as `slug`, where a dash is a slash or a dash.
fn unslug(base: &Path, slug: &str) -> Option<PathBuf> {
    let whole = Some(base.join(slug)).filter(|folder| folder.is_dir());
    whole.or_else(|| {
        slug.match_indices('-').filter(|(at, _)| *at > 0).find_map(|(at, _)| {
            let folder = base.join(&slug[..at]);
            folder.is_dir().then(|| unslug(&folder, &slug[at + 1..]))?
        })
    })
}
