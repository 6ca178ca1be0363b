//! Each of Ollama's states, with stand-ins for Ollama, `systemctl` and `journalctl`.

use std::fs::{self, File};
use std::process::{Child, Stdio};

use serde_json::Value;

use super::assert_has;
use crate::support::{Fault, Libraries, Machine, Outcome};

const FOUND_GPU: &str = r#"msg="inference compute" id=GPU-1 library=CUDA compute=8.6"#;
const FOUND_CPU: &str = r#"msg="inference compute" id=cpu library=cpu compute="""#;
const SYSTEMCTL: &str = r#"#!/bin/sh
case "$*" in
  --no-pager*" ollama.service") cat ~/unit 2>/dev/null && exit ;;
esac
echo LoadState=not-found
"#;
const JOURNALCTL: &str = r#"#!/bin/sh
case "$*" in *_SYSTEMD_INVOCATION_ID=4f2a) cat ~/journal ;; esac
"#;

/// Ollama is on `PATH`, with CUDA 12 and 13 builds beside it and no service.
fn installed() -> Machine {
    let machine = Machine::new();
    machine.program(
        "ollama",
        "#include <unistd.h>\nint main(void) { return sleep(600); }",
        &[],
    );
    for (name, script) in [("bin/systemctl", SYSTEMCTL), ("bin/journalctl", JOURNALCTL)] {
        machine.executable(name, script);
    }
    machine.bashrc("export PATH=~/bin:$PATH");
    for cuda in [12, 13] {
        let folder = build(&machine, cuda);
        for name in ["libcudart", "libcublas", "libcublasLt"] {
            folder.add(&format!("{name}.so.{cuda}"));
        }
        fs::copy("/bin/sh", folder.path.join("libggml-cuda.so")).unwrap();
    }
    machine
}

fn build(machine: &Machine, cuda: u32) -> Libraries {
    machine.libraries(&format!("lib/ollama/cuda_v{cuda}"))
}

fn service(machine: &Machine, state: &str, setting: &str, log: &[&str]) {
    let drop_in = machine.write(
        "override.conf",
        format!("[Service]\nEnvironment=\"{setting}\"\n"),
    );
    let (home, driver) = (machine.home(), machine.driver().path);
    let [home, driver, drop_in] = [&home, &driver, &drop_in].map(|path| path.display());
    let unit = format!(
        "ExecStart={{ path={home}/bin/ollama ; argv[]={home}/bin/ollama serve ; pid=0 }}\n\
         Environment=LD_LIBRARY_PATH={driver} \"OLLAMA_API_KEY=hunter 2\" {setting}\n\
         LoadState=loaded\nActiveState={state}\nDropInPaths={drop_in}\nInvocationID=4f2a\n"
    );
    machine.write("unit", unit);
    machine.write("journal", log.join("\n"));
}

fn load(requested: i32, on_gpu: u32) -> String {
    let device = if on_gpu == 0 { "CPU" } else { "CUDA0" };
    format!(
        "msg=\"loading model\" \"model layers\"=33 requested={requested}\n\
         msg=\"model weights\" device={device} size=\"4.1 GiB\"\n\
         msg=\"offloaded {on_gpu}/33 layers to GPU\"\n\
         msg=\"llama runner started in 2.51 seconds\""
    )
}

/// Its service has put so many of a model's 33 layers on the card.
pub fn with_layers_on_card(count: u32) -> Machine {
    let machine = installed();
    put_layers_on_card(&machine, count);
    machine
}

pub fn put_layers_on_card(machine: &Machine, count: u32) {
    service(machine, "active", "", &[FOUND_GPU, &load(-1, count)]);
}

fn card(outcome: &Outcome) -> Value {
    let cards = outcome.json()["cards"].as_array().unwrap().clone();
    cards
        .into_iter()
        .find(|card| card["area"] == "ollama")
        .unwrap_or_default()
}

