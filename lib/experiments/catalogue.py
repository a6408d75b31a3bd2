"""Every experiment, under the name that `untrained run` and `load_results` know it by."""

from collections.abc import Callable

from lib.experiments import bi_esn
from lib.experiments.recorder import Recorder

EXPERIMENTS: dict[str, Callable[[Recorder], None]] = {
    "defaults": bi_esn.defaults,
    "trec-radius-scaling": bi_esn.radius_scaling,
    "trec-sizes": bi_esn.sizes,
    "trec-controls": bi_esn.controls,
    "trec-headline": bi_esn.headline,
}
