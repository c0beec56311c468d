//! The built-in runner.

use super::RunningTurn;
use crate::{
    model::{Json, TurnError},
    provider::ModelConfig,
};

pub(super) async fn run(_: RunningTurn, _: ModelConfig, _: Option<Json>) -> Result<(), TurnError> {
    Err(TurnError { message: "the runner is not built".to_owned(), ..TurnError::default() })
}
