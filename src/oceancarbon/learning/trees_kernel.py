"""Prediction by a forest, 512 rows at a time with one bit for each row.

1. Every distinct test of the forest is answered once, as the set of rows that go right.
2. With a tree's leaves numbered from left to right, let `beyond[k]` be the rows that end in leaf k or later.
   A node that divides leaves [first, end) at `middle` gives
   `beyond[middle] = beyond[end] | (beyond[first] & goes_right)`: two instructions and no branch.
3. From one leaf to the next the Gray code changes in one bit, so one XOR for each leaf turns these sets into
   the bits of each row's Gray code. A transposition makes bytes of them.
4. The leaves' values, stored in Gray order, are added tree by tree as LightGBM adds them.

Thresholds are compared in float64, so no rounding can send a row the other way.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from oceancarbon.learning.trees_bits import BYTES, WORDS, allocate, load, repeat, store

ROWS = 8 * BYTES
# Trees whose leaf values and codes stay in the first-level cache together.
BLOCK = 16

# LightGBM reads any smaller magnitude as zero.
ZERO = float(np.float32(1e-35))
# What a test takes for missing, as LightGBM numbers it.
MISSING_NONE, MISSING_ZERO, MISSING_NAN = 0, 1, 2


class Tests(NamedTuple):
    """The distinct tests, in groups that share a feature and a treatment of missing values."""

    feature: np.ndarray
    missing: np.ndarray
    missing_goes_left: np.ndarray
    start: np.ndarray  # group g owns threshold[start[g] : start[g + 1]]
    threshold: np.ndarray  # ascending in each group, and closed by an infinite one


class Trees(NamedTuple):
    """The nodes and leaves of all trees, one tree after another."""

    node_start: np.ndarray
    nodes: np.ndarray  # columns: test, first, middle, end; parents come before their children
    value_start: np.ndarray
    values: np.ndarray  # indexed by the Gray code of a leaf's position


def predict(features: np.ndarray, tests: Tests, trees: Trees) -> np.ndarray:
    most_leaves = int(np.diff(trees.node_start).max()) + 1
    code_bytes = (most_leaves.bit_length() + 7) // 8 if most_leaves > 256 else 1
    scratch = allocate(len(tests.threshold)), allocate(most_leaves + 1), allocate(8 * BLOCK * code_bytes)
    # Copying the rows here leaves one version to compile, whatever their type and layout.
    columns = np.zeros((features.shape[1], ROWS))
    column, rank = np.zeros(ROWS), np.zeros(ROWS, np.uint64)
    totals = np.zeros(len(features) + ROWS)
    for row in range(0, len(features), ROWS):
        tile = features[row : row + ROWS]
        columns[:, : len(tile)] = tile.T
        _answer_tests(columns, *tests, column, rank, scratch[0])
        _add_trees(*trees, *scratch, code_bytes, totals[row : row + ROWS])
    return totals[: len(features)]


@njit(cache=True, nogil=True)
def _add_trees(
    node_start: np.ndarray,
    nodes: np.ndarray,
    value_start: np.ndarray,
    values: np.ndarray,
    goes_right: np.ndarray,
    beyond: np.ndarray,
    codes: np.ndarray,
    code_bytes: int,
    sums: np.ndarray,
) -> None:
    for block in range(0, len(value_start), BLOCK):
        _find_leaves(nodes, node_start[block : block + BLOCK + 1], goes_right, beyond, code_bytes, codes)
        if code_bytes == 1:
            _add_small_trees(values, value_start[block : block + BLOCK], codes, sums)
        else:
            _add_large_trees(values, value_start[block : block + BLOCK], codes, code_bytes, sums)


@njit(cache=True, nogil=True)
def _answer_tests(
    columns: np.ndarray,
    feature: np.ndarray,
    missing_kind: np.ndarray,
    missing_goes_left: np.ndarray,
    group_start: np.ndarray,
    threshold: np.ndarray,
    column: np.ndarray,
    rank: np.ndarray,
    goes_right: np.ndarray,
) -> None:
    """Row r is bit r // BYTES of byte r % BYTES, which `_transpose` turns into byte r."""
    for group in range(len(feature)):
        start, end = group_start[group], group_start[group + 1]
        source, missing = columns[feature[group]], missing_kind[group]

        # A binary search without branches, all rows in step, for the first threshold not below the value.
        for row in range(ROWS):
            value = source[row]
            if abs(value) <= ZERO or (np.isnan(value) and missing != MISSING_NAN):
                value = np.nan if missing == MISSING_ZERO else 0.0
            column[row], rank[row] = value, start
        candidates = end - start
        while candidates > 1:
            half = np.uint64(candidates // 2)
            for row in range(ROWS):
                rank[row] += half * np.uint64(threshold[rank[row] + half - np.uint64(1)] < column[row])
            candidates -= candidates // 2
        if not missing_goes_left[group]:
            for row in range(ROWS):
                rank[row] = np.uint64(end - 1) if np.isnan(column[row]) else rank[row]

        for test in range(start, end):
            store(goes_right, test, repeat(0))
        for bit in range(8):
            for byte in range(BYTES):
                goes_right[rank[bit * BYTES + byte] * np.uint64(BYTES) + np.uint64(byte)] |= 1 << bit
        above = repeat(0)
        for test in range(end - 1, start - 1, -1):
            here = load(goes_right, test)
            store(goes_right, test, above)
            above = above | here


@njit(cache=True)
def _find_leaves(
    nodes: np.ndarray,
    node_start: np.ndarray,
    goes_right: np.ndarray,
    beyond: np.ndarray,
    code_bytes: int,
    codes: np.ndarray,
) -> None:
    """Fill `codes`, laid out as (tree, byte of the code, row), with the Gray codes of the rows' leaves."""
    store(beyond, 0, repeat(-1))
    for tree in range(len(node_start) - 1):
        leaves = node_start[tree + 1] - node_start[tree] + 1
        store(beyond, leaves, repeat(0))
        for node in range(np.uint64(node_start[tree]), np.uint64(node_start[tree + 1])):
            test, first, middle, end = nodes[node, 0], nodes[node, 1], nodes[node, 2], nodes[node, 3]
            store(beyond, middle, load(beyond, end) | (load(beyond, first) & load(goes_right, test)))

        for byte in range(code_bytes):
            at = 8 * (tree * code_bytes + byte)
            for bit in range(8):
                leaf = step = 1 << (8 * byte + bit)
                plane = repeat(0)
                while leaf < leaves:
                    plane = plane ^ load(beyond, leaf)
                    leaf += 2 * step
                store(codes, at + bit, plane)
            _transpose(codes, at)


@njit(cache=True, inline="always")
def _transpose(planes: np.ndarray, at: int) -> None:
    """Exchange bit i of value j with bit j of value i, in every byte of eight values."""
    for distance, pattern in ((1, 0x5555555555555555), (2, 0x3333333333333333), (4, 0x0F0F0F0F0F0F0F0F)):
        for low in range(8):
            if not low & distance:
                a, b = load(planes, at + low), load(planes, at + low + distance)
                change = ((a >> repeat(distance)) ^ b) & repeat(pattern)
                store(planes, at + low, a ^ (change << repeat(distance)))
                store(planes, at + low + distance, b ^ change)


@njit(cache=True)
def _add_small_trees(values: np.ndarray, starts: np.ndarray, codes: np.ndarray, sums: np.ndarray) -> None:
    """Eight rows share a word of `codes`, and keep their sums in registers through a block of trees."""
    words = codes.view(np.uint64)
    for word in range(8 * WORDS):
        row = 8 * word
        a, b, c, d = sums[row], sums[row + 1], sums[row + 2], sums[row + 3]
        e, f, g, h = sums[row + 4], sums[row + 5], sums[row + 6], sums[row + 7]
        for tree in range(len(starts)):
            eight, start = words[np.uint64(tree * 8 * WORDS + word)], starts[tree]
            a += values[start + _byte(eight, 0)]
            b += values[start + _byte(eight, 1)]
            c += values[start + _byte(eight, 2)]
            d += values[start + _byte(eight, 3)]
            e += values[start + _byte(eight, 4)]
            f += values[start + _byte(eight, 5)]
            g += values[start + _byte(eight, 6)]
            h += values[start + _byte(eight, 7)]
        sums[row], sums[row + 1], sums[row + 2], sums[row + 3] = a, b, c, d
        sums[row + 4], sums[row + 5], sums[row + 6], sums[row + 7] = e, f, g, h


@njit(cache=True)
def _byte(word: np.uint64, position: int) -> np.uint64:
    return (word >> np.uint64(8 * position)) & np.uint64(255)


@njit(cache=True)
def _add_large_trees(
    values: np.ndarray, starts: np.ndarray, codes: np.ndarray, code_bytes: int, sums: np.ndarray
) -> None:
    for tree in range(len(starts)):
        for row in range(ROWS):
            at = starts[tree]
            for byte in range(code_bytes):
                at += np.uint64(codes[(tree * code_bytes + byte) * ROWS + row]) << np.uint64(8 * byte)
            sums[row] += values[at]
