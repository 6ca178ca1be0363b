//! Of all that the rules say of one app's snapshot, what is about that app.

use crate::judge::rules;
use crate::model::apps::found::{AppCopy, Unchosen};
use crate::model::diagnosis::{Area, Finding, Severity};
use crate::model::snapshot::{Snapshot, Target};

pub(in crate::judge) fn own_findings(snapshot: &Snapshot, app: &AppCopy) -> Vec<Finding> {
    let mut findings = rules::findings(snapshot);
    findings.retain(|finding| app.counts() && is_about(finding, app));
    for finding in &mut findings {
        let is_of_any_work = finding.area != Area::App || finding.effect.is_empty();
        if finding.severity == Severity::Error && is_of_any_work && !app.is_own_program {
            finding.set_effect(format!("{} can't use the graphics card.", app.name));
        }
        finding.severity = finding.severity.max(gravest(app));
        (finding.area, finding.app) = (Area::App, Some(app.id.clone()));
        rules::fix_where_it_looks(finding, snapshot, app);
    }
    findings.sort_by_key(|finding| finding.severity);
    findings
}

/// What holds for the whole machine is told once, by the check around it.
pub(super) fn is_about(finding: &Finding, app: &AppCopy) -> bool {
    let is_its_test = |id: &String| {
        *id == Target::Python.id()
            || app.is_tested && *id == Target::Driver.id()
            || app.does(&Target::Framework(id.clone()))
    };
    match finding.area {
        Area::App | Area::Program => true,
        _ => finding.targets.iter().any(is_its_test),
    }
}

/// A fault on the card stops nothing while the user keeps the app off the card.
fn gravest(app: &AppCopy) -> Severity {
    match app.unchosen {
        _ if app.is_wanted || !app.is_kept_on_cpu() => Severity::Error,
        Some(Unchosen::NoPreferences) => Severity::Note,
        _ => Severity::Warning,
    }
}
