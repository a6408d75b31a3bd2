"""Using a GPU without waiting for it, and a processor without hoarding memory."""

import ctypes
import sys
from typing import Any

import numpy as np
import psutil
import torch
from torch import Tensor

SLACK = 300e6  # bytes


def check_device(device: Any) -> None:
    try:
        torch.empty(0, device=device)
    except Exception as error:  # torch raises a different kind for each missing back end
        raise ValueError(f"device={device!r} cannot be used here: {error}") from None


def sent(values: np.ndarray | Tensor, device: str | torch.device) -> Tensor:
    """On the device. A plain copy to a GPU would first wait for all the work that is queued there."""
    tensor = torch.as_tensor(values)
    if torch.device(device).type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


class Heap:
    """Torch caches a little for each new shape, all over glibc's heap, which then holds on to the gaps between."""

    def __init__(self) -> None:
        self._trim = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None
        self._floor = psutil.Process().memory_info().rss

    def tidy(self) -> None:
        """Return the gaps to the system if the process has grown by more than `SLACK` since they last were."""
        if self._trim and psutil.Process().memory_info().rss > self._floor + SLACK:
            self._trim(0)
            self._floor = psutil.Process().memory_info().rss
