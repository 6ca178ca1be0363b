//! The form in which text and patterns meet.
//!
//! Only lower-case letters and numbers are kept. So `CUDA_ERROR_NO_DEVICE`, `cudaErrorNoDevice`
//! and "CUDA error: no device" are one phrase, however it was quoted or wrapped.

use std::collections::BTreeMap;

/// Stands between two numbers that only a line break divides, since they may be one.
const BREAK: u8 = b'=';
const ANY_NUMBER: &str = "(?:<[0-9]+>(?:=<[0-9]+>)*=?)";
const GAP: &str = ".{0,48}";
const SHORT_GAP: &str = ".{0,16}";

/// Appends a line, with each number as `<123>`.
pub(super) fn condense(line: &str, condensed: &mut Vec<u8>) {
    let start = condensed.len();
    let mut in_number = false;
    for &byte in line.as_bytes() {
        let is_digit = byte.is_ascii_digit();
        if is_digit != in_number {
            if condensed.len() == start && condensed.last() == Some(&b'>') {
                condensed.push(BREAK);
            }
            condensed.push(if is_digit { b'<' } else { b'>' });
            in_number = is_digit;
        }
        match byte {
            b'a'..=b'z' | b'0'..=b'9' => condensed.push(byte),
            b'A'..=b'Z' => condensed.push(byte.to_ascii_lowercase()),
            b'+' if matches!(condensed[..], [.., b'c' | b'g'] | [.., b'c' | b'g', b'x']) => {
                condensed.push(b'x');
            }
            _ => {}
        }
    }
    if in_number {
        condensed.push(b'>');
    }
}

/// `g++` is kept as `gxx`, since a bare `g` would match any word that starts or ends with one.
pub(super) fn spell_out(phrase: &str) -> String {
    phrase.replace("++", "xx")
}

/// The regular expression that finds a phrase in condensed text. docs/development/patterns.md has the syntax.
pub(super) fn expression(phrase: &str, terms: &BTreeMap<String, String>) -> String {
    let mut translated = String::from("(?:");
    let phrase = spell_out(phrase);
    let mut characters = phrase.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '{' => {
                let name: String = characters.by_ref().take_while(|c| *c != '}').collect();
                translated += &expression(&terms[&name], terms);
            }
            '0'..='9' => {
                translated.extend(['<', character]);
                while let Some(digit) = characters.next_if(char::is_ascii_digit) {
                    translated += "(?:>=<)?";
                    translated.push(digit);
                }
                translated += ">=?";
            }
            '#' => translated += ANY_NUMBER,
            '*' => translated += GAP,
            '~' => translated += SHORT_GAP,
            '(' => translated += "(?:",
            ')' | '|' | '?' => translated.push(character),
            'a'..='z' | 'A'..='Z' => translated.push(character.to_ascii_lowercase()),
            _ => {}
        }
    }
    translated + ")"
}

#[cfg(test)]
mod tests {
    use regex::bytes::Regex;

    use super::*;

    fn finds(phrase: &str, text: &str) -> bool {
        let mut condensed = Vec::new();
        text.lines().for_each(|line| condense(line, &mut condensed));
        Regex::new(&expression(phrase, &BTreeMap::new()))
            .unwrap()
            .is_match(&condensed)
    }

    #[test]
    fn spelling_and_wrapping_do_not_count() {
        for text in [
            "cudaErrorNoDevice",
            "CUDA error: no device",
            "CUDA_ERR\n> OR_NO_DEVICE",
        ] {
            assert!(finds("CUDA_ERROR_NO_DEVICE", text), "{text}");
        }
    }

    #[test]
    fn a_compiler_is_more_than_its_first_letter() {
        assert!(finds(
            "g++: command not found",
            "sh: g+\n+: command not found"
        ));
        assert!(!finds(
            "g++: command not found",
            "ffmpeg: command not found"
        ));
    }

    #[test]
    fn numbers_match_whole_even_when_wrapped() {
        assert!(finds("error 34", "error (34)"));
        assert!(finds("error 34", "error 3\n4"));
        assert!(finds("error 34", "error 34\n2 warnings"));
        assert!(!finds("error 34", "error 345"));
        assert!(!finds("error 34", "error 3.4"));
    }
}
