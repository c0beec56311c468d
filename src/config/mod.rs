//! What a process is set up with: its home, its store and its model.

mod client;
mod excluded;
mod model;
mod options;
pub(crate) mod postgres;
pub(crate) mod settings;

pub(crate) use self::{client::ClientConfig, excluded::Excluded};
pub use self::{
    model::{ApiKey, ModelApi, ModelConfig, UnknownModelApi},
    options::Options,
    settings::SettingsError,
};
