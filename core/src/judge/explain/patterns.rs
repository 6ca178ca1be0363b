//! The patterns in resources/patterns. Each is compiled when it is first needed.

use std::collections::BTreeMap;
use std::iter::successors;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::phrase::{Condensed, LONGEST_WORD, expression};
use super::sieve::{Need, Sieve, Vocabulary};

/// How far from a phrase, in condensed characters, `with` and `unless` look.
pub(super) const REACH: usize = 240;
const LEAST_TELLING_WEIGHT: u32 = 40;
/// For each phrase, of which a long log can bring hundreds into use.
const SEARCH_CACHE_BYTES: usize = 64 << 10;

const SOURCES: [&str; 17] = [
    include_str!("../../../../resources/patterns/terms.toml"),
    include_str!("../../../../resources/patterns/programs.toml"),
    include_str!("../../../../resources/patterns/platform.toml"),
    include_str!("../../../../resources/patterns/driver.toml"),
    include_str!("../../../../resources/patterns/loading.toml"),
    include_str!("../../../../resources/patterns/settings.toml"),
    include_str!("../../../../resources/patterns/packages.toml"),
    include_str!("../../../../resources/patterns/compilers.toml"),
    include_str!("../../../../resources/patterns/builds.toml"),
    include_str!("../../../../resources/patterns/memory.toml"),
    include_str!("../../../../resources/patterns/containers.toml"),
    include_str!("../../../../resources/patterns/graphics.toml"),
    include_str!("../../../../resources/patterns/vendors.toml"),
    include_str!("../../../../resources/patterns/apps.toml"),
    include_str!("../../../../resources/patterns/general.toml"),
    include_str!("../../../../resources/patterns/topics.toml"),
    include_str!("../../../../resources/patterns/other.toml"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Sources {
    terms: BTreeMap<String, String>,
    #[serde(rename = "pattern")]
    patterns: Vec<Pattern>,
}

pub(super) struct Knowledge {
    terms: BTreeMap<String, String>,
    pub patterns: Vec<Pattern>,
    pub sieve: Sieve,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Pattern {
    says: Vec<Phrase>,
    with: Vec<String>,
    unless: Vec<String>,
    /// The likeliest first.
    pub causes: Vec<String>,
    pub harmless: Option<String>,
    pub not_setup: Option<String>,
    /// It shows a failure, but not whose.
    pub unknown: Option<String>,
    /// Something may be wrong, so the text is worth a guess.
    pub complains: bool,
    /// It is light only so that any error outweighs it, and needs no support from the examples.
    pub is_plain: bool,
    /// Causes that this phrase makes likelier, without being an error itself.
    pub favours: Vec<String>,
    /// Causes that only this program has, and that are not named without a sign of it.
    pub needed_for: Vec<String>,
    /// By cause, in place of the catalogue's.
    pub advice: BTreeMap<String, String>,
    /// How much it tells, up to 100.
    pub weight: u32,
    /// No program prints this while its work runs on the GPU.
    pub stops_gpu: bool,
    #[serde(skip)]
    context: OnceLock<Context>,
}

struct Context {
    with: Vec<Regex>,
    unless: Vec<Regex>,
}

#[derive(Deserialize)]
#[serde(from = "String")]
struct Phrase {
    text: String,
    need: Option<Need>,
    compiled: OnceLock<Regex>,
    /// It matches all of a text or nothing.
    anchored: OnceLock<Regex>,
}

pub(super) static KNOWLEDGE: LazyLock<Knowledge> = LazyLock::new(|| {
    let Sources {
        terms,
        mut patterns,
    } = toml::from_str(&SOURCES.join("\n")).expect("the embedded patterns are valid");
    let mut vocabulary = Vocabulary::new(&terms);
    for phrase in patterns.iter_mut().flat_map(|pattern| &mut pattern.says) {
        phrase.need = Some(vocabulary.need_of(&phrase.text));
    }
    Knowledge {
        sieve: vocabulary.into_sieve(),
        terms,
        patterns,
    }
});

impl From<String> for Phrase {
    fn from(text: String) -> Self {
        Self {
            text,
            need: None,
            compiled: OnceLock::new(),
            anchored: OnceLock::new(),
        }
    }
}

impl Phrase {
    /// A search stops at the first choice that fits, so `(hip|hipblas)` finds only a part of a word
    /// in "hipblas". This gives the match that ends with a word, if there is one.
    fn completed(&self, found: Range<usize>, condensed: &Condensed) -> Option<Range<usize>> {
        let fits = |longer: &Range<usize>| {
            let anchored = || regex(&format!("^{}$", expression(&self.text, &KNOWLEDGE.terms)));
            (self.anchored.get_or_init(anchored)).is_match(&condensed.text[longer.clone()])
        };
        let last_end = condensed.text.len().min(found.end + LONGEST_WORD);
        (found.end..=last_end)
            .map(|end| found.start..end)
            .filter(|range| condensed.is_whole(range, &self.text))
            .find(|range| *range == found || fits(range))
    }
}

impl Pattern {
    /// It knows the kind of sentence, and not the message.
    pub fn is_vague(&self) -> bool {
        self.weight < LEAST_TELLING_WEIGHT
    }

    /// It says that the text needs no change to the set-up.
    pub fn dismisses(&self) -> bool {
        self.harmless.is_some() || self.not_setup.is_some()
    }

    /// The first match that begins within `starts`. `words` is what the sieve found in the text.
    pub fn find(
        &self,
        condensed: &Condensed,
        words: &[bool],
        starts: &Range<usize>,
    ) -> Option<Range<usize>> {
        let is_possible = |phrase: &&Phrase| phrase.need.iter().all(|need| need.is_met(words));
        let first_match = |phrase: &Phrase| {
            let says = phrase.compiled.get_or_init(|| compile(&phrase.text));
            let find_from = |start| Some(says.find_at(&condensed.text, start)?.range());
            // A match that begins inside a word can hide a whole one that overlaps it.
            successors(find_from(starts.start), |found| find_from(found.start + 1))
                .take_while(|found| found.start < starts.end)
                .filter_map(|found| phrase.completed(found, condensed))
                .find(|found| self.fits_context(&condensed.text, found))
        };
        self.says
            .iter()
            .filter(is_possible)
            .filter_map(first_match)
            .min_by_key(|found| found.start)
    }

    fn fits_context(&self, condensed: &[u8], found: &Range<usize>) -> bool {
        let Context { with, unless } = self.context.get_or_init(|| Context {
            with: self.with.iter().map(|phrase| compile(phrase)).collect(),
            unless: self.unless.iter().map(|phrase| compile(phrase)).collect(),
        });
        let end = condensed.len().min(found.end + REACH);
        let near = &condensed[found.start.saturating_sub(REACH)..end];
        with.iter().all(|term| term.is_match(near))
            && !unless.iter().any(|term| term.is_match(near))
    }
}

fn compile(phrase: &str) -> Regex {
    regex(&expression(phrase, &KNOWLEDGE.terms))
}

fn regex(expression: &str) -> Regex {
    RegexBuilder::new(expression)
        .unicode(false)
        .dfa_size_limit(SEARCH_CACHE_BYTES)
        .build()
        .expect("the embedded phrases are valid")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::catalogue;

    #[test]
    fn every_pattern_compiles_and_has_one_meaning() {
        for pattern in &KNOWLEDGE.patterns {
            let name = &pattern.says[0].text;
            let says = pattern.says.iter().map(|phrase| &phrase.text);
            for phrase in says.chain(&pattern.with).chain(&pattern.unless) {
                assert!(!compile(phrase).is_match(b""), "{phrase}");
            }
            let is_context = !(pattern.favours.is_empty()
                && pattern.needed_for.is_empty()
                && !pattern.complains
                && (pattern.advice.is_empty() || !pattern.causes.is_empty()));
            let meanings = [
                !pattern.causes.is_empty(),
                is_context,
                pattern.unknown.is_some(),
                pattern.harmless.is_some(),
                pattern.not_setup.is_some(),
            ];
            assert_eq!(
                meanings.iter().filter(|is_given| **is_given).count(),
                1,
                "{name}"
            );
            assert_eq!(pattern.weight == 0, is_context, "{name}");
            let lists = [&pattern.causes, &pattern.favours, &pattern.needed_for];
            for id in lists.into_iter().flatten().chain(pattern.advice.keys()) {
                assert!(catalogue::cause(id).is_some(), "{name} names {id}");
            }
        }
    }
}
