"""Time and peak memory of the command, from start-up to a file several times its memory limit. Linux only.

Run: python tests/benchmarks/command_line.py
"""

import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

WEATHER = Path(__file__).parents[2] / "examples" / "data" / "weather.csv"
ROWS = """
    SELECT TIMESTAMP '2024-01-01' + to_seconds(i) AS time, 'shop' || i % 50 AS shop,
        CASE WHEN i = 1500000 THEN 1e7 ELSE round(exp(random() * 3), 2) END AS price,
        CAST(random() * 100 AS INTEGER) AS quantity, round(random() * 1000, 3) AS weight
    FROM range({}) AS numbers(i)
"""


def generate(path, rows):
    # In a process of its own, since a child's peak memory starts from its parent's.
    script = "import duckdb, sys; duckdb.execute('SET enable_progress_bar = false; ' + sys.argv[1])"
    subprocess.run([sys.executable, "-c", script, f"COPY ({ROWS.format(rows)}) TO '{path}'"], check=True)


def measure(label, expected, *arguments):
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, "-m", "outlier_checks", *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read().decode()
        _, _, usage = os.wait4(process.pid, 0)
    assert expected in output, output
    wall, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    print(f"{label:55} {wall:6.2f} s  CPU {cpu:6.2f} s  {usage.ru_maxrss / 1000:5.0f} MB")


def main():
    measure("--help", "usage", "--help")
    measure("weather.csv, 1,411 rows", "1048.36", "scan", WEATHER)
    with TemporaryDirectory() as folder:
        for rows, options in [(2_000_000, []), (20_000_000, ["--memory-limit", "200MB"])]:
            for suffix in ("parquet", "csv"):
                generate(path := Path(folder, f"rows.{suffix}"), rows)
                label = f"{rows:,} rows, {suffix}, {path.stat().st_size / 1e6:.0f} MB {' '.join(options)}"
                measure(label, "1500001", "scan", path, *options)


if __name__ == "__main__":
    main()
