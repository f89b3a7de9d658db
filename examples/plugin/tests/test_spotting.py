from datajoust.testing import BenchmarkContract


class TestSpotting(BenchmarkContract):
    benchmark = "spotting"
    has_test_rows = False  # It gives no resamples, and so no intervals.

    def test_the_score_is_the_share_of_named_rows_that_are_wrong(self, track):
        task = track.task()
        is_wrong = task.rows.labels != task.truth.labels
        named = [*task.rows.ids[is_wrong][:10], *task.rows.ids[~is_wrong][:30]]
        assert track.evaluate(named).score == 0.25
