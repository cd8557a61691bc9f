"""Functions, lines and constructs have their true names in a recorded profile."""

import os
import re
import shutil
import sqlite3

import pytest

from support import PROGRAMS, build, line_of, record, run, scratch_folder

NAMES = "names.c"


def select(recording, query):
    with sqlite3.connect(recording.path) as database:
        return database.execute(query).fetchall()


def build_copy(source, compiler, *flags, **options):
    """Builds from a copy, so that the source is surely older than the program."""
    folder = scratch_folder()
    copy = shutil.copy2(PROGRAMS / source, folder)
    return shutil.copy(build(copy, compiler, *flags, **options), folder)


def stacks(recording, *options):
    """Each sampled stack, as text such as 'main;a;innermost'."""
    folded = recording.view("export", "folded", *options)
    return [line.rsplit(" ", 1)[0] for line in folded.splitlines()]


def sampled_lines(recording):
    return {row["line"] for row in recording.json["lines"]
            if (row["file"] or "").endswith(NAMES) and row["total_s"] > 0.02}


def constructs(recording):
    return {row["name"] for row in recording.rows("top", "--by", "construct")}
