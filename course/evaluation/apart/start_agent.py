"""Runs a Python file as an agent. The file may import the course, but its commands may not."""

import os
import runpy
import sys

HERE = os.path.dirname(os.path.realpath(__file__))
paths = [HERE, os.environ.get("PYTHONPATH")]
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
del sys.argv[0]
sys.path[:0] = [os.path.dirname(sys.argv[0])]
sys.path.append(os.path.normpath(os.path.join(HERE, "..", "..", "..")))
runpy.run_path(sys.argv[0], run_name="__main__")
