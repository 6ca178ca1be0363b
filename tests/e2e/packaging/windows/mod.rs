//! The launcher's and the shortcut's scripts under real PowerShell.

mod computer;

use std::fs;

use computer::{Computer, WSL, WSLG};
use serde_json::Value;

use super::{copy_program, printed};
use crate::startup::log;
use crate::startup::screen::Screen;

const HEADING: &str = "  NAME    STATE    VERSION\n";
const ONE: &str = "  NAME  STATE  VERSION\n* docker-desktop  Running  2\n  Ubuntu  Stopped  2\n";
const STOPPED: i32 = 10;

#[test]
#[ignore = "needs PowerShell"]
fn shortcuts_are_added_start_the_app_and_are_removed() {
    let mut computer = Computer::new(ONE);
    computer.linux.set_variable("WSL_DISTRO_NAME", "Ubuntu");
    let program = computer.linux.home().join("l’été $HOME/gpu-ready");
    copy_program(env!("CARGO_BIN_EXE_gpu-ready"), &program);
    let shortcut = |words: &[&str]| {
        computer.run(&[&[program.to_str().unwrap(), "install-shortcut"], words].concat())
    };
    for _ in 0..2 {
        let told = shortcut(&[]).expect_code(0).stdout;
        assert!(
            told.contains("Windows Start menu") && told.contains("Windows Desktop"),
            "{told}"
        );
    }
    let links = computer
        .shortcuts("Ubuntu")
        .map(|file| serde_json::from_slice::<Value>(&fs::read(file).unwrap()).unwrap());
    let icon = computer.file(links[0]["Icon"].as_str().unwrap());
    assert!(image::load_from_memory(&fs::read(&icon).unwrap()[22..]).is_ok());
    for link in &links {
        assert_eq!(
            computer.file(link["Path"].as_str().unwrap()),
            computer.file(WSLG)
        );
        let (options, command) = link["Arguments"]
            .as_str()
            .unwrap()
            .split_once(" -- ")
            .unwrap();
        assert_eq!(options, "-d Ubuntu -u user --cd ~");
        let version = printed(
            computer
                .linux
                .launch("bash")
                .args(["-lc", &format!("{command} --version")]),
        );
        assert!(version.starts_with("gpu-ready "));
    }

    let [start_menu, desktop] = computer.shortcuts("Ubuntu");
    fs::write(&desktop, r#"{"Path": "notepad.exe"}"#).unwrap();
    assert!(
        shortcut(&[])
            .expect_code(2)
            .stderr
            .contains("another shortcut of the same name")
    );
    shortcut(&["--remove"]).expect_code(0);
    assert!(desktop.exists() && !start_menu.exists() && !icon.parent().unwrap().exists());

    fs::remove_file(computer.file(WSLG)).unwrap();
    assert!(shortcut(&[]).expect_code(2).stderr.contains("wsl --update"));
    assert!(!start_menu.exists());
}

#[test]
#[ignore = "builds the packages, and needs PowerShell"]
fn a_double_click_installs_adds_shortcuts_and_opens_the_window_with_no_question() {
    let (mut computer, screen) = (Computer::new(ONE), Screen::new());
    computer.linux.set_variable("WSLG_DISPLAY", &screen.display);
    computer.double_click().expect_code(0);
    screen.wait_for_cards("windows", || log(&computer.linux));
    assert!(
        computer
            .shortcuts("Ubuntu")
            .iter()
            .all(|file| file.exists())
    );
    let check = computer
        .linux
        .terminal("~/.local/bin/gpu-ready check --quick --json");
    assert_eq!(check.json()["verdict"], "ready");

    // An upgrade while the window is open, by a WSL that answers in UTF-8.
    let own = computer
        .linux
        .write(".local/opt/gpu-ready/notes.txt", "mine");
    computer.linux.set_variable("WSL_ENCODING", "UTF-8");
    computer.double_click().expect_code(0);
    assert_eq!(computer.noted("boxes"), "");
    assert!(own.exists());
    assert_eq!(
        fs::read_dir(computer.linux.home().join(".local/opt"))
            .unwrap()
            .count(),
        1
    );
    screen.press("GPU Ready", "ctrl+q");
}

#[test]
#[ignore = "builds the packages, and needs PowerShell"]
fn with_several_distributions_it_asks_about_the_default_first() {
    let french = "  NOM  ÉTAT  VERSION\n  Debian  En cours d’exécution  2\n  Old  Arrêté  1\n\
                  * Ubuntu-24.04  Arrêté  2\n  docker-desktop-data  Arrêté  2\n";
    let mut computer = Computer::new(french);
    computer.double_click().expect_code(0);
    assert!(
        computer
            .noted("boxes")
            .contains("Linux: Ubuntu-24.04, Debian.\n\nDo you work in Ubuntu-24.04?")
    );
    assert!(
        !computer.linux.home().join(".local/opt").exists(),
        "it was cancelled"
    );

    computer.linux.set_variable("ANSWERS", "2 7 6");
    computer.double_click().expect_code(0);
    assert!(computer.shortcuts("Debian")[0].exists());
    let started = || (computer.noted("started") == "Debian\n").then_some(());
    crate::window::desktop::wait_until(started, || computer.noted("boxes"));
}

#[test]
#[ignore = "builds the packages, and needs PowerShell"]
fn each_dead_end_has_a_plain_next_step() {
    let without = |program| {
        let computer = Computer::new(ONE);
        fs::remove_file(computer.file(program)).unwrap();
        computer
    };
    let mut windows_turned_off = Computer::new(ONE);
    windows_turned_off.linux.set_variable("WSLG_DISPLAY", "");
    let occupied = Computer::new(ONE);
    occupied.linux.write(".local/opt/gpu-ready/lib/mine", "");
    for (computer, step) in [
        (without(WSL), "wsl --install -d Ubuntu"),
        (
            Computer::new("No distributions.\nError code: Wsl/WSL_E_DEFAULT_DISTRO_NOT_FOUND\n"),
            "wsl --install",
        ),
        (
            Computer::new(&format!("{HEADING}* docker-desktop  Running  2\n")),
            "wsl --install",
        ),
        (
            Computer::new("Error code: Wsl/Service/E_UNEXPECTED\n"),
            "E_UNEXPECTED\n\nRestart",
        ),
        (
            Computer::new(&format!("{HEADING}* Ubuntu  Stopped  1\n")),
            "wsl --set-version Ubuntu 2",
        ),
        (without(WSLG), "wsl --update"),
        (windows_turned_off, "guiApplications=false"),
        (occupied, "left alone"),
    ] {
        let outcome = computer.double_click().expect_code(STOPPED);
        assert!(computer.noted("boxes").contains(step), "{step}: {outcome}");
        assert!(
            !computer
                .linux
                .home()
                .join(".local/opt/gpu-ready/bin")
                .exists()
        );
        assert_eq!(computer.noted("started"), "");
    }
}
