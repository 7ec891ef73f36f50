import pytest

from alsr.campaign.load import load_campaign
from alsr.errors import UserError

BASE = 'problems = ["I.6.2"]\nmethods = ["uniform"]\n'


def problem(formula="a*b", variables="a = [1, 2], b = [1, 2]"):
    return f'[[problem]]\nname = "p"\nformula = "{formula}"\nvariables = {{ {variables} }}\n'


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (BASE + "max_point = 5", ["max_point", "Did you mean 'max_points'"]),
        (BASE + "generations = 5", ["generations", "under [settings]"]),
        (BASE + "[settings]\nseeds = 5", ["settings: seeds", "above the first [table]"]),
        (BASE + "[settings]\ngeneratons = 5", ["settings: generatons", "'generations'"]),
        (BASE + "[settings]\npopulation = 5", ["settings: population", "'stackgp'"]),
        (BASE + "[settings]\noperators = ['+', '*', 'sine']", ["settings: operators", "'sin'"]),
        (BASE + "[settings]\nformulas = ['sigma*q']", ["'I.6.2'", "formulas", "'q'"]),
        (BASE + "seeds = 0", ["seeds", "count"]),
        (BASE + "seeds = [1, -1]", ["seeds[1]", "-1"]),
        (BASE + "max_points = 2", ["max_points", "3"]),
        (BASE + "max_points = '9'", ["max_points", "integer"]),
        (BASE + "noise = nan", ["noise", "finite"]),
        (BASE + "learner = 'StackGP'", ["learner", "'stackgp'"]),
        (BASE + "noise = 0,5", ["TOML", "line 3"]),
        (BASE.replace("I.6.2", "I.6.22"), ["problems", "Did you mean 'I.6.2"]),
        (BASE.replace("uniform", "entropy_de"), ["methods", "Did you mean 'entropy-de'"]),
        (BASE.replace("uniform", "correlation"), ["'I.6.2'", "three or more inputs"]),
        (BASE.replace("I.6.2", "none.csv"), ["none.csv", "cannot read"]),
        ("", ["problems", "at least one"]),
        (problem(variables="a = [2, 1], b = [1, 2]"), ["problem 'p'", "variables.a", "reversed"]),
        (problem(variables="a = [0, 1, 'log'], b = [1, 2]"), ["variables.a", "positive"]),
        (problem(variables="a = 3, b = [1, 2]"), ["variables.a", "low and a high"]),
        (problem("lambda", "lambda = [1, 2]"), ["variables.lambda", "lambda_"]),
        (problem("a*(b"), ["problem 'p'", "formula", "cannot read"]),
        (problem("a*c"), ["formula", "'c' is not one of the variables"]),
        (problem("sin(a)**2 + cos(a)**2"), ["formula", "constant"]),
        (problem("(a + b) - a - b"), ["formula", "constant"]),
        (problem("sqrt(-a)"), ["formula", "undefined"]),
        (problem() + problem(), ["problem 'p'", "two [[problem]] tables"]),
        (
            "problems = ['I.6.2']\n[[method]]\nname = 'm'\nsampler = 'no.py:f'",
            ["method 'm'", "no.py"],
        ),
        ("problems = ['feynman']\nseeds = 1000000", ["at most"]),
    ],
)
def test_mistakes_are_refused_with_the_file_and_the_field(space, text, parts):
    path = space.write("c.toml", text)
    with pytest.raises(UserError) as error:
        load_campaign(path)
    assert all(part in str(error.value) for part in [str(path), *parts]), error.value


def test_a_refusal_is_an_exit_status_and_no_folder(space):
    space.write("c.toml", BASE + "seed = 3")
    assert "c.toml: seed" in space.alsr("run", "c.toml", "--out", "out", status=2).stderr
    assert not (space / "out").exists()


def test_a_table_that_is_left_out_is_mentioned(space, caplog):
    assert load_campaign(space.write("c.toml", BASE + problem())).problems == ["I.6.2"]
    assert "'p' is defined, but `problems` leaves it out" in caplog.text


def identity(space, text):
    return load_campaign(space.write("c.toml", text)).cells[0].setup_id


@pytest.mark.parametrize(
    ("text", "is_same"),
    [
        ("max_points = 7\nmax_cpu_seconds = 1\nseeds = 4\n" + problem(), True),
        ("learner = 'hybrid'\n[settings]\nislands = 4\n" + problem("a * (b)"), True),
        (problem().replace('"p"', '"renamed"'), True),
        (problem().replace(" = ", "\N{NO-BREAK SPACE}= "), True),
        (problem("a/b"), False),
        (problem(variables="a = [1, 3], b = [1, 2]"), False),
        ("judge = 'any'\n" + problem(), False),
        ("noise = 0.01\n" + problem(), False),
        ("stop = 'confident'\n" + problem(), False),
        ("methods = ['uniform']\n" + problem(), False),
        ("[settings]\nislands = 3\n" + problem(), False),
    ],
)
def test_identity_covers_what_changes_a_trial_and_nothing_else(space, text, is_same):
    assert (identity(space, text) == identity(space, problem())) == is_same


def test_method_tables_inherit_and_override(space):
    sweep = [
        {"name": "short", "sampler": "std", "settings": {"generations": 3}, "ensemble": "first-k"},
        {"name": "auto", "learner": "hybrid"},
    ]
    short, auto = load_campaign(space.campaign(problems=["I.6.2"], methods=[], method=sweep)).cells
    assert (
        short.setup["learner"]["settings"]["generations"],
        short.setup["learner"]["settings"]["population"],
    ) == (3, 60)
    assert short.setup["sampler"]["settings"] == {"ensemble": "first-k"}
    assert auto.setup["learner"]["settings"]["generations"] != 15
