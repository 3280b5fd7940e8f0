"""Hands one step or snapshot script to owid/etl's own code, inside the folder that etl has prepared."""

import os
import shutil
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path


def refuse_unkeyed(modules: set[str]) -> None:
    """Fails if any of the modules came from the workspace, unless the step's key covers it and so it has a copy here."""
    workspace, copy = Path(os.environ["ETL_WORKSPACE"]), Path(os.environ["BASE_DIR"])
    unkeyed = []
    for name in sorted(modules):
        stem = name.replace(".", "/")
        for file in (f"{stem}.py", f"{stem}/__init__.py"):
            # The comparison of paths leaves out installed packages, which may be in the workspace too.
            if getattr(sys.modules[name], "__file__", None) == str(workspace / file) and not (copy / file).exists():
                unkeyed.append(file)
    if unkeyed:
        sys.exit(f"The step imports {', '.join(unkeyed)}, where a change would not rebuild it. Add each to lock_files in etl.yml.")


def step(name: str, output: Path) -> None:
    from etl import config, paths
    from etl.steps import run_module_run
    from owid.catalog import Dataset
    from pandas import read_parquet
    from pyarrow import ipc, parquet

    add = Dataset.add

    def add_once(self: Dataset, table: object, formats: Sequence[str] = ("feather",), repack: bool = True) -> None:
        add(self, table, ["feather"] if "feather" in formats else formats, repack)

    # One format of each table is kept, and writing a CSV beside it can take longer than the step.
    Dataset.add = add_once
    # A SQL step's integers would become floats wherever there is a null. The library's own tables have nullable types.
    for file in paths.DATA_DIR.glob("*/*/*/*/*.parquet"):
        if not parquet.read_schema(file).pandas_metadata:
            read_parquet(file, dtype_backend="numpy_nullable").to_parquet(file)
    config.enable_structlog_filtering()
    source = paths.STEP_DIR / "data" / name
    sys.path.append(str(source if source.is_dir() else source.parent))
    # By now the library has imported its database client from apps/, which shapes no table.
    of_library = set(sys.modules)
    run_module_run(import_module("etl.steps.data." + name.replace("/", ".")), str(output))
    refuse_unkeyed(set(sys.modules) - of_library)
    # Only pyarrow carries pandas' own types, such as categories, into Parquet for the next Python step.
    for file in output.glob("*.feather"):
        parquet.write_table(ipc.open_file(file).read_all(), file.with_suffix(".parquet"), row_group_size=122_880)
        file.unlink()


def snapshot(name: str, output: Path) -> None:
    from etl.snapshot import Snapshot
    from etl.snapshot_command import run_snapshot_script
    from owid.catalog import s3_utils

    def hand_over(self: Snapshot, upload: bool = False) -> None:
        if self.uri == name:
            shutil.copyfile(self.path, output)

    def refuse(*args: object, **options: object) -> None:
        raise RuntimeError("a snapshot script may not upload; etl checks the file and stores it")

    Snapshot.dvc_add = hand_over
    s3_utils.upload = refuse
    run_snapshot_script(Path(os.environ["ETL_SCRIPT"]), upload=False, path_to_file=os.environ["ETL_FILE"] or None)


if __name__ == "__main__":
    scheme, name = os.environ["ETL_STEP"].split("://")
    run = snapshot if scheme.startswith("snapshot") else step
    run(name, Path(os.environ["ETL_OUTPUT"]))
