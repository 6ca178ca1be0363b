//! Every cause id and its wording.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cause {
    pub id: String,
    /// What is wrong, in plain words.
    pub title: String,
    pub meaning: String,
    /// The fix in general. A rule gives the one for the machine at hand.
    pub advice: String,
    #[serde(default)]
    pub shown_by: ShownBy,
}

/// The least that a check must test in order to meet a cause.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum ShownBy {
    #[default]
    AnyCheck,
    /// A framework, or the user's program.
    Workload,
    Program,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Family {
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "only the generated page shows it")
    )]
    pub name: String,
    #[serde(default)]
    pub needs_working_driver: bool,
    #[serde(rename = "cause")]
    pub causes: Vec<Cause>,
}

#[derive(Deserialize)]
struct Catalogue {
    family: Vec<Family>,
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../resources/causes/causes.toml"))
        .expect("the embedded catalogue is valid")
});

pub(crate) fn families() -> &'static [Family] {
    &CATALOGUE.family
}

pub(crate) fn cause(id: &str) -> Option<&'static Cause> {
    families()
        .iter()
        .flat_map(|family| &family.causes)
        .find(|cause| cause.id == id)
}

pub(crate) fn family_of(id: &str) -> Option<&'static Family> {
    families()
        .iter()
        .find(|family| family.causes.iter().any(|cause| cause.id == id))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::families;

    #[test]
    fn ids_are_unique_and_titles_are_plain() {
        let mut seen = BTreeSet::new();
        for cause in families().iter().flat_map(|family| &family.causes) {
            assert!(seen.insert(&cause.id), "{} is listed twice", cause.id);
            assert!(!cause.title.contains(['_', '/', '=']), "{}", cause.title);
            assert!(
                cause.meaning.ends_with('.') && cause.advice.ends_with('.'),
                "{}",
                cause.id
            );
        }
    }
}
