//! Words that are also names, and that tell nothing about a person where they are not used as one.

use std::collections::HashSet;
use std::sync::LazyLock;

static TECHNICAL: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    words(include_str!(
        "../../../../resources/report/technical-words.txt"
    ))
});
static EVERYDAY: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    words(include_str!(
        "../../../../resources/report/everyday-words.txt"
    ))
});

/// The lines of a data file that are neither comments nor empty.
pub(super) fn rows(file: &str) -> impl Iterator<Item = &str> {
    file.lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn words(list: &str) -> HashSet<&str> {
    rows(list).flat_map(str::split_whitespace).collect()
}

/// Those that give out keys, in lower case.
pub(super) fn services() -> impl Iterator<Item = &'static str> {
    rows(include_str!(
        "../../../../resources/report/service-words.txt"
    ))
    .flat_map(str::split_whitespace)
}

/// Part of paths, versions and library names. Takes lower case.
pub(super) fn is_technical(word: &str) -> bool {
    let is_number = word
        .chars()
        .all(|character| character.is_ascii_digit() || character == '.');
    let is_version = is_number && (word.len() < 5 || word.contains('.'));
    let is_one_letter = word.len() == 1;
    is_version || is_one_letter || TECHNICAL.contains(word)
}

/// Part of sentences. Takes lower case.
pub(super) fn is_everyday(word: &str) -> bool {
    EVERYDAY.contains(word)
}
