"""A fake torchvision."""

import sys
from types import SimpleNamespace

import fake_gpu

fake_gpu.step("torchvision.import")


def nms(boxes, scores, threshold):
    """Only equal boxes overlap."""
    kept = {}
    for index in sorted(range(len(boxes.values)), key=scores.values.__getitem__, reverse=True):
        kept.setdefault(tuple(boxes.values[index]), index)
    return boxes.result("nms", list(kept.values()))


ops = sys.modules["torchvision.ops"] = SimpleNamespace(nms=nms)
