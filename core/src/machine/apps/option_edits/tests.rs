use super::*;

fn file(format: Format) -> OptionsFile {
    OptionsFile::new(
        Path::new("/library/settings.json"),
        format,
        Path::new("/library/Packages/b"),
    )
}

fn shell() -> OptionsFile {
    file(Format::Shell {
        options: "ARGS".to_owned(),
    })
}

fn command() -> OptionsFile {
    file(Format::Command {
        entries: vec!["main.py".to_owned()],
    })
}

fn remove(words: &str) -> OptionEdit {
    OptionEdit::Remove(words.split(' ').map(str::to_owned).collect())
}

fn assign(name: &str, value: Option<&str>) -> OptionEdit {
    OptionEdit::Assign(name.to_owned(), value.map(str::to_owned))
}

#[track_caller]
fn assert_edit(file: &OptionsFile, edit: OptionEdit, before: &str, after: &str) {
    assert_eq!(file.edited(before, &edit).as_deref(), Some(after));
}

#[test]
fn only_the_live_option_goes_and_no_comment_or_longer_name() {
    assert_edit(
        &shell(),
        remove("--cpu"),
        "\u{feff}#export ARGS=\"--cpu\"\r\nexport ARGS=\"--cpu-vae --cpu --listen\" # no --cpu\r\n",
        "\u{feff}#export ARGS=\"--cpu\"\r\nexport ARGS=\"--cpu-vae --listen\" # no --cpu\r\n",
    );
    assert_edit(&shell(), remove("--cpu"), "ARGS='--cpu --cpu'", "ARGS=''");
    assert_edit(
        &shell(),
        remove("--use-cpu all"),
        "ARGS='--use-cpu=all -x'",
        "ARGS='-x'",
    );
    assert_edit(
        &shell(),
        remove("--cpu"),
        "ARGS=--cpu\nARGS=\"$ARGS -x\"",
        "ARGS=\nARGS=\"$ARGS -x\"",
    );
    assert_edit(
        &file(Format::Flags),
        remove("--cpu"),
        "# --cpu\n--cpu\n--api\n",
        "# --cpu\n\n--api\n",
    );
    assert_eq!(shell().edited("ARGS=--cpu-vae", &remove("--cpu")), None);
}

#[test]
fn what_only_sometimes_runs_is_not_read() {
    let text = "if [ -n \"$SLOW\" ]; then\n  export ARGS=--cpu A=1\nfi\nexport B=2\nC=3\n";
    let contents = shell().parse(text);
    assert!(contents.words.is_empty());
    assert_eq!(
        Vec::from_iter(contents.variables.iter().map(|it| &it.name)),
        ["B"]
    );
}

#[test]
fn a_command_is_read_in_scripts_services_menu_entries_and_javascript() {
    for text in [
        "cd x && python3 -u main.py --cpu \\\n  --port 1 \"$@\" > log 2>&1 &",
        "ExecStart=/a/venv/bin/python /a/main.py --cpu --port 1",
        "Exec=bash -c \"cd /a; ./venv/bin/python main.py --cpu --port 1\" %U",
        "message: [\n  \"python main.py --cpu --port 1\",\n]",
        "pkill -f main.py\necho python main.py --help\n\"$PYTHON\" main.py --cpu --port 1",
    ] {
        let contents = command().parse(text);
        assert_eq!(
            (contents.commands, contents.words.join(" ")),
            (1, "--cpu --port 1".into()),
            "{text}"
        );
        assert_edit(
            &command(),
            remove("--cpu"),
            text,
            &text.replace(" --cpu", ""),
        );
    }
}

#[test]
fn of_several_commands_only_common_options_count_and_none_is_edited() {
    let either = "if nvidia-smi; then\n python main.py\nelse\n python main.py --cpu\nfi";
    assert!(command().parse(either).words.is_empty());
    let both = "python main.py --cpu\npython main.py --cpu";
    assert_eq!(command().parse(both).words, ["--cpu"]);
    assert_eq!(command().edited(both, &remove("--cpu")), None);
}

#[test]
fn a_variable_is_unset_replaced_or_added_and_its_value_stays_text() {
    assert_edit(
        &shell(),
        assign("A", None),
        "export A=''\nexport B=1\n",
        "unset A\nexport B=1\n",
    );
    assert_edit(
        &command(),
        assign("A", None),
        "A=-1 python main.py",
        "python main.py",
    );
    assert_edit(
        &command(),
        assign("A", None),
        "Environment=B=1\nEnvironment=\"A=\"\nExecStart=python main.py",
        "Environment=B=1\n#Environment=\"A=\"\nExecStart=python main.py",
    );
    assert_edit(
        &shell(),
        assign("A", Some("x; y")),
        "#export A=1\r\n",
        "#export A=1\r\nexport A='x; y'\r\n",
    );
    let keys = file(Format::Keys(
        [("device".to_owned(), "DEVICE".to_owned())].into(),
    ));
    assert_edit(
        &keys,
        assign("DEVICE", Some("auto")),
        "# device: cpu\ndevice: 'cpu'\n",
        "# device: cpu\ndevice: 'auto'\n",
    );
}

#[test]
fn in_a_launchers_list_only_the_apps_own_entry_changes() {
    let library = |own: &str| {
        let package = |name, options| {
            format!(r#"{{"LibraryPath": "Packages/{name}", "LaunchArgs": [{options}]}}"#)
        };
        let other = package(
            "a",
            r#"{"Name": "--cpu", "Type": "Bool", "OptionValue": true}"#,
        );
        format!(
            r#"{{"InstalledPackages": [{other}, {}]}}"#,
            package("b", own)
        )
    };
    let switch = |name, value| {
        library(&format!(
            r#"{{"Name": "{name}", "Type": "Bool", "OptionValue": {value}}}"#
        ))
    };
    let extra = |value| library(&format!(r#"{{"Name": "", "OptionValue": "{value}"}}"#));
    let settings = file(Format::StabilityMatrix);
    assert_edit(
        &settings,
        remove("--cpu"),
        &switch("--cpu", true),
        &switch("--cpu", false),
    );
    assert_edit(
        &settings,
        remove("--cpu"),
        &extra("--fast --cpu"),
        &extra("--fast"),
    );
    assert_edit(
        &settings,
        OptionEdit::Add("--x".to_owned()),
        &switch("--x", false),
        &switch("--x", true),
    );
    assert_edit(
        &settings,
        OptionEdit::Add("--x".to_owned()),
        &library(""),
        &switch("--x", true),
    );
}

#[test]
fn a_file_is_saved_as_it_was_encoded_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("flags");
    let wide: Vec<u8> = "\u{feff}--cpu é"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    fs::write(&path, &wide).unwrap();
    let read = TextFile::read(&path).unwrap();
    assert_eq!(file(Format::Flags).parse(&read.text).words, ["--cpu", "é"]);
    assert_eq!(read.encode(&read.text), wide);
    fs::write(&path, b"--cpu \xe9").unwrap();
    assert!(TextFile::read(&path).is_none());
}
