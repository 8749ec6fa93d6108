"""Short names for encoders, and the pooling that each was trained for. This imports no torch."""

from pathlib import Path

from hcoe.common.settings import MAX_TOKENS, Pooling
from hcoe.encoders.files import own_pooling

ENCODER_ALIASES = {
    "biobert": "dmis-lab/biobert-v1.1",
    "clinicalbert": "emilyalsentzer/Bio_ClinicalBERT",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "sapbert": "cambridgeltl/SapBERT-from-PubMedBERT-fulltext",
}

# The aliases that were trained for one pooling. The others take the recipe's.
_OWN_POOLING: dict[str, Pooling] = {
    ENCODER_ALIASES["minilm"]: "mean",
    ENCODER_ALIASES["multilingual"]: "mean",
    ENCODER_ALIASES["sapbert"]: "cls",
}


def encoder_called(text: str) -> str:
    """Spell out an alias, or its model's name without the publisher. Any other text stays."""
    short = {model.partition("/")[2].lower(): model for model in ENCODER_ALIASES.values()}
    if text.lower() in short and Path(text).is_dir():
        return text
    return (short | ENCODER_ALIASES).get(text.lower(), text)


def pooling_of(encoder: str) -> Pooling | None:
    """Return the pooling that the checkpoint was trained for, if it is known or its files say."""
    if encoder in ENCODER_ALIASES.values():
        return _OWN_POOLING.get(encoder)
    if (own := own_pooling(encoder)) is None:
        by_name = {Path(model).name.lower(): pooling for model, pooling in _OWN_POOLING.items()}
        return by_name.get(Path(encoder).name.lower())
    if own.layers or own.lower_case or (own.max_tokens or MAX_TOKENS) < MAX_TOKENS:
        return "own"
    return "mean" if own.modes == ["mean"] else "cls" if own.modes == ["cls"] else "own"
