//! How a child reports its variables and limits through whatever else a shell prints.
//!
//! `TOKEN<`, the limits as JSON, NUL, `NAME=value` and NUL for each variable, then `>TOKEN`.

use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use super::CAPTURE_VARIABLE;
use crate::machine::process::Environment;

/// A marker that no start-up file can print by chance.
pub(crate) fn new_token() -> String {
    format!("{:016x}", fastrand::u64(..))
}

/// Serves `gpu-ready __child shell`.
pub(crate) fn run_child(_arguments: &[OsString]) -> ExitCode {
    let environment = Environment::current();
    let Some(token) = environment.get(CAPTURE_VARIABLE) else {
        return ExitCode::from(2);
    };
    let mut output = io::stdout().lock();
    let written = encode(&environment, token).and_then(|payload| output.write_all(&payload));
    if written.and_then(|()| output.flush()).is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::from(2)
    }
}

pub(super) fn end_marker(token: &str) -> String {
    format!("\0>{token}")
}

pub(super) fn encode(environment: &Environment, token: &str) -> io::Result<Vec<u8>> {
    let mut payload = format!("{token}<").into_bytes();
    serde_json::to_writer(&mut payload, &environment.limits)?;
    for (name, value) in &environment.variables {
        payload.extend([b"\0", name.as_bytes(), b"=", value.as_bytes()].concat());
    }
    payload.extend(end_marker(token).bytes());
    Ok(payload)
}

/// `None` unless the payload is complete.
pub(super) fn decode(output: &[u8], token: &str) -> Option<Environment> {
    let (_, rest) = split_once(output, format!("{token}<").as_bytes())?;
    let (payload, _) = split_once(rest, end_marker(token).as_bytes())?;
    let mut fields = payload.split(|byte| *byte == 0);
    let limits = serde_json::from_slice(fields.next()?).ok()?;
    let text = |bytes| OsStr::from_bytes(bytes).to_owned();
    let pairs = fields.filter_map(|field| split_once(field, b"="));
    let variables = pairs
        .map(|(name, value)| (text(name), text(value)))
        .collect();
    Some(Environment { variables, limits })
}

fn split_once<'a>(bytes: &'a [u8], marker: &[u8]) -> Option<(&'a [u8], &'a [u8])> {
    let start = bytes
        .windows(marker.len())
        .position(|window| window == marker)?;
    Some((&bytes[..start], &bytes[start + marker.len()..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Scratch terminals run this test where a real one runs `gpu-ready __child shell`.
    #[test]
    fn a_payload_is_read_whole_or_not_at_all() {
        let mut environment = Environment::current();
        if environment.contains(CAPTURE_VARIABLE) {
            run_child(&[]);
        }
        environment.set("LINES_AND_BYTES", OsStr::from_bytes(b"a=b\nC=\xff>token"));
        let payload = encode(&environment, "token").unwrap();
        let noisy = [b"Welcome\n", &payload[..], b"\x1b[0m"].concat();
        assert!(decode(&noisy, "token") == Some(environment));
        assert!(decode(&payload[..payload.len() - 1], "token").is_none());
    }
}
