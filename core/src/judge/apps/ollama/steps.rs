//! Steps for a person that several of Ollama's faults share.

use crate::judge::rules;
use crate::model::apps::ollama::{Ollama, Service};
use crate::model::diagnosis::{Fix, Step};
use crate::model::snapshot::Snapshot;

pub(super) fn systemctl(service: &Service, action: &str) -> String {
    let tool = if service.is_users {
        "systemctl --user"
    } else {
        "sudo systemctl"
    };
    format!("{tool} {action}")
}

/// The only service that root's helper knows.
pub(super) fn is_standard_service(ollama: &Ollama) -> bool {
    (ollama.service.as_ref())
        .is_some_and(|service| !service.is_users && service.unit == "ollama.service")
}

pub(super) fn restart(ollama: &Ollama) -> Step {
    match &ollama.service {
        Some(service) => {
            let restart = format!("restart {}", crate::base::quoting::quote(&service.unit));
            let commands = ["daemon-reload", &restart].map(|action| systemctl(service, action));
            Step::linux("Restart Ollama. This interrupts any answer that it is writing.")
                .with_command(commands.join(" && "))
        }
        None => Step::linux("Stop Ollama where you started it, and start it in a new terminal.")
            .with_command("ollama serve"),
    }
}

pub(super) fn update_driver(snapshot: &Snapshot) -> Fix {
    let mut steps = rules::update_driver(snapshot);
    steps.push(check_again());
    Fix::manual("Update the NVIDIA driver.", steps)
}

pub(super) fn check_again() -> Step {
    Step::linux("Ask one of your models a question, then check again.")
}

pub(super) fn reinstall() -> Step {
    Step::linux("Install Ollama again, from its makers. Your downloaded models are kept.")
        .with_link("https://ollama.com/download/linux")
}
