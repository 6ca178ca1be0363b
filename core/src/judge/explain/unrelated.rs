//! Failures that plainly have nothing to do with the GPU.
//!
//! An error that is merely unknown is not one of them: `IndexError` may be an empty list of cards,
//! and `FileNotFoundError` a missing compiler.

use std::sync::LazyLock;

use regex::Regex;

use super::scan::{Hit, Scan};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnrelatedKind {
    MissingModule,
    MissingFile,
    Syntax,
    Usage,
    /// Any other exception of the program's own code, which a lack of cards may yet have caused.
    OwnCode,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Unrelated {
    pub kind: UnrelatedKind,
    pub line: String,
    /// It was raised inside an installed package.
    pub is_in_package: bool,
}

fn expression(text: &str) -> Regex {
    Regex::new(text).expect("the expression is valid")
}

/// For the last line of the output.
static ENDINGS: LazyLock<[(UnrelatedKind, Regex); 7]> = LazyLock::new(|| {
    [
        // A dotted or private name is a part of a damaged package.
        (
            UnrelatedKind::MissingModule,
            r"^(ModuleNotFoundError|\S*python[\d.]*): No module named '?[A-Za-z]\w*'?$",
        ),
        (
            UnrelatedKind::MissingFile,
            r"^(FileNotFound|IsADirectory|NotADirectory)Error: \[Errno \d+\] ",
        ),
        (
            UnrelatedKind::MissingFile,
            r"^\S*python[\d.]*: can't open file ",
        ),
        (
            UnrelatedKind::MissingFile,
            r"^\S+: (line )?\d+: \S+: (command )?not found$",
        ),
        (UnrelatedKind::Syntax, r"^(Syntax|Indentation|Tab)Error: "),
        (
            UnrelatedKind::Usage,
            r"^\S+: error: (the following arguments are required|unrecognized arguments): ",
        ),
        (
            UnrelatedKind::OwnCode,
            r"^(Name|UnboundLocal|Type|Key|Index|Attribute|ZeroDivision|UnicodeDecode)Error: ",
        ),
    ]
    .map(|(kind, text)| (kind, expression(text)))
});

/// The GPU's software, and the ways in which Python reaches it and its compilers.
static GPU_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    expression(
        r"(?i)cuda|gpu|nvidia|nvcc|nvrtc|nvml|ptx|cudnn|cublas|nccl|xla|rocm|triton|inductor|cpp_extension|cupy|numba|device|subprocess|ctypes|ninja|\bg?cc\b|[gc]\+\+|\.so\b|/dev/",
    )
});

/// `  File "/env/lib/python3.12/site-packages/torch/serialization.py", line 9, in load`
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    expression(r#"^\s*File "(?:.*/lib(?:64)?/python[\d.t]+/(?<installed>[^"]*)|[^"]*)", line \d+"#)
});

