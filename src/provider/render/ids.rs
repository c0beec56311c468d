//! Call ids and tool names that the APIs accept.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The length that every API allows in a call's id.
const PORTABLE_ID_BYTES: usize = 40;
const TOOL_NAME_BYTES: usize = 64;

/// What one API asks of the id of a call that was recorded in its own format.
#[derive(Clone, Copy)]
pub(super) struct IdRules {
    pub max_bytes: usize,
    /// Whether it must be [plain](is_plain).
    pub plain: bool,
}

impl IdRules {
    /// The rules for `id` where its reasoning is wanted: LiteLLM keeps Gemini's signature in it.
    pub fn keeping_signature(self, id: &str) -> Self {
        if id.contains("__thought__") { Self { max_bytes: usize::MAX, plain: false } } else { self }
    }
}

/// Hands out the ids of one request. An id depends only on the calls before it, so it stays the
/// same as the context grows.
#[derive(Default)]
pub(super) struct CallIds {
    used: IndexSet<String, FxBuildHasher>,
}

impl CallIds {
    /// The id for a recorded call. No API is sent one twice, since some servers of each refuse that.
    pub fn recorded(&mut self, id: &str, rules: IdRules) -> String {
        let fits = (1..=rules.max_bytes).contains(&id.len()) && (!rules.plain || is_plain(id));
        if fits && self.used.insert(id.to_owned()) { id.to_owned() } else { self.derive(id) }
    }

    /// The id for a call that comes from another format.
    pub fn converted(&mut self, id: &str) -> String {
        self.recorded(id, IdRules { max_bytes: PORTABLE_ID_BYTES, plain: true })
    }

    pub fn len(&self) -> usize {
        self.used.len()
    }

    /// Forgets all but the first `count` ids.
    pub fn truncate(&mut self, count: usize) {
        self.used.truncate(count);
    }

    fn derive(&mut self, id: &str) -> String {
        // The count of ids so far tells repeats apart without a search.
        let mut hasher = blake3::Hasher::new();
        hasher.update(id.as_bytes());
        loop {
            let derived = format!("call_{}", &hasher.finalize().to_hex()[..24]);
            if self.used.insert(derived.clone()) {
                return derived;
            }
            hasher.update(&(self.used.len() as u64).to_le_bytes());
        }
    }
}

/// Whether `text` matches `[A-Za-z0-9_-]*`.
pub(super) fn is_plain(text: &str) -> bool {
    text.chars().all(is_plain_char)
}

fn is_plain_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// The one name that a model knows a tool by. Only the Responses API has namespaces.
pub(crate) fn tool_name(namespace: Option<&str>, tool: &str) -> String {
    let full = namespace.map_or_else(|| tool.to_owned(), |space| format!("{space}__{tool}"));
    let mut name: String = full.chars().map(|c| if is_plain_char(c) { c } else { '_' }).collect();
    if name.is_empty() || name.len() > TOOL_NAME_BYTES {
        name.truncate(TOOL_NAME_BYTES - 8);
        name.push_str(&blake3::hash(full.as_bytes()).to_hex()[..8]);
    }
    name
}
