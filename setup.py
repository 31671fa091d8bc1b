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
extensions = cythonize(
    compiled, build_dir="build", compiler_directives={"binding": False, "auto_pickle": False}
)
# A variable of its own, since a user's CFLAGS would replace Python's.
flags = os.environ.get("HAMSIFT_CFLAGS", "-O3 -g0 -fomit-frame-pointer -fno-plt").split()
for extension in extensions:
    extension.extra_compile_args += flags
setup(ext_modules=extensions, options={"build_ext": {"parallel": os.cpu_count()}})
