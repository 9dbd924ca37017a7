"""TensorFlow's tensors, datasets, checkpoints and models, without TensorFlow.

Errors are ValueError, KeyError, OSError and, past a limit, MemoryError. Functions that read take
limits as keywords, such as max_fill_bytes.
"""

from tensorwire._loader import __version__  # isort: skip
from tensorwire._client import Client
from tensorwire._codec import decode, encode
from tensorwire._examples import (
    Batches,
    ExampleReader,
    Feature,
    encode_examples,
    parse_examples,
    read_examples,
    write_examples,
)
from tensorwire._files import Entries, load, save
from tensorwire._messages import from_proto, to_proto
from tensorwire._models import Model, Parameter, Signature
from tensorwire._testing import assert_equal
from tensorwire._values import Composite, Ragged, Sparse

__all__ = [
    "Batches",
    "Client",
    "Composite",
    "Entries",
    "ExampleReader",
    "Feature",
    "Model",
    "Parameter",
    "Ragged",
    "Signature",
    "Sparse",
    "__version__",
    "assert_equal",
    "decode",
    "encode",
    "encode_examples",
    "from_proto",
    "load",
    "parse_examples",
    "read_examples",
    "save",
    "to_proto",
    "write_examples",
]
