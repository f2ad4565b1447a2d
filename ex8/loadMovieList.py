from pathlib import Path

from mlclass.common.datasets import load_dataset, read_numbered_lines


def loadMovieList(filename: str | Path | None = None) -> list[str]:
    """The movies' titles, without their numbers: movieList[i] goes with row i of Y.

    They come from movie_ids.txt in the current directory. If there is none, they are the invented
    titles that go with the bundled ratings.

    Beyond the course: `filename` names another such file.

    Octave trap: the course's file is in Latin-1, on which a plain open() fails.
    """
    if filename is None and not Path("movie_ids.txt").exists():
        return load_dataset("movie_ids.txt")
    return read_numbered_lines(filename or "movie_ids.txt")
