//! The operations that replace a framework with the build for this GPU and driver.

use pep440_rs::Version;

use super::installation::Installation;
use super::installer::conda_requirement;
use super::package_fix;
use crate::model::diagnosis::{Fix, Step};
use crate::model::packages::builds::{Hardware, TorchBuild, torch_requirement};
use crate::model::packages::{Operation, table};

const DOWNLOAD: &str = "Download the build for your graphics card. It is large.";

/// The build, the requirement, and whether PyPI has it: the installed release wherever a
/// suitable build has that.
fn torch_build(
    hardware: Hardware,
    release: &Version,
) -> Option<(&'static TorchBuild, String, bool)> {
    let builds = || hardware.torch_builds();
    let same = format!("torch=={release}");
    let is_on_pypi = |it: &&TorchBuild| it.on_pypi.as_ref().is_some_and(|it| it.contains(release));
    if let Some(build) = builds().find(is_on_pypi) {
        Some((build, same, true))
    } else if let Some(build) = builds().find(|build| build.releases.contains(release)) {
        Some((build, same, false))
    } else {
        builds()
            .next()
            .map(|build| (build, torch_requirement(&build.releases), false))
    }
}

impl Installation<'_> {
    pub fn hardware(self) -> Hardware {
        Hardware::assumed(self.snapshot)
    }

    pub fn suitable_build(self, summary: &str) -> Fix {
        match self.build_operations() {
            Some(operations) => package_fix(self.installer(), summary, operations),
            None => {
                let name = self.framework.name;
                let text = format!(
                    "Look in the installation guide of {name} for a build that lists your graphics card."
                );
                Fix::manual(summary, vec![Step::linux(text)])
            }
        }
    }

    fn build_operations(self) -> Option<Vec<Operation>> {
        let (installer, hardware) = (self.installer(), self.hardware());
        let package = self.packages().next()?;
        let release = package.version.parse::<Version>().ok()?.without_local();
        if installer.is_conda() {
            return Some(vec![self.conda_build(&release)?]);
        } else if self.framework.module == "torch" {
            return self.replace_torch(&release);
        }
        let major = hardware.cuda_major()?;
        let replace = |start: &str, major, new: String| {
            let old = self
                .packages()
                .map(|it| it.name.clone())
                .filter(|it| it.starts_with(start));
            let words: Vec<String> = [new].into_iter().chain(hardware.cudnn_limit()).collect();
            let removal = self.removal(old.collect(), major);
            Some(
                removal
                    .into_iter()
                    .chain([installer.install(DOWNLOAD, &words)])
                    .collect(),
            )
        };
        match self.framework.module {
            "jax" => {
                let major = if release >= hardware.oldest_jax(major) {
                    major
                } else {
                    12
                };
                let oldest = hardware.oldest_jax(major);
                let range = if release < oldest {
                    format!(">={oldest}")
                } else {
                    format!("=={release}")
                };
                replace("jax-cuda", major, format!("jax[cuda{major}]{range}"))
            }
            "tensorflow" if hardware.runs_tensorflow() => {
                // The extra came with 2.14, and finds its libraries from 2.17.
                let is_kept = release >= Version::new([2, 17]) && hardware.gpu < (12, 0);
                let range = if is_kept {
                    format!("=={release}")
                } else {
                    ">=2.17".to_owned()
                };
                replace("", 12, format!("tensorflow[and-cuda]{range}"))
            }
            "onnxruntime" => {
                // PyPI's build is for CUDA 13 from 1.27, and has its extras from 1.21.
                let needs = if release >= Version::new([1, 27]) {
                    13
                } else {
                    12
                };
                let (major, range) = match release >= Version::new([1, 21]) && needs <= major {
                    true => (needs, format!("=={release}")),
                    false => (12, ">=1.21,<1.27".to_owned()),
                };
                replace("", major, format!("onnxruntime-gpu[cuda,cudnn]{range}"))
            }
            "cupy" => {
                let range = if release >= Version::new([14]) {
                    "=="
                } else {
                    ">"
                };
                replace("", major, format!("cupy-cuda{major}x[ctk]{range}{release}"))
            }
            "llama_cpp" => {
                let text =
                    "Build it again with CUDA. This needs the CUDA toolkit, and takes a while.";
                let mut operation = installer.reinstall(text, package);
                operation
                    .variables
                    .push(("CMAKE_ARGS".to_owned(), "-DGGML_CUDA=on".to_owned()));
                Some(vec![operation])
            }
            _ => None,
        }
    }

    fn conda_build(self, release: &Version) -> Option<Operation> {
        let hardware = self.hardware();
        let compiled = self
            .packages()
            .find(|it| it.name == "jaxlib")
            .or(self.packages().next())?;
        let is_too_old = match self.framework.module {
            "torch" => !torch_build(hardware, release)?.1.contains("=="),
            "jax" => *release < hardware.oldest_jax(12),
            _ => false,
        };
        let same = conda_requirement(compiled);
        let (name, version) = same.split_once('=')?;
        let version = if is_too_old { "*" } else { version };
        let cuda = if hardware.cuda_major() == Some(13) {
            ""
        } else {
            "12"
        };
        let build = format!("conda-forge::{name}={version}=*cuda{cuda}*");
        Some(self.installer().conda_install(DOWNLOAD, &[build]))
    }

    /// Compiled add_ons work only with the build that they were made for, so they move too.
    fn replace_torch(self, release: &Version) -> Option<Vec<Operation>> {
        let (build, requirement, is_on_pypi) = torch_build(self.hardware(), release)?;
        let add_ons = table::add_ons()
            .filter(|(_, add_on)| add_on.of == "torch" && add_on.moves_with_build)
            .map(|(name, _)| name)
            .filter(|name| self.python.package(name).is_some());
        let with_add_ons = |first: String| {
            [first]
                .into_iter()
                .chain(add_ons.clone().map(str::to_owned))
                .collect()
        };
        let mut operations =
            Vec::from_iter(self.removal(with_add_ons("torch".into()), build.cuda_major));
        let words: Vec<String> = with_add_ons(requirement);
        let install = self.installer().install(DOWNLOAD, &words);
        if is_on_pypi {
            operations.push(install);
        } else {
            operations.extend(self.installer().with_torch_build(&build.tag, install));
        }
        Some(operations)
    }

    /// Its wheels for another CUDA go too, where no other framework may need them: they share
    /// paths with the new ones, and a framework would load them first.
    fn removal(self, mut packages: Vec<String>, cuda_major: u32) -> Option<Operation> {
        let needs = self.needs();
        let wheels = needs
            .iter()
            .filter(|need| need.is_nvidia() && need.installed.is_some());
        let is_for_another = |name: &&str| {
            let major = name
                .rsplit_once("-cu")
                .and_then(|(_, major)| major.parse().ok());
            major.unwrap_or(13) != cuda_major
        };
        if self
            .python
            .frameworks
            .iter()
            .all(|module| module == self.framework.module)
        {
            packages.extend(
                wheels
                    .map(|need| need.name())
                    .filter(is_for_another)
                    .map(Into::into),
            );
            packages.dedup();
        }
        let remove = || {
            self.installer()
                .uninstall("Remove the present build.", &packages)
        };
        (!packages.is_empty()).then(remove)
    }
}

