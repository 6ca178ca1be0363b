//! The window opens whatever state the graphics are in.

pub mod screen;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use screen::{Screen, cards_with_text, is_ink};

use crate::support::{Fault, Machine, When, succeed};
use crate::window::desktop::{Owned, Window, wait_until};

const OPENGL: [&str; 4] = ["libGL.so.1", "libGL.so", "libEGL.so.1", "libEGL.so"];
const X11_KEYBOARD: [&str; 2] = ["libxkbcommon-x11.so.0", "libxkbcommon-x11.so"];

pub fn log_in(home: &Path) -> String {
    fs::read_to_string(home.join(".local/state/gpu-ready/gpu-ready.log")).unwrap_or_default()
}

pub fn log(machine: &Machine) -> String {
    log_in(&machine.home())
}

/// How each window in the log was drawn, such as "opengl on X11", oldest first.
pub fn shown_routes(log: &str) -> Vec<&str> {
    log.lines()
        .filter_map(|line| Some(line.split_once("the window is shown: ")?.1))
        .collect()
}

fn expect_routes(machine: &Machine, routes: &[&str]) {
    wait_until(
        || (shown_routes(&log(machine)).len() >= routes.len()).then_some(()),
        || log(machine),
    );
    assert_eq!(shown_routes(&log(machine)), routes, "{}", log(machine));
}

pub fn ending(app: &mut Owned) -> ExitStatus {
    wait_until(
        || app.0.try_wait().unwrap(),
        || "the app did not end".to_owned(),
    )
}

/// The loader stops at a file that is no library, so these cannot be loaded.
fn spoil_libraries(machine: &Machine, names: &[&str]) {
    for name in names {
        fs::write(machine.driver().path.join(name), "").unwrap();
    }
}

/// Adds an OpenGL that hangs or crashes. Returns the file that it makes when it is loaded.
fn break_opengl(machine: &Machine, hangs: bool) -> PathBuf {
    let (folder, mark) = (machine.driver().path, machine.root().join("loaded"));
    let source = machine.write(machine.root().join("libgl.c"), include_str!("libgl.c"));
    let settings = [
        format!("-DHANGS={}", u8::from(hangs)),
        format!("-DMARK={mark:?}"),
    ];
    let mut compiler = Command::new("cc");
    succeed(
        compiler
            .args(["-shared", "-fPIC"])
            .args(settings)
            .arg(source)
            .arg("-o")
            .arg(folder.join(OPENGL[0])),
    );
    for name in &OPENGL[1..] {
        fs::copy(folder.join(OPENGL[0]), folder.join(name)).unwrap();
    }
    mark
}

/// Opens the window, finds its cards, and closes it as a user would.
fn visit(machine: &Machine, name: &str, app: &mut Command) {
    let screen = Screen::new();
    let mut app = screen.start(app);
    screen.wait_for_cards(name, || log(machine));
    screen.press("GPU Ready", "ctrl+q");
    assert!(ending(&mut app).success(), "{}", log(machine));
    wait_until(
        || machine.leftover_children().is_empty().then_some(()),
        || log(machine),
    );
}

#[test]
fn opengl_is_used_where_it_works() {
    let machine = Machine::new();
    visit(&machine, "opengl", &mut machine.app());
    expect_routes(&machine, &["opengl on X11"]);
}

