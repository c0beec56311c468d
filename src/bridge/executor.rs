//! An agent's process with one session open, whichever protocol it speaks.

use std::path::Path;

use super::{
    Settings,
    acp::{self, Acp},
    codex::Codex,
    failure::Failure,
    process::Process,
    turn::{Ending, Turn},
};
use crate::{model, protocol::TurnRunParams};

/// The session to work in.
#[derive(Clone, Copy)]
pub(super) enum Opening<'a> {
    New,
    /// One that the agent has worked in.
    Own(&'a str),
    /// One that was written for it.
    Seeded(&'a str),
}

pub(super) enum Executor {
    Acp(Box<Acp>),
    Codex(Box<Codex>),
}

impl Executor {
    /// Fails if the agent cannot keep to the thread's approval policy and sandbox.
    pub fn check(settings: &Settings, thread: &model::Settings) -> Result<(), Failure> {
        match settings.agent.is_app_server {
            true => Ok(()),
            false => acp::Freedom::of(&settings.agent, thread).map(drop),
        }
    }

    pub async fn start(settings: &Settings, cwd: &Path) -> Result<Self, Failure> {
        let process = Process::spawn(&settings.agent, cwd, settings.timeout)?;
        Ok(match settings.agent.is_app_server {
            true => Self::Codex(Codex::start(process).await?.into()),
            false => Self::Acp(Acp::start(process, cwd).await?.into()),
        })
    }

    /// Gives the session's id. After [`Failure::Refused`] another can be tried.
    pub async fn open(
        &mut self,
        settings: &Settings,
        run: &TurnRunParams,
        opening: Opening<'_>,
        is_ephemeral: bool,
    ) -> Result<String, Failure> {
        match self {
            Self::Acp(acp) => acp.open(settings, run, opening).await,
            Self::Codex(codex) => codex.open(settings, run, opening, is_ephemeral).await,
        }
    }

    /// Has the agent take the turn, with `preface` before the user's message.
    pub async fn run(
        &mut self,
        settings: &Settings,
        run: &TurnRunParams,
        preface: Option<String>,
        turn: &mut Turn,
    ) -> Result<Ending, Failure> {
        match self {
            Self::Acp(acp) => acp.run(settings, run, preface, turn).await,
            Self::Codex(codex) => codex.run(run, preface, turn).await,
        }
    }

    /// The model's window, once the agent has told it.
    pub fn window(&self) -> Option<u64> {
        match self {
            Self::Acp(acp) => acp.window,
            Self::Codex(codex) => codex.window,
        }
    }

    pub async fn idle(&mut self) {
        match self {
            Self::Acp(acp) => acp.process.idle().await,
            Self::Codex(codex) => codex.process.idle().await,
        }
    }

    pub async fn close(self) {
        match self {
            Self::Acp(acp) => acp.process.close().await,
            Self::Codex(codex) => codex.process.close().await,
        }
    }
}
