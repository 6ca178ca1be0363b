//! What differs between the environment under test and a clean one, as single removals.

use std::ffi::OsStr;
use std::path::Path;

use crate::judge::rules::compiler_suspects;
use crate::machine::process::Environment;
use crate::model::snapshot::{
    DEVICE_MASKS, Edit, Limit, List, Resource, Snapshot, Target, is_gpu_setting, is_recorded,
};

/// A clean environment has these too.
const KEPT_VARIABLES: &[&str] = &[
    "HOME", "LOGNAME", "USER", "SHELL", "PWD", "OLDPWD", "SHLVL", "_",
];
const KEPT_PATH_ENTRIES: &[&str] = &["/usr/bin", "/bin", "/usr/sbin", "/sbin"];
const PATH_LISTS: &[&str] = &[
    "PATH",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "LD_AUDIT",
    "PYTHONPATH",
];

/// From the likeliest culprit and the safest to remove, to what the test may well need.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Tier {
    GpuSetting,
    Limit,
    OtherVariable,
    PathEntry,
    LoaderEntry,
    DriverFolder,
}

/// Removals in tiers, in the order of [`Tier`]. `environment` has the earlier cures in it.
pub(crate) fn suspects(
    environment: &Environment,
    snapshot: &Snapshot,
    target: &Target,
) -> Vec<Vec<Edit>> {
    let mut environment = environment.clone();
    if target.runs_in_python() {
        for (name, value) in snapshot.python_startup_variables() {
            environment.set(&name, value);
        }
    }
    let variables = environment
        .variables
        .keys()
        .filter_map(|name| name.to_str());
    let mut all: Vec<(Tier, Edit)> = (variables
        .filter(|name| is_variable_name(name) && !KEPT_VARIABLES.contains(name)))
    .flat_map(|name| removals(name, &environment.variables[OsStr::new(name)]))
    .chain(lifted_limits(&environment))
    .filter(|edit| is_allowed(edit, snapshot, target))
    .map(|edit| (tier(&edit), edit))
    .collect();
    all.sort_by_key(|(tier, _)| *tier);
    let tiers = all.chunk_by(|(a, _), (b, _)| a == b);
    tiers
        .map(|tier| tier.iter().map(|(_, edit)| edit.clone()).collect())
        .collect()
}

/// Holds for the rules' candidates as well.
pub(crate) fn is_allowed(edit: &Edit, snapshot: &Snapshot, target: &Target) -> bool {
    let is_mask = |name: &str| DEVICE_MASKS.contains(&name) || name == "NVIDIA_VISIBLE_DEVICES";
    match edit.variable() {
        Some(name) if name.starts_with("GPU_READY_") => false,
        Some(name) if is_mask(name) && snapshot.settings.scheduler.is_some() => false,
        // Any other variable could make the user's program write somewhere else.
        Some(name) if *target == Target::Program => {
            let is_same = |suspect: &Edit| suspect.variable() == Some(name);
            is_gpu_setting(name) || compiler_suspects(snapshot).iter().any(is_same)
        }
        None if *target == Target::Program => matches!(edit, Edit::Link { .. }),
        _ => true,
    }
}

/// The change as a snapshot may keep it: of a variable outside the allow-list, only the name.
pub(crate) fn withheld(edit: &Edit, number: usize) -> Edit {
    match edit {
        Edit::Unset { name, .. } if !is_recorded(name) => Edit::Unset {
            name: name.clone(),
            value: None,
        },
        Edit::Drop { name, list, .. } if !is_recorded(name) => Edit::Drop {
            name: name.clone(),
            list: *list,
            entry: format!("(private entry {number})"),
        },
        _ => edit.clone(),
    }
}

