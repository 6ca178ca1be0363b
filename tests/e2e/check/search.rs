//! Faults that no rule knows.

use super::{assert_says, cures, with_jax};
use crate::support::{Fault, Machine, When};

/// Exports 100 unrelated variables from a sourced file, with these lines after the fiftieth.
fn clutter(machine: &Machine, culprits: &str) {
    let unrelated = |numbers: std::ops::Range<u32>| {
        numbers
            .map(|number| format!("export SETTING_{number}=value-{number}\n"))
            .collect::<String>()
    };
    machine.write(
        "work/settings.sh",
        format!("{}{culprits}\n{}", unrelated(0..50), unrelated(50..100)),
    );
    machine.bashrc(". ~/work/settings.sh");
}

#[test]
fn one_culprit_among_100_is_named_with_its_line_and_its_value_stays_private() {
    let machine = with_jax();
    clutter(&machine, "export SETTING_5_EXTRA=hunter2");
    machine.driver().steer(
        "cuInit",
        Fault::Returns(304),
        &[When::Set("SETTING_5_EXTRA")],
    );
    let works = || {
        machine.works_in_terminal("jax")
            && machine.terminal("env | grep -c ^SETTING_").stdout.trim() == "100"
    };
    let check = cures(&machine, &[], &["setting-breaks-gpu"], works);
    let finding = &check.alarms()[0];
    assert_says(&finding["cause"], "SETTING_5_EXTRA");
    assert_says(&finding["evidence"][0]["file"], "work/settings.sh");
    assert_eq!(finding["evidence"][0]["line"], 51);
    assert!(!check.stdout.contains("hunter2"));
}

#[test]
fn of_a_pair_that_fails_only_together_both_are_named_and_one_goes() {
    let machine = with_jax();
    clutter(&machine, "export ALPHA=1 ZULU=1");
    machine.driver().steer(
        "cuInit",
        Fault::Crashes,
        &[When::Set("ALPHA"), When::Set("ZULU")],
    );
    let works = || {
        machine.works_in_terminal("jax")
            && machine.terminal("echo $ALPHA$ZULU").stdout.trim() == "1"
    };
    let check = cures(&machine, &[], &["setting-breaks-gpu"], works);
    assert_says(&check.alarms()[0]["cause"], "ALPHA");
    assert_says(&check.alarms()[0]["cause"], "only together with ZULU");
}

#[test]
fn two_independent_culprits_each_get_a_finding() {
    let machine = with_jax();
    clutter(&machine, "export ALPHA=1\nexport ZULU=1");
    for name in ["ALPHA", "ZULU"] {
        machine
            .driver()
            .steer("cuInit", Fault::Returns(304), &[When::Set(name)]);
    }
    cures(&machine, &[], &["setting-breaks-gpu"; 2], || {
        machine.works_in_terminal("jax")
    });
}

#[test]
fn one_entry_of_a_path_list_goes_and_the_others_stay() {
    let machine = with_jax();
    machine.write(
        "checkout/jax/__init__.py",
        "raise ImportError('not built')\n",
    );
    machine.write("tools/mine.py", "");
    machine.bashrc("export PYTHONPATH=$HOME/tools:$HOME/checkout");
    let works = || {
        machine.works_in_terminal("jax") && machine.terminal("python -B -c 'import mine'").code == 0
    };
    assert_says(
        &cures(&machine, &[], &["setting-breaks-gpu"], works).alarms()[0]["cause"],
        "/checkout",
    );
}

#[test]
fn a_limit_is_lifted() {
    let machine = with_jax();
    machine.bashrc("ulimit -S -v 4000000");
    machine.driver().steer(
        "cuInit",
        Fault::Returns(2),
        &[When::LimitBelow(libc::RLIMIT_AS, 8 << 30)],
    );
    let check = cures(&machine, &[], &["setting-breaks-gpu"], || {
        machine.works_in_terminal("jax")
    });
    assert_says(&check.alarms()[0]["cause"], "ulimit -v: 4000000 kB");
}

#[test]
fn a_hard_limit_that_no_later_line_can_lift_gets_a_step_that_opens_its_line() {
    let machine = with_jax();
    machine.write(
        "my limits.sh",
        "# For a shared server.\nulimit -v 4000000\n",
    );
    machine.bashrc(". ~/'my limits.sh'");
    let is_limited = [When::LimitBelow(libc::RLIMIT_AS, 8 << 30)];
    machine
        .driver()
        .steer("cuInit", Fault::Returns(2), &is_limited);
    machine.terminal("ulimit -v unlimited").expect_code(1);
    let before = machine.fingerprint();
    let check = machine.check(&[]).expect_code(1);
    assert_eq!(check.alarm_ids(), ["setting-breaks-gpu"], "{check}");
    let file = machine.home().join("my limits.sh");
    let step = &check.alarms()[0]["fixes"][0]["steps"][0];
    assert_eq!(
        step["command"],
        format!("nano +2 '{}'", file.display()),
        "{check}"
    );
    machine.run(&["fix", "--yes"]).expect_code(1);
    assert_eq!(machine.changed_since(&before), [""; 0]);
    machine.write("my limits.sh", "# For a shared server.\n");
    machine.check(&[]).expect_code(0);
}

