//! Lists the PCI devices as Device Manager does. Unlike DXGI, that includes a card with no driver.

use std::ptr;

use gpu_ready_windows::Device;
use windows_registry::LOCAL_MACHINE;
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::*;
use windows_sys::w;

const DRIVERS_KEY: &str = r"SYSTEM\CurrentControlSet\Control\Class";

pub fn present() -> Vec<Device> {
    let flags = DIGCF_PRESENT | DIGCF_ALLCLASSES;
    // SAFETY: the name is a terminated literal. The calls below refuse the handle of a failure.
    let list = unsafe { SetupDiGetClassDevsW(ptr::null(), w!("PCI"), ptr::null_mut(), flags) };
    let devices = (0..).map_while(|index| device(list, index)).collect();
    // SAFETY: the list is not used again.
    unsafe { SetupDiDestroyDeviceInfoList(list) };
    devices
}

fn device(list: HDEVINFO, index: u32) -> Option<Device> {
    let mut entry = SP_DEVINFO_DATA {
        cbSize: size_of::<SP_DEVINFO_DATA>() as u32,
        ..Default::default()
    };
    let (mut status, mut problem) = (0, 0);
    // SAFETY: each pointer is to a live local, and the entry states its size.
    unsafe {
        if SetupDiEnumDeviceInfo(list, index, &mut entry) == 0 {
            return None;
        }
        CM_Get_DevNode_Status(&mut status, &mut problem, entry.DevInst, 0);
    }
    let text = |property| texts(list, &entry, property).into_iter().next();
    let driver_version = text(SPDRP_DRIVER).and_then(|driver| {
        let key = LOCAL_MACHINE
            .open(format!(r"{DRIVERS_KEY}\{driver}"))
            .ok()?;
        key.get_string("DriverVersion").ok()
    });
    Some(Device {
        hardware_ids: [SPDRP_HARDWAREID, SPDRP_COMPATIBLEIDS]
            .map(|property| texts(list, &entry, property))
            .concat(),
        name: text(SPDRP_DEVICEDESC).unwrap_or_default(),
        service: text(SPDRP_SERVICE).unwrap_or_default(),
        driver_version: driver_version.unwrap_or_default(),
        problem: if status & DN_HAS_PROBLEM == 0 {
            0
        } else {
            problem
        },
    })
}

/// A property that is a string or a list of them. One that is not set gives none.
fn texts(list: HDEVINFO, entry: &SP_DEVINFO_DATA, property: u32) -> Vec<String> {
    let mut units = [0u16; 2048];
    let (buffer, length) = (units.as_mut_ptr().cast(), size_of_val(&units) as u32);
    let (no_type, no_size) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the buffer has the length given, and the other answers are optional.
    unsafe {
        SetupDiGetDeviceRegistryPropertyW(list, entry, property, no_type, buffer, length, no_size)
    };
    let parts = units
        .split(|unit| *unit == 0)
        .filter(|part| !part.is_empty());
    parts.map(String::from_utf16_lossy).collect()
}
