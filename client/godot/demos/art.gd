extends RefCounted
## Generates images and TileSets in code, so that the demos need no image files. A game would
## configure the same properties in the TileSet editor.

const PALETTE: Dictionary = {
	"k": Color("1d1b2b"), "s": Color("f4c8a0"), "h": Color("5a3825"), "w": Color("fff8e0"),
	"y": Color("ffd24a"), "o": Color("c98a1e"), "b": Color("8a5530"), "n": Color("39456e"),
}
const BODY: PackedStringArray = [
	"..cccc..", ".cccccw.", "cccccccc", ".hssks..", ".hsssss.", "..sss...",
	".ccccc..", "dcccccd.", "dcccccd.", "scccccs.", ".kkykk..", ".nnnnn..",
]
const STANDING: PackedStringArray = [".nn.nn..", ".nn.nn..", ".nn.nn..", ".kkkkkk."]
const WALKING: PackedStringArray = [".nn.nnn.", "nn...nn.", "nn...nn.", "kk...kkk"]


## Each character of [param rows] is a key of PALETTE; "c" is [param color], and "d" a darker
## shade.
static func create_image(rows: PackedStringArray, color: Color = Color.WHITE) -> Image:
	var palette: Dictionary = PALETTE.merged({"c": color, "d": color.darkened(0.3)})
	var image: Image = create_blank_image(Vector2i(rows[0].length(), rows.size()))
	for y: int in rows.size():
		for x: int in rows[y].length():
			var pixel: Color = palette.get(rows[y][x], Color.TRANSPARENT)
			image.set_pixel(x, y, pixel)
	return image


static func create_blank_image(size: Vector2i) -> Image:
	return Image.create_empty(size.x, size.y, false, Image.FORMAT_RGBA8)


## Returns a sprite with its origin at the feet. Frame 0 is standing, and frame 1 walking.
static func create_player_sprite(color: Color) -> Sprite2D:
	var sheet: Image = create_image(BODY + STANDING + BODY + WALKING, color)
	var sprite: Sprite2D = Sprite2D.new()
	sprite.texture = ImageTexture.create_from_image(sheet)
	sprite.vframes = 2
	sprite.offset.y = -8
	return sprite


## Returns deterministic white noise from 0 to 1.
static func hash_noise(x: int, y: int, salt: int) -> float:
	return hash(Vector3i(x, y, salt)) % 1000 / 1000.0


static func create_tile_set(tile_size: Vector2i) -> TileSet:
	var tiles: TileSet = TileSet.new()
	tiles.tile_size = tile_size
	tiles.add_custom_data_layer()
	tiles.set_custom_data_layer_name(0, "terrane")
	tiles.set_custom_data_layer_type(0, TYPE_STRING)
	return tiles


## Adds [param images] as variant tiles for the world tiles in [param names].
static func add_tiles(tiles: TileSet, names: String, images: Array[Image]) -> Array[TileData]:
	var size: Vector2i = images[0].get_size()
	var sheet: Image = create_blank_image(size * Vector2i(images.size(), 1))
	for index: int in images.size():
		sheet.blit_rect(images[index], Rect2i(Vector2i.ZERO, size), Vector2i(index * size.x, 0))
	var atlas: TileSetAtlasSource = TileSetAtlasSource.new()
	atlas.texture_region_size = size
	atlas.texture = ImageTexture.create_from_image(sheet)
	tiles.add_source(atlas)
	var added: Array[TileData] = []
	for index: int in images.size():
		atlas.create_tile(Vector2i(index, 0))
		added.append(atlas.get_tile_data(Vector2i(index, 0), 0))
		added[-1].set_custom_data("terrane", names)
	return added
