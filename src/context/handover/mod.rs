//! Writes up a thread for another agent, from its original entries.

mod markdown;
mod masking;
mod restore;

use std::sync::Arc;

pub(super) use self::restore::restored_record;
pub(crate) use self::restore::{is_restored_data, restored_items};
use self::{
    markdown::markdown,
    masking::{masked, without_secrets},
};
use super::{
    Transcript,
    checkpoint::{Checkpoint, Selection, decision_text, working_set::WorkingFile},
    count, item_text, notes,
    paths::Folder,
    text::within,
    view::Pins,
};
use crate::{
    model::{
        Decision, ItemBody, Json, Note, Part, Record, Run, Step, Thread, ThreadItem, Window,
        request_in,
    },
    protocol::{
        Extended, Extensible, HANDOVER_VERSION, Handover, HandoverContent, HandoverDecision,
        HandoverFile, HandoverFormat, HandoverNote, HandoverValidation, HandoverWorkingFile,
        ThreadHandoverResponse, ValidationStatus,
    },
};

const RESUME_PROMPT: &str = "You are taking over this work. First restate the task, its constraints \
    and your next step in your own words. Then check the files and any unverified claims before you \
    rely on them. Where two statements conflict, the later one holds.";
const MEMORY_CANDIDATES: usize = 8;
const UNVERIFIED_CLAIMS: usize = 2;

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
        let mut record =
            notes::take(seed.unwrap_or_default(), &steps, &steps, Folder(&window.settings.cwd));
        notes::quote_provided(&mut record, window);

        let items = || steps.iter().flat_map(|step| &step.parts).map(Part::item);
        let is_user = |item: &&ThreadItem| {
            matches!(item.body(), ItemBody::UserMessage(_))
                && item.in_reply_to().is_none()
                && request_in(&item_text(item)).is_some()
        };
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
                .map(|(handover, ..)| handover.base.objective)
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
        let transcript =
            Transcript::new(self.steps.iter().flat_map(|step| &step.parts), window, tokens);
        transcript.after(|tokens| self.checkpoint().appendix(tokens))
    }

    /// Adds a model's summary.
    pub fn add_summary(&mut self, text: String) {
        self.whole.summaries.push(HandoverNote { text, item_id: None });
    }

    fn checkpoint(&self) -> Checkpoint<'_> {
        Checkpoint::new(&self.record, Folder(self.whole.cwd.as_deref().unwrap_or_default()))
    }

    /// The fullest handover that takes at most `tokens` in `format`.
    pub fn write(
        &self,
        format: HandoverFormat,
        tokens: u64,
    ) -> Result<Extended<ThreadHandoverResponse>, TooSmall> {
        let (mut checkpoint, mut budget) = (self.checkpoint(), tokens);
        loop {
            let whole = masked(self.compose(&mut checkpoint, budget));
            let text = match format {
                HandoverFormat::Markdown => markdown(&whole),
                HandoverFormat::Json => Json::of(&whole).to_string(),
            };
            match (count(&text), format) {
                (size, _) if size > tokens && budget == 0 => return Err(TooSmall(size)),
                (size, _) if size > tokens => {
                    budget = (budget as f64 * tokens as f64 / size as f64 * 0.99) as u64;
                }
                (_, HandoverFormat::Markdown) => {
                    return Ok(ThreadHandoverResponse {
                        handover: HandoverContent::Markdown(text),
                    }
                    .into());
                }
                (_, HandoverFormat::Json) => {
                    let handover = HandoverContent::Json(whole.base.into());
                    return Ok(ThreadHandoverResponse { handover }
                        .extended(|ext| ext.handover = Some(whole.ext)));
                }
            }
        }
    }

    /// A handover whose content takes about `tokens`.
    fn compose(&self, checkpoint: &mut Checkpoint, tokens: u64) -> Extended<Handover> {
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
        shorten(&mut handover.objective, tokens / 8);
        let settings = handover.goal.iter_mut().chain(&mut handover.instructions);
        settings.for_each(|text| shorten(text, tokens / 10));
        let ends = handover.last_request.iter_mut().chain(&mut handover.last_reply);
        ends.for_each(|note| shorten(&mut note.text, tokens / 14));
        handover.summaries.iter_mut().for_each(|note| shorten(&mut note.text, tokens / 2));
        let each = tokens / 4 / self.pinned.len().max(1) as u64;
        handover.constraints.iter_mut().for_each(|note| shorten(&mut note.text, each));

        let shown = handover.constraints.iter().chain(&handover.last_request).map(|it| &it.text);
        let shown: Vec<_> = shown.chain([&handover.objective]).collect();
        // A rule is listed as one, wherever else it shows.
        checkpoint
            .omit(|said| !said.rule && shown.iter().any(|text| text.contains(&said.note.text)));
        // These two lists are extras, and get a line for each few hundred tokens.
        let extras = (left / 200) as usize;
        handover.memory_candidates =
            lines(&checkpoint.lasting_rules(extras.min(MEMORY_CANDIDATES)));
        let claims = &self.record.claims;
        let claims = &claims[claims.len().saturating_sub(extras.min(UNVERIFIED_CLAIMS))..];
        filled(handover, checkpoint.select(left), claims)
    }
}

