//! What a framework's installed packages require, against what is installed.

use std::collections::BTreeSet;

use pep440_rs::Version;
use pep508_rs::{
    ExtraName, MarkerEnvironment, MarkerEnvironmentBuilder, MarkerTree, Requirement, VersionOrUrl,
};

use super::installation::Installation;
use crate::base::version;
use crate::judge::rules::Failure;
use crate::model::packages::table;
use crate::model::snapshot::python::Package;

/// A part of CUDA: the words for it in a package's name or extras, then those in an error.
const COMPONENTS: &[(&[&str], &[&str])] = &[
    (
        &["cuda-runtime", "cudart"],
        &["libcudart", "load cuda.", "cuda headers", "cuda_fp16.h"],
    ),
    (&["cublas"], &["cublas"]),
    (&["cudnn"], &["cudnn", "dnn library"]),
    (&["cufft"], &["cufft"]),
    (&["cufile"], &["cufile"]),
    (&["cupti"], &["cupti"]),
    (&["curand"], &["curand"]),
    (&["cusolver"], &["cusolver", "gpusolver"]),
    (&["cusparse"], &["cusparse"]),
    (&["nccl"], &["nccl"]),
    (&["nvcc"], &["ptxas", "libdevice", "libnvvm"]),
    (&["nvjitlink"], &["nvjitlink"]),
    (&["nvrtc"], &["nvrtc"]),
    (&["nvshmem"], &["nvshmem"]),
    (&["nvtx"], &["nvtoolsext"]),
    (&["nvvm"], &["libdevice", "libnvvm"]),
];

/// One package's requirement of another part of the framework, or of CUDA.
pub(super) struct Need<'a> {
    pub by: &'a Package,
    pub installed: Option<&'a Package>,
    requirement: Requirement,
}

impl Need<'_> {
    pub fn name(&self) -> &str {
        self.requirement.name.as_ref()
    }

    /// As an installer takes it: `nvidia-cudnn-cu12>=9.1,<10.0`.
    pub fn text(&self) -> String {
        self.requirement.to_string().replace(' ', "")
    }

    pub fn is_nvidia(&self) -> bool {
        self.name().starts_with("nvidia-") || self.name() == "cuda-toolkit"
    }

    /// "jax 0.6.2 requires numpy>=1.26, and 1.24.0 is installed."
    pub fn mismatch(&self) -> Option<String> {
        let version = &self.installed.filter(|_| self.has_wrong_version())?.version;
        let (by, text) = (self.by, self.text());
        Some(format!(
            "{} {} requires {text}, and {version} is installed.",
            by.name, by.version
        ))
    }

    /// The installed version is below the range.
    pub fn wants_newer(&self) -> bool {
        let version = self
            .installed
            .and_then(|it| it.version.parse::<Version>().ok());
        match (&self.requirement.version_or_url, version) {
            (Some(VersionOrUrl::VersionSpecifier(range)), Some(version)) => {
                (range.iter()).any(|limit| !limit.contains(&version) && *limit.version() > version)
            }
            _ => false,
        }
    }

    /// False where the package is absent, or its version cannot be read.
    pub fn has_wrong_version(&self) -> bool {
        let version = self
            .installed
            .and_then(|package| package.version.parse::<Version>().ok());
        match (&self.requirement.version_or_url, version) {
            (Some(VersionOrUrl::VersionSpecifier(range)), Some(version)) => {
                !range.contains(&version)
            }
            _ => false,
        }
    }
}

/// Whether a failure's text speaks of the part of CUDA that a requirement or package brings.
pub(super) fn is_named_by(package: &str, failure: &Failure) -> bool {
    let text = failure.run.error_text().to_lowercase();
    // TensorFlow prints these on healthy machines, and a traceback quotes unrelated code.
    let is_message = |line: &&str| !line.contains("unable to register") && !line.starts_with("  ");
    let lines = text.lines().filter(is_message);
    let said: Vec<String> = (lines.map(str::to_owned))
        .chain(failure.run.missing.iter().map(|name| name.to_lowercase()))
        .collect();
    (COMPONENTS.iter())
        .filter(|(names, _)| names.iter().any(|name| package.contains(name)))
        .any(|(_, signs)| {
            signs
                .iter()
                .any(|sign| said.iter().any(|line| line.contains(sign)))
        })
}

