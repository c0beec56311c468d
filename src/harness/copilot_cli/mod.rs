//! Copilot CLI's event logs. Events with an `agentId` are a sub-agent's.

mod assets;
mod records;
mod tools;

use std::{collections::HashMap, fs, path::Path};

use indexmap::IndexMap;

use self::{
    assets::Assets,
    records::{Context, Data, Event},
};
use super::{
    ReadError,
    reading::{Loose, Source, name_of, thought},
    record::Recorder,
};
use crate::model::{ContextCompaction, GitInfo, TurnStatus, UserInput};

/// Families of events that report state, and hold nothing of the conversation.
const SILENT_FAMILIES: &[&str] = &[
    "session",
    "assistant",
    "tool",
    "subagent",
    "hook",
    "permission",
    "skill",
    "model",
    "mcp",
    "command",
    "user_input",
    "exit_plan_mode",
    "external_tool",
    "tool_search",
    "pending_messages",
];
/// How the `source` begins of a user's message that nobody typed.
const UNTYPED_SOURCES: &[&str] = &["system", "skill", "schedule", "autopilot", "instruction"];

/// What one event leaves for a later one.
#[derive(Default)]
struct Pending {
    assets: Assets,
    /// The words that a call was refused with, by its id.
    feedback: HashMap<String, String>,
}

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut main: Option<(String, Recorder<'_>)> = None;
    let mut agents: IndexMap<String, Recorder<'_>> = IndexMap::new();
    let mut pending = Pending::default();
    source.each_record(|line, mut event: Event| {
        let (id, main) = main.get_or_insert_with(|| {
            let id = event
                .data
                .session_id
                .0
                .take()
                .unwrap_or_else(|| name_of(source.folder(1)).to_owned());
            let mut recorder = Recorder::new(source, &id);
            recorder.header.name = title_in(source.folder(1));
            (id, recorder)
        });
        let recorder = match event.agent_id.take().or(event.data.parent_tool_call_id.0.take()) {
            None => main,
            Some(agent) => agents.entry(agent).or_insert_with_key(|agent| {
                let mut recorder = Recorder::new(source, &format!("{id}/{agent}"));
                recorder.child_of(id);
                recorder.began_in(Some(&main.settings.cwd));
                recorder
            }),
        };
        match event.r#type.as_str() {
            "session.binary_asset" => pending.assets.add(line, event.data),
            _ => record(source, recorder, &mut pending, event),
        }
    })?;
    pending.assets.report_unused(source);
    main.into_iter().map(|(_, main)| main).chain(agents.into_values()).for_each(Recorder::finish);
    Ok(())
}

/// The title of the session whose log this is.
pub(super) fn title_of(path: &Path) -> Option<String> {
    title_in(path.parent().filter(|_| name_of(path) == "events.jsonl")?)
}

fn title_in(folder: &Path) -> Option<String> {
    let yaml = fs::read_to_string(folder.join("workspace.yaml")).ok()?;
    let field = |name| yaml.lines().find_map(|line| line.strip_prefix(name));
    let title = field("name: ").or_else(|| field("summary: "))?.trim().trim_matches(['"', '\'']);
    (!title.starts_with(['|', '>'])).then(|| title.to_owned())
}

fn record(source: &Source<'_>, recorder: &mut Recorder<'_>, pending: &mut Pending, event: Event) {
    let (id, data) = (event.id.as_deref(), event.data);
    recorder.at(event.timestamp);
    recorder.use_model(data.model.0.clone().filter(|model| model != "auto"), None);
    let text = |content: Loose<String>| content.0.unwrap_or_default();
    match event.r#type.as_str() {
        "session.start" => {
            if let Some(Context { cwd, branch, head_commit: sha }) = data.context.0 {
                recorder.began_in(cwd.as_deref());
                recorder.header.git_info =
                    branch.is_some().then_some(GitInfo { sha, branch, origin_url: None });
            }
        }
        "session.title_changed" => recorder.header.name = data.title.0,
        "subagent.started" if recorder.header.parent_external_id.is_some() => {
            recorder.header.name = data.title.0
        }
        "system.message" => recorder.settings.base_instructions = data.content.0,
        "system.notification" => {
            data.kind.0.into_iter().for_each(|notice| tools::shell_ended(recorder, notice));
            recorder.inject("user", &text(data.content));
        }
        "user.message" => user(recorder, &mut pending.assets, id, data),
        "assistant.reasoning" => recorder.think(id, thought(text(data.content))),
        "assistant.message" => {
            recorder.think(id, thought(text(data.reasoning_text)));
            recorder.say(id, text(data.content));
            for request in data.tool_requests.into_iter().flatten() {
                recorder.call(request.tool_call_id.as_deref(), &request.name, request.arguments);
            }
        }
        "tool.execution_start" | "tool.user_requested" => {
            let call_id = text(data.tool_call_id);
            if !recorder.is_running(&call_id) {
                recorder.call(Some(&call_id), &text(data.tool_name), data.arguments);
            }
        }
        "permission.completed" => {
            let feedback = data.result.0.and_then(|result| result.feedback);
            pending.feedback.extend(data.tool_call_id.0.zip(feedback));
        }
        "tool.execution_complete" => tools::complete(recorder, pending, data),
        "session.context_cleared" => recorder.compact(id, ContextCompaction::default(), Vec::new()),
        "session.compaction_complete" if data.success.0 != Some(false) => {
            recorder.summarise(id, text(data.summary_content), None);
        }
        "session.error" => recorder.conclude(TurnStatus::Failed, data.message.0),
        "abort" => recorder.conclude(TurnStatus::Interrupted, None),
        kind if kind
            .split_once('.')
            .is_some_and(|(family, _)| SILENT_FAMILIES.contains(&family)) => {}
        kind => source.skip(kind, &[]),
    }
}

fn user(recorder: &mut Recorder<'_>, assets: &mut Assets, id: Option<&str>, data: Data) {
    let (text, source) = (data.content.0.unwrap_or_default(), data.source.0.unwrap_or_default());
    // To a sub-agent, another agent's words are its prompt.
    let is_agents = source.starts_with("agent-") && recorder.header.parent_external_id.is_none();
    if is_agents
        || data.is_autopilot_continuation.0 == Some(true)
        || UNTYPED_SOURCES.iter().any(|start| source.starts_with(start))
    {
        return recorder.inject("user", &text);
    }
    let attached = data.attachments.0.into_iter().flatten().filter_map(|file| {
        assets.image_url(&file).map(UserInput::image).or_else(|| {
            let name = file.display_name.or(file.path.clone())?;
            Some(UserInput::Mention { path: file.path.unwrap_or_else(|| name.clone()), name })
        })
    });
    let content = [UserInput::text(text)].into_iter().chain(attached).collect();
    match data.delivery.0.as_deref() {
        Some("steering") => recorder.steer(id, content),
        _ => recorder.prompt(id, content),
    };
}
