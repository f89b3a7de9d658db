"""Names that programs could import from a release, and that nothing here imports from there any longer."""

from datajoust.benchmarks import selection
from datajoust.benchmarks.selection import answers, checking, reading, visible
from datajoust.drawing import curves


def test_the_plotting_area_keeps_its_values():
    assert (curves.LEFT, curves.RIGHT, curves.TOP, curves.BOTTOM) == (56, 544, 12, 236)


def test_the_selection_package_offers_its_parts():
    assert selection.write_selection is answers.write_selection
    assert selection.check_track is checking.check_track
    assert selection.read_subsets is reading.read_subsets
    assert selection.VisibleTask is visible.VisibleTask
