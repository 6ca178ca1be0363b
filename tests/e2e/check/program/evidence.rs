//! What `--run` says that a program did on the card, and whose fault it is if it did nothing.

use std::path::PathBuf;

use serde_json::Value;

use crate::check::assert_says;
use crate::support::{Fault, Machine, Outcome, When};

/// Launches the fake driver's kernel, and carries on whatever happens. Its exit status shows
/// whether all eleven arguments arrived. `FIND` gives a function of the driver.
const WORK: &str = r#"
#include <dlfcn.h>
int cuInit(), cuLaunchKernel();
static void *exported(const char *name) { return dlsym(dlopen("libcuda.so.1", RTLD_NOW), name); }
static void *looked_up(const char *name) {
  int (*find)() = exported("cuGetProcAddress_v2");
  void *function;
  find("cuGetProcAddress", &find, 13000, 0L, (void *)0);
  find(name, &function, 13000, 0L, (void *)0);
  return function;
}
int main(int count, char **words) {
  int (*start)() = FIND(cuInit), (*launch)() = FIND(cuLaunchKernel);
  unsigned results[2], *address = results, **parameter = &address;
  if (start(0) || count > 1 || launch("smoke", 1, 1, 1, 2, 1, 1, 0, (void *)0, &parameter, (void *)0)) return 0;
  return results[1] != 10;
}
"#;
const BY_LOOK_UP: &str = "#define FIND(name) looked_up(#name)";

fn work(machine: &Machine, find: &str, flags: &[PathBuf]) -> String {
    let program = machine.program("work", &format!("{find}\n{WORK}"), flags);
    program.display().to_string()
}

fn check(machine: &Machine, command: &str) -> Outcome {
    machine.check(&["--quick", "--run", command])
}

fn program_card(check: &Outcome) -> Value {
    let cards = check.json()["cards"].as_array().unwrap().clone();
    cards
        .into_iter()
        .find(|card| card["area"] == "program")
        .unwrap()
}

#[test]
fn results_are_seen_by_every_route_to_the_driver() {
    let machine = Machine::new();
    let driver = machine.driver().path.join("libcuda.so.1");
    // Taking a function's address would bind it as data, which the loader does not report.
    let linked = "#define FIND(name) call_##name\nint cuInit(), cuLaunchKernel();\n\
        static int call_cuInit(int flags) { return cuInit(flags); }\n\
        static int call_cuLaunchKernel(void *f, int a, int b, int c, int d, int e, int g, int h, void *s, void *p, void *x)\n\
        { return cuLaunchKernel(f, a, b, c, d, e, g, h, s, p, x); }";
    for (find, flags) in [
        (linked, vec![driver, "-Wl,-z,lazy".into()]),
        ("#define FIND(name) exported(#name)", vec![]),
        (BY_LOOK_UP, vec![]),
    ] {
        let program = work(&machine, find, &flags);
        let computes = check(&machine, &program).expect_code(0);
        assert_says(
            &program_card(&computes)["summary"],
            "It used the graphics card",
        );
        let opens = check(&machine, &format!("{program} only-open")).expect_code(0);
        assert_says(
            &program_card(&opens)["summary"],
            "It reached the graphics card",
        );
        let masked =
            check(&machine, &format!("env CUDA_VISIBLE_DEVICES=3 {program}")).expect_code(1);
        assert_eq!(masked.alarm_ids(), ["visible-devices-mask"], "{masked}");
        assert_eq!(masked.stages("program", "failed"), ["start-cuda"]);
    }
}

#[test]
fn calls_whose_results_cannot_be_seen_are_not_checked() {
    let machine = Machine::new();
    let driver = machine.driver().path.join("libcuda.so.1");
    let program = work(
        &machine,
        "#define FIND(name) name",
        &[driver, "-fPIE".into(), "-pie".into()],
    );
    let check = check(&machine, &program).expect_code(1);
    assert_eq!(check.json()["verdict"], "incomplete", "{check}");
}

