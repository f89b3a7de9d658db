import numpy as np

from spot_mislabels.spec import Visible


def outliers(task: Visible, rng: np.random.Generator) -> list[str]:
    """The rows that lie farthest from the centre of their class."""
    centres = {label: task.vectors[task.labels == label].mean(axis=0) for label in set(task.labels)}
    distances = np.linalg.norm(task.vectors - [centres[label] for label in task.labels], axis=1)
    return [task.ids[row] for row in np.argsort(-distances)[: task.count]]
