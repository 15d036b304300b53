//! Go's `time.Time` (time/time.go, Go 1.26), on jiff's calendar.
//!
//! The local zone is UTC, so that output does not depend on the machine.

use std::fmt;

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime};

use super::duration::{DAY, SECOND};
use super::layout;

pub const RFC3339: &str = "2006-01-02T15:04:05Z07:00";
pub const RFC3339_NANO: &str = "2006-01-02T15:04:05.999999999Z07:00";

const UNIX_EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// The calendar repeats every 400 years, weekdays included. Go has years far beyond jiff's 9999,
/// so whole cycles are set aside before jiff is asked.
const CYCLE_YEARS: i64 = 400;
const CYCLE_LENGTH: i128 = 146_097 * DAY;

#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// Nanoseconds since 1970.
    pub nanoseconds: i128,
    /// Seconds east of UTC.
    pub offset: i64,
}

/// What a calendar and a clock show at a time, in its own zone.
#[derive(Clone, Copy, Debug)]
pub struct Civil {
    pub year: i64,
    /// January is 1.
    pub month: i64,
    pub day: i64,
    /// The first of January is 1.
    pub day_of_year: i64,
    /// Sunday is 0.
    pub weekday: i64,
    pub hour: i64,
    pub minute: i64,
    pub second: i64,
    pub nanosecond: i64,
}

impl Time {
    /// The start of year 1, which Go gives for a time that it cannot read.
    pub const ZERO: Time = Time::from_unix(-62_135_596_800);

    pub const fn from_unix(seconds: i64) -> Time {
        Time { nanoseconds: seconds as i128 * SECOND, offset: 0 }
    }

    /// The time at which a clock that is `offset` seconds east of UTC shows `clock`.
    pub(super) fn from_clock(clock: DateTime, offset: i64) -> Time {
        let nanoseconds = clock.duration_since(UNIX_EPOCH).as_nanos() - i128::from(offset) * SECOND;
        Time { nanoseconds, offset }
    }

    /// `time.Parse`.
    pub fn parse(layout: &str, text: &str) -> Option<Time> {
        layout::parse(layout, text)
    }

    pub fn format(self, layout: &str) -> String {
        layout::format(self, layout)
    }

    /// The same moment on a clock that is `offset` seconds east of UTC.
    pub fn with_offset(self, offset: i64) -> Time {
        Time { offset, ..self }
    }

    pub fn add(self, nanoseconds: i128) -> Time {
        Time { nanoseconds: self.nanoseconds + nanoseconds, ..self }
    }

    /// `Time.AddDate`. Days past the end of a month carry over, where jiff would stop at its last
    /// day: 31 October plus a month is 1 December.
    pub fn add_date(self, years: i32, months: i32, days: i32) -> Time {
        let Civil { year, month, .. } = self.civil();
        let new_month = start_of_month(year + i64::from(years), month + i64::from(months));
        self.add(new_month - start_of_month(year, month) + i128::from(days) * DAY)
    }

    pub fn civil(self) -> Civil {
        let local = self.nanoseconds + i128::from(self.offset) * SECOND;
        let cycles = local.div_euclid(CYCLE_LENGTH) as i64;
        let in_cycle = local.rem_euclid(CYCLE_LENGTH);
        let clock = UNIX_EPOCH + SignedDuration::new((in_cycle / SECOND) as i64, (in_cycle % SECOND) as i32);
        Civil {
            year: i64::from(clock.year()) + cycles * CYCLE_YEARS,
            month: clock.month().into(),
            day: clock.day().into(),
            day_of_year: clock.day_of_year().into(),
            weekday: clock.weekday().to_sunday_zero_offset().into(),
            hour: clock.hour().into(),
            minute: clock.minute().into(),
            second: clock.second().into(),
            nanosecond: clock.subsec_nanosecond().into(),
        }
    }
}

/// Nanoseconds from 1970 to the start of a month. A month outside 1 to 12 carries into the year.
fn start_of_month(year: i64, month: i64) -> i128 {
    let year = year + (month - 1).div_euclid(12);
    let month = (month - 1).rem_euclid(12) + 1;
    let date = Date::new(year.rem_euclid(CYCLE_YEARS) as i16, month as i8, 1).expect("every month has a first day");
    date.duration_since(UNIX_EPOCH.date()).as_nanos() + i128::from(year.div_euclid(CYCLE_YEARS)) * CYCLE_LENGTH
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.format("2006-01-02 15:04:05.999999999 -0700 MST"))
    }
}
