//! `--run`: the user's own program.

use std::process::Command;

use super::{assert_says, cures, with_jax};
use crate::support::{Fault, Machine, When, succeed};

mod evidence;

/// A program that opens the driver by a name, starts it, and then does `rest`.
fn using_driver(machine: &Machine, name: &str, rest: &str) -> String {
    let code = format!(
        "#include <dlfcn.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n\
         int main(void) {{ void *driver = dlopen(\"{name}\", RTLD_NOW);\n\
         if (!driver || ((int (*)(int))dlsym(driver, \"cuInit\"))(0)) return puts(\"No accelerator\"), 1;\n{rest} }}"
    );
    machine.program("work", &code, &[]).display().to_string()
}

#[test]
fn a_missing_libcuda_so_is_a_note_until_a_program_needs_it() {
    let machine = Machine::new();
    machine.driver().remove("libcuda.so");
    let note = machine
        .check(&[])
        .expect_code(0)
        .finding("libcuda-so-name-missing");
    assert_eq!(
        (&note["severity"], &note["fixes"][0]["proven"]),
        (&"note".into(), &true.into())
    );

    let program = using_driver(&machine, "libcuda.so", "return 0;");
    cures(
        &machine,
        &["--run", &program],
        &["libcuda-so-name-missing"],
        || machine.terminal(&program).code == 0,
    );
}

#[test]
fn libraries_that_only_a_wheel_has_are_linked_and_nothing_else_from_there() {
    let machine = with_jax();
    let needed = [
        machine
            .wheel_libraries("nvidia/cudnn/lib")
            .path
            .join("libcudnn.so.9"),
        machine
            .wheel_libraries("nvidia/cu13/lib")
            .path
            .join("libcudart.so.13"),
    ];
    let code = "int cudnnCreate(void **); int cudaGetDeviceCount(int *);\nint main(void) { void *h; int n; return cudaGetDeviceCount(&n) || cudnnCreate(&h); }";
    let program = machine
        .program("transcribe", code, &needed)
        .display()
        .to_string();
    let check = cures(
        &machine,
        &["--run", &program],
        &["wheel-libs-not-on-loader-path"],
        || machine.terminal(&program).code == 0,
    );
    assert_says(
        &check.alarms()[0]["cause"],
        "libcudart.so.13 and libcudnn.so.9",
    );
    assert!(
        !check.alarms()[0]["fixes"][0]["preview"]
            .to_string()
            .contains("cublas")
    );
}

#[test]
fn exit_0_is_no_pass_without_cuda_or_with_a_gpu_error() {
    let machine = Machine::new();
    let idle = machine.check(&["--run", "true"]).expect_code(1);
    assert_says(
        &idle.alarms()[0]["title"],
        "without using the graphics card",
    );

    let only_loads = machine.program(
        "loads",
        "#include <dlfcn.h>\nint main(void) { return !dlopen(\"libcuda.so.1\", RTLD_NOW); }",
        &[],
    );
    assert_eq!(
        machine
            .check(&["--run", only_loads.to_str().unwrap()])
            .expect_code(1)
            .stages("program", "failed"),
        ["start-cuda"]
    );

    let program = using_driver(
        &machine,
        "libcuda.so.1",
        "puts(\"CUDA error: no kernel image is available for execution on the device\");",
    );
    assert_eq!(
        machine
            .check(&["--run", &program])
            .expect_code(1)
            .stages("program", "failed"),
        ["run"]
    );

    let program = using_driver(&machine, "libcuda.so.1", "puts(\"done\");");
    let working = machine.check(&["--run", &program]).expect_code(0);
    assert!(
        working
            .stderr
            .starts_with("Your program will be run now, and repeated")
    );
}

#[test]
fn a_server_is_started_but_not_proven_and_is_stopped() {
    let machine = Machine::new();
    let program = using_driver(&machine, "libcuda.so.1", "fork(); pause();");
    let check = machine
        .check(&["--quick", "--timeout", "5", "--run", &program])
        .expect_code(1);
    assert_eq!(check.json()["verdict"], "incomplete");
    assert!(check.stdout.contains("started, not proven"));
    assert_eq!(machine.leftover_children(), [""; 0]);
}

#[test]
fn runs_go_one_at_a_time_to_a_limit_with_only_gpu_variables_varied() {
    let machine = Machine::new();
    (0..100).for_each(|number| machine.bashrc(&format!("export NCCL_SETTING_{number}=1")));
    machine.bashrc("export OUTPUT_FOLDER=results");
    let log = machine.root().join("log");
    let script = format!(
        "echo \"start $OUTPUT_FOLDER\" >>{log:?}\nsleep 0.05\necho end >>{log:?}\necho \"$(env | grep -c NCCL_ | tr 0-9 g-p)\"\nexit 3\n"
    );
    let script = machine.write("job.sh", script);
    machine
        .check(&["--run", script.to_str().unwrap()])
        .expect_code(1);
    let log = std::fs::read_to_string(log).unwrap();
    let runs = log.lines().count() / 2;
    assert!((10..=24).contains(&runs), "{runs} runs");
    assert_eq!(log, "start results\nend\n".repeat(runs));
}

