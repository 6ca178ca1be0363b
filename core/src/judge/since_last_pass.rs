//! "It worked yesterday": tells a problem's card what changed since the last pass.

use std::collections::HashSet;

use crate::base::text::{counted, readable_time};
use crate::model::diagnosis::{Area, Diagnosis, Evidence, Finding, Fix, Severity};
use crate::model::packages::table;
use crate::model::snapshot::history::{Difference, Layer, SinceLastPass};
use crate::model::snapshot::python::Package;
use crate::model::snapshot::{List, Snapshot};
use crate::model::wording;

const LISTED_CHANGES: usize = 12;

/// Pure, so that a saved report says the same when it is judged again.
pub(crate) fn mention_changes(snapshot: &Snapshot, diagnosis: &mut Diagnosis) {
    let Some(since) = &snapshot.since_last_pass else {
        return;
    };
    let mut findings = diagnosis.findings.iter_mut();
    // An app's own snapshot tells what changed for that app.
    let is_own = |finding: &Finding| snapshot.app.is_some() || finding.area != Area::App;
    let Some(finding) = findings.find(|it| it.severity == Severity::Error && is_own(it)) else {
        return;
    };
    let differences = likeliest_first(&since.differences, finding);
    let update = harmful_update(snapshot, since, finding);
    let outcome = match summary(&differences) {
        _ if update.is_some() => update.unwrap_or_default(),
        summary if summary.is_empty() => {
            "Nothing that GPU Ready records has changed since".to_owned()
        }
        summary => format!("What changed since then: {summary}"),
    };
    let passed_at = readable_time(&since.passed_at);
    let effect = format!(
        "{} A check passed on {passed_at}. {outcome}.",
        finding.effect
    );
    effect.trim_start().clone_into(&mut finding.effect);
    let mut lines: Vec<String> = differences
        .iter()
        .take(LISTED_CHANGES)
        .map(|change| describe(change))
        .collect();
    if differences.len() > LISTED_CHANGES {
        lines.push(format!("and {} more", differences.len() - LISTED_CHANGES));
    }
    let evidence = |line| Evidence {
        text: format!("Changed since it worked: {line}"),
        file: None,
        line: None,
    };
    finding.evidence.extend(lines.into_iter().map(evidence));
}

/// Where a package fix would replace or add to a framework that has been installed since.
fn harmful_update(snapshot: &Snapshot, since: &SinceLastPass, finding: &Finding) -> Option<String> {
    finding.fixes.iter().find_map(Fix::repair)?;
    let frameworks: Vec<_> = finding
        .targets
        .iter()
        .filter_map(|it| table::framework(it))
        .collect();
    let is_own = |package: &&Package| frameworks.iter().any(|it| it.owns(&package.name));
    let mut packages = snapshot.python.value()?.packages.iter().filter(is_own);
    let package = packages.find(|it| it.installed_at.as_ref() > Some(&since.passed_at))?;
    let Package {
        name,
        version,
        installed_at,
        ..
    } = package;
    let mut differences = since.differences.iter();
    let change = match differences.find(|it| it.layer == Layer::Package && it.name == *name) {
        Some(Difference {
            before: Some(old), ..
        }) => format!("an update replaced {name} {old} with {version}"),
        Some(_) => format!("{name} {version} was installed"),
        None => format!("{name} {version} was installed again"),
    };
    Some(format!(
        "On {}, {change}",
        readable_time(installed_at.as_ref()?)
    ))
}

/// First what the cause names, then what its evidence names, then what GPU work depends on.
fn likeliest_first<'a>(differences: &'a [Difference], finding: &Finding) -> Vec<&'a Difference> {
    let in_cause: HashSet<&str> = words(&finding.cause).collect();
    let in_evidence: HashSet<&str> = finding
        .evidence
        .iter()
        .flat_map(|evidence| words(&evidence.text))
        .collect();
    let mut sorted: Vec<&Difference> = differences.iter().collect();
    sorted.sort_by_cached_key(
        |Difference {
             layer, name, after, ..
         }| {
            let is_among = |words: &HashSet<&str>| {
                words.contains(name.as_str())
                    || after
                        .as_deref()
                        .is_some_and(|value| value.len() > 4 && words.contains(value))
            };
            (
                !is_among(&in_cause),
                !layer.bears_on_gpu(name),
                !is_among(&in_evidence),
                *layer,
            )
        },
    );
    sorted
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| c.is_whitespace() || ",:;=()`'\"".contains(c));
    words.map(|word| word.trim_end_matches('.'))
}

