//! What wsl.exe does and prints, on a German Windows. It follows `WslClient.cpp` in Microsoft's
//! source, and public bug reports for the WSL that came with Windows.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edition {
    /// Only the wsl.exe that offers to install WSL.
    Absent,
    /// The WSL that came with Windows 10. It has no wslg.exe, and never asks for an administrator.
    Inbox,
    Current,
}

pub struct Distribution {
    pub name: String,
    pub version: u8,
    pub is_running: bool,
    /// Its first start with no command makes the user's account.
    pub has_account: bool,
}

pub struct Wsl {
    pub edition: Edition,
    /// Whether Windows' own part is on. Turning it on takes a restart.
    pub has_features: bool,
    pub is_restart_due: bool,
    pub distributions: Vec<Distribution>,
    /// A call that starts with these words fails with this error code.
    pub failure: Option<(&'static str, &'static str)>,
    /// The calls that were more than a question.
    pub changes: Vec<String>,
    default: usize,
}

pub enum Reply {
    /// wsl.exe's own status and words. Its errors go to standard output too.
    Own(i32, Vec<u8>),
    /// It starts the distribution with this index, and runs the command there.
    Linux(usize, Vec<String>),
}

type Said = Result<String, String>;

impl Wsl {
    /// Each row is as `--list --verbose` has it, such as `* Ubuntu Stopped 2`.
    pub fn with(rows: &[&str]) -> Self {
        let distribution = |row: &&str| {
            let words = Vec::from_iter(row.trim_start_matches('*').split_whitespace());
            Distribution {
                name: words[0].to_owned(),
                is_running: words[1] == "Running",
                version: words[2].parse().unwrap(),
                has_account: true,
            }
        };
        Self {
            edition: Edition::Current,
            has_features: true,
            is_restart_due: false,
            distributions: rows.iter().map(distribution).collect(),
            failure: None,
            changes: Vec::new(),
            default: (rows.iter().position(|row| row.starts_with('*'))).unwrap_or(0),
        }
    }

    pub fn absent() -> Self {
        Self {
            edition: Edition::Absent,
            has_features: false,
            ..Self::with(&[])
        }
    }

    pub fn restart_windows(&mut self) {
        self.has_features |= std::mem::take(&mut self.is_restart_due);
        self.shut_down();
    }

    pub fn call(&mut self, words: &[&str], wants_utf8: bool) -> Reply {
        let line = words.join(" ");
        if line.starts_with("--") && !line.starts_with("--list") && words[0] != "--exec" {
            self.changes.push(line.clone());
        }
        let failure = self.failure.filter(|(start, _)| line.starts_with(start));
        let said = match (failure, words) {
            (Some((_, code)), _) => Err(coded(code)),
            (_, ["--install", options @ ..]) => self.install(options, false),
            _ if self.edition == Edition::Absent => panic!("wsl.exe {line} waits for a key"),
            _ if !self.has_features => Err(coded("Wsl/WSL_E_WSL_OPTIONAL_COMPONENT_REQUIRED")),
            (_, ["--exec", command @ ..]) => match self.distributions.get(self.default) {
                Some(_) => return self.enter(self.default, command),
                None => Err(no_distributions()),
            },
            (_, ["-d", name, rest @ ..]) => match (self.find(name), rest) {
                (Ok(index), ["--exec", command @ ..]) => return self.enter(index, command),
                (Ok(index), []) => {
                    self.distributions[index].has_account = true;
                    return self.enter(index, &["true"]);
                }
                (Ok(_), _) => panic!("the stand-in does not know wsl.exe {line}"),
                (Err(error), _) => Err(error),
            },
            _ => self.manage(words),
        };
        let (status, text) = said.map_or_else(|text| (-1, text), |text| (0, text));
        let text = text.replace('\n', "\r\n");
        if wants_utf8 && self.edition == Edition::Current {
            return Reply::Own(status, text.into());
        }
        Reply::Own(
            status,
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        )
    }

