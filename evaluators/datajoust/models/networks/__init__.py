"""Fixed models that train a network with PyTorch, for a fixed number of steps.

The site reads these classes without training, so only the modules that do the work import PyTorch.
"""

from abc import abstractmethod
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from datajoust.core.errors import Refused, quoted, suggestion
from datajoust.data.raw import Medium, Shape
from datajoust.models import FixedModel
from datajoust.models.context import Context, Needs

# Operations a second that training reaches, on the low side. They only decide the estimate of its time.
_THREAD_SPEED, _GPU_SPEED = 25e9, 10e12
_STEP_SECONDS = 0.005  # whatever its size
HOP = 320  # samples between two frames of a recording
HEAD_WIDTH = 32  # of each attention head


class NetworkModel(FixedModel):
    """A subclass gives `steps`, `batch` and `rate` its own defaults, which are those of its `tiny` preset."""

    presets: ClassVar[dict[str, dict[str, Any]]]  # for tiny, small and medium: what differs from the defaults
    requirements: ClassVar[tuple[str, ...]] = ("safetensors", "torch")
    fewest_runs = 3

    steps: int = Field(ge=1, le=10**8)  # Training steps. More rows buy no more of them.
    batch: int = Field(ge=2, le=65_536)  # Examples in each step.
    rate: float = Field(gt=0)  # The highest learning rate.
    device: Literal["cpu", "gpu"] = "cpu"  # What the site trains on. Without a GPU, a kit uses the CPU.
    threads: int = Field(default=1, ge=1, le=256)  # Threads of a fit on a CPU. Another number rounds differently.
    # What a worker must have for one fit. Default: an estimate from the recipe
    memory_mb: int | None = Field(default=None, ge=1, le=2**24)
    # About how long one fit takes, which sets the job's time limit. Default: an estimate from the recipe
    fit_seconds: int | None = Field(default=None, ge=1, le=30 * 86_400)

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: Any) -> Any:
        """`preset` stands for values, which other parameters override. A track version hashes the values."""
        if not isinstance(given, dict) or "preset" not in given:
            return given
        if (name := str(given["preset"]).strip().casefold()) not in cls.presets:
            raise ValueError(f"there is no preset {quoted(name)}; {suggestion(name, cls.presets)}")
        return cls.presets[name] | {key: value for key, value in given.items() if key != "preset"}

    @property
    def pretrained_model(self) -> tuple[str, str] | None:
        """The name and revision of any that it starts from."""
        return None

    @classmethod
    def parameters_for(cls, medium: Medium, name: str | None) -> dict[str, Any]:
        """For `prepare`: those that follow from the kind of data, and from the name of any pretrained model."""
        if name:
            raise Refused("This fixed model is trained from scratch, and takes no --pretrained.")
        return {}

    def suited_to(self, shape: Shape) -> tuple[Self, Shape]:
        """For `prepare`: the recipe for images or recordings of this shape, and the shape to store them in."""
        return self, shape

    @abstractmethod
    def step_cost(self) -> tuple[float, float]:
        """About how many operations a step takes, forward and backward, and how many bytes it holds."""

    @property
    def needs(self) -> Needs:
        operations, held = self.step_cost()
        speed = _GPU_SPEED if self.device == "gpu" else _THREAD_SPEED * self.threads**0.7
        memory_mb, seconds = 1024 + round(held / 2**20), self.steps * (_STEP_SECONDS + operations / speed)
        return Needs(self.device, self.memory_mb or memory_mb, self.fit_seconds or seconds)

    def device_used(self, context: Context) -> str:
        from datajoust.models.networks.devices import describe_device

        return describe_device(self, context)

    def gains_from_threads(self, value_count: int) -> bool:
        """Its needs are those of one fit at a time."""
        return False
