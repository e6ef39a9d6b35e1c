"""Headless Chromium that talks to nothing but the page under test."""

import shutil
from contextlib import asynccontextmanager

import pytest
from playwright.async_api import async_playwright

INSECURE_HOST = "agent.test"
"""A name for loopback that the browser does not trust, as it does 127.0.0.1."""
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {INSECURE_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@asynccontextmanager
async def chromium():
    # The shell has no windows or toolbars to draw, and takes two thirds of the processor time.
    executable = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not executable:
        pytest.skip("chromium is not on PATH")
    async with (
        async_playwright() as playwright,
        await playwright.chromium.launch(executable_path=executable, args=QUIET) as browser,
    ):
        yield browser
