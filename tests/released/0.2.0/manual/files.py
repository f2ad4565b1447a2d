from pathlib import Path

from mlclass.common import load

Path("houses.csv").write_text("Houses sold\n\nsize;price\n79,5;1.250\n120;2.100\n")
assert load("houses.csv").tolist() == [[79.5, 1250], [120, 2100]]
