"""Read a script's images in place of a library that is stubbed, removed or missing."""

from typing import Any

lazy import numpy as np
lazy from PIL import Image


def read_pixels(file: Any, *_: Any, **options: Any) -> Any:
    """Return the 8-bit pixels of `file`, as SciPy's, imageio's and scikit-image's imread do."""
    with Image.open(file) as image:
        is_grey = any(options.get(name) for name in ("flatten", "as_gray"))
        mode = options.get("mode") or ("F" if is_grey else "RGBA" if image.mode == "P" else None)
        return np.array(image.convert(mode) if mode else image)


def read_like_matplotlib(file: Any, *_: Any, **__: Any) -> Any:
    """Return the pixels of `file`, scaled to [0, 1] if it is a PNG."""
    with Image.open(file) as image:
        is_png = image.format == "PNG"
    return read_pixels(file) / np.float32(255) if is_png else read_pixels(file)


def convert_to_float(image: Any) -> Any:
    """Return `image` scaled to [0, 1], as scikit-image's img_as_float does."""
    image = np.asarray(image)
    return image / np.iinfo(image.dtype).max if image.dtype.kind == "u" else image


def convert_to_image(array: Any, *_: Any, **__: Any) -> Any:
    """Return `array` as a Pillow image that spans 0 to 255, as SciPy's toimage did."""
    array = np.asarray(array)
    if array.dtype != np.uint8:
        array = ((array - array.min()) * (255 / (np.ptp(array) or 1)) + 0.5).astype(np.uint8)
    return Image.fromarray(array)


def discard_image(*_: Any, **__: Any) -> None:
    """Replace a function that saves or shows an image."""


_FILE_FUNCTIONS = frozendict(
    imread=read_pixels, **dict.fromkeys(["imsave", "imwrite", "imshow", "show"], discard_image)
)
# The attributes of each module that a script gets if the library is not installed
SUBSTITUTE_MODULES: frozendict[str, Any] = frozendict({
    **dict.fromkeys(["imageio", "imageio.v2", "imageio.v3", "skimage.io"], _FILE_FUNCTIONS),
    **dict.fromkeys(["skimage", "skimage.util"], frozendict(img_as_float=convert_to_float)),
})  # fmt: skip
