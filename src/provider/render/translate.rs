//! One stored message by itself, for paging through a history. Nothing is moved, added or mended.

use super::{
    Answer, Audience, CallKind, Rendered, Replay, Writer,
    anthropic::Anthropic,
    chat::Chat,
    ids::CallIds,
    media,
    neutral::{self, Piece},
    outcomes::Outcome,
    responses::Responses,
};
use crate::model::{Format, Json, Part, Step};

/// The step as it was recorded, if that was in `format`, and otherwise converted less its reasoning.
pub(crate) fn translate(format: Format, step: &Step) -> Vec<Json> {
    match (format, &step.original) {
        (_, Some(message)) if message.format == format => vec![message.json.clone()],
        (Format::Items, _) => step.parts.iter().map(|part| part.item().json().clone()).collect(),
        (Format::OpenaiResponses, _) => convert(step, Responses::new(Replay::Nothing)),
        (Format::OpenaiChat, _) => convert(step, Chat::default()),
        (Format::Anthropic, _) => convert(step, Anthropic::new(true)),
    }
}

fn convert<'a>(step: &'a Step, mut writer: impl Writer<'a>) -> Vec<Json> {
    let (mut answers, mut said) = (Vec::new(), Vec::new());
    for (index, part) in step.parts.iter().enumerate() {
        let item = part.item();
        match neutral::piece(item) {
            Piece::User(content) => said.extend(media::with_files(content, step, index, true)),
            Piece::System { role, text } => writer.system(role, text),
            Piece::Summary { text, .. } => said.extend(text.map(neutral::text)),
            Piece::Text(text, phase) => writer.text(text, phase),
            Piece::Call(call) => {
                let id = CallIds::default().converted(item.id().as_str());
                if matches!(part, Part::Begin(_)) {
                    writer.call(&id, call);
                }
                let outcome = Outcome { item, step, part: index };
                let answer = Answer {
                    id,
                    kind: CallKind::Function,
                    outcome,
                    audience: Audience::new(None, Replay::Nothing),
                };
                answers.extend((!item.is_in_progress()).then_some(answer));
            }
            Piece::Reasoning(_) | Piece::Nothing => {}
        }
    }
    writer.end_reply();
    if !answers.is_empty() {
        writer.results(answers, None);
    }
    if !said.is_empty() {
        writer.user(said);
    }
    let mut rendered = Rendered::default();
    writer.finish(&mut rendered);
    rendered.items
}
