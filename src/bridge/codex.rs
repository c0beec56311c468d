//! Codex, through its own app-server. It has threadle's items, deltas and requests, so little but
//! the ids is changed.

use std::collections::HashSet;

use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream::FuturesUnordered};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::{
    Settings,
    executor::Opening,
    failure::Failure,
    process::{GRACE, Process},
    turn::{Ending, Turn},
};
use crate::{
    model::{ItemBody, ItemId, Json, JsonObject, ThreadItem, TokenUsage, UserInput},
    protocol::{RELAYED_NOTIFICATIONS, RELAYED_REQUESTS, TurnRunParams},
    rpc::VERSION,
    wire::peer::Incoming,
};

pub(super) struct Codex {
    pub process: Process,
    pub window: Option<u64>,
    thread: String,
    /// The models that it offers. A thread may name one of another tool's.
    models: Vec<String>,
    /// Its own count of the session's tokens, which it may report more than once.
    spent: Value,
}

/// One of Codex's turns, as it is relayed.
struct Relay<'a> {
    turn: &'a mut Turn,
    own_id: Value,
    /// The calls that are under way. Codex may be silent for as long as one takes.
    running: HashSet<ItemId>,
    questions: FuturesUnordered<BoxFuture<'static, (Json, Option<Json>)>>,
}

impl Codex {
    pub async fn start(mut process: Process) -> Result<Self, Failure> {
        let hello = json!({
            "clientInfo": {"name": "threadle", "version": VERSION},
            "capabilities": {"experimentalApi": true},
        });
        process.call("initialize", hello).await?;
        let _ = process.peer.notify("initialized", json!({})).await;
        let account: Value = process.call("account/read", json!({})).await?.parse()?;
        if account["requiresOpenaiAuth"] == true && account["account"].is_null() {
            return Err(Failure::LoggedOut("it has no account".to_owned()));
        }
        Ok(Self {
            process,
            window: None,
            thread: String::new(),
            models: Vec::new(),
            spent: Value::Null,
        })
    }

    pub async fn open(
        &mut self,
        settings: &Settings,
        run: &TurnRunParams,
        opening: Opening<'_>,
        is_ephemeral: bool,
    ) -> Result<String, Failure> {
        let mut params = json!({
            "cwd": run.settings.cwd,
            "baseInstructions": run.settings.base_instructions,
            "developerInstructions": run.settings.developer_instructions,
        });
        if let Some(mcp) = &settings.mcp {
            let server = json!({
                "command": mcp.program.to_string_lossy(),
                "args": ["mcp", "--thread", run.thread_id],
                "env": {"THREADLE_HOME": mcp.home},
                "env_vars": crate::config::settings::STORE_VARIABLES,
            });
            params["config"] = json!({"mcp_servers.threadle": server});
        }
        let method = match opening {
            Opening::New => {
                (params["ephemeral"], params["dynamicTools"]) =
                    (json!(is_ephemeral), json!(run.settings.dynamic_tools));
                "thread/start"
            }
            Opening::Own(id) | Opening::Seeded(id) => {
                (params["threadId"], params["excludeTurns"]) = (json!(id), json!(true));
                "thread/resume"
            }
        };
        let opened: Value = self.process.call(method, params).await?.parse()?;
        self.thread = Json::of(&opened["thread"]["id"]).parse()?;
        Ok(self.thread.clone())
    }

    pub async fn run(
        &mut self,
        run: &TurnRunParams,
        preface: Option<String>,
        turn: &mut Turn,
    ) -> Result<Ending, Failure> {
        let params = self.turn_params(run, preface).await?;
        // Its first events may come before the answer, so they wait in the queue.
        let started =
            timeout(self.process.patience, self.process.peer.call("turn/start", params)).await;
        let started = started.map_err(|_| Failure::Silent(self.process.patience))?;
        let own_id = self.process.outcome(started).await?.parse::<Value>()?["turn"]["id"].take();
        let (running, questions) = Default::default();
        let mut relay = Relay { turn, own_id, running, questions };
        let (peer, mut steering) = (self.process.peer.clone(), FuturesUnordered::new());
        loop {
            let is_waited_for = relay.running.is_empty() && relay.questions.is_empty();
            tokio::select! {
                biased;
                () = relay.turn.interrupt.cancelled() => return self.interrupt(&relay.own_id).await,
                Some(input) = relay.turn.steers.recv() => {
                    let params = json!({"threadId": self.thread, "expectedTurnId": relay.own_id, "input": inputs(&input)});
                    steering.push(peer.call("turn/steer", params));
                }
                Some(steered) = steering.next() => relay.turn.delivered += usize::from(steered.is_ok()),
                Some((id, answer)) = relay.questions.next() => match answer {
                    Some(answer) => self.process.answer(&id, answer).await,
                    None => drop(peer.reply(&id, Err::<(), _>(json!({"code": -32603, "message": "nobody answered"}))).await),
                },
                message = self.process.incoming.recv() => {
                    let Some(message) = message else { return Err(self.process.ended().await) };
                    if let Some(ending) = self.hear(message, &mut relay).await? {
                        return Ok(ending);
                    }
                }
                () = sleep(self.process.patience), if is_waited_for => {
                    return Err(Failure::Silent(self.process.patience));
                }
            }
        }
    }

