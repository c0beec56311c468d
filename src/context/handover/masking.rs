//! Keeps likely secrets out of a handover.

use std::{borrow::Cow, sync::Arc};

use crate::{
    context::{mask, secrets},
    model::{AgentMessage, ItemBody, Step, ThreadItem, UserMessage},
    protocol::{Extended, Handover},
};

/// Masks messages while they are whole: a key that is cut into sentences no longer looks like one.
pub(super) fn without_secrets(step: &Arc<Step>) -> Arc<Step> {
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
    // The provider's own message would still hold them.
    let without_original = |masked: Arc<Step>| Arc::new(masked.with_parts(masked.parts.clone()));
    mask::altered(step, masked).map_or_else(|| Arc::clone(step), without_original)
}

fn changed(text: &str) -> Option<String> {
    match secrets::mask(text) {
        Cow::Owned(masked) if masked != text => Some(masked),
        _ => None,
    }
}

/// The handover with the secrets in all its texts masked.
pub(super) fn masked(mut handover: Extended<Handover>) -> Extended<Handover> {
    let Extended { base: all, ext } = &mut handover;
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
        &mut ext.rules,
        &mut ext.requests,
        &mut ext.under_way,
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
