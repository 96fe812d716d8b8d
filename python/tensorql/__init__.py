"""TensorQL: query tensor datasets, and stream the results into training."""

from ._batch import Batch, Padded, Ragged
from ._dataset import Dataset
from ._errors import (
    BadQueryError,
    ClosedError,
    Conflict,
    ConflictError,
    CorruptError,
    EngineError,
    Error,
    LimitError,
    NotFoundError,
    TensorQLWarning,
)
from ._import import from_arrays, from_deeplake, from_huggingface, from_lance, import_files
from ._loader import Loader
from ._mapstyle import MapDataset
from ._open import create, open, query, verify
from ._results import (
    Affected,
    Commit,
    CompactResult,
    CopyResult,
    Damage,
    Diff,
    ExportResult,
    GCResult,
    ImportResult,
    LoaderStats,
    MergeResult,
    SetResult,
    TensorDiff,
    VerifyResult,
    WarmResult,
)
from ._schema import Tensor
from ._version import __version__
from ._view import View
from ._writer import Writer

__all__ = [
    "Affected",
    "BadQueryError",
    "Batch",
    "ClosedError",
    "Commit",
    "CompactResult",
    "Conflict",
    "ConflictError",
    "CopyResult",
    "CorruptError",
    "Damage",
    "Dataset",
    "Diff",
    "EngineError",
    "Error",
    "ExportResult",
    "GCResult",
    "ImportResult",
    "LimitError",
    "Loader",
    "LoaderStats",
    "MapDataset",
    "MergeResult",
    "NotFoundError",
    "Padded",
    "Ragged",
    "SetResult",
    "Tensor",
    "TensorDiff",
    "TensorQLWarning",
    "VerifyResult",
    "View",
    "WarmResult",
    "Writer",
    "__version__",
    "create",
    "from_arrays",
    "from_deeplake",
    "from_huggingface",
    "from_lance",
    "import_files",
    "open",
    "query",
    "verify",
]