#[test]
fn a_library_call_that_computes_is_use() {
    let machine = Machine::new();
    let toolkit = machine.libraries("cuda/lib64");
    machine.library_path(toolkit.add("libcublasLt.so.13").add("libcublas.so.13"));
    let code = "int cublasCreate_v2(), cublasSgemm_v2();\n\
        int main(void) { void *h; float one = 1, two = 2, sum = 3;\n\
        return cublasCreate_v2(&h) || cublasSgemm_v2(h, 0, 0, 1, 1, 1, &one, &two, 1, &two, 1, &one, &sum, 1) || sum != 7; }";
    let program = machine.program("work", code, &[toolkit.path.join("libcublas.so.13")]);
    let check = check(&machine, program.to_str().unwrap()).expect_code(0);
    assert_says(
        &program_card(&check)["summary"],
        "It used the graphics card",
    );
}

#[test]
fn a_silent_fallback_is_named_with_what_the_program_was_built_for() {
    let machine = Machine::new();
    machine.driver().set("compute_capability", 90).steer(
        "cuLaunchKernel",
        Fault::Returns(209),
        &[When::Set("ONLY_IN_THE_PROGRAM")],
    );
    // A fat binary's header, and one entry of machine code for 8.6 with nothing in it.
    let built_for_86 = "__attribute__((used, aligned(8), section(\".nv_fatbin\"))) const unsigned code[20] =\n\
        {0xBA55ED50, 0x100001, 64, 0, 0x1010002, 64, 0, 0, 0, 0, 0, 86};\n\
        int putenv(char *); __attribute__((constructor)) void mark(void) { putenv(\"ONLY_IN_THE_PROGRAM=1\"); }";
    let program = work(&machine, &format!("{built_for_86}\n{BY_LOOK_UP}"), &[]);
    let script = machine.write("start.sh", format!("{program:?}\n"));
    for command in [&program, script.to_str().unwrap()] {
        let check = check(&machine, command).expect_code(1);
        assert_eq!(check.alarm_ids(), ["no-kernels-for-gpu"], "{check}");
        assert_says(&check.alarms()[0]["cause"], "built for sm_86");
    }
}

#[test]
fn a_scripts_own_mask_is_named_by_its_line_and_gets_no_trials() {
    let machine = Machine::new();
    machine.bashrc("export CUDA_VISIBLE_DEVICES=0");
    let run = |start: &str| {
        let rest =
            "import ctypes\nopen('runs', 'a').write('x')\nctypes.CDLL('libcuda.so.1').cuInit(0)\n";
        machine.write("train.py", format!("{start}\n{rest}"));
        check(&machine, "python3 -B train.py")
    };
    let mask = |value| format!("import os\nos.environ['CUDA_VISIBLE_DEVICES'] = '{value}'");
    machine.write("settings.py", format!("\n\n{}", mask(2)));
    for (start, place) in [
        (mask(3), ("train.py", 2)),
        ("import settings".to_owned(), ("settings.py", 4)),
    ] {
        let check = run(&start).expect_code(1);
        assert_eq!(check.alarm_ids(), ["visible-devices-mask"], "{check}");
        let finding = check.alarms().remove(0);
        assert_says(
            &finding["cause"],
            &format!("{} sets CUDA_VISIBLE_DEVICES", place.0),
        );
        assert_eq!(finding["evidence"][0]["line"], place.1);
        assert_eq!(finding["fixes"][0]["kind"], "manual");
    }
    assert_eq!(
        std::fs::read_to_string(machine.home().join("runs")).unwrap(),
        "xx"
    );
    assert_eq!(run(&mask(0)).expect_code(0).alarm_ids(), [""; 0]);
}

#[test]
fn a_missing_module_is_called_that_and_an_unknown_error_is_not_dismissed() {
    let machine = Machine::new();
    let run = |code: &str| {
        machine.write(
            "train.py",
            format!("open('runs', 'a').write('x')\n{code}\n"),
        );
        check(&machine, "python3 train.py").expect_code(1)
    };
    let lacking = run("import no_such_module");
    assert_eq!(lacking.alarm_ids(), ["program-own-error"], "{lacking}");
    assert_says(&lacking.alarms()[0]["cause"], "no_such_module");
    assert_says(
        &lacking.json()["headline"],
        "not because of the graphics card",
    );
    assert_eq!(
        std::fs::read_to_string(machine.home().join("runs")).unwrap(),
        "x"
    );
    assert_eq!(
        run("raise RuntimeError('no luck')").alarm_ids(),
        ["unexplained-failure"]
    );
}
