//! Other packages that ask for versions which a repair has replaced.

use std::collections::BTreeSet;

use crate::model::wording;

/// A package, and its requirement that the installed version does not meet.
pub(crate) type Conflicts = BTreeSet<(String, String)>;

/// Reads `scipy 1.18.1 has requirement numpy>=2, but you have numpy 1.26.4.` from `pip check`, and
/// ``The package `scipy` requires `numpy>=2`, but `1.26.4` is installed`` from `uv pip check`.
pub(crate) fn parse(output: &str) -> Conflicts {
    let of_pip = |line: &str| {
        let (package, rest) = line.split_once(" has requirement ")?;
        Some((
            package.split(' ').next()?.to_owned(),
            rest.split_once(", but")?.0.to_owned(),
        ))
    };
    let of_uv = |line: &str| match line.split('`').collect::<Vec<_>>()[..] {
        [_, package, " requires ", requirement, ", but ", _, _] => {
            Some((package.to_owned(), requirement.to_owned()))
        }
        _ => None,
    };
    output
        .lines()
        .filter_map(|line| of_pip(line).or_else(|| of_uv(line)))
        .collect()
}

/// Frameworks often disagree on NVIDIA's wheels and work, and the retest covers them.
pub(crate) fn warning(before: &Conflicts, after: &Conflicts) -> Option<String> {
    let new = after
        .difference(before)
        .filter(|(_, wanted)| !wanted.starts_with("nvidia-"));
    let wishes: Vec<String> = new
        .map(|(name, wanted)| format!("{name} asks for {wanted}"))
        .collect();
    (!wishes.is_empty()).then(|| {
        format!(
            "If another package stops working, undo this fix: {}.",
            wording::list(wishes)
        )
    })
}

#[cfg(test)]
mod tests {
    use super::{parse, warning};

    #[test]
    fn only_a_new_conflict_of_versions_is_worth_a_warning() {
        let old = "a 1.0 has requirement b<2, but you have b 3.\n";
        let new = "scipy 1.18.1 has requirement numpy>=2, but you have numpy 1.26.4.\n\
                   torch 2.8.0 has requirement nvidia-nccl-cu12==2.27, but you have it at 2.28.\n\
                   c 1.0 requires onnxruntime, which is not installed.\n";
        assert_eq!(warning(&parse(old), &parse(old)), None);
        let text = warning(&parse(old), &parse(&format!("{old}{new}"))).unwrap();
        assert!(text.ends_with(": scipy asks for numpy>=2."), "{text}");
    }
}
