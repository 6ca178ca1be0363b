//! Reads one GPU's sensors through NVML, ten times a second.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use nvml_wrapper::enum_wrappers::device::{Clock, GpuVirtualizationMode, TemperatureSensor};
use nvml_wrapper::enums::device::PowerSource;
use nvml_wrapper::error::NvmlError;
use nvml_wrapper::{Device, Nvml};

use crate::machine::health::messages::Message;
use crate::machine::vendors::nvidia::nvml::{compute_processes, program_name};
use crate::model::snapshot::health::{Limits, PcieLink, Phase, Sample};

const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub(super) struct Sensors(&'static Shared);

struct Shared {
    device: Device<'static>,
    /// A MIG instance has programs and memory of its own, and no sensors.
    partition: Option<Device<'static>>,
    phase: Mutex<Phase>,
    samples: Mutex<Vec<Sample>>,
    program_count: AtomicUsize,
}

impl Sensors {
    /// `None` without NVML, or where it does not show this GPU.
    pub fn start(uuid: Option<String>, partition_uuid: Option<String>) -> Option<Self> {
        let nvml: &Nvml = Box::leak(Box::new(Nvml::init().ok()?));
        let only_one = || {
            nvml.device_by_index(0)
                .ok()
                .filter(|_| matches!(nvml.device_count(), Ok(1)))
        };
        let device = uuid
            .and_then(|uuid| nvml.device_by_uuid(uuid).ok())
            .or_else(only_one)?;
        let sensors = Self(Box::leak(Box::new(Shared {
            device,
            partition: partition_uuid.and_then(|uuid| nvml.device_by_uuid(uuid).ok()),
            phase: Mutex::new(Phase::Watch),
            samples: Mutex::default(),
            program_count: AtomicUsize::default(),
        })));
        thread::Builder::new()
            .spawn(move || sensors.keep_sampling())
            .ok()?;
        Some(sensors)
    }

    pub fn enter(self, phase: Phase) {
        *lock(&self.0.phase) = phase;
    }

    /// Waits, and gives the samples of that time.
    pub fn watch(self, time: Duration) -> Vec<Sample> {
        let earlier = lock(&self.0.samples).len();
        thread::sleep(time);
        lock(&self.0.samples)[earlier..].to_vec()
    }

    pub fn limits(self) -> Limits {
        limits(&self.0.device)
    }

    pub fn free_bytes(self) -> Option<u64> {
        let memory = self.share().memory_info().ok();
        memory
            .filter(|memory| memory.total > 0)
            .map(|memory| memory.free)
    }

    /// The names of the others that compute on the GPU.
    pub fn programs(self) -> Vec<String> {
        let device = self.share();
        let processes = compute_processes(device).into_iter();
        let others = processes.filter(|process| process.pid != std::process::id());
        let name = |id| program_name(&device.nvml().sys_process_name(id, 1024).ok()?);
        others
            .map(|process| name(process.pid).unwrap_or_default())
            .collect()
    }

    /// At the last sample, with this process.
    pub fn program_count(self) -> usize {
        self.0.program_count.load(Ordering::Relaxed)
    }

    pub fn knows_partition(self) -> bool {
        self.0.partition.is_some()
    }

    /// The part of the GPU that the test runs on.
    fn share(self) -> &'static Device<'static> {
        self.0.partition.as_ref().unwrap_or(&self.0.device)
    }

    fn keep_sampling(self) {
        let start = Instant::now();
        loop {
            let sample = self.sample(start);
            lock(&self.0.samples).push(sample);
            Message::Sample(sample).send();
            let programs = self.share().running_compute_processes_count().unwrap_or(0);
            self.0
                .program_count
                .store(programs as usize, Ordering::Relaxed);
            thread::sleep(INTERVAL);
        }
    }

    fn sample(self, start: Instant) -> Sample {
        let device = &self.0.device;
        let phase = *lock(&self.0.phase);
        Sample {
            milliseconds: start.elapsed().as_millis().try_into().unwrap_or(u32::MAX),
            phase,
            celsius: known(device.temperature(TemperatureSensor::Gpu)),
            megahertz: known(device.clock_info(Clock::SM)),
            watts: watts(device.power_usage()),
            busy_percent: device.utilization_rates().ok().map(|rates| rates.gpu),
            clock_reasons: device
                .current_throttle_reasons()
                .map_or(0, |reasons| reasons.bits()),
            link: link(
                device.current_pcie_link_gen(),
                device.current_pcie_link_width(),
            ),
        }
    }
}

pub(crate) fn limits(device: &Device) -> Limits {
    Limits {
        watts: watts(device.enforced_power_limit()),
        default_watts: watts(device.power_management_limit_default()),
        link: link(device.max_pcie_link_gen(), device.max_pcie_link_width()),
        is_on_battery: matches!(device.power_source(), Ok(PowerSource::Battery)),
        is_partition: matches!(
            device.virtualization_mode(),
            Ok(GpuVirtualizationMode::Vgpu)
        ),
    }
}

/// Some drivers answer 0 for a sensor that they lack.
pub(crate) fn known(answer: Result<u32, NvmlError>) -> Option<u32> {
    answer.ok().filter(|value| *value > 0)
}

pub(crate) fn watts(milliwatts: Result<u32, NvmlError>) -> Option<u32> {
    known(milliwatts).map(|milliwatts| milliwatts.saturating_add(500) / 1000)
}

fn link(generation: Result<u32, NvmlError>, lanes: Result<u32, NvmlError>) -> Option<PcieLink> {
    Some(PcieLink {
        generation: known(generation)?,
        lanes: known(lanes)?,
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
