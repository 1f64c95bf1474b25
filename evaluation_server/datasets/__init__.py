"""Reads datasets and recorded outputs from the files that people have, and writes the five Parquet files."""

from evaluation_server.datasets.dataset import Dataset
from evaluation_server.datasets.options import ReadOptions, parse_columns
from evaluation_server.datasets.outputs import read_outputs
from evaluation_server.datasets.problems import InvalidDataset, Problem
from evaluation_server.datasets.readers import read_dataset, read_sample
from evaluation_server.datasets.subset import draw_subset
from evaluation_server.datasets.writer import write_dataset

__all__ = [
    "Dataset",
    "InvalidDataset",
    "Problem",
    "ReadOptions",
    "draw_subset",
    "parse_columns",
    "read_dataset",
    "read_outputs",
    "read_sample",
    "write_dataset",
]
