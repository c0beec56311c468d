//! What each method does.

mod peer;
mod unbuilt;

use std::{path::PathBuf, sync::Arc};

pub(crate) use self::{peer::*, unbuilt::Unbuilt};
use crate::{model::Json, protocol::Result};

pub(crate) struct ServiceConfig {
    pub home: PathBuf,
    pub store_url: Option<String>,
}

#[derive(Clone)]
pub(crate) struct Service;

impl Service {
    pub async fn open(_: ServiceConfig) -> Result<Self> {
        Ok(Self)
    }

    pub fn connect(&self, _: &Arc<Peer>) {}

    pub async fn disconnect(&self, _: &Arc<Peer>) {}

    pub async fn on_notification(&self, _: &Arc<Peer>, _: &str, _: Json) {}

    pub fn on_answer(&self, _: &Arc<Peer>, _: u64, _: Result<Json, Json>) {}

    pub fn is_busy(&self) -> bool {
        false
    }

    pub async fn shutdown(&self) {}
}
