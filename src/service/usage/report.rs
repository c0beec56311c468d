//! One report: which rows of the ledger answer it, and their sums by its groups.

use std::{collections::BTreeMap, ops::Range};

use jiff::{Timestamp, fmt::temporal::DateTimeParser, tz::TimeZone};

use super::{
    books::{self, Book, Counts, DAY, EVER, QUARTER, Row},
    pages::Pages,
};
use crate::{
    model::{
        LATEST_SECOND,
        path::{indexed_folders, is_under, normal_path},
    },
    protocol::{Result, UsageGroup, UsageKey, UsageReadParams, UsageRow},
    service::error::invalid,
    store::{Store, ThreadRecord, decode},
};

/// Stands for no bound. It is a whole number of days, and far from overflowing.
const FAR: i64 = (LATEST_SECOND / DAY + 1) * DAY * 1_000_000;

pub(super) struct Report<'a> {
    owner: Option<&'a str>,
    /// A normal path.
    under: Option<String>,
    period: Range<i64>,
    groups: &'a [UsageGroup],
    zone: TimeZone,
    sums: BTreeMap<UsageKey, Counts>,
}

impl<'a> Report<'a> {
    pub fn new(params: &'a UsageReadParams) -> Result<Self> {
        let bound = |time: Option<i64>, none| time.unwrap_or(none).clamp(-FAR, FAR);
        let (since, until) = (bound(params.since, -FAR), bound(params.until, FAR));
        if since > until {
            return Err(invalid(format!("since ({since}) is after until ({until})")));
        }
        let zone = match &params.time_zone {
            None => TimeZone::UTC,
            Some(name) => DateTimeParser::new().parse_time_zone(name).map_err(|_| {
                invalid(format!("timeZone: this server knows no zone `{name:.64}`; give an offset, such as +02:00"))
            })?,
        };
        Ok(Self {
            owner: params.owner.as_deref(),
            under: params.under.as_deref().map(normal_path),
            period: since..until,
            groups: params.group_by.as_deref().unwrap_or_default(),
            zone,
            sums: BTreeMap::new(),
        })
    }

    pub async fn read_thread(&mut self, store: &dyn Store, thread: &ThreadRecord) -> Result<()> {
        let keys = books::thread_keys(thread.info.owner.as_deref(), thread.id(), &self.period);
        self.read(store, keys).await
    }

    pub async fn read_store(&mut self, store: &dyn Store) -> Result<()> {
        let under = self.under.clone();
        let by_place = self.has(UsageGroup::Cwd) || self.has(UsageGroup::Owner);
        let book = match (self.owner, under.as_deref()) {
            (Some(owner), _) if self.has(UsageGroup::Thread) => {
                return self.read(store, books::owner_keys(owner)).await;
            }
            (None, None) if !by_place => Book::Models,
            (None, Some(it)) if !by_place && indexed_folders(it).next() == Some(it) => {
                Book::Folder(it)
            }
            (owner, _) => Book::Places(owner),
        };
        for (span, period) in pieces(self.period.clone(), self.longest_span()) {
            self.read(store, book.keys(span, &period)).await?;
        }
        Ok(())
    }

    fn has(&self, group: UsageGroup) -> bool {
        self.groups.contains(&group)
    }

    /// The longest span whose sums each lie in one group.
    fn longest_span(&self) -> i64 {
        let is_utc = || {
            self.zone.to_fixed_offset().is_ok_and(|offset| offset.is_zero())
                || matches!(self.zone.iana_name(), Some("UTC" | "Etc/UTC"))
        };
        match self.has(UsageGroup::Day) {
            _ if self.has(UsageGroup::Thread) => 1,
            true if is_utc() => DAY,
            true => QUARTER,
            false if self.period == (-FAR..FAR) => EVER,
            false => DAY,
        }
    }

    async fn read(&mut self, store: &dyn Store, keys: Range<Vec<u8>>) -> Result<()> {
        let mut pages = Pages::of(store, keys);
        while let Some(rows) = pages.next().await? {
            for (_, row) in rows {
                self.add(&decode(&row)?);
            }
        }
        Ok(())
    }

    /// Counts a row if it passes the filters. One with no folder is from that folder's own book.
    pub fn add(&mut self, row: &Row) {
        let is_elsewhere = |(cwd, under): (&String, &String)| !is_under(cwd, under);
        if !self.period.contains(&row.time)
            || (self.owner.is_some() && self.owner != row.owner.as_deref())
            || row.cwd.as_ref().zip(self.under.as_ref()).is_some_and(is_elsewhere)
        {
            return;
        }
        let member =
            |group, value: &Option<String>| value.as_ref().filter(|_| self.has(group)).cloned();
        let day =
            || self.zone.to_datetime(Timestamp::from_second(row.time).unwrap_or_default()).date();
        let key = UsageKey {
            day: self.has(UsageGroup::Day).then(|| day().to_string()),
            model: member(UsageGroup::Model, &row.model),
            cwd: member(UsageGroup::Cwd, &row.cwd),
            owner: member(UsageGroup::Owner, &row.owner),
            thread: row.thread.filter(|_| self.has(UsageGroup::Thread)),
        };
        self.sums.entry(key).or_default().add(row.counts, 1);
    }

    pub fn rows(self) -> Vec<UsageRow> {
        let rows = self.sums.into_iter().map(|(key, sum)| UsageRow { key, usage: sum.into() });
        let mut rows: Vec<_> = rows.collect();
        UsageRow::sort(&mut rows);
        rows
    }
}

/// Splits a period into the longest spans that fit in it, up to `longest`.
fn pieces(period: Range<i64>, longest: i64) -> Vec<(i64, Range<i64>)> {
    let shorter = match longest {
        DAY => QUARTER,
        QUARTER => 1,
        _ => return vec![(longest, period)],
    };
    let start = period.start + (-period.start).rem_euclid(longest);
    let end = period.end - period.end.rem_euclid(longest);
    if start >= end {
        return pieces(period, shorter);
    }
    let (before, after) = (pieces(period.start..start, shorter), pieces(end..period.end, shorter));
    [before, vec![(longest, start..end)], after].concat()
}
