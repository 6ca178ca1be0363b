//! `completions` and `manual`: what shells and `man` need, made from the commands themselves.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{fs, io, iter};

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use gpu_ready_core::{Error, VERSION};

use super::{Call, terminal};

const NAME: &str = "gpu-ready";
const MAIN_PAGE_ENDING: &str = include_str!("../../../resources/manual-ending.roff");

#[derive(Args)]
pub struct CompletionArguments {
    /// The shell that will read them
    shell: Shell,
}

#[derive(Args)]
pub struct Arguments {
    /// Where the pages go
    folder: PathBuf,
}

pub fn print_completions(arguments: CompletionArguments) -> Result<ExitCode, Error> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Call::command(), NAME, &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end());
    Ok(ExitCode::SUCCESS)
}

pub fn write_pages(Arguments { folder }: Arguments) -> Result<ExitCode, Error> {
    let mut main = Call::command().disable_help_subcommand(true);
    main.build();
    let others = main
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    let write = |(command, ending): (&clap::Command, &str)| -> io::Result<()> {
        let page = Man::new(command.clone()).source(format!("GPU Ready {VERSION}"));
        let mut text = Vec::new();
        page.render(&mut text)?;
        fs::write(
            folder.join(page.get_filename()),
            [&text, ending.as_bytes()].concat(),
        )
    };
    let mut pages = iter::once((&main, MAIN_PAGE_ENDING)).chain(others.map(|other| (other, "")));
    let written = fs::create_dir_all(&folder).and_then(|()| pages.try_for_each(write));
    written.map_err(|source| Error::File {
        action: "write to",
        path: folder,
        source,
    })?;
    Ok(ExitCode::SUCCESS)
}
