//! The names and files that the agent has used most, and most lately.
//!
//! Each use adds heat, which halves as items go by. Old items add next to none, so the items are
//! read from the newest back, and only so far.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::calls::Touch;
use crate::{
    context::{Content, paths, secrets},
    model::{Heat, ItemBody, Note, Record, Symbol, ThreadItem, Visit},
};

/// What an item's heat is multiplied by for each item after it: a half, eighty items on.
const COOLING: f32 = 0.9914;
/// The heat of a name that the agent or the user wrote, and of one that a tool showed.
const WRITTEN: f32 = 10_000.0;
const SHOWN: f32 = 1000.0;
/// How much text is read: of one item, and in all.
const ITEM_BYTES: usize = 24_000;
const READ_BYTES: usize = 800_000;
const MAX_SYMBOLS: usize = 500;
const MAX_VISITS: usize = 100;

const EXTENSIONS: &str = "c cc cpp cs css dart ex exs go h hpp html java js json jsx kt lua md mjs \
    php proto py rb rs scala scss sh sql svelte swift tf toml ts tsx vue xml yaml yml zig";
const DECLARING: [&str; 13] = [
    "fn",
    "func",
    "function",
    "def",
    "class",
    "struct",
    "enum",
    "trait",
    "type",
    "interface",
    "const",
    "static",
    "macro_rules!",
];

/// An item, with the files that it touched by their resolved paths.
pub(super) struct Use<'a> {
    pub item: &'a ThreadItem,
    pub source: Note,
    pub files: Vec<(String, Touch)>,
}

#[derive(Default)]
struct Warm {
    heat: f32,
    source: Note,
    home: Option<(u8, String)>,
    /// The last text that added heat. One that repeats a name uses it once.
    text: usize,
    is_secret: bool,
}

#[derive(Default)]
struct Tally {
    symbols: IndexMap<String, Warm, FxBuildHasher>,
    files: IndexMap<String, Warm, FxBuildHasher>,
    texts: usize,
    bytes: usize,
}

/// Cools what `record` has, and adds `uses`, which are oldest first.
pub(super) fn add(record: &mut Record, uses: &[Use]) {
    let (mut tally, mut warmth) = (Tally::default(), 1.0);
    for used in uses.iter().rev() {
        if tally.bytes < READ_BYTES && warmth * WRITTEN >= 1.0 {
            tally.read(used, warmth);
        }
        warmth *= COOLING;
    }
    let visits =
        record.visited.drain(..).map(|it| Symbol { note: it.note, heat: it.heat, home: None });
    let visits = hottest(tally.files, visits, warmth, MAX_VISITS);
    record.visited = visits.into_iter().map(|it| Visit { note: it.note, heat: it.heat }).collect();
    record.symbols = hottest(tally.symbols, record.symbols.drain(..), warmth, MAX_SYMBOLS);
}

fn hottest(
    mut all: IndexMap<String, Warm, FxBuildHasher>,
    earlier: impl Iterator<Item = Symbol>,
    warmth: f32,
    most: usize,
) -> Vec<Symbol> {
    for Symbol { note, heat, home } in earlier {
        let source = note.with("");
        let warm = all.entry(note.text).or_insert_with(|| Warm { source, ..Warm::default() });
        warm.heat += heat as f32 * warmth;
        if let Some((tie, file)) = &home {
            warm.settle(*tie, file);
        }
    }
    all.retain(|_, warm| !warm.is_secret && warm.heat >= 1.0);
    all.sort_by(|_, a, _, b| b.heat.total_cmp(&a.heat));
    let symbol = |(text, warm): (String, Warm)| Symbol {
        note: warm.source.with(text),
        heat: warm.heat as Heat,
        home: warm.home,
    };
    all.into_iter().take(most).map(symbol).collect()
}

impl Warm {
    fn settle(&mut self, tie: u8, file: &str) {
        if self.home.as_ref().is_none_or(|(known, _)| tie > *known) {
            self.home = Some((tie, file.to_owned()));
        }
    }
}

impl Tally {
    fn read(&mut self, Use { item, source, files }: &Use, warmth: f32) {
        for (path, _) in files {
            let new = || Warm { source: source.clone(), ..Warm::default() };
            self.files.entry(path.clone()).or_insert_with(new).heat += WRITTEN * warmth;
        }
        let only = match files.as_slice() {
            [(path, touch)] => Some((path.as_str(), *touch)),
            _ => None,
        };
        if let ItemBody::FileChange(edit) = item.body() {
            for change in &edit.changes {
                let name = paths::file_name(&change.path);
                // An edit that failed, or that went to a scratch file, is not among the files.
                if let Some((path, _)) = files.iter().find(|it| paths::file_name(&it.0) == name) {
                    self.scan(&change.diff, source, WRITTEN * warmth, Some((1, path)));
                }
            }
            return;
        }
        let content = Content::of(item);
        let changed = only.filter(|it| it.1 != Touch::Read).map(|(path, _)| (1, path));
        let is_tool =
            matches!(item.body(), ItemBody::DynamicToolCall(_) | ItemBody::McpToolCall(_));
        // A tool's own name comes first.
        let names =
            usize::from(is_tool) + usize::from(matches!(item.body(), ItemBody::McpToolCall(_)));
        for text in content.said.iter().skip(names) {
            self.scan(text, source, WRITTEN * warmth, changed);
        }
        let read = only.filter(|it| it.1 == Touch::Read).map(|(path, _)| (0, path));
        for text in &content.output {
            self.scan(text, source, SHOWN * warmth, read);
        }
    }

