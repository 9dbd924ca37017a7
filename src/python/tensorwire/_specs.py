"""What is known of a value without its elements."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self, TypeAlias

from tensorwire import _native
from tensorwire._arguments import integer, text, wrong_type

if TYPE_CHECKING:
    from tensorwire._types import DTypeLike, ValueLike

Kind: TypeAlias = Literal["dense", "ragged", "sparse", "composite"]
Shape: TypeAlias = tuple[int | None, ...] | None
_MAX_RANK = 254


class _Fields(NamedTuple):
    kind: Kind
    dtype: str | None
    shape: Shape
    ragged_rank: int | None
    splits_dtype: str | None
    name: str
    text: str
    state: bytes  # A serialized StructuredValue, which holds any spec.


def _dims_of(shape: Iterable[int | None] | None) -> list[int] | None:
    if shape is None:
        return None
    if not isinstance(shape, Iterable):
        raise wrong_type("shape", "a tuple or None", shape)
    dims = [-1 if dim is None else integer(dim, "each dim of shape", -1) for dim in shape]
    if len(dims) > _MAX_RANK:
        raise ValueError(f"shape has {len(dims)} dims; a tensor has at most {_MAX_RANK}")
    return dims


class Spec:
    """The type of a dense or a composite value. It is immutable and hashable, and can be pickled.

    Args:
        dtype: A name such as "float32", or a dtype of NumPy, TensorFlow or PyTorch.
        shape: A dim of None is unknown. A shape of None has an unknown rank.
        kind: "dense", "ragged" or "sparse". Other composites come from spec_of and from_proto.
        ragged_rank: By default, every dim but the first is ragged.
        splits_dtype: The dtype of a ragged value's row splits.
        name: Only for a dense spec. As in TensorFlow, comparisons ignore it.

    Examples:
        >>> tw.Spec("int64", (None, None), "ragged")
        <Spec: ragged int64[?, ?] (ragged_rank 1, int64 splits)>
    """

    __module__ = "tensorwire"

    def __init__(
        self,
        dtype: DTypeLike,
        shape: Iterable[int | None] | None = None,
        kind: Literal["dense", "ragged", "sparse"] = "dense",
        *,
        ragged_rank: int | None = None,
        splits_dtype: DTypeLike = "int64",
        name: str = "",
    ) -> None:
        if dtype is None:  # NumPy would take it for float64.
            raise wrong_type("dtype", "a dtype", dtype)
        if kind not in ("dense", "ragged", "sparse"):
            raise ValueError(f"kind must be 'dense', 'ragged' or 'sparse', not {kind!r}")
        if ragged_rank is not None and kind != "ragged":
            raise ValueError("ragged_rank needs kind='ragged'")
        if name and kind != "dense":
            raise ValueError("only a dense spec has a name")
        rank = -1 if ragged_rank is None else integer(ragged_rank, "ragged_rank", 0)
        if rank > _MAX_RANK:
            raise ValueError(f"ragged_rank must be at most {_MAX_RANK}, not {rank}")
        self._fields = _Fields(
            *_native.make_spec(kind, dtype, _dims_of(shape), rank, splits_dtype, text(name, "name"))
        )

    @classmethod
    def _of(cls, fields: tuple[Any, ...]) -> Self:
        """The extension calls this."""
        spec = cls.__new__(cls)
        spec._fields = _Fields(*fields)
        return spec

    @property
    def kind(self) -> Kind:
        """One of "dense", "ragged", "sparse" and "composite"."""
        return self._fields.kind

    @property
    def dtype(self) -> str | None:
        """A name such as "float32". None for a composite that is neither ragged nor sparse."""
        return self._fields.dtype

    @property
    def shape(self) -> Shape:
        """A tuple with None for each unknown dim, or None for an unknown rank."""
        return self._fields.shape

    @property
    def ragged_rank(self) -> int | None:
        """The number of ragged dims. None unless the spec is ragged."""
        return self._fields.ragged_rank

    @property
    def splits_dtype(self) -> str | None:
        """The dtype of the row splits. None unless the spec is ragged."""
        return self._fields.splits_dtype

    @property
    def name(self) -> str:
        """The name of a dense spec, which may be empty."""
        return self._fields.name

    def is_compatible_with(self, other: Spec | ValueLike) -> bool:
        """Tests a value or another spec against this one.

        Args:
            other: A value or a Spec.

        Returns:
            Whether the value fits this spec, or some value fits both specs.

        Examples:
            >>> tw.Spec("float32", (None, 3)).is_compatible_with(np.zeros((2, 3), "f4"))
            True
        """
        return _native.are_compatible(self._fields.state, spec_of(other)._fields.state)

    def _key(self) -> tuple[object, ...]:
        return self.kind, self.dtype, self.shape, self.ragged_rank, self.splits_dtype

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Spec):
            return NotImplemented
        if self.kind == other.kind == "composite":
            return _native.are_same_type(self._fields.state, other._fields.state)
        return self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        return self._fields.text

    def __repr__(self) -> str:
        return f"<Spec: {self}>"


def refuse_foreign_spec(value: object) -> None:
    if hasattr(value, "value_type") and hasattr(value, "most_specific_common_supertype"):
        raise TypeError(
            f"expected a value or a tensorwire.Spec, not TensorFlow's {type(value).__name__}; "
            "make one with Spec(spec.dtype, spec.shape)"
        )


def spec_of(value: Spec | ValueLike) -> Spec:
    """Finds the type of a value.

    Args:
        value: An array, a Ragged, a Sparse or a Composite. A Spec is returned as it is.

    Returns:
        Its kind, dtype and shape.

    Examples:
        >>> tw.spec_of(tw.Ragged.from_list([[1, 2], []])).shape
        (2, None)
    """
    refuse_foreign_spec(value)
    return value if isinstance(value, Spec) else _native.spec_of(value)
