//! Reading on from a bookmark gives what reading the whole file does.

use std::{cell::RefCell, fs, path::Path};

use crate::{
    harness::{Bookmark, Output, ReadError, Track, expand, read, sniff},
    protocol::{ThreadEvent, ThreadHeader},
};

#[derive(Default)]
struct Log {
    from: Option<Bookmark>,
    wanted: Option<u64>,
    events: RefCell<Vec<ThreadEvent>>,
    title: RefCell<Option<String>>,
    /// With the number of events before it.
    bookmark: RefCell<Option<(Bookmark, usize)>>,
}

impl Log {
    fn of(self, path: &Path) -> Option<Self> {
        read(sniff(path).ok()?, path, &self).unwrap();
        Some(self)
    }
}

impl Output for Log {
    fn open(&self, _: &str, _: &ThreadHeader) -> Box<dyn Track + '_> {
        Box::new(self)
    }

    fn warn(&self, _: u64, _: String) {}

    fn unknown(&self, _: &str) {}

    fn advance(&self, _: u64) -> Result<(), ReadError> {
        Ok(())
    }

    fn bookmark(&self) -> Option<&Bookmark> {
        self.from.as_ref()
    }

    fn wants_bookmark_from(&self) -> Option<u64> {
        self.wanted
    }
}

impl Track for &Log {
    fn push(&mut self, event: ThreadEvent) {
        self.events.borrow_mut().push(event);
    }

    fn finish(self: Box<Self>, header: ThreadHeader, tail: Vec<ThreadEvent>) {
        self.events.borrow_mut().extend(tail);
        self.title.replace(header.name);
    }

    fn set_bookmark(&mut self, bookmark: Bookmark) {
        self.bookmark.replace(Some((bookmark, self.events.borrow().len())));
    }
}

#[test]
fn a_file_cut_anywhere_reads_on_as_it_reads_whole() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/sessions");
    let (folder, mut resumed) = (tempfile::tempdir().unwrap(), 0);
    // A name that is a session's id, which then cannot change as the file grows.
    let copy = folder.path().join("0199a213-81c0-7800-8aa1-bbab2a035a53.jsonl");
    let save = |content: &[u8]| {
        fs::write(&copy, content).unwrap();
        fs::File::open(&copy).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    };
    for path in ["claude-code", "codex", "pi"].iter().flat_map(|tool| expand(&fixtures.join(tool)))
    {
        let content = fs::read(&path).unwrap();
        save(&content);
        let whole = Log::default().of(&copy).unwrap();
        let ends = memchr::memchr_iter(b'\n', &content).map(|at| at + 1);
        // After each line, before its LF, and in the middle of the next.
        let cuts = ends.flat_map(|end| [(end, end), (end - 1, end - 1), (end, end + 20)]);
        for (wanted, cut) in cuts.filter(|(_, cut)| *cut <= content.len()) {
            save(&content[..cut]);
            let first = Log { wanted: Some(wanted as u64), ..Log::default() }.of(&copy);
            let Some(first) = first else { continue };
            let Some((bookmark, before)) = first.bookmark.take() else { continue };
            assert_eq!(content[bookmark.offset as usize - 1], b'\n');
            save(&content);
            let rest = Log { from: Some(bookmark), ..Log::default() }.of(&copy).unwrap();
            let pieces = [&first.events.borrow()[..before], &rest.events.borrow()].concat();
            assert_eq!(pieces, *whole.events.borrow(), "{} cut at {cut}", path.display());
            assert_eq!(rest.title.take().or(first.title.take()), *whole.title.borrow());
            resumed += 1;
        }
    }
    assert!(resumed > 150, "only {resumed} readings were resumed");
}
