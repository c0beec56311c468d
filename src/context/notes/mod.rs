//! Takes notes on steps: what the user said, what the agent concluded, and what its tools did.

mod calls;
mod cues;
pub(super) mod rank;
pub(super) mod sentences;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

pub(super) use self::cues::{is_rule, rejected_option};
use super::text::excerpt;
use crate::model::{
    ChangedFile, CompactionStrategy, Depth, ItemBody, ItemId, MessagePhase, Note, Part, Record,
    Run, Sentence, Step, ThreadItem, Window,
};

/// The length of a note on the agent's words.
const NOTE_BYTES: usize = 320;
const SUMMARY_BYTES: usize = 12_000;
/// A reply no longer than this means little without its question.
const SHORT_REPLY_BYTES: usize = 30;
const MAX_NOTES: usize = 16;
const MAX_SUMMARIES: usize = 3;
const MAX_COMMANDS: usize = 32;
const MAX_FILES: usize = 4000;

type Keyed<T> = IndexMap<String, T, FxBuildHasher>;

/// Adds to a [`Record`].
struct Notebook<'a> {
    record: Record,
    said: Keyed<Sentence>,
    /// With the number of the note that last touched each.
    files: Keyed<(usize, ChangedFile)>,
    edits: usize,
    /// Whether a check has run since the agent's last report.
    has_checked: bool,
    /// Item ids that more than one turn uses.
    ambiguous: FxHashSet<&'a ItemId>,
    /// The agent's latest message, which is its report if nothing follows in the turn.
    report: Option<(Note, &'a str)>,
}

/// `record` with notes on `steps` added. `around` is all the steps that are known, these included.
pub(super) fn take<'a>(
    record: Record,
    steps: impl IntoIterator<Item = &'a Arc<Step>>,
    around: &'a [Arc<Step>],
) -> Record {
    let mut notebook = Notebook::new(record, around);
    let mut turn = None;
    for step in steps {
        if turn.replace(&step.turn_id) != Some(&step.turn_id) {
            notebook.end_report();
        }
        step.parts.iter().for_each(|part| notebook.read(step, part.item()));
    }
    notebook.finish()
}

/// Adds the latest compaction's summary if it was provided, and so may say what no entry does.
pub(super) fn quote_provided(record: &mut Record, window: &Window) {
    if let Some(last) = &window.compaction
        && let ItemBody::ContextCompaction(body) = last.item.body()
        && let (Some(summary), None | Some(CompactionStrategy::Provided)) =
            (&body.summary, body.strategy)
    {
        quote(
            record,
            last.item.id(),
            &format!("As things stood at an earlier compaction: {summary}"),
        );
    }
}

fn quote(record: &mut Record, item: &ItemId, summary: &str) {
    let note = Note { text: excerpt(summary, SUMMARY_BYTES), item: Some(item.clone()), turn: None };
    push(&mut record.summaries, note, MAX_SUMMARIES);
}

impl<'a> Notebook<'a> {
    fn new(mut record: Record, around: &'a [Arc<Step>]) -> Self {
        let said = record.said.drain(..).map(|said| (said.note.text.clone(), said)).collect();
        let files =
            record.files.drain(..).map(|file| (file.note.text.clone(), (0, file))).collect();
        let mut uses = FxHashMap::<_, u32>::default();
        for part in around.iter().flat_map(|step| &step.parts) {
            *uses.entry(part.item().id()).or_default() += u32::from(matches!(part, Part::Begin(_)));
        }
        let ambiguous = uses.into_iter().filter(|(_, uses)| *uses > 1).map(|(id, _)| id).collect();
        Self { record, said, files, edits: 0, has_checked: false, ambiguous, report: None }
    }

    fn read(&mut self, step: &Step, item: &'a ThreadItem) {
        let source = Note {
            text: String::new(),
            item: step.turn_id.as_ref().map(|_| item.id().clone()),
            turn: step.turn_id.clone().filter(|_| self.ambiguous.contains(item.id())),
        };
        match item.body() {
            ItemBody::UserMessage(message) => self.read_user(step.depth, &source, &message.text()),
            ItemBody::AgentMessage(message) => {
                self.read_agent(&source, &message.text);
                // A message that ends in a colon announces a call, and reports nothing.
                if message.phase != Some(MessagePhase::Commentary)
                    && !message.text.trim_end().ends_with(':')
                {
                    self.report = Some((source, &message.text));
                }
            }
            ItemBody::BranchSummary(branch) => {
                let summary = format!("On a branch that was left: {}", branch.summary);
                quote(&mut self.record, item.id(), &summary);
            }
            _ => self.read_call(&source, item),
        }
    }

