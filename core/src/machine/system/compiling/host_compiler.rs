//! Lets the real compilers read the headers that every job starts with. They only list them, which
//! takes a fraction of a second and still meets each missing header and each check of a version.

use std::path::Path;

use super::named_tools::depends_on_folder;
use super::{Inspection, TIMEOUT};
use crate::base::files::{entries, text};
use crate::machine::process::{Environment, Job};
use crate::model::snapshot::Ending;
use crate::model::snapshot::compiling::CompileJob::{Build, Extension, Triton};
use crate::model::snapshot::compiling::{Obstacle, ObstacleKind};

const C_SUSPECTS: &[&str] = &["CC", "CPATH"];
/// nvcc takes the last `-ccbin`, so one in here gives way to a build's own.
const FIRST_FLAGS: &str = "NVCC_PREPEND_FLAGS";
const NVCC_SUSPECTS: &[&str] = &[
    "NVCC_CCBIN",
    FIRST_FLAGS,
    "NVCC_APPEND_FLAGS",
    "CPATH",
    "TMPDIR",
];
const MOST_OTHER_COMPILERS: usize = 4;

impl Inspection<'_> {
    pub(super) fn check_c_compiler(&mut self, headers: &Path) {
        let jobs = self.installed(&[Triton, Extension]);
        // Only Triton reads the variable as one word.
        let named = self.value("CC");
        let is_unclear = |value: &str| {
            depends_on_folder(value) || !self.has(Triton) && value.contains(char::is_whitespace)
        };
        if jobs.is_empty() || named.is_some_and(is_unclear) {
            return;
        }
        let Some(compiler) = c_compiler(&self.environment) else {
            return self.add(Obstacle {
                kind: ObstacleKind::NoCCompiler,
                jobs,
                ..Obstacle::default()
            });
        };
        let include = format!("-I{}", text(headers));
        let arguments = [
            "-M",
            "-x",
            "c",
            "/dev/null",
            "-include",
            "Python.h",
            &include,
        ];
        let ask = |environment: &Environment| match c_compiler(environment) {
            Some(compiler) => self.refusal(&compiler, &arguments, environment),
            None => Some(String::new()),
        };
        if let Some(answer) = ask(&self.environment) {
            let variable = self.culprit(C_SUSPECTS, ask);
            self.add(Obstacle {
                kind: ObstacleKind::CCompilerRefuses,
                jobs,
                path: compiler,
                answer,
                variable,
                ..Obstacle::default()
            });
        }
    }

    pub(super) fn check_nvcc(&mut self) {
        let Some(nvcc) = self.found.nvcc.as_ref().map(|nvcc| nvcc.path.clone()) else {
            return;
        };
        // PyTorch and CMake each pass on a variable of their own as `-ccbin`. Whoever has set one
        // has no use for the default compiler.
        let mut choices = vec![
            (Some("CC"), vec![Extension]),
            (Some("CUDAHOSTCXX"), vec![Build]),
        ];
        choices.retain(|(name, jobs)| {
            self.has(jobs[0]) && name.is_some_and(|name| self.value(name).is_some())
        });
        if choices.is_empty() {
            choices.push((None, self.installed(&[Extension, Build])));
        }
        for (chooser, jobs) in choices {
            let host = |environment: &Environment| Some(environment.get(chooser?)?.to_owned());
            if host(&self.environment).is_some_and(|host| depends_on_folder(&host)) {
                continue;
            }
            let ask = |environment: &Environment| {
                self.nvcc_refusal(&nvcc, host(environment).as_deref(), environment)
            };
            let Some(answer) = ask(&self.environment) else {
                continue;
            };
            let suspects: Vec<&str> = chooser.iter().chain(NVCC_SUSPECTS).copied().collect();
            let mut obstacle = Obstacle {
                kind: ObstacleKind::NvccRefuses,
                jobs,
                path: nvcc.clone(),
                answer,
                variable: self.culprit(&suspects, ask),
                ..Obstacle::default()
            };
            if obstacle.variable.is_none() && !self.environment.contains(FIRST_FLAGS) {
                let other = chooser.is_none().then(|| self.accepted_compiler(&nvcc));
                if let Some(other) = other.flatten() {
                    obstacle.variable = Some(FIRST_FLAGS.to_owned());
                    obstacle.alternatives.push(format!("-ccbin={other}"));
                }
            }
            return self.add(obstacle);
        }
    }

    /// A compiler such as `g++-12` that is installed beside the default one.
    fn accepted_compiler(&self, nvcc: &str) -> Option<String> {
        let folders = self.environment.folders("PATH");
        let others = folders.iter().flat_map(|folder| entries(folder, "g++-"));
        others
            .map(|path| text(&path))
            .filter(|path| !path.contains(char::is_whitespace))
            .take(MOST_OTHER_COMPILERS)
            .find(|path| (self.nvcc_refusal(nvcc, Some(path), &self.environment)).is_none())
    }

    fn nvcc_refusal(
        &self,
        nvcc: &str,
        host: Option<&str>,
        environment: &Environment,
    ) -> Option<String> {
        let mut arguments = vec!["-M", "-x", "cu", "/dev/null"];
        arguments.extend(host.into_iter().flat_map(|host| ["-ccbin", host]));
        self.refusal(nvcc, &arguments, environment)
    }

    /// The line with which a tool fails. One that is only slow has not refused.
    fn refusal(&self, tool: &str, arguments: &[&str], environment: &Environment) -> Option<String> {
        let job = Job::new(tool, environment, TIMEOUT).arguments(arguments);
        let finished = job.run(self.cancel);
        if matches!(
            finished.ending,
            Ending::Exited(0) | Ending::TimedOut | Ending::Cancelled
        ) {
            return None;
        }
        let output = finished.stderr_text();
        let is_complaint = |line: &&str| {
            let words = ["error", "fatal", "No such file", "not found", "denied"];
            words.iter().any(|word| line.contains(word))
        };
        let line = output.lines().find(is_complaint).or(output.lines().next());
        Some(line.map_or(format!("it {}", finished.ending), |line| {
            line.trim().chars().take(400).collect()
        }))
    }

    /// The variable without which the tool no longer refuses.
    fn culprit(
        &self,
        suspects: &[&str],
        ask: impl Fn(&Environment) -> Option<String>,
    ) -> Option<String> {
        let helps = |name: &&&str| {
            let mut without = self.environment.clone();
            without.remove(name);
            self.environment.contains(name) && ask(&without).is_none()
        };
        suspects.iter().find(helps).map(|name| (*name).to_owned())
    }
}

/// As triton/runtime/build.py chooses it.
fn c_compiler(environment: &Environment) -> Option<String> {
    let named = environment.get("CC").filter(|name| !name.is_empty());
    named.map(str::to_owned).or_else(|| {
        let found = ["gcc", "clang"].map(|name| environment.which(name));
        found.into_iter().flatten().next().map(|path| text(&path))
    })
}
