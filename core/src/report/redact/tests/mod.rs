mod secrets;

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::{Identity, Redactor};
use crate::model::snapshot::{
    Edit, Ending, Fact, List, ProgramFacts, Round, Run, Snapshot, Target, Trial,
};

fn identity(user: &str) -> Identity {
    Identity {
        users: vec![user.to_owned()],
        hosts: vec!["rig7".to_owned(), "rig7.lab.example".to_owned()],
        homes: vec![format!("/home/{user}")],
        ..Identity::default()
    }
}

fn redact_with(identity: &Identity, words: &[&str], text: &str) -> String {
    let words: Vec<String> = words.iter().map(|word| (*word).to_owned()).collect();
    let mut redactor = Redactor::new(identity, &words);
    redactor.learn(text);
    redactor.text(text)
}

#[track_caller]
fn assert_redacts(user: &str, cases: &[(&str, &str)]) {
    let redacted = cases
        .iter()
        .map(|(text, _)| (*text, redact_with(&identity(user), &[], text)));
    let wrong = redacted
        .zip(cases)
        .filter(|((_, actual), (_, expected))| actual != expected);
    let wrong: Vec<_> = wrong.map(|(actual, _)| actual).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn assert_keeps(user: &str, texts: &[&str]) {
    assert_redacts(
        user,
        &texts.iter().map(|text| (*text, *text)).collect::<Vec<_>>(),
    );
}

#[test]
fn a_two_letter_name_goes_wherever_it_is_a_word() {
    assert_redacts(
        "al",
        &[
            (
                "File \"/home/al/train.py\", line 3",
                "File \"/home/USER_1/train.py\", line 3",
            ),
            (
                "/scratch/al/al_env owned by AL",
                "/scratch/USER_1/USER_1_env owned by USER_1",
            ),
            ("al@rig7:~$ ls", "USER_1@HOST_1:~$ ls"),
            ("CORP\\al and al", "CORP\\USER_1 and USER_1"),
            ("\x1b[32mal\x1b[0m", "\x1b[32mUSER_1\x1b[0m"),
            ("first\\nal %2Fal%2F", "first\\nUSER_1 %2FUSER_1%2F"),
        ],
    );
    assert_keeps("al", &["allocate /usr/local total al2023 3al4"]);
}

#[test]
fn a_longer_name_goes_from_compound_words_too() {
    assert_redacts(
        "tester",
        &[(
            "TesterProject tester2 attester",
            "USER_1Project USER_12 attester",
        )],
    );
}

#[test]
fn a_name_that_is_an_everyday_word_leaves_sentences_alone() {
    assert_redacts(
        "an",
        &[(
            "an error in /data/an/x, USER=an",
            "an error in /data/USER_1/x, USER=USER_1",
        )],
    );
}

#[test]
fn a_user_called_cuda_leaves_library_names_whole() {
    assert_redacts(
        "cuda",
        &[
            (
                "/home/cuda/cuda/lib64/libcuda.so.1",
                "/home/USER_1/cuda/lib64/libcuda.so.1",
            ),
            (
                "cuda@rig7 USER=cuda /tmp/pytest-of-cuda",
                "USER_1@HOST_1 USER=USER_1 /tmp/pytest-of-USER_1",
            ),
        ],
    );
    assert_keeps(
        "cuda",
        &["CUDA_HOME=/usr/local/cuda-12.9 nvidia-cuda-runtime-cu12 cuda:0 cuda@12.4"],
    );
    assert_keeps("encode", &["/usr/lib/libnvidia-encode.so.1"]);
}

#[test]
fn homes_go_by_position_whatever_the_name() {
    let elsewhere = Identity {
        homes: vec!["/nfs/u17".into(), "/root".into()],
        ..identity("qz")
    };
    assert_eq!(
        redact_with(
            &elsewhere,
            &[],
            "-L/nfs/u17/lib /nfs/u170 /root/a /proc/1/root"
        ),
        "-L/home/USER_1/lib /nfs/u170 /home/USER_2/a /proc/1/root"
    );
    assert_redacts(
        "qz",
        &[
            (
                "/home/someone/x belongs to someone.",
                "/home/USER_2/x belongs to USER_2.",
            ),
            (
                r"\\wsl$\Ubuntu\home\someone\x",
                r"\\wsl$\Ubuntu\home\USER_2\x",
            ),
            ("/opt/app/home/lib", "/opt/app/home/lib"),
        ],
    );
}

#[test]
fn a_windows_name_with_a_space_goes_in_every_spelling() {
    assert_redacts(
        "qz",
        &[
            (
                "/mnt/c/Users/Test Person/bin:/usr/bin",
                "/mnt/c/Users/WINDOWS_USER_1/bin:/usr/bin",
            ),
            (
                "/mnt/c/Users/test person:/usr/bin",
                "/mnt/c/Users/WINDOWS_USER_1:/usr/bin",
            ),
            (
                r"C:\Users\Test Person\a.py",
                r"C:\Users\WINDOWS_USER_1\a.py",
            ),
            (
                r"c:\\users\\ted o'test\\a.py",
                r"c:\\users\\WINDOWS_USER_1\\a.py",
            ),
            (
                r"cd /mnt/d/Users/Test\ Person/x",
                "cd /mnt/d/Users/WINDOWS_USER_1/x",
            ),
            (
                "file:///C:/Users/Test%20Person/x",
                "file:///C:/Users/WINDOWS_USER_1/x",
            ),
            (
                r"C:\Users\Test Person is full, sorry",
                r"C:\Users\WINDOWS_USER_1 is full, sorry",
            ),
            (
                "/c/Users/Émile Person/x by ÉMILE PERSON (Person)",
                "/c/Users/WINDOWS_USER_1/x by WINDOWS_USER_1 (WINDOWS_USER_1)",
            ),
            (
                "/a/OneDrive - Example Ltd/x",
                "/a/OneDrive - ORGANISATION_1/x",
            ),
            (r"C:\Users\Public\x", r"C:\Users\Public\x"),
        ],
    );
}

#[test]
fn hosts_go_in_short_and_long_form() {
    assert_redacts(
        "qz",
        &[
            ("RIG7 rig7.lab.example rig77", "HOST_1 HOST_2 rig77"),
            (
                "[someone@box9 src]$ ping box9",
                "[USER_2@HOST_3 src]$ ping HOST_3",
            ),
            ("on DESKTOP-AB12CD3", "on HOST_3"),
            (
                "qz@qz-laptop:~$ ping QZ-LAPTOP",
                "USER_1@HOST_3:~$ ping HOST_3",
            ),
            (
                "NVRM: Release Build  (root@box9)",
                "NVRM: Release Build  (root@HOST_3)",
            ),
            ("a.cc:183] hostname: node9", "a.cc:183] hostname: HOST_3"),
            (
                "srun: error: node9: task 0: Killed",
                "srun: error: HOST_3: task 0: Killed",
            ),
            (
                "copy to host: CUDA_ERROR_UNKNOWN",
                "copy to host: CUDA_ERROR_UNKNOWN",
            ),
            (
                "node9:41:57 [0] NCCL INFO to node9",
                "HOST_3:41:57 [0] NCCL INFO to HOST_3",
            ),
        ],
    );
}

#[test]
fn versions_are_not_addresses() {
    assert_keeps(
        "qz",
        &[
            "6.6.87.2 and 12.9.1.4",
            "6.6.87.2-microsoft-standard-WSL2 5.15.167.4 9.10.2.21",
            "nvidia-curand-cu12==10.3.10.19, so 10.3.10.19 it is",
            "nvidia_curand_cu12-10.3.9.90.dist-info libcurand.so.10.3.9.55",
            "tensorrt                 10.13.3.9",
            "Windows version: 10.0.26100.4652, driver 32.0.15.9144",
            "127.0.0.1:11434 0.0.0.0 ::1 0000:01:00.0 12:30:45 c10::Error c10::cuda::f at::add",
        ],
    );
}

#[test]
fn addresses_go() {
    assert_redacts(
        "qz",
        &[
            (
                "192.168.1.20, 10.1.2.3 and 192.168.1.20.",
                "ADDRESS_1, ADDRESS_2 and ADDRESS_1.",
            ),
            (
                "http://12.9.1.4/x cuBLAS 12.9.1.4",
                "http://ADDRESS_1/x cuBLAS 12.9.1.4",
            ),
            (
                "NCCL_COMM_ID=10.1.2.3 MASTER_ADDR=3.4.5.6",
                "NCCL_COMM_ID=ADDRESS_1 MASTER_ADDR=ADDRESS_2",
            ),
            (
                "[2001:db8::17]:80 addr:fe80::1c2:3%eth0",
                "[ADDRESS_1]:80 addr:ADDRESS_2%eth0",
            ),
            (
                "02-42-AC-11-00-02 ip-172-31-5-9.internal",
                "ADDRESS_1 ip-ADDRESS_2.internal",
            ),
            ("ether 02:42:ac:11:00:02", "ether ADDRESS_1"),
            ("write to a.b+c@mail.example.", "write to EMAIL_1."),
        ],
    );
}

#[test]
fn an_address_that_looks_like_a_version_goes_once_something_shows_what_it_is() {
    let variables = vec![("SSH_CLIENT".to_owned(), "3.15.2.9 50022 22".to_owned())];
    assert_eq!(
        redact_with(
            &Identity {
                variables,
                ..identity("qz")
            },
            &[],
            "from 3.15.2.9 to http://8.8.4.4 but 8.8.4.4 is down, 9.10.2.21"
        ),
        "from ADDRESS_1 to http://ADDRESS_2 but ADDRESS_2 is down, 9.10.2.21"
    );
}

#[test]
fn a_private_server_goes_everywhere_and_a_public_one_stays() {
    assert_redacts(
        "qz",
        &[
            (
                "https://bot:hunter22@index.example/simple Pool(host='index.example')",
                "https://SECRET_1@SERVER_1/simple Pool(host='SERVER_1')",
            ),
            (
                "git+https://bot:hunter22@github.com/a/b git@github.com:a/b someone@github.com",
                "git+https://SECRET_1@github.com/a/b git@github.com:a/b EMAIL_1",
            ),
        ],
    );
}

#[test]
fn the_folders_of_a_home_called_home_are_not_users() {
    let nested = Identity {
        homes: vec!["/data/qz/home".into()],
        ..identity("qz")
    };
    assert_eq!(
        redact_with(&nested, &[], "/data/qz/home/models/a models"),
        "/home/USER_1/models/a models"
    );
}

#[test]
fn the_logs_of_models_and_frameworks_stay_readable() {
    assert_keeps(
        "qz",
        &[
            "print_info: BOS token        = 128000 '<s>', FIM PRE token = 151659",
            "bos_token='<|begin|>' eos_token: 128001, ms per token: 45.678",
            "dispatch_key=Autograd cache_key: jit_step-12 No matching signature: array(float32)",
            "y = x@self.weight + a@b.transpose(0, 1)",
            "Llama31InstructForCausalLMWithFlashAttention2",
            "/home/conda/feedstock_root/x /home/runner/work/llama.cpp /home/linuxbrew/.linuxbrew",
        ],
    );
}

#[test]
fn the_value_of_a_private_variable_goes_wherever_it_is_printed() {
    let variables = [
        ("DB_PASSWORD", "correct horse"),
        ("ODD_NAME", "k9f8e7d6c5b4a3210z"),
        ("PIP_INDEX_URL", "https://bot:hunter22@index.example/simple"),
        ("CLOUD_SECRET", "/aB3dE5gH7+aB3dE5gH7/aB3dE5gH7aB3dE5gH7a"),
        ("TOKEN_FILE", "/run/token"),
        ("TERM", "xterm-256color"),
        ("TOKENIZERS_PARALLELISM", "false"),
    ];
    let variables = variables
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .to_vec();
    assert_eq!(
        redact_with(
            &Identity {
                variables,
                ..identity("qz")
            },
            &[],
            "correct horse xk9f8e7d6c5b4a3210z hunter22 xterm-256color false /run/token \
             /aB3dE5gH7+aB3dE5gH7/aB3dE5gH7aB3dE5gH7a"
        ),
        "SECRET_1 xSECRET_2 SECRET_3 xterm-256color false /run/token SECRET_4"
    );
}

#[test]
fn a_shortened_uuid_still_names_the_same_gpu() {
    assert_redacts(
        "qz",
        &[(
            "GPU-8932f937-d72c-4106-c12f-20bd9faed9f6 GPU-8a11aaaa-0000-1111-2222-333333333333 GPU-8932f GPU-8933f",
            "GPU-00000000-0000-0000-0000-000000000000 GPU-01000000-0000-0000-0000-000000000000 GPU-00000 GPU-00010",
        )],
    );
}

#[test]
fn the_users_words_go_and_are_counted() {
    let words = ["Moon Shot".to_owned(), " ".to_owned(), "stubs".to_owned()];
    let mut redactor = Redactor::new(&identity("qz"), &words);
    assert_eq!(
        redactor.text("qz: /moon shot/stubs, qz"),
        "USER_1: /HIDDEN_1/stubs, USER_1"
    );
    let counts: Vec<_> = redactor
        .counts()
        .iter()
        .map(|hidden| (hidden.count, hidden.what))
        .collect();
    assert_eq!(counts, [(1, "user name"), (1, "word of yours")]);
    assert_eq!(redactor.kept_words(), ["stubs"]);
}

#[test]
fn tags_and_field_names_survive_words_that_data_does_not() {
    let drop = |entry: &str| Edit::Drop {
        name: "PATH".into(),
        list: List::Paths,
        entry: entry.into(),
    };
    let snapshot = |entry: &str, fact: &str| {
        let run = Run {
            target: Target::Framework("jax".into()),
            ending: Ending::TimedOut,
            facts: BTreeMap::from([(fact.to_owned(), "1".to_owned())]),
            ..Run::default()
        };
        let trials = vec![Trial {
            edits: vec![drop(entry)],
            run,
            withheld: 0,
        }];
        Snapshot {
            rounds: vec![Round {
                trials,
                ..Round::default()
            }],
            ..Snapshot::default()
        }
    };
    let words = [
        "drop",
        "paths",
        "framework",
        "timed",
        "rounds",
        "action",
        "collected",
    ];
    let mut redactor = Redactor::new(&identity("qz"), &words.map(str::to_owned));
    let redacted = redactor.tree(&snapshot("drop", "rounds")).unwrap();
    assert_eq!(redacted, snapshot("HIDDEN_1", "HIDDEN_2"));
}

#[test]
fn the_word_after_a_secret_option_goes() {
    let command = ["train", "--password", "abc", "--use-token", "--epochs", "3"]
        .map(str::to_owned)
        .to_vec();
    let program = Fact::Value(ProgramFacts {
        command,
        ..ProgramFacts::default()
    });
    let redacted = Redactor::new(&identity("qz"), &[]).tree(&program).unwrap();
    assert_eq!(
        redacted.value().unwrap().command,
        [
            "train",
            "--password",
            "SECRET_1",
            "--use-token",
            "--epochs",
            "3"
        ]
    );
}

proptest! {
    #[test]
    fn a_name_goes_whatever_surrounds_it(before in r"(\PC|[\x1b\\%@:/]){0,30}", after in r"\PC{0,30}") {
        let redacted = redact_with(&identity("zoë9"), &[], &format!("{before}/ZOË9/{after}"));
        prop_assert!(!redacted.contains("ZOË9"), "{redacted}");
    }
}
