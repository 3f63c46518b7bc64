extends RefCounted
## The TileSet for the sandbox recipe.

const Art = preload("../art.gd")

## Tiles of the same terrain connect; an edge is drawn where terrains differ.
enum Terrain { NONE = -1, EARTH, FOLIAGE, LIQUID, CLOUD }

const SIZE: int = 12
const SIDES: Array[TileSet.CellNeighbor] = [
	TileSet.CELL_NEIGHBOR_TOP_SIDE, TileSet.CELL_NEIGHBOR_RIGHT_SIDE,
	TileSet.CELL_NEIGHBOR_BOTTOM_SIDE, TileSet.CELL_NEIGHBOR_LEFT_SIDE,
]
const DIRT: Color = Color("96653f")
const STONE: Color = Color("7f8291")

## Per tile name: terrain, base color, pattern and pattern color.
const STYLES: Dictionary = {
	"sky": [Terrain.NONE, Color.TRANSPARENT, "flat", Color.TRANSPARENT],
	"cloud": [Terrain.CLOUD, Color("f4fbff"), "flat", Color.WHITE],
	"dirt_wall": [Terrain.NONE, Color("46301f"), "specks", Color("3b281a")],
	"stone_wall": [Terrain.NONE, Color("2f303b"), "specks", Color("272832")],
	"deep_wall": [Terrain.NONE, Color("221a26"), "specks", Color("1a141e")],
	"brick_wall": [Terrain.NONE, Color("4c332f"), "bricks", Color("38241f")],
	"grass": [Terrain.EARTH, DIRT, "turf", Color("62bd45")],
	"dirt": [Terrain.EARTH, DIRT, "specks", Color("7f5334")],
	"sand": [Terrain.EARTH, Color("e6cd8a"), "specks", Color("d4b872")],
	"snow": [Terrain.EARTH, Color("eef5fa"), "specks", Color("d5e3f0")],
	"stone": [Terrain.EARTH, STONE, "specks", Color("6b6e7d")],
	"deep_stone": [Terrain.EARTH, Color("544c68"), "specks", Color("453e57")],
	"bedrock": [Terrain.EARTH, Color("24212b"), "specks", Color("121016")],
	"coal_ore": [Terrain.EARTH, STONE, "lumps", Color("23232a")],
	"iron_ore": [Terrain.EARTH, STONE, "lumps", Color("e09a68")],
	"gold_ore": [Terrain.EARTH, STONE, "lumps", Color("ffd23f")],
	"crystal": [Terrain.EARTH, Color("544c68"), "lumps", Color("6ff3ee")],
	"brick": [Terrain.EARTH, Color("b3624a"), "bricks", Color("7d4133")],
	"water": [Terrain.LIQUID, Color("3d8fd9d8"), "flat", Color.WHITE],
	"lava": [Terrain.LIQUID, Color("f5641e"), "specks", Color("ffa62b")],
	"door": [Terrain.NONE, Color("c8913c"), "post", Color("9a6a28")],
	"trunk": [Terrain.NONE, Color("7d5030"), "post", Color("5e3a21")],
	"cactus": [Terrain.FOLIAGE, Color("57a44f"), "specks", Color("3f8340")],
	"leaves": [Terrain.FOLIAGE, Color("39993f"), "lumps", Color("4fb34b")],
	"needles": [Terrain.FOLIAGE, Color("2c6f55"), "specks", Color("3f8a68")],
}


static func create_tile_set() -> TileSet:
	var tiles: TileSet = Art.create_tile_set(Vector2i(SIZE, SIZE))
	tiles.add_physics_layer()
	tiles.add_terrain_set()
	tiles.set_terrain_set_mode(0, TileSet.TERRAIN_MODE_MATCH_SIDES)
	for terrain: int in Terrain.CLOUD + 1:
		tiles.add_terrain(0)
	for tile_name: String in STYLES:
		var terrain: Terrain = STYLES[tile_name][0]
		# One tile per combination of connected sides, plus extra variants of the fully connected
		# one.
		var masks: Array = [15, 15, 15] + ([] if terrain == Terrain.NONE else range(16))
		var images: Array[Image] = []
		for mask: int in masks:
			images.append(_draw_tile(tile_name, mask, images.size()))
		var added: Array[TileData] = Art.add_tiles(tiles, tile_name, images)
		for index: int in added.size() if terrain != Terrain.NONE else 0:
			var mask: int = masks[index]
			_set_terrain(added[index], terrain, mask)
	return tiles


