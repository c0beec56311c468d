//! The files read and changed, each with the symbols that were touched in it.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::budget::{Budget, HEADING_TOKENS, LINE_TOKENS};
use crate::{
    context::{
        count,
        paths::{Folder, file_name},
    },
    model::{ChangedFile, Heat, Note, Record},
};

/// How many bare paths share a line, and its reference.
const FILES_A_LINE: usize = 12;
/// A longer list is not read.
const SYMBOLS_A_FILE: usize = 40;

/// A file of the working set. One with no path holds the names that belong to no known file.
#[derive(Clone)]
pub(in crate::context) struct WorkingFile {
    /// Its text is the path, as short as the thread's folder allows.
    pub note: Note,
    pub changed: bool,
    pub deleted: bool,
    pub symbols: Vec<String>,
}

/// All that a working set could hold.
pub(super) struct WorkingSet<'a> {
    /// The changed ones come first, latest first.
    files: Vec<(WorkingFile, Option<&'a ChangedFile>)>,
    /// Each a file with perhaps one of its symbols, by heat for each token.
    order: Vec<(usize, Option<&'a Note>)>,
}

/// The symbols of each chosen file, by its place.
#[derive(Default)]
pub(super) struct Chosen<'a>(IndexMap<usize, Vec<&'a Note>, FxBuildHasher>);

impl<'a> WorkingSet<'a> {
    pub fn new(record: &'a Record, folder: Folder) -> Self {
        let mut files = IndexMap::<_, _, FxBuildHasher>::default();
        let entry = |note: &Note, change: Option<&'a ChangedFile>| {
            let path =
                if note.text.is_empty() { String::new() } else { folder.shorten(&note.text) };
            let deleted = change.is_some_and(|file| file.deleted);
            let changed = change.is_some();
            (WorkingFile { note: note.with(path), changed, deleted, symbols: Vec::new() }, change)
        };
        // A file that the thread made and then deleted was scratch.
        let (gone, changed): (Vec<_>, Vec<_>) =
            record.files.iter().rev().partition(|file| file.created && file.deleted);
        files.extend(
            changed.iter().map(|it| (folder.resolve(&it.note.text), entry(&it.note, Some(it)))),
        );
        let gone: Vec<_> = gone.iter().map(|file| folder.resolve(&file.note.text)).collect();
        let mut heats = FxHashMap::<usize, Heat>::default();
        for visit in record.visited.iter().filter(|visit| !gone.contains(&visit.note.text)) {
            let file = files.entry(visit.note.text.clone());
            heats.insert(file.index(), visit.heat);
            file.or_insert_with(|| entry(&visit.note, None));
        }
        let elsewhere = files.insert_full(String::new(), entry(&Note::default(), None)).0;
        let by_name: FxHashMap<_, _> = files.keys().map(|path| file_name(path)).zip(0..).collect();

