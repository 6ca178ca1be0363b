//! Keys that need no label: those with a known prefix, and words that only chance would spell.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{head, vocabulary};

/// More than any shape's least length. Judging no further bounds the work at each prefix.
const JUDGED_BYTES: usize = 128;
/// A log or a narrow terminal may cut a key short, and much of it is still too much.
pub(super) const SHORTEST_KEY: usize = 16;

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
enum Alphabet {
    Hex,
    Upper,
    Plain,
    Url,
    Base64,
    Parts,
}

struct Shape {
    prefix: &'static str,
    alphabet: Alphabet,
    least_length: usize,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let table = include_str!("../../../../resources/report/key-shapes.txt");
    let shapes = vocabulary::rows(table).map(|row| {
        let mut cells = row.split_whitespace().skip(1);
        let alphabet = cells.next()?.parse().ok()?;
        let least_length = cells.next()?.parse().ok()?;
        Some(cells.map(move |prefix| Shape {
            prefix,
            alphabet,
            least_length,
        }))
    });
    shapes
        .flat_map(|row| row.expect("a built-in row is valid"))
        .collect()
});
static PREFIXES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(SHAPES.iter().map(|shape| shape.prefix)).expect("the prefixes are few")
});

impl Alphabet {
    fn has(self, character: char) -> bool {
        let signs = match self {
            Self::Hex => return character.is_ascii_hexdigit(),
            Self::Upper => return character.is_ascii_digit() || character.is_ascii_uppercase(),
            Self::Plain => "",
            Self::Url => "_-",
            Self::Base64 => "_-+/=",
            Self::Parts => "_-.:",
        };
        character.is_ascii_alphanumeric() || signs.contains(character)
    }

    fn start_of(self, text: &str) -> &str {
        &text[..text.find(|c| !self.has(c)).unwrap_or(text.len())]
    }
}

impl Shape {
    /// `hf_hub_download` and `sk-learn` start as keys do.
    fn fits(&self, after_prefix: &str) -> bool {
        let body = self.alphabet.start_of(head(after_prefix, JUDGED_BYTES));
        let is_set_apart = self.prefix.ends_with(['_', '-']);
        if body.len() < self.least_length {
            let is_cut_short = is_set_apart && body.len() >= SHORTEST_KEY;
            return is_cut_short && is_opaque(body);
        }
        // Names in code that start with a longer prefix go on in lower case.
        let is_unlike_name = self.prefix.len() > 5 && body.contains(char::is_uppercase);
        matches!(self.alphabet, Alphabet::Hex | Alphabet::Upper)
            || is_unlike_name
            || is_set_apart && pieces(body).any(|piece| piece.len() >= 20)
            || is_opaque(body)
    }
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut keys: Vec<Range<usize>> = Vec::new();
    for found in PREFIXES.find_overlapping_iter(text) {
        let shape = &SHAPES[found.pattern()];
        let after = &text[found.end()..];
        let is_inside_word = text[..found.start()].ends_with(|c: char| c.is_ascii_alphanumeric());
        let is_inside_key = keys
            .last()
            .is_some_and(|key| key.start <= found.start() && found.end() < key.end);
        if is_inside_word || is_inside_key || !shape.fits(after) {
            continue;
        }
        let alphabet = match shape.alphabet {
            Alphabet::Base64 | Alphabet::Parts => shape.alphabet,
            _ => Alphabet::Url,
        };
        let body = alphabet.start_of(after).trim_end_matches(['.', ':']);
        keys.push(found.start()..found.end() + body.len());
    }
    keys
}

/// Whether this is made of no words, as a key or a hash is. `conv1.weight` is not.
pub(super) fn is_opaque(text: &str) -> bool {
    let count = |piece: &str, is_counted: fn(&u8) -> bool| piece.bytes().filter(is_counted).count();
    let is_long_and_mixed = |piece: &str| {
        let length = piece.len();
        let digits = count(piece, u8::is_ascii_digit);
        let capitals = count(piece, u8::is_ascii_uppercase);
        length >= SHORTEST_KEY
            && ((length.div_ceil(8).max(3)..length).contains(&digits)
                || (length * 3 / 10..=length * 8 / 10).contains(&capitals))
    };
    let turns = text.as_bytes().windows(2).filter(|pair| {
        pair.iter().all(u8::is_ascii_alphanumeric)
            && (pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
                || pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase())
    });
    let (turns, length) = (turns.count(), count(text, u8::is_ascii_alphanumeric));
    // Slashes cut a key in base64 into short pieces.
    let has_scattered_capitals = turns >= 5 && count(text, u8::is_ascii_uppercase) * 3 >= length;
    text.chars()
        .all(|c| Alphabet::Base64.has(c) || ".:~!%".contains(c))
        && (pieces(text).any(is_long_and_mixed)
            || length >= 10 && (has_scattered_capitals || turns * 10 >= length * 3))
}

/// Stricter, for a word with nothing else against it: hashes have one letter case, C++ symbols
/// have underscores, and class names have few capitals.
pub(super) fn looks_random(word: &str) -> bool {
    (1..=word.len() * 7 / 10).contains(&word.matches(|c: char| c.is_ascii_lowercase()).count())
        && word.contains(|c: char| c.is_ascii_uppercase())
        && word.matches(|c: char| c.is_ascii_digit()).count() >= 3
        && !word.starts_with("cu")
}

/// A key in base64 may start with a slash too.
pub(super) fn is_path(value: &str) -> bool {
    let is_base64 = value
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "+/=".contains(c));
    ["/", "~/", "./", "../"]
        .iter()
        .any(|start| value.starts_with(start))
        && !(value.len() >= 32 && is_base64 && looks_random(value))
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

#[cfg(test)]
mod tests {
    use super::{JUDGED_BYTES, SHAPES, find};

    #[test]
    fn a_key_of_every_shape_is_found_whole_and_its_prefix_before_words_is_not() {
        for shape in SHAPES.iter() {
            assert!(shape.least_length <= JUDGED_BYTES, "{}", shape.prefix);
            let characters = "a7B2c9D4".chars().filter(|c| shape.alphabet.has(*c));
            let body: String = characters.cycle().take(shape.least_length + 2).collect();
            let text = format!("use {}{body}.", shape.prefix);
            assert_eq!(find(&text).pop(), Some(4..text.len() - 1), "{text}");
            let words = format!("{}{}", shape.prefix, "model_loader_v2_".repeat(8));
            assert_eq!(find(&words).pop(), None, "{words}");
        }
    }
}
