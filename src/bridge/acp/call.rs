//! One tool call, merged from its updates, as a typed item. No two agents report one alike.

use std::{path::Path, time::Instant};

use agent_client_protocol_schema::v1::{
    Diff, ToolCall, ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolKind,
};
use serde_json::{Value, json};
use similar::TextDiff;

use super::content;
use crate::model::*;

pub(super) struct Call {
    pub id: ItemId,
    pub merged: ToolCall,
    pub is_declined: bool,
    /// Whether the thread's subscribers know of it.
    pub is_shown: bool,
    /// The output that they have been sent.
    pub streamed: String,
    /// The title that it came with, which some agents use for the tool's name.
    first_title: String,
    /// These outlast the update that replaces them with the tool's answer.
    diffs: Vec<Diff>,
    meta: Value,
    terminal: String,
    began: Instant,
}

impl Call {
    pub fn new(update: &ToolCallUpdate) -> Self {
        Self {
            id: ItemId::generate(),
            merged: ToolCall::new(update.tool_call_id.clone(), ""),
            is_declined: false,
            is_shown: false,
            streamed: String::new(),
            first_title: update.fields.title.clone().unwrap_or_default(),
            diffs: Vec::new(),
            meta: json!({}),
            terminal: String::new(),
            began: Instant::now(),
        }
    }

    pub fn merge(&mut self, ToolCallUpdate { mut fields, meta, .. }: ToolCallUpdate) {
        let diffs = fields.content.iter().flatten().filter_map(|content| match content {
            ToolCallContent::Diff(diff) => Some(diff.clone()),
            _ => None,
        });
        let diffs: Vec<_> = diffs.collect();
        if !diffs.is_empty() {
            self.diffs = diffs;
        }
        // What came before the call ran describes it, and is not its output.
        if fields.status.is_some_and(|status| status != ToolCallStatus::Pending) && !self.has_run()
        {
            fields.content.get_or_insert_default();
        }
        self.merged.update(fields);
        for (name, value) in meta.unwrap_or_default() {
            match &*name {
                "terminal_output" | "terminal_output_delta" => {
                    self.terminal.extend(value["data"].as_str())
                }
                _ => self.meta[name] = value,
            }
        }
    }

    fn has_run(&self) -> bool {
        self.merged.status != ToolCallStatus::Pending
    }

    pub fn is_finished(&self) -> bool {
        matches!(self.merged.status, ToolCallStatus::Completed | ToolCallStatus::Failed)
    }

    /// The command, once it is known. An agent that gives no input has it as the title.
    pub fn command(&self) -> Option<&str> {
        let command = match &self.merged.raw_input {
            Some(input) => input["command"].as_str().or(input["cmd"].as_str()),
            None => Some(&*self.merged.title),
        };
        command.filter(|command| self.merged.kind == ToolKind::Execute && !command.is_empty())
    }

    pub fn is_edit(&self) -> bool {
        !self.diffs.is_empty() && self.merged.kind != ToolKind::Execute
    }

    pub fn paths(&self) -> Vec<String> {
        self.diffs.iter().map(|diff| diff.path.to_string_lossy().into_owned()).collect()
    }

    pub fn tool(&self) -> &str {
        self.merged.name.as_deref().or(self.meta["toolName"].as_str()).unwrap_or(&self.first_title)
    }

    /// What the tool has given so far.
    pub fn output(&self) -> String {
        let raw = self.merged.raw_output.as_ref().unwrap_or(&Value::Null);
        let texts = self.merged.content.iter().filter_map(|content| match content {
            ToolCallContent::Content(it) if self.has_run() => Some(content::text(&it.content)),
            _ => None,
        });
        match raw.as_str().or(raw["output"].as_str()) {
            _ if !self.terminal.is_empty() => self.terminal.clone(),
            Some(output) => output.to_owned(),
            None => texts.collect::<Vec<_>>().join("\n"),
        }
    }