    fn read_user(&mut self, depth: Depth, source: &Note, text: &str) {
        self.end_report();
        let question = std::mem::take(&mut self.record.asked).pop();
        if let Some(question) = question.filter(|_| (1..=SHORT_REPLY_BYTES).contains(&text.len())) {
            // The question is the agent's item, and must go if that is redacted.
            let note = noted(&question, format!("The agent asked: {}", question.text));
            push(&mut self.record.decisions, note, MAX_NOTES);
            let note = noted(source, format!("The user replied: {}", excerpt(text, NOTE_BYTES)));
            push(&mut self.record.decisions, note, MAX_NOTES);
        }
        if self.record.objective.is_none() && !text.trim().is_empty() {
            self.record.objective = Some(noted(source, excerpt(text, NOTE_BYTES)));
        }
        let all: Vec<_> = sentences::split(text).collect();
        for (number, &text) in (0..).zip(&all) {
            let (note, place) = (noted(source, text), (depth, number));
            if let Some(said) = self.said.get_mut(text) {
                (said.note, said.place, said.times) = (note, place, said.times.saturating_add(1));
            } else {
                let weight = rank::weight(text, number, all.len() as u32, self.record.messages);
                self.said.insert(
                    text.to_owned(),
                    Sentence { note, place, weight, rule: is_rule(text), times: 1 },
                );
            }
        }
        self.record.messages = self.record.messages.saturating_add(1);
    }

    fn read_agent(&mut self, source: &Note, text: &str) {
        for sentence in cues::decisions(text) {
            push(&mut self.record.decisions, brief(source, sentence), MAX_NOTES);
        }
    }

    /// Notes the agent's last word before the user's next.
    fn end_report(&mut self) {
        let Some((source, text)) = self.report.take() else { return };
        let record = &mut self.record;
        push(&mut record.progress, noted(&source, sentences::lead(text, NOTE_BYTES)), MAX_NOTES);
        let last_check = record.commands.iter().rfind(|run| run.checks);
        let is_borne_out = last_check
            .is_some_and(|run| !run.failed && !run.doubtful && !run.stale && self.has_checked);
        self.has_checked = false;
        for sentence in cues::claims(text).into_iter().filter(|_| !is_borne_out) {
            push(&mut record.claims, brief(&source, sentence), MAX_NOTES);
        }
        for sentence in cues::unsettled(text) {
            push(&mut record.unsettled, brief(&source, sentence), MAX_NOTES / 2);
        }
        record.asked =
            sentences::closing_questions(text).map(|text| brief(&source, text)).collect();
    }

    fn read_call(&mut self, source: &Note, item: &ThreadItem) {
        let effects = calls::effects(item);
        if !effects.files.is_empty() {
            self.edits += 1;
            self.record.commands.iter_mut().for_each(|run| run.stale = true);
        }
        for (path, deleted) in effects.files {
            let file = ChangedFile { note: noted(source, path.clone()), deleted };
            self.files.insert(path, (self.edits, file));
        }
        if let Some(run) = effects.run {
            let commands = &mut self.record.commands;
            commands.retain(|earlier| earlier.note.text != run.note.text);
            self.has_checked |= run.checks;
            if run.failed || run.checks {
                commands.push(Run { note: noted(source, run.note.text.clone()), ..run });
                keep_last(commands, MAX_COMMANDS);
            }
        }
        if let Some(todo) = effects.todo {
            self.record.todo =
                todo.iter().take(MAX_NOTES).map(|text| brief(source, text)).collect();
        }
    }

    fn finish(mut self) -> Record {
        self.end_report();
        self.files.sort_by(|_, a, _, b| a.0.cmp(&b.0));
        self.record.files = self.files.into_values().map(|(_, file)| file).collect();
        keep_last(&mut self.record.files, MAX_FILES);
        self.record.said = self.said.into_values().collect();
        self.record.said.sort_by_key(|sentence| sentence.place);
        self.record
    }
}

fn noted(source: &Note, text: impl Into<String>) -> Note {
    Note { text: text.into(), ..source.clone() }
}

fn brief(source: &Note, text: &str) -> Note {
    noted(source, excerpt(text, NOTE_BYTES))
}

fn push(notes: &mut Vec<Note>, note: Note, most: usize) {
    if !note.text.is_empty() {
        notes.retain(|earlier| earlier.text != note.text);
        notes.push(note);
        keep_last(notes, most);
    }
}

fn keep_last<T>(list: &mut Vec<T>, most: usize) {
    list.drain(..list.len().saturating_sub(most));
}

#[cfg(test)]
mod tests;
