//! The lines with which a program's own scripts keep it off the card.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::trace::Trace;
use crate::base::files::{entries, read_small_file, text};
use crate::machine::process::Environment;
use crate::model::snapshot::ProgramFacts;
use crate::model::snapshot::program::{CPU_SWITCHES, MASK, OwnSetting, selects_cpu};

const LARGEST_SCRIPT_BYTES: u64 = 1 << 20;
const MOST_NEIGHBOURS: usize = 200;

/// ```text
/// os.environ["NAME"] = "3"
/// os.environ.setdefault('NAME', str(gpu))
/// export NAME=3
/// NAME= python train.py
/// ```
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?x)
            (?:environ\[|(?:setdefault|putenv)\(|[{,])\s*["'](?<key>[A-Z_]+)["']\s*(?:\]\s*=|[,:])\s*
            (?:["'](?<text>[^"']*)["']|[^=\s])
          | \b(?<name>[A-Z_]+)=["']?(?<word>[^\s"';]*)"#,
    )
    .expect("the expression is valid")
});

#[derive(Debug, PartialEq)]
struct Assignment {
    line: u32,
    /// `None` where it is worked out as the script runs.
    value: Option<String>,
    /// It is in no block, so it surely ran.
    is_unconditional: bool,
}

pub(super) fn find(
    program: &ProgramFacts,
    environment: &Environment,
    trace: &Trace,
) -> Vec<OwnSetting> {
    let folder = Path::new(&program.folder);
    let words = program
        .command
        .iter()
        .chain(trace.commands.iter().flatten());
    let mut named: Vec<PathBuf> = Vec::new();
    for path in words.map(|word| folder.join(word).components().collect()) {
        if !named.contains(&path) {
            named.push(path);
        }
    }
    let scripts = read_scripts(named);
    let written = |name: &'static str, keeps_off: &dyn Fn(&str) -> bool| {
        scripts.iter().find_map(|(file, script)| {
            let last = assignments(script, name)
                .pop()
                .filter(|it| it.is_unconditional)?;
            let value = last.value.filter(|value| keeps_off(value))?;
            Some(OwnSetting {
                name,
                value,
                place: Some((text(file), last.line)),
            })
        })
    };
    let mask = match &trace.mask {
        Some(seen) if environment.get(MASK) != Some(seen) => Some(OwnSetting {
            name: MASK,
            value: seen.clone(),
            place: place_of_mask(seen, &scripts, folder),
        }),
        // With such a mask, some frameworks never ask the driver.
        None if !trace.calls.opened_card => written(MASK, &|value| matches!(value, "" | "-1")),
        _ => None,
    };
    let switches = CPU_SWITCHES
        .iter()
        .filter_map(|name| written(name, &|value| selects_cpu(name, value)));
    mask.into_iter().chain(switches).collect()
}

/// The line with that very value, in a script that ran or in one beside it, which it may import.
/// Or else a line of a script that ran which works the value out.
fn place_of_mask(
    seen: &str,
    scripts: &[(PathBuf, String)],
    folder: &Path,
) -> Option<(String, u32)> {
    let place = |scripts: &[(PathBuf, String)], value: Option<&str>| {
        scripts.iter().find_map(|(file, script)| {
            let found = assignments(script, MASK)
                .into_iter()
                .rfind(|it| it.value.as_deref() == value)?;
            Some((text(file), found.line))
        })
    };
    // A file that the program never names may be one that it never reads.
    let neighbours = || {
        let home = scripts
            .first()
            .and_then(|(file, _)| file.parent())
            .unwrap_or(folder);
        let is_named = |file: &PathBuf| {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy();
            let name = stem.trim_start_matches('.');
            scripts.iter().any(|(_, script)| script.contains(name))
        };
        read_scripts(
            entries(home, "")
                .into_iter()
                .filter(|file| is_script(file))
                .filter(is_named)
                .take(MOST_NEIGHBOURS),
        )
    };
    place(scripts, Some(seen))
        .or_else(|| place(scripts, None))
        .or_else(|| place(&neighbours(), Some(seen)))
}

fn is_script(file: &Path) -> bool {
    let name = text(file).to_lowercase();
    [".py", ".sh", ".env"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

fn read_scripts(files: impl IntoIterator<Item = PathBuf>) -> Vec<(PathBuf, String)> {
    let read = |file: PathBuf| {
        file.metadata()
            .ok()
            .filter(|it| it.len() <= LARGEST_SCRIPT_BYTES)?;
        let script = read_small_file(&file)?;
        (is_script(&file) || script.starts_with("#!")).then_some((file, script))
    };
    files.into_iter().filter_map(read).collect()
}

fn assignments(script: &str, name: &str) -> Vec<Assignment> {
    let assignment = |(line, code): (u32, &str)| {
        let start = code.find(name)?;
        let found = ASSIGNMENT.captures_iter(code).find(|found| {
            found
                .name("key")
                .or(found.name("name"))
                .is_some_and(|it| it.as_str() == name)
        })?;
        let before = &code[..start];
        let value = found
            .name("text")
            .or(found.name("word"))
            .map(|it| it.as_str());
        (!before.contains('#')).then(|| Assignment {
            line,
            value: value
                .filter(|it| !it.contains(['$', '`']))
                .map(str::to_owned),
            is_unconditional: matches!(
                before.trim_end_matches(['"', '\'']),
                "" | "export " | "os.environ["
            ),
        })
    };
    (1..).zip(script.lines()).filter_map(assignment).collect()
}

#[cfg(test)]
mod tests {
    use super::{MASK, assignments};

    #[test]
    fn each_way_of_setting_a_variable_is_read_and_no_mere_mention() {
        let read = |line: &str| {
            let found =
                assignments(&format!("\r\n{}\r\n", line.replace("NAME", MASK)), MASK).pop()?;
            assert_eq!(found.line, 2);
            Some((found.value, found.is_unconditional))
        };
        for (line, value, is_unconditional) in [
            (r#"os.environ["NAME"] = "3"  # copied"#, Some("3"), true),
            ("os.environ['NAME']=''", Some(""), true),
            ("    os.environ['NAME'] = '-1'", Some("-1"), false),
            ("if cpu: os.environ['NAME'] = '-1'", Some("-1"), false),
            ("os.environ.setdefault('NAME', str(gpu))", None, false),
            (
                "os.environ.update({'A': '1', 'NAME': '2,3'})",
                Some("2,3"),
                false,
            ),
            ("export NAME=\"2,3\"", Some("2,3"), true),
            ("A=1 NAME= python train.py", Some(""), false),
            ("NAME=$1 python train.py", None, true),
        ] {
            assert_eq!(
                read(line),
                Some((value.map(str::to_owned), is_unconditional)),
                "{line}"
            );
        }
        for line in [
            "# os.environ['NAME'] = '3'",
            "if os.environ['NAME'] == '3':",
            "print(os.environ.get('NAME', ''))",
            "export JAX_NAME=3",
        ] {
            assert_eq!(read(line), None, "{line}");
        }
    }
}