    fn exit_code(&self, output: &str) -> Option<i64> {
        let raw = self.merged.raw_output.as_ref().unwrap_or(&Value::Null);
        // Claude Code has it only in words, and Pi's adapter calls every failure 1.
        let worded = output.lines().next().and_then(|line| line.strip_prefix("Exit code "));
        let worded =
            worded.or(output.rsplit_once("Command exited with code ").map(|(_, code)| code));
        let worded = worded.filter(|_| self.merged.status == ToolCallStatus::Failed);
        let given = [
            &raw["metadata"]["exit"],
            &raw["exitCode"],
            &raw["exit_code"],
            &self.meta["terminal_exit"]["exit_code"],
        ];
        worded
            .and_then(|code| code.trim().parse().ok())
            .or(given.into_iter().find_map(Value::as_i64))
    }

    /// The item as it stands. One that `is_cut_off` will get no result.
    pub fn item(&self, cwd: &Path, is_cut_off: bool) -> ThreadItem {
        let status = match self.merged.status {
            _ if !self.is_finished() && !is_cut_off => ItemStatus::InProgress,
            _ if self.is_declined => ItemStatus::Declined,
            ToolCallStatus::Completed => ItemStatus::Completed,
            _ => ItemStatus::Failed,
        };
        let output =
            Some(self.output()).filter(|text| status != ItemStatus::InProgress && !text.is_empty());
        let duration_ms = self.is_finished().then(|| self.began.elapsed().as_millis() as i64);
        let id = self.id.clone();
        if let Some(command) = self.command() {
            let exit_code = self.exit_code(output.as_deref().unwrap_or_default());
            let has_failed =
                status == ItemStatus::Completed && exit_code.is_some_and(|code| code != 0);
            let command = CommandExecution {
                command: command.to_owned(),
                cwd: cwd.to_string_lossy().into_owned(),
                status: if has_failed { ItemStatus::Failed } else { status },
                aggregated_output: output,
                exit_code,
                duration_ms,
                ..CommandExecution::default()
            };
            return ThreadItem::new(id, command);
        }
        let images = self.merged.content.iter().filter_map(|content| match content {
            ToolCallContent::Content(it) => content::image(&it.content),
            _ => None,
        });
        let answer: Vec<_> = output.map(ToolOutput::text).into_iter().chain(images).collect();
        if self.is_edit() {
            let changes = self.diffs.iter().map(|diff| change(diff, self.merged.kind)).collect();
            let item = ThreadItem::new(id, FileChange { changes, status });
            return if answer.is_empty() {
                item
            } else {
                item.with_member("contentItems", &answer)
            };
        }
        let is_over = status != ItemStatus::InProgress;
        let call = DynamicToolCall {
            tool: self.tool().to_owned(),
            arguments: Json::of(self.merged.raw_input.as_ref().unwrap_or(&json!({}))),
            // Only commands and file changes can be declined.
            status: if status == ItemStatus::Declined { ItemStatus::Failed } else { status },
            content_items: is_over.then_some(answer),
            success: is_over.then_some(status == ItemStatus::Completed),
            duration_ms,
            ..DynamicToolCall::default()
        };
        ThreadItem::new(id, call)
    }
}

/// ACP gives the text before and after, of the file or of a part of it.
fn change(diff: &Diff, kind: ToolKind) -> FileUpdateChange {
    let (path, old) = (diff.path.to_string_lossy(), diff.old_text.as_deref().unwrap_or_default());
    if kind == ToolKind::Delete {
        FileUpdateChange::new(path, PatchChangeKind::Delete, old)
    } else if old.is_empty() {
        FileUpdateChange::new(path, PatchChangeKind::Add, &diff.new_text)
    } else {
        let patch = TextDiff::from_lines(old, &diff.new_text)
            .unified_diff()
            .missing_newline_hint(false)
            .to_string();
        FileUpdateChange::new(path, PatchChangeKind::Update { move_path: None }, patch)
    }
}
