"""`terrane render --sweep`."""

import os
import unittest
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from harness import TestCase, get_cli_json, get_cli_output


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(Path(file).read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            self.sources.append(unquote(dict(attributes)["src"]))

    def handle_data(self, data):
        self.text += data


class SweepTest(TestCase):
    def run_sweep(self, *flags, name="sea.png"):
        return Page(get_cli_output("render", *flags, "-o", self.directory / name).rstrip("\n"))

    def test_each_image_equals_the_render_of_its_value(self):
        island = ["--recipe=island", "--seed=7", "--set=width=96"]
        code = get_cli_json("info", *island)["code"]
        values = ["0.2", "0.3", "0.4"]
        for world in [island, ["--code", code]]:
            page = self.run_sweep(*world, "--sweep=sea_level=0.2:0.4:0.1")
            self.assertEqual(page.sources, [f"sea-sea_level-{value}.png" for value in values])
            for value, source in zip(values, page.sources):
                changed = [*island, f"--set=sea_level={value}"]
                get_cli_output("render", *changed, "-o", self.directory / "one.png")
                self.assertEqual(
                    (self.directory / source).read_bytes(),
                    (self.directory / "one.png").read_bytes(),
                )
                self.assertIn(get_cli_json("info", *changed)["code"], page.text)

    def test_seed_and_file_name_are_escaped(self):
        seed, name = "</title><script>alert(1)</script>&amp;$0", 'a"><b #?%41:é.png'
        page = self.run_sweep(
            "--recipe=island", "--seed", seed, "--sweep=width=64:96:32", name=name
        )
        self.assertIn(seed, page.text)
        self.assertFalse(page.tags & {"script", "b"})
        self.assertEqual(
            [(self.directory / source).exists() for source in page.sources], [True] * 2
        )

    def test_invalid_sweep_writes_nothing(self):
        for cause, sweep in [
            ("the limit is 256", "sea_level=0:1:0.000001"),
            ("KEY=FROM:TO:STEP", "sea_level=0:1"),
            ('"sea_level"', "sea_levle=0:1:0.5"),
            ("sea_level", "sea_level=0.5:9:0.5"),
            ("width", "width=64:65:0.5"),
        ]:
            with self.subTest(sweep):
                flags = ["--recipe=island", "--seed=7", "--sweep", sweep]
                self.assert_exits(2, cause, "render", *flags, "-o", self.directory / "sea.png")
                self.assertEqual(os.listdir(self.directory), [])


if __name__ == "__main__":
    unittest.main()
