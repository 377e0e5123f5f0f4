"""Fast prediction from LightGBM's model text, equal to `Booster.predict` to the last bit.

LightGBM itself is not imported: that would cost each worker more than loading its models.
"""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from oceancarbon.errors import InputError
from oceancarbon.learning import trees_kernel
from oceancarbon.learning.trees_kernel import Tests, Trees

# The objectives whose prediction is the plain sum of the trees.
_OBJECTIVES = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")
_FIELDS = "num_leaves|split_feature|threshold|decision_type|left_child|right_child|leaf_value|is_linear"

# A node's decision_type holds these two flags, and above them what it takes for missing.
_CATEGORICAL, _MISSING_GOES_LEFT, _DECISION_TYPES = 1, 2, 12


@dataclass(frozen=True, eq=False)
class Forest:
    """A sum of regression trees with numerical splits."""

    feature_count: int
    _tests: Tests
    _trees: Trees

    @classmethod
    def from_lightgbm(cls, model_text: str) -> Self:
        """Load the text of `Booster.model_to_string` or `fit_boosted_trees`."""
        try:
            feature_count, fields = _read_fields(model_text)
            tests, test_of_node = _distinct_tests(fields, feature_count)
            return cls(feature_count, tests, _arrange_trees(fields, test_of_node))
        except InputError:
            raise
        except (KeyError, ValueError) as error:
            raise InputError(
                f"The text is not a whole LightGBM model ({error}). Train the model again."
            ) from error

    def predict(self, features: ArrayLike) -> NDArray[np.float64]:
        """Predict each row of `features`, shaped (rows, features), on one thread. NaN is a missing value.

        Rows are taken 512 at a time, so pass many at once.
        """
        table = np.asarray(features)
        if table.ndim != 2 or table.shape[1] != self.feature_count:
            raise InputError(
                f"The features have shape {table.shape}, expected (rows, {self.feature_count}). "
                "Pass the columns that the model was trained on."
            )
        return trees_kernel.predict(table, self._tests, self._trees)


def _read_fields(model_text: str) -> tuple[int, dict[str, np.ndarray]]:
    """The number of features, and each field of the trees joined over all trees."""
    body, closed, _ = model_text.partition("\nend of trees")
    if not closed:
        raise ValueError("it lacks the line 'end of trees'")
    header = dict(line.partition("=")[::2] for line in body[: body.find("\nTree=")].splitlines())
    lines: dict[str, list[str]] = {}
    for name, numbers in re.findall(rf"\n({_FIELDS})=(.*)", body):
        lines.setdefault(name, []).append(numbers)
    fields = {
        name: np.fromstring(
            " ".join(texts).strip(), float if name in ("threshold", "leaf_value") else int, sep=" "
        )
        for name, texts in lines.items()
    }

    unsupported = {
        f"the objective {header.get('objective')!r}": header.get("objective") not in _OBJECTIVES,
        "averaged trees": "average_output" in header,
        "linear leaves": fields["is_linear"].any(),
        "categorical splits": (fields["decision_type"] & _CATEGORICAL).any(),
    }
    for trait, present in unsupported.items():
        if present:
            raise InputError(
                f"The model has {trait}; expected boosted regression trees with numerical splits and "
                "constant leaves. Predict it with LightGBM itself."
            )

    leaves = fields["num_leaves"]
    node_fields = ("split_feature", "threshold", "decision_type", "left_child", "right_child")
    sizes = dict.fromkeys(node_fields, (leaves - 1).sum()) | {"leaf_value": leaves.sum()}
    if leaves.min() < 1 or any(len(fields[name]) != size for name, size in sizes.items()):
        raise ValueError("its nodes do not match its numbers of leaves")
    return int(header["max_feature_idx"]) + 1, fields


def _distinct_tests(fields: dict[str, np.ndarray], feature_count: int) -> tuple[Tests, np.ndarray]:
    """The forest's tests, and the position among them of each node's."""
    kinds = np.ravel_multi_index(
        (fields["split_feature"], fields["decision_type"]), (feature_count, _DECISION_TYPES)
    )
    groups = np.unique(kinds)
    test_of_node = np.empty(len(kinds), np.int64)
    start, thresholds = [0], [np.empty(0)]
    for group in groups:
        members = np.flatnonzero(kinds == group)
        distinct, position = np.unique(fields["threshold"][members], return_inverse=True)
        test_of_node[members] = start[-1] + position
        thresholds.append(np.append(distinct, np.inf))
        start.append(start[-1] + len(distinct) + 1)
    feature, decision = np.divmod(groups, _DECISION_TYPES)
    goes_left = (decision & _MISSING_GOES_LEFT) > 0
    return Tests(feature, decision >> 2, goes_left, np.array(start), np.concatenate(thresholds)), test_of_node


def _arrange_trees(fields: dict[str, np.ndarray], test_of_node: np.ndarray) -> Trees:
    leaves = fields["num_leaves"]
    node_start = np.append(0, np.cumsum(leaves - 1))
    spans, position = _number_leaves(
        node_start, np.column_stack([fields["left_child"], fields["right_child"]])
    )

    # Gray codes run up to the next power of two.
    value_start = np.append(0, np.cumsum(2 ** np.ceil(np.log2(leaves)).astype(int)))
    values = np.zeros(value_start[-1])
    values[np.repeat(value_start[:-1], leaves) + (position ^ (position >> 1))] = fields["leaf_value"]
    nodes = np.column_stack([test_of_node, spans]).astype(np.uint32)
    return Trees(node_start, nodes, value_start[:-1].astype(np.uint64), values)


@njit(cache=True)
def _number_leaves(node_start: np.ndarray, children: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's (first, middle, end) and each leaf's position, counting a tree's leaves from the left.

    LightGBM numbers a child after its parent, and writes leaf k as ~k.
    """
    spans = np.zeros((len(children), 3), np.int64)
    position = np.zeros(len(children) + len(node_start) - 1, np.int64)
    for tree in range(len(node_start) - 1):
        start, count = node_start[tree], node_start[tree + 1] - node_start[tree]
        # Indexed as the children are, so that the leaves fill these from the back.
        work = np.zeros((3, 2 * count + 1), np.int64)
        size, first, has_parent = work[0], work[1], work[2]
        size[count:] = 1
        for node in range(count - 1, -1, -1):
            for side in range(2):
                child = children[start + node, side]
                if not (node < child < count or 0 <= ~child <= count) or has_parent[child]:
                    raise ValueError("its nodes do not form trees")
                has_parent[child] = True
            size[node] = size[children[start + node, 0]] + size[children[start + node, 1]]
        for node in range(count):
            left, right = children[start + node, 0], children[start + node, 1]
            first[left], first[right] = first[node], first[node] + size[left]
            spans[start + node, 0], spans[start + node, 1] = first[node], first[right]
            spans[start + node, 2] = first[node] + size[node]
        for leaf in range(count + 1):
            position[start + tree + leaf] = first[~leaf]
    return spans, position
