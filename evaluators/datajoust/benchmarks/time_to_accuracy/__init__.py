"""Time to accuracy: who reaches a fixed quality soonest and cheapest. Each mode is a benchmark of its own."""

from datajoust.benchmarks.time_to_accuracy.data_only import DataOnly
from datajoust.benchmarks.time_to_accuracy.reported import ReportedInference, ReportedTraining
from datajoust.benchmarks.time_to_accuracy.timed.inference import Inference
from datajoust.benchmarks.time_to_accuracy.timed.training import Measured


class TimeToAccuracy(DataOnly):
    """Its example is of the one mode that needs neither Docker nor another machine."""

    modes = {
        "data-only": DataOnly(),
        "measured": Measured(),
        "inference": Inference(),
        "reported": ReportedTraining(),
        "reported-inference": ReportedInference(),
    }


benchmark = TimeToAccuracy()
