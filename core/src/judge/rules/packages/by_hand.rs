//! Commands for the environments that GPU Ready does not change by itself.

use crate::base::quoting::{Dialect, quote};
use crate::model::diagnosis::Step;
use crate::model::packages::{Action, Operation, Site, TORCH_INDEXES, Tool};
use crate::model::snapshot::PythonEnvironment;
use crate::model::snapshot::python::{EnvironmentKind, Lock, LockTool};

pub(super) fn plain_step(site: &Site, operation: &Operation) -> Step {
    Step::linux(&operation.text).with_command(operation.command(&site.interpreter, &site.prefix))
}

/// A project's commands depend on its manifest, which is read only when the repair is solved.
pub(super) fn through_gpu_ready(site: &Site) -> Step {
    let python = ["--python", &site.interpreter]
        .into_iter()
        .filter(|_| !site.interpreter.is_empty());
    let words = ["gpu-ready", "fix", "--packages"].into_iter().chain(python);
    Step::linux("Change the project's list of packages.")
        .with_command(Dialect::Posix.command(words))
}

/// Other programs, the system's own among them, depend on these packages.
pub(super) fn in_system(python: &PythonEnvironment, operations: &[Operation]) -> Vec<Step> {
    let is_users_own = !python.site_packages.starts_with(&python.prefix);
    let step = |operation: &Operation| {
        let mut operation = operation.clone();
        // uv cannot install for one user, and would fail after pip had removed the old build.
        if operation.tool == Tool::UvModule {
            operation.tool = Tool::Pip;
            let index = operation
                .torch_backend()
                .map(|tag| format!("--index-url={TORCH_INDEXES}{tag}"));
            operation
                .options
                .retain(|it| !it.starts_with("--torch-backend"));
            operation.options.extend(index);
        }
        if is_users_own && operation.tool == Tool::Pip && operation.action != Action::Remove {
            operation.options.insert(0, "--user".to_owned());
        }
        plain_step(&Site::of(python), &operation)
    };
    let otherwise = own_environment(python, "If that is refused, the system guards this Python.");
    operations
        .iter()
        .filter(|it| it.action != Action::AddUv)
        .map(step)
        .chain([otherwise])
        .collect()
}

/// Other Pythons may use the same copy, and no undo would reach it.
pub(super) fn borrowed(
    python: &PythonEnvironment,
    name: &str,
    folder: &str,
    operations: &[Operation],
) -> Vec<Step> {
    let place =
        format!("This environment borrows {name} from {folder}, which other programs may use too.");
    let mut steps = vec![own_environment(python, &place)];
    // In a venv, pip refuses to touch it.
    if python.kind == EnvironmentKind::Conda {
        steps.push(Step::linux(
            "Or, if nothing else needs that copy, replace it as follows.",
        ));
        steps.extend(
            operations
                .iter()
                .map(|operation| plain_step(&Site::of(python), operation)),
        );
    }
    steps
}

fn own_environment(python: &PythonEnvironment, reason: &str) -> Step {
    let framework = (python.frameworks.iter())
        .find(|module| ["torch", "jax", "tensorflow"].contains(&module.as_str()));
    Step::linux(format!("{reason} Make an environment of your own.")).with_command(
        match framework {
            Some(framework) => format!("gpu-ready setup {framework}"),
            None => format!("{} -m venv ~/new-environment", quote(&python.interpreter)),
        },
    )
}

/// The project's own tool also updates the lock file, so its next run keeps the change.
pub(super) fn in_project(site: &Site, lock: &Lock, operations: &[Operation]) -> Vec<Step> {
    let text = "A lock file decides this environment's packages, so work in the project's folder.";
    let command = lock
        .project
        .as_ref()
        .map(|project| format!("cd {}", quote(project)));
    let mut steps = vec![Step {
        command,
        ..Step::linux(text)
    }];
    for operation in operations
        .iter()
        .filter(|operation| !operation.is_preparation())
    {
        if let Some(tag) = operation.torch_backend() {
            let text = format!("In the project's file, name PyTorch's {tag} index as its source.");
            steps.push(Step::linux(text).with_link("https://pytorch.org/get-started/locally/"));
        }
        steps.push(match project_words(lock.tool, operation) {
            Some(words) => Step::linux(&operation.text).with_command(Dialect::Posix.command(words)),
            None => plain_step(site, operation),
        });
    }
    steps
}

/// `None` for the same version again, which the lock file allows, where the tool has no command.
fn project_words(tool: LockTool, operation: &Operation) -> Option<Vec<&str>> {
    let start: &[&str] = match (tool, operation.action) {
        (LockTool::Uv, Action::Reinstall) => &["uv", "sync", "--no-cache", "--reinstall-package"],
        (LockTool::Pixi, Action::Reinstall) => &["pixi", "reinstall"],
        (_, Action::Reinstall | Action::Build | Action::AddToolkit) => return None,
        (LockTool::Uv, Action::Remove) => &["uv", "remove"],
        (LockTool::Uv, _) => &["uv", "add"],
        (LockTool::Poetry, Action::Remove) => &["poetry", "remove"],
        (LockTool::Poetry, _) => &["poetry", "add"],
        (LockTool::Pdm, Action::Remove) => &["pdm", "remove"],
        (LockTool::Pdm, _) => &["pdm", "add"],
        (LockTool::Pipenv, Action::Remove) => &["pipenv", "uninstall"],
        (LockTool::Pipenv, _) => &["pipenv", "install"],
        (LockTool::Pixi, Action::Remove) => &["pixi", "remove"],
        (LockTool::Pixi, _) => &["pixi", "add"],
    };
    let mut words = start.to_vec();
    if operation.action == Action::Reinstall {
        words.extend(operation.names());
    } else {
        words.extend((tool == LockTool::Pixi && operation.tool != Tool::Conda).then_some("--pypi"));
        words.extend(
            operation
                .pins
                .iter()
                .chain(&operation.requirements)
                .map(String::as_str),
        );
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::rules::packages::testing::failure;
    use crate::model::diagnosis::{Fix, FixKind};
    use crate::model::snapshot::Snapshot;

    /// For a GTX 1080, whose build of PyTorch is not on PyPI.
    fn replacement(kind: EnvironmentKind, borrowed_from: Option<&str>) -> Fix {
        let snapshot = Snapshot::of(vec![failure("torch", "elementwise", "no kernel image")]);
        let snapshot = snapshot
            .with_package("torch", "2.11.0", &[])
            .with_python(|python| {
                python.kind = kind;
                python.packages[1].borrowed_from = borrowed_from.map(str::to_owned);
            });
        snapshot
            .with_gpu_of_capability(6, 1)
            .finding("no-kernels-for-gpu")
            .unwrap()
            .fixes
            .remove(0)
    }

    #[test]
    fn the_systems_python_needs_no_uv() {
        let commands = replacement(EnvironmentKind::System, None).preview;
        assert!(commands.contains("--user '--index-url=https://download.pytorch.org/whl/cu126'"));
        assert!(!commands.contains("uv"), "{commands}");
    }

    #[test]
    fn a_borrowed_package_is_never_replaced_by_a_click() {
        for kind in [EnvironmentKind::Conda, EnvironmentKind::Venv] {
            assert_eq!(replacement(kind, None).kind, FixKind::Package);
            let fix = replacement(kind, Some("/shared/site-packages"));
            assert_eq!(fix.kind, FixKind::Manual);
            assert!(
                fix.steps[0]
                    .text
                    .contains("borrows torch from /shared/site-packages")
            );
        }
    }
}
