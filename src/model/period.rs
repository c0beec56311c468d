//! Times as people type them: `2026-03-01`, `yesterday`, `7d`.

use std::str::FromStr;

use jiff::{
    Span, Timestamp, ZonedDateTime,
    civil::{Date, DateTime},
};

/// The Unix seconds that a day or a month covers, by the local clock. For a moment the two are equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Period {
    pub start: i64,
    /// The first second after it.
    pub end: i64,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "there is no such time; give a date (2026-03-01), a month (2026-03), a date and a time \
     (\"2026-03-01 14:00\"), today, yesterday, or a length of time (12h, 7d, 2w, 3mo)"
)]
pub(crate) struct InvalidPeriod;

impl FromStr for Period {
    type Err = InvalidPeriod;

    fn from_str(text: &str) -> Result<Self, InvalidPeriod> {
        Self::parse(text.trim(), &ZonedDateTime::now(), -1).map_err(|_| InvalidPeriod)
    }
}

impl Period {
    /// Reads `7d` as a time to come.
    pub fn ahead(text: &str) -> Result<Self, InvalidPeriod> {
        Self::parse(text.trim(), &ZonedDateTime::now(), 1).map_err(|_| InvalidPeriod)
    }

    /// `sign` says which way from `now` a length of time goes.
    fn parse(text: &str, now: &ZonedDateTime, sign: i64) -> Result<Self, jiff::Error> {
        let zone = || now.time_zone().clone();
        let moment = |time: Timestamp| Self { start: time.as_second(), end: time.as_second() };
        let midnight =
            |day: Date| day.to_zoned_datetime(zone()).map(|it| it.timestamp().as_second());
        let days = |first: Date, last: Date| -> Result<Self, jiff::Error> {
            Ok(Self { start: midnight(first)?, end: midnight(last.tomorrow()?)? })
        };
        match (text.to_ascii_lowercase().as_str(), text.matches('-').count()) {
            ("today", _) => days(now.date(), now.date()),
            ("yesterday", _) => now.date().yesterday().and_then(|day| days(day, day)),
            // A span could be written as `14:00:00` too, which nobody would mean so.
            (_, 0) if !text.contains(':') => {
                Ok(moment(now.checked_add(text.parse::<Span>()?.abs() * sign)?.timestamp()))
            }
            _ if text.contains(':') => match text.parse() {
                Ok(with_offset) => Ok(moment(with_offset)),
                Err(_) => {
                    Ok(moment(text.parse::<DateTime>()?.to_zoned_datetime(zone())?.timestamp()))
                }
            },
            (_, 1) => {
                let first = Date::strptime("%Y-%m-%d", format!("{text}-01"))?;
                days(first, first.last_of_month())
            }
            _ => Date::strptime("%Y-%m-%d", text).and_then(|day| days(day, day)),
        }
    }
}
