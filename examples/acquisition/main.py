"""Acquisition by strength of signal: wrong labels weaken a seller's correlations, so buy where they are strongest.

It runs as a plain container, and as the MLCube that mlcube.yaml describes.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np


def row_prices(seller: dict[str, Any]) -> np.ndarray:
    """What each further row costs."""
    if "price" in seller["pricing"]:
        return np.full(seller["rows"], seller["pricing"]["price"] / seller["rows"])
    prices = np.empty(seller["rows"])
    for tier in reversed(seller["pricing"]["tiers"]):
        prices[: tier.get("up_to")] = tier["per_row"]
    return prices


def main(given: Path = Path("/input"), output: Path = Path("/output")) -> None:
    task = json.loads((given / "task.json").read_text(encoding="utf-8"))
    sellers = json.loads((given / "summaries.json").read_text(encoding="utf-8"))["sellers"]
    signals = [np.square(list(seller["correlations"].values())).mean() for seller in sellers]
    counts, money = [0] * len(sellers), task["budget"]
    for position in np.argsort(signals)[::-1]:
        prices = row_prices(sellers[position])
        counts[position] = int(np.searchsorted(prices.cumsum(), money, side="right"))
        money -= prices[: counts[position]].sum()
    print(f"Bought {sum(counts)} rows, and kept {money:.2f}.")
    (output / task["output"]).write_text(",".join(map(str, counts)) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("task", nargs="?", choices=["buy"])
    parser.add_argument("--input_dir", type=Path, default="/input")
    parser.add_argument("--output_dir", type=Path, default="/output")
    arguments = parser.parse_args()
    main(arguments.input_dir, arguments.output_dir)
