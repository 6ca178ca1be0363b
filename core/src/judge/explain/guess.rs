//! An answer for a text that no telling pattern knows, from vague patterns and examples together.
//!
//! The numbers were chosen on public reports, for many right answers and few wrong ones.

use super::ranking::DECAY;
use super::resemblance::{self, NO_FAULT};
use super::scan::{Hit, Scan};

/// What a vague pattern adds to the score of its first cause, and more for each point of weight.
const PATTERN_SCORE: f32 = 0.15;
const SCORE_PER_WEIGHT: f32 = 0.0075;
/// A pattern of this weight needs no support from the examples.
const SUFFICIENT_WEIGHT: u32 = 30;
/// How much it counts against a guess that the text is also like output with no fault.
const DOUBT: f32 = 0.5;
const LEAST_CONFIDENCE: f32 = 0.4;
const LEAST_SCORE: f32 = 0.08;

impl Scan {
    /// Cause ids, the likeliest first, or none if a guess would too often be wrong.
    pub fn guess(&self) -> Vec<&'static str> {
        let Some(clue) = self.clue().filter(|hit| !hit.pattern.dismisses()) else {
            return Vec::new();
        };
        // Errors are mostly at the end, but a long log may go on after one.
        let mut scores = resemblance::scores(&[self.ending(), &clue.surroundings]);
        let doubt = DOUBT * scores.remove(NO_FAULT).unwrap_or_default();
        let mut score = PATTERN_SCORE + SCORE_PER_WEIGHT * clue.pattern.weight as f32;
        for id in self.all_causes() {
            *scores.entry(id).or_default() += score;
            score *= DECAY as f32;
        }
        let mut ranked: Vec<_> = (scores.into_iter())
            .filter(|(id, score)| *score >= LEAST_SCORE && self.admits(id))
            .collect();
        ranked.sort_by(|(_, one), (_, other)| other.total_cmp(one));

        let needs_support = clue.pattern.weight < SUFFICIENT_WEIGHT && !clue.pattern.is_plain;
        let is_weak = |(_, best): &(_, f32)| best - doubt < LEAST_CONFIDENCE;
        if needs_support && ranked.first().is_some_and(is_weak) {
            return Vec::new();
        }
        ranked.into_iter().map(|(id, _)| id).collect()
    }

    /// The match that a guess must start from. Without it, examples would also be found for healthy
    /// output, and for errors that have nothing to do with a graphics card.
    pub fn clue(&self) -> Option<&Hit> {
        self.decisive()
            .filter(|hit| hit.pattern.unknown.is_none())
            .or_else(|| self.hits.values().find(|hit| hit.pattern.complains))
    }
}
