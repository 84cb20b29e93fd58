"""Times the explorer's work in the kernel: python tests/benchmarks/explorer.py TAU_BENCH_FILE [TRACES]"""

import resource
import sys
import tempfile
import time

import tide_lab as tl
from tide_lab.records.run_folder import RunInfo
from tide_lab.records.storing import store_run


def timed(name, work):
    start = time.process_time()
    result = work()
    print(f"{name:32}{time.process_time() - start:7.3f} s of CPU")
    return result


def main(file, size=10_000):
    with tempfile.TemporaryDirectory() as folder:
        lab = tl.Lab(folder)
        real = list(lab.import_traces(file, name="real").traces())
        copies = (
            real[n % len(real)].model_copy(
                update={"scenario": f"s{n}", "repeat": 0, "dimensions": {"a": f"{n % 7}", "b": f"{n % 9}"}}
            )
            for n in range(int(size))
        )
        store_run(lab.workspace.run_folder("large"), copies, lambda: RunInfo(name="large", kind="import"))
        print(f"{lab.workspace.run_folder('large').traces_file.stat().st_size / 1e6:.0f} MB of traces")
        explorer = timed("open", lambda: lab.explore("large"))
        for name, message in [
            ("next trace", {"do": "move", "by": 1}),
            ("pick a bar", {"do": "pick", "facet": "grade", "value": "fail"}),
            ("search, a rare word", {"do": "search", "text": "wheelchair"}),
            ("search, a word in every prompt", {"do": "search", "text": "compensation"}),
            ("clear", {"do": "clear"}),
        ]:
            timed(name, lambda message=message: explorer._answer(message))
        timed("selection", lambda: explorer.selection)
        timed("the rest of the checks", explorer._finder.check_more)
        print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
