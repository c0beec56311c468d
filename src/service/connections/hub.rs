//! Every connection, and the events that are not for one thread's subscribers alone.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use parking_lot::RwLock;
use tokio::sync::watch;

use super::{
    Notice,
    peer::{Peer, PeerId},
};
use crate::{
    model::{OwnerId, Thread, ThreadStartReason},
    protocol::{Extended, HoldsThread, ThreadStartedNotification, ThreadUpdatedNotification},
    service::metrics::Metrics,
};

#[derive(Default)]
pub(crate) struct Hub {
    pub metrics: Metrics,
    peers: RwLock<Peers>,
    next_request: AtomicU64,
    committed: watch::Sender<()>,
}

#[derive(Default)]
struct Peers {
    all: BTreeMap<PeerId, Arc<Peer>>,
    watching_list: BTreeSet<PeerId>,
}

impl Hub {
    pub fn join(&self, peer: &Arc<Peer>) {
        self.peers.write().all.insert(peer.id(), Arc::clone(peer));
    }

    pub fn leave(&self, peer: PeerId) {
        let mut peers = self.peers.write();
        peers.all.remove(&peer);
        peers.watching_list.remove(&peer);
    }

    pub fn is_connected(&self, peer: PeerId) -> bool {
        self.peers.read().all.contains_key(&peer)
    }

    pub fn peer_count(&self) -> usize {
        self.peers.read().all.len()
    }

    pub fn has_peers(&self) -> bool {
        !self.peers.read().all.is_empty()
    }

    pub fn has_list_watchers(&self) -> bool {
        !self.peers.read().watching_list.is_empty()
    }

    /// Tells every connection that may know of a thread with this owner.
    pub fn broadcast(&self, owner: Option<OwnerId>, notice: &Notice) {
        for peer in self.peers.read().all.values().filter(|peer| peer.sees(owner)) {
            peer.send(notice);
        }
    }

    /// Tells of a new thread.
    pub fn announce(&self, thread: Extended<Thread>, reason: ThreadStartReason) {
        let (seq, Extended { base: thread, ext }) = (thread.base.seq, thread);
        let started = ThreadStartedNotification { thread, reason, seq };
        let owner = ext.owner.as_deref();
        self.broadcast(owner.map(OwnerId::of), &Notice::new(&started.owned_by(owner)));
    }

    pub fn watch_list(&self, peer: PeerId, watch: bool) {
        let watching = &mut self.peers.write().watching_list;
        if watch {
            watching.insert(peer);
        } else {
            watching.remove(&peer);
        }
    }

    /// Tells those who keep a live list. `thread` is called only if there are any.
    pub fn list_changed(&self, thread: impl FnOnce() -> Extended<Thread>) {
        let peers = self.peers.read();
        if !peers.watching_list.is_empty() {
            let Extended { base: thread, ext } = thread();
            let owner = ext.owner.as_deref();
            let notice = Notice::new(&ThreadUpdatedNotification { thread }.owned_by(owner));
            let owner = owner.map(OwnerId::of);
            peers
                .watching_list
                .iter()
                .filter_map(|id| peers.all.get(id).filter(|peer| peer.sees(owner)))
                .for_each(|peer| peer.send(&notice));
        }
    }

    /// An id for a request from the server. No two connections share one.
    pub fn request_id(&self) -> u64 {
        self.next_request.fetch_add(1, Ordering::Relaxed)
    }

    /// Marked as changed by every write to the durable store.
    pub fn commits(&self) -> watch::Receiver<()> {
        self.committed.subscribe()
    }

    pub fn note_commit(&self) {
        self.committed.send_replace(());
    }
}
