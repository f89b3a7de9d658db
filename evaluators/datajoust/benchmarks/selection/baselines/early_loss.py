import numpy as np

from datajoust.benchmarks.selection.spec import Subset
from datajoust.benchmarks.selection.visible import VisibleTask
from datajoust.models.networks import NetworkModel

ROOM = 3  # rows tried for each one that is picked
EARLY = 0.5  # of the recipe's steps


def early_loss(task: VisibleTask, rng: np.random.Generator) -> Subset:
    """Train the fixed network briefly. It learns right labels before wrong ones, so avoid the rows of high loss."""
    shares = task.shares(task.labels)
    tried = [rng.permutation(np.flatnonzero(task.labels == label))[: ROOM * n] for label, n in enumerate(shares)]
    rows = np.sort(np.concatenate(tried))
    labels, network = task.labels[rows], task.fixed_model
    assert isinstance(network, NetworkModel)
    brief = network.model_copy(update={"steps": max(1, round(EARLY * network.steps))})
    predict = brief.train(task.rows[rows], labels, [int(rng.integers(2**31))], task.context)
    scores = predict(task.rows[rows], True).scores
    assert scores is not None
    seen, columns = np.unique(labels, return_inverse=True)
    losses = -np.log(scores[0, np.arange(len(rows)), columns] + 1e-12)
    # The lowest losses are all easy rows, which teach little. So any row that beats a guess is as good as another.
    order = np.lexsort((rng.random(len(rows)), losses.clip(min=np.log(len(seen)))))
    chosen = np.concatenate([order[labels[order] == label][:count] for label, count in enumerate(shares)])
    return Subset(rows[chosen], labels[chosen])
