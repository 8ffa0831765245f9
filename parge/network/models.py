"""Trained models: everything that prediction needs."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from parge.data.dataset import Matrix, Schema
from parge.data.preparation import Preparation
from parge.network.architecture import Network, widths_of
from parge.network.codings import PIECES, Coding, coding_of
from parge.network.design import Design, designs_in
from parge.network.heads import Head, ScalarHead, head_for

_BATCH_CELLS = 1 << 18  # rows are predicted in batches that stay in cache
_ENSEMBLE_BATCH = 2048


class Predictions(NamedTuple):
    values: np.ndarray  # in the target's units, or indices into the schema's classes
    confidences: np.ndarray | None = None  # rows x the schema's classes: the higher, the likelier
    probabilities: np.ndarray | None = None


@dataclass(frozen=True, eq=False)
class Predictor(ABC):
    """Whatever can be scored."""

    schema: Schema
    preparation: Preparation

    @property
    @abstractmethod
    def units(self) -> int:
        """How many hidden ones it has."""

    @abstractmethod
    def predict(self, features: Matrix) -> np.ndarray:
        """Values in the target's units, or indices into `schema.classes`."""

    @abstractmethod
    def predictions(self, features: Matrix) -> Predictions: ...

    def _by_class(self, columns: np.ndarray, absent: float = 0.0) -> np.ndarray:
        """From a column for each class of the training rows, to one for each of the schema's."""
        if columns.shape[1] == len(self.schema.classes):
            return columns
        every = np.full((len(columns), len(self.schema.classes)), absent)
        every[:, self.preparation.classes] = columns
        return every


@dataclass(frozen=True, eq=False)
class Model(Predictor):
    """A subclass's own fields are what a model file stores: arrays, numbers and text."""

    kind: ClassVar[str]  # its name in recipes and files

    @classmethod
    @abstractmethod
    def trained(
        cls, schema: Schema, preparation: Preparation, settings: Mapping[str, Any], found: Mapping[str, Any]
    ) -> Self:
        """From a method's settings and what its stages found."""

    @property
    @abstractmethod
    def output_head(self) -> Head: ...

    @abstractmethod
    def forward(self, inputs: np.ndarray) -> np.ndarray:
        """The outputs for prepared inputs."""

    @property
    def _batch(self) -> int:
        return max(
            64, _BATCH_CELLS // (len(self.preparation.column) + self.output_head.outputs + 1 + self.units)
        )

    def outputs(self, features: Matrix) -> np.ndarray:
        outputs = np.empty((len(features), self.output_head.outputs))
        batch = self._batch
        for start in range(0, len(features), batch):
            rows = slice(start, start + batch)
            outputs[rows] = self.forward(self.preparation.inputs(features[rows]))
        return outputs

    def predict(self, features: Matrix) -> np.ndarray:
        return self._values(self.outputs(features))

    def predictions(self, features: Matrix) -> Predictions:
        outputs = self.outputs(features)
        shares = self._by_class(self.output_head.probabilities(outputs)) if self.schema.classes else None
        return Predictions(self._values(outputs), shares, shares)

    def probabilities(self, features: Matrix) -> np.ndarray:
        """A column for each of `schema.classes`."""
        return self._by_class(self.output_head.probabilities(self.outputs(features)))

    def _values(self, outputs: np.ndarray) -> np.ndarray:
        if not self.schema.classes:
            return self.preparation.in_target_units(outputs if outputs.shape[1] > 1 else outputs[:, 0])
        return self.preparation.classes[self.output_head.predicted_classes(outputs)]


