//! Compiling at run time needs a tool or a header that is not installed.

use super::line_with;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "jit-prerequisite-missing",
    uncured,
    ..Rule::SILENT
};

struct Prerequisite {
    name: &'static str,
    phrases: &'static [&'static str],
    /// Its package for apt and for dnf. `@` stands for Python's version.
    packages: Option<(&'static str, &'static str)>,
}

const PREREQUISITES: &[Prerequisite] = &[
    Prerequisite {
        name: "Python's header files (Python.h)",
        phrases: &["Python.h: No such file", "'Python.h' file not found"],
        packages: Some(("python@-dev", "python@-devel")),
    },
    Prerequisite {
        name: "a C and C++ compiler",
        phrases: &[
            "Failed to find C compiler",
            "Failed to find C++ compiler",
            "No working C++ compiler",
            "cannot execute 'cc1plus'",
            "stdlib.h: No such file",
        ],
        packages: Some(("build-essential", "gcc-c++")),
    },
    Prerequisite {
        name: "the build tool Ninja",
        phrases: &["Ninja is required", "No such file or directory: 'ninja'"],
        packages: Some(("ninja-build", "ninja-build")),
    },
    // Debian's toolkit package pulls in a Linux driver, which breaks WSL, so none is named.
    Prerequisite {
        name: "the CUDA toolkit's header files",
        phrases: &[
            "Failed to find CUDA headers",
            "cannot open source file \"cuda_",
            "cuda_runtime.h: No such file",
        ],
        packages: None,
    },
    Prerequisite {
        name: "the CUDA toolkit's compiler (nvcc)",
        phrases: &[
            "nvcc: not found",
            "nvcc: No such file",
            "No such file or directory: 'nvcc'",
            "Could not find nvcc",
        ],
        packages: None,
    },
];

fn uncured(failure: &Failure) -> Option<Finding> {
    let (missing, line) = PREREQUISITES
        .iter()
        .find_map(|it| Some((it, line_with(failure, it.phrases)?)))?;
    let mut step = Step::linux(format!("Install {}, and check again.", missing.name));
    step.command = missing
        .packages
        .and_then(|packages| command(failure, packages));
    let title = format!(
        "{} needs a tool for compiling that is not installed",
        failure.name()
    );
    let cause = format!("Compiling GPU code needs {}: {line}", missing.name);
    let finding = failure.finding(RULE.id, title, cause);
    Some(finding.with_fix(Fix::manual("Install the missing tool.", vec![step])))
}

fn command(failure: &Failure, (apt, dnf): (&str, &str)) -> Option<String> {
    let command = failure
        .snapshot
        .platform
        .distribution_ids
        .iter()
        .find_map(|id| match id.as_str() {
            "debian" | "ubuntu" => Some(format!("sudo apt install {apt}")),
            "fedora" | "rhel" => Some(format!("sudo dnf install {dnf}")),
            _ => None,
        })?;
    let version = failure
        .python()
        .and_then(|python| python.version.rsplit_once('.'));
    Some(command.replace(
        '@',
        &crate::base::quoting::quote(version.map_or("3", |(minor, _)| minor)),
    ))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework, strings};
    use crate::model::snapshot::Snapshot;

    #[test]
    fn the_one_missing_package_is_named() {
        let saying = |detail| {
            let run = failing(framework("torch"), "triton", None, detail);
            let mut snapshot = Snapshot::of(vec![run]).with_package("torch", "2.8.0", &[]);
            snapshot.platform.distribution_ids = strings(&["ubuntu", "debian"]);
            snapshot.finding(super::RULE.id)
        };
        let finding =
            saying("main.c:5:10: fatal error: Python.h: No such file or directory").unwrap();
        assert_eq!(finding.fixes[0].preview, "sudo apt install python3.10-dev");
        assert!(saying("In file included from Python.h:12: No space left on device").is_none());
    }
}
