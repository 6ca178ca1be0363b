//! A list of the cards to build for leaves this one out, or has an entry that stops the build. The
//! first kind builds without a word, and fails only when its code is run.

use super::hazard::{self, Hazard, set, signs, unset};
use super::wrong_toolkit;
use crate::judge::rules::Rule;
use crate::model::packages::builds::Capability;
use crate::model::snapshot::Snapshot;
use crate::model::snapshot::compiling::{CompileJob, CudaTool, TORCH_ARCHITECTURES};

pub(super) const RULE: Rule = Rule {
    id: "architecture-list-wrong",
    propose: |failure| hazard::propose(failure, RULE.id),
    cured: hazard::cured,
    uncured: |failure| hazard::uncured(failure, RULE.id),
    observe: |snapshot| hazard::warning(snapshot, RULE.id),
    ..Rule::SILENT
};

/// What PyTorch 2.11 puts for each name. A longer name comes before its own start.
const NAMES: &[(&str, &str)] = &[
    ("Kepler+Tesla", "3.7"),
    ("Kepler", "3.5+PTX"),
    ("Maxwell+Tegra", "5.3"),
    ("Maxwell", "5.0;5.2+PTX"),
    ("Pascal", "6.0;6.1+PTX"),
    ("Volta+Tegra", "7.2"),
    ("Volta", "7.0+PTX"),
    ("Turing", "7.5+PTX"),
    ("Ampere+Tegra", "8.7"),
    ("Ampere", "8.0;8.6+PTX"),
    ("Ada", "8.9+PTX"),
    ("Hopper", "9.0+PTX"),
    ("Blackwell+Tegra", "11.0"),
    ("Blackwell", "10.0;10.3;12.0;12.1+PTX"),
];

/// The values with which the build tool chooses for itself.
const TORCH_KEYWORDS: &[&str] = &["native"];
const CMAKE_KEYWORDS: &[&str] = &["native", "all", "all-major", "off"];

#[derive(Clone, Copy)]
struct Entry {
    /// Such as 86.
    number: u32,
    /// `a` ties the code to one card, and `f` to one family.
    suffix: Option<char>,
    has_ptx: bool,
}

impl Entry {
    /// Reads `86` or `90a`.
    fn new(text: &str, has_ptx: bool) -> Option<Self> {
        let digits = text.strip_suffix(['a', 'f']).unwrap_or(text);
        Some(Self {
            number: digits.parse().ok().filter(|number| *number >= 10)?,
            suffix: text[digits.len()..].chars().next(),
            has_ptx,
        })
    }

    /// `8.6`, `9.0a` or `8.6+PTX`.
    fn of_torch(text: &str) -> Option<Self> {
        let plain = text.strip_suffix("+PTX");
        let (major, minor) = plain.unwrap_or(text).split_once('.')?;
        let is_one_digit = minor.trim_end_matches(['a', 'f']).len() == 1;
        Self::new(&format!("{major}{minor}"), plain.is_some()).filter(|_| is_one_digit)
    }

    /// `86`, `90a-real` or `86-virtual`.
    fn of_cmake(text: &str) -> Option<Self> {
        match text.strip_suffix("-real") {
            Some(real) => Self::new(real, false),
            None => Self::new(text.strip_suffix("-virtual").unwrap_or(text), true),
        }
    }

    fn runs_on(self, card: Capability) -> bool {
        let built = (self.number / 10, self.number % 10);
        match self.suffix {
            Some('a') => built == card,
            None if self.has_ptx => built <= card,
            _ => built.0 == card.0 && built <= card,
        }
    }
}

/// `Err` holds the entry that cannot be read. A keyword gives no entries.
fn entries(name: &str, value: &str) -> Result<Vec<Entry>, String> {
    let read = |list: &str, entry: fn(&str) -> Option<Entry>| {
        let one = |text: &str| entry(text).ok_or_else(|| text.to_owned());
        list.split(';').map(one).collect()
    };
    if name == TORCH_ARCHITECTURES {
        if TORCH_KEYWORDS.contains(&value) {
            return Ok(Vec::new());
        }
        let spell_out = |list: String, (name, numbers): &(&str, &str)| list.replace(name, numbers);
        let list = NAMES.iter().fold(value.replace(' ', ";"), spell_out);
        read(&list, Entry::of_torch)
    } else if CMAKE_KEYWORDS.contains(&value.to_lowercase().as_str()) {
        Ok(Vec::new())
    } else {
        read(value.trim_matches(';'), Entry::of_cmake)
    }
}