#[test]
fn the_search_finds_a_variable_that_only_the_program_minds() {
    let machine = Machine::new();
    machine.bashrc("export GGML_CUDA_MODE=odd CUDA_MODULE_LOADING=LAZY NCCL_DEBUG=INFO");
    let program = using_driver(
        &machine,
        "libcuda.so.1",
        "return getenv(\"GGML_CUDA_MODE\") != 0;",
    );
    let check = cures(
        &machine,
        &["--run", &program],
        &["setting-breaks-gpu"],
        || machine.terminal(&program).code == 0,
    );
    assert_says(&check.alarms()[0]["cause"], "GGML_CUDA_MODE");
}

#[test]
fn a_python_program_has_its_own_interpreter_tested_and_may_need_preallocation_off() {
    let machine = with_jax();
    machine
        .bashrc("deactivate; export XLA_PYTHON_CLIENT_PREALLOCATE=true PYTHONDONTWRITEBYTECODE=1");
    let starved = [When::Contains("XLA_PYTHON_CLIENT_PREALLOCATE", "true")];
    machine
        .driver()
        .steer("jax.allocate", Fault::Returns(2), &starved);
    machine.write("train.py", "import jax.numpy as jnp\njnp.asarray([1.0])\n");
    let command = format!("{} train.py", machine.python().display());
    let check = cures(
        &machine,
        &["--run", &command],
        &["preallocation-starves-libs"],
        || machine.terminal(&command).code == 0,
    );
    assert!(check.stages("jax", "passed").contains(&"solver".to_owned()));
}

#[test]
fn watching_a_program_writes_nothing_into_its_files() {
    let machine = Machine::new();
    let program = using_driver(&machine, "libcuda.so.1", "return 0;");
    let reopens = machine.program(
        "reopens",
        "#include <dlfcn.h>\n#include <fcntl.h>\n#include <unistd.h>\n\
         int main(int count, char **words) { for (int i = 3; i < 1024; i++) close(i);\n\
         for (int i = 3; i < 300; i++) open(words[1], O_RDWR);\n\
         return !dlopen(\"libcuda.so.1\", RTLD_NOW); }",
        &[],
    );
    let [data, said] = ["data", "said"].map(|name| machine.write(name, "mine\n"));
    let script = format!("exec 3<>{data:?} >>{said:?} 2>&1\n{reopens:?} {data:?}\n{program:?}\n");
    let script = machine.write("job.sh", script);
    machine
        .check(&["--run", script.to_str().unwrap()])
        .expect_code(0);
    assert_eq!(
        [data, said].map(|file| std::fs::read_to_string(file).unwrap()),
        ["mine\n"; 2]
    );
}

#[test]
fn work_that_a_wrapper_hides_raises_no_alarm() {
    let machine = Machine::new();
    let program = using_driver(&machine, "libcuda.so.1", "return 0;");
    let hidden = format!(
        "env -i LD_LIBRARY_PATH={:?} {program:?}",
        machine.driver().path
    );
    let script = machine.write("job.sh", &hidden);
    for command in [&hidden, script.to_str().unwrap()] {
        let check = machine.check(&["--run", command]).expect_code(1);
        assert_eq!(check.json()["verdict"], "incomplete", "{check}");
        assert!(check.stdout.contains("could not be watched"), "{check}");
    }
}

#[test]
fn a_library_with_much_thread_storage_is_not_blamed_for_the_watcher() {
    let machine = Machine::new();
    let needing = |bytes: u32| {
        let code = format!(
            "__thread char room[{bytes}] __attribute__((tls_model(\"initial-exec\")));\n\
             char *use(void) {{ return room; }}"
        );
        let library = machine.root().join("libroom.so");
        let mut compiler = Command::new("cc");
        compiler
            .args(["-shared", "-fPIC", "-o"])
            .arg(&library)
            .arg(machine.write("room.c", code));
        succeed(&mut compiler);
        let code =
            "char *use(void); int cuInit(int); int main(void) { return *use() || cuInit(0); }";
        let program = machine.program(
            "work",
            code,
            &[library, machine.driver().path.join("libcuda.so.1")],
        );
        machine.check(&["--run", program.to_str().unwrap()])
    };
    needing(8 << 10).expect_code(0);
    assert_eq!(needing(1 << 20).alarm_ids(), [""; 0]);
}
