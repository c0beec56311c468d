//! The tools that a model is offered, and the running of its calls.

use futures_util::future::join_all;
use serde::Deserialize;
use serde_json::json;
use tokio::{sync::Mutex, time::Instant};

use super::recall;
use crate::{
    model::{DynamicToolCall, ItemBody, ItemStatus, Json, Settings, ThreadItem, ToolOutput},
    protocol::{DynamicToolCallParams, DynamicToolCallResponse, Result},
    provider::{Tool, tool_name},
    recall::Allowance,
    service::turns::running::RunningTurn,
};

/// One of a thread's `dynamicTools`: a function, or a namespace of them.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spec {
    name: String,
    namespace: Option<String>,
    description: Option<String>,
    input_schema: Option<Json>,
    tools: Option<Vec<Spec>>,
}

/// A tool that a client runs.
struct ClientTool {
    namespace: Option<String>,
    name: String,
    offer: Tool,
}

pub(super) struct Toolbox {
    clients: Vec<ClientTool>,
    searches: Mutex<Allowance>,
}

impl Toolbox {
    pub fn new(settings: &Settings) -> Self {
        let mut clients = Vec::new();
        let specs = settings.dynamic_tools.iter().flatten();
        for mut spec in specs.filter_map(|spec| spec.read::<Spec>()) {
            match spec.tools.take() {
                Some(tools) => clients.extend(tools.into_iter().map(|tool| {
                    ClientTool::new(Spec { namespace: Some(spec.name.clone()), ..tool })
                })),
                None => clients.push(ClientTool::new(spec)),
            }
        }
        Self { clients, searches: Mutex::default() }
    }

    /// The client's tools and, once there is a past to look into, those for looking back.
    pub fn offered(&self, is_compacted: bool) -> Vec<Tool> {
        let mut tools: Vec<_> = self.clients.iter().map(|tool| tool.offer.clone()).collect();
        if is_compacted {
            let is_unclaimed = |tool: &Tool| self.find(None, &tool.name).is_none();
            tools.extend(recall::tools().into_iter().filter(is_unclaimed));
        }
        tools
    }

    /// Runs calls side by side, and stores each result as it comes. Says whether any went to a client.
    pub async fn run(&self, turn: &RunningTurn, calls: &[ThreadItem]) -> Result<bool> {
        // Every call runs to its end, since a commit may not be dropped halfway.
        let outcomes = join_all(calls.iter().map(|call| self.finish(turn, call))).await;
        outcomes.into_iter().try_fold(false, |any, seen| Ok(any | seen?))
    }

    async fn finish(&self, turn: &RunningTurn, item: &ThreadItem) -> Result<bool> {
        let ItemBody::DynamicToolCall(call) = item.body() else { return Ok(false) };
        let began = Instant::now();
        let mut call = call.clone();
        let is_readable = !call.arguments.as_str().starts_with('"');
        let tool = self.find(call.namespace.as_deref(), &call.tool).filter(|_| is_readable);
        let answer = match tool {
            Some(tool) => {
                (call.namespace, call.tool) = (tool.namespace.clone(), tool.name.clone());
                let request = DynamicToolCallParams {
                    thread_id: turn.thread.id(),
                    turn_id: turn.id.clone(),
                    call_id: item.id().clone(),
                    namespace: call.namespace.clone(),
                    tool: call.tool.clone(),
                    arguments: call.arguments.clone(),
                };
                turn.call_tool(&request).await?
            }
            None if is_readable => answer(self.look_back(turn, &call).await),
            None => answer(Err("Error: the arguments are not a valid JSON object.".into())),
        };
        let finished = DynamicToolCall {
            status: if answer.success { ItemStatus::Completed } else { ItemStatus::Failed },
            success: Some(answer.success),
            content_items: Some(answer.content_items),
            duration_ms: began.elapsed().as_millis().try_into().ok(),
            ..call
        };
        let mut draft = turn.edit().await?;
        draft.append_item(ThreadItem::new(item.id().clone(), finished)).await?;
        draft.commit().await?;
        Ok(tool.is_some())
    }

    async fn look_back(
        &self,
        turn: &RunningTurn,
        call: &DynamicToolCall,
    ) -> Result<String, String> {
        let mut searches = self.searches.lock().await;
        let found = recall::run(turn, &mut searches, &call.tool, &call.arguments);
        found.await.unwrap_or_else(|| Err(format!("Error: there is no tool named {}.", call.tool)))
    }

    /// A model may leave out the namespace that it was shown.
    fn find(&self, namespace: Option<&str>, name: &str) -> Option<&ClientTool> {
        let full = tool_name(namespace, name);
        let exact = self.clients.iter().find(|tool| tool.offer.name == full);
        exact.or_else(|| self.clients.iter().find(|tool| tool.name == name))
    }
}

impl ClientTool {
    fn new(Spec { name, namespace, description, input_schema, .. }: Spec) -> Self {
        let takes_nothing = || Json::of(&json!({"type": "object", "properties": {}}));
        let offer = Tool {
            name: tool_name(namespace.as_deref(), &name),
            description: description.unwrap_or_default(),
            parameters: input_schema.unwrap_or_else(takes_nothing),
        };
        Self { namespace, name, offer }
    }
}

fn answer(text: Result<String, String>) -> DynamicToolCallResponse {
    let success = text.is_ok();
    let (Ok(text) | Err(text)) = text;
    DynamicToolCallResponse { content_items: vec![ToolOutput::text(text)], success }
}
