"""Withheld groups. Rows of one year or one cruise are alike, so a group is never split."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from oceancarbon.errors import InputError


def folds_by_year(years: ArrayLike, folds: int) -> NDArray[np.int8]:
    """Fold = year mod `folds`, so that every fold spans the record (Zhong et al. 2022)."""
    return (np.asarray(years) % folds).astype(np.int8)


def folds_by_group(groups: ArrayLike, folds: int, seed: int = 0) -> NDArray[np.int8]:
    """Deal shuffled groups, such as cruises, into folds. The order of the rows has no effect."""
    names, group_of_row = np.unique(np.asarray(groups), return_inverse=True)
    if len(names) < folds:
        raise InputError(f"{folds} folds need at least {folds} groups, such as cruises; found {len(names)}.")
    return (np.random.default_rng(seed).permutation(len(names)) % folds).astype(np.int8)[group_of_row]