/// How the sentence about a faulty list ends, and whether adding the card would mend it.
fn fault(name: &str, value: &str, nvcc: &CudaTool, card: Capability) -> Option<(String, bool)> {
    let entries = match entries(name, value) {
        Ok(entries) => entries,
        Err(text) => return Some((format!("in which {text:?} is no architecture"), false)),
    };
    let known = &nvcc.architectures;
    let is_unknown = |it: &&Entry| !known.is_empty() && !known.contains(&it.number.to_string());
    if let Some(Entry { number, .. }) = entries.iter().find(is_unknown) {
        let (major, minor, cuda) = (number / 10, number % 10, &nvcc.version);
        let ending = format!("and the nvcc of CUDA {cuda} cannot build for {major}.{minor}");
        return Some((ending, false));
    }
    let (major, minor) = card;
    let ending = format!("so what is built will not run on this card, which is {major}.{minor}");
    let runs = entries.is_empty() || entries.iter().any(|entry| entry.runs_on(card));
    (!runs).then_some((ending, true))
}

/// A list gets code onto the card, as it can through PTX with a toolkit older than the card.
pub(super) fn reaches(snapshot: &Snapshot, card: Capability) -> bool {
    let compiling = &snapshot.compiling;
    (compiling.architecture_lists.iter()).any(|(name, value)| {
        let is_sound = |nvcc| fault(name, value, nvcc, card).is_none();
        compiling.nvcc.as_ref().is_some_and(is_sound)
            && entries(name, value).is_ok_and(|entries| !entries.is_empty())
    })
}

pub(super) fn hazards(snapshot: &Snapshot, card: Capability) -> Vec<Hazard> {
    let compiling = &snapshot.compiling;
    let hazard = |(name, value): (&String, &String)| {
        // Otherwise the toolkit is at fault, and not the list.
        let nvcc = (compiling.nvcc.as_ref()).filter(|nvcc| wrong_toolkit::knows(nvcc, card))?;
        let (ending, lacks_card) = fault(name, value, nvcc, card)?;
        let (job, point) = match name.as_str() {
            TORCH_ARCHITECTURES => (CompileJob::Extension, "."),
            _ => (CompileJob::Build, ""),
        };
        // The list may be meant for other computers too, so their cards stay.
        let longer = format!("{value};{}{point}{}", card.0, card.1);
        let longer = lacks_card.then(|| set(name, &longer, Some(value)));
        Some(Hazard {
            id: RULE.id,
            jobs: vec![job],
            title: "A setting has code built for the wrong graphics cards",
            cause: format!("{name} is {value:?}, {ending}."),
            signs: signs(&[
                "no kernel image",
                "NO_BINARY_FOR_GPU",
                "NoKernelImage",
                "invalid device function",
                "Unknown CUDA arch",
                "Unsupported gpu architecture",
            ]),
            remedies: longer.into_iter().chain([unset(name, value)]).collect(),
            packages: None,
            steps: Vec::new(),
        })
    };
    (compiling.architecture_lists.iter())
        .filter_map(hazard)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::rules::testing::strings;
    use crate::model::snapshot::compiling::CMAKE_ARCHITECTURES;

    #[test]
    fn a_list_is_read_as_its_build_tool_reads_it() {
        let nvcc = CudaTool {
            architectures: strings(&["75", "80", "86", "89", "90", "100", "120"]),
            ..CudaTool::default()
        };
        let (torch, cmake) = (TORCH_ARCHITECTURES, CMAKE_ARCHITECTURES);
        for (name, value, card, expected) in [
            (torch, "8.6", (9, 0), Some("will not run")),
            (torch, "8.6", (8, 0), Some("will not run")),
            (torch, "8.0", (8, 9), None),
            (torch, "8.6+PTX", (9, 0), None),
            (torch, "10.0+PTX", (9, 0), Some("will not run")),
            (torch, "9.0a+PTX", (12, 0), Some("will not run")),
            (torch, "7.5 8.0;9.0a", (9, 0), None),
            (torch, "Ampere", (9, 0), None),
            (torch, "Hopper", (8, 9), Some("will not run")),
            (torch, "native", (9, 0), None),
            (torch, "Pascal;9.0", (9, 0), Some("cannot build for 6.0")),
            (torch, "8.6,9.0", (9, 0), Some("is no architecture")),
            (torch, "sm_90", (9, 0), Some("is no architecture")),
            (torch, "9.0;", (9, 0), Some("is no architecture")),
            (cmake, "86", (9, 0), None),
            (cmake, "86-real", (9, 0), Some("will not run")),
            (cmake, "100f-real", (10, 3), None),
            (cmake, "all-major", (9, 0), None),
            (cmake, "9.0", (9, 0), Some("is no architecture")),
        ] {
            let found = fault(name, value, &nvcc, card).map(|(ending, _)| ending);
            match expected {
                Some(words) => assert!(found.unwrap().contains(words), "{value}"),
                None => assert_eq!(found, None, "{value}"),
            }
        }
    }
}
