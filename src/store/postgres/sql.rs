//! The store's values as PostgreSQL's.

use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::{
    Row,
    types::{FromSql, IsNull, ToSql, Type, accepts, to_sql_checked},
};
use uuid::Uuid;

use crate::{
    model::ThreadId,
    store::{NodeId, Result, StoreError},
};

pub(super) type Param<'a> = &'a (dyn ToSql + Sync);
type Malformed = Box<dyn Error + Sync + Send>;

/// A `uuid`.
#[derive(Debug, Clone, Copy)]
pub(super) struct Id(pub Uuid);

impl From<ThreadId> for Id {
    fn from(id: ThreadId) -> Self {
        Self(Uuid::from_bytes(*id.as_bytes()))
    }
}

impl From<NodeId> for Id {
    fn from(id: NodeId) -> Self {
        Self(id.0)
    }
}

impl From<Id> for ThreadId {
    fn from(id: Id) -> Self {
        Self::from_bytes(id.0.into_bytes())
    }
}

impl ToSql for Id {
    fn to_sql(&self, _: &Type, out: &mut BytesMut) -> Result<IsNull, Malformed> {
        out.extend_from_slice(self.0.as_bytes());
        Ok(IsNull::No)
    }

    accepts!(UUID);
    to_sql_checked!();
}

impl FromSql<'_> for Id {
    fn from_sql(_: &Type, raw: &[u8]) -> Result<Self, Malformed> {
        Ok(Self(Uuid::from_bytes(raw.try_into()?)))
    }

    accepts!(UUID);
}

/// A count as a `bigint`. Only a bound that means "all" is too large for one.
pub(super) fn bigint(count: impl TryInto<i64>) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

/// Stands for a text in an index, which takes neither any length nor `\0`.
pub(super) fn hash(text: &str) -> Vec<u8> {
    blake3::hash(text.as_bytes()).as_bytes().to_vec()
}

pub(super) fn column<'a, T: FromSql<'a>>(row: &'a Row, name: &str) -> Result<T> {
    row.try_get(name).map_err(StoreError::damaged)
}

/// A `bigint` column that holds a count.
pub(super) fn count<T: TryFrom<i64>>(row: &Row, name: &str) -> Result<T> {
    let out_of_range = |_| StoreError::damaged(format!("a `{name}` is out of range"));
    column::<i64>(row, name)?.try_into().map_err(out_of_range)
}