#[test]
fn with_no_opengl_the_processor_draws_until_the_user_asks_for_opengl_again() {
    let machine = Machine::new();
    spoil_libraries(&machine, &OPENGL);
    visit(&machine, "no-opengl", &mut machine.app());
    for name in OPENGL {
        fs::remove_file(machine.driver().path.join(name)).unwrap();
    }
    visit(
        &machine,
        "opengl-again",
        machine.app().env("GPU_READY_RENDERER", "OpenGL"),
    );
    expect_routes(&machine, &["cpu on X11", "opengl on X11"]);
    let preferences = machine.home().join(".config/gpu-ready/preferences.json");
    assert!(
        fs::read_to_string(preferences)
            .unwrap()
            .contains(r#""renderer": "opengl""#)
    );
}

#[test]
fn an_opengl_that_crashes_is_not_loaded_again() {
    let machine = Machine::new();
    let mark = break_opengl(&machine, false);
    visit(&machine, "crashing-opengl", &mut machine.app());
    assert!(log(&machine).contains("SIGSEGV"), "{}", log(&machine));
    fs::remove_file(&mark).unwrap();
    visit(&machine, "remembered", &mut machine.app());
    assert!(!mark.exists());
    expect_routes(&machine, &["cpu on X11", "cpu on X11"]);
}

#[test]
fn an_opengl_that_hangs_is_given_up_on() {
    let machine = Machine::new();
    let mark = break_opengl(&machine, true);
    visit(&machine, "hanging-opengl", &mut machine.app());
    assert!(
        mark.exists() && log(&machine).contains("stopped answering"),
        "{}",
        log(&machine)
    );
    expect_routes(&machine, &["cpu on X11"]);
}

#[test]
fn a_crash_after_the_first_frame_reopens_the_window_on_the_processor() {
    let (machine, screen) = (Machine::new(), Screen::new());
    let app = screen.start(&mut machine.app());
    expect_routes(&machine, &["opengl on X11"]);
    let processes = procfs::process::all_processes().unwrap().flatten();
    let mut statuses = processes.filter_map(|process| process.stat().ok());
    let window = statuses
        .find(|status| status.ppid == app.0.id().cast_signed())
        .unwrap();
    // SAFETY: a system call, on the only child of the app that this test started.
    unsafe { libc::kill(window.pid, libc::SIGABRT) };
    expect_routes(&machine, &["opengl on X11", "cpu on X11"]);
    screen.wait_for_cards("reopened", || log(&machine));
}

#[test]
fn the_end_of_the_desktop_session_is_not_blamed_on_opengl() {
    let (machine, screen) = (Machine::new(), Screen::new());
    let mut app = screen.start(&mut machine.app());
    expect_routes(&machine, &["opengl on X11"]);
    drop(screen);
    ending(&mut app);
    assert!(
        !machine
            .home()
            .join(".config/gpu-ready/preferences.json")
            .exists(),
        "{}",
        log(&machine)
    );
}

#[test]
fn under_weston_x11_is_preferred_and_wayland_serves_when_its_keyboard_library_is_missing() {
    let (mut machine, screen, other_screen) = (Machine::new(), Screen::new(), Screen::new());
    let sockets = tempfile::tempdir().unwrap();
    let mut weston = screen.start_weston(sockets.path());
    machine.set_variable("XDG_RUNTIME_DIR", sockets.path());
    machine.set_variable("WAYLAND_DISPLAY", "wayland");
    visit(&machine, "beside-weston", &mut machine.app());

    spoil_libraries(&machine, &X11_KEYBOARD);
    let mut app = other_screen.start(&mut machine.app());
    screen.wait_for_cards("weston", || log(&machine));
    expect_routes(&machine, &["opengl on X11", "cpu on Wayland"]);
    // Weston's pointer follows only relative moves, so first line it up with X11's in the corner.
    screen.xdotool(&["mousemove", "0", "0"]);
    screen.xdotool(&["mousemove", "640", "450", "click", "1", "key", "ctrl+q"]);
    assert!(ending(&mut app).success(), "{}", log(&machine));
    assert!(weston.0.try_wait().unwrap().is_none(), "Weston crashed");
}

#[test]
fn the_processors_window_takes_clicks_and_is_read_out() {
    let machine = Machine::new();
    machine.install_jax();
    machine.library_path(machine.libraries("cuda/lib64/stubs").add_stub_driver());
    let leaks = [When::Set("GPU_READY_WINDOW_ROUTE")];
    machine
        .driver()
        .steer("cuInit", Fault::Returns(999), &leaks);
    let mut app = machine.app();
    app.env("GPU_READY_RENDERER", "cpu");
    let window = Window::open(app);
    window.click("Fix this");
    window.wait_for("Fixed");
    assert!(window.close().success());
    assert!(machine.works_in_terminal("jax"));
    expect_routes(&machine, &["cpu on X11"]);
}

#[test]
fn a_window_that_cannot_open_is_logged_and_explained_on_the_screen() {
    let (machine, screen) = (Machine::new(), Screen::new());
    spoil_libraries(&machine, &X11_KEYBOARD);
    let printed = machine.root().join("printed");
    let mut app = screen.start(machine.app().stderr(fs::File::create(&printed).unwrap()));
    let has_text =
        |picture: &image::RgbImage| picture.pixels().filter(|pixel| is_ink(pixel)).count() > 2000;
    screen.wait_for("failure", has_text, || log(&machine));
    assert_eq!(cards_with_text(&screen.picture()), 0);
    screen.press("could not show", "Escape");
    assert_eq!(ending(&mut app).code(), Some(2));
    for text in [log(&machine), fs::read_to_string(printed).unwrap()] {
        assert!(
            text.contains("libxkbcommon-x11.so") && text.contains("apt install"),
            "{text}"
        );
    }
}

#[test]
fn with_no_server_at_all_the_desktops_own_notification_tells_the_user() {
    let mut machine = Machine::new();
    machine.executable(
        "bin/notify-send",
        "#!/bin/sh\necho \"$@\" > \"$HOME/told\"\n",
    );
    machine.set_variable("PATH", machine.home().join("bin"));
    machine.set_variable("WAYLAND_DISPLAY", machine.root().join("gone"));
    machine.run(&[]).expect_code(2);
    let told = || fs::read_to_string(machine.home().join("told")).ok();
    wait_until(
        || told().filter(|text| text.contains("gpu-ready check")),
        || log(&machine),
    );
}

#[test]
fn a_second_launch_opens_no_second_window_and_a_killed_app_blocks_nothing() {
    let (mut machine, screen) = (Machine::new(), Screen::new());
    machine.set_variable("GPU_READY_RENDERER", "cpu");
    let mut first = screen.start(&mut machine.app());
    expect_routes(&machine, &["cpu on X11"]);
    assert!(ending(&mut screen.start(machine.app().stderr(Stdio::null()))).success());
    assert!(log(&machine).contains("already open"));
    expect_routes(&machine, &["cpu on X11"]);

    first.0.kill().unwrap();
    ending(&mut first);
    wait_until(
        || machine.leftover_children().is_empty().then_some(()),
        || log(&machine),
    );
    let _third = screen.start(&mut machine.app());
    expect_routes(&machine, &["cpu on X11", "cpu on X11"]);
}
