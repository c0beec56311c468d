//! Reading a thread's present path whole.

use super::{Client, Result};
use crate::{
    model::ThreadId,
    protocol::{ThreadEvent, ThreadExportParams, ThreadHeader},
};

impl Client {
    /// All pages of a flattened export.
    pub(crate) async fn present_path(
        &self,
        thread_id: ThreadId,
    ) -> Result<(ThreadHeader, Vec<ThreadEvent>)> {
        let mut params = ThreadExportParams { thread_id, flatten: true, cursor: None };
        let mut events = Vec::new();
        loop {
            let page = self.call(params.clone()).await?;
            events.extend(page.events);
            params.cursor = page.next_cursor;
            if params.cursor.is_none() {
                return Ok((page.header, events));
            }
        }
    }
}
