//! FIRST's EPSS scores: CSV under a line such as `#model_version:v2025.03.14,score_date:2026-08-16T12:00:00Z`.

use std::io::BufRead;

use crate::{
    FileError, Input,
    load::scores::Score,
    read::{
        Release, Sink, Text, Unreadable, date,
        table::{self, Columns},
    },
};

const COLUMNS: Columns =
    Columns { required: &["cve", "epss", "percentile"], dates: &[], keeps_ragged_rows: false };

pub(crate) fn parse(input: &Input, sink: &mut Sink<Score>) -> Result<(), FileError> {
    let (year, mut head) = (sink.year, Vec::new());
    input.open(&Default::default())?.read_until(b'\n', &mut head)?;
    let head = String::from_utf8_lossy(&head);
    let stated = |name: &str| {
        let fields = head.split([',', ';', '\t']);
        Text::new(
            fields
                .filter_map(|field| field.trim_matches(['#', '"', ' ']).strip_prefix(name))
                .next()
                .unwrap_or_default(),
        )
    };
    let version = stated("model_version:").get().map(str::to_owned);
    sink.tally.release =
        Release { version, date: date::side_field(&stated("score_date:")), count: None };
    table::rows(input, input.open(&sink.meter)?, sink, COLUMNS, |row| {
        let share = |column| {
            let text = row.text(column);
            let number =
                text.replace(',', ".").parse().ok().filter(|share| (0.0..=1.0).contains(share));
            number.ok_or_else(|| Unreadable::field(column, &text, "not a number from 0 to 1"))
        };
        let cve = Unreadable::unless_cve("cve", &row.text("cve"), year)?;
        Ok(vec![Score { cve, score: share("epss")?, percentile: share("percentile")? }])
    })
}
