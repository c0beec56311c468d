//! What a token allows, and how much of that its connections are using on this node.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use crate::{
    model::{OwnerId, now_ms, seconds},
    protocol::{Access, Error, ErrorKind, Result, TokenInfo},
};

/// A token that has been idle may make this much time's worth of requests at once.
const BURST: Duration = Duration::from_secs(2);

/// A token that is in use. All its connections share it.
#[derive(Debug)]
pub(crate) struct Grant {
    pub token: TokenInfo,
    pub owner: Option<OwnerId>,
    /// Cancelled once the token is revoked or has expired.
    pub ended: CancellationToken,
    connections: Arc<Semaphore>,
    /// When the requests made so far would have ended, at the token's rate.
    paid_until: Mutex<Instant>,
}

/// One connection's share of a grant.
#[derive(Debug)]
pub(crate) struct Pass {
    pub grant: Arc<Grant>,
    _connection: OwnedSemaphorePermit,
}

impl Grant {
    pub fn new(token: TokenInfo) -> Arc<Self> {
        let connections = token.max_connections.map_or(Semaphore::MAX_PERMITS, |it| it as usize);
        Arc::new(Self {
            owner: token.owner.as_deref().map(OwnerId::of),
            token,
            ended: CancellationToken::new(),
            connections: Arc::new(Semaphore::new(connections)),
            paid_until: Mutex::new(Instant::now()),
        })
    }

    /// Admits one more connection.
    pub fn pass(self: &Arc<Self>) -> Result<Pass> {
        let _connection = Arc::clone(&self.connections).try_acquire_owned().map_err(|_| {
            let limit = self.token.max_connections.unwrap_or_default();
            let message =
                format!("this token has {limit} connections, which is its limit; close some");
            Error::new(ErrorKind::Busy, message)
        })?;
        Ok(Pass { grant: Arc::clone(self), _connection })
    }

    pub fn is_expired(&self) -> bool {
        self.token.expires_at.is_some_and(|at| at <= seconds(now_ms()))
    }

    /// Whether it has no connection, and a new grant would allow no more than it does.
    pub fn is_idle(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1 && *self.paid_until.lock() <= Instant::now()
    }

    /// Counts a request, or else says how long it is too early.
    pub fn spend(&self) -> Result<(), Duration> {
        let Some(rate) = self.token.requests_per_second else { return Ok(()) };
        let (now, mut paid_until) = (Instant::now(), self.paid_until.lock());
        let next = (*paid_until).max(now) + Duration::from_secs(1) / rate.max(1);
        match (next - now).saturating_sub(BURST) {
            Duration::ZERO => *paid_until = next,
            early => return Err(early),
        }
        Ok(())
    }

    /// Fails unless the token may call a method that needs `access`.
    pub fn check(&self, method: &str, access: Access) -> Result<()> {
        let why = match access {
            _ if self.ended.is_cancelled() || self.is_expired() => "has expired or been revoked",
            Access::Inspect | Access::Operate if self.owner.is_some() => {
                "reaches only its owner's threads"
            }
            Access::Write | Access::Operate if self.token.read_only => "is read-only",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Forbidden, format!("{method} is not allowed: this token {why}")))
    }
}
