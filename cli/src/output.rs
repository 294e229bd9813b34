//! Results on standard output, and everything else on standard error. All text passes through
//! here, so that none from a feed can act on the terminal.

use std::{
    fmt::Display,
    io::{self, BufWriter, IsTerminal, Write},
    time::Duration,
};

use advisory::{acts_on_display, inert};
use comfy_table::{ContentArrangement, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::json;

pub(crate) struct Output {
    is_json: bool,
}

/// A result as people read it.
#[derive(Default)]
pub(crate) struct Page(Vec<String>);

impl Output {
    pub(crate) fn new(is_json: bool) -> Self {
        Self { is_json }
    }

    pub(crate) fn is_json(&self) -> bool {
        self.is_json
    }

    /// Prints a command's one result.
    pub(crate) fn result(
        &self,
        document: &impl Serialize,
        write: impl FnOnce(&mut Page),
    ) -> anyhow::Result<()> {
        let text = if self.is_json {
            serde_json::to_string_pretty(document)?
        } else {
            let mut page = Page::default();
            write(&mut page);
            page.0.join("\n")
        };
        self.file(&(text + "\n"))
    }

    /// Prints text as it is. JSON may still hold characters that a terminal acts on, and those
    /// are given their escapes. A reader that has gone, such as `head`, is no failure.
    pub(crate) fn file(&self, text: &str) -> anyhow::Result<()> {
        let is_hazard = |c: char| c != '\n' && acts_on_display(c);
        let mut stdout = BufWriter::new(io::stdout().lock());
        let written = text.split_inclusive(is_hazard).try_for_each(|part| {
            match part.strip_suffix(is_hazard).zip(part.chars().next_back()) {
                Some((plain, hazard)) => write!(stdout, "{plain}\\u{:04x}", u32::from(hazard)),
                None => stdout.write_all(part.as_bytes()),
            }
        });
        match written.and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn note(&self, text: impl Display) {
        let lines: Vec<String> = text.to_string().lines().map(inert).collect();
        let _ = writeln!(io::stderr(), "{}", lines.join("\n"));
    }

    pub(crate) fn error(&self, message: &str) {
        self.note(format_args!("error: {message}"));
        if self.is_json {
            let _ = self.result(&json!({"error": message}), |_| {});
        }
    }

    /// Drawn only on a terminal, and gone once dropped. `counter` is an indicatif template.
    pub(crate) fn progress(&self, label: &str, counter: &str) -> ProgressBar {
        let template = format!("{{spinner}} {{msg}} [{{bar:30}}] {counter} {{elapsed}}");
        let style = ProgressStyle::with_template(&template)
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::no_length()
            .with_style(style.progress_chars("=> "))
            .with_message(inert(label));
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        bar.with_finish(ProgressFinish::AndClear)
    }
}

impl Page {
    pub(crate) fn line(&mut self, text: impl Display) {
        self.0.push(inert(&text.to_string()));
    }

    /// Names and values, leaving out those with no value.
    pub(crate) fn fields<const N: usize>(&mut self, fields: [(&str, Option<String>); N]) {
        let width = fields.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        for (name, value) in fields {
            if let Some(value) = value.filter(|value| !value.is_empty()) {
                self.line(format_args!("  {name:width$}  {value}"));
            }
        }
    }

    /// Wrapped to fit a terminal, and otherwise one line a row, for `grep`. No rows, no table.
    pub(crate) fn table<const N: usize>(
        &mut self,
        headings: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let mut table = Table::new();
        table
            .set_header(headings)
            .add_rows(rows.into_iter().map(|row| row.map(|cell| inert(&cell))));
        if io::stdout().is_terminal() {
            table
                .load_style(presets::UTF8_FULL_CONDENSED)
                .set_content_arrangement(ContentArrangement::Dynamic);
        } else {
            table.load_style(presets::NOTHING);
        }
        // The first column is what gets copied into the next command, so it is never wrapped.
        table.set_constraints([comfy_table::ColumnConstraint::ContentWidth]);
        if !table.is_empty() {
            self.0.extend((!self.0.is_empty() && !io::stdout().is_terminal()).then(String::new));
            self.0.push(table.trim_fmt());
        }
    }
}

/// A table's cell for a value that may be absent.
pub(crate) fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A table's cell, cut to so many characters.
pub(crate) fn shortened(text: &str, longest: usize) -> String {
    if text.chars().count() <= longest {
        text.to_owned()
    } else {
        format!("{text:.0$}…", longest - 1)
    }
}
