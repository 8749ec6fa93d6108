"""An exported encoder, run by ONNX Runtime. This imports no torch."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from hcoe.common.arrays import Floats
from hcoe.common.settings import Precision
from hcoe.encoders.encoder import Encoder, equal_lengths

# Its builds report to their publisher unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # in case the user's program has imported it already

_TOKENS_AT_ONCE = 512
"""Few enough that a layer's inputs and outputs stay in the processor's cache."""
_ERRORS_ONLY = 3


class ExportedEncoder(Encoder):
    """Runs a model from `export`, given as a file or its bytes."""

    def __init__(
        self, model: Path | bytes, name: str, fingerprint: str, precision: Precision
    ) -> None:
        self.name, self.fingerprint, self.precision = name, fingerprint, precision
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a thread for each group is quicker, and none spins
        options.log_severity_level = _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        stated = self._session.get_modelmeta().custom_metadata_map
        self._tokenizer = Tokenizer.from_str(stated["tokenizer"])
        self._lower_case = bool(stated["lower_case"])
        self.pooling = stated["pooling"]
        self._inputs = [node.name for node in self._session.get_inputs()]

    def _rows(self, texts: list[str]) -> Floats:
        texts = [text.lower() for text in texts] if self._lower_case else texts
        tokens = self._tokenizer.encode_batch_fast(texts)

        def run(group: list[int]) -> Floats:
            # The inputs are named after the attributes of the tokenizer's encodings.
            inputs = {key: [getattr(tokens[n], key) for n in group] for key in self._inputs}
            arrays = {key: np.array(values, np.int64) for key, values in inputs.items()}
            return np.asarray(self._session.run(None, arrays)[0])

        groups = list(equal_lengths([own.ids for own in tokens], _TOKENS_AT_ONCE))
        if len(groups) == 1:
            return run(groups[0])
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            rows = np.concatenate(list(pool.map(run, groups)))
        return rows[np.concatenate(groups).argsort()]
