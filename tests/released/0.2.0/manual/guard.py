from pathlib import Path

from mlclass.parity import Octave

Path("tidy.m").write_text("function tidy(name)\n  delete(name);\nend\n")
with Octave(guarded=True) as octave:
    (reply,) = octave.run("tidy.m", [(Path("tidy.m").absolute(),)], nout=0)
print(reply.stopped)  # prints: files
