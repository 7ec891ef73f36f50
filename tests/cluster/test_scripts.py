import pytest

from alsr.errors import UserError
from alsr.execution.slurm.scripts import plain_scripts
from alsr.execution.slurm.site import Site, load_site
from tests.support import ROOT

SUBMIT = ("submit", "campaign.toml", "--dry-run", "--out")


def test_the_scripts_in_slurm_are_what_the_source_writes():
    assert {
        path.name: path.read_text() for path in (ROOT / "slurm").glob("*.sbatch")
    } == plain_scripts(Site())


def test_the_papers_nodes_get_ten_ranks_of_four_threads_or_forty_of_one(space):
    space.campaign(problems=["I.6.2"])
    site = ("--site", ROOT / "slurm" / "sites" / "xeon-6148.toml", "--nodes", 3)
    script = space.alsr(*SUBMIT, "out", *site).stdout
    assert all(
        f"#SBATCH --{d}\n" in script for d in ("nodes=3", "ntasks-per-node=10", "cpus-per-task=4")
    )
    assert "--ntasks-per-node=40" in space.alsr(*SUBMIT, "out", *site, "--threads", 1).stdout
    assert not (space / "out").exists()


def test_an_array_keeps_to_the_sites_size_and_throttle(space):
    space.campaign(problems=["I.6.2"])
    space.write(
        "site.toml",
        'max_array_size = 50\narray_throttle = 7\nmodules = ["python/3.12"]\naccount = "lab"',
    )
    script = space.alsr(*SUBMIT, "out", "--array", 900, "--site", "site.toml").stdout
    assert all(
        line in script for line in ("--array=0-49%7", "--account=lab", "module load python/3.12")
    )


def test_a_hostile_folder_name_stays_text(space):
    space.campaign(problems=["I.6.2"])
    name = "a b'; touch hacked; $(touch hacked)"
    script = space.alsr(*SUBMIT, name, "--nodes", 1).stdout
    assignment = next(line for line in script.splitlines() if line.startswith("out="))
    assert space.call("bash", "-c", f'{assignment}; printf %s "$out"').stdout == str(space / name)
    assert not (space / "hacked").exists()


@pytest.mark.parametrize(
    "path", sorted((ROOT / "slurm" / "sites").glob("*.toml")), ids=lambda path: path.name
)
def test_the_example_profiles_load(path):
    assert load_site(path).cores_per_node >= 1


@pytest.mark.parametrize(
    ("time", "minutes"),
    [("90", 90), ("10:30", 11), ("04:00:00", 240), ("1-12", 2160), ("2-00:30:00", 2910)],
)
def test_times_read_as_in_slurm(time, minutes):
    assert Site(time=time).minutes == minutes


@pytest.mark.parametrize(
    "line", ['partition = "a\\nrm -r"', 'time = "4h"', 'time = "1"', "threads = 80", "nodes = 2"]
)
def test_a_bad_profile_is_refused(space, line):
    with pytest.raises(UserError, match=rf"site\.toml.*{line.split()[0]}"):
        load_site(space.write("site.toml", line))
