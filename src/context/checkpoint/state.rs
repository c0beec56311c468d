//! Where the work stands: what is done, what is under way, what was checked and what is open.

use std::collections::BTreeMap;

use super::budget::Budget;
use crate::{
    context::paths::Folder,
    model::{Decision, Note, Record, Run},
};

/// More runs than this say little that is new.
const MOST_RUNS: usize = 12;

/// A list of which some lines are chosen.
pub(super) struct Picks<T> {
    /// Best last, each with its place in time and its text.
    waiting: Vec<(usize, T, String)>,
    chosen: BTreeMap<usize, T>,
}

impl<T> Picks<T> {
    /// `all` is oldest first, and the latest are best.
    fn new(all: impl IntoIterator<Item = T>, text: impl Fn(&T) -> String) -> Self {
        let lines = all.into_iter().enumerate().map(|(at, it)| {
            let text = text(&it);
            (at, it, text)
        });
        Self { waiting: lines.collect(), chosen: BTreeMap::new() }
    }

    /// Adds the best line that is left, if it fits.
    fn next(&mut self, budget: &mut Budget) -> bool {
        let is_first = self.chosen.is_empty();
        let line = self.waiting.pop_if(|(.., text)| budget.pay_line(text, is_first));
        line.map(|(at, it, _)| self.chosen.insert(at, it)).is_some()
    }

    /// The chosen lines, oldest first.
    pub fn chosen(self) -> Vec<T> {
        self.chosen.into_values().collect()
    }
}

pub(super) struct State {
    pub under_way: Picks<Note>,
    pub todo: Picks<Note>,
    pub runs: Picks<Run>,
    pub decisions: Picks<Decision>,
    pub progress: Picks<Note>,
    pub questions: Picks<Note>,
}

impl State {
    pub fn new(record: &Record, folder: Folder) -> Self {
        let notes = |all: Vec<Note>| Picks::new(all, |note| note.text.clone());
        let runs = record.commands.iter().filter(|run| run.checks || !run.running);
        let mut runs = Picks::new(runs.map(|run| within(folder, run)), run_text);
        // First what fails now, then the latest run of each tool: that is how to build and test.
        let tools: Vec<_> = runs.waiting.iter().map(|(_, run, _)| tool(run)).collect();
        runs.waiting.sort_by_key(|(at, run, _)| {
            (run.checks, run.failed && !run.stale, !tools[at + 1..].contains(&tools[*at]))
        });
        runs.waiting.drain(..runs.waiting.len().saturating_sub(MOST_RUNS));
        let mut todo = notes(record.todo.iter().map(|step| step.note.clone()).collect());
        todo.waiting.reverse();
        Self {
            under_way: notes(under_way(record, folder)),
            todo,
            runs,
            decisions: Picks::new(record.decisions.iter().cloned(), decision_text),
            progress: notes(record.progress.clone()),
            questions: notes(record.unsettled.iter().chain(&record.asked).cloned().collect()),
        }
    }

    /// Adds what the next step depends on.
    pub fn choose_pressing(&mut self, budget: &mut Budget) {
        while self.under_way.next(budget) {}
        self.runs.next(budget);
        self.decisions.next(budget);
        while self.todo.next(budget) {}
        self.progress.next(budget);
    }

    /// Adds one line of each kind in turn. What a command did goes before the agent's account.
    pub fn choose(&mut self, budget: &mut Budget) {
        while self.under_way.next(budget)
            | self.runs.next(budget)
            | self.todo.next(budget)
            | self.progress.next(budget)
            | self.questions.next(budget)
            | self.decisions.next(budget)
        {}
    }
}

fn under_way(record: &Record, folder: Folder) -> Vec<Note> {
    let said = |label: &str, note: &Note| note.with(format!("{label}: {}", note.text));
    let running = record.commands.iter().filter(|run| run.running && !run.checks);
    let running = running.map(|run| {
        run.note
            .with(format!("Started, with no result recorded: `{}`", within(folder, run).note.text))
    });
    let started = record.todo.iter().filter(|step| step.started);
    // An error from further back has most likely been dealt with.
    let pasted = record.error.iter().filter(|(message, _)| *message == record.messages);
    let failing = record.commands.iter().rfind(|run| run.checks).filter(|run| run.failed);
    running
        .chain(started.map(|step| said("Step in progress", &step.note)))
        .chain(pasted.map(|(_, error)| said("The error that the user last pasted", error)))
        .chain(failing.map(|run| {
            run.note.with(format!("The last check: {}", run_text(&within(folder, run))))
        }))
        .collect()
}

/// The run, with the paths in its command and its outcome relative to `folder`.
fn within(folder: Folder, run: &Run) -> Run {
    let relative = |text: &str| match folder.0.trim_end_matches('/') {
        "" => text.to_owned(),
        folder => text.replace(&format!(" {folder}/"), " ./"),
    };
    Run {
        note: run.note.with(relative(&run.note.text)),
        outcome: relative(&run.outcome),
        ..run.clone()
    }
}

/// The first two words of a run's last command.
fn tool(run: &Run) -> String {
    let command = run.note.text.rsplit(" && ").next().unwrap_or_default();
    command.split(' ').filter(|word| *word != "env" && !word.contains('=')).take(2).collect()
}

pub(super) fn run_text(run: &Run) -> String {
    let result = match run {
        Run { running: true, .. } => "was started, and no result is recorded",
        Run { failed: true, .. } => "failed",
        Run { doubtful: true, .. } => "ran, and its result is unverified",
        _ => "passed",
    };
    let exit = run.exit.map(|code| format!(" (exit {code})")).unwrap_or_default();
    let stale = if run.stale { " before later edits" } else { "" };
    let colon = if run.outcome.is_empty() { "" } else { ": " };
    format!("`{}` {result}{exit}{stale}{colon}{}", run.note.text, run.outcome)
}

pub(in crate::context) fn decision_text(Decision { note, asked }: &Decision) -> String {
    match asked {
        Some(asked) => format!("The agent: “{}” The user: “{}”", asked.text, note.text),
        None => note.text.clone(),
    }
}
