extends SceneTree
## Drives TerraneWorld by the protocol in README.md.

var _world: TerraneWorld = TerraneWorld.new()
var _failure: TerraneError
var _center: Vector2i


func _initialize() -> void:
	_world.autostart = false
	_world.view_radius = 1
	_world.draw_distance = Vector2i.ZERO
	_world.failed.connect(func(cause: TerraneError) -> void: _failure = cause)
	root.add_child(_world)
	await process_frame
	while true:
		var line: String = OS.read_string_from_stdin().strip_edges()
		if line.is_empty():
			break
		var command: Dictionary = JSON.parse_string(line)
		print(JSON.stringify(await call("_handle_" + str(command["do"]), command)))
	quit()


func _handle_open(command: Dictionary) -> Dictionary:
	var ref: Dictionary = command["world"]
	_world.server = command["http"]
	_world.token = command["token"]
	_world.recipe = ref.get("recipe", "")
	_world.world_seed = ref.get("seed", "")
	_world.saved_world = ref.get("name", "")
	_failure = null
	_center = Vector2i.MAX
	_world.start()
	while _world.description == null and _failure == null:
		await process_frame
	return {"error": _failure.code} if _failure else {"seed": _world.description.world_seed}


func _handle_chunk(command: Dictionary) -> Dictionary:
	var key: Vector2i = _read_position(command)
	if key != _center:
		_center = key
		_world.teleport(key * _world.description.chunk_size)
	await process_frame
	while not _world.is_complete():
		if _failure:
			return {"error": _failure.code}
		await process_frame
	var chunk: TerraneChunk = _world.get_chunk(key)
	var layers: Dictionary = {}
	for layer: TerraneLayer in _world.description.layers:
		var ids: Array[int] = []
		for y: int in chunk.size.y:
			for x: int in chunk.size.x:
				ids.append(_world.get_tile(layer.name, chunk.corner + Vector2i(x, y)).id)
		layers[layer.name] = ids
	var objects: Array[String] = []
	for object: TerraneObject in _world.get_objects(Rect2i(chunk.corner, chunk.size)):
		objects.append(str(object.id))
	return {"layers": layers, "objects": objects}


func _handle_edit(command: Dictionary) -> Dictionary:
	var layer: TerraneLayer = _world.description.find_layer(str(command["layer"]))
	var edit: TerraneEdit = _world.set_tile(
		layer.name,
		_read_position(command),
		_get_tile_name(layer, command["tile"]),
		_get_tile_name(layer, command.get("expect"))
	)
	var error: TerraneError = await edit.finished
	return {"error": error.code} if error else {"revision": str(edit.revision)}


func _read_position(command: Dictionary) -> Vector2i:
	return TerraneWorld.ProtoJson.read_vector(command)


func _get_tile_name(layer: TerraneLayer, number: Variant) -> String:
	if number == null:
		return ""
	var id: int = number
	return layer.tiles[id].name