        let mut order = Vec::new();
        for symbol in &record.symbols {
            let (name, home) = (symbol.note.text.as_str(), symbol.home.as_ref().map(|it| &it.1));
            if let Some(&file) = by_name.get(name) {
                let heat = heats.entry(file).or_default();
                *heat = symbol.heat.max(*heat);
            } else if !gone.iter().any(|path| Some(path) == home || file_name(path) == name) {
                let file = home.and_then(|path| files.get_index_of(path)).unwrap_or(elsewhere);
                order.push((
                    symbol.heat as f32 / (count(name) + 1) as f32,
                    file,
                    Some(&symbol.note),
                ));
            }
        }
        // A path is worth more than a name: it says where to look.
        let worth = |(file, heat): (usize, Heat)| {
            (2.0 * heat as f32 / (count(&files[file].0.note.text) + 1) as f32, file, None)
        };
        order.extend(heats.into_iter().map(worth));
        order.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let order = order.into_iter().map(|(_, file, symbol)| (file, symbol)).collect();
        Self { files: files.into_values().collect(), order }
    }

    /// Adds the changed files that fit, latest first.
    pub fn choose_changed(&self, chosen: &mut Chosen, budget: &mut Budget) {
        let changed = self.files.iter().take_while(|(file, _)| file.changed).count();
        (0..changed).all(|file| self.add(chosen, budget, file, None));
    }

    /// Adds the hottest files and symbols that fit.
    pub fn choose_hottest(&self, chosen: &mut Chosen<'a>, budget: &mut Budget) {
        self.order.iter().all(|&(file, symbol)| self.add(chosen, budget, file, symbol));
    }

    /// Returns false if it is wanted and does not fit.
    fn add<'n>(
        &self,
        chosen: &mut Chosen<'n>,
        budget: &mut Budget,
        at: usize,
        symbol: Option<&'n Note>,
    ) -> bool {
        let (file, listed) = (&self.files[at].0, chosen.0.get(&at));
        let mut cost = 0;
        if listed.is_none() {
            cost += count(&file.note.text) + 2;
            cost += if chosen.0.len().is_multiple_of(FILES_A_LINE) {
                LINE_TOKENS + HEADING_TOKENS
            } else {
                0
            };
        }
        if let Some(symbol) = symbol {
            let listed = listed.map_or(&[][..], Vec::as_slice);
            let most = SYMBOLS_A_FILE * if file.note.text.is_empty() { 2 } else { 1 };
            if file.deleted
                || listed.len() >= most
                || listed.iter().any(|it| it.text == symbol.text)
            {
                return true;
            }
            cost += count(&symbol.text) + 1 + if listed.is_empty() { LINE_TOKENS } else { 0 };
        }
        let is_paid = budget.pay(cost);
        if is_paid {
            chosen.0.entry(at).or_default().extend(symbol);
        }
        is_paid
    }

    /// The chosen files, latest or hottest first.
    pub fn files(&self, chosen: &Chosen) -> Vec<WorkingFile> {
        let mut chosen: Vec<_> = chosen.0.iter().collect();
        chosen.sort_by_key(|(at, _)| **at);
        let file = |(&at, symbols): (&usize, &Vec<&Note>)| {
            let mut file = self.files[at].0.clone();
            if let Some(hottest) = symbols.first().filter(|_| file.note.text.is_empty()) {
                file.note = hottest.with("");
            }
            WorkingFile { symbols: symbols.iter().map(|it| it.text.clone()).collect(), ..file }
        };
        chosen.into_iter().map(file).collect()
    }

    /// The chosen files that were changed, oldest first.
    pub fn changed(&self, chosen: &Chosen) -> Vec<&'a ChangedFile> {
        let files = self.files.iter().enumerate().rev();
        files.filter(|(at, _)| chosen.0.contains_key(at)).filter_map(|(_, file)| file.1).collect()
    }
}

/// The sections of a working set, with their headings. `path` writes a path.
pub(in crate::context) fn sections(
    files: &[WorkingFile],
    path: fn(&str) -> String,
) -> [(&'static str, Vec<Note>); 3] {
    let name =
        |file: &WorkingFile| path(&file.note.text) + if file.deleted { " (deleted)" } else { "" };
    let lines = |changed: bool| {
        let files = files.iter().filter(|it| it.changed == changed && !it.note.text.is_empty());
        let (bare, touched): (Vec<_>, Vec<_>) = files.partition(|file| file.symbols.is_empty());
        let own = touched
            .iter()
            .map(|it| it.note.with(format!("{}: {}", name(it), it.symbols.join(", "))));
        let shared = bare.chunks(FILES_A_LINE).map(|files| {
            files[0].note.with(files.iter().map(|file| name(file)).collect::<Vec<_>>().join(", "))
        });
        own.chain(shared).collect()
    };
    let others = files.iter().filter(|file| file.note.text.is_empty());
    [
        ("Files changed, with the symbols touched", lines(true)),
        ("Files read", lines(false)),
        ("Other names in use", others.map(|it| it.note.with(it.symbols.join(", "))).collect()),
    ]
}
