"""File system operations that several build steps share."""

import shutil
from pathlib import Path
from string import Template

from build_config import APP_VERSION, FILES_DIRECTORY


def remove_path(path: Path) -> None:
    """Delete a file, symbolic link or directory tree, if it exists.

    Parameters
    ----------
    path : Path
        Path to delete. A symbolic link is not followed.
    """
    if path.is_dir(follow_symlinks=False):
        shutil.rmtree(path)
    elif path.parent.is_dir():
        path.unlink(missing_ok=True)


def render_template(template_name: str, output_path: Path, **substitutions: object) -> None:
    """Write a template with its ``${name}`` placeholders substituted.

    Parameters
    ----------
    template_name : str
        Path of the template, relative to `FILES_DIRECTORY`.
    output_path : Path
        File to write. Missing parent directories are created.
    **substitutions : object
        Value of each placeholder except ``version``, which is `APP_VERSION`.
    """
    template = Template((FILES_DIRECTORY / template_name).read_text("utf-8"))
    text = template.substitute(substitutions, version=APP_VERSION)
    output_path.parent.mkdir(parents=True, exist_ok=True)
    output_path.write_text(text, "utf-8", newline="\n")
