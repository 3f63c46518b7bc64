"""A temporary copy of client/godot that also contains the test scripts."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# The warnings that Godot enables by default. project.godot adds the type warnings.
WARNINGS = """unassigned_variable unused_variable unused_local_constant
    unused_private_class_variable unused_parameter unused_signal shadowed_variable
    shadowed_variable_base_class shadowed_global_identifier unreachable_code unreachable_pattern
    standalone_expression standalone_ternary incompatible_ternary unsafe_void_return
    static_called_on_instance redundant_await integer_division narrowing_conversion
    int_as_enum_without_cast int_as_enum_without_match confusable_local_declaration
    confusable_local_usage confusable_capture_reassignment""".split()


def find_godot() -> str:
    path = shutil.which(os.environ.get("GODOT", str(ROOT / ".cache/godot/godot")))
    if not path:
        raise unittest.SkipTest("no Godot 4: run deploy/install-godot, or name one in $GODOT")
    return path


class GodotProject:
    def __init__(self, directory: Path) -> None:
        self.path = directory / "project"
        # Godot keeps its settings and logs in these.
        homes = [f"XDG_{kind}_HOME={directory / kind}" for kind in ("DATA", "CONFIG", "CACHE")]
        self.godot = ["env", *homes, find_godot(), "--path", str(self.path)]
        shutil.copytree(ROOT / "client/godot", self.path, ignore=shutil.ignore_patterns(".godot"))
        shutil.copytree(ROOT / "tests/clients/godot", self.path / "tests")
        with open(self.path / "project.godot", "a") as settings:
            settings.write("\n[application]\nrun/flush_stdout_on_print=true\n[debug]\n")
            settings.writelines(f"gdscript/warnings/{name}=2\n" for name in WARNINGS)
        # The import registers the global class names.
        subprocess.run(
            [*self.godot, "--headless", "--import"], check=True, capture_output=True, timeout=300
        )

    def build_command(self, script: str, *flags: str, **options: object) -> list[str]:
        """Returns the command that runs `script` of tests/clients/godot with `options`."""
        arguments = [f"--{name}={value}" for name, value in options.items()]
        return [*self.godot, *flags, "--script", f"res://tests/{script}.gd", "--", *arguments]
