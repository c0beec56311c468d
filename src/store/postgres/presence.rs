//! This node among the others: its own connection, on which it listens and gives signs of life.

use std::{
    collections::HashMap,
    convert::Infallible,
    future::poll_fn,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::oneshot,
    time::{Instant, MissedTickBehavior, interval, sleep, timeout},
};
use tokio_postgres::{AsyncMessage, Client};

use super::{
    database::{Database, RETRY_PAUSE, session},
    failure::Failure,
    journal::{FILE_INBOX, Journal},
    signals::Signals,
    sql::{Id, column, count},
};
use crate::store::{Claim, Hold, NodeId, Result, StoreError};

/// `threadle_beat` reckons with this pace.
const BEAT: Duration = Duration::from_secs(1);
/// The least time from one filing to the next. Writes within it are filed together, with one wake-up.
const FILING_INTERVAL: Duration = Duration::from_millis(2);
/// The same for a node that is alone, and has nobody to tell.
const LONE_FILING_INTERVAL: Duration = Duration::from_millis(25);
/// A connection that takes longer over a statement is given up.
const STALL: Duration = Duration::from_secs(15);

const SET_HOLDS: &str = "UPDATE threadle_nodes SET holds = $2, holds_all = $3
                         WHERE id = $1 AND (holds <> $2 OR holds_all <> $3)";
const SURVEY: &str =
    "SELECT vacuums, ARRAY(SELECT id FROM threadle_nodes) AS nodes FROM threadle_store";

pub(super) struct Presence {
    pub node: NodeId,
    /// Raised by each vacuum, on any node.
    pub vacuums: AtomicU64,
    pub signals: Signals,
    database: Arc<Database>,
    journal: Arc<Journal>,
    /// The nodes that were alive at the last beat.
    living: Mutex<Vec<NodeId>>,
    /// Locked until a new list is stored, so that an older one cannot overtake it.
    holds: tokio::sync::Mutex<Holds>,
}

type Holds = HashMap<Hold, Weak<()>>;

/// Told how the first connection went.
type Joined = Option<oneshot::Sender<Result<()>>>;

impl Presence {
    pub fn new(
        node: NodeId,
        signals: Signals,
        database: Arc<Database>,
        journal: Arc<Journal>,
    ) -> Self {
        let (vacuums, living, holds) = Default::default();
        Self { node, vacuums, signals, database, journal, living, holds }
    }

    /// Stays connected until it is dropped. It gives up only if the first connection fails, or the
    /// store is migrated.
    pub async fn keep(self: Arc<Self>, joined: oneshot::Sender<Result<()>>) {
        tokio::select! {
            () = self.stay_connected(joined) => {}
            never = self.signals.keep_sending(&self.database) => match never {},
        }
    }

    async fn stay_connected(&self, joined: oneshot::Sender<Result<()>>) {
        let mut joined = Some(joined);
        loop {
            let mut was_up = false;
            let Err(failure) = self.attend(&mut joined, &mut was_up).await;
            let error = self.database.explain(failure);
            if let Some(joined) = joined.take() {
                let _ = joined.send(Err(error));
                return;
            }
            if let StoreError::NewerFormat(_) = error {
                return tracing::error!(%error, "this node can serve no more");
            }
            if was_up {
                tracing::warn!(%error, "lost touch with the database, and trying again");
            }
            sleep(RETRY_PAUSE * 2).await;
        }
    }

    /// The life of one connection.
    async fn attend(&self, joined: &mut Joined, was_up: &mut bool) -> Result<Infallible, Failure> {
        let (client, mut connection) =
            promptly(self.database.config.connect(self.database.tls.clone())).await?;
        let listen = async {
            while let Some(message) = poll_fn(|context| connection.poll_message(context)).await {
                match message? {
                    AsyncMessage::Notification(told) if told.channel() == self.signals.channel => {
                        self.signals.receive(told.payload());
                    }
                    AsyncMessage::Notification(_) => self.journal.grown.notify_one(),
                    _ => {}
                }
            }
            Err(Failure::Lost("it closed the connection".to_owned()))
        };
        let work = async {
            let listen = format!("{}; LISTEN threadle; LISTEN {}", session(), self.signals.channel);
            promptly(client.batch_execute(&listen)).await?;
            promptly(self.beat(&client, true)).await?;
            *was_up = true;
            self.signals.note_gap();
            if let Some(joined) = joined.take() {
                let _ = joined.send(Ok(()));
            }
            self.serve(&client).await
        };
        tokio::select! {
            ended = listen => ended,
            ended = work => ended,
        }
    }

