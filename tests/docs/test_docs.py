import json
import re
from pathlib import Path

from broker.settings import Settings
from tests.docs import reference

ROOT = Path(__file__).parents[2]
README = (ROOT / "README.md").read_text("utf-8")
PAGES = sorted((ROOT / "docs").rglob("*.md"))


async def test_the_reference_is_current(agent):
    for name, text in (await reference.pages(agent)).items():
        assert (reference.FOLDER / name).read_text("utf-8") == text, "run `make docs`"


def test_the_readme_links_every_page_and_every_link_leads_somewhere():
    assert [page.name for page in PAGES if f"({page.relative_to(ROOT)})" not in README] == []
    for page in [ROOT / "README.md", *PAGES]:
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text("utf-8")
    assert [name for name in Settings.model_fields if f"`{name}`" not in page] == []


def test_the_config_to_paste_is_json_that_names_the_shim():
    config = json.loads(re.search(r"```json\n(.*?)```", README, re.DOTALL)[1])
    assert config["mcpServers"]["feedback-broker"]["command"] == "feedback-shim"
