//! Live turns across the nodes of a shared store.
//!
//! A turn runs on the node that its agent is connected to. That node signals its progress and its
//! questions to all others, which mirror them, and takes the first answer from any.

use std::{
    collections::{HashMap, VecDeque, hash_map::Entry},
    sync::Arc,
    time::Duration,
};

use futures_util::{StreamExt, stream::FuturesUnordered};
use parking_lot::Mutex;
use tokio::{
    sync::oneshot,
    time::{interval, timeout},
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Broker, Prompt, start::Started};
use crate::{
    config::ClientConfig,
    model::{Json, Seq, ThreadId, TurnId},
    protocol::*,
    service::{
        connections::{Caller, Grant, Identity, Live, Peer, Signal, Start},
        thread::{Mirrored, Question},
    },
    store::{Heard, NodeId, Store},
};

/// How long another node may take to start a turn. A dead one is struck off in about half of it.
const START_PATIENCE: Duration = Duration::from_secs(10);
const ROUND: Duration = Duration::from_secs(1);
/// How many signals may wait for one thread.
const MAX_WAITING: usize = 4096;

/// What this node has under way with the others.
#[derive(Default)]
pub(super) struct Nodes {
    starts: Mutex<HashMap<u64, oneshot::Sender<Result<TurnStartResponse>>>>,
    /// Their questions that are put here. Removing one withdraws it.
    questions: Mutex<HashMap<(NodeId, u64), DropGuard>>,
}

/// A signal that cannot be taken in without a read of the store.
enum Slow {
    Progress(Mirrored),
    Question(Asked),
}

struct Asked {
    from: (NodeId, u64),
    turn: TurnId,
    seq: Seq,
    method: &'static str,
    params: Json,
    withdrawn: CancellationToken,
}

impl Broker {
    fn store(&self) -> &dyn Store {
        &*self.threads.store
    }

    /// Has another node start the turn. The reply still comes ahead of the turn's events.
    pub(super) async fn start_on(
        &self,
        to: NodeId,
        caller: &Caller,
        params: &TurnStartParams,
        summary: Option<BranchSummaryRequest>,
    ) -> Result<TurnStartResponse> {
        let (peer, call, (reply, outcome)) =
            (caller.peer(), self.threads.hub.request_id(), oneshot::channel());
        let start = Box::new(Start {
            params: params.clone(),
            summary,
            cwd: peer.config().cwd.clone(),
            extended_items: peer.extended_items(),
            token: peer.grant().map(|grant| grant.token.clone()),
        });
        self.nodes.starts.lock().insert(call, reply);
        caller.reply_next();
        Signal::send(self.store(), || Signal::Start { to, call, start: start.clone() });
        let outcome = timeout(START_PATIENCE, outcome).await;
        self.nodes.starts.lock().remove(&call);
        outcome.ok().and_then(|it| it.ok()).unwrap_or_else(|| {
            let why = "the node that has the agent did not answer, and may or may not have started \
                       the turn; a retry with the same clientUserMessageId is safe";
            Err(Error::new(ErrorKind::Busy, why))
        })
    }

    /// Takes in the other nodes' signals, without end.
    pub async fn follow_other_nodes(self: &Arc<Self>) {
        // While a thread has a slow signal under way, its later ones wait behind that.
        let mut waiting = HashMap::<ThreadId, VecDeque<Slow>>::new();
        let mut under_way = FuturesUnordered::new();
        let take_in = async |thread, slow| {
            if let Err(error) = self.take_in_slowly(thread, slow).await {
                tracing::debug!(%thread, kind = ?error.kind, "cannot mirror a turn");
            }
            thread
        };
        let follow = async {
            loop {
                tokio::select! {
                    heard = self.store().next_signal() => {
                        let Some((thread, slow)) = self.take_in(heard, |id| waiting.contains_key(&id)) else { continue };
                        match waiting.get_mut(&thread) {
                            Some(queue) => queue.extend((queue.len() < MAX_WAITING).then_some(slow)),
                            None => {
                                waiting.insert(thread, VecDeque::new());
                                under_way.push(take_in(thread, slow));
                            }
                        }
                    }
                    Some(thread) = under_way.next() => match waiting.get_mut(&thread).and_then(VecDeque::pop_front) {
                        Some(slow) => under_way.push(take_in(thread, slow)),
                        None => drop(waiting.remove(&thread)),
                    },
                }
            }
        };
        tokio::join!(follow, self.forget_dead_agents());
    }

    async fn forget_dead_agents(&self) {
        let mut rounds = interval(ROUND);
        loop {
            rounds.tick().await;
            for node in self.agents.nodes() {
                if self.store().is_alive(node).await == Ok(false) {
                    self.agents.remove_foreign(|its, _| its == node);
                }
            }
        }
    }

