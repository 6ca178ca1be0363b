//! nvcc refuses the system's C++ compiler. The system's default stays: DKMS uses it too.

use super::line_with;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "host-compiler-too-new",
    uncured,
    ..Rule::SILENT
};

/// Reads "unsupported GNU version! gcc versions later than 12 are not supported!".
fn newest_gcc(line: &str) -> Option<u32> {
    line.split_once("gcc versions later than ")?
        .1
        .split([' ', '.'])
        .next()?
        .parse()
        .ok()
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let line = line_with(
        failure,
        &["unsupported GNU version", "unsupported clang version"],
    )?;
    let steps = match newest_gcc(&line) {
        Some(version) => {
            let compiler = format!("g++-{version}");
            let mut install = Step::linux(format!(
                "Install version {version} of GCC beside the present one."
            ));
            if failure
                .snapshot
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
    };
    let title = "This computer's C++ compiler is too new for its CUDA toolkit";
    let finding = failure.finding(
        RULE.id,
        title,
        format!("The compiler nvcc refuses it: {line}"),
    );
    Some(finding.with_fix(Fix::manual(
        "Use an older compiler for this one build.",
        steps,
    )))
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
