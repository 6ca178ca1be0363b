//! A library that the failing test needs is empty, cut short, or not what its package installed.

use super::paths::is_in;
use crate::judge::rules::packages::{self, Installer, package_fix};
use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::snapshot::python::{Package, WheelLibrary};
use crate::model::snapshot::{
    Ending, LOADER_PATH, Library, PythonEnvironment, Snapshot, StageName, Target,
};
use crate::model::wording::{file_name, target_name};

pub(super) const RULE: Rule = Rule {
    id: "library-file-damaged",
    propose,
    cured,
    uncured,
    observe,
    ..Rule::SILENT
};

const TITLE: &str = "One of the graphics card's software files is damaged";
const SUMMARY: &str = "Install the damaged part again.";

/// Reading past the end of a mapped file is a bus error, which names no file.
fn ran_into(failure: &Failure, path: &str) -> bool {
    let name = file_name(path);
    failure.run.ending == Ending::Signalled(libc::SIGBUS)
        || failure.mentions(&[name])
        || failure.target().id() == name
        || (failure.is_driver() && name == "libcuda.so.1")
        || failure.run.mapped.iter().any(|mapped| mapped == path)
}

fn damaged_on_path<'a>(failure: &Failure<'a>) -> impl Iterator<Item = &'a Library> {
    failure
        .round
        .libraries
        .iter()
        .filter(|library| library.damage.is_some() && ran_into(failure, &library.path))
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let cures = |library: &Library| {
        [
            failure.with_other_copies(&library.name),
            vec![failure.without_folder_of(&library.path)],
        ]
        .concat()
    };
    damaged_on_path(failure).flat_map(cures).collect()
}

fn cause(path: &str, damage: &str) -> String {
    format!("{path} is damaged: {damage}.")
}

fn cured(cured: &Cured) -> Option<Finding> {
    let is_avoided = |library: &&Library| {
        cured
            .dropped(LOADER_PATH)
            .iter()
            .any(|entry| is_in(entry, &library.path))
            || cured
                .supplied()
                .iter()
                .any(|path| file_name(path) == library.name)
    };
    let library = damaged_on_path(cured).find(is_avoided)?;
    let finding = cured.finding(
        RULE.id,
        TITLE,
        cause(&library.path, library.damage.as_ref()?),
    );
    Some(finding.with_fix(cured.fix("Use an undamaged copy that is already on this computer.")))
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let (path, damage, fix) = in_wheel(failure).or_else(|| {
        let library = damaged_on_path(failure).next()?;
        let steps = [
            "Make sure that the disk has free space: a full disk is the usual reason.".to_owned(),
            format!("Install the software that brought {} again.", library.path),
        ];
        let fix = Fix::manual(SUMMARY, steps.map(Step::linux).to_vec());
        Some((library.path.as_str(), library.damage.as_deref()?, fix))
    })?;
    Some(
        failure
            .finding(RULE.id, TITLE, cause(path, damage))
            .with_fix(fix),
    )
}

fn in_wheel<'a>(failure: &Failure<'a>) -> Option<(&'a str, &'a str, Fix)> {
    let python = failure
        .python()
        .filter(|_| matches!(failure.target(), Target::Framework(_) | Target::Program))?;
    // Frameworks hide load errors, so a failing one need not name the file.
    let is_suspect = |library: &WheelLibrary| {
        ran_into(failure, &library.path)
            || packages::may_stop_at(failure, &library.package)
            || matches!(failure.stage(), StageName::Import | StageName::Device)
                && !failure.run.missing.is_empty()
    };
    let library = python
        .libraries
        .iter()
        .find(|library| library.damage.is_some() && is_suspect(library))?;
    let fix = reinstall(python, library);
    Some((&library.path, library.damage.as_deref()?, fix))
}

/// A file that only differs in size may have been patched, and may load well.
pub(in crate::judge::rules) fn stops_at_damaged_wheel(failure: &Failure) -> bool {
    let libraries = failure.python().into_iter().flat_map(|it| &it.libraries);
    let mut damaged = libraries.filter(|library| library.damage.is_some());
    damaged.any(|library| {
        failure.run.ending == Ending::Signalled(libc::SIGBUS)
            || failure.mentions(&[file_name(&library.path)])
                && !failure.run.mapped.contains(&library.real_path)
    })
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let python = snapshot.python.value()?;
    python.libraries.iter().find_map(|library| {
        let cause = cause(&library.path, library.damage.as_ref()?);
        let module = packages::untested_user(snapshot, &library.package)?;
        let mut finding = Finding::new(RULE.id, Area::Python, TITLE, cause);
        finding.add_stopped_work([target_name(&Target::Framework(module.to_owned()))]);
        finding.targets.push(module.to_owned());
        Some(finding.with_fix(reinstall(python, library)))
    })
}

/// With every other damaged package, since a full disk often damages several at once.
fn reinstall(python: &PythonEnvironment, library: &WheelLibrary) -> Fix {
    let is_damaged = |package: &&Package| {
        python
            .libraries
            .iter()
            .any(|it| it.package == package.name && it.damage.is_some())
    };
    let text = "Download the package again, at the same version.";
    let again = |package: &Package| {
        let installer = Installer::of(python, &package.name);
        installer.with_source_of(package, installer.reinstall(text, package))
    };
    let operations = python
        .packages
        .iter()
        .filter(is_damaged)
        .flat_map(again)
        .collect();
    package_fix(Installer::of(python, &library.package), SUMMARY, operations)
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::{failing, framework};
    use crate::model::snapshot::python::{Package, WheelLibrary};
    use crate::model::snapshot::{Ending, Fact, PythonEnvironment, Run, Snapshot};

    fn with_truncated_cublas(ending: Ending) -> Snapshot {
        let package = Package {
            name: "nvidia-cublas".to_owned(),
            version: "13.1.0.3".to_owned(),
            ..Package::default()
        };
        let library = WheelLibrary {
            package: package.name.clone(),
            path: "/env/nvidia/cu13/lib/libcublas.so.13".to_owned(),
            damage: Some("it is cut short".to_owned()),
            ..WheelLibrary::default()
        };
        let python = PythonEnvironment {
            packages: vec![package],
            libraries: vec![library],
            ..PythonEnvironment::default()
        };
        let run = Run {
            ending,
            ..failing(framework("torch"), "import", None, "")
        };
        Snapshot {
            python: Fact::Value(python),
            ..Snapshot::of(vec![run])
        }
    }

    #[test]
    fn a_bus_error_leads_to_the_file_and_an_unrelated_error_does_not() {
        let finding = with_truncated_cublas(Ending::Signalled(libc::SIGBUS))
            .finding(super::RULE.id)
            .unwrap();
        assert!(
            finding.cause.contains("libcublas.so.13")
                && finding.fixes[0].preview.contains("nvidia-cublas==13.1.0.3")
        );
        assert!(
            with_truncated_cublas(Ending::Exited(1))
                .finding(super::RULE.id)
                .is_none()
        );
    }
}
