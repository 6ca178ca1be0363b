"""CTranslate2, which computes only inside a model: so a tiny Whisper encodes 30 seconds."""

from __future__ import annotations

import json
import mmap
import re
import statistics
import struct
from typing import Any

import workloads
from harness import Failure, fact, fail_on_cpu, mapped_file, opening_errors, stage

DEVICE = "cuda"
# What a convolution needs of cuDNN, by its major version.
CUDNN_PARTS = {"8": ["ops_infer", "cnn_infer"], "9": ["graph", "ops", "cnn"]}
# Whisper's own input, which older releases insist on, and a small width for everything else.
BANDS, FRAMES, WIDTH = 80, 3000, 8
TOKENS = ["<|endoftext|>", "<|startoftranscript|>", "<|nospeech|>", "<|notimestamps|>"]
# The encoder's GELU leaves numbers as large as these unchanged.
CONVOLVED = [8.0 * (channel + 1) for channel in range(WIDTH)]
ATTENDED = [16.0 * (channel % 3) for channel in range(WIDTH)]
SPREAD = 10.0


def needed_cublas() -> str | None:
    """The soname that this build opens at its first matrix product."""
    library = mapped_file("libctranslate2")
    if library is None:
        return None
    with open(library, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as contents:
        found = re.search(rb"libcublas\.so\.\d+", contents)
        return found.group().decode() if found else None


def needed_cudnn() -> list[str]:
    """Wheels before 4.6.3 bring only cuDNN's front, such as `libcudnn-463fd6d5.so.8.9.7`."""
    major = (mapped_file("libcudnn-") or "").rpartition(".so.")[2].split(".")[0]
    return [f"libcudnn_{part}.so.{major}" for part in CUDNN_PARTS.get(major, [])]


def variables(numpy: Any) -> dict[str, Any]:
    """The convolutions give CONVOLVED for an input of ones, and the attention adds ATTENDED."""
    ones, zeros = numpy.ones, numpy.zeros
    first, second = zeros((WIDTH, BANDS, 3)), zeros((WIDTH, WIDTH, 3))
    first[:, 0, 1], second[:, :, 1] = CONVOLVED, numpy.eye(WIDTH)
    found = {
        "encoder/conv1/weight": first,
        "encoder/conv2/weight": second,
        "encoder/position_encodings/encodings": zeros((FRAMES // 2, WIDTH)),
        "encoder/layer_norm/gamma": SPREAD * ones(WIDTH),
        "encoder/layer_norm/beta": zeros(WIDTH),
        "decoder/embeddings/weight": zeros((len(TOKENS), WIDTH)),
        "decoder/projection/weight": zeros((len(TOKENS), WIDTH)),
        "decoder/position_encodings/encodings": zeros((1, WIDTH)),
        "decoder/layer_norm/gamma": ones(WIDTH),
        "decoder/layer_norm/beta": zeros(WIDTH),
    }
    attention = [ones((3 * WIDTH, WIDTH)) / WIDTH, numpy.diag(ATTENDED)]
    for half in ("encoder", "decoder"):
        for part, weights in (("self_attention", attention), ("ffn", [zeros((WIDTH, WIDTH))] * 2)):
            scope = f"{half}/layer_0/{part}"
            found[f"{scope}/layer_norm/gamma"] = zeros(WIDTH)
            found[f"{scope}/layer_norm/beta"] = ones(WIDTH)
            found[f"{scope}/linear_0/weight"], found[f"{scope}/linear_1/weight"] = weights
    found = {name: value.astype("float32") for name, value in found.items()}
    return {**found, **{f"{it}/num_heads": numpy.int16(1) for it in ("encoder", "decoder")}}


def model_file(numpy: Any) -> bytes:
    """Version 6 of model.bin. CTranslate2's own writer imports PyTorch, whose libraries would
    then stand in for missing ones."""

    def text(value: str) -> bytes:
        return struct.pack("H", len(value) + 1) + value.encode() + b"\0"

    def variable(name: str, value: Any) -> bytes:
        number_type = {"float32": 0, "int16": 2}[value.dtype.name]
        layout = f"=B{value.ndim}IBI"
        header = struct.pack(layout, value.ndim, *value.shape, number_type, value.nbytes)
        return text(name) + header + bytes(value.tobytes())

    parts = [variable(name, value) for name, value in variables(numpy).items()]
    revision, aliases = 3, 0
    start = struct.pack("I", 6) + text("WhisperSpec") + struct.pack("II", revision, len(parts))
    return start + b"".join(parts) + struct.pack("I", aliases)


def encode(ctranslate2: Any, numpy: Any) -> None:
    files = {
        "model.bin": model_file(numpy),
        "config.json": b"{}",
        "vocabulary.json": json.dumps(TOKENS).encode(),
        "vocabulary.txt": "\n".join(TOKENS).encode(),
    }
    model = ctranslate2.models.Whisper("probe", DEVICE, compute_type="float32", files=files)
    sound = numpy.ones((1, BANDS, FRAMES), dtype="float32")
    result = model.encode(ctranslate2.StorageView.from_array(sound), to_cpu=True)
    sums = [a + b for a, b in zip(CONVOLVED, ATTENDED)]
    mean, deviation = statistics.mean(sums), statistics.pstdev(sums)
    answer = [SPREAD * (value - mean) / deviation for value in sums]
    workloads.compare(numpy.array(result).tolist(), [answer] * (FRAMES // 2))


def copy_and_convert(ctranslate2: Any, numpy: Any) -> None:
    def check(storage: Any) -> None:
        copy = numpy.array(storage.to_device(ctranslate2.Device.cpu))
        workloads.compare(copy.tolist(), workloads.NUMBERS)

    with stage("allocate"):
        source = numpy.array(workloads.NUMBERS, dtype="float32")
        device = getattr(ctranslate2.Device, DEVICE)
        numbers = ctranslate2.StorageView.from_array(source).to_device(device)
        check(numbers)
    with stage("elementwise"):
        check(numbers.to(ctranslate2.DataType.float16))


def main() -> None:
    with stage("import"):
        import ctranslate2
        import numpy

        fact("version", ctranslate2.__version__)
    with stage("device"):
        cublas = needed_cublas()
        fact("cuda_build", cublas and cublas.split(".")[-1])
        if ctranslate2.get_cuda_device_count() == 0:
            reason = "CTranslate2 would compute on the CPU: it counts no GPU"
            fail_on_cpu(reason, cpu_only_build=cublas is None)
    # Before 4.0, only a model can put numbers on the GPU.
    if hasattr(ctranslate2, "Device"):
        copy_and_convert(ctranslate2, numpy)
    if cublas:
        # The model would stop at the first missing library, and cuDNN then ends the process.
        with stage("load"):
            errors = opening_errors([cublas, *needed_cudnn()])
            if errors:
                raise Failure("\n".join(errors))
    with stage("convolution"):
        encode(ctranslate2, numpy)
