"""Embedding texts with a sentence encoder in ONNX form, such as Xenova/all-MiniLM-L6-v2."""

from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

from saucepan.certify.arrays import Floats
from saucepan.errors import Invalid

# The length that small sentence encoders are trained on. The rest of a text is ignored.
MAX_TOKENS = 256


class Embedder:
    """`model` is a folder, or a repository on Hugging Face, that has tokenizer.json and onnx/model.onnx."""

    def __init__(self, model: str) -> None:
        # These libraries have no common base for their errors, and two of them raise a bare Exception.
        try:
            self._tokenizer = Tokenizer.from_file(_file(model, "tokenizer.json")).compile()
            options = onnxruntime.SessionOptions()
            # Threads that spin between texts would take the processor from the decompositions.
            options.add_session_config_entry("session.intra_op.allow_spinning", "0")
            self._session = onnxruntime.InferenceSession(
                _file(model, "onnx/model.onnx"), options, providers=["CPUExecutionProvider"]
            )
            self.embed("A first text shows whether the model takes these inputs.")
        except Exception as error:
            raise Invalid(
                f"cannot use the embedding model {model}: {str(error).strip().partition(chr(10))[0]}. Name a folder or "
                "a Hugging Face repository that has a sentence encoder's tokenizer.json and onnx/model.onnx"
            ) from None

    def embed(self, text: str) -> Floats:
        """Return the mean of the tokens' vectors, scaled to length 1."""
        tokens = self._tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS))
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        inputs = {each.name: np.array([given[each.name]], np.int64) for each in self._session.get_inputs()}
        mean: Floats = self._session.run(None, inputs)[0][0].mean(axis=0, dtype=np.float64)
        return mean / np.linalg.norm(mean)


def _file(model: str, name: str) -> str:
    return str(Path(model, name)) if Path(model).is_dir() else hf_hub_download(model, name)
