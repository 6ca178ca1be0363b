//! XLA ends the process on a flag that it does not know, or on a value that is no flag at all.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::{Change, List};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "xla-flags-invalid",
    propose,
    cured,
    ..Rule::SILENT
};

const NAME: &str = "XLA_FLAGS";

/// `xla_gpu_graph_level` of `--xla_gpu_graph_level=0`.
fn flag_name(flag: &str) -> &str {
    flag.split('=')
        .next()
        .unwrap_or(flag)
        .trim_start_matches(|c: char| !c.is_ascii_alphanumeric())
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let reads_flags = failure.may_use("jax") || failure.may_use("tensorflow");
    let Some(value) = failure
        .variable(NAME)
        .filter(|value| reads_flags && !value.is_empty())
    else {
        return Vec::new();
    };
    // XLA takes any other first character as the start of a file name.
    if !value.trim_start().starts_with('-') {
        let mended = value
            .trim()
            .trim_matches(['"', '\''])
            .replace(['\u{2013}', '\u{2014}'], "--")
            .replace("---", "--");
        let correction = failure
            .set(NAME, &mended)
            .filter(|_| mended.starts_with('-'));
        return correction
            .into_iter()
            .chain(failure.unset(NAME))
            .map(|change| vec![change])
            .collect();
    }
    // A usage text lists every flag, so only the lines that complain count.
    let text = failure.run.error_text();
    let complaints: Vec<&str> = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("--"))
        .collect();
    let is_named = |flag: &&str| {
        !flag_name(flag).is_empty() && complaints.iter().any(|line| line.contains(flag_name(flag)))
    };
    let drops: Experiment = (List::Flags.split(value).into_iter().filter(is_named))
        .map(|flag| Change::Drop {
            name: NAME.to_owned(),
            list: List::Flags,
            entry: flag.to_owned(),
        })
        .collect();
    drops
        .iter()
        .map(|drop| vec![drop.clone()])
        .chain([drops.clone()])
        .collect()
}

fn cured(cured: &Cured) -> Option<Finding> {
    let (_, value) = cured.edits(&[NAME])?;
    let cause = match (cured.dropped(NAME).as_slice(), cured.changes.first()?) {
        (_, Change::Add { .. }) => return None,
        ([], _) => format!("{NAME} is {value:?}, and XLA fails with that value."),
        (flags, _) => format!(
            "{NAME} has {}, which this version of XLA rejects or fails with.",
            wording::list(flags)
        ),
    };
    let title = format!("A tuning option stops {}", cured.name());
    Some(
        cured
            .finding(RULE.id, title, cause)
            .with_fix(cured.fix("Take out the option at fault, and keep your others.")),
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework};
    use crate::model::snapshot::Snapshot;

    fn first_correction(value: &str, error: &str) -> Option<String> {
        let snapshot = Snapshot::of(vec![failing(framework("jax"), "device", None, error)])
            .with_variable(super::NAME, value);
        snapshot.proposals()[0][0].edit(Some(value))
    }

    #[test]
    fn only_the_rejected_flag_goes() {
        let error = "Unknown flag in XLA_FLAGS: --xla_old=0\n\t--xla_keep=\"\"\tstring\tusage";
        assert_eq!(
            first_correction("--xla_keep='a b' --xla_old=0", error).unwrap(),
            "--xla_keep='a b'"
        );
    }

    #[test]
    fn quotes_and_typographic_dashes_are_mended() {
        assert_eq!(first_correction("'--xla_a=1'", "").unwrap(), "--xla_a=1");
        assert_eq!(
            first_correction("\u{2013}xla_a=1", "").unwrap(),
            "--xla_a=1"
        );
        assert_eq!(first_correction(" ", ""), None);
    }
}
