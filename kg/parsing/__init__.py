"""Parsing of archives, CSV, xlsx, Parquet and DataFrames into tables of text, for any reader."""
