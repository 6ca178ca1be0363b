//! The shortcuts' script under real PowerShell.

use std::fs;

use serde_json::Value;

use super::computer::{Computer, WSLG};
use crate::packaging::{copy_program, printed};
use crate::support::Outcome;

#[test]
#[ignore = "needs PowerShell"]
fn shortcuts_are_added_start_the_app_and_are_removed() {
    let mut computer = Computer::new();
    computer.linux.set_variable("WSL_DISTRO_NAME", "Ubuntu");
    let program = computer.linux.home().join("l’été $HOME/gpu-ready");
    copy_program(env!("CARGO_BIN_EXE_gpu-ready"), &program);
    let shortcut = |words: &[&str]| {
        let words = [&[program.to_str().unwrap(), "install-shortcut"], words].concat();
        Outcome::from(computer.command(&words).output().unwrap())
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
    fs::write(icon.with_file_name("gpu-ready-windows.exe"), "").unwrap();
    shortcut(&["--remove"]).expect_code(0);
    assert!(desktop.exists() && !start_menu.exists() && !icon.parent().unwrap().exists());

    fs::remove_file(computer.file(WSLG)).unwrap();
    assert!(shortcut(&[]).expect_code(2).stderr.contains("wsl --update"));
    assert!(!start_menu.exists());
}
