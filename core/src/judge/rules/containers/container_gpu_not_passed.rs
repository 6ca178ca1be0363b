//! A container with no device files, no libcuda, or on WSL an incomplete driver store.
//! See <https://github.com/NVIDIA/nvidia-container-toolkit/issues/520>.

use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::snapshot::cuda_status::NOT_FOUND;
use crate::model::snapshot::host::{CONTROL_NODE, WSL_NODE};

pub(super) const RULE: Rule = Rule {
    id: "container-gpu-not-passed",
    uncured,
    ..Rule::SILENT
};

const WSL_HELPER: &str = "libnvdxgdmal.so.1";

fn uncured(failure: &Failure) -> Option<Finding> {
    let (snapshot, host) = (failure.snapshot, &failure.snapshot.host);
    if !snapshot.platform.in_container {
        return None;
    }
    let store = host.wsl.value().and_then(|wsl| wsl.driver_store.as_ref());
    let lacks_helper =
        store.is_some_and(|store| !store.libraries.iter().any(|name| name == WSL_HELPER));
    let lacks_nodes = host.lacks_node(CONTROL_NODE) && host.lacks_node(WSL_NODE);
    let (cause, step) = if lacks_helper && failure.driver_stops_with(NOT_FOUND) {
        (
            format!(
                "{WSL_HELPER}, which Windows drivers need from version 555, was not passed into the container."
            ),
            "Update Docker Desktop to 4.31 or later, or the NVIDIA Container Toolkit to 1.14.4 or later. Then create the container again.",
        )
    } else if lacks_nodes && failure.no_driver_answers() {
        (
            "The container has none of the GPU's device files.".to_owned(),
            "Start the container again with the GPU: add --gpus all for Docker, --device nvidia.com/gpu=all for Podman, or --nv for Apptainer. In Kubernetes, request nvidia.com/gpu.",
        )
    } else if failure.lacks_driver_library() {
        (
            "The container has the GPU's device files, but not the driver's libcuda.so.1."
                .to_owned(),
            "Start the container again with --gpus all -e NVIDIA_DRIVER_CAPABILITIES=compute,utility, or with --nv for Apptainer. Do not install a driver inside it.",
        )
    } else {
        return None;
    };
    let finding = Finding::new(
        RULE.id,
        Area::GraphicsCard,
        "This container was started without the graphics card",
        cause,
    );
    Some(finding.with_fix(Fix::manual(
        "Start the container with the graphics card.",
        vec![Step::linux(step)],
    )))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::nvidia::machines::*;

    #[test]
    fn each_missing_part_is_named() {
        assert!(
            container()
                .with_nodes(&[])
                .without_libcuda()
                .told(RULE.id)
                .contains("--nv")
        );
        assert!(
            container()
                .without_libcuda()
                .told(RULE.id)
                .contains("compute,utility")
        );
        container().init_gives(999).spares(RULE.id);
    }

    #[test]
    fn error_500_on_wsl_needs_the_helper_to_be_missing() {
        let machine = wsl()
            .changed(|it| it.platform.in_container = true)
            .init_gives(500);
        machine.spares(RULE.id);
        let old_toolkit = machine.with_wsl(|wsl| wsl.driver_store = Some(DriverStore::default()));
        assert!(old_toolkit.told(RULE.id).contains("1.14.4"));
    }
}
