//! Opening an app, with a small server on this computer's own address in its place.

use std::thread::sleep;
use std::time::Duration;

use super::{assert_has, listed, machine_with, read};
use crate::packages::give_uv;
use crate::packages::index::file;
use crate::packages::setup::newcomer;
use crate::support::Machine;

pub const SERVER: &str = "import socket, sys, time
print('Device:', 'cpu' if '--cpu' in sys.argv else 'cuda:0')
server = socket.create_server(('127.0.0.1', 0))
print(f'Go to http://127.0.0.1:{server.getsockname()[1]}/lab?token=abc')
time.sleep(60)
";

fn add_browser(machine: &mut Machine) {
    let script = "#!/bin/sh\necho \"$1\" >> \"$HOME/.visited\"\n";
    let browser = machine.executable("../tools/xdg-open", script);
    machine.set_variable(
        "PATH",
        format!("{}:/usr/bin:/bin", browser.parent().unwrap().display()),
    );
}

fn close(machine: &Machine, id: &str) {
    machine.run(&["apps", "--close", id]).expect_code(0);
    while listed(machine).iter().any(|app| app["is_running"] == true) {
        sleep(Duration::from_millis(50));
    }
}

#[test]
fn an_app_is_opened_by_the_users_own_script_once_and_its_place_is_told() {
    let mut machine = machine_with("comfyui");
    add_browser(&mut machine);
    machine.write("ComfyUI/main.py", SERVER);
    machine.write("ComfyUI/run.sh", "python main.py --cpu\n");
    let open = || machine.run(&["apps", "--open", "comfyui"]);
    let first = open().expect_code(1);
    assert_has(&first, "ComfyUI is running on the processor");
    let page = first
        .stdout
        .split_whitespace()
        .find(|it| it.starts_with("http"))
        .unwrap();
    assert_has(&open(), page);
    assert_has(&read(&machine, ".visited"), page);

    // The copy that is running keeps its option.
    let fixed = machine
        .run(&["fix", "--yes", "--app", "comfyui"])
        .expect_code(1);
    assert_has(&fixed, "that is running now was started with --cpu");
    close(&machine, "comfyui");
    assert_has(
        &open().expect_code(0),
        "ComfyUI is running on the graphics card",
    );
    close(&machine, "comfyui");
}

#[test]
fn a_program_on_the_path_opens_only_by_the_users_script_and_a_service_is_reloaded_first() {
    let mut machine = Machine::new();
    add_browser(&mut machine);
    machine.executable("../tools/llama-server", "#!/bin/sh\necho \"got $*\"\n");
    let open = || machine.run(&["apps", "--open", "llama.cpp"]).expect_code(2);
    machine.write(".profile", format!("PATH={:?}", machine.variables["PATH"]));
    machine.write("other.sh", "/opt/other/llama-server -ngl 0\n");
    assert_has(&open(), "does not know how to open");
    machine.write("chat.sh", "llama-server -m chat.gguf\n");
    assert_has(&open(), "got -m chat.gguf");

    machine.executable("../tools/systemctl", "#!/bin/sh\necho \"$*\"\n");
    machine.write(
        ".config/systemd/user/a $b.service",
        "ExecStart=llama-server\n",
    );
    assert_has(
        &open(),
        "--user daemon-reload\n--user start -- a $b.service",
    );
}

#[test]
fn an_app_that_stops_at_once_is_an_error_with_its_own_words() {
    let machine = machine_with("comfyui");
    machine.write("ComfyUI/main.py", "import missing_part");
    assert_has(
        &machine.run(&["apps", "--open", "comfyui"]).expect_code(2),
        "No module named 'missing_part'",
    );
    machine.run(&["apps", "--close", "comfyui"]).expect_code(2);
}

#[test]
fn a_set_up_ends_with_notebooks_to_open_and_can_be_removed_again() {
    let (mut machine, index) = newcomer();
    index.add("jupyterlab", "4.0", &[], file("jupyterlab.py", SERVER));
    give_uv(&machine);
    add_browser(&mut machine);
    let before = machine.fingerprint();
    let made = machine
        .run(&["setup", "torch", "--notebooks", "--yes"])
        .expect_code(0);
    assert_has(&made, "gpu-ready apps --open jupyter");
    assert_has(
        &machine.run(&["apps", "--open", "jupyter"]).expect_code(0),
        "/lab?token=abc",
    );
    close(&machine, "jupyter");
    assert_eq!(
        machine.check(&[]).json()["headline"],
        "Your graphics card is ready for Jupyter and PyTorch"
    );

    machine.write(".venvs/pytorch-gpu/thesis.ipynb", "{}");
    let remove = || machine.run(&["setup", "--remove", "s1", "--yes"]);
    let settings = machine.home().join(".venvs/pytorch-gpu/pyvenv.cfg");
    let settings = std::fs::File::open(settings).unwrap();
    let made_at = settings.metadata().unwrap().modified().unwrap();
    // As if the user had made one of their own in its place.
    settings
        .set_modified(made_at + Duration::from_secs(3600))
        .unwrap();
    remove().expect_code(2);
    settings.set_modified(made_at).unwrap();
    remove().expect_code(0);
    assert_eq!(
        machine.changed_since(&before),
        [".venvs/pytorch-gpu/thesis.ipynb", ".visited"]
    );
    machine.check(&[]).expect_code(0);
}
