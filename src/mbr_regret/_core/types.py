"""Names for the types that most modules use."""

from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Positions = NDArray[np.intp]
Indices = NDArray[np.uint32]  # hypotheses by number, as the compiled code holds them
Values = dict[str, Any]  # keys with their values, or a row of a table

# A pandas option. Its default with pyarrow refuses a lone surrogate, which JSON can hold.
ANY_TEXT: Final = ("mode.string_storage", "python")
