"""Using a GPU without waiting for it."""

from typing import Any

import numpy as np
import torch
from torch import Tensor


def check_device(device: Any) -> None:
    try:
        torch.empty(0, device=device)
    except Exception as error:  # torch raises a different kind for each missing back end
        raise ValueError(f"device={device!r} cannot be used here: {error}") from None


def to_device(values: np.ndarray | Tensor, device: str | torch.device) -> Tensor:
    """On the device. A plain copy to a GPU would first wait for all the work that is queued there."""
    tensor = torch.as_tensor(values)
    if torch.device(device).type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)
