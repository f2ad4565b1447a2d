"""Stubs for the Octave functions that need a keyboard or a display."""

from pathlib import Path

from mlclass._core.execution.termination import Reason

INTERACTIVE_FUNCTIONS = "pause more clc beep dbstop waitfor waitforbuttonpress uiwait"
PLOTTING_FUNCTIONS = """
    annotation area axes bar barh box cla clabel clf close colorbar colormap contour contour3
    contourf drawnow errorbar ezplot figure fill fplot gca gcf grid hold image imagesc imshow
    legend line loglog mesh meshc newplot patch pcolor pie plot plot3 plotyy polar print quiver
    rectangle refresh saveas scatter scatter3 semilogx semilogy set shading shg stem subplot surf
    surfc text title view waitbar xlabel xticklabels xticks ylabel yticklabels yticks zlabel
"""

# The no-op stubs, each with the Octave expression that it returns.
RETURN_VALUES = {
    **dict.fromkeys((INTERACTIVE_FUNCTIONS + PLOTTING_FUNCTIONS).split(), "0"),
    **dict.fromkeys(["caxis", "clim", "xlim", "ylim", "zlim"], "[0, 1]"),
    "axis": "[0, 1, 0, 1]",
    "get": "[]",
    "kbhit": "' '",
}

# The stubs that raise an error, since continuing would mean inventing a result.
ERRORS = {
    **dict.fromkeys(
        ["ginput", "input", "keyboard", "menu", "yes_or_no"],
        (Reason.INPUT, "waits for keyboard input, which is not available"),
    ),
    **dict.fromkeys(
        ["exit", "quit"], (Reason.EXIT, "would terminate Octave; use return or error instead")
    ),
}


def write_stubs(directory: Path) -> None:
    """Write a .m file for each stub into `directory`."""
    bodies = {name: f"varargout(1:nargout) = {{{value}}};" for name, value in RETURN_VALUES.items()}
    for name, (reason, message) in ERRORS.items():
        bodies[name] = f"error('mlclass:{reason}', '{name}() {message}');"
    for name, body in bodies.items():
        (directory / f"{name}.m").write_text(
            f"function varargout = {name}(varargin)\n  {body}\nend\n"
        )
