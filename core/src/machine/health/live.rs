//! Reads every card's memory and sensors again and again. This code runs only in a child.

use std::ffi::OsString;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::enums::device::UsedGpuMemory;
use nvml_wrapper::{Device, Nvml};

use super::child::sensors::{known, limits, watts};
use super::holders;
use crate::machine::probe::protocol::{self, Event};
use crate::machine::system::platform;
use crate::machine::vendors::nvidia::nvml::{all_processes, total_and_free_memory};
use crate::model::live::{CardMemory, Holder, LiveCard};

/// Serves `gpu-ready __child live MILLISECONDS`, until it is killed.
pub(crate) fn run_child(arguments: &[OsString]) -> ExitCode {
    let interval = arguments.first().and_then(|it| it.to_str()?.parse().ok());
    let (Some(interval), Ok(nvml)) = (interval.map(Duration::from_millis), Nvml::init()) else {
        return ExitCode::FAILURE;
    };
    let is_wsl = platform::collect().is_wsl();
    loop {
        let devices = (0..nvml.device_count().unwrap_or(0)).map(|it| nvml.device_by_index(it));
        let mut cards: Vec<LiveCard> = devices.flatten().map(|it| read(&it, is_wsl)).collect();
        match &mut cards[..] {
            [] => return ExitCode::FAILURE,
            // WSL has one device file for all cards, so it cannot say which of several is meant.
            [only] if is_wsl && only.holders.is_empty() => {
                only.holders = holders::of_device("/dev/dxg".as_ref());
            }
            _ => {}
        }
        cards.iter_mut().for_each(LiveCard::merge_holders);
        protocol::send_fact("live", serde_json::to_string(&cards).unwrap_or_default());
        thread::sleep(interval);
    }
}

/// What one line of the child's output says.
pub(crate) fn receive(line: &str) -> Option<Vec<LiveCard>> {
    match protocol::receive(line).0.pop()? {
        Event::Fact { value, .. } => serde_json::from_str(&value).ok(),
        _ => None,
    }
}

fn read(device: &Device, is_wsl: bool) -> LiveCard {
    let nvml = device.nvml();
    let holders = all_processes(device).into_iter().filter_map(|process| {
        let title = nvml.sys_process_name(process.pid, 1024).ok();
        let bytes = match process.used_gpu_memory {
            UsedGpuMemory::Used(bytes) => Some(bytes),
            UsedGpuMemory::Unavailable => None,
        };
        let holder = holders::of_process(process.pid, title.as_deref())?;
        Some(Holder { bytes, ..holder })
    });
    let memory = total_and_free_memory(nvml, device).filter(|(total, _)| *total > 0);
    LiveCard {
        name: device.name().unwrap_or_else(|_| "Graphics card".to_owned()),
        memory: memory.map(|(total_bytes, free_bytes)| CardMemory {
            total_bytes,
            free_bytes,
        }),
        holders: holders.collect(),
        busy_percent: device.utilization_rates().ok().map(|rates| rates.gpu),
        celsius: known(device.temperature(TemperatureSensor::Gpu)),
        is_shared_with_windows: is_wsl,
        driver_version: nvml.sys_driver_version().ok(),
        megahertz: known(device.clock_info(Clock::SM)),
        highest_megahertz: known(device.max_clock_info(Clock::SM)),
        watts: watts(device.power_usage()),
        clock_reasons: (device.current_throttle_reasons()).map_or(0, |reasons| reasons.bits()),
        limits: limits(device),
    }
}
