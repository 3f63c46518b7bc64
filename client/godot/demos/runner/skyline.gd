extends Control
## The dusk and the city behind the track, and the parapet in front of it.

const Art = preload("../art.gd")

const PIXEL_SCALE: int = 4
const TRACK_TOP: int = 102
const TRACK_BOTTOM: int = 156
const DUSK: PackedColorArray = [Color("241b4a"), Color("9b3f78"), Color("ffab6b")]

## How far the player has run, in the art's pixels.
var distance: float = 0.0:
	set(value):
		distance = value
		queue_redraw()


func _draw() -> void:
	draw_set_transform(Vector2.ZERO, 0.0, Vector2(PIXEL_SCALE, PIXEL_SCALE))
	var dusk: Gradient = Gradient.new()
	dusk.offsets = [0.0, 0.55, 0.9]
	dusk.colors = DUSK
	for y: int in range(0, TRACK_TOP, 3):
		draw_rect(Rect2(0, y, 320, 3), dusk.sample(float(y) / TRACK_TOP))
	for star: int in 40:
		var star_position: Vector2 = Vector2(
			320 * Art.hash_noise(star, 0, 0), 36 * Art.hash_noise(star, 1, 0)
		)
		draw_rect(Rect2(star_position, Vector2(0.5, 0.5)), Color(1, 1, 1, 0.7))
	draw_circle(Vector2(236, 58), 20, Color("ffe3a3"))
	_draw_houses(0.08, 17, 54, Color("69376f"), Color.TRANSPARENT)
	_draw_houses(0.25, 27, 40, Color("33264f"), Color("ffcf7a"))
	draw_rect(Rect2(0, TRACK_TOP - 5, 320, 85), Color("1b1830"))
	for y: int in [TRACK_TOP - 5, TRACK_BOTTOM]:
		draw_rect(Rect2(0, y, 320, 5), Color("565877"))
		draw_rect(Rect2(0, y, 320, 1), Color("8b86a8"))
		for stone: int in 18:
			draw_rect(Rect2(20 * stone - fposmod(distance, 20), y, 1, 5), Color("33344f"))


func _draw_houses(speed: float, width: int, max_height: int, wall: Color, light: Color) -> void:
	var first: int = floori(distance * speed / width)
	for house: int in range(first, first + ceili(320.0 / width) + 1):
		var left: float = house * width - distance * speed
		var top: int = TRACK_TOP - int(max_height * (0.4 + 0.6 * Art.hash_noise(house, 0, width)))
		draw_rect(Rect2(left, top, width - 1, TRACK_TOP - top), wall)
		for y: int in range(top + 4, TRACK_TOP - 8, 5):
			for x: int in range(3, width - 4, 5):
				if light.a > 0 and Art.hash_noise(x, y, house) < 0.3:
					draw_rect(Rect2(left + x, y, 2, 2), light)
