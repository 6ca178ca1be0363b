//! A compiled add-on wants a symbol that the installed PyTorch does not have.

use super::installation::Installation;
use super::{Installer, package_fix};
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Severity, Step};
use crate::model::snapshot::Snapshot;

pub(super) const RULE: Rule = Rule {
    id: "torch-extension-abi",
    uncured,
    observe,
    ..Rule::SILENT
};

const TITLE: &str = "An add-on for PyTorch was made for another version of PyTorch";
const SUMMARY: &str = "Install the add-on's version for this PyTorch.";

/// The namespaces `c10`, `at` and `torch` as C++ spells them in symbols, and PyTorch's C interface.
const NAMESPACES: &[&str] = &["3c10", "2at", "5torch", "aoti_torch_", "torch_"];

/// Finds a line such as `/env/flash_attn_2_cuda.so: undefined symbol: _ZN3c104cuda9SetDeviceEi`.
fn missing_symbol(text: &str) -> Option<&str> {
    text.lines().map(str::trim).find(|line| {
        line.split_once("undefined symbol: ")
            .is_some_and(|(file, symbol)| {
                let name = symbol.trim_start_matches(|c: char| c == '_' || c.is_ascii_uppercase());
                !file.contains("/torch/") && NAMESPACES.iter().any(|start| name.starts_with(start))
            })
    })
}

fn uncured(failure: &Failure) -> Option<Finding> {
    Some(finding(
        failure.snapshot,
        missing_symbol(&failure.run.error_text())?,
    ))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let stage = Installation::of(snapshot, "torch")?
        .run()?
        .failed_stage("extensions")?;
    let mut finding = finding(snapshot, missing_symbol(&stage.detail)?);
    finding.targets.push("torch".to_owned());
    let effect = "PyTorch itself works, but programs that use this add-on will not start.";
    Some(finding.with_severity(Severity::Warning).with_effect(effect))
}

fn finding(snapshot: &Snapshot, line: &str) -> Finding {
    let cause = format!("The add-on needs something that the installed PyTorch lacks: {line}");
    let fix = reinstall(snapshot, line).unwrap_or_else(|| {
        let step = Step::linux(
            "Install the add-on's wheel for this version of PyTorch, or build it again.",
        );
        Fix::manual(SUMMARY, vec![step])
    });
    Finding::new(RULE.id, Area::Python, TITLE, cause).with_fix(fix)
}

fn reinstall(snapshot: &Snapshot, line: &str) -> Option<Fix> {
    let torch = Installation::of(snapshot, "torch")?;
    let modules = ["torchvision", "torchaudio", "xformers", "flash_attn"];
    let name = modules
        .iter()
        .find(|module| line.contains(&format!("/{module}")))?
        .replace('_', "-");
    let installer = Installer::of(torch.python, &name);
    // pip cannot remove what conda installed, and conda keeps such packages in step itself.
    if installer.is_conda() {
        return None;
    }
    let mut words = vec![name.clone()];
    if name == "flash-attn" {
        // It is compiled on the spot, and must see this PyTorch and no cached wheel.
        words.extend(["--no-build-isolation", "--no-cache-dir"].map(str::to_owned));
    }
    let text = "Install it again. PyTorch stays at its version.";
    let install = installer.install(text, &words).keeping(torch.pin());
    let mut operations = vec![installer.uninstall("Remove the add-on.", &[name])];
    operations.extend(installer.with_source_of(torch.packages().next()?, install));
    Some(package_fix(installer, SUMMARY, operations))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::failure;
    use crate::model::snapshot::Snapshot;

    #[test]
    fn the_add_on_comes_from_the_index_that_pytorch_came_from() {
        let commands = |version| {
            let detail = "/env/torchvision/_C.so: undefined symbol: _ZN3c104goneEv";
            let snapshot = Snapshot::of(vec![failure("torch", "import", detail)]);
            let finding = snapshot
                .with_package("torch", version, &[])
                .finding(super::RULE.id);
            finding.unwrap().fixes.remove(0).preview
        };
        assert!(commands("2.8.0+cu126").contains("--torch-backend=cu126"));
        assert!(
            commands("2.8.0+custom").ends_with("pip install 'torch==2.8.0+custom' torchvision")
        );
    }

    #[test]
    fn only_a_missing_symbol_of_pytorch_counts() {
        let wanting = |symbol: &str| {
            let detail = format!("OSError: /env/flash_attn_2_cuda.so: undefined symbol: {symbol}");
            let mut run = failure("torch", "extensions", &detail);
            run.stages[0].optional = true;
            Snapshot::of(vec![run])
                .with_package("torch", "2.8.0", &[])
                .finding(super::RULE.id)
        };
        let finding = wanting("_ZN3c104cuda9SetDeviceEi").unwrap();
        assert!(
            finding.fixes[0]
                .preview
                .contains("--no-cache-dir 'torch==2.8.0' flash-attn")
        );
        assert!(wanting("cudaGetDriverEntryPointByVersion").is_none());
    }
}
