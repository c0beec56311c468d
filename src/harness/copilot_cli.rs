//! Copilot CLI's event logs. Events with an `agentId` are a sub-agent's.

use std::fs;

use indexmap::IndexMap;
use serde::Deserialize;

use super::{
    ReadError,
    reading::{Loose, Source, Time, data_url, name_of, thought},
    record::{Outcome, Recorder},
};
use crate::model::{GitInfo, ItemStatus, Json, TurnStatus, UserInput};

/// Families of events that report state, and hold nothing of the conversation.
const SILENT_FAMILIES: &[&str] =
    &["session", "assistant", "tool", "subagent", "hook", "permission", "skill"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Event {
    r#type: String,
    id: Option<String>,
    timestamp: Time,
    agent_id: Option<String>,
    data: Data,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Data {
    session_id: Loose<String>,
    context: Loose<Context>,
    #[serde(alias = "newModel", alias = "selectedModel")]
    model: Loose<String>,
    content: Loose<String>,
    source: Loose<String>,
    attachments: Loose<Vec<Attachment>>,
    reasoning_text: Loose<String>,
    tool_requests: Option<Vec<ToolRequest>>,
    /// How older versions tie an event to a sub-agent.
    parent_tool_call_id: Loose<String>,
    tool_call_id: Loose<String>,
    tool_name: Loose<String>,
    arguments: Option<Json>,
    success: Loose<bool>,
    result: Loose<ToolAnswer>,
    error: Loose<ToolAnswer>,
    summary_content: Loose<String>,
    message: Loose<String>,
    #[serde(alias = "agentDisplayName")]
    title: Loose<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    cwd: Option<String>,
    branch: Option<String>,
    head_commit: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attachment {
    path: Option<String>,
    display_name: Option<String>,
    mime_type: Option<String>,
    data: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolRequest {
    tool_call_id: Option<String>,
    name: String,
    arguments: Option<Json>,
}

#[derive(Deserialize)]
struct ToolAnswer {
    #[serde(alias = "message")]
    content: String,
    code: Option<String>,
}

pub(super) fn read(source: &Source<'_>) -> Result<(), ReadError> {
    let mut main: Option<(String, Recorder<'_>)> = None;
    let mut agents: IndexMap<String, Recorder<'_>> = IndexMap::new();
    source.each_record(|_, mut event: Event| {
        let (id, main) = main.get_or_insert_with(|| {
            let id = event
                .data
                .session_id
                .0
                .take()
                .unwrap_or_else(|| name_of(source.folder(1)).to_owned());
            let mut recorder = source.recorder(&id);
            recorder.header.name = title(source);
            (id, recorder)
        });
        let recorder = match event.agent_id.take().or(event.data.parent_tool_call_id.0.take()) {
            None => main,
            Some(agent) => agents.entry(agent).or_insert_with_key(|agent| {
                let mut recorder = source.recorder(&format!("{id}/{agent}"));
                recorder.child_of(id);
                recorder.began_in(Some(&main.settings.cwd));
                recorder
            }),
        };
        record(source, recorder, event);
    })?;
    main.into_iter().map(|(_, main)| main).chain(agents.into_values()).for_each(Recorder::finish);
    Ok(())
}

/// The title in the `workspace.yaml` beside the log.
fn title(source: &Source<'_>) -> Option<String> {
    let yaml = fs::read_to_string(source.folder(1).join("workspace.yaml")).ok()?;
    let field = |name| yaml.lines().find_map(|line| line.strip_prefix(name));
    let title = field("name: ").or_else(|| field("summary: "))?.trim().trim_matches(['"', '\'']);
    (!title.starts_with(['|', '>'])).then(|| title.to_owned())
}

fn record(source: &Source<'_>, recorder: &mut Recorder<'_>, event: Event) {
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
        "system.notification" => recorder.inject("user", &text(data.content)),
        "user.message" => user(recorder, id, data),
        "assistant.reasoning" => recorder.think(id, thought(text(data.content))),
        "assistant.message" => {
            recorder.think(id, thought(text(data.reasoning_text)));
            recorder.say(id, text(data.content));
            for request in data.tool_requests.into_iter().flatten() {
                recorder.call(request.tool_call_id.as_deref(), &request.name, request.arguments);
            }
        }
        "tool.execution_start" => {
            let call_id = text(data.tool_call_id);
            if !recorder.is_running(&call_id) {
                recorder.call(Some(&call_id), &text(data.tool_name), data.arguments);
            }
        }
        "tool.execution_complete" => {
            let answer = data.result.0.or(data.error.0);
            let is_declined = answer
                .as_ref()
                .is_some_and(|it| matches!(it.code.as_deref(), Some("denied" | "rejected")));
            let outcome = Outcome::of_text(
                answer.map(|it| it.content).unwrap_or_default(),
                data.success.0 == Some(false),
            );
            let status = if is_declined { ItemStatus::Declined } else { outcome.status };
            recorder.answer(&text(data.tool_call_id), Outcome { status, ..outcome });
        }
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

fn user(recorder: &mut Recorder<'_>, id: Option<&str>, data: Data) {
    let text = data.content.0.unwrap_or_default();
    if data.source.0.is_some_and(|source| source == "system" || source.starts_with("skill")) {
        return recorder.inject("user", &text);
    }
    let attached =
        data.attachments.0.into_iter().flatten().filter_map(|file| match (file.data, file.path) {
            (Some(data), _) => Some(UserInput::image(data_url(file.mime_type.as_deref(), &data))),
            (None, path) => {
                Some(UserInput::Mention { name: file.display_name.or(path.clone())?, path: path? })
            }
        });
    recorder.prompt(id, [UserInput::text(text)].into_iter().chain(attached).collect());
}
