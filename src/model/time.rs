//! The wall clock.

/// Milliseconds since the Unix epoch.
pub(crate) fn now_ms() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// Whole seconds, which is how threads and turns state their times.
pub(crate) fn seconds(ms: i64) -> i64 {
    ms.div_euclid(1000)
}

/// The end of the year 9999. A later time in Unix seconds was meant as milliseconds.
pub(crate) const LATEST_SECOND: i64 = 253_402_300_799;
