//! Which commands test, build or lint, and what their exit code and their output prove.

use regex::Regex;

use super::shell::{Command, Link};
use crate::{
    context::{
        inert::printable,
        pattern,
        text::{excerpt, prefix, suffix},
    },
    model::{ItemStatus, Note, Run},
};

const LINE_BYTES: usize = 160;
/// How much of the end of an output is searched.
const SEARCHED_BYTES: usize = 6000;

pattern!(
    TESTS,
    r"^(?:(?:cargo(?: \+\S+)?|go|dotnet|swift|mix|bazel|zig|playwright) (?:test|nextest)|node --test|",
    r"(?:npm|pnpm|yarn|bun|deno|mise|make|just|task|rake|turbo|mvnw?|gradlew?)(?: \S+){0,3}? \S*tests?(?:[:-]\S+)?|",
    r"pytest|unittest|jest|vitest|mocha|tox|rspec|phpunit|ctest|gotestsum|[a-z_-]*tests?\.sh)(?: |$)",
);
// These print nothing unless they fail.
pattern!(QUIET, r"^(?:go (?:build|vet)|tsc|py_compile|staticcheck|eslint)(?: |$)");
pattern!(
    OTHER_CHECKS,
    r"^(?:(?:cargo(?: \+\S+)?|npm|pnpm|yarn|bun|deno|dotnet|mvnw?|gradlew?|swift|mise|make|just|task|turbo|bazel|zig)",
    r"(?: -\S+| run)* (?:check|build|lint|clippy|verify|typecheck|compile|all)(?:[:-]\S+)?|make(?: -\S+)*$|",
    r"golangci-lint run|(?:ruff|biome) check|mypy|pyright|rubocop|shellcheck|[a-z_-]*checks?\.sh)(?: |$)",
);
pattern!(
    FAILED,
    r"(?m)^(?:\s*--- FAIL: |FAIL(?:ED)?(?:\s|$)|test result: FAILED|npm (?:ERR!|error)|make(?:\[[0-9]\])?: \*\*\*|",
    r"error: (?:could not compile|test failed)|Found [1-9][0-9]* errors?|[1-9][0-9]* issues:|# fail [1-9])|",
    r"(?m:(?:^|[,;:=|] )\s*[1-9][0-9]* (?:tests? )?(?:failed|failing|failures?)(?:[,;.|]|\s*$| in | \|| \())|",
    r"BUILD FAIL|ERROR task failed|error TS[0-9]+|\([1-9][0-9]* errors?,",
);
pattern!(FAULT, r"(?m)^(?:error(?:\[\w+\])?: |panic: |(?:vet: )?\S+\.[a-z]+:[0-9]+:[0-9]+: )");
pattern!(
    TESTS_PASSED,
    r"(?m)^(?:ok\s+\S+\s+(?:[0-9.]+s|\(cached\))|PASS$|OK(?: \(|$)|test result: ok|# fail 0|100% tests passed)|",
    r"(?m:(?:^|[,;:=] )\s*[1-9][0-9]* (?:tests? )?(?:pass(?:ed|ing)|pass$))|, 0 failures|BUILD SUCCESS",
);
pattern!(
    OTHERS_PASSED,
    r"(?m)(?:^|\] )0 issues\.|^\s*Finished (?:`|dev|release|in )|^All checks passed|^Success: no issues|",
    r"^0 errors|no offenses detected|built in [0-9]|Compiled successfully|Build succeeded|BUILD SUCCESS",
);
pattern!(EXIT, r#"(?i-u)(?:exit[ _]code|exited with (?:exit )?(?:code|status))"?:? *(-?[0-9]+)"#);
pattern!(
    BACKGROUND,
    r"running in (?:the )?background|moved to the background|manually backgrounded|running with session ID",
);
pattern!(TROUBLE, r"(?i-u)error|fail|panic|exception|fatal|not found|denied|no such");

/// How a command line ended.
pub(super) struct Ending<'a> {
    pub status: ItemStatus,
    pub exit: Option<i64>,
    pub output: &'a str,
}

impl<'a> Ending<'a> {
    /// Some harnesses say only in the output that a command goes on, or what its exit code was.
    pub fn new(mut status: ItemStatus, exit: Option<i64>, output: &'a str) -> Self {
        let start = prefix(output, 2 * LINE_BYTES);
        if exit.is_none() && status == ItemStatus::Completed && BACKGROUND.is_match(start) {
            status = ItemStatus::InProgress;
        }
        let ends = [start, suffix(output, LINE_BYTES)];
        let exit = exit.or_else(|| ends.iter().find_map(|end| EXIT.captures(end)?[1].parse().ok()));
        Self { status, exit, output }
    }

