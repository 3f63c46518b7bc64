"""Tests the CLI commands other than `serve`."""

import unittest

from PIL import ImageColor

from harness import (
    ServerTestCase,
    TestCase,
    get_cli_json,
    get_cli_output,
    load_image,
    run_cli,
    start_server,
)

ISLAND = ["--recipe=island", "--seed=7"]
BLOCKING_WALL_STAGE = """
[[stage]]
name = "across"
kind = "paint"
rules = [{ tile = "wall", where = "x == 40" }]
"""


def get_tile_stacks(world, area):
    """Returns, per cell, the description of its tile on each layer, bottom first."""
    layers = []
    for layer in world["layers"]:
        by_id = {tile["id"]: tile for tile in layer["tiles"]}
        layers.append([by_id[id] for id in area["layers"][layer["name"]]])
    return list(zip(*layers))


def blend_colors(stack):
    color = (0, 0, 0)
    for tile in stack:
        *top, alpha = ImageColor.getcolor(tile["color"] or "#00000000", "RGBA")
        color = tuple(round((t * alpha + c * (255 - alpha)) / 255) for t, c in zip(top, color))
    return color


class LocalCommandsTest(TestCase):
    def render(self, *flags):
        get_cli_output("render", *flags, "-o", self.directory / "map.png")
        return load_image(self.directory / "map.png")

    def test_recipes_lists_settings(self):
        self.assertRegex(get_cli_output("recipes"), r"(?s)island: .*sea_level=0\.45 .*overworld: ")

    def test_info_shows_every_field(self):
        world = get_cli_json("info", "--seed=-1")
        self.assertEqual((world["seed"], world["width"], world["chunkWidth"]), ("-1", 0, 64))
        self.assertIn(world["code"], get_cli_output("info", "--seed", "-1"))

    def test_missing_spawn_has_a_reason(self):
        world = get_cli_json("info", "--recipe=tests/bench/plain.toml", "--seed=1")
        self.assertNotIn("spawn", world)
        self.assertIn("spawn", world["noSpawnReason"])

    def test_info_includes_promises_and_properties(self):
        file = self.directory / "promising.toml"
        promise = '[[promise]]\nkind = "near_spawn"\nobjects = ["monster"]\nsteps = 77\n'
        file.write_text(get_cli_output("recipes", "island") + promise)
        world = get_cli_json("info", "--recipe", file, "--seed=1")
        last = world["promises"][-1]
        self.assertEqual((last["kind"], last["numbers"]["steps"]), ("near_spawn", "77"))
        self.assertEqual(last["names"]["objects"], {"names": ["monster"]})
        self.assertEqual(world["layers"][0]["tiles"][0]["properties"], {"swim": True})

    def test_text_has_the_top_glyph_of_each_cell(self):
        stacks = get_tile_stacks(get_cli_json("info", *ISLAND), get_cli_json("get", *ISLAND))
        rows = get_cli_output("get", *ISLAND).splitlines()
        self.assertEqual([len(row) for row in rows], [128] * 128)
        glyphs = [(" " + "".join(tile["glyph"] for tile in stack))[-1] for stack in stacks]
        self.assertEqual("".join(rows), "".join(glyphs))

    def test_objects_are_drawn_on_request(self):
        world = get_cli_json("info", *ISLAND)
        spawn = next(kind for kind in world["objectKinds"] if kind["name"] == "spawn")
        area = "--area={x},{y},1,1".format(**world["spawn"])
        self.assertEqual(get_cli_output("get", *ISLAND, area, "--objects"), spawn["glyph"] + "\n")
        self.assertEqual(self.render(*ISLAND, area).getpixel((0, 0)), blend_colors([spawn]))

    def test_default_area_of_an_endless_world_contains_the_spawn(self):
        self.assertIn("spawn", [o["kind"] for o in get_cli_json("get", "--seed=7")["objects"]])

    def test_image_has_the_colors_of_the_tiles(self):
        area_flags = ["--seed=7", "--area=-70,-30,150,100"]
        stacks = get_tile_stacks(get_cli_json("info", "--seed=7"), get_cli_json("get", *area_flags))
        self.assertEqual(
            list(self.render(*area_flags, "--no-objects").getdata()),
            list(map(blend_colors, stacks)),
        )

    def test_zoom(self):
        self.assertEqual(self.render(*ISLAND, "--zoom=3").size, (384, 384))
        self.assertEqual(self.render(*ISLAND, "--zoom=1:16").size, (8, 8))

    def test_stage_image_is_grayscale(self):
        stage = get_cli_json("info", *ISLAND)["stages"][0]
        pixels = set(self.render(*ISLAND, "--stage", stage).getdata())
        self.assertGreater(len(pixels), 1)
        self.assertTrue(all(red == green == blue for red, green, blue in pixels))

    def test_recipe_file_and_large_map_need_no_server(self):
        file = self.directory / "mine.toml"
        file.write_text(get_cli_output("recipes", "island"))
        large = ["--seed=7", "--set", "width=2048", "--set", "height=2048", "--area=990,990,70,70"]
        self.assertEqual(
            get_cli_output("get", "--recipe", file, *large),
            get_cli_output("get", "--recipe=island", *large),
        )

    def test_usage_errors_exit_2_and_report_the_cause(self):
        broken = self.directory / "broken.toml"
        broken.write_text("\n\nabout = \n")
        output_flags = ["-o", self.directory / "map.png"]
        for cause, *arguments in [
            ("a command is required",),
            ("fly", "fly"),
            ("seed", "info"),
            ("unknown recipe", "recipes", "moon"),
            ("KEY=VALUE", "info", *ISLAND, "--set", "width"),
            ("width", "info", *ISLAND, "--set", "width=5"),
            ("broken.toml:3", "info", "--seed=1", "--recipe", broken),
            ("absent.toml", "info", "--seed=1", "--recipe", self.directory / "absent.toml"),
            ("xml", "info", *ISLAND, "--format=xml"),
            ("X,Y,W,H", "get", *ISLAND, "--area=1,2,3"),
            ("X,Y,W,H", "get", *ISLAND, "--area=0,0,0,5"),
            ("outside the world", "get", *ISLAND, "--area=100,0,100,1"),
            ("outside the world", "get", "--seed=1", "--area=2147483647,0,2,1"),
            ("must hold", "get", "--seed=1", "--area=0,0,100000,100000"),
            ("--zoom", "render", *ISLAND, "--zoom=big", *output_flags),
            ("1 to 16", "render", *ISLAND, "--zoom=1:17", *output_flags),
            ("nothing", "render", *ISLAND, "--stage=nothing", *output_flags),
        ]:
            with self.subTest(arguments):
                self.assert_exits(2, cause, *arguments)
        self.assertFalse((self.directory / "map.png").exists())

    def test_unwritable_image_exits_1(self):
        self.assert_exits(1, "No such file", "render", *ISLAND, "-o", self.directory / "no/map.png")


