//! How far a tool is set up.

use anyhow::{Context as _, Result};
use serde_json::Value;

use super::{
    files::{Files, Launch},
    tool::{PLUGIN, Tool, read_json},
    trust,
};
use crate::{
    cli::{Context, doctor::Finding, output, tools},
    harness::Places,
};

/// The first thing that keeps the tool from being recorded, or else that all is well.
pub(in crate::cli) async fn examine(tool: Tool, context: &Context) -> Result<Finding> {
    let places = tools::places(context);
    let (target, program) = (tool.target(&places), tool.program());
    let setup = format!("run `threadle setup {}`", output::wire_name(tool));
    let has_lone_server = !tool.lone_server(&places).is_null();
    match (target.exists(), tool.is_on_path()) {
        (false, false) => return Ok(Finding::absent(format!("`{program}` is not on the PATH"))),
        (false, true) if has_lone_server => {
            return Ok(Finding::absent("it has the search tools, but no hooks").next(setup));
        }
        (false, true) => return Ok(Finding::absent("not set up").next(setup)),
        (true, false) if tool != Tool::Pi => {
            let why = format!("it was set up, but `{program}` is not on the PATH to be asked");
            return Ok(Finding::problem(why).next(format!("put `{program}` on the PATH")));
        }
        (true, _) => {}
    }
    let launch = Launch::new(&context.options.executable, tool, &places);
    if has_lone_server {
        return Ok(Finding::problem("the MCP server is registered twice").next(setup));
    }
    if !Files::of(tool, &target, &launch).are_written() {
        let why = "it was set up by another version, or for another binary or home";
        return Ok(Finding::problem(why).next(setup));
    }
    Ok(match tool {
        Tool::ClaudeCode => claude_code(&places, setup)?,
        Tool::Codex => codex(&places, setup).await?,
        Tool::Pi => Finding::ok("the extension is installed"),
    })
}

fn claude_code(places: &Places, setup: String) -> Result<Finding> {
    let list = Tool::ClaudeCode.call(&["plugin", "list", "--json"]);
    let plugins: Vec<Value> =
        serde_json::from_str(&list.run()?).with_context(|| format!("cannot read `{list}`"))?;
    let settings = Tool::ClaudeCode.folder(places).join("settings.json");
    Ok(match plugins.iter().find(|plugin| plugin["id"] == PLUGIN) {
        None => Finding::problem("the plugin is not installed").next(setup),
        Some(plugin) if plugin["enabled"] != true => Finding::problem("the plugin is disabled")
            .next(format!("run `claude plugin enable {PLUGIN}`")),
        Some(_) if read_json(&settings)["disableAllHooks"] == true => {
            Finding::problem("all hooks are turned off")
                .next(format!("take `disableAllHooks` out of {}", settings.display()))
        }
        Some(_) => Finding::ok("the plugin is installed"),
    })
}

async fn codex(places: &Places, setup: String) -> Result<Finding> {
    if let Some(feature) = codex_feature_off(places) {
        return Ok(Finding::problem(format!("{feature} are turned off"))
            .next(format!("run `codex features enable {feature}`")));
    }
    let hooks = trust::hooks(places).await?;
    let runs = |hook: &&Value| hook["trustStatus"] == "trusted" && hook["enabled"] != false;
    Ok(match hooks.len() - hooks.iter().filter(runs).count() {
        _ if hooks.is_empty() => {
            Finding::problem("the plugin is not installed, or is disabled").next(setup)
        }
        0 => Finding::ok("the plugin is installed, and its hooks are trusted"),
        idle => {
            let why = format!("{idle} of its {} hooks are untrusted or turned off", hooks.len());
            Finding::problem(why).next(trust::STEP)
        }
    })
}

/// A feature of Codex's that the plugin needs, and that the user has turned off.
pub(super) fn codex_feature_off(places: &Places) -> Option<&'static str> {
    let settings = Tool::Codex.settings(places);
    ["plugins", "hooks"].into_iter().find(|feature| settings["features"][*feature] == false)
}
