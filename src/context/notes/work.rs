//! Notes on what the agent's tools did.

use super::{
    MAX_NOTES, Notebook, brief,
    calls::{self, Touch},
    checks, keep_last, push,
};
use crate::model::{ChangedFile, Note, Run, ThreadItem};

const MAX_COMMANDS: usize = 32;
const COMMITTED: &str = "Committed";

impl Notebook<'_> {
    /// Returns the files that the call touched.
    pub(super) fn read_call(&mut self, source: &Note, item: &ThreadItem) -> Vec<(String, Touch)> {
        let effects = calls::effects(item, self.folder);
        if item.body().is_call() {
            // What the agent said before a call was a remark on the way.
            self.report = None;
        }
        let mut touched = Vec::new();
        for (given, touch) in effects.files {
            let path = self.folder.resolve(&given);
            if !self.folder.is_scratch(&path) {
                self.change(&path, source.with(given), touch);
                touched.push((path, touch));
            }
        }
        if item.body().is_call() {
            self.record.commands.retain(|run| !(run.running && run.note.item == source.item));
        }
        if let Some(run) = effects.run {
            self.ran(Run { note: source.with(run.note.text.clone()), ..run });
        }
        for commit in effects.commits {
            push(
                &mut self.record.progress,
                brief(source, &format!("{COMMITTED} {commit}")),
                MAX_NOTES,
            );
        }
        if let Some(change) = effects.plan {
            change.apply(&mut self.record.todo, source);
        }
        touched
    }

    fn change(&mut self, path: &str, note: Note, touch: Touch) {
        let known = self.files.get(path).map(|(_, file)| file.created);
        if touch == Touch::Read || (touch == Touch::Removed && known.is_none()) {
            return;
        }
        if self.files.is_empty() {
            self.record.progress.retain(|note| note.text.starts_with(COMMITTED));
        }
        (self.edits, self.has_edited) = (self.edits + 1, true);
        self.record.commands.iter_mut().for_each(|run| run.stale = true);
        let deleted = matches!(touch, Touch::Deleted | Touch::Removed);
        let created = known.unwrap_or(touch == Touch::Created);
        self.files.insert(path.to_owned(), (self.edits, ChangedFile { note, deleted, created }));
    }

    fn ran(&mut self, run: Run) {
        let record = &mut self.record;
        let has_passed = run.checks && !run.failed && !run.doubtful;
        // A failure is out of date once the code has changed and as much has been run again.
        let is_outdated = |earlier: &Run| {
            (has_passed || (run.checks && earlier.checks))
                && earlier.stale
                && (earlier.failed || earlier.doubtful)
                && (!earlier.checks || covers(&run.note.text, &earlier.note.text))
        };
        record
            .commands
            .retain(|earlier| earlier.note.text != run.note.text && !is_outdated(earlier));
        if has_passed {
            record.claims.clear();
        }
        record.commands.push(run);
        keep_last(&mut record.commands, MAX_COMMANDS);
    }
}

/// Whether each check of the line `earlier` is one of `later`'s, or a part of one. A build that
/// only led up to them is not counted: they build too.
fn covers(later: &str, earlier: &str) -> bool {
    let mut all = earlier.split(" && ").peekable();
    all.next_if(|first| first.contains(" build") && first.len() < earlier.len());
    all.all(|earlier| later.split(" && ").any(|it| checks::includes(it, earlier)))
}
