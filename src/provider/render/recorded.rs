//! Messages that were recorded in the format being written, and what they need to be accepted.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{Audience, CallKind, Object, ids::is_plain, media, read, tool_name, walk::is_result};
use crate::model::{Format, Json, Step};

/// A message that was recorded in the format being written.
pub(super) struct Recorded<'a> {
    pub step: &'a Step,
    pub json: Json,
    pub takes_reasoning: bool,
}

/// Takes the id that a call was recorded with and its kind, and says how to send it.
pub(super) type NameCall<'a> = dyn FnMut(&str, CallKind) -> Named + 'a;

pub(super) struct Named {
    pub id: String,
    /// An object to send in place of arguments that are masked, or that are no JSON object.
    pub arguments: Option<Json>,
}

impl<'a> Recorded<'a> {
    /// The step's message, if it is in `format`. Masked results are written from their items.
    pub fn of(step: &'a Step, format: Format, audience: Audience) -> Option<Self> {
        let message = step.original.as_ref().filter(|message| message.format == format)?;
        if step.is_masked && step.parts.iter().any(is_result) {
            return None;
        }
        let json = without_cache_marks(&message.json);
        Some(Self {
            step,
            json: media::sendable(json, format, step.depth >= audience.media_from),
            takes_reasoning: audience.takes_reasoning(step, message.model.as_deref()),
        })
    }
}

impl Named {
    /// Mends the `arguments` of a call that holds them as a string of JSON.
    pub fn mend_arguments(&self, call: &mut Object) {
        match &self.arguments {
            Some(arguments) => call.correct("arguments", arguments.as_str()),
            None if call.is_blank("arguments") => call.set("arguments", "{}"),
            None => {}
        }
    }
}

/// Mends the `name` of a call. A model may make up one that its API then refuses.
pub(super) fn mend_name(call: &mut Object, max_bytes: usize) {
    let name = call.text("name");
    if !(1..=max_bytes).contains(&name.len()) || !is_plain(&name) {
        call.set("name", &tool_name(None, &name));
    }
}

/// Edits the parts of a message, and the parts of those. A tool's input is not among them, since
/// it may use the same names.
pub(super) fn edit_parts(object: &mut Object, edit: &dyn Fn(&mut Object)) {
    fn descend(object: &mut Object, edit: &dyn Fn(&mut Object), levels: u8) {
        edit(object);
        let Some(levels) = levels.checked_sub(1) else { return };
        for name in ["content", "output", "tool_calls"] {
            let mut parts = object.parts(name);
            parts.iter_mut().for_each(|part| descend(part, edit, levels));
            if parts.iter().any(Object::is_edited) {
                object.set(name, &parts);
            }
        }
    }
    descend(object, edit, 3);
}

/// A recorded message less its cache marks: an API allows few, and callers place their own.
fn without_cache_marks(json: &Json) -> Json {
    static MARK: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"cache_control\""));
    if MARK.find(json.as_str().as_bytes()).is_none() {
        return json.clone();
    }
    let mut message = read(json);
    edit_parts(&mut message, &|part| part.remove("cache_control"));
    message.or_unedited(json)
}
