//! An `ollama serve` that the user started.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use procfs::process::{Process, all_processes};

use super::{Server, log};
use crate::base::files::text;
use crate::machine::process::Environment;
use crate::model::apps::ollama::{Log, Ollama};
use crate::model::snapshot::Fact;

/// Of a longer log, only the end is read.
const LONGEST_LOG_BYTES: u64 = 16 << 20;

/// One with another home, as in a container or a system service, is not this user's.
pub(super) fn find(terminal: &Environment) -> Option<Server> {
    let servers = all_processes().ok()?.flatten().filter(is_server);
    servers.into_iter().find_map(|process| {
        let variables = process.environ().ok()?.into_iter().collect();
        let environment = Environment {
            variables,
            ..Environment::default()
        };
        (environment.get("HOME") == terminal.get("HOME")).then(|| {
            let program = process.exe().map(|path| text(&path)).unwrap_or_default();
            let log = read_log(Path::new(&format!("/proc/{}/fd/2", process.pid)));
            Server {
                facts: Ollama {
                    program,
                    is_running: true,
                    log,
                    ..Ollama::default()
                },
                environment,
            }
        })
    })
}

fn is_server(process: &Process) -> bool {
    let words = process.cmdline().unwrap_or_default();
    matches!(words.as_slice(), [program, command, ..]
        if Path::new(program).ends_with("ollama") && (command == "serve" || command == "start"))
}

fn read_log(output: &Path) -> Fact<Log> {
    // Reading a terminal or a pipe would take the text from its real reader.
    if !output.is_file() {
        return Fact::Unreadable("it is not written to a file".to_owned());
    }
    let read = || {
        let (mut file, mut bytes) = (File::open(output)?, Vec::new());
        file.seek(SeekFrom::Start(
            file.metadata()?.len().saturating_sub(LONGEST_LOG_BYTES),
        ))?;
        file.take(LONGEST_LOG_BYTES).read_to_end(&mut bytes)?;
        Ok(log::read(&String::from_utf8_lossy(&bytes)))
    };
    Fact::from(read())
}
