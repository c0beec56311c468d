//! An agent's requests for approval, as ACP's requests for permission.

use agent_client_protocol_schema::v1::{
    PermissionOption, PermissionOptionKind, RequestPermissionOutcome, RequestPermissionRequest,
    RequestPermissionResponse, ToolCall, ToolCallStatus, ToolKind,
};
use serde_json::json;

use super::{
    editor::Editor,
    session_of,
    transcript::{Transcript, key},
};
use crate::{
    client::{self, Event},
    context::inert::{self, fenced},
    model::{Json, JsonObject, ThreadId, TurnId},
    protocol::{
        ApprovalDecision, CommandExecutionRequestApprovalParams, FileChangeRequestApprovalParams,
        PermissionsRequestApprovalParams,
    },
};

/// Each choice's id, name and kind, and the decision that it stands for.
const CHOICES: [(&str, &str, PermissionOptionKind, ApprovalDecision); 3] = [
    ("allow", "Allow", PermissionOptionKind::AllowOnce, ApprovalDecision::Accept),
    (
        "allow-session",
        "Allow for this session",
        PermissionOptionKind::AllowAlways,
        ApprovalDecision::AcceptForSession,
    ),
    ("reject", "Reject", PermissionOptionKind::RejectOnce, ApprovalDecision::Decline),
];

pub(super) struct Approval {
    pub turn: TurnId,
    /// The call that it is about.
    pub card: ToolCall,
    /// The permissions that are asked for, where it is not a call that is.
    wanted: Option<JsonObject>,
}

impl Approval {
    /// The approval that `event` asks for, if it asks for one.
    pub fn of(event: &Event, transcript: &Transcript) -> client::Result<Option<Self>> {
        let shown_or = |key: String, kind, title: &str| {
            let shown = transcript.open_card(&key).cloned();
            shown.unwrap_or_else(|| ToolCall::new(key, title).kind(kind))
        };
        let (turn, mut card, reason, wanted);
        if let Some((_, asked)) = event.request::<CommandExecutionRequestApprovalParams>()? {
            (turn, reason, wanted) = (asked.turn_id, asked.reason, None);
            card = shown_or(key(&turn, &asked.item_id), ToolKind::Execute, "Run a command");
            // The user must see what is asked, which may be more than the call began with.
            if let Some(command) = asked.command {
                card.title = inert::printable(&command).into_owned();
            }
        } else if let Some((_, asked)) = event.request::<FileChangeRequestApprovalParams>()? {
            (turn, reason, wanted) = (asked.turn_id, asked.reason, None);
            card = shown_or(key(&turn, &asked.item_id), ToolKind::Edit, "Change files");
            let root = asked.grant_root.as_deref().map(inert::code);
            card.content.extend(root.map(|root| format!("It asks to write under {root}.").into()));
        } else if let Some((_, asked)) = event.request::<PermissionsRequestApprovalParams>()? {
            (turn, reason) = (asked.turn_id, asked.reason);
            card = shown_or(key(&turn, &asked.item_id), ToolKind::Other, "Grant more permissions");
            card.content.push(fenced("json", Json::of(&asked.permissions).as_str()).into());
            wanted = Some(asked.permissions);
        } else {
            return Ok(None);
        }
        card.content.extend(reason.map(|reason| inert::block(&reason).into()));
        Ok(Some(Self { turn, card: card.status(ToolCallStatus::Pending), wanted }))
    }

    /// What the user chose, unless the editor could not ask.
    pub async fn ask(&self, editor: &Editor, thread: ThreadId) -> Option<ApprovalDecision> {
        let options = CHOICES.map(|(id, name, kind, _)| PermissionOption::new(id, name, kind));
        let call = self.card.clone().into();
        let request = RequestPermissionRequest::new(session_of(thread), call, options.into());
        let answer = editor.peer.call("session/request_permission", request).await.ok()?;
        match answer.read::<RequestPermissionResponse>()?.outcome {
            RequestPermissionOutcome::Selected(chosen) => {
                let mut choices = CHOICES.into_iter();
                choices.find(|(id, ..)| *id == &*chosen.option_id.0).map(|(.., decision)| decision)
            }
            RequestPermissionOutcome::Cancelled => Some(ApprovalDecision::Cancel),
            _ => None,
        }
    }

    /// The answer to the agent's request.
    pub fn answer(&self, decision: &ApprovalDecision) -> Json {
        let Some(wanted) = &self.wanted else { return Json::of(&json!({"decision": decision})) };
        Json::of(&match decision {
            ApprovalDecision::Accept => json!({"permissions": wanted, "scope": "turn"}),
            ApprovalDecision::AcceptForSession => {
                json!({"permissions": wanted, "scope": "session"})
            }
            _ => json!({"permissions": {}}),
        })
    }
}
