//! `threadle acp`

use std::sync::Arc;

use anyhow::Result;
use tokio::io::{stdin, stdout};

use super::{Context, agent::Beside};
use crate::acp;

pub(super) async fn run(beside: Beside, context: &Context) -> Result<()> {
    let (backend, agents) = (context.backend().await?.clone(), beside.agents.clone());
    let serve = async {
        acp::serve(Arc::new(acp::Settings { backend, agents }), stdin(), stdout()).await;
        Ok(())
    };
    beside.serve(context, serve).await
}
