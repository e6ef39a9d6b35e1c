"""A file's kind comes from its content, and an unusable file is refused by name."""

import io
import zipfile

import pytest

from agentfolder.server.attachments import AttachedFile, UnusableFileError
from agentfolder.server.attachments.kinds import checked_file
from agentfolder.server.redaction import Redactor
from tests.support.server.sample_files import pdf, png

SECRET = "kiwi-4471-secret"
TEXT = "thé\nvert\n"


async def checked(data, name="file.png"):
    return await checked_file(AttachedFile(name, "image/png", data), Redactor([SECRET]))


def zipped(name):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr(name, "<a/>")
    return archive.getvalue()


@pytest.mark.parametrize(
    ("data", "media_type"),
    [
        (png(), "image/png"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF\0", "image/jpeg"),
        (b"GIF89a\1\0\1\0\x80\0\0", "image/gif"),
        (b"RIFF\x1a\0\0\0WEBPVP8L\x0d\0\0\0", "image/webp"),
        (b"GIF files are small.", "text/plain"),
        (b"BMW,Audi\n1,2\n", "text/plain"),
        (b"MZ is Mozambique.", "text/plain"),
        (b"{\\rtf1 Tea}", "text/plain"),
        (b"A PDF starts with %PDF-1.4", "text/plain"),
        (b"\xef\xbb\xbf\r\n" + pdf("Sent by a careless script"), "application/pdf"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "text/plain"),
    ],
    ids=lambda value: value[:12],
)
async def test_the_content_decides(data, media_type):
    reference, content = await checked(data)
    assert (reference.media_type, content.data) == (media_type, data)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
async def test_text_is_the_same_however_it_was_saved(encoding, line_end):
    assert await checked(TEXT.replace("\n", line_end).encode(encoding)) == await checked(
        TEXT.encode()
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\r\n", "is empty"),
        (TEXT.encode("cp1252"), "is not in UTF-8.*Save it as UTF-8"),
        ("BMW;coupé".encode("cp1252"), "is not in UTF-8"),
        ("GIF animé".encode("cp1252"), "is not in UTF-8"),
        (b"a log\0 with a gap", "unknown type.*without NUL"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "type heic"),
        (zipped("word/document.xml"), "type docx"),
        (zipped("notes.txt"), "type zip"),
        (b"ID3\4\0\0\0\0\0\0\xff\xfb", "type mp3"),
        (b"%PDF-1.4\nand nothing more", "is damaged"),
    ],
)
async def test_a_refusal_names_the_file_and_the_cause(data, cause):
    with pytest.raises(UnusableFileError, match=f'"mine".*{cause}'):
        await checked(data, "mine")


async def test_secrets_are_masked_in_names_and_texts():
    reference, content = await checked(f"key={SECRET}".encode("utf-16"), f"{SECRET}.env")
    assert (reference.name, content.data) == ("[redacted].env", b"key=[redacted]")

    reference, content = await checked(pdf("Total 7", "", SECRET))
    assert (reference.pages, content.pdf_text) == (3, "[Page 1]\nTotal 7\n[Page 3]\n[redacted]\n")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("../../etc/passwd", "passwd"),
        ("C:\\Users\\me\\a.txt", "a.txt"),
        ("a\nb\0\ud800.txt", "a b  .txt"),
        ("x" * 5000 + ".txt", "x" * 116 + ".txt"),
        ("", "attachment"),
    ],
    ids=range(5),
)
async def test_a_name_becomes_one_short_line(name, shown):
    assert (await checked(b"text", name)).reference.name == shown
