//! Homes in which the released version has worked, taken over by today's.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::assert_keeps;
use crate::packages::index::{CUBLAS, CUDNN};
use crate::packages::setup::newcomer;
use crate::packages::{
    FIX, GET_STUCK, JAX_WITHOUT_WHEELS, Manager, after_uv_installs, give_uv, machine_with,
    start_until_stuck, stop,
};
use crate::support::Machine;

const HIDE_THE_GPU: &str = "export CUDA_VISIBLE_DEVICES=\n";
const SET_UP_JAX: &[&str] = &["setup", "jax", "--yes"];
const UNDO_ALL: &[&str] = &["undo", "--all", "--yes"];

/// A file that terminals read. It lies outside the home, so a new fault alters no fingerprint.
fn add_settings_file(machine: &Machine) -> PathBuf {
    let file = machine.write(machine.root().join("settings.sh"), "");
    machine.bashrc(&format!(". '{}'", file.display()));
    file
}

fn history(machine: &Machine) -> Value {
    machine.run(&["history", "--json"]).expect_code(0).json()
}

/// The causes of the fixes that are in effect, the newest first.
fn active_causes(machine: &Machine) -> Vec<String> {
    let history = history(machine);
    let fixes = history["fixes"].as_array().unwrap().iter();
    fixes
        .filter(|fix| fix["active"] == true)
        .map(|fix| fix["cause"].as_str().unwrap().to_owned())
        .collect()
}

fn terminal_hides_the_gpu(machine: &Machine) -> bool {
    let is_empty = "test \"${CUDA_VISIBLE_DEVICES-unset}\" = ''";
    machine.terminal(is_empty).code == 0
}

