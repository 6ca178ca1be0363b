//! `compare`, on the reports of many machines.

use std::fs;

use serde_json::json;

use super::{assert_no_controls, machine_with_stub, read_json, save};
use crate::support::Machine;

#[test]
fn machines_are_grouped_and_the_failing_ones_set_beside_the_working_ones() {
    let (working, broken) = (Machine::new(), machine_with_stub());
    broken.bashrc("export CUDA_NOTE=$'\\e[2J'");
    let helper = Machine::without_driver();
    helper.write(
        "one.json",
        fs::read(save(&working, "report.json", &[])).unwrap(),
    );
    helper.write(
        "two.zip",
        fs::read(save(&broken, "report.zip", &[])).unwrap(),
    );
    helper.write("cut.json", "{");

    let text = helper
        .run(&["compare", "one.json", "two.zip"])
        .expect_code(0)
        .stdout;
    assert_no_controls("compare", &text);
    for part in [
        "Ready: 1 machine",
        "(stub-libcuda): 1 machine",
        "two.zip",
        "/home/USER_1/cuda/lib64/stubs",
    ] {
        assert!(text.contains(part), "{part}: {text}");
    }

    let partial = helper
        .run(&["compare", "--json", "one.json", "two.zip", "cut.json"])
        .expect_code(2);
    assert!(partial.stderr.contains("cut.json"), "{partial}");
    let comparison = partial.json();
    assert_eq!(comparison["unreadable"][0]["file"], "cut.json");
    let group = &comparison["groups"][1];
    assert_eq!(
        (&group["cause"], &group["files"]),
        (&json!("stub-libcuda"), &json!(["two.zip"]))
    );
    let differences = group["differences"].as_array().unwrap();
    assert!(differences.iter().any(
        |difference| difference["name"] == "LD_LIBRARY_PATH" && difference["separates"] == true
    ));
    assert!(
        differences
            .iter()
            .all(|difference| difference["name"] != "Kernel")
    );

    helper.run(&["compare", "one.json"]).expect_code(2);
}

#[test]
fn a_thousand_reports_give_a_page_of_text() {
    let reports = [Machine::new(), machine_with_stub()]
        .map(|machine| read_json(&save(&machine, "report.json", &["--quick"])));
    let helper = Machine::without_driver();
    let write = |index: usize| {
        let mut report = json!({"format": 1, "snapshot": reports[usize::from(index.is_multiple_of(10))]["snapshot"]});
        report["snapshot"]["settings"]["variables"]["CUDA_CACHE_PATH"] =
            format!("/cache/{index}").into();
        helper.write(format!("{index}.json"), report.to_string());
        format!("{index}.json")
    };
    let names: Vec<String> = (0..1000).map(write).collect();
    let arguments: Vec<&str> = ["compare"]
        .into_iter()
        .chain(names.iter().map(String::as_str))
        .collect();
    let text = helper.run(&arguments).expect_code(0).stdout;
    assert!(
        text.contains("Ready: 900 machines") && text.contains("(stub-libcuda): 100 machines"),
        "{text}"
    );
    assert!(text.lines().count() < 60, "{text}");
    assert!(
        text.find("LD_LIBRARY_PATH").unwrap() < text.find("CUDA_CACHE_PATH").unwrap(),
        "{text}"
    );
}
