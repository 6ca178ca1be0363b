//! A compiled add-on was made for another version or build of PyTorch than the installed one.

use super::add_ons::{self, FailedAddOn};
use super::installation::Installation;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::packages::table;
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

/// The other ways in which add-ons say it.
const PHRASES: &[&str] = &[
    "operator torchvision::",
    "Couldn't load custom C++ ops",
    "compiled with different CUDA",
    "with arguments from the 'CUDA' backend",
    "xFormers was built for",
    // PyTorch has loaded its own runtime by then, so this is that of another CUDA.
    "libcudart.so.",
];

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
    let text = failure.run.error_text();
    let line = missing_symbol(&text)?;
    let cause = format!("The add-on needs something that the installed PyTorch lacks: {line}");
    let fix = match Installation::of(failure.snapshot, "torch").zip(add_ons::named_in(line)) {
        Some((torch, name)) => add_ons::reinstall(torch, SUMMARY, &[name.to_owned()]),
        None => {
            let text = "Install the add-on's wheel for this version of PyTorch, or build it again.";
            Fix::manual(SUMMARY, vec![Step::linux(text)])
        }
    };
    Some(Finding::new(RULE.id, Area::Python, TITLE, cause).with_fix(fix))
}

fn mismatch(add_on: FailedAddOn) -> Option<String> {
    add_on.installation.need_of(add_on.name)?.mismatch()
}

pub(super) fn explains(add_on: FailedAddOn) -> bool {
    let detail = &add_on.stage.detail;
    add_on.run.target.is_framework("torch")
        && !add_on.refuses_card()
        && !add_on.lacks_kernels()
        && (mismatch(add_on).is_some()
            || missing_symbol(detail).is_some()
            || PHRASES.iter().any(|phrase| detail.contains(phrase)))
}

/// A release that wrongly claims to fit this PyTorch would be chosen again.
fn requirement(add_on: FailedAddOn) -> String {
    let claims_to_fit = add_on.installation.need_of(add_on.name).filter(|need| {
        !need.has_wrong_version()
            && !need.text().contains("==")
            && !table::is_compiled_on_install(add_on.name)
            && missing_symbol(&add_on.stage.detail).is_some()
    });
    match claims_to_fit {
        Some(need) => format!("{}!={}", add_on.name, need.by.version),
        None => add_on.name.to_owned(),
    }
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let skewed: Vec<FailedAddOn> = add_ons::failed(snapshot)
        .filter(|it| explains(*it))
        .collect();
    let mut finding = add_ons::finding(RULE.id, TITLE, &skewed)?;
    let mismatches = skewed.iter().filter_map(|it| mismatch(*it));
    finding.cause = mismatches
        .chain([finding.cause])
        .collect::<Vec<_>>()
        .join(" ");
    let wanted: Vec<String> = skewed.iter().map(|it| requirement(*it)).collect();
    Some(finding.with_fix(add_ons::reinstall(skewed[0].installation, SUMMARY, &wanted)))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::{add_on_failure, failure};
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
                .contains("--no-build-isolation flash-attn")
        );
        assert!(wanting("cudaGetDriverEntryPointByVersion").is_none());
    }

    #[test]
    fn add_ons_for_another_pytorch_share_one_finding_and_one_repair() {
        let mut run = add_on_failure("torchvision", "extensions", "the test crashed");
        let symbol = "/env/torchaudio/lib/libtorchaudio.so: undefined symbol: torch_gone";
        run.stages.extend(
            add_on_failure("torchaudio", "extensions", symbol)
                .stages
                .pop(),
        );
        let snapshot = Snapshot::of(vec![run])
            .with_package("torch", "2.11.0", &[])
            .with_package("torchvision", "0.22.1", &["torch (==2.7.1)"])
            .with_package("torchaudio", "2.11.1", &["torch>=2.11"]);
        assert_eq!(snapshot.alarms(), [super::RULE.id]);
        let finding = snapshot.finding(super::RULE.id).unwrap();
        assert!(
            finding
                .cause
                .starts_with("torchvision 0.22.1 requires torch==2.7.1, and 2.11.0")
        );
        let command = "'torch==2.11.0' torchvision 'torchaudio!=2.11.1'";
        assert!(finding.fixes[0].preview.ends_with(command));
    }

    #[test]
    fn an_older_pytorch_gets_a_torchaudio_that_is_bound_to_it() {
        let run = add_on_failure("torchaudio", "extensions", "undefined symbol: torch_new");
        let snapshot = Snapshot::of(vec![run])
            .with_package("torch", "2.7.1", &[])
            .with_package("torchaudio", "2.11.1", &[]);
        let finding = snapshot.finding(super::RULE.id).unwrap();
        assert!(
            finding.fixes[0]
                .preview
                .ends_with("'torch==2.7.1' 'torchaudio<2.11'")
        );
    }
}
