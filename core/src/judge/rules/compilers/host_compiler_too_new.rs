//! nvcc refuses the system's C++ compiler. The system's default stays: DKMS uses it too.

use gpu_ready_root::{Action, PackageSet};

use super::hazard::{self, Hazard, signs};
use super::line_with;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::Snapshot;

pub(super) const RULE: Rule = Rule {
    id: "host-compiler-too-new",
    propose: |failure| hazard::propose(failure, RULE.id),
    cured: hazard::cured,
    uncured,
    observe: |snapshot| hazard::warning(snapshot, RULE.id),
    ..Rule::SILENT
};

const TITLE: &str = "This computer's C++ compiler is too new for its CUDA toolkit";
const PHRASES: &[&str] = &["unsupported GNU version", "unsupported clang version"];

/// Reads "unsupported GNU version! gcc versions later than 12 are not supported!".
fn newest_gcc(line: &str) -> Option<u32> {
    line.split_once("gcc versions later than ")?
        .1
        .split([' ', '.'])
        .next()?
        .parse()
        .ok()
}

/// Once it is installed, a trial can prove the setting that chooses it.
fn older_compiler(line: &str) -> Option<PackageSet> {
    Some(PackageSet::OlderCompiler(
        newest_gcc(line)?.try_into().ok()?,
    ))
}

fn steps(line: &str, snapshot: &Snapshot) -> Vec<Step> {
    match newest_gcc(line) {
        Some(version) => {
            let compiler = format!("g++-{version}");
            let mut install = Step::linux(format!(
                "Install version {version} of GCC beside the present one."
            ));
            if snapshot
                .platform
                .distribution_ids
                .iter()
                .any(|id| id == "debian")
            {
                install = install.with_command(format!("sudo apt install {compiler}"));
            }
            let choose = Step::linux("Choose it in the terminal in which you build or run this.")
                .with_command(format!(
                    "export CUDAHOSTCXX={compiler} NVCC_PREPEND_FLAGS='-ccbin {compiler}'"
                ));
            vec![install, choose]
        }
        None => vec![Step::linux(
            "Install a compiler that the message allows, and name it in CUDAHOSTCXX for this build.",
        )],
    }
}

/// `answer` is nvcc's to an empty file.
pub(super) fn hazard(answer: &str, snapshot: &Snapshot) -> Option<Hazard> {
    PHRASES.iter().find(|phrase| answer.contains(**phrase))?;
    Some(Hazard {
        id: RULE.id,
        title: TITLE,
        // PyTorch's own test of the version comes before nvcc's.
        signs: signs(&[PHRASES, &["greater than the maximum required version"]].concat()),
        steps: steps(answer, snapshot),
        packages: older_compiler(answer),
        ..Hazard::default()
    })
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let Some(line) = line_with(failure, PHRASES) else {
        return hazard::uncured(failure, RULE.id);
    };
    let finding = failure.finding(
        RULE.id,
        TITLE,
        format!("The compiler nvcc refuses it: {line}"),
    );
    Some(
        finding.with_fix(
            Fix::manual(
                "Use an older compiler for this one build.",
                steps(&line, failure.snapshot),
            )
            .with_button(failure.snapshot, older_compiler(&line).map(Action::Install)),
        ),
    )
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::failing;
    use crate::model::snapshot::{Snapshot, Target};

    #[test]
    fn the_compiler_that_nvcc_allows_is_named() {
        let saying = |detail| {
            Snapshot::of(vec![failing(Target::Program, "run", None, detail)])
                .finding(super::RULE.id)
        };
        let finding = saying(
            "#error -- unsupported GNU version! gcc versions later than 12 are not supported!",
        );
        assert!(
            finding.unwrap().fixes[0]
                .preview
                .contains("CUDAHOSTCXX=g++-12")
        );
        assert!(saying("nvcc fatal : Unsupported gpu architecture 'compute_35'").is_none());
    }
}
