//! Edits of `.wslconfig`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use gpu_ready_windows::Action::{Restore, SetAside};
use gpu_ready_windows::Key::{GpuSupport, Kernel};

use crate::computer::{Windows, assert_fails};

const OFF: &str = "[wsl2]\ngpuSupport=false\n";

/// `>` stands where the mark is expected.
fn with_and_without_marks(text: &str) -> [String; 2] {
    ["# Set aside by GPU Ready: ", ""].map(|mark| text.replace('>', mark))
}

fn holding(config: impl AsRef<[u8]>) -> Windows {
    let windows = Windows::with(&[]);
    fs::write(windows.config(), config).unwrap();
    windows
}

#[test]
fn only_the_keys_lines_change_and_every_byte_comes_back_in_any_encoding() {
    let encodings: [fn(&str) -> Vec<u8>; 6] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.chars().map(|letter| letter as u8).collect(),
        |text| {
            Vec::from_iter(
                format!("\u{feff}{text}")
                    .encode_utf16()
                    .flat_map(u16::to_le_bytes),
            )
        },
        |text| {
            Vec::from_iter(
                format!("\u{feff}{text}")
                    .encode_utf16()
                    .flat_map(u16::to_be_bytes),
            )
        },
    ];
    for (key, text) in [
        (GpuSupport, "[wsl2]\n>gpuSupport=false"),
        (
            GpuSupport,
            "# Zoë\n\n[WSL2] # it\n>  GPUSUPPORT = false # off\n\n>gpuSupport=0\n",
        ),
        (
            GpuSupport,
            "gpuSupport=0\n[wsl2]\n#gpuSupport=0\n>gpuSupport=0\n[x]\ngpuSupport=0\n",
        ),
        (
            Kernel,
            "[wsl2]\n>kernel=C:\\\\a\\\\\nkernelCommandLine=x\n>kernelModules=m\n",
        ),
        (
            Kernel,
            "[wsl2]\n>kernel=C:\\\\a\\\n>b\nkernelCommandLine=a \\\nkernel=b\n",
        ),
    ] {
        for encode in encodings {
            let [edited, original] = with_and_without_marks(text).map(|text| encode(&text));
            let windows = holding(&original);
            for (action, wanted) in [(SetAside(key), &edited), (Restore(key), &original)] {
                for _ in 0..2 {
                    assert_eq!(windows.act(action, &[]), Ok(()));
                    assert_eq!(&fs::read(windows.config()).unwrap(), wanted, "{text}");
                }
            }
        }
    }
}

#[test]
fn restoring_keeps_the_users_later_edits() {
    let [edited, original] = with_and_without_marks("[wsl2]\nmemory=8GB\n>gpuSupport=false\n");
    let windows = holding(&edited);
    assert_eq!(windows.act(Restore(GpuSupport), &[]), Ok(()));
    assert_eq!(fs::read_to_string(windows.config()).unwrap(), original);

    let set_anew = format!("{edited}gpuSupport=true\n");
    let windows = holding(&set_anew);
    assert_fails(windows.act(Restore(GpuSupport), &[]), "left alone");
    assert_eq!(fs::read_to_string(windows.config()).unwrap(), set_anew);
}

#[test]
fn a_link_stays_a_link() {
    let windows = holding(OFF);
    let target = windows.config().with_file_name("dotfile");
    fs::rename(windows.config(), &target).unwrap();
    symlink(&target, windows.config()).unwrap();
    assert_eq!(windows.act(SetAside(GpuSupport), &[]), Ok(()));
    assert!(windows.config().is_symlink());
    assert_ne!(fs::read_to_string(target).unwrap(), OFF);
}

#[test]
fn a_file_that_cannot_take_the_edit_is_left_alone() {
    let locked = holding(OFF);
    fs::set_permissions(locked.config(), fs::Permissions::from_mode(0o444)).unwrap();
    for (windows, reason) in [
        (locked, "read-only"),
        (holding(OFF.repeat(50_000)), "larger than 1 MB"),
        (holding("[wsl2]\nmemory=8GB\n"), "no longer sets gpuSupport"),
        (Windows::with(&[]), "no longer sets gpuSupport"),
    ] {
        let before = fs::read(windows.config()).ok();
        assert_fails(windows.act(SetAside(GpuSupport), &[]), reason);
        assert_eq!(fs::read(windows.config()).ok(), before);
    }
}
