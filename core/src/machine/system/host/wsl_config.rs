//! wsl.conf and .wslconfig, by the grammar of WSL's configfile.cpp. It is stricter than an INI
//! library's, and a setting that WSL rejects must not be blamed.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::snapshot::host::WslSetting;

/// `[wsl2] # mine` or `kernel = "C:\\my kernel"`. A backslash can also join two lines.
static LINE: LazyLock<Regex> = LazyLock::new(|| {
    let (name, escape) = ("[[:alpha:]][[:alnum:]]*", r#"\\[\\"bnt\n]"#);
    let value = format!(r#"(?:"(?:{escape}|[^"\\\n])*"|{escape}|[^"\\#\n])*"#);
    let entry = format!(r"\[(?<section>{name})\][ \t]*|(?<key>{name})[ \t]*=(?<value>{value})");
    Regex::new(&format!(
        r"(?m)^(?:[ \t]*(?:{entry})?(?:#.*)?$|(?<invalid>.+))"
    ))
    .expect("the pattern is valid")
});

const RECORDED: [&str; 9] = [
    "automount.ldconfig",
    "automount.root",
    "gpu.enabled",
    "interop.enabled",
    "wsl2.gpusupport",
    "wsl2.kernel",
    "wsl2.kernelmodules",
    "wsl2.memory",
    "wsl2.safemode",
];

pub(super) fn settings(file: &str, text: &str) -> Vec<WslSetting> {
    let is_of_windows = file.ends_with(".wslconfig");
    let text = text.replace("\r\n", "\n");
    let (mut section, mut line, mut settings) = ("", 1, Vec::new());
    for parts in LINE.captures_iter(&text) {
        let part = |name| parts.name(name).map(|part| part.as_str());
        // Windows skips a bad line, but Linux's side reads no further.
        if part("invalid").is_some() && !is_of_windows {
            break;
        }
        section = part("section").unwrap_or(section);
        if let Some((key, value)) = part("key").zip(part("value")) {
            let name = format!("{section}.{key}").to_lowercase();
            let value = value
                .replace("\\\n", "")
                .trim()
                .trim_matches('"')
                .to_owned();
            // WSL ignores a section that is in the other file, where people often put it.
            let is_read = name.starts_with("wsl2.") == is_of_windows;
            if is_read && !value.is_empty() && RECORDED.contains(&name.as_str()) {
                settings.push(WslSetting {
                    name,
                    value,
                    file: file.to_owned(),
                    line,
                });
            }
        }
        line += parts[0].split('\n').count() as u32;
    }
    settings
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_file_has_its_own_sections() {
        let text = "[gpu]\nenabled=false\n[wsl2]\ngpuSupport=false\n";
        for (file, read) in [
            ("/etc/wsl.conf", "gpu.enabled"),
            (".wslconfig", "wsl2.gpusupport"),
        ] {
            let names = super::settings(file, text)
                .into_iter()
                .map(|setting| setting.name);
            assert_eq!(names.collect::<Vec<_>>(), [read]);
        }
    }

    #[test]
    fn what_wsl_rejects_is_not_in_force() {
        let lines = |file, text| {
            super::settings(file, text)
                .iter()
                .map(|setting| setting.line)
                .collect::<Vec<_>>()
        };
        for invalid in [
            "; mine",
            "[ boot ]",
            "command",
            "command=\"a",
            "command=a\\z",
        ] {
            let text = format!("[gpu]\nenabled=false\n{invalid}\n[interop]\nenabled=false");
            assert_eq!(
                super::settings("/etc/wsl.conf", &text).len(),
                1,
                "{invalid}"
            );
        }
        let joined = "[boot]\n\ncommand = \"a # b\"; \\\n  c # d\n[gpu]\nenabled=false\n";
        assert_eq!(lines("/etc/wsl.conf", joined), [6]);
        let kernels = "[wsl2]\nkernel=\nkernel=C:\\Users\\k\n; mine\nkernel=C:\\\\k\n";
        assert_eq!(lines(".wslconfig", kernels), [5]);
    }
}
