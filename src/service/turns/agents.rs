//! Attached agents, on this node and on the others, and which of them answers a thread.

use std::{collections::HashSet, path::Path, sync::Arc};

use parking_lot::Mutex;

use crate::{
    model::OwnerId,
    protocol::{Agent, Error, ErrorKind, Result},
    service::{
        connections::{Caller, Peer, PeerId, Signal},
        history::ThreadSnapshot,
    },
    store::{NodeId, Store},
};

const OFFERS_PER_CONNECTION: usize = 10_000;

pub(crate) struct Agents {
    store: Arc<dyn Store>,
    /// Oldest first.
    offers: Mutex<Vec<Offer>>,
}

struct Offer {
    agent: Agent,
    /// None for one of the operator's.
    owner: Option<OwnerId>,
    place: Place,
}

/// Where an agent is connected.
#[derive(Clone)]
pub(super) enum Place {
    Here(Arc<Peer>),
    Node(NodeId, PeerId),
}

impl Place {
    /// Its connection, with the node that has it if that is another.
    fn id(&self) -> (Option<NodeId>, PeerId) {
        match self {
            Self::Here(peer) => (None, peer.id()),
            Self::Node(node, peer) => (Some(*node), *peer),
        }
    }
}

impl Agents {
    pub fn new(store: Arc<dyn Store>) -> Self {
        Self { store, offers: Mutex::default() }
    }

    /// The closest fit: an agent for this very thread, then the one for the deepest folder that
    /// holds it, then one for any. Among equals, one on this node, and the latest to attach.
    ///
    /// An owner's agents answer that owner's threads alone, and come before the operator's, which
    /// answer only an `editor` that may use them.
    pub(super) fn choose(
        &self,
        thread: &ThreadSnapshot,
        editor: &Peer,
        is_stored: bool,
    ) -> Option<Place> {
        let (settings, owner) = (&thread.settings, thread.record.info.owner_id());
        let fit = |Offer { agent, owner: its, place }: &Offer| {
            let is_named = settings.agent.as_ref().map(|name| *name == agent.name);
            let in_folder = agent.cwd.as_ref().map(|cwd| Path::new(&settings.cwd).starts_with(cwd));
            let is_for_thread = agent.thread_id.map(|id| id == thread.id());
            let fits = its.map_or(editor.shares_agents(), |its| Some(its) == owner)
                && match place {
                    Place::Here(peer) => !peer.is_closed(),
                    Place::Node(..) => is_stored,
                }
                && is_named != Some(false)
                && is_for_thread != Some(false)
                && (is_named == Some(true) || in_folder != Some(false));
            let depth = agent.cwd.as_ref().filter(|_| in_folder == Some(true)).map(String::len);
            fits.then_some((its.is_some(), is_for_thread, depth, matches!(place, Place::Here(_))))
        };
        let offers = self.offers.lock();
        let fitting = offers.iter().filter_map(|offer| Some((fit(offer)?, &offer.place)));
        fitting.max_by_key(|(fit, _)| *fit).map(|(_, place)| place.clone())
    }

    /// Takes the offer. Its reply goes out ahead of any turn that the agent is given, and after
    /// the other nodes have been told.
    pub async fn attach(&self, caller: &Caller, agent: Agent) -> Result<()> {
        let peer = caller.peer();
        {
            let mut offers = self.offers.lock();
            let is_own = |offer: &Offer| offer.place.id() == (None, peer.id());
            offers.retain(|offer| !is_own(offer) || offer.agent != agent);
            if offers.iter().filter(|offer| is_own(offer)).count() >= OFFERS_PER_CONNECTION {
                let message = format!(
                    "a connection may attach {OFFERS_PER_CONNECTION} times; attach by folder instead of by thread"
                );
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            caller.reply_next();
            let offer =
                Offer { agent, owner: peer.owner_id(), place: Place::Here(Arc::clone(peer)) };
            self.signal(&offer);
            offers.push(offer);
        }
        self.store.flush_signals().await;
        Ok(())
    }

    /// Those that `asker` may know of. An operator's agent for one thread may be another owner's.
    pub fn seen_by(&self, asker: &Peer) -> Vec<Agent> {
        let is_shared = |offer: &Offer| {
            asker.shares_agents() && offer.owner.is_none() && offer.agent.thread_id.is_none()
        };
        let offers = self.offers.lock();
        let seen = offers.iter().filter(|offer| asker.sees(offer.owner) || is_shared(offer));
        seen.map(|offer| offer.agent.clone()).collect()
    }

    pub fn includes(&self, peer: PeerId) -> bool {
        self.offers.lock().iter().any(|offer| offer.place.id() == (None, peer))
    }

    pub fn remove(&self, peer: PeerId) {
        let mut offers = self.offers.lock();
        if offers.extract_if(.., |offer| offer.place.id() == (None, peer)).count() > 0 {
            Signal::send(&*self.store, || Signal::Detached { peer });
        }
    }

    /// Tells the other nodes of every agent that is attached here.
    pub(super) fn signal_all(&self) {
        self.offers.lock().iter().for_each(|offer| self.signal(offer));
    }

    fn signal(&self, Offer { agent, owner, place }: &Offer) {
        if let (None, peer) = place.id() {
            Signal::send(&*self.store, || Signal::Attached {
                peer,
                owner: *owner,
                agent: agent.clone(),
            });
        }
    }

    pub(super) fn add_foreign(
        &self,
        node: NodeId,
        peer: PeerId,
        owner: Option<OwnerId>,
        agent: Agent,
    ) {
        let mut offers = self.offers.lock();
        offers.retain(|offer| offer.place.id() != (Some(node), peer) || offer.agent != agent);
        offers.push(Offer { agent, owner, place: Place::Node(node, peer) });
    }

    pub(super) fn remove_foreign(&self, is_gone: impl Fn(NodeId, PeerId) -> bool) {
        self.offers
            .lock()
            .retain(|offer| !matches!(offer.place, Place::Node(node, peer) if is_gone(node, peer)));
    }

    /// The other nodes that have an agent.
    pub(super) fn nodes(&self) -> HashSet<NodeId> {
        self.offers.lock().iter().filter_map(|offer| offer.place.id().0).collect()
    }
}
