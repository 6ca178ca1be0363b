//! The samples are written for these tests, round the fixed words that the real libraries print.

use super::*;
use crate::model::catalogue;

fn samples() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("samples.tsv")
        .lines()
        .map(|line| line.split_once('\t').unwrap())
}

/// The first candidate, or else the outcome.
fn answer(bytes: &[u8]) -> String {
    let explanation = Explanation::of_reader(bytes).unwrap();
    let outcome = serde_json::to_value(explanation.outcome).unwrap();
    explanation
        .candidates
        .first()
        .map_or(outcome.as_str().unwrap(), |first| &first.id)
        .to_owned()
}

/// The same, without the examples.
fn answer_of_patterns(scan: &Scan) -> &'static str {
    let outcome = match scan.decisive().map(|hit| hit.pattern) {
        Some(pattern) if pattern.harmless.is_some() => "harmless",
        Some(pattern) if pattern.not_setup.is_some() => "not_setup",
        _ => "unknown",
    };
    scan.causes().first().unwrap_or(&outcome)
}

fn each_line(text: &str, rewrite: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| rewrite(line) + "\n").collect()
}

fn folded(text: &str, width: usize) -> String {
    each_line(text, |line| {
        let pieces = line.as_bytes().chunks(width).map(String::from_utf8_lossy);
        pieces.collect::<Vec<_>>().join("\n")
    })
}

#[test]
fn each_sample_gets_its_answer_from_the_patterns() {
    let wrong: Vec<_> = samples()
        .map(|(expected, text)| (expected, answer_of_patterns(&Scan::of(text))))
        .filter(|(expected, found)| expected != found)
        .collect();
    assert_eq!(wrong, []);
}

#[test]
fn no_example_gives_a_cause_to_a_sample_that_has_none() {
    for (expected, text) in samples().filter(|(id, _)| catalogue::cause(id).is_none()) {
        assert_eq!(answer(text.as_bytes()), expected, "{text}");
    }
}

#[test]
fn every_cause_of_an_error_message_has_a_sample() {
    let causes = catalogue::families()
        .iter()
        .flat_map(|family| &family.causes);
    let is_never_first = |id: &str| {
        id.starts_with("fix-")
            || id.starts_with("app-")
            || id.starts_with("ollama-")
            || [
                "add-on-broken",
                "gpu-faulty",
                "program-own-error",
                "windows-too-old",
                "wrong-toolkit",
            ]
            .contains(&id)
    };
    for cause in causes.filter(|cause| !is_never_first(&cause.id)) {
        assert!(samples().any(|(id, _)| id == cause.id), "{}", cause.id);
    }
}

/// The same log as people save, quote and wrap it.
fn variants(log: &str) -> Vec<Vec<u8>> {
    let words = log.replace(' ', "\n");
    let texts = [
        each_line(log, |line| {
            format!("\x1b[1;31m{}\x1b[0m", line.replace(' ', "\x1b[m "))
        }),
        log.replace('\n', "\r\n"),
        log.replace('\n', "\r"),
        format!("\u{feff}{log}"),
        log.to_uppercase(),
        log.to_lowercase(),
        each_line(&words, |line| format!("2026-03-04T05:06:07.123456Z {line}")),
        each_line(&words, |line| format!("[2026-03-04 05:06:07,123] {line}")),
        each_line(&words, |line| {
            format!("Mar  4 05:06:07 box app[12]: {line}")
        }),
        each_line(&words, |line| format!("[  812.004411] {line}")),
        format!(
            "> ```text\n{}> ```",
            each_line(&words, |line| format!("> {line}"))
        ),
        folded(log, 17),
        folded(log, 40),
    ];
    let little_endian: Vec<u8> = log.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big_endian: Vec<u8> = log.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let marked = [
        [b"\xff\xfe", &little_endian[..]].concat(),
        [b"\xfe\xff", &big_endian[..]].concat(),
    ];
    let variants = texts.map(String::into_bytes).into_iter().chain(marked);
    variants.chain([little_endian, big_endian]).collect()
}

#[test]
fn the_form_of_a_log_changes_no_match() {
    let matched = |bytes: &[u8]| {
        let scan = input::scan(bytes).unwrap();
        (scan.causes(), answer_of_patterns(&scan))
    };
    for (_, sample) in samples() {
        let log = format!("starting the job\n\n{sample}\nstopping\n");
        let expected = matched(log.as_bytes());
        for variant in variants(&log) {
            let shown = String::from_utf8_lossy(&variant);
            assert_eq!(matched(&variant), expected, "{shown}");
        }
    }
}

