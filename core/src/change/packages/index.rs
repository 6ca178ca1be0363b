//! The user's settings for pip, which uv does not read by itself.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::holds;
use crate::base::files::{entries, read_small_file};
use crate::machine::process::Environment;
use crate::model::packages::Tool;

/// Each of pip's settings for where packages come from, and the variable that tells uv the same.
const INDEX_FOR_UV: &[(&str, &str)] = &[
    ("index-url", "UV_DEFAULT_INDEX"),
    ("extra-index-url", "UV_INDEX"),
    ("find-links", "UV_FIND_LINKS"),
];
/// The same for the way there, with uv's own settings that take its place.
const NETWORK_FOR_UV: &[(&str, &str, &str)] = &[
    ("trusted-host", "UV_INSECURE_HOST", "allow-insecure-host"),
    ("cert", "SSL_CERT_FILE", ""),
    ("proxy", "HTTPS_PROXY", "https-proxy"),
    ("proxy", "HTTP_PROXY", "http-proxy"),
];
/// Each variable and setting that has uv trust the system's certificates, as pip does. Older
/// releases know only the second.
const SYSTEM_CERTIFICATES: [(&str, &str); 2] = [
    ("UV_SYSTEM_CERTS", "system-certs"),
    ("UV_NATIVE_TLS", "native-tls"),
];
const UV_INDEX_SETTINGS: &[&str] = &[
    "index",
    "index-url",
    "extra-index-url",
    "find-links",
    "no-index",
];
const UV_INDEX_VARIABLES: &[&str] = &[
    "UV_DEFAULT_INDEX",
    "UV_INDEX",
    "UV_INDEX_URL",
    "UV_EXTRA_INDEX_URL",
    "UV_FIND_LINKS",
];

/// May hold a password, so it has no `Debug`.
pub(crate) struct IndexSettings {
    pip: BTreeMap<String, String>,
    /// The names of the settings in uv's files.
    uv: BTreeSet<String>,
    has_uv_variable: bool,
}

impl IndexSettings {
    /// In pip's order: the system's, the user's and the environment's file, then the variables.
    pub fn read(environment: &Environment, prefix: &Path) -> Self {
        let home = PathBuf::from(environment.get("HOME").unwrap_or("/"));
        let config = environment
            .folder("XDG_CONFIG_HOME")
            .unwrap_or(home.join(".config"));
        let mut shared = environment.folders("XDG_CONFIG_DIRS");
        shared.extend(shared.is_empty().then(|| "/etc/xdg".into()));
        let in_shared = |file| shared.iter().map(move |folder| folder.join(file));
        let named = environment.get("PIP_CONFIG_FILE").map(PathBuf::from);
        let mut files: Vec<PathBuf> = in_shared("pip/pip.conf")
            .chain(["/etc/pip.conf".into()])
            .collect();
        if !named.as_ref().is_some_and(|file| file.exists()) {
            files.extend([home.join(".pip/pip.conf"), config.join("pip/pip.conf")]);
        }
        files.extend([prefix.join("pip.conf")].into_iter().chain(named.clone()));
        files.retain(|_| named.as_deref() != Some(Path::new("/dev/null")));
        let texts: Vec<String> = files
            .iter()
            .filter_map(|file| read_small_file(file))
            .collect();
        let mut pip = BTreeMap::new();
        for section in ["global", "install"] {
            let merged: BTreeMap<_, _> = texts
                .iter()
                .flat_map(|text| settings(text, section))
                .collect();
            // An empty value takes back that of an earlier file.
            pip.extend(merged.into_iter().filter(|(_, value)| !value.is_empty()));
        }
        for (name, value) in &environment.variables {
            if let Some((name, value)) = name
                .to_str()
                .and_then(|name| name.strip_prefix("PIP_"))
                .zip(value.to_str())
                && !value.is_empty()
            {
                pip.insert(normalised(name), value.to_owned());
            }
        }
        let projects = || prefix.ancestors().skip(1);
        let uv_files = [config.join("uv/uv.toml"), "/etc/uv/uv.toml".into()]
            .into_iter()
            .chain(in_shared("uv/uv.toml"))
            .chain(environment.get("UV_CONFIG_FILE").map(PathBuf::from))
            .chain(
                projects().flat_map(|it| ["uv.toml", "pyproject.toml"].map(|name| it.join(name))),
            );
        Self {
            pip,
            uv: uv_files
                .filter_map(|file| uv_settings(&file))
                .flatten()
                .collect(),
            has_uv_variable: UV_INDEX_VARIABLES
                .iter()
                .any(|name| environment.contains(name)),
        }
    }

    fn has_uv_index(&self) -> bool {
        self.has_uv_variable || UV_INDEX_SETTINGS.iter().any(|name| self.uv.contains(*name))
    }

    /// Whether the user has asked for no index at all, only folders.
    pub fn is_offline(&self) -> bool {
        self.uv.contains("no-index")
            || self.uv.contains("offline")
            || !self.has_uv_index() && self.is_on("no-index")
    }

