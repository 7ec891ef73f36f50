"""The installed package, outside the checkout."""

import configparser
import shutil
import sys
import sysconfig

import pytest

from tests.support import ROOT

CAMPAIGN = 'problems = ["I.12.1"]\nlearner = "stackgp"\n[settings]\ngenerations = 20\n'


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_it_runs_when_installed(space, route):
    source = space / "source"
    for name in ("alsr", "analysis"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    if route == "wheel":
        space.call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "dist", source)
        (requirement,) = (space / "dist").glob("*.whl")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], [*identity, "commit", "-m", "all"]):
            space.call("git", "-C", source, *step)
        requirement = f"git+{source.as_uri()}"

    # A new environment that borrows this one's libraries, but not its link to the checkout.
    space.call(sys.executable, "-m", "venv", "--without-pip", "env")
    python = space / "env" / "bin" / "python"
    space.call(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement)
    (packages,) = (space / "env").glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    space.environment["ALSR_CACHE_DIR"] = str(space / "cache")

    assert str(packages) in space.call(python, "-c", "import alsr; print(alsr.__file__)").stdout
    space.write("campaign.toml", CAMPAIGN)
    assert (
        "1 solved"
        in space.call(python.with_name("alsr"), "run", "campaign.toml", "--out", "out").stdout
    )
    space.call(python.with_name("alsr"), "report", "out", "--no-symbolic")
    assert (space / "out" / "report" / "index.html").exists()
    assert not (packages / "analysis").exists()


def test_setup_cfg_lists_every_package():
    (setup := configparser.ConfigParser()).read(ROOT / "setup.cfg")
    folders = (path.parent.relative_to(ROOT) for path in (ROOT / "alsr").rglob("__init__.py"))
    found = {".".join(folder.parts) for folder in folders}
    assert set(setup["options"]["packages"].split()) == {*found, "alsr_analysis"}


def test_help_and_status_load_no_compiler_and_no_mpi(space):
    script = "import sys, alsr.cli.results\n"
    script += "print({'numba', 'mpi4py', 'scipy', 'pandas'} & set(sys.modules))"
    assert space.call(sys.executable, "-c", script).stdout == "set()\n"
    assert all(name in space.alsr("--help").stdout for name in ("fit", "suggest", "run", "submit"))
    assert "exp(-theta**2/2)/sqrt(2*pi)" in space.alsr("problems", "feynman").stdout
