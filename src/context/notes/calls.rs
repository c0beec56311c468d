//! What a tool call did, read from its arguments and its result. Harnesses name their tools
//! differently, so tools are known by the words in their names and by their arguments.

use serde_json::Value;

use super::{
    checks::{self, Ending},
    plan::PlanChange,
    shell::{self, Command},
};
use crate::{
    context::{
        Content,
        paths::{self, Folder},
        pattern,
        text::prefix,
    },
    model::{ItemBody, ItemStatus, Json, PatchChangeKind, Run, ThreadItem},
};

const WRITING: [&str; 11] = [
    "write", "edit", "patch", "replace", "create", "insert", "append", "save", "update", "modify",
    "diff",
];
const DELETING: [&str; 2] = ["delete", "remove"];
const READING: [&str; 3] = ["read", "view", "open"];
const PATH_KEYS: [&str; 9] = [
    "file_path",
    "filePath",
    "path",
    "file",
    "filename",
    "target_file",
    "notebook_path",
    "absolute_path",
    "absolutePath",
];

pattern!(PATCHED, r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$");
pattern!(COMMITTED, r"(?m)^\[\S+ (?:\(root-commit\) )?([0-9a-f]{7,12})\] (.+)$");
pattern!(FILE, r"^[\w@+~./ -]*(?:\.[A-Za-z][A-Za-z0-9]*|[A-Z][a-z]+file|LICENSE|README)$");

/// What a call did to a file.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Touch {
    Read,
    Created,
    Changed,
    Deleted,
    /// Deleted by a shell command, which is often a clearing up of what was never tracked.
    Removed,
}

/// What one item did.
#[derive(Default)]
pub(super) struct Effects {
    pub files: Vec<(String, Touch)>,
    pub run: Option<Run>,
    /// The commits that it made, each as its hash and its subject.
    pub commits: Vec<String>,
    pub plan: Option<PlanChange>,
}

/// The files that an item changed, as it names them.
pub(in crate::context) fn changes(
    item: &ThreadItem,
    folder: Folder,
) -> impl Iterator<Item = String> + use<> {
    let files = effects(item, folder).files.into_iter();
    files.filter(|(_, touch)| *touch != Touch::Read).map(|(path, _)| path)
}

pub(super) fn effects(item: &ThreadItem, folder: Folder) -> Effects {
    match item.body() {
        ItemBody::FileChange(edit) if edit.status == ItemStatus::Completed => {
            let files = edit.changes.iter().flat_map(|change| {
                let (touch, to) = match &change.kind {
                    PatchChangeKind::Add => (Touch::Created, None),
                    PatchChangeKind::Update { move_path: None } => (Touch::Changed, None),
                    PatchChangeKind::Update { move_path } => (Touch::Deleted, move_path.clone()),
                    PatchChangeKind::Delete => (Touch::Deleted, None),
                };
                [(change.path.clone(), touch)].into_iter().chain(to.map(|to| (to, Touch::Changed)))
            });
            Effects { files: files.collect(), ..Effects::default() }
        }
        ItemBody::CommandExecution(run) => {
            // A background command that was killed has not failed by itself.
            let is_killed = run.status == ItemStatus::Failed
                && run.exit_code.is_none()
                && item.process_id().is_some();
            let status = if is_killed { ItemStatus::Interrupted } else { run.status };
            let ending =
                Ending::new(status, run.exit_code, run.aggregated_output.as_deref().unwrap_or(""));
            of_command(&run.command, &run.cwd, &ending, folder)
        }
        ItemBody::DynamicToolCall(call) => {
            let status = if call.success == Some(false) { ItemStatus::Failed } else { call.status };
            of_tool(item, &call.tool, &call.arguments, status, folder)
        }
        ItemBody::McpToolCall(call) => {
            of_tool(item, &call.tool, &call.arguments, call.status, folder)
        }
        ItemBody::Plan(plan) => {
            Effects { plan: Some(PlanChange::of_checklist(&plan.text)), ..Effects::default() }
        }
        _ => Effects::default(),
    }
}

fn of_tool(
    item: &ThreadItem,
    tool: &str,
    arguments: &Json,
    status: ItemStatus,
    folder: Folder,
) -> Effects {
    let arguments: Value = arguments.parse().unwrap_or_default();
    let output = Content::output_of(item);
    let output = output.first().map_or("", AsRef::as_ref);
    let path = PATH_KEYS.iter().find_map(|key| arguments[key].as_str());
    let command = command_line(&arguments);
    if let (Some(command), None) = (&command, path) {
        let is_detached = status == ItemStatus::Completed && arguments["run_in_background"] == true;
        let status = if is_detached { ItemStatus::InProgress } else { status };
        let cwd = arguments["workdir"].as_str().unwrap_or_default();
        return of_command(command, cwd, &Ending::new(status, None, output), folder);
    }
    if status != ItemStatus::Completed {
        return Effects::default();
    }
    // An editor tool may take its verb as an argument: {"command": "view", "path": ...}.
    let verb = command.unwrap_or_else(|| tool.to_lowercase());
    let has = |words: &[&str]| words.iter().any(|word| verb.contains(word));
    let touches =
        [(&DELETING[..], Touch::Deleted), (&WRITING, Touch::Changed), (&READING, Touch::Read)];
    let touch = touches.into_iter().find(|(words, _)| has(words) && !verb.contains("git"));
    let files = match (touch, path) {
        (Some((_, touch)), Some(path)) => vec![(path.to_owned(), touch)],
        (Some((_, Touch::Changed)), None) => {
            let texts = arguments.as_object().into_iter().flat_map(|members| members.values());
            texts.chain([&arguments]).filter_map(Value::as_str).flat_map(patched).collect()
        }
        _ => Vec::new(),
    };
    Effects { files, plan: PlanChange::of_call(tool, &arguments, output), ..Effects::default() }
}

