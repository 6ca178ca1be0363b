//! What a window needs from Windows to look like its neighbours there.

use std::path::PathBuf;

use regex::Regex;

use super::Desktop;
use crate::base::files::decode;

const WSLG_LOG: &str = "/mnt/wslg/weston.log";

/// How much larger a window must draw itself to match Windows' display scaling. WSLg by default
/// applies only the whole number of it, and tells programs nothing of the rest.
pub fn missing_display_scale() -> Option<f32> {
    missing_scale(&decode(&std::fs::read(WSLG_LOG).ok()?))
}

/// On WSL, where Windows keeps its fonts. WSL's Linux seldom has any for other scripts.
pub fn windows_fonts_folder() -> Option<PathBuf> {
    let desktop = Some(Desktop::current()).filter(|desktop| desktop.is_wsl)?;
    Some(format!("{}/Windows/Fonts", desktop.windows().ok()?.drive).into())
}

/// Of the main monitor, as it was last described. The log has both scales, where Windows' own
/// settings would not say what WSLg has been set to apply.
fn missing_scale(log: &str) -> Option<f32> {
    let monitor =
        r"is_primary:1\s+(?:.*\n){0,3}?.*desktopScaleFactor:(\d+).*\n.*client ?[sS]cale ?:([\d.]+)";
    Regex::new(monitor)
        .ok()?
        .captures_iter(log)
        .filter_map(|found| {
            let (percent, applied): (f32, f32) = (found[1].parse().ok()?, found[2].parse().ok()?);
            // Windows reports 0 for a moment as it goes to sleep.
            (percent >= 100.0 && applied >= 1.0)
                .then(|| (percent / 100.0 / applied).clamp(1.0, 3.0))
        })
        .last()
}

#[cfg(test)]
mod tests {
    use super::missing_scale;

    /// The lines that microsoft/weston-mirror writes for each monitor.
    fn monitor(is_primary: u8, percent: u32, applied: &str) -> String {
        [
            format!("x:0, y:0, width:1920, height:1080, is_primary:{is_primary}"),
            "weston x:0, y:0, width:1920, height:1080".to_owned(),
            "physicalWidth:344, physicalHeight:194, orientation:0".to_owned(),
            format!("desktopScaleFactor:{percent}, deviceScaleFactor:100"),
            format!("scale:1, {applied}"),
        ]
        .map(|line| format!("[12:14:14.229] \trdpMonitor[0]: {line}\n"))
        .concat()
    }

    #[test]
    fn only_what_wslg_leaves_out_of_the_main_monitors_newest_scale_is_added() {
        let whole = |is_primary, percent| monitor(is_primary, percent, "clientScale:1.00");
        for (log, expected) in [
            (
                whole(1, 100) + &whole(1, 150) + &whole(0, 175) + &whole(1, 0),
                Some(1.5),
            ),
            (monitor(1, 250, "client scale :2.00"), Some(1.25)),
            (monitor(1, 150, "clientScale:1.50"), Some(1.0)),
            (monitor(1, 150, "clientScale:2.00"), Some(1.0)),
            (String::new(), None),
        ] {
            assert_eq!(missing_scale(&log), expected, "{log}");
        }
    }
}
