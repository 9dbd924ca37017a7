"""TensorFlow's tensors, datasets, checkpoints and models, without TensorFlow.

Errors are ValueError, KeyError, OSError and, past a limit, MemoryError. Functions that read take
limits as keywords, such as max_fill_bytes.
"""

from tensorwire._loader import __version__  # isort: skip
from tensorwire._arrays import Summary, cast, summarize
from tensorwire._calls import VersionStatus
from tensorwire._client import AsyncClient, Client
from tensorwire._codec import decode, encode
from tensorwire._dataset import Dataset
from tensorwire._examples import encode_examples, parse_examples, write_examples
from tensorwire._features import Feature
from tensorwire._files import Entries, load, save
from tensorwire._json import from_json, to_json, to_rest_reply
from tensorwire._messages import describe, from_proto, to_proto
from tensorwire._models import Model, Parameter, Signature
from tensorwire._reader import Batches, ExampleReader, read_examples
from tensorwire._records import read_records, write_records
from tensorwire._reports import Difference, DiffReport, VerifyReport, diff, verify
from tensorwire._specs import Spec, spec_of
from tensorwire._testing import assert_equal
from tensorwire._training import Runs, read_events, update
from tensorwire._values import Composite, Ragged, Sparse

__all__ = [
    "AsyncClient",
    "Batches",
    "Client",
    "Composite",
    "Dataset",
    "DiffReport",
    "Difference",
    "Entries",
    "ExampleReader",
    "Feature",
    "Model",
    "Parameter",
    "Ragged",
    "Runs",
    "Signature",
    "Sparse",
    "Spec",
    "Summary",
    "VerifyReport",
    "VersionStatus",
    "__version__",
    "assert_equal",
    "cast",
    "decode",
    "describe",
    "diff",
    "encode",
    "encode_examples",
    "from_json",
    "from_proto",
    "load",
    "parse_examples",
    "read_events",
    "read_examples",
    "read_records",
    "save",
    "spec_of",
    "summarize",
    "to_json",
    "to_proto",
    "to_rest_reply",
    "update",
    "verify",
    "write_examples",
    "write_records",
]
