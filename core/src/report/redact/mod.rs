//! The one redactor behind every format.
//!
//! It first learns names and secrets from all the material, so that one which is recognised by
//! its position in one place is also found where it stands alone. Then it replaces each with a
//! stand-in that is the same everywhere, so that equal paths stay equal.

mod addresses;
mod assignments;
mod dictionary;
mod harmless;
mod hosts;
mod identity;
mod keys;
mod labels;
mod shapes;
mod stand_ins;
#[cfg(test)]
mod tests;
mod tree;
mod values;
mod vocabulary;

use std::collections::BTreeSet;
use std::ops::Range;

use addresses::Numbers;
use dictionary::{Dictionary, Reach};
pub(super) use identity::Identity;
pub use stand_ins::HiddenCount;
use stand_ins::{Kind, StandIns};

/// Shorter secrets are hidden where they are labelled, and would match by chance elsewhere.
const SHORTEST_LEARNT_SECRET: usize = 6;

/// Something to hide.
#[derive(Clone, Debug)]
struct Span {
    range: Range<usize>,
    kind: Kind,
    /// Spans with the same kind and key get the same stand-in.
    key: String,
}

impl Span {
    fn new(text: &str, range: Range<usize>, kind: Kind) -> Self {
        Self {
            key: key_of(&text[range.clone()]),
            range,
            kind,
        }
    }
}

/// One spelling for `Jo Ann`, `jo\ ann` and `Jo%20Ann`.
fn key_of(text: &str) -> String {
    text.to_lowercase().replace("\\ ", " ").replace("%20", " ")
}

#[derive(Clone, Default)]
pub(super) struct Redactor {
    dictionary: Dictionary,
    numbers: Numbers,
    stand_ins: StandIns,
    /// Words that the user wants hidden, in lower case.
    asked_words: BTreeSet<String>,
}

impl Redactor {
    pub fn new(identity: &Identity, hidden_words: &[String]) -> Self {
        let mut redactor = Self::default();
        for (names, kind) in [
            (&identity.users, Kind::User),
            (&identity.hosts, Kind::Host),
            (&identity.windows_users, Kind::WindowsUser),
        ] {
            for name in names {
                redactor.learn_name(name, kind);
                redactor.stand_ins.number(kind, &key_of(name));
            }
        }
        for (index, home) in identity.homes.iter().enumerate() {
            // A home and the target of its link must stay different paths.
            let owner = identity
                .users
                .first()
                .filter(|_| index == 0)
                .unwrap_or(home);
            redactor
                .dictionary
                .add(home, Kind::Home, &key_of(owner), Reach::Folder);
        }
        for word in hidden_words
            .iter()
            .map(|word| word.trim())
            .filter(|word| !word.is_empty())
        {
            let key = key_of(word);
            let reach = if vocabulary::is_technical(&key) {
                Reach::Labelled
            } else {
                Reach::Word
            };
            redactor.dictionary.add(word, Kind::Word, &key, reach);
            redactor.asked_words.insert(key);
        }
        for (name, value) in &identity.variables {
            if shapes::is_private_variable(name, value) {
                redactor.learn_secret(value);
            }
            if shapes::is_address_variable(name) {
                redactor.numbers.learn_addresses(value);
            }
            redactor.learn(value);
            redactor.learn_hosts(name, value);
        }
        redactor
    }

    /// Keeps a version from being taken for an address.
    pub fn learn_version(&mut self, version: &str) {
        self.numbers.learn_versions(version);
    }

    /// Learns the computers that the value of a variable or an option names.
    pub fn learn_hosts(&mut self, name: &str, value: &str) {
        for host in hosts::in_variable(name, value) {
            self.learn_name(&value[host], Kind::Host);
        }
    }

    /// Call for all material before any of it is redacted.
    pub fn learn(&mut self, text: &str) {
        self.numbers.learn_from_text(text);
        for span in self.spans(text) {
            let found = &text[span.range];
            match span.kind {
                Kind::User | Kind::Host | Kind::WindowsUser | Kind::Organisation => {
                    self.learn_name(found, span.kind)
                }
                Kind::Secret => {
                    self.learn_secret(found);
                    // The password of `name:password` may also be printed alone.
                    self.learn_secret(found.split_once(':').map_or("", |(_, password)| password));
                }
                Kind::Serial if found.len() >= SHORTEST_LEARNT_SECRET => {
                    self.dictionary
                        .add(found, Kind::Serial, &span.key, Reach::Word);
                }
                Kind::Server if found.contains('.') => {
                    self.dictionary
                        .add(found, Kind::Server, &span.key, Reach::Word);
                }
                _ => {}
            }
        }
    }

    pub fn text(&mut self, text: &str) -> String {
        let mut redacted = String::with_capacity(text.len());
        let mut copied = 0;
        for span in self.spans(text) {
            redacted.push_str(&text[copied..span.range.start]);
            redacted.push_str(&self.stand_ins.of(span.kind, &span.key));
            copied = span.range.end;
        }
        redacted + &text[copied..]
    }

