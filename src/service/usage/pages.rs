//! Reading many of the ledger's rows.

use std::ops::Range;

use crate::{
    protocol::Result,
    store::{Select, Store, Table, TableRow},
};

/// A range of the ledger's rows, in pages, so that no read is long.
pub(super) struct Pages<'a> {
    store: &'a dyn Store,
    /// None after the last page.
    rest: Option<Range<Vec<u8>>>,
}

impl<'a> Pages<'a> {
    const ROWS: usize = 1024;

    pub fn of(store: &'a dyn Store, keys: Range<Vec<u8>>) -> Self {
        Self { store, rest: Some(keys).filter(|keys| !keys.is_empty()) }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<TableRow>>> {
        let Some(keys) = self.rest.take() else { return Ok(None) };
        let rows =
            self.store.read_table(Table::Usage, Select::Range(keys.clone(), Self::ROWS)).await?;
        self.rest = rows.get(Self::ROWS - 1).map(|(last, _)| [&last[..], &[0]].concat()..keys.end);
        Ok(Some(rows))
    }
}