class VerifyTest(TestCase):
    def test_satisfied_promises_are_listed(self):
        self.assertRegex(
            get_cli_output("verify", *ISLAND, "--seeds=3"), r"^kept in 3 seeds: .*one_region"
        )

    def test_violation_reports_promise_seed_and_position_and_exits_1(self):
        recipe = self.directory / "walled.toml"
        recipe.write_text(get_cli_output("recipes", "runner") + BLOCKING_WALL_STAGE)
        for first, second in [("-1", "0"), ("abc", "abc-1")]:
            result = run_cli("verify", "--recipe", recipe, f"--seed={first}", "--seeds=2")
            self.assertEqual(result.returncode, 1)
            self.assertIn(f"track: seed {first} at 40,0: a dead end", result.stdout)
            self.assertIn(f"track: seed {second} at 40,0: a dead end", result.stdout)
            self.assertIn("violated in 2 of 2 seeds", result.stderr)

    def test_later_seeds_keep_the_settings_of_a_code(self):
        code = get_cli_json("info", "--recipe=runner", "--seed=1", "--set=lanes=5")["code"]
        self.assertIn(
            "kept in 2", get_cli_output("verify", "--code", code, "--seeds=2", "--area=0,0,99,5")
        )

    def test_area_outside_the_world_exits_2(self):
        self.assert_exits(2, "within the world", "verify", *ISLAND, "--area=100,0,64,64")


class LoadTest(ServerTestCase):
    def run_load(self, *flags):
        return get_cli_json("load", "--server", self.server.address, "--seconds=60", *flags)

    def test_scenarios_report_their_chunk_and_call_counts(self):
        for scenario, calls, recipe in [
            ("cold", 2, "overworld"),
            ("hot", 2, "overworld"),
            ("unary", 2048, "overworld"),
            # The cheapest preset per seed, so that a busy machine sheds no load.
            ("seeds", 2048, "runner"),
        ]:
            with self.subTest(scenario):
                report = self.run_load(
                    "--scenario", scenario, "--recipe", recipe, "--chunks=2048", "--connections=2"
                )
                self.assertEqual(
                    (report["chunks"], report["calls"], report["errors"]), (2048, calls, 0)
                )
                self.assertTrue(0 < report["p50_ms"] <= report["p99_ms"] <= report["max_ms"])

    def test_cold_stays_inside_a_bounded_world(self):
        report = self.run_load("--scenario=cold", *ISLAND, "--chunks=40")
        self.assertEqual((report["chunks"], report["calls"], report["errors"]), (40, 10, 0))

    def test_unreachable_server_exits_1(self):
        with start_server() as stopped:
            pass
        self.assert_exits(1, "connect", "load", "--scenario=hot", "--server", stopped.address)


if __name__ == "__main__":
    unittest.main()