static func _set_terrain(data: TileData, terrain: Terrain, mask: int) -> void:
	data.terrain_set = 0
	data.terrain = terrain
	for bit: int in SIDES.size():
		if mask & 1 << bit:
			data.set_terrain_peering_bit(SIDES[bit], terrain)
	# Interior tiles are unreachable, and collision shapes dominate the cost of a cell.
	if terrain == Terrain.EARTH and mask != 15:
		const HALF: float = SIZE / 2.0
		data.add_collision_polygon(0)
		data.set_collision_polygon_points(0, 0, [
			Vector2(-HALF, -HALF), Vector2(HALF, -HALF), Vector2(HALF, HALF), Vector2(-HALF, HALF)
		])


static func _draw_tile(tile_name: String, mask: int, salt: int) -> Image:
	var terrain: Terrain = STYLES[tile_name][0]
	var base: Color = STYLES[tile_name][1]
	var pattern: String = STYLES[tile_name][2]
	var accent: Color = STYLES[tile_name][3]
	var image: Image = Art.create_blank_image(Vector2i(SIZE, SIZE))
	for y: int in SIZE:
		for x: int in SIZE:
			var color: Color = _get_pattern_color(pattern, base, accent, Vector2i(x, y), salt)
			image.set_pixel(x, y, _apply_edge_shading(color, terrain, mask, Vector2i(x, y)))
	return image


static func _get_pattern_color(
	pattern: String, base: Color, accent: Color, at: Vector2i, salt: int
) -> Color:
	var speck: bool = Art.hash_noise(at.x >> 1, at.y, salt) < 0.13
	match pattern:
		"specks":
			return accent if speck else base
		"turf":
			var below: float = at.y - 3 - 3 * Art.hash_noise(at.x, 0, salt)
			if below < 1:
				return accent if below < 0 else accent.darkened(0.4)
			return base.darkened(0.15) if speck else base
		"lumps":
			if Art.hash_noise(at.x >> 1, at.y >> 1, salt) < 0.3:
				return accent.lightened(0.15) if at.y % 2 == 0 else accent
		"bricks":
			if at.y % 6 == 5 or at.x == (2 if at.y < 6 else 8):
				return accent
		"post":
			if at.x < 3 or at.x > 8:
				return Color.TRANSPARENT
			return accent if at.x > 6 or Art.hash_noise(at.x, at.y >> 2, salt) < 0.2 else base
	return base


static func _apply_edge_shading(color: Color, terrain: Terrain, mask: int, at: Vector2i) -> Color:
	# The pixel's distance from each unconnected side.
	var top: int = SIZE if mask & 1 else at.y
	var distance_x: int = mini(SIZE if mask & 2 else SIZE - 1 - at.x, SIZE if mask & 8 else at.x)
	var distance_y: int = mini(top, SIZE if mask & 4 else SIZE - 1 - at.y)
	if terrain == Terrain.LIQUID:
		return color.lightened(0.4) if top < 2 else color
	var radius: int = 3 if terrain == Terrain.EARTH else 6
	var corner_offset: Vector2 = Vector2(maxi(radius - distance_x, 0), maxi(radius - distance_y, 0))
	var depth: float = radius - corner_offset.length()
	if depth < -0.3:
		return Color.TRANSPARENT
	if terrain == Terrain.CLOUD:
		return color
	if depth < 0.8:
		return color.darkened(0.4)
	return color.lightened(0.18) if top < 3 else color
