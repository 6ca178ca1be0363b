use super::as_saved_on_windows;
use crate::judge::explain::{Explanation, ExplanationOutcome};

pub(super) fn explanations(input: &[u8]) {
    let Ok(explanation) = Explanation::of_reader(input) else {
        return;
    };
    let mut quoted = explanation.line.iter().chain(&explanation.interpreter);
    assert!(
        !quoted.any(|text| text.contains(char::is_control)),
        "{explanation:?}"
    );
    let lines = 1..=input.len() as u64;
    assert!(
        explanation
            .line_number
            .is_none_or(|number| lines.contains(&number))
    );
    assert!(
        explanation.outcome != ExplanationOutcome::Causes || !explanation.candidates.is_empty()
    );
    if let Some(saved) = as_saved_on_windows(input) {
        assert_eq!(
            Explanation::of_reader(saved.as_slice()).ok(),
            Some(explanation)
        );
    }
}
