//! Creating the tables, and checking the version of those that are there.

use deadpool_postgres::Client;
use uuid::Uuid;

use super::{failure::Failure, sql::Id};
use crate::store::{FORMAT_VERSION, StoreError};

const SCHEMA: &str = concat!(include_str!("tables.sql"), include_str!("functions.sql"));
/// The advisory lock under which nodes that start together take turns.
const SETTING_UP: i64 = i64::from_be_bytes(*b"threadle");

/// Makes the database ready for use, and gives the identity that the store was created with.
pub(super) async fn prepare(client: &mut Client) -> Result<Uuid, Failure> {
    let setup = client.transaction().await?;
    setup.execute("SELECT pg_advisory_xact_lock($1)", &[&SETTING_UP]).await?;
    let exists = "SELECT FROM pg_tables \
                  WHERE tablename = 'threadle_store' AND schemaname = ANY (current_schemas(false))";
    if setup.query(exists, &[]).await?.is_empty() {
        setup.batch_execute(SCHEMA).await?;
        let first_row = "INSERT INTO threadle_store VALUES ($1, gen_random_uuid())";
        setup.execute(first_row, &[&FORMAT_VERSION.cast_signed()]).await?;
    }

    // The version is read alone, since a newer format may have other columns.
    let format: i32 =
        setup.query_one("SELECT format FROM threadle_store", &[]).await?.try_get(0)?;
    if format.cast_unsigned() > FORMAT_VERSION {
        return Err(StoreError::NewerFormat(format.cast_unsigned()).into());
    }
    let Id(identity) =
        setup.query_one("SELECT identity FROM threadle_store", &[]).await?.try_get(0)?;
    setup.commit().await?;
    Ok(identity)
}
