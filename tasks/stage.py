"""What all stages share."""

from collections.abc import Callable
from typing import ParamSpec, TypeVar

from prefect import Task, task
from prefect.cache_policies import NO_CACHE

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")


def stage(function: Callable[Arguments, Returned]) -> Task[Arguments, Returned]:
    """A Prefect task. The store remembers finished work, so Prefect neither caches nor pickles results."""
    return task(cache_policy=NO_CACHE, persist_result=False)(function)