/// No shell can unset a name such as `BASH_FUNC_module%%`.
fn is_variable_name(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn removals(name: &str, bytes: &OsStr) -> Vec<Edit> {
    let value = bytes.to_string_lossy();
    let Some(list) = list_kind(name, &value) else {
        let value = bytes.to_str().map(str::to_owned);
        return vec![Edit::Unset {
            name: name.to_owned(),
            value,
        }];
    };
    let mut entries: Vec<&str> = Vec::new();
    for entry in list.split(&value) {
        if !(entries.contains(&entry) || name == "PATH" && KEPT_PATH_ENTRIES.contains(&entry)) {
            entries.push(entry);
        }
    }
    entries
        .into_iter()
        .map(|entry| Edit::Drop {
            name: name.to_owned(),
            list,
            entry: entry.to_owned(),
        })
        .collect()
}

fn list_kind(name: &str, value: &str) -> Option<List> {
    let all_are = |list: List, test: fn(&str) -> bool| {
        let entries = list.split(value);
        entries.len() > 1 && entries.into_iter().all(test)
    };
    if value.trim().is_empty() {
        None
    } else if name == "LD_PRELOAD" && !value.contains(':') {
        Some(List::Flags)
    } else if PATH_LISTS.contains(&name)
        || all_are(List::Paths, |entry| {
            entry.is_empty() || entry.starts_with('/') && !entry.starts_with("//")
        })
    {
        Some(List::Paths)
    } else if value.trim_start().starts_with('-')
        && (name.ends_with("FLAGS") || all_are(List::Flags, |flag| flag.starts_with('-')))
    {
        Some(List::Flags)
    } else {
        all_are(List::Options, |option| option.contains([':', '='])).then_some(List::Options)
    }
}

fn tier(edit: &Edit) -> Tier {
    match edit {
        Edit::Limit { .. } => Tier::Limit,
        Edit::Drop { name, entry, .. } if name == "LD_LIBRARY_PATH" => {
            if Path::new(entry).join("libcuda.so.1").exists() {
                Tier::DriverFolder
            } else {
                Tier::LoaderEntry
            }
        }
        _ if edit.variable().is_some_and(is_gpu_setting) => Tier::GpuSetting,
        Edit::Drop {
            list: List::Paths, ..
        } => Tier::PathEntry,
        _ => Tier::OtherVariable,
    }
}

/// The least that a clean environment allows; `None` is unlimited.
fn usual(resource: Resource) -> Option<u64> {
    match resource {
        Resource::Stack | Resource::LockedMemory => Some(8 << 20),
        Resource::OpenFiles => Some(1024),
        Resource::Processes => Some(4096),
        Resource::AddressSpace | Resource::Data | Resource::FileSize | Resource::CpuTime => None,
    }
}

fn lifted_limits(environment: &Environment) -> Vec<Edit> {
    let own = Environment::current().limits;
    let size = |limit: Option<u64>| limit.unwrap_or(u64::MAX);
    let larger = |a: Option<u64>, b: Option<u64>| if size(a) < size(b) { b } else { a };
    let lift = |(resource, from): (&Resource, &Limit)| {
        let own = own.get(resource)?;
        // Every thread reserves a whole stack, so a large one breaks things as a small one does.
        let is_stack = *resource == Resource::Stack;
        let mut soft = if is_stack {
            usual(*resource)
        } else {
            larger(usual(*resource), own.soft)
        };
        if size(own.hard) < size(soft) && !Environment::may_raise_hard_limits() {
            soft = own.hard;
        }
        let differs = size(from.soft) < size(soft) || is_stack && from.soft != soft;
        differs.then(|| Edit::Limit {
            resource: *resource,
            from: *from,
            to: Limit {
                soft,
                hard: larger(from.hard, soft),
            },
        })
    };
    environment.limits.iter().filter_map(lift).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(target: &Target, scheduler: Option<&str>) -> Vec<String> {
        let mut environment = Environment::default();
        let variables = [
            ("HOME", "/home/a"),
            ("EDITOR", "vi"),
            ("PATH", "/opt/x:/usr/bin"),
            ("CUDA_VISIBLE_DEVICES", "0,1"),
            ("XLA_FLAGS", "--a='x y' --b"),
            ("LD_LIBRARY_PATH", "/l:/l"),
            ("MIRROR", "https://example.org:80/a"),
            ("GPU_READY_SKIP", "1"),
        ];
        for (name, value) in variables {
            environment.set(name, value);
        }
        environment.limits.insert(
            Resource::OpenFiles,
            Limit {
                soft: Some(16),
                hard: Some(16),
            },
        );
        let mut snapshot = Snapshot::default();
        snapshot.settings.scheduler = scheduler.map(str::to_owned);
        let name = |edit: &Edit| match edit {
            Edit::Drop { entry, .. } => entry.clone(),
            _ => edit.setting(),
        };
        suspects(&environment, &snapshot, target)
            .iter()
            .flatten()
            .map(name)
            .collect()
    }

    #[test]
    fn variables_flags_entries_and_limits_are_each_one_suspect() {
        assert_eq!(
            names(&Target::Driver, None),
            [
                "CUDA_VISIBLE_DEVICES",
                "--a='x y'",
                "--b",
                "ulimit -n",
                "EDITOR",
                "MIRROR",
                "/opt/x",
                "/l"
            ]
        );
    }

    #[test]
    fn a_program_has_only_gpu_and_loader_variables_varied_and_a_scheduler_keeps_its_mask() {
        assert_eq!(
            names(&Target::Program, Some("Slurm")),
            ["--a='x y'", "--b", "/l"]
        );
    }
}