    pub fn has_only_our_constraint(&self) -> bool {
        let mut files = self.pip.get("constraint").into_iter();
        files.any(|it| it.ends_with(holds::CONSTRAINTS) && !it.contains(char::is_whitespace))
    }

    pub fn has_users_constraint(&self) -> bool {
        self.pip.contains_key("constraint") && !self.has_only_our_constraint()
    }

    /// Whether packages come from somewhere else than PyPI, so other indexes may be out of reach.
    pub fn replaces_pypi(&self) -> bool {
        self.has_uv_index() || self.pip.contains_key("index-url") || self.is_on("no-index")
    }

    /// Names a setting that sends the tool's files somewhere else than the environment.
    pub fn redirection(&self, tool: Tool) -> Option<String> {
        let mut of_pip = ["target", "prefix", "root", "python"].into_iter();
        let (owner, name) = match tool {
            Tool::Pip => ("pip", of_pip.find(|name| self.pip.contains_key(*name))?),
            Tool::Uv | Tool::UvModule => (
                "uv",
                ["target", "prefix"]
                    .into_iter()
                    .find(|name| self.uv.contains(*name))?,
            ),
            Tool::Conda => return None,
        };
        Some(format!("{owner}'s `{name}` setting"))
    }

    /// Sets variables, which no process list shows.
    pub fn pass_network_to_uv(&self, environment: &mut Environment) {
        for (setting, variable, own) in NETWORK_FOR_UV {
            let is_named = environment.contains(variable)
                || environment.contains(&variable.to_lowercase())
                || self.uv.contains(*own);
            if let Some(value) = self.pip.get(*setting).filter(|_| !is_named) {
                environment.set(variable, value.replace('\n', " "));
            }
        }
        let is_decided = SYSTEM_CERTIFICATES
            .iter()
            .any(|(variable, own)| environment.contains(variable) || self.uv.contains(*own));
        // A bare container has none, and uv's own then serve.
        if !is_decided && !entries("/etc/ssl/certs", "").is_empty() {
            SYSTEM_CERTIFICATES
                .iter()
                .for_each(|(variable, _)| environment.set(variable, "1"));
        }
    }

    /// Gives the option that has no variable.
    pub fn pass_index_to_uv(&self, environment: &mut Environment) -> Option<&'static str> {
        if self.has_uv_index() {
            return None;
        }
        for (setting, variable) in INDEX_FOR_UV {
            if let Some(value) = self.pip.get(*setting) {
                let separator = if *setting == "find-links" { "," } else { " " };
                environment.set(
                    variable,
                    value.split_whitespace().collect::<Vec<_>>().join(separator),
                );
            }
        }
        // pip takes the best version of all indexes, while uv stops at the first with the name.
        let has_strategy =
            environment.contains("UV_INDEX_STRATEGY") || self.uv.contains("index-strategy");
        if self.pip.contains_key("extra-index-url") && !has_strategy {
            environment.set("UV_INDEX_STRATEGY", "unsafe-best-match");
        }
        self.is_on("no-index").then_some("--no-index")
    }

    fn is_on(&self, name: &str) -> bool {
        let value = self.pip.get(name).map(|value| value.to_lowercase());
        matches!(
            value.as_deref(),
            Some("1" | "y" | "yes" | "t" | "true" | "on")
        )
    }
}

/// Those of uv.toml and its `[pip]`, or of `[tool.uv]` and `[tool.uv.pip]` in pyproject.toml.
fn uv_settings(file: &Path) -> Option<Vec<String>> {
    let whole: toml::Value = toml::from_str(&read_small_file(file)?).ok()?;
    let own = if file.ends_with("pyproject.toml") {
        whole.get("tool")?.get("uv")?
    } else {
        &whole
    };
    // An explicit index serves only the packages that name it.
    let is_explicit = |index: &toml::Value| index.get("explicit") == Some(&true.into());
    let counts = |(name, value): &(&String, &toml::Value)| match value {
        toml::Value::Array(list) => !list.iter().all(is_explicit),
        toml::Value::Boolean(is_on) => *is_on || !["no-index", "offline"].contains(&name.as_str()),
        _ => true,
    };
    let tables = [Some(own), own.get("pip")]
        .into_iter()
        .filter_map(|it| it?.as_table());
    Some(
        tables
            .flatten()
            .filter(counts)
            .map(|(name, _)| name.clone())
            .collect(),
    )
}

fn normalised(name: &str) -> String {
    name.trim_start_matches('-')
        .to_lowercase()
        .replace('_', "-")
}

