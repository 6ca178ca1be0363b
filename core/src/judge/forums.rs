//! Where to post a report.

use crate::model::apps;
use crate::model::diagnosis::{Diagnosis, Severity};

type Forum = (&'static str, &'static str);

/// Each line has a test's target, then a forum's name and its address.
const OF_FRAMEWORKS: &str = include_str!("../../../resources/tables/forums.tsv");
const NVIDIA: Forum = ("NVIDIA's forum", "https://forums.developer.nvidia.com/");
const WSL: Forum = (
    "WSL's bug tracker",
    "https://github.com/microsoft/WSL/issues",
);

/// The names and addresses of places to ask: those of what fails, and then the general ones.
pub fn forums_for(diagnosis: Option<&Diagnosis>, is_wsl: bool) -> Vec<Forum> {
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
    let of_apps = apps::all().filter(|app| fails(&app.id)).filter_map(|app| {
        let (name, address) = app.forum.as_ref()?;
        Some((name.as_str(), address.as_str()))
    });
    let of_frameworks = OF_FRAMEWORKS.lines().filter_map(|line| {
        let (_, forum) = line
            .split_once('\t')
            .filter(|(software, _)| fails(software))?;
        forum.split_once('\t')
    });
    of_apps
        .chain(of_frameworks)
        .take(2)
        .chain([NVIDIA])
        .chain(is_wsl.then_some(WSL))
        .collect()
}
