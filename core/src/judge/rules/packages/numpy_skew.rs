//! The kind of version skew in which a framework fails on the installed NumPy.

use pep440_rs::Version;

use super::installation::Installation;
use crate::judge::rules::Failure;

/// What compiled code for NumPy 1 says under NumPy 2, and what NumPy 2 says of a removed name.
const FOR_NUMPY_1: &[&str] = &[
    "compiled using NumPy 1.x cannot be run",
    "_ARRAY_API not found",
    "numpy.core.multiarray failed to import",
    "numpy.core._multiarray_umath failed to import",
    "numpy.dtype size changed",
    "removed in the NumPy 2.0",
];
const NO_SUCH_NAME: &[&str] = &["module 'numpy' has no attribute '", "cannot import name '"];
/// The release that removed each name.
const REMOVED: &[([u64; 2], &[&str])] = &[
    (
        [1, 24],
        &[
            "bool", "complex", "float", "int", "long", "object", "str", "typeDict",
        ],
    ),
    (
        [2, 0],
        &[
            "bool8",
            "ComplexWarning",
            "cumproduct",
            "int0",
            "product",
            "sometrue",
        ],
    ),
    ([2, 4], &["in1d", "trapz"]),
];

/// What is wrong, and the requirement that puts it right.
pub(super) fn find(installation: Installation, failure: &Failure) -> Option<(String, String)> {
    let numpy = installation.python.package("numpy")?;
    let installed: Version = numpy.version.parse().ok()?;
    let text = failure.run.error_text();
    let lines = || {
        text.lines()
            .filter(|line| line.to_lowercase().contains("numpy"))
    };
    let (line, limit) =
        lines().find_map(|line| Some((line, first_unsuitable(line, &installed)?)))?;
    let needs = installation.needs();
    let unmet = needs
        .iter()
        .find(|need| need.name() == "numpy" && need.has_wrong_version());
    let requirement = match unmet {
        Some(need) => need.text(),
        None if limit <= installed => format!("numpy<{limit}"),
        None => return None,
    };
    let name = installation.framework.name;
    Some((
        format!(
            "{name} does not work with numpy {installed}: {}",
            line.trim()
        ),
        requirement,
    ))
}

/// The first release of NumPy that the line rules out.
fn first_unsuitable(line: &str, installed: &Version) -> Option<Version> {
    if FOR_NUMPY_1.iter().any(|phrase| line.contains(phrase)) {
        return Some(Version::new([2, 0]));
    }
    // "Numba needs NumPy 2.2 or less. Got NumPy 2.3."
    if let Some((_, rest)) = line.split_once("needs NumPy ") {
        let (major, minor) = rest.split_once(" or less")?.0.split_once('.')?;
        return Some(Version::new([
            major.parse().ok()?,
            minor.parse::<u64>().ok()?.checked_add(1)?,
        ]));
    }
    let (_, rest) = NO_SUCH_NAME
        .iter()
        .find_map(|phrase| line.split_once(phrase))?;
    let name = rest
        .split('\'')
        .next()
        .filter(|_| line.contains("'numpy"))?;
    match REMOVED.iter().find(|(_, names)| names.contains(&name)) {
        Some((release, _)) => Some(Version::new(release)),
        // The newest release is the likeliest to have removed it, and the retest will tell.
        None => Some(Version::new(installed.release().get(..2)?)),
    }
}

#[cfg(test)]
mod tests {
    use crate::judge::rules::packages::testing::failure;
    use crate::model::snapshot::Snapshot;

    fn command(numpy: &str, requires: &[&str], detail: &str) -> Option<String> {
        let snapshot = Snapshot::of(vec![failure("jax", "elementwise", detail)])
            .with_package("jax", "0.5.3", requires)
            .with_package("numpy", numpy, &[]);
        let preview = snapshot
            .finding("companion-version-skew")?
            .fixes
            .remove(0)
            .preview;
        Some(
            preview
                .strip_prefix("/env/bin/python -m pip install 'jax==0.5.3' ")?
                .to_owned(),
        )
    }

    #[test]
    fn numpy_moves_to_a_release_that_has_what_the_framework_wants() {
        let lacks = |name| format!("AttributeError: module 'numpy' has no attribute '{name}'");
        for (numpy, requires, detail, expected) in [
            ("2.5.2", "numpy", lacks("row_stack"), "'numpy<2.5'"),
            ("2.5.2", "numpy", lacks("trapz"), "'numpy<2.4'"),
            ("1.24.0", "numpy>=1.25", lacks("dtypes"), "'numpy>=1.25'"),
            (
                "2.1.0",
                "numpy",
                "ValueError: numpy.dtype size changed".into(),
                "'numpy<2.0'",
            ),
            (
                "2.3.0",
                "numpy",
                "Numba needs NumPy 2.2 or less. Got 2.3.".into(),
                "'numpy<2.3'",
            ),
        ] {
            assert_eq!(command(numpy, &[requires], &detail).unwrap(), expected);
        }
    }

    #[test]
    fn other_failures_are_not_blamed_on_numpy() {
        assert_eq!(command("2.5.2", &["numpy<2"], "the disk is full"), None);
        assert_eq!(
            command("2.5.2", &[], "module 'jax.numpy' has no attribute 'x'"),
            None
        );
        assert_eq!(
            command("1.26.4", &[], "numpy.core.multiarray failed to import"),
            None
        );
    }
}