    pub fn failed(&self) -> bool {
        self.exit.map_or(self.status == ItemStatus::Failed, |code| code != 0)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Tests,
    Quiet,
    Other,
}

/// A check within a script.
struct Check<'a> {
    kind: Kind,
    /// The check, and all that follows it.
    onward: &'a [Command<'a>],
}

/// What `script`, which is `line` in parts, checked. Else the line, if it failed or goes on.
pub(super) fn run(line: &str, script: &[Command], ending: &Ending) -> Option<Run> {
    let check = |at| Some(Check { kind: kind(&script[at])?, onward: &script[at..] });
    let checks: Vec<_> = (0..script.len()).filter_map(check).collect();
    let is_detached = |check: &Check| check.pipeline().any(|it| it.then == Link::Background);
    let running = ending.status == ItemStatus::InProgress || checks.iter().any(is_detached);
    // A search that finds nothing, and a comparison that finds something, have not failed.
    let is_query = script.last().is_some_and(|last| {
        matches!(last.program().0, "grep" | "rg" | "which" | "diff" | "test" | "[" | "ls")
    });
    if checks.is_empty() && !running && (!ending.failed() || is_query) {
        return None;
    }
    let output = printable(suffix(ending.output, SEARCHED_BYTES));
    let mut run = match checks.is_empty() {
        _ if running || ending.status == ItemStatus::Interrupted => {
            Run { doubtful: true, running, ..Run::default() }
        }
        true => {
            Run { failed: true, exit: ending.exit, outcome: trouble(&output), ..Run::default() }
        }
        false => judge(&checks, line.contains("pipefail"), ending, &output),
    };
    run.checks = !checks.is_empty();
    // It ran on other code than is there now.
    run.stale = run.checks && line.contains("git stash");
    let text = if run.checks { label(script, &checks) } else { line.to_owned() };
    Some(Run { note: Note { text: excerpt(&text, LINE_BYTES), ..Note::default() }, ..run })
}

fn kind(command: &Command) -> Option<Kind> {
    let (program, arguments) = command.program();
    let only_asks = |word: &String| {
        ["--version", "--help", "-list", "--list", "--collect-only"].contains(&word.as_str())
    };
    let words = [program].into_iter().chain(arguments.iter().take(4).map(String::as_str));
    let start = words.collect::<Vec<_>>().join(" ");
    let installs = arguments.first().is_some_and(|verb| ["add", "i", "install"].contains(&&**verb));
    let kinds = [(&TESTS, Kind::Tests), (&QUIET, Kind::Quiet), (&OTHER_CHECKS, Kind::Other)];
    let (_, kind) = kinds.into_iter().find(|(pattern, _)| pattern.is_match(&start))?;
    (!installs && !arguments.iter().any(only_asks)).then_some(kind)
}

/// The checks as one would run them again, with the change of folder that came before them.
fn label(script: &[Command], checks: &[Check]) -> String {
    let before = &script[..script.len() - checks[0].onward.len()];
    let cd = before.iter().rfind(|command| command.program().0 == "cd");
    let commands = cd.into_iter().chain(checks.iter().map(|check| &check.onward[0]));
    let bare = |text: &str| {
        let keywords = ["if ", "then ", "do ", "{ "];
        keywords.iter().find_map(|word| text.strip_prefix(word)).unwrap_or(text).replace("\\\n", "")
    };
    let mut texts: Vec<_> = commands.map(|command| bare(command.text)).collect();
    texts.dedup();
    texts.join(" && ")
}

