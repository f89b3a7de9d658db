"""What the training loop promises, on a very small convolutional network."""

import numpy as np
import pytest

from datajoust import Rejected
from datajoust.models import MODELS, Rows
from datajoust.models.context import Context
from tests.support import require_module
from tests.support.datasets import pictures
from tests.support.networks import SMALLEST, Stopped, Store, stopping_at

PIXELS, LABELS = pictures(90)
ROWS = Rows(np.zeros((90, 1)), decoded=PIXELS[..., None])


@pytest.fixture(autouse=True)
def _with_the_extra():
    require_module("torch")


def convnet(**parameters):
    return MODELS.get("convnet")(**SMALLEST | {"side": 8, "shift": 0.1} | parameters)


def scores(rows=slice(60), seeds=(0,), context=None, **parameters):
    return convnet(**parameters).train(ROWS[rows], LABELS[rows], seeds, context or Context())(ROWS[60:], True).scores


def test_it_learns_and_each_seed_makes_another_network():
    first, second = scores(seeds=[0, 1], steps=40)
    assert (first.argmax(axis=1) == LABELS[60:]).all()
    assert not np.array_equal(first, second)


def test_a_fit_gives_the_same_bits_in_any_row_order_and_beside_other_work():
    import torch

    def meddle(_):
        torch.manual_seed(np.random.default_rng().integers(2**31))

    shuffled = np.random.default_rng(0).permutation(60)
    assert np.array_equal(scores(), scores(shuffled, context=Context(report=meddle)))


def test_more_rows_buy_no_more_steps():
    for count in (3, 60):
        scores(slice(count), context=Context(report=(steps := []).append))
        assert [(one.step, one.steps) for one in steps] == [(step, 12) for step in range(1, 13)]


def test_a_stopped_fit_resumes_from_its_checkpoint_and_ends_with_the_same_bits():
    store, steps = Store(), []
    with pytest.raises(Stopped):
        scores(seeds=[0, 1], context=stopping_at(12 + 8, store))
    resumed = scores(seeds=[0, 1], context=Context(report=steps.append, checkpoints=store))
    assert [one.step for one in steps] == [8, 9, 10, 11, 12]  # The first seed had ended.
    assert np.array_equal(resumed, scores(seeds=[0, 1]))


def test_a_checkpoint_that_is_damaged_or_of_other_rows_is_not_used():
    expected = scores(context=(context := Context(checkpoints=Store())))
    assert np.array_equal(scores(slice(59), context=context), scores(slice(59)))
    context.checkpoints.saved = {fit: content[:-9] for fit, content in context.checkpoints.saved.items()}
    assert np.array_equal(scores(context=context), expected)


@pytest.mark.parametrize("rate", [1e4, 1e38])
def test_a_loss_that_diverges_ends_in_a_rejection(rate):
    with pytest.raises(Rejected, match=r"training diverged at step \d+ of 12"):
        scores(rate=rate)


def test_running_out_of_memory_is_no_rejection_and_leaves_the_threads_as_they_were():
    import torch

    before = torch.get_num_threads()
    with pytest.raises(MemoryError, match="ran out of memory on cpu"):
        scores(context=Context(report=lambda _: torch.empty(2**50)), threads=before + 1)
    assert torch.get_num_threads() == before


def test_every_row_is_used_once_in_each_pass():
    from datajoust.models.networks.fitting import batches

    passes = np.concatenate(list(map(batches(10, 4, seed=0), range(5)))).reshape(2, 10)
    assert (np.sort(passes) == np.arange(10)).all()
    assert not np.array_equal(*passes)


def test_augmenting_only_moves_and_mirrors_each_image():
    images = np.random.default_rng(0).integers(256, size=(200, 8, 8, 3), dtype=np.uint8)
    architecture, seen = convnet(mirror=True).architecture(), set()
    changed = architecture.augmented(architecture.inputs(images), np.random.default_rng(0)).numpy()
    for padded, found in zip(np.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)], "edge"), changed, strict=True):
        views = [padded[y : y + 8, x : x + 8][:, ::way] for y, x in np.ndindex(3, 3) for way in (1, -1)]
        seen.add([np.array_equal(view, found) for view in views].index(True))
    assert len(seen) == 18


def test_it_learns_numbers_in_any_unit_and_several_labels_a_row():
    numbers, flags = 5000.0 + 100 * LABELS, np.column_stack([LABELS > 0, LABELS > 1])
    model = convnet(steps=60, side=12, width=8)  # which also resizes the images
    assert model.predicted(ROWS[:60], numbers[:60], [0], ROWS[60:])[0] == pytest.approx(numbers[60:], abs=40)
    assert (model.predicted(ROWS[:60], flags[:60], [0], ROWS[60:])[0] == flags[60:]).all()


@pytest.mark.parametrize("name", ["convnet", "keyword_net"])
def test_a_preset_stands_for_values_and_larger_ones_need_a_gpu(name):
    kind = MODELS.get(name)
    tiny, small, medium = (kind(preset=preset) for preset in ("tiny", "Small", "medium"))
    assert (tiny, tiny.needs.device, small.needs.device) == (kind(), "cpu", "gpu")
    assert 0 < small.needs.seconds < medium.needs.seconds
    assert kind(preset="small", steps=tiny.steps) == small.model_copy(update={"steps": tiny.steps})
    with pytest.raises(ValueError, match='did you mean "small"'):
        kind(preset="smal")
