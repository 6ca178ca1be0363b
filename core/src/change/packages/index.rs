//! The user's settings for pip, which uv does not read by itself.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::base::files::read_small_file;
use crate::machine::process::Environment;
use crate::model::packages::Tool;

/// Each of pip's settings, and the variable that tells uv the same.
const FOR_UV: &[(&str, &str)] = &[
    ("index-url", "UV_DEFAULT_INDEX"),
    ("extra-index-url", "UV_INDEX"),
    ("find-links", "UV_FIND_LINKS"),
    ("trusted-host", "UV_INSECURE_HOST"),
    ("cert", "SSL_CERT_FILE"),
    ("proxy", "HTTPS_PROXY"),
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
    uv_has_its_own: bool,
    uv_redirection: Option<&'static str>,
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
        let uv_files: Vec<String> = ([config.join("uv/uv.toml"), "/etc/uv/uv.toml".into()]
            .into_iter())
        .chain(in_shared("uv/uv.toml"))
        .chain(environment.get("UV_CONFIG_FILE").map(PathBuf::from))
        .chain(projects().map(|project| project.join("uv.toml")))
        .filter_map(|file| read_small_file(&file))
        .collect();
        let names_an_index = |text: &String| text.contains("index") || text.contains("find-links");
        let uv_has_its_own = UV_INDEX_VARIABLES
            .iter()
            .any(|name| environment.contains(name))
            || uv_files.iter().any(names_an_index);
        let of_projects = projects().filter_map(|it| read_small_file(&it.join("pyproject.toml")));
        let uv_redirection = uv_files
            .into_iter()
            .chain(of_projects)
            .find_map(|it| uv_redirection(&it));
        Self {
            pip,
            uv_has_its_own,
            uv_redirection,
        }
    }

    /// Whether packages come from somewhere else than PyPI, so other indexes may be out of reach.
    pub fn replaces_pypi(&self) -> bool {
        self.uv_has_its_own || self.pip.contains_key("index-url") || self.is_on("no-index")
    }

    /// Names a setting that sends the tool's files somewhere else than the environment.
    pub fn redirection(&self, tool: Tool) -> Option<String> {
        let mut of_pip = ["target", "prefix", "root", "python"].into_iter();
        let (owner, name) = match tool {
            Tool::Pip => ("pip", of_pip.find(|name| self.pip.contains_key(*name))?),
            Tool::Uv | Tool::UvModule => ("uv", self.uv_redirection?),
            Tool::Conda => return None,
        };
        Some(format!("{owner}'s `{name}` setting"))
    }

    /// Sets variables, which no process list shows, and gives the options that have none.
    pub fn pass_to_uv(&self, environment: &mut Environment) -> Option<&'static str> {
        if self.uv_has_its_own {
            return None;
        }
        for (setting, variable) in FOR_UV {
            if let Some(value) = self
                .pip
                .get(*setting)
                .filter(|_| !environment.contains(variable))
            {
                let separator = if *setting == "find-links" { "," } else { " " };
                environment.set(
                    variable,
                    value.split_whitespace().collect::<Vec<_>>().join(separator),
                );
            }
        }
        // pip takes the best version of all indexes, while uv stops at the first with the name.
        if self.pip.contains_key("extra-index-url") && !environment.contains("UV_INDEX_STRATEGY") {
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

/// Reads `target = "vendor"` under `[pip]` in uv.toml, or under `[tool.uv.pip]` in pyproject.toml.
fn uv_redirection(text: &str) -> Option<&'static str> {
    let file: toml::Table = toml::from_str(text).ok()?;
    let pip = file
        .get("pip")
        .or_else(|| file.get("tool")?.get("uv")?.get("pip"))?;
    ["target", "prefix"]
        .into_iter()
        .find(|name| pip.get(name).is_some())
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
        assert_eq!(settings.pass_to_uv(&mut for_uv), Some("--no-index"));
        assert_eq!(
            for_uv.get("UV_DEFAULT_INDEX"),
            Some("https://b.example/simple")
        );
        assert_eq!(for_uv.get("UV_FIND_LINKS"), Some("/one,/two"));

        environment.set("UV_INDEX_URL", "https://c.example/simple");
        let settings = IndexSettings::read(&environment, &home.path().join("env"));
        assert_eq!(settings.pass_to_uv(&mut environment), None);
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
    fn an_extra_index_means_to_uv_what_it_means_to_pip() {
        let extra = (
            ".pip/pip.conf",
            "[global]\nextra-index-url = https://b.example/simple",
        );
        let mut environment = Environment::default();
        with_files(&[extra]).pass_to_uv(&mut environment);
        assert_eq!(
            environment.get("UV_INDEX_STRATEGY"),
            Some("unsafe-best-match")
        );
    }
}
