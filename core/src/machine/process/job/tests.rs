//! Children that hang, flood or leave others behind.

use std::fs;

use super::*;

const PATIENCE: Duration = Duration::from_secs(120);

fn shell<'a>(environment: &'a Environment, script: &str, timeout: Duration) -> Job<'a> {
    Job::new("/bin/sh", environment, timeout).arguments(["-c", script])
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}

#[track_caller]
fn assert_dies(id: &str) {
    let id: u32 = id.trim().parse().unwrap();
    let status = || fs::read_to_string(format!("/proc/{id}/stat")).ok();
    wait_until(|| status().is_none_or(|status| status.contains(") Z")));
}

#[test]
fn what_a_child_leaves_behind_dies_when_it_exits() {
    let environment = Environment::current();
    let finished = shell(&environment, "sleep 600 & echo $!", PATIENCE).run(&Cancel::default());
    assert!(finished.succeeded());
    assert_dies(&finished.stdout_text());
}

#[test]
fn the_whole_group_dies_at_the_deadline() {
    let environment = Environment::current();
    // On a busy machine a short deadline may come before the child has started anything.
    let attempt = |doublings: u32| {
        let timeout = Duration::from_millis(200 << doublings);
        let finished =
            shell(&environment, "sleep 600 & echo $!; wait", timeout).run(&Cancel::default());
        assert_eq!(finished.ending, Ending::TimedOut);
        Some(finished.stdout_text()).filter(|id| !id.is_empty())
    };
    assert_dies(&(0..10).find_map(attempt).unwrap());
}

#[test]
fn the_whole_group_dies_on_cancel() {
    let (environment, folder) = (Environment::current(), tempfile::tempdir().unwrap());
    let (cancel, script) = (Cancel::default(), "sleep 600 & echo $!; : > started; wait");
    let finished = thread::scope(|scope| {
        scope.spawn(|| {
            wait_until(|| folder.path().join("started").exists());
            cancel.cancel();
        });
        shell(&environment, script, PATIENCE)
            .folder(folder.path())
            .run(&cancel)
    });
    assert_eq!(finished.ending, Ending::Cancelled);
    assert_dies(&finished.stdout_text());
}

#[test]
fn a_flood_on_both_pipes_blocks_nothing_and_only_its_ends_are_kept() {
    let environment = Environment::current();
    let script = "flood() { echo first; head -c 30000000 /dev/zero; echo last; }; flood >&2; flood";
    let finished = shell(&environment, script, PATIENCE).run(&Cancel::default());
    assert!(finished.succeeded());
    for output in [finished.stdout, finished.stderr] {
        assert!(output.starts_with(b"first\n") && output.ends_with(b"last\n"));
        assert!(output.len() < 13 << 20, "{}", output.len());
    }
}

/// Nothing but a broken driver survives a kill, so a child that got none stands in for one.
#[test]
fn a_child_that_does_not_die_is_given_up_on() {
    let environment = Environment::current();
    let (mut child, _) = shell(&environment, "exec sleep 600", PATIENCE)
        .spawn(&Mark::new())
        .unwrap();
    let id = Pid::from_child(&child);
    let mut pipes = [
        Pipe::new(child.stdout.take()),
        Pipe::new(child.stderr.take()),
    ];
    wait_for_exit(id, &mut pipes, Duration::from_millis(50));
    assert_eq!(reap(child), Ending::TimedOut);
    signal_group(id, Signal::KILL);
}

#[test]
fn a_daemon_dies_with_its_job_and_that_of_another_job_does_not() {
    let environment = Environment::current();
    let script = "echo $(setsid sh -c 'echo $$; exec sleep 600 >/dev/null' &)";
    let job = || shell(&environment, script, PATIENCE);
    let spared = job()
        .sparing_descendants()
        .run(&Cancel::default())
        .stdout_text();
    assert_dies(&job().run(&Cancel::default()).stdout_text());
    let spared = Pid::from_raw(spared.trim().parse().unwrap()).unwrap();
    let variables = fs::read(format!("/proc/{}/environ", spared.as_raw_pid()));
    signal_group(spared, Signal::KILL);
    assert!(!variables.unwrap().is_empty());
}
