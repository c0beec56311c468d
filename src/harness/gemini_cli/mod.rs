//! Gemini CLI's chats: one document, or a journal of changes to one.

mod journal;
mod records;
mod tools;

use std::fs;

use self::{
    journal::Journal,
    records::{Line, Message, ToolCall},
};
use super::{
    ReadError,
    reading::{Lines, Source, inside, name_of, peel},
    record::{Parent, Recorder, Tree},
};
use crate::model::{Json, Reasoning, TurnStatus, UserInput};

const INJECTED_TAGS: &[&str] = &["session_context", "hook_context"];
const INJECTED_STARTS: &[&str] = &[
    "System: Please continue",
    "System: Potential loop",
    "Background execution update:",
    "I ran the following shell command:\n```",
];
/// How Gemini CLI passes on what was typed while it worked.
const STEERING_STARTS: &[&str] = &["User steering update:\n", "User hints:\n"];
/// What follows a prompt that named files with `@`.
const REFERENCED_FILES: &str = "--- Content from referenced files ---";

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut journal = Journal::default();
    if is_spread_over_lines(source)? {
        journal.apply(source, 0, source.document(source.path)?);
    } else {
        source.each_record(|number, line: Json| journal.apply(source, number, line))?;
    }
    let mut recorder = recorder(source, &journal.header);
    let mut tree = Tree::default();
    let parent =
        |node: Option<usize>| node.map_or(Parent::Root, |node| Parent::Record(node.to_string()));
    let leaf = journal.leaf();
    for (index, node) in journal.nodes.into_iter().enumerate() {
        recorder.at(node.message.timestamp);
        tree.follow(&parent(node.parent), &mut recorder);
        if node.message.is_snapshot() {
            let first_kept = node.first_kept.and_then(|kept| tree.first_item(&kept.to_string()));
            recorder.summarise(node.message.id.as_deref(), node.message.text(), first_kept);
        } else {
            record(source, &mut recorder, node.message);
        }
        tree.begin(&index.to_string(), &mut recorder);
    }
    tree.follow(&parent(leaf), &mut recorder);
    recorder.finish();
    Ok(())
}

fn is_spread_over_lines(source: &Source<'_>) -> Result<bool, ReadError> {
    let mut lines = Lines::open(source.path)?;
    while let Some(line) = lines.next()? {
        if let Some(first) = line.parse::<serde::de::IgnoredAny>() {
            return Ok(first.is_err_and(|error| error.is_eof()));
        }
    }
    Ok(false)
}

fn recorder<'a>(source: &Source<'a>, header: &Line) -> Recorder<'a> {
    let mut recorder = Recorder::new(source, header.session_id.as_deref().unwrap_or(source.stem()));
    recorder.at(header.start_time);
    recorder.header.name.clone_from(&header.summary);
    let is_subagent = name_of(source.folder(2)) == "chats";
    if is_subagent {
        recorder.child_of(name_of(source.folder(1)));
    }
    let project = source.folder(if is_subagent { 3 } else { 2 });
    let root = fs::read_to_string(project.join(".project_root")).ok();
    recorder.began_in(root.as_deref().map(str::trim));
    recorder
}

fn record(source: &Source<'_>, recorder: &mut Recorder<'_>, message: Message) {
    match message.r#type.as_str() {
        "user" => user(recorder, message),
        "gemini" => reply(recorder, message),
        "error" => recorder.conclude(TurnStatus::Failed, Some(message.text())),
        "info" if message.text().starts_with("Request cancelled") => {
            recorder.conclude(TurnStatus::Interrupted, None);
        }
        kind => source.skip(kind, &["info", "warning"]),
    }
}

fn user(recorder: &mut Recorder<'_>, message: Message) {
    let (mut typed, mut steering, mut injected) = (Vec::new(), Vec::new(), Vec::new());
    let shown: String =
        message.display_content.iter().filter_map(|it| it.text.as_deref()).collect();
    // What comes with a tool's result, or after the prompt's files begin, was not typed.
    let mut is_typed = message.content.iter().all(|part| part.function_response.is_none());
    // A custom command is sent as the prompt that it stands for.
    let is_command = is_typed && shown.starts_with('/');
    typed.extend(is_command.then(|| UserInput::text(&shown)));
    for part in &message.content {
        let text = part.text.as_deref().unwrap_or_default();
        let starts_as = |starts: &[&str]| starts.iter().any(|start| text.starts_with(start));
        if let Some(response) = &part.function_response {
            tools::respond(recorder, response.id.as_deref().unwrap_or_default(), part);
        } else if let Some(url) = part.image_url().filter(|_| is_typed) {
            typed.push(UserInput::image(url));
        } else if starts_as(STEERING_STARTS) {
            steering.extend(inside(text, "user_input").map(|hint| UserInput::text(hint.trim())));
        } else {
            is_typed &= !text.trim_start().starts_with(REFERENCED_FILES);
            let is_own = is_typed && !is_command && !starts_as(INJECTED_STARTS);
            let (rest, sections) =
                if is_own { peel(text, INJECTED_TAGS) } else { ("", vec![text]) };
            typed.push(UserInput::text(rest));
            injected.extend(sections);
        }
    }
    injected.iter().for_each(|text| recorder.began_in(folder_in(text)));
    recorder.steer(message.id.as_deref(), steering);
    recorder.prompt(message.id.as_deref(), typed);
    injected.iter().for_each(|text| recorder.inject("user", text));
}

fn folder_in(context: &str) -> Option<&str> {
    let listed =
        context.split_once("**Workspace Directories:**").and_then(|(_, list)| list.lines().nth(1));
    listed.and_then(|line| line.trim().strip_prefix("- ")).or_else(|| {
        context
            .lines()
            .find_map(|line| line.strip_prefix("I'm currently working in the directory: "))
    })
}

fn reply(recorder: &mut Recorder<'_>, message: Message) {
    let (id, text) = (message.id.as_deref(), message.text());
    recorder.use_model(message.model, Some("google".to_owned()));
    let summary = message.thoughts.iter().flatten().map(ToString::to_string).collect();
    let thoughts = message.content.iter().filter(|part| part.is_thought());
    let content = thoughts.filter_map(|part| part.text.clone()).collect();
    recorder.think(id, Reasoning { summary, content, opaque: None });
    recorder.say(id, text);
    let requested = message.content.into_iter().filter_map(|part| part.function_call);
    let calls =
        message.tool_calls.filter(|calls| !calls.is_empty()).unwrap_or_else(|| requested.collect());
    let ask = |mut call: ToolCall| {
        (recorder.call(call.id.as_deref(), &call.name, call.args.take()), call)
    };
    for (id, call) in calls.into_iter().map(ask).collect::<Vec<_>>() {
        tools::answer(recorder, &id, &call);
    }
    recorder.count_usage(None, message.tokens.0.map(Into::into).unwrap_or_default());
}
