"""Reads each export with a program that users read it with."""

import csv
import io
import json
import re
from collections import Counter

from support import run, scratch_folder

# The trace engine of Chromium's performance panel; it builds each thread's tree of slices.
_READ_TRACE = """(async events => {
    const trace = await import('./models/trace/trace.js');
    const model = trace.TraceModel.Model.createWithAllHandlers();
    await model.parse(events);
    const parsed = model.parsedTrace();
    const slice = node => ({name: node.entry.name, category: node.entry.cat,
                            seconds: (node.entry.dur || 0) / 1e6, inner: node.children.map(slice)});
    return [...(parsed.data || parsed).Renderer.processes.values()].flatMap(process =>
        [...process.threads].map(([tid, thread]) =>
            ({tid, name: thread.name, slices: [...thread.tree.roots].map(slice)})));
})(%s)"""


def trace_tracks(chromium, text):
    chromium.open("devtools://devtools/bundled/trace_app.html")
    return chromium.evaluate(_READ_TRACE % json.dumps(json.loads(text)["traceEvents"]))


def export_pprof(recording, *options):
    path = scratch_folder() / "profile.pb.gz"
    recording.view("export", "pprof", "-o", path, *options)
    return path


def pprof(path, *options):
    result = run(["go", "tool", "pprof", *options, path], env={"HOME": path.parent})
    assert result.stderr == ""
    return result.stdout


def pprof_totals(path, *options):
    """Flat and cumulative seconds by name."""
    text = pprof(path, "-top", "-unit=ns", "-nodefraction=0", *options)
    flat, cumulative = Counter(), Counter()
    for own, total, name in re.findall(r"^ *(\d+)(?:ns)? +\S+% +\S+% +(\d+)(?:ns)? +\S+%  (.*)$",
                                       text, re.MULTILINE):
        flat[name] += int(own) / 1e9
        cumulative[name] += int(total) / 1e9
    return flat, cumulative


def folded_totals(text):
    """Self and total seconds by name, as flame graph tools split the lines."""
    own, total = Counter(), Counter()
    for line in text.splitlines():
        stack, count = line.rsplit(" ", 1)
        frames = stack.split(";")
        own[frames[-1]] += int(count) / 1e6
        total.update(dict.fromkeys(frames, int(count) / 1e6))
    return own, total


def graphviz(text):
    """The nodes, each with the `lines` that are drawn in it, and the edges as pairs of names."""
    result = run(["dot", "-Tjson"], stdin=text)
    assert result.stderr == ""
    graph = json.loads(result.stdout, strict=False)
    nodes = graph.get("objects", [])
    for node in nodes:
        node["lines"] = [step["text"] for step in node["_ldraw_"] if step["op"] == "T"]
    edges = {(nodes[edge["tail"]]["lines"][0], nodes[edge["head"]]["lines"][0]): edge
             for edge in graph.get("edges", [])}
    return nodes, edges


def csv_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def sum_by(rows, key, value):
    sums = Counter()
    for row in rows:
        sums[row[key]] += float(row[value] or 0)
    return sums
