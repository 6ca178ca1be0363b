//! `/dev/nvidia-uvm` is made on first use, and is still absent after `cuInit` has failed.

use gpu_ready_root::Action;

use super::steps::on_the_host;
use super::symptoms::driver_finding;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};
use crate::model::snapshot::host::{CONTROL_NODE, MEMORY_NODE};

pub(super) const RULE: Rule = Rule {
    id: "uvm-node-missing",
    uncured,
    ..Rule::SILENT
};

/// Not initialised, operating system and unknown. A mask or a stub stops `cuInit` before it
/// would make the file.
const CODES: [i32; 3] = [3, 304, 999];

fn uncured(failure: &Failure) -> Option<Finding> {
    let (snapshot, host) = (failure.snapshot, &failure.snapshot.host);
    host.node(CONTROL_NODE)?;
    if !host.lacks_node(MEMORY_NODE) || !CODES.iter().any(|code| failure.driver_stops_with(*code)) {
        return None;
    }
    let create = Step::linux(format!(
        "Create the missing device file.{}",
        on_the_host(snapshot)
    ));
    let mut steps = vec![create.with_command("sudo nvidia-modprobe -c 0 -u")];
    steps.extend(
        snapshot
            .platform
            .in_container
            .then(|| Step::linux("Create the container again, so that it gets the file.")),
    );
    let cause = format!("{MEMORY_NODE} does not exist, even after CUDA tried to start.");
    let finding = driver_finding(
        RULE.id,
        "A part of the NVIDIA driver that computing needs has not started",
        cause,
    );
    Some(
        finding.with_fix(
            Fix::manual("Start that part of the driver.", steps)
                .with_button(snapshot, [Action::MakeDeviceFiles]),
        ),
    )
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn the_file_must_still_be_missing_after_cuda_needed_it() {
        let without = || desktop().with_nodes(&[CONTROL_NODE]);
        assert!(
            without()
                .init_gives(999)
                .told(RULE.id)
                .contains("nvidia-modprobe")
        );
        assert_eq!(
            without().init_gives(999).button(RULE.id),
            "[Root(MakeDeviceFiles)]"
        );
        without().spares(RULE.id);
        without().init_gives(34).spares(RULE.id);
        wsl().init_gives(999).spares(RULE.id);
    }
}