@dataclass(frozen=True, eq=False)
class LayeredModel(Model):
    head: str
    hidden: int | list[int]  # a list if there are several layers
    weights: np.ndarray
    activation: str = "logistic"
    targets: int = 1  # the values that a regression predicts

    kind = "layered"

    @classmethod
    def trained(
        cls, schema: Schema, preparation: Preparation, settings: Mapping[str, Any], found: Mapping[str, Any]
    ) -> Self:
        widths = widths_of(settings["hidden"])
        # An average of networks is wider than each, by the same factor in every layer.
        hidden = [width * int(found.get("hidden", sum(widths))) // sum(widths) for width in widths]
        return cls(
            *(schema, preparation, settings["head"], hidden if len(hidden) > 1 else hidden[0]),
            *(found["weights"].astype(np.float64), settings["activation"]),
        )

    @cached_property
    def network(self) -> Network:
        inputs, classes = len(self.preparation.column), len(self.preparation.classes)
        return Network(inputs, self.hidden, classes, self.head, self.activation, self.targets)

    @property
    def output_head(self) -> Head:
        return self.network.head

    @property
    def units(self) -> int:
        return self.network.hidden

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        return self.network.forward(self.weights, inputs)


@dataclass(frozen=True, eq=False)
class GraphModel(Model):
    """NEAT's network. Its weights are the links of `kernels.graph`."""

    head: str
    hidden: int
    weights: np.ndarray

    kind = "graph"

    @classmethod
    def trained(
        cls, schema: Schema, preparation: Preparation, settings: Mapping[str, Any], found: Mapping[str, Any]
    ) -> Self:
        return cls(schema, preparation, cls.kind, int(found["hidden"]), found["weights"])

    @property
    def output_head(self) -> Head:
        return ScalarHead(len(self.preparation.classes))

    @property
    def units(self) -> int:
        return self.hidden

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        # Imported here, so that predicting with any other model does not load Numba.
        from parge.network.kernels.forward import pack
        from parge.network.kernels.graph import graph_outputs

        rows = pack(inputs, np.empty((len(inputs), 0)), np.float64)
        links = self.weights.reshape(-1, 3).copy()  # the kernel takes no read-only array
        return graph_outputs(links, rows, inputs.shape[1])[: len(inputs), None]


class Member(NamedTuple):
    design: Design
    network: Network
    weights: np.ndarray
    share: float


@dataclass(frozen=True, eq=False)
class EnsembleModel(Model):
    """A weighted mean of the values or probabilities of layered networks, each on its own coding."""

    designs: np.ndarray  # a line for each member
    shares: np.ndarray
    knots: np.ndarray  # from which the codings follow
    weights: np.ndarray  # of each member in turn

    kind = "ensemble"

    @classmethod
    def trained(
        cls, schema: Schema, preparation: Preparation, settings: Mapping[str, Any], found: Mapping[str, Any]
    ) -> Self:
        designs = found["designs"].reshape(len(found["shares"]), -1)
        knots = found["knots"].reshape(-1, PIECES + 1)
        return cls(schema, preparation, designs, found["shares"], knots, found["weights"].astype(np.float32))

    @cached_property
    def codings(self) -> dict[int, Coding]:
        return {
            kind: coding_of(self.knots, kind)
            for kind in {design.coding for design in designs_in(self.designs)}
        }

    @cached_property
    def members(self) -> list[Member]:
        members, start = [], 0
        for design, share in zip(designs_in(self.designs), self.shares.tolist(), strict=True):
            network = design.network(len(self.codings[design.coding].source), len(self.preparation.classes))
            members.append(Member(design, network, self.weights[start : start + network.size], share))
            start += network.size
        return members

    @property
    def hidden(self) -> int:
        """This and `head` are here because every other model has them."""
        return self.units

    @property
    def head(self) -> str:
        return "softmax"

    @property
    def output_head(self) -> Head:
        return head_for(self.head, len(self.preparation.classes))

    @property
    def units(self) -> int:
        return sum(member.network.hidden for member in self.members)

    @property
    def _batch(self) -> int:
        return _ENSEMBLE_BATCH

    def forward(self, inputs: np.ndarray) -> np.ndarray:
        from parge.network.kernels.coding import coded, padded
        from parge.network.kernels.padded import padding_of

        views = {kind: coded(inputs, padded(coding)) for kind, coding in self.codings.items()}
        rows, mean = np.arange(len(inputs)), np.zeros((len(inputs), self.output_head.outputs))
        for design, network, weights, share in self.members:
            padding = padding_of(network)
            mean += np.float64(share) * padding.predictions(
                padding.spread(weights), views[design.coding], rows
            )
        return np.log(mean) if self.schema.classes else mean  # the head's softmax undoes the logarithm


MODELS: dict[str, type[Model]] = {model.kind: model for model in (LayeredModel, GraphModel, EnsembleModel)}
