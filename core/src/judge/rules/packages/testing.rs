//! Small Python environments for the rules' tests.

use crate::judge::rules::testing::{failing, framework, passing, strings};
use crate::model::snapshot::python::{EnvironmentKind, Package};
use crate::model::snapshot::{Fact, Gpu, Nvml, PythonEnvironment, Run, Snapshot, Stage, Target};

pub(super) fn failure(module: &str, stage: &str, detail: &str) -> Run {
    failing(framework(module), stage, None, detail)
}

/// PyTorch passes, and then this add-on fails.
pub(super) fn add_on_failure(add_on: &str, stage: &str, detail: &str) -> Run {
    let mut run = passing(framework("torch"));
    run.stages.push(Stage {
        optional: true,
        add_on: Some(add_on.to_owned()),
        ..failure("torch", stage, detail).stages.remove(0)
    });
    run
}

pub(super) fn broken_driver() -> Run {
    failing(Target::Driver, "init", Some(999), "")
}

impl Run {
    pub fn with_fact(mut self, name: &str, value: &str) -> Self {
        self.facts.insert(name.to_owned(), value.to_owned());
        self
    }
}

impl Snapshot {
    /// Adds a package that pip installed, to a venv that has a current pip.
    pub fn with_package(self, name: &str, version: &str, requires: &[&str]) -> Self {
        let package = Package {
            name: name.to_owned(),
            version: version.to_owned(),
            requires: strings(requires),
            installer: "pip".to_owned(),
            ..Package::default()
        };
        self.with_python(|python| {
            python.packages.retain(|other| other.name != name);
            python.packages.push(package);
        })
    }

    pub fn with_python(mut self, edit: impl FnOnce(&mut PythonEnvironment)) -> Self {
        let pip = Package {
            name: "pip".to_owned(),
            version: "25.0".to_owned(),
            ..Package::default()
        };
        let mut python = self.python.value().cloned().unwrap_or(PythonEnvironment {
            interpreter: "/env/bin/python".to_owned(),
            version: "3.10.12".to_owned(),
            prefix: "/env".to_owned(),
            kind: EnvironmentKind::Venv,
            packages: vec![pip],
            ..PythonEnvironment::default()
        });
        edit(&mut python);
        self.python = Fact::Value(python);
        self
    }

    pub fn with_gpu_of_capability(mut self, major: u32, minor: u32) -> Self {
        let gpu = Gpu {
            compute_capability: Some((major, minor)),
            ..Gpu::default()
        };
        self.nvml = Fact::Value(Nvml {
            gpus: vec![gpu],
            ..Nvml::default()
        });
        self
    }
}
