//! WSL 2's layout, with shell scripts that stand in for the Windows programs.

use std::fs;

use super::system::System;

pub const LIBRARIES: &str = "/usr/lib/wsl/lib";
pub const STORE: &str = "/usr/lib/wsl/drivers/nvmdi.inf_amd64_0123456789abcdef";
pub const PROFILE: &str = "/mnt/c/Users/Zoë M";
pub const CMD: &str = "/mnt/c/Windows/System32/cmd.exe";
pub const POWERSHELL: &str = "/mnt/c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe";
pub const NVIDIA_SMI: &str = "/mnt/c/Windows/System32/nvidia-smi.exe";
pub const WHOAMI: &str = "/mnt/c/Windows/System32/whoami.exe";

pub fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

impl System {
    /// As WSL comes, with a working card and Windows driver 596.71.
    pub fn wsl() -> Self {
        let mut system = Self::new();
        system
            .machine
            .set_variable("WSL_DISTRO_NAME", "Ubuntu-24.04");
        system.write("/run/WSL/1_interop", "");
        system.write("/dev/dxg", "");
        system.script("/usr/bin/wslinfo", "echo 2.6.1.0");

        let driver = system.libraries(LIBRARIES);
        driver
            .add("libcuda.so.1")
            .add("libnvidia-ml.so.1")
            .set("driver_version", "596.71");
        for alias in ["libcuda.so", "libcuda.so.1.1"] {
            fs::hard_link(driver.path.join("libcuda.so.1"), driver.path.join(alias)).unwrap();
        }
        for name in ["libdxcore.so", "libnvidia-gpucomp.so.595.83.02"] {
            system.write(&format!("{LIBRARIES}/{name}"), "");
        }
        system.write(&format!("{STORE}/libcuda.so.1.1"), "");
        let information = "\u{feff}[Version]\r\nDriverVer = 04/20/2026, 32.0.15.9671\r\n";
        system.write(&format!("{STORE}/nvmdi.inf"), utf16(information));
        system.write(
            "/etc/ld.so.conf.d/ld.wsl.conf",
            format!("# Made by WSL\n{LIBRARIES}"),
        );
        system.update_loader_cache();

        system.write(&format!("{PROFILE}/AppData/Local/desktop.ini"), "");
        system.answers(CMD, utf16("C:\\Users\\Zoë M\r\n"));
        system.answers(
            POWERSHELL,
            "PCI\\VEN_10DE&DEV_24B0\\4&1|NVIDIA RTX A4000\r\n",
        );
        system.answers(NVIDIA_SMI, "NVIDIA RTX A4000, WDDM\r\n");
        system.answers(
            WHOAMI,
            "Mandatory Label\\Medium Mandatory Level Label S-1-16-8192\r\n",
        );
        system
    }

    pub fn answers(&self, program: &str, output: impl AsRef<[u8]>) {
        self.write(&format!("{program}.out"), output);
        self.script(program, "exec cat \"$0.out\"");
    }

    /// Leaves only Direct3D in WSL's library folder.
    pub fn remove_windows_driver(&self) {
        for folder in [LIBRARIES, STORE] {
            fs::remove_dir_all(self.path(folder)).unwrap();
        }
        self.write(&format!("{LIBRARIES}/libdxcore.so"), "");
        self.update_loader_cache();
    }
}
