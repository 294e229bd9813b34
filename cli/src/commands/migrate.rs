//! `kevctl migrate`.

use database::Migrated;
use serde_json::json;

use crate::{exit::Exit, output::Output, session::Session};

pub(super) async fn run(output: &Output) -> anyhow::Result<Exit> {
    let session = Session::open_as_it_is(output).await?;
    let migrated = database::migrate(session.addresses.primary.connect().await?).await?;
    let Migrated { migrations, platform_tables, indexes, notes } = &migrated;
    let document = json!({"migrationsApplied": migrations, "platformTablesCreated": platform_tables, "indexesBuilt": indexes, "notes": notes});
    output.result(&document, |page| {
 match migrated == Migrated::default() {
        true => page.line("The database is up to date."),
        false => page.line(format_args!("Applied {migrations} migrations, created {platform_tables} platform tables and built {indexes} indexes.")),
    }
    notes.iter().for_each(|note| page.line(note));
    })?;
    Ok(Exit::Done)
}
