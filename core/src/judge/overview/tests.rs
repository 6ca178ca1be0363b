use serde_json::{Value, from_value, json};

use super::*;
use crate::judge::health::judge_health;
use crate::judge::judge;
use crate::judge::rules::testing::{framework, passing};
use crate::model::snapshot::{Snapshot, Target};

fn ready() -> Diagnosis {
    judge(&Snapshot::of(vec![
        passing(Target::Driver),
        passing(framework("jax")),
    ]))
}

fn recorded(name: &str) -> Diagnosis {
    let path = format!(
        "{}/../tests/machines/{name}.json",
        env!("CARGO_MANIFEST_DIR")
    );
    let mut report: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    judge(&from_value(report["snapshot"].take()).unwrap())
}

fn card(free_megabytes: u64) -> LiveCard {
    let memory = json!({"total_bytes": 16u64 << 30, "free_bytes": free_megabytes << 20});
    from_value(json!({"memory": memory, "holders": [{"name": "trainer", "bytes": 15u64 << 30}]}))
        .unwrap()
}

#[test]
fn a_full_card_is_not_green_unless_another_has_room() {
    let of = |cards| {
        Overview::of(
            &ready(),
            None,
            Circumstances {
                cards,
                ..Circumstances::default()
            },
        )
    };
    let (full, one_of_two) = ([card(381)], [card(381), card(9000)]);
    let overview = of(&full);
    assert_eq!(overview.status, CardStatus::NeedsAttention);
    assert_eq!(
        overview.headline,
        "Only 381 MB of 16 GB is free on the card"
    );
    let finding = &overview.concerns[0].finding;
    assert!(finding.title.is_empty() && finding.effect.starts_with("trainer holds 15 GB"));
    assert_eq!(overview.chain[0].status, CardStatus::NeedsAttention);
    assert_eq!(
        [of(&one_of_two).status, of(&[]).status],
        [CardStatus::Working; 2]
    );
}

#[test]
fn a_hot_or_faulty_card_is_not_green_and_hides_no_problem_of_the_check() {
    let tested = |wrong_values: u64| {
        let sample = json!({"phase": "load", "celsius": 93, "megahertz": 600, "clock_reasons": 32});
        let gpu = json!({
            "hardware": {"megahertz": 1560}, "samples": vec![sample; 9], "end": "finished",
            "wrong_values": wrong_values, "checked_values": 1000,
        });
        judge_health(&from_value(json!({"gpus": [gpu]})).unwrap())
    };
    let of = |diagnosis, health| {
        let known = Circumstances {
            speed_test: Some(&health),
            ..Circumstances::default()
        };
        let overview = Overview::of(&diagnosis, None, known);
        (overview.status, overview.headline)
    };
    let hot = "The graphics card gets too hot and slows down".to_owned();
    assert_eq!(of(ready(), tested(0)), (CardStatus::NeedsAttention, hot));
    assert_eq!(of(ready(), tested(3)).0, CardStatus::NotWorking);
    let broken = recorded("matmul-rejected");
    assert_eq!(
        of(broken.clone(), tested(0)),
        (CardStatus::NotWorking, broken.headline)
    );
}

#[test]
fn the_link_at_fault_is_marked_and_not_the_one_whose_test_failed() {
    use CardStatus::{NotChecked, NotWorking, Working};
    for (machine, at_fault, statuses) in [
        ("healthy", None, [Working; 4]),
        (
            "stub-driver-first",
            Some("Settings"),
            [Working, Working, NotWorking, NotChecked],
        ),
        (
            "xla-flag-removed",
            Some("Settings"),
            [Working, Working, NotWorking, NotChecked],
        ),
        (
            "matmul-needs-flags",
            Some("JAX"),
            [Working, Working, NotWorking, NotChecked],
        ),
        (
            "first-allocation-fails",
            Some("Driver"),
            [Working, NotWorking, NotChecked, NotChecked],
        ),
    ] {
        let chain = Overview::of(&recorded(machine), None, Circumstances::default()).chain;
        assert_eq!(
            chain.each_ref().map(|link| link.status),
            statuses,
            "{machine}"
        );
        let broken = chain.iter().find(|link| link.status == NotWorking);
        assert_eq!(broken.map(|link| link.name.as_str()), at_fault, "{machine}");
    }
}
