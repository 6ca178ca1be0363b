//! Times as they are stored: RFC 3339, in UTC, to the second.

use jiff::Timestamp;
use jiff::tz::TimeZone;

pub(crate) fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

pub(crate) fn of(time: std::time::SystemTime) -> Option<String> {
    Some(format!("{:.0}", Timestamp::try_from(time).ok()?))
}

/// In the user's time zone, such as `2027-01-31 14:05`.
pub(crate) fn local(stored: &str) -> String {
    let format = |time: Timestamp| {
        time.to_zoned_datetime(TimeZone::system())
            .strftime("%F %R")
            .to_string()
    };
    stored.parse().map_or_else(|_| stored.to_owned(), format)
}