#[track_caller]
fn expect(machine: &Machine, code: i32, status: &str, alarms: &[&str]) -> Outcome {
    let outcome = machine.check(&[]).expect_code(code);
    assert_eq!(card(&outcome)["status"], status, "{outcome}");
    assert_eq!(outcome.alarm_ids(), alarms, "{outcome}");
    assert!(!outcome.stdout.contains("hunter"));
    outcome
}

#[test]
fn the_card_says_where_the_last_model_ran() {
    let machine = installed();
    let ran = |requested, on_gpu| {
        service(
            &machine,
            "active",
            "",
            &[FOUND_GPU, &load(requested, on_gpu)],
        )
    };
    ran(-1, 33);
    let on_gpu = expect(&machine, 0, "working", &[]);
    assert_eq!(
        on_gpu.json()["headline"],
        "Your graphics card is ready for Ollama"
    );
    assert_eq!(on_gpu.stages("ollama", "passed"), ["libraries", "model"]);

    ran(-1, 32);
    let partly = expect(&machine, 0, "needs_attention", &["ollama-model-too-large"]);
    assert_has(
        &card(&partly)["summary"],
        "(32 of 33 layers), because it does not fit",
    );
    ran(-1, 0);
    let on_cpu = expect(&machine, 0, "needs_attention", &["ollama-model-too-large"]);
    assert_has(&card(&on_cpu)["summary"], "on the processor");

    for chosen in [0, 10] {
        ran(chosen, chosen.unsigned_abs());
        assert_has(
            &card(&expect(&machine, 0, "working", &[]))["summary"],
            "settings ask",
        );
    }
}

#[test]
fn what_is_not_known_is_neither_a_pass_nor_an_alarm() {
    assert!(card(&Machine::new().check(&[])).is_null());
    let machine = installed();
    assert!(card(&machine.check(&["--quick"])).is_null());
    assert_has(
        &card(&expect(&machine, 0, "not_checked", &[]))["summary"],
        "not running",
    );
    service(&machine, "inactive", "", &[FOUND_CPU]);
    expect(&machine, 0, "not_checked", &[]);
    service(&machine, "active", "", &[]);
    assert_has(
        &card(&expect(&machine, 0, "not_checked", &[]))["details"],
        "may not read",
    );
    service(&machine, "active", "", &[FOUND_GPU]);
    assert_has(
        &card(&expect(&machine, 0, "working", &[]))["summary"],
        "not run a model",
    );
}

#[test]
fn a_setting_of_the_service_is_named_with_its_line_and_nothing_is_changed() {
    let machine = installed();
    for setting in ["CUDA_VISIBLE_DEVICES=-1", "OLLAMA_LLM_LIBRARY=cpu"] {
        service(&machine, "active", setting, &[FOUND_CPU, &load(-1, 0)]);
        let outcome = expect(&machine, 1, "not_working", &["ollama-setting-hides-gpu"]);
        assert_eq!(
            outcome.json()["headline"],
            "Ollama can't use your graphics card yet"
        );
        let finding = &outcome.alarms()[0];
        assert_has(&finding["cause"], setting);
        assert_has(&finding["fixes"][0]["preview"], "sudo nano +2 ");
        assert_has(
            &finding["fixes"][0]["preview"],
            "sudo systemctl restart ollama.service",
        );
    }
    let before = machine.fingerprint();
    machine.run(&["fix", "--yes"]).expect_code(1);
    assert_eq!(machine.changed_since(&before), [""; 0]);

    service(
        &machine,
        "active",
        "CUDA_VISIBLE_DEVICES=0",
        &[FOUND_GPU, &load(-1, 33)],
    );
    machine.bashrc("export OLLAMA_LLM_LIBRARY=cpu");
    expect(&machine, 0, "working", &[]);
}

#[test]
fn a_service_that_found_no_gpu_is_restarted_unless_the_driver_is_the_cause() {
    let machine = installed();
    service(&machine, "active", "", &[FOUND_CPU]);
    expect(&machine, 1, "not_working", &["ollama-finds-no-gpu"]);
    machine
        .driver()
        .steer("cuMemAlloc_v2", Fault::Returns(700), &[]);
    expect(&machine, 1, "not_checked", &["unexplained-failure"]);
}

