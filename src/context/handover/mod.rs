//! Writes up a thread for another agent, from its original entries.

mod markdown;
mod restore;
mod secrets;

use std::{borrow::Cow, sync::Arc};

use rustc_hash::FxHashSet;

use self::markdown::markdown;
pub(crate) use self::restore::{is_restored_data, restored_items};
use super::{
    Transcript,
    checkpoint::Checkpoint,
    count, item_text,
    notes::{self, rank},
    text::within,
    view::Pins,
};
use crate::{
    model::{
        AgentMessage, ItemBody, Json, Note, Part, Record, Step, Thread, ThreadItem, UserMessage,
        Window,
    },
    protocol::{
        HANDOVER_VERSION, Handover, HandoverContent, HandoverDecision, HandoverFile,
        HandoverFormat, HandoverNote, HandoverValidation, ValidationStatus,
    },
};

const RESUME_PROMPT: &str = "You are taking over this work. First restate the task, its constraints \
    and your next step in your own words. Then check the files and any unverified claims before you \
    rely on them. Where two statements conflict, the later one holds.";
const MEMORY_CANDIDATES: usize = 8;

/// A handover whose fixed parts alone pass the limit.
#[derive(Debug, thiserror::Error)]
#[error("even the shortest handover of this thread takes {0} tokens")]
pub(crate) struct TooSmall(u64);

/// All that a handover could say.
pub(crate) struct Dossier {
    /// The parts that are not chosen from the record, at their full length.
    whole: Handover,
    pinned: Vec<HandoverNote>,
    record: Record,
    steps: Vec<Arc<Step>>,
}

impl Dossier {
    /// `history` is all the steps of the thread's path.
    pub fn new(thread: &Thread, window: &Window, history: &[Arc<Step>]) -> Self {
        let origin = restore::origin(history);
        let steps = origin.as_ref().map_or(history, |(.., rest)| rest);
        let steps: Vec<_> = steps.iter().map(without_secrets).collect();
        let seed = origin.as_ref().map(|(handover, message, _)| restore::record(handover, message));
        let mut record = notes::take(seed.unwrap_or_default(), &steps, &steps);
        notes::quote_provided(&mut record, window);

        let items = || steps.iter().flat_map(|step| &step.parts).map(Part::item);
        let is_user = |item: &&ThreadItem| matches!(item.body(), ItemBody::UserMessage(_));
        let first = items().find(is_user).filter(|_| origin.is_none());
        let last = items().rfind(is_user).filter(|last| Some(*last) != first);
        let mut since = items().rev().take_while(|item| !is_user(item));
        let reply = since.find(|item| matches!(item.body(), ItemBody::AgentMessage(_)));
        let whole = Handover {
            version: HANDOVER_VERSION,
            thread_id: Some(thread.id),
            name: thread.name.clone(),
            cwd: Some(window.settings.cwd.clone()).filter(|cwd| !cwd.is_empty()),
            goal: window.goal.as_ref().map(|goal| goal.objective.clone()),
            objective: origin
                .map(|(handover, ..)| handover.objective)
                .or(first.map(item_text))
                .unwrap_or_default(),
            instructions: window.settings.developer_instructions.clone(),
            last_request: last.map(whole_note),
            last_reply: reply.map(whole_note),
            resume_prompt: RESUME_PROMPT.to_owned(),
            ..Handover::default()
        };
        let pins = Pins::of(window);
        let pinned =
            steps.iter().flat_map(|step| step.parts.iter().filter(|part| pins.has(step, part)));
        let pinned =
            pinned.map(Part::item).filter(|item| !item.is_in_progress()).map(whole_note).collect();
        Self { whole, pinned, record, steps }
    }

    /// The thread, for a model to summarise in `tokens`.
    pub fn transcript(&self, window: Option<u64>, tokens: u64) -> Transcript {
        Transcript::new(self.steps.iter().flat_map(|step| &step.parts), window, tokens)
    }

