"""Build hook: generates the gRPC stubs, which are not committed."""

import shutil
from importlib.resources import files
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GenerateStubs(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        protos, out = Path(self.root, "protos"), Path(self.root, "libs")
        package = out / "showhand" / "v1"
        shutil.rmtree(package, ignore_errors=True)
        includes = [f"-I{protos}", f"-I{files('grpc_tools') / '_proto'}"]
        outputs = [f"--{kind}_out={out}" for kind in ("python", "pyi", "grpc_python")]
        if protoc.main(["protoc", *includes, *outputs, *map(str, sorted(protos.rglob("*.proto")))]):
            raise RuntimeError("protoc could not compile the files in protos/")
        (package / "__init__.py").write_text('"""Stubs generated from protos/showhand/v1."""\n')
