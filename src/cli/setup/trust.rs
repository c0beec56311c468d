//! Codex runs no hook until its user trusts it. threadle asks about that, and never gives it.

use std::{process::Stdio, time::Duration};

use anyhow::{Context as _, Result, bail};
use serde_json::{Value, json};
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Command,
};

use super::tool::{PLUGIN, Tool};
use crate::{harness::Places, rpc::VERSION};

pub(super) const STEP: &str = "start `codex`, type /hooks, and trust threadle's hooks";
const PATIENCE: Duration = Duration::from_secs(30);

/// The plugin's hooks, as Codex lists them.
pub(super) async fn hooks(places: &Places) -> Result<Vec<Value>> {
    let listed = ask("hooks/list", json!({"cwds": [places.cwd.to_string_lossy()]})).await?;
    let hooks = listed["data"][0]["hooks"].as_array().into_iter().flatten();
    Ok(hooks.filter(|hook| hook["pluginId"] == PLUGIN).cloned().collect())
}

/// Takes back the trust in the plugin's hooks, which Codex keeps when the plugin is removed.
pub(super) async fn withdraw(places: &Places) -> Result<()> {
    let settings = Tool::Codex.settings(places);
    let keys = settings["hooks"]["state"].as_object().into_iter().flat_map(|state| state.keys());
    let edit = |key: &String| json!({"keyPath": format!("hooks.state.\"{key}\""), "value": null, "mergeStrategy": "replace"});
    let edits: Vec<_> =
        keys.filter(|key| key.starts_with(&format!("{PLUGIN}:"))).map(edit).collect();
    if !edits.is_empty() {
        ask("config/batchWrite", json!({"edits": edits})).await?;
    }
    Ok(())
}

/// Makes one call to Codex's own app-server.
async fn ask(method: &str, params: Value) -> Result<Value> {
    let mut command = Command::new(Tool::Codex.program());
    command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut codex = command.kill_on_drop(true).spawn().context("cannot run `codex app-server`")?;
    let (mut input, output) = codex.stdin.take().zip(codex.stdout.take()).context("no pipes")?;
    let exchange = async move {
        let mut lines = BufReader::new(output).lines();
        let hello = json!({"clientInfo": {"name": "threadle", "version": VERSION}});
        let mut result = Value::Null;
        for (method, params) in [("initialize", hello), (method, params)] {
            let call = json!({"id": method, "method": method, "params": params});
            input.write_all(format!("{call}\n").as_bytes()).await?;
            result = loop {
                let line = lines.next_line().await?.context("it ended without an answer")?;
                let mut message: Value = serde_json::from_str(&line)?;
                match message["error"]["message"].as_str() {
                    _ if message["id"] != method => {}
                    Some(why) => bail!("{why}"),
                    None => break message["result"].take(),
                }
            };
        }
        // With its input closed it ends by itself, and takes with it what it has started.
        drop(input);
        codex.wait().await?;
        anyhow::Ok(result)
    };
    let answer = tokio::time::timeout(PATIENCE, exchange).await.context("it did not answer");
    answer.flatten().with_context(|| format!("cannot ask `codex app-server` for {method}"))
}
