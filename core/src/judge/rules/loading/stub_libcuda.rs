//! The toolkit's link-time stub is loaded in place of the driver.

use crate::judge::rules::{Cured, Experiment, Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Severity, Step};
use crate::model::snapshot::cuda_status::STUB_LIBRARY;
use crate::model::snapshot::{Library, Run, Snapshot, Target};

pub(super) const RULE: Rule = Rule {
    id: "stub-libcuda",
    propose,
    cured,
    uncured,
    observe,
    ..Rule::SILENT
};

const TITLE: &str = "A placeholder file is loaded instead of the NVIDIA driver";

fn is_stub(library: &Library, code: Option<i32>) -> bool {
    code == Some(STUB_LIBRARY)
        || library.path.contains("/stubs/")
        || library.real_path.contains("/stubs/")
}

fn unversioned_code(driver: Option<&Run>) -> Option<i32> {
    driver?.failed_stage("load-unversioned")?.code
}

/// A workload can also meet the stub under the name that the driver test does not depend on.
fn stub<'a>(failure: &Failure<'a>) -> Option<&'a Library> {
    if failure.is_driver() {
        return failure
            .resolved("libcuda.so.1")
            .filter(|library| is_stub(library, failure.run.code()));
    }
    let library = failure
        .resolved("libcuda.so")
        .filter(|library| is_stub(library, unversioned_code(failure.driver())))?;
    failure
        .run
        .mapped
        .contains(&library.real_path)
        .then_some(library)
}

fn propose(failure: &Failure) -> Vec<Experiment> {
    let Some(stub) = stub(failure) else {
        return Vec::new();
    };
    [failure.without_folder_of(&stub.path)]
        .into_iter()
        .chain(failure.with_other_copies(&stub.name))
        .collect()
}

fn cause(stub: &Library) -> String {
    format!(
        "{} resolves to {}, the CUDA toolkit's stub library. A stub is only for linking and cannot reach a GPU.",
        stub.name, stub.path
    )
}

fn cured(cured: &Cured) -> Option<Finding> {
    let loads_stub = cured.run.code() == Some(STUB_LIBRARY);
    let cause = match cured.variable_name() {
        Some("LD_PRELOAD") if loads_stub => {
            "LD_PRELOAD loads the CUDA toolkit's stub library, which cannot reach a GPU.".to_owned()
        }
        Some("LD_LIBRARY_PATH") => {
            format!("{} LD_LIBRARY_PATH puts it first.", cause(stub(cured)?))
        }
        None if !cured.supplied().is_empty() => cause(stub(cured)?),
        _ => return None,
    };
    Some(
        cured
            .finding(RULE.id, TITLE, cause)
            .with_fix(cured.fix("Load the real driver instead of the placeholder.")),
    )
}

fn uncured(failure: &Failure) -> Option<Finding> {
    let stub = stub(failure)?;
    let step = Step::linux(format!(
        "Take the folder of {} out of the loader's search path, and make sure that the NVIDIA driver is installed.",
        stub.path
    ));
    Some(
        failure
            .finding(RULE.id, TITLE, cause(stub))
            .with_fix(Fix::manual("Stop loading the placeholder.", vec![step])),
    )
}

fn observe(snapshot: &Snapshot) -> Option<Finding> {
    let round = snapshot.rounds.last()?;
    let driver = round
        .run(&Target::Driver)
        .filter(|driver| driver.failed_stage("load-unversioned").is_some());
    let stub = round.libraries.iter().find(|library| {
        library.name == "libcuda.so" && is_stub(library, unversioned_code(driver))
    })?;
    let finding = Finding::new(
        RULE.id,
        Area::Driver,
        "A few programs would load a placeholder instead of the driver",
        cause(stub),
    );
    driver.map(|_| {
        finding
            .with_severity(Severity::Note)
            .with_effect("None of the work that was tested does.")
    })
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::failing;
    use crate::model::snapshot::{Snapshot, Target};

    fn loading(folder: &str, code: i32) -> Snapshot {
        Snapshot::of(vec![failing(Target::Driver, "init", Some(code), "")])
            .with_variable("LD_LIBRARY_PATH", &format!("/opt/mpi:{folder}/"))
            .with_library("libcuda.so.1", &format!("{folder}/libcuda.so.1"))
    }

    #[test]
    fn the_status_gives_a_stub_away_in_any_folder_and_only_its_entry_goes() {
        let snapshot = loading("/opt/libs", 34);
        assert_eq!(
            snapshot.proposals()[0][0]
                .edit(Some("/opt/mpi:/opt/libs/"))
                .unwrap(),
            "/opt/mpi"
        );
        assert_eq!(
            snapshot.cured_by_first_proposal().alarms(),
            [super::RULE.id]
        );
    }

    #[test]
    fn a_real_driver_that_fails_is_no_stub() {
        assert!(loading("/opt/libs", 304).finding(super::RULE.id).is_none());
    }

    #[test]
    fn a_semicolon_separates_folders_too() {
        let snapshot = loading("/opt/libs", 34).with_variable("LD_LIBRARY_PATH", "/a:/opt/libs;/b");
        assert_eq!(
            snapshot.proposals()[0][0]
                .edit(Some("/a:/opt/libs;/b"))
                .unwrap(),
            "/a:/b"
        );
        assert_eq!(
            snapshot.cured_by_first_proposal().alarms(),
            [super::RULE.id]
        );
    }
}
