//! Reads and tests Ollama, which usually runs as a service that no terminal's settings reach.
//!
//! It never talks to the server and loads no model.

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod libraries;
mod log;
mod process;
mod service;

use std::path::PathBuf;
use std::time::Duration;

use crate::base::files::text;
use crate::machine::process::{Cancel, Environment};
use crate::model::apps::ollama::Ollama;
use crate::model::snapshot::{Run, Snapshot, Target};

/// Ollama as found, with the variables that a snapshot may not keep.
pub(crate) struct Server {
    facts: Ollama,
    environment: Environment,
}

/// Reads only. `None` where it is not installed.
pub(crate) fn find(terminal: &Environment, cancel: &Cancel) -> Option<Server> {
    let on_path = terminal.which("ollama");
    let started = process::find(terminal);
    if on_path.is_none() && started.is_none() {
        return None;
    }
    let service = service::find(terminal, cancel);
    // A service that is installed but stopped is not the one in use.
    let mut server = match (service, started) {
        (Some(service), _) if service.facts.is_running => service,
        (_, Some(started)) => started,
        (Some(service), None) => service,
        (None, None) => Server {
            facts: Ollama::default(),
            environment: terminal.clone(),
        },
    };
    let program = Some(PathBuf::from(&server.facts.program)).filter(|path| path.is_file());
    let program = program.or(on_path)?;
    server.facts.program = text(&program);
    server.facts.variables = server.environment.recorded();
    libraries::list(&program, &mut server.facts);
    Some(server)
}

impl Server {
    /// Tests its libraries with the server's own variables, once the driver is known to work.
    pub fn test(
        mut self,
        snapshot: &Snapshot,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Ollama {
        // Only a server that is yet to be started by hand gets the terminal's faults.
        let has_own_settings = self.facts.is_running || self.facts.service.is_some();
        let round = if has_own_settings {
            snapshot.rounds.last()
        } else {
            snapshot.rounds.first()
        };
        if round
            .and_then(|round| round.run(&Target::Driver))
            .is_some_and(Run::passed)
        {
            libraries::test(&mut self.facts, &self.environment, timeout, cancel);
        }
        self.facts
    }
}