#[test]
fn a_message_that_no_pattern_knows_is_answered_by_examples_in_any_form() {
    for (text, id) in [
        (
            "trainer: Unknown tree updater grow_gpu_hist",
            "cpu-only-build",
        ),
        ("player: iHD_drv_video.so init failed", "nvenc-unavailable"),
        (
            "nvc0_screen_create: Error allocating PGRAPH context",
            "other-driver-owns-gpu",
        ),
    ] {
        assert_eq!(Scan::of(text).causes(), [""; 0], "{text}");
        for variant in variants(text) {
            assert_eq!(answer(&variant), id, "{text}");
        }
        let explanation = Explanation::of_text(text).unwrap();
        assert_eq!(explanation.headline, "This may be a GPU set-up problem");
        assert_eq!(explanation.line.as_deref(), Some(text));
    }
}

#[test]
fn a_programs_word_that_it_uses_the_processor_gets_causes_unless_an_error_follows() {
    let log = "Using device: cpu\n12/230 [00:56<15:38,  4.31s/it]\n";
    let explanation = Explanation::of_text(log).unwrap();
    assert!(explanation.could_mean("cpu-only-build"));
    let failed = format!("{log}KeyError: 'label'");
    assert_eq!(answer(failed.as_bytes()), "not_setup");
}

#[test]
fn an_error_with_no_sign_of_a_graphics_card_gets_no_guess() {
    for text in [
        "E: Unable to locate package cowsay",
        "cc1: fatal error: main.c: No such file or directory",
        "Aborted (core dumped)",
    ] {
        assert_eq!(answer(text.as_bytes()), "unknown", "{text}");
    }
}

#[test]
fn the_line_that_matters_is_picked_from_a_traceback() {
    let explanation = Explanation::of_text(
        "E Unable to register cuFFT factory\n\
         Traceback (most recent call last):\n  \
         File \"/srv/env/lib/python3.12/site-packages/torch/__init__.py\", line 4\n\
         \x1b[31mImportError\x1b[0m: libcudart.so.12: cannot open shared object file\x07\n\
         During handling, another exception occurred: KeyError: 'model'\n",
    )
    .unwrap();
    let line = "ImportError: libcudart.so.12: cannot open shared object file";
    assert_eq!(
        (explanation.line.as_deref(), explanation.line_number),
        (Some(line), Some(4))
    );
    assert_eq!(
        explanation.interpreter.as_deref(),
        Some("/srv/env/bin/python")
    );
    assert_eq!(explanation.interpreter_here(), None);
}

#[test]
fn where_a_message_came_from_reorders_its_causes() {
    let message = "solver: no CUDA-capable device is detected";
    assert_eq!(candidates(message)[0], "visible-devices-mask");
    assert_eq!(
        candidates(&format!("$ docker run solver\n{message}"))[0],
        "container-gpu-not-passed"
    );
    assert_eq!(
        candidates(&format!("/mnt/c/work$\n{message}"))[0],
        "wsl-linux-driver-installed"
    );
}

#[test]
fn an_unknown_programs_words_give_a_guess_that_no_rule_relies_on() {
    for (text, id) in [
        (
            "renderer: the installed graphics driver is outdated",
            "driver-too-old",
        ),
        (
            "fold: compute capability 12.0 is unsupported here",
            "no-kernels-for-gpu",
        ),
        (
            "mesher: not enough memory on the GPU for this scene",
            "gpu-memory-full",
        ),
        (
            "node check: error while talking to the fabric manager",
            "fabric-manager",
        ),
    ] {
        let explanation = Explanation::of_text(text).unwrap();
        assert_eq!(explanation.candidates[0].id, id);
        assert_eq!(explanation.headline, "This may be a GPU set-up problem");
        assert_eq!(candidates(text), [""; 0]);
    }
}

#[test]
fn advice_is_for_the_program_that_printed_the_message() {
    let advice = |text: &str| {
        let candidates = Explanation::of_text(text).unwrap().candidates;
        String::from_iter(candidates.into_iter().map(|one| one.advice))
    };
    let programs = [
        ("torch.OutOfMemoryError", "batch"),
        ("tensorflow", "TF_FORCE_GPU_ALLOW_GROWTH"),
        ("jaxlib", "XLA_PYTHON_CLIENT_PREALLOCATE"),
        ("ComfyUI/main.py", "--lowvram"),
        ("vllm/engine.py", "--max-model-len"),
        ("llama-server", "-ngl"),
        ("ollama runs llama-server", "num_ctx"),
    ];
    for (program, own) in programs {
        let advice = advice(&format!("{program}: CUDA out of memory"));
        for (_, word) in &programs[1..] {
            assert_eq!(advice.contains(word), *word == own, "{program}: {advice}");
        }
        assert!(advice.contains(own), "{program}: {advice}");
    }
}

#[test]
fn an_unknown_failure_is_never_dismissed() {
    let remark = "TF-TRT Warning: Could not find TensorRT\n";
    for failure in [
        "ValueError: the GPU pool cannot hold this request",
        "RuntimeError: the engine did not start",
    ] {
        assert_eq!(answer(failure.as_bytes()), "unknown");
        assert_eq!(answer(format!("{remark}{failure}").as_bytes()), "unknown");
    }
    assert_eq!(answer(remark.as_bytes()), "harmless");
}

