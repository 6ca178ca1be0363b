//! Plans a new environment from the latest check, for the user to confirm.

use std::path::PathBuf;
use std::sync::Arc;

use egui::Context;
use gpu_ready_core::{Cancel, Check, Framework, SetupPlan};

use super::screens::setup::{Proposal, SetupView};
use super::task::{Task, finished};
use super::wording::Plain;

pub struct Planner {
    pub view: SetupView,
    folder: Option<PathBuf>,
    /// The check that the plan was, or is being, made from.
    source: Option<Arc<Check>>,
    task: Option<Task<SetupPlan>>,
    plan: Option<SetupPlan>,
}

impl Planner {
    pub fn new(framework: Framework) -> Self {
        let view = SetupView {
            framework,
            wants_notebooks: true,
            proposal: None,
            is_waiting: true,
        };
        Self {
            view,
            folder: None,
            source: None,
            task: None,
            plan: None,
        }
    }

    /// The environment gets a folder of its own in there, so it mixes with nothing.
    pub fn place_in(&mut self, parent: PathBuf) {
        (self.folder, self.source) = (Some(self.view.framework.new_folder_in(&parent)), None);
    }

    /// As the page shows it.
    pub fn plan(&self) -> Option<SetupPlan> {
        let plan = self.plan.clone()?;
        Some(if self.view.wants_notebooks {
            plan.with_notebooks()
        } else {
            plan
        })
    }

    pub fn update(&mut self, context: &Context, check: Option<&Arc<Check>>, is_checking: bool) {
        self.view.is_waiting = is_checking || check.is_some();
        if self.source.as_ref().map(Arc::as_ptr) != check.map(Arc::as_ptr) {
            (self.source, self.plan, self.view.proposal) = (check.cloned(), None, None);
            let (framework, folder) = (self.view.framework, self.folder.clone());
            self.task = check.cloned().map(|check| {
                Task::start(context, move || {
                    SetupPlan::new(&check, framework, folder.as_deref(), &Cancel::default())
                })
            });
        }
        match finished(&mut self.task) {
            Some(Ok(plan)) => self.plan = Some(plan),
            Some(Err(reason)) => self.view.proposal = Some(Err(reason)),
            None => {}
        }
        if let Some(plan) = self.plan() {
            self.view.proposal = Some(Ok(Proposal {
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
        let mut planner = Planner::new(Framework::Jax);
        planner.place_in(parent.path().to_owned());
        assert_eq!(planner.folder, Some(parent.path().join("jax-gpu-2")));
    }
}
