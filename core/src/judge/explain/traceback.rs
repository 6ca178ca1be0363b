//! The Python environment that a traceback came from.

use std::sync::LazyLock;

use regex::Regex;

/// `File "/home/me/my env/lib/python3.12/site-packages/torch/__init__.py", line 9`, or a
/// notebook's `File ~/env/lib/python3.12/site-packages/jax/_src/api.py:12`.
static PACKAGE_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(
        r#"(?:"(~?/[^"\pC]*?)|(?:^|[\s'(=])(~?/[^\s"':\pC]*?))/lib(?:64)?/(python3(?:\.[0-9]+t?)?)/(site|dist)-packages/"#,
    )
    .expect("the expression is valid")
});

/// From the text alone, so the path may start with `~` and need not exist.
pub(super) fn interpreter(line: &str) -> Option<String> {
    if !line.contains("-packages/") {
        return None;
    }
    let found = PACKAGE_PATH.captures(line)?;
    let prefix = found.get(1).or(found.get(2))?.as_str();
    let python = &found[3];
    Some(if &found[4] == "dist" || prefix.ends_with("/.local") {
        format!("/usr/bin/{python}")
    } else if matches!(prefix, "/usr" | "/usr/local") {
        format!("{prefix}/bin/{python}")
    } else {
        format!("{prefix}/bin/python")
    })
}

#[cfg(test)]
mod tests {
    use super::interpreter;

    #[test]
    fn the_interpreter_follows_from_the_package_folder() {
        for (line, expected) in [
            (
                r#"File "/srv/my env/lib/python3.12/site-packages/a.py""#,
                "/srv/my env/bin/python",
            ),
            (
                "File ~/envs/ml/lib/python3.11/site-packages/jax/api.py:7",
                "~/envs/ml/bin/python",
            ),
            (
                "/usr/local/lib/python3.10/dist-packages/a.py:1: Warning",
                "/usr/bin/python3.10",
            ),
            (
                "in /home/u/.local/lib/python3.9/site-packages/a.so",
                "/usr/bin/python3.9",
            ),
        ] {
            assert_eq!(interpreter(line).as_deref(), Some(expected));
        }
        assert_eq!(interpreter(r#"File "/srv/train.py", line 3"#), None);
    }
}
