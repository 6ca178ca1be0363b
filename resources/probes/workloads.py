"""Inputs and right answers for the probes, as nested lists.

Every value is a small whole number, so it is exact in half precision and in TensorFloat-32 too.
"""

from __future__ import annotations

from typing import Any, Iterator, List, NamedTuple

from harness import WrongValue

Matrix = List[List[float]]

# Convolution algorithms round a little; a wrong whole number is further off than this.
TOLERANCE = 0.25
PERIOD = 3

NUMBERS = [float(number) for number in range(64)]
TRIPLED_PLUS_SEVEN = [3 * number + 7 for number in NUMBERS]
TOTAL = sum(TRIPLED_PLUS_SEVEN)


class Problem(NamedTuple):
    left: Any
    right: Any
    answer: Any


def pattern(rows: int, columns: int, step: int = 1) -> Matrix:
    """Repeats after PERIOD rows and after PERIOD columns."""
    distinct = [
        [float((row + step * column) % PERIOD) for column in range(columns)]
        for row in range(PERIOD)
    ]
    return [distinct[row % PERIOD] for row in range(rows)]


def product(rows: int = 256, inner: int = 256, columns: int = 256) -> Problem:
    left, right = pattern(rows, inner), pattern(inner, columns, step=2)
    distinct = []
    for row in left[:PERIOD]:
        sums = [sum(a * b[column] for a, b in zip(row, right)) for column in range(PERIOD)]
        distinct.append([sums[column % PERIOD] for column in range(columns)])
    return Problem(left, right, [distinct[row % PERIOD] for row in range(rows)])


def dense_layer() -> Problem:
    """A layer of 24 units on a 2x4x8 input, which a faulty cuBLAS is known to reject."""
    left, right, answer = product(8, 8, 24)
    return Problem([left[:4], left[4:]], right, answer)


def plus_one(answer: Matrix) -> Matrix:
    return [[value + 1 for value in row] for row in answer]


def convolution() -> Problem:
    """One 32x32 image and one 3x3 filter, both as batch, channel, height and width."""
    image, weights = pattern(32, 32), pattern(3, 3, step=2)
    taps = [(down, across) for down in range(3) for across in range(3)]
    answer = [
        [sum(image[row + i][column + j] * weights[i][j] for i, j in taps) for column in range(30)]
        for row in range(30)
    ]
    return Problem([[image]], [[weights]], answer)


def matrix_and_inverse() -> tuple[Matrix, Matrix]:
    side = range(8)
    matrix = [[float((column == row) - (column == row + 1)) for column in side] for row in side]
    return matrix, [[float(column >= row) for column in side] for row in side]


def flatten(values: Any) -> Iterator[float]:
    if not isinstance(values, list):
        yield values
    elif values and isinstance(values[0], list):
        for part in values:
            yield from flatten(part)
    else:
        yield from values


def compare(actual: Any, expected: Any) -> None:
    # Most results are exact, and this is far quicker than a loop in Python.
    if actual == expected:
        return
    computed, right = list(flatten(actual)), list(flatten(expected))
    if len(computed) != len(right):
        raise WrongValue(f"wrong value: {len(computed)} elements came back and not {len(right)}")
    for index, (value, answer) in enumerate(zip(computed, right)):
        if not abs(value - answer) <= TOLERANCE:
            raise WrongValue(f"wrong value: element {index} is {value:g} and should be {answer:g}")
