//! Writes a record out as text that fits a budget. Every line cites the item that it comes from.

use std::{collections::BTreeSet, fmt::Write, sync::Arc};

use super::{
    count,
    notes::{self, rank},
    text::excerpt,
};
use crate::model::{ChangedFile, Cut, ItemId, Note, Record, Run, Step};

const PREAMBLE: &str = "Checkpoint of earlier work. Later messages are newer. Each [id] names \
    an item that can still be read in full.";
const BRANCH_TOKENS: u64 = 1200;
/// How many paths share a line, and its citation, when space is short.
const FILES_A_LINE: usize = 24;
/// A sentence that scores less than this share of the best is routine.
const ROUTINE: f32 = 0.1;

/// What happened in `steps`, which a thread is leaving behind.
pub(crate) fn branch_summary(steps: &[Arc<Step>]) -> String {
    let record = Record { objective: None, ..notes::take(Record::default(), steps, steps) };
    let preamble =
        "This was tried on a branch that the thread has left. Its edits may still be on disk.";
    Checkpoint::new(&record).write_after(preamble, BRANCH_TOKENS)
}

/// Removes from a compaction what it quotes of an item, and returns its summary without that.
pub(crate) fn forget(cut: &mut Cut, summary: &str, id: &ItemId) -> String {
    if let Some(record) = &mut cut.record {
        record.forget(id);
    }
    let citations = [format!("[{id}]"), format!("[{id} in turn ")];
    let cites = |line: &str| citations.iter().any(|citation| line.contains(citation));
    summary.split_inclusive('\n').filter(|line| !cites(line)).collect()
}

/// A record, ready to be written at any size.
pub(super) struct Checkpoint<'a> {
    record: &'a Record,
    ranked: Vec<(usize, f32)>,
}

/// The parts of a record that fit.
#[derive(Default)]
pub(super) struct Selection<'a> {
    pub objective: Vec<&'a Note>,
    pub summaries: Vec<Note>,
    /// Places in the record's `said`.
    said: BTreeSet<usize>,
    pub decisions: Vec<&'a Note>,
    pub progress: Vec<&'a Note>,
    pub files: &'a [ChangedFile],
    files_share_lines: bool,
    pub commands: Vec<&'a Run>,
    pub questions: Vec<&'a Note>,
    pub todo: Vec<&'a Note>,
}

/// Tokens left to spend.
struct Budget(u64);

impl Budget {
    fn pay(&mut self, tokens: u64) -> bool {
        self.0.checked_sub(tokens).map(|left| self.0 = left).is_some()
    }

    /// Lets `spend` have at most `most` tokens.
    fn within<T>(&mut self, most: u64, spend: impl FnOnce(&mut Self) -> T) -> T {
        let held = self.0.saturating_sub(most);
        self.0 -= held;
        let bought = spend(self);
        self.0 += held;
        bought
    }
}

/// What a section's heading costs.
const HEADING_TOKENS: u64 = 8;

impl<'a> Checkpoint<'a> {
    pub fn new(record: &'a Record) -> Self {
        Self { record, ranked: rank::ranked(record) }
    }

    /// The tokens, up to `most`, that the changed files and the informative sentences need.
    pub fn essential_tokens(&self, most: u64) -> u64 {
        let mut budget = Budget(most);
        let mut selection = Selection::default();
        budget.pay(count(PREAMBLE));
        self.select_files(&mut selection, &mut budget);
        self.select_said(&mut selection, &mut budget, rank::INFORMATIVE);
        most - budget.0
    }

    /// The checkpoint, in at most `tokens` tokens.
    pub fn write(&self, tokens: u64) -> String {
        let preamble = if tokens < 8 * count(PREAMBLE) { "Earlier work:" } else { PREAMBLE };
        self.write_after(preamble, tokens)
    }