    async fn serve(&self, client: &Client) -> Result<Infallible, Failure> {
        let mut beats = interval(BEAT);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                _ = beats.tick() => {
                    promptly(self.beat(client, false)).await?;
                    // Polling makes up for the wake-ups that were missed, or never sent.
                    self.journal.grown.notify_one();
                }
                () = self.journal.written.notified() => {}
            }
            let began = Instant::now();
            promptly(client.batch_execute(FILE_INBOX)).await?;
            let is_alone = self.living.lock().len() == 1;
            let interval = if is_alone { LONE_FILING_INTERVAL } else { FILING_INTERVAL };
            if let Some(rest) = interval.checked_sub(began.elapsed()) {
                sleep(rest).await;
            }
        }
    }

    /// Gives a sign of life and looks around.
    async fn beat(&self, client: &Client, reconnected: bool) -> Result<(), Failure> {
        let node = Id::from(self.node);
        client.execute("SELECT threadle_beat($1, $2)", &[&node, &reconnected]).await?;
        // Whoever has the list is storing it, and may be waiting for the database.
        if let Ok(mut holds) = self.holds.try_lock() {
            let (families, all) = still_held(&mut holds);
            client.execute(SET_HOLDS, &[&node, &families, &all]).await?;
        }
        let survey = client.query_one(SURVEY, &[]).await?;
        self.database.note_contact();
        self.vacuums.fetch_max(count(&survey, "vacuums")?, Ordering::Relaxed);
        let nodes: Vec<Id> = column(&survey, "nodes")?;
        let living: Vec<_> = nodes.into_iter().map(|Id(id)| NodeId(id)).collect();
        self.signals.note_living(&living);
        *self.living.lock() = living;
        Ok(())
    }

    pub async fn is_alive(&self, node: NodeId) -> Result<bool> {
        if node == self.node || self.living.lock().contains(&node) {
            return Ok(true);
        }
        let rows = self
            .database
            .query("SELECT FROM threadle_nodes WHERE id = $1", &[&Id::from(node)])
            .await?;
        Ok(!rows.is_empty())
    }

    pub async fn hold(&self, held: Hold) -> Result<Claim> {
        let mut holds = self.holds.lock().await;
        let hold = holds.get(&held).and_then(Weak::upgrade).unwrap_or_default();
        holds.insert(held, Arc::downgrade(&hold));
        let (families, all) = still_held(&mut holds);
        self.database.query(SET_HOLDS, &[&Id::from(self.node), &families, &all]).await?;
        Ok(Claim::new(hold))
    }

    /// Strikes off a node that is known to have ended, without the usual wait. One that is still
    /// connected stays, since a home can be copied.
    pub async fn succeed(&self, predecessor: NodeId) -> Result<()> {
        let sql = "DELETE FROM threadle_nodes WHERE id = $1 AND NOT threadle_is_connected($1)";
        self.database.query(sql, &[&Id::from(predecessor)]).await.map(drop)
    }

    /// Says goodbye, if the database is there to hear it.
    pub async fn leave(&self) -> Result<()> {
        let goodbye = async {
            let client = self.database.statements.get().await?;
            client
                .execute("DELETE FROM threadle_nodes WHERE id = $1", &[&Id::from(self.node)])
                .await?;
            Ok::<_, Failure>(client.batch_execute(FILE_INBOX).await?)
        };
        promptly(goodbye).await.map_err(|failure| failure.at(&self.database.place))
    }
}

/// The families that are held, and whether everything is.
fn still_held(holds: &mut Holds) -> (Vec<Id>, bool) {
    holds.retain(|_, hold| hold.strong_count() > 0);
    let families = holds.keys().filter_map(|held| match held {
        Hold::Family(family) => Some(Id::from(*family)),
        Hold::Everything => None,
    });
    (families.collect(), holds.contains_key(&Hold::Everything))
}

async fn promptly<T, E: Into<Failure>>(
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, Failure> {
    timeout(STALL, work).await.map_err(|_| Failure::timeout())?.map_err(Into::into)
}
