//! A CronJob's schedule, as the server's cron library reads it.

use super::field::shown;

const MACROS: &[&str] = &["@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly"];

struct Part {
    title: &'static str,
    least: u32,
    most: u32,
    /// For the numbers from `least` on.
    names: &'static [&'static str],
}

const PARTS: [Part; 5] = [
    Part { title: "minute", least: 0, most: 59, names: &[] },
    Part { title: "hour", least: 0, most: 23, names: &[] },
    Part { title: "day of the month", least: 1, most: 31, names: &[] },
    Part {
        title: "month",
        least: 1,
        most: 12,
        names: &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"],
    },
    Part { title: "day of the week", least: 0, most: 6, names: &["sun", "mon", "tue", "wed", "thu", "fri", "sat"] },
];

/// What is wrong with a schedule, in words that follow the field's name.
pub fn fault(schedule: &str) -> Option<String> {
    if schedule.contains("TZ") {
        return Some("must not name a time zone: set `timeZone` for that".to_owned());
    }
    if schedule.starts_with('@') {
        let is_valid = MACROS.contains(&schedule) || schedule.strip_prefix("@every ").is_some_and(is_duration);
        return (!is_valid).then(|| format!("is {}, and must be one of {}", shown(schedule), MACROS.join(", ")));
    }
    let fields: Vec<&str> = schedule.split_whitespace().collect();
    if fields.len() != PARTS.len() {
        return Some(format!("has {} fields, and must have 5: minute, hour, day, month and weekday", fields.len()));
    }
    fields.iter().zip(&PARTS).find_map(|(field, part)| {
        let wrong = field.split(',').find(|range| !range.is_empty() && !part.takes(range))?;
        Some(format!("has {} as its {}, which goes from {} to {}", shown(wrong), part.title, part.least, part.most))
    })
}

impl Part {
    /// The number that a name or digits stand for, if it is in range.
    fn number(&self, text: &str) -> Option<u32> {
        match self.names.iter().position(|name| name.eq_ignore_ascii_case(text)) {
            Some(index) => Some(self.least + index as u32),
            None => text.parse().ok().filter(|number| (self.least..=self.most).contains(number)),
        }
    }

    fn takes(&self, range: &str) -> bool {
        let (range, step) = range.split_once('/').unwrap_or((range, "1"));
        let (start, end) = range.split_once('-').unwrap_or((range, range));
        let is_ordered =
            matches!(start, "*" | "?") || self.number(start).zip(self.number(end)).is_some_and(|(a, b)| a <= b);
        is_ordered && step.parse::<u64>().is_ok_and(|step| step > 0)
    }
}

fn is_duration(text: &str) -> bool {
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut units = text.split(is_in_number).filter(|unit| !unit.is_empty());
    text == "0"
        || (text.starts_with(is_in_number)
            && !text.ends_with(is_in_number)
            && units.all(|unit| ["ns", "us", "µs", "ms", "s", "m", "h"].contains(&unit)))
}

fn is_in_number(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}
