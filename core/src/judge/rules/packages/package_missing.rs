//! A package that a framework requires is not installed, as after `pip install --no-deps` or an
//! interrupted upgrade. NVIDIA's wheels have a rule of their own, since a toolkit can replace them.

use super::installation::Installation;
use super::package_fix;
use super::requirements::Need;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::Finding;
use crate::model::snapshot::{Snapshot, StageName};
use crate::model::wording;

pub(super) const RULE: Rule = Rule {
    id: "package-missing",
    uncured,
    observe,
    ..Rule::SILENT
};

fn absent(installation: Installation) -> Vec<Need> {
    let mut needs = installation.direct_needs();
    needs.retain(|need| !need.is_nvidia() && need.installed.is_none());
    needs
}

/// Such as jaxlib. Conda's packages need not leave Python's metadata behind.
fn is_own_part(installation: Installation, need: &Need) -> bool {
    installation.framework.owns(need.name()) && !installation.installer().is_conda()
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let installation = Installation::failing(failure)?;
    let is_at_start = matches!(failure.stage(), StageName::Import | StageName::Device);
    let explains = |need: &Need| {
        let module = need.name().replace('-', "_");
        failure.mentions(&[&format!("No module named '{module}'")])
            || (is_at_start && is_own_part(installation, need))
    };
    let absent = absent(installation);
    absent
        .iter()
        .any(explains)
        .then(|| finding(installation, &absent))
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    Installation::behind_broken_driver(snapshot).find_map(|installation| {
        let absent = absent(installation);
        (absent.iter().any(|need| is_own_part(installation, need)))
            .then(|| finding(installation, &absent))
    })
}

fn finding(installation: Installation, absent: &[Need]) -> Finding {
    let (name, installer) = (installation.framework.name, installation.installer());
    let cause = format!(
        "{name} needs these packages, and {} does not have them: {}.",
        installation.python.prefix,
        wording::list(absent.iter().map(Need::name)),
    );
    let words: Vec<String> = absent.iter().map(Need::text).collect();
    let text = format!("Download them. {name} stays at its version.");
    let operation = installer.install(&text, &words).keeping(installation.pin());
    let title = format!("A package that {name} needs is not installed");
    let fix = package_fix(installer, "Install the missing packages.", vec![operation]);
    installation.finding(RULE.id, title, cause).with_fix(fix)
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::failure;
    use crate::model::snapshot::Snapshot;

    #[test]
    fn an_absent_requirement_counts_where_it_is_an_own_part_or_the_error_names_it() {
        let cause = |requirement, error| {
            let snapshot = Snapshot::of(vec![failure("jax", "import", error)]);
            let snapshot = snapshot.with_package("jax", "0.6.2", &[requirement]);
            Some(snapshot.finding(super::RULE.id)?.cause)
        };
        let lacks_module = "ModuleNotFoundError: No module named 'ml_dtypes'";
        assert!(
            cause("ml_dtypes>=0.5", lacks_module)
                .unwrap()
                .ends_with(": ml-dtypes.")
        );
        assert!(cause("jaxlib==0.6.2", "").unwrap().ends_with(": jaxlib."));
        assert_eq!(cause("ml_dtypes>=0.5", "the disk is full"), None);
        assert_eq!(cause("ml_dtypes; extra == 'test'", lacks_module), None);
    }
}
