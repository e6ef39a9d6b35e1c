"""Each provider's recipe in the manual is a valid `model`."""

import re
from pathlib import Path

import yaml

from agentfolder.api.model import ModelSpec

MANUAL = Path(__file__).parents[3] / "docs/models.md"


def test_every_recipe_is_valid():
    [block] = re.findall(r"## Providers.*?```yaml\n(.*?)```", MANUAL.read_text(), re.S)
    recipes = [ModelSpec.model_validate(recipe) for recipe in yaml.safe_load_all(block)]
    assert len({recipe.base_url for recipe in recipes if recipe.name}) == 10