    /// Adds a model's summary.
    pub fn add_summary(&mut self, text: String) {
        self.whole.summaries.push(HandoverNote { text, item_id: None });
    }

    /// The fullest handover that takes at most `tokens` in `format`.
    pub fn write(&self, format: HandoverFormat, tokens: u64) -> Result<HandoverContent, TooSmall> {
        let mut budget = tokens;
        loop {
            let handover = masked(self.compose(budget));
            let (size, content) = match format {
                HandoverFormat::Markdown => {
                    let text = markdown(&handover);
                    (count(&text), HandoverContent::Markdown(text))
                }
                HandoverFormat::Json => {
                    (count(Json::of(&handover).as_str()), HandoverContent::Json(handover.into()))
                }
            };
            match budget {
                _ if size <= tokens => return Ok(content),
                0 => return Err(TooSmall(size)),
                _ => budget = (budget as f64 * tokens as f64 / size as f64 * 0.97) as u64,
            }
        }
    }

    /// A handover whose content takes about `tokens`.
    fn compose(&self, tokens: u64) -> Handover {
        /// Enough of a message to know what it is about.
        const GIST_TOKENS: u64 = 24;
        let mut handover = Handover { constraints: self.pinned.clone(), ..self.whole.clone() };
        let mut left = tokens;
        let mut shorten = |text: &mut String, most: u64| {
            let start = within(text, most.max(GIST_TOKENS));
            if start.len() < text.len() {
                *text = format!("{start} …");
            }
            left = left.saturating_sub(count(text));
        };
        shorten(&mut handover.objective, tokens / 4);
        let settings = handover.goal.iter_mut().chain(&mut handover.instructions);
        let ends = handover.last_request.iter_mut().chain(&mut handover.last_reply);
        settings.chain(ends.map(|note| &mut note.text)).for_each(|text| shorten(text, tokens / 10));
        handover.summaries.iter_mut().for_each(|note| shorten(&mut note.text, tokens / 2));
        let each = tokens / 4 / self.pinned.len().max(1) as u64;
        handover.constraints.iter_mut().for_each(|note| shorten(&mut note.text, each));
        self.fill(&mut handover, left);
        handover
    }

    /// Adds what is most worth `tokens` of the record, and is not in `handover` already.
    fn fill(&self, handover: &mut Handover, tokens: u64) {
        let mut record = Record { objective: None, ..self.record.clone() };
        let shown =
            handover.constraints.iter().chain(&handover.last_request).map(|note| &note.text);
        let shown: Vec<_> = shown.chain([&handover.objective]).collect();
        record.said.retain(|said| !shown.iter().any(|text| text.contains(&said.note.text)));
        if let Some(reply) = &handover.last_reply {
            record
                .progress
                .pop_if(|note| note.item == reply.item_id && self.record.progress.len() > 1);
        }
        let checkpoint = Checkpoint::new(&record);
        let chosen = checkpoint.select(tokens);
        let notes = |notes: &[&Note]| notes.iter().map(|note| line(note)).collect();

        handover.summaries.extend(chosen.summaries.iter().map(line));
        handover.constraints.extend(checkpoint.said(&chosen).iter().map(line));
        handover.progress = notes(&chosen.progress);
        handover.next_steps = notes(&chosen.todo);
        handover.open_questions = notes(&chosen.questions);
        handover.decisions = chosen.decisions.iter().map(|note| decision(note)).collect();
        handover.files = (chosen.files.iter())
            .map(|file| HandoverFile {
                path: file.note.text.clone(),
                deleted: file.deleted,
                item_id: file.note.item.clone(),
            })
            .collect();
        handover.validation = (chosen.commands.iter())
            .map(|run| HandoverValidation {
                claim: run.outcome.clone(),
                command: Some(run.note.text.clone()),
                exit_code: run.exit.filter(|_| !run.doubtful),
                status: match (run.failed, run.doubtful) {
                    (true, _) => ValidationStatus::Failed,
                    (false, true) => ValidationStatus::Unverified,
                    (false, false) => ValidationStatus::Passed,
                },
                stale: run.stale,
                item_id: run.note.item.clone(),
            })
            .collect();
        // These two lists are extras, and get a line for each few hundred tokens.
        let extras = (tokens / 200) as usize;
        let claims = record.claims[record.claims.len().saturating_sub(extras)..].iter();
        handover.validation.extend(claims.map(|note| HandoverValidation {
            claim: note.text.clone(),
            item_id: note.item.clone(),
            ..HandoverValidation::default()
        }));
        handover.memory_candidates = self.rules(extras.min(MEMORY_CANDIDATES));
    }

