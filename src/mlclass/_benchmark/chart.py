"""Draw the benchmark as a bar chart of ratios, on a logarithmic scale."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from mlclass._benchmark.implementations import BEST_OCTAVE, MLCLASS, OCTAVE, SCIKIT_LEARN
from mlclass._benchmark.runner import Measurement
from mlclass.common import figures

COLOURS = {BEST_OCTAVE: figures.BLUE, OCTAVE: "#b4cfe0", SCIKIT_LEARN: figures.ORANGE}
LABELS = frozendict({OCTAVE: "Octave, the course's way"})
NOISE_RATIO = 1.25  # ratios move by about this factor from run to run


class Bar(NamedTuple):
    y: float
    peer: str
    ratio: float


def format_ratio(ratio: float) -> str:
    if 1 / NOISE_RATIO < ratio < NOISE_RATIO:
        return "level"
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.1f}x" if ratio >= 1 else f"{ratio:.2f}x"


def lay_out_bars(
    measurements: list[Measurement], baseline: str
) -> tuple[list[Bar], dict[float, str], float]:
    """Return the bars relative to `baseline`, each workload's name by its y, and the height."""
    bars, ticks, y = [], {}, 0.0
    for index, measurement in enumerate(measurements):
        if index > 0 and measurement.group != measurements[index - 1].group:
            y += 1.5
        peers = [peer for peer in COLOURS if peer in measurement.timings]
        for offset, peer in enumerate(peers):
            bars.append(Bar(y + offset, peer, measurement.compute_ratio(peer, baseline) or 1.0))
        if peers:
            ticks[y + (len(peers) - 1) / 2] = measurement.name
            y += len(peers) + 0.5
    return bars, ticks, y


def draw_chart(
    measurements: list[Measurement],
    path: Path,
    baseline: str = MLCLASS,
    labels: Mapping[str, str] = LABELS,
) -> None:
    """Save a chart of the headline `measurements`, or of all if there are none, to `path`.

    Times are relative to the implementation `baseline`. `labels` renames peers in the legend.
    """
    headlines = [measurement for measurement in measurements if measurement.group == "headline"]
    bars, ticks, height = lay_out_bars(headlines or measurements, baseline)

    axes = figures.new_axes((8.5, 1.6 + 0.15 * height), xscale="log", ylim=(height, -1.5))
    for peer, colour in COLOURS.items():
        if peer_bars := [bar for bar in bars if bar.peer == peer]:
            positions, _, ratios = zip(*peer_bars, strict=True)
            widths = [ratio - 1 for ratio in ratios]
            label = labels.get(peer, peer)
            container = axes.barh(positions, widths, 0.9, 1, color=colour, label=label)
            axes.bar_label(container, list(map(format_ratio, ratios)), padding=3, fontsize=8)
    ends = [1.0, *(bar.ratio for bar in bars)]
    axes.set_xlim(min(ends) / 2, max(ends) * 2.5)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_yticks(list(ticks), list(ticks.values()), fontsize=9, parse_math=False)
    axes.grid(False, axis="y")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_formatter("")
    axes.set_xlabel(f"Time / {baseline} time (above 1x, {baseline} is faster)")
    axes.figure.set(layout_engine="constrained")  # reserves space for the legend
    axes.figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figures.save(axes.figure, path)
