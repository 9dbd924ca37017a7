"""The types that the annotations use. Only type checkers import this, as it needs NumPy."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Protocol, TypeAlias

from numpy.typing import ArrayLike, NDArray
from numpy.typing import DTypeLike as NumpyDTypeLike

from tensorwire._values import Composite, Ragged, Sparse


class SupportsDLPack(Protocol):
    """A tensor of PyTorch, JAX or another library with DLPack."""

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


class TensorFlowFeature(Protocol):
    """A feature of tf.io, such as a FixedLenFeature or a RaggedFeature."""

    @property
    def dtype(self) -> object: ...


class Message(Protocol):
    """A generated message, of any version of protobuf."""

    def SerializeToString(self) -> bytes: ...
    def ParseFromString(self, serialized: bytes, /) -> object: ...


class SupportsArrowStream(Protocol):
    """A table of pyarrow, Polars or pandas."""

    def __arrow_c_stream__(self) -> object: ...


Array: TypeAlias = NDArray[Any]
Column: TypeAlias = Array | Ragged | Sparse
Value: TypeAlias = Array | Ragged | Sparse | Composite
ValueLike: TypeAlias = (
    ArrayLike | SupportsDLPack | Ragged | Sparse | Composite | TensorFlowComposite
)
DTypeLike: TypeAlias = NumpyDTypeLike | ForeignDType
RowChoice: TypeAlias = slice | Sequence[int] | Array
ColumnLike: TypeAlias = ValueLike | Sequence[object]
TableLike: TypeAlias = Mapping[str, ColumnLike] | SupportsArrowStream
Examples: TypeAlias = TableLike | Iterable[bytes | Message]
Example: TypeAlias = Mapping[str, ValueLike] | bytes | Message
Encoding: TypeAlias = Literal["content", "fields", "smallest"]
