"""The Octave functions that answer prompts, and that record displayed values and plotted data."""

from functools import cache
from pathlib import Path

from mlclass._core.execution.workspace import Workspace
from mlclass._core.tracer.octave_rewriting import GENERATORS
from mlclass._core.tracer.plots import LABEL_FUNCTIONS, SIGNATURES

# input, menu and pause, which take their replies from mlclass_reply.m
PROMPT_FILES = tuple((Path(__file__).with_name("m_files") / "prompts").glob("*.m"))
PROMPT_LIMIT_ERROR = "mlclass:prompts"  # the identifier with which mlclass_reply.m ends a run
# disp and display are methods of these classes, so only a class directory can override them.
BUILTIN_CLASSES = """
    cell char double int8 int16 int32 int64 logical single struct uint8 uint16 uint32 uint64
"""
METHODS = frozendict(
    disp="""
  if nargout
    varargout = {builtin("disp", varargin{:})};
  else
    mlclass_output("print", varargin, "disp", "");
  end""",
    display="""
  mlclass_output("print", varargin(1), "display", []);""",
)
WRITER = """
  if isnumeric(varargin{1}) && any(varargin{1} == [1, 2])
    mlclass_output("print", varargin(2), "disp", "");
    varargout(1:nargout) = {0};
  else
    [varargout{1:nargout}] = builtin("NAME", varargin{:});
  end"""
PLOT = """
  mlclass_output("KIND", varargin, "NAME", "");
  varargout(1:nargout) = {0};"""
# With outputs, hist computes counts, so it is left to run. It draws by calling bar.
BAR = """
  caller = dbstack(1);
  if strcmp(caller(1).name, "hist")
    mlclass_output("plot", {evalin("caller", "varargin"){1}}, "hist", "");
  else
    mlclass_output("plot", varargin, "bar", "");
  end
  varargout(1:nargout) = {0};"""

# These replace calls of rand and randn. mlclass_prefetch.m fills and describes their queues.
# A call of a built-in costs as much as a draw, so they make none while the queue lasts.
DRAW_SCALAR = """function x = mlclass_NAME()
  global mlclass_NAME_index mlclass_NAME_values;
  if mlclass_NAME_index > 0
    x = mlclass_NAME_values(mlclass_NAME_index--);
  elseif mlclass_NAME_index
    x = builtin("NAME");
  else
    x = mlclass_prefetch(KIND, {});
  end
end
"""
DRAW_ARRAY = """function x = mlclass_NAME_array(varargin)
  global mlclass_NAME_index mlclass_NAME_arrays;
  if mlclass_NAME_index > 0
    switch [varargin{:}]
      case mlclass_NAME_arrays{1, mlclass_NAME_index}
        [x, mlclass_NAME_index] = mlclass_NAME_arrays{2:3, mlclass_NAME_index};
        return;
      case mlclass_NAME_arrays{4, mlclass_NAME_index}
        [x, mlclass_NAME_index] = mlclass_NAME_arrays{2:3, mlclass_NAME_index};
        x = x';
        return;
    end
  elseif mlclass_NAME_index
    x = builtin("NAME", varargin{:});
    return;
  end
  x = mlclass_prefetch(KIND, varargin);
end
"""


@cache
def create_recording_stubs() -> Workspace:
    """Return a workspace whose directory holds the stubs. It lasts until this process exits."""
    workspace = Workspace()
    directory = workspace.directory
    bodies = {name: PLOT.replace("KIND", "plot") for name in SIGNATURES if name != "hist"}
    bodies |= dict.fromkeys(LABEL_FUNCTIONS, PLOT.replace("KIND", "label"))
    bodies |= dict.fromkeys(["fdisp", "fputs", "fwrite"], WRITER)
    bodies |= {"bar": BAR, "puts": METHODS["disp"].replace('builtin("disp", varargin{:})', "0")}
    for cls in BUILTIN_CLASSES.split():
        bodies |= {f"@{cls}/{name}": body for name, body in METHODS.items()}
    for relative_path, body in bodies.items():
        file = directory / f"{relative_path}.m"
        file.parent.mkdir(parents=True, exist_ok=True)
        body = body.replace("NAME", file.stem)
        file.write_text(f"function varargout = {file.stem}(varargin){body}\nend\n")
    for kind, name in enumerate(GENERATORS, 1):
        for suffix, template in ("", DRAW_SCALAR), ("_array", DRAW_ARRAY):
            text = template.replace("NAME", name).replace("KIND", str(kind))
            (directory / f"mlclass_{name}{suffix}.m").write_text(text)
    return workspace
