"""Importing this makes the process that the tests' commands are forked from."""

import gc
from importlib import import_module
from pkgutil import walk_packages

import kg
from kg.commands.app import application

_MODULES = (
    *("hcoe", "geoopt", "torch_geometric", "transformers.models.bert.modeling_bert"),
    *("transformers.models.auto.tokenization_auto", "sklearn.linear_model", "scipy.stats"),
    *("polars", "neo4j", "matplotlib.figure", "networkx", "openpyxl", "rich.progress", "onnx"),
    *("xlsxwriter", "matplotlib.backends.backend_agg", "hcoe.recipes.default.training"),
    *(module.name for module in walk_packages(kg.__path__, "kg.")),
    "tests.processes",
)

gc.disable()
for name in _MODULES:
    import_module(name)
# Parsing one command line imports what parses the options.
import_module("typer.main").get_command(application()).commands["runs"].make_context("kg", [])
gc.freeze()  # else each fork's collections would go through all of it, and so copy it
gc.enable()
