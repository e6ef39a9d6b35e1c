"""Count a PDF's pages and extract its text, with PDFium."""

import base64
import json
import resource
import signal
import sys
from contextlib import closing

import pypdfium2

MEMORY_BYTES = 160 * 1024 * 1024
# JSON may take 12 bytes for a character, and the server reads an answer of 8 MiB at most.
MAX_CHARACTERS = 650_000


def text_of(document: pypdfium2.PdfDocument) -> str:
    pages: list[str] = []
    characters = 0
    for number in range(1, len(document) + 1):
        with closing(document[number - 1]) as page:
            text = page.get_textpage().get_text_bounded().replace("\r\n", "\n").strip()
        if not text:
            continue
        pages.append(f"[Page {number}]\n{text}\n")
        if (characters := characters + len(pages[-1])) > MAX_CHARACTERS:
            note = f"\n[The text was cut on page {number} of {len(document)}.]"
            return "".join(pages)[:MAX_CHARACTERS] + note
    return "".join(pages)


def main() -> None:
    signal.alarm(int(sys.argv[1]))
    data = base64.b64decode(json.loads(input())["data"])
    if sys.platform == "linux":  # A small PDF can unpack to gigabytes.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES + len(data),) * 2)
    try:
        document = pypdfium2.PdfDocument(data)
        found = {"pages": len(document), "text": text_of(document)}
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD
        found = {"error": "needs a password" if is_locked else "is damaged"}
    print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main()
