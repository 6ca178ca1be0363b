//! Faults that a rule knows, from the check to the undo.

use super::{assert_says, cures, with_jax};
use crate::support::{Fault, Machine, When};

#[test]
fn a_driver_bug_gets_another_allocator_and_then_is_a_note() {
    let machine = with_jax();
    machine.driver().set("rdma_bug", 1);
    let check = cures(&machine, &[], &["vmm-allocation-broken"], || {
        machine.works_in_terminal("jax")
    });
    assert_says(&check.alarms()[0]["fixes"][0]["preview"], "cuda_async");

    machine.run(&["fix", "--yes"]).expect_code(0);
    assert_eq!(
        machine
            .check(&[])
            .expect_code(0)
            .finding("vmm-allocation-broken")["severity"],
        "note"
    );
}

#[test]
fn the_allocator_fix_says_whether_it_holds_under_colabfolds_own_settings() {
    let machine = with_jax();
    machine.add_package("colabfold", "1.5.5", &[], &[]);
    machine.driver().set("rdma_bug", 1);
    let finding = || machine.check(&[]).finding("vmm-allocation-broken");
    assert!(
        finding()["evidence"]
            .to_string()
            .contains("also passed with the settings that ColabFold")
    );

    machine.driver().steer(
        "jax.allocate",
        Fault::Returns(999),
        &[When::Set("TF_FORCE_UNIFIED_MEMORY")],
    );
    assert_says(&finding()["fixes"][0]["summary"], "unproven for ColabFold");
}

#[test]
fn a_crashing_runtime_is_found_with_no_program_and_ollamas_copy_is_used() {
    let machine = Machine::new();
    let broken = machine.libraries("cuda-13.2/lib64");
    broken
        .add("libcudart.so.13")
        .steer("cudaGetDeviceCount", Fault::Crashes, &[]);
    machine.library_path(&broken);
    machine
        .libraries("ollama/lib/ollama/cuda_v13")
        .add("libcudart.so.13");
    let code =
        "int cudaGetDeviceCount(int *); int main(void) { int n; return cudaGetDeviceCount(&n); }";
    machine.program("server", code, &[broken.path.join("libcudart.so.13")]);
    let check = cures(&machine, &[], &["runtime-crashes"], || {
        machine.terminal("bin/server").code == 0
    });
    assert_says(
        &check.alarms()[0]["cause"],
        "ollama/cuda_v13/libcudart.so.13",
    );
}

#[test]
fn a_foreign_library_is_skipped_for_that_environment_only() {
    let machine = with_jax();
    let old = machine.libraries("old-cuda/lib64");
    machine.library_path(old.add_rejecting_cublaslt());
    let works = || {
        machine.works_in_terminal("jax")
            && machine
                .terminal("echo $LD_LIBRARY_PATH")
                .stdout
                .contains("old-cuda")
    };
    let check = cures(&machine, &[], &["ld-path-shadows-wheel-libs"], works);
    assert_says(&check.alarms()[0]["evidence"][0]["file"], ".bashrc");
}

#[test]
fn a_rejected_matmul_with_a_clean_path_gets_xla_flags_beside_the_users_own() {
    let machine = with_jax();
    machine
        .wheel_libraries("nvidia/cu13/lib")
        .steer("cublasLtMatmul", Fault::Returns(7), &[]);
    machine.bashrc("export XLA_FLAGS=--xla_gpu_autotune_level=2");
    cures(&machine, &[], &["xla-matmul-rejected"], || {
        works_with_own_flag(&machine)
    });
}

fn works_with_own_flag(machine: &Machine) -> bool {
    let flags = machine
        .terminal("python -c 'import os; print(os.environ[\"XLA_FLAGS\"])'")
        .stdout;
    machine.works_in_terminal("jax") && flags.contains("autotune_level=2")
}

#[test]
fn a_fault_that_hides_another_gives_two_findings_and_two_fixes() {
    let machine = with_jax();
    machine.library_path(machine.libraries("cuda/lib64/stubs").add_stub_driver());
    machine.bashrc("export XLA_FLAGS='--xla_gpu_autotune_level=2 --xla_gpu_graph_level=0'");
    let check = cures(
        &machine,
        &[],
        &["stub-libcuda", "xla-flags-invalid"],
        || works_with_own_flag(&machine),
    );
    assert_eq!(check.stages("jax", "blocked").len(), 1);
}

