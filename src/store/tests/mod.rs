//! The store contract, as one test body for every backend.

mod engines;

use std::sync::Arc;

use super::{memory::Memory, ordered::Ordered, *};
use crate::model::{Depth, ItemId, Json, ThreadId};

/// Runs each test of the contract on a fresh store from `$open`, with what must outlive it.
macro_rules! contract {
    ($(#[$attribute:meta])* $backend:ident, $open:expr) => {
        contract!(@ ($(#[$attribute])*) $backend, $open;
            entries_read_back_in_both_directions,
            a_stale_commit_changes_nothing,
            one_of_many_racing_commits_wins,
            an_external_id_names_one_thread,
            lists_page_in_order,
            large_bodies_survive_and_shrink,
            the_change_log_reads_from_any_point,
            touched_names_every_written_thread,
            a_sweep_leaves_exactly_what_forks_reach,
            many_families_are_swept_together,
            a_deep_chain_of_forks_finds_every_ancestor,
            a_restored_fragment_reads_as_written,
            a_short_reference_finds_its_entry,
            the_note_of_a_redaction_is_replaced_and_removed,
            a_binding_is_found_by_its_key_and_by_its_latest_thread,
        );
    };
    (@ $attributes:tt $backend:ident, $open:expr; $($test:ident,)*) => {
        mod $backend {
            use super::*;
            $(contract!(@one $attributes $test, $open);)*
        }
    };
    (@one ($($attribute:tt)*) $test:ident, $open:expr) => {
        #[tokio::test]
        $($attribute)*
        async fn $test() {
            let (store, _keep): (Arc<dyn Store>, _) = $open;
            super::$test(&store).await;
            store.close().await;
        }
    };
}

contract!(in_memory, (Arc::new(Ordered::new(Memory::default())), ()));
contract!(on_sled, {
    let folder = tempfile::tempdir().unwrap();
    (disk::open_sled(folder.path(), &drop).unwrap(), folder)
});
contract!(
    #[ignore = "needs THREADLE_TEST_POSTGRES"]
    on_postgres,
    {
        let scratch = postgres::tests::Database::new();
        (postgres::tests::node(&scratch.url).await, scratch)
    }
);

/// A thread with one lane, written straight to a store.
pub(super) struct Writer {
    pub store: Arc<dyn Store>,
    pub record: ThreadRecord,
}

fn message(text: &str) -> Entry {
    let id = ItemId::adopt(text);
    let items = vec![ItemEffect { id, role: ItemRole::Other, open: false, finishes: None }];
    let kind = EntryKind::Message(MessageHead { items, ..MessageHead::default() });
    Entry { at_ms: 0, marks: Marks::default(), kind, body: Body::pack(&Json::of(text)) }
}

impl Writer {
    pub async fn creation(
        store: &Arc<dyn Store>,
        mut info: ThreadInfo,
        from: Option<(&Writer, Depth)>,
    ) -> Commit {
        info.id = ThreadId::generate();
        info.family = from.map_or(info.id, |(source, _)| source.record.info.family);
        let lane = LaneId { thread: info.id, number: 0 };
        let head = match from {
            Some((source, depth)) => source.ancestry().position(depth).await.unwrap(),
            None => lane.at(0),
        };
        let mut ancestry = Ancestry::new(Arc::clone(store), info.family, head);
        ancestry.stage_lane(lane).await.unwrap();
        let state = ThreadState {
            seq: 0,
            head,
            lanes: 1,
            tip: head,
            updated_at_ms: info.created_at_ms,
            turn_count: 0,
            open_turn: None,
        };
        Commit {
            before: None,
            after: ThreadRecord { info: Arc::new(info), state },
            started: None,
            source: from.map(|(source, _)| source.record.id()),
            lanes: ancestry.take_staged().lanes.into_iter().collect(),
            entries: Vec::new(),
            redacted: Vec::new(),
            changes: Vec::new(),
        }
    }

    async fn create(
        store: &Arc<dyn Store>,
        info: ThreadInfo,
        from: Option<(&Writer, Depth)>,
    ) -> Self {
        let commit = Self::creation(store, info, from).await;
        let record = commit.after.clone();
        store.commit(commit).await.unwrap();
        Self { store: Arc::clone(store), record }
    }

    pub async fn with(store: &Arc<dyn Store>, texts: &[&str]) -> Self {
        let mut writer = Self::create(store, ThreadInfo::default(), None).await;
        writer.append(texts).await;
        writer
    }

    async fn fork(&self, depth: Depth, texts: &[&str]) -> Self {
        let mut fork = Self::create(&self.store, ThreadInfo::default(), Some((self, depth))).await;
        fork.append(texts).await;
        fork
    }

    fn lane(&self) -> LaneId {
        LaneId { thread: self.record.id(), number: 0 }
    }

    fn ancestry(&self) -> Ancestry {
        Ancestry::new(Arc::clone(&self.store), self.record.info.family, self.record.state.head)
    }

    fn appending(&self, texts: &[&str]) -> Commit {
        let (mut after, mut entries, mut changes) = (self.record.clone(), Vec::new(), Vec::new());
        for text in texts {
            let state = &mut after.state;
            state.head = self.lane().at(state.head.depth + 1);
            (state.tip, state.seq) = (state.head, state.seq + 1);
            entries.push((state.head, message(text)));
            changes.push(Change::Added { lane: 0, depth: state.head.depth, part: 0 });
        }
        let before = Some(self.record.clone());
        Commit {
            before,
            after,
            started: None,
            source: None,
            lanes: Vec::new(),
            entries,
            redacted: Vec::new(),
            changes,
        }
    }

    async fn commit(&mut self, commit: Commit) {
        self.record = commit.after.clone();
        self.store.commit(commit).await.unwrap();
    }

    pub async fn append(&mut self, texts: &[&str]) {
        self.commit(self.appending(texts)).await;
    }

    pub async fn texts(&self, direction: Direction) -> Vec<String> {
        let (ancestry, mut texts) = (self.ancestry(), Vec::new());
        let mut scan = ancestry.scan(0..=Depth::MAX, direction);
        while let Some((_, entry)) = scan.next().await.unwrap() {
            texts.push(entry.body.parse().unwrap());
        }
        texts
    }

    /// How many entries its own lane still has.
    pub async fn stored(&self) -> usize {
        let all = Segment { lane: self.lane(), first: 1, last: 1 << 40 };
        self.store.entries(all, Direction::Forward, 10_000).await.unwrap().len()
    }

    pub async fn delete(&self) {
        self.store.delete(&self.record).await.unwrap();
        while self.store.sweep(&[]).await.unwrap() {}
    }
}

/// Text that does not compress.
fn noise(bytes: usize) -> String {
    (0..bytes / 64).map(|count| blake3::hash(&count.to_le_bytes()).to_hex().to_string()).collect()
}

async fn entries_read_back_in_both_directions(store: &Arc<dyn Store>) {
    let texts: Vec<_> = (0..40).map(|count| format!("{count}\0")).collect();
    let thread = Writer::with(store, &texts.iter().map(String::as_str).collect::<Vec<_>>()).await;
    assert_eq!(store.thread(thread.record.id()).await.unwrap().as_ref(), Some(&thread.record));
    assert_eq!(thread.texts(Direction::Forward).await, texts);
    assert_eq!(
        thread.texts(Direction::Backward).await,
        texts.into_iter().rev().collect::<Vec<_>>()
    );
    assert_eq!(thread.ancestry().find(Key::item(&ItemId::adopt("7\0")), None).await.unwrap(), [8]);
    assert!(
        thread.ancestry().find(Key::item(&ItemId::adopt("7\0")), Some(3)).await.unwrap().is_empty()
    );
}

async fn a_stale_commit_changes_nothing(store: &Arc<dyn Store>) {
    let mut thread = Writer::with(store, &["a"]).await;
    let (stale, stale_record) = (thread.appending(&["lost", "lost too"]), thread.record.clone());
    thread.append(&["b"]).await;
    assert_eq!(store.commit(stale).await, Err(StoreError::Conflict));
    assert_eq!(store.delete(&stale_record).await, Err(StoreError::Conflict));
    assert_eq!(thread.texts(Direction::Forward).await, ["a", "b"]);
    assert_eq!(thread.stored().await, 2);

    let late_fork = Writer::creation(store, ThreadInfo::default(), Some((&thread, 1))).await;
    thread.delete().await;
    assert_eq!(store.commit(late_fork).await, Err(StoreError::Conflict));
}

async fn one_of_many_racing_commits_wins(store: &Arc<dyn Store>) {
    let thread = Writer::with(store, &["a"]).await;
    let racers = (0..8).map(|racer| store.commit(thread.appending(&[&racer.to_string()])));
    let outcomes = futures_util::future::join_all(racers).await;
    assert_eq!(outcomes.iter().filter(|outcome| outcome.is_ok()).count(), 1);
    assert_eq!(thread.stored().await, 2);
}

async fn an_external_id_names_one_thread(store: &Arc<dyn Store>) {
    let info = ThreadInfo { external_id: Some("key".to_owned()), ..ThreadInfo::default() };
    let first = Writer::create(store, info.clone(), None).await;
    assert_eq!(
        store.commit(Writer::creation(store, info.clone(), None).await).await,
        Err(StoreError::Conflict)
    );
    assert_eq!(
        store.thread_by_key(&session_key(None, "key")).await.unwrap().as_ref(),
        Some(&first.record)
    );
    first.delete().await;
    assert_eq!(store.thread_by_key(&session_key(None, "key")).await.unwrap(), None);
    Writer::create(store, info, None).await;
}

async fn lists_page_in_order(store: &Arc<dyn Store>) {
    let mut threads = Vec::new();
    for count in 0..9 {
        let info = ThreadInfo {
            created_at_ms: count - 2,
            cwd: format!("/{}", count % 2),
            ..ThreadInfo::default()
        };
        let mut thread = Writer::create(store, info, None).await;
        let mut commit = thread.appending(&["a"]);
        commit.after.state.updated_at_ms = 5000 - count * 100;
        Arc::make_mut(&mut commit.after.info).archived = count == 8;
        thread.commit(commit).await;
        threads.push(thread.record.id());
    }
    let paged = async |scope: ListScope, order: ListOrder, direction| {
        let (mut query, mut places) =
            (ListQuery { scope, order, direction, after: None, limit: 2 }, Vec::new());
        while let page @ [.., last] = &store.list(&query).await.unwrap()[..] {
            query.after = Some(order.key(last));
            places.extend(
                page.iter().map(|thread| threads.iter().position(|id| *id == thread.id()).unwrap()),
            );
        }
        places
    };
    let (all, folder) = (
        ListScope::All { archived: false },
        ListScope::Folder { cwd: "/1".to_owned(), archived: false },
    );
    assert_eq!(
        paged(all.clone(), ListOrder::Created, Direction::Forward).await,
        [0, 1, 2, 3, 4, 5, 6, 7]
    );
    assert_eq!(
        paged(all.clone(), ListOrder::Updated, Direction::Forward).await,
        [7, 6, 5, 4, 3, 2, 1, 0]
    );
    assert_eq!(paged(all, ListOrder::Updated, Direction::Backward).await, [0, 1, 2, 3, 4, 5, 6, 7]);
    assert_eq!(paged(folder, ListOrder::Created, Direction::Backward).await, [7, 5, 3, 1]);
    let some = Arc::new([1, 4, 6, 8].map(|place| threads[place]).into());
    let among = ListScope::Among { threads: some, archived: false };
    assert_eq!(paged(among, ListOrder::Updated, Direction::Forward).await, [6, 4, 1]);
    assert_eq!(
        paged(ListScope::All { archived: true }, ListOrder::Created, Direction::Forward).await,
        [8]
    );
}

async fn large_bodies_survive_and_shrink(store: &Arc<dyn Store>) {
    let large = noise(300_000);
    let mut thread = Writer::with(store, &[&large, "b"]).await;
    assert_eq!(thread.texts(Direction::Forward).await, [&large, "b"]);
    let smaller = Entry { body: Body::pack(&Json::of("gone")), ..message(&large) };
    thread
        .commit(Commit {
            redacted: vec![(thread.lane().at(1), smaller)],
            ..thread.appending(&["c"])
        })
        .await;
    store.vacuum().await.unwrap();
    assert_eq!(thread.texts(Direction::Forward).await, ["gone", "b", "c"]);
}

async fn the_change_log_reads_from_any_point(store: &Arc<dyn Store>) {
    let mut thread = Writer::with(store, &["a", "b", "c"]).await;
    thread.append(&["d", "e"]).await;
    for after in 0..=6 {
        let expected: Vec<_> = (after + 1..=5)
            .take(3)
            .map(|seq| (seq, Change::Added { lane: 0, depth: seq, part: 0 }))
            .collect();
        assert_eq!(store.changes(thread.record.id(), after, 3).await.unwrap(), expected);
    }
}

async fn touched_names_every_written_thread(store: &Arc<dyn Store>) {
    let since = async |mut cursor| {
        let mut threads = std::collections::BTreeSet::new();
        loop {
            let touched = store.touched(cursor, 2).await.unwrap();
            if touched.threads.is_empty() {
                return (threads.into_iter().collect::<Vec<_>>(), cursor);
            }
            threads.extend(touched.threads);
            cursor = touched.cursor;
        }
    };
    let (first, second) = (Writer::with(store, &["a"]).await, Writer::with(store, &["b"]).await);
    let (threads, cursor) = since(0).await;
    assert_eq!(threads, [first.record.id(), second.record.id()]);
    first.delete().await;
    assert_eq!(since(cursor).await.0, [first.record.id()]);
}

async fn a_sweep_leaves_exactly_what_forks_reach(store: &Arc<dyn Store>) {
    let root = Writer::with(store, &["a", "b", "c"]).await;
    let child = root.fork(2, &["d", "e"]).await;
    let grandchild = child.fork(3, &["f"]).await;
    store.delete(&root.record).await.unwrap();
    assert!(!store.sweep(&[root.record.info.family]).await.unwrap());
    assert_eq!(root.stored().await, 3);

    child.delete().await;
    assert_eq!((root.stored().await, child.stored().await), (2, 1));
    assert_eq!(grandchild.texts(Direction::Forward).await, ["a", "b", "d", "f"]);
    assert!(
        grandchild
            .ancestry()
            .find_anywhere(Key::item(&ItemId::adopt("c")), None)
            .await
            .unwrap()
            .is_empty()
    );

    grandchild.delete().await;
    for thread in [root, child, grandchild] {
        assert_eq!((thread.stored().await, store.lane(thread.lane()).await.unwrap()), (0, None));
        assert!(store.changes(thread.record.id(), 0, 10).await.unwrap().is_empty());
    }
}

async fn many_families_are_swept_together(store: &Arc<dyn Store>) {
    let mut families = Vec::new();
    for _ in 0..40 {
        let root = Writer::with(store, &["a", "b", "c"]).await;
        let (kept, gone) = (root.fork(1, &["d"]).await, root.fork(2, &["e"]).await);
        for deleted in [&root, &gone] {
            store.delete(&deleted.record).await.unwrap();
        }
        families.push([root, kept, gone]);
    }
    let mut steps = 0;
    while store.sweep(&[]).await.unwrap() {
        steps += 1;
    }
    // On PostgreSQL a step ends by the clock.
    assert!(steps < families.len() || store.is_shared(), "{steps}");
    for [root, kept, gone] in families {
        assert_eq!((root.stored().await, gone.stored().await), (1, 0));
        assert_eq!(store.lane(gone.lane()).await.unwrap(), None);
        assert_eq!(kept.texts(Direction::Forward).await, ["a", "d"]);
    }
}

async fn a_deep_chain_of_forks_finds_every_ancestor(store: &Arc<dyn Store>) {
    let mut chain = vec![Writer::with(store, &["0", "unseen"]).await];
    for depth in 1..40 {
        let fork = chain.last().unwrap().fork(depth, &[&depth.to_string(), "unseen"]).await;
        chain.push(fork);
    }
    let last = chain.last().unwrap();
    for (depth, ancestor) in (1..).zip(&chain) {
        assert_eq!(last.ancestry().position(depth).await.unwrap(), ancestor.lane().at(depth));
    }
    assert_eq!(
        last.ancestry().find(Key::item(&ItemId::adopt("unseen")), None).await.unwrap(),
        [41]
    );
}

async fn a_restored_fragment_reads_as_written(store: &Arc<dyn Store>) {
    let thread = Writer::with(store, &["a", "b"]).await;
    let entries = vec![(thread.lane().at(1), message("a")), (thread.lane().at(2), message("b"))];
    let run = store.changes(thread.record.id(), 0, 10).await.unwrap();
    let changes =
        vec![(thread.record.id(), 2, run.iter().map(|(_, change)| change.clone()).collect())];
    let fragment = Fragment {
        family: thread.record.id(),
        lanes: vec![(thread.lane(), Lane::default())],
        entries,
        changes,
    };
    // Its sweep is still due when it comes back.
    store.delete(&thread.record).await.unwrap();
    store.restore(fragment.clone()).await.unwrap();
    store.restore(fragment).await.unwrap();
    store.commit(Commit { before: None, ..thread.appending(&[]) }).await.unwrap();
    while store.sweep(&[]).await.unwrap() {}
    assert_eq!(thread.texts(Direction::Forward).await, ["a", "b"]);
    assert_eq!(store.changes(thread.record.id(), 0, 10).await.unwrap(), run);
}

async fn a_short_reference_finds_its_entry(store: &Arc<dyn Store>) {
    let ids = ["the first long id", "the second long id"];
    let writer = Writer::with(store, &ids).await;
    for (depth, id) in (1..).zip(ids) {
        let prefix = ItemId::adopt(&ItemId::adopt(id).short()).as_short().unwrap();
        let found = store.find_by_prefix(writer.record.id(), prefix).await.unwrap();
        assert_eq!(found, [writer.lane().at(depth)]);
    }
}

async fn the_note_of_a_redaction_is_replaced_and_removed(store: &Arc<dyn Store>) {
    let (id, long) = (uuid::Uuid::new_v4(), "x".repeat(10_000));
    for note in [Some(long.as_str()), Some("short"), None] {
        store.set_redaction(id, note).await.unwrap();
        let expected = Vec::from_iter(note.map(|note| (id, note.to_owned())));
        assert_eq!(store.redactions().await.unwrap(), expected);
    }
}

async fn a_binding_is_found_by_its_key_and_by_its_latest_thread(store: &Arc<dyn Store>) {
    let (key, details) = (session_key(None, "pi:s"), Some("x".repeat(10_000)));
    let first = BindingRow { key, thread: ThreadId::generate(), is_driven: true, details };
    let second = BindingRow { key, thread: ThreadId::generate(), is_driven: false, details: None };
    assert_eq!(store.binding(&key).await, Ok(None));
    for row in [&first, &second] {
        store.set_binding(row).await.unwrap();
        assert_eq!(store.binding(&key).await, Ok(Some(row.clone())));
        assert_eq!(store.bindings(Some(row.thread)).await, Ok(vec![row.clone()]));
        assert_eq!(store.bindings(None).await, Ok(vec![row.clone()]));
    }
    assert_eq!(store.bindings(Some(first.thread)).await, Ok(Vec::new()));
}

#[tokio::test]
async fn stores_in_memory_share_a_budget_and_give_it_back() {
    let budget = Arc::new(MemoryBudget::new(20_000));
    let open = || -> Arc<dyn Store> { Arc::new(Layered::alone(Arc::clone(&budget))) };
    let (first, second) =
        (Writer::with(&open(), &["a"]).await, Writer::with(&open(), &["b"]).await);
    let third = open();
    let creation = Writer::creation(&third, ThreadInfo::default(), None).await;
    assert_eq!(third.commit(creation.clone()).await, Err(StoreError::MemoryFull(20_000)));
    drop(first);
    third.commit(creation).await.unwrap();
    assert!(second.store.thread(second.record.id()).await.unwrap().is_some());
}
