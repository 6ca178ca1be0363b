//! An older CTranslate2 wants another cuDNN than the environment has. Every cuDNN wheel installs
//! into one folder, so adding the wanted one would break the packages that use the present one.

use super::installation::Installation;
use super::package_fix;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::Finding;

pub(super) const RULE: Rule = Rule {
    id: "cuda-major-mismatch",
    uncured,
    ..Rule::SILENT
};

const CUDNN: &str = "nvidia-cudnn-";
const WITHOUT_CUDNN: &str = "ctranslate2>=4.6.3";

fn uncured(failure: &Failure) -> Option<Finding> {
    let installation =
        Installation::failing(failure).filter(|it| it.framework.module == "ctranslate2")?;
    let missing = (failure.run.missing.iter()).find(|name| name.starts_with("libcudnn"))?;
    let needs = installation.needs();
    let wanted = needs.iter().find(|need| {
        need.name().starts_with(CUDNN) && (need.installed.is_none() || need.has_wrong_version())
    })?;
    let present = (installation.python.packages.iter()).find(|it| it.name.starts_with(CUDNN))?;
    let cause = format!(
        "ctranslate2 {} needs {missing}, from {}. This environment has {} {} in its place.",
        wanted.by.version,
        wanted.text(),
        present.name,
        present.version
    );
    let installer = installation.installer();
    let update = installer.install("Download it.", &[WITHOUT_CUDNN.to_owned()]);
    let summary = "Update CTranslate2 to a release that needs no cuDNN.";
    let title = "CTranslate2 was built for another version of cuDNN than the one installed";
    let finding = installation.finding(RULE.id, title.to_owned(), cause);
    Some(finding.with_fix(package_fix(installer, summary, vec![update])))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::findings;
    use crate::judge::rules::packages::testing::failure;
    use crate::judge::rules::testing::strings;
    use crate::model::snapshot::{Run, Snapshot};

    #[test]
    fn cudnn_is_added_only_where_it_replaces_no_other() {
        let error = "libcudnn_ops_infer.so.8: cannot open shared object file";
        let run = Run {
            missing: strings(&["libcudnn_ops_infer.so.8"]),
            ..failure("ctranslate2", "load", error)
        };
        let alone = Snapshot::of(vec![run])
            .with_package("ctranslate2", "4.4.0", &[])
            .with_package("nvidia-cublas-cu12", "12.4.5.8", &[]);
        let command = |snapshot| findings(&snapshot).remove(0).fixes.remove(0).preview;
        assert!(command(alone.clone()).ends_with("'nvidia-cudnn-cu12==8.*'"));
        for other in ["nvidia-cudnn-cu12", "nvidia-cudnn-cu13"] {
            let shared = alone.clone().with_package(other, "9.10.2.21", &[]);
            assert!(command(shared).ends_with("install 'ctranslate2>=4.6.3'"));
        }
    }
}