fn filled(mut handover: Handover, mut chosen: Selection, claims: &[Note]) -> Extended<Handover> {
    let pinned = handover.constraints.len();
    if let Some(reply) = handover.last_reply.as_ref().filter(|_| chosen.progress.len() > 1) {
        chosen.progress.pop_if(|note| note.item == reply.item_id);
    }
    handover.summaries.extend(lines(&chosen.summaries));
    handover.constraints.extend(lines(&chosen.statements));
    handover.progress = lines(&chosen.progress);
    handover.next_steps = lines(&chosen.todo);
    handover.open_questions = lines(&chosen.questions);
    handover.decisions = chosen.decisions.iter().map(decision).collect();
    handover.files = (chosen.changed.iter())
        .map(|file| HandoverFile {
            path: file.note.text.clone(),
            deleted: file.deleted,
            item_id: file.note.item.clone(),
        })
        .collect();
    let claims = claims.iter().map(|note| HandoverValidation {
        claim: note.text.clone(),
        item_id: note.item.clone(),
        ..HandoverValidation::default()
    });
    handover.validation = chosen.runs.into_iter().map(validation).chain(claims).collect();
    // `files` has said all that there is to say of the others.
    chosen.working_set.retain(|file| !file.changed || !file.symbols.is_empty());
    handover.extended(|ext| {
        ext.pinned = pinned;
        ext.rules = lines(&chosen.rules);
        ext.requests = lines(&chosen.requests);
        ext.under_way = lines(&chosen.under_way);
        ext.working_set = chosen.working_set.into_iter().map(working_file).collect();
    })
}

fn working_file(WorkingFile { note, changed, symbols, .. }: WorkingFile) -> HandoverWorkingFile {
    let path = Some(note.text).filter(|path| !path.is_empty());
    HandoverWorkingFile { path, changed, symbols, item_id: note.item }
}

fn validation(run: Run) -> HandoverValidation {
    HandoverValidation {
        claim: if run.running { "no result is recorded".to_owned() } else { run.outcome },
        command: Some(run.note.text),
        exit_code: run.exit,
        status: match (run.failed, run.doubtful) {
            (true, _) => ValidationStatus::Failed,
            (false, true) => ValidationStatus::Unverified,
            (false, false) => ValidationStatus::Passed,
        },
        stale: run.stale,
        item_id: run.note.item,
    }
}

fn lines(notes: &[Note]) -> Vec<HandoverNote> {
    let line = |note: &Note| HandoverNote { text: note.text.clone(), item_id: note.item.clone() };
    notes.iter().map(line).collect()
}

fn whole_note(item: &ThreadItem) -> HandoverNote {
    HandoverNote { text: item_text(item), item_id: Some(item.id().clone()) }
}

fn decision(decision: &Decision) -> HandoverDecision {
    let rejected = notes::rejected_option(&decision.note.text).filter(|_| decision.asked.is_none());
    HandoverDecision {
        text: decision_text(decision),
        rejected: rejected.map(str::to_owned).into_iter().collect(),
        item_id: decision.note.item.clone(),
    }
}