    pub fn install(&mut self, options: &[&str], is_elevated: bool) -> Said {
        if !self.has_features {
            if self.edition == Edition::Inbox && !is_elevated {
                return Err("Der angeforderte Vorgang erfordert erhöhte Rechte.\n".to_owned());
            }
            (self.edition, self.is_restart_due) = (Edition::Current, true);
            return Ok("Die Änderungen werden erst nach einem Neustart wirksam.\n".to_owned());
        }
        let ["-d", name, "--no-launch"] = options else {
            panic!("--install {options:?} would ask questions in a console");
        };
        if self.find(name).is_ok() {
            return Err(coded("Wsl/InstallDistro/ERROR_ALREADY_EXISTS"));
        }
        self.distributions.push(Distribution {
            name: name.to_string(),
            version: 2,
            is_running: false,
            has_account: false,
        });
        Ok(done())
    }

    fn manage(&mut self, words: &[&str]) -> Said {
        match words {
            ["--list", "--verbose"] => return self.listing(),
            ["--list", "--running", "--quiet"] => {
                let running = self.distributions.iter().filter(|it| it.is_running);
                let names: String = running.map(|it| format!("{}\n", it.name)).collect();
                if names.is_empty() && self.edition == Edition::Inbox {
                    return Err("Es werden keine Verteilungen ausgeführt.\n".to_owned());
                }
                return Ok(names);
            }
            ["--shutdown"] => self.shut_down(),
            ["--update"] => {
                self.edition = Edition::Current;
                self.shut_down();
            }
            ["--terminate", name] => self.stop(name).map(drop)?,
            ["--export", name, _] => self.stop(name).map(drop)?,
            ["--set-version", name, "2"] => match self.stop(name)? {
                Distribution { version: 2, .. } => {
                    return Err(coded("Wsl/Service/WSL_E_VM_MODE_INVALID_STATE"));
                }
                distribution => distribution.version = 2,
            },
            _ => panic!("the stand-in does not know wsl.exe {words:?}"),
        }
        Ok(done())
    }

    /// Only the WSL that came with Windows translates it.
    fn listing(&self) -> Said {
        let (heading, states) = match self.edition {
            _ if self.distributions.is_empty() => return Err(no_distributions()),
            Edition::Inbox => ("NAME STATUS VERSION", ["Beendet", "Wird ausgeführt"]),
            _ => ("NAME STATE VERSION", ["Stopped", "Running"]),
        };
        let rows = self.distributions.iter().enumerate().map(|(index, it)| {
            let mark = if index == self.default { '*' } else { ' ' };
            let state = states[usize::from(it.is_running)];
            format!("{mark} {:24}{state:16}{}\n", it.name, it.version)
        });
        Ok(format!("  {heading}\n{}", String::from_iter(rows)))
    }

    fn enter(&mut self, index: usize, command: &[&str]) -> Reply {
        self.distributions[index].is_running = true;
        Reply::Linux(index, command.iter().map(|word| word.to_string()).collect())
    }

    fn stop(&mut self, name: &str) -> Result<&mut Distribution, String> {
        let index = self.find(name)?;
        self.distributions[index].is_running = false;
        Ok(&mut self.distributions[index])
    }

    fn shut_down(&mut self) {
        for distribution in &mut self.distributions {
            distribution.is_running = false;
        }
    }

    fn find(&self, name: &str) -> Result<usize, String> {
        (self.distributions.iter())
            .position(|it| it.name.eq_ignore_ascii_case(name))
            .ok_or_else(|| coded("Wsl/Service/WSL_E_DISTRO_NOT_FOUND"))
    }
}

fn coded(code: &str) -> String {
    format!("Der Vorgang konnte nicht ausgeführt werden.\nFehlercode: {code}\n")
}

fn done() -> String {
    "Der Vorgang wurde erfolgreich beendet.\n".to_owned()
}

/// This failure has no code.
fn no_distributions() -> String {
    "Es sind keine Distributionen installiert.\n".to_owned()
}