impl<'a> Installation<'a> {
    /// Follows requirements from the framework's own packages, with their CUDA extras on.
    pub fn needs(self) -> Vec<Need<'a>> {
        self.follow(self.packages().collect(), |need| {
            need.is_nvidia() || need.name() == "numpy" || self.framework.owns(need.name())
        })
    }

    /// Every requirement of the framework's own packages.
    pub fn direct_needs(self) -> Vec<Need<'a>> {
        self.follow(self.packages().collect(), |need| {
            self.framework.owns(&need.by.name)
        })
    }

    /// What an add-on requires of the framework.
    pub fn need_of(self, add_on: &str) -> Option<Need<'a>> {
        let start = Vec::from_iter(self.python.package(add_on));
        self.follow(start, |need| {
            need.by.name == add_on && self.framework.owns(need.name())
        })
        .pop()
    }

    fn follow(self, start: Vec<&'a Package>, is_relevant: impl Fn(&Need) -> bool) -> Vec<Need<'a>> {
        let Some(environment) = self.marker_environment() else {
            return Vec::new();
        };
        let extras = self.cuda_extras();
        let mut queue: Vec<_> = start
            .into_iter()
            .map(|package| (package, extras.clone()))
            .collect();
        let mut seen = BTreeSet::new();
        let mut needs = Vec::new();
        while let Some((by, extras)) = queue.pop() {
            let lines = by
                .requires
                .iter()
                .chain(table::unstated_requirements(&by.name, &by.version))
                .map(String::as_str);
            for mut requirement in lines.filter_map(read_requirement) {
                let applies = requirement.marker.evaluate(&environment, &extras);
                requirement.marker = MarkerTree::TRUE;
                let installed = self.python.package(requirement.name.as_ref());
                let need = Need {
                    by,
                    installed,
                    requirement,
                };
                if applies && is_relevant(&need) && seen.insert(need.text()) {
                    queue.extend(
                        installed.map(|package| (package, need.requirement.extras.clone())),
                    );
                    needs.push(need);
                }
            }
        }
        needs.sort_by_key(Need::text);
        needs
    }

    /// Of alternatives such as `cu12` and `cu13`, the one for the installed CUDA bindings.
    fn cuda_extras(self) -> Vec<ExtraName> {
        let bindings = self
            .python
            .package("cuda-bindings")
            .map_or("12", |package| &package.version);
        (self.framework.cuda_extras.iter())
            .filter(|extra| !extra.starts_with("cu1") || bindings.starts_with(&extra[2..]))
            .filter_map(|extra| extra.parse().ok())
            .collect()
    }

    fn marker_environment(self) -> Option<MarkerEnvironment> {
        let version = &self.python.version;
        let builder = MarkerEnvironmentBuilder {
            implementation_name: "cpython",
            implementation_version: version,
            os_name: "posix",
            platform_machine: &self.snapshot.platform.architecture,
            platform_python_implementation: "CPython",
            platform_release: &self.snapshot.platform.kernel_release,
            platform_system: "Linux",
            platform_version: "",
            python_full_version: version,
            python_version: &version::shortened(version, 2),
            sys_platform: "linux",
        };
        builder.try_into().ok()
    }
}

/// The parser panics on a name that ends in punctuation, on some text outside ASCII and on `~=` in
/// some markers. It also expands variables in an address, and recurses into each bracket.
fn read_requirement(line: &str) -> Option<Requirement> {
    const MOST_BRACKETS: usize = 20;
    const PUNCTUATION: [char; 3] = ['-', '_', '.'];
    let names = line
        .split(['<', '>', '=', '!', '~', ';', '(', '@'])
        .next()?;
    let mut names = names.split(|c: char| !c.is_ascii_alphanumeric() && !PUNCTUATION.contains(&c));
    let is_safe = line.is_ascii()
        && names.all(|name| !name.ends_with(PUNCTUATION))
        && !line
            .split_once(';')
            .is_some_and(|(_, marker)| marker.contains("~="))
        && !line.contains("${")
        && line.matches('(').count() <= MOST_BRACKETS;
    is_safe.then(|| line.parse().ok())?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_would_upset_the_parser_is_left_out() {
        for line in [
            "x; \"posix\" ~= os_name",
            "x @ file://${PROJECT_ROOT}/x.whl",
        ] {
            assert_eq!(read_requirement(line), None);
        }
        assert!(read_requirement("x~=1.2; os_name == 'posix'").is_some());
    }

    #[test]
    fn a_builds_suffix_counts_only_where_the_requirement_has_one() {
        let installed = Package {
            version: "0.4.23+cuda12".to_owned(),
            ..Package::default()
        };
        let is_wrong = |line| {
            let requirement = read_requirement(line).unwrap();
            Need {
                by: &installed,
                installed: Some(&installed),
                requirement,
            }
            .has_wrong_version()
        };
        let lines = [
            "x==0.4.23",
            "x<=0.4.23",
            "x==0.4.23+cuda12",
            "x==0.4.23+cuda11",
        ];
        assert_eq!(lines.map(is_wrong), [false, false, false, true]);
    }
}
