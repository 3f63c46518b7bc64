extends RefCounted
## Transport-independent client state of the Watch protocol: the loaded chunks, and what has been
## sent to the server. A response is applied in small steps, so that the caller can stop when the
## frame budget is used up.

signal chunk_loaded(chunk: TerraneChunk)
signal chunk_unloaded(chunk: TerraneChunk)
signal tile_changed(layer: TerraneLayer, tile: Vector2i)

const ObjectSet = preload("object_set.gd")
const ProtoJson = preload("proto_json.gd")

## Throttles looks to half of the server's rate limit.
const LOOK_DELAY_USEC_PER_CHUNK: int = 4

var world: TerraneDescription
## Each [TerraneChunk], by its key.
var chunks: Dictionary = {}
var objects: ObjectSet = ObjectSet.new()
## Set when a response violates the protocol.
var error: TerraneError

var _center: Vector2i
var _radius: int = 0

# The remaining fields belong to the current Watch call.
var _steps: Array[Callable] = []  # A stack: the last step runs next.
var _unconfirmed_chunks: Dictionary = {}  # Loaded, but not confirmed in this call.
# Chunks whose hashes were sent as "known". The server may omit their content until a look
# completes, even if the view moves, so they must be retained until then.
var _offered_chunks: Dictionary = {}
var _view_changed: bool = true
var _look_id: int = 0
var _next_look_usec: int = 0
var _complete_look_id: int = 0
var _sequence_to_acknowledge: String = ""


## Resets the per-call state; call it before each Watch call. Loaded chunks are kept for
## revalidation by hash, unless the fingerprint changed.
func restart(description: TerraneDescription) -> void:
	if world == null or description.fingerprint != world.fingerprint:
		clear()
	world = description
	error = null
	_steps.clear()
	_unconfirmed_chunks = chunks.duplicate()
	_offered_chunks.clear()
	_view_changed = true
	_look_id = 0
	_next_look_usec = 0
	_complete_look_id = 0
	_sequence_to_acknowledge = ""


func clear() -> void:
	for key: Vector2i in chunks.keys():
		_unload(key)


func follow(tile: Vector2i, radius: int) -> void:
	var center: Vector2i = world.chunk_of(tile)
	_view_changed = _view_changed or center != _center or radius != _radius
	_center = center
	_radius = radius


func is_complete() -> bool:
	return not _view_changed and _complete_look_id == _look_id


## Returns -1 if the chunk of [param tile] is not loaded.
func get_id(layer: TerraneLayer, tile: Vector2i) -> int:
	var chunk: TerraneChunk = chunks.get(world.chunk_of(tile))
	return chunk.get_id(layer, tile) if chunk else -1


## Returns the pending look and acknowledgment; empty if there are none.
func take_request() -> Dictionary:
	var request: Dictionary = {}
	if _sequence_to_acknowledge:
		request["acknowledged"] = _sequence_to_acknowledge
		_sequence_to_acknowledge = ""
	if _view_changed and Time.get_ticks_usec() >= _next_look_usec:
		_next_look_usec = Time.get_ticks_usec() + LOOK_DELAY_USEC_PER_CHUNK * (2 * _radius + 1) ** 2
		_view_changed = false
		_look_id += 1
		var view: Dictionary = {"x": _center.x, "y": _center.y, "radius": _radius}
		request["look"] = {"id": _look_id, "views": [view], "known": _build_known_list()}
	return request


## Splits [param response] into steps. Requires that [method has_steps] is false.
func enqueue_response(response: Dictionary) -> void:
	for patch: Dictionary in response.get("patches", []):
		_steps.append(_apply_patch.bind(patch))
	for position: Dictionary in response.get("unload", []):
		_steps.append(_unload.bind(ProtoJson.read_vector(position)))
	for chunk: Dictionary in response.get("chunks", []):
		_steps.append(_load_chunk.bind(chunk))
	_steps.append(_finish_response.bind(response))
	_steps.reverse()


func has_steps() -> bool:
	return not _steps.is_empty()


func run_step() -> void:
	var next: Callable = _steps.pop_back()
	next.call()


