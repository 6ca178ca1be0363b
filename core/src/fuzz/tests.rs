//! The fuzzers' properties, on their seeds and on the same changes to them in every run.

use std::fs;
use std::panic::catch_unwind;
use std::path::Path;

use fastrand::Rng;

use crate::base::files::entries;

const ROUNDS: usize = 200;
const AWKWARD: &[&[u8]] = &[
    b"\0",
    b"\xff",
    b"\r\n",
    b"\n",
    b"\\",
    b"'",
    b"\"",
    b"\x1b[0m",
    b"\xef\xbb\xbf",
    b"\xc4\xb0",
];

fn holds(target: &str, property: fn(&[u8])) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../tests/fuzz/seeds")
        .join(target);
    let seeds: Vec<_> = entries(folder, "")
        .iter()
        .map(|seed| fs::read(seed).unwrap())
        .collect();
    let mut random = Rng::with_seed(1);
    let changed: Vec<_> = (0..ROUNDS).map(|_| edit(&seeds, &mut random)).collect();
    for input in seeds.iter().chain(&changed) {
        assert!(
            catch_unwind(|| property(input)).is_ok(),
            "b\"{}\"",
            input.escape_ascii()
        );
    }
}

fn edit(seeds: &[Vec<u8>], random: &mut Rng) -> Vec<u8> {
    let mut input = random.choice(seeds).unwrap().clone();
    for _ in 0..random.usize(1..4) {
        let other = random.choice(seeds).unwrap();
        let from = random.usize(..=other.len());
        let piece = match random.u8(..3) {
            0 => &[][..],
            1 => random.choice(AWKWARD).unwrap(),
            _ => &other[from..other.len().min(from + random.usize(..60))],
        };
        let start = random.usize(..=input.len());
        let end = input.len().min(start + random.usize(..6));
        input.splice(start..end, piece.iter().copied());
    }
    input
}

#[test]
fn children() {
    holds("children", super::children);
}

#[test]
fn settings() {
    holds("settings", super::settings);
}

#[test]
fn metadata() {
    holds("metadata", super::metadata);
}

#[test]
fn reports() {
    holds("reports", super::reports);
}

#[test]
fn error_text() {
    holds("error_text", super::error_text);
}

#[test]
fn root_request() {
    holds("root_request", super::root_request);
}
