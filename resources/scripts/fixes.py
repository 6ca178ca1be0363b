"""Written by GPU Ready, and rewritten on every fix and undo: edits made here are lost.

A .pth file runs this as Python starts. `gpu-ready history` lists the fixes at the end, and
GPU_READY_DISABLE=1 turns them off.
"""

# Python has loaded these already, so they cost no time and no file of the user's can shadow them.
import os
import site
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Holds the process id across a re-execution, and stops a second one.
RESTARTED = b"GPU_READY_RESTARTED"
READ_AT_START = (b"LD_", b"GLIBC_", b"MALLOC_", b"PYTHON", b"LANG", b"LC_")
# They compute nothing, and would hand the fixes to the kernels of other environments.
KERNEL_LAUNCHERS = b"jupyter jupyterhub jupyterlab nbconvert notebook papermill spyder voila"
edited: "set[bytes]" = set()
libraries: "list[bytes]" = []


def read_list(name: str) -> "list[bytes]":
    with open("/proc/self/" + name, "rb") as file:
        return file.read().split(b"\0")[:-1]


def write(name: bytes, value: "bytes | None") -> None:
    if value != os.environb.get(name):
        edited.add(name)
        if value is None:
            del os.environb[name]
        else:
            os.environb[name] = value


# ONLY FOR set
def edit_set(name: bytes, value: bytes, old: "bytes | None" = None) -> None:
    if os.environb.get(name) == old:
        write(name, value)


# ONLY FOR unset
def edit_unset(name: bytes, old: "bytes | None" = None) -> None:
    if old in (None, os.environb.get(name)):
        write(name, None)


# ONLY FOR choice
def edit_choice(verb: bytes, name: bytes, *words: bytes) -> None:
    """Corrects what a start-up file set, and gives way to what the caller chose."""
    given = [pair[len(name) + 1 :] for pair in read_list("environ") if pair.startswith(name + b"=")]
    before = os.environb.get(name)
    globals()["edit_" + verb.decode()](name, *words)
    if given and os.environb.get(name) != before:
        write(name, given[0])


# ONLY FOR drop replace prepend append
def entries(name: bytes, separator: bytes) -> "list[bytes]":
    """Among flags, a quote counts only directly after the first "="."""
    rest, flags = os.environb.get(name, b""), []
    if separator != b" ":
        return rest.split(separator) if rest else []
    while rest.lstrip(b" \t\n\f\r"):
        rest = rest.lstrip(b" \t\n\f\r")
        end = (rest.translate(bytes.maketrans(b"\t\n\f\r", b"    ")) + b" ").index(b" ")
        start = rest.find(b"=", 0, end) + 1
        quote = rest[start : start + 1]
        if start and quote in (b"'", b'"'):
            end = start + 1
            while rest[end : end + 1] not in (quote, b""):
                end += 2 if quote + rest[end : end + 1] == b'"\\' else 1
            end += 1
        flags.append(rest[:end])
        rest = rest[end:]
    return flags


# ONLY FOR drop replace
def edit_replace(name: bytes, separator: bytes, entry: bytes, *others: bytes) -> None:
    old = entries(name, separator)
    if entry in old:
        new = [part for each in old for part in (others if each == entry else [each])]
        write(name, separator.join(new) or None)


edit_drop = edit_replace


# ONLY FOR prepend
def edit_prepend(name: bytes, separator: bytes, entry: bytes) -> None:
    others = [each for each in entries(name, separator) if each != entry]
    write(name, separator.join([entry, *others]))


# ONLY FOR append
def edit_append(name: bytes, separator: bytes, entry: bytes) -> None:
    old = entries(name, separator)
    if entry not in old and not os.environb.get(name, b"").endswith(separator + entry):
        write(name, separator.join([*old, entry]))


# ONLY FOR limit preload
def standard(name: str) -> "Any":
    """Imports from Python's own folders alone, and leaves the name free for the user's module."""
    own, search_path, is_loaded = os.path.dirname(os.__file__), sys.path[:], name in sys.modules
    sys.path[:] = [os.path.join(own, "lib-dynload"), own]
    try:
        return __import__(name)
    finally:
        sys.path[:] = search_path
        if not is_loaded and not name.startswith("_"):
            sys.modules.pop(name, None)