    pub fn counts(&self) -> Vec<HiddenCount> {
        self.stand_ins.counts()
    }

    /// The names and words that are hidden wherever they stand, and so could hit a word that a
    /// rule looks for. Secrets are not among them: they are never spared.
    pub fn names(&self) -> Vec<String> {
        self.dictionary.names()
    }

    /// Hides this name only where its position shows that it is one.
    pub fn spare(&mut self, name: &str) {
        self.dictionary.narrow(name);
    }

    /// The user's words that stay readable, because the diagnosis needs them.
    pub fn kept_words(&self) -> Vec<String> {
        let hidden = self.names();
        self.asked_words
            .iter()
            .filter(|word| !hidden.contains(word))
            .cloned()
            .collect()
    }

    fn learn_name(&mut self, name: &str, kind: Kind) {
        let key = key_of(name);
        let mut spellings = vec![key.clone()];
        if key.contains(' ') {
            spellings.extend(["\\ ", "%20", ""].map(|space| key.replace(' ', space)));
        }
        if matches!(kind, Kind::User | Kind::WindowsUser) {
            let parts = key
                .split([' ', '.', '\\', '@'])
                .filter(|part| part.chars().count() > 2);
            spellings.extend(parts.map(str::to_owned));
        }
        // `node7.lab.example` is also `node7`, but `files.lab.example` is not `files`.
        let short = key.split_once('.').map(|(short, _)| short);
        if let Some(short) =
            short.filter(|short| kind == Kind::Host && short.contains(char::is_numeric))
        {
            self.learn_name(short, kind);
        }
        for spelling in spellings {
            let reach = if vocabulary::is_technical(&spelling) {
                Reach::Labelled
            } else if vocabulary::is_everyday(&spelling) {
                Reach::OutsideProse
            } else {
                Reach::Word
            };
            self.dictionary.add(&spelling, kind, &key, reach);
        }
    }

    fn learn_secret(&mut self, secret: &str) {
        let key = key_of(secret);
        let is_ordinary = vocabulary::is_technical(&key) || vocabulary::is_everyday(&key);
        if secret.len() >= SHORTEST_LEARNT_SECRET && !is_ordinary {
            self.dictionary
                .add(secret, Kind::Secret, &key, Reach::Anywhere);
        }
    }

    /// In order and without overlaps.
    fn spans(&self, text: &str) -> Vec<Span> {
        let unescaped = shapes::blank_escapes(text);
        let mut candidates = Vec::new();
        for view in unescaped.as_deref().into_iter().chain([text]) {
            let known = self.dictionary.find(view);
            // Where the home is `/data/qz/home`, the folders inside it are nobody's name.
            let homes = known.iter().filter(|span| span.kind == Kind::Home);
            let inside_home: BTreeSet<usize> = homes.map(|home| home.range.end + 1).collect();
            let is_folder =
                |span: &Span| span.kind == Kind::User && inside_home.contains(&span.range.start);
            candidates.extend(
                shapes::find(view)
                    .into_iter()
                    .filter(|span| !is_folder(span)),
            );
            candidates.extend(addresses::find(view, &self.numbers));
            candidates.extend(known);
        }
        without_overlaps(text, candidates)
    }
}

/// The earlier kind wins, and then the longer span; among names, such as a user `al` and a host
/// `al-laptop`, the longer. What sticks out of a loser is still hidden.
fn without_overlaps(text: &str, mut candidates: Vec<Span>) -> Vec<Span> {
    if candidates.is_empty() {
        return candidates;
    }
    candidates.sort_by_key(|span| {
        (
            span.kind.min(Kind::WindowsUser),
            usize::MAX - span.range.len(),
            span.kind,
        )
    });
    let mut covered = vec![false; text.len()];
    let mut spans = Vec::new();
    for candidate in candidates {
        let mut start = candidate.range.start;
        for run in covered[candidate.range.clone()].chunk_by(|left, right| left == right) {
            let range = start..start + run.len();
            start = range.end;
            if run[0] {
                continue;
            }
            if range == candidate.range {
                spans.push(candidate.clone());
            } else if text[range.clone()].contains(char::is_alphanumeric) {
                spans.push(Span::new(text, range, candidate.kind));
            }
        }
        covered[candidate.range].fill(true);
    }
    spans.sort_by_key(|span| span.range.start);
    spans
}

/// For patterns that are part of the source, all of which the tests compile.
fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("a built-in pattern is valid")
}

/// At most `length` bytes from the start of `text`.
fn head(text: &str, length: usize) -> &str {
    &text[..text.floor_char_boundary(length)]
}

/// At most `length` bytes from the end of `text`.
fn tail(text: &str, length: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(length))..]
}
