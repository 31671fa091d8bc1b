"""Compiles every module whose first line is a `# cython:` directive."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import setup

compiled = [
    str(path)
    for path in sorted(Path("src").rglob("*.py"))
    if path.read_bytes().startswith(b"# cython:")
]
setup(
    ext_modules=cythonize(compiled, build_dir="build"),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
