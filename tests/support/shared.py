"""Other people's samples and sets. They lie beside the project, not in it, and may be absent."""

import os
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("LORESTONE_SHARED") or PROJECT.parent / "shared")

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared data beside the project")
