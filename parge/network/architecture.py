"""The layered network: hidden layers of one kind of unit, under a head."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from parge.network.activations import ACTIVATIONS
from parge.network.heads import head_for

UNIT_WORK, OUTPUT_WORK = 14, 8  # about how many multiply-adds an activation and a residual are worth

# inputs, hidden units, outputs, the head's code
Sizes = tuple[int, int, int, int]


class Network:
    """Weights are `[w_1..w_d, b]` for each unit of each hidden layer in turn, then K output biases.

    A unit of the last hidden layer leads with its output weights: `[v_1..v_K, w_1..w_d, b]`, which is the
    bounds paper's eq. 2.
    """

    def __init__(
        self,
        inputs: int,
        hidden: int | Sequence[int],
        classes: int,
        head: str,
        activation: str = "logistic",
        outputs: int = 1,
    ) -> None:
        """`classes` is 0 for regression, and only then does `outputs` count."""
        self.inputs, self.widths, self.activation = inputs, widths_of(hidden), activation
        self.hidden, self.head = sum(self.widths), head_for(head, classes, outputs)
        self.outputs = self.head.outputs
        *earlier, (last_inputs, last_width) = pairwise((inputs, *self.widths))
        self._last_layer = sum((fan_in + 1) * width for fan_in, width in earlier)  # where it starts
        self.unit_size = self.outputs + last_inputs + 1
        self.size = self._last_layer + last_width * self.unit_size + self.outputs * self.head.biased
        self.shallow = is_shallow(hidden, activation)

    @property
    def sizes(self) -> Sizes:
        """For the kernels of a shallow network, which check no bounds."""
        if not self.shallow:
            raise ValueError("only a network with one layer of logistic units has these sizes")
        return self.inputs, self.hidden, self.outputs, self.head.code

    def seconds(self, rows: int) -> float:
        """Roughly how long one loss takes. It guides placement alone, never a result."""
        weights = self.size - self.outputs * self.head.biased
        return (rows + 16) * (weights + UNIT_WORK * self.hidden + OUTPUT_WORK * self.outputs) * 1e-11

    def layers(self, weights: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Views of each layer's units x inputs, and of its biases. The output layer, last, may have none."""
        layers, start = [], 0
        for depth, (fan_in, width) in enumerate(pairwise((self.inputs, *self.widths)), 1):
            leading = self.outputs if depth == len(self.widths) else 0
            units = weights[start : start + width * (leading + fan_in + 1)].reshape(width, -1)
            layers.append((units[:, leading:-1], units[:, -1]))
            start += units.size
        return [*layers, (units[:, :leading].T, weights[start:])]

    def from_inputs(self, weights: np.ndarray) -> np.ndarray:
        """A view of the weights that leave the inputs: units of the first layer x inputs."""
        return self.layers(weights)[0][0]

    def small_weights(self, rng: np.random.Generator) -> np.ndarray:
        """Glorot's uniform range for each layer."""
        weights = rng.uniform(-1, 1, self.size)
        for matrix, biases in self.layers(weights):
            reach = np.sqrt(6 / sum(matrix.shape))
            matrix *= reach
            biases *= reach
        biases[:] = 0
        return weights

    def forward(self, weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
        """The outputs in float64, before the head's logistic or softmax."""
        *hidden, (to_outputs, output_biases) = self.layers(weights)
        for matrix, biases in hidden:
            inputs = ACTIVATIONS[self.activation](inputs @ matrix.T + biases)
        outputs = inputs @ to_outputs.T
        return outputs + output_biases if output_biases.size else outputs

    def widened(self, factor: int) -> "Network":
        widths = [factor * width for width in self.widths]
        return Network(self.inputs, widths, self.head.classes, self.head.name, self.activation, self.outputs)

    def averaged(self, members: np.ndarray) -> np.ndarray:
        """The weights of a network as many times as wide, whose output is the mean of the members'."""
        members, wide = members.astype(np.float64), self.widened(len(members))
        weights = np.zeros(wide.size)
        *hidden, (to_outputs, output_biases) = wide.layers(weights)
        for index, member in enumerate(members):
            *own, (own_outputs, _) = self.layers(member)
            sources = slice(None)  # all members share the inputs, and nothing else
            for (matrix, biases), (own_matrix, own_biases) in zip(hidden, own, strict=True):
                units = slice(index * len(own_biases), (index + 1) * len(own_biases))
                matrix[units, sources], biases[units], sources = own_matrix, own_biases, units
            to_outputs[:, sources] = own_outputs / len(members)
        output_biases[:] = members[:, self.size - len(output_biases) :].mean(axis=0)
        return weights


def is_shallow(hidden: int | Sequence[int], activation: str) -> bool:
    """Whether it is the papers' shape, which has faster kernels of its own."""
    return len(widths_of(hidden)) == 1 and activation == "logistic"


def widths_of(hidden: int | Sequence[int]) -> tuple[int, ...]:
    """The units of each layer, from the setting `hidden`."""
    return tuple(np.ravel(hidden).tolist())


def graph_seconds(rows: int, inputs: int, hidden: float) -> float:
    """Roughly how long one loss of a NEAT network takes."""
    return (rows + 64) * (inputs + 3 + 10 * hidden) * 1.2e-11
