"""The code blocks of the manual's pages, which tests run."""

import re

from tests.support.inputs.chart import ROOT


def blocks_of(page, language):
    text = (ROOT / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
