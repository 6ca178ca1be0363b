"""The licences of everything that is compiled into the program."""

import json
from collections import defaultdict
from pathlib import Path

from common import REPOSITORY, run

# egui keeps the licences of its fonts beside them.
NOTICES = ["LICEN[CS]E*", "licen[cs]e*", "COPYING*", "COPYRIGHT*", "NOTICE*", "fonts/*.txt"]
RULE = "\n" + "=" * 79 + "\n"


def third_party_notices() -> str:
    """Lists every crate, then gives each distinct text once, under the names of its users."""
    metadata = ["metadata", "--format-version=1", "--filter-platform=x86_64-unknown-linux-gnu"]
    packages = json.loads(run("cargo", *metadata, "--locked"))["packages"]
    tree = run("cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {" ".join(line.split()[:2]) for line in tree.splitlines()}

    listing = [
        "The Rust standard library: MIT OR Apache-2.0",
        "Inter: OFL-1.1",
        "The key shapes of Betterleaks: MIT, Copyright (c) 2026 Zachary Rice",
    ]
    users = defaultdict(list, {read(REPOSITORY / "resources/fonts/OFL.txt"): ["Inter"]})
    for package in packages:
        name = f"{package['name']} v{package['version']}"
        if name not in linked or package["source"] is None:
            continue
        authors = ", ".join(package["authors"]) or "its authors"
        listing.append(f"{name}: {package['license']}, by {authors}. {package['repository'] or ''}")
        folder = Path(package["manifest_path"]).parent
        for file in sorted(file for pattern in NOTICES for file in folder.glob(pattern)):
            if file.is_file():
                users[read(file)].append(name)
    texts = (f"{', '.join(names)}\n\n{text}\n" for text, names in users.items())
    return RULE.join(["GPU Ready contains this work of others.\n", "\n".join(listing), *texts])


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8", errors="replace").strip()
