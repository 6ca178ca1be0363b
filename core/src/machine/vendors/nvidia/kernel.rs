//! NVIDIA's kernel module: loaded, on disk, and in the kernel's log.

use std::fs::OpenOptions;
use std::io::{ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;

use crate::base::version;
use crate::machine::system::host::Reader;
use crate::model::snapshot::Fact;
use crate::model::snapshot::host::{Kernel, Module, ModuleSource};

const KEPT_LOG_LINES: usize = 60;
const LOG_TOPICS: [&str; 7] = [
    "NVRM",
    "nvidia",
    "nouveau",
    "Lockdown",
    "is rejected",
    "a trusted key",
    "nova_core",
];
/// Debian names the module after its package.
const MODULE_NAMES: [&str; 4] = [
    "nvidia",
    "nvidia-current",
    "nvidia-current-open",
    "nvidia-tesla-470",
];

pub(super) fn collect(reader: &Reader) -> Kernel {
    let lockdown = reader.content("/sys/kernel/security/lockdown");
    Kernel {
        loaded_module: reader
            .text("/proc/driver/nvidia/version")
            .map(|text| loaded_module(&text)),
        enforces_signatures: reader.content("/sys/module/module/parameters/sig_enforce") == "Y"
            || (lockdown.contains('[') && !lockdown.contains("[none]")),
        log: ring_buffer(reader),
        times_slept: (reader.text("/sys/power/suspend_stats/success"))
            .map(|count| count.trim().parse().unwrap_or(0)),
        ..Kernel::default()
    }
}

pub(super) fn investigate(reader: &Reader, kernel: &mut Kernel, release: &str) {
    // The failed test may have loaded the modules, and added to the log.
    *kernel = collect(reader);
    kernel.uses_hmm = (reader.text("/sys/module/nvidia_uvm/parameters/uvm_disable_hmm"))
        .map(|disabled| disabled.trim() == "N");
    kernel.releases_with_module = releases_with_module(reader, release);
    kernel.installed_module = installed_module(reader);
    kernel.has_headers = reader.exists(&format!("/lib/modules/{release}/build/Makefile"));
    kernel.source = module_source(reader);
    let users = |module| {
        reader
            .content(&format!("/sys/module/{module}/refcnt"))
            .parse::<u32>()
            .ok()
    };
    // nvidia_drm itself is one user of nvidia_modeset.
    kernel.draws_no_screen = users("nvidia").is_some()
        && users("nvidia_drm").unwrap_or(0) == 0
        && users("nvidia_modeset").unwrap_or(0) <= 1;
    // An administrator's account can often read the journal where it cannot read the buffer.
    if kernel.log.value().is_none()
        && let Some(journal) = reader.run("journalctl", &["-k", "-q", "-o", "cat", "-n", "20000"])
        && !journal.is_empty()
    {
        kernel.log = Fact::Value(about_the_gpu(journal.lines()));
    }
}

/// `NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  580.95.05  Release Build`.
fn loaded_module(text: &str) -> Module {
    let line = text.lines().next().unwrap_or_default();
    let is_version = |word: &&str| word.contains('.') && version::major(word).is_some();
    Module {
        version: line
            .split_whitespace()
            .find(is_version)
            .unwrap_or_default()
            .to_owned(),
        is_open: line.contains("Open Kernel Module"),
    }
}

fn installed_module(reader: &Reader) -> Fact<Module> {
    if reader.system_tool("modinfo").is_none() {
        return Fact::Unreadable("modinfo is not installed".to_owned());
    }
    let module = MODULE_NAMES.iter().find_map(|name| {
        let fields = reader.run("modinfo", &[name])?;
        let field = |name| {
            fields
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .map(str::trim)
        };
        let is_open = field("license:")?.contains("GPL");
        Some(Module {
            version: field("version:")?.to_owned(),
            is_open,
        })
    });
    module.map_or(Fact::Absent, Fact::Value)
}

fn releases_with_module(reader: &Reader, running: &str) -> Fact<Vec<String>> {
    let has_module = |release: &String| {
        let list = reader.content(&format!("/lib/modules/{release}/modules.dep"));
        MODULE_NAMES
            .iter()
            .any(|name| list.contains(&format!("/{name}.ko")))
    };
    match reader.names_in("/lib/modules") {
        Fact::Value(releases) => Fact::Value(releases.into_iter().filter(has_module).collect()),
        _ => Fact::Unreadable(format!("/lib/modules has no list of modules for {running}")),
    }
}

fn module_source(reader: &Reader) -> Option<ModuleSource> {
    let folders = ["/var/lib/dkms", "/usr/src/akmods"].map(|folder| reader.paths_in(folder));
    let is_driver = |folder: &String| folder.contains("/nvidia") && !folder.contains("/nvidia-fs");
    let folder = folders.into_iter().flatten().find(is_driver)?;
    let build_error = reader.paths_in(&folder).iter().rev().find_map(|version| {
        let log = reader.content(&format!("{version}/build/make.log"));
        let line = log
            .lines()
            .find(|line| line.contains("error:") || line.contains("not found"))?;
        Some(line.trim().to_owned())
    });
    Some(ModuleSource {
        folder,
        build_error,
    })
}

/// Each read gives one record: `6,812,5140900,-;NVRM: loading NVIDIA UNIX Open Kernel Module`.
fn ring_buffer(reader: &Reader) -> Fact<Vec<String>> {
    let mut options = OpenOptions::new();
    let mut file = match options
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(reader.path("/dev/kmsg"))
    {
        Ok(file) => file,
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            return Fact::Unreadable("only root may read it".to_owned());
        }
        Err(error) => return Fact::Unreadable(format!("/dev/kmsg: {error}")),
    };
    let mut records = Vec::new();
    let mut record = [0; 8192];
    while let Ok(length @ 1..) = file.read(&mut record) {
        records.extend_from_slice(&record[..length]);
    }
    let records = String::from_utf8_lossy(&records);
    Fact::Value(about_the_gpu(
        records
            .lines()
            .filter_map(|line| Some(line.split_once(';')?.1)),
    ))
}

fn about_the_gpu<'a>(messages: impl Iterator<Item = &'a str>) -> Vec<String> {
    // The command line and audit records name the driver too, among private things.
    let is_kept = |message: &&str| {
        LOG_TOPICS.iter().any(|topic| message.contains(topic))
            && !["ommand line", "audit"]
                .iter()
                .any(|other| message.contains(other))
    };
    let lines: Vec<&str> = messages.filter(is_kept).collect();
    let first_kept = lines.len().saturating_sub(KEPT_LOG_LINES);
    // A lost GPU floods the log, which must not push out the line that says so.
    let earlier_loss = lines[..first_kept]
        .iter()
        .find(|line| line.contains("fallen off the bus"));
    (earlier_loss.into_iter().chain(&lines[first_kept..]))
        .map(|line| line.replace("\\x0a", " "))
        .collect()
}
