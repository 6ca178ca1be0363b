//! Reads the options and variables that a file gives an app. Nothing in it is ever run.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::paths::{is_same, name_of};
use crate::base::files::encoding_of;
use crate::model::apps::habits::Format;

/// A larger file is no list of options, and is left unread.
const LARGEST_FILE_BYTES: u64 = 1 << 20;
const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone)]
pub(crate) struct OptionsFile {
    pub path: PathBuf,
    pub format: Format,
    /// The app's folder, which picks its entry out of a launcher's list.
    pub folder: PathBuf,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Contents {
    pub words: Vec<String>,
    /// In the order in which they are set.
    pub variables: Vec<Variable>,
    /// How many commands in it start the app. Of several, only their common options count.
    pub commands: usize,
    /// A launcher's choice of build, as it words it.
    pub build: Option<String>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Variable {
    pub name: String,
    /// `None` unsets it.
    pub value: Option<String>,
    /// A shell would replace each `$NAME` in it.
    pub expands: bool,
}

impl OptionsFile {
    pub fn new(path: &Path, format: Format, folder: &Path) -> Self {
        Self {
            path: path.to_owned(),
            format,
            folder: folder.to_owned(),
        }
    }

    pub(super) fn read(&self) -> Contents {
        self.parse(&read_text(&self.path).unwrap_or_default())
    }

    pub(super) fn parse(&self, text: &str) -> Contents {
        let text = text.trim_start_matches(BYTE_ORDER_MARK);
        let json = || serde_json::from_str::<Value>(text).unwrap_or_default();
        let words = |words| Contents {
            words,
            ..Contents::default()
        };
        let variables = |variables| Contents {
            variables,
            ..Contents::default()
        };
        match &self.format {
            Format::Shell { options } => shell(text, options),
            Format::Command { entries } => command(text, entries),
            Format::Flags => words(
                text.lines()
                    .flat_map(|it| split(it.trim_end_matches('\\')))
                    .collect(),
            ),
            Format::Keys(keys) => variables(
                (keys.iter())
                    .filter_map(|(key, name)| {
                        Some(plain(name, &key_pattern(key).captures(text)?[2]))
                    })
                    .collect(),
            ),
            Format::Ini { options, .. } => {
                words(split(&ini_value(text, options).unwrap_or_default()))
            }
            Format::List {
                folder,
                below,
                options,
            } => {
                let own = self.own_entry(&json(), |it| {
                    Some(Path::new(it[folder].as_str()?).join(below))
                });
                words(split(own[options].as_str().unwrap_or_default()))
            }
            Format::StabilityMatrix => self.stability_matrix(&json()),
            Format::Kernel => variables(
                (table(&json()["env"]).into_iter())
                    .map(|it| Variable {
                        expands: true,
                        ..it
                    })
                    .collect(),
            ),
        }
    }

    fn own_entry(&self, list: &Value, folder: impl Fn(&Value) -> Option<PathBuf>) -> Value {
        let is_own = |entry: &&Value| folder(entry).is_some_and(|it| is_same(&it, &self.folder));
        let own = list.as_array().into_iter().flatten().find(is_own);
        own.cloned().unwrap_or_default()
    }

    /// `"LaunchArgs": [{"Name": "--cpu", "Type": "Bool", "OptionValue": true}]`, where an empty
    /// name holds the user's extra options.
    fn stability_matrix(&self, settings: &Value) -> Contents {
        let package = self.own_entry(&settings["InstalledPackages"], |it| {
            Some(
                self.path
                    .with_file_name("")
                    .join(it["LibraryPath"].as_str()?),
            )
        });
        let words = |option: &Value| {
            let name = option["Name"].as_str().unwrap_or_default();
            match &option["OptionValue"] {
                Value::Bool(true) => split(name),
                Value::Number(number) => split(&format!("{name} {number}")),
                Value::String(value) if name.is_empty() => split(value),
                Value::String(value) if !value.trim().is_empty() => {
                    vec![name.to_owned(), value.clone()]
                }
                _ => Vec::new(),
            }
        };
        Contents {
            words: (package["LaunchArgs"].as_array().into_iter().flatten())
                .flat_map(words)
                .collect(),
            variables: table(&settings["EnvironmentVariables"]),
            build: package["PreferredTorchIndex"].as_str().map(str::to_owned),
            ..Contents::default()
        }
    }

    /// The first line that has this text outside a comment.
    pub(super) fn line_with(&self, wanted: &str) -> Option<u32> {
        let has = |line: &str| line.contains(wanted) && !line.trim_start().starts_with('#');
        u32::try_from(read_text(&self.path)?.lines().position(has)? + 1).ok()
    }
}

impl Contents {
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().rfind(|it| it.name == name)
    }
}

/// With its byte order mark, so that an edit can keep that.
pub(super) fn read_text(path: &Path) -> Option<String> {
    fs::metadata(path)
        .ok()
        .filter(|it| it.is_file() && it.len() <= LARGEST_FILE_BYTES)?;
    let bytes = fs::read(path).ok()?;
    Some(
        encoding_of(&bytes)
            .decode_without_bom_handling(&bytes)
            .0
            .into_owned(),
    )
}

pub(super) fn ini_value(text: &str, key: &str) -> Option<String> {
    let options = ini::ParseOption {
        enabled_quote: false,
        enabled_escape: false,
        ..Default::default()
    };
    let file =
        ini::Ini::load_from_str_opt(text.trim_start_matches(BYTE_ORDER_MARK), options).ok()?;
    file.iter()
        .find_map(|(_, section)| section.get(key))
        .map(str::to_owned)
}

/// `device: cpu` at the top of a YAML file, or `"device": "cpu"`. The second group is the value.
pub(super) fn key_pattern(key: &str) -> Regex {
    let key = regex::escape(key);
    let pattern = format!(r#"(?m)((?:^\x{{feff}}?{key}|"{key}")[ \t]*:[ \t]*["']?)([^\s"'#]+)"#);
    Regex::new(&pattern).expect("the key is escaped")
}

/// Where these words stand in a list of options, in which `--device=none` counts as two.
pub(super) fn position(options: &[String], words: &[String]) -> Option<usize> {
    let options = separated(options);
    options
        .windows(words.len().max(1))
        .position(|it| it == words)
}

pub(super) fn separated(options: &[String]) -> Vec<String> {
    let parts = |word: &String| match word.split_once('=').filter(|_| word.starts_with('-')) {
        Some((name, value)) => vec![name.to_owned(), value.to_owned()],
        None => vec![word.clone()],
    };
    options.iter().flat_map(parts).collect()
}

fn plain(name: &str, value: &str) -> Variable {
    Variable {
        name: name.to_owned(),
        value: Some(value.to_owned()),
        expands: false,
    }
}

fn table(object: &Value) -> Vec<Variable> {
    let pairs = object.as_object().into_iter().flatten();
    pairs
        .filter_map(|(name, value)| Some(plain(name, value.as_str()?)))
        .collect()
}

pub(super) fn split(line: &str) -> Vec<String> {
    shlex::split(line).unwrap_or_else(|| line.split_whitespace().map(str::to_owned).collect())
}

/// Each line as words, with continued lines joined, and whether it always runs.
fn statements(text: &str) -> Vec<(Vec<String>, bool)> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    let mut depth = 0_usize;
    let statement = |line: &str| {
        let (words, before) = (split(line), depth);
        let mut is_at_start = true;
        for word in &words {
            match word.trim_end_matches(';') {
                "if" | "case" | "for" | "while" | "until" if is_at_start => depth += 1,
                "fi" | "esac" | "done" | "}" if is_at_start => depth = depth.saturating_sub(1),
                "{" => depth += 1,
                _ => {}
            }
            is_at_start = word.ends_with(';');
        }
        (words, before == 0 && depth == 0)
    };
    text.lines().map(statement).collect()
}

fn assignment(word: &str) -> Option<Variable> {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[A-Za-z_]\w*$").expect("the pattern is valid"));
    let (name, value) = word
        .split_once('=')
        .filter(|(name, _)| NAME.is_match(name))?;
    Some(Variable {
        expands: value.contains(['$', '`']),
        ..plain(name, value.trim_end_matches(';'))
    })
}

/// What a line of a shell script or a service sets, and whether programs inherit that.
fn assignments(words: &[String]) -> (Vec<Variable>, bool) {
    let all = |words: &[String]| {
        words
            .iter()
            .map_while(|it| assignment(it))
            .collect::<Vec<_>>()
    };
    let Some((first, rest)) = words.split_first() else {
        return (Vec::new(), false);
    };
    let unset = |name: &String| Variable {
        value: None,
        ..plain(name, "")
    };
    match (first.as_str(), first.strip_prefix("Environment=")) {
        ("export", _) => (all(rest), true),
        ("unset", _) => (rest.iter().map(unset).collect(), true),
        (_, Some(own)) => (all(&[&[own.to_owned()], rest].concat()), true),
        _ => (
            Some(all(words))
                .filter(|it| it.len() == words.len())
                .unwrap_or_default(),
            false,
        ),
    }
}

/// A name in lower case is the start script's own, so it counts without `export`.
fn shell(text: &str, options: &str) -> Contents {
    let mut contents = Contents::default();
    for (words, _) in statements(text)
        .iter()
        .filter(|(_, always_runs)| *always_runs)
    {
        let (variables, are_exported) = assignments(words);
        for variable in variables {
            let is_known = contents.variable(&variable.name).is_some();
            if variable.name == options {
                let words = split(&variable.value.unwrap_or_default());
                let earlier = std::mem::take(&mut contents.words);
                let is_itself = |word: &str| word.trim_matches(['$', '{', '}']) == options;
                let expand = |word: String| {
                    if is_itself(&word) {
                        earlier.clone()
                    } else {
                        vec![word]
                    }
                };
                contents.words = words.into_iter().flat_map(expand).collect();
            } else if are_exported || is_known || variable.name.starts_with(char::is_lowercase) {
                contents.variables.push(variable);
            }
        }
    }
    contents
}

fn command(text: &str, entries: &[String]) -> Contents {
    let mut contents = Contents::default();
    let is_entry = |word: &String| {
        let after_key = word.split_once('=').filter(|it| it.0.starts_with("Exec"));
        entries.contains(&name_of(
            after_key.map_or(word.as_str(), |it| it.1).as_ref(),
        ))
    };
    for (mut words, always_runs) in statements(text) {
        if words.first().is_some_and(|first| is_only_text(first)) {
            continue;
        }
        // A command may be quoted whole, as after `bash -c` or in a launcher's JavaScript.
        while !words.iter().any(is_entry)
            && let Some(inner) = (words.iter().rev())
                .find(|word| word.contains(' ') && entries.iter().any(|it| word.contains(it)))
                .map(|word| (word.len(), split(word.trim_end_matches(','))))
                .filter(|(length, inner)| inner.iter().all(|word| word.len() < *length))
        {
            words = inner.1;
        }
        let Some(start) = words
            .iter()
            .position(is_entry)
            .filter(|at| starts_it(&words[..*at]))
        else {
            let (variables, are_exported) = assignments(&words);
            if always_runs && are_exported && contents.commands == 0 {
                contents.variables.extend(variables);
            }
            continue;
        };
        let own = words[start + 1..]
            .iter()
            .take_while(|word| !word.contains(['&', '|', '>']) && *word != ";");
        let own = own.map(|word| word.trim_end_matches(';').to_owned());
        let own: Vec<String> = own.filter(|word| !word.starts_with(['$', '%'])).collect();
        contents.commands += 1;
        if contents.commands > 1 {
            contents.words.retain(|word| own.contains(word));
            continue;
        }
        contents.words = own;
        let inline = words[..start].iter().filter_map(|word| assignment(word));
        let inline = inline.filter(|it| always_runs && !it.name.contains(char::is_lowercase));
        contents.variables.extend(inline);
    }
    contents
}

/// Whether a line that starts so runs nothing, as with `Description=` in a service.
fn is_only_text(first: &str) -> bool {
    let is_other_key = |key: &str| {
        key.starts_with(char::is_uppercase)
            && key.contains(char::is_lowercase)
            && !(key.starts_with("Exec") || key == "Environment")
    };
    ["echo", "printf", "//"].contains(&first)
        || first.split_once('=').is_some_and(|it| is_other_key(it.0))
}

/// Whether the words before an app's file run it, and do not merely name it, as `pkill -f` does.
fn starts_it(before: &[String]) -> bool {
    let is_aside = |word: &&String| {
        word.starts_with('-') || assignment(word).is_some_and(|it| !it.name.starts_with("Exec"))
    };
    before
        .iter()
        .rfind(|word| !is_aside(word))
        .is_none_or(|word| {
            let name = name_of(word.rsplit('=').next().unwrap_or(word).as_ref()).to_lowercase();
            name.contains("python")
                || ["&&", "bash", "env", "exec", "nohup", "run", "sh"].contains(&name.as_str())
                || name.ends_with(';')
        })
}
