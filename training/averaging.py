"""Moves the shipped tagger's low-rank factors part of the way back to an earlier adapter's.

    python -m training.averaging EARLIER.safetensors SHARE

Short runs at a high rate leave noise in the factors and forget some of the older cases. Averaging
with the adapter that they started from undoes much of both, at no cost in training.
"""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from crmrules.detect.model.tagger import ADAPTER


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.averaging", description=__doc__)
    parser.add_argument("earlier", type=Path)
    parser.add_argument("share", type=float, help="the earlier adapter's weight, such as 0.35")
    options = parser.parse_args()
    adapter, earlier = load_file(ADAPTER), load_file(options.earlier)
    for name in (name for name in adapter if name[0].isdigit()):
        ours, theirs = (each[name].astype(np.float32) for each in (adapter, earlier))
        adapter[name] = ((1 - options.share) * ours + options.share * theirs).astype(np.float16)
    save_file(adapter, ADAPTER)


if __name__ == "__main__":
    main()