    fn write_after(&self, preamble: &str, tokens: u64) -> String {
        let chosen = self.select(tokens.saturating_sub(count(preamble)));
        let lines = |notes: &[&Note]| notes.iter().map(|note| line(note)).collect::<Vec<_>>();
        let sections = [
            ("Objective", lines(&chosen.objective)),
            ("Earlier summaries", chosen.summaries.iter().map(line).collect()),
            ("The user said, oldest first", self.said(&chosen).iter().map(line).collect()),
            ("Decisions", lines(&chosen.decisions)),
            ("Progress, by the agent's account", lines(&chosen.progress)),
            ("Files changed", file_lines(chosen.files, chosen.files_share_lines)),
            ("Commands", chosen.commands.iter().map(|run| run_line(run)).collect()),
            ("Still to do", lines(&chosen.todo)),
            ("Open questions", lines(&chosen.questions)),
        ];
        let mut text = preamble.to_owned();
        for (heading, lines) in sections.iter().filter(|(_, lines)| !lines.is_empty()) {
            let _ = write!(text, "\n## {heading}\n{}", lines.join("\n"));
        }
        text
    }

    /// What is most worth `tokens`. Changed files and the user's own words come first.
    pub fn select(&self, tokens: u64) -> Selection<'a> {
        let (mut chosen, mut budget) = (Selection::default(), Budget(tokens));
        budget.within(tokens / 2, |budget| self.select_files(&mut chosen, budget));
        budget.within(tokens / 4, |budget| self.select_summaries(&mut chosen, budget, false));
        self.select_said(&mut chosen, &mut budget, rank::INFORMATIVE);
        if chosen.files.len() < self.record.files.len() {
            budget.0 += lines_cost(&file_lines(chosen.files, chosen.files_share_lines));
            self.select_files(&mut chosen, &mut budget);
        }
        budget.within(tokens / 8, |budget| self.select_notes(&mut chosen, budget));
        let routine = self.ranked.first().map_or(0.0, |(_, best)| best * ROUTINE);
        self.select_said(&mut chosen, &mut budget, routine);
        budget.within(budget.0 / 2, |budget| self.select_summaries(&mut chosen, budget, true));
        self.select_notes(&mut chosen, &mut budget);
        // Routine sentences are worth having only as part of all that was said.
        let mut rest = self.ranked.iter().filter(|(at, _)| !chosen.said.contains(at));
        let mut trial = Budget(budget.0);
        if rest.all(|&(at, _)| trial.pay(line_cost(&line(&self.record.said[at].note)))) {
            self.select_said(&mut chosen, &mut budget, 0.0);
        }
        chosen
    }

    /// The chosen sentences in the order said, as one note for each message.
    pub fn said(&self, chosen: &Selection) -> Vec<Note> {
        let said: Vec<_> = chosen.said.iter().map(|&at| &self.record.said[at]).collect();
        let messages = said.chunk_by(|a, b| a.place.0 == b.place.0 && a.note.item == b.note.item);
        let joined = messages.map(|sentences| {
            let mut note = sentences[0].note.clone();
            for pair in sentences.windows(2) {
                note.text += if rank::follows(pair[0], pair[1]) { " " } else { " … " };
                note.text += &pair[1].note.text;
            }
            note
        });
        joined.collect()
    }

    /// Adds the sentences that score at least `least`, best first.
    fn select_said(&self, chosen: &mut Selection, budget: &mut Budget, least: f32) {
        /// After this many do not fit, no more are tried.
        const MISSES: usize = 32;
        let said = &self.record.said;
        let mut misses = 0;
        for &(at, _) in self.ranked.iter().take_while(|(_, score)| *score >= least) {
            if chosen.said.contains(&at) {
                continue;
            }
            let neighbours = [chosen.said.range(..at).next_back(), chosen.said.range(at..).next()];
            let note = &said[at].note;
            let is_cited = neighbours.into_iter().flatten().any(|&other| {
                said[other].place.0 == said[at].place.0 && said[other].note.item == note.item
            });
            let heading = if chosen.said.is_empty() { HEADING_TOKENS } else { 0 };
            let addition = if is_cited { format!("… {}", note.text) } else { line(note) };
            if budget.pay(heading + line_cost(&addition)) {
                chosen.said.insert(at);
            } else if misses == MISSES {
                return;
            } else {
                misses += 1;
            }
        }
    }

    /// Chooses the latest files that fit, with a citation each if that is cheap.
    fn select_files(&self, chosen: &mut Selection<'a>, budget: &mut Budget) {
        let all = self.record.files.as_slice();
        let cost = |files, share_lines| lines_cost(&file_lines(files, share_lines));
        chosen.files_share_lines = cost(all, false) > budget.0 / 3;
        let share_lines = chosen.files_share_lines;
        let fits = |start: usize| cost(&all[start..], share_lines) <= budget.0;
        let starts: Vec<_> = (0..all.len()).collect();
        chosen.files =
            &all[if fits(0) { 0 } else { starts.partition_point(|&start| !fits(start)) }..];
        budget.pay(cost(chosen.files, share_lines));
    }

    /// Adds the summaries that fit, latest first, and with `in_part` the start of one that does not.
    fn select_summaries(&self, chosen: &mut Selection, budget: &mut Budget, in_part: bool) {
        for summary in self.record.summaries.iter().rev().skip(chosen.summaries.len()) {
            let room = budget.0.saturating_sub(64) as usize * 3;
            let start = Note { text: excerpt(&summary.text, room), ..summary.clone() };
            let start = (in_part && room > 200).then_some(start);
            let mut forms = [summary.clone()].into_iter().chain(start);
            match forms.find(|note| budget.pay(HEADING_TOKENS + line_cost(&line(note)))) {
                Some(note) => chosen.summaries.insert(0, note),
                None => return,
            }
        }
    }

    /// Adds the agent's notes, one of each kind in turn and the latest first.
    fn select_notes(&self, chosen: &mut Selection<'a>, budget: &mut Budget) {
        fn next<'a, T>(
            all: impl DoubleEndedIterator<Item = &'a T>,
            chosen: &mut Vec<&'a T>,
            budget: &mut Budget,
            line: fn(&T) -> String,
        ) -> bool {
            let heading = if chosen.is_empty() { HEADING_TOKENS } else { 0 };
            let note = all.rev().nth(chosen.len());
            let note = note.filter(|note| budget.pay(heading + line_cost(&line(note))));
            note.map(|note| chosen.insert(0, note)).is_some()
        }
        let record = self.record;
        let questions = || record.unsettled.iter().chain(&record.asked);
        // What a command did is evidence, and goes before the agent's own account.
        while next(record.commands.iter(), &mut chosen.commands, budget, run_line)
            | next(record.progress.iter(), &mut chosen.progress, budget, line)
            | next(record.decisions.iter(), &mut chosen.decisions, budget, line)
            | next(questions(), &mut chosen.questions, budget, line)
            | next(record.todo.iter(), &mut chosen.todo, budget, line)
            | next(record.objective.iter(), &mut chosen.objective, budget, line)
        {}
    }
}

