"""The campaigns in jobs/fusion: `... fusion FOLDER DIR`. FOLDER holds the data files they name."""

import resource
import shutil
import sys
from pathlib import Path

from alsr_analysis import leaderboard

from jobs.benchmarks.common import ALSR, JOBS, timed


def main(data, folder):
    shutil.copytree(data, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    folder.chmod(0o755)
    for source in sorted((JOBS / "fusion").glob("*.toml")):
        campaign, out = shutil.copy(source, folder), folder / source.stem
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        print(timed(*ALSR, "run", campaign, "--out", out)[1])
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        print(f"{seconds:.0f} CPU seconds for all seeds, with conversion and fusion. By seed:")
        scores = leaderboard(out).scores
        print(
            scores.pivot(
                index=["problem", "method", "seed"], columns="rule", values="test_error"
            ).round(4)
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
