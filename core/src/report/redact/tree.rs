//! Redacting any serialisable value, so that a new field is covered without being listed here.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Redactor, key_of, shapes};
use crate::base::Error;
use crate::model::catalogue;

/// Where a string stands in a tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Site<'a> {
    /// The field that holds it or, in a command, the option before it.
    label: &'a str,
    text: &'a str,
    is_key: bool,
}

impl Redactor {
    pub fn learn_tree(&mut self, value: &impl Serialize) -> Result<(), Error> {
        rewrite(&to_tree(value)?, "", &mut |site| {
            let label = site.label.to_ascii_lowercase();
            if label.contains("version") || label.contains("release") {
                self.learn_version(site.text);
            }
            if !site.is_key && shapes::kind_of_value(site.label).is_some() {
                self.learn(&format!("{}=\"{}\"", site.label, site.text));
            }
            self.learn(site.text);
            let is_variable = site.label.contains(char::is_uppercase);
            if !site.is_key && (is_variable || site.label.starts_with("--")) {
                self.learn_hosts(site.label, site.text);
            }
            String::new()
        });
        Ok(())
    }

    pub fn tree<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<T, Error> {
        let tree = to_tree(value)?;
        let mut done = BTreeMap::new();
        let redacted = rewrite(&tree, "", &mut |site| {
            done.entry(site.clone())
                .or_insert_with(|| self.site::<T>(&tree, &site))
                .clone()
        });
        serde_json::from_value(redacted).map_err(unredactable)
    }

    fn site<T: Serialize + DeserializeOwned>(&mut self, tree: &Value, site: &Site<'_>) -> String {
        let is_identifier = site
            .text
            .bytes()
            .all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        let is_ours = site.text.is_empty()
            || catalogue::cause(site.text).is_some()
            || is_identifier && !self.spans(site.text).is_empty() && is_structure::<T>(tree, site);
        match shapes::kind_of_value(site.label).filter(|_| !site.is_key) {
            _ if is_ours => site.text.to_owned(),
            Some(kind) if !(is_identifier && is_structure::<T>(tree, site)) => {
                self.stand_ins.of(kind, &key_of(site.text))
            }
            _ => self.text(site.text),
        }
    }
}

/// JSON does not tell a field's name or an enum's tag from data, but the type does: only data
/// can be changed and still come back the same.
fn is_structure<T: Serialize + DeserializeOwned>(tree: &Value, site: &Site<'_>) -> bool {
    let changed = rewrite(tree, "", &mut |other| {
        if other == *site {
            format!("{}?", other.text)
        } else {
            other.text.to_owned()
        }
    });
    let read_back = T::deserialize(&changed).and_then(serde_json::to_value);
    !read_back.is_ok_and(|read_back| read_back == changed)
}

fn rewrite<'a>(
    value: &'a Value,
    label: &'a str,
    change: &mut impl FnMut(Site<'a>) -> String,
) -> Value {
    match value {
        Value::String(text) => Value::String(change(Site {
            label,
            text,
            is_key: false,
        })),
        Value::Array(items) => {
            let mut option = None;
            let items = items.iter().map(|item| {
                let is_option = item.as_str().is_some_and(|text| text.starts_with("--"));
                let rewritten =
                    rewrite(item, option.filter(|_| !is_option).unwrap_or(label), change);
                option = item
                    .as_str()
                    .filter(|text| text.starts_with('-') && !text.contains('='));
                rewritten
            });
            Value::Array(items.collect())
        }
        Value::Object(fields) => {
            let fields = fields.iter().map(|(key, field)| {
                // A `Fact` wraps what its own field names.
                let inner = if key == "value" && fields.len() == 1 {
                    label
                } else {
                    key
                };
                (
                    change(Site {
                        label,
                        text: key,
                        is_key: true,
                    }),
                    rewrite(field, inner, change),
                )
            });
            Value::Object(fields.collect())
        }
        _ => value.clone(),
    }
}

fn to_tree(value: &impl Serialize) -> Result<Value, Error> {
    serde_json::to_value(value).map_err(unredactable)
}

fn unredactable(error: serde_json::Error) -> Error {
    Error::Refused(format!(
        "private details could not be hidden, so no report was made: {error}"
    ))
}
