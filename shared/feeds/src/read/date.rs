//! Dates as publishers write them and as spreadsheets write them back. No zone means UTC.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike, NaiveDate, NaiveTime};
use regex::Regex;

use super::{Text, Unreadable};

const ZONED: [&str; 3] =
    ["%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M:%S%.f %#z"];
const DATES: [&str; 12] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d %B %Y",
    "%B %d, %Y",
    "%B %d %Y",
    "%d-%B-%Y",
    "%d-%B-%y",
    "%d %B %y",
    "%A, %B %d, %Y",
    "%A, %d %B %Y",
    "%Y%m%d",
];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

/// These catch a year that was read from the wrong digits.
const FIRST_YEAR: i32 = 1970;
const LAST_YEAR: i32 = 2100;

static YEAR_LAST: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^([0-9]{1,2})([/.-])([0-9]{1,2})[/.-]([0-9]{4}|[0-9]{2})([ T,].*)?$")
        .expect("a valid pattern")
});

/// Which comes first in a date like 03/04/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    DayFirst,
    MonthFirst,
}

/// What some text says, in Unix seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reading {
    Certain(i64),
    /// Only valid in this order, which tells how the rest of its file is written.
    Telling(i64, Order),
    Either {
        day_first: i64,
        month_first: i64,
    },
    NotADate,
}

pub(crate) fn read(text: &str) -> Reading {
    standard(text).map_or_else(|| by_formats(text), Reading::Certain)
}

/// Nearly every date is RFC 3339's, which is far quicker to read than by trying formats.
fn standard(text: &str) -> Option<i64> {
    let time = match text.len() {
        10 => text.parse::<NaiveDate>().ok()?.and_time(NaiveTime::MIN).and_utc().fixed_offset(),
        _ => DateTime::parse_from_rfc3339(text).ok()?,
    };
    is_believable(time.date_naive()).then(|| time.timestamp())
}

fn by_formats(text: &str) -> Reading {
    if let Some(parts) = YEAR_LAST.captures(text) {
        let year = if parts[4].len() == 2 { "%y" } else { "%Y" };
        let digits = format!(
            "{}/{}/{}{}",
            &parts[1],
            &parts[3],
            &parts[4],
            parts.get(5).map_or("", |time| time.as_str())
        );
        let day_first = with_format(&digits, &format!("%d/%m/{year}"));
        // Nobody writes the month first with dots.
        let month_first =
            with_format(&digits, &format!("%m/%d/{year}")).filter(|_| &parts[2] != ".");
        return match (day_first, month_first) {
            (Some(day_first), Some(month_first)) if day_first == month_first => {
                Reading::Certain(day_first)
            }
            (Some(day_first), Some(month_first)) => Reading::Either { day_first, month_first },
            (Some(time), None) => Reading::Telling(time, Order::DayFirst),
            (None, Some(time)) => Reading::Telling(time, Order::MonthFirst),
            (None, None) => Reading::NotADate,
        };
    }
    let zoned = || ZONED.iter().find_map(|format| DateTime::parse_from_str(text, format).ok());
    (DATES.iter().find_map(|format| with_format(text, format)))
        .or_else(|| {
            zoned().filter(|time| is_believable(time.date_naive())).map(|time| time.timestamp())
        })
        .map_or(Reading::NotADate, Reading::Certain)
}

fn with_format(text: &str, format: &str) -> Option<i64> {
    let (date, rest) = NaiveDate::parse_and_remainder(text, format)
        .ok()
        .filter(|(date, _)| is_believable(*date))?;
    let time = match rest
        .trim_start_matches(['T', ',', ' '])
        .trim_end_matches("UTC")
        .trim_end_matches(['Z', ' '])
    {
        "" => NaiveTime::MIN,
        time => TIMES.iter().find_map(|format| NaiveTime::parse_from_str(time, format).ok())?,
    };
    Some(date.and_time(time).and_utc().timestamp())
}

fn is_believable(date: NaiveDate) -> bool {
    (FIRST_YEAR..=LAST_YEAR).contains(&date.year())
}

