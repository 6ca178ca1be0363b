//! A program written against the released `gpu-ready-core` still compiles.
//!
//! Each thing that such a program can rely on is one line of text, and no released line may go.
//! The comparison is strict: it also rejects a wider parameter type, or `Self` for a type's name.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use public_api::PublicItem;
use serde_json::Value;

use super::build::{Version, rustdoc_json};
use crate::support::succeed;

/// What rustdoc says of each item of a crate, by the item's id.
struct Index(Value);

impl Index {
    fn item(&self, id: impl ToString) -> &Value {
        &self.0[id.to_string()]
    }

    fn items(&self, ids: &Value) -> Vec<&Value> {
        let ids = ids.as_array().into_iter().flatten();
        ids.map(|id| self.item(id)).collect()
    }

    /// The line of a trait's `impl` already settles the signatures of its methods.
    fn is_method_of_trait_impl(&self, item: &PublicItem) -> bool {
        let is_trait_impl = |id| self.item(id)["inner"]["impl"]["trait"].is_object();
        self.item(item.id().0)["inner"]["function"].is_object()
            && item.parent_id().is_some_and(|id| is_trait_impl(id.0))
    }

    /// The list that a program spells out in full to build, match or implement this item.
    fn complete_list(&self, item: &Value) -> Option<String> {
        let attributes = item["attrs"].as_array()?;
        if attributes.contains(&"non_exhaustive".into()) {
            return None;
        }
        let (kind, details) = item["inner"].as_object()?.iter().next()?;
        let members = match (kind.as_str(), &details["kind"]) {
            ("enum", _) => self.items(&details["variants"]),
            ("trait", _) => {
                let mut members = self.items(&details["items"]);
                members.retain(|member| member["inner"]["function"]["has_body"] != true);
                members
            }
            ("struct" | "variant", Value::String(_)) => return Some("no fields".to_owned()),
            ("struct" | "variant", Value::Object(shape)) => match shape.values().next()? {
                // A private field, which rules out a full list, is null in a tuple.
                Value::Array(ids) if !ids.contains(&Value::Null) => {
                    return Some(format!("{} fields", ids.len()));
                }
                named if named["has_stripped_fields"] == false => self.items(&named["fields"]),
                _ => return None,
            },
            _ => return None,
        };
        let names: BTreeSet<&str> = members.iter().flat_map(|it| it["name"].as_str()).collect();
        Some(format!("exactly {names:?}"))
    }

    /// The order of variants without fields decides what `as` and a derived `<` give.
    fn variant_positions(&self, item: &Value) -> Vec<String> {
        let variants = self.items(&item["inner"]["enum"]["variants"]);
        let is_plain = |variant: &&Value| variant["inner"]["variant"]["kind"] == "plain";
        if !variants.iter().all(is_plain) {
            return Vec::new();
        }
        let position =
            |(index, variant): (usize, &&Value)| format!("{} at {index}", variant["name"]);
        variants.iter().enumerate().map(position).collect()
    }
}

fn promises(rustdoc_file: &Path) -> BTreeSet<String> {
    let mut json: Value = serde_json::from_slice(&fs::read(rustdoc_file).unwrap()).unwrap();
    let index = Index(json["index"].take());
    let api = public_api::Builder::from_rustdoc_json(rustdoc_file)
        .omit_blanket_impls(true)
        .build()
        .unwrap_or_else(|error| {
            let format = &json["format_version"];
            panic!("use a version of public-api that reads rustdoc's format {format}: {error}")
        });
    let mut promises = BTreeSet::new();
    for item in api.items() {
        let text = item.to_string();
        // No program relies on the lack of a trait, or on a trait that stable Rust cannot name.
        let is_no_promise = [" !core::", "::marker::Freeze ", "::marker::UnsafeUnpin "]
            .iter()
            .any(|part| text.contains(part));
        if is_no_promise || index.is_method_of_trait_impl(item) {
            continue;
        }
        // `complete_list` speaks for the attribute, and "(_)" is a private field.
        let text = text.replace("#[non_exhaustive] ", "").replace("(_)", "");
        let details = index.item(item.id().0);
        let lists = index.complete_list(details).into_iter();
        for list in lists.chain(index.variant_positions(details)) {
            promises.insert(format!("{text} has {list}"));
        }
        // A `const fn` also serves as a plain one.
        promises.insert(text.replace("const fn ", "fn "));
        promises.insert(text);
    }
    promises
}

