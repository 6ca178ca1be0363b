//! An app that is not being run has one of PyTorch's own builds, and that has no code for this card.

use super::installation::Installation;
use crate::judge::rules::Rule;
use crate::model::diagnosis::Finding;
use crate::model::packages::builds::{TorchBuild, capability};
use crate::model::snapshot::Snapshot;

pub(super) const RULE: Rule = Rule {
    id: "no-kernels-for-gpu",
    observe,
    ..Rule::SILENT
};

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let app = snapshot.app.as_ref().filter(|app| !app.is_tested)?;
    let torch = app.frameworks.iter().find(|it| it.module == "torch")?;
    let installation = Installation::of(snapshot, &torch.module)?;
    let (cuda, (major, minor)) = (torch.cuda_version.as_ref()?, capability(snapshot)?);
    let build = TorchBuild::tagged(&TorchBuild::tag_of(cuda))?;
    // conda's builds, and those compiled from a commit, choose their own cards.
    let is_published = !installation.installer().is_conda()
        && build.releases.contains(&torch.version.parse().ok()?)
        && !installation.packages().next()?.version.contains("git");
    if !is_published || !build.misses((major, minor)) {
        return None;
    }
    let title = "PyTorch was not built for this graphics card".to_owned();
    let cause = format!(
        "In {}, torch {} is the build for CUDA {cuda}, which has no code for compute capability {major}.{minor}.",
        installation.python.prefix, torch.version
    );
    let fix = installation.build_for_card();
    Some(installation.finding(RULE.id, title, cause).with_fix(fix))
}
