//! Fuzzes the parser that `PARSER` names with libFuzzer, which is guided by coverage. `make fuzz` runs it.
#![no_main]
#![allow(clippy::unwrap_used, unreachable_pub, missing_docs, reason = "all of this is test code")]

mod parsers;

use std::{env, fs, path::Path, sync::LazyLock};

use parsers::Parser;

static PARSER: LazyLock<Parser> = LazyLock::new(|| {
    let (wanted, all) = (env::var("PARSER").unwrap_or_default(), parsers::all());
    let names = Vec::from_iter(all.iter().map(|parser| parser.name)).join(" ");
    let parser = all.into_iter().find(|parser| parser.name == wanted);
    parser.unwrap_or_else(|| panic!("PARSER must be one of: {names}"))
});

/// Into the corpus, which libFuzzer takes as its first argument.
fn write_seeds() {
    let corpus = env::args().nth(1).unwrap();
    fs::create_dir_all(&corpus).unwrap();
    for (number, seed) in PARSER.seeds.iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).unwrap();
    }
}

libfuzzer_sys::fuzz_target!(init: write_seeds(), |bytes: &[u8]| {
    (PARSER.parse)(bytes);
});
