//! What a tool call did, read from its arguments and its result. Harnesses name their tools
//! differently, so tools are known by the words in their names and by their arguments.

use serde_json::Value;

use crate::{
    context::{
        Content, pattern,
        text::{excerpt, prefix, suffix},
    },
    model::{ItemBody, ItemStatus, Json, Note, PatchChangeKind, Run, ThreadItem},
};

const LINE_BYTES: usize = 200;
const WRITING: [&str; 11] = [
    "write", "edit", "patch", "replace", "create", "insert", "append", "save", "update", "modify",
    "diff",
];
const DELETING: [&str; 2] = ["delete", "remove"];
const PATH_KEYS: [&str; 8] = [
    "file_path",
    "filePath",
    "path",
    "file",
    "filename",
    "target_file",
    "notebook_path",
    "absolute_path",
];

pattern!(PATCHED, r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$");
pattern!(
    REDIRECTED,
    r#"(?:(?:^|[ \t])>>?[ \t]*|\btee (?:-a )?|\bsed -i[^ ]* (?:-[a-zA-Z] )*(?:'[^']*'|"[^"]*"|[^ ]+) )"#,
    r#"['"]?([A-Za-z0-9_./~-]*[A-Za-z][A-Za-z0-9_./-]*)"#,
);
pattern!(QUOTED, r#"'[^']*[ >][^']*'|"[^"]*[ >][^"]*""#);
pattern!(
    CHECKING,
    r"(?m-u)(^|[;&|(] *|\b(?:run|exec|npx|uvx|-m|timeout [0-9]+s?|env) +)([A-Z_]+=[!-~]* +)*([a-z0-9._/]*/)?",
    r"((cargo|go|npm|pnpm|yarn|bun|deno|dotnet|mvn|gradlew?|swift|mix|just|bazel|zig)( run)? ",
    r"(test|check|build|lint|clippy|vet|verify|typecheck|nextest)|make|pytest|unittest|jest|vitest|mocha|",
    r"tsc|eslint|biome|ruff|mypy|pyright|tox|rspec|phpunit|ctest|py_compile|[a-z_-]*(test|check)s?\.sh)\b",
);
pattern!(EXIT, r#"(?i-u)(?:exit[ _]code|exited with (?:exit )?(?:code|status))"?:? *(-?[0-9]+)"#);
pattern!(FAULT, r"(?i-u)error|fail|panic|exception|fatal|not found|denied|no such");
pattern!(
    VERDICT,
    r"(?i-u)\b[0-9]+ (tests? )?(pass|fail)|^ok\b|error[ :\[]|finished|success|built in"
);
pattern!(UNCHECKED, r"(?m)^[ \t]*(?:[-*]|[0-9]+\.) \[ \] (.+)$");

/// What one item did.
#[derive(Default)]
pub(super) struct Effects {
    /// Each path that it changed, and whether it deleted it.
    pub files: Vec<(String, bool)>,
    pub run: Option<Run>,
    /// The unfinished steps, if it sets a plan.
    pub todo: Option<Vec<String>>,
}

pub(super) fn effects(item: &ThreadItem) -> Effects {
    match item.body() {
        ItemBody::FileChange(edit) if edit.status == ItemStatus::Completed => {
            let files = edit.changes.iter().flat_map(|change| match &change.kind {
                PatchChangeKind::Update { move_path: Some(to) } => {
                    vec![(change.path.clone(), true), (to.clone(), false)]
                }
                kind => vec![(change.path.clone(), *kind == PatchChangeKind::Delete)],
            });
            Effects { files: files.collect(), ..Effects::default() }
        }
        ItemBody::CommandExecution(run) => {
            of_command(item, &run.command, run.status, run.exit_code)
        }
        ItemBody::DynamicToolCall(call) => {
            let status = if call.success == Some(false) { ItemStatus::Failed } else { call.status };
            of_tool(item, &call.tool, &call.arguments, status)
        }
        ItemBody::McpToolCall(call) => of_tool(item, &call.tool, &call.arguments, call.status),
        ItemBody::Plan(plan) => {
            let todo = UNCHECKED.captures_iter(&plan.text).map(|step| step[1].to_owned());
            Effects { todo: Some(todo.collect()), ..Effects::default() }
        }
        _ => Effects::default(),
    }
}

fn of_tool(item: &ThreadItem, tool: &str, arguments: &Json, status: ItemStatus) -> Effects {
    if status == ItemStatus::InProgress {
        return Effects::default();
    }
    let arguments: Value = arguments.parse().unwrap_or_default();
    let path = PATH_KEYS.iter().find_map(|key| arguments[key].as_str());
    let command = command_line(&arguments);
    if let (Some(command), None) = (&command, path) {
        return of_command(item, command, status, None);
    }
    let mut effects = Effects { todo: todo(&arguments), ..Effects::default() };
    // An editor tool may take its verb as an argument: {"command": "view", "path": ...}.
    let verb = command.unwrap_or_else(|| tool.to_lowercase());
    let has = |words: &[&str]| words.iter().any(|word| verb.contains(word));
    if status == ItemStatus::Completed && (has(&WRITING) || has(&DELETING)) && !verb.contains("git")
    {
        let texts = arguments.as_object().into_iter().flat_map(|members| members.values());
        effects.files = match path {
            Some(path) => vec![(path.to_owned(), has(&DELETING))],
            None => texts.chain([&arguments]).filter_map(Value::as_str).flat_map(patched).collect(),
        };
    }
    effects
}

fn command_line(arguments: &Value) -> Option<String> {
    match ["command", "cmd", "commands"].iter().find_map(|key| arguments.get(key))? {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => {
            Some(words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
        }
        _ => None,
    }
}

fn todo(arguments: &Value) -> Option<Vec<String>> {
    let steps = ["todos", "plan"].iter().find_map(|key| arguments[key].as_array())?;
    let is_open =
        |step: &&Value| !matches!(step["status"].as_str(), Some("completed" | "cancelled"));
    let text = |step: &Value| {
        ["content", "step", "description"]
            .iter()
            .find_map(|key| step[key].as_str().map(str::to_owned))
    };
    Some(steps.iter().filter(is_open).filter_map(text).collect())
}

fn of_command(item: &ThreadItem, command: &str, status: ItemStatus, exit: Option<i64>) -> Effects {
    if !matches!(status, ItemStatus::Completed | ItemStatus::Failed) {
        return Effects::default();
    }
    let content = Content::of(item);
    let output = content.output.first().map_or("", AsRef::as_ref);
    let exit = exit.or_else(|| {
        let ends = [prefix(output, LINE_BYTES), suffix(output, LINE_BYTES)];
        ends.iter().find_map(|end| EXIT.captures(end)?[1].parse().ok())
    });
    let failed = exit.map_or(status == ItemStatus::Failed, |code| code != 0);
    let command = without_shell(command);
    let script = script(command);
    let check = CHECKING.find(script);
    let checks = check.is_some();
    let text = match check.filter(|check| check.end() > LINE_BYTES / 4 * 3) {
        Some(check) => format!("… {}", excerpt(&script[check.start()..], LINE_BYTES)),
        None => excerpt(command, LINE_BYTES),
    };
    let note = Note { text, ..Note::default() };
    let outcome = if failed || checks { outcome(output, failed) } else { String::new() };
    // A search that finds nothing exits with 1, and has not failed.
    let failed = failed
        && !(exit == Some(1)
            && ["grep ", "rg ", "which "].iter().any(|name| command.starts_with(name)));
    let after_check =
        check.and_then(|check| script[check.end()..].lines().next()).unwrap_or_default();
    let doubtful = !failed && after_check.contains('|') && !command.contains("pipefail");
    let files = if failed {
        Vec::new()
    } else {
        patched(command).chain(script.lines().flat_map(redirected)).collect()
    };
    Effects {
        files,
        run: Some(Run { note, exit, failed, checks, doubtful, outcome, stale: false }),
        todo: None,
    }
}

/// The lines of a command that the shell runs: up to a here-document, a patch or a long quotation.
fn script(command: &str) -> &str {
    let mut end = 0;
    for line in command.split_inclusive('\n') {
        end += line.len();
        if line.contains("<<")
            || ['\'', '"'].iter().any(|&quote| line.matches(quote).count() % 2 == 1)
        {
            break;
        }
    }
    &command[..end]
}

/// The command inside `bash -lc '...'`.
fn without_shell(command: &str) -> &str {
    let inner = [" -lc ", " -c "].iter().find_map(|flag| {
        command.split_once(flag).filter(|(shell, _)| shell.ends_with("sh") && !shell.contains(' '))
    });
    let Some((_, inner)) = inner else { return command };
    ['\'', '"']
        .iter()
        .find_map(|&quote| inner.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(inner)
}

/// The files that a patch in Codex's format names.
fn patched(text: &str) -> impl Iterator<Item = (String, bool)> {
    PATCHED.captures_iter(text).map(|line| (line[2].trim().to_owned(), &line[1] == "Delete File"))
}

/// The files that a command line writes to.
fn redirected(line: &str) -> Vec<(String, bool)> {
    if !["> ", " >", "tee ", "sed -i"].iter().any(|sign| line.contains(sign)) {
        return Vec::new();
    }
    let line = QUOTED.replace_all(line, "''");
    let paths = REDIRECTED.captures_iter(&line).map(|found| found[1].to_owned());
    paths.filter(|path| !path.starts_with("/dev/")).map(|path| (path, false)).collect()
}

/// The line of a command's output that best says how it went.
fn outcome(output: &str, failed: bool) -> String {
    const SEARCHED_BYTES: usize = 4000;
    let mut lines = suffix(output, SEARCHED_BYTES).lines().filter(|line| !EXIT.is_match(line));
    let line = if failed {
        let last = lines.clone().rfind(|line| !line.trim().is_empty());
        lines.find(|line| FAULT.is_match(line)).or(last)
    } else {
        lines.rfind(|line| VERDICT.is_match(line))
    };
    excerpt(line.unwrap_or_default(), LINE_BYTES)
}
