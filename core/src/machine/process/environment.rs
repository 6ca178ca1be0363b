//! The variables and limits that a child starts with.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use rustix::process::{Resource as SystemResource, getrlimit};

use crate::model::snapshot::{Change, Limit, Resource, is_recorded};

/// The last 256 private-use characters stand for bytes that are not UTF-8.
const FIRST_RAW_BYTE: u32 = 0x10_FF00;

/// Holds secrets, so it stays in memory and has no `Debug`.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Environment {
    pub variables: BTreeMap<OsString, OsString>,
    /// A limit that is not listed is inherited.
    pub limits: BTreeMap<Resource, Limit>,
}

impl Environment {
    pub fn current() -> Self {
        let limit = |resource| {
            let limit = getrlimit(system_resource(resource));
            (
                resource,
                Limit {
                    soft: limit.current,
                    hard: limit.maximum,
                },
            )
        };
        Self {
            variables: std::env::vars_os().collect(),
            limits: Resource::ALL.into_iter().map(limit).collect(),
        }
    }

    /// `None` also for a value that is not UTF-8.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(OsStr::new(name))?.to_str()
    }

    /// `None` also for an empty or a relative one, as the XDG specification asks.
    pub fn folder(&self, name: &str) -> Option<PathBuf> {
        Some(PathBuf::from(self.variables.get(OsStr::new(name))?)).filter(|it| it.is_absolute())
    }

    /// The absolute ones of a list.
    pub fn folders(&self, name: &str) -> Vec<PathBuf> {
        let list = self
            .variables
            .get(OsStr::new(name))
            .into_iter()
            .flat_map(std::env::split_paths);
        list.filter(|folder| folder.is_absolute()).collect()
    }

    pub fn contains(&self, name: &str) -> bool {
        self.variables.contains_key(OsStr::new(name))
    }

    pub fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.variables.insert(name.into(), value.into());
    }

    pub fn remove(&mut self, name: &str) {
        self.variables.remove(OsStr::new(name));
    }

    pub fn may_raise_hard_limits() -> bool {
        const CAP_SYS_RESOURCE: u64 = 1 << 24;
        let status = procfs::process::Process::myself().and_then(|process| process.status());
        status.is_ok_and(|status| status.capeff & CAP_SYS_RESOURCE != 0)
    }

    /// Edits a variable or a limit. Links and preloads need files, which are the caller's job.
    pub fn apply(&mut self, change: &Change) {
        if let Change::Limit { resource, from, to } = change {
            if self
                .limits
                .get(resource)
                .is_some_and(|limit| limit.soft == from.soft)
            {
                self.limits.insert(*resource, *to);
            }
        } else if let Some(name) = change.variable() {
            let current = self
                .variables
                .get(OsStr::new(name))
                .map(|value| as_text(value));
            match change.edit(current.as_deref()) {
                edited if edited.as_deref() == current.as_deref() => {}
                Some(value) => self.set(name, as_bytes(&value)),
                None => self.remove(name),
            }
        }
    }

    /// The variables that a snapshot may keep.
    pub fn recorded(&self) -> BTreeMap<String, String> {
        self.variables
            .iter()
            .filter_map(|(name, value)| {
                Some((name.to_str().filter(|name| is_recorded(name))?, value))
            })
            .map(|(name, value)| (name.to_owned(), value.to_string_lossy().into_owned()))
            .collect()
    }

    /// The program that this environment's `PATH` gives for a name, in an absolute folder.
    pub fn which(&self, program: &str) -> Option<PathBuf> {
        self.folders("PATH")
            .iter()
            .map(|folder| folder.join(program))
            .find(|path| is_executable(path))
    }
}

/// Loses nothing, so that editing one entry of a list leaves the others byte for byte.
fn as_text(value: &OsStr) -> String {
    let stand_in = |byte: &u8| char::from_u32(FIRST_RAW_BYTE + u32::from(*byte));
    let chunks = value.as_bytes().utf8_chunks();
    chunks
        .flat_map(|chunk| {
            chunk
                .valid()
                .chars()
                .chain(chunk.invalid().iter().filter_map(stand_in))
        })
        .collect()
}

fn as_bytes(text: &str) -> OsString {
    let mut bytes = Vec::new();
    for character in text.chars() {
        match u32::from(character)
            .checked_sub(FIRST_RAW_BYTE)
            .map(u8::try_from)
        {
            Some(Ok(byte)) => bytes.push(byte),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    OsString::from_vec(bytes)
}

pub(crate) fn is_executable(path: &Path) -> bool {
    path.is_file() && access(path, Access::EXEC_OK).is_ok()
}

pub(super) fn system_resource(resource: Resource) -> SystemResource {
    match resource {
        Resource::AddressSpace => SystemResource::As,
        Resource::Data => SystemResource::Data,
        Resource::Stack => SystemResource::Stack,
        Resource::OpenFiles => SystemResource::Nofile,
        Resource::Processes => SystemResource::Nproc,
        Resource::LockedMemory => SystemResource::Memlock,
        Resource::FileSize => SystemResource::Fsize,
        Resource::CpuTime => SystemResource::Cpu,
    }
}
