"""Pilault et al.'s summariser: a hierarchical recurrent encoder, trained or frozen, and a decoder that can copy.

Shapes: B articles, K words and M sentences in an article, T words in a summary, Q queries to the attention
(T in training, the beam's width in search), E embedding size, H encoder units each way, D decoder units,
V words in the vocabulary, X words of an article outside it.
"""

import os

from lib.hred import probing
from lib.hred.settings import PRESETS, Decoding, Settings
from lib.hred.summarizer import CutWarning, Summarizer
from lib.hred.trace import Trace

__all__ = ["PRESETS", "CutWarning", "Decoding", "Settings", "Summarizer", "Trace", "probing"]

# Torch's LSTM keeps a plan for each of its last 1,024 shapes. Ours seldom recur, and so many small plans fragment the
# heap until training needs twice the memory. This is read when the process first runs an LSTM or a convolution.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "16")
