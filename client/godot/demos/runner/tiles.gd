extends RefCounted
## The TileSet for the runner recipe. Obstacles and coins are taller than their cell.

const Art = preload("../art.gd")

const SIZE: Vector2i = Vector2i(20, 18)
const TALL_SIZE: Vector2i = Vector2i(20, 34)
const COIN: PackedStringArray = [".oooo.", "oywyyo", "owyoyo", "oyyoyo", "oyyyyo", ".oooo."]


static func create_tile_set() -> TileSet:
	var tiles: TileSet = Art.create_tile_set(SIZE)
	var grounds: Dictionary = {
		"asphalt": "3a4058", "rails": "54423e", "turf": "2f5a45", "line": "f2f2ee", "wall": "101218"
	}
	for ground: String in grounds:
		var color: String = grounds[ground]
		var variants: Array[Image] = []
		for salt: int in 4:
			variants.append(_draw_ground(ground, Color(color), salt))
		Art.add_tiles(tiles, ground, variants)
	for prop: String in ["pillar", "low", "hanging", "breakable", "coin"]:
		var data: TileData = Art.add_tiles(tiles, prop, [_draw_prop(prop)])[0]
		data.texture_origin.y = (TALL_SIZE.y - SIZE.y) >> 1
	return tiles


static func _draw_ground(ground: String, color: Color, salt: int) -> Image:
	var image: Image = Art.create_blank_image(SIZE)
	for y: int in SIZE.y:
		for x: int in SIZE.x:
			var dark: bool = ground == "line" and (floori(x / 5.0) + floori(y / 4.5)) % 2 == 0
			image.set_pixel(x, y, color.darkened(0.8 if dark else 0.14 * Art.hash_noise(x, y, salt)))
	if ground == "rails":
		for x: int in [3, 13]:
			image.fill_rect(Rect2i(x, 3, 3, 13), color.darkened(0.35))
		for y: int in [5, 13]:
			image.fill_rect(Rect2i(0, y, SIZE.x, 1), color.lightened(0.35))
	else:
		image.fill_rect(Rect2i(5, 0, 10, 1), color.lightened(0.3))
	return image


static func _draw_prop(prop: String) -> Image:
	var image: Image = Art.create_blank_image(TALL_SIZE)
	var shadow: Rect2i = Rect2i(8, 28, 4, 1) if prop == "coin" else Rect2i(2, 27, 17, 4)
	image.fill_rect(shadow, Color(0, 0, 0, 0.3))
	match prop:
		"pillar":
			_draw_box(image, Rect2i(3, 25, 14, 5), Color("8794ad"), 2)
			_draw_box(image, Rect2i(5, 14, 10, 13), Color("a9b4c8"), 0)
			_draw_box(image, Rect2i(3, 10, 14, 6), Color("b9c3d6"), 3)
			for x: int in [8, 11]:
				image.fill_rect(Rect2i(x, 17, 1, 8), Color("8794ad"))
		"low":
			for x: int in [3, 14]:
				_draw_box(image, Rect2i(x, 25, 3, 5), Color("8794ad"), 0)
			_draw_box(image, Rect2i(1, 20, 18, 6), Color("e8554e"), 0)
			for x: int in [4, 9, 14]:
				image.fill_rect(Rect2i(x, 21, 2, 4), Color("fff3e8"))
		"hanging":
			for x: int in [1, 16]:
				_draw_box(image, Rect2i(x, 12, 3, 18), Color("8794ad"), 0)
			_draw_box(image, Rect2i(0, 10, 20, 9), Color("3fa7e0"), 1)
			for y: int in 3:
				image.fill_rect(Rect2i(7 + y, 14 + y, 6 - 2 * y, 1), Color.WHITE)
		"breakable":
			_draw_box(image, Rect2i(3, 13, 14, 17), Color("a873d9"), 4)
			for step: int in 10:
				image.set_pixel(5 + step, 18 + step, Color("6d44a0"))
				image.set_pixel(14 - step, 18 + step, Color("6d44a0"))
		"coin":
			image.blend_rect(Art.create_image(COIN), Rect2i(0, 0, 6, 6), Vector2i(7, 20))
	return image


## Draws an outlined box with a highlight of [param top] rows.
static func _draw_box(image: Image, rect: Rect2i, color: Color, top: int) -> void:
	image.fill_rect(rect, color.darkened(0.55))
	var face: Rect2i = rect.grow(-1)
	image.fill_rect(face, color)
	image.fill_rect(Rect2i(face.position, Vector2i(face.size.x, top)), color.lightened(0.35))
