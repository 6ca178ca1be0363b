//! Turns what a child printed, and how it ended, into a [`Run`].

use super::protocol::{Event, Failure};
use super::{protocol, status};
use crate::machine::process::Finished;
use crate::model::libraries;
use crate::model::libraries::is_gpu_library;
use crate::model::snapshot::{Ending, Run, Stage, StageName, StageStatus, Target, is_recorded};

const KEPT_OUTPUT_BYTES: usize = 8000;

/// `first_stage` takes the blame when the child ends before it reports anything.
pub(super) fn read(target: &Target, first_stage: StageName, finished: &Finished) -> Run {
    let (events, printed) = protocol::receive(&finished.stdout_text());
    let output = strip_ansi_escapes::strip_str(printed + &finished.stderr_text());
    let mut run = Run {
        target: target.clone(),
        ending: finished.ending.clone(),
        output: tail(output.trim()).to_owned(),
        milliseconds: finished.elapsed.as_millis().try_into().unwrap_or(u64::MAX),
        ..Run::default()
    };
    let is_complete = matches!(events.last(), Some(Event::Done));
    for event in events {
        record(&mut run, event);
    }
    if !is_complete {
        blame_last_stage(&mut run, first_stage);
    }
    // On a shared server some GPU is usually taken, and work runs on the first unless told not to.
    for stage in run
        .stages
        .iter_mut()
        .filter(|stage| stage.device.is_some_and(|device| device > 0))
    {
        stage.optional |= stage.found_gpu_taken();
    }
    let details = run.stages.iter().map(|stage| stage.detail.as_str());
    run.missing = libraries::missing_in(&details.chain([&*output]).collect::<Vec<_>>().join("\n"));
    run
}

fn record(run: &mut Run, event: Event) {
    match event {
        Event::Begin {
            stage,
            device,
            optional,
            add_on,
        } => {
            run.stages.push(Stage {
                name: stage,
                device,
                optional,
                add_on,
                ..Stage::default()
            });
        }
        Event::End { failure } => {
            let Some(stage) = run.stages.last_mut() else {
                return;
            };
            stage.status = StageStatus::Passed;
            if let Some(Failure { code, kind, detail }) = failure {
                stage.status = StageStatus::Failed;
                stage.code = code.or_else(|| status::code_in(&detail));
                stage.kind = kind;
                stage.detail = detail;
            }
        }
        Event::Fact { name, value } => {
            if name.strip_prefix("startup.").is_none_or(is_recorded) {
                run.facts.insert(name, value);
            }
        }
        Event::Mapped { paths } => {
            for path in paths {
                let is_relevant = path.rsplit('/').next().is_some_and(is_gpu_library);
                if is_relevant && !run.mapped.contains(&path) {
                    run.mapped.push(path);
                }
            }
        }
        Event::Done => {}
    }
}

fn blame_last_stage(run: &mut Run, first_stage: StageName) {
    if run.stages.is_empty() {
        run.stages.push(Stage {
            name: first_stage,
            ..Stage::default()
        });
    }
    let Some(stage) = run
        .stages
        .last_mut()
        .filter(|stage| stage.status != StageStatus::Failed)
    else {
        return;
    };
    if run.ending == Ending::Cancelled {
        stage.status = StageStatus::Unfinished;
        return;
    }
    stage.status = StageStatus::Failed;
    stage.detail = format!("the test {}", run.ending);
    if let (Ending::Exited(_), Some(line)) = (&run.ending, run.output.lines().last()) {
        stage.detail = format!("{}: {}", stage.detail, line.trim());
    }
}

fn tail(text: &str) -> &str {
    Run::end_of(text, KEPT_OUTPUT_BYTES)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const BEGIN: &str = r#"@gpu-ready-probe@{"event":"begin","stage":"init","optional":false}"#;
    const END: &str = r#"@gpu-ready-probe@{"event":"end"}"#;
    const DONE: &str = r#"@gpu-ready-probe@{"event":"done"}"#;

    fn transcript(lines: &[&str], ending: Ending) -> Run {
        let stdout = lines.join("\n").into_bytes();
        let finished = Finished {
            ending,
            stdout,
            stderr: vec![],
            elapsed: Duration::ZERO,
        };
        read(&Target::Driver, StageName::Load, &finished)
    }

    #[test]
    fn a_banner_without_a_line_end_hides_no_event() {
        let run = transcript(&[&format!("Welcome{BEGIN}"), END, DONE], Ending::Exited(0));
        assert!(run.passed());
        assert_eq!(run.output, "Welcome");
    }

    #[test]
    fn a_child_that_stops_early_never_passes() {
        for (lines, stage) in [
            (&[][..], "load"),
            (&[BEGIN], "init"),
            (&[BEGIN, END], "init"),
        ] {
            for ending in [Ending::Exited(0), Ending::Signalled(11), Ending::TimedOut] {
                assert_eq!(
                    transcript(lines, ending)
                        .failure()
                        .unwrap()
                        .name
                        .to_string(),
                    stage
                );
            }
            let cancelled = transcript(lines, Ending::Cancelled);
            assert!(!cancelled.passed() && !cancelled.failed());
        }
    }

    #[test]
    fn a_secret_that_python_sets_at_start_is_not_kept() {
        let fact = |name| {
            format!(r#"@gpu-ready-probe@{{"event":"fact","name":"startup.{name}","value":"x"}}"#)
        };
        let run = transcript(&[&fact("HF_TOKEN"), &fact("XLA_FLAGS")], Ending::Exited(0));
        assert_eq!(run.facts.keys().collect::<Vec<_>>(), ["startup.XLA_FLAGS"]);
        assert_eq!(run.output, "");
    }
}
