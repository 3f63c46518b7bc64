"""Runs the examples in the docs, and checks their links."""

import contextlib
import re
import shlex
import unittest
from pathlib import Path

from harness import TestCase, get_cli_json, get_cli_output

ROOT = Path.cwd()


def read_code_blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.M | re.S)


def read_anchors(page):
    headings = re.findall(r"^#+ (.*)$", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", item.lower()).replace(" ", "-") for item in headings]


def run_lines(commands):
    return "".join(get_cli_output(*shlex.split(line)[1:]) for line in commands.splitlines())


class DocsTest(TestCase):
    def setUp(self):
        super().setUp()
        self.enterContext(contextlib.chdir(self.directory))

    def test_the_guide_builds_its_world(self):
        recipe = stdout = ""
        for language, text in read_code_blocks("guide.md"):
            if language == "toml":
                recipe += text
                Path("oasis.toml").write_text(recipe)
            elif language == "sh":
                stdout = run_lines(text)
            else:
                self.assertEqual(stdout, text)
        world = get_cli_json("get", "--recipe=oasis.toml", "--seed=1", "--area=-200,-200,400,400")
        self.assertEqual(set(world["layers"]["ground"]), {0, 1, 2, 3})
        self.assertEqual(set(world["layers"]["things"]), {0, 1, 2})
        self.assertEqual({item["kind"] for item in world["objects"]}, {"chest", "well", "spawn"})

    def test_gallery_commands_render_exactly_the_referenced_images(self):
        Path("examples").symlink_to(ROOT / "examples")
        for _, commands in read_code_blocks("gallery.md"):
            run_lines(commands)
        referenced_images = re.findall(r"\(images/(.*?)\)", (ROOT / "docs/gallery.md").read_text())
        self.assertCountEqual(
            [path.name for path in self.directory.glob("*.png")], referenced_images
        )

    def test_every_link_resolves_to_a_file_and_a_heading(self):
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
            prose = re.sub(r"(?ms)^```.*?^```", "", page.read_text())
            for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
                with self.subTest(page=page.name, file=file, anchor=anchor):
                    target = page.parent / (file or page.name)
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, read_anchors(target))

    def test_each_guarantee_names_a_test_that_exists(self):
        sources = "".join(path.read_text() for path in ROOT.glob("tests/**/*_test.*"))
        rows = re.findall(r"^\|.*\| (`.*`) \|$", (ROOT / "docs/guarantees.md").read_text(), re.M)
        self.assertGreater(len(rows), 20)
        for name in re.findall(r"\w+", " ".join(rows)):
            self.assertTrue(re.search(rf"def {name}\(|\b{name}\) {{", sources), name)


if __name__ == "__main__":
    unittest.main()
