use super::*;

fn bare_linux() -> Desktop {
    Desktop {
        is_wsl: false,
        environment: Environment::default(),
        cancel: Cancel::default(),
    }
}

#[test]
fn only_web_addresses_are_opened() {
    for address in [
        "calc.exe",
        "file:///etc/passwd",
        "https://a.test/\"; calc",
        "https://a.test/’",
    ] {
        let refusal = bare_linux().open_link(address).unwrap_err().to_string();
        assert!(refusal.ends_with("is not a web address"), "{refusal}");
    }
}

#[test]
fn a_missing_program_leaves_a_next_step() {
    let refusal = bare_linux()
        .open_terminal(Place::Linux)
        .unwrap_err()
        .to_string();
    assert!(
        refusal.ends_with("Open one from the applications menu."),
        "{refusal}"
    );
}
