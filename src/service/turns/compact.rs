//! A turn whose only work is a compaction.

use super::RunningTurn;
use crate::{
    model::TurnError,
    protocol::Result,
    service::compaction::{CompactionOrder, overtaken},
};

/// The work of a turn that `thread/compact/start` opened for a model to write in.
pub(crate) async fn compact_in_turn(turn: RunningTurn) -> Result<(), TurnError> {
    let compacted = async {
        let order = CompactionOrder::default();
        let preparing =
            turn.broker.compactor.prepare(turn.thread.snapshot().await?, &turn.client, &order);
        let Some(prepared) = turn.control.ended.run_until_cancelled(preparing).await.transpose()?
        else {
            return Ok(());
        };
        let mut draft = turn.edit().await?;
        if !prepared.stands(draft.snapshot()).await? {
            return Err(overtaken(draft.id()));
        }
        prepared.record(&mut draft).await?;
        draft.commit().await.map(drop)
    };
    compacted.await.map_err(|error| TurnError { message: error.message, ..TurnError::default() })
}
