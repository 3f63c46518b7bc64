extends "suite.gd"
## Measures the addon's time in each frame, for tests/bench/godot.py.

const TELEPORT_COUNT: int = 6
const SCROLL_FRAME_COUNT: int = 600

var _start_usec: int
var _start_run_queue_usec: int
var _was_complete: bool = false
var _frame_usec: Array[int] = []
var _world: TerraneWorld


## Its _process runs after the world's, and its deferred call after all of the world's.
class Stopwatch:
	extends Node
	var stop: Callable

	func _process(_delta: float) -> void:
		stop.call_deferred()


func overworld() -> void:
	await _measure({"recipe": "overworld"}, {})


func sandbox() -> void:
	var tiles: TileSet = Tiles.create_tile_set()
	await _measure({"recipe": "sandbox"}, {"Background": tiles, "Ground": tiles})


func sandbox_all_solid() -> void:
	var tiles: TileSet = Tiles.create_tile_set()
	var square: PackedVector2Array = [Vector2(-6, -6), Vector2(6, -6), Vector2(6, 6), Vector2(-6, 6)]
	for index: int in tiles.get_source_count():
		var atlas: TileSetAtlasSource = tiles.get_source(index)
		for column: int in atlas.get_tiles_count():
			var data: TileData = atlas.get_tile_data(Vector2i(column, 0), 0)
			if data.terrain == Tiles.Terrain.EARTH:
				data.set_collision_polygons_count(0, 1)
				data.set_collision_polygon_points(0, 0, square)
	await _measure({"recipe": "sandbox"}, {"Background": tiles, "Ground": tiles})


func _measure(properties: Dictionary, layers: Dictionary) -> void:
	_world = add_world(properties.merged({"view_radius": 8}), layers)
	var stopwatch: Stopwatch = Stopwatch.new()
	stopwatch.stop = _stop_timing
	root.add_child(stopwatch)
	process_frame.connect(_start_timing)
	_start_timing()
	await wait_until(_world.is_complete)
	var frames_to_fill: Array[int] = []
	for jump: int in range(1, TELEPORT_COUNT + 1):
		var first: int = Engine.get_process_frames()
		_world.teleport(Vector2i(3000 * jump, 100 + 50 * jump))
		await wait_until(_world.is_complete)
		frames_to_fill.append(Engine.get_process_frames() - first)
	for frame: int in SCROLL_FRAME_COUNT:
		_world.follow.position.x += 16
		await process_frame
	print(JSON.stringify({"usec": _frame_usec, "frames_to_fill": frames_to_fill}))


func _start_timing() -> void:
	_start_run_queue_usec = _read_run_queue_usec()
	_start_usec = Time.get_ticks_usec()


func _stop_timing() -> void:
	var elapsed_usec: int = Time.get_ticks_usec() - _start_usec
	if not (_was_complete and _world.is_complete()):
		_frame_usec.append(maxi(0, elapsed_usec - (_read_run_queue_usec() - _start_run_queue_usec)))
	_was_complete = _world.is_complete()


## Returns this thread's total run-queue wait, which is excluded from the addon's time.
func _read_run_queue_usec() -> int:
	var line: String = FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ).get_line()
	return roundi(line.get_slice(" ", 1).to_float() / 1000)
