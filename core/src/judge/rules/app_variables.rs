//! Apps that set GPU variables for themselves, so that a fix must hold under those too.

use super::Experiment;
use crate::model::apps::{self, PythonApp};
use crate::model::diagnosis::{Evidence, Finding};
use crate::model::snapshot::{Edit, Snapshot, Target};

impl PythonApp {
    fn target(&self) -> Target {
        Target::Framework(self.framework.to_owned())
    }

    fn experiment(&self, snapshot: &Snapshot) -> Experiment {
        let set = |(name, value): (&String, &String)| Edit::Set {
            name: name.clone(),
            value: value.clone(),
            replaces: snapshot.settings.variables.get(name).cloned(),
        };
        self.variables.iter().map(set).collect()
    }
}

/// Each with its name.
fn installed(snapshot: &Snapshot) -> impl Iterator<Item = (&'static str, &'static PythonApp)> {
    apps::all().filter_map(|app| {
        let python_app = app.python.as_ref()?;
        snapshot.python.value()?.package(&python_app.package)?;
        Some((app.name.as_str(), python_app))
    })
}

pub(super) fn trials(snapshot: &Snapshot) -> Vec<(Target, Experiment)> {
    let was_cured = |target: &Target| {
        let last = snapshot.last_run(target);
        snapshot.run(target).is_some_and(|run| run.failed()) && last.is_some_and(|run| run.passed())
    };
    installed(snapshot)
        .filter(|(_, app)| was_cured(&app.target()))
        .map(|(_, app)| (app.target(), app.experiment(snapshot)))
        .collect()
}

/// Says on a cured finding whether its fix also held under each app's own settings.
pub(super) fn qualify(finding: &mut Finding, snapshot: &Snapshot, targets: &[Target]) {
    for (name, app) in installed(snapshot).filter(|(_, app)| targets.contains(&app.target())) {
        let trial = snapshot.last_trial(&app.target(), &app.experiment(snapshot));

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
