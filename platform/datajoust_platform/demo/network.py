"""The demo's challenge whose fixed model is a network. It needs the `models` extra."""

from datajoust.benchmarks.selection.recipe import SelectionRecipe
from datajoust.prepare.digits import DIGITS_CREDIT, handwritten_digits
from datajoust.prepare.noise import Noise
from datajoust.prepare.options import Options
from datajoust.prepare.writer import FolderWriter

_RECIPE = {"side": 8, "width": 8, "depth": 0, "steps": 120, "batch": 32, "rate": 0.03}  # A fit takes under a second.
_ABOUT = f"""\
The network learns from the pixels in `pool-raw.npy`. Three in ten of the pool's labels were made wrong for this
challenge. Those of the other splits were not.

{DIGITS_CREDIT}"""


def write(writer: FolderWriter) -> None:
    summary = "Choose the 200 handwritten digits on which the site trains a convolutional network from scratch."
    options = Options(model="convnet", parameters=_RECIPE, cap=200, noise=Noise(rate=0.3))
    digits = handwritten_digits(writer.rng, media=True, raw=True)
    SelectionRecipe().write_challenge(writer, digits, options, summary, _ABOUT, "Digit network")
