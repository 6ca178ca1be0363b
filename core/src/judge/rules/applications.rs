//! Applications that set GPU variables for themselves, so that a fix must hold under those too.

use super::Experiment;
use crate::model::diagnosis::{Evidence, Finding};
use crate::model::snapshot::{Change, Snapshot, Target};

struct Application {
    name: &'static str,
    package: &'static str,
    framework: &'static str,
    settings: &'static [(&'static str, &'static str)],
}

/// Probes keep preallocation off, so a fraction above one is a ceiling and fills nothing.
const APPLICATIONS: &[Application] = &[Application {
    name: "ColabFold",
    package: "colabfold",
    framework: "jax",
    settings: &[
        ("TF_FORCE_UNIFIED_MEMORY", "1"),
        ("XLA_PYTHON_CLIENT_MEM_FRACTION", "4.0"),
    ],
}];

impl Application {
    fn target(&self) -> Target {
        Target::Framework(self.framework.to_owned())
    }

    fn experiment(&self, snapshot: &Snapshot) -> Experiment {
        let set = |(name, value): &(&str, &str)| Change::Set {
            name: (*name).to_owned(),
            value: (*value).to_owned(),
            replaces: snapshot.settings.variables.get(*name).cloned(),
        };
        self.settings.iter().map(set).collect()
    }
}

fn installed(snapshot: &Snapshot) -> impl Iterator<Item = &'static Application> {
    let python = snapshot.python.value();
    APPLICATIONS.iter().filter(move |application| {
        python.is_some_and(|python| python.package(application.package).is_some())
    })
}

pub(super) fn trials(snapshot: &Snapshot) -> Vec<(Target, Experiment)> {
    let was_cured = |target: &Target| {
        let last = snapshot.last_run(target);
        snapshot.run(target).is_some_and(|run| run.failed()) && last.is_some_and(|run| run.passed())
    };
    installed(snapshot)
        .filter(|application| was_cured(&application.target()))
        .map(|application| (application.target(), application.experiment(snapshot)))
        .collect()
}

/// Says on a cured finding whether its fix also held under each application's own settings.
pub(super) fn qualify(finding: &mut Finding, snapshot: &Snapshot, targets: &[Target]) {
    for application in
        installed(snapshot).filter(|application| targets.contains(&application.target()))
    {
        let trial = snapshot.last_trial(&application.target(), &application.experiment(snapshot));
        let name = application.name;
        let text = if trial.is_some_and(|run| run.passed()) {
            format!("The fix also passed with the settings that {name} makes for itself.")
        } else {
            let warning = format!("It is unproven for {name}, which makes settings of its own.");
            if let Some(fix) = finding.fixes.first_mut() {
                fix.summary = format!("{} {warning}", fix.summary);
            }
            warning
        };
        finding.evidence.push(Evidence {
            text,
            file: None,
            line: None,
        });
    }
}
