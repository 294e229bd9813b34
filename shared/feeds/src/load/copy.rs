//! Rows that are known to be new go in by `COPY`, which is quicker than an upsert.

use std::fmt::Display;

use sqlx::PgConnection;

/// Rows for one table. A blank cell is null.
pub(super) struct NewRows(csv::Writer<Vec<u8>>);

impl NewRows {
    pub(super) fn new() -> Self {
        Self(csv::Writer::from_writer(Vec::new()))
    }

    pub(super) fn push<'a>(
        &mut self,
        cells: impl IntoIterator<Item = &'a str>,
    ) -> sqlx::Result<()> {
        self.0.write_record(cells).map_err(unwritable)
    }

    /// Stores them, and counts them. In the column `never_null`, a blank is empty text.
    pub(super) async fn store(
        self,
        transaction: &mut PgConnection,
        (table, columns, never_null): (&str, &str, &str),
    ) -> sqlx::Result<u64> {
        let file = self.0.into_inner().map_err(unwritable)?;
        if file.is_empty() {
            return Ok(0);
        }
        let statement = format!(
            r#"COPY "{table}" ({columns}) FROM STDIN (FORMAT csv, FORCE_NOT_NULL ({never_null}))"#
        );
        let mut copy = transaction.copy_in_raw(&statement).await?;
        copy.send(file).await?;
        copy.finish().await
    }
}

/// A cell that Postgres reads as an array.
pub(super) fn array(elements: &[impl ToString]) -> String {
    let quoted = elements.iter().map(|element| {
        format!(r#""{}""#, element.to_string().replace('\\', r"\\").replace('"', r#"\""#))
    });
    format!("{{{}}}", Vec::from_iter(quoted).join(","))
}

pub(super) fn unwritable(error: impl Display) -> sqlx::Error {
    sqlx::Error::Encode(error.to_string().into())
}
