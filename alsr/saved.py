"""Open a model file of any kind."""

import os
from pathlib import Path

from alsr.errors import located
from alsr.fusion import model as fused
from alsr.lab import model as single
from alsr.validation import read_json


def load_models(path: str | os.PathLike[str]) -> list[single.Model] | list[fused.FusedModel]:
    """A formula, the equations of a dynamical system, or a fused model."""
    with located(path):
        wanted = "a model. Make one with `alsr fit --save` or `alsr fuse --save`"
        document = read_json(Path(path), [single.FORMAT, fused.FORMAT], wanted)
        if document["format"] == fused.FORMAT:
            return [fused.model_of(document)]
        return single.models_of(document)