#[test]
#[ignore = "compiles the released commit"]
fn every_released_rust_item_keeps_its_type() {
    let [released, today] =
        [Version::Released, Version::Today].map(|version| promises(&version.document_core()));
    assert!(released.contains("pub const gpu_ready_core::VERSION: &str"));
    let broken: Vec<&str> = released.difference(&today).map(String::as_str).collect();
    assert!(
        broken.is_empty(),
        "released, and no longer true:\n{}",
        broken.join("\n")
    );
}

/// Without `std`, rustdoc has fewer traits to go through.
const SAMPLE: &str = "
    #![no_std]
    mod inner {
        #[derive(Clone)] pub struct Size { pub width: u32 }
        #[non_exhaustive] pub struct Card { pub size: Size }
        pub struct Handle(u8);
        pub struct Local { count: *const u8 }
        pub struct Pair(pub u8, pub u8);
        pub enum Level { Low, High }
        #[non_exhaustive] pub enum Kind { Old, New }
        pub enum Event { Moved { by: u8 }, Named(char), Ended }
        pub trait Reader { fn read(&self); }
        impl Size { pub const fn area(&self) -> u64 { 0 } }
        pub fn measure(card: &Card) -> Option<Size> { None }
    }
    pub use inner::*;
";

fn promises_of(code: &str) -> BTreeSet<String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("sample.rs"), code).unwrap();
    succeed(
        Command::new(rustdoc_json())
            .args(["--edition=2024", "sample.rs", "--out-dir"])
            .arg(folder.path())
            .arg("--crate-type=lib")
            .current_dir(&folder),
    );
    promises(&folder.path().join("sample.json"))
}

fn promises_after_replacing(old: &str, new: &str) -> BTreeSet<String> {
    assert!(SAMPLE.contains(old), "the sample has no {old:?}");
    promises_of(&SAMPLE.replace(old, new))
}

#[test]
fn the_comparison_names_the_item_of_each_kind_of_break() {
    let before = promises_of(SAMPLE);
    for (old, new, item) in [
        ("pub fn measure", "fn measure", "measure"),
        ("card: &Card", "card: Card", "measure"),
        ("Option<Size>", "Option<Card>", "measure"),
        ("const fn", "fn", "area"),
        ("width: u32", "width: u64", "width"),
        ("width: u32", "width: u32, pub height: u32", "Size"),
        ("width: u32", "width: u32, private: u32", "Size"),
        ("#[derive(Clone)]", "", "Clone"),
        ("Handle(u8)", "Handle(*const u8)", "Send"),
        ("pub u8, pub u8", "pub u8, pub u8, u8", "Pair"),
        (
            "pub struct Size",
            "#[non_exhaustive] pub struct Size",
            "Size",
        ),
        (
            "pub struct Pair",
            "#[non_exhaustive] pub struct Pair",
            "Pair",
        ),
        (
            "pub enum Level",
            "#[non_exhaustive] pub enum Level",
            "Level",
        ),
        ("Low, High", "Low, High, Highest", "Level"),
        ("Old, New", "Old", "New"),
        ("Old, New", "New, Old", "Kind"),
        ("by: u8", "by: u8, to: u8", "Moved"),
        ("Named(char)", "Named(u32)", "Named"),
        ("Ended", "Ended { early: bool }", "Ended"),
        ("read(&self);", "read(&self); fn close(&self);", "Reader"),
    ] {
        let after = promises_after_replacing(old, new);
        let broken: Vec<_> = before.difference(&after).collect();
        assert!(
            broken.iter().any(|line| line.contains(item)),
            "{old:?} to {new:?} gave {broken:?}"
        );
    }
}

#[test]
fn the_comparison_allows_additions_and_private_changes() {
    let before = promises_of(SAMPLE);
    for (old, new) in [
        ("inner", "moved"),
        ("inner::*;", "inner::*; pub fn added() {}"),
        ("card: &Card", "renamed: &Card"),
        ("pub fn measure", "pub const fn measure"),
        ("derive(Clone)", "derive(Clone, Debug)"),
        (
            "#[derive(Clone)]",
            "impl Clone for Size { fn clone(&self) -> Self { todo!() } }",
        ),
        ("size: Size", "size: Size, pub name: char"),
        ("#[non_exhaustive]", ""),
        ("Old, New", "Old, New, Newest"),
        ("Handle(u8);", "Handle { number: u64 }"),
        ("*const u8", "u8, pub name: char"),
        ("read(&self);", "read(&self); fn close(&self) {}"),
    ] {
        let after = promises_after_replacing(old, new);
        let broken: Vec<_> = before.difference(&after).collect();
        assert!(broken.is_empty(), "{old:?} to {new:?} gave {broken:?}");
    }
}
