"""The manual: its links lead somewhere, its flags exist, and the output that does not depend on timing is as shown."""
import os
import re
import subprocess
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CPUWHY = Path(os.environ["CPUWHY"]).resolve()
PAGES = {page: page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md"), ROOT / "examples/README.md"]}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(unittest.TestCase):
    def test_links(self):
        for page, text in PAGES.items():
            for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
                with self.subTest(page=page.name, link=f"{name}#{anchor}"):
                    target = page.parent / (name or page.name)
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors(target))

    def test_the_readme_lists_every_page(self):
        listed = set(re.findall(r"\(docs/([\w-]+\.md)", PAGES[ROOT / "README.md"]))
        self.assertEqual(listed, {page.name for page in ROOT.glob("docs/*.md")})

    def test_flags(self):
        commands = re.findall(r"^  (\w+)  ", subprocess.check_output([CPUWHY, "--help"], text=True), re.M)
        helps = {name: subprocess.check_output([CPUWHY, name, "--help"], text=True) for name in commands}
        uses = [use for text in PAGES.values() for use in re.findall(r"(?<![\w/])cpuwhy ([^`|#\n]*)", text)]
        self.assertGreater(len(uses), 50)
        for use in uses:
            words = use.split(" -- ")[0].split()
            if words and (words[0] in helps or words[0].startswith("--")) and words[0] not in ("--", "--version"):
                for flag in re.findall(r"(?<!\S)--[\w-]+", " ".join(words)):
                    self.assertRegex(helps.get(words[0], helps["run"]), f"{flag}\\b", use)

    def test_the_two_servers(self):
        shown = re.findall(r"^\$ cpuwhy (.*)\n((?s:.*?))```", PAGES[ROOT / "docs/two-servers.md"], re.M)
        self.assertEqual(len(shown), 2)
        for words, text in shown:
            printed = subprocess.check_output([CPUWHY, *words.split()], cwd=ROOT / "examples/two-servers", text=True)
            self.assertRegex(printed, "(?s)\\A" + ".*".join(map(re.escape, text.split("...\n"))) + "\\Z")


if __name__ == "__main__":
    unittest.main()
