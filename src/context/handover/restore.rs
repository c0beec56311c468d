//! The items that a restored thread starts with, and how a later handover reads them back.

use std::sync::Arc;

use super::markdown;
use crate::{
    context::notes::is_rule,
    model::{
        ChangedFile, Custom, ItemBody, ItemId, Json, Note, Record, Run, Sentence, Step, UserMessage,
    },
    protocol::{Handover, HandoverNote, ValidationStatus},
};

/// The `kind` of the custom item that holds the handover as data.
const KIND: &str = "threadle/handover";

/// The handover as the first user message, which no compaction drops, and then as data.
pub(crate) fn restored_items(handover: &Handover) -> [ItemBody; 2] {
    let data = Custom { kind: KIND.to_owned(), data: Json::of(handover), in_context: None };
    [UserMessage::from_text(markdown(handover)).into(), data.into()]
}

/// Whether this is the second of the [`restored_items`], which repeats the first.
pub(crate) fn is_restored_data(body: &ItemBody) -> bool {
    matches!(body, ItemBody::Custom(custom) if custom.kind == KIND)
}

/// The handover that a path was restored from, the message that holds it, and the steps after.
pub(super) fn origin(steps: &[Arc<Step>]) -> Option<(Handover, &ItemId, &[Arc<Step>])> {
    let [message, data, rest @ ..] = steps else { return None };
    let ItemBody::Custom(custom) = data.parts.first()?.item().body() else { return None };
    let handover = Some(custom).filter(|custom| custom.kind == KIND)?.data.parse().ok()?;
    Some((handover, message.parts.first()?.item().id(), rest))
}

/// What a handover says, as notes on the `message` that holds it.
pub(super) fn record(handover: &Handover, message: &ItemId) -> Record {
    let note = |text: &str| Note { text: text.to_owned(), item: Some(message.clone()), turn: None };
    let notes = |notes: &[HandoverNote]| notes.iter().map(|line| note(&line.text)).collect();
    let said = (0..).zip(handover.constraints.iter().chain(&handover.last_request));
    let runs = handover.validation.iter().filter_map(|check| {
        Some(Run {
            note: note(check.command.as_ref()?),
            exit: check.exit_code,
            failed: check.status == ValidationStatus::Failed,
            checks: true,
            doubtful: check.status == ValidationStatus::Unverified,
            outcome: check.claim.clone(),
            stale: check.stale,
        })
    });
    let claims = handover.validation.iter().filter(|check| check.command.is_none());
    let files = handover.files.iter();
    Record {
        // They were chosen once already, and none follows another.
        said: said
            .map(|(at, line)| Sentence {
                note: note(&line.text),
                place: (0, 2 * at),
                weight: 200,
                rule: is_rule(&line.text),
                times: 1,
            })
            .collect(),
        decisions: handover.decisions.iter().map(|decision| note(&decision.text)).collect(),
        progress: notes(&handover.progress),
        claims: claims.map(|check| note(&check.claim)).collect(),
        files: files
            .map(|file| ChangedFile { note: note(&file.path), deleted: file.deleted })
            .collect(),
        commands: runs.collect(),
        unsettled: notes(&handover.open_questions),
        todo: notes(&handover.next_steps),
        summaries: notes(&handover.summaries),
        ..Record::default()
    }
}