    /// Acts on a signal, or gives what is left to do for it.
    fn take_in(
        self: &Arc<Self>,
        heard: Heard,
        is_held_up: impl Fn(ThreadId) -> bool,
    ) -> Option<(ThreadId, Slow)> {
        let Heard::Message(from, message) = heard else {
            self.forget_node(|_| true);
            Signal::send(self.store(), || Signal::Hello);
            self.signal_all();
            return None;
        };
        let here = self.store().node();
        match serde_json::from_slice(&message).ok()? {
            Signal::Hello => {
                self.forget_node(|node| node == from);
                self.signal_all();
            }
            Signal::Attached { peer, owner, agent } => {
                self.agents.add_foreign(from, peer, owner, agent)
            }
            Signal::Detached { peer } => {
                self.agents.remove_foreign(|node, its| (node, its) == (from, peer))
            }
            Signal::Live { thread, seq, what: Live::Progress { method, params }, .. } => {
                let method = RELAYED_NOTIFICATIONS.iter().find(|known| **known == method)?;
                let mut mirrored = Mirrored { seq, method, progress: params.read()?, params };
                if let Some(loaded) = self.threads.in_memory(thread).filter(|_| !is_held_up(thread))
                {
                    loaded.touch();
                    mirrored = loaded.mirror(mirrored)?;
                }
                return Some((thread, Slow::Progress(mirrored)));
            }
            Signal::Live { thread, turn, seq, what: Live::Question { id, method, params } } => {
                let method = RELAYED_REQUESTS.iter().find(|known| **known == method)?;
                let (mut questions, withdrawn) =
                    (self.nodes.questions.lock(), CancellationToken::new());
                if let Entry::Vacant(unknown) = questions.entry((from, id)) {
                    unknown.insert(withdrawn.clone().drop_guard());
                    let asked = Asked { from: (from, id), turn, seq, method, params, withdrawn };
                    return Some((thread, Slow::Question(asked)));
                }
            }
            Signal::Resolved { question } => {
                drop(self.nodes.questions.lock().remove(&(from, question)))
            }
            Signal::Answer { to, question, answer } if to == here => {
                self.threads
                    .in_memory(self.awaited.thread_of(question)?)?
                    .settle_request(question, Some(answer));
            }
            Signal::Start { to, call, start } if to == here => {
                let broker = Arc::clone(self);
                self.tasks.spawn(async move {
                    let outcome = Box::new(broker.start_for_node(*start).await);
                    Signal::send(broker.store(), || Signal::Started {
                        to: from,
                        call,
                        outcome: outcome.clone(),
                    });
                });
            }
            Signal::Started { to, call, outcome } if to == here => {
                // Its caller may have stopped waiting.
                drop(self.nodes.starts.lock().remove(&call)?.send(*outcome));
            }
            Signal::Answer { .. } | Signal::Start { .. } | Signal::Started { .. } => {}
        }
        None
    }

    /// Forgets the agents and the questions of nodes that are about to say anew what they have.
    fn forget_node(&self, is_meant: impl Fn(NodeId) -> bool) {
        self.agents.remove_foreign(|node, _| is_meant(node));
        self.nodes.questions.lock().retain(|(node, _), _| !is_meant(*node));
    }

    fn signal_all(&self) {
        self.agents.signal_all();
        self.threads.all_in_memory().iter().for_each(|loaded| loaded.signal_questions());
    }

    async fn take_in_slowly(self: &Arc<Self>, thread: ThreadId, slow: Slow) -> Result<()> {
        let loaded = self.threads.load(thread).await?;
        let Asked { from, turn, seq, method, params, withdrawn } = match slow {
            Slow::Question(asked) => asked,
            Slow::Progress(mirrored) => {
                let Some(late) = loaded.mirror(mirrored) else { return Ok(()) };
                return loaded.mirror_late(late).await;
            }
        };
        loaded.refresh(seq).await?;
        loaded.mirror_turn(&turn);
        let (broker, id) = (Arc::clone(self), self.threads.hub.request_id());
        let question = Question {
            id,
            method,
            params,
            turn: Some(turn),
            asker: None,
            call: None,
            is_mirrored: true,
        };
        self.tasks.spawn(async move {
            let asking = withdrawn.run_until_cancelled(broker.ask(&loaded, question, || ()));
            if let Some(Some(Ok(answer))) = broker.tasks.unless_stopped(asking).await {
                let (to, question) = from;
                Signal::send(broker.store(), || Signal::Answer {
                    to,
                    question,
                    answer: answer.clone(),
                });
            }
            // Once it has been withdrawn, the entry is that of the same question asked anew.
            if !withdrawn.is_cancelled() {
                broker.nodes.questions.lock().remove(&from);
            }
        });
        Ok(())
    }

    /// Starts a turn for a caller on another node, whose access has been checked there.
    async fn start_for_node(self: &Arc<Self>, start: Start) -> Result<TurnStartResponse> {
        let Start { params, summary, cwd, extended_items, token } = start;
        let config = ClientConfig { cwd, is_stateless: true, ..ClientConfig::default() };
        let peer = Peer::new(config, token.map(|token| Grant::new(token).pass()).transpose()?);
        peer.identify(Identity { extended_items, ..Identity::default() });
        let caller = Caller::new(peer, false, ());
        let prompt = Prompt::new(&caller, &params.input, params.client_user_message_id.as_deref())?;
        let loaded = self.threads.load(params.thread_id).await?;
        match self.start_here(&caller, &loaded, prompt, &params, summary.as_ref()).await? {
            Started::Here(response) => Ok(response),
            Started::Elsewhere(_) => Err(Error::new(
                ErrorKind::Busy,
                "the agent has just moved to another node; send this again",
            )),
        }
    }
}
