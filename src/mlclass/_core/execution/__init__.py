"""Run users' code under resource limits. Nothing here knows about the course.

There are two entry points, both for use inside a worker process: `loader.load_function` defines one
function without running its file, and `script_runner.run_script` runs a whole script. They share
the compiler, the stubs and the old-library layer.

The limits stop accidents. They are not a security sandbox.
"""
