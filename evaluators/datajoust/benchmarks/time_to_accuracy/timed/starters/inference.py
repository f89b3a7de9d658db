"""A valid method, and a plain one: each item gets the class of the training row that is nearest to it."""

import json
import sys

import numpy as np

if __name__ == "__main__":
    train = np.load("/input/train.npy")
    labels = np.loadtxt("/input/train.csv", int, delimiter=",", skiprows=1, usecols=1)
    lengths = (train**2).sum(axis=1)
    print(f"Ready, with {len(train)} rows.", file=sys.stderr)
    for line in sys.stdin:
        nearest = (lengths - 2 * np.array(json.loads(line)) @ train.T).argmin(axis=1)
        print(json.dumps(labels[nearest].tolist()), flush=True)
