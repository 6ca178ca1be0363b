//! What a name says about the value that it is given.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::{tail, vocabulary};

/// The weaker a label, the more its value must look like a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Strength {
    /// `key`, `TOKEN_2`, `wandb`: only a long random value.
    Possible,
    /// `text_key`, `next_token`: a value that does not read as a name.
    Likely,
    /// `api_key`, `token`: any value but what reads as code or a sentence.
    Secret,
    /// Any value but what is plainly code, since people choose words.
    Password,
}

/// Every label has one of these in it, or the name of a service.
const STEMS: &str = "auth cookie cred key login pass pw secret sig token";
const PASSWORD_ENDINGS: &str = "password passwords passwd passphrase";
const SECRET_ENDINGS: &str = "secret secrets apikey accesskey secretkey privatekey authtoken";
const SECRET_WORDS: &str = "auth cookie credential credentials creds pw";
const POSSIBLE_WORDS: &str = "authorization key keys login signature token tokens";
/// Before `key`, `token` or `pass`, these leave no doubt.
const SECRET_QUALIFIERS: &str = "access account admin api app auth aws bearer bot client consumer \
    db encryption github gitlab hf hub licence license master private refresh root secret security \
    session shared signing slack smtp ssh subscription user";
/// Language models have tokens, and frameworks and package repositories have keys.
const OTHER_QUALIFIERS: &str = "bos cache cls dispatch eos eot gpg lf mask missing num pad per \
    primary prng pub public random recv rng sep sort unexpected unk";
/// `TOKEN_FILE` and `mistral_revision` are about a secret or a service, and hold neither.
const OTHER_ENDINGS: &str = "commit digest dir file model name path revision sha sha256 version";

static HINTS: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .build(STEMS.split(' ').chain(vocabulary::services()))
        .expect("the words are few")
});

/// The names in a text that may be labels, so that all others cost nothing.
pub(super) fn candidates(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let mut end = 0;
    HINTS.find_iter(text).filter_map(move |hint| {
        if hint.start() < end {
            return None;
        }
        let start = text[..hint.start()].trim_end_matches(is_in_name).len();
        end = text.len() - text[hint.end()..].trim_start_matches(is_in_name).len();
        Some(start..start + text[start..end].trim_end_matches('.').len())
    })
}

/// An option's name comes with its dashes.
pub(super) fn strength(name: &str) -> Option<Strength> {
    strength_after("", name)
}

pub(super) fn strength_after(before: &str, name: &str) -> Option<Strength> {
    if !HINTS.is_match(name) {
        return None;
    }
    let words = words(name);
    let (last, earlier) = words.split_last()?;
    let last = last.as_str();
    // In a sentence, as in `API key` and `BOS token`, the word before counts.
    let spoken = tail(before, 16).strip_suffix(' ').unwrap_or_default();
    let spoken = spoken.rsplit(|c: char| !c.is_alphabetic()).next();
    let spoken = spoken.unwrap_or_default().to_lowercase();
    let qualifier = earlier.last().unwrap_or(&spoken);
    let ends_in = |endings: &str| endings.split(' ').any(|ending| last.ends_with(ending));
    let is_in_query = before.ends_with(['?', '&']);
    let is_variable = !earlier.is_empty() && !name.contains(char::is_lowercase);
    let is_certain =
        is_in_query || is_variable || has(SECRET_QUALIFIERS, qualifier) || is_service(qualifier);
    let is_hint = |word: &String| {
        let lists = [
            PASSWORD_ENDINGS,
            SECRET_ENDINGS,
            SECRET_WORDS,
            POSSIBLE_WORDS,
        ];
        lists.iter().any(|list| has(list, word))
    };
    Some(match last {
        _ if has(OTHER_ENDINGS, last) => return None,
        "key" | "keys" | "token" | "tokens" if has(OTHER_QUALIFIERS, qualifier) => return None,
        _ if ends_in(PASSWORD_ENDINGS) || last == "pwd" => Strength::Password,
        "pass" if is_certain => Strength::Password,
        _ if ends_in(SECRET_ENDINGS) || has(SECRET_WORDS, last) => Strength::Secret,
        "key" | "sig" | "signature" if is_in_query => Strength::Secret,
        "key" if is_certain || earlier.is_empty() && name.starts_with('-') => Strength::Secret,
        _ if last.ends_with("token") && (is_certain || earlier.is_empty()) => Strength::Secret,
        "key" if !earlier.is_empty() => Strength::Likely,
        _ if last.ends_with("token") || last == "pass" || last == "sig" => Strength::Likely,
        _ if words.iter().any(is_hint) || is_service(&words.concat()) => Strength::Possible,
        _ => return None,
    })
}

/// Whether a function of this name takes a user and a password, as `HTTPBasicAuth` does.
pub(super) fn signs_in(name: &str) -> bool {
    has("auth credential credentials login", &last_word(name))
}

pub(super) fn last_word(name: &str) -> String {
    words(name).pop().unwrap_or_default()
}

/// In lower case, from `secretAccessKey`, `X-Api-Key`, `APIKey` or `self.db_password`.
fn words(name: &str) -> Vec<String> {
    let letters: Vec<char> = tail(name, 128).chars().collect();
    let mut spaced = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let follows_small = index > 0 && !letters[index - 1].is_uppercase();
        let precedes_small = letters.get(index + 1).is_some_and(|c| c.is_lowercase());
        if letter.is_uppercase() && (follows_small || precedes_small) {
            spaced.push(' ');
        }
        spaced.push(letter.to_ascii_lowercase());
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

fn is_service(text: &str) -> bool {
    let mut hints = HINTS.find_overlapping_iter(text);
    hints.any(|hint| !has(STEMS, &text[hint.range()]))
}

/// Whether a list of words with spaces between them has this one.
pub(super) fn has(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}
