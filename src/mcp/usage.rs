//! What the sessions in reach have spent.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{ToolError, session::Visit, threads::When};
use crate::protocol::{UsageGroup, UsageKey, UsageReadParams, UsageRow};

const ROWS: usize = 40;

#[derive(Deserialize, JsonSchema)]
pub(super) struct UsageArgs {
    /// day (in UTC), model or thread. Default: model.
    #[schemars(with = "Option<String>")]
    by: Option<UsageGroup>,
    #[serde(flatten)]
    when: When,
}

impl Visit<'_> {
    pub async fn usage(&self, args: UsageArgs) -> Result<String, ToolError> {
        self.import_folder().await?;
        let ((since, until), reach) = (args.when.bounds()?, self.reach());
        let by = args.by.unwrap_or(UsageGroup::Model);
        // The folders below are other projects, which are out of reach.
        let group_by =
            Some([by].into_iter().chain(reach.as_ref().map(|_| UsageGroup::Cwd)).collect());
        let params =
            UsageReadParams { under: reach.clone(), since, until, group_by, ..Default::default() };
        let mut rows = self.client.call(params).await?.data;
        rows.retain(|row| reach.is_none() || row.key.cwd == reach);
        let total: u128 = rows.iter().map(|row| u128::from(row.usage.total_tokens)).sum();
        if by == UsageGroup::Day {
            rows.reverse();
        }
        let lines: String = rows.iter().take(ROWS).map(describe).collect();
        let more = (rows.len() > ROWS).then(|| format!("[{} more rows]\n", rows.len() - ROWS));
        Ok(format!("{lines}{}Total: {total} tokens.", more.unwrap_or_default()))
    }
}

fn describe(UsageRow { key, usage }: &UsageRow) -> String {
    let UsageKey { day, model, owner, thread, .. } = key.clone();
    let name = day.or(model).or(owner).or(thread.map(|id| format!("threadId {id}")));
    format!(
        "{}: {} input ({} of it cached), {} output\n",
        name.as_deref().unwrap_or("not named"),
        usage.input_tokens,
        usage.cached_input_tokens,
        usage.output_tokens
    )
}
