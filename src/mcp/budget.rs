//! The limit on searches, for a server that sees turns only through the session's history.

use std::time::{Duration, Instant};

use crate::{
    model::{ThreadId, TurnId},
    recall::Allowance,
};

/// A session that nobody records into never shows a new turn, so a pause this long counts as one.
const PAUSE: Duration = Duration::from_secs(300);

/// A session, and its latest turn.
pub(super) type Turn = (ThreadId, Option<TurnId>);

pub(super) struct Budget {
    limit: u32,
    left: Allowance,
    /// The last search that was allowed.
    last: Option<(Turn, Instant)>,
}

impl Budget {
    pub fn new(limit: u32) -> Self {
        Self { limit, left: Allowance::new(limit), last: None }
    }

    /// Uses one of the turn's searches, or gives the refusal.
    pub fn spend(&mut self, turn: Turn, now: Instant) -> Result<(), String> {
        if self.last.as_ref().is_some_and(|(last, at)| *last != turn || now - *at >= PAUSE) {
            self.left = Allowance::new(self.limit);
        }
        self.left.spend()?;
        self.last = Some((turn, now));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pause_renews_the_searches_and_a_refusal_does_not_put_that_off() {
        let (mut budget, turn, start) =
            (Budget::new(1), (ThreadId::generate(), None), Instant::now());
        let allowed = [Duration::ZERO, PAUSE / 2, PAUSE, PAUSE]
            .map(|later| budget.spend(turn.clone(), start + later).is_ok());
        assert_eq!(allowed, [true, false, true, false]);
    }
}