fn line_cost(line: &str) -> u64 {
    count(line) + 1
}

fn lines_cost(lines: &[String]) -> u64 {
    let heading = if lines.is_empty() { 0 } else { HEADING_TOKENS };
    heading + lines.iter().map(|line| line_cost(line)).sum::<u64>()
}

fn line(note: &Note) -> String {
    cited(&note.text, note)
}

fn cited(text: &str, source: &Note) -> String {
    let text = text.replace(['\n', '\r'], " ");
    match (&source.item, &source.turn) {
        (Some(item), Some(turn)) => format!("- {text} [{item} in turn {turn}]"),
        (Some(item), None) => format!("- {text} [{item}]"),
        (None, _) => format!("- {text}"),
    }
}

/// A line that several items share cites the last.
fn file_lines(files: &[ChangedFile], share_lines: bool) -> Vec<String> {
    let groups: Vec<_> = match share_lines {
        true => files.chunks(FILES_A_LINE).collect(),
        false => files.chunk_by(|a, b| a.note.item == b.note.item).collect(),
    };
    let name = |file: &ChangedFile| {
        format!("{}{}", file.note.text, if file.deleted { " (deleted)" } else { "" })
    };
    let line = |files: &[ChangedFile]| {
        Some(cited(&files.iter().map(name).collect::<Vec<_>>().join(", "), &files.last()?.note))
    };
    groups.into_iter().filter_map(line).collect()
}

fn run_line(run: &Run) -> String {
    let result = match (run.failed, run.doubtful) {
        (true, _) => "failed",
        (false, true) => "ran, with its exit code hidden by a pipe",
        (false, false) => "passed",
    };
    let mut text = format!("`{}` {result}", run.note.text);
    if let Some(code) = run.exit.filter(|_| !run.doubtful) {
        let _ = write!(text, " (exit {code})");
    }
    if run.stale {
        text += " before later edits";
    }
    if !run.outcome.is_empty() {
        let _ = write!(text, ": {}", run.outcome);
    }
    cited(&text, &run.note)
}
