//! Chooses what of a record is most worth a budget, and writes it out. Every line cites an item.
//!
//! It has three parts, each of which can be had alone: what the user [`said`], the [`working_set`],
//! and the [`state`] of the work.

mod budget;
mod choice;
mod said;
mod state;
pub(super) mod working_set;

use std::{fmt::Write, sync::Arc};

pub(super) use self::state::decision_text;
use self::{
    choice::{APPENDIX, Choice, ESSENTIALS, PRIORITIES, STANDING},
    said::Said,
    state::run_text,
    working_set::{WorkingFile, WorkingSet},
};
use super::{count, inert, notes, paths::Folder};
use crate::model::{ChangedFile, Cut, Decision, ItemId, Note, Record, Run, Sentence, Step};

pub(super) const RULES: &str = "Standing rules, in the user's words, oldest first";
pub(super) const REMARKS: &str = "The user also said, oldest first";
pub(super) const REQUESTS: &str = "Earlier requests, which may be done";

const PREAMBLE: &str = "Checkpoint of earlier work. Later messages are newer. Each [id] names \
    an item that can still be read in full.";
const BRANCH_TOKENS: u64 = 1200;

/// What happened in `steps`, which a thread is leaving behind.
pub(crate) fn branch_summary(steps: &[Arc<Step>]) -> String {
    // No record is kept of it, so a redaction could not tell which symbols came from an item.
    let record = notes::take(Record::default(), steps, steps, Folder::default());
    let record = Record { symbols: Vec::new(), ..record };
    let preamble =
        "This was tried on a branch that the thread has left. Its edits may still be on disk.";
    let checkpoint = Checkpoint::new(&record, Folder::default());
    fitted(preamble, BRANCH_TOKENS, |tokens| checkpoint.select(tokens))
}

/// Removes from a compaction what it quotes of an item, and returns its summary without that.
pub(crate) fn forget(cut: &mut Cut, summary: &str, id: &ItemId) -> String {
    let mut names = Vec::new();
    if let Some(record) = &mut cut.record {
        let own = record.symbols.iter().filter(|symbol| symbol.note.item.as_ref() == Some(id));
        names = own.map(|symbol| symbol.note.text.clone()).collect();
        record.forget(id);
    }
    // Earlier releases cited the whole id.
    let citations =
        [id.to_string(), id.short()].map(|id| [format!("[{id}]"), format!("[{id} in turn ")]);
    let cites =
        |line: &str| citations.as_flattened().iter().any(|citation| line.contains(citation));
    let lines = summary.split_inclusive('\n').filter(|line| !cites(line));
    // A line of the working set cites one item, and has names from many.
    let is_own =
        |word: &&str| names.iter().any(|name| name == word.trim_end_matches([',', ' ', '\n']));
    lines.flat_map(|line| line.split_inclusive(' ').filter(|word| !is_own(word))).collect()
}

/// A record, ready to be written at any size.
pub(super) struct Checkpoint<'a> {
    record: &'a Record,
    folder: Folder<'a>,
    said: Said<'a>,
    working_set: WorkingSet<'a>,
}

/// The parts of a record that fit. Lists are oldest first.
#[derive(Default)]
pub(super) struct Selection<'a> {
    pub summaries: Vec<Note>,
    pub rules: Vec<Note>,
    remarks: Vec<Note>,
    /// The rules and the remarks together.
    pub statements: Vec<Note>,
    pub requests: Vec<Note>,
    pub decisions: Vec<Decision>,
    pub progress: Vec<Note>,
    pub under_way: Vec<Note>,
    pub todo: Vec<Note>,
    pub questions: Vec<Note>,
    pub runs: Vec<Run>,
    pub working_set: Vec<WorkingFile>,
    pub changed: Vec<&'a ChangedFile>,
}

impl<'a> Checkpoint<'a> {
    pub fn new(record: &'a Record, folder: Folder<'a>) -> Self {
        Self {
            record,
            folder,
            said: Said::new(record),
            working_set: WorkingSet::new(record, folder),
        }
    }

    /// Leaves out the user's sentences that the reader has already.
    pub fn omit(&mut self, is_shown: impl Fn(&Sentence) -> bool) {
        self.said.omit(is_shown);
    }

