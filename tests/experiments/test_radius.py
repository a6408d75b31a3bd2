from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from lib import plots
from lib.evaluation import fits, store
from lib.experiments import catalogue, compare, load_results, records
from lib.experiments.beyond import radius


@pytest.mark.parametrize("name", ["radius-maps", "radius-reviews"])
def test_the_records_are_of_todays_plan(name):
    planned = []
    catalogue.EXPERIMENTS[name](SimpleNamespace(each=planned.extend))
    recorded = store.read_records(records.results_folder() / f"{name}.jsonl")
    assert sorted(run.key for run in planned) == sorted(record["key"] for record in recorded)


def test_the_records_are_of_todays_probes(real):
    for task, runs in load_results("radius-maps").groupby("corpus"):
        assert set(runs.fingerprint) == {real(task).fingerprint}


def test_a_gain_is_over_radius_0_in_its_own_row_and_only_a_clear_one_is_coloured():
    shared = {"corpus": "trec", "input_scaling": 3.0, "seed": 0, "scored_rows": 100, "fingerprint": "", "scored_on": ""}
    right = {("spread", 0.0): 80, ("spread", 0.9): 81, (1.0, 0.0): 50, (1.0, 0.9): 75}
    rows = [
        {"leak_rate": leak, "spectral_radius": rho, "accuracy": count, "correct": fits.pack(np.arange(100) < count)}
        for (leak, rho), count in right.items()
    ]
    cells = radius.gains(pd.DataFrame(rows).assign(**shared), "leak_rate")
    assert cells.gain.tolist() == pytest.approx([0, 1, 0, 25])
    ax = plots.radius_maps(cells, "Leak rate", "").axes[0]
    assert ax.collections[0].get_array().tolist() == [[None, None], [None, 25]]
    assert {text.get_position(): text.get_text() for text in ax.texts}[1.5, 0.5] == "81"


def test_the_records_say_what_notebook_02_says():
    runs = load_results("radius-maps")
    by_leak, by_scaling = (radius.gains(runs, against).query("radius > 0") for against in radius.ROWS)
    assert by_leak[by_leak.level == "spread"].gain.abs().max() < 4 and (by_leak[by_leak.level == 1].low > 0).all()
    back = by_scaling[by_scaling.task == "Five places back"].set_index("radius")
    assert back.groupby("level").accuracy.idxmax().tolist() == [0.9, 1.5, 3, 3]
    default = by_leak.query("level == 'spread' and radius == 0.9").set_index("task").accuracy
    ahead = (by_scaling.groupby("task").accuracy.max() - default).round()
    assert ahead[["Five places back", "TREC questions", "MR film reviews"]].tolist() == [37, -5, -7]

    helps = set()
    for task, again in load_results("radius-reviews").groupby("corpus"):
        for leak, row in again.groupby("leak_rate", sort=False):
            if compare(row[row.spectral_radius > 0], row[row.spectral_radius == 0]).low > 0:
                helps.add((task, leak))
    assert helps == {("mr:back", 1), ("mr:first", 1)}