fn command_line(arguments: &Value) -> Option<String> {
    match ["command", "cmd", "commands"].iter().find_map(|key| arguments.get(key))? {
        Value::String(line) => Some(line.clone()),
        Value::Array(words) => {
            let words = words.iter().filter_map(Value::as_str);
            match arguments.get("commands") {
                Some(_) => Some(words.collect::<Vec<_>>().join("\n")),
                None => shlex::try_join(words).ok(),
            }
        }
        _ => None,
    }
}

fn of_command(line: &str, cwd: &str, ending: &Ending, folder: Folder) -> Effects {
    if ending.status == ItemStatus::Declined || super::replies::is_refusal(ending.output) {
        return Effects::default();
    }
    let inner = shell::inner_script(line);
    let line = inner.as_deref().unwrap_or(line);
    let mut script = shell::parse(line);
    let mut effects = Effects::default();
    let is_done = ending.status == ItemStatus::Completed && !ending.failed();
    // Paths stay as they were given for as long as the command is in the thread's folder.
    let (home, mut here) = (folder.resolve(""), folder.resolve(cwd));
    let is_away = |here: &str| here != home && !home.is_empty();
    let mut is_away_at_first = is_away(&here);
    script.retain(|command| {
        if let ("cd", [to]) = command.program() {
            let was = std::mem::take(&mut here);
            here = Folder(&was).resolve(to);
            is_away_at_first = false;
            return here != was;
        }
        for (path, touch) in touched(command).into_iter().filter(|_| is_done) {
            let path = if here == home { path.to_owned() } else { Folder(&here).resolve(path) };
            effects.files.extend(FILE.is_match(&path).then_some((path, touch)));
        }
        true
    });
    let runs = |program| script.iter().any(|command| command.program().0 == program);
    if is_done && (runs("apply_patch") || runs("applypatch")) {
        effects.files.extend(patched(line));
    }
    if runs("git") && line.contains("commit") {
        let commits = COMMITTED.captures_iter(prefix(ending.output, 8000));
        effects.commits = commits.map(|found| format!("{}: {}", &found[1], &found[2])).collect();
    }
    effects.run = checks::run(line, &script, ending);
    if let Some(run) = effects.run.as_mut().filter(|run| run.checks && is_away_at_first) {
        run.note.text = format!("cd {} && {}", folder.shorten(cwd), run.note.text);
    }
    effects
}

/// The files that a patch in Codex's format names.
fn patched(text: &str) -> impl Iterator<Item = (String, Touch)> {
    PATCHED.captures_iter(text).map(|line| {
        let touch = match &line[1] {
            "Add File" => Touch::Created,
            "Delete File" => Touch::Deleted,
            _ => Touch::Changed,
        };
        (line[2].trim().to_owned(), touch)
    })
}

/// The words of a command that name a file, with what it does to each.
fn touched<'a>(command: &'a Command) -> Vec<(&'a str, Touch)> {
    let (program, arguments) = match command.program() {
        ("git", [verb, rest @ ..]) if verb == "rm" || verb == "mv" => (verb.as_str(), rest),
        ("[" | "[[", _) => return Vec::new(),
        program => program,
    };
    let is_git = command.program().0 == "git";
    let is_flag = |word: &str| word.starts_with('-');
    let has_flag = |flags: &[&str]| {
        arguments.iter().any(|word| flags.iter().any(|flag| word.starts_with(flag)))
    };
    let operands: Vec<_> =
        arguments.iter().map(String::as_str).filter(|it| !is_flag(it) && !it.is_empty()).collect();
    // The first operand of these is a script or a pattern, as is each that follows `-e`.
    let scripts = arguments.iter().filter(|word| *word == "-e").count().max(1);
    let backup = usize::from(arguments.windows(2).any(|it| it[0] == "-i" && it[1] == ".bak"));
    let after_script = operands.get(scripts + backup..).unwrap_or_default();
    let all = |files: &[&'a str], touch| files.iter().map(|&file| (file, touch)).collect();
    let removed = if is_git { Touch::Deleted } else { Touch::Removed };
    let mut files: Vec<_> = match (program, operands.as_slice()) {
        ("sed" | "gsed", _) if has_flag(&["-i", "-Ei", "--in-place"]) => {
            all(after_script, Touch::Changed)
        }
        ("perl", _) if has_flag(&["-i", "-pi", "-0pi"]) => all(after_script, Touch::Changed),
        ("sed" | "grep" | "rg", _) if !has_flag(&["-A", "-B", "-C", "-g", "-m", "-t"]) => {
            all(after_script, Touch::Read)
        }
        ("cat" | "head" | "tail" | "nl" | "bat", files) => all(files, Touch::Read),
        ("tee", files) => all(files, Touch::Changed),
        ("rm", files) if !has_flag(&["--cached"]) => all(files, removed),
        ("mv", &[from, to]) => vec![(from, removed), (to, Touch::Changed)],
        _ => Vec::new(),
    };
    files.extend(command.writes.iter().map(|path| (path.as_str(), Touch::Changed)));
    files.retain(|(path, _)| {
        ![".log", ".bak", ".tmp"].iter().any(|it| paths::file_name(path).ends_with(it))
    });
    files
}