#[test]
#[ignore = "compiles the released commit"]
fn released_fixes_are_listed_still_act_and_are_undone_with_a_new_one() {
    let (mut machine, index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    let settings = add_settings_file(&machine);
    let original = machine.fingerprint();

    machine.use_released_app();
    machine.run(FIX).expect_code(0);
    machine.write(&settings, "export JAX_PLATFORMS=gpu\n");
    machine.run(FIX).expect_code(0);
    machine.run(&["undo", "--yes"]).expect_code(0);
    machine.write(&settings, HIDE_THE_GPU);
    machine.run(FIX).expect_code(0);
    machine.driver().set("rdma_bug", 1);
    machine.run(FIX).expect_code(0);
    let released_causes = [
        "vmm-allocation-broken",
        "visible-devices-mask",
        "cuda-wheels-missing",
    ];
    assert_eq!(active_causes(&machine), released_causes);
    let (released_history, fixed) = (history(&machine), machine.fingerprint());
    assert_eq!(released_history["fixes"][2]["state"], "undone");

    machine.upgrade_app();
    assert_keeps(&released_history, &history(&machine), "history");
    assert_eq!(machine.check(&[]).expect_code(0).alarm_ids(), [""; 0]);
    assert_eq!(machine.changed_since(&fixed), [""; 0]);
    assert!(machine.works_in_terminal("jax") && !terminal_hides_the_gpu(&machine));

    let bad_flag = "export XLA_FLAGS=--xla_gpu_graph_level=0\n";
    machine.write(&settings, [HIDE_THE_GPU, bad_flag].concat());
    assert!(!machine.works_in_terminal("jax"));
    machine.run(FIX).expect_code(0);
    assert!(machine.works_in_terminal("jax") && !terminal_hides_the_gpu(&machine));
    let mut later_history = history(&machine);
    let newest = later_history["fixes"].as_array_mut().unwrap().remove(0);
    assert_eq!(newest["cause"], "xla-flags-invalid");
    assert_keeps(&released_history, &later_history, "history");

    // The id that the released version printed still names its fix.
    let mask_id = released_history["fixes"][1]["id"].as_str().unwrap();
    machine.run(&["undo", mask_id, "--yes"]).expect_code(0);
    assert!(terminal_hides_the_gpu(&machine));

    fs::remove_dir_all(index.folder).unwrap();
    machine.run(UNDO_ALL).expect_code(0);
    assert_eq!(active_causes(&machine), [""; 0]);
    assert_eq!(machine.changed_since(&original), [""; 0]);
}

#[test]
#[ignore = "compiles the released commit"]
fn files_that_a_released_repair_replaced_come_back_after_a_new_repair() {
    let (mut machine, index) = machine_with(Manager::Pip, &["torch"]);
    let library = machine.site_packages().join(CUBLAS);
    let bytes = fs::read(&library).unwrap();
    fs::write(&library, &bytes[..bytes.len() / 4]).unwrap();
    let original = machine.fingerprint();

    machine.use_released_app();
    machine.run(FIX).expect_code(0);
    assert_eq!(active_causes(&machine), ["library-file-damaged"]);
    let released_history = history(&machine);

    machine.upgrade_app();
    assert_keeps(&released_history, &history(&machine), "history");
    let other_library = machine.site_packages().join(CUDNN);
    let bytes = fs::read(&other_library).unwrap();
    fs::write(&other_library, &bytes[..bytes.len() / 4]).unwrap();
    machine.run(FIX).expect_code(0);
    assert!(machine.works_in_terminal("torch"));

    fs::remove_dir_all(index.folder).unwrap();
    machine.run(UNDO_ALL).expect_code(0);
    let damaged_by_the_test = other_library.strip_prefix(machine.home()).unwrap();
    assert_eq!(
        machine.changed_since(&original),
        [damaged_by_the_test.to_str().unwrap()]
    );
}

#[test]
#[ignore = "compiles the released commit"]
fn a_repair_that_was_killed_under_the_released_version_is_rolled_back() {
    let (mut machine, _index) = machine_with(Manager::Uv, JAX_WITHOUT_WHEELS);
    let lose_a_package = "rm -r \"$HOME\"/project/.venv/lib/*/site-packages/jaxlib";
    let commands = format!("{lose_a_package}; {GET_STUCK}");
    after_uv_installs(&machine, "nvidia", &commands);
    let original = machine.fingerprint();

    machine.use_released_app();
    stop(start_until_stuck(&machine, FIX), "KILL");
    let site = machine.site_packages();
    assert!(site.join(CUBLAS).exists() && !site.join("jaxlib").exists());

    machine.upgrade_app();
    let history = history(&machine);
    assert_eq!(history["fixes"][0]["cause"], "cuda-wheels-missing");
    assert_eq!(history["fixes"][0]["active"], false);
    assert_eq!(machine.changed_since(&original), [""; 0]);
}

#[test]
#[ignore = "compiles the released commit"]
fn a_killed_set_up_is_removed_and_a_finished_one_outlasts_undo() {
    let (mut machine, _index) = newcomer();
    give_uv(&machine);
    after_uv_installs(&machine, "jax", GET_STUCK);

    machine.use_released_app();
    machine.run(&["setup", "pytorch", "--yes"]).expect_code(0);
    let with_pytorch = machine.fingerprint();
    stop(start_until_stuck(&machine, SET_UP_JAX), "KILL");
    let unfinished = machine.home().join(".venvs/jax-gpu");
    assert!(unfinished.join("pyvenv.cfg").exists());

    machine.upgrade_app();
    machine.run(&["history"]).expect_code(0);
    assert!(!unfinished.exists());
    machine.run(&["undo", "--yes"]).expect_code(0);
    machine.run(UNDO_ALL).expect_code(0);
    assert_eq!(machine.changed_since(&with_pytorch), [""; 0]);
    let check = machine.check(&[]).expect_code(0);
    assert!(!check.stages("torch", "passed").is_empty(), "{check}");
}

#[test]
#[ignore = "compiles the released commit"]
fn the_chosen_environment_and_past_checks_are_remembered() {
    let mut machine = Machine::new();
    // Only `envs --choose` leads to a folder outside the home.
    let folder = machine.root().join("disk/thesis");
    let folder = folder.to_str().unwrap();
    machine.another_venv(folder, Machine::install_jax);
    let chosen = |machine: &Machine| {
        let list = machine.run(&["envs", "--json"]).expect_code(0).json();
        let mut environments = list["environments"].as_array().unwrap().iter();
        let chosen = environments.find(|environment| environment["is_chosen"] == true);
        chosen.expect("no environment is chosen").clone()
    };

    machine.use_released_app();
    machine.run(&["envs", "--choose", folder]).expect_code(0);
    machine.check(&[]).expect_code(0);
    let released = chosen(&machine);
    assert_eq!(released["last_result"]["verdict"], "ready");

    machine.upgrade_app();
    assert_keeps(&released, &chosen(&machine), "the chosen environment");
    machine
        .driver()
        .set("driver_version", "580.105.08")
        .set("rdma_bug", 1);
    // Only JAX meets this fault, and only the released version saw the older driver.
    let check = machine.check(&[]).expect_code(1);
    let evidence = check.finding("vmm-allocation-broken")["evidence"].to_string();
    assert!(
        evidence.contains("was 580.95.05 and is now 580.105.08"),
        "{check}"
    );
}
