//! What a process is set up with: its home, its store and its model.

mod client;
mod excluded;
mod logging;
mod model;
mod options;
pub(crate) mod postgres;
mod remote;
pub(crate) mod settings;

pub(crate) use self::{client::ClientConfig, excluded::Excluded};
pub(crate) use self::{logging::Logging, remote::Remote};
pub use self::{
    model::{ApiKey, ModelApi, ModelConfig, UnknownModelApi},
    options::Options,
    settings::SettingsError,
};