#[test]
fn the_output_of_working_programs_names_no_cause() {
    let output = include_str!("healthy.txt");
    for text in output.lines().chain([output]) {
        assert_eq!(Scan::of(text).causes(), [""; 0], "{text}");
        assert_eq!(Explanation::of_text(text).unwrap().candidates, [], "{text}");
    }
}

#[test]
fn an_error_is_found_at_any_place_in_a_long_log() {
    let filler = "step finished with loss 0.25\n";
    let lines_in_block = scan::BLOCK_BYTES / filler.trim_end().len();
    for count in [
        lines_in_block - 30,
        lines_in_block - 1,
        lines_in_block,
        2 * lines_in_block,
    ] {
        let log = filler.repeat(count) + "CUDA driver is a\nstub library\n" + &filler.repeat(60);
        let explanation = Explanation::of_text(&log).unwrap();
        assert_eq!(explanation.candidates[0].id, "stub-libcuda");
        assert_eq!(explanation.line_number, Some(count as u64 + 1));
    }
    let one_line = "é ".repeat(200_000) + "CUDA driver is a stub library";
    assert_eq!(answer(one_line.as_bytes()), "stub-libcuda");
}

#[test]
fn a_notebook_is_judged_by_its_outputs_and_not_by_its_code() {
    let notebook = |outputs: serde_json::Value| {
        let cell = serde_json::json!({
            "source": ["# in case of: GPU has fallen off the bus"],
            "execution_count": 1,
            "outputs": outputs,
        });
        serde_json::json!({"cells": [cell], "nbformat": 4}).to_string()
    };
    let error =
        serde_json::json!([{"traceback": ["\x1b[0;31mOSError\x1b[0m: CUDA out of memory"]}]);
    assert_eq!(answer(notebook(error).as_bytes()), "gpu-memory-full");
    assert_eq!(
        answer(notebook(serde_json::json!([])).as_bytes()),
        "unknown"
    );
    let fragment = r#"{"cells": [{"outputs": [{"evalue": "CUDA \u001b[1mout of memory", "#;
    assert_eq!(answer(fragment.as_bytes()), "gpu-memory-full");
}

#[test]
fn empty_and_binary_input_are_refused_by_name() {
    let refusal = |bytes: &[u8]| Explanation::of_reader(bytes).unwrap_err().to_string();
    for empty in [&b""[..], b" \r\n\n", b"\xef\xbb\xbf", b"\xff\xfe"] {
        assert!(refusal(empty).contains("empty"));
    }
    let mut random = fastrand::Rng::with_seed(7);
    let noise: Vec<u8> = (0..4096).map(|_| random.u8(..)).collect();
    for binary in [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &[0; 500], &noise] {
        assert!(refusal(binary).contains("binary"));
    }
    assert_eq!(
        answer(b"caf\xe9 \0 CUDA driver is a stub library"),
        "stub-libcuda"
    );
}

#[test]
fn healthy_chatter_is_no_gpu_error() {
    let chatter = "Using CUDA\nError rate: 0.03\nLast CUDA error: no error\ncuInit returned 0\n\
        cudaGetDeviceCount 3\nCUDA error: 0\nCUDA available: True\nFound 1 CUDA device\n\
        CUDA out of memory; retrying with a smaller batch\n\
        aten::foo is not supported on CUDA and will fall back to CPU\n\
        If CUDA is not available, pass --cpu\n\
        Could not load dynamic library 'libnvinfer.so.7'; dlerror: no such file\n\
        Unable to initialize backend 'tpu': no libtpu.so\n";
    assert_eq!(gpu_error_line(chatter), None);
    for (_, text) in samples().filter(|(kind, _)| matches!(*kind, "harmless" | "unknown")) {
        assert_eq!(gpu_error_line(text), None, "{text}");
        assert_eq!(key_line(text), None, "{text}");
    }
    for failure in [
        "ggml_cuda_init: failed to initialize CUDA: unknown error",
        "No GPU found, falling back to CPU",
        "cuInit failed with error 100",
    ] {
        let output = format!("loading the model\n{failure}\ndone\n");
        assert_eq!(gpu_error_line(&output).as_deref(), Some(failure));
    }
}

#[test]
fn the_error_is_quoted_and_not_the_code_that_raised_it() {
    let (code, error) = ("raise ValueError(f\"no {name}\")", "ValueError: no labels");
    let traceback = format!("  File \"train.py\", line 9, in <module>\n    {code}\n{error}\n");
    assert_eq!(key_line(&traceback).as_deref(), Some(error));
    assert_eq!(key_line(code).as_deref(), Some(code));
}
