//! A few lines of Python that repeat a failing stage without GPU Ready.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::snapshot::{Stage, Target};
use crate::model::wording;

static RECIPES: LazyLock<BTreeMap<String, Recipe>> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../resources/report/reproduce.toml"))
        .expect("the tests read it")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recipe {
    /// Every script starts with this. Alone, it repeats loading or importing.
    start: String,
    /// The stages that later ones need, in order.
    #[serde(default)]
    chain: Vec<String>,
    #[serde(default)]
    stages: BTreeMap<String, String>,
}

/// Only a number and a soname of GPU Ready's own list go into it, so no text from the machine
/// becomes code.
pub(super) fn script(target: &Target, stage: &Stage) -> Option<String> {
    let (recipe, soname) = match target {
        Target::Library(name) if crate::model::libraries::LIBRARIES.contains(&name.as_str()) => {
            (RECIPES.get(wording::library_stem(name))?, name.as_str())
        }
        _ => (RECIPES.get(target.id())?, ""),
    };
    let first_stage = if target.runs_in_python() {
        "import"
    } else {
        "load"
    };
    let is_start = [first_stage, "start"].contains(&stage.name.as_str());
    let earlier = recipe
        .chain
        .iter()
        .take_while(|name| !is_start && **name != stage.name);
    let steps = earlier
        .chain([&stage.name])
        .filter_map(|name| recipe.stages.get(name));
    let lines: Vec<&str> = [&recipe.start]
        .into_iter()
        .chain(steps)
        .map(|step| step.trim())
        .collect();
    (is_start || recipe.stages.contains_key(&stage.name)).then(|| {
        lines
            .join("\n")
            .replace("{soname}", soname)
            .replace("{device}", &stage.device.unwrap_or(0).to_string())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script_for(target: &Target, stage: &str) -> Option<String> {
        script(
            target,
            &Stage {
                name: stage.to_owned(),
                device: Some(1),
                ..Stage::default()
            },
        )
    }

    #[test]
    fn every_framework_and_library_has_a_recipe() {
        for framework in crate::model::packages::frameworks::FRAMEWORKS {
            let target = Target::Framework(framework.module.to_owned());
            let script =
                script_for(&target, "device").unwrap_or_else(|| panic!("{}", framework.module));
            assert!(script.contains(framework.module), "{script}");
        }
        for soname in crate::model::libraries::LIBRARIES {
            assert!(
                script_for(&Target::Library((*soname).to_owned()), "init")
                    .unwrap()
                    .contains(soname)
            );
        }
    }

    #[test]
    fn a_script_has_the_stages_that_the_failing_one_needs_and_no_others() {
        let script = script_for(&Target::Driver, "allocate").unwrap();
        assert!(
            script.contains("cuInit")
                && script.contains("byref(device), 1)")
                && script.contains("cuMemAlloc")
        );
        assert!(!script.contains("cuLaunchKernel"));
        assert!(
            !script_for(&Target::Driver, "load")
                .unwrap()
                .contains("cuInit")
        );
    }

    #[test]
    fn every_script_is_python() {
        let steps = RECIPES
            .values()
            .flat_map(|recipe| recipe.stages.values().chain([&recipe.start]));
        let source = steps
            .map(|step| step.trim().replace("{device}", "0"))
            .collect::<Vec<_>>();
        let mut python = std::process::Command::new("python3");
        python
            .args(["-c", "import ast, sys; [*map(ast.parse, sys.argv[1:])]"])
            .args(source);
        assert!(python.status().unwrap().success());
    }

    #[test]
    fn no_name_from_the_machine_becomes_code() {
        assert_eq!(
            script_for(
                &Target::Library("libcudart.so\"); evil(\"".to_owned()),
                "load"
            ),
            None
        );
    }
}