/// In plain words, in the order of the differences.
fn summary(differences: &[&Difference]) -> String {
    let mut layers: Vec<(Layer, Vec<&str>)> = Vec::new();
    for difference in differences {
        match layers
            .iter_mut()
            .find(|(layer, _)| *layer == difference.layer)
        {
            Some((_, names)) => names.push(&difference.name),
            None => layers.push((difference.layer, vec![&difference.name])),
        }
    }
    wording::list(layers.iter().map(|(layer, names)| match layer {
        Layer::Driver if *names == ["GPU"] => "the graphics card".to_owned(),
        Layer::Driver => "the NVIDIA driver".to_owned(),
        Layer::System if *names == ["Kernel"] => "the Linux kernel".to_owned(),
        Layer::System => "the operating system".to_owned(),
        Layer::Setting => counted(names.len(), "setting", "settings"),
        Layer::Library => counted(names.len(), "library", "libraries"),
        Layer::Python => "Python".to_owned(),
        Layer::Package => counted(names.len(), "Python package", "Python packages"),
    }))
}

fn describe(
    Difference {
        layer,
        name,
        before,
        after,
    }: &Difference,
) -> String {
    if let (Layer::Setting, Some(before), Some(after)) = (layer, before, after)
        && let Some(entries) = changed_entries(name, before, after)
    {
        return format!("{name} {entries}");
    }
    let [before, after] = [before, after].map(|value| match value.as_deref() {
        Some("") => "empty",
        value => value.unwrap_or(layer.absence()),
    });
    format!("{name} was {before} and is now {after}")
}

/// For a long list, only the entries that came or went.
fn changed_entries(name: &str, before: &str, after: &str) -> Option<String> {
    let lists = [("PATH", List::Paths), ("FLAGS", List::Flags)];
    let (_, list) = lists
        .into_iter()
        .find(|(ending, _)| name.ends_with(ending))?;
    let only_in = |verb: &str, one: &str, other: &str| {
        let others: HashSet<&str> = list.split(other).into_iter().collect();
        let mut entries = list.split(one);
        entries.retain(|entry| !entry.is_empty() && !others.contains(entry));
        (!entries.is_empty()).then(|| format!("{verb} {}", entries.join(", ")))
    };
    let parts = [
        only_in("gained", after, before),
        only_in("lost", before, after),
    ];
    Some(wording::list(parts.into_iter().flatten())).filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::judge;
    use crate::model::diagnosis::Area;

    fn mentioned(changes: &[(Layer, &str, Option<&str>, Option<&str>)]) -> Finding {
        let differences = changes
            .iter()
            .map(|(layer, name, before, after)| Difference {
                layer: *layer,
                name: (*name).to_owned(),
                before: before.map(str::to_owned),
                after: after.map(str::to_owned),
            });
        let since = SinceLastPass {
            passed_at: "2026-12-24T09:05:00Z".into(),
            differences: differences.collect(),
        };
        let mut diagnosis = judge(&Snapshot::default());
        diagnosis.findings = vec![Finding::new(
            "stub-libcuda",
            Area::Driver,
            "",
            "LD_LIBRARY_PATH has a stub.",
        )];
        mention_changes(
            &Snapshot {
                since_last_pass: Some(since),
                ..Snapshot::default()
            },
            &mut diagnosis,
        );
        diagnosis.findings.remove(0)
    }

    #[test]
    fn what_the_cause_names_comes_first_and_the_unrelated_last() {
        let finding = mentioned(&[
            (Layer::Package, "requests", None, Some("2.32.0")),
            (Layer::Package, "jax", Some("0.5.0"), Some("0.5.3")),
            (Layer::System, "Kernel", Some("6.8.0"), Some("6.11.0")),
            (
                Layer::Setting,
                "LD_LIBRARY_PATH",
                Some("/a:/b"),
                Some("/stubs:/a"),
            ),
        ]);
        assert_eq!(
            finding.effect,
            "A check passed on 24 December 2026 at 09:05 UTC. What changed since then: 1 setting, \
             the Linux kernel and 2 Python packages."
        );
        let lines: Vec<_> = finding
            .evidence
            .iter()
            .map(|line| line.text.split_once(": ").unwrap().1)
            .collect();
        assert_eq!(
            lines,
            [
                "LD_LIBRARY_PATH gained /stubs and lost /b",
                "Kernel was 6.8.0 and is now 6.11.0",
                "jax was 0.5.0 and is now 0.5.3",
                "requests was not installed and is now 2.32.0",
            ]
        );
    }

    #[test]
    fn no_change_is_worth_saying_too() {
        assert!(
            mentioned(&[])
                .effect
                .ends_with("Nothing that GPU Ready records has changed since.")
        );
    }
}
