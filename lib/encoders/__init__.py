"""Frozen encoders: from a text's token vectors (T, D) to a state for each token (T, N)."""

from lib.encoders.base import Encoder
from lib.encoders.kinds import LSTMEncoder, MeanEncoder, ProjectionEncoder, ReservoirEncoder

__all__ = ["Encoder", "LSTMEncoder", "MeanEncoder", "ProjectionEncoder", "ReservoirEncoder"]
