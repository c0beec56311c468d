//! Tool calls. One part holds both a call and its result.

use super::records::{Part, ToolState};
use crate::{
    harness::record::{Outcome, Recorder},
    model::{ItemStatus, ToolOutput},
};

/// What the model sees of an output that was pruned.
const PRUNED: &str = "[Old tool result content cleared]";
const REFUSALS: &[&str] =
    &["The user rejected permission", "The user has specified a rule", "The user dismissed"];
const FEEDBACK: &str = " with the following feedback: ";

/// Records a call, and gives what [`answer`] needs once the message's other calls are recorded.
pub(super) fn call(recorder: &mut Recorder<'_>, part: Part) -> Option<(String, ToolState)> {
    let (state, tool) = (part.state?, part.tool.as_deref().unwrap_or("unknown"));
    Some((recorder.call(part.call_id.as_deref(), tool, state.input.clone()), state))
}

pub(super) fn answer(recorder: &mut Recorder<'_>, id: &str, state: ToolState) {
    let refusal = state.error.as_deref().map(|error| error.trim_start_matches("Error: "));
    let refusal = refusal.filter(|error| REFUSALS.iter().any(|start| error.starts_with(start)));
    let Some(text) = state.output.or(state.error.clone()) else { return };
    let metadata = state.metadata.0.unwrap_or_default();
    let mut outcome = Outcome::of_text(text, state.status == "error").exited(metadata.exit.0);
    if refusal.is_some() {
        outcome.status = ItemStatus::Declined;
    }
    outcome.duration_ms = state.time.end.0.zip(state.time.start.0).map(|(end, start)| end - start);
    let images =
        state.attachments.into_iter().flatten().filter(Part::is_image).filter_map(|file| file.url);
    outcome.content.extend(images.map(|image_url| ToolOutput::InputImage { image_url }));
    recorder.place_edit(id, &metadata.diff.0.unwrap_or_default());
    match state.time.compacted.0 {
        Some(_) => recorder.answer_in_full(id, outcome, PRUNED.to_owned()),
        None => recorder.answer(id, outcome),
    }
    if let Some((_, feedback)) = refusal.and_then(|refusal| refusal.split_once(FEEDBACK)) {
        recorder.respond(id, None, feedback);
    }
    if let (Some(answers), Some(input)) = (metadata.answers.0, state.input) {
        let input: serde_json::Value = input.parse().unwrap_or_default();
        for (index, answer) in answers.iter().enumerate() {
            recorder.respond(
                id,
                input["questions"][index]["question"].as_str(),
                &answer.join(", "),
            );
        }
    }
}