#[cfg(test)]
mod tests {
    use super::{Hardware, torch_build};

    #[test]
    fn the_torch_build_suits_both_the_gpu_and_the_driver() {
        let (gtx_1080, rtx_3060, rtx_5090) = ((6, 1), (8, 6), (12, 0));
        let build = |driver, gpu, release: &str| {
            torch_build(Hardware { driver, gpu }, &release.parse().unwrap())
        };
        for (driver, gpu, release, expected) in [
            (13, gtx_1080, "2.11.0", "cu126 torch==2.11.0"),
            (13, gtx_1080, "2.16.0", "cu126 torch>=2.6,<2.15"),
            (11, gtx_1080, "2.7.1", "cu118 torch==2.7.1"),
            (12, rtx_3060, "2.14.0", "cu126 torch==2.14.0"),
            (13, rtx_3060, "2.11.0", "cu130 torch==2.11.0 from PyPI"),
            (13, rtx_3060, "3.1.0", "cu132 torch==3.1.0"),
            (12, rtx_5090, "2.5.1", "cu128 torch>=2.7,<2.12"),
            (13, rtx_5090, "2.8.0", "cu128 torch==2.8.0 from PyPI"),
        ] {
            let (build, requirement, is_on_pypi) = build(driver, gpu, release).unwrap();
            let source = if is_on_pypi { " from PyPI" } else { "" };
            assert_eq!(format!("{} {requirement}{source}", build.tag), expected);
        }
        assert!(build(11, (3, 5), "2.11.0").is_none());
    }
}
