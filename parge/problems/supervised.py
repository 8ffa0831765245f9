"""A network's loss over training rows."""

import copy
import math
from collections.abc import Mapping
from functools import partial
from typing import Any, Self

import numpy as np

from parge.network.architecture import OUTPUT_WORK, UNIT_WORK, Network, graph_seconds
from parge.network.kernels.boxes import E_MIN, box_extremes, combined, first_losses, sampled
from parge.network.kernels.compiled import compile_kernels
from parge.network.kernels.forward import UNITS_AT_ONCE
from parge.network.kernels.gradient import chunk_count, gradients
from parge.network.kernels.lanes import LANES
from parge.network.kernels.losses import losses
from parge.network.kernels.outputs import outputs_of
from parge.network.kernels.variants import summed, variant_terms
from parge.problems.box_fitness import BoxFitness
from parge.problems.evaluator import Kernel, Request
from parge.problems.problem import BOX_WORK, GRADIENT_WORK, Problem, ProblemSize, variants
from parge.problems.training_rows import InnerFold, TrainingRows

_FIRST_BOX_WORK = 0.2  # it has no other to share its units with
_FIRST_SAMPLE_WORK = 0.1  # of a generation of boxes
_WORTH_TWO_ROUNDS = 0.04  # seconds for one, from which its shares should not each repeat that sample
_MOST_OUTPUTS = 1 << 20  # that are held at once
_LONGEST_SEARCH = 0.2  # seconds that a compiled search runs before parge looks for a stop
_SHARED_SEARCH = 4e-4  # seconds for a batch of its trials, from which threads and ranks repay Python's cost
_KEPT_TRIALS = 0.2  # about what part of them improve the point


def _trials_at_once(network: Network) -> tuple[int, float]:
    """The number that best weighs shared units against void trials, and how many losses' work they are."""
    unit, head = network.inputs + UNIT_WORK, network.outputs * (network.hidden + OUTPUT_WORK)
    ideal = math.sqrt(2 * network.hidden * unit / (unit + head) / _KEPT_TRIALS)
    count = max(1, UNITS_AT_ONCE * round((network.hidden + ideal) / UNITS_AT_ONCE) - network.hidden)
    return count, (network.hidden * unit + count * (unit + head)) / (network.hidden * unit + head)


def _kernels_of(network: Network) -> tuple[dict[str, Kernel], Any]:
    """By operation, with the shape that they take."""
    if network.shallow:
        shallow = {"losses": losses, "boxes": box_extremes, "gradients": gradients, "outputs": outputs_of}
        return shallow | {"variants": variant_terms, "first losses": first_losses}, network.sizes
    from parge.network.kernels import layered  # compiled only for a study that needs it

    return layered.OPERATIONS, layered.shape_of(network)