    /// `file` is the one that the text is from, with how closely that ties a name to it.
    fn scan(&mut self, text: &str, source: &Note, heat: f32, file: Option<(u8, &str)>) {
        let text = crate::context::text::prefix(text, ITEM_BYTES);
        (self.texts, self.bytes) = (self.texts + 1, self.bytes + text.len());
        for_each_name(text, |name, form| {
            let at = self.symbols.get_index_of(name).unwrap_or_else(|| {
                let is_secret = secrets::covers(text, name);
                let warm = Warm { source: source.clone(), is_secret, ..Warm::default() };
                self.symbols.insert_full(name.to_owned(), warm).0
            });
            let warm = &mut self.symbols[at];
            if std::mem::replace(&mut warm.text, self.texts) != self.texts {
                warm.heat += heat;
            }
            match (file, form) {
                (Some((tie, file)), Form::Declared) => warm.settle(tie + 2, file),
                (Some((tie, file)), Form::Used) => warm.settle(tie, file),
                _ => {}
            }
        });
    }
}

#[derive(Clone, Copy)]
enum Form {
    Declared,
    Used,
    File,
}

/// Finds the words that can only be code, and the names of files. Each is a slice of `text`.
fn for_each_name<'a>(text: &'a str, mut found: impl FnMut(&'a str, Form)) {
    let is_part =
        |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'/' | b'-');
    let mut at = 0;
    for word in text.as_bytes().split(|byte| !is_part(byte)) {
        let start = at;
        at += word.len() + 1;
        if word.len() < 4 {
            continue;
        }
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        let word =
            text[start..start + word.len()].trim_start_matches('-').trim_end_matches(['.', '-']);
        let is_declared = is_declaration(before, after);
        if !is_declared && word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase()) {
            continue;
        }
        let name = paths::file_name(word);
        if is_file_name(name) && !after.starts_with('(') {
            if !word.starts_with("/tmp/") && !word.starts_with("//") && !is_random(name) {
                found(name, Form::File);
            }
        } else if !word.contains(['/', '-']) {
            // With those it is an address, or a key whose pieces a redaction would not find.
            for name in word.split('.').filter(|name| is_declared || is_code(name)) {
                if name.len() >= 4
                    && !name.starts_with(|c: char| c.is_ascii_digit())
                    && !is_random(name)
                {
                    found(name, if is_declared { Form::Declared } else { Form::Used });
                }
            }
        }
    }
}

/// Whether the word between these is being declared. In prose, "type" is only a word.
fn is_declaration(before: &str, after: &str) -> bool {
    let Some(before) = before.strip_suffix(' ') else { return false };
    let opens = after.starts_with(['(', '<', '['])
        || [" {", " =", " struct", " interface", ":\n"].iter().any(|it| after.starts_with(it));
    if !opens {
        return false;
    }
    let start = crate::context::text::suffix(before, 60).rsplit('\n').next().unwrap_or_default();
    let keyword = start.rsplit([' ', '\t', '+', '-', '→']).next().unwrap_or_default();
    DECLARING.contains(&keyword)
        || (start.ends_with(')') && start.contains("func (") && after.starts_with('('))
}

fn is_file_name(name: &str) -> bool {
    name.rsplit_once('.').is_some_and(|(stem, extension)| {
        stem.len() >= 2
            && stem != "_test"
            && extension.len() <= 6
            && EXTENSIONS.split(' ').any(|it| it == extension)
    })
}

fn is_code(name: &str) -> bool {
    let has_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    let follows_initials = |run: &[u8]| {
        run[..2].iter().all(u8::is_ascii_uppercase) && run[2..].iter().all(u8::is_ascii_lowercase)
    };
    name.len() >= 6
        && !["GitHub", "GitLab", "JavaScript", "TypeScript", "PostgreSQL", "SQLite"].contains(&name)
        && (name.trim_matches('_').contains('_')
            || name.as_bytes().windows(2).any(has_hump)
            || name.as_bytes().windows(4).any(follows_initials))
}

/// Whether it changes between letters and digits, or between cases, too often for words.
fn is_random(name: &str) -> bool {
    let pairs = || name.as_bytes().windows(2);
    let numbers = pairs().filter(|it| !it[0].is_ascii_digit() && it[1].is_ascii_digit()).count();
    let humps =
        pairs().filter(|it| it[0].is_ascii_lowercase() && it[1].is_ascii_uppercase()).count();
    name.len() > 90 || numbers > 2 || (name.len() >= 12 && 7 * (humps + numbers) > 2 * name.len())
}
