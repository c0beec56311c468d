//! A thread's guards, and asking them before a fork, a revert, a checkout or a compaction.
//!
//! No lock is held while they think, so the operation is checked before and again after.

use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};
use tokio::time::timeout;

use super::LoadedThread;
use crate::{
    model::{Json, Seq, ThreadId, TurnId},
    protocol::*,
    service::{
        connections::{Caller, Notice, Peer, PeerId},
        error::conflict,
        history::{History, ThreadSnapshot, branch_point_at},
    },
};

#[derive(Default)]
pub(super) struct Guards {
    /// In the order that they came.
    all: Vec<Guard>,
    /// How many compactions they are being asked about.
    compactions: usize,
}

impl Guards {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn clear(&mut self) {
        self.all.clear();
    }
}

#[derive(Clone)]
struct Guard {
    peer: Arc<Peer>,
    patience: Duration,
}

/// Counts a compaction as under discussion for as long as it lives.
struct Discussion<'a>(&'a LoadedThread);

impl<'a> Discussion<'a> {
    fn open(thread: &'a LoadedThread) -> Self {
        thread.state.lock().guards.compactions += 1;
        Self(thread)
    }
}

impl Drop for Discussion<'_> {
    fn drop(&mut self) {
        self.0.state.lock().guards.compactions -= 1;
    }
}

/// Tells a guard that its answer is no longer wanted, unless it gave one.
struct Pending<'a> {
    peer: &'a Peer,
    thread_id: ThreadId,
    request_id: u64,
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        let Self { peer, thread_id, request_id } = *self;
        if peer.withdraw(request_id) {
            peer.send(&Notice::new(&ServerRequestResolvedNotification { thread_id, request_id }));
        }
    }
}

/// What the guards are told of any `operation` on the thread at `snapshot`.
pub(crate) fn changing(
    snapshot: &ThreadSnapshot,
    operation: ThreadOperation,
) -> ThreadChangingParams {
    ThreadChangingParams {
        thread_id: snapshot.id(),
        operation,
        seq: snapshot.seq(),
        running_turn_id: snapshot.running_turn().cloned(),
        branch_point: None,
        summary: None,
        automatic: None,
        transcript: None,
        summary_tokens: None,
    }
}

impl LoadedThread {
    /// Makes the peer a guard, or changes its patience if it is one.
    pub fn guard(&self, peer: &Arc<Peer>, patience: Duration) {
        let guards = &mut self.state.lock().guards.all;
        match guards.iter_mut().find(|guard| guard.peer.id() == peer.id()) {
            Some(guard) => guard.patience = patience,
            None => guards.push(Guard { peer: Arc::clone(peer), patience }),
        }
    }

    pub fn unguard(&self, peer: PeerId) {
        self.state.lock().guards.all.retain(|guard| guard.peer.id() != peer);
    }

    pub fn is_guarded(&self) -> bool {
        !self.state.lock().guards.is_empty()
    }

    /// The thread to ask the guards about, if it has any. A call that the thread would refuse
    /// anyway fails here, and troubles no guard.
    pub async fn snapshot_for_guards(
        self: &Arc<Self>,
        expected: Option<Seq>,
    ) -> Result<Option<ThreadSnapshot>> {
        if !self.is_guarded() {
            return Ok(None);
        }
        self.edit().await?.expect_active(expected)?;
        self.snapshot().await.map(Some)
    }

    /// Whether a compaction is waiting for the guards.
    pub fn awaits_guards_to_compact(&self) -> bool {
        self.state.lock().guards.compactions > 0
    }

    /// Asks the guards about a revert to before `turn`, and gives any summary of theirs.
    pub async fn consult_on_revert(
        self: &Arc<Self>,
        caller: &Caller,
        turn: &TurnId,
        expected: Option<Seq>,
    ) -> Result<Option<BranchSummaryRequest>> {
        let Some(from) = self.snapshot_for_guards(expected).await? else { return Ok(None) };
        let target = from.history.before_turn(turn).await?;
        self.consult_on_branch(caller, ThreadOperation::Revert, &from, &target, None).await
    }

