"""Downloads the model from Hugging Face, and exits with 69 if it cannot be had.

python download.py DIRECTORY
"""

import os
import sys

import httpx2
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import LocalEntryNotFoundError

REPOSITORY = "HuggingFaceTB/SmolLM2-360M-Instruct"
REVISION = "a10cc1512eabd3dde888204e902eca88bddb4951"
FILES = ("config.json", "tokenizer.json", "model.safetensors")


def main(directory: str) -> None:
    try:
        for name in FILES:
            hf_hub_download(REPOSITORY, name, revision=REVISION, local_dir=directory)
    except (httpx2.HTTPError, LocalEntryNotFoundError) as error:
        print(f"{REPOSITORY}: {error}", file=sys.stderr)
        sys.exit(os.EX_UNAVAILABLE)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