def edit_limit(letter: bytes, *amounts: bytes) -> None:
    resource = standard("resource")
    names = "AS DATA STACK MEMLOCK FSIZE NOFILE NPROC CPU"
    name, unit = names.split()[b"vdslfnut".index(letter)], 1 if letter in b"nut" else 1024
    kind = getattr(resource, "RLIMIT_" + name)
    old, soft, hard = (-1 if each == b"unlimited" else int(each) * unit for each in amounts)
    current, ceiling = resource.getrlimit(kind)
    if current // unit != old // unit:
        return
    # Unlimited is -1, which is the largest of the unsigned numbers that the kernel compares.
    for allowed in (max(hard, ceiling, key=lambda amount: amount % 2**64), ceiling):
        try:
            resource.setrlimit(kind, (soft, allowed))
        except (OSError, ValueError):
            continue
        edited.add(name.encode())
        return


def edit_preload(path: bytes) -> None:
    if path not in libraries:
        libraries.append(path)


def load_libraries() -> None:
    """One may need another, so each round tries again those that did not load."""
    dlopen = standard("_ctypes").dlopen
    for _ in range(len(libraries)):
        for path in list(libraries):
            try:
                dlopen(os.fsdecode(path), os.RTLD_GLOBAL)
            except OSError:
                continue
            libraries.remove(path)


# ALWAYS
def launches_kernels(arguments: "list[bytes]") -> bool:
    """Takes `jupyter-lab`, `jupyter_server` and `-m notebook`, but not `jupyter_test.py`."""
    words = [word for word in arguments if not word.startswith(b"-")]
    name = os.path.basename(words[0]) if words and sys.argv[:1] != ["-c"] else b""
    family = name.replace(b"_", b"-").split(b"-")[0]
    return b"." not in name and family in KERNEL_LAUNCHERS.split()


def restart(arguments: "list[bytes]") -> None:
    """Returns in a program that has Python inside it, which must not run twice."""
    running = os.path.realpath("/proc/self/exe")
    name = os.path.basename(running).rstrip("dmt").rstrip("0123456789.")
    if name in ("python", "pypy") and running == os.path.realpath(sys.executable):
        variables = {**os.environb, RESTARTED: b"%d" % os.getpid()}
        os.execve(sys.executable, [os.fsencode(sys.executable), *arguments], variables)


class LastWord:
    """An import hook that edits again after later .pth files, sitecustomize and usercustomize.

    Python imports those two as the last step of its start, and the hook then removes itself.
    """

    def __init__(self, lines: "list[list[str]]") -> None:
        self.lines = lines

    def edit(self) -> None:
        for verb, *words in self.lines:
            globals()["edit_" + verb](*(word.encode() for word in words))

    def find_spec(self, name: str, *arguments: None) -> object:
        if name not in ("sitecustomize", "usercustomize"):
            return None
        others = [finder for finder in sys.meta_path if not isinstance(finder, LastWord)]
        if name == "usercustomize" or not site.ENABLE_USER_SITE:
            sys.meta_path = others
        self.edit()
        specs = (it.find_spec(name, None) for it in others if hasattr(it, "find_spec"))
        spec: "Any" = next(filter(None, specs), None)
        if spec and spec.loader:
            self.spec, self.loader, spec.loader = spec, spec.loader, self
        return spec

    def create_module(self, _spec: object) -> None:
        return None

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = self.spec.loader = self.loader
        try:
            self.loader.exec_module(module)
        finally:
            self.edit()


def apply(prefix: str, fixes: "dict[str, list[list[str]]]") -> None:
    # A venv may also read the .pth files of its base.
    if os.path.realpath(os.fsencode(sys.prefix)) != os.path.realpath(prefix.encode()):
        return
    arguments = read_list("cmdline")[1:]
    if os.environ.get("GPU_READY_DISABLE") == "1" or launches_kernels(arguments):
        return
    skipped = os.environ.get("GPU_READY_SKIP", "").split()
    lines = [line for number in fixes if number not in skipped for line in fixes[number]]
    hook: "Any" = LastWord(lines)
    hook.edit()
    has_restarted = os.environb.pop(RESTARTED, None) == b"%d" % os.getpid()
    if getattr(site.__spec__, "_initializing", False):
        is_late = any(name.startswith(READ_AT_START) or name == b"STACK" for name in edited)
        if is_late and not has_restarted:
            restart(arguments)
        sys.meta_path.insert(0, hook)
    if libraries:
        load_libraries()


try:
    apply("", {})  # FIXES
except (ImportError, OSError, ValueError) as error:
    sys.stderr.write(f"GPU Ready could not apply its fixes: {error}\n")
