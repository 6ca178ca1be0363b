//! A small allocation fails, and little memory is free.

use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Area, Finding, Fix, Step};
use crate::model::snapshot::Gpu;
use crate::model::wording;
use crate::model::wording::memory_size;

pub(super) const RULE: Rule = Rule {
    id: "gpu-memory-full",
    uncured,
    ..Rule::SILENT
};

/// About what a context and a framework's libraries need.
const LITTLE_BYTES: u64 = 1 << 30;
/// WSL can refuse memory while this much more shows as free.
const WSL_MARGIN_BYTES: u64 = 2 << 30;

fn uncured(failure: &Failure) -> Option<Finding> {
    let is_wsl = failure.snapshot.platform.is_wsl();
    let little = LITTLE_BYTES + if is_wsl { WSL_MARGIN_BYTES } else { 0 };
    let with_free = failure
        .snapshot
        .gpus()
        .iter()
        .filter_map(|gpu| Some((gpu, gpu.memory_free_bytes?)));
    let (gpu, free) = with_free
        .min_by_key(|(_, free)| *free)
        .filter(|(_, free)| {
            failure.is_out_of_memory() && *free < little && !only_hidden_are_full(failure, little)
        })?;
    let holders = holders(gpu);
    let mut cause = format!(
        "An allocation fails, and only {} of GPU memory is free.",
        memory_size(free)
    );
    let close = if holders.is_empty() {
        "Close other programs that use the graphics card, such as games, notebooks and local AI tools.".to_owned()
    } else {
        cause.push_str(&format!(" It is held by {holders}."));
        format!("Let these finish, or close them: {holders}.")
    };
    let mut steps = vec![Step::linux(close)];
    steps.extend(is_wsl.then(|| {
        Step::windows(
            "Windows programs share the same memory. Task Manager shows them under Details.",
        )
    }));
    let finding = Finding::new(
        RULE.id,
        Area::GraphicsCard,
        "The graphics card's memory is full",
        cause,
    );
    Some(finding.with_fix(Fix::manual(
        "Free some graphics memory, then check again.",
        steps,
    )))
}

/// NVML ignores device masks, so it also lists the cards that other people's jobs have filled.
fn only_hidden_are_full(failure: &Failure, little: u64) -> bool {
    let Some(driver) = failure.driver() else {
        return false;
    };
    let has_room = |device| {
        driver
            .number(&format!("device.{device}.memory_free"))
            .is_some_and(|free| little <= free)
    };
    (driver.number::<usize>("device_count")).is_some_and(|visible| {
        visible < failure.snapshot.gpus().len() && (0..visible).all(has_room)
    })
}

fn holders(gpu: &Gpu) -> String {
    wording::list(gpu.processes.iter().map(|process| {
        let name = process
            .name
            .as_deref()
            .map_or("a program", wording::file_name);
        let size = process
            .memory_bytes
            .map(|bytes| format!(", {}", memory_size(bytes)))
            .unwrap_or_default();
        format!("{name} (process {}{size})", process.id)
    }))
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::testing::failing;
    use crate::model::snapshot::{Fact, Gpu, GpuProcess, Nvml, Snapshot, Target};

    fn with_free(bytes: u64) -> Snapshot {
        let process = GpuProcess {
            id: 7,
            name: Some("/usr/bin/python".to_owned()),
            memory_bytes: Some(8 << 30),
        };
        let gpu = Gpu {
            memory_free_bytes: Some(bytes),
            processes: vec![process],
            ..Gpu::default()
        };
        let snapshot = Snapshot::of(vec![failing(Target::Driver, "context", Some(2), "")]);
        Snapshot {
            nvml: Fact::Value(Nvml {
                gpus: vec![gpu],
                ..Nvml::default()
            }),
            ..snapshot
        }
    }

    #[test]
    fn the_holder_is_named_and_free_memory_rules_it_out() {
        assert!(
            with_free(50 << 20)
                .finding(super::RULE.id)
                .unwrap()
                .cause
                .contains("python (process 7, 8 GB)")
        );
        assert_eq!(with_free(6 << 30).alarms(), ["unexplained-failure"]);
    }

    #[test]
    fn a_full_card_that_is_hidden_is_not_blamed() {
        let mut snapshot = with_free(50 << 20);
        let Fact::Value(nvml) = &mut snapshot.nvml else {
            unreachable!()
        };
        nvml.gpus.push(Gpu::default());
        let facts = [
            ("device_count", "1"),
            ("device.0.memory_free", "9000000000"),
        ];
        let facts = facts.map(|(name, value)| (name.to_owned(), value.to_owned()));
        snapshot.rounds[0].runs[0].facts.extend(facts);
        assert_eq!(snapshot.alarms(), ["unexplained-failure"]);
    }
}