    /// Asks the guards about going from `snapshot` to the path `target`. Gives the branch summary
    /// to use: a guard's, or else the one that the caller `asked` for.
    pub async fn consult_on_branch(
        &self,
        caller: &Caller,
        operation: ThreadOperation,
        snapshot: &ThreadSnapshot,
        target: &History,
        asked: Option<BranchSummaryRequest>,
    ) -> Result<Option<BranchSummaryRequest>> {
        let mut question = changing(snapshot, operation);
        question.branch_point = target.last_item_id().await?.map(branch_point_at);
        if let Some(BranchSummaryRequest::Text(text)) = &asked {
            question.summary = Some(text.clone());
        }
        let summary = self.consult(Some(caller), &question).await?;
        let has_items = snapshot.history.marks.item != 0;
        Ok(summary.filter(|_| has_items).map(BranchSummaryRequest::Text).or(asked))
    }

    /// Asks every guard at once. Fails at the first veto, and otherwise gives the summary of the
    /// earliest guard that has one.
    pub async fn consult(
        &self,
        caller: Option<&Caller>,
        question: &ThreadChangingParams,
    ) -> Result<Option<String>> {
        let guards = self.state.lock().guards.all.clone();
        let is_compaction = question.operation == ThreadOperation::Compaction;
        let _discussion = is_compaction.then(|| Discussion::open(self));
        // A guard may read the thread before it answers, and must not queue behind its own call.
        let own = caller
            .filter(|caller| guards.iter().any(|guard| guard.peer.id() == caller.peer().id()));
        own.inspect(|caller| caller.step_aside());

        let mut answers = FuturesUnordered::new();
        for (rank, guard) in guards.iter().enumerate() {
            answers.push(async move { (rank, self.ask_guard(guard, question).await) });
        }
        let mut summaries = Vec::new();
        while let Some((rank, answer)) = answers.next().await {
            if answer.allow == Some(false) {
                return Err(vetoed(question, &guards[rank].peer, answer.reason));
            }
            let summary = answer.summary.filter(|summary| !summary.trim().is_empty());
            summaries.extend(summary.map(|summary| (rank, summary)));
        }
        if own.is_some_and(|caller| caller.peer().is_closed()) {
            return Err(conflict("the connection closed before it answered thread/changing"));
        }
        Ok(summaries.into_iter().min().map(|(_, summary)| summary))
    }

    /// A guard that is silent, gone or failing allows. One that cannot be understood may have meant
    /// to refuse, so it does.
    async fn ask_guard(
        &self,
        Guard { peer, patience }: &Guard,
        question: &ThreadChangingParams,
    ) -> ThreadChangingResponse {
        let pending = Pending { peer, thread_id: self.id, request_id: self.hub.request_id() };
        let answer = peer.ask(pending.request_id, question);
        let Ok(Some(Ok(answer))) = timeout(*patience, answer).await else {
            return ThreadChangingResponse::default();
        };
        answer.parse::<Option<_>>().map(Option::unwrap_or_default).unwrap_or_else(|cause| {
            let message = format!("the answer to thread/changing cannot be read: {cause}");
            let warning = WarningNotification { thread_id: Some(self.id), message };
            peer.send(&Notice::new(&warning));
            ThreadChangingResponse::veto(warning.message)
        })
    }
}

fn vetoed(question: &ThreadChangingParams, guard: &Peer, reason: Option<String>) -> Error {
    let operation: String = Json::of(&question.operation).read().unwrap_or_default();
    let (thread, guard) = (question.thread_id, guard.client_name());
    let why = reason.as_deref().unwrap_or("it gave no reason");
    let message = format!("`{guard}` guards thread {thread}, and stopped the {operation}: {why}");
    Error::new(ErrorKind::Vetoed, message).with("reason", reason)
}