/// Reads lines such as `extra-index-url =` with one indented address on each line below.
fn settings(text: &str, section: &str) -> Vec<(String, String)> {
    let options = ini::ParseOption {
        enabled_quote: false,
        enabled_escape: false,
        enabled_indented_mutiline_value: true,
        ..ini::ParseOption::default()
    };
    let file = ini::Ini::load_from_str_opt(&text.replace('\r', ""), options).unwrap_or_default();
    // As in Python's configparser, each section that exists inherits these.
    let inherited = file
        .section(Some(section))
        .and(file.section(Some("DEFAULT")));
    (inherited
        .into_iter()
        .chain(file.section_all(Some(section)))
        .flat_map(|it| it.iter()))
    .map(|(name, value)| (normalised(name), value.trim().to_owned()))
    .collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn uv_gets_the_settings_of_pip_unless_it_has_its_own() {
        let home = tempfile::tempdir().unwrap();
        fs::create_dir(home.path().join(".pip")).unwrap();
        let file = "\u{feff}[install]\r\nIndex_URL = https://b.example/simple\r\n\r\n[global]\r\n\
                    index-url = https://a.example/simple\r\nfind-links =\r\n  /one\r\n  /two\r\n";
        fs::write(home.path().join(".pip/pip.conf"), file).unwrap();
        let mut environment = Environment::default();
        environment.set("HOME", home.path());
        environment.set("PIP_NO_INDEX", "Yes");

        let mut for_uv = environment.clone();
        let settings = IndexSettings::read(&environment, &home.path().join("env"));
        assert_eq!(settings.pass_index_to_uv(&mut for_uv), Some("--no-index"));
        assert_eq!(
            for_uv.get("UV_DEFAULT_INDEX"),
            Some("https://b.example/simple")
        );
        assert_eq!(for_uv.get("UV_FIND_LINKS"), Some("/one,/two"));

        environment.set("UV_INDEX_URL", "https://c.example/simple");
        let settings = IndexSettings::read(&environment, &home.path().join("env"));
        assert_eq!(settings.pass_index_to_uv(&mut environment), None);
        assert!(!environment.contains("UV_DEFAULT_INDEX"));
    }

    /// Each file lies in a home whose project has the environment `project/env`.
    fn with_files(files: &[(&str, &str)]) -> IndexSettings {
        let home = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = home.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let mut environment = Environment::default();
        environment.set("HOME", home.path());
        environment.set("XDG_CONFIG_HOME", "");
        environment.set("XDG_CONFIG_DIRS", home.path().join("shared"));
        IndexSettings::read(&environment, &home.path().join("project/env"))
    }

    #[test]
    fn every_setting_that_leads_out_of_the_environment_is_seen() {
        let target = ("shared/pip/pip.conf", "[global]\ntarget = /elsewhere");
        for (tool, file) in [
            (Tool::Pip, target),
            (
                Tool::Pip,
                (".config/pip/pip.conf", "[global]\npython = /other/env"),
            ),
            (
                Tool::Pip,
                (
                    ".pip/pip.conf",
                    "[DEFAULT]\nprefix = /elsewhere\n[global]\n",
                ),
            ),
            (Tool::Uv, ("uv.toml", "[pip]\ntarget = 'vendor'")),
            (
                Tool::Uv,
                ("project/pyproject.toml", "[tool.uv.pip]\nprefix = 'vendor'"),
            ),
        ] {
            assert!(with_files(&[file]).redirection(tool).is_some(), "{file:?}");
        }
        let taken_back = with_files(&[target, (".pip/pip.conf", "[global]\ntarget =")]);
        assert_eq!(taken_back.redirection(Tool::Pip), None);
        assert_eq!(with_files(&[target]).redirection(Tool::Uv), None);
    }

    #[test]
    fn only_a_setting_of_uvs_own_takes_the_place_of_pips() {
        let pip = "[global]\nindex-url = https://a.example\ncert = /my certs/a.pem\nproxy = http://b.example";
        for (uv, expected) in [
            (
                "# see the index\nindex-strategy = 'first-index'\nno-index = false",
                [true; 3],
            ),
            (
                "[[index]]\nname = 'a'\nurl = 'https://c.example'\nexplicit = true",
                [true; 3],
            ),
            ("[[index]]\nurl = 'https://c.example'", [false, true, true]),
            (
                "\u{feff}[pip]\r\nindex-url = 'https://c.example'\r\n",
                [false, true, true],
            ),
            ("https-proxy = 'http://c.example'", [true, true, false]),
        ] {
            let settings = with_files(&[(".pip/pip.conf", pip), (".config/uv/uv.toml", uv)]);
            let mut environment = Environment::default();
            settings.pass_index_to_uv(&mut environment);
            settings.pass_network_to_uv(&mut environment);
            let passed = [
                ("UV_DEFAULT_INDEX", "https://a.example"),
                ("SSL_CERT_FILE", "/my certs/a.pem"),
                ("HTTPS_PROXY", "http://b.example"),
            ];
            assert_eq!(
                passed.map(|(name, value)| environment.get(name) == Some(value)),
                expected,
                "{uv}"
            );
        }
    }

    #[test]
    fn an_extra_index_means_to_uv_what_it_means_to_pip() {
        let extra = (
            ".pip/pip.conf",
            "[global]\nextra-index-url = https://b.example/simple",
        );
        let mut environment = Environment::default();
        with_files(&[extra]).pass_index_to_uv(&mut environment);
        assert_eq!(
            environment.get("UV_INDEX_STRATEGY"),
            Some("unsafe-best-match")
        );
    }
}