class SupervisedProblem(Problem):
    """The points are a network's weights, and the loss includes `decay` times their squares."""

    dtype = np.float32

    def __init__(self, rows: TrainingRows, decay: float = 0.0) -> None:
        self._kernels, self._shape = _kernels_of(rows.network)
        compile_kernels()
        self.rows, self.network, self.decay = rows, rows.network, decay
        self._subset: InnerFold | None = None
        self._box_fitness: BoxFitness | None = None
        super().__init__(self._measure(len(rows)))

    def _measure(self, count: int) -> ProblemSize:
        network = self.network
        self._chunks = np.arange(chunk_count(count))
        self.scale = 1 / (count * network.outputs) if network.head.averages else 1.0  # kernels only sum
        self.per_row = 1.0 if network.head.averages else 1 / count
        return ProblemSize(network.size, network.seconds(count), network.inputs, count)

    @property
    def typical_loss(self) -> float:
        if self.network.head.classes:
            return 1.0
        variance = float(self.rows.targets.var())
        return 1.0 if not variance or math.isclose(variance, 1) else variance

    def adopt(self, found: Mapping[str, np.ndarray]) -> None:
        if (decay := float(found.get("decay", self.decay))) != self.decay:
            self.decay, self._box_fitness = decay, None

    def with_decay(self, decay: float) -> Self:
        other = copy.copy(self)
        other.decay, other._box_fitness = float(decay), None
        return other

    def inner_fold(self, fold: int, folds: int, held_out: bool) -> Self:
        """The same problem over one side of a fold of the training rows. Folds count from 0."""
        other = self.with_decay(self.decay)
        other._subset = InnerFold(self.seed, folds, fold, held_out)
        other.size = other._measure(len(self.rows.subset(other._subset)))
        return other

    def small_point(self, rng: np.random.Generator) -> np.ndarray:
        return self.network.small_weights(rng)

    def _losses(self, points: np.ndarray) -> np.ndarray:
        return self._evaluate("losses", points, len(points)) * self.scale

    def loss_and_gradient(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        point = self._checked(point, np.float64, (self.variables,))
        self.counter.require(1)
        whole = self._journaled_vector(point, lambda: self._summed_gradient(point))
        if self.scale != 1:
            whole *= self.scale
        loss = float(whole[-1])
        loss = math.inf if math.isnan(loss) else loss
        self._record(1, loss, point)
        return loss, whole[:-1]

    def _summed_gradient(self, point: np.ndarray) -> np.ndarray:
        parts = self._evaluate("gradients", self._chunks, GRADIENT_WORK, point)
        return parts[0] if len(parts) == 1 else parts.sum(axis=0)

    def squared_error(self, weights: np.ndarray) -> float:
        """Summed over the rows, without decay. Of calibrated probabilities, that is Brier's score."""
        if not self.network.head.calibrated:
            return float(self.with_decay(0).losses(weights[None])[0]) / self.scale
        self.counter.require(1)
        self._record(1, math.inf)
        return self.rows.subset(self._subset).brier_score(weights)

    def errors(self, points: np.ndarray) -> np.ndarray:
        """Percent misclassified, or the mean squared error of the prepared target."""
        rows, head, errors = self.rows, self.network.head, []
        at_once = max(1, _MOST_OUTPUTS // (len(rows) * head.outputs))
        for first in range(0, len(points), at_once):
            some = np.array(points[first : first + at_once], np.float32)
            parts = [self._predicted(some, part) for part in rows.packed_for_one_pass()]
            said = np.concatenate(parts, axis=1)[:, : len(rows)]
            misses = 100 * (said != rows.targets) if head.classes else np.square(said - rows.targets)
            errors.append(misses.mean(axis=1))
        return np.concatenate(errors)

    def _predicted(self, points: np.ndarray, packed: np.ndarray) -> np.ndarray:
        """Points x packed rows."""
        head = self.network.head
        columns = self._kernels["outputs"](points, packed, self._shape).reshape(head.outputs, -1).T
        return (head.predicted_classes(columns) if head.classes else columns).reshape(len(points), -1)

    def graph_losses(self, graphs: np.ndarray) -> np.ndarray:
        self.counter.require(len(graphs))
        size = self.size
        seconds = graph_seconds(size.rows, size.inputs, float(graphs[0, :, 1].max()) - size.inputs - 1)
        losses = self._evaluate("graphs", graphs, len(graphs) * seconds / size.loss_seconds)
        self._record(len(graphs), losses.min())
        return losses

    def search(self, kernel: Any, point: np.ndarray, *arguments: Any) -> Any:
        network, seconds = self.network, self.size.loss_seconds
        source: Any
        if not network.shallow:  # its losses take long enough to hide the cost of Python
            ahead = self._workers if seconds > _SHARED_SEARCH else 1
            kernel, source = kernel.py_func, lambda *trials: self._losses(variants(*trials))
        else:
            ahead, work = _trials_at_once(network)
            blocks = np.arange(-(-self.size.rows // LANES))
            if work * seconds > _SHARED_SEARCH:
                kernel, source = kernel.py_func, partial(self._trial_losses, blocks, work)
            else:
                source = (
                    blocks,
                    self.rows.subset(self._subset).packed(np.float32),
                    self._shape,
                    self.decay,
                    self.scale,
                )
        most = int(min(1 + int(_LONGEST_SEARCH / seconds), self.counter.allowance))
        evaluations, loss, *others = kernel(source, most, ahead, point, *arguments)
        self._record(evaluations, loss, point[0])
        return loss, *others

    def _trial_losses(self, blocks: np.ndarray, work: float, point: np.ndarray, *trials: Any) -> np.ndarray:
        return summed(self._evaluate("variants", blocks, work, point[0], *trials), self.scale)

    def box_fitness(self, boxes: np.ndarray, samples: int, *, again: bool = False) -> np.ndarray:
        boxes = self._checked(boxes, np.float32, (len(boxes), 2, self.variables))
        evaluations, known = 0 if again else samples * len(boxes), self._box_fitness
        self.counter.require(evaluations)
        if known is None or len(known.uniforms) != samples or known.batch < len(boxes):
            known = self._box_fitness = BoxFitness(self._uniforms(samples), len(boxes))
        fitness = known(boxes, self._box_extremes) * self.scale
        self._record(evaluations, fitness[:, E_MIN].min())
        return fitness

    def box_samples(self, box: np.ndarray, samples: int) -> tuple[np.ndarray, np.ndarray]:
        points = sampled(box, self._uniforms(samples))
        return points, self._losses(points)

    def _uniforms(self, samples: int) -> np.ndarray:
        return np.random.default_rng(self.seed).random((samples, self.variables), np.float32)

    def _box_extremes(
        self, boxes: np.ndarray, uniforms: np.ndarray, order: np.ndarray, abandon: bool
    ) -> np.ndarray:
        shallow, samples, to_beat = self.network.shallow, np.arange(len(uniforms)), None
        work = (BOX_WORK * len(boxes) + _FIRST_BOX_WORK if shallow else len(boxes)) * len(samples)
        if shallow and abandon and work * self.size.loss_seconds > _WORTH_TWO_ROUNDS and self._workers > 1:
            to_beat = self._evaluate("first losses", boxes, _FIRST_SAMPLE_WORK * work, uniforms, order)
        return combined(self._evaluate("boxes", samples, work, boxes, uniforms, order, abandon, to_beat))

    @property
    def _workers(self) -> int:
        return self.evaluator.threads * self.evaluator.width(math.inf)

    def _evaluate(self, operation: str, items: np.ndarray, work: float, *arguments: Any) -> np.ndarray:
        arguments = self.phase, self._subset, self.decay, *arguments
        return self.evaluator.evaluate(
            self, Request(operation, items, arguments, work * self.size.loss_seconds)
        )

    def kernel(self, request: Request) -> tuple[Kernel, tuple[Any, ...]]:
        phase, subset, *arguments = request.arguments
        self.rows.copies.begin(phase)
        rows = self.rows.subset(subset).packed(np.float64 if request.operation == "gradients" else np.float32)
        if request.operation == "graphs":
            from parge.network.kernels.graph import graph_losses  # compiled only for a study that needs it

            return graph_losses, (rows, self.network.inputs)
        return self._kernels[request.operation], (rows, self._shape, *arguments)

    def _record(self, evaluations: int, loss: float, point: np.ndarray | None = None) -> None:
        """A loss over some of the rows is no point of the learning curve."""
        super()._record(evaluations, loss if self._subset is None else math.inf, point)
