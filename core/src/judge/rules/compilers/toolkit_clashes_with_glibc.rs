//! glibc 2.41 added `cospi` and `sinpi`, and 2.42 `rsqrt`, which older toolkits declare otherwise.
//! Every version of GCC then fails: <https://github.com/opencv/opencv/issues/27111>.

use super::line_with;
use crate::judge::rules::{Failure, Rule};
use crate::model::diagnosis::{Finding, Fix, Step};

pub(super) const RULE: Rule = Rule {
    id: "toolkit-clashes-with-glibc",
    uncured,
    ..Rule::SILENT
};

fn uncured(failure: &Failure) -> Option<Finding> {
    let line = line_with(failure, &["exception specification is incompatible"])
        .filter(|_| failure.mentions(&["cospi", "sinpi", "rsqrt"]))?;
    let title = "The CUDA toolkit is too old for this version of Linux";
    let cause = format!("Its headers clash with those of the system's C library: {line}");
    let step = Step::linux("Install the newest CUDA toolkit that your software supports. Another C++ compiler does not help.")
        .with_link("https://developer.nvidia.com/cuda-toolkit-archive");
    let fix = Fix::manual("Build with a newer CUDA toolkit.", vec![step]);
    Some(failure.finding(RULE.id, title, cause).with_fix(fix))
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::judge::rules::testing::{failing, framework};
    use crate::model::snapshot::Snapshot;

    #[test]
    fn only_the_new_functions_of_glibc_count() {
        let alarms = |function: &str| {
            let error = format!(
                "/usr/include/bits/mathcalls.h(79): error: exception specification is incompatible \
                 with that of previous function \"{function}\""
            );
            Snapshot::of(vec![failing(
                framework("cupy"),
                "elementwise",
                None,
                &error,
            )])
            .alarms()
        };
        assert_eq!(alarms("cospi"), [RULE.id]);
        assert_eq!(alarms("my_own"), ["unexplained-failure"]);
    }
}
