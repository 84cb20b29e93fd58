"""Scenarios, and a worker's judges, take their first fingerprints at the same moment."""

import gc
import time

import pytest

from tide_lab.models.threads import spawn
from tide_lab.suites.code import _statements


@pytest.mark.slow
def test_source_is_parsed_by_many_threads_at_once():
    def give_way(*_):  # as any collection may, and a Dask worker's do
        time.sleep(0.0001)

    def parse(depth):
        return parse(depth - 1) if depth else _statements.__wrapped__(b"a = [f(b) for b in c]\n" * 300)

    gc.callbacks.append(give_way)
    try:
        parsed = [future.result() for future in [spawn(lambda n=n: parse(n)) for n in range(8)]]
    finally:
        gc.callbacks.remove(give_way)
    assert [len(found["a"]) for found in parsed] == [300] * 8
