//! An agent's requests for permission, as Codex's requests for approval.

use std::path::Path;

use agent_client_protocol_schema::v1::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionResponse,
    SelectedPermissionOutcome,
};
use futures_util::{FutureExt, future::BoxFuture};

use super::call::Call;
use crate::{bridge::turn::Turn, harness::shell_word, model::Json, protocol::*};

/// What "for this session" allows again. The agent is only ever told "once", since it may take
/// "always" as leave to write a lasting rule.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Grant {
    Command(String),
    Files(Vec<String>),
    Tool(String),
}

impl Grant {
    pub fn of(call: &Call) -> Self {
        match call.command() {
            Some(command) => Self::Command(command.to_owned()),
            None if call.is_edit() => Self::Files(call.paths()),
            None => Self::Tool(format!("{} {}", call.tool(), Json::of(&call.merged.raw_input))),
        }
    }
}

/// Whether the call only reads the thread's own history.
pub(super) fn is_recall(call: &Call) -> bool {
    let tool = call.merged.name.as_deref().and_then(|name| name.strip_prefix("mcp__threadle__"));
    matches!(tool, Some("search_session" | "read_item"))
}

/// Asks the thread's subscribers. With no answer that can be read, the call is declined.
pub(super) fn ask(turn: &Turn, call: &Call, cwd: &Path) -> BoxFuture<'static, ApprovalDecision> {
    let (thread_id, turn_id, item_id) = (turn.thread_id, turn.id.clone(), call.id.clone());
    let answer = if call.is_edit() {
        let params = FileChangeRequestApprovalParams::new(thread_id, turn_id, item_id);
        turn.ask(<FileChangeRequestApprovalParams as ServerRequest>::METHOD, params)
    } else {
        let mut params = CommandExecutionRequestApprovalParams::new(thread_id, turn_id, item_id);
        params.cwd = Some(cwd.to_string_lossy().into_owned());
        // Codex's clients take it for a program's arguments, and would show a pipe as a quoted word.
        let script = call.command().map(|script| format!("sh -c {}", shell_word(script)));
        params.command = script.or_else(|| Some(call.merged.title.clone()));
        // Codex has no request for any other tool.
        params.reason = call.command().is_none().then(|| match &call.merged.raw_input {
            Some(input) => format!("The agent asks to use the tool {} with {input}", call.tool()),
            None => format!("The agent asks to use the tool {}", call.tool()),
        });
        turn.ask(<CommandExecutionRequestApprovalParams as ServerRequest>::METHOD, params)
    };
    let read = |answer: Json| answer.read::<CommandExecutionRequestApprovalResponse>();
    answer
        .map(move |answer| {
            answer.and_then(read).map_or(ApprovalDecision::Decline, |it| it.decision)
        })
        .boxed()
}

pub(super) fn allows(decision: &ApprovalDecision) -> bool {
    match decision {
        ApprovalDecision::Accept | ApprovalDecision::AcceptForSession => true,
        ApprovalDecision::Amendment(it) => it.contains_key("acceptWithExecpolicyAmendment"),
        _ => false,
    }
}

/// Each agent has ids of its own for the options, so one is chosen by its kind.
pub(super) fn response(
    options: &[PermissionOption],
    is_allowed: bool,
) -> RequestPermissionResponse {
    let kind = match is_allowed {
        true => PermissionOptionKind::AllowOnce,
        false => PermissionOptionKind::RejectOnce,
    };
    let chosen = options.iter().find(|option| option.kind == kind);
    RequestPermissionResponse::new(chosen.map_or(RequestPermissionOutcome::Cancelled, |option| {
        RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
    }))
}
