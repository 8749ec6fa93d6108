"""What one patient benchmark predicts and compares. Importing this does not import torch."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from hcoe.common.settings import Pooling, Settings
from hcoe.errors import HcoeError
from hcoe.settings import RecipeName, recipe_settings

TaskName = Literal["mortality", "readmission", "drugs", "rare_drugs"]
MethodName = Literal[
    "served",
    "default",
    "paper",
    "frozen",
    "rotate",
    "random",
    "multi_hot",
    "multi_hot_ccs",
    "ppmi_svd",
    "gram",
]

FOLDS = range(2, 21)


@dataclass(frozen=True)
class Plan:
    """Both recipes use `encoder`, as does `frozen`. `other_encoders` are compared frozen too.

    With `current_codes`, a visit's own diagnoses and procedures help to predict its drugs.
    """

    tasks: Sequence[TaskName] = get_args(TaskName)
    methods: Sequence[MethodName] = get_args(MethodName)
    current_codes: bool = False
    folds: int | None = None
    seed: int = 0
    encoder: str = "minilm"
    pooling: Pooling | None = None
    other_encoders: Sequence[str] = ()
    epochs: int | None = None

    def __post_init__(self) -> None:
        for option, given, known in (
            ("task", self.tasks, get_args(TaskName)),
            ("method", self.methods, get_args(MethodName)),
        ):
            if not given or not set(given) <= set(known):
                raise HcoeError(f"Give each --{option} as one of {', '.join(known)}.")
        if self.folds is not None and self.folds not in FOLDS:
            raise HcoeError(f"--folds is {self.folds}. Give {FOLDS[0]} to {FOLDS[-1]}, such as 5.")
        self.settings("default")  # a bad one fails now, and not after the cohort is read

    def settings(self, recipe: RecipeName) -> Settings:
        return recipe_settings(
            recipe, encoder=self.encoder, pooling=self.pooling, epochs=self.epochs, seed=self.seed
        )
