"""The model of DataPerf's speech benchmark: a soft vote of an SVC and a logistic regression."""

from typing import Any

import numpy as np

from datajoust.models.base import EstimatorModel


class SpeechVote(EstimatorModel):
    title = "Soft vote of an SVC and a logistic regression"
    dtype = np.float32

    def estimator(self, seed: int, row_count: int) -> Any:
        from sklearn.ensemble import VotingClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.svm import SVC

        voters = [
            ("svc", SVC(probability=True, random_state=seed)),
            ("lr", LogisticRegression(random_state=seed)),
        ]
        return VotingClassifier(voters, voting="soft")
