"""Loads each installed add-on of a framework, and runs one of its GPU operations."""

from __future__ import annotations

import importlib
from typing import Callable, Mapping

from harness import is_installed, request, stage

Step = Callable[[], object]


def test_add_ons(
    framework: str,
    operations: Mapping[str, tuple[str, Step]],
    loaders: Mapping[str, Step],
    check_gpu: Step,
) -> None:
    """Both maps go by package. An operation comes with the name of its stage.

    A loader follows the import, for an add-on that hides its failure to load until it is used.
    The stages are optional, because the framework itself works without its add-ons.
    """
    loaded = []
    for package, module in request["add_ons"].get(framework, []):
        if is_installed(module):
            with stage("extensions", optional=True, add_on=package):
                importlib.import_module(module)
                if package in loaders:
                    loaders[package]()
                loaded.append(package)
    for package in filter(operations.__contains__, loaded):
        name, operation = operations[package]
        has_passed = False
        with stage(name, optional=True, add_on=package):
            operation()
            has_passed = True
        if not has_passed and not succeeds(check_gpu):
            # Some errors spoil every later GPU call, for which the next add-on is not to blame.
            return


def succeeds(step: Step) -> bool:
    try:
        step()
    except Exception:  # noqa: BLE001 (the type differs by fault)
        return False
    return True
