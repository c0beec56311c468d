//! Takes notes on steps: what the user said, what the agent concluded, and what its tools did.

mod calls;
mod checks;
mod cues;
mod pasted;
mod plan;
pub(super) mod rank;
mod replies;
mod revisions;
pub(super) mod sentences;
mod shell;
mod symbols;
mod user;
mod wording;
mod work;

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use self::symbols::Use;
pub(super) use self::{calls::changes, cues::rejected_option, replies::replies, wording::is_rule};
use super::{paths::Folder, text::excerpt};
use crate::model::{
    ChangedFile, CompactionStrategy, Decision, ItemBody, ItemId, MessagePhase, Note, Part, Record,
    Sentence, Step, ThreadItem, Window,
};

/// The length of a note on the agent's words.
const NOTE_BYTES: usize = 240;
const SUMMARY_BYTES: usize = 12_000;
const MAX_NOTES: usize = 16;
const MAX_SUMMARIES: usize = 3;
const MAX_FILES: usize = 4000;

type Keyed<T> = IndexMap<String, T, FxBuildHasher>;

/// Adds to a [`Record`].
struct Notebook<'a> {
    record: Record,
    folder: Folder<'a>,
    said: Keyed<Sentence>,
    /// By their resolved paths, with the number of the edit that last touched each.
    files: Keyed<(usize, ChangedFile)>,
    edits: usize,
    uses: Vec<Use<'a>>,
    /// Whether a file has changed since the agent's last report.
    has_edited: bool,
    /// How many of the decisions are older than the user's last message.
    settled_decisions: usize,
    /// Item ids that more than one turn uses.
    ambiguous: FxHashSet<&'a ItemId>,
    /// The agent's latest message, which is its report if nothing follows in the turn.
    report: Option<(Note, &'a str)>,
    /// The last call whose result held words of the user's.
    replied: Option<&'a ItemId>,
}

/// `record` with notes on those of `steps` that it lacks. `around` is all the steps that are known,
/// these included.
pub(super) fn take<'a>(
    record: Record,
    steps: impl IntoIterator<Item = &'a Arc<Step>>,
    around: &'a [Arc<Step>],
    folder: Folder<'a>,
) -> Record {
    let mut notebook = Notebook::new(record, around, folder).read_all(steps);
    symbols::add(&mut notebook.record, &notebook.uses);
    notebook.finish()
}

