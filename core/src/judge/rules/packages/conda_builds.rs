//! conda-forge's CUDA builds, which differ from those for the CPU only by their build string.

use pep440_rs::Version;

use super::installation::Installation;
use super::installer::conda_requirement;
use crate::base::version;
use crate::model::packages::builds::Hardware;
use crate::model::packages::{Action, CUDA_FOR_CONDA, Operation, Tool, name_of, table};
use crate::model::snapshot::Snapshot;
use crate::model::snapshot::python::CondaPackage;

/// Asks for a CUDA build of each of `variants`, such as `pytorch=2.10.0` or `ollama>=0.13.0`.
pub(in crate::judge) fn conda_cuda_install(snapshot: &Snapshot, variants: &[String]) -> Operation {
    let with_cuda = |variant: &String| match variant.split_once(">=") {
        Some((name, oldest)) => format!("conda-forge::{name} >={oldest} *cuda*"),
        None => format!("conda-forge::{variant}=*cuda*"),
    };
    let is_before_13 = Hardware::assumed(snapshot).cuda_major() != Some(13);
    let limit = is_before_13.then(|| "cuda-version<13".to_owned());
    let words = variants.iter().map(with_cuda).chain(limit.clone());
    let holds = variants
        .iter()
        .map(|it| format!("{}=*=*cuda*", name_of(it)));
    let text = "Download the build for your graphics card. It is large.";
    from_conda_forge(snapshot, Action::Install, text, words).holding(holds.chain(limit))
}

/// conda's tools find the driver through `nvidia-smi`, which is often not on `PATH` under WSL.
pub(super) fn from_conda_forge(
    snapshot: &Snapshot,
    action: Action,
    text: &str,
    requirements: impl Iterator<Item = String>,
) -> Operation {
    let words: Vec<String> = requirements
        .chain(["--channel=conda-forge".into()])
        .collect();
    let driver = snapshot.driver_cuda().map(|it| it.to_string());
    Operation::new(Tool::Conda, action, text, &words)
        .with_variable(CUDA_FOR_CONDA, driver.unwrap_or("13.0".to_owned()))
}

impl Installation<'_> {
    /// The installed release if it `may_stay`, then any later one, and last without the add-ons.
    pub(super) fn conda_plans(
        self,
        release: &Version,
        may_stay: bool,
    ) -> Option<Vec<Vec<Operation>>> {
        let own = conda_requirement(self.packages().next()?);
        let variant = self.framework.conda_variant.unwrap_or(name_of(&own));
        let installed = (self
            .python
            .conda_package(variant)
            .map(|it| it.version.clone()))
        .unwrap_or_else(|| version::shortened(&release.to_string(), usize::MAX));
        let is_for_cpu = |it: &&CondaPackage| it.build.contains("cpu");
        let add_ons: Vec<String> = table::add_ons()
            .filter(|(_, add_on)| add_on.of == self.framework.module)
            .filter_map(|(name, _)| self.python.conda_package(name).filter(is_for_cpu))
            .map(|package| package.name.clone())
            .collect();
        // These have no files, and only insist on the build for the CPU.
        let mut selectors = vec![format!("{variant}-cpu"), "cpuonly".to_owned()];
        selectors.retain(|name| self.python.conda_package(name).is_some());
        let plan = |operator: &str, moved: &[String], dropped: &[String]| {
            let main = format!("{variant}{operator}{installed}");
            let variants: Vec<String> = [main]
                .into_iter()
                .chain(moved.iter().map(|name| format!("{name}=*")))
                .collect();
            let removed = [&selectors[..], dropped].concat();
            let text = "Remove what insists on the build for the processor.";
            let removal = (!removed.is_empty()).then(|| self.installer().uninstall(text, &removed));
            removal
                .into_iter()
                .chain([conda_cuda_install(self.snapshot, &variants)])
                .collect()
        };
        let operators = if may_stay { &["=", ">="][..] } else { &[">="] };
        let mut plans: Vec<_> = operators.iter().map(|it| plan(it, &add_ons, &[])).collect();
        if !add_ons.is_empty() {
            plans.extend(operators.iter().map(|it| plan(it, &[], &add_ons)));
        }
        Some(plans)
    }
}
