//! An agent's updates, as the deltas and items of a turn.

use std::{collections::HashMap, path::PathBuf};

use agent_client_protocol_schema::v1::{
    self as acp, CompactionStatus, CompactionUpdate, ContentChunk, MessageId, PlanEntryStatus,
    SessionUpdate, ToolCallId, ToolCallStatus, ToolCallUpdate, UsageUpdate,
};
use indexmap::IndexMap;

use super::{call::Call, content, usage};
use crate::{bridge::turn::Turn, client::Result, model::*, protocol::*};

pub(super) struct Record<'a> {
    pub turn: &'a mut Turn,
    pub cwd: PathBuf,
    /// The size of the agent's context, and its window.
    pub context: Option<UsageUpdate>,
    speech: Option<Speech>,
    /// A call that has been stored in full is None.
    calls: IndexMap<ToolCallId, Option<Call>>,
    /// The summaries of its compactions so far. One that has been stored is None.
    summaries: HashMap<acp::CompactionId, Option<String>>,
    /// The plan as it last stood.
    plan: Option<String>,
}

/// A message or a thought that is streaming.
struct Speech {
    id: ItemId,
    is_thought: bool,
    message: Option<MessageId>,
    text: String,
}

impl<'a> Record<'a> {
    pub fn new(turn: &'a mut Turn, cwd: PathBuf) -> Self {
        let (calls, summaries) = Default::default();
        Self { turn, cwd, context: None, speech: None, calls, summaries, plan: None }
    }

    /// Whether a tool is at work, for which the agent may be silent.
    pub fn has_open_call(&self) -> bool {
        self.calls.values().any(Option::is_some)
    }

    pub fn call(&mut self, id: &ToolCallId) -> Option<&mut Call> {
        self.calls.get_mut(id)?.as_mut()
    }

    pub fn turn_and_call(&self, id: &ToolCallId) -> (&Turn, Option<&Call>) {
        (self.turn, self.calls.get(id).and_then(Option::as_ref))
    }