pub(crate) fn unrelated(output: &str) -> Option<Unrelated> {
    let output = strip_ansi_escapes::strip_str(output);
    let line = output
        .lines()
        .map(str::trim)
        .rfind(|line| !line.is_empty())?;
    let (kind, _) = ENDINGS.iter().find(|(_, ending)| ending.is_match(line))?;
    // A missing GPU package is a vague sign of several faults, and still just a missing module.
    let names_fault = |Hit { pattern, .. }: &Hit| {
        let is_excused = pattern.is_vague() && *kind == UnrelatedKind::MissingModule;
        !pattern.causes.is_empty() && !is_excused
    };
    if Scan::of(&output).hits.values().any(names_fault) {
        return None;
    }
    // From the first traceback on, since one error can be raised while another is handled.
    let traceback = output.lines().skip_while(|line| !FRAME.is_match(line));
    let (mut is_in_package, mut passes_package, mut names_gpu) = (false, false, false);
    for text in traceback.filter(|text| text.trim() != line) {
        match FRAME.captures(text) {
            // The folders of the user's own files say nothing.
            Some(frame) => {
                let installed = frame.name("installed").map_or("", |path| path.as_str());
                is_in_package = installed.contains("-packages/");
                passes_package |= is_in_package;
                names_gpu |= GPU_WORDS.is_match(installed);
            }
            None => names_gpu |= GPU_WORDS.is_match(text) && (is_in_package || !is_import(text)),
        }
    }
    // Before the first colon there is only the name of the program or of the exception.
    let message = line.split_once(": ").map_or(line, |(_, message)| message);
    let is_certain = match kind {
        UnrelatedKind::Syntax => !is_in_package,
        UnrelatedKind::Usage => true,
        UnrelatedKind::MissingModule => {
            !names_gpu && !["cuda", "nvidia"].iter().any(|it| message.contains(it))
        }
        UnrelatedKind::MissingFile => !names_gpu && !GPU_WORDS.is_match(message),
        UnrelatedKind::OwnCode => !passes_package && !names_gpu && !GPU_WORDS.is_match(message),
    };
    is_certain.then(|| Unrelated {
        kind: *kind,
        line: line.to_owned(),
        is_in_package,
    })
}

fn is_import(code: &str) -> bool {
    matches!(code.split_whitespace().next(), Some("import" | "from"))
}

#[cfg(test)]
mod tests {
    use super::UnrelatedKind::*;
    use super::unrelated;

    #[test]
    fn only_an_error_with_no_tie_to_the_gpu_is_unrelated() {
        let own = |code: &str, error: &str| {
            format!(
                "Traceback (most recent call last):\r\n  File \"/gpu-work/a.py\", line 2, in <module>\r\n    {code}\r\n{error}\r\n\r\n"
            )
        };
        let within = |file: &str, error: &str| {
            own(
                "work()",
                &format!(
                    "  File \"/env/lib/python3.12/{file}\", line 9, in work\n    step()\n{error}"
                ),
            )
        };
        let lacks = |name: &str| format!("ModuleNotFoundError: No module named '{name}'");
        let no_file = |name: &str| {
            format!("FileNotFoundError: [Errno 2] No such file or directory: '{name}'")
        };
        for (output, expected) in [
            (own("import pandas", &lacks("pandas")), Some(MissingModule)),
            (own("import cupy", &lacks("cupy")), Some(MissingModule)),
            (
                "/env/bin/python: No module named train".to_owned(),
                Some(MissingModule),
            ),
            (
                within("site-packages/torch/serialization.py", &no_file("a.pt")),
                Some(MissingFile),
            ),
            (
                "job.sh: line 3: sox: command not found".to_owned(),
                Some(MissingFile),
            ),
            (
                own("x.cuda(", "SyntaxError: '(' was never closed"),
                Some(Syntax),
            ),
            (
                "a.py: error: the following arguments are required: --data".to_owned(),
                Some(Usage),
            ),
            (
                own("prnt(1)", "NameError: name 'prnt' is not defined"),
                Some(OwnCode),
            ),
            (own("import torch", &lacks("torch._C")), None),
            (own("import x", &lacks("flash_attn_2_cuda")), None),
            (
                within("site-packages/triton/build.py", &lacks("setuptools")),
                None,
            ),
            (within("subprocess.py", &no_file("/opt/bin/clang-9")), None),
            (own("open(path)", &no_file("/dev/nvidia0")), None),
            ("job.sh: line 3: nvcc: command not found".to_owned(), None),
            (own("gpus[0]", "IndexError: list index out of range"), None),
            (
                within("site-packages/jax/api.py", "AttributeError: no dtypes"),
                None,
            ),
            (own("work()", "RuntimeError: it went wrong"), None),
            (
                format!(
                    "CUDA driver is a stub library\n{}",
                    own("import a", &lacks("a"))
                ),
                None,
            ),
            (String::new(), None),
        ] {
            assert_eq!(unrelated(&output).map(|it| it.kind), expected, "{output}");
        }
    }
}
