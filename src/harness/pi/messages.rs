//! The `message` entries: what the user, the model, its tools and Pi itself say.

use super::{Session, context::Effect, listing, records::Message};
use crate::{
    harness::{
        reading::{Block, Content, opaque, parse, tool_output},
        record::{Link, Outcome},
    },
    model::{Custom, Format, ItemBody, ItemId, Json, Reasoning, TurnStatus, UserInput},
};

impl Session<'_> {
    pub(super) fn message(&mut self, link: &Link, message: Message) -> Effect {
        let id = Some(link.id.as_str());
        let content = || -> Content {
            let json = message.content.as_ref();
            json.and_then(|json| self.source.part(link.line, json)).unwrap_or_default()
        };
        match message.role.as_str() {
            "system" => self.system(content().text(), message),
            "user" => self.user(id, content()),
            "assistant" => self.assistant(id, content().0, message),
            "toolResult" => return self.result(message),
            "bashExecution" => self.users_command(id, message),
            "custom" | "hookMessage" => {
                self.recorder.item(id, custom(message.custom_type, message.content, Some(true)));
            }
            role => self.source.skip(role, &[]),
        }
        self.added()
    }

    /// Each system message adds to the prompt, or changes some of its sections.
    fn system(&mut self, text: String, message: Message) {
        self.system_texts.push(text);
        self.system_sections.extend(message.sections.0.into_iter().flatten());
        self.system_sections.retain(|_, text| text.is_some());
        let parts = self.system_texts.iter().chain(self.system_sections.values().flatten());
        let parts: Vec<_> = parts.map(String::as_str).filter(|part| !part.is_empty()).collect();
        self.recorder.settings.base_instructions = (!parts.is_empty()).then(|| parts.join("\n\n"));
    }

    fn user(&mut self, id: Option<&str>, content: Content) {
        let (mut typed, mut injected) = (Vec::new(), Vec::new());
        for part in content.into_input() {
            match part.as_text() {
                Some(text) => typed.extend(as_typed(text, &mut injected)),
                None => typed.push(part),
            }
        }
        self.recorder.prompt(id, typed);
        injected.iter().for_each(|text| self.recorder.inject("user", text));
    }

    fn assistant(&mut self, id: Option<&str>, blocks: Vec<Block>, message: Message) {
        self.recorder.use_model(message.model, message.provider);
        let api = message.api.unwrap_or_default();
        for block in blocks {
            let recorder = &mut self.recorder;
            match block.r#type.as_str() {
                "thinking" => recorder.think(id, reasoning(block, &api, recorder.model())),
                _ => recorder.block(id, block),
            }
            self.note_item();
        }
        let recorder = &mut self.recorder;
        recorder.count_usage(None, message.usage.0.map(Into::into).unwrap_or_default());
        match message.stop_reason.as_deref() {
            Some("aborted") => recorder.conclude(TurnStatus::Interrupted, None),
            Some("error") => recorder.conclude(TurnStatus::Failed, message.error_message),
            _ => {}
        }
    }

    fn result(&mut self, message: Message) -> Effect {
        let (id, is_error) =
            (message.tool_call_id.unwrap_or_default(), message.is_error == Some(true));
        let mut outcome = Outcome::new(tool_output(message.content.as_ref()), is_error);
        if is_error && matches!(self.recorder.call_body(&id), Some(ItemBody::CommandExecution(_))) {
            let text = outcome.text();
            let code =
                text.lines().last().and_then(|it| it.strip_prefix("Command exited with code "));
            outcome.exit_code = code.and_then(|code| code.parse().ok());
        }
        let edit = message.details.0;
        if let Some(patch) = edit.and_then(|it| it.patch.or_else(|| listing::hunks(&it.diff?))) {
            self.recorder.place_edit(&id, &patch);
        }
        self.recorder.answer(&id, outcome);
        Effect::Answers(ItemId::adopt(&id))
    }

    fn users_command(&mut self, id: Option<&str>, message: Message) {
        if message.exclude_from_context == Some(true) {
            let data = serde_json::json!({"command": message.command, "output": message.output});
            self.recorder.item(id, custom(Some(message.role), Some(Json::of(&data)), None));
        } else {
            let command = Json::of(&serde_json::json!({"command": message.command}));
            let output = message.output.unwrap_or_default();
            let outcome = Outcome::of_text(output, message.cancelled == Some(true));
            self.recorder.called(id, "bash", Some(command), outcome.exited(message.exit_code));
        }
    }
}

/// What was typed, before Pi put the text of each `@file` and `/skill:name` in its place.
fn as_typed(mut text: &str, injected: &mut Vec<String>) -> Vec<UserInput> {
    let (mut files, mut command) = (Vec::new(), None);
    while let Some((tag, name, length)) = ["file", "skill"].into_iter().find_map(|tag| {
        let (name, _) = text.strip_prefix(&format!("<{tag} name=\""))?.split_once('"')?;
        let close = format!("</{tag}>");
        Some((tag, name, text.find(&close)? + close.len()))
    }) {
        match tag {
            "file" => files.push(UserInput::Mention { name: name.into(), path: name.into() }),
            _ => command = Some(name),
        }
        injected.push(text[..length].to_owned());
        text = text[length..].trim_start();
    }
    let text = match command {
        Some(name) => UserInput::text(format!("/skill:{name} {text}").trim_end()),
        None => UserInput::text(text),
    };
    [text].into_iter().chain(files).collect()
}

pub(super) fn custom(kind: Option<String>, data: Option<Json>, in_context: Option<bool>) -> Custom {
    Custom { kind: kind.unwrap_or_default(), data: data.unwrap_or_default(), in_context }
}

/// A thinking block, whose signature means something else to each API.
fn reasoning(mut block: Block, api: &str, model: Option<&str>) -> Reasoning {
    if api.starts_with("anthropic") {
        return block.into_reasoning(model);
    }
    let item = block.signature.take().filter(|_| api.ends_with("responses"));
    let item = item
        .and_then(|item| parse::<Json>(&item).ok())
        .filter(|item| item.as_str().starts_with('{'));
    Reasoning {
        opaque: item.map(|item| opaque(Format::OpenaiResponses, model, item)),
        ..block.into_reasoning(model)
    }
}
