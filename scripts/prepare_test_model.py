"""Download SmolVLM-256M into a folder, set to read one small tile so that a page takes seconds on a CPU."""

import json
import sys
from pathlib import Path

from huggingface_hub import snapshot_download

folder = Path(sys.argv[1])
snapshot_download(
    "HuggingFaceTB/SmolVLM-256M-Instruct",
    local_dir=folder,
    allow_patterns=["*.json", "*.txt", "*.safetensors"],
)
config = folder / "preprocessor_config.json"
config.write_text(json.dumps(json.loads(config.read_text()) | {"size": {"longest_edge": 512}}))
