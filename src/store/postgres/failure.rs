//! What goes wrong with a database, sorted by whether it is worth trying again.

use std::{error::Error as _, io};

use deadpool_postgres::{PoolError, TimeoutType};
use tokio_postgres::error::{DbError, SqlState};

use super::certificate;
use crate::store::StoreError;

/// What `threadle_check_format` raises, with the store's format as the detail.
const OTHER_FORMAT: &str = "TH001";

#[derive(Debug)]
pub(super) enum Failure {
    /// The connection could not be made, or broke. A write that was under way may have happened.
    Lost(String),
    /// The transaction gave way to another, and was rolled back.
    Yielded,
    Final(StoreError),
}

impl Failure {
    pub fn timeout() -> Self {
        Self::Lost("it does not answer".to_owned())
    }

    /// The error for a user. `place` says which database it is.
    pub fn at(self, place: &str) -> StoreError {
        match self {
            Self::Lost(cause) => StoreError::Unavailable(format!(
                "cannot reach PostgreSQL at {place} ({cause}); check that it runs, and THREADLE_STORE"
            )),
            Self::Yielded => {
                StoreError::Unavailable("its transactions keep deadlocking; try again".to_owned())
            }
            Self::Final(error) => error,
        }
    }

    fn reported(error: &DbError) -> Self {
        if error.code().code() == OTHER_FORMAT
            && let Some(Ok(format)) = error.detail().map(str::parse)
        {
            return StoreError::NewerFormat(format).into();
        }
        // The message alone: the detail and the context may quote what is stored.
        let message = error.message();
        let advice = match *error.code() {
            SqlState::T_R_DEADLOCK_DETECTED | SqlState::T_R_SERIALIZATION_FAILURE => {
                return Self::Yielded;
            }
            SqlState::ADMIN_SHUTDOWN
            | SqlState::CRASH_SHUTDOWN
            | SqlState::CANNOT_CONNECT_NOW
            | SqlState::CONNECTION_FAILURE
            | SqlState::IDLE_SESSION_TIMEOUT
            | SqlState::IDLE_IN_TRANSACTION_SESSION_TIMEOUT
            | SqlState::TOO_MANY_CONNECTIONS => return Self::Lost(message.to_owned()),
            SqlState::DISK_FULL => return StoreError::Full.into(),
            SqlState::DATA_CORRUPTED | SqlState::INDEX_CORRUPTED => {
                return StoreError::damaged(message).into();
            }
            SqlState::INVALID_PASSWORD | SqlState::INVALID_AUTHORIZATION_SPECIFICATION => {
                "check the user, the password and `sslmode`, in THREADLE_STORE, the PG variables or ~/.pgpass"
            }
            SqlState::INVALID_CATALOG_NAME => "create it with `createdb`, or name another",
            SqlState::INSUFFICIENT_PRIVILEGE | SqlState::INVALID_SCHEMA_NAME => {
                "make the user the owner of the database, or of a schema on its search_path"
            }
            SqlState::READ_ONLY_SQL_TRANSACTION => {
                "point THREADLE_STORE at the primary server, or add `target_session_attrs=primary`"
            }
            _ => "its own log says more",
        };
        StoreError::Unavailable(format!("PostgreSQL says: {message}; {advice}")).into()
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::Final(error)
    }
}

impl From<tokio_postgres::Error> for Failure {
    fn from(error: tokio_postgres::Error) -> Self {
        if let Some(reported) = error.as_db_error() {
            return Self::reported(reported);
        }
        let io_error = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
        if let Some(why) = io_error.and_then(certificate::refusal) {
            return StoreError::Unavailable(format!("PostgreSQL's certificate is refused: {why}"))
                .into();
        }
        if error.is_closed() || io_error.is_some() {
            return Self::Lost(with_cause(&error));
        }
        let cause = with_cause(&error);
        StoreError::Unavailable(format!(
            "PostgreSQL: {cause}; check THREADLE_STORE, the PG variables and ~/.pgpass"
        ))
        .into()
    }
}

impl From<PoolError> for Failure {
    fn from(error: PoolError) -> Self {
        let cause = match error {
            PoolError::Backend(error) => return error.into(),
            PoolError::Timeout(TimeoutType::Wait) => {
                "every connection to PostgreSQL is busy; try again, or raise `pool_size` in THREADLE_STORE"
                    .to_owned()
            }
            PoolError::Timeout(_) => return Self::timeout(),
            PoolError::PostCreateHook(error) => return Self::Lost(error.to_string()),
            PoolError::Closed | PoolError::NoRuntimeSpecified => "it is closed".to_owned(),
        };
        StoreError::Unavailable(cause).into()
    }
}

/// The driver's own message names only the step that failed.
pub(super) fn with_cause(error: &tokio_postgres::Error) -> String {
    error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}
