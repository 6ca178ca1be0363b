//! Rules out nearly every phrase by the words that it needs, in one pass over the text.
//!
//! One automaton for the phrases themselves has too many states for varied text, because of
//! their gaps.

use std::collections::{BTreeMap, HashMap};
use std::iter::Peekable;
use std::str::Chars;

use aho_corasick::AhoCorasick;

/// Shorter words are in every text.
const SHORTEST_WORD: usize = 3;

/// The words without which a phrase cannot match.
pub(super) enum Need {
    Word(usize),
    All(Vec<Need>),
    Any(Vec<Need>),
}

impl Need {
    pub fn is_met(&self, present: &[bool]) -> bool {
        match self {
            Self::Word(number) => present[*number],
            Self::All(needs) => needs.iter().all(|need| need.is_met(present)),
            Self::Any(needs) => needs.iter().any(|need| need.is_met(present)),
        }
    }
}

/// Numbers the words of the phrases that it reads.
pub(super) struct Vocabulary<'a> {
    terms: &'a BTreeMap<String, String>,
    numbers: HashMap<String, usize>,
}

pub(super) struct Sieve(AhoCorasick);

impl<'a> Vocabulary<'a> {
    pub fn new(terms: &'a BTreeMap<String, String>) -> Self {
        Self {
            terms,
            numbers: HashMap::new(),
        }
    }

    pub fn need_of(&mut self, phrase: &str) -> Need {
        self.group(&mut super::phrase::spell_out(phrase).chars().peekable())
    }

    pub fn into_sieve(self) -> Sieve {
        let mut words: Vec<(String, usize)> = self.numbers.into_iter().collect();
        words.sort_unstable_by_key(|(_, number)| *number);
        let words = words.into_iter().map(|(word, _)| word);
        Sieve(AhoCorasick::new(words).expect("the embedded phrases have few words"))
    }

    /// Reads up to the closing bracket or the end.
    fn group(&mut self, characters: &mut Peekable<Chars>) -> Need {
        let (mut choices, mut needs, mut word) = (Vec::new(), Vec::new(), String::new());
        loop {
            let character = characters.next().unwrap_or(')');
            match character {
                'a'..='z' | 'A'..='Z' if characters.peek() != Some(&'?') => {
                    word.push(character.to_ascii_lowercase());
                }
                '(' | ')' | '|' | '{' | '#' | '*' | '~' | '?' | '0'..='9' => {
                    needs.extend(self.word(std::mem::take(&mut word)));
                }
                _ => {}
            }
            let inner = match character {
                '(' => self.group(characters),
                '{' => {
                    let name: String = characters.take_while(|c| *c != '}').collect();
                    self.need_of(&self.terms[&name])
                }
                '|' | ')' => {
                    choices.push(Need::All(std::mem::take(&mut needs)));
                    if character == ')' {
                        return Need::Any(choices);
                    }
                    continue;
                }
                _ => continue,
            };
            needs.extend(characters.next_if_eq(&'?').is_none().then_some(inner));
        }
    }

    fn word(&mut self, word: String) -> Option<Need> {
        let next = self.numbers.len();
        (word.len() >= SHORTEST_WORD).then(|| Need::Word(*self.numbers.entry(word).or_insert(next)))
    }
}

impl Sieve {
    /// For each word's number, whether the text has it.
    pub fn words_in(&self, condensed: &[u8]) -> Vec<bool> {
        let mut present = vec![false; self.0.patterns_len()];
        for found in self.0.find_overlapping_iter(condensed) {
            present[found.pattern().as_usize()] = true;
        }
        present
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_every_match_has_is_needed() {
        let terms = BTreeMap::from([("card".to_owned(), "gpu|video card".to_owned())]);
        let mut vocabulary = Vocabulary::new(&terms);
        let need = vocabulary.need_of("(the )?{card} # has drivers? *(lost|gone)");
        let sieve = vocabulary.into_sieve();
        let passes = |text: &str| need.is_met(&sieve.words_in(text.as_bytes()));
        assert!(passes("gpu<0>hasdriverlost") && passes("thevideocard<1>hasdriversnowgone"));
        assert!(!passes("gpu<0>hasdriver") && !passes("thecard<0>hasdriverlost"));
    }
}
