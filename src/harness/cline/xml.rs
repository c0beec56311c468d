//! Tool calls that the model wrote as XML in its text.

use indexmap::IndexMap;

use crate::{
    harness::{reading::thought, record::Recorder},
    model::{Json, JsonObject},
};

const THINKING: &str = "thinking";
const TOOLS: &[&str] = &[
    "execute_command",
    "read_file",
    "write_to_file",
    "replace_in_file",
    "apply_patch",
    "search_files",
    "list_files",
    "list_code_definition_names",
    "browser_action",
    "web_fetch",
    "web_search",
    "use_mcp_tool",
    "access_mcp_resource",
    "load_mcp_documentation",
    "use_skill",
    "use_subagents",
    "new_task",
    "new_rule",
    "condense",
    "summarize_task",
];
/// Tools that only speak to the person.
const SPEECH: &[&str] =
    &["attempt_completion", "ask_followup_question", "plan_mode_respond", "act_mode_respond"];
/// The arguments that may hold their words. Which one differs by tool and by model.
const WORDS: &[&str] = &["result", "response", "question", "summary"];

/// What a call says to the person, if that is all it does.
pub(super) fn spoken(tool: &str, arguments: &Json) -> Option<String> {
    SPEECH.contains(&tool).then(|| words(arguments))?
}

pub(super) fn submitted(tool: &str, arguments: &Json) -> Option<String> {
    (tool == "submit_and_exit").then(|| words(arguments))?
}

fn words(arguments: &Json) -> Option<String> {
    let arguments: JsonObject = arguments.read()?;
    WORDS.iter().find_map(|name| arguments.get(*name)?.read())
}

/// Records a reply's thoughts, words and calls. Gives each call's id and tool.
pub(super) fn record(recorder: &mut Recorder<'_>, mut text: &str) -> Vec<(String, &'static str)> {
    let mut calls = Vec::new();
    while let Some((before, tag, body, after)) = next_element(text) {
        recorder.say(None, before.trim());
        let arguments = Json::of(&children(body));
        match spoken(tag, &arguments) {
            Some(words) => recorder.say(None, words),
            None if SPEECH.contains(&tag) => recorder.say(None, body.trim()),
            None if tag == THINKING => recorder.think(None, thought(body.trim())),
            None => calls.push((recorder.call(None, tag, Some(arguments)), tag)),
        }
        text = after;
    }
    recorder.say(None, text.trim());
    calls
}

/// The text before the first known element, its tag, its body, and the text after it.
fn next_element(text: &str) -> Option<(&str, &'static str, &str, &str)> {
    let tags = || TOOLS.iter().copied().chain(SPEECH.iter().copied()).chain([THINKING]);
    text.match_indices('<').find_map(|(at, _)| {
        let (tag, rest) = tags()
            .find_map(|tag| Some((tag, text[at + 1..].strip_prefix(tag)?.strip_prefix('>')?)))?;
        let (body, after) = rest.split_once(&format!("</{tag}>"))?;
        Some((&text[..at], tag, body, after))
    })
}

fn children(mut body: &str) -> IndexMap<&str, &str> {
    let mut children = IndexMap::new();
    while let Some((name, rest)) =
        body.trim_start().strip_prefix('<').and_then(|rest| rest.split_once('>'))
    {
        // A file's content may hold its own closing tag.
        let (value, after) = rest.rsplit_once(&format!("</{name}>")).unwrap_or((rest, ""));
        children.insert(name, value.trim_matches('\n'));
        body = after;
    }
    children
}
