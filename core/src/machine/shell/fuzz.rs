use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::payload::{decode, encode};
use super::trace::parse;

const SEEDS_TOKEN: &str = "TOKEN";

/// Any value arrives whole through any noise, and half a payload is none.
pub(crate) fn payloads(input: &[u8]) {
    let mut sent = decode(input, SEEDS_TOKEN).unwrap_or_default();
    for (index, value) in input.split(|byte| *byte == 0).enumerate() {
        sent.set(&format!("VALUE_{index}"), OsStr::from_bytes(value));
    }
    let token = crate::base::fingerprint(input);
    let payload = encode(&sent, &token).expect("limits can be written");
    assert!(decode(&[input, &payload, input].concat(), &token) == Some(sent));
    assert!(decode(&payload[..input.len().min(payload.len() - 1)], &token).is_none());
}

pub(crate) fn traces(input: &[u8]) {
    for step in parse(
        &String::from_utf8_lossy(input),
        SEEDS_TOKEN,
        1,
        Path::new("/home/name"),
    ) {
        assert!(step.values.len() == 1 && step.lines.iter().all(|line| line.file.is_absolute()));
    }
}