    /// The tokens, up to `most`, that the user's words and the working set need.
    pub fn essential_tokens(&self, most: u64) -> u64 {
        most - Choice::new(self, &ESSENTIALS, most.saturating_sub(count(PREAMBLE))).budget.0
    }

    /// The checkpoint, in at most `tokens` tokens.
    pub fn write(&self, tokens: u64) -> String {
        let preamble = if tokens < 8 * count(PREAMBLE) { "Earlier work:" } else { PREAMBLE };
        fitted(preamble, tokens, |tokens| self.select(tokens))
    }

    /// The standing rules and the working set alone, in at most `tokens`. It may be empty.
    pub fn appendix(&self, tokens: u64) -> String {
        fitted("", tokens, |tokens| Choice::new(self, &APPENDIX, tokens).finish())
    }

    /// The checkpoint's sections, in at most `bytes`.
    pub fn sections_within(&self, bytes: usize) -> String {
        fitted_in_bytes(bytes, |tokens| self.select(tokens))
    }

    /// The standing rules alone, in at most `bytes`.
    pub fn rules_within(&self, bytes: usize) -> String {
        fitted_in_bytes(bytes, |tokens| Choice::new(self, &STANDING, tokens).finish())
    }

    /// What is most worth about `tokens`.
    pub fn select(&self, tokens: u64) -> Selection<'a> {
        Choice::new(self, &PRIORITIES, tokens).finish()
    }

    /// The `most` telling rules that nothing later has changed.
    pub fn lasting_rules(&self, most: usize) -> Vec<Note> {
        self.said.lasting_rules(most)
    }
}

/// A selection's text after `preamble`, within `tokens`. What a line costs is only estimated.
fn fitted<'a>(preamble: &str, tokens: u64, select: impl Fn(u64) -> Selection<'a>) -> String {
    let mut budget = tokens.saturating_sub(count(preamble));
    loop {
        let text = preamble.to_owned() + &sections(select(budget));
        match count(&text).saturating_sub(tokens) {
            excess if excess == 0 || budget == 0 => return text,
            excess => budget = budget.saturating_sub(excess.min(budget / 2) + 1 + budget / 100),
        }
    }
}

/// A selection's text, within `bytes`.
fn fitted_in_bytes<'a>(bytes: usize, select: impl Fn(u64) -> Selection<'a>) -> String {
    // Few texts take less than three bytes to a token, so this first try is seldom too small.
    let mut tokens = bytes as u64 / 3;
    loop {
        let text = sections(select(tokens));
        if text.len() <= bytes || tokens == 0 {
            return text;
        }
        tokens = tokens * bytes as u64 / text.len() as u64 * 99 / 100;
    }
}

fn sections(chosen: Selection) -> String {
    let decisions = chosen.decisions.iter().map(|decision| {
        // Both items are cited, so that a redaction of either takes the line.
        let asked = decision.asked.as_ref().filter(|asked| asked.item != decision.note.item);
        decision.note.with(decision_text(decision) + &asked.map(citation).unwrap_or_default())
    });
    let runs = chosen.runs.iter().map(|run| run.note.with(run_text(run)));
    let sections = [
        ("Earlier summaries", chosen.summaries),
        (RULES, chosen.rules),
        (REMARKS, chosen.remarks),
        (REQUESTS, chosen.requests),
        ("Decisions", decisions.collect()),
        ("Progress, by the agent's account", chosen.progress),
    ];
    let state = [
        ("Commands", runs.collect()),
        ("Under way", chosen.under_way),
        ("Still to do", chosen.todo),
        ("Open questions", chosen.questions),
    ];
    let files = working_set::sections(&chosen.working_set, str::to_owned);
    let mut text = String::new();
    for (heading, notes) in sections.into_iter().chain(files).chain(state) {
        if !notes.is_empty() {
            let _ = write!(text, "\n## {heading}");
        }
        for note in notes {
            let _ = write!(text, "\n- {}", inert::line(&(note.text.clone() + &citation(&note))));
        }
    }
    text
}

/// What follows a line to name its item.
pub(super) fn citation(source: &Note) -> String {
    match (&source.item, &source.turn) {
        (Some(item), Some(turn)) => format!(" [{} in turn {turn}]", item.short()),
        (Some(item), None) => format!(" [{}]", item.short()),
        (None, _) => String::new(),
    }
}