fn judge(checks: &[Check], pipefail: bool, ending: &Ending, output: &str) -> Run {
    let is_own = checks.iter().all(|check| check.decides_exit(pipefail));
    let ends_script =
        checks.last().is_some_and(|last| last.onward.len() == last.pipeline().count());
    let exit = ending.exit.filter(|&code| is_own && (code == 0 || ends_script));
    let (failure, fault) = (last_line(&FAILED, output), first_line(&FAULT, output));
    let success = last_line(&TESTS_PASSED, output).or_else(|| last_line(&OTHERS_PASSED, output));
    // A test that passes may print anything, so an exit code of 0 yields only to the closing lines.
    let closing = || output.lines().rev().take(4).any(|line| FAILED.is_match(line));
    let failed = match exit {
        Some(0) => closing(),
        Some(_) => true,
        None => {
            failure.is_some()
                || (fault.is_some() && success.is_none())
                || (ending.failed() && is_own && ends_script)
        }
    };
    let is_shown = |check: &Check| {
        (check.decides_exit(pipefail) && !ending.failed())
            || (fault.is_none() && check.shows_success(ending, output))
    };
    let doubtful = !failed && !checks.iter().all(is_shown);
    let outcome = match (failed, doubtful) {
        (true, _) => {
            let test =
                output.lines().find(|it| it.starts_with("--- FAIL") || it.starts_with("FAILED "));
            let line = test.or(fault).or(failure);
            line.map_or_else(|| trouble(output), |line| excerpt(line, LINE_BYTES))
        }
        // One package's line says nothing of the others.
        (false, false) => {
            excerpt(success.filter(|it| !it.starts_with("ok")).unwrap_or(""), LINE_BYTES)
        }
        (false, true) => String::new(),
    };
    Run { exit, failed, doubtful, outcome, ..Run::default() }
}

impl Check<'_> {
    /// The check and the commands that its output is piped through.
    fn pipeline(&self) -> impl Iterator<Item = &Command<'_>> {
        let pipes = self.onward.iter().take_while(|command| command.then == Link::Pipe).count();
        self.onward.iter().take(pipes + 1)
    }

    /// Whether the script cannot succeed unless this check does.
    fn decides_exit(&self, pipefail: bool) -> bool {
        let own = self.pipeline().count();
        let mut links = self.onward[..self.onward.len() - 1].iter().skip(own - 1);
        (own == 1 || pipefail)
            && !matches!(self.onward[0].words[0].as_str(), "if" | "!")
            && links.all(|command| matches!(command.then, Link::And | Link::Pipe))
    }

    /// Whether the output, as far as the script let it through, shows that the check succeeded.
    fn shows_success(&self, ending: &Ending, output: &str) -> bool {
        let keeps_end = |filter: &Command| match filter.program() {
            ("tail" | "tee" | "cat", _) => true,
            ("head", arguments) => {
                let most = arguments.last().map(|it| it.trim_start_matches(['-', 'n']).parse());
                ending.output.lines().count() < most.unwrap_or(Ok(10)).unwrap_or(0)
            }
            ("grep", arguments) => {
                arguments.iter().all(|it| !it.starts_with("-v"))
                    && arguments.iter().any(|it| it.contains("FAIL") || it.contains("fail"))
            }
            _ => false,
        };
        let is_whole = self.pipeline().skip(1).all(keeps_end);
        match self.kind {
            // A count of all the tests is the runner's last word, whatever was filtered out.
            Kind::Tests => last_line(&TESTS_PASSED, output).is_some_and(|line| {
                is_whole || (line.contains(" passed") && !line.starts_with("test result"))
            }),
            Kind::Other => is_whole && OTHERS_PASSED.is_match(output),
            Kind::Quiet => {
                let is_seen = self.pipeline().all(|command| command.writes.is_empty());
                let is_complaint = |line: &str| line.starts_with("# ") || line.starts_with("go: ");
                let is_silent = !TROUBLE.is_match(output) && !output.lines().any(is_complaint);
                is_whole && is_seen && is_silent && !ending.failed()
            }
        }
    }
}

fn line_at(text: &str, at: usize) -> &str {
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    text[start..].lines().next().unwrap_or_default()
}

fn first_line<'a>(pattern: &Regex, text: &'a str) -> Option<&'a str> {
    pattern.find(text).map(|found| line_at(text, found.start()))
}

fn last_line<'a>(pattern: &Regex, text: &'a str) -> Option<&'a str> {
    text.lines().rfind(|line| pattern.is_match(line))
}

/// The line of a failed command's output that best says why.
fn trouble(output: &str) -> String {
    let mut lines = output.lines().filter(|line| !EXIT.is_match(line) && !line.trim().is_empty());
    let last = lines.clone().next_back();
    excerpt(lines.find(|line| TROUBLE.is_match(line)).or(last).unwrap_or_default(), LINE_BYTES)
}

/// Whether running `whole` runs all that `part` does: it names no test or folder that `part` lacks.
pub(super) fn includes(whole: &str, part: &str) -> bool {
    let names = |line| {
        let words =
            str::split(line, ' ').filter(|word| !word.starts_with('-') && !word.contains('='));
        words.filter(|word| !word.starts_with(|c: char| c.is_ascii_digit()))
    };
    names(whole).all(|name| ["./...", "env"].contains(&name) || names(part).any(|it| it == name))
}
