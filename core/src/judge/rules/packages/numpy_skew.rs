//! The kind of version skew in which a framework fails on the installed NumPy.

use pep440_rs::Version;

use super::installation::Installation;
use super::package_fix;
use crate::base::version;
use crate::judge::rules::Failure;
use crate::model::diagnosis::Finding;
use crate::model::snapshot::StageName;
use crate::model::wording;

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

pub(super) struct Skew<'a> {
    installation: Installation<'a>,
    cause: String,
    /// What puts it right.
    requirement: String,
    wants_newer: bool,
}

pub(super) fn find<'a>(failure: &Failure<'a>) -> Option<Skew<'a>> {
    let installation = Installation::failing(failure)?;
    let installed: Version = installation.python.package("numpy")?.version.parse().ok()?;
    let text = failure.run.error_text();
    let mut lines = (text.lines()).filter(|line| line.to_lowercase().contains("numpy"));
    let telling = lines.find_map(|line| Some((line, first_unsuitable(line, &installed)?)));
    let needs = installation.needs();
    let unmet = needs
        .iter()
        .find(|need| need.name() == "numpy" && need.has_wrong_version());
    let name = installation.framework.name;
    let quoting = |line: &str| {
        format!(
            "{name} does not work with numpy {installed}: {}",
            line.trim()
        )
    };
    let (cause, requirement) = match (telling, unmet) {
        (Some((line, _)), Some(need)) => (quoting(line), need.text()),
        (Some((line, limit)), None) if limit <= installed => {
            (quoting(line), format!("numpy<{limit}"))
        }
        // An old NumPy breaks other packages in turn, whose errors need not name it.
        (None, Some(need))
            if *failure.stage() == StageName::Import
                && (need.wants_newer() || failure.mentions(&["numpy"])) =>
        {
            (need.mismatch()?, need.text())
        }
        _ => return None,
    };
    Some(Skew {
        installation,
        cause,
        requirement,
        wants_newer: unmet.is_some_and(|need| need.wants_newer()),
    })
}

/// The same for every framework that wants NumPy moved the same way, so that they merge into one.
pub(super) fn finding(id: &str, failure: &Failure) -> Option<Finding> {
    let own = find(failure)?;
    let failed = failure.round.runs.iter().filter(|run| run.failed());
    let all: Vec<Skew> = failed
        .filter_map(|run| find(&Failure::new(failure.snapshot, failure.round_index, run)))
        .filter(|other| other.wants_newer == own.wants_newer)
        .collect();
    let names = wording::list(all.iter().map(|it| it.installation.framework.name));
    let verb = if all.len() > 1 { "don't" } else { "doesn't" };
    let title = format!("{names} {verb} work with the installed NumPy");
    let causes: Vec<&str> = all.iter().map(|it| it.cause.as_str()).collect();
    let mut requirements: Vec<String> = all.iter().map(|it| it.requirement.clone()).collect();
    requirements.sort();
    requirements.dedup();
    let (installer, text) = (own.installation.installer(), "Download it.");
    let operation = match installer.is_conda() {
        true => installer.conda_install(text, &requirements),
        false => installer
            .install(text, &requirements)
            .keeping(all.iter().filter_map(|it| it.installation.pin())),
    };
    let fix = package_fix(
        installer,
        "Install a version of NumPy that fits.",
        vec![operation],
    );
    Some(
        own.installation
            .finding(id, title, wording::sentences(&causes))
            .with_fix(fix),
    )
}

/// The first release of NumPy that the line rules out.
fn first_unsuitable(line: &str, installed: &Version) -> Option<Version> {
    if FOR_NUMPY_1.iter().any(|phrase| line.contains(phrase)) {
        return Some(Version::new([2, 0]));
    }
    // "Numba needs NumPy 2.2 or less. Got NumPy 2.3."
    if let Some((_, rest)) = line.split_once("needs NumPy ") {
        let (major, minor) = version::major_minor(rest.split_once(" or less")?.0)?;
        return Some(Version::new([major.into(), u64::from(minor) + 1]));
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

    #[test]
    fn an_old_numpy_under_two_frameworks_is_one_finding_with_one_repair() {
        let runs = vec![
            failure("cupy", "import", "numpy.core.multiarray failed to import"),
            failure(
                "jax",
                "import",
                "module 'numpy.dtypes' has no attribute 'StringDType'",
            ),
        ];
        let snapshot = Snapshot::of(runs)
            .with_package("cupy-cuda13x", "14.2.0", &["numpy<2.6,>=2.0"])
            .with_package("jax", "0.11.2", &["numpy>=2.1"])
            .with_package("numpy", "1.26.4", &[]);
        assert_eq!(snapshot.alarms(), ["companion-version-skew"]);
        let finding = snapshot.finding("companion-version-skew").unwrap();
        assert_eq!(finding.effect, "CuPy and JAX can't use the graphics card.");
        assert_eq!(finding.fixes.len(), 1);
        assert!(
            finding.fixes[0]
                .preview
                .ends_with("'numpy>=2.0,<2.6' 'numpy>=2.1'")
        );
    }
}