    pub async fn update(&mut self, update: SessionUpdate) -> Result<()> {
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => self.speak(chunk, false).await,
            SessionUpdate::AgentThoughtChunk(chunk) => self.speak(chunk, true).await,
            SessionUpdate::ToolCall(call) => {
                // An agent may give a new call the id of an earlier one.
                if self.call(&call.tool_call_id).is_none() {
                    self.calls.shift_remove(&call.tool_call_id);
                }
                self.update_call(call.into(), false).await
            }
            SessionUpdate::ToolCallUpdate(update) => self.update_call(update, false).await,
            SessionUpdate::Plan(plan) => self.show_plan(plan).await,
            SessionUpdate::CompactionUpdate(update) => self.compaction(update).await,
            SessionUpdate::CompactionSummaryChunk(chunk) => {
                let summary =
                    self.summaries.entry(chunk.compaction_id).or_insert(Some(String::new()));
                summary.iter_mut().for_each(|it| it.push_str(content::text(&chunk.content)));
                Ok(())
            }
            SessionUpdate::UsageUpdate(update) => {
                self.context = Some(update);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    async fn speak(&mut self, chunk: ContentChunk, is_thought: bool) -> Result<()> {
        // Qwen Code counts each model call's tokens on an empty chunk.
        let counted =
            chunk.meta.and_then(|mut meta| serde_json::from_value(meta.remove("usage")?).ok());
        if let Some(counted) = counted {
            self.turn.count(usage::tokens(&counted)).await?;
        }
        let delta = content::text(&chunk.content).to_owned();
        if delta.is_empty() {
            return Ok(());
        }
        let goes_on =
            |it: &mut Speech| it.is_thought == is_thought && it.message == chunk.message_id;
        let mut speech = match self.speech.take_if(goes_on) {
            Some(speech) => speech,
            None => {
                self.end_speech().await?;
                let (id, message) = (ItemId::generate(), chunk.message_id);
                let speech = Speech { id, is_thought, message, text: String::new() };
                self.turn.show(speech.item()).await?;
                speech
            }
        };
        speech.text.push_str(&delta);
        let Turn { client, thread_id, id: turn_id, .. } = &*self.turn;
        let (turn_id, id) = (turn_id.clone(), self.speech.insert(speech).id.clone());
        match is_thought {
            true => {
                client
                    .notify(ReasoningSummaryTextDeltaNotification::new(
                        *thread_id, turn_id, id, delta, 0,
                    ))
                    .await
            }
            false => {
                client
                    .notify(AgentMessageDeltaNotification::new(*thread_id, turn_id, id, delta))
                    .await
            }
        }
    }

    async fn end_speech(&mut self) -> Result<()> {
        let Some(speech) = self.speech.take() else { return Ok(()) };
        self.turn.store(&speech.item()).await
    }

    /// Merges an update. A call that `is_asked` about is shown, however little is known of it.
    pub async fn update_call(&mut self, update: ToolCallUpdate, is_asked: bool) -> Result<()> {
        if !self.calls.contains_key(&update.tool_call_id) {
            self.end_speech().await?;
        }
        let slot = self.calls.entry(update.tool_call_id.clone());
        let slot = slot.or_insert_with(|| Some(Call::new(&update)));
        let Some(call) = slot else { return Ok(()) };
        call.merge(update);
        if let Some(call) = slot.take_if(|call| call.is_finished()) {
            return self.turn.store(&call.item(&self.cwd, false)).await;
        }
        let Some(call) = slot else { return Ok(()) };
        if call.command().is_some() {
            // A command is stored as it begins, so that an interrupt leaves a trace of it.
            if !std::mem::replace(&mut call.is_shown, true) {
                self.turn.store(&call.item(&self.cwd, false)).await?;
            }
            let output = call.output();
            if let Some(delta) = output.strip_prefix(&call.streamed).filter(|it| !it.is_empty()) {
                let (thread_id, turn_id) = (self.turn.thread_id, self.turn.id.clone());
                let delta = CommandExecutionOutputDeltaNotification::new(
                    thread_id,
                    turn_id,
                    call.id.clone(),
                    delta.to_owned(),
                );
                self.turn.client.notify(delta).await?;
                call.streamed = output;
            }
            return Ok(());
        }
        // Until a command or an edit has its details, its item would be of another type.
        let has_its_type = call.is_edit()
            || !matches!(call.merged.kind, acp::ToolKind::Execute | acp::ToolKind::Edit);
        let is_under_way = call.merged.status == ToolCallStatus::InProgress && has_its_type;
        if (is_asked || is_under_way) && !std::mem::replace(&mut call.is_shown, true) {
            self.turn.show(call.item(&self.cwd, false)).await?;
        }
        Ok(())
    }

    async fn show_plan(&mut self, plan: acp::Plan) -> Result<()> {
        let step = |entry: acp::PlanEntry| {
            let status = match entry.status {
                PlanEntryStatus::Completed => TurnPlanStepStatus::Completed,
                PlanEntryStatus::InProgress => TurnPlanStepStatus::InProgress,
                _ => TurnPlanStepStatus::Pending,
            };
            TurnPlanStep::new(entry.content, status)
        };
        let steps: Vec<_> = plan.entries.into_iter().map(step).collect();
        let line = |it: &TurnPlanStep| {
            let mark = if it.status == TurnPlanStepStatus::Completed { 'x' } else { ' ' };
            format!("- [{mark}] {}", it.step)
        };
        self.plan = Some(steps.iter().map(line).collect::<Vec<_>>().join("\n"));
        let Turn { client, thread_id, id, .. } = &*self.turn;
        client.notify(TurnPlanUpdatedNotification::new(*thread_id, id.clone(), steps)).await
    }

    /// The item says what the agent did. The thread's own context stays whole.
    async fn compaction(&mut self, update: CompactionUpdate) -> Result<()> {
        let so_far = self.summaries.entry(update.compaction_id).or_insert(Some(String::new()));
        if let (Some(so_far), Some(blocks)) = (so_far.as_mut(), update.summary.value()) {
            *so_far = blocks.iter().map(content::text).collect();
        }
        let Some(summary) = so_far.take_if(|_| update.status == CompactionStatus::Completed) else {
            return Ok(());
        };
        self.end_speech().await?;
        let summary = Some(summary).filter(|summary| !summary.is_empty());
        let compaction = ContextCompaction { summary, ..ContextCompaction::default() };
        self.turn.store(&ThreadItem::new(ItemId::generate(), compaction)).await
    }

    /// Some agents say an error as if the model had, before they report it.
    pub fn forget_speech_of(&mut self, error: &str) {
        self.speech.take_if(|speech| error.contains(speech.text.trim()));
    }

    /// Stores all that a prompt has left open, and its tokens.
    pub async fn end_prompt(&mut self, spent: Option<acp::Usage>) -> Result<()> {
        for call in std::mem::take(&mut self.calls).into_values().flatten() {
            self.turn.store(&call.item(&self.cwd, true)).await?;
        }
        if let Some(text) = self.plan.take().filter(|text| !text.is_empty()) {
            self.turn.store(&ThreadItem::new(ItemId::generate(), Plan { text })).await?;
        }
        self.end_speech().await?;
        let used = self.context.as_ref().map(|context| context.used);
        let spent = spent.as_ref().map(usage::tokens).filter(|sum| sum.total_tokens > 0);
        for report in spent.map(|sum| usage::reports(sum, used)).unwrap_or_default() {
            self.turn.count(report).await?;
        }
        Ok(())
    }
}

impl Speech {
    fn item(&self) -> ThreadItem {
        let (id, text) = (self.id.clone(), self.text.clone());
        if !self.is_thought {
            return ThreadItem::new(id, AgentMessage::from_text(text));
        }
        let summary = Some(text).filter(|text| !text.is_empty()).into_iter().collect();
        ThreadItem::new(id, Reasoning { summary, ..Reasoning::default() })
    }
}