#[test]
fn a_card_that_ollama_turns_down_needs_a_newer_driver_unless_another_card_serves() {
    let machine = installed();
    let refusal = r#"msg="NVIDIA driver too old" driver=535 required_driver="550 or newer""#;
    service(&machine, "active", "", &[refusal, FOUND_CPU]);
    let outcome = expect(&machine, 1, "not_working", &["ollama-driver-too-old"]);
    assert!(outcome.stdout.contains("driver 550 or newer"));
    service(&machine, "active", "", &[refusal, FOUND_GPU]);
    expect(&machine, 0, "working", &[]);
}

#[test]
fn libraries_are_blamed_only_when_no_build_works() {
    let machine = installed();
    service(&machine, "active", "", &[]);
    build(&machine, 13).steer("cublasSgemm_v2", Fault::WrongValue, &[]);
    assert_eq!(
        expect(&machine, 0, "not_checked", &[]).stages("ollama", "passed"),
        ["libraries"]
    );

    build(&machine, 12).steer("cudaGetDeviceCount", Fault::Returns(35), &[]);
    let old_driver = expect(&machine, 1, "not_working", &["ollama-libraries-broken"]);
    assert_has(
        &old_driver.alarms()[0]["fixes"][0]["summary"],
        "Update the NVIDIA driver",
    );

    build(&machine, 12).remove("libggml-cuda.so");
    let cut_short = expect(&machine, 1, "not_working", &["ollama-libraries-broken"]);
    assert_has(
        &cut_short.alarms()[0]["evidence"],
        "cuda_v12/libggml-cuda.so",
    );
    service(&machine, "inactive", "", &[]);
    expect(&machine, 0, "needs_attention", &["ollama-libraries-broken"]);
    assert_eq!(
        machine.check(&["--app", "ollama"]).json()["verdict"],
        "problem"
    );
    service(&machine, "active", "", &[FOUND_GPU, &load(-1, 33)]);
    expect(&machine, 0, "working", &[]);

    for cuda in [12, 13] {
        fs::remove_dir_all(build(&machine, cuda).path).unwrap();
    }
    service(&machine, "active", "", &[FOUND_CPU]);
    let cpu_build = expect(&machine, 1, "not_working", &["ollama-libraries-broken"]);
    assert_has(&cpu_build.alarms()[0]["cause"], "has no CUDA libraries");
}

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

#[test]
fn a_server_that_was_started_by_hand_is_read_from_its_process() {
    let machine = installed();
    let serve = |mask: &str, output: Stdio| {
        let mut command = machine.launch(machine.home().join("bin/ollama"));
        Server(
            command
                .arg("serve")
                .env("CUDA_VISIBLE_DEVICES", mask)
                .stderr(output)
                .spawn()
                .unwrap(),
        )
    };
    let log = machine.write("ollama.log", [FOUND_GPU, &load(-1, 33)].join("\n"));
    let server = serve("0", File::options().append(true).open(log).unwrap().into());
    expect(&machine, 0, "working", &[]);
    drop(server);

    let _server = serve("-1", Stdio::piped());
    let outcome = expect(&machine, 1, "not_working", &["ollama-setting-hides-gpu"]);
    assert_eq!(outcome.alarms()[0]["fixes"][0]["preview"], "ollama serve");
}

#[test]
fn a_saved_report_keeps_the_verdict_about_ollama() {
    let machine = installed();
    service(&machine, "active", "CUDA_VISIBLE_DEVICES=-1", &[FOUND_CPU]);
    machine
        .run(&["report", "--env", "terminal", "--output", "report.json"])
        .expect_code(0);
    let saved = fs::read_to_string(machine.home().join("report.json")).unwrap();
    assert!(!saved.contains("hunter") && !saved.contains(machine.home().to_str().unwrap()));
    let opened = machine.run(&["open", "report.json"]).expect_code(0);
    assert!(
        opened.stdout.contains("[ollama-setting-hides-gpu]"),
        "{opened}"
    );
}
