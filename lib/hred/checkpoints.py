"""A training run's whole state in one safetensors file, replaced atomically."""

import glob
import json
import os
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from lib.files import replacing

FORMAT, VERSION = "untrained-encoders checkpoint", 1
Groups = dict[str, dict[str, Tensor]]


def write_checkpoint(path: Path, facts: dict[str, Any], groups: Groups) -> None:
    tensors = {f"{group}/{name}": t.detach().cpu().clone() for group in groups for name, t in groups[group].items()}
    content = safetensors.torch.save(tensors, {"format": FORMAT, "version": str(VERSION), "facts": json.dumps(facts)})
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())  # hours of work should outlive a power cut too
    for left_by_a_kill in path.parent.glob(f"{glob.escape(path.name)}.*.part"):
        left_by_a_kill.unlink(missing_ok=True)


def read_checkpoint(path: Path) -> tuple[dict[str, Any], Groups]:
    if path.is_dir():
        raise ValueError(f"{path} is a folder, and a checkpoint is a file. Name a file in it.")
    try:
        with safe_open(path, "pt") as file:
            header, tensors = (
                file.metadata() or {},
                {name: file.get_tensor(name).clone() for name in file.offset_keys()},
            )
    except SafetensorError:
        header = {}
    if header.get("format") != FORMAT:
        raise ValueError(f"{path} is not a checkpoint, or is damaged. Name another file, or delete it to start again.")
    if header["version"] != str(VERSION):
        raise ValueError(f"{path} has format version {header['version']}, not {VERSION}. Update the library.")
    groups: Groups = {}
    for name, tensor in tensors.items():
        group, _, member = name.partition("/")
        groups.setdefault(group, {})[member] = tensor
    return json.loads(header["facts"]), groups
