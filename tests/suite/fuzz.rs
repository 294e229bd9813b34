//! Every parser, fed mutations of good input. None may panic or hang.
//!
//! Each gets a few hundred seeded inputs, or as many as fit in `FUZZ_SECONDS` of processor time.

use std::{
    env, fs,
    sync::mpsc::{self, RecvTimeoutError},
    thread,
    time::Duration,
};

use advisory::{CveId, NamedIds, Year};
use chrono::Utc;
use feeds::{Input, Kind};
use nix::time::ClockId;
use rand::prelude::*;
use rule::Policy;
use serde_json::json;

use crate::{feeds::sample, support::path};

const QUICK_INPUTS: usize = 200;
const HANG_SECONDS: usize = 120;
const NOW: Year = Year(2027);

const PIECES: &str = "\"§'§\\§{§}§[§]§[[§]]§--§(§)§<§>§</§/*§*/§;§,§:§\n§\r§\0§=§null§-1§1e999§99999999999999999999§é§\u{2013}§\
    \u{200b}§\u{feff}§İ§𝟙§CVE-§cve 2020_§31/12/99§9999-99-99§+262143-01-01§&#x0;§<![CDATA[§\\ud800§. ";

fn mutate(random: &mut StdRng, bytes: &mut Vec<u8>) {
    let start = random.random_range(0..=bytes.len());
    let end = bytes.len().min(start + (1 << random.random_range(0..9)) - 1);
    let new = match random.random_range(0..8) {
        0 => Vec::new(),
        1 => vec![random.random()],
        2 => bytes[start..end].repeat(random.random_range(2..40)),
        3 => bytes[random.random_range(0..=bytes.len())..].iter().copied().take(60).collect(),
        4 => return bytes.truncate(start),
        _ => {
            let piece = PIECES.split('§').choose(random).unwrap().as_bytes();
            return drop(bytes.splice(start..start, piece.iter().copied()));
        }
    };
    bytes.splice(start..end, new);
}

/// `parse` says whether it accepted the input, which is then a start for further mutations.
fn fuzz(name: &str, seed: String, parse: impl Fn(&[u8]) -> bool + Send + 'static) {
    let seconds = env::var("FUZZ_SECONDS").ok().map(|text| text.parse().unwrap());
    let ((ask, inputs), (answer, answers)) = (mpsc::channel::<Vec<u8>>(), mpsc::channel());
    // The parser's own clock, so that a busy machine makes the fuzzing longer and not thinner.
    let seconds_spent = || ClockId::CLOCK_THREAD_CPUTIME_ID.now().unwrap().tv_sec();
    thread::spawn(move || {
        inputs.iter().try_for_each(|input| answer.send((parse(&input), seconds_spent())))
    });
    let (mut random, mut pool) = (StdRng::seed_from_u64(1), vec![seed.into_bytes(); 64]);
    let (mut spent, mut count, mut accepted) = (0, 0, 0);
    while seconds.map_or(count < QUICK_INPUTS, |seconds| spent < seconds) {
        let mut input = pool.choose(&mut random).unwrap().clone();
        (0..random.random_range(1..4)).for_each(|_| mutate(&mut random, &mut input));
        ask.send(input.clone()).unwrap();
        // A second at a time, so that a pause of the whole process is not taken for a hang.
        let mut waits = (0..HANG_SECONDS).map(|_| answers.recv_timeout(Duration::from_secs(1)));
        let is_accepted;
        (is_accepted, spent) = match waits.find(|wait| *wait != Err(RecvTimeoutError::Timeout)) {
            Some(Ok(answer)) => answer,
            Some(Err(_)) => panic!("{name} panicked on {}", input.escape_ascii()),
            None => panic!("{name} hung on {}", input.escape_ascii()),
        };
        // The first few stay as they began, so that the pool cannot drift away from the format.
        if is_accepted && input.len() < 50_000 {
            pool[random.random_range(16..64)] = input;
        }
        (count, accepted) = (count + 1, accepted + usize::from(is_accepted));
    }
    println!("{name}: {count} inputs, {accepted} accepted, in {spent} s");
    assert!(accepted > 0, "no mutation of {name}'s input was accepted");
}

fn fuzz_text(name: &str, seed: &str, parse: fn(&str) -> bool) {
    fuzz(name, seed.to_owned(), move |bytes| parse(&String::from_utf8_lossy(bytes)));
}

#[test]
fn feeds() {
    thread::scope(|scope| {
        for &kind in <Kind as strum::VariantArray>::VARIANTS {
            scope.spawn(move || {
                fuzz(kind.into(), sample(kind), move |bytes| {
                    feeds::check(kind, &Input::Bytes("sample".into(), bytes.into()), Utc::now())
                        .is_ok()
                });
            });
        }
    });
}

#[test]
fn reports() {
    thread::scope(|scope| {
        for file in fs::read_dir(path("fixtures/sample/scans")).unwrap().flatten() {
            let (name, seed) = (file.file_name(), fs::read_to_string(file.path()).unwrap());
            scope.spawn(move || {
                fuzz(&name.to_string_lossy(), seed, |bytes| scans::read(bytes, NOW).is_ok())
            });
        }
    });
}

#[test]
fn bodies() {
    let spellings = fs::read_to_string(path("fixtures/spellings.tsv")).unwrap();
    let lines = spellings.lines().flat_map(|row| row.split('\t')).filter(|cell| cell.contains(' '));
    fuzz("bodies", Vec::from_iter(lines).join("\n"), |body| {
        relink::scan::scan(body) != relink::scan::scan(b"")
    });
}

#[test]
fn ids() {
    fuzz_text(
        "ids",
        r#"["cve 2020-1234", "GHSA-2c3f-4g5h-6j7m", "GCVE-110-XPL-2026-1"]"#,
        |text| {
            text.split('"').for_each(|part| drop(relink::review::GcveBody::parse(part, NOW)));
            !NamedIds::from_column(Some(text), NOW).plausible.is_empty()
        },
    );
}

#[test]
fn titles_and_fixes() {
    let seed =
        "[GHSA-2c3f-4g5h-6j7m] Acme, Inc. Gate before 2.4.1 runs commands (e.g. ls). More follows.";
    fuzz_text("titles", seed, |text| {
        let texts = serde_json::from_value(json!({"descriptions": [["en", text]]})).unwrap();
        let cve = CveId::canonical("CVE-2026-1000", NOW).unwrap();
        entry::Remedy::of(&cve, &texts, false, &Policy::default());
        entry::choose_title(&cve, &texts, &Default::default(), &Policy::default())
            .text
            .contains(' ')
    });
}

#[test]
fn policies() {
    fuzz_text("policies", &Policy::default().to_commented_toml(), |text| {
        Policy::from_toml(text).is_ok()
    });
}