#[test]
fn each_known_setting_is_named_and_corrected() {
    for (line, framework, cause) in [
        (
            "export CUDA_VISIBLE_DEVICES=",
            "torch",
            "visible-devices-mask",
        ),
        ("export JAX_PLATFORMS=gpu", "jax", "jax-platforms-invalid"),
        ("export JAX_PLATFORMS=cpu", "jax", "forced-to-cpu"),
        (
            "export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:true",
            "torch",
            "allocator-setting-invalid",
        ),
    ] {
        let machine = with_jax();
        machine.install_torch();
        machine.bashrc(line);
        cures(&machine, &[], &[cause], || {
            machine.works_in_terminal(framework)
        });
    }
}

#[test]
fn a_cpu_that_is_chosen_for_one_command_still_wins_after_the_fix() {
    let machine = with_jax();
    machine.bashrc("export JAX_PLATFORMS=cpu");
    machine.run(&["fix", "--yes"]).expect_code(0);
    let backend = |prefix| {
        machine
            .terminal(&format!(
                "{prefix} python -c 'import jax; print(jax.devices()[0].platform)'"
            ))
            .stdout
    };
    assert_eq!(
        (backend("").trim(), backend("JAX_PLATFORMS=cpu").trim()),
        ("gpu", "cpu")
    );
}

#[test]
fn a_truncated_library_on_the_path_is_named_and_avoided() {
    let machine = Machine::new();
    let broken = machine.libraries("cuda/lib64");
    broken.add("libcudart.so.13");
    let file = std::fs::File::options()
        .write(true)
        .open(broken.path.join("libcudart.so.13"))
        .unwrap();
    file.set_len(2048).unwrap();
    machine.library_path(&broken);
    machine.libraries("miniconda3/lib").add("libcudart.so.13");
    let check = machine.check(&[]).expect_code(1);
    assert_eq!(check.alarm_ids(), ["library-file-damaged"], "{check}");
    machine.run(&["fix", "--yes"]).expect_code(0);
}

#[test]
fn harmless_clutter_raises_nothing_and_fix_changes_nothing() {
    let machine = with_jax();
    machine.install_torch();
    machine.install_cupy();
    machine.library_path(
        machine
            .libraries("cuda/lib64")
            .add("libcudart.so.13")
            .add("libcudnn.so.9"),
    );
    machine.bashrc("export CUDA_VISIBLE_DEVICES=0 CUDA_HOME=/gone; echo Welcome back");
    let before = machine.fingerprint();
    let check = machine.check(&[]).expect_code(0);
    assert_eq!(check.alarm_ids(), [""; 0]);
    assert_says(&check.json()["headline"], "ready for CuPy, JAX and PyTorch");
    machine.run(&["fix", "--yes"]).expect_code(0);
    assert_eq!(machine.changed_since(&before), [""; 0]);
}

#[test]
fn a_missing_wheel_is_named_and_not_borrowed_from_another_environment() {
    let machine = with_jax();
    machine.remove_package("nvidia-cudnn-cu13");
    machine.libraries("miniconda3/lib").add("libcudnn.so.9");
    assert_eq!(
        machine.check(&[]).expect_code(1).alarm_ids(),
        ["cuda-wheels-missing"]
    );
}

#[test]
fn a_taken_gpu_is_a_note_unless_it_is_the_default_one() {
    for (status, cause) in [(2, "gpu-memory-full"), (46, "compute-mode-exclusive")] {
        let taken = |ordinal| {
            let machine = with_jax();
            machine.driver().set("gpus", 2);
            let fault = Fault::Returns(status);
            machine
                .driver()
                .steer("cuMemAlloc_v2", fault, &[When::OnDevice(ordinal)]);
            machine.check(&[])
        };
        let second = taken(1).expect_code(0);
        assert_says(&second.json()["headline"], "ready for JAX");
        assert_says(&second.finding(cause)["cause"], "GPU 1");
        taken(0).expect_code(1);
    }
}
