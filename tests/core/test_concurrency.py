import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import outlier_checks as oc

FORK = """
import multiprocessing, numpy as np, outlier_checks as oc
values = np.random.default_rng(0).normal(size=1_300_000)
def count(k):
    return oc.detect(values, oc.IQR(k)).count
expected = [count(k) for k in (1, 2, 3)]
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map_async(count, (1, 2, 3)).get(60) == expected)
"""


def test_many_threads_share_data_and_methods():
    values = np.random.default_rng(0).lognormal(size=1_300_000)
    methods = [oc.IQR(), oc.ZScore(), oc.MAD(), oc.Auto(), oc.ESD()]
    expected = [str(oc.detect(values, method)) for method in methods]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda method: str(oc.detect(values, method)), methods * 6)) == expected * 6


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot fork")
def test_forked_workers_after_a_first_use():
    assert subprocess.run([sys.executable, "-c", FORK], capture_output=True, text=True).stdout == "True\n"