/// The notes on one step, without its symbols.
pub(super) fn of_step(step: &Arc<Step>, folder: Folder) -> Record {
    Notebook::new(Record::default(), &[], folder).read_all([step]).finish()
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
    fn new(mut record: Record, around: &'a [Arc<Step>], folder: Folder<'a>) -> Self {
        let said = record.said.drain(..).map(|said| (said.note.text.clone(), said)).collect();
        let files =
            record.files.drain(..).map(|it| (folder.resolve(&it.note.text), (0, it))).collect();
        let mut uses = FxHashMap::<_, u32>::default();
        for part in around.iter().flat_map(|step| &step.parts) {
            *uses.entry(part.item().id()).or_default() += u32::from(matches!(part, Part::Begin(_)));
        }
        let ambiguous = uses.into_iter().filter(|(_, uses)| *uses > 1).map(|(id, _)| id).collect();
        Self {
            settled_decisions: record.decisions.len().saturating_sub(1),
            record,
            folder,
            said,
            files,
            edits: 0,
            uses: Vec::new(),
            has_edited: false,
            ambiguous,
            report: None,
            replied: None,
        }
    }

    fn read_all(mut self, steps: impl IntoIterator<Item = &'a Arc<Step>>) -> Self {
        let (mut turn, first) = (None, self.record.next);
        for step in steps.into_iter().filter(|step| step.depth >= first) {
            if turn.replace(&step.turn_id) != Some(&step.turn_id) {
                self.end_report();
            }
            step.parts.iter().for_each(|part| self.read(step, part.item()));
            self.record.next = step.depth + 1;
        }
        self
    }

    fn read(&mut self, step: &Step, item: &'a ThreadItem) {
        let source = Note {
            text: String::new(),
            item: step.turn_id.as_ref().map(|_| item.id().clone()),
            turn: step.turn_id.clone().filter(|_| self.ambiguous.contains(item.id())),
        };
        let mut files = Vec::new();
        match item.body() {
            ItemBody::UserMessage(message) => {
                let call = item.in_reply_to();
                // The call's result said the same, and has been read.
                if call.as_ref().is_none_or(|call| self.replied != Some(&call.id)) {
                    let question = call.and_then(|call| Some(brief(&source, &call.question?)));
                    self.read_user(step.depth, &source, &message.text(), question);
                }
            }
            ItemBody::AgentMessage(message) => {
                self.read_agent(&source, message.phase, &message.text)
            }
            ItemBody::BranchSummary(branch) => {
                let summary = format!("On a branch that was left: {}", branch.summary);
                return quote(&mut self.record, item.id(), &summary);
            }
            ItemBody::Reasoning(_) | ItemBody::HookPrompt(_) | ItemBody::Custom(_) => return,
            _ => {
                files = self.read_call(&source, item);
                for reply in replies(item) {
                    let question = reply.question.map(|question| brief(&source, &question));
                    self.read_user(step.depth, &source, &reply.text, question);
                    self.replied = Some(item.id());
                }
            }
        }
        if !item.is_in_progress() {
            self.uses.push(Use { item, source, files });
        }
    }

    fn read_agent(&mut self, source: &Note, phase: Option<MessagePhase>, text: &'a str) {
        let decisions = &mut self.record.decisions;
        for note in cues::decisions(text).map(|sentence| brief(source, sentence)) {
            decisions.retain(|earlier| earlier.note.text != note.text);
            decisions.push(Decision { note, asked: None });
            keep_last(decisions, MAX_NOTES);
        }
        // A message that ends in a colon announces a call, and reports nothing.
        if phase != Some(MessagePhase::Commentary) && !text.trim_end().ends_with(':') {
            self.report = Some((source.clone(), text));
        }
    }

    /// Notes the agent's last word before the user's next.
    fn end_report(&mut self) {
        let Some((source, text)) = self.report.take() else { return };
        let record = &mut self.record;
        // Where files are being changed, a turn that changes none is talk and not progress.
        if std::mem::take(&mut self.has_edited) || self.files.is_empty() {
            push(&mut record.progress, source.with(sentences::lead(text, NOTE_BYTES)), MAX_NOTES);
        }
        let last_check = record.commands.iter().rfind(|run| run.checks);
        if !last_check.is_some_and(|run| !run.failed && !run.doubtful && !run.stale) {
            cues::claims(text)
                .for_each(|it| push(&mut record.claims, brief(&source, it), MAX_NOTES));
        }
        record.unsettled = cues::unsettled(text).map(|it| brief(&source, it)).collect();
        record.asked = sentences::closing_questions(text).map(|it| brief(&source, it)).collect();
        record.offer = Some(source.with(sentences::closing(text, NOTE_BYTES)))
            .filter(|it| !it.text.is_empty());
        let options = sentences::options(text).take(MAX_NOTES);
        record.options = options.map(|it| brief(&source, it)).collect();
    }

    fn finish(mut self) -> Record {
        self.end_report();
        self.files.sort_by(|_, a, _, b| a.0.cmp(&b.0));
        self.record.files = self.files.into_values().map(|(_, file)| file).collect();
        keep_last(&mut self.record.files, MAX_FILES);
        self.record.said = self.said.into_values().collect();
        self.record.said.sort_by_key(|sentence| sentence.place);
        Record { version: Record::VERSION, ..self.record }
    }
}

fn brief(source: &Note, text: &str) -> Note {
    source.with(excerpt(text, NOTE_BYTES))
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
