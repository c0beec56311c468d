//! Words of the user's that a harness wrapped in a tool's result: a rejection, or an answer.
//!
//! An import makes messages of them. An agent that records its provider's messages does not.

use serde_json::Value;

use crate::{
    context::{Content, pattern},
    model::{ItemBody, ItemStatus, ThreadItem},
};

const REFUSALS: [&str; 3] = [
    "The user doesn't want to proceed with this tool use",
    "The user denied this operation",
    "The user rejected permission to use this specific tool call",
];

pattern!(
    FEEDBACK,
    r"(?s)(?:the user said:|reason for the rejection:|following feedback:)\s*(?:<feedback>)?(.+?)",
    r"(?:</feedback>|\n\nNote: |\n*<system-reminder>|$)",
);
pattern!(
    ANSWER,
    r#"(?s)"(.+?)"="(.*?)"(?:, |\. You can now|\.?\s*$| user notes| selected preview)"#
);
pattern!(TAGGED_ANSWER, r"(?s)^<answer>(.+)</answer>");

/// Something that the user typed or chose.
pub(in crate::context) struct Reply {
    pub question: Option<String>,
    pub text: String,
}

/// Whether this output says that the call was not allowed to run.
pub(super) fn is_refusal(output: &str) -> bool {
    REFUSALS.iter().any(|start| output.starts_with(start))
}

/// Only a call that did not run, or one that asks, can hold any: other output could be forged.
pub(in crate::context) fn replies(item: &ThreadItem) -> Vec<Reply> {
    let (status, asking) = match item.body() {
        ItemBody::CommandExecution(run) if run.exit_code.is_none() => (run.status, None),
        ItemBody::FileChange(edit) => (edit.status, None),
        ItemBody::McpToolCall(call) => (call.status, None),
        ItemBody::DynamicToolCall(call) => {
            let asks =
                ["AskUserQuestion", "ask_followup_question", "question", "request_user_input"];
            let status = if call.success == Some(false) { ItemStatus::Failed } else { call.status };
            (status, Some(&call.arguments).filter(|_| asks.contains(&call.tool.as_str())))
        }
        _ => return Vec::new(),
    };
    let is_refused = matches!(status, ItemStatus::Declined | ItemStatus::Failed);
    if !is_refused && asking.is_none() {
        return Vec::new();
    }
    let output = Content::output_of(item).concat();
    let reply = |question: Option<&str>, text: &str| Reply {
        question: question.map(str::to_owned),
        text: text.trim().to_owned(),
    };
    let Some(arguments) = asking.filter(|_| !is_refused) else {
        let feedback = FEEDBACK.captures(&output).filter(|_| is_refusal(&output));
        return feedback.map(|found| reply(None, &found[1])).into_iter().collect();
    };
    let arguments: Value = arguments.parse().unwrap_or_default();
    if let Some(found) = TAGGED_ANSWER.captures(&output) {
        return vec![reply(arguments["question"].as_str(), &found[1])];
    }
    if let Ok(result) = serde_json::from_str::<Value>(&output) {
        let questions = arguments["questions"].as_array().into_iter().flatten();
        let answers = questions.filter_map(|asked| {
            let answers = result["answers"][asked["id"].as_str()?]["answers"].as_array()?;
            let answers: Vec<_> = answers.iter().filter_map(Value::as_str).collect();
            Some(reply(asked["question"].as_str(), &answers.join("\n")))
        });
        return answers.collect();
    }
    ANSWER.captures_iter(&output).map(|found| reply(Some(&found[1]), &found[2])).collect()
}
