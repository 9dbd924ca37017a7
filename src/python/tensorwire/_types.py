"""The types that the annotations use. Only type checkers import this, as it needs NumPy."""

from typing import Any, Literal, Protocol, TypeAlias

from numpy.typing import ArrayLike, NDArray
from numpy.typing import DTypeLike as NumpyDTypeLike

from tensorwire._values import Composite, Ragged, Sparse


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> object: ...


class TensorFlowComposite(Protocol):
    """A tf.RaggedTensor or a tf.SparseTensor."""

    @property
    def values(self) -> object: ...
    @property
    def dtype(self) -> object: ...


class ForeignDType(Protocol):
    """A dtype of TensorFlow or PyTorch."""

    @property
    def is_complex(self) -> bool: ...


class Message(Protocol):
    """A generated message, of any version of protobuf."""

    def SerializeToString(self) -> bytes: ...


Array: TypeAlias = NDArray[Any]
Value: TypeAlias = Array | Ragged | Sparse | Composite
ValueLike: TypeAlias = (
    ArrayLike | SupportsDLPack | Ragged | Sparse | Composite | TensorFlowComposite
)
DTypeLike: TypeAlias = NumpyDTypeLike | ForeignDType
Encoding: TypeAlias = Literal["content", "fields", "smallest"]