func _build_known_list() -> Array[Dictionary]:
	var known: Array[Dictionary] = []
	for chunk: TerraneChunk in _unconfirmed_chunks.values():
		var distance: Vector2i = (chunk.key - _center).abs()
		if maxi(distance.x, distance.y) > _radius:
			# It is out of view, so the server would never patch or unload it.
			_unload(chunk.key)
		else:
			_offered_chunks[chunk.key] = chunk
			known.append({"x": chunk.key.x, "y": chunk.key.y, "hash": chunk.digest})
	return known


func _finish_response(response: Dictionary) -> void:
	if not response.has("sequence"):
		error = TerraneError.new("data_loss", "the Watch response has no sequence number")
		return
	_sequence_to_acknowledge = response["sequence"]
	_complete_look_id = response.get("completeLook", _complete_look_id)
	if _complete_look_id == _look_id:
		_offered_chunks.clear()


func _load_chunk(json: Dictionary) -> void:
	var key: Vector2i = ProtoJson.read_vector(json)
	var digest: String = json["hash"]
	_unconfirmed_chunks.erase(key)
	var chunk: TerraneChunk = chunks.get(key)
	if chunk != null and chunk.digest == digest:
		return
	var bytes: PackedByteArray = []
	var chunk_objects: Dictionary = {}
	var offered_chunk: TerraneChunk = _offered_chunks.get(key)
	if json.has("tiles"):
		var compressed: PackedByteArray = ProtoJson.read_bytes(json, "tiles")
		bytes = compressed.decompress(world.chunk_bytes, FileAccess.COMPRESSION_ZSTD)
		for object_json: Dictionary in json.get("objects", []):
			var object: TerraneObject = TerraneObject.new(object_json)
			chunk_objects[object.id] = object
	elif offered_chunk != null and offered_chunk.digest == digest:
		bytes = offered_chunk.bytes.duplicate()
		chunk_objects = offered_chunk.objects
	if bytes.size() != world.chunk_bytes:
		_set_protocol_error("missing or corrupt tile data", key)
		return

	if chunk == null:
		chunk = TerraneChunk.new(key, world.chunk_size)
		chunks[key] = chunk
	chunk.digest = digest
	chunk.bytes = bytes
	for id: int in chunk.objects.keys():
		if not chunk_objects.has(id):
			objects.remove(chunk, id)
	for object: TerraneObject in chunk_objects.values():
		objects.put(chunk, object)
	chunk_loaded.emit(chunk)


func _apply_patch(patch: Dictionary) -> void:
	var chunk: TerraneChunk = chunks.get(ProtoJson.read_vector(patch))
	if chunk == null:
		_set_protocol_error("a patch without prior content", ProtoJson.read_vector(patch))
		return
	chunk.digest = patch["hash"]
	for change: Dictionary in patch.get("tiles", []):
		var tile: Vector2i = ProtoJson.read_vector(change)
		var layer: int = change.get("layer", 0)
		var id: int = change.get("tile", 0)
		if layer >= world.layers.size() or world.chunk_of(tile) != chunk.key:
			_set_protocol_error("a patch with an out-of-range tile", chunk.key)
			return
		chunk.set_id(world.layers[layer], tile, id)
		tile_changed.emit(world.layers[layer], tile)
	for object_json: Dictionary in patch.get("objects", []):
		objects.put(chunk, TerraneObject.new(object_json))
	for id: String in patch.get("removedObjects", []):
		objects.remove(chunk, id.to_int())


func _unload(key: Vector2i) -> void:
	var chunk: TerraneChunk = chunks.get(key)
	if chunk == null:
		return
	chunks.erase(key)
	_unconfirmed_chunks.erase(key)
	var chunk_objects: Dictionary = chunk.objects.duplicate()
	for id: int in chunk_objects:
		objects.remove(chunk, id)
	chunk.objects = chunk_objects  # Restore them: the chunk may be in _offered_chunks.
	chunk_unloaded.emit(chunk)


func _set_protocol_error(problem: String, key: Vector2i) -> void:
	error = TerraneError.new("data_loss", "the server sent %s for chunk %s" % [problem, key])
