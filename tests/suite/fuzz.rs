//! Every parser, fed a few hundred seeded mutations of good input. None may panic.

#[path = "../fuzz/parsers.rs"]
mod parsers;

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    thread,
};

use parsers::Parser;
use rand::prelude::*;

const INPUTS_PER_SEED: usize = 200;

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

fn fuzz(Parser { name, parse, .. }: &Parser, seed: &[u8]) {
    let (mut random, mut pool) = (StdRng::seed_from_u64(1), vec![seed.to_vec(); 64]);
    let mut accepted = 0;
    for _ in 0..INPUTS_PER_SEED {
        let mut input = pool.choose(&mut random).unwrap().clone();
        (0..random.random_range(1..4)).for_each(|_| mutate(&mut random, &mut input));
        let is_accepted = catch_unwind(AssertUnwindSafe(|| parse(&input)))
            .unwrap_or_else(|_| panic!("{name} panicked on {}", input.escape_ascii()));
        // The first few stay as they began, so that the pool cannot drift away from the format.
        if is_accepted && input.len() < 50_000 {
            pool[random.random_range(16..64)] = input;
            accepted += 1;
        }
    }
    assert!(accepted > 0, "no mutation of {name}'s input was accepted");
}

#[test]
fn no_parser_panics() {
    thread::scope(|scope| {
        for parser in parsers::all() {
            scope.spawn(move || parser.seeds.iter().for_each(|seed| fuzz(&parser, seed)));
        }
    });
}