#[test]
fn a_value_that_python_sets_for_itself_is_cured_inside_that_environment() {
    for file in ["project.pth", "sitecustomize.py"] {
        let machine = with_jax();
        // Debian's Python has a sitecustomize of its own, which comes before an environment's.
        let folder = if file.ends_with(".py") {
            machine.home().join("hooks")
        } else {
            machine.site_packages()
        };
        machine.write(
            folder.join(file),
            "import os; os.environ['JAX_PLATFORMS'] = 'cpu'\n",
        );
        machine.bashrc("export PYTHONPATH=$HOME/hooks PYTHONDONTWRITEBYTECODE=1");
        cures(&machine, &[], &["forced-to-cpu"], || {
            machine.works_in_terminal("jax")
        });
    }
}

#[test]
fn a_schedulers_mask_is_never_lifted() {
    let machine = Machine::new();
    machine.bashrc("export SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=");
    let before = machine.fingerprint();
    let fix = machine.run(&["fix", "--yes", "--json"]).expect_code(1);
    assert_eq!(
        fix.finding("visible-devices-mask")["fixes"][0]["kind"],
        "manual"
    );
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

/// JAX fails on those of its runs for which a Python expression of `run` is true.
fn flaky(fails: &str) -> Machine {
    let machine = with_jax();
    let counter = machine.root().join("runs");
    let check = format!(
        "\nwith open({counter:?}, 'ab', buffering=0) as _file:\n    _file.write(b'.')\n    run = _file.tell()\nif {fails}:\n    raise RuntimeError('bad luck')\n"
    );
    machine.on_jax_import(&check);
    clutter(&machine, "");
    machine
}

#[test]
fn a_flaky_test_proves_no_fix() {
    for fails in [
        "run % 2 == 1",
        "run % 3 != 0",
        "run % 4 != 0",
        "run <= 4",
        "run != 5",
    ] {
        let check = flaky(fails).check(&[]).expect_code(1);
        assert_eq!(
            check.alarm_ids(),
            ["unexplained-failure"],
            "{fails}: {check}"
        );
        assert_eq!(check.alarms()[0]["fixes"][0]["proven"], false);
    }
}

#[test]
fn a_setting_that_matches_a_flaky_test_for_a_few_runs_is_not_blamed() {
    let machine = with_jax();
    clutter(&machine, "");
    let counter = machine.root().join("runs");
    let coincidence = format!(
        r#"
import os
if "SETTING_7" in os.environ:
    raise RuntimeError("bad luck")
if sum(name.startswith("SETTING_") for name in os.environ) == 99:
    with open({counter:?}, "ab", buffering=0) as _file:
        _file.write(b".")
        if _file.tell() == 5:
            raise RuntimeError("bad luck")
"#
    );
    machine.on_jax_import(&coincidence);
    let check = machine.check(&[]).expect_code(1);
    assert_eq!(check.alarm_ids(), ["unexplained-failure"], "{check}");
}

#[test]
fn a_failure_that_never_repeats_is_only_a_note() {
    let check = flaky("run == 1").check(&[]).expect_code(0);
    assert_says(&check.finding("unexplained-failure")["title"], "once");
}

#[test]
fn a_cure_that_breaks_another_test_is_not_offered() {
    let machine = with_jax();
    machine.install_torch();
    machine.bashrc("export TUNING=1");
    machine
        .driver()
        .steer("jax.solver", Fault::Returns(999), &[When::Set("TUNING")]);
    machine.driver().steer(
        "torch.solver",
        Fault::Returns(999),
        &[When::Unset("TUNING")],
    );
    assert_eq!(
        machine.check(&[]).expect_code(1).alarm_ids(),
        ["unexplained-failure"]
    );
}

#[test]
fn a_mask_is_not_lifted_because_the_chosen_card_is_full() {
    let machine = with_jax();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=0");
    let full = Fault::Raises("RESOURCE_EXHAUSTED: Out of memory");
    (machine.driver().set("memory_free", 500 << 20)).steer(
        "jax.allocate",
        full,
        &[When::Set("CUDA_VISIBLE_DEVICES")],
    );
    assert_eq!(machine.check(&[]).alarm_ids(), ["gpu-memory-full"]);
}
