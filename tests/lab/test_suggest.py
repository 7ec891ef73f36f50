import itertools

import numpy as np
import pytest

SUGGEST = ("suggest", "data.csv", "--target", "y")
BOUNDS = ("--bounds", "a=1:5", "--bounds", "b=1:100:log")


def test_the_file_alone_carries_a_study_from_no_rows_to_its_end(space):
    text, rounds = "", []
    for _ in range(8):
        space.write("data.csv", text)
        result = space.json(*SUGGEST, *BOUNDS)
        rounds.append(result["more_data_needed"])
        if not result["more_data_needed"]:
            break
        (point,) = result["points"]
        text = (
            text or "a,b,y\n"
        ) + f"{point['a']},{point['b']},{3 * point['a'] ** 2 / point['b']}\n"
    assert rounds == [True] * 5 + [False]
    assert result["formula"] == "3*a**2/b"
    (point,) = result["points"]
    assert result["predictions"] == [pytest.approx(3 * point["a"] ** 2 / point["b"])]


@pytest.mark.parametrize("method", ["auto", "entropy-de"])
def test_a_batch_lies_apart_and_uses_replicates_and_rows_out_of_bounds(space, method):
    space.write(
        "data.csv", "a,b,y\n1,2,2.01\n1,2,1.99\n9,300,2701\n3,50,150.2\n2,7,13.9\n4,20,80.1\n"
    )
    result = space.json(*SUGGEST, *BOUNDS, "--count", 5, "--method", method)
    unit = np.array([[(p["a"] - 1) / 4, np.log10(p["b"]) / 2] for p in result["points"]])
    assert result["formula"] == "a*b" and unit.min() >= 0 and unit.max() <= 1
    assert min(np.linalg.norm(p - q) for p, q in itertools.combinations(unit, 2)) > 0.1


def test_pending_rows_steps_and_constraints_leave_just_the_rest(space):
    space.write("data.csv", "a,b,y\n0,0,1\n0.1,0,\n0.2,0,failed\n0,1,3\n")
    grid = ("--bounds", "a=0:0.3:0.1", "--bounds", "b=0:1:int", "--constraint", "a + b <= 1.1")
    assert sorted(space.json(*SUGGEST, *grid, "--count", 9)["points"], key=str) == [
        {"a": 0.1, "b": 1},
        {"a": 0.3, "b": 0},
    ]
    assert (
        "no point is left"
        in space.alsr(*SUGGEST, *grid, "--constraint", "a < 0.05", status=2).stderr
    )


def test_a_pool_gives_its_unmeasured_rows_in_the_users_names(space):
    space.write("data.csv", "Temp (°C),y\n1,2\n2,4\n3,\n")
    space.write("pool.csv", "label,Temp (°C)\nA,1\nB,2\nC,3\nD,4\nE,9\n")
    points = space.json(*SUGGEST, "--pool", "pool.csv", "--count", 3, "--bounds", "Temp=0:5")[
        "points"
    ]
    assert points == [{"Temp (°C)": 4}]


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ((), "--bounds"),
        (("--bounds", "a=1:5"), "'b' varies but has no bounds"),
        (("--bounds", "a=5:1"), "reversed"),
        (("--bounds", "a=1-5"), "low and a high"),
        ((*BOUNDS, "--bounds", "c=1:2"), "no column 'c'"),
        ((*BOUNDS, "--constraint", "a + b = 1"), "<="),
        ((*BOUNDS, "--constraint", "a < 0"), "no point is left"),
    ],
)
def test_bad_requests_are_explained(space, options, complaint):
    space.write("data.csv", "a,b,y\n1,2,3\n2,3,\n")
    assert complaint in space.alsr(*SUGGEST, *options, status=2).stderr
