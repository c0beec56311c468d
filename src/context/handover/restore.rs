//! The items that a restored thread starts with, and how a later handover reads them back.

use std::sync::Arc;

use super::markdown;
use crate::{
    context::{notes::is_rule, paths::Folder},
    model::{
        ChangedFile, Custom, Decision, Heat, ItemBody, ItemId, Json, Note, PlanStep, Record, Run,
        Sentence, Step, Symbol, UserMessage, Visit,
    },
    protocol::{Extended, Handover, HandoverNote, HandoverWorkingFile, ValidationStatus},
};

/// The `kind` of the custom item that holds the handover as data.
const KIND: &str = "threadle/handover";

/// The handover as the first user message, which no compaction drops, and then as data.
pub(crate) fn restored_items(handover: &Extended<Handover>) -> [ItemBody; 2] {
    let data = Custom { kind: KIND.to_owned(), data: Json::of(handover), in_context: None };
    [UserMessage::from_text(markdown(handover)).into(), data.into()]
}

/// Whether this is the second of the [`restored_items`], which repeats the first.
pub(crate) fn is_restored_data(body: &ItemBody) -> bool {
    matches!(body, ItemBody::Custom(custom) if custom.kind == KIND)
}

/// The handover that a path was restored from, the message that holds it, and the steps after.
type Restored<'a> = (Extended<Handover>, &'a ItemId, &'a [Arc<Step>]);

pub(super) fn origin(steps: &[Arc<Step>]) -> Option<Restored<'_>> {
    let [message, data, rest @ ..] = steps else { return None };
    let ItemBody::Custom(custom) = data.parts.first()?.item().body() else { return None };
    let handover = Some(custom).filter(|custom| custom.kind == KIND)?.data.read()?;
    Some((handover, message.parts.first()?.item().id(), rest))
}

/// Notes on the handover that a path was restored from, if it was, and the steps after that.
pub(in crate::context) fn restored_record(steps: &[Arc<Step>]) -> (Record, &[Arc<Step>]) {
    match origin(steps) {
        Some((handover, message, rest)) => (record(&handover, message), rest),
        None => (Record::default(), steps),
    }
}

/// What a handover says, as notes on the `message` that holds it.
pub(super) fn record(whole: &Extended<Handover>, message: &ItemId) -> Record {
    /// As if each name had been written just now.
    const HEAT: Heat = 10_000;
    let Extended { base: handover, ext } = whole;
    let note = |text: &str| Note { text: text.to_owned(), item: Some(message.clone()), turn: None };
    let notes = |notes: &[HandoverNote]| notes.iter().map(|line| note(&line.text)).collect();
    let requests = ext.requests.iter().chain(&handover.last_request).map(|line| (line, true));
    let said = (0..).zip(handover.constraints.iter().map(|line| (line, false)).chain(requests));
    let folder = Folder(handover.cwd.as_deref().unwrap_or_default());
    let path = |file: &HandoverWorkingFile| Some(folder.resolve(file.path.as_ref()?));
    let symbols = ext.working_set.iter().flat_map(|file| {
        let home = path(file).map(|path| (1, path));
        file.symbols.iter().map(move |name| Symbol {
            note: note(name),
            heat: HEAT,
            home: home.clone(),
        })
    });
    let visited = ext.working_set.iter().filter_map(path);
    let runs = handover.validation.iter().filter_map(|check| {
        Some(Run {
            note: note(check.command.as_ref()?),
            exit: check.exit_code,
            failed: check.status == ValidationStatus::Failed,
            checks: true,
            doubtful: check.status == ValidationStatus::Unverified,
            outcome: check.claim.clone(),
            stale: check.stale,
            running: false,
        })
    });
    let claims = handover.validation.iter().filter(|check| check.command.is_none());
    let files = handover.files.iter();
    Record {
        // They were chosen once already, and none follows another.
        said: said
            .map(|(at, (line, request))| Sentence {
                note: note(&line.text),
                place: (0, 2 * at),
                weight: if request { 60 } else { 200 },
                rule: ext.rules.contains(line) || is_rule(&line.text),
                request,
                retracts: false,
                pasted: false,
                times: 1,
            })
            .collect(),
        decisions: handover
            .decisions
            .iter()
            .map(|it| Decision { note: note(&it.text), asked: None })
            .collect(),
        progress: notes(&handover.progress),
        claims: claims.map(|check| note(&check.claim)).collect(),
        files: files
            .map(|file| ChangedFile {
                note: note(&file.path),
                deleted: file.deleted,
                created: false,
            })
            .collect(),
        commands: runs.collect(),
        unsettled: notes(&handover.open_questions),
        todo: (handover.next_steps.iter())
            .map(|it| PlanStep { note: note(&it.text), ..PlanStep::default() })
            .collect(),
        visited: visited.map(|path| Visit { note: note(&path), heat: HEAT }).collect(),
        symbols: symbols.collect(),
        summaries: notes(&handover.summaries),
        ..Record::default()
    }
}
