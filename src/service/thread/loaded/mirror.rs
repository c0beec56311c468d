//! A turn that another server runs, as this server's subscribers see it.
//!
//! Its progress and its durable changes come by different ways. Each piece of progress names the
//! change that it follows, and is put in its place among them.

use super::{ActiveTurn, LoadedThread, Progress, State, TurnOwner};
use crate::{
    model::{Json, Seq, TurnId},
    protocol::Result,
    service::{
        connections::{Live, Signal},
        history::ThreadSnapshot,
    },
};

/// How much progress may wait for a thread's changes. The rest is lost, and the items still come.
const MAX_EARLY: usize = 4096;

/// Progress from another server.
pub(crate) struct Mirrored {
    /// The change that it follows.
    pub seq: Seq,
    pub method: &'static str,
    pub progress: Progress,
    pub params: Json,
}

impl State {
    /// Relays the early progress that comes before the change `next`.
    pub(super) fn release_early(&mut self, next: Seq) {
        while self.early.front().is_some_and(|early| early.seq < next)
            && let Some(early) = self.early.pop_front()
        {
            self.show(early);
        }
    }

    fn show(&mut self, Mirrored { method, progress, params, .. }: Mirrored) {
        self.mirror_turn(&progress.turn_id);
        // The server that runs the turn has taken it, so it is well formed.
        let _ = self.relay(method, progress, params);
    }

    fn mirror_turn(&mut self, id: &TurnId) {
        if self.turn.as_ref().is_none_or(|turn| turn.id != *id && !turn.needs_memory()) {
            self.turn = Some(ActiveTurn::new(id.clone(), TurnOwner::Elsewhere));
        }
    }
}

impl LoadedThread {
    /// Tells the other servers of something in the open turn.
    pub(super) fn signal(&self, state: &State, what: impl Fn() -> Live) {
        if let (Some(turn), Some(snapshot)) = (&state.turn, &state.snapshot) {
            let (thread, seq) = (self.id, snapshot.seq());
            Signal::send(&*self.store, || Signal::Live {
                thread,
                turn: turn.id.clone(),
                seq,
                what: what(),
            });
        }
    }

    /// Relays progress, now or once its place has come. Gives it back if its place has passed.
    pub fn mirror(&self, mirrored: Mirrored) -> Option<Mirrored> {
        let mut state = self.state.lock();
        let known = state.snapshot.as_ref()?.seq();
        if mirrored.seq < known {
            return Some(mirrored);
        }
        if state.early.len() < MAX_EARLY {
            state.early.push_back(mirrored);
        }
        state.release_early(known + 1);
        None
    }

    /// Relays progress whose place has passed, unless its item or its turn is finished.
    pub async fn mirror_late(&self, mirrored: Mirrored) -> Result<()> {
        let _no_change_meanwhile = self.write.lock().await;
        let is_running =
            |it: &ThreadSnapshot| it.running_turn() == Some(&mirrored.progress.turn_id);
        let Some(ThreadSnapshot { history, .. }) = self.last_seen().filter(is_running) else {
            return Ok(());
        };
        let stored = match mirrored.progress.item_id() {
            Some(item) => history.latest_version(&item, Some(history.marks.turn)).await?,
            None => None,
        };
        if stored.is_none_or(|stored| stored.open) {
            self.state.lock().show(mirrored);
        }
        Ok(())
    }

    /// Makes ready to put the questions of a turn that another server runs, if it still does.
    pub fn mirror_turn(&self, id: &TurnId) {
        let mut state = self.state.lock();
        if state.snapshot.as_ref().is_some_and(|snapshot| snapshot.running_turn() == Some(id)) {
            state.mirror_turn(id);
        }
    }
}
