"""Frozen encoders: from a text's token vectors (T, D) to a state for each token (T, N), or straight to features."""

from lib.encoders.alignment import AlignmentEncoder
from lib.encoders.base import Encoder
from lib.encoders.kinds import LSTMEncoder, MeanEncoder, ProjectionEncoder
from lib.encoders.maximum import MaximumEncoder
from lib.encoders.ngrams import NGramEncoder
from lib.encoders.reservoir import ReservoirEncoder

__all__ = [
    "AlignmentEncoder",
    "Encoder",
    "LSTMEncoder",
    "MaximumEncoder",
    "MeanEncoder",
    "NGramEncoder",
    "ProjectionEncoder",
    "ReservoirEncoder",
]
