//! Fixes that need root or Windows. Each is a set of steps for a person that also has a button.

use gpu_ready_root::Restart;

use super::{Automatic, Finding, Fix, FixKind};
use crate::model::snapshot::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SystemAction {
    Root(gpu_ready_root::Action),
    Windows(gpu_ready_windows::Action),
}

impl Finding {
    /// The fix that GPU Ready can make with an administrator's rights, or in Windows. It goes through
    /// `Check::plan_system`, and `automatic_fix` never gives it.
    pub fn system_fix(&self) -> Option<&Fix> {
        self.fixes
            .iter()
            .find(|fix| !fix.system_actions().is_empty())
    }
}

impl Fix {
    pub(crate) fn system_actions(&self) -> &[SystemAction] {
        match &self.automatic {
            Some(Automatic::System(actions)) => actions,
            _ => &[],
        }
    }

    /// Inside a container, neither root nor Windows' program reaches what is at fault.
    pub(crate) fn with_button(
        mut self,
        snapshot: &Snapshot,
        actions: impl IntoIterator<Item = impl Into<SystemAction>>,
    ) -> Self {
        let actions: Vec<SystemAction> = actions.into_iter().map(Into::into).collect();
        let has_apt = snapshot
            .platform
            .distribution_ids
            .iter()
            .any(|id| id == "debian" || id == "ubuntu");
        let is_possible = |action: &SystemAction| match action {
            SystemAction::Root(gpu_ready_root::Action::Install(_)) => has_apt,
            _ if snapshot.platform.in_container => false,
            SystemAction::Root(action) => has_apt || !action.needs_apt(),
            SystemAction::Windows(_) => true,
        };
        if !actions.is_empty() && actions.iter().all(is_possible) {
            (self.kind, self.automatic) = (FixKind::System, Some(Automatic::System(actions)));
        }
        self
    }
}

impl From<gpu_ready_root::Action> for SystemAction {
    fn from(action: gpu_ready_root::Action) -> Self {
        Self::Root(action)
    }
}

impl From<gpu_ready_windows::Action> for SystemAction {
    fn from(action: gpu_ready_windows::Action) -> Self {
        Self::Windows(action)
    }
}

pub(crate) fn restart_advice(restart: Restart) -> String {
    let event = match restart {
        Restart::Session => {
            "you have logged out and in again. If that is not enough, restart the computer"
        }
        Restart::Distribution | Restart::Wsl => {
            "WSL has been restarted. Restarting the computer does that too"
        }
        Restart::Computer => "you have restarted the computer",
    };
    format!("It takes effect once {event}.")
}
