//! Plans a new environment from the latest check, for the user to confirm.

use std::path::PathBuf;
use std::sync::Arc;

use egui::Context;
use gpu_ready_core::{Cancel, Check, Framework, SetupPlan};

use super::screens::setup::{Proposal, SetupView};
use super::task::{Task, finished};
use super::wording::Plain;

#[derive(Default)]
pub struct Planner {
    pub view: SetupView,
    folder: Option<PathBuf>,
    /// The check that the plan was, or is being, made from.
    source: Option<Arc<Check>>,
    task: Option<Task<SetupPlan>>,
    plan: Option<SetupPlan>,
}

impl Planner {
    pub fn want(&mut self, framework: Option<Framework>) {
        *self = Self {
            view: SetupView {
                framework,
                ..Default::default()
            },
            ..Default::default()
        };
    }

    /// The environment gets a folder of its own in there, so it mixes with nothing.
    pub fn place_in(&mut self, parent: PathBuf) {
        self.want(self.view.framework);
        self.folder = self
            .view
            .framework
            .map(|framework| framework.new_folder_in(&parent));
    }

    /// The plan that the user has confirmed, after which the page starts afresh.
    pub fn take_plan(&mut self) -> Option<SetupPlan> {
        std::mem::take(self).plan
    }

    pub fn update(&mut self, context: &Context, check: Option<&Arc<Check>>, is_checking: bool) {
        self.view.is_waiting = is_checking || check.is_some();
        if self.source.as_ref().map(Arc::as_ptr) != check.map(Arc::as_ptr) {
            (self.source, self.plan, self.view.proposal) = (check.cloned(), None, None);
            let folder = self.folder.clone();
            self.task = check
                .cloned()
                .zip(self.view.framework)
                .map(|(check, framework)| {
                    Task::start(context, move || {
                        SetupPlan::new(&check, framework, folder.as_deref(), &Cancel::default())
                    })
                });
        }
        if let Some(result) = finished(&mut self.task) {
            self.plan = result.as_ref().ok().cloned();
            self.view.proposal = Some(result.map(|plan| Proposal {
                summary: Plain::of(&plan.summary).text,
                preview: format!("Folder: {}\n{}", plan.folder.display(), plan.preview),
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_environment_in_one_place_gets_a_folder_of_its_own() {
        let parent = tempfile::tempdir().unwrap();
        std::fs::create_dir(parent.path().join("jax-gpu")).unwrap();
        let mut planner = Planner::default();
        planner.want(Some(Framework::Jax));
        planner.place_in(parent.path().to_owned());
        assert_eq!(planner.folder, Some(parent.path().join("jax-gpu-2")));
    }
}
