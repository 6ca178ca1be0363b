//! Compiling at run time needs a tool or a header that is not installed.

use gpu_ready_root::{Action, PackageSet};

use super::hazard::{self, Hazard, signs};
use super::line_with;
use crate::base::version;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::Snapshot;

pub(super) const RULE: Rule = Rule {
    id: "jit-prerequisite-missing",
    propose: |failure| hazard::propose(failure, RULE.id),
    uncured,
    observe: |snapshot| hazard::warning(snapshot, RULE.id),
    ..Rule::SILENT
};

struct Prerequisite {
    name: &'static str,
    phrases: &'static [&'static str],
    /// Its package for apt and for dnf. `@` stands for Python's version.
    packages: Option<(&'static str, &'static str)>,
    /// Takes the minor version of Python.
    set: fn(Option<u8>) -> Option<PackageSet>,
}

const COMPILER: Prerequisite = Prerequisite {
    name: "a C and C++ compiler",
    phrases: &[
        "Failed to find C compiler",
        "Failed to find C++ compiler",
        "No working C++ compiler",
        "cannot execute 'cc1plus'",
        "trying to exec 'cc1plus'",
        "gcc: No such file",
        "stdlib.h: No such file",
        "limits.h: No such file",
    ],
    packages: Some(("build-essential", "gcc-c++")),
    set: |_| Some(PackageSet::Compiler),
};

const PREREQUISITES: &[Prerequisite] = &[
    Prerequisite {
        name: "Python's header files (Python.h)",
        phrases: &["Python.h: No such file", "'Python.h' file not found"],
        packages: Some(("python@-dev", "python@-devel")),
        set: |minor| minor.map(PackageSet::PythonHeaders),
    },
    COMPILER,
    Prerequisite {
        name: "the build tool Ninja",
        phrases: &["Ninja is required", "No such file or directory: 'ninja'"],
        packages: Some(("ninja-build", "ninja-build")),
        set: |_| Some(PackageSet::Ninja),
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
        set: |_| None,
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
        set: |_| None,
    },
];

impl Prerequisite {
    fn step(&self, snapshot: &Snapshot) -> Step {
        let mut step = Step::linux(format!("Install {}, and check again.", self.name));
        step.command = (self.packages).and_then(|packages| command(snapshot, packages));
        step
    }

    fn package_set(&self, snapshot: &Snapshot) -> Option<PackageSet> {
        let minor = snapshot
            .python
            .value()
            .and_then(|python| python.version.split('.').nth(1)?.parse().ok());
        (self.set)(minor)
    }

    fn hazard(&self, snapshot: &Snapshot) -> Hazard {
        Hazard {
            id: RULE.id,
            title: "Something that compiling needs is not installed",
            cause: format!("Compiling GPU code needs {}.", self.name),
            signs: signs(self.phrases),
            steps: vec![self.step(snapshot)],
            packages: self.package_set(snapshot),
            ..Hazard::default()
        }
    }
}

/// `answer` is a compiler's to an empty file.
pub(super) fn hazard(answer: &str, snapshot: &Snapshot) -> Option<Hazard> {
    let is_named = |it: &&Prerequisite| it.phrases.iter().any(|phrase| answer.contains(phrase));
    Some(PREREQUISITES.iter().find(is_named)?.hazard(snapshot))
}

pub(super) fn no_compiler(snapshot: &Snapshot) -> Hazard {
    let mut hazard = COMPILER.hazard(snapshot);
    hazard.cause.push_str(" Neither gcc nor clang is on PATH.");
    hazard
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let mut named =
        (PREREQUISITES.iter()).filter_map(|it| Some((it, line_with(failure, it.phrases)?)));
    let Some((missing, line)) = named.next() else {
        return hazard::uncured(failure, RULE.id);
    };
    let step = missing.step(failure.snapshot);
    let title = format!(
        "{} needs a tool for compiling that is not installed",
        failure.name()
    );
    let cause = format!("Compiling GPU code needs {}: {line}", missing.name);
    let finding = failure.finding(RULE.id, title, cause);
    let install = missing.package_set(failure.snapshot).map(Action::Install);
    Some(finding.with_fix(
        Fix::manual("Install the missing tool.", vec![step]).with_button(failure.snapshot, install),
    ))
}

fn command(snapshot: &Snapshot, (apt, dnf): (&str, &str)) -> Option<String> {
    let command = snapshot
        .platform
        .distribution_ids
        .iter()
        .find_map(|id| match id.as_str() {
            "debian" | "ubuntu" => Some(format!("sudo apt install {apt}")),
            "fedora" | "rhel" => Some(format!("sudo dnf install {dnf}")),
            _ => None,
        })?;
    let python = snapshot
        .python
        .value()
        .map_or("3", |python| &python.version);
    Some(command.replace('@', &version::shortened(python, 2)))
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
