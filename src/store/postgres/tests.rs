//! What only a shared store must do. The contract itself is tested in `store/tests.rs`.

#[path = "../../../tests/integration/harness/database.rs"]
mod scratch;

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use futures_util::future::join_all;
use tokio::{
    io::{self, AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_postgres::{
    NoTls,
    config::{SslMode, TargetSessionAttrs},
};

pub(in crate::store) use self::scratch::Database;
use super::{address::Address, tls::Mode};
use crate::{
    model::ThreadId,
    store::{tests::Writer, *},
};

async fn try_node(url: &str) -> Result<Arc<dyn Store>> {
    let progress: OnProgress = Arc::new(drop);
    super::open(url, &tempfile::tempdir().unwrap().path().join("node"), &progress).await
}

pub(in crate::store) async fn node(url: &str) -> Arc<dyn Store> {
    try_node(url).await.unwrap()
}

async fn sweep(store: &Arc<dyn Store>) {
    while store.sweep(&[]).await.unwrap() {}
}

#[test]
fn a_url_is_read_as_libpq_reads_it() {
    let url = "postgresql://ann:a%40b?c@db:6543/threads?sslmode=verify-full&pool_size=3&application_name=x";
    let address = Address::parse(url).unwrap();
    assert_eq!((address.place().as_str(), address.pool_size), ("db:6543", 3));
    assert_eq!(address.config.get_password(), Some(&b"a@b?c"[..]));
    assert_eq!(address.config.get_application_name(), Some("x"));
    assert_eq!(
        (address.tls.mode(), address.config.get_ssl_mode()),
        (Mode::VerifyFull, SslMode::Require)
    );

    let local = Address::parse("postgres:///threads?host=/run/postgresql").unwrap();
    assert_eq!((local.place().as_str(), local.tls.mode()), ("/run/postgresql:5432", Mode::Prefer));
}

#[test]
fn libpqs_names_for_settings_are_taken() {
    let url =
        "postgres://one,two/threads?port=6543&keepalives_count=7&target_session_attrs=primary";
    let address = Address::parse(url).unwrap();
    assert_eq!(address.place(), "one:6543,two:6543");
    assert_eq!(address.config.get_keepalives_retries(), Some(7));
    assert_eq!(address.config.get_target_session_attrs(), TargetSessionAttrs::ReadWrite);
}

#[test]
fn a_bad_url_is_explained_without_its_password() {
    for (url, explanation) in [
        ("postgres://ann:x@hunter2@db/threads", "%40"),
        ("postgres://db/threads?password=x@hunter2", "%40"),
        ("postgres://ann:hunter2/threads", "port"),
        ("postgres://ann:hunter2@/threads", "no host"),
        ("postgres://ann:hunter2@db?sslmode=yes", "sslmode"),
        ("postgres://ann:hunter2@db?sslrootcert=ca.pem", "absolute"),
        ("postgres://ann:hunter2@db?pool_size=0", "pool_size"),
        ("postgres://ann:hunter2@db?colour=blue", "colour"),
        ("postgres://ann:hunter2@db?target_session_attrs=standby", "every node writes"),
    ] {
        let message = Address::parse(url).err().expect(url).to_string();
        assert!(message.contains(explanation) && !message.contains("hunter2"), "{url}: {message}");
    }
}

#[tokio::test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
async fn nodes_that_start_together_make_one_store() {
    let database = Database::new();
    let nodes = join_all((0..6).map(|_| node(&database.url))).await;
    for node in &nodes {
        assert_eq!(node.identity(), nodes[0].identity());
        assert!(nodes[0].is_alive(node.node()).await.unwrap());
    }
}

#[tokio::test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
async fn a_newer_format_is_refused_and_left_alone() {
    let database = Database::new();
    let newer = FORMAT_VERSION + 1;
    database.sql(&format!("CREATE TABLE threadle_store AS SELECT {newer} AS format"));
    assert_eq!(try_node(&database.url).await.err(), Some(StoreError::NewerFormat(newer)));
    assert_eq!(
        database.sql("SELECT tablename FROM pg_tables WHERE schemaname = current_schema"),
        "threadle_store"
    );
}

#[tokio::test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
async fn a_long_migration_reports_its_progress() {
    let (database, home) = (Database::new(), tempfile::tempdir().unwrap());
    database.sql(include_str!("migrations/1-tables.sql"));
    database.sql(
        "INSERT INTO threadle_store VALUES (1, gen_random_uuid());
         INSERT INTO threadle_journal SELECT number, id, id, id, NULL, 0, 1, 'extended'
         FROM generate_series(1, 130000) number, gen_random_uuid() id",
    );
    let (reports, reported) = std::sync::mpsc::channel();
    let progress: OnProgress =
        Arc::new(move |progress| reports.send(progress.to_string()).unwrap());
    for _ in 0..2 {
        super::open(&database.url, &home.path().join("node"), &progress).await.unwrap();
    }
    let endings: Vec<_> = reported
        .try_iter()
        .filter_map(|report| {
            Some(report.strip_prefix("upgrading the store to format 2")?.to_owned())
        })
        .collect();
    assert_eq!(endings, ["", "", "", ": 0%", ": 50%", ": 100%"]);
}

#[tokio::test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
async fn a_cursor_misses_no_write_that_commits_late() {
    let database = Database::new();
    let (store, late) = (node(&database.url).await, ThreadId::generate());
    let (slow, connection) =
        Address::parse(&database.url).unwrap().config.connect(NoTls).await.unwrap();
    let mut tasks = JoinSet::new();
    tasks.spawn(connection);
    let write = format!(
        "INSERT INTO threadle_inbox VALUES (DEFAULT, '{late}', '{late}', '{late}', NULL, 0, 1, 'extended')"
    );
    slow.batch_execute(&format!("BEGIN; {write}")).await.unwrap();

    let prompt = Writer::with(&store, &["a"]).await;
    let first = store.touched(0, 100).await.unwrap();
    assert_eq!(first.threads, [prompt.record.id()]);
    slow.batch_execute("COMMIT").await.unwrap();
    assert_eq!(store.touched(first.cursor, 100).await.unwrap().threads, [late]);
}

/// Relays to `server`. While `armed`, it breaks the next connection that is told `true`.
async fn relay(listener: TcpListener, server: String, armed: Arc<AtomicBool>) -> io::Result<()> {
    const ROW_OF_TRUE: &[u8] = b"D\0\0\0\x0b\0\x01\0\0\0\x01\x01";
    let mut connections = JoinSet::new();
    loop {
        let (mut from_client, mut to_client) = listener.accept().await?.0.into_split();
        let (mut from_server, mut to_server) = TcpStream::connect(&server).await?.into_split();
        let armed = Arc::clone(&armed);
        let replies = async move {
            let mut reply = Vec::with_capacity(1 << 16);
            while from_server.read_buf(&mut reply).await? > 0 {
                if memchr::memmem::find(&reply, ROW_OF_TRUE).is_some()
                    && armed.swap(false, Ordering::SeqCst)
                {
                    break;
                }
                to_client.write_all(&reply).await?;
                reply.clear();
            }
            io::Result::Ok(())
        };
        connections.spawn(async move {
            tokio::select! {
                _ = io::copy(&mut from_client, &mut to_server) => {}
                _ = replies => {}
            }
        });
    }
}

#[tokio::test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
async fn a_write_whose_reply_is_lost_succeeds_once() {
    let (database, armed, mut tasks) =
        (Database::new(), Arc::new(AtomicBool::new(false)), JoinSet::new());
    let server = Address::parse(&database.url).unwrap().place();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = database.url.replace(&server, &listener.local_addr().unwrap().to_string());
    tasks.spawn(relay(listener, server, Arc::clone(&armed)));
    let store = node(&format!("{url}&sslmode=disable")).await;

    armed.store(true, Ordering::SeqCst);
    let mut thread = Writer::with(&store, &[]).await;
    assert!(!armed.swap(true, Ordering::SeqCst));
    thread.append(&["once"]).await;
    assert!(!armed.swap(true, Ordering::SeqCst));
    assert_eq!(thread.texts(Direction::Forward).await, ["once"]);
    store.delete(&thread.record).await.unwrap();
    assert!(!armed.load(Ordering::SeqCst));

    let touched = store.touched(0, 100).await.unwrap();
    assert_eq!(touched.cursor, 4, "a creation, two appends and a deletion");
}

#[tokio::test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
async fn a_fork_that_races_a_deletion_is_whole_or_refused() {
    let database = Database::new();
    let (one, other) = tokio::join!(node(&database.url), node(&database.url));
    for round in 0..30 {
        let source = Writer::with(&one, &["a", "b", "c"]).await;
        let commit = Writer::creation(&other, ThreadInfo::default(), Some((&source, 2))).await;
        let fork = Writer { store: Arc::clone(&other), record: commit.after.clone() };
        let forking = async {
            tokio::time::sleep(std::time::Duration::from_millis(round % 3)).await;
            other.commit(commit).await
        };
        match tokio::join!(forking, source.delete()).0 {
            Ok(()) => assert_eq!(
                (source.stored().await, fork.texts(Direction::Forward).await.concat()),
                (2, "ab".into())
            ),
            Err(error) => assert_eq!((source.stored().await, error), (0, StoreError::Conflict)),
        }
    }
}

#[tokio::test]
#[ignore = "needs THREADLE_TEST_POSTGRES"]
async fn a_hold_keeps_the_sweeps_of_other_nodes_away() {
    let database = Database::new();
    let (one, other) = tokio::join!(node(&database.url), node(&database.url));
    let (held, free) = (Writer::with(&one, &["a"]).await, Writer::with(&one, &["b"]).await);
    let _family = other.hold(Hold::Family(held.record.id())).await.unwrap();
    let everything = other.hold(Hold::Everything).await.unwrap();
    held.delete().await;
    free.delete().await;
    assert_eq!((held.stored().await, free.stored().await), (1, 1));
    assert!(one.vacuum().await.unwrap_err().to_string().contains("another node"));

    drop(everything);
    // Any new hold stores the list at once, where a beat would take a second.
    drop(other.hold(Hold::Family(ThreadId::generate())).await.unwrap());
    sweep(&one).await;
    assert_eq!((held.stored().await, free.stored().await), (1, 0));
    other.close().await;
    sweep(&one).await;
    assert_eq!(held.stored().await, 0);
}
