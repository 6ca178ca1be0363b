//! Gives each obstacle that the tools reported its cause.

use super::hazard::{Hazard, set, signs, unset};
use super::{
    compile_cache_unwritable, compiler_setting_invalid, host_compiler_too_new,
    jit_prerequisite_missing, wrong_toolkit,
};
use crate::model::diagnosis::Step;
use crate::model::snapshot::Snapshot;
use crate::model::snapshot::compiling::{Obstacle, ObstacleKind};

pub(super) fn hazards(snapshot: &Snapshot) -> Vec<Hazard> {
    let complete = |obstacle: &Obstacle| {
        let mut hazard = describe(obstacle, snapshot);
        hazard.jobs.clone_from(&obstacle.jobs);
        if let Some(name) = &obstacle.variable {
            let value = obstacle.value.as_deref();
            let others = (obstacle.alternatives.iter()).map(|other| set(name, other, value));
            let removal = value.map(|value| unset(name, value));
            hazard.remedies = removal.into_iter().chain(others).collect();
        }
        hazard
    };
    snapshot.compiling.obstacles.iter().map(complete).collect()
}

fn describe(obstacle: &Obstacle, snapshot: &Snapshot) -> Hazard {
    let Obstacle { path, answer, .. } = obstacle;
    let name = obstacle.variable.as_deref().unwrap_or_default();
    let setting = (obstacle.value.as_ref()).map(|value| format!("{name} is {value:?}"));
    let is_set = setting.is_some();
    let blame = (setting.as_ref()).map_or(String::new(), |it| format!(" That is because {it}."));
    let setting = setting.unwrap_or_default();
    match obstacle.kind {
        ObstacleKind::NoSuchProgram => Hazard {
            id: compiler_setting_invalid::RULE.id,
            title: "A setting names a compiler that isn't there",
            cause: format!("{setting}, and no program of that name can be run."),
            signs: program_signs(name, path),
            ..Hazard::default()
        },
        ObstacleKind::NoSuchFile => Hazard {
            id: compiler_setting_invalid::RULE.id,
            title: "A setting sends the compiler to a file that isn't there",
            cause: format!("{setting}, and there is no such file."),
            signs: signs(&[path]),
            ..Hazard::default()
        },
        ObstacleKind::NoSuchToolkit => Hazard {
            id: "cuda-home-invalid",
            title: "A setting points to a CUDA toolkit that isn't there",
            cause: format!(
                "{setting}, which has no bin/nvcc. There is a toolkit in {}.",
                obstacle.alternatives.first().unwrap_or(path)
            ),
            // The folder alone may be the environment's, which every traceback names.
            signs: ["bin/nvcc", "include"]
                .map(|below| format!("{}/{below}", path.trim_end_matches('/')))
                .into(),
            ..Hazard::default()
        },
        ObstacleKind::CacheUnwritable => Hazard {
            id: compile_cache_unwritable::RULE.id,
            title: "Compiled code can't be saved",
            cause: format!("The cache folder {path} cannot be written: {answer}.{blame}"),
            signs: cache_signs(path),
            steps: vec![Step::linux(format!(
                "Make sure that {path} is a folder of your own, on a disk with free space."
            ))],
            ..Hazard::default()
        },
        ObstacleKind::NoCCompiler => jit_prerequisite_missing::no_compiler(snapshot),
        ObstacleKind::CCompilerRefuses | ObstacleKind::NvccRefuses => {
            let cause = format!("{path} fails even on an empty file.{blame} It says: {answer}");
            let named = host_compiler_too_new::hazard(answer, snapshot)
                .or_else(|| jit_prerequisite_missing::hazard(answer, snapshot).filter(|_| !is_set));
            let mut hazard = named.unwrap_or_else(|| unknown_refusal(obstacle));
            hazard.cause = format!("{} {cause}", hazard.cause).trim().to_owned();
            hazard.signs.extend(signs(&[answer]));
            hazard
        }
    }
}

fn unknown_refusal(obstacle: &Obstacle) -> Hazard {
    let (id, title) = match (&obstacle.value, obstacle.kind) {
        (Some(_), _) => (
            compiler_setting_invalid::RULE.id,
            "A setting keeps the compiler from working",
        ),
        (None, ObstacleKind::NvccRefuses) => (
            wrong_toolkit::RULE.id,
            "The CUDA toolkit's compiler doesn't work",
        ),
        (None, _) => (
            jit_prerequisite_missing::RULE.id,
            "This computer's compiler doesn't work",
        ),
    };
    Hazard {
        id,
        title,
        signs: signs(&[obstacle.value.as_deref().unwrap_or_default()]),
        steps: vec![Step::linux(format!(
            "Put right what the message names, or install the package that holds {} again.",
            obstacle.path
        ))],
        ..Hazard::default()
    }
}

/// As Python, a shell and CMake report a program that they cannot start. The bare name would not
/// do: `cc` is part of many words.
fn program_signs(variable: &str, command: &str) -> Vec<String> {
    let program = command.split_whitespace().next().unwrap_or_default();
    vec![
        format!("'{command}'"),
        format!("{program}: not found"),
        format!("{program}: command not found"),
        format!("{program}: No such file"),
        format!("environment variable {variable}"),
    ]
}

/// Python names the first folder that it could not make, which may be above the cache.
fn cache_signs(path: &str) -> Vec<String> {
    let above = path.match_indices('/').skip(1);
    let above = above.map(|(end, _)| format!(": '{}'", &path[..end]));
    above
        .chain([format!(": '{path}")])
        .chain(signs(&["No space left on device", "quota exceeded"]))
        .collect()
}