    /// The `most` informative of the user's sentences that are worded as rules.
    fn rules(&self, most: usize) -> Vec<HandoverNote> {
        /// A message with more sentences is mostly pasted, and its rules are someone else's.
        const TYPED_SENTENCES: u32 = 16;
        let said = &self.record.said;
        let pasted: FxHashSet<_> = said
            .iter()
            .filter(|said| said.place.1 >= TYPED_SENTENCES)
            .map(|said| said.place.0)
            .collect();
        let is_candidate = |at: &usize| said[*at].rule && !pasted.contains(&said[*at].place.0);
        let ranked = rank::ranked(&self.record).into_iter().map(|(at, _)| at);
        let mut rules: Vec<_> = ranked.filter(is_candidate).take(most).collect();
        rules.sort_unstable();
        rules.into_iter().map(|at| line(&said[at].note)).collect()
    }
}

fn line(note: &Note) -> HandoverNote {
    HandoverNote { text: note.text.clone(), item_id: note.item.clone() }
}

fn whole_note(item: &ThreadItem) -> HandoverNote {
    HandoverNote { text: item_text(item), item_id: Some(item.id().clone()) }
}

fn decision(note: &Note) -> HandoverDecision {
    let rejected = notes::rejected_option(&note.text).map(str::to_owned).into_iter().collect();
    HandoverDecision { text: note.text.clone(), rejected, item_id: note.item.clone() }
}

/// Masks messages while they are whole: a key that is cut into sentences no longer looks like one.
fn without_secrets(step: &Arc<Step>) -> Arc<Step> {
    let masked = |item: &ThreadItem| {
        let body: ItemBody = match item.body() {
            ItemBody::UserMessage(message) => {
                UserMessage::from_text(changed(&message.text())?).into()
            }
            ItemBody::AgentMessage(message) => {
                AgentMessage { text: changed(&message.text)?, phase: message.phase }.into()
            }
            _ => return None,
        };
        Some(body)
    };
    super::mask::altered(step, masked).unwrap_or_else(|| Arc::clone(step))
}

fn changed(text: &str) -> Option<String> {
    match secrets::mask(text) {
        Cow::Owned(masked) if masked != text => Some(masked),
        _ => None,
    }
}

/// The handover with the secrets in all its texts masked.
fn masked(mut handover: Handover) -> Handover {
    let all = &mut handover;
    let decisions =
        all.decisions.iter_mut().flat_map(|it| it.rejected.iter_mut().chain([&mut it.text]));
    let validation =
        all.validation.iter_mut().flat_map(|it| it.command.iter_mut().chain([&mut it.claim]));
    let lists = [
        &mut all.summaries,
        &mut all.constraints,
        &mut all.progress,
        &mut all.next_steps,
        &mut all.open_questions,
        &mut all.memory_candidates,
    ];
    let notes = lists.into_iter().flatten().chain(&mut all.last_request).chain(&mut all.last_reply);
    let texts = [&mut all.name, &mut all.goal, &mut all.instructions]
        .into_iter()
        .flatten()
        .chain([&mut all.objective]);
    for text in texts.chain(decisions).chain(validation).chain(notes.map(|note| &mut note.text)) {
        if let Some(masked) = changed(text) {
            *text = masked;
        }
    }
    handover
}

#[cfg(test)]
mod tests;
