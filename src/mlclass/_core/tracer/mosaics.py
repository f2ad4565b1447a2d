"""Split an image that Octave assembles from tiles, where the port draws each tile by itself.

An image's colours span its own range, so a tile and a positive multiple of it look the same.
"""

from dataclasses import replace

import numpy as np

from mlclass._core.tracer.events import Snapshot
from mlclass._core.tracer.graph import TracedValue
from mlclass._core.tracer.outputs import Channel, OutputSeries

IMAGE_FUNCTIONS = frozenset({"image", "imagesc", "imshow"})


def split_mosaics(octave: list[OutputSeries], python: list[OutputSeries]) -> list[OutputSeries]:
    """Return `octave`, with each mosaic as a series of tiles, if `python` draws their shape."""
    images = [value for output in filter(_is_image, python) for value in output.values]
    shapes = dict.fromkeys(image.shape for image in images)

    def split_output(output: OutputSeries) -> OutputSeries:
        for shape in shapes if output.first.shape not in shapes else ():
            groups = [_find_tiles(value.data, shape) for value in output.values]
            if all(map(len, groups)):
                drawn = np.array([image.data for image in images if image.shape == shape], float)
                tiles = (
                    _build_tile(value, tile)
                    for value, group in zip(output.values, groups, strict=True)
                    for tile in _match_scales(group, drawn)
                )
                return replace(output, values=tuple(tiles))
        return output

    return [split_output(output) if _is_image(output) else output for output in octave]


def _is_image(output: OutputSeries) -> bool:
    is_drawn = output.channel == Channel.PLOT and output.label in IMAGE_FUNCTIONS
    is_grey = all(len(value.shape) == 2 and np.isrealobj(value.data) for value in output.values)
    return is_drawn and is_grey and not output.is_sampled


def _find_tiles(mosaic: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the used tiles of that `shape` by rows, or none unless a constant grid parts them."""
    (height, width), background = shape, mosaic[0, 0]
    row_count, extra_rows = divmod(len(mosaic) - 1, height + 1)
    column_count, extra_columns = divmod(len(mosaic.T) - 1, width + 1)
    grid = np.append(mosaic[:: height + 1], mosaic[:, :: width + 1])
    if extra_rows or extra_columns or np.any(grid != background):
        return np.empty(0)
    cells = mosaic[1:, 1:].reshape(row_count, height + 1, column_count, width + 1)
    tiles = cells[:, :-1, :, :-1].swapaxes(1, 2).reshape(-1, *shape)
    return tiles[np.any(tiles != background, axis=(1, 2))] * 1.0


def _match_scales(tiles: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """Return `tiles`, each with the norm of the one of `drawn` that is nearest to its multiple."""
    norms = np.linalg.norm(drawn, axis=(1, 2))
    projections = np.abs(np.tensordot(tiles, drawn, ((1, 2), (1, 2)))) / norms
    factors = norms[np.nan_to_num(projections).argmax(1)] / np.linalg.norm(tiles, axis=(1, 2))
    return tiles * np.where((0 < factors) & (factors < np.inf), factors, 1)[:, None, None]


def _build_tile(mosaic: TracedValue, tile: np.ndarray) -> TracedValue:
    return replace(mosaic, snapshot=Snapshot(tile, tile.shape), source=None)
