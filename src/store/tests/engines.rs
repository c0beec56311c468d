//! What holds for sled or for memory alone.

use super::*;

/// sled never syncs the files in `blobs`, so a page there would not survive a power cut.
#[tokio::test]
async fn sled_keeps_no_page_in_a_side_file() {
    let folder = tempfile::tempdir().unwrap();
    let store = disk::open_sled(folder.path(), &drop).unwrap();
    let mut thread = Writer::with(&store, &[&noise(6_000_000)]).await;
    for _ in 0..40 {
        thread.append(&[&noise(7_000)]).await;
    }
    store.close().await;
    assert_eq!(std::fs::read_dir(folder.path().join("sled.1/blobs")).unwrap().count(), 0);
}

#[tokio::test]
async fn the_journal_names_every_thread_of_a_write_that_touches_many() {
    let store = Ordered::new(Memory::default());
    let lane = |_| (LaneId { thread: ThreadId::generate(), number: 0 }, Lane::default());
    let lanes = (0..1000).map(lane).collect();
    store.restore(Fragment { lanes, ..Fragment::default() }).await.unwrap();
    let first = store.touched(0, 1).await.unwrap();
    let rest = store.touched(first.cursor, 100).await.unwrap();
    assert_eq!((first.threads.len(), rest.threads.len()), (256, 744));
}

#[tokio::test]
async fn the_journal_is_bounded_and_an_old_cursor_still_finds_every_living_thread() {
    let store: Arc<dyn Store> = Arc::new(Ordered::new(Memory::default()));
    let (quiet, mut busy) = (Writer::with(&store, &["a"]).await, Writer::with(&store, &[]).await);
    for _ in 0..1000 {
        busy.append(&["b"]).await;
    }
    let (start, touched) =
        (store.journal_start().await.unwrap(), store.touched(1, 1).await.unwrap());
    assert_eq!(touched.threads, [quiet.record.id(), busy.record.id()]);
    assert_eq!((start, touched.cursor), (767, 1004));
    assert_eq!(store.touched(start, 1).await.unwrap().threads, [busy.record.id()]);
}

#[tokio::test]
async fn deleted_threads_and_an_unfinished_restore_leave_no_row_but_the_journals() {
    let ordered = Arc::new(Ordered::new(Memory::default()));
    let store: Arc<dyn Store> = ordered.clone();
    let info = ThreadInfo { external_id: Some("key".to_owned()), ..ThreadInfo::default() };
    let mut root = Writer::create(&store, info, None).await;
    root.append(&["a", &noise(20_000)]).await;
    let fork = root.fork(1, &["b"]).await;

    let (hold, family) = (store.hold(Hold::Everything).await.unwrap(), ThreadId::generate());
    let lane = LaneId { thread: family, number: 0 };
    let (lanes, entries) = (vec![(lane, Lane::default())], vec![(lane.at(1), message("c"))]);
    let changes = vec![(family, 1, vec![Change::Renamed])];
    store.restore(Fragment { family, lanes, entries, changes }).await.unwrap();
    assert!(!store.sweep(&[]).await.unwrap());
    drop(hold);
    root.delete().await;
    fork.delete().await;
    assert_eq!(ordered.tables(), b"J");
}

#[tokio::test]
async fn sled_has_one_owner_at_a_time() {
    let folder = tempfile::tempdir().unwrap();
    let _first = disk::open_sled(folder.path(), &drop).unwrap();
    assert_eq!(disk::open_sled(folder.path(), &drop).err(), Some(StoreError::Locked));
}

#[test]
fn a_flipped_bit_fails_the_checksum() {
    let bytes = message("hello").encode();
    assert_eq!(Entry::decode(&bytes.clone().into()), Ok(message("hello")));
    for index in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[index] ^= 1;
        assert!(matches!(Entry::decode(&flipped.into()), Err(StoreError::Damaged(_))));
    }
}