/// A field's date, where `order` may say how its file writes the doubtful ones.
pub(crate) fn field_in_order(
    name: &str,
    text: &Text,
    order: impl FnOnce() -> Option<Order>,
) -> Result<Option<i64>, Unreadable> {
    let is_none = |text: &str| {
        ["0001-01-01", "1900-01-01"].iter().any(|placeholder| text.starts_with(placeholder))
            || ["-", "n/a", "na", "none", "null", "unknown", "tbc", "tbd"]
                .iter()
                .any(|word| text.eq_ignore_ascii_case(word))
    };
    let Some(text) = text.get().filter(|text| !is_none(text)) else { return Ok(None) };
    match read(text) {
        Reading::Certain(time) | Reading::Telling(time, _) => Ok(Some(time)),
        Reading::Either { day_first, month_first } => match order() {
            Some(Order::DayFirst) => Ok(Some(day_first)),
            Some(Order::MonthFirst) => Ok(Some(month_first)),
            None => Err(Unreadable::field(
                name,
                text,
                "day and month could be either way round; write dates as YYYY-MM-DD",
            )),
        },
        Reading::NotADate => Err(Unreadable::field(name, text, "not a date such as 2024-03-31")),
    }
}

/// The one order that the telling dates among these show, unless they disagree.
pub(crate) fn order_among(texts: impl IntoIterator<Item = Text>) -> Option<Order> {
    let mut orders = texts.into_iter().filter_map(|text| match read(&text) {
        Reading::Telling(_, order) => Some(order),
        _ => None,
    });
    let first = orders.next()?;
    orders.all(|order| order == first).then_some(first)
}

/// The date of a field that its record can do without. One that cannot be read is none.
pub(crate) fn side_field(text: &Text) -> Option<i64> {
    field("", text).ok().flatten()
}

/// A field's date, judged on its own.
pub(crate) fn field(name: &str, text: &Text) -> Result<Option<i64>, Unreadable> {
    field_in_order(name, text, || None)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MARCH_31: i64 = 1_711_843_200;

    #[test]
    fn spellings_of_one_day_agree() {
        for text in [
            "2024-03-31",
            "2024/3/31",
            "2024.03.31",
            "20240331",
            "31.03.2024",
            "31/03/2024",
            "3/31/24",
            "31-Mar-24",
            "31 March 2024",
            "Mar 31, 2024",
            "Sunday, March 31, 2024",
            "2024-03-31T00:00:00.0648Z",
            "2024-03-31 02:00:00 +0200",
            "2024-03-30T19:00:00-05:00",
            "3/31/2024 12:00:00 AM",
            "2024-03-31 00:00",
        ] {
            assert_eq!(field("date", &Text::new(text)).unwrap(), Some(MARCH_31), "{text}");
        }
    }

    #[test]
    fn doubtful_and_impossible_dates_are_not_guessed() {
        assert!(matches!(read("03/04/2024"), Reading::Either { .. }));
        assert!(matches!(read("03.04.2024"), Reading::Telling(_, Order::DayFirst)));
        for text in ["2024-02-30", "45382", "soon", "2024-03-31 teatime", "13/13/2024"] {
            assert_eq!(read(text), Reading::NotADate, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..Default::default() })]

        #[test]
        fn the_quick_reading_agrees_with_the_formats(
            text in "(19|20|00)[0-9]{2}-[01][0-9]-[0-3][0-9]([T ][0-2][0-9]:[0-5][0-9]:[0-6][0-9](\\.[0-9]{1,9})?(Z|[+-][01][0-9]:[03]0))?"
        ) {
            prop_assert_eq!(read(&text), by_formats(&text));
        }

        #[test]
        fn no_spelling_is_read_as_another_day(
            day in 0..20_000i64,
            format in prop::sample::select([DATES.as_slice(), &["%m/%d/%Y", "%d/%m/%y", "%d.%m.%Y"]].concat()),
        ) {
            let time = day * 86_400;
            let text = DateTime::from_timestamp_secs(time).unwrap().format(format).to_string();
            let order = if format.starts_with("%m") { Order::MonthFirst } else { Order::DayFirst };
            prop_assert_eq!(field_in_order("date", &Text::new(&text), || Some(order)).unwrap(), Some(time));
        }
    }
}
