"""`terrane export`, read back by an XML parser and by Tiled itself."""

import base64
import os
import struct
import subprocess
import unittest
import zlib
from xml.etree import ElementTree

from PIL import ImageChops

from harness import ServerTestCase, get_cli_json, get_cli_output, load_image

AREA = "--area=-70,-30,150,100"
TRANSLUCENT_RECIPE = """
[[layer]]
name = "ground"
tiles.void = { id = 0 }
tiles.mist = { id = 1, color = "#c0e0ff80" }
tiles.rock = { id = 2, color = "#a06030", solid = true, properties = PROPERTIES }

[[layer]]
name = "panes"
tiles.none = { id = 0 }
tiles.glass = { id = 65535, color = "#20d0905a" }

[[stage]]
name = "a"
kind = "noise"
frequency = 0.1

[[stage]]
name = "b"
kind = "noise"
frequency = 0.07

[[stage]]
name = "floor"
kind = "paint"
rules = [{ tile = "rock", where = "a > 0.55" }, { tile = "mist", where = "a > 0.45" }]

[[stage]]
name = "glazing"
kind = "paint"
rules = [{ tile = "glass", where = "b > 0.5" }]
""".replace("PROPERTIES", r'{ name = "<a b=\"c\">&\né", hard = 3, drag = 0.1, wet = false }')


def read_properties(element):
    return {p.get("name"): (p.get("type"), p.get("value")) for p in element.find("properties")}


class ExportTest(ServerTestCase):
    def export(self, *flags, name="map.tmx"):
        get_cli_output("export", *flags, "-o", self.directory / name)
        return ElementTree.parse(self.directory / name).getroot()

    def write_translucent_recipe(self):
        (self.directory / "glass.toml").write_text(TRANSLUCENT_RECIPE)
        return ["--recipe", self.directory / "glass.toml", "--seed=1", AREA]

    def compute_render_difference(self, *flags, name="map.tmx"):
        """Returns the maximum channel difference between the images of Tiled and `render`."""
        self.export(*flags, "--tile-size=3", name=name)
        tiled_image, rendered_image = self.directory / "tiled.png", self.directory / "render.png"
        subprocess.run(
            ["tmxrasterizer", "--hide-layer=objects", self.directory / name, tiled_image],
            env=os.environ
            | {"QT_QPA_PLATFORM": "offscreen", "XDG_RUNTIME_DIR": str(self.directory)},
            check=True,
        )
        get_cli_output("render", *flags, "--zoom=3", "--no-objects", "-o", rendered_image)
        tiled_image, rendered_image = (
            load_image(tiled_image, "RGBA"),
            load_image(rendered_image, "RGBA"),
        )
        self.assertEqual(tiled_image.size, rendered_image.size)
        self.assertGreater(len(rendered_image.getcolors(1000)), 2)
        return max(
            high for _, high in ImageChops.difference(tiled_image, rendered_image).getextrema()
        )

    def test_tiled_draws_what_render_draws(self):
        for recipe, *flags in [
            ("overworld", AREA, "--set=sea_level=0.2", "--server", self.server.address),
            ("island",),
            ("caves", AREA),
            ("dungeon", AREA),
            ("examples/sky_islands.toml", AREA),
        ]:
            with self.subTest(recipe):
                world = ["--recipe", recipe, "--seed=7", *flags]
                self.assertEqual(self.compute_render_difference(*world), 0)

    def test_translucent_colors_differ_only_by_rounding(self):
        self.assertLessEqual(self.compute_render_difference(*self.write_translucent_recipe()), 1)

    def test_layers_and_objects_match_terrane_get(self):
        flags = ["--recipe=examples/sky_islands.toml", "--seed=7", "--area=-200,-150,300,260"]
        tmx, expected = self.export(*flags), get_cli_json("get", *flags)
        ids = {int(t.get("id")) + 1: int(read_properties(t)["id"][1]) for t in tmx.iter("tile")}
        ids[0] = 0
        layers = {}
        for layer in tmx.iter("layer"):
            data = zlib.decompress(base64.b64decode(layer.find("data").text))
            layers[layer.get("name")] = [ids[gid] for (gid,) in struct.iter_unpack("<I", data)]
        self.assertEqual(layers, expected["layers"])
        self.assertIn(1000, layers["things"])

        origin = {axis: int(read_properties(tmx)["origin_" + axis][1]) for axis in "xy"}
        objects = [
            {"id": read_properties(o)["id"][1], "kind": o.get("type")}
            | {k: int(o.get(k)) / 16 + origin.get(k, 0) for k in ["x", "y", "width", "height"]}
            for o in tmx.iter("object")
        ]
        self.assertTrue(objects)
        self.assertEqual(objects, expected["objects"])

    def test_tiles_keep_their_properties(self):
        rock = self.export(*self.write_translucent_recipe()).find("tileset/tile[@type='rock']")
        expected = {
            "id": ("int", "2"),
            "layer": ("string", "ground"),
            "name": ("string", "rock"),
            "solid": ("bool", "true"),
            "name_": ("string", '<a b="c">&\né'),
            "hard": ("int", "3"),
            "drag": ("float", "0.1"),
            "wet": ("bool", "false"),
        }
        self.assertEqual(read_properties(rock), expected)

    def test_special_characters_in_seed_and_file_name_are_escaped(self):
        world = ["--recipe=island", '--seed="/><x>&\x01\uffff']
        self.assertEqual(self.compute_render_difference(*world, name="a:b&'é.tmx"), 0)
        self.assertEqual(read_properties(self.export(*world))["seed"][1], '"/><x>&\ufffd\ufffd')

    def test_failure_preserves_the_existing_file(self):
        existing_file = self.directory / "map.tmx"
        existing_file.write_text("original")
        island = ["export", "--recipe=island", "--seed=7", "-o", existing_file]
        self.assert_exits(2, "outside the world", *island, "--area=100,0,100,1")
        self.assert_exits(2, "must hold", *island, "--area=0,0,100000,100000")
        (self.directory / "map.tileset.png").mkdir()
        self.assert_exits(1, "map.tileset.png: Is a directory", *island)
        self.assertEqual(existing_file.read_text(), "original")
        self.assertEqual(sorted(os.listdir(self.directory)), ["map.tileset.png", "map.tmx"])


if __name__ == "__main__":
    unittest.main()