    async fn turn_params(
        &mut self,
        run: &TurnRunParams,
        preface: Option<String>,
    ) -> Result<Value, Failure> {
        let settings = &run.settings;
        if settings.model.is_some() && self.models.is_empty() {
            let listed: Value =
                self.process.call("model/list", json!({"includeHidden": true})).await?.parse()?;
            let models = listed["data"].as_array().into_iter().flatten();
            self.models = models.filter_map(|it| Some(it["model"].as_str()?.to_owned())).collect();
        }
        let approval = settings.approval_policy.clone().unwrap_or_else(|| Json::of("untrusted"));
        // Where every command is asked about, one that is allowed may write in the folder.
        let sandbox = if approval == Json::of("untrusted") { "workspaceWrite" } else { "readOnly" };
        let sandbox =
            settings.sandbox_policy.clone().unwrap_or_else(|| Json::of(&json!({"type": sandbox})));
        let preface = preface.map(|text| Json::of(&UserInput::text(text)));
        Ok(json!({
            "threadId": self.thread,
            "input": preface.into_iter().chain(inputs(&run.input)).collect::<Vec<_>>(),
            "approvalPolicy": approval,
            "approvalsReviewer": settings.approvals_reviewer.as_deref().unwrap_or("user"),
            "sandboxPolicy": sandbox,
            "model": settings.model.as_ref().filter(|model| self.models.contains(model)),
            "effort": settings.effort,
            "summary": settings.summary,
            "personality": settings.personality,
            "outputSchema": run.output_schema,
        }))
    }

    async fn hear(
        &mut self,
        message: Incoming,
        relay: &mut Relay<'_>,
    ) -> Result<Option<Ending>, Failure> {
        let (method, params) = match message {
            // Those of its sub-agents too, which would otherwise wait for ever.
            Incoming::Request { id, method, params } if RELAYED_REQUESTS.contains(&&*method) => {
                let answer = relay.turn.ask(&method, relay.readdressed(params.parse()?));
                relay.questions.push(answer.map(|answer| (id, answer)).boxed());
                return Ok(None);
            }
            Incoming::Notification { method, params } => (method, params),
            message => {
                self.process.pass_over(message).await;
                return Ok(None);
            }
        };
        let members: JsonObject = params.read().unwrap_or_default();
        let member = |name| members.get(name).and_then(|it| it.read::<Value>()).unwrap_or_default();
        let ended = member("turn");
        if member("turnId") != relay.own_id && ended["id"] != relay.own_id {
            return Ok(None);
        }
        match (&*method, members.get("item")) {
            ("item/started" | "item/completed", Some(item)) => {
                relay.item(item.clone().try_into()?, method == "item/completed").await?;
            }
            ("thread/tokenUsage/updated", _) => {
                let mut usage = member("tokenUsage");
                self.window = usage["modelContextWindow"].as_u64().or(self.window);
                if std::mem::replace(&mut self.spent, usage["total"].take()) != self.spent {
                    relay.turn.count(Json::of(&usage["last"]).parse::<TokenUsage>()?).await?;
                }
            }
            ("turn/completed", _) => {
                return match ended["status"].as_str() {
                    Some("failed") => Err(Failure::Refused(Json::of(&ended["error"]).parse()?)),
                    Some("interrupted") => Ok(Some(Ending::Interrupted)),
                    _ => Ok(Some(Ending::Completed)),
                };
            }
            _ if RELAYED_NOTIFICATIONS.contains(&&*method) => {
                relay.turn.client.notify_raw(&method, relay.readdressed(members)).await?;
            }
            _ => {}
        }
        Ok(None)
    }

    async fn interrupt(&mut self, own_id: &Value) -> Result<Ending, Failure> {
        let params = json!({"threadId": self.thread, "turnId": own_id});
        match timeout(GRACE, self.process.call("turn/interrupt", params)).await {
            // It refuses if the turn has just ended.
            Ok(Ok(_) | Err(Failure::Refused(_))) => Ok(Ending::Interrupted),
            Ok(Err(failure)) => Err(failure),
            Err(_) => Err(Failure::Silent(GRACE)),
        }
    }
}

impl Relay<'_> {
    fn readdressed(&self, mut members: JsonObject) -> JsonObject {
        members.insert("threadId".to_owned(), Json::of(&self.turn.thread_id));
        members.insert("turnId".to_owned(), Json::of(&self.turn.id));
        members
    }

    async fn item(&mut self, item: ThreadItem, is_complete: bool) -> Result<(), Failure> {
        match is_complete || !item.body().is_call() {
            true => self.running.remove(item.id()),
            false => self.running.insert(item.id().clone()),
        };
        match item.body() {
            // The thread has the user's messages, and Codex's hooks are its own affair.
            ItemBody::UserMessage(_) | ItemBody::HookPrompt(_) => {}
            // A command is stored as it begins, so that an interrupt leaves a trace of it.
            ItemBody::CommandExecution(_) => self.turn.store(&item).await?,
            _ if is_complete => self.turn.store(&item).await?,
            _ => self.turn.show(item).await?,
        }
        Ok(())
    }
}

/// To Codex a mention is of an app, so that of a file is given as its path.
fn inputs(input: &[Json]) -> Vec<Json> {
    let part = |json: &Json| match json.parse() {
        Ok(UserInput::Mention { path, .. })
            if path.starts_with(['/', '.']) || path.starts_with("file:") =>
        {
            Json::of(&UserInput::text(path))
        }
        _ => json.clone(),
    };
    input.iter().map(part).collect()
}
