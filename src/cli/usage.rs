//! `threadle usage`

use std::{
    collections::{BTreeMap, HashMap},
    io::{self, Write},
};

use anstyle::Style;
use anyhow::Result;
use jiff::{Timestamp, tz::TimeZone};

use super::{
    Context,
    filters::{FilterArgs, Filters},
    naming,
    output::{self, CYAN, DIM, Table},
    search::with_progress,
};
use crate::{
    client::Client,
    model::{ThreadId, TokenUsage},
    protocol::*,
};

const BAR_COLUMNS: u128 = 16;

#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Only the model calls that were made in this thread
    #[arg(conflicts_with = "file")]
    thread: Option<String>,
    /// What each row stands for. Several may be given, as in day,model
    #[arg(long, value_name = "GROUP", value_delimiter = ',', default_value = "day")]
    by: Vec<Group>,
    #[command(flatten)]
    filters: FilterArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Group {
    Day,
    Model,
    #[value(alias = "cwd")]
    Folder,
    Owner,
    Thread,
}

pub(super) async fn run(args: Args, context: &Context) -> Result<()> {
    let (filters, client) = (args.filters.resolve(context)?, context.connect().await?);
    let thread_id = match &args.thread {
        Some(name) => Some(naming::find(&client, name).await?.id),
        None => None,
    };
    let params = UsageReadParams {
        thread_id,
        owner: filters.owner.clone(),
        under: filters.under.clone(),
        since: filters.since,
        until: filters.until,
        group_by: Some(args.by.iter().map(|group| group.on_the_wire()).collect()),
        time_zone: Some(local_zone()),
    };
    let report = match filters.file {
        Some(_) => with_progress(&client, of_changers(&client, &filters, params)).await?,
        None => client.call(params).await?,
    };
    let (mut titles, mut mistake) = (HashMap::new(), None);
    if !context.json {
        for id in report.data.iter().filter_map(|row| row.key.thread) {
            let title = naming::read(&client, id).await.map(|thread| output::title(&thread, 40));
            titles.insert(id, title.unwrap_or_default());
        }
        if report.data.is_empty() {
            mistake = filters.mistake(&client, None).await?;
        }
    }
    context.page(&report, |out| match report.data.as_slice() {
        [] => writeln!(
            out,
            "{}",
            output::safe(mistake.as_deref().unwrap_or("No usage was recorded for that."))
        ),
        rows => write_table(out, &args.by, rows, &titles),
    })
}

/// The zone's name, so that summer time counts, or else its offset.
fn local_zone() -> String {
    let zone = TimeZone::system();
    let offset = || Timestamp::now().to_zoned_datetime(zone.clone()).strftime("%:z").to_string();
    zone.iana_name().map_or_else(offset, str::to_owned)
}

/// The usage of the threads that changed the file.
async fn of_changers(
    client: &Client,
    filters: &Filters,
    params: UsageReadParams,
) -> Result<UsageReadResponse> {
    let mut sums = BTreeMap::<UsageKey, TokenUsage>::new();
    for archived in [Some(false), Some(true)] {
        let changers = ThreadListParams { archived, ..Default::default() }
            .extended(|ext| ext.file.clone_from(&filters.file));
        for thread in naming::list_extended(client, changers, usize::MAX, |_| true).await? {
            let own = UsageReadParams { thread_id: Some(thread.base.id), ..params.clone() };
            for UsageRow { key, usage } in client.call(own).await?.data {
                sums.entry(key).and_modify(|sum| *sum = *sum + usage).or_insert(usage);
            }
        }
    }
    let mut data: Vec<_> = sums.into_iter().map(|(key, usage)| UsageRow { key, usage }).collect();
    UsageRow::sort(&mut data);
    Ok(UsageReadResponse { data })
}

impl Group {
    fn on_the_wire(self) -> UsageGroup {
        match self {
            Self::Day => UsageGroup::Day,
            Self::Model => UsageGroup::Model,
            Self::Folder => UsageGroup::Cwd,
            Self::Owner => UsageGroup::Owner,
            Self::Thread => UsageGroup::Thread,
        }
    }

    fn label(self, key: &UsageKey, titles: &HashMap<ThreadId, String>) -> String {
        let text = match self {
            Self::Day => key.day.clone(),
            Self::Model => key.model.clone().or_else(|| Some("(not named)".to_owned())),
            Self::Folder => key.cwd.clone(),
            Self::Owner => key.owner.clone(),
            Self::Thread => {
                key.thread.map(|id| format!("{} {}", output::short_id(id), titles[&id]))
            }
        };
        output::one_line(text.as_deref().unwrap_or("(none)"), 100)
    }
}

fn write_table(
    out: &mut impl Write,
    groups: &[Group],
    rows: &[UsageRow],
    titles: &HashMap<ThreadId, String>,
) -> io::Result<()> {
    let names: Vec<_> = groups.iter().map(|group| format!("{group:?}").to_uppercase()).collect();
    let (heading, plain) = (names.join(" · "), Style::new());
    let mut table = Table::new([
        (heading.as_str(), plain),
        ("INPUT", plain),
        ("OF IT CACHED", DIM),
        ("OUTPUT", plain),
        ("TOTAL", plain),
        ("", CYAN),
    ]);
    let most = rows.iter().map(|row| row.usage.total_tokens).max().unwrap_or(0);
    let mut push = |label: String, usage: TokenUsage, bar: String| {
        let counts = [
            usage.input_tokens,
            usage.cached_input_tokens,
            usage.output_tokens,
            usage.total_tokens,
        ];
        let [input, cached, output, total] = counts.map(output::number);
        table.push([label, input, cached, output, total, bar]);
    };
    for UsageRow { key, usage } in rows {
        let labels: Vec<_> = groups.iter().map(|group| group.label(key, titles)).collect();
        push(labels.join(" · "), *usage, bar(usage.total_tokens, most));
    }
    let total = rows.iter().fold(TokenUsage::default(), |sum, row| sum + row.usage);
    push("Total".to_owned(), total, String::new());
    table.write(out)
}

/// In eighths of a column. Any use at all shows.
fn bar(count: u64, most: u64) -> String {
    let eighths = (u128::from(count) * BAR_COLUMNS * 8).div_ceil(u128::from(most.max(1))) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
