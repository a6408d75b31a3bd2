"""Several Bi-ESNs that differ only in their draw, with their scores averaged."""

import numpy as np

from lib.checks import check_count, check_memory
from lib.classifiers.base import estimator, seed_from
from lib.classifiers.esn import BiESNClassifier
from lib.classifiers.vectors import Inputs
from lib.progress import track
from lib.storage import Arrays, grouped, members


@estimator
class BiESNEnsemble(BiESNClassifier):
    """`n_members` independent Bi-ESNs, each with its own ridge. The other parameters are `BiESNClassifier`'s.

    `members_` holds the fitted classifiers, and `transform` sets their features side by side.
    """

    n_members: int = 10

    @property
    def ridge_(self) -> float:
        """The members' median penalty."""
        return float(np.median([member.ridge_ for member in self.members_]))

    @property
    def trained_parameters_(self) -> int:
        return sum(member.trained_parameters_ for member in self.members_)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("n_members", self.n_members)

    def _members(self) -> list[BiESNClassifier]:
        shared = {name: value for name, value in self._fitted.items() if name != "n_members"}
        seeds = np.random.SeedSequence(seed_from(self.random_state)).generate_state(self.n_members).tolist()
        made = [BiESNClassifier(**shared | {"random_state": seed}) for seed in seeds]
        for member in made:
            member._describe(self.classes_, self.paired_, self._fingerprint)
        return made

    def _fit(self, inputs: Inputs, codes: np.ndarray) -> None:
        dimension = inputs[0].vectors.shape[1]
        needed = self.n_members * sum(settings.memory(dimension) for settings in self._reservoir_settings().values())
        check_memory(needed, f"Keeping {self.n_members:,} members", "Choose fewer, or a smaller hidden_size.")
        self.members_ = self._members()
        for member in track(self.members_, "Members"):
            member._fit(inputs, codes)

    def _features(self, inputs: Inputs) -> np.ndarray:
        return np.hstack([member.set_params(device=self.device)._features(inputs) for member in self.members_])

    def _scores(self, inputs: Inputs) -> np.ndarray:
        each = [member.set_params(device=self.device)._scores(inputs) for member in track(self.members_, "Members")]
        return np.mean(each, axis=0)

    def _sharpness(self) -> float:
        return float(np.mean([member._sharpness() for member in self.members_]))

    def _arrays(self) -> Arrays:
        return grouped({str(number): member._arrays() for number, member in enumerate(self.members_)})

    def _set_arrays(self, arrays: Arrays) -> None:
        self.members_ = self._members()
        for number, member in enumerate(self.members_):
            member._set_arrays(members(arrays, str(number)))
