//! Why a turn fails, worded for whoever started it.

use std::{io, path::PathBuf, time::Duration};

use serde_json::Value;

use super::Agent;
use crate::{
    client,
    model::{InvalidJson, Json, TurnError},
    resume::ResumeError,
};

/// ACP's code for a missing login.
const AUTH_REQUIRED: i64 = -32000;

#[derive(Debug)]
pub(super) enum Failure {
    Spawn(io::Error),
    /// With the end of what it wrote to standard error.
    Ended(String),
    Silent(Duration),
    LoggedOut(String),
    /// The agent refused a call, or its model failed. It can take another turn.
    Refused(TurnError),
    Unreadable(InvalidJson),
    /// It cannot do as the thread's settings say.
    Policy(&'static str),
    NoFolder(String),
    Outside {
        folder: String,
        bound: PathBuf,
    },
    Seed(ResumeError),
    Server(client::Error),
}

impl Failure {
    pub fn refused(message: impl Into<String>) -> Self {
        Self::Refused(TurnError { message: message.into(), ..TurnError::default() })
    }

    /// From a JSON-RPC error object.
    pub fn of_error(error: &Json) -> Self {
        let error: Value = error.read().unwrap_or_default();
        let said = error["message"].as_str().unwrap_or("it gave no reason");
        let message = match error["data"]["details"].as_str() {
            Some(details) => format!("{said}: {details}"),
            None => said.to_owned(),
        };
        if error["code"] == AUTH_REQUIRED {
            Self::LoggedOut(message)
        } else {
            Self::refused(message)
        }
    }

    pub fn into_error(self, agent: &Agent) -> TurnError {
        let (name, program) = (&agent.name, &agent.command[0]);
        let again = "Send the message again, and it is started afresh";
        let mut error = TurnError::default();
        error.message = match self {
            Self::Spawn(cause) => match agent
                .profile
                .filter(|_| cause.kind() == io::ErrorKind::NotFound)
            {
                Some(profile) => format!(
                    "`{program}` is not on the PATH. Install it with `npm install -g {}`",
                    profile.packages
                ),
                None => format!("cannot run `{program}`: {cause}. Check the command for {name}"),
            },
            Self::Ended(last_words) => {
                let said = last_words.lines().rfind(|line| !line.trim().is_empty());
                let said = said.map(|line| format!(", and last said: {}", line.trim()));
                let message = format!("{name} has exited{}. {again}", said.unwrap_or_default());
                error.additional_details = Some(last_words).filter(|text| !text.is_empty());
                message
            }
            Self::Silent(time) => {
                format!(
                    "{name} said nothing for {} seconds, and was stopped. {again}",
                    time.as_secs()
                )
            }
            Self::LoggedOut(said) => format!(
                "{name} is not logged in ({said}). Run `{}` in a terminal, log in there, and send the \
                 message again",
                agent.profile.map_or(program.as_str(), |profile| profile.login)
            ),
            Self::Refused(own) => {
                error = own;
                format!("{name}: {}", error.message)
            }
            Self::Unreadable(cause) => format!("cannot read what {name} sent: {cause}. {again}"),
            Self::Policy(why) => format!("{name} {why}"),
            Self::NoFolder(folder) => {
                format!(
                    "the thread's folder {folder} does not exist. Give the thread another `cwd`"
                )
            }
            Self::Outside { folder, bound } => format!(
                "{name} works only under {}, and the thread's folder is {folder}. Change the one, or \
                 the other with --cwd",
                bound.display()
            ),
            Self::Seed(cause) => format!("cannot give {name} the thread's history: {cause}"),
            Self::Server(cause) => format!("cannot store what {name} did: {cause}"),
        };
        error
    }
}

impl From<client::Error> for Failure {
    fn from(cause: client::Error) -> Self {
        Self::Server(cause)
    }
}

impl From<InvalidJson> for Failure {
    fn from(cause: InvalidJson) -> Self {
        Self::Unreadable(cause)
    }
}
