//! The environment that a new terminal starts from, which is seldom GPU Ready's own.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use procfs::process::{LimitValue, Process};

use super::{BEFORE_PREFIX, Shell};
use crate::machine::process::Environment;
use crate::model::snapshot::{Limit, Resource};

const MOST_ANCESTORS: usize = 256;

/// What WSL gives every shell, apart from `PATH`, `WSL*` and the names in `WSLENV`.
const WSL_VARIABLES: &[&str] = &[
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "HOME",
    "LANG",
    "LOGNAME",
    "PULSE_SERVER",
    "SHELL",
    "TERM",
    "USER",
    "WAYLAND_DISPLAY",
    "XDG_RUNTIME_DIR",
    // From Windows' own proxy settings, unless `autoProxy` is off.
    "HTTPS_PROXY",
    "HTTP_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];
const WSL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/usr/games:\
                        /usr/local/games:/usr/lib/wsl/lib";

pub(crate) fn current() -> Environment {
    let mut base = Environment::current();
    if let Some((shell, variables)) = outermost_shell(&base) {
        base.variables = variables;
        if let Some(terminal) =
            parent(&shell).filter(|parent| parent.uid().ok() == shell.uid().ok())
        {
            adopt_soft_limits(&mut base, &terminal);
        }
    }
    // WSL's Start menu runs `bash -lc`, which reads the profile and then becomes GPU Ready. Only
    // such a vanished shell leaves SHLVL in the base.
    if base.contains("WSL_DISTRO_NAME") && base.contains("SHLVL") {
        keep_only_wsl_variables(&mut base);
    }
    take_back_fixes(&mut base);
    base
}

fn parent(process: &Process) -> Option<Process> {
    Process::new(process.stat().ok()?.ppid).ok()
}

/// `/proc` keeps the variables that a process was started with, whatever it exported later.
fn outermost_shell(own: &Environment) -> Option<(Process, BTreeMap<OsString, OsString>)> {
    let home = OsStr::new("HOME");
    std::iter::successors(parent(&Process::myself().ok()?), parent)
        .take(MOST_ANCESTORS)
        .map_while(|process| {
            let variables: BTreeMap<_, _> = process.environ().ok()?.into_iter().collect();
            (variables.get(home) == own.variables.get(home)).then_some((process, variables))
        })
        .filter(|(process, _)| {
            process
                .stat()
                .is_ok_and(|stat| Shell::named(&stat.comm) != Shell::Other)
        })
        .last()
}

/// A hard limit that the shell lowered cannot be raised again from here.
pub(super) fn adopt_soft_limits(base: &mut Environment, terminal: &Process) {
    let Ok(limits) = terminal.limits() else {
        return;
    };
    for (resource, Limit { soft, hard }) in &mut base.limits {
        let limit = match resource {
            Resource::AddressSpace => limits.max_address_space,
            Resource::Data => limits.max_data_size,
            Resource::Stack => limits.max_stack_size,
            Resource::OpenFiles => limits.max_open_files,
            Resource::Processes => limits.max_processes,
            Resource::LockedMemory => limits.max_locked_memory,
            Resource::FileSize => limits.max_file_size,
            Resource::CpuTime => limits.max_cpu_time,
        };
        *soft = match limit.soft_limit {
            LimitValue::Unlimited => *hard,
            LimitValue::Value(value) => Some(value.min(hard.unwrap_or(u64::MAX))),
        };
    }
}

fn keep_only_wsl_variables(base: &mut Environment) {
    // WSLENV=WT_SESSION:GOPATH/l
    let shared = base.get("WSLENV").unwrap_or_default().to_owned();
    let is_shared = |name| {
        shared
            .split(':')
            .any(|entry| entry.split('/').next() == Some(name))
    };
    let windows = base
        .get("PATH")
        .unwrap_or_default()
        .split(':')
        .filter(|entry| {
            entry
                .strip_prefix("/mnt/")
                .is_some_and(|rest| rest.find('/') == Some(1))
        });
    let path = [WSL_PATH]
        .into_iter()
        .chain(windows)
        .collect::<Vec<_>>()
        .join(":");
    let kept = base.variables.iter().filter(|(name, _)| {
        name.to_str().is_some_and(|name| {
            WSL_VARIABLES.contains(&name) || name.starts_with("WSL") || is_shared(name)
        })
    });
    base.variables = kept
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    base.set("PATH", path);
}

/// A desktop session that read the profile at login still carries the fixes of that time.
fn take_back_fixes(base: &mut Environment) {
    for (note, before) in base.variables.clone() {
        let Some(name) = note
            .to_str()
            .and_then(|note| note.strip_prefix(BEFORE_PREFIX))
        else {
            continue;
        };
        match before.as_bytes().strip_prefix(b"=") {
            Some(value) => base.set(name, OsStr::from_bytes(value)),
            None => base.remove(name),
        }
        base.variables.remove(&note);
    }
}
