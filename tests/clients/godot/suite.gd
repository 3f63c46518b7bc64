extends SceneTree
## Base class of the test scripts: runs the method named by --case. godot_test.py parses the
## output.

const Options = preload("res://demos/options.gd")
const Tiles = preload("res://demos/sandbox/tiles.gd")

const TIMEOUT_MSEC: int = 90_000


func _initialize() -> void:
	await process_frame
	await call(Options.get_text("case"))
	print("finished")
	quit()


func assert_equal(actual: Variant, expected: Variant = true) -> void:
	if actual != expected:
		push_error("got %s, expected %s" % [actual, expected])


func wait_until(condition: Callable) -> void:
	var deadline: int = Time.get_ticks_msec() + TIMEOUT_MSEC
	await process_frame
	while not condition.call():
		if Time.get_ticks_msec() > deadline:
			push_error("wait_until timed out after %d ms" % TIMEOUT_MSEC)
			quit(1)
		await process_frame


## Asks godot_test.py to perform [param action] on the server, and blocks until it is done.
func request_server_action(action: String) -> void:
	print("server_action " + action)
	OS.read_string_from_stdin()


## Adds a world that starts in the next frame, and follows a new node.
func add_world(properties: Dictionary, layers: Dictionary = {}) -> TerraneWorld:
	var world: TerraneWorld = TerraneWorld.new()
	world.server = Options.get_text("server")
	world.follow = Node2D.new()
	root.add_child(world.follow)
	for property: String in properties:
		world.set(property, properties[property])
	for layer_name: String in layers:
		var layer: TileMapLayer = TileMapLayer.new()
		layer.name = layer_name
		layer.tile_set = layers[layer_name]
		world.add_child(layer)
	root.add_child(world)
	return world


## Adds the saved sandbox world that is created for each case.
func add_saved_world(properties: Dictionary = {}, layers: Dictionary = {}) -> TerraneWorld:
	var saved: Dictionary = {
		"saved_world": Options.get_text("world"),
		"token": Options.get_text("token"),
		"draw_distance": Vector2i(20, 20),
	}
	return add_world(saved.merged(properties, true), layers)


## Returns an array to which each emission of [param source] appends its argument.
func record_signal(source: Signal) -> Array:
	var arguments: Array = []
	source.connect(arguments.append)
	return arguments


## Returns the error code of [param edit], or "ok".
func wait_for_result(edit: TerraneEdit) -> String:
	var error: TerraneError = await edit.finished
	return error.code if error else "ok"
