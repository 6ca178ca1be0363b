//! Where to post a report.

use gpu_ready_core::{Diagnosis, Severity};

type Forum = (&'static str, &'static str);

/// Each line has an app's kind or a test's target, then a forum's name and its address.
const OF_SOFTWARE: &str = include_str!("../../../resources/tables/forums.tsv");
const NVIDIA: Forum = ("NVIDIA's forum", "https://forums.developer.nvidia.com/");
const WSL: Forum = (
    "WSL's bug tracker",
    "https://github.com/microsoft/WSL/issues",
);

/// Those of what fails, and then the general ones.
pub fn suited_to(diagnosis: Option<&Diagnosis>, is_wsl: bool) -> Vec<Forum> {
    let fails = |name: &str| {
        diagnosis.is_some_and(|diagnosis| {
            let mut problems = diagnosis
                .findings
                .iter()
                .filter(|it| it.severity != Severity::Note);
            let mut apps = diagnosis.apps.iter().filter(|app| !app.findings.is_empty());
            problems.any(|it| it.targets.iter().any(|target| target == name))
                || apps.any(|app| app.kind.as_deref() == Some(name))
        })
    };
    let specific = OF_SOFTWARE.lines().filter_map(|line| {
        let (_, forum) = line
            .split_once('\t')
            .filter(|(software, _)| fails(software))?;
        forum.split_once('\t')
    });
    specific
        .take(2)
        .chain([NVIDIA])
        .chain(is_wsl.then_some(WSL))
        .collect()
}
